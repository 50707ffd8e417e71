"""The percept node for Quake II: from all that the server sends to what a player could see and hear."""

from collections.abc import Iterator
from functools import lru_cache

import msgspec

import cams
from dca_nodes.errors import BadInput
from dca_nodes.games.human_aim import Senses
from dca_nodes.games.perception import BasePerception, Premises, velocity_of
from dca_nodes.games.quake2.catalogue import KEYS, WEAPONS, weapon_in_hand
from dca_nodes.games.quake2.maps import read_bsp
from dca_nodes.games.quake2.maps.fixtures import fixtures_of
from dca_nodes.games.quake2.messages import ConfigStrings, Effects, Level, View
from dca_nodes.games.quake2.percept.entities import EntityReader, KnownEntity
from dca_nodes.games.quake2.percept.events import EventTracker
from dca_nodes.games.quake2.percept.hearing import hear
from dca_nodes.games.quake2.percept.movers import earshots
from dca_nodes.games.quake2.percept.prediction import predict
from dca_nodes.games.quake2.percept.teams import Identity, friends_of, roster_of
from dca_nodes.games.quake2.protocol import FRAME_RATE, FRAME_SECONDS, ConfigIndex, Stat
from dca_nodes.games.sensing import UNLIMITED_SHOTS
from dca_nodes.games.sight import Fittings
from dca_nodes.messages import NOT_HELD, Happening, Kind, Medium, Percept, Player, Thing, Vector

_NOBODY = Identity()


class _State(msgspec.Struct):
    # Checkpoints keep the names that the fields first had.
    tracker: EventTracker | None = msgspec.field(default=None, name="life")
    effects: list[Effects] = msgspec.field(default_factory=list, name="signs")
    """Those that came since the last view."""
    seen: dict[int, Vector] = {}
    seen_at: float = 0.0
    senses: Senses = msgspec.field(default_factory=Senses)


class Perception(BasePerception):
    _period = FRAME_SECONDS

    def start(self) -> None:
        self._state = _State()
        self._level: Level | None = None
        self._names: dict[int, str] = {}
        self._rules: dict[str, str] = {}

    def save(self) -> _State:
        return self._state

    def restore(self, state: object, version: int) -> None:
        self._state = msgspec.convert(state, _State)

    @cams.on(Level, needed=True)
    def enter(self, level: Level) -> None:
        try:
            self._furnish(level.id, _premises_of(level.entered.bsp))
        except BadInput as error:
            raise cams.Fatal(f"the server's map {level.entered.map_name!r} is unusable: {error}") from None
        self._level = level
        self.update_names(ConfigStrings(self._names or level.entered.configstrings, self._rules))

    @cams.on(ConfigStrings)
    def update_names(self, names: ConfigStrings) -> None:
        self._names, self._rules = names.configstrings, names.server_info
        if self._level:
            entered = self._level.entered
            self._roster = roster_of(entered, self._names, self._rules)
            friends = friends_of(entered, self._names, self._rules)
            self._reader = EntityReader(self._names, entered.entity, friends)

    @cams.on(Effects)
    def collect(self, effects: Effects) -> None:
        self._state.effects.append(effects)

    @cams.on(View, needed=True)
    def perceive(self, view: View) -> Iterator[Happening | Percept]:
        level, state = self._level, self._state
        if level is None or level.episode != view.episode:
            return
        if state.tracker is None or state.tracker.episode != view.episode:
            state.tracker, state.seen, state.senses = EventTracker(view.episode), {}, Senses()
        if state.effects:
            view, state.effects = _with_effects(view, state.effects), []
        frame, reader, tracker = view.frame, self._reader, state.tracker

        entities, movers = reader.read(frame)
        readings = self._feel(movers, frame.player.origin, frame.player.view_angles[1])
        identity = self._roster.get(reader.own_entity, _NOBODY)
        me = own_state(view, self._names, readings.medium, reader.own_entity, identity)
        yield from tracker.update(view, me, entities, reader)
        yield from self._noticed(state.senses, view.time, hear(view, reader))

        prediction = predict(view, entities.values(), self._geometry)
        outlook = self._outlook(me, readings, prediction, len(view.unconfirmed) + len(view.awaited))
        for own_shot in tracker.shots.flying:
            entities.pop(own_shot, None)
        visible = outlook.sight.entities(entities.values())
        things = [self._thing(entity, view, tracker) for entity in visible]
        state.seen, state.seen_at = {it.state.number: it.state.origin for it in visible}, view.time
        clock, heard = frame.number / FRAME_RATE, earshots(frame, reader) if movers else {}
        yield self._percept(view, clock, outlook, things, reader.friends, heard, state.senses)

    def _thing(self, entity: KnownEntity, view: View, tracker: EventTracker) -> Thing:
        number, elapsed = entity.state.number, view.time - self._state.seen_at
        velocity = velocity_of(self._state.seen.get(number), entity.state.origin, elapsed)
        label, team = self._roster.get(number, _NOBODY) if entity.name == "player" else _NOBODY
        return Thing(
            number,
            Kind.CORPSE if number in tracker.dying else entity.kind,
            entity.name,
            entity.centre,
            velocity,
            entity.state.angles[1],
            None if entity.weapon is None else view.slots.index(entity.weapon),
            label,
            team,
        )


