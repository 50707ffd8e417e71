"""Growing a level's graph through its mechanisms, for as long as one of them leads to new ground."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from dca_nodes.messages import Physique
from dca_nodes.messages.base import ZERO, Point
from dca_nodes.messages.graph import Gate, Lift, Spot, Switch, Travel, Zone
from dca_nodes.messages.solids import STOPS_SHOTS, Box, Pose, Solids
from dca_nodes.navigation import _flood, _motion
from dca_nodes.navigation._flight import Landing
from dca_nodes.navigation._launch import Launch
from dca_nodes.navigation._throws import Throws
from dca_nodes.navigation._zones import reach_of, with_zones, within
from dca_nodes.navigation.arrays import Array
from dca_nodes.navigation.geometry import Geometry, floats
from dca_nodes.navigation.site import Ride, Site, Stop, Teleporter

SWITCH_REACH = 48.0
SHOOTING_RANGE = 512.0


class Deck(NamedTuple):
    """The top of a mover at one of its stops."""

    box: Box  # of the whole mover
    centre: int
    nodes: range  # those that were made while it stood there


class Growth:
    """The nodes and edges of a level, with every gate open, every lift down and no train in the way."""

    def __init__(self, solids: Solids, site: Site, body: Physique) -> None:
        self._site, self._body, self._geometry = site, body, Geometry(solids)
        self._world = with_zones(self._geometry.world, site.zones, body)
        self.draft = _flood.empty_draft()
        self.decks: dict[Stop, Deck] = {}
        self.rides: list[Ride] = []
        self.flights: dict[tuple[int, int], Landing] = {}
        self._launched: set[int] = set()
        self._throws = Throws(self.draft, self._world, body, site.zones)

        self._resting = dict(enumerate(solids.poses)) | dict(site.resting)
        self._geometry.place(site.resting)
        carried = [self._carrier_of(entrance) for entrance in site.entrances]
        self.gates = [self._as_floor(gate) or gate for gate in site.gates]
        self._geometry.place({ride.start.model: None for ride in site.rides})
        for gate in self.gates:
            self._geometry.place(gate.opened)
        self._geometry.place({lift.model: lift.lowered for lift in site.lifts})
        self.lifts = [self._with_deck(lift) for lift in site.lifts]
        self.entrances = [node for it in carried for node in self._add_entrance(*it) if node is not None]
        exits = [self._add_node(teleporter.destination) for teleporter in site.teleporters]
        self._spread()
        self._join_ladder_tops()
        self._join_decks()
        for entrance in self.entrances:
            if not self.spots[entrance] & Spot.ALOFT:
                self._join(entrance, 1.5 * _flood.CELL)
        self.teleporter_pads = list(map(self._add_teleporter, site.teleporters, exits))

    @property
    def positions(self) -> Array:
        return self.draft.positions[: self.draft.counts[_flood.NODES]]

    @property
    def spots(self) -> Array:
        return self.draft.nodes[: self.draft.counts[_flood.NODES], _flood.SPOT]

    def grounds(self) -> Array:
        """The model that each node stands on, or -1."""
        points = map(floats, self.positions.tolist())
        return np.array([_motion.ground_under(self._world, self._body, at) for at in points], int)

    def locate(self, switch: Switch, aboard: Stop | None = None) -> Switch:
        """Add the nodes from which a switch can be worked: on fixed ground, or else on a mover at a stop."""
        if aboard is None:
            return self._locate(switch, np.flatnonzero(self.spots & (Spot.ALOFT | Spot.HARMFUL) == 0))
        with self._placed(aboard.model, aboard.pose):
            nodes = np.array(self.decks[aboard].nodes, int)
            return self._locate(switch, nodes[self.spots[nodes] & Spot.ALOFT != 0])

    def pass_while_shut(self, gate: Gate, sources: Array, targets: Array) -> Array:
        """Which of some walks get by a gate that is shut, which need not fill its box."""
        world, body = self._world, self._body
        self._geometry.place({model: self._resting[model] for model in gate.opened})
        ends = zip(map(floats, self.positions[sources]), map(floats, self.positions[targets]), strict=True)
        passing = np.array([_flood.reaches(world, body, body.head, a, b) for a, b in ends], bool)
        self._geometry.place(gate.opened)
        return passing

    def pass_through(self, zone: Zone, sources: Array, targets: Array) -> Array:
        """Which of some straight lines through a zone's box touch the zone itself."""
        if not zone.cuts:
            return np.ones(len(sources), bool)
        world = with_zones(self._world, [zone], self._body)
        ends = zip(map(floats, self.positions[sources]), map(floats, self.positions[targets]), strict=True)
        return np.array([_motion.zone_met(world, a, b, int(zone.effect)) >= 0 for a, b in ends], bool)

    @contextmanager
    def _placed(self, model: int, pose: Pose) -> Iterator[None]:
        before = self._geometry.pose(model)
        self._geometry.place({model: pose})
        yield
        self._geometry.place({model: before})

    def _spread(self) -> None:
        lifts, rides, count = list(self.lifts), list(self._site.rides), -1
        while count < (count := len(self.positions)):
            self._flood()
            lifts = [lift for lift in lifts if not self._take_lift(lift)]
            rides = [ride for ride in rides if not self._take_ride(ride)]
            for pad in np.flatnonzero(self.spots & Spot.PAD).tolist():
                if pad not in self._launched:
                    self._launch(pad)

    def _flood(self, carrier: int = 0) -> None:
        _flood.flood(self.draft, self._world, self._body, carrier)

    def _add_edge(self, source: int, target: int, travel: Travel) -> None:
        _flood.add_edge(self.draft, source, target, int(travel))

    def _rest_under(self, above: Point) -> Point | None:
        """Where a body let go at a point comes to rest. Maps often sink such points a little."""
        body = self._body
        for nudge in (1.0, 10.0, body.feet + 1):
            at = _motion.settle(self._world, body, body.head, floats((above[0], above[1], above[2] + nudge)))
            if not math.isnan(at[0]):
                return at
        return None

    def _add_node(self, above: Point, carrier: int = 0) -> int | None:
        at = self._rest_under(above)
        return at and _flood.add_node(self.draft, self._world, self._body, at, carrier)

    def _carrier_of(self, entrance: Point) -> tuple[Point, int, Pose | None]:
        """Where a player who appears comes to stand, on which model, and where that is."""
        at = self._rest_under(entrance) or entrance
        model = max(0, _motion.ground_under(self._world, self._body, floats(at)))
        return at, model, self._geometry.pose(model)

    def _add_entrance(self, at: Point, model: int, resting: Pose | None) -> Iterator[int | None]:
        """A player who appears on a mover may be taken along with it."""
        for ride in self._site.rides:
            if (ride.start.model, ride.start.pose) == (model, resting) and (
                deck := self._add_deck(ride.start)
            ):
                yield deck.centre
        pose = self._geometry.pose(model)
        yield self._add_node(
            floats(tuple(np.add(at, pose.offset) - resting.offset)) if pose and resting else at
        )

    def _approaches(self, point: Point, distance: float) -> list[int]:
        """The nodes nearby from which a walk gets to the point."""
        world, body = self._world, self._body
        near = np.flatnonzero(np.linalg.norm(self.positions - point, axis=1) < distance).tolist()
        return [n for n in near if _flood.reaches(world, body, body.head, floats(self.positions[n]), point)]

    def _add_reached_node(self, above: Point, distance: float) -> int | None:
        node = self._add_node(above)
        if node is not None:
            self._join(node, distance)
        return node

    def _join(self, node: int, distance: float) -> None:
        """The flood heads for the centres of cells, so it passes by a node that was put elsewhere."""
        for source in self._approaches(floats(self.positions[node]), distance):
            self._add_edge(source, node, Travel.WALK)

    def _join_ladder_tops(self) -> None:
        edges = self.draft.edges[: self.draft.counts[_flood.EDGES]]
        for source, target, _ in edges[edges[:, 2] == Travel.CLIMB].tolist():
            if self.positions[target, 2] > self.positions[source, 2]:
                self._join(target, 1.5 * _flood.CELL)

    def _add_teleporter(self, teleporter: Teleporter, exit: int | None) -> int | None:
        pad = self._add_reached_node(teleporter.box.centre, 3 * _flood.CELL)
        if pad is not None and exit is not None:
            self._add_edge(pad, exit, Travel.TELEPORT)
        return pad

    def _standing_on(self, model: int) -> Point | None:
        """The lowest place in the middle of a mover where a body can stand: a cage has a roof too."""
        world, body, box = self._world, self._body, self._geometry.bounds(model)
        if box is None:
            return None
        x, y, _ = box.centre
        for z in np.arange(box.low[2], box.high[2] + body.step, body.step - 1).tolist():
            at, part, normal = _motion.push(
                world, body, body.head, (x, y, z + body.feet), (0.0, 0.0, -body.step)
            )
            if part < 1 and normal != ZERO and _motion.ground_under(world, body, at) == model:
                return None if _motion.harmful(world, body, at) else at
        return None

    def _as_floor(self, gate: Gate) -> Gate | None:
        """A trapdoor over harm is a way only while shut. So is any hatch in an arena, which loses least."""
        model, shut = next(iter(gate.opened)), {model: self._resting[model] for model in gate.opened}
        if model not in self._site.trapdoors or (on_top := self._standing_on(model)) is None:
            return None
        self._geometry.place(gate.opened)
        below = self._rest_under(on_top)
        is_over_harm = below is None or _motion.harmful(self._world, self._body, below)
        self._geometry.place(shut)
        is_hatch = self._site.is_arena and gate.box.high[2] - gate.box.low[2] <= _flood.CELL
        shutting_seconds = 2 * gate.opening_seconds + (gate.open_seconds or 0)
        return (
            Gate(gate.box, shut, True, (), shutting_seconds, shutting_seconds, stop=True)
            if is_over_harm or is_hatch
            else None
        )

    def _with_deck(self, lift: Lift) -> Lift:
        if (at := self._standing_on(lift.model)) is None:
            return lift
        return replace(lift, box=Box(lift.box.low, (*lift.box.high[:2], round(at[2] - self._body.feet))))

    def _take_lift(self, lift: Lift) -> bool:
        """Survey onwards from the top of a lift, if the survey has got to its bottom."""
        x, y, _ = lift.box.centre
        z = lift.box.high[2] + self._body.feet
        if not self._approaches((x, y, z), 2 * _flood.CELL):
            return False
        bottom = self._add_reached_node((x, y, z), 2 * _flood.CELL)
        with self._placed(lift.model, lift.raised):
            top = self._add_node((x, y, z + lift.rise), lift.model)
            if bottom is not None and top is not None:
                self._add_edge(bottom, top, Travel.RIDE)
                self._flood(lift.model)
        self._flood()
        return True

    def _boarders(self, stop: Stop) -> list[int]:
        """The nodes on fixed ground from which a walk gets to the middle of a mover at a stop."""
        with self._placed(stop.model, stop.pose):
            if (at := self._standing_on(stop.model)) is None or not (
                box := self._geometry.bounds(stop.model)
            ):
                return []
            near = self._approaches(at, math.dist(box.low[:2], box.high[:2]) / 2 + 2 * _flood.CELL)
        positions, beside = self.positions, reach_of(box, self._body)
        is_clear = ~within(positions, beside.grown(0, 0, 8)) & (self.spots & (Spot.ALOFT | Spot.PAD) == 0)
        is_clear &= within(positions, beside.grown(1.5 * _flood.CELL, 1.5 * _flood.CELL, _flood.CELL))
        return [node for node in near if is_clear[node]]

    def _add_deck(self, stop: Stop) -> Deck | None:
        if stop not in self.decks:
            with self._placed(stop.model, stop.pose):
                if (at := self._standing_on(stop.model)) and (box := self._geometry.bounds(stop.model)):
                    centre = _flood.add_node(self.draft, self._world, self._body, at, stop.model)
                    self._flood(stop.model)
                    self._join(centre, 1.5 * _flood.CELL)
                    self.decks[stop] = Deck(box, centre, range(centre, len(self.positions)))
        return self.decks.get(stop)

    def _take_ride(self, ride: Ride) -> bool:
        """Survey onwards from the end of a ride, if the survey has got to its start."""
        if ride.start not in self.decks and not self._boarders(ride.start):
            return False
        if (end := self._add_deck(ride.end)) and (start := self._add_deck(ride.start)):
            self._add_edge(start.centre, end.centre, Travel.CARRY)
            self.rides.append(ride)
        return True

    def _join_decks(self) -> None:
        for stop, deck in self.decks.items():
            for node in self._boarders(stop):
                self._add_edge(node, deck.centre, Travel.WALK)

    def _launch(self, pad: int) -> None:
        self._launched.add(pad)
        world, body = self._world, self._body
        start = floats(self.positions[pad])
        if _motion.is_thrown(world, start):
            for target, thrown in self._throws.flights_from(start).items():
                self._add_edge(pad, target, Travel.LAUNCH)
                self.flights[pad, target] = thrown
            return
        launch = Launch(world, body, start)
        for at, delay in launch.landings():
            target = _flood.node_at(self.draft, world, body, body.head, at, 0)
            if target < 0 or self.spots[target] & Spot.PAD:
                continue
            if flight := launch.aimed_at(floats(self.positions[target]), delay):
                self._add_edge(pad, target, Travel.LAUNCH)
                self.flights[pad, target] = flight

    def _locate(self, switch: Switch, nodes: Array) -> Switch:
        body, positions = self._body, self.positions[nodes]
        if switch.shot:
            near = nodes[np.linalg.norm(positions - switch.box.centre, axis=1) < SHOOTING_RANGE]
            eyes = self.positions[near] + (0, 0, body.eyes)
            centres = np.broadcast_to(switch.box.centre, eyes.shape)
            parts = self._geometry.cast(eyes, centres, STOPS_SHOTS)[0]
            usable = within(eyes + parts[:, None] * (centres - eyes), switch.box.grown(1, 1, 1))
            return replace(switch, nodes=tuple(near[usable].tolist()))
        touching, found = reach_of(switch.box, body).grown(1, 1, 0), []
        for node in nodes[within(positions, touching.grown(SWITCH_REACH, SWITCH_REACH, 0))].tolist():
            at = floats(self.positions[node])
            end, fall = _motion.walk(self._world, body, body.head, at, switch.box.nearest(at), body.step)
            if fall <= body.step and within(np.array([end]), touching)[0]:
                found.append(node)
        return replace(switch, nodes=tuple(found))
