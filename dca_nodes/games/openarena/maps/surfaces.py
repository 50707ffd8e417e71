"""A map's drawn surfaces as triangles, with curved patches cut into flat pieces."""

from typing import NamedTuple

import numpy as np

from dca_nodes.games.bsp.lumps import OverLimit, check, runs
from dca_nodes.games.openarena.maps.layout import FACE, PATCH, SOUP
from dca_nodes.navigation.arrays import Array

MAX_TRIANGLES = 300_000
MAX_PATCH_TRIANGLES = 50_000
MAX_PATCHES = 8192
SERVER_SAG = 16.0
"""The server halves a curve until each piece is nearer to it than this, and players walk on those pieces."""
_MOST_HALVINGS = 5


class Triangles(NamedTuple):
    corners: Array  # three points for each, clockwise from the front
    surfaces: Array  # the one that each is part of


def check_surfaces(surfaces: Array, vertices: int, corners: int) -> None:
    """Raises ValueError."""
    drawn = surfaces[np.isin(surfaces["kind"], (FACE, PATCH, SOUP))]
    for first, count, limit in (("first_vertex", "vertices", vertices), ("first_corner", "corners", corners)):
        check(f"a surface's number of {count}", drawn[count], 0, limit)
        some = drawn[drawn[count] > 0]
        check(f"a surface's list of {count}", some[first], 0, limit)
        check(f"a surface's list of {count}", some[first] + some[count], 0, limit)
    if drawn["corners"].sum() > 3 * MAX_TRIANGLES:
        raise OverLimit(f"it has over {MAX_TRIANGLES:,} triangles")
    patches = drawn[drawn["kind"] == PATCH]
    if len(patches) > MAX_PATCHES or patches["vertices"].sum() > 4 * MAX_PATCH_TRIANGLES:
        raise OverLimit(f"it has over {MAX_PATCHES:,} curved surfaces, or they are too fine")
    check("a patch's size", patches["size"], 3, 129)
    if (patches["size"] % 2 == 0).any() or (patches["size"].prod(axis=1) > patches["vertices"]).any():
        raise ValueError("a patch's size does not fit its points")


def flat_triangles(surfaces: Array, points: Array, corners: Array) -> Triangles:
    """Of all but the patches. Raises ValueError."""
    flat = np.flatnonzero(np.isin(surfaces["kind"], (FACE, SOUP)))
    run, listed = runs(surfaces["first_corner"][flat], surfaces["corners"][flat] // 3 * 3)
    indices = corners[listed].astype(np.int64) + surfaces["first_vertex"][flat][run]
    check("a triangle's corner", indices, 0, len(points) - 1)
    return Triangles(points[indices].astype(float).reshape(-1, 3, 3), flat[run[::3]])


def patch_triangles(surfaces: Array, points: Array, sag: float = SERVER_SAG) -> Triangles:
    """Raises OverLimit."""
    pieces, owners = [np.zeros((0, 3, 3))], list[int]()
    for index in np.flatnonzero(surfaces["kind"] == PATCH).tolist():
        first, (width, height) = surfaces["first_vertex"][index], surfaces["size"][index]
        controls = points[first : first + width * height].astype(float).reshape(height, width, 3)
        grid = _along_curves(controls.swapaxes(0, 1), sag).swapaxes(0, 1)
        grid = _along_curves(grid, sag, MAX_PATCH_TRIANGLES - len(owners))
        a, b, c, d = grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]
        pieces.append(np.stack([a, c, b, a, d, c], axis=2).reshape(-1, 3, 3))
        owners += [index] * len(pieces[-1])
    return Triangles(np.concatenate(pieces), np.array(owners, int))


def normals_of(triangles: Array) -> Array:
    """Towards the front, and twice as long as each triangle's area."""
    return np.cross(triangles[:, 2] - triangles[:, 0], triangles[:, 1] - triangles[:, 0])


def _along_curves(rows: Array, sag: float, most_triangles: float = np.inf) -> Array:
    """Rows of points on the quadratic curves that run through every second row of control points."""
    starts, pulls, ends = rows[:-2:2], rows[1::2], rows[2::2]
    sags = np.linalg.norm(starts + ends - 2 * pulls, axis=2).max(axis=1) / 4
    counts = 2 ** (sags[:, None] >= sag * 4.0 ** np.arange(_MOST_HALVINGS)).sum(axis=1)
    if 2 * counts.sum() * (rows.shape[1] - 1) > most_triangles:
        raise OverLimit(f"its curved surfaces make over {MAX_PATCH_TRIANGLES:,} triangles")
    span, nth = runs(np.ones_like(counts), counts)
    t = (nth / counts[span])[:, None, None]
    on_curves = (1 - t) ** 2 * starts[span] + 2 * t * (1 - t) * pulls[span] + t**2 * ends[span]
    return np.concatenate([rows[:1], on_curves])
