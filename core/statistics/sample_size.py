"""Sample sizes to fix in advance (sections 2.2.5 and 3 of the paper)."""

import math
from bisect import bisect_left

lazy from scipy.special import betaincc

from ..errors import InputError
from .intervals import validate_probability


def theorem_14(n: int, epsilon: float, delta: float) -> int:
    """Eq. 19: enough contests for a monotone Bob who raises after every defeat, n times at most."""
    _validate_accuracy(epsilon, delta)
    return _round_up(max(2 * math.log(1 / delta), 5.5 * (n - 1)) / epsilon)


def lemma_9(detail: int, mistakes: int, epsilon: float, delta: float) -> int:
    """Lemma 9: a sample size that gives P(error ≤ ε) ≥ 1 − δ, with the first term of eq. 18."""
    if not detail >= 1:
        raise InputError(f"detail must be at least 1; got {detail}")
    if not mistakes >= 0:
        raise InputError(f"mistakes must be at least 0; got {mistakes}")
    return theorem_14(detail + mistakes, epsilon, delta)


def equation_21(n: int, epsilon: float, delta: float) -> int:
    """The smallest m with P(Binomial(m, ε) ≥ n) ≥ 1 − δ, which Theorem 14 bounds from above."""
    _validate_accuracy(epsilon, delta)
    n = max(n, 1)
    chernoff_bound = _round_up(2 * (n + 4 * math.log(1 / delta)) / epsilon)
    return bisect_left(
        range(chernoff_bound),
        True,
        lo=n,
        key=lambda m: bool(betaincc(n, m - n + 1, epsilon) <= delta),
    )


def fewest(epsilon: float, delta: float) -> int:
    """The smallest m with (1 − ε)^m ≤ δ: no valid rule certifies in fewer contests."""
    _validate_accuracy(epsilon, delta)
    return _round_up(math.log(delta) / math.log1p(-epsilon))


def _round_up(value: float) -> int:
    # The factor absorbs rounding error, so that 5.5 · 11 / 0.05 gives 1210 and not 1211.
    return math.ceil(value * (1 - 1e-13))


def _validate_accuracy(epsilon: float, delta: float) -> None:
    validate_probability("epsilon", epsilon)
    validate_probability("delta", delta)
