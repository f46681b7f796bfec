"""The exact search: dynamic programming over a core of items that grows around the break item.

The ideas are those of Pisinger's minknap and of Martello, Pisinger and Toth's combo. Every solution
starts as the prefix. A step takes the next item on one side into the core, and doubles the states
by adding or removing that item. A state is dropped when a lighter one has as much profit, or when
its LP bound cannot beat the best solution. With no state left, that solution is optimal.

A state is a weight, a profit and a tag. The tag's low 32 bits say which of the last 32 steps
changed the solution. Its high bits are an offset in the trail, which holds earlier tags.

With `sorts_all`, the search sorts every item first and takes none of the shortcuts that depend on
partial sorting. `sahni` and `rounding` use that mode. Their choice among optimal solutions depends
on each step and on each count of effort in it, and must not change.
"""

from .ordering import BY_RATIO_AND_WEIGHT, are_copies, locate_break_item, select_prefix, sort_items
from .partial_sort import NEXT_RANGE, extend_sorted_range, select_break_item
from .primitives import IntArray, get_array, is_product_at_least
from .state import (
    BUFFER_FULL,
    ORDER,
    PAUSED,
    SELECTED,
    SearchState,
    get_items,
    get_row,
    grant_effort,
    load_items,
    write_solution,
)
from .upper_bounds import ITEM_BOUND, apply_constant_surplus_bound, can_improve, tighten_bounds

STEP_START, STEP_END = NEXT_RANGE + 1, NEXT_RANGE + 2  # by step: the positions that it changes


def _get_states(state: SearchState) -> IntArray:
    return get_array(state.states_address, state.states_size)


