"""Packs a partition and its entities as an IBSP 38 file."""

import struct
from collections import defaultdict
from enum import IntEnum

from dca_nodes.errors import BadInput
from dca_nodes.games.shapes import Box, Plane, Point, Polygon, rectangle

from .entities import Entity
from .partition import Cell, Contents, Partition, Split
from .surfaces import UNITS_PER_TEXEL, Brush, box_brush, drawable_pieces, faces_on, world_brushes

TEXTURE_FOLDER = "dca"
_WARP, _TRANSLUCENT, _UNDRAWN = 8, 32, 128
SURFACE_FLAGS = {"water": _WARP | _TRANSLUCENT, "slime": _WARP, "lava": _WARP, "trigger": _UNDRAWN}

# Every face borrows one of four even lightmaps, so that corners show: x walls, y walls, floors, ceilings.
_BRIGHTNESS = (104, 84, 124, 68)
_LIGHTMAP_BYTES = 17 * 17 * 3


class _Lump(IntEnum):
    ENTITIES = 0
    PLANES = 1
    VERTICES = 2
    VISIBILITY = 3
    NODES = 4
    TEXTURES = 5
    FACES = 6
    LIGHTING = 7
    LEAVES = 8
    LEAF_FACES = 9
    LEAF_BRUSHES = 10
    EDGES = 11
    FACE_EDGES = 12
    MODELS = 13
    BRUSHES = 14
    BRUSH_SIDES = 15
    UNUSED = 16
    AREAS = 17
    AREA_PORTALS = 18


_RECORDS = {
    _Lump.PLANES: struct.Struct("<4fi"),
    _Lump.VERTICES: struct.Struct("<3f"),
    _Lump.NODES: struct.Struct("<3i6h2H"),
    _Lump.TEXTURES: struct.Struct("<8f2i32si"),
    _Lump.FACES: struct.Struct("<Hhi2h4Bi"),
    _Lump.LEAVES: struct.Struct("<i8h4H"),
    _Lump.LEAF_FACES: struct.Struct("<H"),
    _Lump.LEAF_BRUSHES: struct.Struct("<H"),
    _Lump.EDGES: struct.Struct("<2H"),
    _Lump.FACE_EDGES: struct.Struct("<i"),
    _Lump.MODELS: struct.Struct("<9f3i"),
    _Lump.BRUSHES: struct.Struct("<3i"),
    _Lump.BRUSH_SIDES: struct.Struct("<Hh"),
    _Lump.AREAS: struct.Struct("<2i"),
}
_MOST_BRUSHES = 8192
_MOST_RECORDS = 65535


def write_bsp(partition: Partition, entities: list[Entity]) -> bytes:
    writer = _Writer()
    writer.add_world(partition)
    blocks = []
    for entity in entities:
        lines = entity.lines()
        if entity.box:
            lines.append(f'"model" "*{writer.add_model(entity.box, entity.texture)}"')
        blocks.append("\n".join(["{", *lines, "}\n"]))
    return writer.file("".join(blocks))


