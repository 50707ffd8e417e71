"""What attention, bootstraps and nodes tell each other.

Orders, plans and reports each state the whole of what is wanted or seen, and are repeated. So any of
them may be lost or come twice, and a process that returns from a crash needs no history. What is too
large to repeat is `Payload`, which goes by `Channel`.
"""

from typing import Annotated, Any, Literal

import msgspec

from cams._errors import CamsError, Fatal, Notice, SocietyError
from cams._society.interface import Interface
from cams._society.model import Node
from cams._society.wiring import Wiring
from cams._state import SavedState
from cams._wire.packets import Item, Position, Request
from cams._wishes import Wish

PROTOCOL = 2
"""Between attention and bootstraps. What a node speaks has its own version, in the manual."""
HEARTBEAT = 0.5
RESTARTS_PER_GENERATION = 100_000
ATTENTION = "attention"
AGENT_NAME_BYTES = 256

Digest = Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{64}$")]
State = Literal["starting", "ready", "running", "frozen", "restarting", "failed", "finished", "stopping"]
_WIRE_KEYS = {
    "fault": "trouble",
    "notices": "remarks",
    "late_senders": "blamed",
    "outcome": "dismissal",
    "successor": "heir",
    "standby": "on_trial",
    "is_candidate": "on_trial",
    "verifying": "on_probation",
    "is_unverified": "is_unproven",
}
"""The fields that the protocol spells otherwise."""


class Control(msgspec.Struct, tag=str.lower, omit_defaults=True, rename=_WIRE_KEYS):
    """A map whose key `type` holds the class's `tag`, by default its name in lower case."""


class Fault(msgspec.Struct, frozen=True):
    text: str
    kind: Literal["input", "failure", "fatal"] = "failure"
    is_file_missing: bool = False

    @property
    def summary(self) -> str:
        """The last line, which for a traceback names the exception."""
        return self.text.rpartition("\n")[2]

    def as_error(self) -> CamsError:
        return {"input": SocietyError, "failure": CamsError, "fatal": Fatal}[self.kind](self.text)


class Counts(msgspec.Struct, rename=_WIRE_KEYS):
    """A node's running totals. They carry over to whatever takes its place."""

    handled: int = 0
    sent: int = 0
    late: int = 0
    """Ticks whose deadline passed because of this node's own work."""
    skipped: int = 0
    """State that a newer message replaced before it was handled."""
    stale: int = 0
    """Messages that came too late to act on."""
    dropped: int = 0
    """Events that could not be delivered or kept, and malformed or oversized messages."""
    restarts: int = 0
    ticks: int = 0
    missed: int = 0
    last_tick: int = 0
    closed: int = 0
    """The last tick that the node gathered."""
    waiting: int = 0
    """Events that the node holds and has not handled. They are lost if it ends."""
    late_senders: dict[str, int] = {}
    """For each sender, the ticks that this gatherer closed without its end."""

    def after_crash(self) -> "Counts":
        dropped = self.dropped + self.waiting
        return msgspec.structs.replace(self, restarts=self.restarts + 1, dropped=dropped, waiting=0)


class Span(msgspec.Struct, array_like=True):
    """One call of an agent. Instants are by the wall clock of its host, but for `sent_at`."""

    tick: int | None
    handler: str
    sender: str
    opened_at: float
    """Of the tick, as the budget has it."""
    used: float
    """The seconds of the tick that had gone when the input was read."""
    sent_at: float | None
    began: float
    ended: float


Lapse = tuple[int, str, str]
"""A tick, what went wrong in it (`overran`, `lacked` or `missed`), and the node that it was about."""


class Activity(msgspec.Struct, frozen=True):
    """What a node has done since its last report."""

    first_tick: int
    last_tick: int
    calls: bytes
    """A list of `Span`, which stays encoded until someone asks."""
    lapses: list[Lapse] = []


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
    files: str = ""
    folder: str = ""
    seed: int = 0
    log_level: str = ""


class Plan(Control):
    """Bootstrap to node: whom to listen to, and whether to act."""

    wiring: Wiring
    peers: tuple[Peer, ...]
    revision: int = 0
    keys: tuple[str, ...] = ()
    paused: bool = False
    standby: bool = False
    """A successor restores its handover, but may not act yet."""
    verifying: bool = False
    """A successor acts, while its predecessor waits to go on if it fails."""
    generation: int = 0
    """A source numbers its ticks from this generation's first, or later."""
    successor: str = ""
    """If set, the node is to freeze and send a `Handover` for the process with this id."""
    welcomes: dict[str, Position] = {}
    """Where the successor began to read from each peer. The node must first read that far."""
    log_level: str = ""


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
    fault: Fault | None = None
    is_unverified: bool = False
    """Being verified, and yet to show that it works."""
    wishes: tuple[Wish, ...] = ()
    """The newest that the agent has made for each key of each node."""
    activity: Activity | None = None
    passed_breakpoint: bool = False
    delays: dict[str, float] = {}
    """By peer: when its packets come by this host's clock, less when they were sent by its own."""


