"""Learning curves: each player's kills and deaths a minute, as the duel went on."""

import numpy as np
from matplotlib.figure import Figure
from scipy.ndimage import gaussian_filter1d

from dca_nodes.evaluation.duel.scores import Scores
from dca_nodes.evaluation.exports import as_png

POINTS = 240
LEAST_SMOOTHING = 0.3
"""The standard deviation of the smoothing, in minutes. In a long duel it is a thirtieth of the length."""


def learning_curves(scores: Scores) -> bytes:
    """A PNG."""
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    figure.suptitle(f"{scores.map or 'duel'}, seed {scores.seed}", parse_math=False)
    length = max(scores.minutes, 1 / 600)
    edges, width = np.linspace(0, length, POINTS + 1, retstep=True)
    smoothing = max(LEAST_SMOOTHING, length / 30) / width
    for axes, what in zip(figure.subplots(1, 2, sharey=True), ("kill", "death"), strict=True):
        for player in scores.players:
            if len(player.kill_times) != player.kills or len(player.death_times) != player.deaths:
                continue  # A game's own bot has totals but no times.
            times = np.array(getattr(player, f"{what}_times")) / 60
            rates = np.histogram(times, edges)[0] / width
            axes.plot(edges[1:] - width / 2, gaussian_filter1d(rates, smoothing), label=player.name)
        if scores.shuffle_at is not None:
            axes.axvline(scores.shuffle_at, color="grey", linestyle="--", label="weapons shuffled")
        axes.set(xlabel="game minutes", title=f"{what}s a minute", xlim=(0, length))
    figure.axes[0].set_ylim(bottom=0)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    return as_png(figure)
