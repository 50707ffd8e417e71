"""Quake II levels: describe your own, or take one from the ladder or the arenas."""

# isort: skip_file
from .arenas import ARENAS, arena
from .description import Level
from .export import export_level, export_textures as export_textures, read_features
from dca_nodes.games.features import Feature
from .ladder import LEVEL_COUNT as LEVEL_COUNT, ladder_level
from .picture import draw_level
from dca_nodes.games.shapes import Box, Heading

# The public names. Those imported `as` themselves are for this project's own use.
__all__ = [
    "ARENAS",
    "Box",
    "Feature",
    "Heading",
    "Level",
    "arena",
    "draw_level",
    "export_level",
    "ladder_level",
    "read_features",
]
