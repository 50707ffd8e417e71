"""The studies that lie in a folder, as they are stored. Looking at them changes nothing."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from dca_nodes.console.studies.botprize.ratings import lock_of, read_ratings
from dca_nodes.console.studies.study import Summary
from dca_nodes.console.studies.trial import trial_summary
from dca_nodes.errors import BadInput
from dca_nodes.evaluation.trials.participants import read_plan, stored_results
from dca_nodes.evaluation.trials.results import PLAN, RESULTS
from dca_nodes.files import LOCK, is_claimed

RATINGS = "ratings.json"
_TRIAL_PARTS = PLAN, RESULTS, "traces"


class Shelf:
    """A trial is known by its folder, and a contest by its file. Each is read again only if it changes."""

    def __init__(self, out: Path) -> None:
        self._out = out
        self._read: dict[Path, tuple[object, Summary]] = {}

    def trials(self) -> list[Path]:
        return _in_order(it.parent for part in _TRIAL_PARTS for it in self._found(f"trials/[!.]*/{part}"))

    def contests(self) -> list[Path]:
        return _in_order(self._found(f"[!.]*/{RATINGS}"))

    def trial(self, folder: Path) -> Summary:
        def read(is_open: bool) -> tuple[Summary, bool]:
            results, plan = stored_results(folder), read_plan(folder)
            if not is_open:
                plan.settle(folder)
            return trial_summary(plan, results), plan.cancelled

        return self._summary(folder, [folder / part for part in _TRIAL_PARTS], folder / LOCK, read)

    def contest(self, path: Path) -> Summary:
        def read(is_open: bool) -> tuple[Summary, bool]:
            ratings = read_ratings(path)
            if not is_open:
                ratings.settle()
            return ratings.summary(), ratings.cancelled

        return self._summary(path, [path], lock_of(path), read)

    def _found(self, pattern: str) -> list[Path]:
        with suppress(OSError):
            return list(self._out.glob(pattern))
        return []

    def _summary(
        self, path: Path, parts: list[Path], lock: Path, read: Callable[[bool], tuple[Summary, bool]]
    ) -> Summary:
        is_open = is_claimed(lock)
        stamp = is_open, [_stamp(part) for part in parts]
        if self._read.get(path, (None,))[0] != stamp:
            try:
                summary, is_cancelled = read(is_open)
                summary["state"] = "elsewhere" if is_open else "cancelled" if is_cancelled else "stopped"
            except (BadInput, OSError) as error:
                summary = {"state": "unreadable", "problem": as_text(error)}
            self._read[path] = stamp, summary
        return self._read[path][1]


def as_text(value: object) -> str:
    """A file's name may be bytes that are no text, which JSON cannot hold."""
    return str(value).encode(errors="backslashreplace").decode()


def _stamp(path: Path) -> object:
    with suppress(OSError):
        found = path.stat()
        return found.st_ino, found.st_ctime_ns, found.st_size
    return None


def _in_order(paths: Iterable[Path]) -> list[Path]:
    """Shorter names first, so that botprize-10 follows botprize-9."""
    return sorted({path.resolve() for path in paths}, key=lambda path: (len(str(path)), path))
