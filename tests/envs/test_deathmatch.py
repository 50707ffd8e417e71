import pickle
from importlib.resources import files

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import cams
from dca_nodes.envs import Observations, frags, parallel_env
from dca_nodes.errors import BadInput
from dca_nodes.messages import Died, Flagged, Killed, Percept, Player
from dca_nodes.vision import Label

DEATHMATCH = "dca_nodes.envs:Deathmatch-v0"
STAND, SPIN, FIGHT = np.zeros(7, int), np.array([0, 0, 0, 5, 0, 0, 0]), 1


def episode(env, seed, action=None):
    """Each step's observation, reward and info."""
    env.action_space.seed(0)
    observation, info = env.reset(seed=seed)
    steps, truncated = [(observation, 0.0, info)], False
    while not truncated:
        chosen = env.action_space.sample() if action is None else action
        observation, reward, terminated, truncated, info = env.step(chosen)
        assert not terminated
        steps.append((observation, reward, info))
    return steps


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "settings",
    [
        {"observation": ["vector", "depth", "labels", "picture"], "render_mode": "rgb_array"},
        {"actions": "intents", "frame_skip": 3},
        {"game": "openarena", "opponents": ["builtin:3"]},
    ],
    ids=["images", "intents", "openarena"],
)
def test_it_passes_the_checker(settings):
    with gym.make(DEATHMATCH, **settings) as env:
        check_env(env.unwrapped)


@pytest.mark.parametrize(
    ("game", "opponents"), [("quake2", ["reflex"]), ("openarena", ["reflex", "builtin:3"])]
)
def test_a_seed_decides_the_episode(game, opponents):
    with gym.make(DEATHMATCH, game=game, opponents=opponents, seconds=5) as env:
        first, *others, again = (episode(env, seed) for seed in (1, 2, 3, 1))
    np.testing.assert_equal(first, again)
    assert not all(np.array_equal(first[-1][0], other[-1][0]) for other in others)


def test_resets_give_several_spawns_and_maps():
    with gym.make(DEATHMATCH, map=["courtyard", "foundry"], opponents=[]) as env:
        env.reset(seed=0)
        starts = {(env.reset()[1]["map"], env.unwrapped.percept.me.position) for _ in range(8)}
    assert {name for name, _ in starts} == {"courtyard", "foundry"}
    assert len(starts) >= 4


def test_an_action_is_held_and_its_rewards_are_summed():
    with gym.make(DEATHMATCH, opponents=[], frame_skip=4, seconds=1, reward=lambda now, _: now.period) as env:
        steps = episode(env, 0, SPIN)
        turned = env.unwrapped.percept.me.yaw
        env.reset(seed=0)
        turned -= env.unwrapped.percept.me.yaw
    assert [info["time"] for _, _, info in steps] == [0, 0.4, 0.8, 1.0]
    assert [reward for _, reward, _ in steps] == pytest.approx([0, 0.4, 0.4, 0.2])
    assert turned % 360 == pytest.approx(150, abs=0.5)


def test_intents_are_carried_out_by_the_planner():
    """One that only asks to fight beats `reflex`, and one that presses no key loses."""
    with gym.make(DEATHMATCH, actions="intents", frame_skip=5, seconds=40) as env:
        fought = episode(env, 0, FIGHT)
    with gym.make(DEATHMATCH, seconds=40) as env:
        stood = episode(env, 0, STAND)
    for steps in (fought, stood):
        assert sum(reward for _, reward, _ in steps) == steps[-1][2]["kills"] - steps[-1][2]["deaths"]
    assert fought[-1][2]["kills"] > fought[-1][2]["deaths"]
    assert stood[-1][2]["deaths"] > stood[-1][2]["kills"] == 0


