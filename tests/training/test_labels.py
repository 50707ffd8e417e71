import pytest

from dca_nodes.messages import Kind, Look, Move, Proposal, Situation
from dca_nodes.navigation import Travel
from dca_nodes.navigation.router import Leg
from dca_nodes.training.labels import label_of
from tests.situations import percept, thing

BRAKING = Proposal("explore", Move(180.0), Look(60.0, -30.0))


def route(*steps):
    starts = [0.0, *(x for x, _ in steps)]
    return [
        Leg(0, (start, 0.0, 24.0), (x, 0.0, 24.0), travel, 0, -1)
        for start, (x, travel) in zip(starts, steps, strict=False)
    ]


def label(legs, speed=300.0, proposal=BRAKING, **more):
    return label_of(Situation(percept(velocity=(speed, 0.0, 0.0), **more)), proposal, legs)


@pytest.mark.parametrize(("travel", "rise"), [(Travel.WALK, 0), (Travel.CROUCH, -1), (Travel.HOP, 1)])
def test_the_route_is_taken_at_a_run_with_the_head_following(travel, rise):
    action = label(route((10.0, Travel.WALK), (50.0, travel)))
    assert (action.move, action.look) == (Move(0.0, 1.0, rise), Look(0.0))


@pytest.mark.parametrize(
    ("brink", "speed", "move"),
    [(70.0, 300.0, Move(0.0)), (20.0, 300.0, Move(0.0, rise=1)), (20.0, 0.0, Move(-180.0))],
)
def test_a_gap_is_jumped_from_its_brink_after_a_run_up(brink, speed, move):
    assert label(route((brink, Travel.WALK), (brink + 160, Travel.JUMP)), speed).move == move


def test_the_planner_keeps_the_head_on_a_ladder_and_in_a_fight():
    climbing = Proposal("explore", Move(0.0), Look(0.0, 40.0))
    assert label(route((8.0, Travel.CLIMB)), proposal=climbing).look == climbing.look
    assert label([], things=[thing(Kind.MONSTER, 200)]).look == BRAKING.look
