"""A percept as numbers that are relative to the player. docs/environments.md lists them."""

import math
from collections.abc import Sequence

from dca_nodes.angles import pitch_to, wrap, yaw_to
from dca_nodes.messages import (
    ENEMIES,
    FLOOR_PROBES,
    RANGE_BEARINGS,
    SENSOR_REACH,
    WEAPON_SLOTS,
    Kind,
    Medium,
    Percept,
    Player,
    Thing,
    Vector,
)

TARGETS = (
    {Kind.GOAL},
    {Kind.KEY},
    ENEMIES,
    {Kind.HEALTH, Kind.ARMOUR},
    {Kind.WEAPON, Kind.AMMO},
    {Kind.PROJECTILE},
)
"""The nearest thing in view of each of these sorts has five numbers."""
RUNNING, FINE_ANGLE, MANY_SHOTS = 300.0, 15.0, 20
_OWN, _PLACE, _AIM, _FLAG = 11, 5, 6, 13
_SORT_OF = {kind: sort for sort, kinds in enumerate(TARGETS) for kind in kinds}
_NOWHERE = (0.0,) * _PLACE
LADDER_SIZE = _OWN + len(RANGE_BEARINGS) + 1 + 2 * len(FLOOR_PROBES) + _PLACE * len(TARGETS)
COMBAT_SIZE = LADDER_SIZE + _AIM + 2 * _PLACE + 2 * WEAPON_SLOTS + 2 * _FLAG


def ladder_values(now: Percept) -> list[float]:
    me = now.me
    values = [
        *(me.health / 100, me.armour / 100, me.pitch / 90),
        *_turned(me.velocity, me.yaw),
        *(me.on_ground, me.crouched, me.medium is Medium.WATER, me.medium is Medium.HARMFUL),
        len(me.keys) / 2,
        # The root spreads out the short distances, which matter most.
        *[math.sqrt(distance / SENSOR_REACH) for distance in (*now.ranges, now.range_above)],
        *[drop / 128 for drop in now.drops],
        *now.hazards,
    ]
    nearest = {_SORT_OF.get(thing.kind): thing.position for thing in reversed(now.things)}
    for sort in range(len(TARGETS)):
        values += _place(me, nearest[sort]) if sort in nearest else _NOWHERE
    return values


def combat_values(now: Percept) -> list[float]:
    """The ladder's, and then what it takes to aim, to choose a weapon and to play in a team."""
    me, enemies = now.me, now.enemies
    values = ladder_values(now)
    values += _aim(me, enemies[0]) if enemies else (0.0,) * _AIM
    values += _place(me, enemies[1].position) if enemies[1:] else _NOWHERE
    values += _place(me, now.friends[0].position) if now.friends else _NOWHERE
    values += [slot == me.weapon for slot in range(WEAPON_SLOTS)]
    values += [shots / MANY_SHOTS if shots >= 0 else -1.0 for shots in me.shots]
    for flag in now.flags:
        values += flag.state == "carried", flag.state == "dropped", flag.carrier == me.id is not None
        values += _place(me, flag.position) if flag.position else _NOWHERE
        values += _place(me, flag.base)
    return values + [0.0] * (COMBAT_SIZE - len(values))


def _place(me: Player, target: Vector) -> Sequence[float]:
    """Whether there is a target, the cosine and sine of its bearing, its pitch and its distance."""
    eye = me.eye
    bearing = math.radians(yaw_to(eye, target) - me.yaw)
    pitch = (pitch_to(eye, target) - me.pitch) / 90
    return 1, math.cos(bearing), math.sin(bearing), pitch, math.sqrt(math.dist(eye, target) / SENSOR_REACH)


def _aim(me: Player, enemy: Thing) -> Sequence[float]:
    """The last few degrees to the enemy, how it moves across the line of sight, and whether it faces us."""
    yaw = yaw_to(me.eye, enemy.position)
    errors = wrap(yaw - me.yaw) / FINE_ANGLE, (pitch_to(me.eye, enemy.position) - me.pitch) / FINE_ANGLE
    return *errors, *_turned(enemy.velocity, yaw), -math.cos(math.radians(enemy.yaw - yaw))


def _turned(velocity: Vector, yaw: float) -> Vector:
    """Along the yaw, to the left of it and up, as shares of a run."""
    (x, y, z), cos, sin = velocity, math.cos(math.radians(yaw)), math.sin(math.radians(yaw))
    return (x * cos + y * sin) / RUNNING, (y * cos - x * sin) / RUNNING, z / RUNNING
