"""The ring network's inputs. All are relative to the player, and come from its percepts and its own past."""

import math

import msgspec
import numpy as np

from dca_nodes.angles import flat_distance, yaw_to
from dca_nodes.learning.bpnn import RingShape
from dca_nodes.messages import Action, Situation, Vector
from dca_nodes.messages.sensed import FLOOR_PROBES, RANGE_BEARINGS, SENSOR_REACH, Kind, Medium, Percept
from dca_nodes.nodes.bpnn.actions import CHOICES, RUN_SPEED, STEP, enemy
from dca_nodes.nodes.bpnn.landmarks import Landmarks
from dca_nodes.nodes.bpnn.surroundings import BEARINGS, DIRECTIONS, RADIANS, Floats, PackedCells, Surroundings

SHAPE = RingShape(channels=53, own=61, options=tuple(len(options) for options in CHOICES.values()))
SOUGHT = ({Kind.GOAL}, {Kind.KEY}, {Kind.HEALTH}, {Kind.WEAPON}, {Kind.ARMOUR, Kind.AMMO, Kind.POWERUP})
LOOKS_BACK = (0.1, 0.5, 2.0)
"""Seconds over which the player's progress is measured."""

_ON_A_RAY = np.equal.outer(np.arange(DIRECTIONS), np.rint(np.divide(RANGE_BEARINGS, STEP)) % DIRECTIONS) * 1.0
_FIXED = [np.cos(RADIANS), BEARINGS == 0, _ON_A_RAY.sum(1)]
# A probe of the floor speaks for the directions beside its own, too.
_BY_A_PROBE = np.cos(RADIANS[:, None] - np.radians([bearing for bearing, _ in FLOOR_PROBES])) > 0.95
_IS_NEAR = np.array([distance <= 64 for _, distance in FLOOR_PROBES])
_NEAR_PROBES, _FAR_PROBES = _BY_A_PROBE * _IS_NEAR * 1.0, _BY_A_PROBE * ~_IS_NEAR * 1.0


class SensesState(msgspec.Struct):
    place: tuple[str, int] | None
    surroundings: PackedCells
    last_action: Action
    landmarks: Landmarks = msgspec.field(default_factory=Landmarks)


