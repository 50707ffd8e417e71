"""A seed decides the spawns: the same seed starts the same episode, and other seeds start others."""

import gymnasium as gym

for game in ("quake2", "openarena"):
    with gym.make("dca_nodes.envs:Deathmatch-v0", game=game, opponents=[]) as env:
        for seed in (1, 2, 3, 1):
            env.reset(seed=seed)
            x, y, _ = env.unwrapped.percept.me.position
            print(f"{game}, seed {seed}: the player begins at ({x:.0f}, {y:.0f})")
