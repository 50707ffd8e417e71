"""Short-term memory of the floor plan: where the player's own sensors have reached, and where it has walked.

It is only ever read along straight lines from the player. Nothing searches it for a way.
"""

import math

import msgspec
import numpy as np
from numpy.typing import NDArray

from dca_nodes.learning.bpnn.paper import Floats as Floats
from dca_nodes.messages import FLOOR_PROBES, RANGE_BEARINGS, SENSOR_REACH, Percept, Player

DIRECTIONS = 24
BEARINGS = np.arange(DIRECTIONS) * (360 / DIRECTIONS)
RADIANS = np.radians(BEARINGS)

CELL = 16
SIDE = 512
"""In cells. A level that is larger wraps round."""
FOOTPRINT = 48
HALF_BODY = 14
FADES_EVERY = 10.0
FADES_TO = 0.85
SAME_HEIGHT = 10.0
THROUGH_THE_UNKNOWN = 0.75
"""How much of a line of sight gets past a cell that no ray has crossed."""
LEDGE_DEPTH = 24.0
"""A wall is something to climb if the high ray gets this much further than the low one."""
BANDS = (0, 64, 160, 320, 640)

Points = NDArray[np.complex128]
"""On the floor plan, as x + iy: multiplying by a unit number turns them."""

_WALL_HEIGHT, _LOOKS, _VISITS, _VISITED_AT, _HAZARD, _LEDGE = range(6)
_NEVER = -1e6
_BLANK = np.array([_NEVER, 0, 0, _NEVER, 0, 0], np.float32)


def _units(degrees: object) -> Points:
    return np.asarray(np.exp(1j * np.radians(np.asarray(degrees, float))))


def _disc(radius: float) -> Points:
    steps = np.arange(-radius, radius + 1, CELL)
    square = (steps[:, None] + 1j * steps).ravel()
    return np.asarray(square[abs(square) <= radius + CELL / 2])


_RAYS = _units(RANGE_BEARINGS)
_ALONG_A_RAY = np.arange(0, SENSOR_REACH, CELL)
_RAY_POINTS = _RAYS[:, None] * _ALONG_A_RAY
_INTO_A_WALL = np.array([4.0, 14.0])
_PROBES = np.array([distance * _units(bearing) for bearing, distance in FLOOR_PROBES])
_UNDERFOOT, _SPOT = _disc(FOOTPRINT), _disc(CELL)

_DISTANCES = np.arange(CELL, BANDS[-1] + 1, CELL)
_LINES = _units(BEARINGS)[:, None] * _DISTANCES
_FLANKS = _units(BEARINGS)[:, None, None] * (_DISTANCES[:6, None] + np.array([1j, -1j]) * HALF_BODY)
_IN_BAND = (_DISTANCES[:, None] > BANDS[:-1]) & (_DISTANCES[:, None] <= BANDS[1:])
_BAND_MEANS = (_IN_BAND / _IN_BAND.sum(0)).astype(np.float32)


class PackedCells(msgspec.Struct):
    """The cells that are not blank."""

    cells: bytes
    values: bytes
    faded_at: float


