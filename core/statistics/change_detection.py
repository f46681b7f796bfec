"""Detects that a risk has risen above p, at any time after monitoring began.

A test of "the risk is at most p" starts at every observation, with a share of one unit of wealth.
The tests' wealth plus the shares not yet invested is a supermartingale that starts at 1, so by
Ville's inequality the tests' wealth ever reaches 1/δ with probability at most δ.
"""

import math

from .e_process import EProcess

_TIME_SCALE = 50  # in units of 1/p observations: 41% of the wealth is invested by then


class ChangeDetector:
    def __init__(self, p: float) -> None:
        # The mirrored loss 1 − x has a mean of at least 1 − p. The bet θ = 1 − f suits a binary
        # risk of p + f(1 − p), and the large fractions suit scores with little variance.
        fractions = [0.9]
        while fractions[-1] > min(p, 0.05) / 4:
            fractions.append(fractions[-1] / 2)
        self._process = EProcess(tuple((1 - fraction, -math.inf) for fraction in fractions), 1 - p)
        self._time_scale = _TIME_SCALE / p
        self._count = 0
        self._reserve = 1.0

    def add_loss(self, loss: float) -> float:
        """Returns the evidence for a rise after this loss."""
        self._count += 1
        # It decays so slowly that a late change is detected almost as soon as an early one.
        reserve = 1 / (1 + math.log1p(self._count / self._time_scale))
        self._process.add_wealth(self._reserve - reserve)
        self._reserve = reserve
        return self._process.add_loss(1 - loss)
