"""Where one frame's keys take a player, by the rules of Quake II or III: what a game client predicts.

Currents, slippery floors, jump pads, teleporters, blasts and the motion of doors and lifts are not foreseen.
"""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, Self

from dca_nodes.angles import direction
from dca_nodes.messages.base import ZERO, Point
from dca_nodes.messages.player import EYE_HEIGHTS, Physique, Stance
from dca_nodes.messages.solids import LIQUID, STOPS_SIGHT, Box, Matter

if TYPE_CHECKING:
    from dca_nodes.navigation.geometry import Geometry

_FLOOR_NORMAL = 0.7
_GRAIN = 1 / 8  # of a position in the game's messages
_CRAWL_SPEED = 100.0  # the most when crouched; also, friction treats anything slower as this fast
_FRICTION, _GRIP, _AIR_GRIP = 6.0, 10.0, 1.0  # shares of a speed that are lost or gained in a second
_CLIMB_SPEED, _LADDER_DRIFT, _CLIMB_PITCH = 200.0, 25.0, 15.0
_SINK_SPEED, _STROKE_SPEED = 60.0, 100.0
_LIFT_OFF_SPEED = 180.0
_LANDINGS = ((-400.0, 0.2), (-200.0, 0.144))  # below each speed, the seconds before the next jump
_VAULT_SECONDS = 2.04
_KICK_OFF_SPEED = 10.0  # in Quake III, away from the floor
_SWIMMING_GRIP = 4.0


class Keys(NamedTuple):
    """A frame's controls. Speeds are in units a second, `side` is to the right, and pitch is up."""

    yaw: float
    pitch: float
    forward: float = 0.0
    side: float = 0.0
    up: float = 0.0

    @classmethod
    def towards(cls, heading: float, speed: float, up: float, yaw: float, pitch: float) -> Self:
        """The keys that go along a heading in the world, whichever way the view points."""
        bearing = math.radians(heading - yaw)
        return cls(yaw, pitch, round(speed * math.cos(bearing)), round(-speed * math.sin(bearing)), up)


def advance(
    stance: Stance, keys: Keys, geometry: "Geometry", body: Physique, others: Sequence[Point] = ()
) -> Stance:
    """The stance one period later. `others` are the centres of bodies that stand in the way.

    A body whose flight is a true parabola moves by the rules of Quake III.
    """
    rules = _MoveSimulation if body.gravity_lead == 1 else _Quake3Move
    return rules(stance, geometry, body, others).make(keys)


def drift(
    start: Point, velocity: Point, body: Physique, geometry: "Geometry", others: Sequence[Point] = ()
) -> Point:
    """Where a body that keeps its level speed gets to in one period, along walls and up steps."""
    move = _MoveSimulation(Stance(start, (velocity[0], velocity[1], 0.0)), geometry, body, others)
    move.travel()
    return move.at


def _dot(a: Point, b: Point) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def _plus(a: Point, b: Point, times: float = 1.0) -> Point:
    return (a[0] + b[0] * times, a[1] + b[1] * times, a[2] + b[2] * times)


def _above(point: Point, height: float) -> Point:
    return (point[0], point[1], point[2] + height)


def _deflected(velocity: Point, walls: list[Point]) -> Point:
    """What is left of a velocity that has met these walls in one spot."""
    for wall in walls:
        velocity = _plus(velocity, wall, -1.01 * _dot(velocity, wall))
        if all(_dot(velocity, other) >= 0 for other in walls if other is not wall):
            return velocity
    if len(walls) != 2:
        return ZERO
    (ax, ay, az), (bx, by, bz) = walls
    crease = (ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx)
    return _plus(ZERO, crease, _dot(crease, velocity))


