"""The certificate's mathematics: bets against "the risk is at least p".

A bet θ multiplies its wealth by 1 + (1 − θ)(p − x)/(1 − p) for a contest with loss x: by θ for a
defeat, and by (1 − θp)/(1 − p) for a tie or a win. While the risk is at least p the bets' total
wealth, the evidence E(p), is a supermartingale that starts at 1. By Ville's inequality it ever
reaches T with probability at most 1/T, however often one looks. Everything here is in logarithms.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache

lazy from scipy.special import betaincc

Bets = tuple[tuple[float, float], ...]
"""Pairs of θ and the logarithm of the wealth that rides on it."""

Losses = Sequence[tuple[float, float]]
"""Pairs of a loss in [0, 1] and the number of contests that had it."""


def make_bets(*weighted: tuple[float, float]) -> Bets:
    """Bets from pairs of θ and its share of the initial wealth. The shares must sum to 1."""
    return tuple((theta, math.log(weight)) for theta, weight in weighted)


def to_binary_losses(contests: int, defeats: float) -> Losses:
    """The losses of contests that were each lost outright or not at all."""
    return ((1.0, defeats), (0.0, contests - defeats))


def _log_factor(theta: float, p: float, loss: float) -> float:
    if loss == 1:
        return math.log(theta) if theta else -math.inf
    if loss > 0.5:  # the form below could round to log(0)
        return math.log(theta + (1 - theta) * (1 - loss) / (1 - p))
    return math.log1p((1 - theta) * (p - loss) / (1 - p))


def update_log_wealth(bets: Bets, p: float, losses: Losses) -> Bets:
    """The bets with the wealth that they have after these contests."""
    for loss, times in losses:
        if times:
            bets = tuple([(t, wealth + times * _log_factor(t, p, loss)) for t, wealth in bets])
    return bets


def _log_total(bets: Bets) -> float:
    most = max([wealth for _, wealth in bets])
    return most + math.log(sum([math.exp(wealth - most) for _, wealth in bets]))


def compute_log_evidence(bets: Bets, p: float, losses: Losses) -> float:
    """log E(p)."""
    return _log_total(update_log_wealth(bets, p, losses))


class EProcess:
    """E(p), updated one loss at a time. It is no logarithm, so stop updating at the threshold."""

    __slots__ = ("_p", "_thetas", "_wealths")

    def __init__(self, bets: Bets, p: float) -> None:
        self._p = p
        self._thetas = [theta for theta, _ in bets]
        self._wealths = [math.exp(log_wealth) for _, log_wealth in bets]

    def add_loss(self, loss: float) -> float:
        """Returns the evidence after this loss."""
        ratio = (1 - loss) / (1 - self._p)
        wealths = self._wealths
        for index, theta in enumerate(self._thetas):
            wealths[index] *= theta + (1 - theta) * ratio
        return sum(wealths)

    def add_wealth(self, amount: float) -> None:
        """Adds wealth from outside the process, in equal parts to all bets."""
        part = amount / len(self._wealths)
        self._wealths = [wealth + part for wealth in self._wealths]


@lru_cache(maxsize=1 << 14)
def compute_required_contests(bets: Bets, epsilon: float, threshold: float, defeats: int) -> int:
    """The fewest contests in which that many defeats leave E(ε) at or above the threshold."""
    goal = math.log(threshold)
    bets = update_log_wealth(bets, epsilon, [(1.0, defeats)])
    gains = [(wealth, _log_factor(t, epsilon, 0.0)) for t, wealth in bets if wealth > -math.inf]

    def ties_for_one_bet(target: float) -> int:
        return max(0, math.ceil(min((target - wealth) / gain for wealth, gain in gains)))

    # The total lies between the richest bet and that bet taken once for each.
    low, high = ties_for_one_bet(goal - math.log(len(gains))), ties_for_one_bet(goal) + 1
    return defeats + bisect_left(
        range(high),
        goal,
        lo=low,
        key=lambda ties: compute_log_evidence(bets, epsilon, [(0.0, ties)]),
    )


class SampleSizeCache(dict[int, int]):
    """`compute_required_contests` by the number of defeats. A game looks it up at every step."""

    def __init__(self, bets: Bets, epsilon: float, threshold: float) -> None:
        self._of = bets, epsilon, threshold

    def __missing__(self, defeats: int) -> int:
        return self.setdefault(defeats, compute_required_contests(*self._of, defeats))


get_sample_size_cache = lru_cache(maxsize=64)(SampleSizeCache)


def compute_upper_bound(bets: Bets, losses: Losses, threshold: float) -> float:
    """The smallest p with E(p) at or above the threshold, or 1 if there is none."""
    spared = [(1 - loss, times) for loss, times in losses if times and loss < 1]
    if not spared:
        return 1.0
    goal = math.log(threshold)
    # log E is convex and rising in u = −log(1 − p), so Newton's steps come down on the root
    # from above, and stopping early errs on the safe side.
    contests = sum(times for _, times in losses)
    u = min(_MAX_U, math.log((contests + goal) / sum(s * times for s, times in spared)) * 2)
    for _ in range(100):
        settled = update_log_wealth(bets, -math.expm1(-u), losses)
        total, odds = _log_total(settled), math.exp(u)
        if u == _MAX_U and total < goal:
            return 1.0
        slope = sum(
            math.exp(wealth - total) * times / (1 + theta / ((1 - theta) * s * odds))
            for theta, wealth in settled
            for s, times in spared
        )
        step = (total - goal) / slope
        if abs(step) <= 1e-11 * u:
            break
        u = min(_MAX_U, u - step)
    return -math.expm1(-u)


_MAX_U = 25.0  # beyond this, p is 1 to ten digits


def compute_log_evidence_above(epsilon: float, contests: int, defeats: float) -> float:
    """For a risk above ε: the likelihood ratio of q against ε, averaged over q in (ε, 1)."""
    share_above = betaincc(defeats + 1, max(0.0, contests - defeats) + 1, epsilon)
    return _log_ratio_over_all_q(epsilon, contests, defeats) + math.log(share_above)


def _log_ratio_over_all_q(epsilon: float, contests: int, defeats: float) -> float:
    rest = max(0.0, contests - defeats)
    return (
        math.lgamma(defeats + 1)
        + math.lgamma(rest + 1)
        - math.lgamma(contests + 2)
        - defeats * math.log(epsilon)
        - (rest + 1) * math.log1p(-epsilon)
    )


def is_risk_above(epsilon: float, delta: float, contests: int, defeats: float) -> bool:
    """Whether the risk is shown to be above ε, with confidence 1 − δ however often one asks."""
    goal = -math.log(delta)
    return (
        defeats > epsilon * contests  # or no q above ε fits better than ε does
        and _log_ratio_over_all_q(epsilon, contests, defeats) >= goal  # a cheap upper bound
        and compute_log_evidence_above(epsilon, contests, defeats) >= goal
    )
