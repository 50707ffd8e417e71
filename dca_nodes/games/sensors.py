"""Range and floor sensors: a fixed bundle of rays that turns with the player."""

from dca_nodes import navigation
from dca_nodes.games.sensing import Readings
from dca_nodes.messages import Medium, Vector
from dca_nodes.navigation.arrays import Array, rows_of

NO_PITS = rows_of([])


def read_sensors(
    geometry: "navigation.Geometry", position: Vector, yaw: float, pits: Array = NO_PITS
) -> Readings:
    """`pits` are the boxes of open spaces that kill, such as the void under a floating map."""
    at = float(position[0]), float(position[1]), float(position[2])
    ranges, above, drops, hazards, burns, is_wet = navigation.senses.feel(
        geometry.world, at, float(yaw), pits
    )
    medium = Medium.HARMFUL if burns else Medium.WATER if is_wet else Medium.AIR
    return Readings(tuple(ranges), above, tuple(drops), tuple(hazards), medium)
