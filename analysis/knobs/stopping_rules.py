"""Rules that read one setting's losses in one group, and decide when to stop. No I/O."""

import math
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Literal

from ...core.statistics import e_process
from ...core.statistics.e_process import Bets, EProcess
from ...core.statistics.finite_horizon import FiniteHorizonEProcess
from .constraints import Losses, Target

type Decision = Literal["passed", "given up", "refuted"]

_MAX_DISTINCT_LOSSES = 32


class Sample:
    """One target's losses."""

    __slots__ = ("count", "limit", "losses", "square_total", "total")

    def __init__(self, limit: float) -> None:
        self.limit = limit
        self.losses: list[float] = []
        self.count = 0
        self.total = self.square_total = 0.0

    def add_loss(self, loss: float) -> None:
        self.losses.append(loss)
        self.count += 1
        self.total += loss
        self.square_total += loss * loss

    @property
    def mean(self) -> float:
        return self.total / self.count if self.count else math.nan

    def build_histogram(self) -> e_process.Losses:
        """With many distinct losses, each is split between two grid points, keeping its mean.

        Log evidence is concave in each loss, so that can only lower it.
        """
        counts = Counter(self.losses)
        if len(counts) <= _MAX_DISTINCT_LOSSES:
            return list(counts.items())
        low, high = min(counts), max(counts)
        step = (high - low) / _MAX_DISTINCT_LOSSES
        weights = [0.0] * (_MAX_DISTINCT_LOSSES + 1)
        for loss in self.losses:
            index = min(int(coordinate := (loss - low) / step), _MAX_DISTINCT_LOSSES - 1)
            weights[index] += index + 1 - coordinate
            weights[index + 1] += coordinate - index
        return [(min(low + i * step, high), w) for i, w in enumerate(weights) if w > 0]


class Recorder:
    """Records losses and never stops. The base of the other rules."""

    def __init__(self, targets: Sequence[Target]) -> None:
        self.samples = [Sample(target.limit) for target in targets]
        self.case_count = 0
        self.decision: Decision | None = None

    def observe_losses(self, losses: Losses) -> bool:
        self.case_count += 1
        for index, loss in enumerate(losses):
            if loss is not None:
                self.samples[index].add_loss(loss)
        return False

    def get_lookahead(self) -> int:
        return sys.maxsize


class SequentialTest(Recorder):
    """Passes once the evidence for every target has reached 1/`delta`.

    Args:
        bets: For each target.
        should_give_up: Asked after each nonzero loss, with the target's sample.
        refutation_delta: If given, it stops when a target's risk is shown to exceed its limit.
        horizons: Each target's expected number of losses, which enables the exact test.
        shares_delta: It is part of a fixed sequence, whose tests all use the same `delta`.
    """

    def __init__(
        self,
        targets: Sequence[Target],
        bets: Sequence[Bets],
        delta: float,
        *,
        should_give_up: Callable[[Sample], bool] | None = None,
        refutation_delta: float | None = None,
        horizons: Sequence[int] | None = None,
        shares_delta: bool = False,
    ) -> None:
        super().__init__(targets)
        self.bets, self.threshold, self.refutation_delta = bets, 1 / delta, refutation_delta
        self.should_give_up = should_give_up
        self.refuted_index: int | None = None
        self.evidence = dict.fromkeys(range(len(targets)), 1.0)
        """By the index of each target that has not passed yet."""
        self._has_horizon = horizons is not None
        # A fixed sequence and the exact test are valid for the limit, and for no other bound.
        self._has_bound = not (self._has_horizon or shares_delta)
        self._processes = [
            EProcess(bets[index], target.limit)
            if horizons is None
            else FiniteHorizonEProcess(bets[index], target.limit, delta, horizons[index])
            for index, target in enumerate(targets)
        ]

    def observe_losses(self, losses: Losses) -> bool:
        self.case_count += 1
        for index, loss in enumerate(losses):
            if loss is None:
                continue
            sample = self.samples[index]
            sample.add_loss(loss)
            if index not in self.evidence:
                continue
            evidence = self.evidence[index] = self._processes[index].add_loss(loss)
            if loss and self._should_stop(index, sample):
                return True
            if evidence >= self.threshold:
                del self.evidence[index]
        if not self.evidence:
            self.decision = "passed"
        return not self.evidence

    @property
    def ends_measurement(self) -> bool:
        """Whether to skip the other groups. One may be refuted after this one ran out of cases."""
        if self.refutation_delta is None:
            return self.decision != "passed"
        return self.decision == "refuted"

    def _should_stop(self, index: int, sample: Sample) -> bool:
        if self.should_give_up and self.should_give_up(sample):
            self.decision = "given up"
        elif self.refutation_delta is not None:
            if e_process.is_risk_above(
                sample.limit, self.refutation_delta, sample.count, sample.total
            ):
                self.decision, self.refuted_index = "refuted", index
        elif isinstance(process := self._processes[index], FiniteHorizonEProcess):
            self.decision = "given up" if process.has_failed else None
        return self.decision is not None

    def get_lookahead(self) -> int:
        """The test cannot pass sooner, so no call outlasts a certificate."""
        if self._has_horizon:
            return max(self.case_count, 1)
        lookahead = 1
        for index, evidence in self.evidence.items():
            log_gap = math.log(self.threshold / max(evidence, 1e-100))
            lookahead = max(lookahead, int(log_gap / -math.log1p(-self.samples[index].limit)))
        return lookahead

    def compute_bound(self) -> float:
        """An upper bound on the only target's risk, with confidence 1 − `delta` at any time."""
        [sample] = self.samples
        bound = 1.0
        if self._has_bound:
            histogram = sample.build_histogram()
            bound = e_process.compute_upper_bound(self.bets[0], histogram, self.threshold)
        return min(bound, sample.limit) if self.decision == "passed" else bound
