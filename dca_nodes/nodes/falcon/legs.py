"""Getting about: by the navigation graph where it has a way, and by the range sensors where it has none."""

import math
import statistics
from random import Random
from typing import NamedTuple

from dca_nodes.angles import flat_distance, wrap, yaw_to
from dca_nodes.messages import FLOOR_PROBES, RANGE_BEARINGS, Kind, Look, Medium, Move, Percept, Vector
from dca_nodes.navigation import Navigator, Step

OBSTACLE_NEAR = 56.0
DEEPEST_DROP = 160.0
DODGE_ROOM = 72.0
DODGE_SECONDS = (0.4, 1.2)
HOP_ROOM = 200.0
PAUSE_SECONDS = (0.4, 1.6)
TOO_CLOSE, TOO_FAR = 160.0, 420.0


class Stride(NamedTuple):
    move: Move
    look: Look | None = None
    """Where the way itself needs the head, as on a ladder."""
    fire: bool = False
    """Whether the way needs a shot, as at a button."""


class Legs:
    def __init__(self, hops: float, pauses: float, chance: Random) -> None:
        self.navigator: Navigator | None = None
        self._hops, self._chance = hops, chance
        self._pauses_a_second = pauses / (1 - pauses) / statistics.mean(PAUSE_SECONDS)
        self._paused_until = -math.inf
        self._goal: Vector | None = None
        self._side, self._change_side_at = 1, 0.0

    @property
    def committed(self) -> bool:
        """In the middle of a jump or a climb, which must not be broken off."""
        return self.navigator is not None and self.navigator.committed

    def toward(self, goal: Vector) -> Stride | None:
        """The next stride on the way to `goal`, or None on arrival or if there is no way."""
        if self.committed and self._goal:
            goal = self._goal
        step = self.navigator.toward(goal) if self.navigator else None
        self._goal = goal
        if step is None or step.arrived:
            return None
        return Stride(Move(step.yaw, step.speed, step.rise), step.look and Look(*step.look), step.fire)

    def seconds_to(self, goal: Vector) -> float:
        return self.navigator.seconds_to(goal) if self.navigator else math.inf

    def somewhere(self) -> Vector | None:
        return self.navigator.random_place(self._chance) if self.navigator else None

    def eye_after(self, now: Percept, move: Move) -> Vector:
        """Where a shot will leave from: the gun goes off after the frame's move."""
        me = now.me
        x, y, z = self.navigator.after(Step(move.yaw, move.speed), me.eye) if self.navigator else me.eye
        return x, y, z + me.velocity[2] * now.period

    def pausing(self, now: Percept) -> bool:
        """Whether to stand and listen, as a player does now and then when all is quiet."""
        free = now.time >= self._paused_until and now.me.on_ground and now.me.medium is Medium.AIR
        if free and self._chance.random() < self._pauses_a_second * now.period:
            self._paused_until = now.time + self._chance.uniform(*PAUSE_SECONDS)
        return now.time < self._paused_until

    def with_hops(self, now: Percept, move: Move) -> Move:
        """The move, made a jump now and then if there is room to land."""
        running = now.me.on_ground and move.speed > 0.9 and move.rise == 0 and not self.committed
        due = running and self._chance.random() < self._hops / 60 * now.period
        return Move(move.yaw, move.speed, 1) if due and self._has_room(now, move.yaw, HOP_ROOM) else move

    def feel_ahead(self, now: Percept) -> Stride:
        """Run on, jumping what is low and turning from walls, drops and lava."""
        yaw = now.me.yaw
        if now.ranges[0] < OBSTACLE_NEAR < now.range_above - 32:
            return Stride(Move(yaw, rise=1))
        open_ways = [bearing for bearing in RANGE_BEARINGS if _senses_room(now, bearing)]
        if 0 in open_ways:
            return Stride(Move(yaw))
        bearing = max(
            open_ways, key=lambda way: now.ranges[RANGE_BEARINGS.index(way)] - abs(way), default=180
        )
        return Stride(Move(wrap(yaw + bearing)))

    def dodge(self, now: Percept, enemy: Vector) -> Stride | None:
        """Weave from side to side at a fighting distance, and out of the way of projectiles."""
        me = now.me
        if self.committed and self._goal:
            return self.toward(self._goal)
        facing, distance = yaw_to(me.position, enemy), flat_distance(me.position, enemy)
        if side := _side_to_evade(now, facing):
            self._side = side
        elif now.time >= self._change_side_at:
            self._side = -self._side
            self._change_side_at = now.time + self._chance.uniform(*DODGE_SECONDS)
        slant = 45 if distance > TOO_FAR else 125 if distance < TOO_CLOSE else 85
        for side, angle in ((self._side, slant), (-self._side, slant), (self._side, 0), (self._side, 180)):
            yaw = wrap(facing + side * angle)
            if self._has_room(now, yaw, DODGE_ROOM):
                self._side = side
                return Stride(Move(yaw))
        return None

    def _has_room(self, now: Percept, yaw: float, distance: float) -> bool:
        if self.navigator and self.navigator.geometry:
            return self.navigator.can_run(yaw, distance)
        return _senses_room(now, wrap(yaw - now.me.yaw), distance)


def _senses_room(now: Percept, bearing: float, distance: float = DODGE_ROOM) -> bool:
    ray = min(range(len(RANGE_BEARINGS)), key=lambda i: abs(wrap(RANGE_BEARINGS[i] - bearing)))
    probe = min(range(len(FLOOR_PROBES)), key=lambda i: abs(wrap(FLOOR_PROBES[i][0] - bearing)))
    return now.ranges[ray] > distance and now.drops[probe] < DEEPEST_DROP and not now.hazards[probe]


def _side_to_evade(now: Percept, facing: float) -> int:
    """1 for left or -1 for right if a projectile is coming this way, and otherwise 0."""
    for thing in now.things:
        if thing.kind is Kind.PROJECTILE and any(thing.velocity[:2]):
            course = math.degrees(math.atan2(thing.velocity[1], thing.velocity[0]))
            off = wrap(yaw_to(thing.position, now.me.position) - course)
            if abs(off) < 15 and abs(wrap(course - facing)) > 120:
                return -1 if off > 0 else 1
    return 0
