"""What a traveller can tell about the ground nearby. Without solids it takes the graph's word."""

import math

import numpy as np

from dca_nodes.messages.base import Point
from dca_nodes.messages.graph import Graph, Lift
from dca_nodes.messages.solids import LIQUID, Solids
from dca_nodes.navigation import _flood, _motion
from dca_nodes.navigation.geometry import Geometry, floats


class Ground:
    def __init__(self, graph: Graph, solids: Solids | None) -> None:
        self.body = graph.physique
        self.geometry = Geometry(solids) if solids else None
        self._lifts = graph.lifts
        self._keep_out = np.array([box.low + box.high for box in graph.keep_out], float).reshape(-1, 6)
        if self.geometry:
            self.geometry.place({lift.model: lift.lowered for lift in graph.lifts})

    def run(self, start: Point, end: Point) -> float | None:
        """The height at which a straight run ends, if it is known to be free and safe."""
        if not self.geometry:
            return None
        world = self.geometry.world
        _, _, z = _motion.run_straight(world, self.body, self._keep_out, _raised(start), floats(end))
        return None if math.isnan(z) else z

    def leads(self, start: Point, end: Point) -> bool:
        """Whether heading for a point nearby, crouched if need be, gets there."""
        if not self.geometry:
            return True
        return _flood.reaches(self.geometry.world, self.body, self.body.crouched_head, _raised(start), end)

    def afloat(self, point: Point) -> bool:
        return self.geometry is not None and bool(self.geometry.contents((*point[:2], point[2] - 1)) & LIQUID)

    def lift_at(self, point: Point, margin: float = 0.0) -> Lift | None:
        """The lift whose shaft the body is in, or within `margin` of."""
        x, y, z = point
        margin += self.body.radius
        for lift in self._lifts:
            (x0, y0, _), (x1, y1, floor) = lift.box.low, lift.box.high
            beside = x0 - margin < x < x1 + margin and y0 - margin < y < y1 + margin
            if beside and floor - self.body.step < z < floor + lift.rise + 2 * self.body.feet:
                return lift
        return None

    def height_of(self, lift: Lift) -> float:
        """How far a lift was above its bottom when last seen."""
        pose = self.geometry.pose(lift.model) if self.geometry else None
        return pose.offset[2] - lift.lowered.offset[2] if pose else 0.0

    def carries(self, lift: Lift, point: Point) -> bool:
        deck = lift.box.high[2] + self.height_of(lift)
        return self.lift_at(point) is lift and abs(point[2] - self.body.feet - deck) < 2 * self.body.step


def _raised(point: Point) -> Point:
    """Positions are rounded on the wire, which can sink a body into a slope."""
    return (float(point[0]), float(point[1]), point[2] + 0.25)