def _bump(start: Point, way: Point, other: Point, body: Physique) -> tuple[float, Point]:
    """How far along its way a body meets another of its size, and the normal there."""
    enter, leave, normal = -math.inf, 1.0, ZERO
    for axis, reach in enumerate((2 * body.radius, 2 * body.radius, body.feet + body.head - body.step)):
        gap = other[axis] - start[axis]
        if not way[axis]:
            leave = leave if abs(gap) < reach else -math.inf
            continue
        sign = math.copysign(1.0, way[axis])
        leave = min(leave, (gap + sign * reach) / way[axis])
        if (near := (gap - sign * reach) / way[axis]) > enter:
            enter, normal = near, (-sign * (axis == 0), -sign * (axis == 1), -sign * (axis == 2))
    length = math.hypot(*way)
    touches = enter < leave and enter * length > -1  # Bodies that already overlap pass through each other.
    return (max(0.0, enter - _GRAIN / length), normal) if touches and length else (1.0, ZERO)


class _MoveSimulation:
    def __init__(self, stance: Stance, geometry: "Geometry", body: Physique, others: Sequence[Point]) -> None:
        self.at, self._velocity = stance.position, stance.velocity
        self._grounded, self._jump_held = stance.on_ground, stance.jump_held
        self._recovery, self._vaulting, self._frozen = stance.recovery, stance.vaulting, stance.frozen
        self._geometry, self._body, self._others = geometry, body, others
        self._depth = 0  # in a liquid: 1 to the feet, 2 to the waist, 3 over the eyes
        self._crouch(stance.crouched)

    def make(self, keys: Keys) -> Stance:
        if not self._fits():  # A lift's place and its rider's are rounded apart.
            self.at = _above(self.at, 2 * _GRAIN)
        if keys.up < 0 and self._grounded:
            self._crouch(True)
        elif self._crouched:
            self._crouch(False)
            self._crouch(not self._fits())
        self._classify_position()
        on_ladder = not self._recovery and self._check_ahead(direction(keys.yaw))
        self._recovery = max(0.0, self._recovery - self._body.period + 0.004)  # It counts in 8 ms.
        if self._recovery < 0.004:
            self._recover()
        if self._vaulting:
            self._fall()
            if self._velocity[2] < 0:
                self._recover()
            self.travel()
        elif not self._frozen:
            self._jump(keys.up > 0)
            self._brake(on_ladder)
            self._steer(keys, on_ladder)
            self.travel()
        self._classify_position()
        return Stance(
            self.at, self._velocity, keys.yaw, keys.pitch, self._grounded, self._crouched,
            self._jump_held, self._recovery, self._vaulting, self._frozen,
        )  # fmt: skip

    def travel(self) -> None:
        """Go on at this height or a step higher, whichever gets further and ends on a floor."""
        start, step = self.at, self._body.step
        self.at, level_velocity = self._slide(start)
        if self._fits(_above(start, step)):
            over, velocity = self._slide(_above(start, step))
            part, normal = self._trace(over, (0.0, 0.0, -step))
            further = math.dist(start[:2], over[:2]) >= math.dist(start[:2], self.at[:2]) - 1e-6
            if further and normal[2] >= _FLOOR_NORMAL:
                self.at = _above(over, -step * part)
                level_velocity = (velocity[0], velocity[1], level_velocity[2])
        self._velocity = level_velocity

    def _crouch(self, crouched: bool) -> None:
        body, self._crouched = self._body, crouched
        top = body.crouched_head if crouched else body.head
        self._box = Box((-body.radius, -body.radius, -body.feet), (body.radius, body.radius, top))

    def _recover(self) -> None:
        self._recovery, self._vaulting, self._frozen = 0.0, False, False

    def _fits(self, at: Point | None = None) -> bool:
        return self._geometry.trace(at or self.at, at or self.at, self._box).fraction == 1

    def _trace(self, start: Point, way: Point) -> tuple[float, Point]:
        hit = self._geometry.trace(start, _plus(start, way), self._box)
        return min([(hit.fraction, hit.normal), *(_bump(start, way, it, self._body) for it in self._others)])

    def _slide(self, at: Point) -> tuple[Point, Point]:
        velocity, seconds = self._velocity, self._body.period
        walls: list[Point] = []
        for _ in range(4):
            part, normal = self._trace(at, _plus(ZERO, velocity, seconds))
            at, seconds = _plus(at, velocity, seconds * part), seconds * (1 - part)
            if part == 1:
                break
            if normal == ZERO:
                return at, (velocity[0], velocity[1], 0.0)
            walls = [normal] if part else [*walls, normal]
            velocity = _deflected(velocity, walls)
            if _dot(velocity, self._velocity) <= 0:
                velocity = ZERO
                break
        return at, self._velocity if self._recovery else velocity

    def _classify_position(self) -> None:
        body, rising, was_grounded = self._body, self._velocity[2], self._grounded
        floor = self._trace(self.at, (0.0, 0.0, -2 * _GRAIN))[1]
        self._grounded = rising <= _LIFT_OFF_SPEED and floor[2] >= _FLOOR_NORMAL
        if self._grounded and self._vaulting:
            self._recover()
        if self._grounded and not was_grounded:
            self._recovery = next((rest for speed, rest in _LANDINGS if rising < speed), self._recovery)
        eyes = EYE_HEIGHTS[self._crouched]
        heights = (1 - body.feet, (eyes - body.feet) / 2, eyes)
        dry = (n for n, it in enumerate(heights) if not self._geometry.contents(_above(self.at, it)) & LIQUID)
        self._depth = next(dry, len(heights))

    def _check_ahead(self, ahead: Point) -> bool:
        """Whether a ladder is at hand. A swimmer who faces a low bank vaults onto it."""
        if self._depth == 2:
            bank, contents = _plus(self.at, ahead, 30.0), self._geometry.contents
            if contents(_above(bank, 4.0)) & STOPS_SIGHT and not contents(_above(bank, 20.0)):
                self._velocity = _plus((0.0, 0.0, 350.0), ahead, 50.0)
                self._recovery, self._vaulting = _VAULT_SECONDS, True
        return bool(self._geometry.trace(self.at, _plus(self.at, ahead), self._box).matter & Matter.LADDER)

    def _jump(self, pressed: bool) -> None:
        x, y, z = self._velocity
        if self._recovery:
            return
        if not pressed:
            self._jump_held = False
        elif not self._jump_held and self._depth >= 2:
            self._velocity, self._grounded = (x, y, _STROKE_SPEED if z > -self._body.speed else z), False
        elif not self._jump_held and self._grounded:
            self._velocity = (x, y, max(z, 0.0) + self._body.jump_speed)
            self._grounded, self._jump_held = False, True

    def _brake(self, on_ladder: bool) -> None:
        if speed := math.hypot(*self._velocity):
            rubbing = _FRICTION * max(speed, _CRAWL_SPEED) * (self._grounded or on_ladder)
            lost = (rubbing + speed * self._depth * (not on_ladder)) * self._body.period
            self._velocity = _plus(ZERO, self._velocity, max(0.0, 1 - lost / speed))

    def _steer(self, keys: Keys, on_ladder: bool) -> None:
        body, swims = self._body, self._depth >= 2
        ahead = direction(keys.yaw, keys.pitch if swims else keys.pitch / 3)
        x, y, z = _plus(_plus(ZERO, ahead, keys.forward), direction(keys.yaw - 90), keys.side)
        z = z + (keys.up if keys.forward or keys.side or keys.up else -_SINK_SPEED) if swims else 0.0
        if on_ladder and abs(self._velocity[2]) <= _CLIMB_SPEED:
            way = keys.pitch if keys.forward > 0 and abs(keys.pitch) >= _CLIMB_PITCH else keys.up
            x, y = (max(-_LADDER_DRIFT, min(_LADDER_DRIFT, it)) for it in (x, y))
            z = math.copysign(_CLIMB_SPEED, way) if way else 0.0
        if self._grounded and not (swims or on_ladder):
            self._velocity = (self._velocity[0], self._velocity[1], 0.0)
        if length := math.hypot(x, y, z):
            wish = _plus(ZERO, (x, y, z), 1 / length)
            speed = min(length, body.speed) / 2 if swims else min(length, body.speed)
            speed = min(speed, _CRAWL_SPEED) if self._crouched and not swims else speed
            grip = _GRIP if self._grounded or swims or on_ladder else _AIR_GRIP
            gain = min(speed - _dot(self._velocity, wish), grip * speed * body.period)
            self._velocity = _plus(self._velocity, wish, max(0.0, gain))
        if on_ladder and not (swims or z):
            rising, pull = self._velocity[2], body.gravity * body.period
            self._velocity = _above(self._velocity, -max(-pull, min(pull, rising)))
        elif not (swims or on_ladder or self._grounded):
            self._fall()

    def _fall(self) -> None:
        self._velocity = _above(self._velocity, -self._body.gravity * self._body.period)


