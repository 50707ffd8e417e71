"""Aiming: where a shot should go, and turning to it."""

import math
from dataclasses import dataclass, field
from random import Random

from dca_nodes import navigation
from dca_nodes.angles import pitch_to, turn_towards, wrap, yaw_to
from dca_nodes.messages import Look, Percept, Thing, Vector
from dca_nodes.messages.solids import STOPS_SHOTS

MUZZLE_DROP = 8.0
HEAD_HEIGHT = 20.0
LONGEST_LEAD_SECONDS = 0.8
ERROR_SECONDS = 0.4
"""How long an error of aim lasts: a hand drifts, it does not jitter."""


@dataclass
class Aim:
    """Turns the view, in degrees and seconds. The defaults are a machine's: quick, and with no error."""

    turn_rate: float = 720.0
    pitch_rate: float = math.inf
    tolerance: float = 4.0  # how far off the target it still fires
    target_radius: float = 0.0  # in units of length: the angle that this covers adds to the tolerance
    error: float = 0.0  # the standard deviation in yaw; in pitch it is half as much
    rng: Random = field(default_factory=lambda: Random(0))
    _drift: tuple[float, float] = field(default=(0.0, 0.0), init=False)

    def turn(self, now: Percept, yaw: float, pitch: float = 0.0) -> Look:
        """As far towards a direction as one frame allows, at its own rates or the effector's."""
        limit = now.turn_rate or math.inf
        me, most_pitch = now.me, min(self.pitch_rate, limit) * now.period
        pitch = min(max(pitch, me.pitch - most_pitch), me.pitch + most_pitch)
        return Look(turn_towards(me.yaw, yaw, min(self.turn_rate, limit) * now.period), pitch)

    def at(self, now: Percept, eye: Vector, point: Vector) -> tuple[Look, bool]:
        """One frame's turn towards a point, and whether that is near enough to fire."""
        if self.error:
            kept = math.exp(-now.period / ERROR_SECONDS)
            fresh = self.error * math.sqrt(1 - kept * kept)
            self._drift = (
                kept * self._drift[0] + self.rng.gauss(0, fresh),
                kept * self._drift[1] + self.rng.gauss(0, fresh / 2),
            )
        yaw, pitch = yaw_to(eye, point) + self._drift[0], pitch_to(eye, point) + self._drift[1]
        look = self.turn(now, yaw, pitch)
        width = math.degrees(math.atan2(self.target_radius, math.dist(eye, point)))
        return look, math.hypot(wrap(look.yaw - yaw), look.pitch - pitch) <= width + self.tolerance


def lead_target(
    eye: Vector,
    enemy: Thing,
    shot_speed: float,
    geometry: "navigation.Geometry | None" = None,
    muzzle_drop: float = MUZZLE_DROP,
) -> Vector:
    """Where to look so that a shot and a running enemy get to the same place together."""
    x, y, z = point = exposed_part(eye, enemy.position, geometry) or enemy.position
    for _ in range(2):
        flight = min(math.dist(eye, point) / shot_speed, LONGEST_LEAD_SECONDS)
        point = (x + enemy.velocity[0] * flight, y + enemy.velocity[1] * flight, z)
    if geometry and not geometry.clear(eye, point, STOPS_SHOTS):
        point = (x, y, z)
    return (point[0], point[1], z + muzzle_drop)


def exposed_part(eye: Vector, centre: Vector, geometry: "navigation.Geometry | None") -> Vector | None:
    """An enemy's body if a shot can get to it, or else its head."""
    muzzle = (eye[0], eye[1], eye[2] - MUZZLE_DROP)
    for part in (centre, (centre[0], centre[1], centre[2] + HEAD_HEIGHT)):
        if geometry is None or geometry.clear(muzzle, part, STOPS_SHOTS):
            return part
    return None


def floor_under(eye: Vector, point: Vector, blast: float, geometry: "navigation.Geometry") -> Vector | None:
    """Where on the floor a shot would burst near enough to hurt whoever is at a point."""
    x, y, z = point
    hit = geometry.trace(point, (x, y, z - 0.7 * blast), mask=STOPS_SHOTS)
    spot = x, y, hit.end[2] + 2
    return (
        spot
        if hit.fraction < 1 and eye[2] > spot[2] + 16 and geometry.clear(eye, spot, STOPS_SHOTS)
        else None
    )
