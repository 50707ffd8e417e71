"""Where a jump pad can take a body that steers in the air."""

import itertools
import math
from collections.abc import Iterator

from dca_nodes.angles import ahead_of
from dca_nodes.messages import Physique
from dca_nodes.messages.base import ZERO, Point
from dca_nodes.navigation._flight import Landing, Steering, fly
from dca_nodes.navigation._motion import PUSHES, is_thrown, throws_alike, walk, zone_met
from dca_nodes.navigation._tracing import World

# Shares of the body's control: those with which landings are sought, and that with which one must be hit.
SWERVES, AIMING_EFFORT = (0.2, 0.45), 0.7
LATE_STARTS = (math.inf, 300.0, 100.0)  # values of `Steering.below`: a later one gets round an overhang
START_ERROR, LANDING_ERROR = 20.0, 48.0


class Launch:
    """The flights from one place on a pad."""

    def __init__(self, world: World, body: Physique, at: Point) -> None:
        self._world, self._body, self._at = world, body, at
        self._starts = starts_near(world, body, at)

    def landings(self) -> Iterator[tuple[Point, int]]:
        """Safe places to come down, each with the moves before steering begins: none, or a further push."""
        coasted = self._fly(self._at, Steering())
        if coasted.damage < math.inf:
            yield coasted.at, coasted.last_push
        for delay, yaw, effort in itertools.product({0, coasted.last_push}, range(0, 360, 45), SWERVES):
            landing = self._fly(self._at, Steering(ahead_of(self._at, 1e5, yaw), effort, delay))
            if landing.damage < math.inf:
                yield landing.at, delay

    def aimed_at(self, aim: Point, delay: int) -> Landing | None:
        """The worst flight to a point, if it is hit wherever the body steps on to the pad."""
        flights = [self._fly(start, Steering(aim, AIMING_EFFORT, delay)) for start in self._starts]
        hit = all(it.damage < math.inf and math.dist(it.at, aim) < LANDING_ERROR for it in flights)
        return max(flights, key=lambda it: it.damage) if hit else None

    def _fly(self, start: Point, steering: Steering) -> Landing:
        return fly(self._world, self._body, self._body.head, start, ZERO, steering)


def starts_near(world: World, body: Physique, at: Point) -> list[Point]:
    """Where on a pad a body that heads for a place may set off."""
    aims = (ahead_of(at, START_ERROR, yaw) for yaw in range(0, 360, 90))
    walked = (walk(world, body, body.head, at, aim, 0.0)[0] for aim in aims)
    beside = (it for it in walked if math.isfinite(it[0]))
    return [at, *(it for it in beside if zone_met(world, it, it, PUSHES) >= 0)]


def ways_to(aim: Point, effort: float) -> list[Steering]:
    """How a body that is thrown may get to a point: steering at once, later or not at all."""
    return [Steering(aim, effort, below=it, until_thrown=True) for it in (*LATE_STARTS, -math.inf)]


def hits(world: World, landing: Landing, aim: Point) -> bool:
    if landing.damage == math.inf:
        return False
    if is_thrown(world, aim):
        return throws_alike(world, landing.at, aim) and math.dist(landing.at, aim) < 2 * LANDING_ERROR
    return math.dist(landing.at, aim) < LANDING_ERROR and not is_thrown(world, landing.at)
