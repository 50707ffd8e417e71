"""TD-FALCON on the minefield task with delayed reward: success over the last 100 of 1000 trials."""

import numpy as np
from scipy import stats

from dca_nodes.learning.minefield import Minefield, by_direct_access, by_enumeration, run_trials

SEEDS = range(1, 11)
TRIALS = 1000


def main() -> None:
    print(f"{'':22}{'success %':>10}{'95% interval':>16}{'nodes':>7}{'most':>6}")
    for name, learner in (("action enumeration", by_enumeration), ("direct access", by_direct_access)):
        networks = {seed: learner(seed) for seed in SEEDS}
        wins = [sum(list(run_trials(it, Minefield(), TRIALS, seed))[-100:]) for seed, it in networks.items()]
        low, high = stats.ttest_1samp(wins, 0).confidence_interval()
        nodes = [len(network) for network in networks.values()]
        print(
            f"{name:22}{np.mean(wins):>10.1f}{low:>8.1f} to{high:>5.1f}{np.mean(nodes):>7.0f}{max(nodes):>6}"
        )


if __name__ == "__main__":
    main()
