"""Cutting brushes into the polygons that can be seen. A polygon is the first rows of an array of points."""

import math

from dca_nodes.compiled import compiled
from dca_nodes.messages.base import Point
from dca_nodes.navigation._tracing import BRUSH, END, FIRST_PLANE, MODEL, PLANE_COUNT, ROOT, SKIP, World
from dca_nodes.navigation.arrays import Array

MAX_CORNERS = 64
MAX_PIECES = 256
"""Of one face, waiting to be checked against other brushes."""
UNDRAWN, CLEAR, LIQUID, VEIL, OPAQUE = range(5)
"""How a brush is drawn."""

_REACH = 262144.0  # further than any map extends
_LIFT, _SLACK = 0.024, 0.02  # A face is hidden if, lifted off its brush, it lies in others that have grown.
_NARROWEST = 0.26  # The rim of a curved surface's thin brush is narrower.
_MOST_CUTS = 2000


@compiled
def clip(points: Array, count: int, normal: Point, distance: float, kept: Array) -> int:
    """Put the part of a convex polygon that is behind a plane into `kept`, and count its corners."""
    size, (nx, ny, nz) = 0, normal
    px, py, pz = points[count - 1, 0], points[count - 1, 1], points[count - 1, 2]
    before = px * nx + py * ny + pz * nz - distance
    for corner in range(count):
        x, y, z = points[corner, 0], points[corner, 1], points[corner, 2]
        height = x * nx + y * ny + z * nz - distance
        if min(height, before) < -1e-6 and max(height, before) > 1e-6 and size < MAX_CORNERS:
            share = before / (before - height)
            kept[size, 0], kept[size, 1] = px + share * (x - px), py + share * (y - py)
            kept[size, 2] = pz + share * (z - pz)
            size += 1
        if height <= 1e-6 and size < MAX_CORNERS:
            kept[size, 0], kept[size, 1], kept[size, 2] = x, y, z
            size += 1
        px, py, pz, before = x, y, z, height
    return size if size > 2 else 0


@compiled
def _shift(points: Array, count: int, normal: Point, by: float, moved: Array) -> None:
    for corner in range(count):
        for axis in range(3):
            moved[corner, axis] = points[corner, axis] + by * normal[axis]


@compiled
def _side(planes: Array, first: int, end: int, own: int, face: Array, spare: Array) -> int:
    """A brush's face on one of its planes, anticlockwise from outside. No corners if it is only a sliver."""
    x, y, z = normal = planes[own, 0], planes[own, 1], planes[own, 2]
    ux, uy, uz = (-y, x, 0.0) if abs(z) < 0.7 else (0.0, -z, y)
    vx, vy, vz = y * uz - z * uy, z * ux - x * uz, x * uy - y * ux
    away = planes[own, 3] / max(x * x + y * y + z * z, 1e-9)
    for corner in range(4):
        u, v = _REACH if 0 < corner < 3 else -_REACH, _REACH if corner > 1 else -_REACH
        face[corner, 0], face[corner, 1] = x * away + u * ux + v * vx, y * away + u * uy + v * vy
        face[corner, 2] = z * away + u * uz + v * vz
    count = min(end + 4, 4)  # not a literal, for which numba would compile the callees again
    for other in range(first, end):
        if other != own and count:
            count = clip(
                face, count, (planes[other, 0], planes[other, 1], planes[other, 2]), planes[other, 3], spare
            )
            _shift(spare, count, normal, 0.0, face)
    area = around = 0.0
    for corner in range(count):
        after = (corner + 1) % count
        ax, ay, az = face[corner, 0], face[corner, 1], face[corner, 2]
        bx, by, bz = face[after, 0] - ax, face[after, 1] - ay, face[after, 2] - az
        area += x * (ay * bz - az * by) + y * (az * bx - ax * bz) + z * (ax * by - ay * bx)
        around += math.sqrt(bx * bx + by * by + bz * bz)
    return count if area > _NARROWEST * around else 0


