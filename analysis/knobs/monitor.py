"""`RiskMonitor`: watches a certified setting on live outcomes."""

from collections.abc import Iterable, Mapping
from typing import Any

from ...core.errors import InputError, MonotoneError
from ...core.statistics.change_detection import ChangeDetector
from .constraints import Mean, Requirements, validate_delta


class RiskMonitor:
    """Signals when the risk has risen above `epsilon`, or one of `constraints` no longer holds.

    While the requirements hold, the probability of ever signalling is at most `delta`.
    Memory is constant. The delay grows as the risk nears `epsilon`, but hardly with the length of
    the healthy period. An alarm is permanent, so create a new monitor after a fix.

    Attributes:
        count: The outcomes seen.
        alarm_count: `count` at the alarm, or None.
        alarm_metric: The name of the constraint that caused the alarm, "risk", or None.
    """

    def __init__(
        self,
        epsilon: float = 0.05,
        delta: float = 0.05,
        *,
        constraints: Mapping[str, Mean] | None = None,
    ) -> None:
        self._requirements = Requirements(epsilon, constraints)
        targets = self._requirements.targets
        self._threshold = len(targets) / validate_delta(delta)
        self._detectors = [ChangeDetector(target.limit) for target in targets]
        self.count = 0
        self.alarm_count: int | None = None
        self.alarm_metric: str | None = None

    @property
    def alarm(self) -> bool:
        """Once true, it stays true."""
        return self.alarm_count is not None

    def add_outcome(self, outcome: Any) -> bool:
        """Takes what `passes` would return for one live case (True is a pass); returns `alarm`."""
        requirements = self._requirements
        try:
            losses = requirements.to_losses(requirements.parse_result(outcome))
        except MonotoneError as error:
            raise InputError(f"outcome is unusable: {error}") from None
        self.count += 1
        if self.alarm_count is None:
            for index, loss in enumerate(losses):
                if loss is not None and self._detectors[index].add_loss(loss) >= self._threshold:
                    self.alarm_count = self.count
                    self.alarm_metric = requirements.targets[index].name
        return self.alarm_count is not None

    def add_outcomes(self, outcomes: Iterable[Any]) -> bool:
        for outcome in outcomes:
            self.add_outcome(outcome)
        return self.alarm
