"""The percept node for OpenArena: from all that the server sends to what a player could see and hear."""

import math
from collections.abc import Iterable, Iterator, Sequence

import msgspec
from msgspec.structs import replace

import cams
from dca_nodes.errors import BadInput
from dca_nodes.games.human_aim import Senses
from dca_nodes.games.openarena.catalogue import SLOT_OF, WEAPONS
from dca_nodes.games.openarena.maps import fixtures_of, read_bsp
from dca_nodes.games.openarena.messages import ConfigStrings, Effects, Level, View
from dca_nodes.games.openarena.percept.entities import KnownEntity, read_entities
from dca_nodes.games.openarena.percept.events import EventTracker
from dca_nodes.games.openarena.percept.flags import FlagTracker
from dca_nodes.games.openarena.percept.hearing import earshots, felt, hear
from dca_nodes.games.openarena.percept.prediction import predict
from dca_nodes.games.openarena.percept.roster import Roster
from dca_nodes.games.openarena.protocol import (
    FRAME_SECONDS,
    NO_ENTITY,
    ConfigIndex,
    EntityFlag,
    Motion,
    Persistant,
    PlayerFlag,
    PlayerState,
    Powerup,
    Stat,
    parse_info,
)
from dca_nodes.games.perception import BasePerception, velocity_of
from dca_nodes.games.sensing import UNLIMITED_SHOTS
from dca_nodes.games.sensors import read_sensors
from dca_nodes.messages import NOT_HELD, Happening, Hurt, Kind, Medium, Percept, Player, Thing, Vector
from dca_nodes.messages.solids import Pose

SHIMMER_DISTANCE = 200.0
"""An invisible player shows only this near, or while firing."""


class _State(msgspec.Struct):
    tracker: EventTracker | None = None
    flags: FlagTracker = msgspec.field(default_factory=FlagTracker)
    effects: list[Effects] = []
    """Those that came since the last view."""
    seen: dict[int, Vector] = {}
    seen_at: float = 0.0
    senses: Senses = msgspec.field(default_factory=Senses)


