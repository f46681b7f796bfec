"""Sahni's algorithm as a depth-first search over the items that are forced into the solution.

Items are forced from the worst ratio upward. Forcing one that the greedy pass takes before its
first skip changes nothing, so each level stops there, and a branch whose LP bound cannot beat the
best solution is pruned. Neither changes the solution that the full enumeration finds first.
"""

from .ordering import BY_RATIO, are_copies, locate_break_item, sort_items
from .primitives import is_product_at_least
from .state import (
    FIRST_PRIVATE_ROW,
    ORDER,
    PAUSED,
    ROW_COUNT,
    SELECTED,
    SearchState,
    get_items,
    get_row,
    grant_effort,
    load_items,
    write_solution,
)
from .upper_bounds import apply_constant_surplus_bound

(
    WEIGHT,  # this row and the next four are by position
    PROFIT,
    WEIGHT_BEFORE,
    PROFIT_BEFORE,
    MIN_WEIGHT_AFTER,
    FORCED,  # by depth: the position of the forced item
    FIRST_SKIP,  # by depth: the first position that the greedy pass skips without that item
) = range(FIRST_PRIVATE_ROW, ROW_COUNT)


def _select_greedily(state: SearchState, depth: int, capacity: int) -> int:
    """Marks the forced items and their greedy completion in SELECTED. Returns what that adds."""
    weights, profits = get_row(state, WEIGHT), get_row(state, PROFIT)
    forced, order, selected = (
        get_row(state, FORCED),
        get_row(state, ORDER),
        get_row(state, SELECTED),
    )
    profit = 0
    for position in range(state.item_count):
        is_taken = weights[position] <= capacity
        if depth >= 0 and position == forced[depth]:
            depth -= 1
            is_taken = True
        elif is_taken:
            capacity -= weights[position]
            profit += profits[position]
        selected[order[position]] = is_taken
    return profit


def _can_complete(state: SearchState, depth: int, start: int, capacity: int, deficit: int) -> bool:
    """Whether the greedy pass from `start` on adds `deficit`, leaving out the forced items."""
    weights, profits = get_row(state, WEIGHT), get_row(state, PROFIT)
    forced, min_weight_after = get_row(state, FORCED), get_row(state, MIN_WEIGHT_AFTER)
    for position in range(start, state.item_count):
        weight, profit = weights[position], profits[position]
        if deficit <= 0 or not is_product_at_least(capacity, profit, deficit, weight):
            break  # the later ratios are no higher
        if depth >= 0 and position == forced[depth]:
            depth -= 1
        elif weight <= capacity:
            capacity, deficit = capacity - weight, deficit - profit
        if capacity < min_weight_after[position]:
            break
    return deficit <= 0


def _can_reach(state: SearchState, position: int, capacity: int, profit: int) -> bool:
    """Whether the LP bound, with weight priced at the ratio at `position`, reaches `profit`."""
    slack = capacity - get_row(state, WEIGHT_BEFORE)[position]
    deficit = profit - get_row(state, PROFIT_BEFORE)[position]
    rise, run = get_row(state, PROFIT)[position], get_row(state, WEIGHT)[position]
    return is_product_at_least(slack, rise, deficit, run)


def _find_next_position(
    state: SearchState, position: int, first_skip: int, capacity: int, deficit: int
) -> int:
    """The last position before `position` whose item fits and passes the LP bound, if any is at
    or after `first_skip`; otherwise `first_skip` - 1. The loop writes nothing, so it is fast."""
    weights, profits = get_row(state, WEIGHT), get_row(state, PROFIT)
    position -= 1
    while position >= first_skip:
        remaining = capacity - weights[position]
        if remaining >= 0 and _can_reach(state, first_skip, remaining, deficit - profits[position]):
            break
        position -= 1
    return position


