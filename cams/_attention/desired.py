"""What attention wants and what it sees. The first is saved at each change; the second never is."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

import msgspec

from cams._errors import Notice
from cams._files import write_atomically
from cams._runs import Run
from cams._society.interface import Interface
from cams._society.model import Node
from cams._society.society import Society
from cams._wire.control import Address, Ending, Fault, Packed, Process, Report
from cams._wire.packets import Position, encode


class Origin(msgspec.Struct, frozen=True):
    """Where a node's own files are."""

    host: str
    folder: str = ""
    """The working folder there, if not the launcher's."""


class Placement(msgspec.Struct, frozen=True):
    """One generation of a node, on one host. A number is never used twice, which fences off stale copies."""

    id: str
    name: str
    generation: int
    host: str
    node: Node
    inherited: dict[str, Any] = {}
    follows: str = ""
    """The id of the placement that this one replaced in good order, whose last checkpoint still counts."""
    interface: Interface | None = None
    address: Address | None = None
    origin: Origin | None = None
    files: str = ""
    """The manifest of its files, as they were last packed."""
    awaits_packing: bool = False
    borrower: str = ""
    """The socket of a user's process that runs its first life."""

    @property
    def state_ids(self) -> tuple[str, ...]:
        return self.interface.state_ids if self.interface else ()

    @property
    def opens_ticks(self) -> bool:
        return self.interface is not None and self.interface.opens_ticks


def known_interfaces(placements: Mapping[str, Placement]) -> dict[str, Interface]:
    return {name: each.interface for name, each in placements.items() if each.interface}


class Change(msgspec.Struct, frozen=True):
    """A move to another society. Until it is committed the old one plays on, and can be kept."""

    id: str
    target: Society
    candidates: dict[str, Placement]
    """New processes, by node: for nodes that are added, swapped, reconfigured or moved."""
    restarts: tuple[str, ...] = ()
    phase: Literal["starting", "linking", "handing", "proving", "settling"] = "starting"
    welcomes: dict[str, dict[str, Position]] = {}
    """For each candidate, the point from which it has every packet of each of its peers."""
    added: tuple[str, ...] = ()


class Desired(msgspec.Struct, frozen=True):
    run: str
    society: Society
    revision: int = 0
    placements: dict[str, Placement] = {}
    generations: dict[str, int] = {}
    """The last generation given to each name."""
    sessions: dict[str, str] = {}
    lost: tuple[str, ...] = ()
    change: Change | None = None
    results: dict[str, Fault | None] = {}
    """How the latest changes ended, by id."""
    ending: Ending | None = None
    heard: dict[str, tuple[int, ...]] = {}
    """The stamps of each node's wishes that have been dealt with."""
    absent: frozenset[tuple[str, str]] = frozenset()
    """Who has wished something for which missing node, so that the log says it once."""
    purpose: str = ""
    outside_changes: int = 0
    """How many changes others than the launcher have begun."""
    lapsed: dict[str, str] = {}
    """Why attention removed a node with a lease, until another takes its name."""

    @property
    def pending(self) -> Change | None:
        """The change, until it is committed."""
        return self.change if self.change and self.change.phase != "settling" else None

    @property
    def is_launching(self) -> bool:
        return self.change is not None and len(self.change.added) == len(self.change.target.nodes)

    @property
    def interfaces(self) -> dict[str, Interface]:
        return known_interfaces(self.placements)

    def everything_placed(self) -> Iterator[Placement]:
        yield from self.placements.values()
        if self.pending:
            yield from self.pending.candidates.values()


def save_desired(run: Run, desired: Desired) -> None:
    write_atomically(Path(run.folder, "desired"), encode(desired), durable=False)


def load_desired(run: Run) -> Desired:
    return msgspec.msgpack.decode(Path(run.folder, "desired").read_bytes(), type=Desired)


class HostView(msgspec.Struct):
    """What is known of a host."""

    session: str = ""
    """Empty until the host's first report."""
    processes: dict[str, Process] = {}
    silence: float = 0.0
    connected: bool = False
    problem: str = ""
    """Why it cannot be used, if that is known."""
    closing: bool = False
    round_trip: float | None = None
    clock_lead: float | None = None
    """Seconds by which its clock is ahead of the launching host's, once that is known."""
    packed: dict[str, Packed] = {}
    notices: list[Notice] = []


class Observed(msgspec.Struct):
    hosts: dict[str, HostView]
    change_age: float = 0.0
    """Seconds since the current change entered its phase, or since state or files last flowed."""
    is_sending_ahead: bool = False
    lease_ages: dict[str, float] = {}
    """Seconds since each node's lease was renewed."""

    def process(self, placement: Placement) -> Process | None:
        return self.hosts[placement.host].processes.get(placement.id)

    def report(self, placement: Placement) -> Report:
        process = self.process(placement)
        return process.report if process else Report("starting")
