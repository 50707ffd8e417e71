"""Examples from traces, a person's or a society's."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from dca_nodes.errors import BadInput
from dca_nodes.evaluation.traces import read_trace
from dca_nodes.games.maps import Map
from dca_nodes.games.registry import game_named
from dca_nodes.games.traces import Frame, Header, Trace
from dca_nodes.learning.bpnn import Examples
from dca_nodes.messages import Action, Hurt, Percept, Thing
from dca_nodes.nodes.bpnn.bits import ACTIONS, INPUTS, action_bits, input_bits
from dca_nodes.nodes.bpnn.senses import Senses
from dca_nodes.nodes.bpnn.surroundings import Floats
from dca_nodes.nodes.memory import Memory
from dca_nodes.nodes.memory.short_term import ShortTerm
from dca_nodes.training.lessons import ExampleLog

MAX_FRAMES = 2_000_000
"""In all the traces of a run: 55 hours of Quake II, and about 10 GB in training."""
FARTHEST = 1e6
"""A number in a frame that is larger than this is damage."""


def read_traces(paths: Sequence[Path]) -> Iterator[tuple[Path, Trace]]:
    frames = 0
    for path in paths:
        trace = read_trace(path)
        if (frames := frames + len(trace.frames)) > MAX_FRAMES:
            raise BadInput(f"the traces hold over {MAX_FRAMES:,} frames; train on fewer")
        if damaged := next((frame for frame in trace.frames if not _is_plausible(frame)), None):
            where = f"the frame at {damaged.time:g} s"
            raise BadInput(f"{path} has an impossible number in {where}; record it again")
        yield path, trace


def find_map(header: Header, maps: Sequence[Map]) -> Map | None:
    return game_named(header.game).find_map(header.map_id, header.map, header.level, header.seed, maps)


def ring_examples(trace: Trace, played: Map | None) -> Examples:
    """Sense each frame again, as the nodes would have. With no map, the sensors meet nothing."""
    sense = game_named(trace.header.game).sensors(played) if played else lambda now: now
    examples, senses, short_term, spans = ExampleLog(), Senses(), ShortTerm(), Memory.Config()
    health = 0
    for frame in trace.frames:
        if frame.player.health < health:
            short_term.note(Hurt(frame.time, health - frame.player.health, frame.player.position))
        health = frame.player.health
        now = sense(_percept(frame, 1 / trace.header.rate))
        seen = short_term.situation(now, spans.span, spans.sighting_span)
        if frame.action and frame.player.alive:
            examples.add(seen, *senses.read(seen), frame.action)
        senses.last_action = frame.action or Action()
    return examples.lesson()


def paper_examples(trace: Trace) -> tuple[Floats, Floats]:
    """Input bits and action bits, with a row for each frame."""
    period = 1 / trace.header.rate
    played = [(it.player, it.action) for it in trace.frames if it.action and it.player.alive]
    return (
        np.array([input_bits(me) for me, _ in played], np.float32).reshape(-1, INPUTS),
        np.array([action_bits(me, it, period) for me, it in played], np.float32).reshape(-1, len(ACTIONS)),
    )


def _percept(frame: Frame, period: float) -> Percept:
    me = frame.player
    things = [Thing(it.id, it.kind, it.name, it.position) for it in frame.objects if it.seen]
    things.sort(key=lambda thing: float(np.linalg.norm(np.subtract(thing.position, me.eye))))
    return Percept("", 0, frame.time, me, period, tuple(things), frame.movers)


def _is_plausible(frame: Frame) -> bool:
    """Of the numbers that only training computes with. `read_trace` has checked the rest."""
    me, action = frame.player, frame.action or Action()
    numbers = [me.pitch, me.eye_height, action.move.yaw, action.move.speed, action.move.rise]
    numbers += (action.look.yaw, action.look.pitch) if action.look else ()
    numbers += (number for it in frame.objects for number in it.position)
    return max(map(abs, numbers)) < FARTHEST
