"""A map as triangles and textures for the console, and as floors for a report."""

import zlib
from collections.abc import Iterator
from functools import cache

import numpy as np

from dca_nodes.errors import BadInput
from dca_nodes.games.bsp.lumps import MAX_COORDINATE
from dca_nodes.games.maps import Batch, Floor, Mesh
from dca_nodes.games.quake2.levels.textures import PALETTE, SIZE, STYLES, TEXTURE_FOLDER, draw_textures
from dca_nodes.games.quake2.maps import Bsp, read_bsp
from dca_nodes.games.quake2.maps.layout import LIQUID, ONE_THIRD_OPAQUE, SKY, TWO_THIRDS_OPAQUE, UNDRAWN
from dca_nodes.navigation.arrays import Array

MAX_TRIANGLES = 300_000
MAX_CORNERS = 64

_TRANSLUCENT = ONE_THIRD_OPAQUE | TWO_THIRDS_OPAQUE
_FLOOR_SLOPE = 0.7
_SKY_COLOUR = (120, 150, 190)


def mesh_of(data: bytes) -> Mesh:
    """Raises BadInput if the map's faces are damaged or too many."""
    bsp = read_bsp(data)
    try:
        return _mesh(bsp)
    except IndexError:
        raise BadInput("the map's faces are damaged, so it cannot be drawn; compile it again") from None


def floors_of(bsp: Bsp) -> Iterator[Floor]:
    """The world's faces that look up. The game needs no faces, so one that is damaged is just left out."""
    world = bsp.models[0]
    for face in bsp.faces[world["first_face"] :][: world["faces"]].tolist():
        plane, side, first_edge, edges, texinfo, *_ = face
        try:
            if bsp.planes["normal"][plane][2] * (-1 if side else 1) < _FLOOR_SLOPE:
                continue
            corners = _edge_starts(bsp, bsp.face_edges[first_edge:][: min(edges, MAX_CORNERS)])
            texture = bsp.texinfo[texinfo]
        except IndexError:
            continue
        if len(corners) >= 3 and (abs(corners) < MAX_COORDINATE).all():
            burns = any(word in texture["name"].lower() for word in (b"lava", b"slime"))
            kind = "lava" if burns else "water" if texture["flags"] & LIQUID else "ground"
            yield Floor(corners[:, 2].max(), kind, [(round(x), round(y)) for x, y, _ in corners.tolist()])


def _mesh(bsp: Bsp) -> Mesh:
    faces = bsp.faces
    triangles = np.maximum(faces["edges"].astype(int) - 2, 0)
    if triangles.sum() > MAX_TRIANGLES:
        raise BadInput(f"the map has over {MAX_TRIANGLES:,} triangles, too many to draw")

    normals = bsp.planes["normal"][faces["plane"]] * np.where(faces["side"], -1, 1)[:, None]
    surfaces = bsp.texinfo[faces["texinfo"]]
    groups: dict[tuple[int, str, bool], list[int]] = {}
    columns = _owners(bsp).tolist(), surfaces[["name", "flags"]].tolist(), normals[:, 2].tolist()
    for face, (model, (name, flags), up) in enumerate(zip(*columns, strict=True)):
        if model >= 0 and (flags & SKY or not flags & UNDRAWN):
            key = model, _texture(name.partition(b"\0")[0], flags, up), bool(flags & _TRANSLUCENT)
            groups.setdefault(key, []).append(face)

    batches, first = [], 0
    for key, members in groups.items():
        batches.append(Batch(*key, first, 3 * int(triangles[members].sum())))
        first += batches[-1].count

    order = np.array([face for members in groups.values() for face in members], int)
    face_of, positions = _fans(bsp, order, triangles[order])
    axes = surfaces["axes"][face_of].reshape(-1, 2, 4)
    places = (np.einsum("nij,nj->ni", axes[:, :, :3], positions) + axes[:, :, 3]) / SIZE
    vertices = np.nan_to_num(np.column_stack([positions, normals[face_of], places]).astype("<f4"))
    return Mesh(vertices.tobytes(), batches, {it.texture: _pictures()[it.texture] for it in batches}, SIZE)


def _owners(bsp: Bsp) -> Array:
    owners = np.full(len(bsp.faces), -1, np.int16)
    for model, (first, count) in enumerate(bsp.models[["first_face", "faces"]].tolist()):
        owners[first : first + count] = model
    return owners


def _fans(bsp: Bsp, faces: Array, triangles: Array) -> tuple[Array, Array]:
    """The face and the position of each vertex, with every face cut into a fan of triangles."""
    face_of = np.repeat(faces, triangles)
    nth = np.arange(len(face_of)) - np.repeat(np.cumsum(triangles) - triangles, triangles)
    corners = np.column_stack([np.zeros_like(nth), nth + 1, nth + 2])
    edges = bsp.face_edges[(bsp.faces["first_edge"][face_of, None] + corners).ravel()]
    return np.repeat(face_of, 3), _edge_starts(bsp, edges)


def _edge_starts(bsp: Bsp, edges: Array) -> Array:
    """Where each edge begins. A negative number is the same edge, reversed."""
    return np.asarray(bsp.vertices["position"][bsp.edges["vertices"][abs(edges), (edges < 0).astype(int)]])


def _texture(path: bytes, flags: int, up: float) -> str:
    """One of our own textures. A map holds only the names of its textures, so others get a stand-in."""
    folder, _, name = path.decode("latin-1").lower().rpartition("/")
    if folder == TEXTURE_FOLDER and name in _pictures():
        return name
    if flags & SKY:
        return "sky"
    if flags & LIQUID:
        return next((liquid for liquid in ("lava", "slime") if liquid in name), "water")
    style = list(STYLES)[zlib.crc32(path) % len(STYLES)]
    return f"{style}_{'floor' if up > _FLOOR_SLOPE else 'ceiling' if up < -_FLOOR_SLOPE else 'wall'}"


@cache
def _pictures() -> dict[str, bytes]:
    drawn = {name: PALETTE[pixels].astype(np.uint8).tobytes() for name, pixels in draw_textures().items()}
    return drawn | {"sky": bytes(_SKY_COLOUR) * SIZE**2}
