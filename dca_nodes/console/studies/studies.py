"""The trials and contests of one console."""

import itertools
import threading
from collections.abc import Callable
from pathlib import Path

from dca_nodes.console.player import PlayerRoom, checked_name
from dca_nodes.console.studies.botprize.contest import Contest
from dca_nodes.console.studies.botprize.ratings import Ratings, read_ratings
from dca_nodes.console.studies.trial import Trial, folder_name
from dca_nodes.errors import BadInput


class Studies:
    """`link` gives the address of a seat, and `on_change` is called when `topics` has news."""

    def __init__(self, out: Path, link: Callable[[PlayerRoom], str], on_change: Callable[[], None]) -> None:
        self._out, self._link, self._on_change = out, link, on_change
        self._trials: list[Trial] = []
        self._contests: list[Contest] = []
        self._lock = threading.RLock()

    def close(self) -> None:
        with self._lock:
            studies: list[Trial | Contest] = [*self._trials, *self._contests]
        for study in studies:
            study.close()

    def topics(self) -> dict[str, object]:
        return {
            "trials": [trial.summary() | {"link": self._link(trial.seat)} for trial in self._trials],
            "contests": [it.summary() | {"people": self._people(it)} for it in self._contests],
        }

    def begin_trial(self, participant: str, levels: str, seed: int) -> str:
        """Returns the participant's link."""
        with self._lock:
            folder = self._out / "trials" / folder_name(checked_name(participant))
            for earlier in [trial for trial in self._trials if trial.folder == folder]:
                if not earlier.is_done:
                    raise BadInput(
                        f"{earlier.participant} has a trial already; use its link, or another name"
                    )
                self._trials.remove(earlier)
            trial = Trial(participant, levels, seed, folder.parent)
            self._trials.append(trial)
        self._on_change()
        return self._link(trial.seat)

    def begin_contest(self, ratings: Ratings) -> None:
        with self._lock:
            paths = (self._out / f"botprize-{number}" / "ratings.json" for number in itertools.count(1))
            contest = Contest(ratings, next(path for path in paths if not path.parent.exists()))
            ratings.save(contest.path)
            self._contests.append(contest)
        self._on_change()

    def resume_contest(self, path: Path) -> None:
        with self._lock:
            if all(contest.path != path.resolve() for contest in self._contests):
                self._contests.append(Contest(read_ratings(path), path.resolve()))
        self._on_change()

    def _people(self, contest: Contest) -> list[dict[str, str]]:
        return [
            person._asdict() | {"step": contest.step_of(person), "link": self._link(seat)}
            for person, seat in sorted(contest.seats.items(), key=lambda item: item[0].role != "judge")
        ]
