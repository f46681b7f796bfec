"""Evidence for a sample of known size that is at least as powerful as the exact binomial test.

The exact test is itself a bet: its wealth is the probability, at risk p, that it will still pass,
divided by δ. That wealth is linear in each loss, so it is a supermartingale for any losses in
[0, 1] with a mean of at least p. The wealth that this bet leaves unused goes to an `EProcess`,
which can stop early. At the first fractional loss the `EProcess` gets all of the wealth.
"""

import math
from bisect import bisect_left
from functools import lru_cache

lazy from scipy.special import betaincc

from .e_process import Bets, EProcess


def _compute_binomial_cdf(defeats: int, contests: int, p: float) -> float:
    if defeats < 0 or defeats >= contests:
        return float(defeats >= 0)
    return float(betaincc(defeats + 1, contests - defeats, p))


@lru_cache(maxsize=1024)
def _plan_exact_test(size: int, p: float, delta: float) -> tuple[int, int, float]:
    """The most defeats that `size` contests allow, the fewest contests that allow as many, and
    the probability of passing that test at risk p."""

    def is_valid(defeats: int, contests: int) -> bool:
        return _compute_binomial_cdf(defeats, contests, p) <= delta

    max_defeats = bisect_left(range(size), True, key=lambda count: not is_valid(count, size)) - 1
    horizon = bisect_left(range(size), True, key=lambda count: is_valid(max_defeats, count))
    return max_defeats, horizon, _compute_binomial_cdf(max_defeats, horizon, p)


class FiniteHorizonEProcess:
    """Evidence against "the risk is at least p", for the threshold 1/δ and `size` losses."""

    def __init__(self, bets: Bets, p: float, delta: float, size: int) -> None:
        self._p, self._delta = p, delta
        self._defeats_left, self._contests_left, level = _plan_exact_test(size, p, delta)
        self._is_binary = True
        self._mixture, self._mixture_evidence = EProcess(bets, p), 1.0
        self._mixture_share = 1 - level / delta

    @property
    def has_failed(self) -> bool:
        """Whether the exact test, which holds nearly all the wealth, can no longer pass."""
        return self._is_binary and self._defeats_left < 0

    def add_loss(self, loss: float) -> float:
        """Returns a lower bound on the evidence after this loss."""
        self._mixture_evidence = self._mixture.add_loss(loss)
        if self._is_binary and self._defeats_left >= 0:
            self._contests_left -= 1
            if 0 < loss < 1:
                self._transfer_wealth(loss)
            else:
                self._defeats_left -= int(loss)
                if self._defeats_left >= self._contests_left:
                    return math.nextafter(1 / self._delta, math.inf)
        return self._mixture_share * self._mixture_evidence

    def _transfer_wealth(self, loss: float) -> None:
        after_tie, after_defeat = (
            _compute_binomial_cdf(self._defeats_left - defeats, self._contests_left, self._p)
            for defeats in (0, 1)
        )
        wealth = ((1 - loss) * after_tie + loss * after_defeat) / self._delta
        self._mixture_share += wealth / max(self._mixture_evidence, 1e-300)  # it can underflow
        self._is_binary = False
