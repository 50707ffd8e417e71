"""Game-neutral geometry, walkable graphs, search and path following.

The plain data types load at once. Names that need numba load on first use, so a node that only
passes a graph along never pays for the compiler.
"""

# isort: skip_file
import importlib
from typing import TYPE_CHECKING

from dca_nodes.messages import Physique as Physique
from dca_nodes.messages.base import Point
from dca_nodes.messages.graph import (
    Gate as Gate,
    Graph,
    Lift as Lift,
    Spot as Spot,
    Switch as Switch,
    Travel,
)
from dca_nodes.navigation.site import Site as Site, Teleporter as Teleporter
from dca_nodes.messages.solids import (
    BURNS as BURNS,
    LIQUID as LIQUID,
    STOPS_PLAYERS as STOPS_PLAYERS,
    STOPS_SHOTS as STOPS_SHOTS,
    STOPS_SIGHT as STOPS_SIGHT,
    Box,
    Matter,
    Pose,
    Solids,
)

if TYPE_CHECKING:
    from dca_nodes.navigation.derivation import survey as survey
    from dca_nodes.navigation.geometry import Geometry, Hit
    from dca_nodes.navigation.navigator import Navigator
    from dca_nodes.navigation.router import Router as Router
    from dca_nodes.navigation.steering import Step
    from dca_nodes.navigation.warming import warm_up

# The public names. Those imported `as` themselves are for this project's own use.
__all__ = [
    "Box",
    "Geometry",
    "Graph",
    "Hit",
    "Matter",
    "Navigator",
    "Point",
    "Pose",
    "Solids",
    "Step",
    "Travel",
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
