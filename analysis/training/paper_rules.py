"""The paper's analyses of a training curve (section 5.2): Rule 1 and Corollary 22.

Both use only the training set, so neither detects overfitting.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import SupportsFloat

import numpy as np
from numpy.typing import NDArray

from ...core.errors import InputError
from ...core.statistics.intervals import corollary_20

type Curve = Iterable[SupportsFloat]

# The paper gives no thresholds for Rule 1; these are our choice.
CONVERGED_FRACTION = 0.01
PLATEAU_TOLERANCE = 0.01
RESTART_COUNT = 20
WINDOW_SIZE = 10
MODERATE_SPREAD = (0.02, 0.5)


@dataclass(frozen=True)
class Advice:
    """Rule 1's decision. `ratio` is None if it could decide without restarts."""

    should_continue: bool
    reason: str
    ratio: float | None = None


def rule_1(costs: Curve, restarts: Iterable[Curve] | Callable[[int], Curve]) -> Advice:
    """Rule 1's advice on a run whose cost, from its start, has been `costs`.

    `restarts` are the curves of runs from other random weights, or a function that makes one from
    a seed. They are used only if `costs` is on a plateau, and only as far as `costs` goes.
    """
    curve = _parse_costs(costs)
    if curve[-1] <= CONVERGED_FRACTION * curve[0]:
        return Advice(False, f"Stop: the cost is under {CONVERGED_FRACTION:.0%} of its start.")
    earlier_cost = curve[-1 - len(curve) // 10]
    if curve[-1] < (1 - PLATEAU_TOLERANCE) * earlier_cost:
        decrease = 1 - curve[-1] / earlier_cost
        return Advice(True, f"Continue: the cost fell {decrease:.1%} in the last tenth of the run.")
    runs = map(restarts, range(1, RESTART_COUNT + 1)) if callable(restarts) else restarts
    ratio = spread_ratio(_parse_costs(run, len(curve)) for run in runs)
    if ratio < MODERATE_SPREAD[0]:
        return Advice(False, f"Stop: all restarts end on one plateau (ratio {ratio:.2g}).", ratio)
    if ratio > MODERATE_SPREAD[1]:
        return Advice(
            False, f"Stop: restarts end on widely different plateaus (ratio {ratio:.2g}).", ratio
        )
    return Advice(True, f"Continue: restarts still differ moderately (ratio {ratio:.2g}).", ratio)


def spread_ratio(curves: Iterable[Curve]) -> float:
    """Rule 1's statistic: the standard deviation of all curves' last 10 costs over their first."""
    runs = [_parse_costs(curve) for curve in curves]
    if len(runs) < 2:
        raise InputError(f"Rule 1 compares restarts, so it needs at least 2; got {len(runs)}")
    if all(np.array_equal(run, runs[0]) for run in runs):
        raise InputError("all restarts have the same curve: give each its own random weights")
    first, last = [run[:WINDOW_SIZE] for run in runs], [run[-WINDOW_SIZE:] for run in runs]
    if np.ptp(first) == 0:
        raise InputError(
            f"the first {WINDOW_SIZE} costs never vary, so Rule 1 has no unit of spread"
        )
    return float(np.std(last) / np.std(first))


def corollary_22(mistakes: Curve, examples: int, delta: float = 0.05) -> tuple[float, float]:
    """Corollary 22's interval for a classifier's error, from its mistakes on the training set.

    The first count, taken before training, is k and the last is k̃. The corollary assumes that the
    true error never rises in training; the interval can miss for a model that memorises. At k̃ = 0
    and δ = 5% its upper limit is about 3.7/k, whatever the true error.
    """
    counts = _parse_curve(mistakes)
    if len(counts) < 2:
        raise InputError("Corollary 22 needs the mistakes both before training and now")
    if examples < 1 or np.any((counts % 1 != 0) | (counts > examples)):
        raise InputError(f"mistakes must be integer counts of at most examples ({examples})")
    return corollary_20(examples, int(counts[0]), int(counts[-1]), delta)


def _parse_costs(curve: Curve, length: int | None = None) -> NDArray[np.float64]:
    costs = _parse_curve(curve)
    if length and len(costs) < length:
        raise InputError(f"a restart has {len(costs)} costs, but the run itself has {length}")
    if len(costs) < 2 * WINDOW_SIZE:
        raise InputError(
            f"Rule 1 needs a curve of at least {2 * WINDOW_SIZE} costs; got {len(costs)}"
        )
    return costs[:length]


def _parse_curve(curve: Curve) -> NDArray[np.float64]:
    try:
        # float() also takes the tensors of other frameworks, wherever they are stored.
        values = np.array([float(value) for value in curve])
    except (TypeError, ValueError) as error:
        raise InputError(f"a curve must be a sequence of numbers: {error}") from error
    if len(invalid_indices := np.flatnonzero(~np.isfinite(values) | (values < 0))):
        raise InputError(
            f"a curve must be finite and not negative; "
            f"got {values[invalid_indices[0]]} at index {invalid_indices[0]}"
        )
    return values
