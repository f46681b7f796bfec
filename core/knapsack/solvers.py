"""The solvers that Alice and Bob play with. Each returns a sorted tuple of item indices."""

import operator
import re
import struct
import threading
from collections.abc import Callable
from functools import partial

from ..errors import InputError
from ..formatting import escape_text
from ..time_limits import Unsolved, check_time, run_without_time_limit
from .instance import Instance
lazy from .kernel_runner import KernelRunner

type Solution = tuple[int, ...]

_runner: KernelRunner | None = None
_runner_lock = threading.Lock()


def warm_up(announce: Callable[[str], None] | None = None) -> None:
    """Loads the kernels now. If they must be compiled first, passes a message to `announce`."""
    _load_runner(announce)


def _load_runner(announce: Callable[[str], None] | None = None) -> KernelRunner:
    def create_runner() -> None:
        global _runner
        with _runner_lock:
            _runner = _runner or KernelRunner(announce)

    run_without_time_limit(create_runner)
    assert _runner is not None
    return _runner


def exact(instance: Instance) -> Solution:
    """A solution that is proved optimal. Raises Unsolved rather than return any other."""
    return (_runner or _load_runner()).solve_exact(instance.packed)


def sahni(instance: Instance, strength: int) -> Solution:
    """The best greedy completion of any set of at most `strength` items (Sahni, 1975).

    The completion takes weightless items, then the others by descending ratio of profit to weight,
    with equal ratios by index, and skips those that do not fit.
    """
    strength, runner = _validate_strength(strength), _runner or _load_runner()
    if strength >= instance.item_count:
        return runner.solve_exact(instance.packed, sorts_all=True)
    return runner.solve_sahni(instance.packed, strength)


def sahni_k(instance: Instance) -> int:
    """The lowest strength at which `sahni` reaches the optimum.

    Any optimal solution counts. pykp's metric of this name is for a given one, so it can be higher.
    """
    optimum = _sum_profits(instance, exact(instance))
    return (_runner or _load_runner()).compute_sahni_k(instance.packed, optimum)


def rounding(instance: Instance, strength: int) -> Solution:
    """The best of the exact solutions with profits in units of p_max / (n(g + 1)), g ≤ strength.

    p_max is the largest profit of an item that fits. One g alone can do worse than the g before
    it, which a monotone Bob must not.
    """
    strength, runner = _validate_strength(strength), _runner or _load_runner()
    count = instance.item_count
    if strength >= count:
        return runner.solve_exact(instance.packed, sorts_all=True)
    items = zip(instance.weights, instance.profits, strict=True)
    profits = [profit if weight <= instance.capacity else 0 for weight, profit in items]
    max_profit = max(profits) or 1
    weights, capacity = instance.packed[: 8 * count], instance.packed[16 * count :]
    sum_profits = partial(_sum_profits, instance)
    best: Solution = ()
    try:
        for unit_count in range(count, count * (strength + 2), count):
            if unit_count > count:
                check_time()
            rounded = struct.pack(f"{count}q", *[p * unit_count // max_profit for p in profits])
            solution = runner.solve_exact(weights + rounded + capacity, sorts_all=True)
            best = max(best, solution, key=sum_profits)
    except Unsolved as error:
        error.items = max(best, error.items, key=sum_profits)
        error.bound = upper_bound(instance)
        raise
    return best


def upper_bound(instance: Instance) -> int:
    """A value that no solution exceeds: the LP bound, in the units of `instance.profits`."""
    return (_runner or _load_runner()).compute_upper_bound(instance.packed)


def solver(spec: str) -> Callable[[Instance], Solution]:
    """The solver that `exact`, `sahni:G` or `rounding:G` names."""
    match = re.fullmatch(r"exact|(sahni|rounding):([0-9]{1,18})", spec.strip().lower())
    if not match:
        raise InputError(
            f"unknown solver '{escape_text(spec, 60)}'; "
            "choose exact, sahni:G or rounding:G, where G is a strength such as 3"
        )
    if not match[1]:
        return exact
    return partial(sahni if match[1] == "sahni" else rounding, strength=int(match[2]))


def _sum_profits(instance: Instance, solution: Solution) -> int:
    return sum(map(instance.profits.__getitem__, solution))


def _validate_strength(strength: int) -> int:
    try:
        if (integer := operator.index(strength)) >= 0:
            return integer
    except TypeError:
        pass
    raise InputError(
        f"strength must be an integer of at least 0; got {escape_text(repr(strength), 40)}"
    )
