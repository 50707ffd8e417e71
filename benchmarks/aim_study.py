"""The duels behind docs/aim.md: a planner with machine aim against one with human aim.

Each seed has a duel on an arena, and the two take turns to be the first player.
"""

import itertools
import os
import tempfile
from pathlib import Path

import numpy as np

import cams
from benchmarks.human_aim import turns_and_shots
from benchmarks.intervals import mean
from benchmarks.society_files import write_society
from dca_nodes.evaluation.duel.batch import play_all
from dca_nodes.match.aim import with_aim

AIMS = ("machine", "human")
ARENAS = ("courtyard", "foundry")
MINUTES, SEEDS = 4, range(2001, 2009)


def main() -> None:
    duels, played = {}, {aim: [] for aim in AIMS}
    orders = itertools.cycle(itertools.product(ARENAS, (AIMS, AIMS[::-1])))
    with tempfile.TemporaryDirectory() as top:
        planner = cams.load_society("planner")
        files = {aim: write_society(Path(top), aim, with_aim(planner, aim)) for aim in AIMS}
        for seed, (arena, aims) in zip(SEEDS, orders, strict=False):
            folder = Path(top, str(seed))
            duels[folder] = [*map(files.get, aims), f"--map={arena}", f"--minutes={MINUTES}"]
            duels[folder] += [f"--seed={seed}", f"--demos={folder}"]
            for seat, aim in enumerate(aims):
                played[aim].append((folder, seat))
        scores = dict(zip(duels, play_all(duels, os.cpu_count()), strict=True))
        print(
            "| aim | kills in a duel | shots that hit | aimed shots | sideways error |\n" + "|---" * 5 + "|"
        )
        for aim, seats in played.items():
            records = [scores[folder].players[seat] for folder, seat in seats]
            demos = Path(top).glob(f"*/*-{aim}.dm2")
            errors = np.array([shot.across for demo in demos for shot in turns_and_shots(str(demo))[1]])
            kills, hits, shots = np.array([(it.kills, it.hits, it.shots) for it in records]).T
            error = np.sqrt(np.mean(errors**2))
            print(
                f"| {aim} | {mean(kills)} | {hits.sum() / shots.sum():.0%} | {len(errors)} | {error:.1f}° |"
            )


if __name__ == "__main__":
    main()