class Perception(BasePerception):
    def start(self) -> None:
        self._state = _State()
        self._level: Level | None = None
        self.update_names(ConfigStrings({}))

    def save(self) -> _State:
        return self._state

    def restore(self, state: object, version: int) -> None:
        self._state = msgspec.convert(state, _State)

    @cams.on(Level, needed=True)
    def enter(self, level: Level) -> None:
        try:
            bsp = read_bsp(level.bsp).spawned(level.game_type)
            self._geometry, self._fittings = bsp.geometry(), list(fixtures_of(bsp))
            self._bases, self._pits = bsp.flag_bases(), list(bsp.deadly_zones())
        except BadInput as error:
            raise cams.Fatal(f"the server's map {level.name!r} is unusable: {error}") from None
        self._level = level
        self._placed: Iterable[int] = range(1, len(bsp.models))

    @cams.on(ConfigStrings)
    def update_names(self, names: ConfigStrings) -> None:
        self._names, self._roster = names.configstrings, Roster(names.configstrings)
        rules = parse_info(self._names.get(ConfigIndex.SERVER_INFO, ""))
        self._rewinds = rules.get("g_delagHitscan") == "0"

    @cams.on(Effects)
    def collect(self, effects: Effects) -> None:
        self._state.effects.append(effects)

    @cams.on(View, needed=True)
    def perceive(self, view: View) -> Iterator[Happening | Percept]:
        level, state, roster, player = self._level, self._state, self._roster, view.frame.player
        if level is None or level.episode != view.episode:
            return
        effects, state.effects = [it for it in state.effects if it.episode == view.episode], []
        if state.tracker is None or state.tracker.episode != view.episode:
            self._state = state = _State()
            state.tracker = EventTracker(view.episode)
        occurrences = [it for batch in effects for it in batch.occurrences]

        entities, movers = read_entities(view.frame)
        poses = {mover.model: Pose(mover.offset, mover.angles) for mover in movers}
        self._geometry.place(dict.fromkeys(self._placed) | poses)  # The rest cannot be in view.
        self._placed = poses.keys()
        readings = read_sensors(self._geometry, player.origin, player.view_angles[1], self._pits)
        viewer = me = own_state(player, roster, readings.medium)

        events = list(state.tracker.update(view, occurrences, me, entities, roster))
        yield from events
        announcements = (it for batch in effects for it in batch.announcements)
        yield from state.flags.update(view.time, announcements, self._names, roster)
        friends = {number for number in roster if roster.are_friends(number, player.client)}
        sounds = hear(view, occurrences, friends & state.seen.keys())
        is_unexplained = any(isinstance(it, Hurt) for it in events) and all(
            it.sound != "shot" for it in sounds
        )
        if me.alive and is_unexplained and (blow := felt(view)):
            sounds.append(blow)
        yield from self._noticed(state.senses, view.time, sounds)

        # Events are told as they happened. The rest is for the moment at which this frame's action lands.
        forecast, lead = None, 0.0
        if prediction := predict(view, me, entities.values(), self._geometry):
            forecast, likeliest = prediction
            lead = round((len(view.unconfirmed) + len(view.awaited)) * FRAME_SECONDS, 3)
            readings = read_sensors(self._geometry, likeliest.position, likeliest.yaw, self._pits)
            viewer, me = me.posed(forecast.sure), replace(me.posed(likeliest), medium=readings.medium)

        sight = self._sight(viewer, self._geometry)
        own = state.tracker.flying
        visible = sight.entities(
            it for number, it in entities.items() if number not in own and _shows(it, me)
        )
        things = [self._thing(it, view.time) for it in visible if it.kind is not Kind.GOAL]
        state.seen, state.seen_at = {it.state.number: it.centre for it in visible}, view.time
        percept = Percept(
            level.id,
            view.episode,
            view.time,
            me,
            FRAME_SECONDS,
            movers=sight.movers(movers, earshots(view, occurrences)),
            ranges=readings.ranges,
            range_above=readings.range_above,
            drops=readings.drops,
            hazards=readings.hazards,
            fixtures=sight.fixtures(self._fittings),
            lead=lead,
            forecast=forecast,
            clock=view.frame.time / 1000,
        )
        percept = self._with_things(percept, things, friends, state.senses, self._geometry)
        flags = state.flags.flags(player, me.team, self._bases, _noticed_in(percept, visible))
        yield replace(percept, flags=flags) if flags else percept

    def _thing(self, entity: KnownEntity, time: float) -> Thing:
        kind, name, slot, centre, state = entity
        velocity = velocity_of(self._state.seen.get(state.number), centre, time - self._state.seen_at)
        if self._rewinds and kind is Kind.PLAYER:  # Shots are judged by the frame before, as clients draw it.
            x, y, z = (at - speed * FRAME_SECONDS for at, speed in zip(centre, velocity, strict=True))
            centre = x, y, z
        label, team = self._roster[state.number] if kind is Kind.PLAYER else ("", "")
        return Thing(state.number, kind, name, centre, velocity, state.apos.base[1], slot, label, team)


def own_state(player: PlayerState, roster: Roster, medium: Medium) -> Player:
    pitch, yaw, _ = player.view_angles
    held, health = player.stats[Stat.WEAPONS], player.stats[Stat.HEALTH]
    ammo = (player.ammo[it.number] if held >> it.number & 1 else None for it in WEAPONS)
    return Player(
        position=player.origin,
        yaw=yaw,
        pitch=0.0 - pitch,
        velocity=player.velocity,
        eye_height=float(player.view_height),
        health=min(health, 0) if player.motion == Motion.DEAD else health,
        armour=player.stats[Stat.ARMOR],
        on_ground=player.ground != NO_ENTITY,
        crouched=bool(player.flags & PlayerFlag.DUCKED),
        medium=medium,
        weapon=SLOT_OF.get(player.weapon),
        shots=tuple([NOT_HELD if it is None else UNLIMITED_SHOTS if it < 0 else it for it in ammo]),
        score=player.persistant[Persistant.SCORE],
        id=player.client,
        name=roster[player.client].name,
        team=roster[player.client].team,
    )


def _shows(entity: KnownEntity, me: Player) -> bool:
    state = entity.state
    is_invisible = (
        entity.kind is Kind.PLAYER
        and state.powerups >> Powerup.INVISIBILITY & 1
        and not state.flags & EntityFlag.FIRING
    )
    return not is_invisible or math.dist(entity.centre, me.position) < SHIMMER_DISTANCE


def _noticed_in(percept: Percept, visible: Sequence[KnownEntity]) -> list[KnownEntity]:
    """Flags, and players where they seem to be. So a carried flag gives away no more than its carrier."""
    places = {it.id: it.position for it in (*percept.things, *percept.friends) if it.kind is Kind.PLAYER}
    return [
        it._replace(centre=places.get(it.state.number, it.centre))
        for it in visible
        if it.kind is Kind.GOAL or it.state.number in places
    ]
