"""PettingZoo: two learners play capture the flag against two of OpenArena's own bots."""

from dca_nodes.envs import parallel_env

ATTACK, DEFEND = 11, 12

with parallel_env(
    game="openarena",
    map="oa_ctf4ish",
    mode="ctf",
    players=2,
    opponents=["builtin:1", "builtin:1"],
    actions="intents",
    frame_skip=20,
    seconds=30,
) as env:
    env.reset(seed=1)
    totals = dict.fromkeys(env.agents, 0.0)
    while env.agents:
        observations, rewards, _, _, infos = env.step({"player_0": ATTACK, "player_1": DEFEND})
        for agent, reward in rewards.items():
            totals[agent] += reward

for agent, info in infos.items():
    print(f"{agent} ({info['team']}): {info['kills']} kills, reward {totals[agent]:g}")
