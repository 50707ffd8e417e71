"""Turns a demo into a trace for each level in it."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from dca_nodes.errors import BadInput
from dca_nodes.evaluation import traces
from dca_nodes.evaluation.courses import find_course, ladder_place
from dca_nodes.evaluation.demos.inference import infer_actions
from dca_nodes.evaluation.touches import find_touches
from dca_nodes.evaluation.tracing import objects_of
from dca_nodes.games.quake2 import protocol
from dca_nodes.games.quake2.body import USUAL_SLOTS
from dca_nodes.games.quake2.campaign import Course, Outcome, judge, map_course
from dca_nodes.games.quake2.catalogue import WEAPONS, weapon_in_hand
from dca_nodes.games.quake2.demo import Demo
from dca_nodes.games.quake2.maps import read_bsp
from dca_nodes.games.quake2.messages import Signs, View, level_id
from dca_nodes.games.quake2.percept import own_state
from dca_nodes.games.quake2.percept.life import Life
from dca_nodes.games.quake2.percept.scene import SceneReader
from dca_nodes.games.quake2.percept.sensors import read_sensors
from dca_nodes.games.quake2.percept.sight import Sight
from dca_nodes.games.quake2.protocol import ConfigIndex, LevelEntered, Motion, Stat
from dca_nodes.games.quake2.recording import society_that_recorded
from dca_nodes.messages import Fired, Hit, Medium
from dca_nodes.navigation import Pose

MAX_LEVELS, MAX_FRAMES, MAX_ENTITIES = 1000, 144_000, 3_000_000
"""In a demo: four hours, with entities summed over the frames. Its traces can then be read again."""
MAX_LOST_FRAMES = 1250
"""In a row. A server drops a client that is silent for longer."""
STOCK_MOVES_PER_FRAME = 8
"""The game's own client moves 60 to 125 times a second, and ours once a frame."""


def import_demo(
    path: str | Path, *, maps: Sequence[str] = (), player: traces.Author | None = None
) -> Iterator[traces.Trace]:
    """Yield a trace for each level of a demo. The last has no `end` if the demo was cut short.

    `maps` are those that were played, which give feature points; ladder levels need none.
    `player` says who played. It defaults to a human, under the name in the demo, and is never believed
    about a demo that one of our societies signed.
    """
    demo, courses = Demo(path), [map_course(source, math.inf) for source in maps]
    reel: _Reel | None = None
    for happening in _limited(demo):
        if isinstance(happening, LevelEntered):
            if reel:
                yield reel.trace(whole=True)
            reel = _Reel(happening, courses, player)
        elif reel:
            reel.take(happening)
    if reel:
        yield reel.trace(whole=not demo.cut_short)


def _limited(demo: Demo) -> Iterator[protocol.Happening]:
    """The demo's happenings, until it passes a limit or its clock leaps."""
    levels = frames = entities = 0
    last: int | None = None
    for happening in demo:
        if isinstance(happening, LevelEntered):
            levels, last = levels + 1, None
        elif isinstance(happening, protocol.Frame):
            if last is not None and not 0 <= happening.number - last <= MAX_LOST_FRAMES:
                raise BadInput(
                    f"{demo.path} is damaged at block {demo.blocks + 1}: frame {happening.number} follows"
                    f" frame {last}; copy it again"
                )
            frames, entities, last = frames + 1, entities + len(happening.entities), happening.number
        if levels > MAX_LEVELS or frames > MAX_FRAMES or entities > MAX_ENTITIES:
            raise BadInput(
                f"{demo.path} has over {MAX_LEVELS:,} levels, {MAX_FRAMES:,} frames or {MAX_ENTITIES:,}"
                " entities in its frames; split it"
            )
        yield happening


