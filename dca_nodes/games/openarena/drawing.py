"""A map as triangles and textures for the console, and as floors for a report."""

import itertools
import zlib
from collections.abc import Iterator

import numpy as np

from dca_nodes.games.bsp.lumps import OverLimit
from dca_nodes.games.maps import Batch, Floor, Mesh
from dca_nodes.games.openarena.maps import Bsp, layout, read_bsp
from dca_nodes.games.openarena.maps.solids import matter_of
from dca_nodes.games.openarena.maps.surfaces import Triangles, normals_of, patch_triangles
from dca_nodes.games.openarena.maps.triggers import throws
from dca_nodes.navigation import Box, Matter
from dca_nodes.navigation.arrays import Array

SIZE = 64

_DRAWN_SAG = 2.0
_FLOOR_SLOPE = 0.7
_LIQUIDS = {"lava": layout.LAVA, "slime": layout.SLIME, "water": layout.WATER}
_PLAIN = {
    "sky": (120, 150, 190),
    "lava": (230, 95, 20),
    "slime": (100, 210, 50),
    "water": (60, 130, 215),
    "pad": (255, 215, 70),
    "teleporter": (185, 130, 255),
}
_USUAL_GRAVITY = 800.0
_BOX_FACES = np.array([(0, 2, 3, 1), (4, 5, 7, 6), (0, 1, 5, 4), (2, 6, 7, 3), (0, 4, 6, 2), (1, 3, 7, 5)])
"""Clockwise from outside. The bits of a corner's number choose the high x, y and z."""
_SIDES = {"red": (175, 80, 70), "blue": (80, 105, 180)}
_WALLS = {
    "grey": (150, 150, 150),
    "steel": (125, 140, 155),
    "olive": (140, 140, 105),
    "clay": (160, 115, 95),
    "sand": (170, 150, 115),
    "moss": (110, 140, 100),
}


def mesh_of(data: bytes) -> Mesh:
    """A map holds only the names of its textures, so each gets tiles of one colour."""
    bsp = read_bsp(data)
    corners, surfaces = _triangles(bsp)
    looks = [_look(*shader) for shader in zip(bsp.shaders.tolist(), matter_of(bsp.shaders), strict=True)]
    groups: dict[tuple[int, str, bool], list[int]] = {}
    columns = bsp.owners("surface")[surfaces].tolist(), bsp.surfaces["shader"][surfaces].tolist()
    for triangle, (model, shader) in enumerate(zip(*columns, strict=True)):
        if model >= 0 and (look := looks[shader]):
            groups.setdefault((model, *look), []).append(triangle)
    # Pads and teleporters are known in the game by their textures. Here the spaces that they act in glow.
    zones = {it.trigger.model: it for it in throws(bsp, _USUAL_GRAVITY)}.values()
    for number, zone in enumerate(zones):
        key, start = (0, "teleporter" if zone.exit else "pad", True), len(corners) + 12 * number
        groups.setdefault(key, []).extend(range(start, start + 12))
    corners = np.concatenate([corners, *(_box_triangles(bsp.box_of(it.trigger)) for it in zones)])

    batches, first = [], 0
    for key, members in groups.items():
        batches.append(Batch(*key, first, 3 * len(members)))
        first += batches[-1].count
    corners = corners[[triangle for members in groups.values() for triangle in members]]
    normals, points = np.repeat(_unit(normals_of(corners)), 3, axis=0), corners.reshape(-1, 3)
    axes = np.array([(1, 2), (0, 2), (0, 1)])[abs(normals).argmax(axis=1)]
    vertices = np.column_stack([points, normals, np.take_along_axis(points, axes, 1) / SIZE]).astype("<f4")
    return Mesh(vertices.tobytes(), batches, {it.texture: _picture(it.texture) for it in batches}, SIZE)


def floors_of(data: bytes) -> Iterator[Floor]:
    """The world's triangles that look up, and that a player can stand on or fall into."""
    bsp = read_bsp(data)
    corners, surfaces = _triangles(bsp)
    shaders = bsp.shaders[bsp.surfaces["shader"][surfaces]]
    is_floor = (_unit(normals_of(corners))[:, 2] >= _FLOOR_SLOPE) & (bsp.owners("surface")[surfaces] == 0)
    is_floor &= shaders["flags"] & (layout.SKY | layout.UNDRAWN) == 0
    for points, contents in zip(
        corners[is_floor].tolist(), shaders["contents"][is_floor].tolist(), strict=True
    ):
        kind = (
            "lava" if contents & (layout.LAVA | layout.SLIME) else "water" if contents & layout.WATER else ""
        )
        if kind or contents & (layout.SOLID | layout.PLAYER_CLIP):
            outline = [(round(x), round(y)) for x, y, _ in points]
            yield Floor(max(z for _, _, z in points), kind or "ground", outline)


def _triangles(bsp: Bsp) -> Triangles:
    try:
        patches = patch_triangles(bsp.surfaces, bsp.points, _DRAWN_SAG)
    except OverLimit:
        patches = bsp.patches
    return Triangles(*map(np.concatenate, zip(bsp.faces, patches, strict=True)))


def _box_triangles(box: Box) -> Array:
    corners = np.array(list(itertools.product(*zip(box.low, box.high, strict=True))))
    return np.asarray(corners[_BOX_FACES[:, [0, 1, 2, 0, 2, 3]].reshape(12, 3)])


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1), 1e-9)[:, None])


def _look(shader: tuple[bytes, int, int], matter: int) -> tuple[str, bool] | None:
    """The texture, and whether it is translucent. None for flames, beams, fog and what is not drawn."""
    name, flags, contents = shader
    if flags & layout.SKY:
        return "sky", False
    if flags & layout.UNDRAWN:
        return None
    if liquid := next((liquid for liquid, bit in _LIQUIDS.items() if contents & bit), None):
        return liquid, liquid == "water"
    if contents & layout.TRANSLUCENT and not contents & layout.SOLID:
        return None
    side = next((side for side in _SIDES if side.encode() in name.rpartition(b"/")[2]), None)
    return side or list(_WALLS)[zlib.crc32(name) % len(_WALLS)], bool(matter & Matter.GLASS)


def _picture(texture: str) -> bytes:
    pixels = np.full((SIZE, SIZE, 3), (_PLAIN | _SIDES | _WALLS)[texture], float)
    if texture not in _PLAIN:
        pixels[:: SIZE // 2] *= 0.7
        pixels[:, :: SIZE // 2] *= 0.7
    return pixels.astype(np.uint8).tobytes()
