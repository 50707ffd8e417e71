import math
import struct
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, strategies as st
from msgspec.structs import replace

from dca_nodes.angles import ahead_of
from dca_nodes.errors import BadInput
from dca_nodes.messages import Flag, Forecast, Kind, Mover, Percept, Player, Stance, Thing
from dca_nodes.messages.solids import Box, Matter, Solids
from dca_nodes.vision import Camera, Label

ME = Player((0.0, 0.0, 24.0), id=1, team="red")
FLOOR = Box((-2000, -2000, -16), (2000, 2000, 0)), Matter.SOLID
WALL = Box((401, -2000, 0), (416, 2000, 1000)), Matter.SOLID
SCREEN = Box((100, -50, 0), (110, 50, 100))
ROOM = Solids.of_boxes([FLOOR, WALL])
MIDDLE = 60, 80


def percept(me=ME, **fields):
    return Percept("", 0, 0.0, me, **fields)


def thing(kind=Kind.PLAYER, at=(200.0, 0.0, 46.0), yaw=0.0):
    return Thing(2, kind, "", at, yaw=yaw)


def labels(solids=ROOM, **fields):
    return Camera(solids).see(percept(**fields)).labels


def test_depth_is_four_times_the_root_of_the_distance_ahead():
    view = Camera(ROOM).see(percept())
    assert (view.depth.shape, view.picture.shape) == ((120, 160), (120, 160, 3))
    assert view.depth.dtype == view.labels.dtype == view.picture.dtype == np.uint8
    assert set(view.depth[view.labels == Label.WALL]) == {80}
    assert (view.labels[0, 0], view.labels[-1, 0]) == (Label.WALL, Label.FLOOR)
    behind = Camera(ROOM).see(percept(replace(ME, yaw=180.0)))
    assert (behind.labels[0, 0], behind.depth[0, 0]) == (Label.NOTHING, 255)


def test_the_labels_keep_their_numbers():
    level = "NOTHING WALL FLOOR CEILING MOVER GLASS WATER HAZARD"
    things = "ENEMY FRIEND CORPSE PROJECTILE HEALTH ARMOUR WEAPON AMMO POWERUP KEY GOAL OWN_FLAG OTHER_FLAG"
    assert [Label(number).name for number in range(21)] == f"{level} {things}".split()


@pytest.mark.parametrize("kind", Kind)
def test_each_kind_shows_however_far_unless_a_wall_hides_it(kind):
    label = Label.ENEMY if kind in (Kind.PLAYER, Kind.MONSTER) else Label[kind.name]
    near, far = (thing(kind, (x, 30.0, 46.0)) for x in (100.0, 7000.0))
    assert (labels(things=(near,)) == label).sum() > 15
    assert label not in labels(things=(far,))
    assert label in labels(Solids.of_boxes([FLOOR]), things=(far,))


def test_the_nearer_of_two_things_hides_the_other_in_either_order():
    enemy, health = thing(), thing(Kind.HEALTH, (150.0, 0.0, 46.0))
    one, other = labels(things=(enemy, health)), labels(things=(health, enemy))
    assert (one == other).all() and one[MIDDLE] == Label.HEALTH and Label.ENEMY in one


@pytest.mark.parametrize("width", [60.0, 106.0, 150.0])
@pytest.mark.parametrize("size", [(160, 120), (85, 85)])
def test_the_corners_are_those_of_the_percepts_screen(width, size):
    reach = 9000 * math.tan(math.radians(width / 2))
    camera = Camera(Solids.of_boxes([]), size, width)

    def pixels(across, up):
        shot = thing(Kind.PROJECTILE, (9000.0, reach * across, 46 + reach * up * 9 / 16))
        return np.argwhere(camera.see(percept(things=(shot,))).labels).tolist()

    assert pixels(0.995, 0.995) == [[0, 0]]
    assert pixels(-0.995, -0.995) == [[size[1] - 1, size[0] - 1]]
    assert pixels(1.01, 0) == pixels(0, 1.01) == []


def test_friends_and_flags_are_told_apart_and_a_flag_in_hand_is_not_drawn():
    left, right = (200.0, 100.0, 16.0), (200.0, -100.0, 16.0)
    flags = Flag("red", left, "home", left), Flag("blue", right, "dropped", right)
    seen = labels(friends=(thing(),), flags=flags)
    assert seen[MIDDLE] == Label.FRIEND
    assert np.nonzero(seen == Label.OWN_FLAG)[1].max() < 80 < np.nonzero(seen == Label.OTHER_FLAG)[1].min()
    unseen = Flag("red", left, "carried"), Flag("blue", right, "carried", right, carrier=ME.id)
    assert (labels(flags=unseen) == labels()).all()


def test_a_mover_is_drawn_only_where_the_percept_puts_it():
    solids = Solids.of_boxes([FLOOR, WALL], [SCREEN])
    assert Label.MOVER not in labels(solids, movers=(Mover(0, (0, 0, 0)), Mover(7, (0, 0, 0))))
    shut = labels(solids, movers=(Mover(1, (0, 0, 0)),), things=(thing(),))
    assert shut[MIDDLE] == Label.MOVER and Label.ENEMY not in shut
    raised = labels(solids, movers=(Mover(1, (0, 0, 80)),), things=(thing(),))
    assert (raised[MIDDLE], raised[10, 80]) == (Label.ENEMY, Label.MOVER)
    assert np.nonzero(labels(solids, movers=(Mover(1, (0, 0, 0), (0, 40, 0)),)) == Label.MOVER)[1].max() < 80


