"""The learning curve of examples/ppo.py over several seeds, and how its policies play as nodes.

The control is each seed's network as it was before training. Seeds that have finished are kept in the folder.
"""

import argparse
import json
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from stable_baselines3.common.vec_env import DummyVecEnv

import cams
from benchmarks.intervals import difference, half_width, mean
from dca_nodes.evaluation.duel.play import Duel, run_duel
from dca_nodes.evaluation.exports import as_png
from dca_nodes.files import write_atomically
from dca_nodes.games.registry import find_game
from examples.ppo import ROUND, export, make_model

STRIDE, GAMES = 2 * ROUND, 12
"""The steps between two points of the curve, which hold about 32 episodes, and the duels of a test."""
TESTS = {
    "untrained, on its map": ("untrained", ["courtyard"]),
    "trained, on its map": ("trained", ["courtyard"]),
    "trained, on two other maps": ("trained", ["foundry", "crossroads"]),
}


def against_reflex(society: cams.Society, maps: list[str], seed: int) -> list[float]:
    """Its kills and deaths a minute, and those of `reflex`, over one-minute duels from either seat."""
    game, pair, counts = find_game(), [society, cams.load_society("reflex")], []
    for number in range(GAMES):
        order, played = 1 if number % 2 else -1, game.read_map(maps[number // 2 % len(maps)])
        results = run_duel(Duel(game, pair[::order], played, minutes=1, seed=1000 * seed + number))
        if results.failure:
            raise results.failure
        counts.append([count for it in results.scores.players[::order] for count in (it.kills, it.deaths)])
    return np.mean(counts, axis=0).tolist()


def study(folder: Path, steps: int, seed: int) -> dict[str, list]:
    if not (file := folder / f"seed-{seed}-{steps}.json").exists():
        # Its environments take the next few seeds, and share its process, as other runs fill the other cores.
        model, curve = make_model(100 * seed, DummyVecEnv), []
        networks = {"untrained": export(model, folder / f"untrained-{seed}.onnx")}
        while model.num_timesteps < steps:
            model.learn(STRIDE, reset_num_timesteps=False)
            curve.append([np.mean([it[key] for it in model.ep_info_buffer]) for key in ("kills", "deaths")])
            print(f"seed {seed}, {model.num_timesteps} steps: {np.round(curve[-1], 2)}", flush=True)
        model.env.close()
        networks["trained"] = export(model, folder / f"trained-{seed}.onnx")
        tests = {name: against_reflex(networks[which], maps, seed) for name, (which, maps) in TESTS.items()}
        write_atomically(file, json.dumps({"curve": curve, **tests}).encode())
    return json.loads(file.read_bytes())


def plot(curves: np.ndarray, control: np.ndarray) -> bytes:
    """Both are kills minus deaths, with a row for each seed."""
    figure, steps = Figure(figsize=(7, 3.4), layout="constrained"), STRIDE * np.arange(1, curves.shape[1] + 1)
    axes = figure.subplots()
    for label, rows in ("PPO", curves), ("untrained network", np.repeat(control[:, None], len(steps), 1)):
        middle, margin = rows.mean(axis=0), half_width(rows)
        axes.plot(steps, middle, label=label)
        axes.fill_between(steps, middle - margin, middle + margin, alpha=0.2)
    axes.axhline(0, color="grey", linestyle="--")
    axes.set(xlabel="training steps", ylabel="kills minus deaths a minute", title="Against reflex")
    axes.legend(frameon=False, loc="upper left")
    return as_png(figure)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument("--steps", type=int, default=10 * STRIDE)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--out", type=Path, default=Path("results/ppo-study"))
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor(options.jobs) as pool:
        runs = list(pool.map(partial(study, options.out, options.steps), range(1, options.seeds + 1)))
    table = {key: np.array([run[key] for run in runs]) for key in runs[0]}
    for name in TESTS:
        kills, deaths, its_kills, its_deaths = table[name].T
        lead = difference(kills - deaths, its_kills - its_deaths)
        print(f"{name}: kills {mean(kills)}, deaths {mean(deaths)}, lead in score over reflex {lead}")
    curves, control = table["curve"], table["untrained, on its map"]
    image = plot(curves[..., 0] - curves[..., 1], control[:, 0] - control[:, 1])
    write_atomically(options.out / "ppo.png", image)


if __name__ == "__main__":
    main()
