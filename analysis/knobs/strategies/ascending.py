"""A game's strategies: each setting is tested at δ/L, from the cheapest up, until one passes."""

from functools import partial

from ....core.errors import MonotoneError
from ....core.game_state import Situation
from ....core.statistics.e_process import compute_required_contests
from ....core.strategies import STRATEGIES
from ..call_scheduler import CallError
from ..experiment import Experiment
from ..stopping_rules import Recorder, Sample, SequentialTest


class AscendingStrategy:
    def __init__(
        self, name: str, *, takes_scores: bool = False, replays_failures: bool = False
    ) -> None:
        self._policy = STRATEGIES[name]
        self.takes_scores, self._replays_failures = takes_scores, replays_failures

    def count_min_cases(self, experiment: Experiment) -> int:
        threshold = experiment.setting_count / experiment.delta
        return compute_required_contests(self._policy.bets, experiment.min_limit, threshold, 0)

    async def run(self, experiment: Experiment) -> None:
        last_index, targets = experiment.setting_count - 1, experiment.targets
        start = 0  # an endless source gives each setting new draws
        failed_position: int | None = None
        for index in range(experiment.setting_count):
            measurement = experiment.start_measurement(index)
            if self._replays_failures and failed_position is not None and index < last_index:
                replay = Recorder(targets)
                await experiment.scheduler.run_calls(index, [failed_position], replay)
                if any(sample.total for sample in replay.samples):
                    measurement.outcome = "skipped"
                    continue
            for group in experiment.groups:
                test = SequentialTest(
                    targets,
                    [self._policy.bets] * len(targets),
                    experiment.delta / experiment.setting_count,
                    should_give_up=partial(self._should_raise, experiment, index),
                    refutation_delta=experiment.refutation_delta if index == last_index else None,
                )
                await experiment.run_rule(index, group, group.positions[start:], test)
                end = start + test.case_count
                failed_position = group.positions[end - 1] if test.decision == "given up" else None
                if test.ends_measurement or failed_position is not None:
                    break
            if failed_position is not None and not self.takes_scores:
                self._reject_scores(index, failed_position, test)
            if experiment.conclude_test(index):
                return
            start = end if experiment.is_endless else 0

    def _should_raise(self, experiment: Experiment, index: int, sample: Sample) -> bool:
        if sample.losses[-1] < 1 and not self.takes_scores:
            return True
        last_index = experiment.setting_count - 1
        return index < last_index and self._policy(
            Situation(
                strength=index,
                m=sample.count,
                k=1,
                k_tilde=1,
                k_start=0,
                evidence="fresh",
                c=sample.count,
                d=sample.total,
                after="defeat",
                epsilon=sample.limit,
                delta=experiment.delta,
                top=last_index,
            )
        )

    def _reject_scores(self, index: int, position: int, test: SequentialTest) -> None:
        if any(sample.total % 1 for sample in test.samples):
            raise CallError(index, [position]) from MonotoneError(
                f"it returned a score, and strategy={self._policy.name!r} needs bools"
            )
