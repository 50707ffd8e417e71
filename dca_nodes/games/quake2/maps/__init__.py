"""Reading Quake II maps (IBSP 38), loose or in a pak."""

# isort: skip_file
from dca_nodes.games.quake2.maps.bsp import Bsp, read_bsp
from dca_nodes.games.quake2.maps.entities import Entity as Entity
from dca_nodes.games.quake2.maps.pak import load_map, maps_in_pak as maps_in_pak
from dca_nodes.games.quake2.protocol.download import MAX_MAP_BYTES as MAX_MAP_BYTES

# The public names. Those imported `as` themselves are for this project's own use.
__all__ = ["Bsp", "load_map", "read_bsp"]