class Senses:
    """Call `read` once a frame, and then set `last_action` to what was done."""

    def __init__(self, memory: SensesState | None = None) -> None:
        self._place = memory.place if memory else None
        self._surroundings = Surroundings(memory.surroundings if memory else None)
        self._landmarks = memory.landmarks if memory else Landmarks()
        self.last_action = memory.last_action if memory else Action()

    def memory(self) -> SensesState:
        return SensesState(self._place, self._surroundings.pack(), self.last_action, self._landmarks)

    def seconds_here(self, now: Percept) -> float:
        """The time spent on this spot of late. One run across it counts about 0.3."""
        return self._surroundings.visits_here(now.me) * now.period

    def read(self, seen: Situation) -> tuple[Floats, Floats]:
        """The inputs for each direction, and those that have none."""
        now = seen.now
        if self._place != (now.level, now.episode):
            self._place, self.last_action = (now.level, now.episode), Action()
            self._surroundings, self._landmarks = Surroundings(), Landmarks()
        self._surroundings.note(now)
        self._landmarks.note(now)
        ways, ways_at_hand = self._landmarks.read(now)
        targets = [*(_nearest(seen, kinds) for kinds in SOUGHT), enemy(seen)]
        earlier = [_position_at(seen, now.time - seconds) for seconds in LOOKS_BACK]
        pointers = self._pointers(seen, targets, earlier)
        ring = [*_FIXED, *self._surroundings.read(now), *_sensors(now), *pointers, *ways]
        own = [*self._body(seen), *_straight_ahead(now), *ways_at_hand]
        for target in targets:
            own += _offset_inputs(now.me.position, target)
        for seconds, position in zip(LOOKS_BACK, earlier, strict=True):
            climb = now.me.position[2] - position[2]
            own += flat_distance(position, now.me.position) / (RUN_SPEED * seconds), climb / (100 * seconds)
        return np.array(ring, np.float32).T.clip(-2, 2), np.array(own, np.float32).clip(-2, 2)

    def _pointers(self, seen: Situation, targets: list[Vector | None], earlier: list[Vector]) -> list[Floats]:
        """For each thing that lies some way from the player, how nearly each direction points at it."""
        me, here, move = seen.now.me, seen.now.me.position, self.last_action.move
        last_yaw = seen.trail[-2].yaw if len(seen.trail) > 1 else me.yaw
        pointers = [
            *((yaw_to(here, it), 1.0) if it else (0.0, 0.0) for it in targets),
            *((yaw_to(here, it), min(1.0, flat_distance(here, it) / 128)) for it in earlier[1:]),
            (yaw_to((0, 0), me.velocity), math.hypot(*me.velocity[:2]) / RUN_SPEED),
            (move.yaw, move.speed),
            (last_yaw, 1.0),
        ]
        yaws, strengths = np.array(pointers).T[..., None]
        cosines = np.cos(RADIANS - np.radians(yaws - me.yaw))
        sharp, broad = strengths * np.exp(12 * (cosines - 1)), strengths * cosines
        goal, key, hostile, velocity = 0, 1, len(SOUGHT), -3
        return [*sharp, *broad[[goal, key, hostile, velocity]]]

    def _body(self, seen: Situation) -> list[float]:
        now, me, last = seen.now, seen.now.me, self.last_action
        return [
            *(me.health / 100, me.pitch / 45, math.hypot(*me.velocity[:2]) / RUN_SPEED, me.velocity[2] / 200),
            *(me.on_ground, me.crouched, me.medium is Medium.WATER, me.medium is Medium.HARMFUL),
            *(last.move.speed, last.move.rise > 0, last.move.rise < 0, last.trigger),
            math.exp(min(0.0, seen.last_hurt.time - now.time)) if seen.last_hurt else 0.0,
            bool(now.enemies),
            any(thing.kind is Kind.GOAL for thing in now.things),
            math.log1p(self._surroundings.visits_here(me)) / 3,
        ]


def _sensors(now: Percept) -> list[Floats]:
    ranges, drops = np.array(now.ranges), np.tanh(np.array(now.drops) / 48)
    return [
        _ON_A_RAY @ np.sqrt(ranges / SENSOR_REACH),
        _ON_A_RAY @ np.exp(-ranges / 48),
        _NEAR_PROBES @ drops,
        _FAR_PROBES @ drops,
        _NEAR_PROBES @ now.hazards,
        _FAR_PROBES @ now.hazards,
    ]


def _straight_ahead(now: Percept) -> list[float]:
    """What tells a hurdle, a crawlway, a pit and a narrow recess from each other."""
    low, high = now.ranges[0], now.range_above
    across = now.ranges[RANGE_BEARINGS.index(90)] + now.ranges[RANGE_BEARINGS.index(-90)]
    return [
        *(math.exp(-low / 48), math.exp(-high / 48), math.sqrt(low / SENSOR_REACH)),
        math.tanh((high - low) / 32),
        *(math.exp(-across / 128), math.tanh((across - 112) / 32)),
        *(math.tanh(drop / 48) for drop in now.drops[:2]),
        *now.hazards[:2],
    ]


def _offset_inputs(position: Vector, target: Vector | None) -> tuple[float, float, float]:
    if target is None:
        return 0.0, 0.0, 0.0
    return 1.0, math.exp(-flat_distance(position, target) / 256), math.tanh((target[2] - position[2]) / 48)


def _nearest(seen: Situation, kinds: set[Kind]) -> Vector | None:
    things = (*seen.now.things, *(sighting.thing for sighting in seen.remembered))
    places = (thing.position for thing in things if thing.kind in kinds)
    return min(places, key=lambda place: math.dist(place, seen.now.me.position), default=None)


def _position_at(seen: Situation, time: float) -> Vector:
    return next((it.position for it in seen.trail if it.time > time - 0.01), seen.now.me.position)
