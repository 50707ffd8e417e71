"""FALCON's choice of a role in capture the flag, against staged percepts."""

import pytest
from msgspec.structs import replace

from dca_nodes.messages import Action, Flag, Flagged, Situation
from dca_nodes.nodes.falcon import RoleSelector
from tests.situations import percept

OURS, THEIRS = Flag("red", (0.0, 0.0, 24.0)), Flag("blue", (2000.0, 0.0, 24.0))


def started(**settings):
    agent = RoleSelector.create(RoleSelector.Config(**settings))
    agent.start()
    return agent


def situation(time=0.0, ours=OURS, theirs=THEIRS):
    return Situation(replace(percept(time, id=1, team="red"), flags=(ours, theirs)))


def roles_chosen(agent, paid, is_obeyed=True, steps=200):
    """Each step of the role `paid` ends in a capture, and each of the other in one by the enemy."""
    chosen = []
    for step in range(steps):
        intent = agent.decide(situation(10.0 * step))
        ran = replace(intent, sender=agent.name if is_obeyed else "a person")
        agent.note_action(Action(intent=ran, winners={"move": "planner"}))
        agent.note(Flagged(10.0 * step + 5, "blue" if intent.kind == paid else "red", "captured"))
        chosen.append(intent.kind)
    return chosen


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("paid", ["attack", "defend"])
def test_it_learns_the_role_that_scores_and_chance_does_not(paid, seed):
    assert roles_chosen(started(seed=seed), paid)[-50:].count(paid) >= 45
    assert roles_chosen(started(seed=seed, choice="random"), paid)[-50:].count(paid) < 40


def test_it_learns_nothing_while_another_gives_the_orders():
    agent = started()
    roles_chosen(agent, "attack", is_obeyed=False, steps=20)
    assert len(agent.network) == 0


@pytest.mark.parametrize(
    ("ours", "theirs", "roles"),
    [
        (OURS, THEIRS, {"attack", "defend"}),
        (replace(OURS, state="dropped"), THEIRS, {"attack", "return"}),
        (OURS, replace(THEIRS, state="carried", carrier=2), {"escort", "defend"}),
        (replace(OURS, state="carried"), replace(THEIRS, state="carried", carrier=1), {"attack"}),
    ],
)
def test_it_chooses_only_among_the_roles_that_make_sense(ours, theirs, roles):
    agent = started(choice="random")
    assert {agent.decide(situation(10.0 * step, ours, theirs)).kind for step in range(30)} == roles


def test_it_is_silent_in_a_game_without_flags():
    assert started().decide(Situation(percept(team="red"))) is None
