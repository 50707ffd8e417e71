"""Trains: movers that go from corner to corner of a path, or to the floor that a button names."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator

from dca_nodes.games.bsp.entities import BspEntity, EntityMap
from dca_nodes.games.bsp.ways import CRUSHING_DAMAGE, crusher, swept
from dca_nodes.games.bsp.wiring import Wiring
from dca_nodes.messages.graph import Switch, Zone
from dca_nodes.navigation import Pose
from dca_nodes.navigation.site import Ride, Stop

MAX_CORNERS = 64  # of one train; the rest of its path is not used
MAX_FLOORS = 8  # of one lift, likewise

# Bits of spawnflags.
_STARTS_ON, _TOGGLES, _STOPS_IF_BLOCKED = 1, 2, 4
_TELEPORTS = 1  # of a corner


class Train:
    def __init__(self, bsp: EntityMap, train: BspEntity, wiring: Wiring, by_origin: bool = False) -> None:
        """A corner marks the train's lowest corner, as the server pads it, or `by_origin` its origin."""
        self._by_origin = by_origin
        self._train, self._wiring, self._model = train, wiring, train.model or 0
        self._bounds, self._speed = bsp.bounds(self._model), abs(train.number("speed", 100))
        self._switches = wiring.switches(train)
        self._runs = bool(train.flags & _STARTS_ON or not train.get("targetname"))
        self._corners: list[BspEntity] = []  # It ends with a repeat if the path is a loop.
        corner, is_loop = wiring.target(train), False
        while corner is not None and not is_loop and len(self._corners) < MAX_CORNERS:
            is_loop = corner in self._corners
            self._corners.append(corner)
            corner = wiring.target(corner)
        self._rides = list(self._floor_rides()) or list(self._path_rides())

    @property
    def resting(self) -> dict[int, Pose | None]:
        """One that is always on the move is nowhere until it is seen."""
        if self._runs and self._rides:
            return {self._model: None}
        return {self._model: self._pose_at(self._corners[0])} if self._corners else {}

    def rides(self) -> list[Ride]:
        return self._rides

    def zones(self) -> Iterator[Zone]:
        if self._train.flags & _STOPS_IF_BLOCKED or self._train.number("dmg", 100) < CRUSHING_DAMAGE:
            return
        ways = (sorted((it.start.pose.offset, it.end.pose.offset)) for it in self._rides)
        for start, end in dict.fromkeys(map(tuple, ways)):
            yield from map(crusher, swept(self._bounds, start, end))

    def _pose_at(self, corner: BspEntity) -> Pose:
        if self._by_origin:
            return Pose(corner.origin)
        x, y, z = (at - low + 1 for at, low in zip(corner.origin, self._bounds.low, strict=True))
        return Pose((x, y, z))

    def _seconds(self, start: BspEntity, end: BspEntity) -> float:
        return math.dist(start.origin, end.origin) / self._speed

    def _path_rides(self) -> Iterator[Ride]:
        if not (self._runs or self._switches or self._wiring.fires_by_itself(self._train)):
            return
        legs = list(itertools.pairwise(self._corners))
        round_trip = sum(self._seconds(start, end) + max(0, end.number("wait")) for start, end in legs)
        halts = any(corner.number("wait") < 0 for corner in self._corners)
        calls = self._switches if halts or not self._runs else ()

        def stop(corner: BspEntity) -> Stop:
            return Stop(self._model, self._pose_at(corner), round_trip, calls, once=not halts)

        for index, (start, end) in enumerate(legs):
            if not end.flags & _TELEPORTS:
                waits = start.number("wait") < 0 or (index == 0 and not self._runs)
                seconds = self._seconds(start, end) + max(0, start.number("wait"))
                yield Ride(stop(start), stop(end), seconds, self._switches if waits else ())
            if end.number("wait") < 0 and not self._train.flags & _TOGGLES:
                return

    def _floor_rides(self) -> Iterator[Ride]:
        """As a lift with floors: each button names, through a `trigger_elevator`, the corner to go to."""
        floors: dict[str, list[Switch]] = defaultdict(list)
        corners: dict[str, BspEntity] = {it["targetname"].lower(): it for it in self._corners[:1]}
        for elevator in self._wiring.causes(self._train, "trigger_elevator"):
            for button, switch in self._wiring.controls(elevator):
                corner = self._wiring.target(button, "pathtarget")
                if corner and len(corners) < MAX_FLOORS:
                    corners[name := corner["targetname"].lower()] = corner
                    floors[name].append(switch)
        trips = {(a, b): self._seconds(corners[a], corners[b]) for a, b in itertools.permutations(corners, 2)}
        longest = max(trips.values(), default=0.0)
        stops = {
            name: Stop(self._model, self._pose_at(it), longest, tuple(floors[name]))
            for name, it in corners.items()
        }
        for (start, end), seconds in trips.items():
            if floors[end]:
                yield Ride(stops[start], stops[end], seconds, tuple(floors[end]))
