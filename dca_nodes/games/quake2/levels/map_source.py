"""Writes a level as `.map` text, the source format of Quake II's level editors."""

from dca_nodes.games.shapes import Box, Plane, Polygon, rectangle

from .entities import LevelEntity
from .partition import Partition
from .surfaces import UNITS_PER_TEXEL, Brush, box_brush, visible_faces, world_brushes
from .textures import SURFACE_FLAGS, TEXTURE_FOLDER


def write_map(partition: Partition, entities: list[LevelEntity]) -> str:
    """`entities` starts with the worldspawn, which owns the brushes that do not move."""
    lines = ["// Game: Quake 2", "// Format: Quake2"]
    for entity in entities:
        lines += "{", *entity.lines()
        if entity is entities[0]:
            for brush in world_brushes(partition, visible_faces(partition))[0]:
                lines += _brush_lines(brush)
        elif entity.box:
            lines += _brush_lines(box_brush(entity.box, entity.texture))
        lines.append("}")
    return "\n".join(lines) + "\n"


def _brush_lines(brush: Brush) -> list[str]:
    lines = []
    for plane, texture in brush.sides:
        if len(brush.sides) > 6 and _is_only_an_edge(plane, slope=brush.sides[6][0]):
            continue
        corners = _corners(brush.box, plane)[:3]
        points = " ".join(f"( {x:.0f} {y:.0f} {z:.0f} )" for x, y, z in corners)
        look = f"{TEXTURE_FOLDER}/{texture} 0 0 0 {UNITS_PER_TEXEL} {UNITS_PER_TEXEL}"
        lines.append(f"{points} {look} {brush.contents:d} {SURFACE_FLAGS.get(texture, 0)} 0")
    return ["{", *lines, "}"]


def _is_only_an_edge(plane: Plane, slope: Plane) -> bool:
    """The top and the low end of a ramp are mere edges. The server needs their planes; an editor does not."""
    return plane != slope and sum(a * b for a, b in zip(plane.normal, slope.normal, strict=True)) > 0


def _corners(box: Box, plane: Plane) -> Polygon:
    """The corners of the box that lie on one of its brush's planes, clockwise as seen from outside."""
    for axis, part in enumerate(plane.normal):
        if abs(part) == 1:
            return rectangle(box, axis, int(plane.distance * part))[:: int(part)]
    return [
        (x, y, box.z0 if abs(plane.height_of((x, y, box.z0))) < 0.01 else box.z1)
        for x, y, _ in rectangle(box, 2, 0)
    ]
