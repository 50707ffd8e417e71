import itertools
from random import Random

import numpy as np
import pytest
from msgspec.structs import replace

from dca_nodes.angles import wrap
from dca_nodes.messages import FLOOR_PROBES, RANGE_BEARINGS, Action, Fixture, Kind, Look, Move, Situation
from dca_nodes.nodes.bpnn.actions import CHOICES, GAZES, decode, encode, mirrored
from dca_nodes.nodes.bpnn.landmarks import KINDS, OUT_OF_VIEW, Landmarks
from dca_nodes.nodes.bpnn.senses import Senses
from dca_nodes.nodes.bpnn.surroundings import BANDS, Surroundings
from dca_nodes.nodes.memory.short_term import ShortTerm
from dca_nodes.training.lessons import ExampleLog
from tests.situations import percept, thing

AHEAD, BEHIND = 0, 12


def lesson_of_a_stroll(side=1, shift=0.0):
    """Made-up readings, which `side` = -1 reflects in the x axis."""
    random, senses, memory, examples = Random(4), Senses(), ShortTerm(), ExampleLog()
    for frame in range(30):
        ranges = {bearing * side % 360: random.uniform(20, 900) for bearing in RANGE_BEARINGS}
        drops = {(bearing * side % 360, far): random.uniform(-20, 90) for bearing, far in FLOOR_PROBES}
        floor = tuple(drops[bearing % 360, far] for bearing, far in FLOOR_PROBES)
        yaw = side * random.uniform(-180, 180)
        things = [thing(Kind.GOAL, shift + 300, side * 200), thing(Kind.MONSTER, shift - 90, side * 50, id=8)]
        position = (shift + 21.3 * frame + 0.7, side * random.uniform(0, 90), 24.0)
        now = percept(frame / 10, position, things, yaw=yaw, velocity=(200.0, side * 80.0, 0.0))
        now = replace(now, ranges=tuple(ranges[it % 360] for it in RANGE_BEARINGS))
        now = replace(now, fixtures=(Fixture("lift", (shift + 200, side * 70, 60)),) * (frame % 7 == 0))
        seen = memory.situation(replace(now, drops=floor, hazards=tuple(it > 70 for it in floor)), 2, 10)
        action = Action(Move(side * random.uniform(-180, 180)), Look(yaw + side * 15))
        examples.add(seen, *senses.read(seen), action)
        senses.last_action = action
    return examples.lesson()


def assert_alike(one, other):
    for array, expected in zip(one, other, strict=True):
        np.testing.assert_allclose(array, expected, atol=0.01)


def test_a_mirrored_lesson_is_that_of_mirrored_play():
    assert_alike(mirrored(lesson_of_a_stroll()), lesson_of_a_stroll(side=-1))


def test_the_inputs_do_not_say_where_in_the_world_the_player_is():
    assert_alike(lesson_of_a_stroll(), lesson_of_a_stroll(shift=-4800.0))


def near_band(surroundings, now):
    """How much of each direction is in sight, and how much is also untrodden, from 64 to 160 units."""
    readings = surroundings.read(now)
    return readings[1], readings[len(BANDS)]


def test_ground_that_was_walked_is_told_from_new_ground():
    surroundings = Surroundings()
    for frame in range(15):
        surroundings.note(now := percept(frame / 10, (30.0 * frame, 8.0, 24.0)))
    _, untrodden = near_band(surroundings, now)
    assert untrodden[AHEAD] > 0.9 > 0.5 > untrodden[BEHIND]


def test_a_wall_is_remembered_until_a_ray_passes_through_it():
    surroundings, open_space = Surroundings(), percept(position=(8.0, 8.0, 24.0))
    surroundings.note(replace(open_space, ranges=(40.0, *open_space.ranges[1:])))
    turned = percept(position=(8.0, 8.0, 24.0), yaw=75.0)
    surroundings.note(turned)
    assert near_band(surroundings, turned)[0][-5] == 0
    surroundings.note(open_space)
    assert near_band(surroundings, turned)[0][-5] == 1


def test_a_door_is_remembered_palls_once_tried_and_is_news_again_with_a_key():
    landmarks, door = Landmarks(), Fixture("door", (300.0, 0.0, 64.0))

    def pointer(time, x=0.0, fixtures=(), **me):
        now = replace(percept(time, (x, 0.0, 24.0), **me), fixtures=fixtures)
        landmarks.note(now)
        return landmarks.read(now)[0][KINDS.index("door")]

    assert not pointer(0).any()
    in_view = pointer(1, fixtures=(door,))
    assert in_view.argmax() == AHEAD
    assert pointer(2, yaw=180)[BEHIND] == pytest.approx(OUT_OF_VIEW * in_view[AHEAD])
    assert pointer(3, x=280).max() > 10 * pointer(13, x=280).max()
    assert pointer(14).max() == 0
    assert pointer(15, keys=("blue key",))[AHEAD] == pytest.approx(OUT_OF_VIEW * in_view[AHEAD])


def test_a_new_episode_starts_with_nothing_remembered():
    senses = Senses()
    first = senses.read(Situation(percept()))
    assert not np.array_equal(senses.read(Situation(percept()))[0], first[0])
    assert np.array_equal(senses.read(Situation(percept(episode=2)))[0], first[0])


def test_every_action_of_a_runner_is_encoded_as_it_was_chosen():
    seen = Situation(percept(yaw=100.0))
    for options in itertools.product(*(range(len(options)) for options in CHOICES.values())):
        if options[0] and GAZES[options[3]] != "enemy":
            assert encode(seen, decode(seen, (20, *options))) == (pytest.approx(20), list(options))


def test_a_strafing_player_aims_from_where_its_move_ends():
    seen = Situation(percept(things=[thing(Kind.MONSTER, 300)]))
    action = decode(seen, (6, 2, 0, 0, GAZES.index("enemy"), 1))
    assert action.move.yaw == 90
    assert wrap(action.look.yaw) == pytest.approx(-5.7, abs=0.1)
