import pytest
from msgspec.structs import replace

from dca_nodes.games.quake2.surveyor import terrain_of
from dca_nodes.messages import Forecast, Look, Move, Proposal, Situation, Stance
from dca_nodes.navigation import Navigator
from dca_nodes.nodes.foresight import Foresight
from tests.quake2_support import hall
from tests.situations import percept

START = (0.0, 0.0, 24.125)


def foreseen(yaw=90.0, episode=1):
    """A decider has proposed to run north three times, and the last two are still on their way."""
    terrain, foresight = terrain_of("here", hall()), Foresight()
    for time in (0.0, 0.1, 0.2):
        foresight.note(percept(time), Proposal("first thought", Move(0), Look(90)))
        foresight.note(percept(time), Proposal("second thought", Move(90), Look(90)))
    now = replace(percept(0.3, START, episode=episode), forecast=Forecast(Stance(START, yaw=yaw), (0.1, 0.2)))
    return foresight.correct(Situation(now), Navigator(terrain.graph, terrain.solids)).now


def test_the_last_proposal_of_each_awaited_frame_is_replayed_but_things_are_seen_from_before():
    now = foreseen()
    assert now.me.position[:2] == pytest.approx((0, 60), abs=0.1)
    assert now.viewer.position == START


def test_proposals_that_another_decider_overrules_or_of_another_level_are_not():
    assert foreseen(yaw=10.0).me.position == foreseen(episode=2).me.position == START
