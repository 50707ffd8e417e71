"""What the percepts of all games do alike, so that a mind meets the same world in each."""

from typing import NamedTuple

from dca_nodes.messages import FLOOR_PROBES, Kind, Medium, Vector

UNLIMITED_SHOTS = 999
"""In `Player.shots`, a weapon that needs no ammunition."""
FATAL_HIT_SECONDS = 0.35
"""A death this soon after one of the player's hits is put down to that hit."""
BLUR = 128


class Appearance(NamedTuple):
    """What a model or a class is to someone who sees it."""

    kind: Kind
    name: str
    weapon: int | None = None
    """The index in the game's `WEAPONS` of this weapon, or of the one that this ammunition is for."""


class Readings(NamedTuple):
    """Of the range and floor sensors, as in `Percept` and `Player`."""

    ranges: tuple[float, ...]
    range_above: float
    drops: tuple[float, ...]
    hazards: tuple[bool, ...] = (False,) * len(FLOOR_PROBES)
    medium: Medium = Medium.AIR


def blurred(position: Vector) -> Vector:
    """Roughly where a sound came from, as ears would tell."""
    x, y, z = position
    return (x // BLUR + 0.5) * BLUR, (y // BLUR + 0.5) * BLUR, (z // BLUR + 0.5) * BLUR