@lru_cache(maxsize=12)
def _premises_of(data: bytes) -> Premises:
    bsp = read_bsp(data)
    return Premises(bsp.solids(), len(bsp.models), Fittings(fixtures_of(bsp)))


def own_state(
    view: View,
    configstrings: dict[int, str],
    medium: Medium,
    entity: int | None = None,
    identity: Identity = _NOBODY,
) -> Player:
    player = view.frame.player
    pitch, yaw, _ = player.view_angles
    ducked = player.ducked
    in_hand = weapon_in_hand(configstrings.get(ConfigIndex.MODELS + player.gun_model, ""))
    shots, keys = _shots_and_keys(tuple(view.inventory.items()), in_hand, player.stats[Stat.AMMO], view.slots)
    return Player(
        position=player.origin,
        yaw=yaw,
        pitch=0.0 - pitch,
        velocity=player.velocity,
        eye_height=-2.0 if ducked else 22.0,
        health=min(player.health, 0) if player.dead else player.health,
        armour=player.stats[Stat.ARMOR],
        on_ground=player.on_ground,
        crouched=ducked,
        medium=medium,
        weapon=None if in_hand is None else view.slots.index(in_hand),
        shots=shots,
        keys=keys,
        score=player.stats[Stat.FRAGS],
        id=entity,
        name=identity.name,
        team=identity.team,
    )


@lru_cache(maxsize=64)
def _shots_and_keys(
    inventory: tuple[tuple[str, int], ...], in_hand: int | None, shown_ammo: int, slots: tuple[int, ...]
) -> tuple[tuple[int, ...], tuple[str, ...]]:
    held = dict(inventory)
    if in_hand is not None:  # The screen's count of ammunition is fresher than the inventory's.
        held[WEAPONS[in_hand].ammo] = shown_ammo
    shots = [
        NOT_HELD if name not in held else held.get(ammo, 0) // per_shot if per_shot else UNLIMITED_SHOTS
        for name, _, ammo, per_shot, *_ in WEAPONS
    ]
    return tuple(shots[weapon] for weapon in slots), tuple(name.lower() for name in held if name in KEYS)


def _with_effects(view: View, batches: list[Effects]) -> View:
    """The view with its frame's sounds and effects put back, and those of any frames that were skipped."""
    frame = view.frame
    sounds, flashes, effects = frame.sounds, frame.flashes, frame.temp_entities
    for batch in batches:
        if batch.episode == view.episode:
            sounds += batch.sounds
            flashes += batch.flashes
            effects += batch.temp_entities
    frame = msgspec.structs.replace(frame, sounds=sounds, flashes=flashes, temp_entities=effects)
    return msgspec.structs.replace(view, frame=frame)
