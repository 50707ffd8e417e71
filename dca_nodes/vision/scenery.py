"""A level's polygons and the figures of things, made once for each level."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from dca_nodes.errors import BadInput
from dca_nodes.messages.solids import BURNS, LIQUID, Matter, Solids
from dca_nodes.navigation._tracing import MATTER, MODEL, PLANE_COUNT, grow_tree
from dca_nodes.navigation.arrays import Array
from dca_nodes.navigation.geometry import Geometry
from dca_nodes.vision import _drawing, _faces
from dca_nodes.vision._drawing import AS_BUILT, FIRST, SEEN_THROUGH, Shapes
from dca_nodes.vision.figures import FIGURES
from dca_nodes.vision.labels import Label

MAX_SIDES = 2_000_000
_STEEPEST_FLOOR = 0.7  # the upward part of its normal


class Scenery(NamedTuple):
    """Each number is the root of a tree in `shapes`."""

    shapes: Shapes
    fixed: dict[int, int]
    """What never moves, by how it is drawn."""
    movers: dict[int, dict[int, int]]
    """By how it is drawn, and then by model."""
    figures: dict[Label, int]


@lru_cache(maxsize=8)
def scenery_of(solids: Solids) -> Scenery:
    corners, faces, brushes = _polygons(solids)
    matter, models = brushes[:, MATTER], brushes[:, MODEL]
    # Veils have a model to themselves, which never moves.
    models = np.where(matter == Matter.VEIL, 0, models)
    is_clear = _looks(matter) < _faces.VEIL
    faces[:, _drawing.LABEL] = _labels(matter, models, faces[:, 2])
    # Of two faces in one plane, the one with the greater bias shows.
    faces[:, _drawing.BIAS] += 2e-5 * faces[:, _drawing.LABEL]

    all_corners, all_faces, groups = [corners], [faces], [2 * models + is_clear]
    for number, figure in enumerate(FIGURES.values(), 1):
        corners, faces, brushes = _polygons(Solids.of_boxes((box, Matter.SOLID) for box, _ in figure))
        faces[:, FIRST] += sum(map(len, all_corners))
        faces[:, _drawing.TONE] = [figure[first // 6][1] for first in brushes[:, 0]]
        all_corners.append(corners)
        all_faces.append(faces)
        groups.append(np.full(len(faces), -number))
    shapes, roots = _with_trees(*map(np.concatenate, (all_corners, all_faces, groups)))

    figures = {label: roots.pop(-number) for number, label in enumerate(FIGURES, 1)}
    movers = {
        how: {group // 2: root for group, root in roots.items() if group % 2 == parity}
        for parity, how in enumerate((AS_BUILT, SEEN_THROUGH))
    }
    return Scenery(shapes, {how: it.pop(0) for how, it in movers.items() if 0 in it}, movers, figures)


def _looks(matter: Array) -> Array:
    is_glass = matter & (Matter.GLASS | Matter.FENCE) == Matter.GLASS
    return np.select(
        [matter & Matter.SOLID != 0, matter & Matter.VEIL != 0, matter & LIQUID != 0, is_glass],
        [_faces.OPAQUE, _faces.VEIL, _faces.LIQUID, _faces.CLEAR],
        _faces.UNDRAWN,
    )


def _labels(matter: Array, models: Array, upward: Array) -> Array:
    looks = _looks(matter)
    cases = {
        Label.NOTHING: matter & Matter.SKY != 0,
        Label.HAZARD: matter & BURNS != 0,
        Label.WATER: looks == _faces.LIQUID,
        Label.GLASS: looks == _faces.CLEAR,
        Label.MOVER: models != 0,
        Label.FLOOR: upward >= _STEEPEST_FLOOR,
        Label.CEILING: upward <= -_STEEPEST_FLOOR,
    }
    return np.select(list(cases.values()), list(cases), Label.WALL)


def _polygons(solids: Solids) -> tuple[Array, Array, Array]:
    """The corners, the faces, and the row of each face's brush."""
    try:
        world = Geometry(solids).world
    except ValueError as error:
        raise BadInput(f"these solids cannot be drawn: {error}; use those of a Terrain") from None
    models, sides = world.brushes[:, MODEL], int(world.brushes[:, PLANE_COUNT].sum())
    if not np.isfinite(world.planes).all() or ((models < 0) | (models >= len(solids.poses))).any():
        raise BadInput(
            "these solids cannot be drawn: a plane or a model is out of range; use those of a Terrain"
        )
    count = -1
    if sides <= MAX_SIDES:
        corners, rows = np.empty((8 * sides + 65536, 3)), np.empty((2 * sides + 16384, 4), np.int64)
        work = np.empty((4 + _faces.MAX_PIECES, _faces.MAX_CORNERS, 3))
        waiting = np.empty((_faces.MAX_PIECES, 2), np.int64)
        count = _faces.cut_faces(world, _looks(world.brushes[:, MATTER]), work, waiting, corners, rows)
    if count < 0:
        raise BadInput(
            f"the level is too intricate to draw: its brushes have {sides:,} sides (the limit is "
            f"{MAX_SIDES:,}), or its liquids and glass fall into too many pieces; use a smaller map"
        )
    first, counts, planes, brushes = rows[:count].T
    faces = np.ones((count, _drawing.FACE_COLUMNS))
    faces[:, :FIRST], faces[:, FIRST], faces[:, _drawing.COUNT] = world.planes[planes], first, counts
    return corners[: counts.sum()], faces, world.brushes[brushes]


def _with_trees(corners: Array, faces: Array, groups: Array) -> tuple[Shapes, dict[int, int]]:
    """A tree over the faces of each group, and its root."""
    first = faces[:, FIRST].astype(np.int64)
    bounds = np.hstack([np.minimum.reduceat(corners, first), np.maximum.reduceat(corners, first)])
    branches, roots, row = np.zeros((2 * len(faces), 8)), {}, 0
    for group in np.unique(groups).tolist():
        members = np.flatnonzero(groups == group)
        grow_tree(bounds, members, branches, row)
        roots[group], row = row, row + 2 * len(members) - 1
    return Shapes(corners, faces, branches), roots
