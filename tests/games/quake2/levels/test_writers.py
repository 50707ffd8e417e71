"""The written files are read back by other code, and compared with the description itself."""

import re
from collections import Counter
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from dca_nodes.games.quake2.levels import Box, Heading, Level, arena, ladder_level
from dca_nodes.games.quake2.levels.textures import texture_files
from dca_nodes.games.quake2.maps import read_bsp

PLANE = np.dtype([("normal", "<f4", 3), ("distance", "<f4"), ("kind", "<i4")])
NODE = np.dtype([("plane", "<i4"), ("children", "<i4", 2), ("box", "<i2", 6), ("faces", "<u2", 2)])
LEAF = np.dtype([("contents", "<i4"), ("rest", "<i2", 8), ("faces", "<u2", 2), ("brushes", "<u2", 2)])
FACE = np.dtype(
    [
        ("plane", "<u2"),
        ("side", "<i2"),
        ("edge", "<i4"),
        ("edges", "<i2"),
        ("texture", "<i2"),
        ("light", "<i4", 2),
    ]
)
TEXTURE = np.dtype([("axes", "<f4", (2, 4)), ("flags", "<i4", 2), ("name", "S32"), ("next", "<i4")])


def lump(data, number, dtype):
    offset, length = np.frombuffer(data, "<i4", 2, 8 + 8 * number)
    return np.frombuffer(data[offset : offset + length], dtype)


def leaf_at(data, point):
    """Walk the tree as the game does. Returns the leaf's contents and its depth."""
    planes, nodes, child, depth = lump(data, 1, PLANE), lump(data, 4, NODE), 0, 0
    while child >= 0:
        normal, distance, _ = planes[nodes[child]["plane"]]
        child, depth = nodes[child]["children"][int(normal @ point < distance)], depth + 1
    return lump(data, 8, LEAF)[-1 - child]["contents"], depth


def polygons(data):
    """Each face, with its corners and the normal of the side that shows."""
    vertices, edges = lump(data, 2, "<f4").reshape(-1, 3), lump(data, 11, "<u2").reshape(-1, 2)
    for face in lump(data, 6, FACE):
        corners = vertices[edges[lump(data, 12, "<i4")[face["edge"] :][: face["edges"]], 0]].astype(float)
        yield face, corners, lump(data, 1, PLANE)[face["plane"]]["normal"] * (-1 if face["side"] else 1)


def area_vector(corners):
    return np.cross(np.roll(corners, -1, axis=0), corners).sum(axis=0) / 2  # Points at a clockwise viewer.


spans = st.lists(st.integers(0, 8).map(lambda n: 64 * n), min_size=2, max_size=2, unique=True).map(sorted)
boxes = st.tuples(spans, spans, spans).map(
    lambda s: Box(s[0][0], s[1][0], s[2][0], s[0][1], s[1][1], s[2][1])
)
shapes = st.lists(st.tuples(st.sampled_from(["room", "wall", "block", "pool"]), boxes), max_size=8)


@settings(max_examples=25)
@given(shapes, boxes, st.sampled_from(Heading))
def test_the_tree_and_the_brushes_hold_what_was_painted_and_the_faces_close_it(painted, ramp, rises):
    level = Level("any")
    painted = [("room", Box(0, 0, 0, 512, 512, 640)), *painted]
    for shape, box in painted:
        getattr(level, shape)(box)
    level.ramp(ramp, rises)
    level.start((256, 256, 512))
    data = level.bsp()
    geometry, random = read_bsp(data, "any").geometry(), Random(1)
    for _ in range(60):
        point = tuple(random.uniform(-20, 530) for _ in range(3))
        shape = next((shape for shape, box in reversed(painted) if box.holds(point)), "wall")
        expected = {"room": 0, "pool": 32}.get(shape, 1)
        if ramp.holds(point):
            along = abs(point[rises.axis] - ramp.side(rises.opposite)) / ramp.size(rises.axis)
            expected = int(point[2] < ramp.z0 + along * ramp.size(2))
        assert leaf_at(data, point)[0] == expected
        assert bool(geometry.contents(point)) == bool(expected)
    assert sum(area_vector(corners) for _, corners, _ in polygons(data)) == pytest.approx([0, 0, 0], abs=2)


@pytest.mark.parametrize("level", [ladder_level(100), arena("foundry")], ids=lambda level: level.name)
def test_faces_are_clockwise_small_enough_to_draw_listed_in_a_leaf_and_textured(level):
    data, files = level.bsp(), texture_files()
    textures = lump(data, 5, TEXTURE)
    for face, corners, normal in polygons(data):
        area = area_vector(corners)
        assert area / np.linalg.norm(area) == pytest.approx(normal, abs=1e-3)
        texels = corners @ textures[face["texture"]]["axes"][:, :3].T / 16
        assert (np.ceil(texels.max(axis=0)) - np.floor(texels.min(axis=0))).max() <= 16
    assert sorted(lump(data, 9, "<u2")) == list(range(len(lump(data, 6, FACE))))
    assert all(f"textures/{name.decode()}.wal" in files for name in textures["name"])


def test_the_tree_of_the_largest_level_is_shallow():
    level = ladder_level(100)
    data = level.bsp()
    depths = [leaf_at(data, feature.position)[1] for feature in level.features]
    assert np.mean(depths) < 2 * np.log2(len(lump(data, 8, LEAF)))


def test_the_map_source_has_the_brushes_and_entities_of_the_bsp():
    level = ladder_level(100)
    data, source = level.bsp(), level.map_source()
    planes, sides = lump(data, 1, PLANE), lump(data, 15, "<u2").reshape(-1, 2)
    written = re.findall(r"\{\n(\(.*?)\n\}", source, re.DOTALL)
    for text, (first, count, contents) in zip(written, lump(data, 14, "<i4").reshape(-1, 3), strict=True):
        expected = planes[sides[first : first + count, 0]]
        assert len(text.splitlines()) == (5 if count == 7 else 6)
        for line in text.splitlines():
            a, b, c = (np.array(point.split(), float) for point in re.findall(r"\((.*?)\)", line))
            normal = np.cross(a - b, c - b)
            normal /= np.linalg.norm(normal)
            misses = abs(expected["normal"] - normal).sum(axis=1) + abs(expected["distance"] - normal @ b)
            assert misses.min() < 0.01
            assert int(line.split()[-3]) == contents
    classes = r'"classname" "(\w+)"'
    assert Counter(re.findall(classes, source)) == Counter(re.findall(classes, data.decode("latin-1")))
