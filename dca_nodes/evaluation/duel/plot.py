"""A duel's learning curves as a picture."""

from matplotlib.figure import Figure

from dca_nodes.evaluation.duel.curves import curves_of
from dca_nodes.evaluation.duel.scores import Scores
from dca_nodes.evaluation.exports import as_png


def learning_curves(scores: Scores) -> bytes:
    """A PNG."""
    figure, curves = Figure(figsize=(10, 3.8), layout="constrained"), curves_of(scores)
    figure.suptitle(f"{scores.map or 'duel'}, seed {scores.seed}", parse_math=False)
    for axes, what in zip(figure.subplots(1, 2, sharey=True), ("kills", "deaths"), strict=True):
        for name, rates in getattr(curves, what).items():
            axes.plot(curves.minutes, rates, label=name)
        if scores.shuffle_at is not None:
            axes.axvline(scores.shuffle_at, color="grey", linestyle="--", label="weapons shuffled")
        axes.set(xlabel="game minutes", title=f"{what} a minute", xlim=(0, curves.length))
    figure.axes[0].set_ylim(bottom=0)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    return as_png(figure)
