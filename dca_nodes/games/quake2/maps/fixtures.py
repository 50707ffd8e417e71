"""Where a map's doors, buttons, lifts, ladders and teleporters are."""

from collections.abc import Iterator

from dca_nodes.games.bsp.fixtures import MapFixture, fixtures_of_movers
from dca_nodes.games.quake2.maps.bsp import Bsp
from dca_nodes.games.quake2.maps.mechanisms import site_of
from dca_nodes.navigation import Box, Matter
from dca_nodes.navigation.arrays import unpack


def fixtures_of(bsp: Bsp) -> Iterator[MapFixture]:
    site = site_of(bsp)
    yield from fixtures_of_movers(bsp, site)
    solids = bsp.solids()
    ladders = unpack(solids.brushes, "<i4", 4)[:, 2] & Matter.LADDER != 0
    for x0, y0, z0, x1, y1, z1 in unpack(solids.bounds, "<f4", 6)[ladders].tolist():
        yield MapFixture("ladder", Box((x0, y0, z0), (x1, y1, z1)))
    for teleporter in site.teleporters:
        yield MapFixture("teleporter", teleporter.box, teleporter.destination)
