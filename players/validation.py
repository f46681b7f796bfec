"""`check_bob`: tests a Bob against the requirements, and against what he declares."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, NamedTuple

from ..core.clock import get_active_time
from ..core.errors import InputError
from ..core.formatting import escape_text
from ..core.game_options import DEFAULT_DEADLINE_SECONDS
from ..core.line_process import LOAD_TIMEOUT_SECONDS
from ..core.problems.base import Instance, InvalidSolutionError, Problem, Solution
from ..core.problems.loader import ProblemSpec, load_problem
from ..core.protocol.messages import Task, is_forfeit
from ..core.scoring import Scorer, Value
from ..core.time_limits import time_limit
from .bob import parse_strengths
from .runners.base import SolverRunner
from .runners.factory import create_runner

Requirement = Literal["feasible", "in time", "deterministic", "monotone"]

_DEFAULT_TOP = 12
_TIME_BUDGET_SECONDS = 15
"""For the trials, and again for shrinking a counter-example."""


@dataclass(frozen=True)
class CounterExample:
    requirement: Requirement
    instance: Instance
    strength: int
    setting: Value
    reason: str
    traceback: str = ""

    def __str__(self) -> str:
        heading = f"At strength {self.setting:,}, {self.reason}" + "." * (self.reason[-1:] != "?")
        instance = f"    {escape_text(repr(self.instance), 4000)}"
        return "\n".join(filter(None, (heading, instance, self.traceback)))


class BobFailed(AssertionError):
    """He violated a requirement, and `example` is the smallest case that was found."""

    def __init__(self, name: str, example: CounterExample) -> None:
        predicate = {"feasible": "forfeits", "in time": "does not answer in time"}.get(
            example.requirement, f"declares `monotone = True` but is not {example.requirement}"
        )
        super().__init__(f"{name} {predicate}. {example}")
        self.example = example


@dataclass
class CheckReport:
    """What was observed of a Bob who passed."""

    name: str
    declared_monotone: bool
    instances: int = 0
    skipped_count: int = 0
    """Instances that a slow Bob left no time for."""
    seconds: dict[Value, list[float]] = field(default_factory=dict)
    """Each call's time, by the value that `solve` received."""
    lapses: dict[Requirement, CounterExample] = field(default_factory=dict)
    """Violations of what he did not declare, which are no failure."""


class _Play(NamedTuple):
    solution: Solution
    value: Value


class _ForfeitError(Exception):
    def __init__(self, example: CounterExample) -> None:
        self.example = example


def check_bob(
    bob: object,
    *,
    problem: ProblemSpec = None,
    instances: Sequence[Instance] | None = None,
    strengths: Iterable[float] | None = None,
    max_strength: int | None = None,
    deadline: float = DEFAULT_DEADLINE_SECONDS,
    seed: int = 0,
) -> CheckReport:
    """Raises `BobFailed`, an AssertionError, unless he always answers feasibly and in time and,
    if he declares `monotone = True`, is deterministic and never worse at a higher strength."""
    if not deadline > 0:
        raise InputError(f"the deadline must be a positive number of seconds; got {deadline:g}")
    if isinstance(bob, list | tuple):
        raise InputError("check the members of a team one at a time")
    problem = load_problem(problem)
    settings = None if strengths is None else parse_strengths(strengths)
    with (
        closing(create_runner(bob, problem, strengths=settings)) as first,
        closing(create_runner(bob, problem, strengths=settings)) as second,
    ):
        metadata = first.metadata
        tops = [top for top in (max_strength, metadata.max_strength) if top is not None]
        checker = _Checker(problem, first, second, min(tops, default=_DEFAULT_TOP), deadline)
        report = CheckReport(metadata.name, metadata.monotone, seconds=checker.seconds)
        if instances is None:
            with time_limit(LOAD_TIMEOUT_SECONDS, get_active_time):
                instances = problem.list_check_instances(seed)
        stop_time = time.monotonic() + _TIME_BUDGET_SECONDS
        for instance in instances:
            if time.monotonic() > stop_time:
                break
            for example in checker.find_violations(instance):
                if example.requirement in ("feasible", "in time") or metadata.monotone:
                    raise BobFailed(metadata.name, checker.shrink_example(example))
                report.lapses.setdefault(example.requirement, example)
            report.instances += 1
        report.skipped_count = len(instances) - report.instances
        return report


