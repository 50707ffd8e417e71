"""Range and floor sensors: a fixed bundle of rays that turns with the player, cast in one call."""

import math
from collections.abc import Sequence

import numpy as np

from dca_nodes import navigation
from dca_nodes.angles import ahead_of
from dca_nodes.games.sensing import Readings
from dca_nodes.messages import FLOOR_PROBES, RANGE_BEARINGS, SENSOR_REACH, Medium, Vector
from dca_nodes.messages.solids import BURNS, LIQUID, STOPS_PLAYERS, Box

# Heights above the player's centre.
FEET, ABOVE_A_STEP, ABOVE_A_JUMP = -24.0, -4.0, 22.0
PROBE_DEPTH = 256.0


def _at(bearing: float, distance: float, height: float) -> Vector:
    return ahead_of((0.0, 0.0, height), distance, bearing)


def _level_ray(bearing: float, distance: float, height: float) -> tuple[Vector, Vector, int]:
    return _at(0, 0, height), _at(bearing, distance, height), STOPS_PLAYERS


_RAYS = [
    *(_level_ray(bearing, SENSOR_REACH, ABOVE_A_STEP) for bearing in RANGE_BEARINGS),
    _level_ray(0, SENSOR_REACH, ABOVE_A_JUMP),
    *(_level_ray(*probe, 0) for probe in FLOOR_PROBES),
    *((_at(*probe, 0), _at(*probe, FEET - PROBE_DEPTH), STOPS_PLAYERS | BURNS) for probe in FLOOR_PROBES),
    (_at(0, 0, FEET + 2), _at(0, 0, FEET + 1), BURNS),
    (_at(0, 0, 0), _at(0, 0, -1), LIQUID),
]
_ENDS = np.array([[start for start, _, _ in _RAYS], [end for _, end, _ in _RAYS]])
_MASKS = np.array([mask for _, _, mask in _RAYS], np.int64)
_ABOVE = len(RANGE_BEARINGS)
_OUT = slice(_ABOVE + 1, _ABOVE + 1 + len(FLOOR_PROBES))
_DOWN = slice(_OUT.stop, _OUT.stop + len(FLOOR_PROBES))
_A_STEP_DOWN = (ABOVE_A_STEP - 2 * FEET) / (PROBE_DEPTH - FEET)


def read_sensors(
    geometry: "navigation.Geometry", position: Vector, yaw: float, pits: Sequence[Box] = ()
) -> Readings:
    """`pits` are open spaces that kill, such as the void under a floating map."""
    cos, sin = math.cos(math.radians(yaw)), math.sin(math.radians(yaw))
    starts, ends = _ENDS @ np.array(((cos, sin, 0), (-sin, cos, 0), (0, 0, 1))) + position
    fraction_array, matter_array = geometry.cast(starts, ends, _MASKS)
    fractions, matter = fraction_array.tolist(), matter_array.tolist()
    probes = list(zip(fractions[_OUT], fractions[_DOWN], matter[_DOWN], strict=True))
    burning, wet = matter[-2:]
    hazards = [out == 1 and floor & BURNS != 0 for out, _, floor in probes]
    for index, (out, down, _) in enumerate(probes if pits else ()):
        if out == 1 and down > _A_STEP_DOWN:
            x, y, z = starts[_DOWN.start + index].tolist()
            hazards[index] |= _falls_into(pits, (x, y, z), geometry)
    return Readings(
        ranges=tuple([fraction * SENSOR_REACH for fraction in fractions[:_ABOVE]]),
        range_above=fractions[_ABOVE] * SENSOR_REACH,
        drops=tuple([down * (PROBE_DEPTH - FEET) + FEET if out == 1 else 0.0 for out, down, _ in probes]),
        hazards=tuple(hazards),
        medium=Medium.HARMFUL if burning else Medium.WATER if wet else Medium.AIR,
    )


def _falls_into(pits: Sequence[Box], point: Vector, geometry: "navigation.Geometry") -> bool:
    below = (it for pit in pits if (it := pit.nearest(point))[:2] == point[:2] and it[2] <= point[2])
    return any(geometry.clear(point, it, STOPS_PLAYERS) for it in below)
