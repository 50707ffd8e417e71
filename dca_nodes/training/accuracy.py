"""How often a ring network names the held-out action, beside two guesses that need no network."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from dca_nodes.learning.bpnn import Examples, RingNetwork
from dca_nodes.nodes.bpnn.actions import CHOICES

PARTS = ("direction", *CHOICES)
WHOLE = "whole action"
BATCH = 1024


def accuracies(
    network: RingNetwork, training: Sequence[Examples], held_out: Sequence[Examples]
) -> dict[str, dict[str, float]]:
    """For each guesser, the share of frames that it gets right: for each part, and for all parts at once."""
    taught = np.concatenate([lesson.actions() for lesson in training])
    lessons = [lesson.actions() for lesson in held_out]
    right = np.concatenate(lessons)
    distinct, counts = np.unique(taught, axis=0, return_counts=True)
    commonest = distinct[counts.argmax()]
    commonest_parts = np.array([np.bincount(column).argmax() for column in taught.T])

    def shares(guesses: NDArray[np.int64], whole: NDArray[np.int64] | None = None) -> dict[str, float]:
        by_part = dict(zip(PARTS, (guesses == right).mean(0).tolist(), strict=True))
        return {**by_part, WHOLE: float(((guesses if whole is None else whole) == right).all(1).mean())}

    batches = (it.rows(slice(at, at + BATCH)) for it in held_out for at in range(0, len(it.own), BATCH))
    return {
        "network": shares(np.concatenate([network.choose(batch.ring, batch.own) for batch in batches])),
        "majority": shares(commonest_parts, whole=commonest),
        "repeat last": shares(np.concatenate([np.vstack([commonest, lesson])[:-1] for lesson in lessons])),
    }
