"""Loading the compiled code before a frame is waiting for it."""

import numpy as np

from dca_nodes.messages.base import ZERO
from dca_nodes.messages.graph import Graph, Travel
from dca_nodes.messages.solids import Box, Matter, Solids
from dca_nodes.navigation._flight import Steering
from dca_nodes.navigation._ground import Ground
from dca_nodes.navigation._motion import is_thrown, throws_alike
from dca_nodes.navigation.router import Router
from dca_nodes.navigation.sightlines import ViewCone, mark_seen
from dca_nodes.navigation.steering import BodyState


def warm_up() -> None:
    """Compile all that a `Navigator` uses, or load it from disk: seconds at first, then a fraction of one."""
    graph = Graph.from_links([ZERO, (32.0, 0.0, 0.0)], [(0, 1, Travel.WALK)])
    router = Router(graph)
    router.reach(router.nearest(ZERO)[0])
    ground = Ground(graph, Solids.of_boxes([(Box((-64.0, -64.0, -32.0), (64.0, 64.0, -25.0)), Matter.SOLID)]))
    ground.run(ZERO, router.position(1))
    ground.leads(ZERO, router.position(1))
    ground.afloat(ZERO)
    ground.is_harmful(ZERO)
    ground.is_pushed(ZERO)
    ground.model_under(ZERO)
    ground.land_after(ZERO, ZERO, True, False, Steering())
    ground.land(BodyState(0.0, 0.1, ZERO, ZERO, on_ground=True, afloat=False), Steering())
    assert ground.geometry
    ground.jump_reaches(ZERO, BodyState(0.0, 0.1, ZERO, ZERO, on_ground=True, afloat=False), 1.0)
    ground.holds(ZERO)
    ground.way_off(ZERO, ZERO)
    is_thrown(ground.geometry.world, ZERO)
    throws_alike(ground.geometry.world, ZERO, ZERO)
    ground.geometry.clear(ZERO, ZERO)
    ground.geometry.bounds(0)
    sight = ViewCone(45.0, 45.0, 0.0, 1.0, rays=1)
    mark_seen(ground.geometry.world, sight, (ZERO, 0.0, 0.0), router.positions, np.ones(2, bool), 0)
