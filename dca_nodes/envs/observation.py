"""A percept as a vector of numbers from -1 to 1, relative to the player, for learners."""

import math

import numpy as np
from numpy.typing import NDArray

from dca_nodes import messages
from dca_nodes.angles import pitch_to, yaw_to
from dca_nodes.messages import FLOOR_PROBES, SENSOR_REACH, Kind, Medium, Percept, Player, Vector

TARGETS = (
    {Kind.GOAL},
    {Kind.KEY},
    messages.ENEMIES,
    {Kind.HEALTH, Kind.ARMOUR},
    {Kind.WEAPON, Kind.AMMO},
    {Kind.PROJECTILE},
)
"""The nearest thing in view of each of these sorts has five numbers."""
OWN_SIZE = 11
OBSERVATION_SIZE = OWN_SIZE + len(messages.RANGE_BEARINGS) + 1 + 2 * len(FLOOR_PROBES) + 5 * len(TARGETS)


def observe(now: Percept) -> NDArray[np.float32]:
    me = now.me
    cos, sin = math.cos(math.radians(me.yaw)), math.sin(math.radians(me.yaw))
    x, y, z = me.velocity
    values = [
        *(me.health / 100, me.armour / 100, me.pitch / 90),
        *((x * cos + y * sin) / 300, (y * cos - x * sin) / 300, z / 300),
        *(me.on_ground, me.crouched, me.medium is Medium.WATER, me.medium is Medium.HARMFUL),
        len(me.keys) / 2,
        # The root spreads out the short distances, which matter most.
        *(math.sqrt(distance / SENSOR_REACH) for distance in (*now.ranges, now.range_above)),
        *(drop / 128 for drop in now.drops),
        *now.hazards,
    ]
    for kinds in TARGETS:
        values += relative(me, next((thing.position for thing in now.things if thing.kind in kinds), None))
    return np.clip(np.array(values, np.float32), -1, 1)


def relative(me: Player, target: Vector | None) -> tuple[float, float, float, float, float]:
    """Whether there is a target, the cosine and sine of its bearing, its pitch and its distance."""
    if target is None:
        return 0, 0, 0, 0, 0
    bearing = math.radians(yaw_to(me.eye, target) - me.yaw)
    pitch = (pitch_to(me.eye, target) - me.pitch) / 90
    return 1, math.cos(bearing), math.sin(bearing), pitch, math.sqrt(math.dist(me.eye, target) / SENSOR_REACH)
