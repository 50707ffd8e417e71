"""The percept node for Quake II: from all that the server sends to what a player could see and hear."""

from collections.abc import Iterable, Iterator

import msgspec

import cams
from dca_nodes.errors import BadInput
from dca_nodes.games.human_aim import Senses
from dca_nodes.games.perception import BasePerception, velocity_of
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
from dca_nodes.games.quake2.protocol import FRAME_SECONDS, ConfigIndex, Stat
from dca_nodes.games.sensing import UNLIMITED_SHOTS
from dca_nodes.games.sensors import read_sensors
from dca_nodes.messages import NOT_HELD, Happening, Kind, Medium, Percept, Player, Thing, Vector
from dca_nodes.messages.solids import Pose


class _State(msgspec.Struct):
    # Checkpoints keep the names that the fields first had.
    tracker: EventTracker | None = msgspec.field(default=None, name="life")
    effects: list[Effects] = msgspec.field(default_factory=list, name="signs")
    """Those that came since the last view."""
    seen: dict[int, Vector] = {}
    seen_at: float = 0.0
    senses: Senses = msgspec.field(default_factory=Senses)


class Perception(BasePerception):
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
            bsp = read_bsp(level.entered.bsp)
            self._geometry, self._fittings = bsp.geometry(), list(fixtures_of(bsp))
        except BadInput as error:
            raise cams.Fatal(f"the server's map {level.entered.map_name!r} is unusable: {error}") from None
        self._level = level
        self._placed: Iterable[int] = range(1, len(bsp.models))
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
        view, state.effects = _with_effects(view, state.effects), []

        entities, movers = self._reader.read(view.frame)
        poses = {mover.model: Pose(mover.offset, mover.angles) for mover in movers}
        # The server sends all that could be in view, so the rest are broken, switched off or out of the way.
        self._geometry.place(dict.fromkeys(self._placed) | poses)
        self._placed = poses.keys()
        player = view.frame.player
        readings = read_sensors(self._geometry, player.origin, player.view_angles[1])
        me, own_entity = own_state(view, self._names, readings.medium), level.entered.entity
        name, team = self._roster.get(own_entity, Identity())
        me = msgspec.structs.replace(me, id=own_entity, name=name, team=team)

        yield from state.tracker.update(view, me, entities, self._reader)
        yield from self._noticed(state.senses, view.time, hear(view, self._reader))

        # Events are told as they happened. The rest is for the moment at which this frame's action lands.
        viewer, forecast, lead = me, None, 0.0
        if prediction := predict(view, entities.values(), self._geometry):
            forecast, likeliest = prediction
            lead = round((len(view.unconfirmed) + len(view.awaited)) * FRAME_SECONDS, 3)
            readings = read_sensors(self._geometry, likeliest.position, likeliest.yaw)
            viewer = me.posed(forecast.sure)
            me = msgspec.structs.replace(me.posed(likeliest), medium=readings.medium)

        not_mine = (it for number, it in entities.items() if number not in state.tracker.shots.flying)
        sight = self._sight(viewer, self._geometry)
        visible = sight.entities(not_mine)
        things = tuple([self._thing(entity, view, state.tracker) for entity in visible])
        state.seen, state.seen_at = {it.state.number: it.state.origin for it in visible}, view.time
        percept = Percept(
            level.id,
            view.episode,
            view.time,
            me,
            FRAME_SECONDS,
            movers=sight.movers(movers, earshots(view.frame, self._reader)),
            ranges=readings.ranges,
            range_above=readings.range_above,
            drops=readings.drops,
            hazards=readings.hazards,
            fixtures=sight.fixtures(self._fittings),
            lead=lead,
            forecast=forecast,
            clock=round(view.frame.number * FRAME_SECONDS, 3),
        )
        yield self._with_things(percept, things, self._reader.friends, state.senses, self._geometry)

    def _thing(self, entity: KnownEntity, view: View, tracker: EventTracker) -> Thing:
        number, elapsed = entity.state.number, view.time - self._state.seen_at
        velocity = velocity_of(self._state.seen.get(number), entity.state.origin, elapsed)
        label, team = self._roster.get(number, Identity()) if entity.name == "player" else Identity()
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


def own_state(view: View, configstrings: dict[int, str], medium: Medium) -> Player:
    player, held = view.frame.player, view.inventory
    pitch, yaw, _ = player.view_angles
    in_hand = weapon_in_hand(configstrings.get(ConfigIndex.MODELS + player.gun_model, ""))
    if in_hand is not None:  # The screen's count of ammunition is fresher than the inventory's.
        held = held | {WEAPONS[in_hand].ammo: player.stats[Stat.AMMO]}
    shots = [
        NOT_HELD if name not in held else held.get(ammo, 0) // per_shot if per_shot else UNLIMITED_SHOTS
        for name, _, ammo, per_shot, *_ in WEAPONS
    ]
    return Player(
        position=player.origin,
        yaw=yaw,
        pitch=0.0 - pitch,
        velocity=player.velocity,
        eye_height=-2.0 if player.ducked else 22.0,
        health=min(player.health, 0) if player.dead else player.health,
        armour=player.stats[Stat.ARMOR],
        on_ground=player.on_ground,
        crouched=player.ducked,
        medium=medium,
        weapon=None if in_hand is None else view.slots.index(in_hand),
        shots=tuple([shots[weapon] for weapon in view.slots]),
        keys=tuple([name.lower() for name in held if name in KEYS]),
        score=player.stats[Stat.FRAGS],
    )


def _with_effects(view: View, batches: list[Effects]) -> View:
    """The view with its frame's sounds and effects put back, and those of any frames that were skipped."""
    batches = [it for it in batches if it.episode == view.episode]
    if not batches:
        return view
    frame = msgspec.structs.replace(
        view.frame,
        sounds=tuple([sound for it in batches for sound in it.sounds]),
        flashes=tuple([flash for it in batches for flash in it.flashes]),
        temp_entities=tuple([effect for it in batches for effect in it.temp_entities]),
    )
    return msgspec.structs.replace(view, frame=frame)
