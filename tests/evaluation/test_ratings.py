"""The statistics of tournaments, against theory and on simulated results."""

import numpy as np
import pytest
from scipy import optimize, stats
from scipy.special import expit, log_expit

from dca_nodes.evaluation.replicates import mean_of
from dca_nodes.evaluation.tournament.ratings import AVERAGE, SCALE, rate


def two_players(*shares):
    return np.array([[[0, share], [1 - share, 0]] for share in shares], float)


def simulated(random, strengths, rounds, *, luck_is_shared):
    """Gumbel noise gives Bradley-Terry odds. Shared luck decides all the games of a round at once."""
    size = len(strengths)
    luck = random.gumbel(size=(1, rounds, size, 1) if luck_is_shared else (2, rounds, size, size))
    form = strengths[:, None] + luck
    return (form > form.swapaxes(2, 3)).mean(axis=0)


@pytest.mark.parametrize("luck_is_shared", [False, True])
@pytest.mark.parametrize(("strengths", "rounds"), [([0, 0], 3), ([1, -1], 8), ([1, 0, 0, -1], 24)])
def test_the_intervals_hold_the_true_ratings(strengths, rounds, luck_is_shared):
    random, truth = np.random.default_rng(1), AVERAGE + SCALE * np.array(strengths)
    tables = (
        simulated(random, np.array(strengths), rounds, luck_is_shared=luck_is_shared) for _ in range(80)
    )
    _, low, high = np.array([rate(it, draws=300) for it in tables]).transpose(2, 0, 1)
    assert ((low <= truth) & (truth <= high)).mean() >= 0.95
    assert (high - low).mean() < 1500 / np.sqrt(rounds)


def test_for_rounds_won_outright_the_interval_is_clopper_and_pearsons():
    _, *ends = rate(two_players(*[1] * 14, *[0] * 6), draws=20_000)[0]
    chances = expit(2 * (np.array(ends) - AVERAGE) / SCALE)
    assert chances == pytest.approx(tuple(stats.binomtest(14, 20).proportion_ci()), abs=0.01)


def test_the_ratings_are_the_likeliest():
    shares = simulated(np.random.default_rng(2), np.array([2, 1, 0, -3]), 10, luck_is_shared=False)
    points = shares.sum(axis=0) + (1 - np.eye(4)) / 2
    best = optimize.minimize(lambda it: -(points * log_expit(it[:, None] - it)).sum(), np.zeros(4)).x
    assert rate(shares, draws=10)[:, 0] == pytest.approx(AVERAGE + SCALE * (best - best.mean()), abs=0.1)


@pytest.mark.parametrize(("rounds", "is_clear"), [(1, False), (4, False), (6, True), (1000, True)])
def test_an_unbeaten_player_is_finite_and_clear_only_after_enough_rounds(rounds, is_clear):
    (rating, low, high), (_, _, losers_high) = rate(two_players(*[1] * rounds))
    assert low + 50 < rating < high < 3000
    assert (low > losers_high) == is_clear


def test_draws_alone_give_equal_ratings_and_still_an_interval():
    for rating, low, high in rate(two_players(*[0.5] * 8)):
        assert low + 30 < rating == AVERAGE < high - 30


def test_a_mean_has_students_interval_which_equal_counts_do_not_close():
    counts = [3, 9, 4, 7]
    found = mean_of(counts)
    expected = tuple(stats.ttest_1samp(counts, 0).confidence_interval())
    assert (found.low, found.high) == pytest.approx(expected, abs=0.001)
    assert mean_of([2, 2, 2]).low < 2 < mean_of([2, 2, 2]).high
    assert mean_of([2]).low is None
