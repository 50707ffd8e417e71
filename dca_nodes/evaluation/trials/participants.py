"""A participant's folder: the results of a trial, and trial.json, which has its plan and dropped attempts."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec

from dca_nodes.errors import BadInput, Failure, writing
from dca_nodes.evaluation.names import person_of
from dca_nodes.evaluation.traces import find_traces, read_trace, traces_in
from dca_nodes.evaluation.trials.jobs import Result
from dca_nodes.evaluation.trials.results import PLAN, RESULTS, read_results, trace_path
from dca_nodes.files import LOCK, is_claimed, read_json, write_atomically
from dca_nodes.games.registry import find_game

VERSION = 1
MAX_PLAN_BYTES = 16 << 20
KILLED = "the console was killed"


def time_now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


class Dropped(msgspec.Struct, frozen=True):
    """An attempt that counts for nothing. It has no result and no trace."""

    level: int
    began: str
    reason: str = KILLED


class Plan(msgspec.Struct):
    """The content of trial.json."""

    version: int
    participant: str
    levels: str = "all"
    seed: Annotated[int, msgspec.Meta(ge=0, lt=2**32)] = 1
    cancelled: bool = False
    dropped: list[Dropped] = []
    playing: Dropped | None = None
    """Written before an attempt begins, so that a kill leaves its record too."""

    def __post_init__(self) -> None:
        find_game().parse_levels(self.levels)

    @property
    def numbers(self) -> list[int]:
        return find_game().parse_levels(self.levels)

    def save(self, folder: Path) -> None:
        with writing(folder, "make room, or mend the folder", Failure):
            write_atomically(folder / PLAN, msgspec.json.format(msgspec.json.encode(self)) + b"\n")

    def settle(self, folder: Path) -> None:
        """Nothing is playing now, so an attempt that left no trace was dropped."""
        if self.playing and not trace_path(folder, self.playing.level).exists():
            self.dropped.append(self.playing)
        self.playing = None


def read_plan(folder: Path) -> Plan:
    if (folder / PLAN).exists():
        return read_json(folder / PLAN, Plan, VERSION, MAX_PLAN_BYTES, "trial's plan", "mend it")
    # Earlier releases kept no plan, and only the traces name the participant.
    plan = Plan(VERSION, folder.resolve().name.encode(errors="replace").decode())
    with suppress(BadInput):
        plan.seed = read_results(folder / RESULTS).seed
    for path in traces_in(folder):
        with suppress(BadInput):
            header = read_trace(path).header
            plan.participant = person_of(header.player) or plan.participant
            plan.seed = plan.seed if header.seed is None else header.seed
            break
    return plan


def stored_results(folder: Path) -> list[Result]:
    if not (path := folder / RESULTS).exists():
        return []
    results = read_results(path, "delete it and resume, which makes it again from the traces")
    if results.society != "human":
        raise BadInput(f"{folder} holds a trial of the society {results.society}; move it elsewhere")
    return results.levels


def is_participants(folder: Path) -> bool:
    """Of earlier releases, only the folder of someone who never played can be told, by its being bare."""
    with suppress(OSError):
        inside = {it.name for it in folder.iterdir() if not it.name.startswith(".")}
        return PLAN in inside or (inside == {"traces"} and not traces_in(folder))
    return False


class Participation(NamedTuple):
    name: str
    played: int
    dropped: Sequence[Dropped] = ()
    problem: str = ""

    def notes(self) -> Iterator[str]:
        if self.problem:
            yield f"The dropped attempts of {self.name} are not known: {self.problem}."
        if not self.played:
            yield f"{self.name} has not played any level to its end, and is left out."
        if count := len(self.dropped):
            reasons = Counter(it.reason for it in self.dropped)
            why = "; ".join(f"{reason} ({times})" for reason, times in reasons.items())
            yield f"{self.name} has {count} dropped attempt{'s' * (count != 1)}, left out: {why}."


def _participation(folder: Path) -> Participation:
    played = len(traces_in(folder))
    try:
        plan = read_plan(folder)
    except BadInput as error:
        return Participation(folder.name, played, problem=str(error))
    if not is_claimed(folder / LOCK):
        plan.settle(folder)
    return Participation(plan.participant, played, plan.dropped)


def find_runs(paths: Iterable[Path]) -> tuple[list[Path], list[Participation]]:
    """As `find_traces`, and the participants in these folders. Some may not have played, but not all."""
    people: dict[Path, Participation] = {}
    sources = []
    for path in map(Path.expanduser, paths):
        found = {it.parent for name in ("traces", PLAN) for it in path.rglob(name)}
        folders = sorted(filter(is_participants, found))
        people |= {folder.resolve(): _participation(folder) for folder in folders}
        if not folders or traces_in(path):
            sources.append(path)
    if people and not sources:
        names = ", ".join(it.name for it in people.values())
        raise BadInput(f"nobody has played a level to its end yet ({names}); try again when someone has")
    return find_traces(sources), list(people.values())
