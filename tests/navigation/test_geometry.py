import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, strategies as st

from dca_nodes.messages.solids import BURNS, STOPS_PLAYERS, STOPS_SHOTS
from dca_nodes.navigation import Box, Geometry, Matter, Pose, Solids

PLAYER = Box((-16, -16, -24), (16, 16, 32))


def slab(x0, x1):
    return Box((x0, -100, -100), (x1, 100, 100))


@given(st.integers(0, 10**6))
def test_traces_agree_with_testing_every_box(seed):
    rng = np.random.default_rng(seed)
    lows = rng.integers(-300, 300, (40, 3))
    highs = lows + rng.integers(1, 150, (40, 3))
    boxes = [(Box(tuple(low), tuple(high)), Matter.SOLID) for low, high in zip(lows, highs, strict=True)]
    geometry = Geometry(Solids.of_boxes(boxes))
    start, end = rng.uniform(-400, 400, (2, 3))

    def first_contact(margin):
        faces = np.array([lows - PLAYER.high - margin, highs - PLAYER.low + margin])
        crossings = (faces - start) / (end - start)
        enter, leave = crossings.min(axis=0).max(axis=1).clip(0), crossings.max(axis=0).min(axis=1)
        return min([1, *enter[enter <= leave]])

    fraction = geometry.trace(tuple(start), tuple(end), PLAYER).fraction
    assert first_contact(0.1) <= fraction <= first_contact(-0.1)


def test_each_ray_of_a_batch_meets_the_matter_of_its_mask():
    matter = [Matter.LAVA, Matter.FENCE, Matter.GLASS, Matter.SOLID]
    geometry = Geometry(
        Solids.of_boxes([(slab(100 * i, 100 * i + 10), it) for i, it in enumerate(matter, 1)])
    )
    masks = [BURNS, STOPS_PLAYERS, STOPS_SHOTS, Matter.SOLID, Matter.WATER]
    fractions, met = geometry.cast((0, 0, 0), [(1000, 0, 0)] * 5, masks)
    assert fractions == pytest.approx([0.1, 0.2, 0.3, 0.4, 1], abs=1e-4)
    assert met.tolist() == [*matter, 0]
    assert (geometry.contents((105, 0, 0)), geometry.contents((95, 0, 0))) == (Matter.LAVA, 0)
    assert geometry.trace((405, 0, 0), (0, 0, 0))[:3] == (0, (405, 0, 0), (0, 0, 0))
    with pytest.raises(ValueError, match="5 rays need 1 or 5"):
        geometry.cast((0, 0, 0), [(1000, 0, 0)] * 5, masks[:2])


def test_a_model_is_met_where_it_was_placed():
    geometry = Geometry(Solids.of_boxes([], movers=[slab(200, 210)]))
    assert geometry.trace((0, 0, 0), (500, 0, 0)).model == 1
    geometry.place({1: Pose((0, 0, 150)), 99: Pose()})
    assert geometry.clear((0, 0, 0), (500, 0, 0))

    geometry.place({1: Pose((0, 50, 0), angles=(0, 90, 0))})
    hit = geometry.trace((0, 0, 0), (0, 500, 0))
    assert (*hit.end, *hit.normal) == pytest.approx((0, 250, 0, 0, -1, 0), abs=0.1)
    geometry.place({1: Pose(angles=(90, 0, 0))})
    assert geometry.contents((0, 0, 205)) == Matter.SOLID
    geometry.place({1: None})
    assert geometry.contents((0, 0, 205)) == 0


def test_the_data_types_load_without_the_compiler():
    code = "import sys, dca_nodes.messages, dca_nodes.navigation; print({'numba', 'numpy'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
