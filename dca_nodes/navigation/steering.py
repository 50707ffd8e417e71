"""Turning a wanted velocity into the move that produces it."""

import math
from typing import NamedTuple

from dca_nodes.messages import Move, Physique, Player
from dca_nodes.messages.base import Point

Flat = tuple[float, float]

_AIR_TOLERANCE = 15.0
_CRAWL_SPEED = 100.0  # Friction treats anything slower as this fast.


class Step(NamedTuple):
    """What to do for one frame."""

    yaw: float = 0.0  # of the move, in the world
    speed: float = 0.0  # from 0 to 1
    rise: int = 0  # 1 jumps or swims up; -1 crouches or dives
    look: tuple[float, float] | None = None  # a yaw and a pitch that the move needs: ladders, water, switches
    fire: bool = False
    committed: bool = False  # in a jump, on a ladder or on a lift: any other move would spoil it
    arrived: bool = False
    landing: Point | None = None  # of the jump that this step begins

    @property
    def move(self) -> Move:
        return Move(self.yaw, self.speed, self.rise, self.landing)


class BodyState(NamedTuple):
    """The body's state in one frame."""

    time: float
    period: float
    position: Point
    velocity: Point
    on_ground: bool
    afloat: bool

    @property
    def supported(self) -> bool:
        return self.on_ground or self.afloat

    @property
    def speed(self) -> float:
        return math.hypot(self.velocity[0], self.velocity[1])


def velocity_to(start: Point, end: Point, seconds: float, limit: float) -> Flat:
    """The level velocity that covers the distance in the time, or else in as little as `limit` allows."""
    x, y = end[0] - start[0], end[1] - start[1]
    seconds = max(seconds, math.hypot(x, y) / limit)
    return (x / seconds, y / seconds)


def seconds_aloft(body: Physique, rising: float, climb: float) -> float:
    """How long until a body that is rising at a speed comes down at `climb` above where it is."""
    rising -= body.gravity * body.period * (body.gravity_lead - 0.5)
    flight = (rising + math.sqrt(max(0.0, rising**2 - 2 * body.gravity * climb))) / body.gravity
    return max(flight, body.period)


def accelerate(body: Physique, me: BodyState, wanted: Flat) -> Step:
    """The move that brings the level velocity nearest to `wanted`, allowing for momentum."""
    kept = _coasting(body, me.velocity) if me.on_ground or not body.coasting else 1.0
    x, y = me.velocity[0] * kept, me.velocity[1] * kept
    push_x, push_y = wanted[0] - x, wanted[1] - y
    push = math.hypot(push_x, push_y)
    yaw = math.degrees(math.atan2(push_y, push_x))
    if kept == 1:
        return Step(yaw, float(push > _AIR_TOLERANCE))
    if push < 1:
        return Step(yaw)
    asked = max(push / body.grip, push + (x * push_x + y * push_y) / push)
    return Step(yaw, min(1.0, asked / body.speed))


def land_on(body: Physique, me: BodyState, point: Point) -> Step:
    """The move that steers a body in the air, to come down at a point."""
    seconds = seconds_aloft(body, me.velocity[2], point[2] - me.position[2])
    return accelerate(body, me, velocity_to(me.position, point, seconds, math.inf))


def velocity_after(body: Physique, me: BodyState | Player, step: Step | Move) -> Flat:
    """The level velocity that a step leads to: the inverse of `accelerate`."""
    if not me.on_ground:
        return (me.velocity[0], me.velocity[1])
    kept = _coasting(body, me.velocity)
    x, y = me.velocity[0] * kept, me.velocity[1] * kept
    dx, dy = math.cos(math.radians(step.yaw)), math.sin(math.radians(step.yaw))
    asked = step.speed * body.speed
    push = max(0.0, min(asked * body.grip, asked - (x * dx + y * dy)))
    return (x + push * dx, y + push * dy)


def _coasting(body: Physique, velocity: Point) -> float:
    """The share of its speed that a body on the ground keeps. Only one that slides needs it exact."""
    speed = math.hypot(velocity[0], velocity[1])
    if body.grip >= 1 or not 0 < speed < _CRAWL_SPEED:
        return body.coasting
    return max(0.0, 1 - (1 - body.coasting) * _CRAWL_SPEED / speed)