class Surroundings:
    def __init__(self, packed: PackedCells | None = None) -> None:
        self._plan = np.tile(_BLANK, (SIDE * SIDE, 1))
        self._touched = np.zeros(SIDE * SIDE, bool)
        self._faded_at = packed.faded_at if packed else 0.0
        if packed:
            cells = np.frombuffer(packed.cells, "<u4")
            self._plan[cells] = np.frombuffer(packed.values, "<f4").reshape(-1, len(_BLANK))
            self._touched[cells] = True

    def pack(self) -> PackedCells:
        cells = np.flatnonzero(self._touched)
        values = self._plan[cells].astype("<f4")
        return PackedCells(cells.astype("<u4").tobytes(), values.tobytes(), self._faded_at)

    def note(self, now: Percept) -> None:
        me, plan = now.me, self._plan
        if now.time > self._faded_at + FADES_EVERY:
            self._faded_at = now.time
            plan[self._touched, _LOOKS : _VISITS + 1] *= FADES_TO

        ranges, height = np.array(now.ranges), me.position[2]
        crossed = self._touch(me, _RAY_POINTS[ranges[:, None] - 2 > _ALONG_A_RAY])
        plan[crossed, _LOOKS] += 1
        plan[crossed, _WALL_HEIGHT] = np.minimum(plan[crossed, _WALL_HEIGHT], height - 2 * SAME_HEIGHT)
        struck = self._touch(me, (_RAYS[:, None] * (ranges[:, None] + _INTO_A_WALL))[ranges < SENSOR_REACH])
        plan[struck, _WALL_HEIGHT] = np.maximum(plan[struck, _WALL_HEIGHT], height)

        underfoot = self._touch(me, _UNDERFOOT)
        plan[underfoot, _VISITS] += 1
        plan[underfoot, _VISITED_AT] = now.time
        if any(now.hazards):
            plan[self._touch(me, _PROBES[list(now.hazards), None] + _SPOT), _HAZARD] = 1
        if now.range_above > ranges[0] + LEDGE_DEPTH:
            plan[self._touch(me, ranges[0] + _SPOT), _LEDGE] = 1

    def read(self, now: Percept) -> list[Floats]:
        """Numbers from about -1 to 1. Each array has one for each of `BEARINGS`."""
        me = now.me
        lowest_wall = me.position[2] - SAME_HEIGHT
        along_lines = self._plan.take(_cells(me, _LINES), 0)
        wall_height, looks, visits, visited_at, hazard, ledge = along_lines.transpose(2, 0, 1)
        clear = wall_height < lowest_wall
        sight = np.cumprod(np.where(looks + visits > 0, 1, np.float32(THROUGH_THE_UNKNOWN)) * clear, axis=1)
        age = np.maximum(now.time - visited_at, 0)
        flanks = self._plan[_cells(me, _FLANKS), _WALL_HEIGHT].max(2) < lowest_wall

        def against_the_rest(values: Floats) -> Floats:
            """Stays informative when everything in sight has been visited many times."""
            means = (values * sight).sum(1) / (sight.sum(1) + 0.5)
            return np.asarray(means - means.mean())

        untrodden, unlooked, stale = np.exp(-visits / 3), np.exp(-looks / 4), 1 - np.exp(-age / 8)
        by_band = np.stack([sight, sight * untrodden, sight * unlooked, sight * stale]) @ _BAND_MEANS
        return [
            *by_band.transpose(0, 2, 1).reshape(-1, DIRECTIONS),
            *((sight * hazard) @ _BAND_MEANS[:, :2]).T,
            (sight * ledge).max(1),
            np.sqrt(np.minimum.accumulate(clear, axis=1).mean(1)),
            np.minimum.accumulate(flanks & clear[:, : flanks.shape[1]], axis=1).mean(1),
            against_the_rest(np.log1p(visits)),
            np.asarray(against_the_rest(np.log1p(np.minimum(age, 120))) / 2),
        ]

    def visits_here(self, me: Player) -> float:
        return float(self._plan[_cells(me, np.zeros(1, complex))[0], _VISITS])

    def _touch(self, me: Player, offsets: Points) -> NDArray[np.int64]:
        cells = _cells(me, offsets)
        self._touched[cells] = True
        return cells


def _cells(me: Player, offsets: Points) -> NDArray[np.int64]:
    """The cells at offsets from the player, whose x is straight ahead."""
    yaw = math.radians(me.yaw)
    points = offsets * (complex(math.cos(yaw), math.sin(yaw)) / CELL) + complex(*me.position[:2]) / CELL
    column, row = np.floor(points.real).astype(np.int64), np.floor(points.imag).astype(np.int64)
    return np.asarray((column & SIDE - 1) * SIDE + (row & SIDE - 1))
