"""Depth, label and shaded images, drawn from a level's solids and a percept. It knows no game.

`Label` loads at once. Names that need numba load on first use, as in `dca_nodes.navigation`.
"""

import importlib
from typing import TYPE_CHECKING

from dca_nodes.vision.labels import Label

if TYPE_CHECKING:
    from dca_nodes.vision.camera import Camera, View, checked_size, warm_up

__all__ = ["Camera", "Label", "View", "checked_size", "warm_up"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.camera"), name)
