import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from dca_nodes.angles import wrap, yaw_to
from dca_nodes.errors import BadInput
from dca_nodes.messages import Kind

LADDER = "dca_nodes.evaluation.environment:Ladder-v0"
TURNS = (0, 3, -3, 12, -12, 45, -45)
STAND = np.zeros(6, int)


@pytest.mark.filterwarnings("error")
def test_it_passes_the_checker():
    with gym.make(LADDER, levels="1-3") as env:
        check_env(env.unwrapped)


def test_running_at_the_cd_ends_the_episode_with_a_reward():
    with gym.make(LADDER, levels=[1]) as env:
        env.reset(seed=0)
        terminated = truncated = False
        while not (terminated or truncated):
            now = env.unwrapped.percept
            bearings = [
                wrap(yaw_to(now.me.eye, it.position) - now.me.yaw)
                for it in now.things
                if it.kind is Kind.GOAL
            ]
            turn = np.argmin(np.abs(np.array(TURNS) - (bearings[0] if bearings else 45)))
            _, reward, terminated, truncated, info = env.step(np.array([bool(bearings), 0, 0, turn, 0, 0]))
        assert (terminated, truncated, info["is_success"]) == (True, False, True)
        assert reward == pytest.approx(0.999)
        with pytest.raises(gym.error.ResetNeeded):
            env.step(STAND)


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_vectors_truncate_and_reset(mode):
    options = {"context": "spawn"} if mode == "async" else {}
    envs = gym.make_vec(LADDER, 2, mode, vector_kwargs=options, levels="1-2", limit=0.5)
    try:
        envs.reset(seed=1)
        steps = [envs.step(np.array([STAND, STAND])) for _ in range(7)]
        assert [step[3].all() for step in steps] == [False] * 4 + [True, False, False]
        assert steps[-1][4]["time"].tolist() == [0.1, 0.1]
    finally:
        envs.close()


def test_bad_levels_and_actions_are_named():
    with pytest.raises(BadInput, match="101"):
        gym.make(LADDER, levels=[101])
    with gym.make(LADDER).unwrapped as env:
        env.reset()
        with pytest.raises(BadInput, match="not an action"):
            env.step(np.full(6, 9))


def test_it_renders_only_if_asked_to():
    with gym.make(LADDER, levels=[1], render_mode=None) as env:
        env.reset()
        assert env.unwrapped.render() is None
    with gym.make(LADDER, levels=[1], render_mode="rgb_array", observation="depth", size=(32, 24)) as env:
        assert env.reset()[0].shape == (24, 32, 1)
        before = env.render()
        env.step(np.array([0, 0, 0, 5, 0, 0]))
        assert before.shape == (360, 640, 3) and (before != env.render()).mean() > 0.1