def _select_strengths(top: int) -> list[int]:
    """All the low ones, then doubling ones."""
    doubling = (_DEFAULT_TOP << shift for shift in range(top.bit_length()))
    return sorted({s for s in (*range(_DEFAULT_TOP), *doubling, top) if s <= top})


def _format_solution(solution: Solution) -> str:
    return escape_text(str(solution), 200)


class _Checker:
    """A second copy of Bob plays the strengths downward, which exposes randomness and state."""

    def __init__(
        self, problem: Problem, first: SolverRunner, second: SolverRunner, top: int, deadline: float
    ) -> None:
        self._problem, self._first, self._second = problem, first, second
        self._strengths, self._deadline = _select_strengths(top), deadline
        self._scorer, self._get_setting = Scorer(problem.info.direction), first.metadata.get_setting
        self.seconds: dict[Value, list[float]] = {self._get_setting(s): [] for s in self._strengths}

    def find_violations(self, instance: Instance) -> Iterator[CounterExample]:
        strengths, get_setting = self._strengths, self._get_setting
        try:
            upward = {s: self._play_instance(self._first, instance, s) for s in strengths}
            downward = {
                s: self._play_instance(self._second, instance, s) for s in reversed(strengths)
            }
        except _ForfeitError as error:
            yield error.example
            return
        for s in strengths:
            if upward[s].solution != downward[s].solution:
                one, other = (_format_solution(plays[s].solution) for plays in (upward, downward))
                reason = f"he answers {one} one time and {other} another"
                yield CounterExample("deterministic", instance, s, get_setting(s), reason)
                break
        for lower, s in pairwise(strengths):
            if self._scorer.compute_shortfall(upward[s].value, upward[lower].value) > 0:
                reason = (
                    f"his answer {_format_solution(upward[s].solution)} has the value "
                    f"{upward[s].value}, but at {get_setting(lower):,} his "
                    f"{_format_solution(upward[lower].solution)} had {upward[lower].value}"
                )
                yield CounterExample("monotone", instance, s, get_setting(s), reason)
                break

    def shrink_example(self, example: CounterExample) -> CounterExample:
        def get_fault(case: CounterExample) -> tuple[Requirement, str]:
            return case.requirement, case.reason.partition(":")[0] if case.traceback else ""

        stop_time = time.monotonic() + _TIME_BUDGET_SECONDS
        while True:
            for instance in self._problem.shrink_instance(example.instance):
                if time.monotonic() > stop_time:
                    return example
                violations = self.find_violations(instance)
                if same := [case for case in violations if get_fault(case) == get_fault(example)]:
                    example = same[0]
                    break
            else:
                return example

    def _play_instance(self, runner: SolverRunner, instance: Instance, strength: int) -> _Play:
        runner.prepare_solver()
        task = Task("contest", 1, strength, **self._problem.encode_instance(instance))
        [response] = runner.solve([task], self._deadline)
        answer, setting = response.answer, self._get_setting(strength)
        assert not isinstance(response.seconds, list)
        self.seconds[setting].append(response.seconds)
        requirement: Requirement = "feasible"
        if is_forfeit(answer):
            reason = answer["forfeit"]
            requirement = "in time" if answer.get("code") == "timeout" else "feasible"
        else:
            try:
                with time_limit(LOAD_TIMEOUT_SECONDS, get_active_time):
                    return _Play(*self._problem.evaluate_solution(instance, answer))
            except InvalidSolutionError as error:
                reason = str(error)
        raise _ForfeitError(
            CounterExample(requirement, instance, strength, setting, reason, response.traceback)
        )
