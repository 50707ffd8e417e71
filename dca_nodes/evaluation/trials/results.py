"""A trial's folder: the results so far, as JSON and as a table, and a trace for each level."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import msgspec

from dca_nodes.errors import BadInput, Failure, writing
from dca_nodes.evaluation.exports import as_csv
from dca_nodes.evaluation.lateness import Lateness
from dca_nodes.evaluation.traces import LARGEST
from dca_nodes.evaluation.trials.jobs import Done, Job, Result
from dca_nodes.files import LOCK, Claim, read_json, write_atomically
from dca_nodes.match.aim import aim_of

VERSION = 1
MAX_RESULTS_BYTES = 16 << 20
RESULTS = "results.json"
PLAN = "trial.json"
"""Only a participant's folder has this."""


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


def read_results(path: Path, fix: str = "choose another folder") -> Results:
    results = read_json(path, Results, VERSION, MAX_RESULTS_BYTES, "results file", fix)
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


def trace_path(folder: Path, level: int | str) -> Path:
    name = f"level-{level:03}" if isinstance(level, int) else f"map-{level}"
    return folder / "traces" / f"{name}.jsonl"


def claim_results(folder: Path) -> Claim:
    fix = "use that one, stop it, or choose another folder"
    return Claim(folder / LOCK, f"another console or trial is writing to {folder}; {fix}")


class ResultsFolder:
    """Keeps each result as it comes, so that an interrupted trial can go on where it stopped.

    It is the folder's one writer until its `with` block ends or it is dropped. A participant's trial,
    which outlasts any one list of jobs, brings a `claim` of its own.
    """

    def __init__(self, folder: Path, jobs: Sequence[Job], claim: Claim | None = None) -> None:
        self.path = folder
        self.jobs = jobs
        with ExitStack() as cleanup:
            if claim is None:
                cleanup.enter_context(claim_results(folder))
                if (folder / PLAN).exists():
                    raise BadInput(f"{folder} holds a participant's trial; choose another folder")
            self._results = self._read(jobs[0])
            with writing(folder, "choose another folder"):
                (folder / "traces").mkdir(parents=True, exist_ok=True)
            self._cleanup = cleanup.pop_all()
        self._maps = {it.level.name: _digest(it.level.data) for it in jobs if not isinstance(it.level, int)}
        self._stale: set[int | str] = {
            it for it in self._maps if self._results.maps.get(it) != self._maps[it]
        }
        """Levels to play again. Their results stay in the folder until there are new ones."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def to_do(self) -> list[Job]:
        """The jobs with no result yet, or one that is an error."""
        settled = {result.level for result in self.results().levels if not result.error}
        return [job for job in self.jobs if job.label not in settled]

    def forget_untraced(self) -> None:
        """Count the levels whose traces have been deleted as still to do."""
        self._stale |= {job.label for job in self.jobs if not self.trace_path(job.label).exists()}

    def results(self) -> Results:
        """The results of this trial's own jobs. The folder may hold more."""
        labels = {job.label for job in self.jobs} - self._stale
        return self._with([result for result in self._results.levels if result.level in labels])

    def trace_path(self, level: int | str) -> Path:
        return trace_path(self.path, level)

    def add(self, done: Done) -> None:
        level = done.result.level
        results = self._with([*(it for it in self._results.levels if it.level != level), done.result])
        results.maps = results.maps | {name: it for name, it in self._maps.items() if name == level}
        results.lateness = [it for it in results.lateness if it.name != str(level)]
        if done.lateness and done.lateness.ticks:
            results.lateness.append(done.lateness)
        table = [Result.__struct_fields__, *map(msgspec.structs.astuple, results.levels)]
        with writing(self.path, "mend that, and repeat the command", Failure):
            if isinstance(level, str) and level in self._stale:
                self._set_aside(level)
            if done.trace:
                write_atomically(self.trace_path(level), done.trace)
            write_atomically(self.path / "results.csv", as_csv(table))
            write_atomically(self.path / RESULTS, msgspec.json.format(msgspec.json.encode(results)))
        self._results = results
        self._stale.discard(level)

    def _set_aside(self, name: str) -> None:
        """Keep the trace of an earlier map of this name, where no report looks."""
        trace = self.trace_path(name)
        if trace.exists():
            trace.rename(trace.with_suffix(f".{_digest(trace.read_bytes())}.replaced"))

    def _read(self, first: Job) -> Results:
        aim, terms = aim_of([first.society]), _terms(first)
        if not (path := self.path / RESULTS).exists():
            return Results(VERSION, first.society.name, first.seed, terms, aim=aim)
        earlier = read_results(path)
        if earlier.terms != terms and earlier.aim != aim:
            raise BadInput(
                f"{self.path} holds a trial with {earlier.aim} aim, and this one has {aim} aim; repeat its"
                " society and --aim to resume it, or choose another folder"
            )
        if earlier.terms != terms:
            raise BadInput(
                f"{self.path} holds a trial of {earlier.society} with seed {earlier.seed}, on other terms;"
                " repeat its society and options to resume it, or choose another folder"
            )
        return earlier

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