class _Quake3Move(_MoveSimulation):
    """It keeps its speed along a slope, may jump again at once, and takes no step while it rises."""

    def make(self, keys: Keys) -> Stance:
        if keys.up < 0 or self._crouched:
            self._crouch(False)
            self._crouch(keys.up < 0 or not self._fits())
        self._classify_position()
        self._jump_held &= keys.up > 0
        if self._grounded and self._depth < 2 and keys.up > 0 and not self._jump_held:
            self._velocity = (self._velocity[0], self._velocity[1], self._body.jump_speed)
            self._grounded, self._jump_held = False, True
        self._rub()
        self._accelerate(keys)
        pull = 0.0 if self._grounded or self._depth >= 2 else self._body.gravity * self._body.period / 2
        self._velocity = _above(self._velocity, -pull)
        self.travel()
        self._classify_position()
        self._velocity = _above(self._velocity, 0.0 if self._grounded else -pull)
        return Stance(
            self.at, self._velocity, keys.yaw, keys.pitch, self._grounded, self._crouched, self._jump_held
        )

    def travel(self) -> None:
        start, step = self.at, self._body.step
        level, velocity = self._slide(start)
        is_aloft = velocity[2] > 0 and self._trace(start, (0.0, 0.0, -step))[1][2] < _FLOOR_NORMAL
        if velocity != self._velocity and not is_aloft:
            height = step * self._trace(start, (0.0, 0.0, step))[0]
            over, velocity = self._slide(_above(start, height))
            part, floor = self._trace(over, (0.0, 0.0, -height))
            level, velocity = _above(over, -height * part), _plus(velocity, floor, -_dot(velocity, floor))
        self.at, self._velocity = level, velocity

    def _classify_position(self) -> None:
        super()._classify_position()
        self._floor, self._recovery = self._trace(self.at, (0.0, 0.0, -2 * _GRAIN))[1], 0.0
        leaves = self._velocity[2] > 0 and _dot(self._velocity, self._floor) > _KICK_OFF_SPEED
        self._grounded = self._floor[2] >= _FLOOR_NORMAL and not leaves

    def _rub(self) -> None:
        walks = self._grounded and self._depth < 2
        if speed := math.hypot(*self._velocity[: 2 if self._grounded else 3]):
            lost = (_FRICTION * max(speed, _CRAWL_SPEED) * walks + speed * self._depth) * self._body.period
            self._velocity = _plus(ZERO, self._velocity, max(0.0, 1 - lost / speed))

    def _accelerate(self, keys: Keys) -> None:
        body, swims = self._body, self._depth >= 2
        ahead = direction(keys.yaw, keys.pitch if swims else 0.0)
        wish = _plus(_plus(ZERO, ahead, keys.forward), direction(keys.yaw - 90), keys.side)
        most, grip = body.speed, _AIR_GRIP
        if swims:
            wish = _above(wish, keys.up if keys.forward or keys.side or keys.up else -_SINK_SPEED)
            most, grip = body.speed / 2, _SWIMMING_GRIP
        elif self._grounded:
            wish = self._along_floor(wish)
            most, grip = body.speed * (0.25 if self._crouched else 1 - self._depth / 6), _GRIP
        if length := math.hypot(*wish):
            speed = min(length, most)
            gain = min(speed - _dot(self._velocity, wish) / length, grip * speed * body.period)
            self._velocity = _plus(self._velocity, wish, max(0.0, gain) / length)
        if self._grounded and not swims:
            self._velocity = self._along_floor(self._velocity)

    def _along_floor(self, way: Point) -> Point:
        """Turned into the floor's plane, and as long as before."""
        along = _plus(way, self._floor, -_dot(way, self._floor))
        return _plus(ZERO, along, math.hypot(*way) / length) if (length := math.hypot(*along)) > 1 else ZERO
