"""`assert_risk`: a test that passes only with a certificate."""

import dataclasses
from collections.abc import Callable
from functools import partial
from typing import Any, Unpack

from ...core.errors import InputError
from ...core.formatting import format_count, format_percent
from ...core.statistics.e_process import make_bets
from .api import create_backend
from .certification import Certification, Options, run_without_event_loop
from .result import Result
from .result_formatting import format_label, format_list
from .strategies import DEFAULT_STRATEGY
from .strategies.search import run_search
from .verdicts import check_sample_size

# A gate expects no failure, and takes 2% more calls than the minimum in order to survive a few.
_GATE_BETS = make_bets((0, 0.9), (0.25, 0.06), (0.5, 0.03), (0.75, 0.01))
_GATE_STRATEGY = dataclasses.replace(
    DEFAULT_STRATEGY, run=partial(run_search, single_setting_bets=_GATE_BETS)
)


def _call_without_setting(function: Callable[[Any], Any], _setting: Any, case: Any) -> Any:
    return function(case)


def assert_risk(
    function: Callable[[Any], Any],
    cases: Any,
    at_most: float = 0.01,
    delta: float = 0.05,
    *,
    executor: Any = None,
    workers: int | None = None,
    **options: Unpack[Options],
) -> Result:
    """Raises AssertionError unless the risk of `function(case)` is certified to be ≤ `at_most`.

    The other arguments and the result are those of `certify`. Too few cases are run anyway, so
    that a broken function is reported as failing. The seed is fixed, and so is the verdict on a
    deterministic function.
    """
    __tracebackhide__ = True  # pytest then points at the caller
    if not callable(function):
        raise InputError(f"function must be a function of a case; got {format_label(function)}")
    if not 0 < at_most < 1:
        raise InputError(f"at_most must lie between 0 and 1; got {at_most!r}")
    certification = Certification(
        partial(_call_without_setting, function),
        [getattr(function, "__name__", "function")],
        cases,
        at_most,
        delta,
        create_backend(function, executor, workers),  # type: ignore[arg-type]
        **Options(progress=False) | options,
    )
    if certification.strategy is DEFAULT_STRATEGY:
        certification.strategy = _GATE_STRATEGY
    result = run_without_event_loop(certification.run(requires_min_cases=False))
    if not result:
        raise AssertionError(_describe_failure(certification, result))
    return result


def _describe_failure(certification: Certification, result: Result) -> str:
    if result.constraints:
        return str(result)
    [trial], name = result.trials, format_label(result.settings[0])
    observed = f"{name} failed {trial.loss:,} of {format_count(trial.cases, 'case')}"
    if result.scored:
        observed = f"{name} lost {trial.loss:,.4g} in score on {format_count(trial.cases, 'case')}"
    limit, risk = format_percent(result.epsilon), trial.metrics["risk"] or 0
    experiment = certification.experiment
    shortage = check_sample_size(experiment, certification.strategy.count_min_cases(experiment))
    failing = [group.group for group in result.groups if group.metrics["risk"] == risk]
    scope = f" in group {format_label(failing[0])}" if failing else ""
    if result.verdict == "unreachable":
        confidence = format_percent(1 - result.delta)
        verdict = f"Its risk is above {limit}{scope}, with {confidence} confidence"
    elif risk > result.epsilon:
        verdict = f"The observed risk{scope}, {100 * risk:.3g}%, is above the limit of {limit}"
    else:
        verdict = f"A risk of at most {limit} is not certified: {(shortage or result).reason}"
    values = certification.scheduler.get_values(0)
    worst_positions = sorted((p for p in values if values[p] != 1), key=values.__getitem__)
    examples = [
        f"{certification.source.describe_position(position)} "
        f"({format_label(certification.source.get_case(position))})"
        for position in worst_positions[:3]
    ]
    return f"{observed}. {verdict}." + (f" See {format_list(examples)}." if examples else "")
