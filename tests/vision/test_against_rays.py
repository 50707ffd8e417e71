"""The camera against navigation's ray tracer, which works on the brushes and knows no polygons."""

import numpy as np
import pytest
from scipy.ndimage import binary_dilation

from benchmarks.camera import REACH, level, rays, viewers
from dca_nodes.games.quake2.maps import read_bsp
from dca_nodes.messages import Mover, Percept
from dca_nodes.messages.solids import BURNS, STOPS_SIGHT, Matter, Pose
from dca_nodes.navigation import Geometry
from dca_nodes.vision import Camera, Label

SIZE = (70, 45)


def check(solids, places):
    """Returns the labels that were compared. Every mover is shifted and turned."""
    geometry, camera, random = Geometry(solids), Camera(solids, SIZE), np.random.default_rng(2)
    brushes = np.frombuffer(solids.brushes, "<i4").reshape(-1, 4)
    models = set(brushes[brushes[:, 2] != Matter.VEIL, 3].tolist()) - {0}
    movers = tuple(
        Mover(model, tuple((pose.offset + random.uniform(-20, 20, 3)).tolist()), (1.0, 2.0, -1.5))
        for model in models
        if (pose := solids.poses[model])
    )
    geometry.place({it.model: Pose(it.offset, it.angles) for it in movers})
    compared, wrong, holes = [], 0, 0
    for me in viewers(places, 30, steepest=60):
        if geometry.contents(me.eye):
            continue
        view, ends = camera.see(Percept("", 0, 0.0, me, movers=movers)), me.eye + REACH * rays(me, SIZE)
        fractions, matter = (it.reshape(view.depth.shape) for it in geometry.cast(me.eye, ends))
        is_open = (fractions == 1) | (matter & Matter.SKY != 0)
        is_near_open = binary_dilation(is_open, np.ones((3, 3)))
        holes += ((view.labels == Label.NOTHING) & ~is_near_open).sum()
        for row, column in random.integers(0, SIZE[::-1], (150, 2)):
            label, depth = expected(geometry, me.eye, tuple(ends[row, column].tolist()), models)
            if label is not None:
                compared.append(label)
                wrong += label != view.labels[row, column] or abs(depth - int(view.depth[row, column])) > 1
    # The tracer thickens every brush by 1/32, and so differs along edges.
    assert len(compared) > 3000 and wrong < len(compared) / 200
    assert holes == 0
    return set(compared)


def expected(geometry, eye, end, models):
    hit = geometry.trace(eye, end, mask=STOPS_SIGHT | BURNS | Matter.WATER | Matter.GLASS)
    if hit.matter & Matter.GLASS and hit.matter & Matter.FENCE:
        return None, 0  # The tracer cannot pass over just this glass.
    if hit.fraction == 1 or hit.matter & Matter.SKY:
        return Label.NOTHING, 255
    x, y, z = hit.end
    if hit.matter & BURNS or (hit.matter == Matter.VEIL and geometry.contents((x, y, z - 1)) & BURNS):
        label = Label.HAZARD
    elif not hit.matter & STOPS_SIGHT:
        label = Label.WATER if hit.matter & Matter.WATER else Label.GLASS
    elif hit.model in models:
        label = Label.MOVER
    else:
        label = (
            Label.WALL if abs(hit.normal[2]) < 0.7 else Label.FLOOR if hit.normal[2] > 0 else Label.CEILING
        )
    return label, min(255, int(4 * (hit.fraction * REACH) ** 0.5))


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("foundry", {Label.HAZARD, Label.CEILING}),
        ("crossroads", {Label.WATER}),
        ("oa_dm1", {Label.MOVER}),
        ("oa_shouse", {Label.NOTHING}),
        ("suspended", set()),
        ("am_lavaarena", {Label.HAZARD, Label.NOTHING}),
        ("oa_ctf4ish", {Label.NOTHING}),
    ],
)
def test_a_shipped_map_looks_as_rays_find_it(name, shown):
    assert check(*level(name)) >= shown | {Label.WALL, Label.FLOOR}


@pytest.mark.parametrize(("name", "shown"), [("city", Label.NOTHING), ("terminal", Label.GLASS)])
def test_peoples_quake2_maps_look_as_rays_find_them(public_data, name, shown):
    bsp = read_bsp((public_data / "quake2" / "maps" / f"{name}.bsp").read_bytes())
    places = [it.origin for it in bsp.entities if it.classname.startswith(("info_player", "weapon", "item"))]
    assert shown in check(bsp.solids(), places)
