"""The percept node for UT2004: from the server's batches to what a player could see and hear."""

import math
from collections.abc import Iterator
from typing import Annotated

import msgspec

import cams
from dca_nodes.angles import wrap, yaw_to
from dca_nodes.games.human_aim import AimName, Senses, with_limits
from dca_nodes.games.ut2004 import units
from dca_nodes.games.ut2004.catalogue import appearance_of, bare_name, marker_of
from dca_nodes.games.ut2004.events import EventTracker, neutral_id
from dca_nodes.games.ut2004.messages import Events, MatchInfo, Observation
from dca_nodes.games.ut2004.protocol import records
from dca_nodes.games.ut2004.protocol.happenings import Batch
from dca_nodes.games.ut2004.sensors import read_sensors
from dca_nodes.games.ut2004.units import to_angles, to_position, to_vector
from dca_nodes.messages import Happening, Heard, Kind, Medium, Percept, Player, Thing

FIELD_OF_VIEW = 106.0
GROUND_SLACK = 16.0
"""On a slope or a stair, the floor under the body's centre lies a little below its feet."""


class _State(msgspec.Struct):
    # Checkpoints keep the names that the fields first had.
    tracker: EventTracker | None = msgspec.field(default=None, name="life")
    events: list[Events] = msgspec.field(default_factory=list, name="news")
    """What came since the last observation."""
    senses: Senses = msgspec.field(default_factory=Senses)


class Perception(cams.Agent):
    class Config(cams.Config):
        field_of_view: Annotated[float, msgspec.Meta(ge=10, le=170)] = FIELD_OF_VIEW
        """Across the screen, in degrees. The server itself reports players beside and behind the bot."""
        aim: AimName = "machine"
        """With "human", the view is no wider than the game's own, and enemies and sounds are noticed late."""

    config: Config

    def start(self) -> None:
        self._state = _State()
        self._match: MatchInfo | None = None

    def save(self) -> _State:
        return self._state

    def restore(self, state: object, version: int) -> None:
        self._state = msgspec.convert(state, _State)

    @cams.on(MatchInfo, needed=True)
    def enter(self, match: MatchInfo) -> None:
        self._match = match

    @cams.on(Events)
    def collect(self, events: Events) -> None:
        self._state.events.append(events)

    @cams.on(Observation, needed=True)
    def perceive(self, seen: Observation) -> Iterator[Happening | Percept]:
        match, state, myself = self._match, self._state, seen.batch.me
        if match is None or match.episode != seen.episode or myself is None:
            return
        if state.tracker is None or state.tracker.episode != seen.episode:
            state.tracker, state.senses = EventTracker(seen.episode), Senses()
        events = [event for it in state.events if it.episode == seen.episode for event in it.signs]
        state.events = []

        feet = myself.location[2] - (units.CROUCHED_HALF_HEIGHT if myself.crouched else units.HALF_HEIGHT)
        me = _own_state(seen, myself, feet, state.tracker.update_medium(events), match.bot_id)
        is_human, happenings = self.config.aim == "human", list(state.tracker.update(match, seen, events, me))
        if is_human:
            sounds = state.senses.hear(seen.time, (it for it in happenings if isinstance(it, Heard)))
            happenings = [*(it for it in happenings if not isinstance(it, Heard)), *sounds]
        yield from happenings

        around = _things(seen.batch, myself, marker_of(match.welcome))
        width = min(self.config.field_of_view, FIELD_OF_VIEW) if is_human else self.config.field_of_view
        things = [it for it in around if me.alive and _is_on_screen(it, me, width)]
        things.sort(key=lambda thing: math.dist(me.eye, thing.position))
        friends = [it for it in things if me.team and it.team == me.team]
        things = [it for it in things if it not in friends]
        if is_human:  # A friend is seen at once, since the effector must not fire on one.
            things = list(state.senses.see(seen.time, things, me.eye))
        readings = read_sensors(seen.batch.rays, feet)
        percept = Percept(
            match.id,
            seen.episode,
            seen.time,
            me,
            period=seen.period,
            things=tuple(things),
            ranges=readings.ranges,
            range_above=readings.range_above,
            drops=readings.drops,
            friends=tuple(friends),
            clock=seen.batch.time,
        )
        yield with_limits(percept) if is_human else percept


def _is_on_screen(thing: Thing, me: Player, field_of_view: float) -> bool:
    width = math.degrees(math.atan2(units.RADIUS * units.SCALE, math.dist(me.position, thing.position)))
    bearing = wrap(yaw_to(me.position, thing.position) - me.yaw)
    return abs(bearing) <= field_of_view / 2 + width


def _own_state(seen: Observation, myself: records.Myself, feet: float, medium: Medium, bot_id: str) -> Player:
    x, y, _ = myself.location
    yaw, pitch = to_angles(myself.rotation)
    floor = myself.floor_location
    return Player(
        position=to_position((x, y, feet + units.HALF_HEIGHT)),
        yaw=yaw,
        pitch=pitch,
        velocity=to_vector(myself.velocity),
        eye_height=8.0 if myself.crouched else units.EYE_HEIGHT,
        health=myself.health if seen.alive else 0,
        armour=myself.armor,
        on_ground=feet - floor[2] < GROUND_SLACK if floor and any(floor) else myself.velocity[2] == 0,
        crouched=myself.crouched,
        medium=medium,
        weapon=seen.weapon,
        shots=seen.shots,
        score=seen.score,
        id=neutral_id(bot_id),
        name=myself.name,
        team=_team_name(myself.team),
    )


def _team_name(number: int) -> str:
    return {0: "red", 1: "blue", records.NO_TEAM: ""}.get(number, f"team {number}")


def _things(batch: Batch, myself: records.Myself, marker: int | None) -> Iterator[Thing]:
    for player in batch.players:
        if player.location and not player.spectator:
            position, velocity = to_position(player.location), to_vector(player.velocity)
            yaw, _ = to_angles(player.rotation)
            number, team = neutral_id(player.id), _team_name(player.team)
            yield Thing(number, Kind.PLAYER, "player", position, velocity, yaw, label=player.name, team=team)
    for item in batch.items:
        if appearance := appearance_of(item.type, marker):
            kind, name, weapon = appearance
            slot = weapon if kind is Kind.WEAPON else None
            yield Thing(neutral_id(item.id), kind, name, to_position(item.location), slot=slot)
    for shot in batch.projectiles:
        is_own = shot.origin and math.dist(shot.origin, myself.location) < units.RADIUS
        if not is_own:
            position, velocity = to_position(shot.location), to_vector(shot.velocity)
            yield Thing(neutral_id(shot.id), Kind.PROJECTILE, bare_name(shot.type), position, velocity)
