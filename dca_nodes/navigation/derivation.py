"""Deriving a level's graph from its solids and its mechanisms."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from dca_nodes.errors import BadInput
from dca_nodes.messages import Physique
from dca_nodes.messages.base import Point
from dca_nodes.messages.graph import NO_MECHANISM, Graph, Lift, Spot, Switch, Travel
from dca_nodes.messages.solids import STOPS_SHOTS, Box, Solids
from dca_nodes.navigation import _flood, _motion
from dca_nodes.navigation.arrays import Array, pack
from dca_nodes.navigation.geometry import Geometry, floats
from dca_nodes.navigation.site import Site, Teleporter

SWITCH_REACH = 48.0
SHOOTING_RANGE = 512.0

# What each way of travelling costs: its share of running speed, and seconds on top.
_PACE = {
    Travel.WALK: (1.0, 0.0),
    Travel.CROUCH: (0.33, 0.0),
    Travel.DROP: (1.0, 0.5),
    Travel.HOP: (1.0, 0.7),
    Travel.JUMP: (1.0, 1.2),
    Travel.SWIM: (0.45, 0.0),
    Travel.CLIMB: (0.5, 0.8),
    Travel.RIDE: (0.5, 1.0),
    Travel.TELEPORT: (math.inf, 0.5),
}
# Seconds added for entering such a node, so that routes keep away from it.
_RISK = {Spot.HARMFUL: 30.0, Spot.AIRLESS: 0.1, Spot.BRINK: 0.12}
_BY_A_WALL_SECONDS = 0.03
_ONTO_A_LIFT_SECONDS = 0.3
_SECONDS_PER_UNIT_OF_HARD_FALL = 0.03


def survey(solids: Solids, site: Site, physique: Physique | None = None) -> Graph:
    """The graph of everywhere that a player can get to, given that all gates can be opened."""
    return _Survey(solids, site, physique or Physique()).graph()


def reach_of(box: Box, body: Physique) -> Box:
    """The positions at which a standing body touches `box`."""
    (x0, y0, z0), (x1, y1, z1) = box.low, box.high
    return Box(
        (x0 - body.radius, y0 - body.radius, z0 - body.head),
        (x1 + body.radius, y1 + body.radius, z1 + body.feet),
    )


class _Survey:
    def __init__(self, solids: Solids, site: Site, body: Physique) -> None:
        self._site, self._body = site, body
        self._geometry = Geometry(solids)
        for gate in site.gates:
            self._geometry.place(gate.opened)
        self._geometry.place({lift.model: lift.lowered for lift in site.lifts})
        self._draft = _flood.empty_draft()

    def graph(self) -> Graph:
        site, body = self._site, self._body
        for entrance in site.entrances:
            self._add_node(entrance)
        exits = [self._add_node(teleporter.destination) for teleporter in site.teleporters]
        self._flood()
        waiting = list(site.lifts)
        while ridden := [lift for lift in waiting if self._ride(lift)]:
            waiting = [lift for lift in waiting if lift not in ridden]
        self._join_ladder_tops()
        pads = list(map(self._add_pad, site.teleporters, exits))
        nodes, edges = self._draft.counts
        if nodes == _flood.MAX_NODES or edges == _flood.MAX_EDGES:
            raise BadInput(f"the map needs over {_flood.MAX_NODES:,} navigation nodes; use a smaller map")

        keep_out = [reach_of(teleporter.box, body).grown(8, 8, 0) for teleporter in site.teleporters]
        links: Array = np.unique(self._draft.edges[:edges].astype(np.int64) @ [1 << 32, 1 << 8, 1])
        sources, targets, travel = links >> 32, links >> 8 & 0xFFFFFF, links & 0xFF
        kept = np.ones(len(links), bool)
        for crossing, pad in zip(self._crossing(sources, targets, keep_out), pads, strict=True):
            kept[crossing] &= (targets[crossing] == pad) | (travel[crossing] == Travel.TELEPORT)
        sources, targets, travel = sources[kept], targets[kept], travel[kept]

        spots = self._draft.nodes[:nodes, _flood.SPOT]
        for hazard in site.hazards:
            keep_out.append(reach_of(hazard, body))
            spots[_within(self._positions, keep_out[-1])] |= Spot.HARMFUL
        gate_of = np.full(len(travel), NO_MECHANISM)
        doorways = [reach_of(gate.box, body).grown(0, 0, -1) for gate in site.gates]
        for index, barred in enumerate(self._crossing(sources, targets, doorways)):
            gate_of[barred[travel[barred] != Travel.TELEPORT]] = index
        gates = (replace(gate, switches=tuple(map(self._locate, gate.switches))) for gate in site.gates)
        return Graph(
            positions=pack(self._positions, "<f4"),
            spots=pack(spots, "u1"),
            first_edge=pack(np.searchsorted(sources, np.arange(nodes + 1)), "<i4"),
            targets=pack(targets, "<i4"),
            travel=pack(travel, "u1"),
            seconds=pack(self._seconds(sources, targets, travel, spots), "<f4"),
            gate_of=pack(gate_of, "<i2"),
            gates=tuple(gates),
            lifts=tuple(site.lifts),
            keep_out=tuple(keep_out),
            physique=body,
        )

    @property
    def _positions(self) -> Array:
        return self._draft.positions[: self._draft.counts[_flood.NODES]]

    def _flood(self, lift: int = 0) -> None:
        _flood.flood(self._draft, self._geometry.world, self._body, lift)

    def _add_node(self, above: Point, carrier: int = 0) -> int | None:
        """A node where a body let go at a point comes to rest. Maps often sink such points a little."""
        world, body = self._geometry.world, self._body
        for nudge in (1.0, 10.0, body.feet + 1):
            at = _motion.settle(world, body, body.head, floats((above[0], above[1], above[2] + nudge)))
            if not math.isnan(at[0]):
                return _flood.add_node(self._draft, world, body, at, carrier)
        return None

    def _approaches(self, point: Point, distance: float) -> list[int]:
        """The nodes nearby from which a walk gets to the point."""
        world, body = self._geometry.world, self._body
        near = np.flatnonzero(np.linalg.norm(self._positions - point, axis=1) < distance).tolist()
        return [n for n in near if _flood.reaches(world, body, body.head, floats(self._positions[n]), point)]

    def _add_reached_node(self, above: Point, distance: float) -> int | None:
        node = self._add_node(above)
        if node is not None:
            self._join(node, distance)
        return node

    def _join(self, node: int, distance: float) -> None:
        """The flood heads for the centres of cells, so it passes by a node that was put elsewhere."""
        for source in self._approaches(floats(self._positions[node]), distance):
            _flood.add_edge(self._draft, source, node, int(Travel.WALK))

    def _join_ladder_tops(self) -> None:
        edges = self._draft.edges[: self._draft.counts[_flood.EDGES]]
        for source, target, _ in edges[edges[:, 2] == Travel.CLIMB].tolist():
            if self._positions[target, 2] > self._positions[source, 2]:
                self._join(target, 1.5 * _flood.CELL)

    def _ride(self, lift: Lift) -> bool:
        """Survey onwards from the top of a lift, if the survey has got to its bottom."""
        x, y, _ = lift.box.centre
        z = lift.box.high[2] + self._body.feet
        if not self._approaches((x, y, z), 2 * _flood.CELL):
            return False
        bottom = self._add_reached_node((x, y, z), 2 * _flood.CELL)
        self._geometry.place({lift.model: lift.raised})
        top = self._add_node((x, y, z + lift.rise), lift.model)
        if bottom is not None and top is not None:
            _flood.add_edge(self._draft, bottom, top, int(Travel.RIDE))
            self._flood(lift.model)
        self._geometry.place({lift.model: lift.lowered})
        self._flood()
        return True

    def _add_pad(self, teleporter: Teleporter, exit: int | None) -> int | None:
        pad = self._add_reached_node(teleporter.box.centre, 3 * _flood.CELL)
        if pad is not None and exit is not None:
            _flood.add_edge(self._draft, pad, exit, int(Travel.TELEPORT))
        return pad

    def _crossing(self, sources: Array, targets: Array, boxes: Sequence[Box]) -> Iterator[Array]:
        """For each box, the edges that pass through it."""
        starts, ends = self._positions[sources], self._positions[targets]
        west, east = np.minimum(starts[:, 0], ends[:, 0]), np.maximum(starts[:, 0], ends[:, 0])
        for box in boxes:
            near = np.flatnonzero((east > box.low[0]) & (west < box.high[0]))  # one axis rules out most
            a, b = starts[near], ends[near]
            near = near[((np.maximum(a, b) > box.low) & (np.minimum(a, b) < box.high)).all(axis=1)]
            rows = np.array([box.low + box.high], float)
            yield near[[_motion.touches(rows, floats(starts[edge]), floats(ends[edge])) for edge in near]]

    def _seconds(self, sources: Array, targets: Array, travel: Array, spots: Array) -> Array:
        moves = self._positions[targets] - self._positions[sources]
        pace, extra = np.array([_PACE[way] for way in Travel])[travel].T
        seconds = np.linalg.norm(moves, axis=1) / (pace * self._body.speed) + extra
        for spot, risk in _RISK.items():
            seconds += risk * (spots[targets] & spot != 0)
        ways_on = np.bincount(sources, minlength=len(spots))
        seconds += _BY_A_WALL_SECONDS * (ways_on[targets] < len(_flood.DIRECTIONS))
        falls = np.isin(travel, (Travel.DROP, Travel.HOP, Travel.JUMP, Travel.CROUCH))
        falls &= spots[targets] & Spot.AFLOAT == 0
        seconds += falls * _SECONDS_PER_UNIT_OF_HARD_FALL * np.maximum(0, -moves[:, 2] - self._body.safe_fall)
        for lift in self._site.lifts:
            aboard = _within(self._positions, reach_of(lift.box, self._body).grown(0, 0, 1))
            seconds += aboard[targets] * _ONTO_A_LIFT_SECONDS * np.where(falls, 10, 1)
        return np.asarray(seconds)

    def _locate(self, switch: Switch) -> Switch:
        """Add the nodes from which a switch can be worked."""
        body, positions = self._body, self._positions
        if switch.shot:
            near = np.flatnonzero(np.linalg.norm(positions - switch.box.centre, axis=1) < SHOOTING_RANGE)
            eyes = positions[near] + (0, 0, body.eyes)
            centres = np.broadcast_to(switch.box.centre, eyes.shape)
            parts = self._geometry.cast(eyes, centres, STOPS_SHOTS)[0]
            usable = _within(eyes + parts[:, None] * (centres - eyes), switch.box.grown(1, 1, 1))
            return replace(switch, nodes=tuple(near[usable].tolist()))
        touching = reach_of(switch.box, body).grown(1, 1, 0)
        near = np.flatnonzero(_within(positions, touching.grown(SWITCH_REACH, SWITCH_REACH, 0)))
        nodes = []
        for node in near.tolist():
            at = floats(positions[node])
            aim = switch.box.nearest(at)
            end, fall = _motion.walk(self._geometry.world, body, body.head, at, aim, body.step)
            if fall <= body.step and _within(np.array([end]), touching)[0]:
                nodes.append(node)
        return replace(switch, nodes=tuple(nodes))


def _within(points: Array, box: Box) -> Array:
    return np.asarray(((points >= box.low) & (points <= box.high)).all(axis=1))
