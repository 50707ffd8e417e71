"""The surveyor: works out where a player can go in each level, outside any tick."""

import cams
from dca_nodes.errors import BadInput
from dca_nodes.games.quake2.catalogue import ARSENAL, PHYSIQUE
from dca_nodes.games.quake2.maps import read_bsp
from dca_nodes.games.quake2.maps.mechanisms import site_of
from dca_nodes.games.quake2.messages import Level
from dca_nodes.messages import Terrain
from dca_nodes.navigation import Box, Matter, Solids
from dca_nodes.navigation.derivation import survey
from dca_nodes.navigation.site import Site
from dca_nodes.navigation.store import cached_graph


def terrain_of(level: str, map_bytes: bytes) -> Terrain:
    bsp = read_bsp(map_bytes)
    solids = bsp.solids()
    graph = cached_graph(map_bytes, lambda: survey(solids, site_of(bsp), PHYSIQUE))
    return Terrain(level, graph, solids, ARSENAL)


class Surveyor(cams.Agent):
    patience = 120.0

    @classmethod
    def prepare(cls) -> None:
        """Compile the survey, or load it compiled."""
        floor = Box((-64.0, -64.0, -32.0), (64.0, 64.0, -24.0))
        survey(Solids.of_boxes([(floor, Matter.SOLID)]), Site(entrances=[(0.0, 0.0, 0.0)]))

    @cams.on(Level, needed=True)
    def survey(self, level: Level) -> Terrain:
        name = level.entered.map_name
        try:
            terrain = terrain_of(level.id, level.entered.bsp)
        except BadInput as error:
            raise cams.Fatal(f"cannot survey the server's map {name!r}: {error}") from None
        self.status = f"{name}: {terrain.graph.node_count:,} nodes, {terrain.graph.edge_count:,} edges"
        return terrain
