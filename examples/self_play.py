"""Self-play: PPO trains against its own earlier checkpoints, each of which plays as a `policy` node.

    python examples/self_play.py [GENERATIONS] [STEPS_IN_EACH]

It never meets `reflex` until the tournament at the end. It writes generation-N.onnx.
"""

import random
import sys
from tempfile import TemporaryDirectory

from ppo import ENVIRONMENTS, export, make_model

from dca_nodes.evaluation.tournament import run_tournament

if __name__ == "__main__":
    generations = int(sys.argv[1]) if sys.argv[1:] else 10
    steps = int(sys.argv[2]) if sys.argv[2:] else 24_000
    model, league, draws = make_model(seed=1), [], random.Random(1)
    for generation in range(generations + 1):
        league.append(export(model, f"generation-{generation}.onnx").with_name(f"generation-{generation}"))
        if generation < generations:
            # Half of the games are against the newest. The rest keep it from forgetting the older ones.
            rivals = [league[-1] if game % 2 else draws.choice(league) for game in range(ENVIRONMENTS)]
            model.env.set_options([{"opponents": [it]} for it in rivals])
            model.set_env(model.env)  # The next `learn` then resets each game, with those options.
            model.learn(steps, reset_num_timesteps=False)
            print(f"generation {generation + 1} has met {', '.join(it.name for it in rivals)}", flush=True)
    model.env.close()

    with TemporaryDirectory() as out:
        players = [league[-1], league[0], "reflex"]
        standings = run_tournament(players, out, seeds=generations, minutes=1, maps=["courtyard"])
    for it in standings.ratings:
        print(f"{it.name}: {it.rating:.0f} ({it.low:.0f} to {it.high:.0f}), won {it.wins} of {it.games}")
