"""What can be seen of a partition (faces) and what can be bumped into (brushes)."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from dca_nodes.games.shapes import Box, Plane, Polygon, clip

from .partition import Cell, Contents, Fill, Partition, Split
from .textures import HIDDEN_TEXTURE

UNITS_PER_TEXEL = 2
_LONGEST_FACE = 224 * UNITS_PER_TEXEL  # The software renderer refuses a face of over 256 texels.


class Face(NamedTuple):
    polygon: Polygon
    """Clockwise, as seen by whoever looks at it."""
    plane: Plane
    """Faces the viewer."""
    texture: str
    seen_from: Cell
    surface_of: Cell
    split: Split


class Brush(NamedTuple):
    box: Box
    contents: Contents
    sides: list[tuple[Plane, str]]
    """Outward planes with their textures: -x, +x, -y, +y, -z, +z, and then the slope of a ramp."""


def box_planes(box: Box) -> list[Plane]:
    x0, y0, z0, x1, y1, z1 = box
    return [
        Plane((-1, 0, 0), -x0),
        Plane((1, 0, 0), x1),
        Plane((0, -1, 0), -y0),
        Plane((0, 1, 0), y1),
        Plane((0, 0, -1), -z0),
        Plane((0, 0, 1), z1),
    ]


def box_brush(box: Box, texture: str) -> Brush:
    return Brush(box, Contents.SOLID, [(plane, texture) for plane in box_planes(box)])


def visible_faces(partition: Partition) -> Iterator[Face]:
    for split, front, back, polygon in partition.contacts:
        if front.fill.contents == back.fill.contents:
            continue
        if not front.solid:
            yield Face(polygon, split.plane, _texture(front, back, split.plane), front, back, split)
        if not back.solid:
            plane = split.plane.flipped
            yield Face(polygon[::-1], plane, _texture(back, front, plane), back, front, split)


def _texture(viewer: Cell, seen: Cell, plane: Plane) -> str:
    if not seen.solid:
        return seen.fill.texture or viewer.fill.texture  # A liquid's surface, from above or below.
    upward = plane.normal[2]
    part = "floor" if upward > 0 else "ceiling" if upward < 0 else "wall"
    return seen.fill.texture or f"{viewer.fill.style}_{part}"


def drawable_pieces(polygon: Polygon) -> list[Polygon]:
    for axis, values in enumerate(zip(*polygon, strict=True)):
        if max(values) - min(values) > _LONGEST_FACE:
            cut = Plane.across(axis, int(min(values)) + _LONGEST_FACE)
            return drawable_pieces(clip(polygon, cut)) + drawable_pieces(clip(polygon, cut.flipped))
    return [polygon]


def world_brushes(partition: Partition, faces: Iterable[Face]) -> tuple[list[Brush], dict[Cell, int]]:
    """A brush for each cell that is not air, and each cell's place in that list. A ramp's cells share one."""

    def owner(cell: Cell) -> Cell | Fill:
        return cell if cell.fill.rises is None else cell.fill

    textures = {(owner(face.surface_of), face.plane): face.texture for face in faces}
    brushes: list[Brush] = []
    places: dict[Cell | Fill, int] = {}
    filled = [cell for cell in partition.cells if cell.fill.contents != Contents.AIR]
    for cell in filled:
        whole = owner(cell)
        if whole not in places:
            planes = box_planes(whole.box) + ([whole.slope] if isinstance(whole, Fill) else [])
            unseen = cell.fill.texture or HIDDEN_TEXTURE
            sides = [(plane, textures.get((whole, plane), unseen)) for plane in planes]
            places[whole] = len(brushes)
            brushes.append(Brush(whole.box, cell.fill.contents, sides))
    return brushes, {cell: places[owner(cell)] for cell in filled}