@compiled
def _next_brush(branches: Array, row: int, last: int, points: Array, count: int) -> int:
    """The first row of a tree, from `row` on, with a brush whose box touches a polygon's; or else `last`."""
    x0 = y0 = z0 = math.inf
    x1 = y1 = z1 = -math.inf
    for corner in range(count):
        x, y, z = points[corner, 0], points[corner, 1], points[corner, 2]
        x0, y0, z0, x1, y1, z1 = min(x0, x), min(y0, y), min(z0, z), max(x1, x), max(y1, y), max(z1, z)
    while row < last:
        gap = max(branches[row, 0] - x1, branches[row, 1] - y1, branches[row, 2] - z1)
        if max(gap, x0 - branches[row, 3], y0 - branches[row, 4], z0 - branches[row, 5]) > _SLACK:
            row = int(branches[row, SKIP])
        elif branches[row, BRUSH] < 0:
            row += 1
        else:
            break
    return row


@compiled
def cut_faces(world: World, looks: Array, work: Array, waiting: Array, corners: Array, faces: Array) -> int:
    """Fill `faces` with rows of first corner, number of corners, plane and brush. Count them: -1 if too many.

    A face that other brushes cover is left out. One that they partly cover is kept whole if it is opaque,
    since that is quicker to draw, and otherwise in pieces. `work` holds four polygons and then the pieces,
    each with a row in `waiting`: its number of corners, and the row of the tree that it has got to.
    """
    planes, brushes, branches, poses, _ = world
    face, piece, rest, spare, pieces = work[0], work[1], work[2], work[3], work[4:]
    made = used = 0
    for brush in range(len(brushes)):
        look, model, first = looks[brush], brushes[brush, MODEL], int(brushes[brush, FIRST_PLANE])
        if look == UNDRAWN:
            continue
        end, last = first + brushes[brush, PLANE_COUNT], int(poses[model, END])
        for own in range(first, end):
            whole = _side(planes, first, end, own, face, spare)
            normal = planes[own, 0], planes[own, 1], planes[own, 2]
            _shift(face, whole, normal, _LIFT, pieces[0])
            waiting[0, 0], waiting[0, 1] = whole, int(poses[model, ROOT])
            top, cuts = min(whole, 1), 0
            while top:
                top -= 1
                count, row = waiting[top, 0], waiting[top, 1]
                _shift(pieces[top], count, normal, 0.0, piece)
                left = 0
                while not left and cuts < _MOST_CUTS:
                    row = _next_brush(branches, row, last, piece, count)
                    if row >= last:
                        break
                    other, row = int(branches[row, BRUSH]), row + 1
                    start, sides = brushes[other, FIRST_PLANE], brushes[other, PLANE_COUNT]
                    if other == brush or top + sides >= MAX_PIECES:
                        continue
                    if looks[other] != OPAQUE and (looks[other] != look or look == VEIL):
                        continue
                    left, below, cuts = count, top, cuts + 1
                    _shift(piece, count, normal, 0.0, rest)
                    for plane in range(start, start + sides):
                        x, y, z, distance = (
                            planes[plane, 0],
                            planes[plane, 1],
                            planes[plane, 2],
                            planes[plane, 3] + _SLACK,
                        )
                        waiting[top, 0], waiting[top, 1] = (
                            clip(rest, left, (-x, -y, -z), -distance, pieces[top]),
                            row,
                        )
                        top += waiting[top, 0] > 0
                        left = clip(rest, left, (x, y, z), distance, spare)
                        _shift(spare, left, normal, 0.0, rest)
                        if not left:  # The brush misses the piece, which need not be cut after all.
                            top = below
                            break
                if left:
                    continue
                if made == len(faces) or used + MAX_CORNERS > len(corners):
                    return -1
                if look >= VEIL:
                    count, top = whole, 0
                    _shift(face, count, normal, 0.0, corners[used:])
                else:
                    _shift(piece, count, normal, -_LIFT, corners[used:])
                faces[made, 0], faces[made, 1], faces[made, 2], faces[made, 3] = used, count, own, brush
                made, used = made + 1, used + count
    return made
