"""Figures with their 95% intervals over seeds."""

import numpy as np
from scipy import stats


def mean(rates: np.ndarray) -> str:
    """With Student's 95% interval over seeds."""
    margin = stats.t.ppf(0.975, len(rates) - 1) * stats.sem(rates)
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
    margin = stats.t.ppf(0.975, len(gaps) - 1) * stats.sem(gaps)
    return f"{gaps.mean():+.2f} ({gaps.mean() - margin:+.2f} to {gaps.mean() + margin:+.2f})"
