"""Upper bounds that are tighter than the LP bound when profits follow weights closely."""

from .ordering import narrow_range, partition_items, select_prefix, sum_items
from .primitives import is_product_at_least
from .state import (
    FIRST_PRIVATE_ROW,
    ORDER,
    SELECTED,
    SOLUTION,
    SearchState,
    compute_gcd,
    get_items,
    get_row,
)

# By index: a bound on the improving solutions that differ from the prefix in this item.
ITEM_BOUND = FIRST_PRIVATE_ROW

_MAX_PRICE_ROUNDS = 60  # every price gives a valid bound, so stopping early is safe
_MAX_SWAP_WIDTH, _MAX_SWAP_COUNT = 100, 4
_INFINITY = 91 * 10**17  # above MAX_SUM, and below 2**63


def can_improve(state: SearchState, index: int, weight_change: int, profit_change: int) -> bool:
    """Whether the bounds allow a solution with this change to the prefix to beat the best one."""
    target = state.best_profit + state.profit_divisor
    if state.has_item_bounds and get_row(state, ITEM_BOUND)[index] < target:
        return False
    slack = state.capacity - (state.prefix_weight + weight_change)
    deficit = target - (state.prefix_profit + profit_change)
    return is_product_at_least(slack, state.break_profit, deficit, state.break_weight)


def _divide_product(a: int, b: int, divisor: int) -> int:
    """floor(a·b/divisor), or from 2**48 up a little more. Saturates at ±_INFINITY."""
    estimate = float(a) * float(b) / float(divisor)
    estimate += abs(estimate) * 2.0**-50  # more than all the rounding errors
    quotient = int(max(min(estimate, float(_INFINITY)), -float(_INFINITY)))
    for _ in range(2):  # one for the margin, and one because `int` rounds negative numbers up
        quotient -= not is_product_at_least(a, b, quotient, divisor)
    return quotient


def apply_constant_surplus_bound(state: SearchState) -> None:
    """Lowers `upper_bound` if profit - weight is the same for all items, as in strong correlation.

    A positive surplus sorts light items first, so no solution has more items than the prefix. A
    negative one sorts profitable items first, so a solution needs one item more to beat the prefix.
    """
    if state.break_position == state.item_count:
        return
    weights, profits = get_items(state)
    order = get_row(state, ORDER)
    surplus = state.break_profit - state.break_weight
    for position in range(state.item_count):
        if profits[order[position]] - weights[order[position]] != surplus:
            return
    bound = state.capacity + surplus * (state.break_position + (surplus < 0))
    state.upper_bound = max(bound - bound % state.profit_divisor, state.prefix_profit)


def _compute_surplus_bound(state: SearchState) -> int:
    """A solution is worth its weight plus its surplus of profit over weight.

    The ratio order also solves the LP of the surpluses, whose bound can be rounded down to a
    multiple of their greatest common divisor.
    """
    weights, profits = get_items(state)
    order = get_row(state, ORDER)
    total = divisor = 0
    for position in range(state.item_count):
        surplus = max(profits[order[position]] - weights[order[position]], 0)
        if position < state.break_position:
            total += surplus
        if divisor != 1:
            divisor = compute_gcd(surplus, divisor)
    surplus = max(state.break_profit - state.break_weight, 0)
    total += _divide_product(state.capacity - state.prefix_weight, surplus, state.break_weight)
    total -= total % max(divisor, 1)
    return int(state.capacity + min(total, state.upper_bound - state.capacity))


def _select_best_items(state: SearchState, count: int, rise: int, run: int) -> tuple[int, int]:
    """Moves the `count` candidates with the most profit - weight·rise/run to the start of SOLUTION.

    The worst of them comes last. Returns the total weight and profit, with the fixed items'.
    """
    candidates = get_row(state, SOLUTION)
    start, end = 0, state.candidate_count
    while end - start > 1:
        middle = partition_items(state, candidates, start, end, count - 1, (rise, run, 0))
        start, end = narrow_range(start, end, middle, count - 1)
    return _sum_candidates(state, count)


def _sum_candidates(state: SearchState, count: int) -> tuple[int, int]:
    weight, profit = sum_items(state, get_row(state, SOLUTION), 0, count)
    return state.fixed_weight + weight, state.fixed_profit + profit


