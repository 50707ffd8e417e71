"""Gymnasium: play an episode with a reward of one's own, and save it as a video.

The player only says what it wants. The planner walks and aims for it.
"""

import gymnasium as gym
from PIL import Image

from dca_nodes.envs import frags
from dca_nodes.messages import Hit

FIGHT, FETCH_HEALTH = 1, 6


def with_hits(now, events):
    return frags(now, events) + 0.2 * sum(isinstance(event, Hit) for event in events)


with gym.make(
    "dca_nodes.envs:Deathmatch-v0",
    map="courtyard",
    opponents=["reflex"],
    observation=["vector", "depth", "labels"],
    actions="intents",
    frame_skip=2,
    reward=with_hits,
    seconds=20,
    render_mode="rgb_array",
    render_size=(320, 180),
) as env:
    observation, info = env.reset(seed=1)
    frames, total, truncated = [], 0.0, False
    while not truncated:
        is_healthy = observation["vector"][0] > 0.5
        observation, reward, _, truncated, info = env.step(FIGHT if is_healthy else FETCH_HEALTH)
        frames.append(Image.fromarray(env.render()))
        total += reward
    milliseconds = 1000 / env.metadata["render_fps"]

frames[0].save("deathmatch.gif", save_all=True, append_images=frames[1:], duration=milliseconds, loop=0)
print(f"{info['kills']} kills, {info['deaths']} deaths, reward {total:.1f}; saved deathmatch.gif")
