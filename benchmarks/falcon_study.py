"""The experiments behind docs/falcon.md: how does the paper's design learn on the real server?

    python -m benchmarks.falcon_study [--out DIR] [--seeds 10] [--jobs 2]

Each seed has one arena and one hour of learning from an empty network. The shorter duels all start from the
networks of that hour. Every duel is a `dca duel` command with a folder of its own, so running the study
again goes on from the duels that have finished.
"""

import argparse
import os
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from benchmarks.intervals import half_width, mean, ratio
from dca_nodes.evaluation.duel.batch import play_all
from dca_nodes.evaluation.duel.results import read_scores
from dca_nodes.evaluation.duel.scores import Record
from dca_nodes.games.quake2.levels import ARENAS

LEARNER = "falcon-paper"
NODES = ("behaviour", "weapon")


class Condition(NamedTuple):
    minutes: int
    opponent: str = "falcon-random"
    settings: tuple[str, ...] = ()
    shuffle: bool = False


FROZEN = ("behaviour.frozen=true", "weapon.frozen=true")
CONDITIONS = {
    "learning": Condition(60),
    "shuffled": Condition(15, shuffle=True),
    "frozen-shuffled": Condition(5, settings=FROZEN, shuffle=True),
    "reflex": Condition(2, "reflex"),
    "script": Condition(5, "falcon-script"),
    "behaviour-only": Condition(5, settings=("weapon.choice=random",)),
    "weapon-only": Condition(5, settings=("behaviour.choice=random",)),
    "frozen": Condition(3, settings=FROZEN),
}


def seat_of(seed: int) -> int:
    """Falcon's seat, from 0. It alternates, since the server takes the first player's move first."""
    return seed % 2


def arguments(out: Path, name: str, seed: int) -> list[object]:
    condition, player = CONDITIONS[name], seat_of(seed) + 1
    societies = [condition.opponent]
    societies.insert(seat_of(seed), LEARNER)
    settings = list(condition.settings)
    if name != "learning":
        learned = out / f"learning-{seed}" / f"{player}-{LEARNER}"
        settings += [f"{node}.network={learned}-{node}.safetensors" for node in NODES]
    return [
        *societies,
        *("--map", ARENAS[seed % len(ARENAS)], "--minutes", condition.minutes, "--seed", seed),
        *(f"--set={player}.{setting}" for setting in settings),
        *(["--shuffle=0"] if condition.shuffle else []),
    ]


class Results:
    def __init__(self, out: Path, seeds: range) -> None:
        self._players: dict[str, list[tuple[Record, Record]]] = {name: [] for name in CONDITIONS}
        for name, pairs in self._players.items():
            for seed in seeds:
                players = read_scores(out / f"{name}-{seed}").players
                pairs.append((players[seat_of(seed)], players[1 - seat_of(seed)]))

    def rate(self, name: str, start: float = 0, end: float = 0, *, opponent: bool = False) -> np.ndarray:
        """Kills a minute, for each seed."""
        end = end or CONDITIONS[name].minutes
        return np.array([pair[opponent].kills_between(start, end) for pair in self._players[name]]) / (
            end - start
        )


def report(results: Results) -> None:
    rate, trained = results.rate, results.rate("learning", 40)

    def over_opponent(name: str, start: float = 0) -> str:
        return ratio(rate(name, start), rate(name, start, opponent=True))

    def share(name: str, start: float = 0, end: float = 0) -> str:
        return ratio(rate(name, start, end), trained)

    rows = {
        "kills a minute in minutes 0-5 of learning": mean(rate("learning", 0, 5)),
        "kills a minute in minutes 40-60: the *trained rate*": mean(trained),
        "kills over `falcon-random`'s in minutes 40-60": over_opponent("learning", 40),
        "kills over `reflex`'s, in 2 minutes against it": over_opponent("reflex"),
        "kills over `falcon-script`'s, in 5 minutes against it": over_opponent("script"),
        "share of the trained rate with weapons chosen at random, for 5 minutes": share("behaviour-only"),
        "share with behaviours chosen at random, for 5 minutes": share("weapon-only"),
        "share in minutes 0-5 after a weapon shuffle": share("shuffled", 0, 5),
        "share in minutes 10-15 after it": share("shuffled", 10, 15),
        "share for a frozen copy, in 5 minutes after the shuffle": share("frozen-shuffled"),
        "share for a frozen copy with no shuffle, in 3 minutes": share("frozen"),
    }
    print("| falcon-paper | seeds | result |\n|---|---|---|")
    for label, result in rows.items():
        print(f"| {label} | {len(trained)} | {result} |")


def plot(results: Results, path: Path) -> None:
    figure = Figure(figsize=(8, 3.4), layout="constrained")
    axes = figure.subplots()
    for label, name, offset, opponent, colour in (
        (LEARNER, "learning", 0, False, "C0"),
        (None, "shuffled", 60, False, "C0"),
        ("its frozen copy", "frozen-shuffled", 60, False, "C1"),
        ("falcon-random", "learning", 0, True, "C7"),
    ):
        starts = np.arange(0, CONDITIONS[name].minutes, 2.5)
        rates = np.array([results.rate(name, start, start + 2.5, opponent=opponent) for start in starts])
        middle, margin = rates.mean(1), half_width(rates, 1)
        axes.plot(offset + starts + 1.25, middle, color=colour, label=label)
        axes.fill_between(
            offset + starts + 1.25, middle - margin, middle + margin, color=colour, alpha=0.2, lw=0
        )
    axes.axvline(60, color="black", linestyle=":", label="weapons shuffled")
    axes.set(xlabel="game minutes", ylabel="kills a minute", xlim=(0, 75), ylim=(0, None))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="center", frameon=False)
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--out", type=Path, default=Path("results/falcon-study"))
    parser.add_argument(
        "--seeds", type=int, default=10, choices=range(2, 100), metavar="N", help="seeds 1 to N"
    )
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), choices=range(1, 1025), metavar="N")
    options = parser.parse_args()
    out, seeds = options.out.absolute(), range(1, options.seeds + 1)
    first, *later = CONDITIONS
    for names in ([first], later):
        duels = {out / f"{it}-{seed}": arguments(out, it, seed) for it in names for seed in seeds}
        for folder, _ in zip(duels, play_all(duels, options.jobs), strict=True):
            print(f"{folder.name} finished", file=sys.stderr, flush=True)
    results = Results(out, seeds)
    report(results)
    plot(results, out / "study.png")


if __name__ == "__main__":
    main()
