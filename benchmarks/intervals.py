"""Figures with their 95% intervals over seeds."""

import numpy as np
from scipy import stats


def half_width(samples: np.ndarray, axis: int = 0) -> np.ndarray:
    """Of Student's 95% interval for the mean along an axis."""
    return stats.t.ppf(0.975, samples.shape[axis] - 1) * stats.sem(samples, axis)


def mean(rates: np.ndarray) -> str:
    """With Student's 95% interval over seeds."""
    margin = half_width(rates)
    return f"{rates.mean():.2f} ({max(rates.mean() - margin, 0):.2f} to {rates.mean() + margin:.2f})"


def ratio(above: np.ndarray, below: np.ndarray) -> str:
    """The ratio of the means, with Fieller's 95% interval over seeds, which may have no upper end."""
    if not below.any():
        return f"{np.count_nonzero(above)} seeds with kills, to none"
    means, t = np.array([above.mean(), below.mean()]), stats.t.ppf(0.975, len(above) - 1)
    (c, b), (_, a) = np.outer(means, means) - t**2 * np.cov(above, below) / len(above)
    root = np.sqrt(max(b * b - a * c, 0))
    low = c / (b + root) if c > 0 else 0
    interval = f"{low:.2f} to {(b + root) / a:.2f}" if a > 0 else f"at least {low:.2f}"
    return f"{means[0] / means[1]:.2f} ({interval})"


def difference(above: np.ndarray, below: np.ndarray) -> str:
    """The mean of paired differences, with Student's 95% interval."""
    gaps = above - below
    margin = half_width(gaps)
    return f"{gaps.mean():+.2f} ({gaps.mean() - margin:+.2f} to {gaps.mean() + margin:+.2f})"
