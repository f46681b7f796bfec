"""`monotone solve`: solves the instances of a file or directory."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from ...core import knapsack
from ...core.errors import InputError, MonotoneError
from ...core.formatting import escape_text, format_count
from ...core.game_options import FileOptions
from ...core.knapsack.readers import format_unused
from ..options import ProblemName, with_file_options
from ..output import Json, print_json, print_to_stderr
lazy from ...core.problems.loader import load_problem
lazy from ...core.problems.module_problem import ModuleProblem
lazy from ..problem_solving import solve_files

_MAX_LISTED_ITEMS = 30

_Solver = Callable[[knapsack.Instance], tuple[int, ...]]


@dataclass
class _KnapsackResult:
    items: tuple[int, ...]
    gap: int | Decimal  # the most by which the optimum can exceed the value of `items`
    interruption: knapsack.Unsolved | None = None
    sahni_k: int | None = None


@with_file_options
def run_command(
    file_options: FileOptions,
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A file of instances, or a directory of files.")
    ],
    problem_name: ProblemName = None,
    solver: Annotated[
        str, typer.Option(metavar="NAME", help="exact, or a built-in Bob at a strength: sahni:3.")
    ] = "exact",
    time_limit: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="Per instance; then report the best solution found."),
    ] = None,
    sahni_k: Annotated[
        bool, typer.Option("--sahni-k", help="Find the lowest strength that reaches the optimum.")
    ] = False,
    json: Json = False,
) -> None:
    """Solve the instances in a file. Indices start at 0.

    A knapsack search that reaches the memory limit prints its best solution. The exit status is
    then 1, unless --time-limit is given.
    """
    if problem_name and isinstance(problem := load_problem(problem_name), ModuleProblem):
        if sahni_k:
            raise InputError("--sahni-k applies only to knapsack")
        solve_files(problem, file, file_options, solver, time_limit, json)
        return
    solve = knapsack.solver(solver)
    readings = knapsack.read(
        file,
        layout=file_options.format,
        capacity=file_options.capacity,
        weight_column=file_options.weight_column,
        profit_column=file_options.profit_column,
    )
    _solve_knapsacks(readings, solve, time_limit, sahni_k, json)


def _solve_knapsacks(
    readings: Sequence[knapsack.Reading],
    solve: _Solver,
    timeout: float | None,
    with_sahni_k: bool,
    as_json: bool,
) -> None:
    limit = knapsack.time_limit(math.inf if timeout is None else timeout)
    knapsack.warm_up(print_to_stderr)
    previous_heading, interrupted_count = "", 0
    for reading in readings:
        with limit:
            result = _solve_knapsack(reading.instance, solve)
            if not as_json:  # before Sahni-k, which can take far longer than the solve
                if (heading := _format_heading(reading)) != previous_heading:
                    print(previous_heading := heading)
                print(_format_result(reading, result), flush=True)
            if with_sahni_k and not result.interruption:
                try:
                    result.sahni_k = knapsack.sahni_k(reading.instance)
                except knapsack.Unsolved as interruption:
                    result.interruption = interruption
        interrupted_count += result.interruption is not None
        if as_json:
            print_json(_build_record(reading, result, with_sahni_k))
            continue
        if with_sahni_k:
            print(f"  Sahni-k {'unknown' if result.sahni_k is None else result.sahni_k}")
        if result.interruption:
            print(f"  stopped: {result.interruption}")
    if interrupted_count and timeout is None:
        raise MonotoneError(
            f"the memory limit was reached on {format_count(interrupted_count, 'instance')}; "
            "with --time-limit, the best solution found is accepted"
        )


def _solve_knapsack(instance: knapsack.Instance, solve: _Solver) -> _KnapsackResult:
    interruption = None
    try:
        items = solve(instance)
        # From strength n, the other two solvers are exact too.
        strength = solve.keywords["strength"] if isinstance(solve, partial) else math.inf
        if strength >= instance.item_count:
            return _KnapsackResult(items, gap=0)
    except knapsack.Unsolved as error:
        items, interruption = error.items, error
    bound = (interruption and interruption.bound) or knapsack.upper_bound(instance)
    scaled_gap = bound - sum(map(instance.profits.__getitem__, items))
    gap = instance.unscaled.profit_scale.unscale_integer(scaled_gap)
    return _KnapsackResult(items, gap, interruption)


def _build_record(
    reading: knapsack.Reading, result: _KnapsackResult, with_sahni_k: bool
) -> dict[str, object]:
    instance = reading.instance
    numbers = {
        "capacity": instance.unscaled.capacity,
        "value": instance.value(result.items),
        "weight": instance.weight(result.items),
        "gap": result.gap,
    }
    record: dict[str, object] = {
        "name": _replace_surrogates(instance.name),
        "n": instance.item_count,
        # Decimals are written as JSON numbers, with every digit.
        **{key: msgspec.Raw(_format_number(number)) for key, number in numbers.items()},
        "items": result.items,
        "optimal": not result.gap,
        "rounded": instance.rounded,
        "stopped": result.interruption and str(result.interruption),
        "layout": reading.layout,
        "columns": reading.columns,
        "unused": reading.unused,
    }
    if reading.labels:
        record["labels"] = [_replace_surrogates(reading.labels[index]) for index in result.items]
    if with_sahni_k:
        record["sahni_k"] = result.sahni_k
    return record


def _format_heading(reading: knapsack.Reading) -> str:
    unused = f"\nNot used: {format_unused(reading.unused)}." if reading.unused else ""
    return f"Read as {reading.layout}; columns: {reading.columns}.{unused}"


def _format_result(reading: knapsack.Reading, result: _KnapsackResult) -> str:
    instance, items, labels = reading.instance, result.items, reading.labels
    verdict = f"at most {_format_number(result.gap)} below the optimum" if result.gap else "optimal"
    if instance.rounded:
        verdict += " for the numbers rounded to 63 bits"
    names = [
        escape_text(labels[index], 60) if labels and labels[index] else str(index)
        for index in items[:_MAX_LISTED_ITEMS]
    ]
    if len(items) > _MAX_LISTED_ITEMS:
        names.append(f"… (--json lists all {len(items):,})")
    weight, capacity = map(_format_number, (instance.weight(items), instance.unscaled.capacity))
    lines = [
        f"{escape_text(instance.name)}: value {_format_number(instance.value(items))}, {verdict}",
        f"weight {weight} of {capacity}",
        f"{len(items):,} of {format_count(instance.item_count, 'item')}"
        + (f": {', '.join(names)}" if items else ""),
    ]
    return "\n  ".join(lines)


def _format_number(number: int | Decimal) -> str:
    return f"{Decimal(number):f}"


def _replace_surrogates(text: str) -> str:
    """A file name or a JSON escape can hold a lone surrogate, which UTF-8 cannot encode."""
    return text.encode(errors="replace").decode()
