"""Reading OpenArena's maps (IBSP 46), shipped or in a user's .pk3 file."""

from dca_nodes.games.bsp.fixtures import MapFixture
from dca_nodes.games.openarena.maps.bsp import Bsp, read_bsp
from dca_nodes.games.openarena.maps.features import features_of, fixtures_of
from dca_nodes.games.openarena.maps.pk3 import MapFile, find_map, load_map, map_id, shipped_maps

__all__ = ["Bsp", "MapFile", "MapFixture", "features_of", "find_map", "fixtures_of", "load_map", "map_id"]
__all__ += ["read_bsp", "shipped_maps"]