@pytest.mark.parametrize(
    ("matter", "label", "hides"),
    [
        (Matter.SOLID, Label.WALL, True),
        (Matter.VEIL, Label.WALL, True),
        (Matter.SOLID | Matter.SKY, Label.NOTHING, True),
        (Matter.GLASS, Label.GLASS, False),
        (Matter.WATER, Label.WATER, False),
        (Matter.SLIME, Label.HAZARD, False),
    ],
)
def test_matter_hides_things_just_as_it_does_from_the_percept(matter, label, hides):
    solids = Solids.of_boxes([FLOOR, WALL, (SCREEN, matter)])
    assert labels(solids)[MIDDLE] == label
    assert labels(solids, things=(thing(),))[MIDDLE] == (label if hides else Label.ENEMY)


@pytest.mark.parametrize("matter", [Matter.FENCE, Matter.LADDER, Matter.GLASS | Matter.FENCE])
def test_invisible_matter_is_not_drawn(matter):
    assert (labels(Solids.of_boxes([FLOOR, WALL, (SCREEN, matter)])) == labels()).all()


def test_a_pool_of_two_brushes_has_no_wall_between_them():
    pool = (
        (Box((-50, -500, 0), (50, 500, 200)), Matter.WATER),
        (Box((50, -99, 0), (99, 99, 99)), Matter.WATER),
    )
    assert (labels(Solids.of_boxes([FLOOR, WALL, *pool])) == labels()).all()


def test_under_delay_the_view_is_the_viewers():
    sure = Stance(ME.position)
    assert (labels(me=replace(ME, yaw=90.0), forecast=Forecast(sure)) == labels()).all()


def test_a_picture_shows_motion_along_a_wall_and_which_way_a_player_faces():
    camera = Camera(ROOM)
    here, there = (camera.see(percept(replace(ME, position=(0.0, y, 24.0)))) for y in (0.0, 20.0))
    assert (here.depth == there.depth).all() and (here.picture != there.picture).mean() > 0.1

    def darkest(yaw):
        view = camera.see(percept(things=(thing(yaw=yaw),)))
        return view.picture[view.labels == Label.ENEMY][:, 0].min()

    assert darkest(180.0) < 50 < darkest(0.0)


def test_a_view_is_the_same_whatever_is_drawn_before_or_after():
    now, camera = percept(things=(thing(),)), Camera(ROOM)
    first = Camera(ROOM).see(now)
    images = first.depth, first.labels, first.picture
    camera.see(percept(things=(thing(Kind.KEY, (50.0, 0.0, 46.0)),))).depth[:] = 0
    again = camera.see(now)
    camera.see(percept(replace(ME, yaw=100.0)))
    assert all(map(np.array_equal, images, (again.depth, again.labels, again.picture)))


CELL = Solids.of_boxes(
    (Box(tuple(64.0 * it - 32 for it in at), tuple(64.0 * it + 32 for it in at)), Matter.SOLID)
    for at in np.argwhere(np.ones((5, 5, 5))).tolist()
    if {0, 4} & set(at)
)
inside = st.floats(34, 222) | st.sampled_from([96.0, 128.0])
angles = st.floats(-360, 360) | st.sampled_from([0.0, 45.0, 90.0])


@given(st.tuples(inside, inside, inside), angles, angles, st.tuples(st.integers(8, 99), st.integers(8, 99)))
def test_a_closed_room_of_many_brushes_has_no_cracks(eye, yaw, pitch, size):
    me = Player(eye, yaw, pitch, eye_height=0.0)
    view = Camera(CELL, size).see(percept(me, things=(thing(at=ahead_of(eye, 5.0, yaw)),)))
    assert view.labels.shape == size[::-1] and view.labels.all() and view.depth.max() < 74


@pytest.mark.parametrize("size", [(0, 0), (7, 120), (160, 4097), (160.0, 120), (160,), "ab", 160, None])
def test_a_bad_size_is_refused(size):
    with pytest.raises(BadInput, match="from 8 to 4096"):
        Camera(ROOM, size)


def test_other_bad_input_is_refused():
    with pytest.raises(BadInput, match="this game gives none"):
        Camera(None)
    with pytest.raises(BadInput, match="10 to 170 degrees"):
        Camera(ROOM, field_of_view=180)
    for damage in {"planes": b""}, {"poses": ()}, {"planes": struct.pack("<f", math.nan) + ROOM.planes[4:]}:
        with pytest.raises(BadInput, match="cannot be drawn"):
            Camera(replace(ROOM, **damage))
    for now in percept(replace(ME, yaw=math.nan)), percept(things=(thing(at=(math.inf, 0.0, 0.0)),)):
        with pytest.raises(BadInput, match="not a number"):
            Camera(ROOM).see(now)


def test_labels_are_had_without_the_compiler():
    code = "import sys; from dca_nodes.vision import Label; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
