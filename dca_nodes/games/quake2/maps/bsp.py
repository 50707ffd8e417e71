"""The IBSP or QBSP file: its lumps as arrays, checked so that no index in them can lead astray."""

from dataclasses import dataclass, fields

import numpy as np

from dca_nodes import navigation
from dca_nodes.errors import BadInput
from dca_nodes.games.bsp.entities import EntityMap, parse_entities
from dca_nodes.games.bsp.lumps import (
    MAX_RECORDS,
    brush_bounds,
    check,
    check_brushes,
    explaining_faults,
    read_lumps,
    with_any_side,
)
from dca_nodes.games.quake2.maps.layout import FORMATS, HEADER, LUMPS, SKY, VERSION, pack_file
from dca_nodes.games.quake2.protocol.download import MAX_MAP_FILE_BYTES
from dca_nodes.navigation import Matter, Pose, Solids
from dca_nodes.navigation.arrays import Array, pack

_MATTER_OF_CONTENTS = {
    1: Matter.SOLID,
    2: Matter.GLASS,
    8: Matter.LAVA,
    16: Matter.SLIME,
    32: Matter.WATER,
    0x10000: Matter.FENCE,
    0x20000000: Matter.LADDER,
}
_INTANGIBLE = ("trigger_", "func_areaportal", "func_killbox")
_OTHER_FORMATS = {
    b"PACK": "it is a pak archive; name a map in it, as in pak0.pak:maps/base1.bsp",
    b"PK\3\4": "it is a zip archive; call it NAME.pkz and name a map in it, as in NAME.pkz:maps/base1.bsp",
    **dict.fromkeys((b"\x1d\0\0\0", b"BSP2", b"2PSB"), "it is a Quake I map; use a Quake II map"),
}


@dataclass(frozen=True, eq=False)
class Bsp(EntityMap):
    """A map. The arrays are read-only, with fields named as in `layout.LUMPS`."""

    planes: Array
    vertices: Array
    nodes: Array
    texinfo: Array
    faces: Array
    leaves: Array
    leaf_brushes: Array
    edges: Array
    face_edges: Array
    brushes: Array
    sides: Array

    def geometry(self) -> "navigation.Geometry":
        """Traces against this map, with each moving model where the map built it."""
        return navigation.Geometry(self.solids())

    def solids(self) -> Solids:
        """The brushes, in game-neutral form."""
        matter = np.zeros(len(self.brushes), np.int32)
        for bit, kind in _MATTER_OF_CONTENTS.items():
            matter[self.brushes["contents"] & bit != 0] |= kind
        is_sky = np.isin(self.sides["texinfo"], np.flatnonzero(self.texinfo["flags"] & SKY))
        matter[with_any_side(self.brushes, is_sky) & (matter & Matter.SOLID != 0)] |= Matter.SKY
        owners = self._brush_owners()
        used = (matter != 0) & (owners >= 0) & (self.brushes["sides"] > 0)
        first, count = self.brushes["first_side"][used], self.brushes["sides"][used]
        planes = np.column_stack([self.planes["normal"], self.planes["distance"]])[self.sides["plane"]]
        poses: list[Pose | None] = [None] * len(self.models)
        for entity in self.entities:
            if entity.model is not None and not entity.classname.startswith(_INTANGIBLE):
                poses[entity.model] = Pose(entity.origin)
        poses[0] = Pose()
        return Solids(
            planes=pack(planes, "<f4"),
            brushes=pack(np.column_stack([first, count, matter[used], owners[used]]), "<i4"),
            bounds=pack(brush_bounds(planes, first, count), "<f4"),
            poses=tuple(poses),
        )

    def _brush_owners(self) -> Array:
        """The model whose tree holds each brush, or -1."""
        children = self.nodes["children"].tolist()
        ranges = self.leaves[["first_brush", "brushes"]].tolist()
        listed_by = np.full(len(self.leaf_brushes), -1, np.int16)
        visited: set[int] = set()
        for model, head in enumerate(self.models["head"].tolist()):
            pending = [head]
            while pending:
                node = pending.pop()
                if node in visited:
                    continue
                visited.add(node)
                if node >= 0:
                    pending += children[node]
                else:
                    first, count = ranges[-1 - node]
                    listed_by[first : first + count] = model
        owners = np.full(len(self.brushes), -1, np.int32)
        owners[self.leaf_brushes[listed_by >= 0]] = listed_by[listed_by >= 0]
        return owners


def read_bsp(data: bytes, name: str = "the map") -> Bsp:
    """Read a map, or raise BadInput saying what is wrong with it. `name` is for that message."""
    if len(data) > MAX_MAP_FILE_BYTES:
        raise BadInput(f"{name} is over {MAX_MAP_FILE_BYTES:,} bytes, the limit for a map; use a smaller map")
    if data[:4] not in FORMATS:
        why = _OTHER_FORMATS.get(data[:4], "it does not start with IBSP or QBSP; use a compiled .bsp file")
        raise BadInput(f"{name} is not a Quake II map: {why}")
    version = int.from_bytes(data[4:8], "little")
    if len(data) >= 8 and version != VERSION:
        raise BadInput(
            f"{name} is {data[:4].decode()} version {version}, from another game; use a Quake II map (38)"
        )
    with explaining_faults(name):
        arrays = _read_lumps(data)
        bsp = Bsp(parse_entities(arrays.pop("entity_bytes").tobytes()), **arrays)
        _check_references(bsp)
    return bsp


def shape_only(data: bytes) -> bytes:
    """The map without what only the game reads, such as its lighting. The checksum changes."""
    read_bsp(data)
    lumps = {LUMPS[name].number: array.tobytes() for name, array in _read_lumps(data).items()}
    return pack_file(data[:4], lumps)


def _read_lumps(data: bytes) -> dict[str, Array]:
    names = ["entity_bytes", *(field.name for field in fields(Bsp) if field.name in LUMPS)]
    return read_lumps(data, {name: FORMATS[data[:4]][name] for name in names}, HEADER)


def _check_references(bsp: Bsp) -> None:
    bsp.check_models()
    check_brushes(bsp.planes, bsp.brushes, bsp.sides)
    brushes, leaves = bsp.brushes, bsp.leaves
    check("a leaf's brush", bsp.leaf_brushes, 0, len(brushes) - 1)
    check(
        "a leaf's brush list", leaves["first_brush"].astype(int) + leaves["brushes"], 0, len(bsp.leaf_brushes)
    )
    if leaves["brushes"].sum() > MAX_RECORDS:  # likewise
        raise ValueError("its leaves share their brush lists")
    check("a node's plane", bsp.nodes["plane"], 0, len(bsp.planes) - 1)
    check("a node's child", bsp.nodes["children"], -len(leaves), len(bsp.nodes) - 1)
    check("a model's head node", bsp.models["head"], -len(leaves), len(bsp.nodes) - 1)
