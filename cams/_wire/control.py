"""What attention, bootstraps and nodes tell each other.

Orders, plans and reports each state the whole of what is wanted or seen, and are repeated. So any of
them may be lost or come twice, and a process that returns from a crash needs no history.
"""

from typing import Any, Literal

import msgspec

from cams._errors import CamsError, Fatal, SocietyError
from cams._node.core import Counts
from cams._society.interface import Interface
from cams._society.model import Node
from cams._society.wiring import Wiring
from cams._state import SavedState
from cams._wire.packets import Item, Position, Request

PROTOCOL = 1
HEARTBEAT = 0.5
RESTARTS_PER_GENERATION = 100_000

State = Literal["starting", "ready", "running", "frozen", "restarting", "failed", "finished", "stopping"]


class Control(msgspec.Struct, tag=str.lower, omit_defaults=True):
    """A map whose key `type` holds the lower-case name of the class."""


class Trouble(msgspec.Struct, frozen=True):
    text: str
    kind: Literal["input", "failure", "fatal"] = "failure"

    @property
    def gist(self) -> str:
        """The last line, which for a traceback names the exception."""
        return self.text.rpartition("\n")[2]

    def as_error(self) -> CamsError:
        return {"input": SocietyError, "failure": CamsError, "fatal": Fatal}[self.kind](self.text)


class Address(msgspec.Struct, frozen=True):
    """Where a node's outlet listens."""

    ipc: str
    port: int = 0


class Peer(msgspec.Struct, frozen=True):
    """One outlet to read from. During a swap a node has two."""

    node: str
    id: str
    endpoint: str
    key: str = ""


class Birth(Control):
    """What a new process is told."""

    id: str
    society: str
    name: str
    node: Node
    inherited: dict[str, Any]
    """Settings of the agent that this one replaces, to be kept where they fit."""
    incarnation: int
    bootstrap: str
    address: Address
    bind: str = ""
    """The interface for TCP; empty in a society of one host."""
    ports: str = ""


class Plan(Control):
    """Bootstrap to node: whom to listen to, and whether to act."""

    wiring: Wiring
    peers: tuple[Peer, ...]
    revision: int = 0
    keys: tuple[str, ...] = ()
    paused: bool = False
    on_trial: bool = False
    """A successor restores its estate, but may not act until the change is committed."""
    heir: str = ""
    """If set, the node is to freeze and send an `Estate` for the process with this id."""
    welcomes: dict[str, Position] = {}
    """Where the heir began to read from each peer. The node must first read that far."""


class Report(Control):
    """Node to bootstrap, at each change and each heartbeat."""

    state: State
    plan: int = 0
    unlinked: tuple[str, ...] = ()
    """The peers that have not welcomed this node."""
    welcomes: dict[str, Position] = {}
    address: Address | None = None
    interface: Interface | None = None
    config: dict[str, Any] | None = None
    counts: Counts = msgspec.field(default_factory=Counts)
    rate: float = 0.0
    latency: tuple[float, float, float] = (0.0, 0.0, 0.0)
    age: float | None = None
    """From the source: the seconds that its latest answers took to come back."""
    round_trip: float | None = None
    status: str = ""
    trouble: Trouble | None = None


class Estate(Control):
    """All that a process takes over. Receiving it is what sets a ready node running."""

    state: SavedState | None = None
    counts: Counts = msgspec.field(default_factory=Counts)
    read: dict[str, Position] | None = None
    """How far the predecessor had read from each peer; None if it did not hand over in person."""
    ended: dict[str, int] = {}
    unhandled: list[tuple[str, Item]] = []
    retained: list[Item] = []
    taps: list[Request] = []
    heir: str = ""


class Save(Control):
    """Bootstrap to node: send a checkpoint now."""

    token: str


class Checkpoint(Control):
    state: SavedState | None = None
    token: str = ""
    tick: int = 0
    """The last tick that the node had handled."""


class Farewell(Control):
    """Bootstrap to node: your last report has arrived, and you may exit."""


class Assignment(msgspec.Struct, omit_defaults=True):
    """One process that a host should have."""

    id: str
    name: str
    generation: int
    node: Node
    inherited: dict[str, Any] = {}
    on_trial: bool = False
    """Whether a failure should be left for attention to judge, with no restart."""
    plan: Plan | None = None


class Orders(Control):
    """Attention to bootstrap: every process that the host should have."""

    protocol: int
    run: str
    society: str
    session: str
    """The session that these orders are for. A bootstrap that has lost its processes has a new one."""
    assignments: list[Assignment]
    networked: bool = False
    bind: str = ""
    ports: str = ""


class Process(msgspec.Struct, omit_defaults=True):
    name: str
    report: Report
    pid: int | None = None
    memory: int = 0
    cpu: float = 0.0


class Census(Control):
    """Bootstrap to attention: every process that the host has, by id."""

    protocol: int
    session: str
    processes: dict[str, Process] = {}
    closing: bool = False
    output: list[tuple[str, str]] = []


class Parcel(Control):
    """Between attention and a node, through its bootstrap."""

    run: str
    id: str
    content: Estate | Save | Checkpoint


class Dismissal(Control):
    """Attention to its own bootstrap: the society has ended."""

    trouble: Trouble | None = None
