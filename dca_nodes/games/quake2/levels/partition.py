"""Turns overlapping boxes into a binary space partition.

The world starts as solid rock, and each fill paints over what came before it. Space is cut along
the sides of the fills until every cell has a single content. A cell in a ramp is cut once more,
along the slope.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import IntEnum

from dca_nodes.games.shapes import Box, Heading, Plane, Point, Polygon, clip, enclosing, rectangle

_OUTER_WALL = 32


class Contents(IntEnum):
    """What fills a cell, by the game's own flags."""

    AIR = 0
    SOLID = 1
    LAVA = 8
    SLIME = 16
    WATER = 32
    LADDER = 0x20000001


@dataclass(frozen=True, slots=True)
class Fill:
    box: Box
    contents: Contents
    texture: str = ""
    """Left empty, a solid looks like the floor, wall or ceiling of the room that it borders."""
    style: str = ""
    rises: Heading | None = None
    """Makes the box a ramp: solid below its diagonal and air above."""
    gate: str = ""
    """The feature, such as a door, that a player touches in passing through."""

    @property
    def slope(self) -> Plane:
        assert self.rises is not None
        run, rise = self.box.size(self.rises.axis), self.box.size(2)
        length = math.sqrt(run * run + rise * rise)
        level, up = -self.rises.sign * rise / length, run / length
        normal = (level, 0.0, up) if self.rises.axis == 0 else (0.0, level, up)
        return Plane(normal, level * self.box.side(self.rises) + up * self.box.z1)


@dataclass(eq=False, slots=True)
class Cell:
    box: Box
    fill: Fill
    bound: Plane | None = None
    """In a ramp, the cell is only the part of its box in front of this plane."""
    solid: bool = field(init=False)

    def __post_init__(self) -> None:
        self.solid = bool(self.fill.contents & Contents.SOLID)


@dataclass(eq=False, slots=True)
class Split:
    box: Box
    plane: Plane
    axis: int | None
    """None for a slope."""
    front: "Split | Cell"
    back: "Split | Cell"


Contact = tuple[Split, Cell, Cell, Polygon]
"""A split, the cells in front of and behind it, and where they meet, clockwise as seen from the front."""


class Partition:
    def __init__(self, fills: list[Fill]) -> None:
        world = enclosing([fill.box for fill in fills]).grown(_OUTER_WALL, _OUTER_WALL)
        # A ramp stays one brush, so nothing may paint over it.
        ramps_last = sorted(fills, key=lambda fill: fill.rises is not None)
        self.root = _divide(world, Fill(world, Contents.SOLID), ramps_last)
        self.cells: list[Cell] = []
        self.splits: list[Split] = []
        """Parents first."""
        waiting = [self.root]
        while waiting:
            node = waiting.pop()
            if isinstance(node, Cell):
                self.cells.append(node)
            else:
                self.splits.append(node)
                waiting += node.back, node.front
        self.contacts = [contact for split in self.splits for contact in _contacts(split)]
        """Only those with an open cell on either side."""

    def cell_at(self, point: Point) -> Cell:
        node = self.root
        while isinstance(node, Split):
            node = node.front if node.plane.height_of(point) >= 0 else node.back
        return node


def _divide(box: Box, base: Fill, fills: list[Fill]) -> Split | Cell:
    x0, y0, z0, x1, y1, z1 = box
    for index in reversed(range(len(fills))):
        a0, b0, c0, a1, b1, c1 = fills[index].box
        if a0 <= x0 and b0 <= y0 and c0 <= z0 and a1 >= x1 and b1 >= y1 and c1 >= z1:
            base, fills = fills[index], fills[index + 1 :]
            break
    if not fills:
        if base.rises is None:
            return Cell(box, base)
        air = replace(base, contents=Contents.AIR, rises=None)
        return Split(box, base.slope, None, Cell(box, air, base.slope), Cell(box, base, base.slope.flipped))
    axis, at = _best_cut(box, fills)
    front = _divide(box.spanning(axis, at, box[axis + 3]), base, [f for f in fills if f.box[axis + 3] > at])
    back = _divide(box.spanning(axis, box[axis], at), base, [f for f in fills if f.box[axis] < at])
    return Split(box, Plane.across(axis, at), axis, front, back)


def _best_cut(box: Box, fills: list[Fill]) -> tuple[int, int]:
    """The side of a fill that cuts through few others and halves the rest, for a small and shallow tree."""
    cuts = []
    for axis in range(3):
        lows = sorted([fill.box[axis] for fill in fills])
        highs = sorted([fill.box[axis + 3] for fill in fills])
        for at in {*lows, *highs}:
            if box[axis] < at < box[axis + 3]:
                behind, ahead = bisect_right(highs, at), len(fills) - bisect_left(lows, at)
                severed = len(fills) - behind - ahead
                cuts.append((3 * severed + abs(behind - ahead), axis, at))
    return min(cuts)[1:]


def _contacts(split: Split) -> Iterator[Contact]:
    if split.axis is None:
        assert isinstance(split.front, Cell) and isinstance(split.back, Cell)
        if polygon := _slope_within(split.box, split.plane):
            yield split, split.front, split.back, polygon
        return
    axis, at = split.axis, int(split.plane.distance)
    for front in _bordering(split.front, axis, at, split.box):
        for back in _bordering(split.back, axis, at, front.box):
            if front.solid and back.solid:
                continue
            polygon = rectangle(front.box.within(back.box), axis, at)
            for bound in front.bound, back.bound:
                if bound:
                    polygon = clip(polygon, bound)
            if polygon:
                yield split, front, back, polygon


def _bordering(tree: Split | Cell, axis: int, at: int, window: Box) -> list[Cell]:
    """The cells of a tree that lie against the plane which bounds it, within a window on that plane."""
    found, waiting = [], [tree]
    while waiting:
        node = waiting.pop()
        if isinstance(node, Cell):
            found.append(node)
        elif node.axis == axis:
            waiting.append(node.front if node.plane.distance < at else node.back)
        else:
            if node.axis is None or window[node.axis + 3] > node.plane.distance:
                waiting.append(node.front)
            if node.axis is None or window[node.axis] < node.plane.distance:
                waiting.append(node.back)
    return found


def _slope_within(box: Box, slope: Plane) -> Polygon:
    polygon = [
        (x, y, round(-slope.height_of((x, y, 0)) / slope.normal[2], 3)) for x, y, _ in rectangle(box, 2, 0)
    ]
    return clip(clip(polygon, Plane.across(2, box.z0)), Plane.across(2, box.z1).flipped)
