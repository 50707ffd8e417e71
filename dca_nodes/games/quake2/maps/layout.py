"""The layout of a map file, IBSP or the extended QBSP, for both the reader and the writer."""

import struct

from dca_nodes.games.bsp.lumps import (
    MAX_BRUSHES_READ,
    MAX_ENTITY_BYTES,
    MAX_MODELS,
    MAX_RECORDS,
    Lump,
    packed,
)

VERSION = 38
LUMP_COUNT = 19
HEADER = struct.Struct(f"<4si{2 * LUMP_COUNT}i")
"""IBSP or QBSP, the version, and then the offset and length of each lump."""
MAX_BRUSHES = 8192
"""What the original game loads, and so what the writer may make."""

# Bits of a texinfo's flags.
SKY, LIQUID, ONE_THIRD_OPAQUE, TWO_THIRDS_OPAQUE, UNDRAWN = 0x4, 0x8, 0x10, 0x20, 0x80


LUMPS = {
    "entity_bytes": Lump(0, ":B", MAX_ENTITY_BYTES),
    "planes": Lump(1, "normal:3f distance:f type:i"),
    "vertices": Lump(2, "position:3f"),
    "nodes": Lump(4, "plane:i children:2i box:6h first_face:H faces:H"),
    "texinfo": Lump(5, "axes:8f flags:i value:i name:32s next:i"),
    "faces": Lump(6, "plane:H side:h first_edge:i edges:H texinfo:H styles:4B light:i"),
    "leaves": Lump(8, "contents:i cluster:h area:h box:6h first_face:H faces:H first_brush:H brushes:H"),
    "leaf_faces": Lump(9, ":H"),
    "leaf_brushes": Lump(10, ":H"),
    "edges": Lump(11, "vertices:2H"),
    "face_edges": Lump(12, ":i", 4 * MAX_RECORDS),
    "models": Lump(13, "low:3f high:3f origin:3f head:i first_face:i faces:i", MAX_MODELS),
    "brushes": Lump(14, "first_side:i sides:i contents:i", MAX_BRUSHES_READ),
    "sides": Lump(15, "plane:H texinfo:h"),
}
EXTENDED_LUMPS = LUMPS | {
    "nodes": Lump(4, "plane:i children:2i box:6f first_face:I faces:I"),
    "faces": Lump(6, "plane:I side:i first_edge:i edges:I texinfo:I styles:4B light:i"),
    "leaves": Lump(8, "contents:i cluster:i area:i box:6f first_face:I faces:I first_brush:I brushes:I"),
    "leaf_faces": Lump(9, ":I"),
    "leaf_brushes": Lump(10, ":I"),
    "edges": Lump(11, "vertices:2I"),
    "sides": Lump(15, "plane:I texinfo:i"),
}
FORMATS = {b"IBSP": LUMPS, b"QBSP": EXTENDED_LUMPS}
VISIBILITY, LIGHTING, AREAS = 3, 7, 17  # The numbers of lumps that only the game reads.


def pack_file(mark: bytes, lumps: dict[int, bytes]) -> bytes:
    """The file of the format `mark` with these lumps, by number. The others are empty."""
    return packed(mark, VERSION, [lumps.get(number, b"") for number in range(LUMP_COUNT)])
