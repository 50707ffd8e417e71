"""Where a map's doors, buttons, lifts, ladders and teleporters are."""

from collections.abc import Iterator
from typing import NamedTuple

from dca_nodes.games.quake2.maps.bsp import Bsp
from dca_nodes.games.quake2.maps.mechanisms import site_of
from dca_nodes.messages import FixtureKind
from dca_nodes.navigation import Box, Matter, Point
from dca_nodes.navigation.arrays import unpack


class Fitting(NamedTuple):
    kind: FixtureKind
    box: Box
    leads_to: Point | None = None
    looks_like_a_wall: bool = False


def fittings_of(bsp: Bsp) -> Iterator[Fitting]:
    site = site_of(bsp)
    for gate in site.gates:
        yield Fitting("door", gate.box, looks_like_a_wall=None in gate.opened.values())
    for button in bsp.find_with_models("func_button"):
        yield Fitting("button", bsp.box_of(button))
    for lift in site.lifts:
        (x0, y0, _), (x1, y1, top) = lift.box.low, lift.box.high
        yield Fitting("lift", Box((x0, y0, top), (x1, y1, top + lift.rise)))
    solids = bsp.solids()
    ladders = unpack(solids.brushes, "<i4", 4)[:, 2] & Matter.LADDER != 0
    for x0, y0, z0, x1, y1, z1 in unpack(solids.bounds, "<f4", 6)[ladders].tolist():
        yield Fitting("ladder", Box((x0, y0, z0), (x1, y1, z1)))
    for teleporter in site.teleporters:
        yield Fitting("teleporter", teleporter.box, teleporter.destination)
