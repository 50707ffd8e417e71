"""What a traveller can tell about the ground nearby. Without solids it takes the graph's word."""

import itertools
import math

import numpy as np

from dca_nodes.angles import ahead_of
from dca_nodes.messages.base import Point
from dca_nodes.messages.graph import Effect, Graph, Lift, Zone
from dca_nodes.messages.solids import LIQUID, Solids
from dca_nodes.navigation import _flood, _motion
from dca_nodes.navigation._flight import Landing, Steering, fly, land_after
from dca_nodes.navigation._launch import hits, ways_to
from dca_nodes.navigation._movers import Movers
from dca_nodes.navigation._zones import has_thrown, with_zones
from dca_nodes.navigation.geometry import Geometry, floats
from dca_nodes.navigation.steering import BodyState


class Ground:
    def __init__(self, graph: Graph, solids: Solids | None) -> None:
        self.body = graph.physique
        self.geometry = Geometry(solids) if solids else None
        self._lifts, self._zones = graph.lifts, graph.zones
        self.has_throws = solids is not None and any(it.effect == Effect.THROWS for it in graph.zones)
        self._keep_out = np.array([box.low + box.high for box in graph.keep_out], float).reshape(-1, 6)
        self._unsteady = {model for gate in graph.gates if gate.stop for model in gate.opened}
        self.movers = Movers(graph, self.geometry)
        if self.geometry:
            self._world = with_zones(self.geometry.world, graph.zones, self.body)

    def run(self, start: Point, end: Point) -> float | None:
        """The height at which a straight run ends, if it is known to be free and safe."""
        if not self.geometry:
            return None
        _, _, z = _motion.run_straight(self._world, self.body, self._keep_out, _raised(start), floats(end))
        return None if math.isnan(z) else z

    def leads(self, start: Point, end: Point) -> bool:
        """Whether heading for a point nearby, crouched if need be, gets there."""
        if not self.geometry:
            return True
        return _flood.reaches(self._world, self.body, self.body.crouched_head, _raised(start), end)

    def afloat(self, point: Point) -> bool:
        return self.geometry is not None and bool(self.geometry.contents((*point[:2], point[2] - 1)) & LIQUID)

    def is_harmful(self, point: Point) -> bool:
        return self.geometry is not None and _motion.harmful(self._world, self.body, _raised(point))

    def is_pushed(self, point: Point) -> bool:
        at = floats(point)
        return self.geometry is not None and _motion.zone_met(self._world, at, at, _motion.PUSHES) >= 0

    def throw_at(self, point: Point) -> Zone | None:
        """The jump pad or teleporter that throws a body there."""
        at = floats(point)
        zone = _motion.zone_met(self._world, at, at, _motion.THROWS) if self.has_throws else -1
        return self._zones[zone] if zone >= 0 else None

    def pad_behind(self, position: Point, velocity: Point) -> Point | None:
        """A place on the jump pad that has just thrown a body."""
        if self.throw_at(position):
            return position
        pads = (it for it in self._zones if it.effect == Effect.THROWS and not it.exit)
        if math.hypot(*velocity) < 1.4 * self.body.speed:  # as in a running jump
            return None
        return next((it.box.nearest(position) for it in pads if has_thrown(it, position, velocity)), None)

    def holds(self, point: Point) -> bool:
        """Whether a body there has a floor under any part of it."""
        body = self.body
        return _motion.push(self._world, body, body.head, _raised(point), (0.0, 0.0, -body.step))[1] < 1

    def way_off(self, start: Point, landing: Point) -> Point | None:
        """The point nearby to head for, to fall from a ledge to a landing that lies under it."""
        body, ways = self.body, []
        for distance, yaw in itertools.product((20.0, 40.0), range(0, 360, 45)):
            aim = floats(ahead_of(start, distance, yaw))
            end, _ = _motion.walk(self._world, body, body.head, _raised(start), aim, body.step)
            if abs(end[2] - landing[2]) < 2 * body.step:
                ways.append(
                    (distance + math.dist(end, landing), ahead_of(start, distance + body.radius, yaw))
                )
        return min(ways)[1] if ways else None

    def way_to(self, aim: Point, me: BodyState, pad: Point) -> Steering | None:
        """How a body that has been thrown from `pad` can still get to a point."""
        ways = (it._replace(pad=pad) for it in ways_to(aim, 1.0))
        return next((it for it in ways if hits(self._world, self.land(me, it), aim)), None)

    def jump_reaches(self, aim: Point, me: BodyState, effort: float) -> bool:
        """Whether a jump that is made now can be steered to a point."""
        velocity = (me.velocity[0], me.velocity[1], self.body.jump_speed)
        steering = Steering(aim, effort, until_thrown=True)
        return hits(self._world, self.land_after(me.position, velocity, False, False, steering), aim)

    def model_under(self, point: Point) -> int:
        """What a body there would stand on: 0 for fixed ground, and -1 for nothing."""
        return _motion.ground_under(self._world, self.body, _raised(point)) if self.geometry else 0

    def is_carried(self, point: Point) -> bool:
        return bool(self.movers.moving) and self.model_under(point) in self.movers.moving

    def is_unsteady(self, point: Point) -> bool:
        """Whether a body there is on a train or a trapdoor, which is no place to linger."""
        return bool(self._unsteady) and self.model_under(point) in self._unsteady

    def land(self, me: BodyState, steering: Steering) -> Landing:
        """This and `land_after` need solids."""
        return fly(
            self._world, self.body, self.body.head, _raised(me.position), floats(me.velocity), steering
        )

    def land_after(
        self, at: Point, velocity: Point, walks: bool, crouches: bool, steering: Steering
    ) -> Landing:
        top = self.body.crouched_head if crouches else self.body.head
        return land_after(self._world, self.body, top, _raised(at), floats(velocity), walks, steering)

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
        """How far a lift was above its bottom when last seen. One that is missed there is up."""
        pose = self.movers.pose(lift.model)
        return pose.offset[2] - lift.lowered.offset[2] if pose else lift.rise

    def carries(self, lift: Lift, point: Point) -> bool:
        deck = lift.box.high[2] + self.height_of(lift)
        return self.lift_at(point) is lift and abs(point[2] - self.body.feet - deck) < 2 * self.body.step


def _raised(point: Point) -> Point:
    """Positions are rounded on the wire, which can sink a body into a slope."""
    return (float(point[0]), float(point[1]), point[2] + 0.25)
