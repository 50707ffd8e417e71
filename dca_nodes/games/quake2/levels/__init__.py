"""Quake II levels: describe your own, or take one from the ladder or the arenas."""

from .arenas import ARENAS, arena
from .description import Level
from .export import export_level, export_textures, read_features
from .features import Feature
from .ladder import DEFAULT_SEED, LEVEL_COUNT, ladder_level, parse_levels
from .picture import contact_sheet, draw_level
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
    "contact_sheet",
    "draw_level",
    "export_level",
    "export_textures",
    "ladder_level",
    "parse_levels",
    "read_features",
]
