"""Descriptive statistics of a game: gaps and solver times by strength, and a team's members."""

import bisect
import math
from dataclasses import dataclass
from decimal import ROUND_CEILING, Context

from ...core.ranking import summarize_samples
from ...core.records import MemberStats, Step, StrengthStats, Summary, Timing
from ...core.scoring import Scorer

type Seconds = float | list[float] | None
"""The solver time of one answer; for a team, that of each member. None if it was not measured."""


@dataclass(slots=True)
class _Mean:
    total: float = 0.0
    count: int = 0

    def add_value(self, value: float) -> None:
        self.total += value
        self.count += 1

    def get_value(self) -> float | None:
        return self.total / self.count if self.count else None


def _restore_mean(mean: float | None, count: int) -> _Mean:
    return _Mean() if mean is None else _Mean(mean * count, count)


class GameStatistics:
    """Times are not in the transcript, so a resumed game takes them from its stored summary."""

    def __init__(self, summary: Summary) -> None:
        self._scorer, self._terms = Scorer(summary.direction, summary.tolerance), summary.terms
        self._stored_times = {
            stats.strength: _restore_mean(stats.seconds_per_contest, stats.contests)
            for stats in summary.strength_stats
        }
        self._finished: list[StrengthStats] = []
        self._member_names = [member.name for member in summary.members]
        self._member_times = [
            _restore_mean(member.seconds_per_contest, summary.state.m) for member in summary.members
        ]
        self._saved_counts = [0] * len(summary.members)
        self._member_forfeits = [0] * len(summary.members)
        self._top_gaps: list[float] = []  # of the defeats at the top strength
        self._top_play_count = 0
        self._is_tournament = summary.tournament is not None
        self._stored_timings = {summary.state.strength: summary.timing}
        self._start_strength(summary.terms.start)

    def add_step(self, step: Step, seconds: Seconds = None) -> None:
        if step.kind == "raise":
            self._finished += self._get_current_stats()
            self._start_strength(step.strength)
        if step.alice_value is None:
            return
        gap = 0.0
        if step.value != step.alice_value:
            gap = self._scorer.compute_gap(step.value, step.alice_value)
        if step.strength == self._terms.top:
            self._top_play_count += 1
            if step.outcome == "defeat":  # no tolerance excuses a forfeit, or a shortfall from 0
                self._top_gaps.append(gap if step.alice_value and not step.forfeit else math.inf)
        if step.kind != "contest":
            if step.strength == self._strength:
                self._repeat_gap.add_value(gap)
                if seconds is not None:
                    self._repeat_time.add_value(
                        sum(seconds) if isinstance(seconds, list) else seconds
                    )
            return
        self._contest_count += 1
        self._defeat_count += step.outcome == "defeat"
        self._gap_sum += gap
        if isinstance(seconds, list):
            for mean, member_seconds in zip(self._member_times, seconds, strict=False):
                mean.add_value(member_seconds)
            seconds = sum(seconds)
        if seconds is not None:
            self._time.add_value(seconds)
            if self._is_tournament:
                bisect.insort(self._sorted_seconds, seconds)
        if step.member_values:
            self._add_member_values(step)

    def get_mean_seconds(self) -> float:
        return self._time.get_value() or 0.0

    def get_timing(self) -> Timing | None:
        """In a tournament, the median time at the current strength, which no single stall moves.

        A resumed game keeps its stored median until it has more samples than that one had.
        """
        stored = self._stored_timings.get(self._strength)
        if len(self._sorted_seconds) <= (stored.count if stored else 0):
            return stored
        return summarize_samples(self._sorted_seconds)

    def get_strength_stats(self, is_certified: bool) -> tuple[StrengthStats, ...]:
        """A strength that is certified without a contest has had every instance replayed or
        audited, so those plays stand in."""
        current, gap = self._get_current_stats(), self._repeat_gap.get_value()
        if is_certified and not current and gap is not None:
            current = [StrengthStats(self._strength, 0, 0, gap, self._repeat_time.get_value())]
        return (*self._finished, *current)

    def get_member_stats(self) -> tuple[MemberStats, ...]:
        times = [mean.get_value() for mean in self._member_times]
        columns = self._member_names, self._saved_counts, self._member_forfeits, times
        return tuple(MemberStats(*row) for row in zip(*columns, strict=True))

    def compute_tolerance_hint(self) -> float | None:
        """The least tolerance, to two digits, at which at most ε of the top strength's plays would
        have been defeats."""
        allowed_defeats = int(self._terms.epsilon * self._top_play_count)
        gaps = sorted(self._top_gaps, reverse=True)[allowed_defeats:]
        if not gaps or gaps[0] >= 1:
            return None
        return float(Context(2, ROUND_CEILING).create_decimal(repr(gaps[0])))

    def _start_strength(self, strength: int) -> None:
        self._strength, self._contest_count, self._defeat_count = strength, 0, 0
        self._gap_sum, self._time = 0.0, self._stored_times.get(strength) or _Mean()
        self._repeat_gap, self._repeat_time = _Mean(), _Mean()
        self._sorted_seconds: list[float] = []

    def _get_current_stats(self) -> list[StrengthStats]:
        if not self._contest_count:
            return []
        counts = self._strength, self._contest_count, self._defeat_count
        return [StrengthStats(*counts, self._gap_sum / self._contest_count, self._time.get_value())]

    def _add_member_values(self, step: Step) -> None:
        assert step.alice_value is not None
        undefeated = []
        for index, value in enumerate(step.member_values or ()):
            if value is None:
                self._member_forfeits[index] += 1
            elif self._scorer.get_outcome(value, step.alice_value) != "defeat":
                undefeated.append(index)
        if len(undefeated) == 1:
            self._saved_counts[undefeated[0]] += 1
