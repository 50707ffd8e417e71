"""Train PPO with Stable-Baselines3 until it beats `reflex`, and then play it as a node.

    python examples/ppo.py [MOST_STEPS]

It writes policy.onnx. To watch it: dca play examples/policy.toml --map courtyard --console
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import gymnasium as gym
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import SubprocVecEnv, VecMonitor

import cams
from dca_nodes.angles import direction, pitch_to, wrap, yaw_to
from dca_nodes.envs import frags
from dca_nodes.evaluation.tournament import run_tournament
from dca_nodes.messages import Fired, Hit, Kind, Picked

ENVIRONMENTS, ROUND = 8, 10_240


def shaped(now, events):
    """Kills are too rare to learn from at first, so it is also paid to run, arm itself, aim, fire and hit."""
    me, reward = now.me, 5 * frags(now, events)
    for event in events:
        reward += 2 * (isinstance(event, Hit) or (isinstance(event, Picked) and event.kind is Kind.WEAPON))
    running = sum(a * b for a, b in zip(me.velocity, direction(me.yaw, 0), strict=True)) / 300
    reward += 0.08 * running - 0.1 * abs(me.pitch) / 90
    for enemy in now.enemies[:1]:
        turn = abs(wrap(yaw_to(me.eye, enemy.position) - me.yaw))
        tilt = abs(pitch_to(me.eye, enemy.position) - me.pitch)
        reward += 0.08 * running + 0.15 / (1 + turn / 10) + 0.15 / (1 + tilt / 5)
        reward += 0.2 * any(isinstance(event, Fired) for event in events)
    return reward


def make_env():
    """The actions "ladder" have no weapon keys. A beginner presses those so often that it seldom fires."""
    settings = {"map": "courtyard", "opponents": ["reflex"], "actions": "ladder", "reward": shaped}
    return gym.make("dca_nodes.envs:Deathmatch-v0", **settings)


def make_model(seed, vectorise=lambda makers: SubprocVecEnv(makers, "fork")):
    torch.set_num_threads(1)  # The games need the cores.
    torch.distributions.Distribution.set_default_validate_args(False)
    make_env().close()  # Loads the game's code once, for all the processes that fork from this one.
    envs = VecMonitor(vectorise([make_env] * ENVIRONMENTS), info_keywords=("kills", "deaths"))
    tuning = {"n_steps": 128, "batch_size": 256, "n_epochs": 6, "gamma": 0.93, "gae_lambda": 0.7}
    return PPO("MlpPolicy", envs, learning_rate=1e-3, stats_window_size=32, seed=seed, **tuning)


def export(model, path):
    """Write the network from observations to logits. Returns a society in which it plays."""
    network = torch.nn.Sequential(model.policy.mlp_extractor.policy_net, model.policy.action_net)
    torch.onnx.export(network, (torch.zeros(1, *model.observation_space.shape),), path, dynamo=False)
    society = cams.load_society(Path(__file__).with_name("policy.toml"))
    return society.configure("policy", model=str(Path(path).absolute()))


if __name__ == "__main__":
    most = int(sys.argv[1]) if sys.argv[1:] else 500_000
    model, kills, deaths = make_model(seed=1), 0, 0
    while model.num_timesteps < most and kills <= 1.5 * deaths:
        model.learn(min(ROUND, most), reset_num_timesteps=False)
        kills, deaths = (sum(it[key] for it in model.ep_info_buffer) for key in ("kills", "deaths"))
        print(f"{model.num_timesteps} steps: {kills} kills to {deaths} deaths of late", flush=True)
    model.env.close()

    players = [export(model, "policy.onnx"), "reflex"]
    rounds = min(12, 1 + most // ROUND)
    with TemporaryDirectory() as out:
        standings = run_tournament(players, out, seeds=rounds, minutes=1, maps=["courtyard"])
    for it in standings.ratings:
        print(f"{it.name}: {it.rating:.0f} ({it.low:.0f} to {it.high:.0f}), won {it.wins} of {it.games}")
