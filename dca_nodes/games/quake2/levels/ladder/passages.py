"""The ways from one room to the next. Each can be taken in both directions, so none is a trap."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from dca_nodes.games.features import Feature
from dca_nodes.games.shapes import Box, Heading

from ..description import HEADROOM, Level

STOREY = 128
GAP = 128  # A running jump steered at 10 Hz clears about 200, and running alone about 110.
LEDGE = 32  # Such a jump rises 33, and can end with a step of 18.
CRAWLWAY = 40


@dataclass
class PassageBuilder:
    level: Level
    box: Box
    """Its open space, from the wall of one room to the wall of the next."""
    heading: Heading
    rise: int
    opener: Feature | None

    def part(self, start: int, end: int, bottom: int, top: int) -> Box:
        """A stretch of the passage, measured ahead of its middle and above its near floor."""
        axis, sign = self.heading.axis, self.heading.sign
        middle = self.box.centre[axis]
        stretch = self.box.spanning(axis, middle + sign * start, middle + sign * end)
        return stretch.spanning(2, self.box.z0 + bottom, self.box.z0 + top)

    def lane(self, box: Box, one_edge: int, other_edge: int) -> Box:
        """A box moved to lie between two offsets from the centre line."""
        across = 1 - self.heading.axis
        middle = self.box.centre[across]
        return box.spanning(across, middle + one_edge, middle + other_edge)

    def raise_floor_from(self, start: int) -> None:
        edge = self.box.centre[self.heading.axis] + self.heading.sign * start
        rest = self.box.spanning(self.heading.axis, edge, self.box.side(self.heading))
        self.level.wall(rest.spanning(2, self.box.z0, self.box.z0 + self.rise))


def _add_nothing(way: PassageBuilder) -> None:
    pass


def _door(way: PassageBuilder) -> None:
    way.level.door(way.part(-8, 8, 0, HEADROOM), way.opener)


def _stairs(way: PassageBuilder) -> None:
    way.level.stairs(way.part(-way.rise, way.rise, 0, way.rise), way.heading)
    way.raise_floor_from(way.rise)


def _ramp(way: PassageBuilder) -> None:
    way.level.ramp(way.part(-144, 144, 0, way.rise), way.heading)
    way.raise_floor_from(144)


def _ledge(way: PassageBuilder) -> None:
    way.raise_floor_from(0)


def _hurdle(way: PassageBuilder) -> None:
    way.level.block(way.part(-16, 16, 0, LEDGE))


def _crawl(way: PassageBuilder) -> None:
    way.level.block(way.part(-48, 48, CRAWLWAY, HEADROOM))


def _lift(way: PassageBuilder) -> None:
    way.level.lift(way.part(-64, 64, 0, way.rise))
    way.raise_floor_from(64)


def _ladder(way: PassageBuilder) -> None:
    way.level.ladder(way.part(0, 8, 0, way.rise), way.heading)
    way.raise_floor_from(8)


def _gap(way: PassageBuilder) -> None:
    """A pit to jump. Whoever falls in takes the side stairs back to the near edge."""
    near_edge = 16
    way.level.room(way.part(near_edge, near_edge + GAP, -80, 0))
    way.level.room(way.lane(way.part(-176, near_edge + 64, 0, HEADROOM), 64, 128))
    way.level.room(way.lane(way.part(-112, near_edge + 64, -80, 0), 64, 128))
    way.level.stairs(way.lane(way.part(-112, 8, -80, 0), 64, 128), way.heading.opposite)


def _leap(way: PassageBuilder) -> None:
    way.level.room(way.part(-GAP // 2, GAP // 2, -96, 0))
    way.level.pool(way.part(-GAP // 2, GAP // 2, -96, -32), "lava")


def _bridge(way: PassageBuilder) -> None:
    """A causeway through lava shallow enough to step out of."""
    way.level.room(way.lane(way.part(-128, 128, -16, HEADROOM + 32), -144, 144))
    way.level.pool(way.lane(way.part(-128, 128, -16, -4), -144, 144), "lava")
    way.level.block(way.lane(way.part(-128, 128, -16, 0), -48, 48))


def _moat(way: PassageBuilder) -> None:
    way.level.room(way.part(-192, 192, -128, 0))
    way.level.pool(way.part(-192, 192, -128, -8))
    way.level.stairs(way.part(-192, -64, -128, 0), way.heading.opposite)
    way.level.stairs(way.part(64, 192, -128, 0), way.heading)


def _dive(way: PassageBuilder) -> None:
    _moat(way)
    way.level.block(way.part(-16, 16, -40, HEADROOM))


class PassageKind(NamedTuple):
    idea: str
    length: int
    """At least."""
    width: int = 128
    build: Callable[[PassageBuilder], None] = _add_nothing
    rise: int = 0
    opened_by: str = ""


TELEPORTER = "teleporter"  # Joins its rooms by pads, with nothing carved between them.
PASSAGES = {
    "arch": PassageKind("rooms", 32),
    "wide": PassageKind("rooms", 32, width=256),
    "corridor": PassageKind("corridors", 256),
    "door": PassageKind("doors", 64, build=_door),
    "barred": PassageKind("buttons", 64, build=_door, opened_by="button"),
    "blue": PassageKind("keys", 128, build=_door, opened_by="blue_key"),
    "red": PassageKind("keys", 128, build=_door, opened_by="red_key"),
    "steps": PassageKind("stairs", 128, build=_stairs, rise=48),
    "stairs": PassageKind("stairs", 288, build=_stairs, rise=STOREY),
    "ramp": PassageKind("ramps", 320, build=_ramp, rise=STOREY),
    "ledge": PassageKind("jumps", 128, build=_ledge, rise=LEDGE),
    "hurdle": PassageKind("jumps", 128, build=_hurdle),
    "gap": PassageKind("gaps", 416, build=_gap),
    "leap": PassageKind("gaps lava", 320, build=_leap),
    "crawl": PassageKind("crouching", 160, width=96, build=_crawl),
    "lift": PassageKind("lifts", 256, build=_lift, rise=STOREY),
    "ladder": PassageKind("ladders", 160, width=96, build=_ladder, rise=STOREY),
    "moat": PassageKind("water", 416, build=_moat),
    "dive": PassageKind("water", 416, build=_dive),
    "bridge": PassageKind("lava", 352, width=96, build=_bridge),
    TELEPORTER: PassageKind("teleporters", 96),
}
