"""Quake II levels: describe your own, or take one from the ladder or the arenas."""

from .arenas import ARENAS, arena
from .description import Level
from .features import Feature
from .ladder import DEFAULT_SEED, LEVEL_COUNT, ladder_level, parse_levels
from .shapes import Box, Heading

__all__ = [
    "ARENAS",
    "DEFAULT_SEED",
    "LEVEL_COUNT",
    "Box",
    "Feature",
    "Heading",
    "Level",
    "arena",
    "ladder_level",
    "parse_levels",
]
