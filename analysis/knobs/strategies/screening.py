"""Predicts from a few losses whether a setting would pass its test in a reasonable number of calls.

These are heuristics. They choose what to test and when to give up, so they affect the number of
calls and the cost of the answer, but never the validity of a certificate.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ....core.statistics.e_process import Bets, make_bets
from ..constraints import Losses, Target
from ..stopping_rules import Recorder, Sample

DEFAULT_BETS = make_bets((0, 0.3), (0.25, 0.2), (0.5, 0.25), (0.75, 0.15), (0.9, 0.1))

_GROWTH_RATE = 0.0032
"""Log evidence per call that is acceptable for bools at a limit of 5%: that of a risk of 3.3%.

A risk between about 0.65ε and ε takes so many calls that the search prefers the next setting.
"""
_DISPERSION_PRIOR = 0.25
_PRIOR_FAILURE_COUNT = 15
_PRIOR_STRICTNESS = 2.0
_TAILORED_SHARE = 0.7


def _estimate_dispersion(sample: Sample) -> float:
    """The variance as a fraction of a bool's with the same mean. It starts at 1."""
    binary_variance = sample.total * (1 - sample.total / sample.count)
    deficit = sample.total - sample.square_total
    return max(1 - deficit / (binary_variance + _DISPERSION_PRIOR), 1e-9)


@dataclass(frozen=True, slots=True)
class Criterion:
    """How fast a setting's evidence must be expected to grow."""

    strictness: float
    """A factor on the default rate."""
    min_growth_per_case: float = 0.0
    """What passing takes before the cases run out."""

    def compute_margin(self, sample: Sample, case_count: int) -> tuple[float, float]:
        """How far below the limit the mean loss must be, and the score per unit of loss."""
        limit, dispersion = sample.limit, _estimate_dispersion(sample)
        variance = dispersion * limit * (1 - limit)
        scale = limit / 0.05 if limit < 0.05 else math.sqrt(limit * (1 - limit) / 0.0475)
        growth = self.strictness * _GROWTH_RATE * scale * math.sqrt(dispersion)
        growth = max(growth, self.min_growth_per_case * case_count / sample.count)
        # A stake s gains about s·margin − s²·variance/2 in each call, and s is at most 1/(1 − p).
        best_stake = math.sqrt(2 * growth / variance)
        stake = min(best_stake, 1 / (1 - limit))
        return min(growth / stake + stake * variance / 2, 0.9 * limit), best_stake

    def compute_score(self, sample: Sample, case_count: int) -> float:
        """About the log likelihood ratio of a mean loss below the acceptable one to one above."""
        if not sample.count:
            return 0.0
        margin, slope = self.compute_margin(sample, case_count)
        return slope * ((sample.limit - margin) * sample.count - sample.total)


class Screen(Recorder):
    """A sequential probability ratio test of the criterion, for all targets at once."""

    def __init__(
        self,
        targets: Sequence[Target],
        criterion: Criterion,
        rejection_score: float,
        acceptance_score: float,
    ) -> None:
        super().__init__(targets)
        self.scores = [0.0] * len(targets)
        self._criterion = criterion
        self._rejection_score, self._acceptance_score = rejection_score, acceptance_score

    def observe_losses(self, losses: Losses) -> bool:
        self.case_count += 1
        for index, loss in enumerate(losses):
            if loss is not None:
                sample = self.samples[index]
                sample.add_loss(loss)
                self.scores[index] = self._criterion.compute_score(sample, self.case_count)
        worst_score = min(self.scores)
        if self._rejection_score < worst_score < self._acceptance_score:
            return False
        self.decision = "passed" if worst_score > 0 else "given up"
        return True

    def list_failed_targets(self) -> frozenset[int]:
        """Empty if the setting is accepted. A screen that ran out of cases decides by sign."""
        failed = frozenset(index for index, score in enumerate(self.scores) if score < 0)
        return failed or frozenset(i for i, sample in enumerate(self.samples) if not sample.count)

    def compute_slack(self) -> float:
        """The worst target's distance below its limit, in units of the required margin."""
        return min(
            (sample.limit - sample.mean)
            / self._criterion.compute_margin(sample, self.case_count)[0]
            if sample.count
            else -math.inf
            for sample in self.samples
        )


def _estimate_stake(sample: Sample) -> tuple[float, float]:
    """The stake that suits the sample's mean and variance, and its log evidence per loss."""
    # A few bools say little, so the mean is shrunk toward that of a typical candidate.
    limit, dispersion = sample.limit, _estimate_dispersion(sample)
    prior_count = _PRIOR_FAILURE_COUNT * dispersion / limit
    prior_mean = limit - Criterion(_PRIOR_STRICTNESS).compute_margin(sample, sample.count)[0]
    margin = limit - (sample.total + prior_count * prior_mean) / (sample.count + prior_count)
    variance = dispersion * limit * (1 - limit)
    stake = min(max(margin / variance, 0.1 / (1 - limit)), 0.97 / (1 - limit))
    return stake, stake * margin - stake**2 * variance / 2


def estimate_growth(sample: Sample) -> float:
    return _estimate_stake(sample)[1]


def choose_bets(sample: Sample) -> Bets:
    """Puts most of the wealth on the bet that suits the sample."""
    if not sample.count:
        return DEFAULT_BETS
    best_theta = 1 - _estimate_stake(sample)[0] * (1 - sample.limit)
    others = [(theta, math.exp(share) * (1 - _TAILORED_SHARE)) for theta, share in DEFAULT_BETS]
    return make_bets(*others, (best_theta, _TAILORED_SHARE))
