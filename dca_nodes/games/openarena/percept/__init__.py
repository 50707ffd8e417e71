"""The percept node for OpenArena: from all that the server sends to what a player could see and hear."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

import msgspec
from msgspec.structs import replace

import cams
from dca_nodes.errors import BadInput
from dca_nodes.games.human_aim import Senses
from dca_nodes.games.openarena.catalogue import SLOT_OF, WEAPONS
from dca_nodes.games.openarena.maps import fixtures_of, read_bsp
from dca_nodes.games.openarena.messages import ConfigStrings, Effects, Level, Occurrence, View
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
from dca_nodes.games.perception import BasePerception, Premises, velocity_of
from dca_nodes.games.sensing import UNLIMITED_SHOTS
from dca_nodes.games.sight import Fittings
from dca_nodes.messages import NOT_HELD, Happening, Hurt, Kind, Medium, Percept, Player, Thing, Vector
from dca_nodes.navigation.arrays import rows_of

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
    _period = FRAME_SECONDS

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
            premises, self._bases = _premises_and_bases(level.bsp, level.game_type)
            self._furnish(level.id, premises)
        except BadInput as error:
            raise cams.Fatal(f"the server's map {level.name!r} is unusable: {error}") from None
        self._level = level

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
        occurrences: list[Occurrence] = []
        announcements: list[str] = []
        for batch in state.effects:
            if batch.episode == view.episode:
                occurrences += batch.occurrences
                announcements += batch.announcements
        state.effects = []
        if state.tracker is None or state.tracker.episode != view.episode:
            self._state = state = _State()
            state.tracker = EventTracker(view.episode)

        entities, movers = read_entities(view.frame)
        readings = self._feel(movers, player.origin, player.view_angles[1])
        me, friends = own_state(player, roster, readings.medium), roster.side_of(player.client)
        events = list(state.tracker.update(view, occurrences, me, entities, roster))
        yield from events
        yield from state.flags.update(view.time, announcements, self._names, roster)
        sounds = hear(view, occurrences, friends & state.seen.keys()) if occurrences else []
        is_unexplained = Hurt in map(type, events) and all(it.sound != "shot" for it in sounds)
        if is_unexplained and me.alive and (blow := felt(view)):
            sounds.append(blow)
        yield from self._noticed(state.senses, view.time, sounds)

        prediction = predict(view, me, entities.values(), self._geometry)
        outlook = self._outlook(me, readings, prediction, len(view.unconfirmed) + len(view.awaited))
        for own_shot in state.tracker.flying:
            entities.pop(own_shot, None)
        visible = [it for it in outlook.sight.entities(entities.values()) if _shows(it, outlook.me)]
        things = [self._thing(it, view.time) for it in visible if it.kind is not Kind.GOAL]
        state.seen, state.seen_at = {it.state.number: it.centre for it in visible}, view.time
        clock, heard = view.frame.time / 1000, earshots(view, occurrences) if movers else {}
        percept = self._percept(view, clock, outlook, things, friends, heard, state.senses)
        if me.team and state.flags.states:
            flags = state.flags.flags(player, me.team, self._bases, _noticed_in(percept, visible))
            percept = replace(percept, flags=flags)
        yield percept

    def _thing(self, entity: KnownEntity, time: float) -> Thing:
        kind, name, slot, centre, state = entity.kind, entity.name, entity.slot, entity.centre, entity.state
        velocity = velocity_of(self._state.seen.get(state.number), centre, time - self._state.seen_at)
        if self._rewinds and kind is Kind.PLAYER:  # Shots are judged by the frame before, as clients draw it.
            x, y, z = (at - speed * FRAME_SECONDS for at, speed in zip(centre, velocity, strict=True))
            centre = x, y, z
        label, team = self._roster[state.number] if kind is Kind.PLAYER else ("", "")
        return Thing(state.number, kind, name, centre, velocity, state.apos.base[1], slot, label, team)


@lru_cache(maxsize=4)
def _premises_and_bases(data: bytes, game_type: int) -> tuple[Premises, Mapping[str, Vector]]:
    bsp = read_bsp(data).spawned(game_type)
    fittings, pits = Fittings(fixtures_of(bsp)), rows_of(bsp.deadly_zones())
    return Premises(bsp.solids(), len(bsp.models), fittings, pits), bsp.flag_bases()


def own_state(player: PlayerState, roster: Roster, medium: Medium) -> Player:
    pitch, yaw, _ = player.view_angles
    health, (name, team) = player.stats[Stat.HEALTH], roster[player.client]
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
        shots=_shots(player.stats[Stat.WEAPONS], player.ammo),
        score=player.persistant[Persistant.SCORE],
        id=player.client,
        name=name,
        team=team,
    )


@lru_cache(maxsize=64)
def _shots(held: int, ammo: tuple[int, ...]) -> tuple[int, ...]:
    counts = (ammo[it.number] if held >> it.number & 1 else None for it in WEAPONS)
    return tuple(NOT_HELD if it is None else UNLIMITED_SHOTS if it < 0 else it for it in counts)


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
        replace(it, centre=places.get(it.state.number, it.centre))
        for it in visible
        if it.kind is Kind.GOAL or it.state.number in places
    ]
