"""Learning curves: each player's kills and deaths a minute, as the duel went on."""

import io

import numpy as np
from matplotlib.figure import Figure

from dca_nodes.evaluation.duel.scores import Scores

WINDOWS = 8
"""A point is the mean over this fraction of the duel, around it."""


def learning_curves(scores: Scores) -> bytes:
    """A PNG."""
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    figure.suptitle(f"{scores.map or 'duel'}, seed {scores.seed}", parse_math=False)
    length = max(scores.minutes, 1 / 600)
    minutes = np.linspace(0, length, 120)
    starts, ends = (np.clip(minutes + side * length / WINDOWS / 2, 0, length) for side in (-1, 1))
    for axes, what in zip(figure.subplots(1, 2, sharey=True), ("kill", "death"), strict=True):
        for player in scores.players:
            times = np.array(getattr(player, f"{what}_times")) / 60
            counts = np.searchsorted(times, ends, "right") - np.searchsorted(times, starts)
            axes.plot(minutes, counts / (ends - starts), label=player.name)
        if scores.shuffle_at is not None:
            axes.axvline(scores.shuffle_at, color="grey", linestyle="--", label="weapons shuffled")
        axes.set(xlabel="game minutes", title=f"{what}s a minute", xlim=(0, length))
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylim(bottom=0)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=110)
    return image.getvalue()
