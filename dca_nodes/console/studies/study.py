"""What a trial and a contest have in common while they are open: one writer, and no result lost."""

import logging
import tempfile
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path

import cams
from dca_nodes.console.studies.seat import StudySeat, Void
from dca_nodes.errors import BadInput, Failure
from dca_nodes.files import Claim

log = logging.getLogger(__name__)

STOPPED = "the console was stopped"
CANCELLED = "the study was cancelled"
FAULT = "a fault"

Summary = dict[str, object]
"""What the organiser's page shows of a study."""
Link = Callable[[StudySeat], str]


def reason_for(error: Exception) -> str:
    """Why an attempt that ended in this way is dropped."""
    if isinstance(error, Void):
        return str(error)
    is_foreseen = isinstance(error, BadInput | Failure | cams.CamsError | OSError)
    log.error("an attempt was dropped: %s", error, exc_info=None if is_foreseen else error)
    return f"{FAULT}: {error}"[:500].encode(errors="replace").decode()


def cause_of(error: Exception) -> str:
    """Without its advice, which is for a command that has ended."""
    return str(error).partition("; ")[0]


def rescue(problem: str, write: Callable[[Path], None]) -> str:
    """The last chance for what could not be saved. Returns what to tell the user."""
    try:
        write(folder := Path(tempfile.mkdtemp(prefix="dca-unsaved-")))
    except (BadInput, Failure, OSError) as error:
        return f"{problem}, and what was not saved is lost: {error}"
    return f"{problem}; what was not saved is in {folder}, so copy it there"


class Study(ABC):
    """Holds its folder from when it is made until it is closed."""

    def __init__(self, path: Path, claim: Claim) -> None:
        self.path, self._claim = path, claim
        self._lock = threading.RLock()
        self._threads: list[threading.Thread] = []
        self._ending = ""
        """Why nothing may be played any more."""
        self._unsaved = ""
        """Why the files lag behind, if they do."""

    @abstractmethod
    def resume(self) -> None:
        """Let its people play, on the terms that it has."""

    @abstractmethod
    def summary(self, link: Link) -> Summary: ...

    @abstractmethod
    def _write(self) -> None: ...

    @abstractmethod
    def _write_elsewhere(self, folder: Path) -> None: ...

    @abstractmethod
    def _mark_cancelled(self, is_cancelled: bool) -> None: ...

    @abstractmethod
    def _close_seats(self) -> None: ...

    @property
    def is_open(self) -> bool:
        return self._claim.release.alive

    @property
    def is_saved(self) -> bool:
        return not self._unsaved

    def save_again(self) -> None:
        with self._lock:
            if self._unsaved and self.is_open:
                self._save()

    def cancel(self) -> None:
        """Refused unless it can be saved, since only an open study keeps what is not."""
        self._require_saved()
        self._end(CANCELLED)
        with self._lock:
            self._mark_cancelled(True)
            self._save()
            if self._unsaved:
                self._mark_cancelled(False)
                self._ending = ""
                raise self._not_saved()
            self._close_seats()
        self.close()

    def close(self) -> None:
        self._end(STOPPED)
        with self._lock, self._claim:
            self.save_again()
            if self._unsaved:
                log.error("%s", rescue(self._unsaved, self._write_elsewhere))

    def _end(self, reason: str) -> None:
        with self._lock:
            self._ending = reason
        for thread in self._threads:
            thread.join()

    def _start(self, play: Callable[[], None]) -> None:
        thread = threading.Thread(target=play, daemon=True)
        thread.start()
        self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]

    def _save(self) -> None:
        """A failure is the organiser's to mend. All stays in memory, and the next save holds it."""
        try:
            self._write()
            self._unsaved = ""
        except (BadInput, Failure) as error:
            if not self._unsaved:
                log.error("%s; the console keeps the results, and tries again each second", cause_of(error))
            self._unsaved = cause_of(error)

    def _require_saved(self) -> None:
        self.save_again()
        if self._unsaved:
            raise self._not_saved()

    def _not_saved(self) -> Failure:
        return Failure(f"{self._unsaved}; mend that first, so that no result is lost")
