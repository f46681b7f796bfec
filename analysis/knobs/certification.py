"""One run: validates the options, connects the parts and builds the result."""

import numbers
import os
import sys
import time
from bisect import bisect_left
from collections.abc import Callable, Coroutine, Hashable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack

from ...core.errors import InputError, MonotoneError
from ...core.formatting import escape_text, format_count
from ...core.progress import Progress
from .backends import Backend, Function
from .call_scheduler import CallError, CallLimitError, CallScheduler
from .case_sources import create_case_source, list_settings
from .constraints import Mean, Requirements, validate_delta
from .experiment import (
    Experiment,
    compute_case_unit,
    create_groups,
    reject_duplicates_in_tests,
)
from .fingerprints import compute_digest, is_local_function
from .journal import Journal
from .journal_check import JournalCheck
from .result import CallFailed, Result
from .result_formatting import format_label
from .setting_order import TIMING_CASE_COUNT, compute_costs, measure_costs
from .strategies import DEFAULT_STRATEGY, STRATEGIES, Strategy
from .verdicts import (
    Conclusion,
    build_group_trials,
    build_trial,
    check_sample_size,
    conclude_experiment,
)

_MIN_DEFAULT_CALLS = 500  # times 1/ε
_DEFAULT_CALLS_PER_SETTING = 100  # times 1/ε
_RATIO_CALL_FACTOR = 10  # a ratio gets a loss from only some of the calls
_SLOW_CALL_SECONDS = 5


class Options(TypedDict, total=False):
    """The keyword arguments that `certify` documents."""

    constraints: Mapping[str, Mean] | None
    group_by: Callable[[Any], Hashable] | None
    cost: Callable[[Any], float] | Literal["time"] | None
    strategy: str | None
    seed: int
    allow_duplicates: bool
    max_calls: int | None
    batch_size: int | None
    journal: str | os.PathLike[str] | None
    trust_journal: bool
    progress: bool


def validate_integer(name: str, value: Any, minimum: int) -> int:
    if not isinstance(value, numbers.Integral) or int(value) < minimum:
        raise InputError(f"{name} must be an integer of at least {minimum}; got {value!r}")
    return int(value)


def run_without_event_loop[T](coroutine: Coroutine[Any, Any, T]) -> T:
    """Only `AsyncBackend` suspends, so any other run finishes in its first step."""
    try:
        coroutine.send(None)
    except StopIteration as stop:
        return stop.value  # type: ignore[no-any-return]
    raise AssertionError("a synchronous backend suspended")


