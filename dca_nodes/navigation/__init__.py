"""Game-neutral geometry, walkable graphs, search and path following.

The plain data types load at once. Names that need numba load on first use, so a node that only
passes a graph along never pays for the compiler.
"""

import importlib
from typing import TYPE_CHECKING

from dca_nodes.navigation.graph import Gate, Graph, Lift, Physique, Spot, Switch, Travel
from dca_nodes.navigation.site import Site, Teleporter
from dca_nodes.navigation.solids import (
    BURNS,
    LIQUID,
    STOPS_PLAYERS,
    STOPS_SHOTS,
    STOPS_SIGHT,
    Box,
    Matter,
    Point,
    Pose,
    Solids,
)

if TYPE_CHECKING:
    from dca_nodes.navigation.derivation import survey
    from dca_nodes.navigation.geometry import Geometry, Hit
    from dca_nodes.navigation.navigator import Navigator
    from dca_nodes.navigation.router import Router
    from dca_nodes.navigation.steering import Step
    from dca_nodes.navigation.warming import warm_up

__all__ = [
    "BURNS",
    "LIQUID",
    "STOPS_PLAYERS",
    "STOPS_SHOTS",
    "STOPS_SIGHT",
    "Box",
    "Gate",
    "Geometry",
    "Graph",
    "Hit",
    "Lift",
    "Matter",
    "Navigator",
    "Physique",
    "Point",
    "Pose",
    "Router",
    "Site",
    "Solids",
    "Spot",
    "Step",
    "Switch",
    "Teleporter",
    "Travel",
    "survey",
    "warm_up",
]

_COMPILED = {
    "Geometry": "geometry",
    "Hit": "geometry",
    "Navigator": "navigator",
    "Router": "router",
    "Step": "steering",
    "survey": "derivation",
    "warm_up": "warming",
}


def __getattr__(name: str) -> object:
    if name not in _COMPILED:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_COMPILED[name]}"), name)
