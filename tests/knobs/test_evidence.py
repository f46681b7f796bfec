import copy
import math
import random

import pytest
from scipy.stats import binom

from monotone_games.analysis.knobs.stopping_rules import Sample
from monotone_games.analysis.knobs.strategies.screening import DEFAULT_BETS
from monotone_games.core.statistics.e_process import (
    EProcess,
    compute_log_evidence,
    compute_upper_bound,
)
from monotone_games.core.statistics.finite_horizon import FiniteHorizonEProcess


def test_the_incremental_evidence_equals_that_of_games():
    rng, process = random.Random(0), EProcess(DEFAULT_BETS, 0.2)
    losses = [rng.choice([0, 0, 0, 1, rng.random()]) for _ in range(200)]
    evidence = [process.add_loss(loss) for loss in losses][-1]
    expected = compute_log_evidence(DEFAULT_BETS, 0.2, [(loss, 1) for loss in losses])
    assert math.log(evidence) == pytest.approx(expected)


def compute_pass_probability(process, distribution, remaining_count, threshold):
    """Exact, by enumerating every sequence of losses."""
    total = 0
    for loss, probability in distribution.items() if remaining_count else ():
        branch = copy.deepcopy(process)
        if branch.add_loss(loss) < threshold:
            arguments = branch, distribution, remaining_count - 1, threshold
            probability *= compute_pass_probability(*arguments)
        total += probability
    return total


@pytest.mark.parametrize(
    "distribution",
    [
        {0: 0.5, 1: 0.5},
        {0: 0.49, 0.5: 0.02, 1: 0.49},
        {0: 0.4, 0.01: 0.1, 0.998: 0.5},
        {0: 0.2, 0.625: 0.8},
        {0.1: 5 / 9, 1: 4 / 9},
    ],
)
@pytest.mark.parametrize("delta", [0.11, 0.2, 0.35])
def test_the_exact_test_keeps_its_level_for_any_losses(distribution, delta):
    assert sum(loss * share for loss, share in distribution.items()) == pytest.approx(0.5)
    process = FiniteHorizonEProcess(DEFAULT_BETS, 0.5, delta, 6)
    assert 0 <= compute_pass_probability(process, distribution, 6, 1 / delta) <= delta


@pytest.mark.parametrize("size", [58, 59, 100, 333, 1000])
def test_it_passes_whenever_the_binomial_test_does(size):
    for failure_count in range(size // 15):
        process = FiniteHorizonEProcess(DEFAULT_BETS, 0.05, 0.05, size)
        losses = [1] * failure_count + [0] * (size - failure_count)  # the worst order
        has_passed = any(process.add_loss(loss) >= 20 for loss in losses)
        assert has_passed == (binom.cdf(failure_count, size, 0.05) <= 0.05)


def test_a_histogram_of_scores_gives_a_slightly_higher_bound():
    rng, sample = random.Random(0), Sample(0.05)
    for _ in range(500):
        sample.add_loss(rng.random() ** 20)
    exact = compute_upper_bound(DEFAULT_BETS, [(loss, 1) for loss in sample.losses], 20)
    assert exact <= compute_upper_bound(DEFAULT_BETS, sample.build_histogram(), 20) < 1.02 * exact
