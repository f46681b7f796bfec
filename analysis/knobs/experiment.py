"""The state that all strategies share: groups of cases, and what was measured at each setting."""

import sys
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...core.errors import InputError
from .call_scheduler import CallScheduler
from .case_sources import CaseSource
from .constraints import Target
from .duplicates import DuplicateCasesError, reject_duplicates
from .result import Outcome
from .result_formatting import format_label
from .stopping_rules import Recorder

MAX_GROUP_COUNT = 1_000
MAX_GROUPED_CASE_COUNT = 10_000_000
_GROUPED_DRAW_COUNT = 1_000  # times 1/ε


def compute_case_unit(targets: Sequence[Target]) -> float:
    """1/ε, the unit of every default number of cases. A large ε does not make tests shorter."""
    return 1 / min(0.05, *(target.limit for target in targets))


@dataclass(eq=False)
class Group:
    key: Hashable
    """None without `group_by`."""
    positions: Sequence[int]


@dataclass
class Measurement:
    """The latest pass over one setting."""

    rules: dict[Group, Recorder] = field(default_factory=dict)
    positions: dict[Group, Sequence[int]] = field(default_factory=dict)
    """Each rule read the first `case_count` of these."""
    read_counts: dict[Group, int] = field(default_factory=dict)
    """The most that any rule read: a fixed sequence counts a ratio's denominator before testing."""
    outcome: Outcome = "stopped"

    def list_read_positions(self) -> list[int]:
        return [
            position
            for group, count in self.read_counts.items()
            for position in self.positions[group][:count]
        ]


@dataclass
class Experiment:
    scheduler: CallScheduler
    targets: list[Target]
    delta: float
    groups: list[Group]
    is_grouped: bool
    is_endless: bool
    max_test_length: int
    """The most cases that a test of the search reads in one group."""
    max_calls: int | None
    """As given. It only truncates a run, so resuming with a higher limit is the same run."""
    has_costs: bool
    measurements: dict[int, Measurement] = field(default_factory=dict)
    """By setting index."""
    certified_index: int | None = None

    @property
    def setting_count(self) -> int:
        return len(self.scheduler.settings)

    @property
    def deciding_index(self) -> int:
        """The setting that a verdict is about: the certified one, or else the last."""
        return self.setting_count - 1 if self.certified_index is None else self.certified_index

    @property
    def min_limit(self) -> float:
        return min(target.limit for target in self.targets)

    @property
    def case_unit(self) -> float:
        return compute_case_unit(self.targets)

    @property
    def refutation_delta(self) -> float:
        """Any target in any group can refute a setting, so they share δ."""
        return self.delta / (len(self.groups) * len(self.targets))

    def start_measurement(self, setting_index: int) -> Measurement:
        measurement = self.measurements[setting_index] = Measurement()
        return measurement

    async def run_rule(
        self, setting_index: int, group: Group, positions: Sequence[int], rule: Recorder
    ) -> None:
        measurement = self.measurements[setting_index]
        measurement.rules[group], measurement.positions[group] = rule, positions
        await self.scheduler.run_calls(setting_index, positions, rule)
        measurement.read_counts[group] = max(measurement.read_counts.get(group, 0), rule.case_count)

    def conclude_test(self, setting_index: int) -> bool:
        """Certifies the setting if its test passed in every group, and returns whether it did."""
        measurement = self.measurements[setting_index]
        decisions = [rule.decision for rule in measurement.rules.values()]
        if decisions.count("passed") == len(self.groups):
            measurement.outcome, self.certified_index = "certified", setting_index
        elif "refuted" in decisions:
            measurement.outcome = "exceeds ε"
        else:
            measurement.outcome = "given up" if "given up" in decisions else "ran out"
        return measurement.outcome == "certified"


def reject_duplicates_in_tests(experiment: Experiment, source: CaseSource) -> None:
    """Checks the cases of the certifying tests, where the check of all cases does not suffice.

    A few of all cases can be most of a ratio's denominator. A sampler's repeats can start late,
    and its draws can share a buffer that was refilled after they were counted.
    """
    if (index := experiment.certified_index) is None:
        return
    measurement, is_sampled = experiment.measurements[index], source.size is None
    values: dict[int, Any] = experiment.scheduler.get_values(index)
    for group, rule in measurement.rules.items():
        positions = measurement.positions[group][: rule.case_count]
        scope = f" in group {format_label(group.key)}" if experiment.is_grouped else ""
        subsets = {"tested draws": positions} if is_sampled else {}
        for target in (target for target in experiment.targets if target.is_ratio):
            subsets[f"cases tested for {format_label(target.name)}"] = [
                position
                for position in positions
                if values[position][target.metric_index] is not None
            ]
        for description, subset in subsets.items():
            cases = list(map(source.get_case, subset))
            reject_duplicates(cases, description + scope, is_sampled=is_sampled)


def create_groups(
    source: CaseSource,
    group_by: Callable[[Any], Hashable] | None,
    case_unit: float,
    allow_duplicates: bool,
) -> list[Group]:
    """An endless source is grouped by a fixed number of draws, since its groups are not listed."""
    if group_by is None or source.size == 0:
        return [Group(None, range(sys.maxsize if source.size is None else source.size))]
    case_count = source.size or round(_GROUPED_DRAW_COUNT * case_unit)
    if case_count > MAX_GROUPED_CASE_COUNT:
        raise InputError(
            f"group_by takes at most {MAX_GROUPED_CASE_COUNT:,} cases; got {case_count:,}"
        )
    positions: dict[Hashable, list[int]] = {}
    cases: dict[Hashable, list[Any]] = {}
    for position in range(case_count):
        try:
            key = group_by(case := source.get_case(position))
            key = key.item() if hasattr(key, "item") else key
            if type(key).__name__ == "NAType" or key != key:  # pandas.NA has no truth value
                key = None  # each NaN would be a group of its own
            positions.setdefault(key, []).append(position)
        except DuplicateCasesError:
            raise
        except Exception as error:
            raise InputError(
                f"group_by failed on {source.describe_position(position)}: "
                f"{type(error).__name__}: {format_label(error, 300)}"
            ) from error
        cases.setdefault(key, []).append(case)
        if len(positions) > MAX_GROUP_COUNT:
            raise InputError(f"group_by returned more than {MAX_GROUP_COUNT:,} distinct values")
    if source.size is not None and not allow_duplicates:
        for key, members in cases.items():
            reject_duplicates(members, f"cases in group {format_label(key)}")
    return [Group(*item) for item in positions.items()]
