"""Fighting: whom to shoot, where to aim, and how to be hard to hit."""

import math
from random import Random

from msgspec.structs import replace

from dca_nodes.angles import direction, flat_distance, wrap, yaw_to
from dca_nodes.messages import ENEMIES, Kind, Move, Percept, Situation, Thing, Vector
from dca_nodes.navigation import STOPS_SHOTS, Geometry, Navigator
from dca_nodes.navigation.movement import drift
from dca_nodes.nodes.planner.armoury import Pattern
from dca_nodes.nodes.planner.knowledge import Knowledge

ENGAGING_RANGE = 1200.0
TOO_CLOSE = 260.0
MUZZLE_DROP = 8.0
HEAD_HEIGHT = 20.0
LONGEST_LEAD_SECONDS = 0.8
NEAR_MISS = 56.0
FOOTWORK_REACH = 72.0
ALERT_SECONDS = 1.0
SEARCH_PITCHES = (0, 25, 0, -25)
TURNS_PER_SECOND = 0.7


def pick_enemy(
    now: Percept, knowledge: Knowledge, geometry: Geometry | None, last: int | None
) -> Thing | None:
    """The nearest that a shot can reach. The one being fought counts as nearer, so that it gets finished."""
    eye = now.me.eye
    enemies = [
        thing
        for thing in now.things
        if thing.kind in ENEMIES
        and math.dist(eye, thing.position) < ENGAGING_RANGE
        and exposed_part(eye, thing.position, geometry)
        and (not knowledge.ignores(thing.id, now.time) or math.dist(eye, thing.position) < TOO_CLOSE)
    ]
    return min(
        enemies, key=lambda it: math.dist(eye, it.position) * (0.6 if it.id == last else 1), default=None
    )


def exposed_part(eye: Vector, centre: Vector, geometry: Geometry | None) -> Vector | None:
    """The body if a shot can get to it, or else the head."""
    muzzle = (eye[0], eye[1], eye[2] - MUZZLE_DROP)
    for part in (centre, (centre[0], centre[1], centre[2] + HEAD_HEIGHT)):
        if geometry is None or geometry.clear(muzzle, part, STOPS_SHOTS):
            return part
    return None


def when_the_shot_leaves(now: Percept, enemy: Thing, geometry: Geometry | None) -> Thing:
    """A player moves when its command reaches the server, which is before a late command of ours does."""
    if not (now.lead and geometry and enemy.kind is Kind.PLAYER):
        return enemy
    return replace(
        enemy, position=drift(enemy.position, enemy.velocity, now.period, geometry, [now.me.position])
    )


def lead(eye: Vector, enemy: Thing, shot_speed: float, geometry: Geometry | None) -> Vector:
    """Where to look so that a shot and a running enemy get to the same place together."""
    x, y, z = point = exposed_part(eye, enemy.position, geometry) or enemy.position
    for _ in range(2):
        flight = min(math.dist(eye, point) / shot_speed, LONGEST_LEAD_SECONDS)
        point = (x + enemy.velocity[0] * flight, y + enemy.velocity[1] * flight, z)
    if geometry and not geometry.clear(eye, point, STOPS_SHOTS):
        point = (x, y, z)
    return (point[0], point[1], z + MUZZLE_DROP)


def unseen_threat(seen: Situation) -> Vector | None:
    """Where to look for an enemy that has just left the view, or that is shooting from outside it."""
    now = seen.now
    since = now.time - ALERT_SECONDS
    if seen.last_hurt and seen.last_hurt.time >= since:
        # Ears place a sound only roughly, which is no help close by. If they fail, turn round and round.
        eye = now.me.eye
        sounds = [it for it in seen.heard if it.time >= since and it.sound in ("shot", "voice")]
        hurt_again = len({moment.health for moment in seen.trail}) > 2
        if sounds and not hurt_again and flat_distance(eye, sounds[-1].position) > TOO_CLOSE:
            return sounds[-1].position
        pitch = SEARCH_PITCHES[int(2 * now.time) % len(SEARCH_PITCHES)]
        (x, y, z), (dx, dy, dz) = eye, direction(now.me.yaw + 90, pitch)
        return (x + dx * TOO_CLOSE, y + dy * TOO_CLOSE, z + dz * TOO_CLOSE)
    lost = (it for it in reversed(seen.remembered) if it.thing.kind in ENEMIES and it.time >= since)
    return next((sighting.thing.position for sighting in lost), None)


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


class Footwork:
    """Circles an enemy at the weapon's range, changing sides at odd moments and wherever the ground ends."""

    def __init__(self) -> None:
        self._side = 1

    def move(
        self, now: Percept, enemy: Thing, weapon: Pattern, navigator: Navigator, chance: Random
    ) -> Move | None:
        """None if there is no room to move in."""
        me = now.me
        bearing, distance = yaw_to(me.position, enemy.position), flat_distance(me.position, enemy.position)
        if (escape := sidestep(now)) is not None:
            self._side = 1 if wrap(escape - bearing) > 0 else -1
        elif chance.random() < TURNS_PER_SECOND * now.period:
            self._side = -self._side
        angles = (90, 60, 120, 160)
        if distance < max(TOO_CLOSE, weapon.nearest + 60):
            angles = (140, 180, 110, 80)
        elif distance > max(min(weapon.furthest, 500), TOO_CLOSE + 60):
            angles = (55, 90, 25, 120)
        for angle in angles:
            for side in (self._side, -self._side):
                yaw = wrap(bearing + side * angle)
                if navigator.can_run(yaw, FOOTWORK_REACH) and _keeps_sight(
                    now, yaw, enemy, navigator.geometry
                ):
                    self._side = side
                    return Move(yaw)
        return None


def _keeps_sight(now: Percept, yaw: float, enemy: Thing, geometry: Geometry | None) -> bool:
    (x, y, z), (dx, dy, _) = now.me.eye, direction(yaw)
    return exposed_part((x + dx * 40, y + dy * 40, z), enemy.position, geometry) is not None
