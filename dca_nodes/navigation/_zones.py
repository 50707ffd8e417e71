"""Boxes of the level, as the positions at which a body touches them."""

import math
from collections.abc import Sequence

import numpy as np

from dca_nodes.messages import Physique
from dca_nodes.messages.base import Point
from dca_nodes.messages.graph import Zone
from dca_nodes.messages.solids import Box
from dca_nodes.navigation._tracing import CUTS, World
from dca_nodes.navigation.arrays import Array

THROW_TOLERANCE, THROW_REACH = 130.0, 112.0  # of velocity and place: a frame or two may have passed


def reach_of(box: Box, body: Physique) -> Box:
    """The positions at which a standing body touches `box`."""
    (x0, y0, z0), (x1, y1, z1) = box.low, box.high
    return Box(
        (x0 - body.radius, y0 - body.radius, z0 - body.head),
        (x1 + body.radius, y1 + body.radius, z1 + body.feet),
    )


def within(points: Array, box: Box) -> Array:
    return np.asarray(((points >= box.low) & (points <= box.high)).all(axis=1))


def has_thrown(zone: Zone, position: Point, velocity: Point) -> bool:
    """Whether a pad or a teleporter has just acted on a body."""
    if math.dist(velocity, zone.push) > min(THROW_TOLERANCE, math.hypot(*zone.push) / 3):
        return False
    return math.dist(position, zone.exit or zone.box.nearest(position)) < THROW_REACH


def with_zones(world: World, zones: Sequence[Zone], body: Physique) -> World:
    """The same world, whose models still move with its geometry's."""
    rows = np.zeros((len(zones), CUTS + 4 * max((len(it.cuts) for it in zones), default=0)))
    half, centre = (body.radius, body.radius, (body.head + body.feet) / 2), (body.head - body.feet) / 2
    for row, zone in zip(rows, zones, strict=True):
        reach, cuts = reach_of(zone.box, body), np.array(zone.cuts, float).reshape(-1, 4)
        cuts[:, 3] += abs(cuts[:, :3]) @ half - cuts[:, 2] * centre
        row[:CUTS] = (*reach.low, *reach.high, zone.effect, *zone.push, *(zone.exit or (np.nan,) * 3))
        row[CUTS : CUTS + cuts.size] = cuts.ravel()
    return world._replace(zones=rows)
