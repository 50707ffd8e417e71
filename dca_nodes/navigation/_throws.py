"""Where a zone that throws can take a body. Each flight ends on the ground, or in the next such zone."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from dca_nodes.angles import ahead_of
from dca_nodes.messages import Physique
from dca_nodes.messages.base import ZERO, Point
from dca_nodes.messages.graph import Zone
from dca_nodes.navigation import _flood
from dca_nodes.navigation._flight import Landing, Steering, fly
from dca_nodes.navigation._launch import LATE_STARTS, hits, starts_near, ways_to
from dca_nodes.navigation._motion import THROWS, zone_met
from dca_nodes.navigation._tracing import World
from dca_nodes.navigation.geometry import floats

# Shares of the body's control: those with which landings are sought, and that with which one must be hit.
SWERVES, AIMING_EFFORT = (0.2, 0.45, 0.7), 0.85
LANDING_SPACING = (128.0, 128.0, 32.0)  # A place gets one flight to each block of this size.
TRIES_IN_A_BLOCK = 3
SEARCH_SPACING = 100.0  # A place this near to another on its pad tries only the landings of that one.


class Throws:
    def __init__(self, draft: _flood.Draft, world: World, body: Physique, zones: Sequence[Zone]) -> None:
        self._draft, self._world, self._body, self._zones = draft, world, body, zones
        self._searched: dict[object, dict[Point, dict[int, Landing]]] = defaultdict(dict)

    def flights_from(self, at: Point) -> dict[int, Landing]:
        """The nodes that a body can steer to from a place in a zone. They are made if need be."""
        zone = self._zones[zone_met(self._world, at, at, THROWS)]
        searched = self._searched[zone.push, zone.exit]
        for place, flights in searched.items():
            if zone.exit:
                return flights
            nodes = flights if math.dist(place, at) < SEARCH_SPACING else ()
            if found := {node: it for node in nodes if (it := self._aimed_at(node, [at]))}:
                return found
        searched[at] = self._search([at] if zone.exit else starts_near(self._world, self._body, at))
        return searched[at]

    def _search(self, starts: list[Point]) -> dict[int, Landing]:
        body, flights, tries = self._body, {}, Counter[tuple[int, ...]]()
        for at in self._landings(starts[0]):
            block = tuple(round(part / size) for part, size in zip(at, LANDING_SPACING, strict=True))
            tries[block] += 1
            if tries[block] > TRIES_IN_A_BLOCK:
                continue
            node = _flood.node_at(self._draft, self._world, body, body.head, at, 0)
            if node >= 0 and (flight := self._aimed_at(node, starts)):
                flights[node], tries[block] = flight, TRIES_IN_A_BLOCK
        return flights

    def _landings(self, start: Point) -> Iterator[Point]:
        swerves = itertools.product(LATE_STARTS, SWERVES, range(0, 360, 45))
        ways = (Steering(ahead_of(start, 1e5, yaw), effort, below=late) for late, effort, yaw in swerves)
        flights = (self._fly(start, it) for it in (Steering(), *ways))
        return (it.at for it in flights if it.damage < math.inf)

    def _aimed_at(self, node: int, starts: list[Point]) -> Landing | None:
        """The worst flight to a node, if it is hit from each of the starts."""
        aim, found = floats(self._draft.positions[node]), []
        for start in starts:
            flights = (self._fly(start, it) for it in ways_to(aim, AIMING_EFFORT))
            if (hit := next((it for it in flights if hits(self._world, it, aim)), None)) is None:
                return None
            found.append(hit)
        return max(found, key=lambda it: it.damage)

    def _fly(self, start: Point, steering: Steering) -> Landing:
        steering = steering._replace(until_thrown=True, pad=start)
        return fly(self._world, self._body, self._body.head, start, ZERO, steering)
