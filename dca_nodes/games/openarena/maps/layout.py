"""The layout of a Quake III map file."""

import struct

from dca_nodes.games.bsp.lumps import MAX_BRUSHES_READ, MAX_ENTITY_BYTES, MAX_MODELS, MAX_RECORDS, Lump

MARK, VERSION = b"IBSP", 46
HEADER = struct.Struct("<4si34i")
MAX_MAP_FILE_BYTES = 128 * 2**20

LUMPS = {
    "entity_bytes": Lump(0, ":B", MAX_ENTITY_BYTES),
    "shaders": Lump(1, "name:64s flags:I contents:I", 2**16),
    "planes": Lump(2, "normal:3f distance:f"),
    "nodes": Lump(3, "fields:9i"),
    "leaves": Lump(4, "fields:12i"),
    "leaf_surfaces": Lump(5, ":i"),
    "leaf_brushes": Lump(6, ":i"),
    "models": Lump(7, "low:3f high:3f first_surface:i surfaces:i first_brush:i brushes:i", MAX_MODELS),
    "brushes": Lump(8, "first_side:i sides:i shader:i", MAX_BRUSHES_READ),
    "sides": Lump(9, "plane:i shader:i"),
    "vertices": Lump(10, "position:3f places:4f normal:3f colour:4B"),
    "corners": Lump(11, ":i", 4 * MAX_RECORDS),
    "fogs": Lump(12, "name:64s brush:i side:i"),
    "surfaces": Lump(
        13, "shader:i fog:i kind:i first_vertex:i vertices:i first_corner:i corners:i light:17i size:2i"
    ),
}
UNREAD_LUMPS = 3  # They come last: the lightmaps, the light grid and visibility.

# Kinds of surface.
FACE, PATCH, SOUP = 1, 2, 3
# Bits of a shader's contents, and of its flags.
SOLID, LAVA, SLIME, WATER, FOG, PLAYER_CLIP, TRANSLUCENT = 1, 8, 16, 32, 64, 0x10000, 0x20000000
SKY, UNDRAWN = 0x4, 0x80
