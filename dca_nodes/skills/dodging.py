"""Being hard to hit."""

import math
from random import Random

from dca_nodes import navigation
from dca_nodes.angles import ahead_of, direction, flat_distance, wrap, yaw_to
from dca_nodes.messages import Kind, Percept, Thing, Vector
from dca_nodes.navigation import Step
from dca_nodes.skills.aiming import exposed_part
from dca_nodes.skills.locomotion import Locomotion
from dca_nodes.skills.randomness import seeded_random

NEAR_MISS = 56.0
REFUGES = 6
"""How many places are weighed when escaping."""
# Bearings from the enemy to run along, best first.
CIRCLING, RETREATING, CLOSING = (90, 60, 120, 160), (140, 180, 110, 80), (55, 90, 25, 120)


class Dodging:
    """Circles an enemy, changing sides at odd moments, for a projectile, and wherever the ground ends."""

    def __init__(self, locomotion: Locomotion, seed: int = 0, changes_per_second: float = 0.7) -> None:
        self._locomotion, self._seed, self._changes_per_second = locomotion, seed, changes_per_second
        self._side = 1

    def step(self, enemy: Thing, near: float = 260.0, far: float = 500.0) -> Step | None:
        """A run that keeps the enemy in sight, and between two distances. None if there is no room."""
        locomotion = self._locomotion
        now, navigator = locomotion.now, locomotion.navigator
        if navigator.committed:
            return locomotion.toward(enemy.position)  # which first finishes the jump or the climb
        me = now.me
        bearing, distance = yaw_to(me.position, enemy.position), flat_distance(me.position, enemy.position)
        if (escape := sidestep(now)) is not None:
            self._side = 1 if wrap(escape - bearing) > 0 else -1
        elif seeded_random(self._seed, now.time).random() < self._changes_per_second * now.period:
            self._side = -self._side
        for angle in RETREATING if distance < near else CLOSING if distance > far else CIRCLING:
            for side in (self._side, -self._side):
                yaw = wrap(bearing + side * angle)
                eye = ahead_of(me.eye, 40, yaw)
                if locomotion.has_room(yaw) and exposed_part(eye, enemy.position, navigator.geometry):
                    self._side = side
                    return locomotion.run(yaw)
        return None

    def follow(self, enemy: Thing, near: float = 260.0, far: float = 500.0) -> Step | None:
        """A run that matches the enemy's sideways speed, so that the aim need not move; None if unsafe."""
        locomotion = self._locomotion
        now, navigator = locomotion.now, locomotion.navigator
        if navigator.committed or sidestep(now) is not None:
            return None
        me, top = now.me, navigator.graph.physique.speed
        bearing, distance = yaw_to(me.position, enemy.position), flat_distance(me.position, enemy.position)
        across = min(max(speed_across(enemy.velocity, bearing) / top, -1.0), 1.0)
        spare = math.sqrt(1 - across**2) * ((distance > far) - (distance < near))
        for along in dict.fromkeys((spare, 0.0)):
            yaw, speed = wrap(bearing + math.degrees(math.atan2(across, along))), math.hypot(across, along)
            eye = ahead_of(me.eye, 40 * speed, yaw)
            if (speed < 0.1 or locomotion.has_room(yaw)) and exposed_part(
                eye, enemy.position, navigator.geometry
            ):
                return locomotion.run(yaw, speed)
        return None


def speed_across(velocity: Vector, bearing: float) -> float:
    """Positive to the left of one who looks along the bearing."""
    x, y, _ = direction(bearing + 90)
    return velocity[0] * x + velocity[1] * y


def refuge(navigator: "navigation.Navigator", here: Vector, threat: Vector, rng: Random) -> Vector:
    """A place far from a threat and hidden from it, which is not reached by running past it."""

    def safety(place: Vector) -> float:
        hidden = bool(navigator.geometry and not navigator.geometry.clear(threat, place))
        away = abs(wrap(yaw_to(here, place) - yaw_to(here, threat)))
        return math.dist(threat, place) + 400 * hidden + 6 * away

    return max((navigator.random_place(rng) for _ in range(REFUGES)), key=safety)


def sidestep(now: Percept) -> float | None:
    """The yaw in which to get out of the way of a projectile that is about to hit."""
    x, y, _ = now.me.position
    for shot in now.things:
        speed = math.hypot(shot.velocity[0], shot.velocity[1])
        if shot.kind is not Kind.PROJECTILE or not speed:
            continue
        dx, dy = x - shot.position[0], y - shot.position[1]
        ahead = (dx * shot.velocity[0] + dy * shot.velocity[1]) / speed
        to_the_left = (dy * shot.velocity[0] - dx * shot.velocity[1]) / speed
        if 0 < ahead < speed and abs(to_the_left) < NEAR_MISS:
            return yaw_to((0, 0), shot.velocity) + math.copysign(90, to_the_left)
    return None
