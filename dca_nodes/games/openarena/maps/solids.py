"""A map's brushes, patches and opaque decoration as game-neutral solids."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dca_nodes.games.bsp.lumps import brush_bounds
from dca_nodes.games.openarena.maps import layout
from dca_nodes.games.openarena.maps.surfaces import normals_of
from dca_nodes.navigation import Matter, Pose, Solids
from dca_nodes.navigation.arrays import Array, pack

_MATTER_OF_CONTENTS = {
    layout.SOLID: Matter.SOLID,
    layout.LAVA: Matter.LAVA,
    layout.SLIME: Matter.SLIME,
    layout.WATER: Matter.WATER,
    layout.PLAYER_CLIP: Matter.FENCE,
}
_CLEAR = re.compile(rb"clip|glass|window|grate|grid|grind|mesh|wire|fence|invisible", re.IGNORECASE)
_SMALLEST_AREA = 2.0
_THICKNESS = 0.25  # A ray would pass through a brush that had none.


class Brushes(NamedTuple):
    planes: Array  # those of each brush in turn
    sides: Array  # how many each has
    matter: Array
    models: Array


def matter_of(shaders: Array) -> Array:
    """What fills a brush or a patch with each shader."""
    matter = np.zeros(len(shaders), np.int32)
    for bit, kind in _MATTER_OF_CONTENTS.items():
        matter[shaders["contents"] & bit != 0] |= kind
    # Maps mark banners and portals as translucent too, so only the name tells what can be seen through.
    is_clear = np.array([bool(_CLEAR.search(name)) for name in shaders["name"].tolist()], bool)
    is_clear &= (shaders["contents"] & layout.TRANSLUCENT != 0) & (matter & Matter.SOLID != 0)
    matter[is_clear] ^= Matter.SOLID | Matter.GLASS
    return matter


def are_opaque(shaders: Array) -> Array:
    contents = shaders["contents"]
    is_hazy = contents & (layout.TRANSLUCENT | layout.FOG | layout.WATER) != 0
    burns = contents & (layout.LAVA | layout.SLIME) != 0
    return np.asarray((burns | ~is_hazy) & (shaders["flags"] & (layout.UNDRAWN | layout.SKY) == 0))


def sheets(triangles: Array, matter: Array, models: Array, bevelled: bool) -> Brushes:
    """A thin brush behind each triangle. Without bevels, it is true only for rays."""
    normals = normals_of(triangles)
    kept = np.linalg.norm(normals, axis=1) > 2 * _SMALLEST_AREA
    triangles, normals = triangles[kept], normals[kept, None]
    edges = np.roll(triangles, -1, axis=1) - triangles
    axes = np.broadcast_to(np.eye(3), edges.shape)
    directions = [normals, -normals, axes, -axes, np.cross(normals, edges)]
    if bevelled:  # A box can meet an edge with one of its own, in a plane that holds both.
        across = np.cross(edges[:, :, None], np.eye(3))
        inwards = np.einsum("neak,nek->nea", across, np.roll(edges, -1, axis=1))
        directions.append((across * np.where(inwards > 0, -1, 1)[..., None]).reshape(-1, 9, 3))
    ways = np.concatenate(directions, axis=1)
    lengths = np.linalg.norm(ways, axis=2)
    ways /= np.maximum(lengths, 1e-9)[..., None]
    is_used = (lengths > 1e-3) & (abs(ways).max(axis=2) < 1 - 1e-9)
    is_used[:, 2:8] = True  # the axes, which stand for any other plane that is square to them
    corners = np.concatenate([triangles, triangles - _THICKNESS * ways[:, :1]], axis=1)
    planes = np.concatenate([ways, (ways @ corners.swapaxes(1, 2)).max(axis=2)[..., None]], axis=2)
    return Brushes(planes[is_used], is_used.sum(axis=1), matter[kept], models[kept])


def joined(parts: Sequence[Brushes], poses: Sequence[Pose | None]) -> Solids:
    planes, sides, matter, models = (np.concatenate(column) for column in zip(*parts, strict=True))
    first = np.cumsum(sides) - sides
    return Solids(
        planes=pack(planes, "<f4"),
        brushes=pack(np.column_stack([first, sides, matter, models]), "<i4"),
        bounds=pack(brush_bounds(planes, first, sides), "<f4"),
        poses=tuple(poses),
    )
