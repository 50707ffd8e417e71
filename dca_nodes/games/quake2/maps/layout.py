"""The layout of an IBSP 38 file, for both the reader and the writer."""

import struct
from typing import Any

import numpy as np

VERSION = 38
LUMP_COUNT = 19
HEADER = struct.Struct(f"<4si{2 * LUMP_COUNT}i")
"""IBSP, the version, and then the offset and length of each lump."""
MAX_ENTITY_BYTES = 2**20
MAX_BRUSHES = 8192

# Bits of a texinfo's flags.
SKY, LIQUID, ONE_THIRD_OPAQUE, TWO_THIRDS_OPAQUE, UNDRAWN = 0x4, 0x8, 0x10, 0x20, 0x80


class Lump:
    """An array of up to `limit` records. `fields` gives each field's name and its code in `struct`."""

    def __init__(self, number: int, limit: int, fields: str) -> None:
        self.number, self.limit = number, limit
        codes = dict(field.split(":") for field in fields.split())
        self.record = struct.Struct("<" + "".join(codes.values()))
        types = [(name, "<" + code.replace("s", "S")) for name, code in codes.items()]
        # A record whose only field has no name is a plain number.
        self.dtype: np.dtype[Any] = np.dtype(self.record.format) if "" in codes else np.dtype(types)


LUMPS = {
    "entity_bytes": Lump(0, MAX_ENTITY_BYTES, ":B"),
    "planes": Lump(1, 65536, "normal:3f distance:f type:i"),
    "vertices": Lump(2, 65536, "position:3f"),
    "nodes": Lump(4, 65536, "plane:i children:2i box:6h first_face:H faces:H"),
    "texinfo": Lump(5, 32768, "axes:8f flags:i value:i name:32s next:i"),
    "faces": Lump(6, 65536, "plane:H side:h first_edge:i edges:h texinfo:h styles:4B light:i"),
    "leaves": Lump(
        8, 65536, "contents:i cluster:h area:h box:6h first_face:H faces:H first_brush:H brushes:H"
    ),
    "leaf_faces": Lump(9, 65536, ":H"),
    "leaf_brushes": Lump(10, 65536, ":H"),
    "edges": Lump(11, 128000, "vertices:2H"),
    "face_edges": Lump(12, 256000, ":i"),
    "models": Lump(13, 1024, "low:3f high:3f origin:3f head:i first_face:i faces:i"),
    "brushes": Lump(14, MAX_BRUSHES, "first_side:i sides:i contents:i"),
    "sides": Lump(15, 65536, "plane:H texinfo:h"),
}
VISIBILITY, LIGHTING, AREAS = 3, 7, 17  # The numbers of lumps that only the game reads.
