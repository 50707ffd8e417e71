"""Reading Quake II maps (IBSP 38), loose or in a pak."""

from dca_nodes.games.quake2.maps.bsp import MAX_MAP_BYTES, Bsp, read_bsp
from dca_nodes.games.quake2.maps.entities import Entity
from dca_nodes.games.quake2.maps.pak import load_map, maps_in_pak

__all__ = ["MAX_MAP_BYTES", "Bsp", "Entity", "load_map", "maps_in_pak", "read_bsp"]
