"""Turns a demo into a trace for each level in it."""

import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from dca_nodes.errors import BadInput
from dca_nodes.games import traces
from dca_nodes.games.api import Game
from dca_nodes.games.maps import Map
from dca_nodes.games.quake2 import protocol
from dca_nodes.games.quake2.catalogue import WEAPONS, weapon_in_hand
from dca_nodes.games.quake2.demo import Demo
from dca_nodes.games.quake2.demos.inference import infer_actions
from dca_nodes.games.quake2.maps import read_bsp
from dca_nodes.games.quake2.messages import View, level_id
from dca_nodes.games.quake2.percept import own_state
from dca_nodes.games.quake2.percept.entities import EntityReader
from dca_nodes.games.quake2.percept.events import EventTracker
from dca_nodes.games.quake2.percept.teams import roster_of
from dca_nodes.games.quake2.protocol import FRAME_RATE, ConfigIndex, LevelEntered, Motion, Stat
from dca_nodes.games.quake2.recording import society_that_recorded
from dca_nodes.games.quake2.spectator import objects_of, player_name, snapshot_of
from dca_nodes.games.referee import Outcome, judge
from dca_nodes.games.sensors import read_sensors
from dca_nodes.games.sight import Sight
from dca_nodes.games.spectator import USUAL_SLOTS
from dca_nodes.games.touches import find_touches
from dca_nodes.messages import Fired, Hit, Medium
from dca_nodes.navigation import Pose

MAX_LEVELS, MAX_FRAMES, MAX_ENTITIES = 1000, 144_000, 3_000_000
"""In a demo: four hours, with entities summed over the frames. Its traces can then be read again."""
MAX_LOST_FRAMES = 1250
"""In a row. A server drops a client that is silent for longer."""
STOCK_MOVES_PER_FRAME = 8
"""The game's own client moves 60 to 125 times a second, and ours once a frame."""


def traces_of(
    game: Game, path: str | Path, sources: Sequence[str], player: traces.Author | None
) -> Iterator[traces.Trace]:
    demo, maps = Demo(path), [game.read_map(source).within(math.inf) for source in sources]
    reader: _LevelReader | None = None
    for happening in _limited(demo):
        if isinstance(happening, LevelEntered):
            if reader:
                yield reader.trace(whole=True)
            reader = _LevelReader(game, happening, maps, player)
        elif reader:
            reader.take(happening)
    if reader:
        yield reader.trace(whole=not demo.cut_short)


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


class _LevelReader:
    """One level of a demo, sensed as the percept node would have."""

    def __init__(
        self, game: Game, entered: LevelEntered, maps: Sequence[Map], player: traces.Author | None
    ) -> None:
        self._entered = entered
        self._names = dict(entered.configstrings)
        self._reader: EntityReader | None = None
        name, map_id = entered.map_name, level_id(entered.checksum)
        claim = re.fullmatch(r"ladder([0-9]{3})_s([0-9]{1,10})", name)
        level, seed = map(int, claim.groups()) if claim else (None, None)
        self._map = played = game.find_map(map_id, name, level, seed, maps)
        self._geometry = read_bsp(played.data).geometry() if played else None
        signer = society_that_recorded(self._names)
        self._moves_per_frame = STOCK_MOVES_PER_FRAME if signer is None else 1
        author = _author(entered, signer, player)
        named = replace(played, name=name) if played else Map(map_id, name, name, b"")
        self._header = traces.Header.of(author, game.name, game.rate, named, inferred=True)
        # Most deathmatch maps have a start for one player too, so only a CD tells that there is a verdict.
        self._has_goal = any(feature.kind == "goal" for feature in self._header.features)
        self._tracker = EventTracker(0)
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
                self._reader = None

    def trace(self, whole: bool) -> traces.Trace:
        actions = infer_actions(self._frames, self._shots, self._moves_per_frame)
        frames = [
            frame if index in self._idle else replace(frame, action=action)
            for index, (frame, action) in enumerate(zip(self._frames, actions, strict=True))
        ]
        last, end = frames[-1], None
        if outcome := self._outcome:
            end = traces.End(outcome.verdict, round(outcome.seconds * FRAME_RATE), outcome.health)
        elif whole:
            end = traces.End("ended", round(last.time * FRAME_RATE), max(last.player.health, 0))
        touches = find_touches(self._header.features, frames, self._hits)
        touches = [touch for touch in touches if not end or round(touch.time * FRAME_RATE) <= end.frames]
        return traces.Trace(self._header, frames, touches, end)

    def _sense(self, frame: protocol.Frame) -> None:
        if self._numbers and frame.number == self._numbers[-1]:  # a paused game repeats its frame
            return
        self._numbers.append(frame.number)
        view, state = self._view(frame), frame.player
        if self._reader is None:
            self._reader = EntityReader(self._names, self._entered.entity)
            self._roster = roster_of(self._entered, self._names, {})  # A demo holds no rules.
        entities, movers = self._reader.read(frame)
        seen: set[int] = set()
        if geometry := self._geometry:
            geometry.place({mover.model: Pose(mover.offset, mover.angles) for mover in movers})
            me = own_state(view, self._names, read_sensors(geometry, state.origin, 0.0).medium)
            seen = {it.state.number for it in Sight(me, geometry).entities(entities.values())}
        else:
            me = own_state(view, self._names, Medium.WATER if state.render_flags & 1 else Medium.AIR)

        for event in self._tracker.update(view, me, entities, self._reader):
            if isinstance(event, Fired):
                self._shots[len(self._frames)] = event.slot
            elif isinstance(event, Hit):
                self._hits.append(event)
        if state.motion != Motion.NORMAL:
            self._idle.add(len(self._frames))
        if self._map and self._has_goal and not self._outcome:
            self._outcome = judge(snapshot_of(view), self._map)
        objects = objects_of(entities, seen, self._roster)
        self._frames.append(traces.Frame(view.time, me, objects, tuple(movers)))

    def _view(self, frame: protocol.Frame) -> View:
        # People seldom open their inventory, so most weapons show only once they are in the hand.
        state = frame.player
        if state.dead:
            self._inventory = {}
        elif (held := weapon_in_hand(self._names.get(ConfigIndex.MODELS + state.gun_model, ""))) is not None:
            weapon = WEAPONS[held]
            self._inventory |= {weapon.name: 1, weapon.ammo: state.stats[Stat.AMMO]}
        pickup = self._names.get(state.stats[Stat.PICKUP], "") if state.stats[Stat.PICKUP] else ""
        return View(
            0, (frame.number - self._numbers[0]) / FRAME_RATE, frame, self._inventory, pickup, USUAL_SLOTS
        )


def _author(entered: LevelEntered, signer: str | None, claimed: traces.Author | None) -> traces.Author:
    if signer is not None:
        return claimed if claimed and claimed.kind == "society" else traces.Author("society", signer)
    nickname = player_name(entered.configstrings, entered.entity)
    return claimed or traces.Author("human", nickname.strip() or "unnamed")