class _Writer:
    def __init__(self) -> None:
        self._lumps: dict[_Lump, list[tuple[float | bytes, ...]]] = {lump: [] for lump in _RECORDS}
        self._planes: dict[Plane, int] = {}
        self._textures: dict[tuple[str, int], int] = {}
        self._vertices: dict[Point, int] = {}
        self._add(_Lump.EDGES, 0, 0)  # Edge 0 cannot be reversed by its sign, so the format leaves it out.
        self._add_leaf(Box(0, 0, 0, 0, 0, 0), Contents.SOLID, [], [])  # The server insists on a solid leaf 0.
        self._lumps[_Lump.AREAS] = [(0, 0), (0, 0)]

    def add_world(self, partition: Partition) -> None:
        faces = {split: list(faces_on(partition, split)) for split in partition.contacts}
        brushes, brush_of = world_brushes(partition, [face for some in faces.values() for face in some])
        if len(brushes) > _MOST_BRUSHES:
            raise BadInput(
                f"the level needs {len(brushes)} brushes and the game allows {_MOST_BRUSHES}; simplify it"
            )
        for brush in brushes:
            self._add_brush(brush)

        face_runs: dict[Split, tuple[int, int]] = {}
        in_view: dict[Cell, list[int]] = defaultdict(list)
        for split, some in faces.items():
            first = self._count(_Lump.FACES)
            for face in some:
                in_view[face.seen_from] += self._add_faces(
                    face.polygon, split.plane, face.plane, face.texture
                )
            face_runs[split] = first, self._count(_Lump.FACES) - first

        child: dict[Split | Cell, int] = {split: number for number, split in enumerate(faces)}
        for cell in partition.cells:
            inside = [brush_of[cell]] if cell in brush_of else []
            child[cell] = self._add_leaf(cell.box, cell.fill.contents, in_view[cell], inside)
        for split, run in face_runs.items():
            self._add(
                _Lump.NODES, self._plane(split.plane), child[split.front], child[split.back], *split.box, *run
            )
        self._add(_Lump.MODELS, *partition.root.box, 0, 0, 0, 0, 0, self._count(_Lump.FACES))

    def add_model(self, box: Box, texture: str) -> int:
        """A box that moves or triggers: six nodes in a chain, each with air on one side."""
        brush = box_brush(box, texture)
        head, first_face = self._count(_Lump.NODES), self._count(_Lump.FACES)
        core = self._add_leaf(box, Contents.SOLID, [], [self._add_brush(brush)])
        for number, (outward, _) in enumerate(brush.sides):
            axis, high = divmod(number, 2)
            at = box[axis + 3 * high]
            plane, order = Plane.across(axis, at), 1 if high else -1
            faces = self._add_faces(rectangle(box, axis, at)[::order], plane, outward, texture)
            children = (
                self._add_leaf(box, Contents.AIR, faces, []),
                core if number == 5 else head + number + 1,
            )
            self._add(_Lump.NODES, self._plane(plane), *children[::order], *box, faces[0], len(faces))
        return self._add(_Lump.MODELS, *box, 0, 0, 0, head, first_face, self._count(_Lump.FACES) - first_face)

    def file(self, entity_text: str) -> bytes:
        self._lumps[_Lump.VERTICES] = list(self._vertices)
        self._lumps[_Lump.FACE_EDGES] = [(edge,) for edge in range(1, self._count(_Lump.EDGES))]
        for lump, records in self._lumps.items():
            if len(records) > _MOST_RECORDS and lump not in (_Lump.EDGES, _Lump.FACE_EDGES):
                raise BadInput(f"the level needs over {_MOST_RECORDS} {lump.name.lower()}; simplify it")
        packed = {
            lump: b"".join([_RECORDS[lump].pack(*record) for record in records])
            for lump, records in self._lumps.items()
        }
        packed[_Lump.ENTITIES] = entity_text.encode("ascii") + b"\0"
        # One cluster that sees and hears itself: the server then reports every entity in every frame.
        packed[_Lump.VISIBILITY] = struct.pack("<3iB", 1, 12, 12, 1)
        packed[_Lump.LIGHTING] = b"".join(bytes([level]) * _LIGHTMAP_BYTES for level in _BRIGHTNESS)
        header, body = bytearray(b"IBSP" + struct.pack("<i", 38)), bytearray()
        for lump in _Lump:
            data = packed.get(lump, b"")
            header += struct.pack("<2i", 8 + 8 * len(_Lump) + len(body), len(data))
            body += data + bytes(-len(data) % 4)
        return bytes(header + body)

    def _count(self, lump: _Lump) -> int:
        return len(self._lumps[lump])

    def _add(self, lump: _Lump, *fields: float | bytes) -> int:
        records = self._lumps[lump]
        records.append(fields)
        return len(records) - 1

    def _plane(self, plane: Plane) -> int:
        if plane not in self._planes:
            kind = plane.normal.index(1) if 1 in plane.normal else 3 + _main_axis(plane)
            self._planes[plane] = self._add(_Lump.PLANES, *plane.normal, plane.distance, kind)
        return self._planes[plane]

    def _texture(self, name: str, axis: int) -> int:
        if (name, axis) not in self._textures:
            step = 1 / UNITS_PER_TEXEL
            right = (0, step, 0) if axis == 0 else (step, 0, 0)
            down = (0, -step, 0) if axis == 2 else (0, 0, -step)
            path = f"{TEXTURE_FOLDER}/{name}".encode()
            number = self._add(_Lump.TEXTURES, *right, 0, *down, 0, SURFACE_FLAGS.get(name, 0), 0, path, -1)
            self._textures[name, axis] = number
        return self._textures[name, axis]

    def _add_brush(self, brush: Brush) -> int:
        first = self._count(_Lump.BRUSH_SIDES)
        for number, (plane, texture) in enumerate(brush.sides):
            self._add(_Lump.BRUSH_SIDES, self._plane(plane), self._texture(texture, min(number // 2, 2)))
        return self._add(_Lump.BRUSHES, first, len(brush.sides), brush.contents)

    def _add_faces(self, polygon: Polygon, plane: Plane, facing: Plane, texture: str) -> list[int]:
        axis = _main_axis(plane)
        light = -1 if texture in SURFACE_FLAGS else (axis + (facing.normal[2] < 0)) * _LIGHTMAP_BYTES
        place = self._plane(plane), plane != facing
        look = self._texture(texture, axis), 0, 255, 255, 255, light
        edges, numbers = self._lumps[_Lump.EDGES], []
        for piece in drawable_pieces(polygon):
            corners = [self._vertices.setdefault(point, len(self._vertices)) for point in piece]
            numbers.append(self._add(_Lump.FACES, *place, len(edges) - 1, len(corners), *look))
            edges += zip(corners, corners[1:] + corners[:1], strict=True)
        return numbers

    def _add_leaf(self, box: Box, contents: Contents, faces: list[int], brushes: list[int]) -> int:
        """Returns the number by which a node names this leaf as its child."""
        cluster_and_area = (-1, 0) if contents & Contents.SOLID else (0, 1)
        runs = self._count(_Lump.LEAF_FACES), len(faces), self._count(_Lump.LEAF_BRUSHES), len(brushes)
        self._lumps[_Lump.LEAF_FACES] += zip(faces)
        self._lumps[_Lump.LEAF_BRUSHES] += zip(brushes)
        return -1 - self._add(_Lump.LEAVES, contents, *cluster_and_area, *box, *runs)


def _main_axis(plane: Plane) -> int:
    x, y, z = map(abs, plane.normal)
    return 2 if z >= max(x, y) else int(y > x)
