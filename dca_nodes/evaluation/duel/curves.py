"""Learning curves: each player's kills and deaths a minute, as the duel went on."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from dca_nodes.evaluation.duel.scores import Scores

POINTS = 240
LEAST_SMOOTHING = 0.3
"""The standard deviation of the smoothing, in minutes. In a long duel it is a thirtieth of the length."""


class Curves(NamedTuple):
    length: float
    """In game minutes."""
    minutes: list[float]
    kills: dict[str, list[float]]
    """By player, the rate at each of `minutes`."""
    deaths: dict[str, list[float]]


def curves_of(scores: Scores) -> Curves:
    length = max(scores.minutes, 1 / 600)
    edges, width = np.linspace(0, length, POINTS + 1, retstep=True)
    smoothing = max(LEAST_SMOOTHING, length / 30) / width

    def rates(seconds: list[float]) -> list[float]:
        counts = np.histogram(np.array(seconds) / 60, edges)[0]
        return list(map(float, gaussian_filter1d(counts / width, smoothing)))

    # A game's own bot may have totals but no times.
    timed = [
        it for it in scores.players if (len(it.kill_times), len(it.death_times)) == (it.kills, it.deaths)
    ]
    return Curves(
        length,
        (edges[1:] - width / 2).tolist(),
        {it.name: rates(it.kill_times) for it in timed},
        {it.name: rates(it.death_times) for it in timed},
    )
