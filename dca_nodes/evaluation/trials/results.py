"""A trial's folder: the results so far, as JSON and as a table, and a trace for each level."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import msgspec

from dca_nodes.errors import BadInput, Failure, writing
from dca_nodes.evaluation.exports import as_csv
from dca_nodes.evaluation.lateness import Lateness
from dca_nodes.evaluation.traces import LARGEST
from dca_nodes.evaluation.trials.jobs import Done, Job, Result
from dca_nodes.files import read_json, write_atomically
from dca_nodes.match.aim import aim_of

VERSION = 1
MAX_RESULTS_BYTES = 16 << 20


class Results(msgspec.Struct):
    """The content of results.json."""

    version: int
    society: str
    seed: int
    terms: str
    """A digest of all that a result depends on besides the level, so that unlike trials are never mixed."""
    completed: int = 0
    levels: list[Result] = []
    maps: dict[str, str] = {}
    """A digest of each map that is not the ladder's, by name."""
    aim: str = "machine"
    """Or "human", or "mixed" if the society was held to human aim only in part."""
    lateness: list[Lateness] = []
    """For each level that was played in one process, under its number or name."""


def read_results(path: Path) -> Results:
    results = read_json(path, Results, VERSION, MAX_RESULTS_BYTES, "results file", "choose another folder")
    counts = Counter(result.level for result in results.levels)
    if odd := next((it for it in results.levels if counts[it.level] > 1 or not _makes_sense(it)), None):
        raise BadInput(
            f"{path} is damaged: level {odd.level!r} is there twice, or its result makes no sense; remove"
            " that entry to play the level again"
        )
    return results


def _makes_sense(result: Result) -> bool:
    return (
        result.completed == (result.verdict == "found")
        and bool(result.error) == (result.verdict == "error")
        and all(0 <= number <= LARGEST for number in (result.frames, result.health, result.wall_seconds))
    )


class ResultsFolder:
    """Keeps each result as it comes, so that an interrupted trial can go on where it stopped."""

    def __init__(self, folder: Path, jobs: Sequence[Job]) -> None:
        self.path = folder
        self.jobs = jobs
        first = jobs[0]
        aim = aim_of([first.society])
        self._results = Results(VERSION, first.society.name, first.seed, _terms(first), aim=aim)
        if (path := folder / "results.json").exists():
            earlier = read_results(path)
            if earlier.terms != self._results.terms and earlier.aim != aim:
                raise BadInput(
                    f"{folder} holds a trial with {earlier.aim} aim, and this one has {aim} aim; repeat its"
                    " society and --aim to resume it, or choose another folder"
                )
            if earlier.terms != self._results.terms:
                raise BadInput(
                    f"{folder} holds a trial of {earlier.society} with seed {earlier.seed}, on other terms;"
                    " repeat its society and options to resume it, or choose another folder"
                )
            self._results = earlier
        maps = {job.level.name: _digest(job.level.data) for job in jobs if not isinstance(job.level, int)}
        changed = {name for name in maps if self._results.maps.get(name) != maps[name]}
        self._results = self._with([it for it in self._results.levels if it.level not in changed])
        self._results.maps |= maps
        with writing(folder, "choose another folder"):
            (folder / "traces").mkdir(parents=True, exist_ok=True)

    def to_do(self) -> list[Job]:
        """The jobs with no result yet, or one that is an error."""
        settled = {result.level for result in self._results.levels if not result.error}
        return [job for job in self.jobs if job.label not in settled]

    def forget_untraced(self) -> None:
        """Count the levels whose traces have been deleted as still to do."""
        self._results = self._with([it for it in self._results.levels if self.trace_path(it.level).exists()])

    def results(self) -> Results:
        """The results of this trial's own jobs. The folder may hold more."""
        labels = {job.label for job in self.jobs}
        return self._with([result for result in self._results.levels if result.level in labels])

    def trace_path(self, level: int | str) -> Path:
        name = f"level-{level:03}" if isinstance(level, int) else f"map-{level}"
        return self.path / "traces" / f"{name}.jsonl"

    def add(self, done: Done) -> None:
        others = [result for result in self._results.levels if result.level != done.result.level]
        results = self._with([*others, done.result])
        results.lateness = [it for it in results.lateness if it.name != str(done.result.level)]
        if done.lateness and done.lateness.ticks:
            results.lateness.append(done.lateness)
        table = [Result.__struct_fields__, *map(msgspec.structs.astuple, results.levels)]
        with writing(self.path, "mend that, and repeat the command", Failure):
            if done.trace:
                write_atomically(self.trace_path(done.result.level), done.trace)
            write_atomically(self.path / "results.csv", as_csv(table))
            write_atomically(self.path / "results.json", msgspec.json.format(msgspec.json.encode(results)))
        self._results = results

    def _with(self, levels: list[Result]) -> Results:
        levels = sorted(levels, key=lambda result: (isinstance(result.level, str), result.level))
        completed = sum(it.completed for it in levels)
        names = {str(it.level) for it in levels}
        lateness = [it for it in self._results.lateness if it.name in names]
        return msgspec.structs.replace(self._results, levels=levels, completed=completed, lateness=lateness)


def _terms(job: Job) -> str:
    society = job.society
    terms = society.nodes, society.links, society.budget, job.seed, job.time_limit, job.processes, job.memory
    later = [it for it in (society.seed, society.filters) if it]  # Only if set, so that old folders resume.
    return _digest(msgspec.json.encode([*terms, *later], order="deterministic") + job.variant.encode())


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