def _enumerate_forced_sets(state: SearchState) -> None:
    weights, profits = get_row(state, WEIGHT), get_row(state, PROFIT)
    weight_before, profit_before = get_row(state, WEIGHT_BEFORE), get_row(state, PROFIT_BEFORE)
    forced, first_skips = get_row(state, FORCED), get_row(state, FIRST_SKIP)
    item_count, depth, effort = state.item_count, state.depth, state.effort
    parent_capacity, parent_profit = state.free_capacity, state.forced_profit
    while depth >= 0 and effort < state.effort_limit and state.best_profit < state.upper_bound:
        previous, first_skip = forced[depth], first_skips[depth]
        deficit = state.best_profit + state.profit_divisor - parent_profit
        position = _find_next_position(state, previous, first_skip, parent_capacity, deficit)
        # Each position costs one unit of effort, so a pause can come before the one found.
        step_count = min(previous - position, state.effort_limit - effort)
        forced[depth], effort = previous - step_count, effort + step_count
        if forced[depth] != position:
            break
        if position < first_skip:
            depth -= 1
            if depth >= 0:
                parent_capacity += weights[forced[depth]]
                parent_profit -= profits[forced[depth]]
            continue
        is_first = position + 1 == (forced[depth - 1] if depth else item_count)
        if not is_first and are_copies(state, position, position + 1):
            continue  # its copy has just been tried
        capacity, profit = parent_capacity - weights[position], parent_profit + profits[position]
        deficit -= profits[position]
        while weight_before[first_skip] > capacity:
            first_skip -= 1
            effort += 1
        if not _can_reach(state, first_skip, capacity, deficit):
            continue
        slack = capacity - weight_before[first_skip]
        effort += (item_count - first_skip) // 4
        if _can_complete(state, depth, first_skip, slack, deficit - profit_before[first_skip]):
            state.best_profit = profit + _select_greedily(state, depth, capacity)
            effort += item_count
        if depth + 1 < state.strength:
            depth += 1
            forced[depth], first_skips[depth] = position, first_skip
            parent_capacity, parent_profit = capacity, profit
    state.depth, state.effort = depth, effort
    state.free_capacity, state.forced_profit = parent_capacity, parent_profit


def _start_search(state: SearchState) -> None:
    load_items(state, 0)
    count = state.item_count
    sort_items(state, 0, count, BY_RATIO)
    locate_break_item(state, 0, 0, 0)
    apply_constant_surplus_bound(state)

    input_weights, input_profits = get_items(state)
    order, weights, profits = get_row(state, ORDER), get_row(state, WEIGHT), get_row(state, PROFIT)
    weight_before, profit_before = get_row(state, WEIGHT_BEFORE), get_row(state, PROFIT_BEFORE)
    weight_before[0] = profit_before[0] = 0
    for position in range(count):
        index = order[position]
        weights[position], profits[position] = input_weights[index], input_profits[index]
        weight_before[position + 1] = weight_before[position] + input_weights[index]
        profit_before[position + 1] = profit_before[position] + input_profits[index]
    min_weight = state.capacity + 1
    for position in range(count - 1, -1, -1):
        get_row(state, MIN_WEIGHT_AFTER)[position] = min_weight
        min_weight = min(min_weight, weights[position])

    state.best_profit = _select_greedily(state, -1, state.capacity)
    state.strength, state.depth = 0, -1
    state.free_capacity, state.forced_profit = state.capacity, 0
    state.effort, state.effort_limit = 1, 0


def search_sahni(
    state: SearchState,
    instance_address: int,
    input_count: int,
    effort: int,
    strength: int,
    optimum: int,
) -> int:
    """Starts or resumes the search.

    Given an `optimum` above 0, it tries each strength up to `strength` until one reaches it.
    """
    if not state.effort:
        state.instance_address, state.input_count = instance_address, input_count
        _start_search(state)
        if optimum:
            state.upper_bound = optimum - state.free_profit
            state.best_profit = max(state.best_profit, state.upper_bound - state.profit_divisor)
    grant_effort(state, effort)
    status = 0
    while state.best_profit < state.upper_bound and not status:
        if state.depth < 0:
            if state.strength >= strength:
                break
            state.strength, state.depth = state.strength + 1 if optimum else strength, 0
            get_row(state, FORCED)[0] = state.item_count
            get_row(state, FIRST_SKIP)[0] = state.break_position
        if state.effort >= state.effort_limit:
            status = PAUSED
        else:
            _enumerate_forced_sets(state)
    size = write_solution(state)
    return status or size
