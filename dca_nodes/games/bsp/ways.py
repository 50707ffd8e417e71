"""The direction in which a mover goes, and the space that it passes through."""

import itertools
from collections.abc import Iterator

import numpy as np

from dca_nodes.angles import direction
from dca_nodes.games.bsp.entities import BspEntity
from dca_nodes.messages.graph import Effect, Zone
from dca_nodes.navigation import Box, Point

CRUSHING_DAMAGE = 10
"""A mover that does this much at a time to a player in its way is kept clear of. Most do 2."""
_STRIDE, _MOST_STRIDES = 48, 16  # by which a slanting way is covered with boxes


def crusher(way: Box) -> Zone:
    """A body that is right beside the mover, or on it, is not in its way."""
    return Zone(way.grown(-1, -1, -1), Effect.CRUSHES)


def swept(box: Box, start: Point, end: Point) -> Iterator[Box]:
    """Boxes that cover the way of one that moves from one offset to another."""
    aside = sorted(abs(one - other) for one, other in zip(start, end, strict=True))[1]
    offsets = np.linspace(start, end, 1 + min(_MOST_STRIDES, 1 + int(aside / _STRIDE))).tolist()
    return map(Box.around_all, itertools.pairwise(map(box.moved, offsets)))


def heading_of(entity: BspEntity) -> Point:
    """The unit direction in which it moves or pushes."""
    pitch, yaw, _ = angles_of(entity)
    return {-1.0: (0.0, 0.0, 1.0), -2.0: (0.0, 0.0, -1.0)}.get(yaw) or direction(yaw, -pitch)


def angles_of(entity: BspEntity) -> Point:
    return entity.vector("angles") if "angles" in entity else (0.0, entity.number("angle"), 0.0)
