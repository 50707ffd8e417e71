import statistics

import msgspec
import pytest

from dca_nodes.angles import wrap
from dca_nodes.messages import STAND, Kind, Moment, Situation
from dca_nodes.nodes.random import ACTIONS, RandomActor
from dca_nodes.nodes.reflex import Reflex
from tests.situations import percept, thing


def reflex(**config):
    agent = Reflex.create(Reflex.Config(**config))
    agent.start()
    return agent


def decide(**percept_keys):
    return reflex().decide(Situation(percept(**percept_keys)))


def standing_still(time, **percept_keys):
    now = percept(time, **percept_keys)
    return Situation(
        now, tuple(Moment(time - back / 10, now.me.position, 0, 100) for back in range(20, -1, -1))
    )


def test_wandering_goes_forward_and_leans_left():
    proposals = [decide(time=tick / 10) for tick in range(500)]
    assert {it.layer for it in proposals} == {"wander"}
    assert all(it.move.speed == 1 and it.move.yaw == it.look.yaw for it in proposals)
    turns = [it.look.yaw for it in proposals]
    assert min(turns) < 0 < 1 < statistics.mean(turns)


def test_a_near_goal_is_approached_and_a_far_one_is_not():
    near = decide(things=[thing(Kind.KEY, 50), thing(Kind.GOAL, 200, 200)])
    assert (near.layer, near.move.yaw) == ("approach", pytest.approx(45))
    assert decide(things=[thing(Kind.GOAL, 600)]).layer == "wander"


def test_what_cannot_be_picked_up_is_no_goal():
    health, blaster = thing(Kind.HEALTH, 100), thing(Kind.WEAPON, 100, slot=0)
    assert decide(things=[health, blaster], shots=(9,) * 10).layer == "wander"
    assert decide(things=[health], health=60).layer == decide(things=[blaster]).layer == "approach"


def test_an_enemy_in_range_outranks_the_goal_and_is_shot_only_once_faced():
    ahead = decide(things=[thing(Kind.GOAL, 50), thing(Kind.MONSTER, 300)])
    aside = decide(things=[thing(Kind.MONSTER, 100, 200)])
    assert (ahead.layer, ahead.trigger) == ("fire", True)
    assert (aside.layer, aside.trigger, aside.look.yaw) == ("fire", False, pytest.approx(36))
    assert decide(things=[thing(Kind.MONSTER, 500)]).layer == "approach"


def test_being_stuck_outranks_a_fight_for_a_while():
    agent, enemy = reflex(), [thing(Kind.MONSTER, 100)]
    first, later, over = (agent.decide(standing_still(time, things=enemy)) for time in (5.0, 5.3, 5.8))
    assert (first.layer, later.layer, over.layer) == ("unstuck", "unstuck", "fire")
    assert abs(wrap(first.move.yaw)) >= 70 and later.move.yaw == first.move.yaw
    assert (first.move.rise, later.move.rise) == (1, 0)


def test_an_escape_goes_on_after_a_swap():
    old, new = reflex(), reflex(seed=2)
    escape = old.decide(standing_still(5.0))
    new.restore(msgspec.to_builtins(old.save()), 1)
    assert new.decide(standing_still(5.1)).move.yaw == escape.move.yaw


def test_the_dead_do_nothing():
    seen = standing_still(5.0, things=[thing(Kind.MONSTER, 100)], health=0)
    proposal = reflex().decide(seen)
    assert (proposal.layer, proposal.move, proposal.trigger) == ("dead", STAND, False)
    assert RandomActor.create().decide(seen) is None


def test_the_random_node_tries_every_action_in_an_order_set_by_its_seed():
    def choices(seed):
        agent = RandomActor.create(RandomActor.Config(seed=seed))
        return [agent.decide(Situation(percept(tick / 10))).why for tick in range(100)]

    assert set(choices(1)) == set(ACTIONS)
    assert choices(1) == choices(1) != choices(2)
