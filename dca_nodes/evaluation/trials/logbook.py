"""One person's attempts, kept in memory until their folder has them."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from dca_nodes.evaluation.traces import read_trace
from dca_nodes.evaluation.trials.jobs import Done, Job, Result
from dca_nodes.evaluation.trials.participants import Dropped, Plan, stored_results, time_now
from dca_nodes.evaluation.trials.results import ResultsFolder, trace_path
from dca_nodes.files import Claim, write_atomically
from dca_nodes.games.registry import find_game


class Logbook:
    """Nothing is written before `save`. `terms` is a job of any level."""

    def __init__(self, folder: Path, claim: Claim, plan: Plan, terms: Job) -> None:
        self.folder, self.plan, self._terms, self._claim = folder, plan, terms, claim
        self._stored = stored_results(folder)
        self._pending = list(_unlisted(folder, self._stored))
        plan.settle(folder)

    @property
    def results(self) -> list[Result]:
        return list({it.level: it for it in (*self._stored, *(it.result for it in self._pending))}.values())

    def begin(self, level: int) -> None:
        self.plan.playing = Dropped(level, time_now())

    def keep(self, done: Done) -> None:
        self._pending.append(done)
        self.plan.playing = None

    def drop(self, reason: str) -> None:
        assert self.plan.playing
        self.plan.dropped.append(replace(self.plan.playing, reason=reason))
        self.plan.playing = None

    def go_on_with(self, plan: Plan, terms: Job) -> None:
        """Raises `BadInput` if the folder holds results on other terms."""
        ResultsFolder(self.folder, [terms], self._claim)
        self.plan, self._terms = plan, terms

    def save(self) -> None:
        """If it raises `BadInput` or `Failure`, the next call writes what this one could not."""
        while self._pending:
            ResultsFolder(self.folder, [self._terms], self._claim).add(self._pending[0])
            self._stored.append(self._pending.pop(0).result)
        self.plan.save(self.folder)

    def save_elsewhere(self, folder: Path) -> None:
        """What is not saved, laid out to be copied into its own folder."""
        for done in (it for it in self._pending if it.trace):
            write_atomically(trace_path(folder, done.result.level), done.trace)
        self.plan.save(folder)


def _unlisted(folder: Path, results: Sequence[Result]) -> Iterator[Done]:
    """A trace is written before its result, so a kill between the two must not cost the level."""
    for level in {*find_game().parse_levels("all")} - {it.level for it in results if not it.error}:
        if (path := trace_path(folder, level)).exists() and (end := read_trace(path).end):
            yield Done(Result(level, end.verdict == "found", end.verdict, end.frames, end.health))
