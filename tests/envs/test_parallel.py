import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test

from dca_nodes.envs import frags, parallel_env
from dca_nodes.errors import BadInput
from dca_nodes.messages import Flagged

ATTACK, HOLD = 11, 10
SETTINGS = [{"players": 3}, {"game": "openarena", "mode": "ctf", "observation": ["vector", "depth"]}]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("settings", SETTINGS, ids=["quake2", "openarena"])
def test_it_passes_the_api_and_seed_tests(settings):
    with parallel_env(seconds=2, **settings) as env:
        parallel_api_test(env, num_cycles=50)
    parallel_seed_test(lambda: parallel_env(seconds=2, **settings), num_cycles=50)


def test_learners_split_into_teams_unless_they_have_opponents():
    with parallel_env(players=4, mode="teams") as env:
        teams = [info["team"] for info in env.reset(seed=0)[1].values()]
        assert teams[0] == teams[2] != teams[1] == teams[3]
    with parallel_env(mode="Teams", opponents="reflex,reflex") as env:
        assert [info["team"] for info in env.reset(seed=0)[1].values()] == [teams[0]] * 2


def test_a_capture_rewards_one_side_and_costs_the_other():
    def captures(now, events):
        return frags(now, [it for it in events if isinstance(it, Flagged)])

    settings = {"game": "openarena", "mode": "ctf", "actions": "intents", "reward": captures}
    with parallel_env(frame_skip=10, seconds=120, **settings) as env:
        env.reset(seed=0)
        rewards, has_carried = {}, False
        while env.agents and not any(rewards.values()):
            observations, rewards, *_ = env.step({"player_0": ATTACK, "player_1": HOLD})
            has_carried |= observations["player_0"][117] == 1
    assert (rewards, has_carried) == ({"player_0": 5, "player_1": -5}, True)


def test_bad_counts_and_actions_are_named():
    with pytest.raises(BadInput, match="from 1 to 8"):
        parallel_env(players=9)
    with parallel_env() as env:
        env.reset()
        with pytest.raises(BadInput, match="give one for each"):
            env.step({"player_0": env.action_space("player_0").sample()})
