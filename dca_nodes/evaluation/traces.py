"""Traces: what happened in one level, ten times a second, as JSON Lines. docs/trials.md has the format."""

import itertools
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

import msgspec

from dca_nodes.errors import BadInput
from dca_nodes.files import read_text, refuse_if_newer
from dca_nodes.games.quake2.levels import Feature
from dca_nodes.messages import Action, Kind, Mover, Player, Vector

VERSION = 1
MAX_TRACE_BYTES = 512 << 20
MAX_TRACES = 20_000
LARGEST = 1e7
LOST_FRAMES = 50
"""How many of its last frames a trace may lack, as when a percept node was restarting."""


class Line(msgspec.Struct, frozen=True, tag_field="type", omit_defaults=True):
    pass


class Author(msgspec.Struct, frozen=True):
    """Who played."""

    kind: Literal["society", "human"]
    name: str


class Header(Line, frozen=True, tag="header"):
    version: int
    player: Author
    map: str
    map_id: str
    """The same for the same map file, whatever it is called."""
    level: int | None = None
    """With `seed`, the place on the ladder."""
    seed: int | None = None
    features: tuple[Feature, ...] = ()
    transitions: tuple[tuple[str, str], ...] = ()
    inferred: bool = False
    """Whether the actions were inferred from a demo, and not recorded as they were chosen."""


class Object(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """An item, monster, player, projectile or corpse, in view or not."""

    id: int
    kind: Kind
    name: str
    position: Vector
    yaw: float = 0.0
    animation: int = 0
    """The frame of its model's animation."""
    seen: bool = False


class Frame(Line, frozen=True, tag="frame"):
    time: float
    player: Player
    objects: tuple[Object, ...] = ()
    movers: tuple[Mover, ...] = ()
    action: Action | None = None
    """What the player did on seeing this frame."""


class Touch(Line, frozen=True, tag="touch"):
    time: float
    feature: str


class End(Line, frozen=True, tag="end"):
    verdict: str
    """ "found" if the level was completed."""
    frames: int
    health: int


class Trace(msgspec.Struct):
    header: Header
    frames: list[Frame] = []
    touches: list[Touch] = []
    end: End | None = None
    """None if the trace was cut short."""

    def encode(self) -> bytes:
        timed: list[Frame | Touch] = [*self.frames, *self.touches]
        lines = [self.header, *sorted(timed, key=lambda line: line.time), *filter(None, [self.end])]
        return msgspec.json.Encoder().encode_lines(lines)


def find_traces(paths: Iterable[Path]) -> list[Path]:
    """The files among `paths`, and the `.jsonl` files at any depth in the folders, each once."""
    found: dict[Path, Path] = {}
    for path in map(Path.expanduser, paths):
        inside = sorted(path.rglob("[!.]*.[jJ][sS][oO][nN][lL]")) if path.is_dir() else [path]
        if not inside:
            raise BadInput(f"{path} holds no traces; make some with `dca trial --out` or `dca import`")
        found |= {file.resolve(): file for file in inside}
    if len(found) > MAX_TRACES:
        raise BadInput(f"{len(found):,} traces are over the limit of {MAX_TRACES:,}; use fewer")
    return list(found.values())


def read_trace(path: Path) -> Trace:
    if path.name.lower().endswith((".dm2", ".dm2.gz")):
        raise BadInput(f"{path} is a demo; turn it into a trace with `dca import` first")
    lines = read_text(path, MAX_TRACE_BYTES, "trace").split("\n")
    numbered = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    if not numbered:
        raise BadInput(f"{path} is empty; a trace begins with a header line")

    def decode(number: int, line: str, decoder: msgspec.json.Decoder[Any]) -> Any:
        try:
            return decoder.decode(line)
        except (msgspec.DecodeError, RecursionError) as error:
            raise BadInput(
                f"{path}, line {number}, is not part of a trace: {error}; record it again"
            ) from None

    version = decode(*numbered[0], msgspec.json.Decoder(dict)).get("version")
    if isinstance(version, int):
        refuse_if_newer(path, version, VERSION)
    trace = Trace(decode(*numbered[0], msgspec.json.Decoder(Header)))
    decoder = msgspec.json.Decoder(Frame | Touch | End)
    for number, line in numbered[1:]:
        if trace.end:
            raise BadInput(f"{path}, line {number}, follows the trace's end; keep one trace to a file")
        match decode(number, line, decoder):
            case Frame() as frame:
                trace.frames.append(frame)
            case Touch() as touch:
                trace.touches.append(touch)
            case end:
                trace.end = End(end.verdict.strip().lower(), end.frames, end.health)
    if flaw := _flaw(trace):
        raise BadInput(f"{path} is damaged: {flaw}; record it again")
    return trace


def _flaw(trace: Trace) -> str | None:
    """What makes no sense in a trace whose every line does."""
    header, end = trace.header, trace.end or End("", 0, 0)
    for what, lines in ("frames", trace.frames), ("touches", trace.touches):
        times = [0.0, *(line.time for line in lines), LARGEST]
        if any(earlier > later for earlier, later in itertools.pairwise(times)):
            return f"the times of its {what} are out of order"
    if unknown := {touch.feature for touch in trace.touches} - {it.id for it in header.features}:
        return f"it touches {min(unknown)[:40]!r}, which its header does not list"
    if trace.frames and end.frames > round(trace.frames[-1].time * 10) + LOST_FRAMES:
        return f"its frames stop at {trace.frames[-1].time:g} s, well before its end"
    players = (frame.player for frame in trace.frames)
    numbers = itertools.chain(
        (end.frames, end.health),
        *(feature.position for feature in header.features),
        *((*it.position, *it.velocity, it.yaw, it.health, it.armour) for it in players),
    )
    if header.version < 1 or min(end.frames, end.health) < 0 or max(map(abs, numbers)) > LARGEST:
        return "a number is out of range"
    return None
