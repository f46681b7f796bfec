"""Repeats a journal's calls, since no inspection of code can show that a function is unchanged."""

import random
import sys
from collections.abc import Iterable, Sequence

from ...core.statistics.sample_size import fewest
from .constraints import Losses, Requirements, Target
from .experiment import Experiment
from .journal import Journal
from .stopping_rules import Recorder

_LOSS_TOLERANCE = 1e-6


class _Comparison(Recorder):
    """Stops at a difference, or once each target has its required number of losses."""

    def __init__(
        self, targets: Sequence[Target], expected: Iterable[Losses], required_counts: list[int]
    ) -> None:
        super().__init__(targets)
        self.has_difference = False
        self._expected, self._required_counts = iter(expected), required_counts

    def observe_losses(self, losses: Losses) -> bool:
        super().observe_losses(losses)
        self.has_difference = any(
            actual is not expected
            if actual is None or expected is None
            else abs(actual - expected) > _LOSS_TOLERANCE
            for actual, expected in zip(losses, next(self._expected), strict=True)
        )
        return self.has_difference or self.get_lookahead() <= 0

    def get_lookahead(self) -> int:
        pairs = zip(self._required_counts, self.samples, strict=True)
        return max(required_count - sample.count for required_count, sample in pairs)


class JournalCheck:
    """Its methods raise JournalMismatchError if a repeated call gives another result."""

    def __init__(
        self, experiment: Experiment, requirements: Requirements, journal: Journal
    ) -> None:
        self._experiment, self._requirements, self._journal = experiment, requirements, journal
        self._verified: set[tuple[int, int]] = set()

    async def verify_sample(self) -> None:
        """Rejects most stale journals before any call is appended to them.

        It detects a change on more than ε of cases at the journal's last setting, with
        probability 1 − δ.
        """
        experiment, index = self._experiment, self._journal.last_setting_index
        if index is None:
            return
        entries = self._journal.entries[index]
        required_counts = [fewest(target.limit, experiment.delta) for target in experiment.targets]
        for group in experiment.groups:
            members = group.positions if isinstance(group.positions, range) else {*group.positions}
            positions = sorted(position for position in entries if position in members)
            for position in positions:
                experiment.scheduler.check_digest(entries[position])
            random.Random(len(entries)).shuffle(positions)
            await self._repeat_calls(index, positions, required_counts)

    async def verify_verdict(self) -> None:
        """Repeats every journaled call of the tests that passed, or that refuted a setting.

        A sample would not do: a test stops as soon as its evidence reaches the threshold, so one
        changed result can reverse it. A fixed sequence rests on each test that it passed.
        """
        experiment = self._experiment
        for index, measurement in experiment.measurements.items():
            if measurement.outcome not in ("certified", "exceeds ε"):
                continue
            entries = self._journal.entries.get(index, {})
            positions = [
                position
                for position in measurement.list_read_positions()
                if position in entries and (index, position) not in self._verified
            ]
            await self._repeat_calls(index, positions, [sys.maxsize] * len(experiment.targets))

    async def _repeat_calls(
        self, index: int, positions: list[int], required_counts: list[int]
    ) -> None:
        scheduler, entries = self._experiment.scheduler, self._journal.entries.get(index, {})
        expected = (self._requirements.to_losses(entries[position].value) for position in positions)
        comparison = _Comparison(self._experiment.targets, expected, required_counts)
        await scheduler.run_calls(index, positions, comparison, repeat=True)
        if comparison.has_difference:
            call = scheduler.describe_call(index, positions[comparison.case_count - 1])
            raise self._journal.create_mismatch_error(
                f"is stale: {call} now gives another result",
                "the function is unchanged and its results are random",
            )
        self._verified.update((index, position) for position in positions[: comparison.case_count])
