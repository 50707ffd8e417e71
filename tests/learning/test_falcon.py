import random
from collections import Counter

import numpy as np
import pytest

from dca_nodes.errors import BadInput
from dca_nodes.learning.falcon import (
    ReactiveFalcon,
    ReactiveSettings,
    TDFalcon,
    TDSettings,
    Vocabulary,
    to_bytes,
)

WORDS = Vocabulary(inputs=["place"], actions=["left", "right", "wait"])
LEFT, RIGHT, WAIT = range(3)
EXACT = (1, 1, 1)  # a vigilance at which each state and action has a node of its own


def td(**settings):
    return TDFalcon(WORDS, TDSettings(**{"rho": EXACT, "recall_rho": 1} | settings), seed=0)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, 0.4 + 0.5 * (0.1 + 0.9 * 0.8 - 0.4) * (1 - 0.4)),
        ({"access": "direct"}, 0.4 + 0.5 * (0.1 + 0.9 * 0.8 - 0.4) * (1 - 0.4)),
        ({"bounded": False}, 0.4 + 0.5 * (0.1 + 0.9 * 0.8 - 0.4)),
        ({"method": "sarsa"}, 0.4 + 0.5 * (0.1 + 0.9 * 0.2 - 0.4) * (1 - 0.4)),
    ],
)
def test_one_step_of_temporal_difference(settings, expected):
    network = td(**settings)
    network.teach([0], RIGHT, 0.4)
    network.teach([1], LEFT, 0.2)
    network.teach([1], WAIT, 0.8)
    network.learn([0], RIGHT, 0.1, [1], next_action=LEFT)
    assert network.value([0], RIGHT) == pytest.approx(expected)
    assert len(network) == 3


def test_an_inserted_certainty_can_be_unlearned():
    network = td()
    network.insert("IF place is 0 THEN left")
    assert [network.learn([0], LEFT, 0) for _ in range(20)][-1] < 0.1


def test_values_stay_in_range_under_endless_reward():
    for bounded in (True, False):
        network = td(bounded=bounded, rate=1)
        values = [network.learn([0], WAIT, 1, [0]) for _ in range(50)]
        assert 0.99 < values[-1] <= max(values) <= 1


@pytest.mark.parametrize("access", ["direct", "enumerate"])
@pytest.mark.parametrize("method", ["q-learning", "sarsa"])
def test_a_late_reward_reaches_the_start_of_a_corridor(access, method):
    network = td(access=access, method=method, epsilon=0.8, epsilon_decay=0.004)
    for _ in range(200):
        place, action = 0, network.select([0])
        while place < 4:
            after = max(0, place + (-1, 1, 0)[action])
            chosen = network.select([after / 4])
            ahead = None if after == 4 else [after / 4]
            network.learn([place / 4], action, after == 4, ahead, next_action=chosen)
            place, action = after, chosen
        network.end_trial()
    assert [network.select([place / 4], explore=False) for place in range(4)] == [RIGHT] * 4


@pytest.mark.parametrize("access", ["direct", "enumerate"])
def test_selection_takes_the_best_of_the_allowed_actions(access):
    network = td(access=access, epsilon=0)
    for action, value in ((LEFT, 0.9), (RIGHT, 0.6), (WAIT, 0.7)):
        network.teach([0.5], action, value)
    assert network.select([0.5]) == LEFT
    assert network.select([0.5], [RIGHT, WAIT]) == WAIT
    assert network.rule(network.winner).text == "IF place is 0.5 THEN wait WITH reward 0.700"
    assert {network.select([0.0], [LEFT, WAIT]) for _ in range(40)} == {LEFT, WAIT}
    assert network.winner is None


def test_enumeration_agrees_with_one_prediction_an_action():
    network, rng = TDFalcon(WORDS, TDSettings(rho=(0.8, 0.2, 0.8), recall_rho=0.85)), random.Random(0)
    for _ in range(12):
        network.teach([rng.random()], rng.randrange(3), rng.random())
    for place in np.linspace(0, 1, 21):
        assert network.values([place]) == [network.value([place], action) for action in range(3)]