class Certification:
    def __init__(
        self,
        function: Function,
        settings: Any,
        cases: Any,
        epsilon: float,
        delta: float,
        backend: Backend,
        **options: Unpack[Options],
    ) -> None:
        if unknown := options.keys() - Options.__optional_keys__:
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        if not callable(function):
            raise InputError("passes must be a function of a setting and a case")
        self.requirements = Requirements(epsilon, options.get("constraints"))
        delta = validate_delta(delta)
        self._seed = validate_integer("seed", options.get("seed", 0), 0)
        max_calls, batch_size = options.get("max_calls"), options.get("batch_size")
        for name, value in ("max_calls", max_calls), ("batch_size", batch_size):
            if value is not None:
                validate_integer(name, value, 1)
        group_by, cost = options.get("group_by"), options.get("cost")
        if not (group_by is None or callable(group_by)):
            raise InputError(f"group_by must be a function of a case; got {group_by!r}")
        if not (cost is None or callable(cost) or (isinstance(cost, str) and cost == "time")):
            raise InputError(
                f'cost must be a function of a setting, or "time"; got {format_label(cost)}'
            )
        self._measures_time = isinstance(cost, str)
        self._journal = None
        if (path := options.get("journal")) is not None:
            self._journal = Journal(Path(path), options.get("trust_journal", False))
        self.strategy = self._choose_strategy(options.get("strategy"))

        settings = list_settings(settings)
        self._allows_duplicates = allow_duplicates = options.get("allow_duplicates", False)
        self.source = source = create_case_source(cases, self._seed, allow_duplicates)
        targets = self.requirements.targets
        case_unit = compute_case_unit(targets)
        groups = create_groups(source, group_by, case_unit, allow_duplicates)
        for group in groups if self._measures_time else ():
            # The timed cases decide the order of the settings, so no test may read them.
            start = bisect_left(group.positions[:TIMING_CASE_COUNT], TIMING_CASE_COUNT)
            group.positions = group.positions[start:]

        scale = (_RATIO_CALL_FACTOR if any(t.is_ratio for t in targets) else 1) * case_unit
        default_calls = max(_MIN_DEFAULT_CALLS, _DEFAULT_CALLS_PER_SETTING * len(settings))
        default_calls = round(default_calls * scale) * len(groups)
        self._progress = Progress(self._describe_progress)
        self._progress_state = (0, 0), time.monotonic()
        self._backend = backend
        self.scheduler = CallScheduler(
            function,
            self.requirements,
            settings,
            source,
            backend,
            batch_size,
            max_calls or (default_calls if self.strategy.limits_calls else sys.maxsize),
            # The thread starts after the first submission, so that a pool does not fork beside it.
            self._progress.start_updates if options.get("progress", True) else lambda: None,
        )
        self.experiment = Experiment(
            self.scheduler,
            targets,
            delta,
            groups,
            is_grouped=group_by is not None and source.size != 0,
            is_endless=source.size is None and group_by is None,
            has_costs=cost is not None,
            max_test_length=round(_MIN_DEFAULT_CALLS * scale),
            max_calls=max_calls,
        )
        self._costs: list[float] | None = None
        if callable(cost):
            self._sort_settings(compute_costs(settings, cost))

    def _choose_strategy(self, name: str | None) -> Strategy:
        if name is None and self._journal:
            name = self._journal.header.get("strategy")
        if name is None:
            return DEFAULT_STRATEGY
        if not isinstance(name, str) or name not in STRATEGIES:
            raise InputError(f"strategy must be one of {', '.join(STRATEGIES)}; got {name!r}")
        return STRATEGIES[name]

    def _sort_settings(self, costs: list[float]) -> None:
        order = sorted(range(len(costs)), key=costs.__getitem__)
        self.scheduler.settings = [self.scheduler.settings[index] for index in order]
        self._costs = sorted(costs)

    async def run(self, *, requires_min_cases: bool = True) -> Result:
        min_count = self.strategy.count_min_cases(self.experiment)
        if requires_min_cases and (conclusion := check_sample_size(self.experiment, min_count)):
            return self._build_result(conclusion)
        try:
            await self._run_calls()
        except CallError as error:
            raise self._create_failure(error) from error.__cause__
        finally:
            self._progress.stop_updates()
            await self._backend.close()
            if self._journal:
                self._journal.close()
        if not self._allows_duplicates:
            reject_duplicates_in_tests(self.experiment, self.source)
        return self._build_result(conclude_experiment(self.experiment, self.requirements))

    async def _run_calls(self) -> None:
        experiment, journal = self.experiment, self._journal
        parameters = self._check_journal(journal) if journal else {}
        if self._measures_time:
            stored_costs = journal and journal.header.get("costs")
            costs = stored_costs or await measure_costs(self.scheduler, experiment.targets)
            self._sort_settings(costs)
            parameters["costs"] = costs
        self.scheduler.journal = journal
        check = None
        if journal and not journal.trusted:
            check = JournalCheck(experiment, self.requirements, journal)
            await check.verify_sample()
        if journal:
            journal.open_for_append(parameters)
        try:
            await self.strategy.run(experiment)
        except CallLimitError:
            self.scheduler.has_reached_limit = True
            for measurement in experiment.measurements.values():
                if measurement.outcome == "stopped":
                    measurement.outcome = "ran out"
        if check:
            await check.verify_verdict()

    def _check_journal(self, journal: Journal) -> dict[str, object]:
        """Returns the parameters for the header."""
        settings, constraints = self.scheduler.settings, self.requirements.constraints
        parameters: dict[str, object] = {
            "epsilon": self.requirements.epsilon,
            "delta": self.experiment.delta,
            "strategy": self.strategy.name,
            "seed": self._seed,
            "settings": compute_digest(settings),
            "cases": self.source.size,
            "constraints": [[name, c.to_dict()] for name, c in constraints.items()] or None,
            "cost": "time" if self._measures_time else None,
        }
        if "code" in journal.header and any(map(is_local_function, settings)):
            del parameters["settings"]  # release 0.1.0 hashed such a setting's bytecode
        journal.check_parameters(parameters)
        if any(not 0 <= index < len(settings) for index in journal.entries):
            raise journal.create_mismatch_error("differs in its settings")
        return parameters

    def _create_failure(self, error: CallError) -> CallFailed:
        cause, position, case = error.__cause__, error.positions[0], None
        location = self.scheduler.describe_call(error.setting_index, position)
        with suppress(Exception):  # loading the case may be what failed
            case = self.source.get_case(position)
            location += f" ({format_label(case, 100)})"
        if len(error.positions) > 1:
            location += f" or one of the {len(error.positions) - 1:,} other cases of its batch"
        text = (
            str(cause) if isinstance(cause, MonotoneError) else f"{type(cause).__name__}: {cause}"
        )
        message = f"stopped at {location}: {escape_text(text, 500)}"
        self.experiment.certified_index = None
        result = self._build_result(Conclusion("undecided", message))
        return CallFailed(message, self.scheduler.settings[error.setting_index], case, result)

    def _build_result(self, conclusion: Conclusion) -> Result:
        experiment, scheduler, requirements = self.experiment, self.scheduler, self.requirements
        trials = {
            index: build_trial(
                experiment, requirements, index, self._costs[index] if self._costs else None
            )
            for index in sorted(experiment.measurements)
        }
        index = experiment.certified_index
        certified = None if index is None else trials[index]
        return Result(
            verdict=conclusion.verdict,
            setting=certified.setting if certified else None,
            bound=certified.bound if certified else None,
            cost=certified.cost if certified else None,
            calls=scheduler.call_count + scheduler.repeat_count,
            more_cases=conclusion.more_cases,
            reason=conclusion.reason,
            trials=tuple(trials.values()),
            groups=build_group_trials(experiment),
            settings=tuple(scheduler.settings),
            cases=self.source.size,
            scored=scheduler.has_scores,
            constraints=requirements.constraints,
            epsilon=requirements.epsilon,
            delta=experiment.delta,
            strategy=self.strategy.name,
            seed=self._seed,
            resumed=scheduler.resumed_count,
            trusts_journal=bool(
                scheduler.resumed_count and self._journal and self._journal.trusted
            ),
        )

    def _describe_progress(self) -> str:
        scheduler, call = self.scheduler, self.scheduler.current_call
        if call != self._progress_state[0]:
            self._progress_state = call, time.monotonic()
        elapsed = time.monotonic() - self._progress_state[1]
        calls = format_count(scheduler.call_count + scheduler.repeat_count, "call")
        if elapsed >= _SLOW_CALL_SECONDS:
            return f"{calls}; {elapsed:.0f} s at {scheduler.describe_call(*call)}"
        setting = format_label(scheduler.settings[call[0]], 30)
        return f"{calls}; setting {setting} ({call[0] + 1:,} of {len(scheduler.settings):,})"