def _improve_by_swaps(state: SearchState, count: int) -> None:
    """Swaps items near the margin of the first `count` candidates, for the best set that fits.

    The search would need many steps to reach that solution, which often meets the bound.
    """
    weights, profits = get_items(state)
    candidates = get_row(state, SOLUTION)
    weight, profit = _sum_candidates(state, count)
    width = min(8 + state.candidate_count // 64, _MAX_SWAP_WIDTH)
    start, end = max(count - width, 0), min(count + width, state.candidate_count)
    for _ in range(_MAX_SWAP_COUNT):
        best_gain, best_out, best_in = -_INFINITY if weight > state.capacity else 0, -1, -1
        for leaving in range(start, count):
            slack = state.capacity - weight + weights[candidates[leaving]]
            for entering in range(count, end):
                gain = profits[candidates[entering]] - profits[candidates[leaving]]
                if (weights[candidates[entering]] <= slack) & (gain > best_gain):
                    best_gain, best_out, best_in = gain, leaving, entering
        if best_out < 0:
            break
        candidates[best_out], candidates[best_in] = candidates[best_in], candidates[best_out]
        weight += weights[candidates[best_out]] - weights[candidates[best_in]]
        profit += best_gain
    if weight <= state.capacity and profit > state.best_profit:
        select_prefix(state)
        selected = get_row(state, SELECTED)
        for position in range(state.candidate_count):
            selected[candidates[position]] = position < count
        state.best_profit, state.best_block = profit, -1


def _find_price(state: SearchState, count: int, has_extra_item: int) -> tuple[int, int]:
    """The price of weight, as rise/run, in the LP with `count` candidates. `run` is 0 if none fit.

    At that price a set that fits is as good as one that does not. Each round finds the price at
    which two such sets tie, and replaces one of them by a better set.
    """
    capacity = state.capacity
    light_weight, light_profit, rise, run = state.prefix_weight, state.prefix_profit, 0, 1
    if has_extra_item:
        light_weight, light_profit = _select_best_items(state, count, _INFINITY, 1)
        if light_weight > capacity:
            return 0, 0
    heavy_weight, heavy_profit = _select_best_items(state, count, rise, run)
    for _ in range(_MAX_PRICE_ROUNDS if heavy_weight > capacity else 0):
        rise, run = max(heavy_profit - light_profit, 0), heavy_weight - light_weight
        weight, profit = _select_best_items(state, count, rise, run)
        if is_product_at_least(weight - light_weight, rise, profit - light_profit, run):
            break
        if weight <= capacity:
            light_weight, light_profit = weight, profit
        else:
            heavy_weight, heavy_profit = weight, profit
    return rise, run


def _compute_cardinality_bound(state: SearchState, count: int, has_extra_item: int) -> int:
    """Bounds the solutions with at most `count` candidates, or with `has_extra_item` at least.

    Raises ITEM_BOUND to cover them. The bound is Lagrangian, with a price for weight and a fee for
    each item: the gain of the marginal item, which is the worst of the `count` best.
    """
    if not 0 < count <= state.candidate_count:
        return 0
    rise, run = _find_price(state, count, has_extra_item)
    if run == 0:
        return 0
    weights, profits = get_items(state)
    order, candidates = get_row(state, ORDER), get_row(state, SOLUTION)
    weight, profit = _sum_candidates(state, count)
    marginal = candidates[count - 1]
    marginal_weight, marginal_profit = weights[marginal], profits[marginal]
    sign = -1 if has_extra_item else 1
    if not is_product_at_least(sign * marginal_profit, run, sign * marginal_weight, rise):
        # The fee has the wrong sign for its inequality. The LP bound needs no fee.
        rise, run = state.break_profit, state.break_weight
        weight, profit = state.prefix_weight, state.prefix_profit
        marginal_weight = marginal_profit = 0

    slack = state.capacity - weight
    bound = profit + min(_divide_product(rise, slack, run), _INFINITY - profit)
    if bound > state.best_profit and not state.sorts_all:
        _improve_by_swaps(state, count)
    if bound <= state.best_profit:
        return int(bound)
    item_bounds = get_row(state, ITEM_BOUND)
    for position in range(state.item_count):
        index, item_bound = order[position], bound
        if item_bounds[index] < 0:
            continue
        old_weight, old_profit = weights[index], profits[index]
        new_weight, new_profit = marginal_weight, marginal_profit
        if position >= state.break_position:
            old_weight, old_profit = marginal_weight, marginal_profit
            new_weight, new_profit = weights[index], profits[index]
        saved_weight = old_weight - new_weight
        is_free = is_product_at_least(saved_weight, rise, old_profit - new_profit, run)
        if bound < _INFINITY and not is_free:
            refill = _divide_product(rise, slack + saved_weight, run)
            item_bound = profit - old_profit + refill + new_profit
        item_bounds[index] = max(item_bounds[index], item_bound)
    return int(bound)


def _list_candidates(state: SearchState) -> int:
    """Lists in SOLUTION the items that may change, and returns how many are in the prefix.

    The others are fixed, and their ITEM_BOUND is -1.
    """
    weights, profits = get_items(state)
    order, candidates = get_row(state, ORDER), get_row(state, SOLUTION)
    item_bounds = get_row(state, ITEM_BOUND)
    count = prefix_count = 0
    for position in range(state.item_count):
        index, sign = order[position], -1 if position < state.break_position else 1
        may_change = can_improve(state, index, sign * weights[index], sign * profits[index])
        is_candidate = int(may_change) | state.sorts_all
        candidates[count], item_bounds[index] = index, is_candidate - 1
        count += is_candidate
        prefix_count += is_candidate & (sign < 0)
    weight, profit = sum_items(state, candidates, 0, prefix_count)
    state.fixed_weight = state.prefix_weight - weight
    state.fixed_profit = state.prefix_profit - profit
    state.candidate_count = count
    return prefix_count


def tighten_bounds(state: SearchState) -> None:
    """Lowers `upper_bound`, and unless that proves the best solution optimal, fills ITEM_BOUND.

    The LP packs the prefix and part of one more item. A solution has at most as many items as the
    prefix, or at least one more, and each case has its own bound (Martello and Toth, 1997).
    """
    bound = _compute_surplus_bound(state)
    if state.best_profit < bound:
        count, cardinality_bound = _list_candidates(state), state.best_profit
        for extra in range(2):
            case_bound = _compute_cardinality_bound(state, count + extra, extra)
            cardinality_bound = max(cardinality_bound, case_bound)
        bound = min(bound, cardinality_bound)
        state.has_item_bounds = 1
    state.upper_bound = bound - bound % state.profit_divisor
