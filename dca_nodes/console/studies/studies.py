"""The trials and contests of one console: those that it has open, and the others in its folder."""

import itertools
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar, cast

from dca_nodes.console.player import PlayerRoom, checked_name
from dca_nodes.console.studies.botprize.contest import Contest, load_needs
from dca_nodes.console.studies.botprize.ratings import Ratings, read_ratings
from dca_nodes.console.studies.seat import StudySeat
from dca_nodes.console.studies.shelf import RATINGS, Shelf, as_text
from dca_nodes.console.studies.study import Study, Summary
from dca_nodes.console.studies.trial import Trial, folder_name
from dca_nodes.errors import BadInput, writing
from dca_nodes.evaluation.names import are_alike, person_key
from dca_nodes.games.registry import find_game

SAVE_AGAIN_SECONDS = 1.0
MAX_COPIES_SHOWN = 20

Kind = TypeVar("Kind", bound=Study)


class Studies:
    """`link` gives the address of a seat, and `on_change` is called when `topics` has news."""

    def __init__(self, out: Path, link: Callable[[PlayerRoom], str], on_change: Callable[[], None]) -> None:
        self._out, self._link, self._on_change = out, link, on_change
        self._shelf = Shelf(out)
        self._open: dict[Path, Study] = {}
        """Replaced, never changed, so that `topics` needs no lock."""
        self._seats: dict[tuple[object, ...], StudySeat] = defaultdict(StudySeat)
        self._named: list[Path] = []
        """Ratings files that the user named, which may lie anywhere."""
        self._copies: deque[Summary] = deque(maxlen=MAX_COPIES_SHOWN)
        self._lock = threading.RLock()
        self._closed = threading.Event()
        threading.Thread(target=self._keep_saving, daemon=True).start()

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            for study in (it for it in self._open.values() if it.is_open):
                study.close()

    @property
    def are_saved(self) -> bool:
        return all(study.is_saved for study in self._open.values())

    def topics(self) -> dict[str, object]:
        def listed(paths: list[Path], stored: Callable[[Path], Summary]) -> list[Summary]:
            return [self._summary(path, stored) | {"path": as_text(path)} for path in paths]

        return {
            "trials": listed(self._trials(), self._shelf.trial),
            "contests": [*self._copies, *listed(self._contests(), self._shelf.contest)],
        }

    def begin_trial(self, participant: str, levels: str | None = None, seed: int | None = None) -> str:
        """Returns the participant's link. A stored trial goes on, and None leaves its terms as they are."""
        name = checked_name(participant)
        find_game().parse_levels("all" if levels is None else levels)
        with self._lock:
            folder = self._folder_of(name)
            if folder in self._open and not (now := self._summary(folder, self._shelf.trial))["finished"]:
                raise BadInput(f"{now['participant']} has a trial already; change it, or use another name")
        with self._opened(folder, self._new_trial) as trial:
            trial.change(levels, seed, name)
        return self._link(self._seats[folder,])

    def change_trial(self, path: str, levels: str | None, seed: int | None) -> None:
        with self._opened(_among(self._trials(), path), self._new_trial) as trial:
            trial.change(levels, seed)

    def begin_contest(self, ratings: Ratings) -> None:
        load_needs(ratings)
        with writing(self._out, "choose another --out"):
            self._out.mkdir(parents=True, exist_ok=True)
            for number in itertools.count(1):
                with suppress(FileExistsError):  # Making the folder settles which console has the number.
                    (folder := self._out / f"botprize-{number}").mkdir()
                    break
        ratings.save(folder / RATINGS)
        self.resume_contest(folder / RATINGS)

    def change_contest(self, path: str, wanted: Ratings) -> None:
        with self._opened(_among(self._contests(), path), self._new_contest) as contest:
            contest.change(wanted)

    def list_contest(self, path: Path) -> Ratings:
        """List a ratings file, wherever it lies."""
        ratings = read_ratings(path)
        self._named.append(path.resolve())
        self._on_change()
        return ratings

    def resume_contest(self, path: Path) -> None:
        with self._opened(path.resolve(), self._new_contest) as contest:
            contest.resume()

    def show_ratings(self, path: Path, name: str) -> None:
        """Show the tables of a file that came through the page, unless they are listed already."""
        ratings = read_ratings(path)
        copy = ratings.summary() | {"state": "copy", "path": as_text(name)}
        for listed in self._contests():
            with suppress(BadInput):
                if read_ratings(listed) == ratings:
                    return
        if copy not in self._copies:
            self._copies.appendleft(copy)
        self._on_change()

    def resume(self, path: str) -> None:
        with self._any(path) as study:
            study.resume()

    def cancel(self, path: str) -> None:
        with self._any(path) as study:
            study.cancel()

    def _trials(self) -> list[Path]:
        opened = [path for path, it in self._open.items() if isinstance(it, Trial)]
        return list(dict.fromkeys([*self._shelf.trials(), *opened]))

    def _contests(self) -> list[Path]:
        opened = [path for path, it in self._open.items() if isinstance(it, Contest)]
        return list(dict.fromkeys([*self._named, *self._shelf.contests(), *opened]))

    def _summary(self, path: Path, stored: Callable[[Path], Summary]) -> Summary:
        if not (study := self._open.get(path)):
            return stored(path)
        summary = study.summary(self._link)
        return summary | {"state": "open", "unsaved": as_text(summary["unsaved"])}

    def _folder_of(self, name: str) -> Path:
        """Earlier releases named a folder by the spelling that was typed first."""
        usual = (self._out / "trials" / folder_name(name)).resolve()
        folders = sorted(self._trials(), key=lambda it: it != usual)
        people = {it: str(self._shelf.trial(it).get("participant", "")) for it in folders}
        if same := [folder for folder, known in people.items() if person_key(known) == person_key(name)]:
            return same[0]
        if usual not in people and (alike := [it for it in people.values() if are_alike(it, name)]):
            raise BadInput(
                f"{name!r} is very like {alike[0]!r}, who has a trial; write it in that way to go on with it,"
                " or give another person a name that differs more"
            )
        return usual

    def _new_trial(self, folder: Path) -> Trial:
        return Trial(folder, self._seats[folder,])

    def _new_contest(self, path: Path) -> Contest:
        return Contest(path, lambda person: self._seats[path, person.role, person_key(person.name)])

    @contextmanager
    def _any(self, name: str) -> Iterator[Study]:
        trials = self._trials()
        path = _among([*trials, *self._contests()], name)
        new: Callable[[Path], Study] = self._new_trial if path in trials else self._new_contest
        with self._opened(path, new) as study:
            yield study

    @contextmanager
    def _opened(self, path: Path, new: Callable[[Path], Kind]) -> Iterator[Kind]:
        """A study that was not open before stays so if the block fails."""
        with self._lock:
            if self._closed.is_set():
                raise BadInput("the console is stopping; start it again")
            study = self._open.get(path) or new(path)
            try:
                yield cast(Kind, study)
            except BaseException:
                if path not in self._open:
                    study.close()
                raise
            self._open = {known: it for known, it in (self._open | {path: study}).items() if it.is_open}
        self._on_change()

    def _keep_saving(self) -> None:
        while not self._closed.wait(SAVE_AGAIN_SECONDS):
            for study in self._open.values():
                study.save_again()


def _among(paths: list[Path], name: str) -> Path:
    if path := next((it for it in paths if as_text(it) == name), None):
        return path
    raise BadInput(f"there is no study at {name[:200]} any more; choose one that is listed")
