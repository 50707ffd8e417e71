"""Examples from traces, a person's or a society's."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from dca_nodes.errors import BadInput
from dca_nodes.evaluation.traces import Frame, Header, Trace, read_trace
from dca_nodes.evaluation.training.lessons import Notebook
from dca_nodes.games.quake2.campaign import ladder_course
from dca_nodes.games.quake2.levels import ARENAS, arena
from dca_nodes.games.quake2.maps import Bsp, read_bsp
from dca_nodes.games.quake2.maps.fixtures import Fitting, fittings_of
from dca_nodes.games.quake2.percept.sensors import read_sensors
from dca_nodes.games.quake2.percept.sight import Sight
from dca_nodes.games.quake2.protocol import map_checksum
from dca_nodes.learning.bpnn import Examples
from dca_nodes.messages import Action, Hurt, Percept, Thing
from dca_nodes.navigation import Geometry, Pose
from dca_nodes.nodes.bpnn.bits import ACTIONS, INPUTS, action_bits, input_bits
from dca_nodes.nodes.bpnn.senses import Senses
from dca_nodes.nodes.bpnn.surroundings import Floats
from dca_nodes.nodes.memory import Memory
from dca_nodes.nodes.memory.short_term import ShortTerm

PERIOD = 0.1
MAX_FRAMES = 2_000_000
"""In all the traces of a run: 55 hours of play, and about 10 GB in training."""
FARTHEST = 1e6
"""A number in a frame that is larger than this is damage."""


def read_traces(paths: Sequence[Path]) -> Iterator[tuple[Path, Trace]]:
    frames = 0
    for path in paths:
        trace = read_trace(path)
        if (frames := frames + len(trace.frames)) > MAX_FRAMES:
            raise BadInput(f"the traces hold over {MAX_FRAMES:,} frames; train on fewer")
        if damaged := next((frame for frame in trace.frames if not _is_plausible(frame)), None):
            raise BadInput(
                f"{path} has an impossible number in the frame at {damaged.time:g} s; record it again"
            )
        yield path, trace


def find_map(header: Header, maps: Sequence[bytes]) -> Bsp | None:
    """The very map that was played: one of the project's own, or one of `maps`."""
    if header.level is not None and header.seed is not None:
        maps = [ladder_course(header.level, header.seed).bsp, *maps]
    elif header.map in ARENAS:
        maps = [arena(header.map).bsp(), *maps]
    played = (bsp for bsp in maps if header.map_id.endswith(f"{map_checksum(bsp) & 0xFFFFFFFF:08x}"))
    return next((read_bsp(bsp) for bsp in played), None)


def ring_examples(trace: Trace, bsp: Bsp | None) -> Examples:
    """Sense each frame again, as the nodes would have. With no map, the sensors meet nothing."""
    geometry, fittings = (bsp.geometry(), list(fittings_of(bsp))) if bsp else (None, [])
    notebook, senses, short_term, spans = Notebook(), Senses(), ShortTerm(), Memory.Config()
    health = 0
    for frame in trace.frames:
        if frame.player.health < health:
            short_term.note(Hurt(frame.time, health - frame.player.health, frame.player.position))
        health = frame.player.health
        seen = short_term.situation(_percept(frame, geometry, fittings), spans.span, spans.sighting_span)
        if frame.action and frame.player.alive:
            notebook.add(seen, *senses.read(seen), frame.action)
        senses.last_action = frame.action or Action()
    return notebook.lesson()


def paper_examples(trace: Trace) -> tuple[Floats, Floats]:
    """Input bits and action bits, with a row for each frame."""
    played = [(it.player, it.action) for it in trace.frames if it.action and it.player.alive]
    return (
        np.array([input_bits(me) for me, _ in played], np.float32).reshape(-1, INPUTS),
        np.array([action_bits(me, it, PERIOD) for me, it in played], np.float32).reshape(-1, len(ACTIONS)),
    )


def _percept(frame: Frame, geometry: Geometry | None, fittings: list[Fitting]) -> Percept:
    me = frame.player
    things = [Thing(it.id, it.kind, it.name, it.position) for it in frame.objects if it.seen]
    things.sort(key=lambda thing: float(np.linalg.norm(np.subtract(thing.position, me.eye))))
    percept = Percept("", 0, frame.time, me, PERIOD, tuple(things))
    if geometry is None:
        return percept
    geometry.place({mover.model: Pose(mover.offset, mover.angles) for mover in frame.movers})
    ranges, range_above, drops, hazards, _ = read_sensors(geometry, me.position, me.yaw)
    fixtures = Sight(me, geometry).fixtures(fittings)
    return replace(
        percept, ranges=ranges, range_above=range_above, drops=drops, hazards=hazards, fixtures=fixtures
    )


def _is_plausible(frame: Frame) -> bool:
    """Of the numbers that only training computes with. `read_trace` has checked the rest."""
    me, action = frame.player, frame.action or Action()
    numbers = [me.pitch, me.eye_height, action.move.yaw, action.move.speed, action.move.rise]
    numbers += (action.look.yaw, action.look.pitch) if action.look else ()
    numbers += (number for it in frame.objects for number in it.position)
    return max(map(abs, numbers)) < FARTHEST
