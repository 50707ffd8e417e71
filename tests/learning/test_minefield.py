import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

from dca_nodes.errors import BadInput
from dca_nodes.learning.falcon import ReactiveFalcon, TDFalcon, TDSettings
from dca_nodes.learning.minefield import VOCABULARY, Minefield, by_direct_access, by_enumeration, run_trials

LEFT, HALF_LEFT, AHEAD, HALF_RIGHT, RIGHT = range(5)


def field_with(position, target, mines=(), heading=0, **options):
    field = Minefield(**options)
    field.reset(seed=0)
    field.position, field.target, field.mines, field.heading = position, target, set(mines), heading
    return field


@pytest.mark.filterwarnings("error")
def test_it_passes_gymnasiums_checker():
    check_env(gymnasium.make("dca_nodes.learning.minefield:Minefield-v0", render_mode="ansi").unwrapped)


def test_sonars_and_bearing():
    seen, reward, ended, _, _ = field_with((1, 4), (9, 2), mines=[(1, 7), (2, 6)]).step(AHEAD)
    assert seen[:5].tolist() == pytest.approx([1 / 2, 1 / 2, 1 / 2, 1, 1 / 15])
    assert VOCABULARY.one_hot[seen[5:].argmax()] == "target behind right"
    assert (reward, ended) == (0, False)


def test_how_a_trial_ends():
    assert field_with((5, 5), (6, 6)).step(HALF_RIGHT)[1:4] == (1, True, False)
    assert field_with((5, 5), (9, 9), [(4, 5)], reward="immediate").step(LEFT)[1:4] == (0, True, False)
    assert field_with((5, 5), (9, 9), reward="immediate", max_steps=1).step(AHEAD)[1:4] == (0.2, False, True)


def test_the_edge_masks_moves_and_a_corner_turns_the_agent_round():
    assert field_with((5, 14), (0, 0)).step(AHEAD)[4]["action_mask"].tolist() == [1, 0, 0, 0, 1]
    cornered = field_with((14, 14), (0, 0), heading=1)
    assert cornered.step(AHEAD)[4]["action_mask"].tolist() == [0, 1, 1, 1, 0]
    assert cornered.heading == 5


@pytest.mark.parametrize("options", [{"size": 1}, {"mines": 255}, {"reward": "late"}])
def test_an_impossible_field_is_refused(options):
    with pytest.raises(BadInput):
        Minefield(**options)


def successes(network, trials, reward="delayed"):
    return sum(list(run_trials(network, Minefield(reward=reward), trials, seed=100))[-100:])


def test_each_learner_far_outdoes_random_moves():
    assert successes(TDFalcon(VOCABULARY, TDSettings(epsilon=1, epsilon_decay=0), 100), 100) < 25
    assert successes(by_enumeration(100), 1000) >= 80
    assert successes(direct := by_direct_access(100), 1000) >= 80
    assert len(direct) <= 60
    assert successes(ReactiveFalcon(VOCABULARY, seed=100), 400, "immediate") >= 80
