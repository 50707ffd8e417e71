"""The kinds of room, and how things find a place in one.

Obstacles keep two players' widths from each other, from the walls and from the doorways,
so a room's floor stays connected however they fall.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, product
from random import Random
from typing import NamedTuple

from dca_nodes.games.shapes import Box, Heading, Spot

from ..description import HEADROOM, Level
from .passages import CRAWLWAY, LEDGE, STOREY

_CLEARANCE = 32
_MAZE_SQUARE = 160


@dataclass
class RoomBuilder:
    level: Level
    box: Box
    random: Random
    entrances: list[Spot] = field(default_factory=list)
    taken: list[Box] = field(default_factory=list)
    item_spots: list[Spot] = field(default_factory=list)
    """Places made for the first items, such as the top of a dais."""

    @property
    def middle(self) -> Spot:
        return *self.box.centre[:2], self.box.z0

    def slab(self, footprint: Box, bottom: int, top: int) -> Box:
        return footprint.spanning(2, self.box.z0 + bottom, self.box.z0 + top)

    def reserve(self, footprint: Box) -> Box:
        self.taken.append(self.slab(footprint, 0, 1))
        return footprint

    def is_free(self, footprint: Box) -> bool:
        return not any(map(self.slab(footprint, 0, 1).overlaps, self.taken))

    def free_spots(self, radius: int) -> Iterator[Spot]:
        inner = self.box.grown(-radius - 16)
        xs, ys = range(inner.x0, inner.x1 + 1, 32), range(inner.y0, inner.y1 + 1, 32)
        spots = list(product(xs, ys, [inner.z0]))
        self.random.shuffle(spots)
        return (spot for spot in spots if self.is_free(Box.around(spot, radius, 1)))

    def take_spot(self, radius: int, choices: int = 1) -> Spot:
        """Take the free spot that lies farthest from the entrances, out of some random choices."""
        spot = max(islice(self.free_spots(radius), choices), key=self._distance_from_entrances)
        self.reserve(Box.around(spot, radius, 1))
        return spot

    def take_wall_spot(self) -> tuple[Spot, Heading]:
        places = []
        for heading in Heading:
            along = 1 - heading.axis
            for at in range(self.box[along] + 64, self.box[along + 3] - 63, 32):
                wall = self.box.side(heading)
                spot = (wall, at, self.box.z0) if along else (at, wall, self.box.z0)
                if self.is_free(Box.around(spot, 56, 1)):
                    places.append((spot, heading))
        spot, heading = self.random.choice(places)
        self.reserve(Box.around(spot, 56, 1))
        return spot, heading

    def _distance_from_entrances(self, spot: Spot) -> int:
        return min((spot[0] - x) ** 2 + (spot[1] - y) ** 2 for x, y, _ in self.entrances or [self.middle])


def _add_nothing(room: RoomBuilder) -> None:
    pass


def _ell(room: RoomBuilder) -> None:
    """A quarter of the room is rock. The start and the CD go in the two arms."""
    x, y, z = room.middle
    east, north = room.random.choice([(1, 1), (1, -1), (-1, 1), (-1, -1)])
    dx, dy = east * room.box.size(0) // 2, north * room.box.size(1) // 2
    room.level.wall(room.reserve(room.box.spanning(0, x, x + dx).spanning(1, y, y + dy)))
    room.item_spots += (x + dx * 5 // 8, y - dy // 2, z), (x - dx // 2, y + dy * 5 // 8, z)


def _pillars(room: RoomBuilder) -> None:
    inner = room.box.grown(-136)
    columns, rows = (inner.size(axis) // 176 for axis in (0, 1))
    for column, row in product(range(columns + 1), range(rows + 1)):
        x, y = inner.x0 + inner.size(0) * column // columns, inner.y0 + inner.size(1) * row // rows
        pillar = Box.around((x, y, inner.z0), 24, inner.size(2))
        room.level.block(pillar)
        room.reserve(pillar.grown(8))


def _crates(room: RoomBuilder) -> None:
    for _ in range(room.box.size(0) * room.box.size(1) // 50_000):
        radius, height = room.random.choice([(32, 64), (32, 64), (32, 128), (48, 96)])
        if spot := next(room.free_spots(radius + _CLEARANCE + 16), None):
            room.level.crate(Box.around(spot, radius, height))
            room.reserve(Box.around(spot, radius + _CLEARANCE, 1))


def _ring(room: RoomBuilder) -> None:
    room.level.block(room.reserve(room.box.grown(-160)))


def _basin(room: RoomBuilder, liquid: str, depth: int = 16) -> Box:
    basin = room.slab(room.box.grown(-160), -depth, 0)
    room.level.room(basin)
    room.level.pool(room.slab(basin, -depth, -4), liquid)
    room.reserve(basin.grown(_CLEARANCE))
    return basin


def _island(room: RoomBuilder) -> None:
    basin, heading = _basin(room, "lava"), room.random.choice(list(Heading))
    island = room.slab(Box.around(room.middle, 64, 1), -16, 0)
    room.level.block(island)
    room.level.block(island.grown(-16).spanning(heading.axis, island.side(heading), basin.side(heading)))
    room.item_spots.append(room.middle)


def _well(room: RoomBuilder) -> None:
    basin, heading = _basin(room, "water", 128), room.random.choice(list(Heading))
    edge = basin.side(heading)
    room.level.stairs(basin.spanning(heading.axis, edge, edge - heading.sign * 128), heading)
    x, y, _ = basin.spanning(heading.axis, basin.side(heading.opposite), edge - heading.sign * 128).centre
    room.item_spots.append((x, y, basin.z0))


def _platform(room: RoomBuilder, tiers: list[tuple[int, int]]) -> None:
    for radius, height in tiers:
        room.level.block(room.reserve(Box.around(room.middle, radius, height)))
    x, y, z = room.middle
    room.item_spots.append((x, y, z + tiers[-1][1]))


def _cubby(room: RoomBuilder) -> None:
    """A slab hangs so low over the item that only a crouching player reaches it."""
    room.level.block(room.reserve(room.slab(Box.around(room.middle, 80, 1), CRAWLWAY, room.box.size(2))))
    room.item_spots.append(room.middle)


def _loft(room: RoomBuilder) -> None:
    """A deck with room to walk beneath it, and stairs up to it."""
    heading = room.random.choice(list(Heading))
    axis, sign, middle = heading.axis, heading.sign, room.middle[heading.axis]
    strip = Box.around(room.middle, 112, STOREY)
    deck = room.slab(strip.spanning(axis, middle + sign * 32, middle + sign * 192), STOREY - 16, STOREY)
    room.level.block(deck)
    flight = strip.grown(-48).spanning(axis, middle - sign * 192, middle + sign * 32)
    room.level.stairs(room.reserve(flight), heading)
    room.item_spots.append((*deck.centre[:2], deck.z1))


def _maze(room: RoomBuilder) -> None:
    """A random spanning tree of squares. Its dead ends, deepest first, are the spots for items."""
    count = room.box.size(0) // _MAZE_SQUARE + 1

    def floor(square: tuple[int, int]) -> Box:
        x, y = room.box.x0 + _MAZE_SQUARE * square[0], room.box.y0 + _MAZE_SQUARE * square[1]
        return room.box.spanning(0, x, x + 128).spanning(1, y, y + 128)

    x, y, _ = room.entrances[0] if room.entrances else room.box[:3]
    column, row = (x - room.box.x0) // _MAZE_SQUARE, (y - room.box.y0) // _MAZE_SQUARE
    path = [(min(column, count - 1), min(row, count - 1))]
    depths = {path[0]: 0}
    openings = set()
    while path:
        x, y = path[-1]
        beside = [(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)]
        if ways := [way for way in beside if way not in depths and min(way) >= 0 and max(way) < count]:
            way = room.random.choice(ways)
            openings.add((min(path[-1], way), max(path[-1], way)))
            depths[way] = len(path)
            path.append(way)
        else:
            path.pop()
    for x, y in sorted(depths):
        here = floor((x, y))
        for axis, way in enumerate([(x + 1, y), (x, y + 1)]):
            if way in depths and ((x, y), way) not in openings:
                wall = here.grown(32).spanning(axis, here[axis + 3], here[axis + 3] + 32)
                room.level.wall(room.reserve(wall.within(room.box)))
    dead_ends = [square for square in depths if sum(square in opening for opening in openings) == 1]
    for square in sorted(dead_ends, key=lambda square: -depths[square]):
        room.item_spots.append((*floor(square).centre[:2], room.box.z0))


class RoomKind(NamedTuple):
    idea: str
    smallest: int
    largest: int
    """The range of its length and of its breadth."""
    build: Callable[[RoomBuilder], object] = _add_nothing
    scatter: Callable[[RoomBuilder], None] = _add_nothing
    """Adds obstacles once everything that matters has its place."""
    heights: tuple[int, ...] = (160, 192, 224)
    centred_doorways: bool = False


def _maze_kind(squares: int) -> RoomKind:
    size = squares * _MAZE_SQUARE - 32
    return RoomKind("mazes", size, size, _maze, heights=(HEADROOM,), centred_doorways=True)


ROOMS = {
    "closet": RoomKind("rooms", 320, 384),
    "room": RoomKind("rooms", 384, 576),
    "hall": RoomKind("rooms", 640, 768, heights=(224, 256, 288)),
    "ell": RoomKind("rooms", 512, 640, _ell),
    "junction": RoomKind("corridors", 128, 128, heights=(HEADROOM,)),
    "corner": RoomKind("corridors", 128, 128, heights=(HEADROOM,)),
    "pillars": RoomKind("rooms", 512, 704, _pillars, heights=(192, 256)),
    "crates": RoomKind("rooms", 576, 704, scatter=_crates),
    "ring": RoomKind("rooms", 512, 640, _ring),
    "maze3": _maze_kind(3),
    "maze5": _maze_kind(5),
    "maze7": _maze_kind(7),
    "pond": RoomKind("water", 512, 640, partial(_basin, liquid="water")),
    "well": RoomKind("water", 640, 704, _well),
    "lava": RoomKind("lava", 512, 640, partial(_basin, liquid="lava")),
    "island": RoomKind("lava", 704, 768, _island),
    "dais": RoomKind("stairs", 512, 640, partial(_platform, tiers=[(128, 16), (96, 32), (64, 48)])),
    "plinth": RoomKind("jumps", 448, 576, partial(_platform, tiers=[(80, LEDGE)])),
    "cubby": RoomKind("crouching", 448, 576, _cubby),
    "loft": RoomKind("stairs", 640, 768, _loft, heights=(288,)),
}
