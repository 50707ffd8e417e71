"""Range and floor sensors, made of rays that the server casts from the centre of the body."""

import math
from collections.abc import Iterable

from dca_nodes.angles import direction, flat_distance
from dca_nodes.games.sensing import Readings
from dca_nodes.games.ut2004.protocol.commands import Command, command
from dca_nodes.games.ut2004.protocol.records import Ray
from dca_nodes.games.ut2004.units import HALF_HEIGHT, SCALE
from dca_nodes.messages import FLOOR_PROBES, RANGE_BEARINGS, SENSOR_REACH

ABOVE_PITCH, ABOVE_REACH = 25.0, 192.0
"""A ray cannot start higher up, so this one climbs: it clears what can be jumped onto two strides ahead."""
FLOOR_OVERSHOOT = 6
"""A floor ray aims at its spot, and goes on this many times as far if there is a hole."""
WALL_NORMAL = 0.5


def _ray(name: str, bearing: float, pitch: float, length: float) -> Command:
    x, y, z = direction(bearing, pitch)
    return command(
        "ADDRAY",
        Id=name,
        Direction=(100 * x, -100 * y, 100 * z),  # longer than a unit vector, since only two decimals are sent
        Length=round(length / SCALE),
        FastTrace=False,
        TraceActors=False,
        FloorCorrection=pitch == 0,
    )


def _floor_ray(index: int, bearing: float, distance: float) -> Command:
    depth = HALF_HEIGHT * SCALE
    pitch = -math.degrees(math.atan2(depth, distance))
    return _ray(f"floor{index}", bearing, pitch, FLOOR_OVERSHOOT * math.hypot(depth, distance))


RAYS = (
    *(_ray(f"range{index}", bearing, 0, SENSOR_REACH) for index, bearing in enumerate(RANGE_BEARINGS)),
    _ray("above", 0, ABOVE_PITCH, ABOVE_REACH),
    *(_floor_ray(index, *probe) for index, probe in enumerate(FLOOR_PROBES)),
)


def read_sensors(rays: Iterable[Ray], feet: float) -> Readings:
    """`feet` is their height in Unreal's units. A missing ray reads as open, level ground."""
    named = {ray.id: ray for ray in rays}
    return Readings(
        tuple([_range(named.get(f"range{index}")) for index in range(len(RANGE_BEARINGS))]),
        _range(named.get("above")),
        tuple([_drop(named.get(f"floor{index}"), feet) for index in range(len(FLOOR_PROBES))]),
    )


def _range(ray: Ray | None) -> float:
    if ray is None or not ray.result or ray.hit_normal[2] < -WALL_NORMAL:  # a ceiling is not in the way
        return SENSOR_REACH
    return min(flat_distance(ray.from_, ray.hit_location) * SCALE, SENSOR_REACH)


def _drop(ray: Ray | None, feet: float) -> float:
    if ray is None:
        return 0.0
    depth = (feet - (ray.hit_location if ray.result else ray.to)[2]) * SCALE
    is_wall = ray.result and ray.hit_normal[2] < WALL_NORMAL
    return max(depth, 0.0) if is_wall else depth