def test_the_images_and_the_vector_show_the_same_enemy():
    with gym.make(DEATHMATCH, observation=["vector", "labels"], size=(80, 60), seconds=20) as env:
        steps = episode(env, 0, SPIN)
    offsets = []
    for observation, _, _ in steps:
        is_present, _, to_the_left = observation["vector"][46:49]
        columns = np.nonzero(observation["labels"] == Label.ENEMY)[1]
        assert is_present or not columns.size
        if columns.size:
            offsets.append((40 - columns.mean(), to_the_left))
    assert len(offsets) > 10
    assert np.corrcoef(np.transpose(offsets))[0, 1] > 0.9


def test_opponents_may_be_files_or_societies_and_change_at_a_reset(tmp_path):
    (tmp_path / "mine.toml").write_bytes(files("dca_nodes.societies").joinpath("reflex.toml").read_bytes())
    with gym.make(DEATHMATCH, opponents=[tmp_path / "mine.toml"], seconds=40) as env:
        assert episode(env, 0, STAND)[-1][2]["deaths"] > 0
        env.reset(options={"opponents": []})
        assert episode(env, 0, STAND)[-1][2]["deaths"] == 0
        env.reset(options={"opponents": cams.load_society("reflex")})
        assert episode(env, 0, STAND)[-1][2]["deaths"] > 0


@pytest.mark.parametrize(
    "make",
    [
        lambda: gym.make(DEATHMATCH, opponents=[], observation="ladder"),
        lambda: gym.make("dca_nodes.envs:Ladder-v0", levels=[2], observation="vector"),
        lambda: parallel_env(players=1, observation="ladder"),
    ],
    ids=["deathmatch", "ladder", "parallel"],
)
def test_a_copy_has_the_same_settings_and_a_game_of_its_own(make):
    with make() as env:
        began = env.reset(seed=3)
        with pickle.loads(pickle.dumps(env)) as copy:
            np.testing.assert_equal(copy.reset(seed=3), began)


def test_the_usual_reward_counts_kills_deaths_and_captures():
    now = Percept("", 1, 0.0, Player((0, 0, 0), team="red"))
    events = Killed(0), Died(0, (0, 0, 0)), Flagged(0, "blue", "captured"), Flagged(0, "red", "captured")
    assert [frags(now, [it]) for it in (*events, Flagged(0, "blue", "taken"))] == [1, -1, 5, -5, 0]


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"frame_skip": 0}, "whole number from 1 to 100"),
        ({"frame_skip": 1.5}, "whole number"),
        ({"seconds": float("nan")}, "above 0"),
        ({"reward": 1}, "give a function"),
        ({"mode": "chess"}, "choose one of deathmatch"),
        ({"mode": "ctf"}, "cannot play capture the flag"),
        ({"mode": "teams", "opponents": []}, "needs a second side"),
        ({"mates": "reflex"}, "has no mates"),
        ({"game": "ut2004"}, "cannot step in lockstep"),
        ({"opponents": ["builtin:3"]}, "cannot add built-in bots"),
        ({"opponents": ["reflex"] * 8}, "not 9 and 0"),
        ({"opponents": [3]}, "is no player"),
        ({"map": 3}, "is no map"),
        ({"observation": "rgb"}, "give one of vector"),
        ({"observation": None}, "give one of vector"),
        ({"observation": "depth", "size": (0, 10)}, "width and a height"),
        ({"actions": "pad"}, "choose keys"),
    ],
)
def test_bad_settings_are_named(settings, complaint):
    with pytest.raises(BadInput, match=complaint):
        gym.make(DEATHMATCH, **settings)


def test_bad_actions_rewards_and_calls_are_named():
    with gym.make(DEATHMATCH, opponents=[], reward=lambda now, events: None).unwrapped as env:
        with pytest.raises(gym.error.ResetNeeded):
            env.step(STAND)
        env.reset()
        for action in (STAND[:6], STAND - 1, STAND + 0.5, None, [[0], [0, 0]]):
            with pytest.raises(BadInput, match="not an action"):
                env.step(action)
        with pytest.raises(BadInput, match="gave None; return a finite number"):
            env.step(STAND)
        with pytest.raises(BadInput, match="call survey"):
            Observations("depth").observe(env.percept)