def test_exploration_decays_to_its_floor():
    network = td(epsilon=0.6, epsilon_decay=0.1, epsilon_floor=0.15)
    network.teach([0], LEFT, 1)
    for expected in (0.6, 0.3, 0.15, 0.15):
        others = sum(network.select([0]) != LEFT for _ in range(2000)) / 2000
        assert network.epsilon == pytest.approx(expected)
        assert others == pytest.approx(expected * 2 / 3, abs=0.04)
        for _ in range(3):
            network.end_trial()


def test_negative_feedback_leads_to_another_action():
    network = ReactiveFalcon(WORDS, seed=0)
    network.penalise([0.2], LEFT)
    assert network.rule(0).text == "IF place is 0.2 THEN anything but left WITH reward 0.000"
    assert {network.select([0.2]) for _ in range(40)} == {RIGHT, WAIT}
    network.penalise([0.2], RIGHT)
    assert {network.select([0.2]) for _ in range(40)} == {WAIT}


def test_a_rule_that_stops_working_is_given_up_at_once():
    network = ReactiveFalcon(WORDS, seed=0)
    network.reinforce([0.2], LEFT)
    assert network.select([0.2]) == LEFT
    network.penalise([0.2], LEFT)
    assert LEFT not in {network.select([0.2]) for _ in range(40)}


def test_confidence_rises_falls_and_prunes():
    network = ReactiveFalcon(WORDS, ReactiveSettings(rho=EXACT, decay=0.1, prune_below=0.3))
    network.learn([0], LEFT, 1)
    assert network.confidence.tolist() == pytest.approx([0.75 * 0.9])
    network.learn([0], LEFT, 0)
    assert network.confidence.tolist() == pytest.approx([0.75 * 0.9 * 0.8 * 0.9])
    for _ in range(5):
        network.learn([1], RIGHT, 1)
    assert [rule.actions for rule in network.rules()] == [("right",)]


def test_graded_feedback_finds_the_best_of_noisy_actions_and_follows_a_change():
    settings = ReactiveSettings(gamma=EXACT, rho=EXACT, recall_rho=1, rate=0.1, epsilon=0.2, epsilon_decay=0)
    network, rng = ReactiveFalcon(WORDS, settings, seed=0), random.Random(0)
    for chances in ((0.2, 0.8, 0.4), (0.8, 0.2, 0.4)):
        chosen = []
        for _ in range(400):
            chosen.append(network.select([0.5]))
            network.learn([0.5], chosen[-1], rng.random() < chances[chosen[-1]])
        assert Counter(chosen[200:])[chances.index(0.8)] > 140


def test_a_full_network_drops_its_least_used_node():
    network = td(max_nodes=2)
    for place in (0, 0, 0.5, 1):
        network.teach([place], LEFT, 0.9)
    assert [rule.conditions["place"][0] for rule in network.rules()] == [0, 1]
    assert [rule.updates for rule in network.rules()] == [2, 1]


@pytest.mark.parametrize(
    ("state", "action", "reward"),
    [
        ([np.nan], 0, 1),
        ([1.01], 0, 1),
        ([0.5, 0.5], 0, 1),
        ([[0.5]], 0, 1),
        (None, 0, 1),
        ([0.5], 3, 1),
        ([0.5], -1, 1),
        ([0.5], 0.5, 1),
        ([0.5], "left", 1),
        ([0.5], 0, np.nan),
        ([0.5], 0, -1),
        ([0.5], 0, [1, 0]),
    ],
)
def test_a_bad_lesson_is_refused_and_changes_nothing(state, action, reward):
    delayed, reactive = td(), ReactiveFalcon(WORDS)
    for network, lessons in ((delayed, ["learn", "teach"]), (reactive, ["learn", "reinforce", "penalise"])):
        network.teach([0.5], 0, 0.7)
        before = to_bytes(network)
        for lesson in lessons:
            with pytest.raises(BadInput):
                getattr(network, lesson)(state, action, reward)
        assert to_bytes(network) == before


def test_other_mistakes_are_named():
    network = td(method="sarsa")
    with pytest.raises(BadInput, match="next_action"):
        network.learn([0], LEFT, 1, [1])
    with pytest.raises(BadInput, match="inf at index 0"):
        network.learn([0], LEFT, 1, [np.inf], next_action=LEFT)
    with pytest.raises(BadInput, match="no action is allowed"):
        network.select([0], [])
    with pytest.raises(BadInput, match="discount"):
        td(discount=1.5)
    assert len(network) == 0