class _Reel:
    """One level of a demo, sensed as the percept node would have."""

    def __init__(
        self, entered: LevelEntered, courses: Sequence[Course], player: traces.Author | None
    ) -> None:
        self._entity = entered.entity
        self._names = dict(entered.configstrings)
        self._scene: SceneReader | None = None
        map_id = level_id(entered.checksum)
        self._course = find_course(entered.map_name, map_id, courses)
        level, seed = (ladder_place(entered.map_name) if self._course else None) or (None, None)
        self._geometry = read_bsp(self._course.bsp).geometry() if self._course else None
        signer = society_that_recorded(self._names)
        self._moves_per_frame = STOCK_MOVES_PER_FRAME if signer is None else 1
        self._header = traces.Header(
            traces.VERSION,
            _author(entered, signer, player),
            entered.map_name,
            map_id,
            level,
            seed,
            self._course.features if self._course else (),
            self._course.transitions if self._course else (),
            inferred=True,
        )
        # Most deathmatch maps have a start for one player too, so only a CD tells that there is a verdict.
        self._has_goal = any(feature.kind == "goal" for feature in self._header.features)
        self._life = Life(0)
        self._inventory: dict[str, int] = {}
        self._numbers: list[int] = []
        self._frames: list[traces.Frame] = []
        self._idle: set[int] = set()
        self._shots: dict[int, int] = {}
        self._hits: list[Hit] = []
        self._outcome: Outcome | None = None

    def take(self, happening: protocol.Happening) -> None:
        match happening:
            case protocol.Frame():
                self._sense(happening)
            case protocol.Inventory(items):
                self._inventory = dict(items)
            case protocol.ConfigString(index, text):
                self._names[index] = text
                self._scene = None

    def trace(self, whole: bool) -> traces.Trace:
        actions = infer_actions(self._frames, self._shots, self._moves_per_frame)
        frames = [
            frame if index in self._idle else replace(frame, action=action)
            for index, (frame, action) in enumerate(zip(self._frames, actions, strict=True))
        ]
        last, end = frames[-1], None
        if outcome := self._outcome:
            end = traces.End(outcome.verdict, outcome.frames, outcome.health)
        elif whole:
            end = traces.End("ended", round(last.time * 10), max(last.player.health, 0))
        touches = find_touches(self._header.features, frames, self._hits)
        touches = [touch for touch in touches if not end or round(touch.time * 10) <= end.frames]
        return traces.Trace(self._header, frames, touches, end)

    def _sense(self, frame: protocol.Frame) -> None:
        if self._numbers and frame.number == self._numbers[-1]:  # a paused game repeats its frame
            return
        self._numbers.append(frame.number)
        view, state = self._view(frame), frame.player
        self._scene = self._scene or SceneReader(self._names, self._entity)
        entities, movers = self._scene.read(frame)
        seen: set[int] = set()
        if geometry := self._geometry:
            geometry.place({mover.model: Pose(mover.offset, mover.angles) for mover in movers})
            me = own_state(view, self._names, read_sensors(geometry, state.origin, 0.0).medium)
            seen = {it.state.number for it in Sight(me, geometry).entities(entities.values())}
        else:
            me = own_state(view, self._names, Medium.WATER if state.render_flags & 1 else Medium.AIR)

        signs = Signs(0, frame.sounds, frame.flashes, frame.temp_entities)
        for event in self._life.live(view, signs, me, entities, self._names, self._entity):
            if isinstance(event, Fired):
                self._shots[len(self._frames)] = event.slot
            elif isinstance(event, Hit):
                self._hits.append(event)
        if state.motion != Motion.NORMAL:
            self._idle.add(len(self._frames))
        if self._course and self._has_goal and not self._outcome:
            self._outcome = judge(view, self._course)
        self._frames.append(traces.Frame(view.time, me, objects_of(entities, seen), tuple(movers)))

    def _view(self, frame: protocol.Frame) -> View:
        # People seldom open their inventory, so most weapons show only once they are in the hand.
        state = frame.player
        if state.dead:
            self._inventory = {}
        elif (held := weapon_in_hand(self._names.get(ConfigIndex.MODELS + state.gun_model, ""))) is not None:
            weapon = WEAPONS[held]
            self._inventory |= {weapon.name: 1, weapon.ammo: state.stats[Stat.AMMO]}
        pickup = self._names.get(state.stats[Stat.PICKUP], "") if state.stats[Stat.PICKUP] else ""
        return View(0, (frame.number - self._numbers[0]) / 10, frame, self._inventory, pickup, USUAL_SLOTS)


def _author(entered: LevelEntered, signer: str | None, claimed: traces.Author | None) -> traces.Author:
    if signer is not None:
        return claimed if claimed and claimed.kind == "society" else traces.Author("society", signer)
    nickname = entered.configstrings.get(ConfigIndex.PLAYERS + entered.entity - 1, "").partition("\\")[0]
    return claimed or traces.Author("human", nickname.strip() or "unnamed")