class Handover(Control, tag="estate"):
    """All that a process takes over. Receiving it is what sets a ready node running."""

    state: SavedState | None = None
    counts: Counts = msgspec.field(default_factory=Counts)
    read: dict[str, Position] | None = None
    """How far the predecessor had read from each peer; None if it did not hand over itself."""
    ended: dict[str, int] = {}
    unhandled: list[tuple[str, Item]] = []
    sent_at: list[float | None] = []
    """When each of those was sent."""
    retained: list[Item] = []
    taps: list[Request] = []
    successor: str = ""


class Save(Control):
    """Bootstrap to node: send a checkpoint now."""

    token: str


class Checkpoint(Control):
    state: SavedState | None = None
    token: str = ""
    tick: int = 0
    """The last tick that the node had handled."""
    is_last: bool = False
    has_worked: bool = False
    """Whether the process has handled anything since an earlier checkpoint of its own."""


class ExitAck(Control, tag="farewell"):
    """Bootstrap to node: your last report has arrived, and you may exit."""


class SpawnerStarted(Control):
    """Spawner to bootstrap, as is `Exited`."""

    pid: int


class Spawned(Control):
    """The new process itself sends it, on its spawner's connection."""

    pid: int


class Exited(Control):
    code: int
    """The exit code, or the negated number of the signal."""
    fault: Fault | None = None


class Loan(Control):
    """Bootstrap to a user's process that is to run a node, which answers with `Exited` or by hanging up."""

    birth: Birth
    path: list[str]
    """Where the node's own processes look for modules."""


class Assignment(msgspec.Struct, omit_defaults=True, rename=_WIRE_KEYS):
    """One process that a host should have."""

    id: str
    name: str
    generation: int
    node: Node
    inherited: dict[str, Any] = {}
    is_candidate: bool = False
    """Whether a failure should be left for attention to judge, with no restart."""
    plan: Plan | None = None
    files: str | None = ""
    """The manifest of the files that the node brings from another host; None until they are packed."""
    folder: str = ""
    """Its working folder, if not the bootstrap's."""
    borrower: str = ""
    """The socket of a user's process that is to run its first life."""


class Packing(msgspec.Struct, omit_defaults=True):
    """A node whose files are on this host, and may be needed on another."""

    node: Node
    inherited: dict[str, Any] = {}
    folder: str = ""
    beside: str = ""
    """The folder of the society file. A program's files are the words of its command that lie in it."""


class Packed(msgspec.Struct, frozen=True, rename=_WIRE_KEYS):
    files: str = ""
    fault: Fault | None = None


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
    name: str = ""
    """Of the run, as `--society` takes it."""
    home: str = ""
    attention: int = 0
    """Its incarnation. A new one has lost what the last was sent."""
    is_ending: bool = False
    packing: dict[str, Packing] = {}
    seed: int = 0
    log_levels: dict[str, str] = {}


class Process(msgspec.Struct, omit_defaults=True):
    name: str
    report: Report
    pid: int | None = None
    memory: int = 0
    cpu: float = 0.0
    is_stuck: bool = False
    """It has missed a heartbeat, so it is in one long call and cannot count its own lateness."""
    is_borrowed: bool = False
    activity: list[Activity] = []
    """From each report since the host's last."""


class HostReport(Control, tag="census"):
    """Bootstrap to attention: every process that the host has, by id."""

    protocol: int
    session: str
    processes: dict[str, Process] = {}
    closing: bool = False
    output: list[tuple[str, str]] = []
    packed: dict[str, Packed] = {}
    notices: list[Notice] = []


class Ping(Control):
    """Attention to bootstrap, which sends it straight back."""

    sent_at: float
    answered_at: float | None = None
    """By `time.time()` on the bootstrap's host."""


class Envelope(Control, tag="parcel"):
    """Between attention and a node, through its bootstrap. State sent ahead stays with the channel."""

    run: str
    id: str
    content: Handover | Save | Checkpoint


class FileRequest(Control, tag="want"):
    """Asks for the contents of files."""

    digests: list[Digest]


class FileContents(Control, tag="contents"):
    files: list[bytes]


class Relayed(Control):
    """A request to attention from a command on a far host, or the reply."""

    client: bytes
    frame: bytes


class LogLines(Control, tag="lines"):
    """Attention to a far bootstrap: the society's log, for commands there."""

    lines: list[str]
    are_all: bool = False


class Ending(Control, tag="dismissal"):
    """Attention to each bootstrap: the society has ended."""

    fault: Fault | None = None
    notices: tuple[Notice, ...] = ()


Payload = Envelope | FileRequest | FileContents | Relayed | LogLines | Ending
