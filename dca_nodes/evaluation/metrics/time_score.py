"""Time-Score: how well a level was finished, given that players are told to be quick and stay healthy."""

from collections.abc import Sequence

FULL_HEALTH = 100


def time_score(seconds: float, health: int) -> float:
    """The seconds taken, stretched by the health lost: half the health counts as twice the time.

    Lower is better. Youngblood and Holder give no formula; this one needs no weight between the two.
    """
    return seconds * FULL_HEALTH / max(health, 1)


def within_range(score: float, reference: Sequence[float]) -> bool:
    """Whether a score lies between the best and the worst of the reference players', ends included."""
    return min(reference) <= score <= max(reference)