def _pair_items(state: SearchState) -> None:
    """Tries each item outside the core with the state that suits it best.

    Where bounds are weak, this finds a solution that meets them long before the core holds one.
    """
    weights, profits = get_items(state)
    order, states = get_row(state, ORDER), _get_states(state)
    # Early pairings take a sample of the items, so that they do not dominate a short search.
    stride = 1 if state.sorts_all else 1 + state.item_count // (state.effort + 32)
    effort = state.item_count // (4 * stride)
    for position in range(state.effort % stride, state.item_count, stride):
        sign = int(position >= state.next_addition) - int(position <= state.next_removal)
        index = order[position]
        weight_change, profit_change = sign * weights[index], sign * profits[index]
        if not sign or states[0] + weight_change > state.capacity:
            continue
        if not can_improve(state, index, weight_change, profit_change):
            continue
        offset, count = 0, state.states_length // 3
        while count > 1:
            half = count >> 1
            offset += 3 * half * (states[offset + 3 * half] + weight_change <= state.capacity)
            count -= half
            effort += 1
        if states[offset + 1] + profit_change > state.best_profit:
            state.best_profit, state.best_partner = states[offset + 1] + profit_change, index
            state.best_tag, state.best_block = states[offset + 2], state.step_count >> 5
            if state.best_profit >= state.upper_bound:
                break
    state.effort += effort
    state.pairing_effort = state.effort + 1 + max(effort, state.effort // 4)


def _merge_states(state: SearchState, weight_change: int, profit_change: int) -> None:
    """Merges the states, which ascend in weight and profit, with their changed copies."""
    weights, profits = get_items(state)
    order, step = get_row(state, ORDER), state.step_count
    # The LP bound adds or removes weight at the ratio of the next item on that side.
    addition_weight, addition_profit, removal_weight, removal_profit = 1, 0, 0, 1
    if state.next_addition < state.sorted_end:
        index = order[state.next_addition]
        addition_weight, addition_profit = weights[index], profits[index]
    if state.next_removal >= state.sorted_start:
        index = order[state.next_removal]
        removal_weight, removal_profit = weights[index], profits[index]

    capacity, length, step_bit = state.capacity, state.states_length, 1 << (step & 31)
    # One buffer of twice the length is enough: the output never overtakes the slower reader.
    new, old = _get_states(state), get_array(state.states_address + 8 * length, length)
    for offset in range(length):
        old[offset] = new[offset]
    target, last_profit = state.best_profit + state.profit_divisor, -1
    removable_weight = state.removable_weight
    unchanged = changed = size = 0
    while unchanged < length or changed < length:
        if changed == length or (
            unchanged < length and old[unchanged] <= old[changed] + weight_change
        ):
            weight, profit, tag = old[unchanged], old[unchanged + 1], old[unchanged + 2]
            unchanged += 3
        else:
            weight, profit = old[changed] + weight_change, old[changed + 1] + profit_change
            tag = old[changed + 2] | step_bit
            changed += 3
        if weight - removable_weight > capacity:
            break
        if profit <= last_profit:
            continue
        last_profit = profit
        rise, run = removal_profit, removal_weight
        if weight <= capacity:
            rise, run = addition_profit, addition_weight
            if profit >= target:
                state.best_profit, state.best_partner = profit, -1
                state.best_tag, state.best_block = tag, step >> 5
                target = profit + state.profit_divisor
        if size and new[size - 3] == weight:
            size -= 3
        new[size], new[size + 1], new[size + 2] = weight, profit, tag
        size += 3 * is_product_at_least(capacity - weight, rise, target - profit, run)
    state.effort += length // 2
    state.states_length, state.step_count = size, step + 1


def _move_tags_to_trail(state: SearchState) -> None:
    states = _get_states(state)
    trail, length = get_array(state.trail_address, state.trail_size), state.trail_length
    for offset in range(2, state.states_length, 3):
        if states[offset] & 0xFFFFFFFF:
            length += 2
            trail[length - 1], trail[length] = states[offset], (state.step_count - 1) >> 5
            states[offset] = length << 32
    state.trail_length = length


def _discard_dominated_items(
    state: SearchState, sign: int, weight_change: int, profit_change: int
) -> None:
    """If no state kept the last step's change, no worse change on the same side can help either.

    This is fixing by dominance, as in RECORD (da Silva, de Queiroz and Schouery, 2026).
    """
    states, step_bit = _get_states(state), 1 << ((state.step_count - 1) & 31)
    for offset in range(2, state.states_length, 3):
        if states[offset] & step_bit:
            return
    weights, profits = get_items(state)
    order, item_bounds = get_row(state, ORDER), get_row(state, ITEM_BOUND)
    start, end = (
        (state.next_addition, state.item_count) if sign > 0 else (0, state.next_removal + 1)
    )
    for position in range(start, end):
        index = order[position]
        if sign * weights[index] >= weight_change and sign * profits[index] <= profit_change:
            item_bounds[index] = -1


def _expand_core(state: SearchState) -> None:
    """Takes the next item into the core. Copies of one item come 1, 2, 4, … at a time."""
    state.is_addition_turn ^= 1
    state.effort += 1
    position, sign, last_copies = state.next_removal, -1, state.removal_copies
    start, end = state.sorted_start, state.sorted_end
    if state.next_addition < end and (state.is_addition_turn or position < start):
        position, sign, last_copies = state.next_addition, 1, state.addition_copies
    copies = 1
    if last_copies and are_copies(state, position, position - sign):
        while copies < 2 * last_copies and start <= position + sign * copies < end:
            if not are_copies(state, position, position + sign * copies):
                break
            copies += 1
    weights, profits = get_items(state)
    index, step = get_row(state, ORDER)[position], state.step_count
    if sign > 0:
        state.next_addition, state.addition_copies = position + copies, copies
    else:
        state.next_removal, state.removal_copies = position - copies, copies
        if not state.sorts_all:
            state.removable_weight -= copies * weights[index]
    extend_sorted_range(state, sign, position + 3 * sign * copies)  # enough for the next step

    weight_change, profit_change = sign * copies * weights[index], sign * copies * profits[index]
    if can_improve(state, index, weight_change, profit_change):
        first = min(position, position + sign * (copies - 1))
        get_row(state, STEP_START)[step], get_row(state, STEP_END)[step] = first, first + copies
        _merge_states(state, weight_change, profit_change)
        if state.has_item_bounds and not state.sorts_all and state.states_length > state.item_count:
            _discard_dominated_items(state, sign, weight_change, profit_change)
        if step & 31 == 31:
            _move_tags_to_trail(state)


def _select_best_solution(state: SearchState) -> None:
    order, selected = get_row(state, ORDER), get_row(state, SELECTED)
    select_prefix(state)
    if state.best_partner >= 0:
        selected[state.best_partner] ^= 1
    starts, ends = get_row(state, STEP_START), get_row(state, STEP_END)
    trail = get_array(state.trail_address, state.trail_size)
    tag, block = state.best_tag, state.best_block
    while True:
        for step in range(32 * block, min(32 * block + 32, state.step_count)):
            if tag >> (step & 31) & 1:
                for position in range(starts[step], ends[step]):
                    selected[order[position]] ^= 1
        link = tag >> 32
        if not link:
            break
        tag, block = trail[link - 1], trail[link]


def _start_search(state: SearchState, is_sorted: bool) -> None:
    if is_sorted:
        locate_break_item(state, 0, 0, 0)
        state.sorted_start, state.unsorted_removal = 0, -1
        state.sorted_end = state.unsorted_addition = state.item_count
    else:
        select_break_item(state)
    apply_constant_surplus_bound(state)
    states = _get_states(state)
    states[0], states[1], states[2] = state.prefix_weight, state.prefix_profit, 0
    state.states_length, state.step_count, state.trail_length = 3, 0, 0
    state.best_profit, state.best_partner = state.prefix_profit, -1
    state.best_tag = state.best_block = state.has_item_bounds = 0
    state.next_removal, state.next_addition = state.break_position - 1, state.break_position
    state.removable_weight = state.total_weight if state.sorts_all else state.prefix_weight
    state.removal_copies = state.addition_copies = state.is_addition_turn = 0
    state.effort, state.effort_limit, state.pairing_effort = 1, 0, 0
    if state.best_profit < state.upper_bound:
        extend_sorted_range(state, -1, state.next_removal)
        extend_sorted_range(state, 1, state.next_addition)


def _continue_search(state: SearchState) -> int:
    """Returns PAUSED or BUFFER_FULL, or 0 when the best solution is optimal."""
    while state.states_length and state.best_profit < state.upper_bound:
        if state.next_removal < state.sorted_start and state.next_addition == state.sorted_end:
            break
        length = state.states_length
        state.required_trail_size = state.trail_length + 1
        if state.step_count & 31 == 31:
            state.required_trail_size += 4 * length // 3
        if 2 * length > state.states_size or state.required_trail_size > state.trail_size:
            return BUFFER_FULL
        if state.effort >= state.effort_limit:
            return PAUSED
        if state.effort >= state.pairing_effort:
            _pair_items(state)
        else:
            _expand_core(state)
    return 0


def _solve_dense_subset_sum(state: SearchState) -> bool:
    """If profits equal weights, any order is sorted, and many small items soon fill the knapsack.

    The attempt is short, since copies of an item are not side by side as a long search needs.
    """
    weights, profits = get_items(state)
    if state.upper_bound != state.total_weight or state.total_weight > state.item_count**2:
        return False
    for index in range(state.input_count):
        if weights[index] != profits[index]:
            return False
    _start_search(state, True)
    state.effort_limit = state.item_count
    return _continue_search(state) == 0


def search_exact(
    state: SearchState, instance_address: int, input_count: int, effort: int, sorts_all: int
) -> int:
    """Starts or resumes the search. An `effort` of 0 continues with what is left of the last.

    The second grant of effort starts by tightening the bounds, which short searches do not need.
    """
    if not state.effort:
        state.instance_address, state.input_count = instance_address, input_count
        state.sorts_all = sorts_all
        load_items(state, 1)
        if sorts_all:
            sort_items(state, 0, state.item_count, BY_RATIO_AND_WEIGHT)
        if sorts_all or not _solve_dense_subset_sum(state):
            _start_search(state, sorts_all != 0)
    elif effort and not state.has_item_bounds:
        tighten_bounds(state)
    grant_effort(state, effort)
    status = _continue_search(state)
    if state.best_block >= 0:
        _select_best_solution(state)
    size = write_solution(state)
    return status or size
