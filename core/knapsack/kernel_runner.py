"""Runs the kernels in slices, between which it checks the time limit and Python handles signals.

Slices are measured in effort and not in seconds, so no result depends on the machine's speed. The
solution that `sahni` returns among equally good ones does depend on their sizes, and stored games
depend on that solution. Most solves end in their first slice, so that call precedes each loop.
"""

import heapq
import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import numpy as np

from ..time_limits import Unsolved, check_time
from .kernel_library import KernelLibrary
from .kernels.sahni import PROFIT, WEIGHT
from .kernels.state import BUFFER_FULL, ORDER, PAUSED, SELECTED, get_items, get_row
from .limits import OutOfMemory
from .sahni_dynamic_program import SahniProgram, Steps
from .workspace import Solution, Workspace, acquire_workspace

FIRST_SLICE_EFFORT = 30_000
EFFORT_BEFORE_BOUNDS = 1000  # the first slice of `exact`
SLICE_EFFORT = 400_000  # about a millisecond
SLICES_BEFORE_PROGRAM = 8  # the dynamic program takes at least as long


class KernelRunner:
    """Solves instances given as `Instance.packed`. It is stateless, so all threads share one."""

    def __init__(self, announce: Callable[[str], None] | None) -> None:
        self._library = KernelLibrary(announce)
        self._search_exact = self._library.search_exact
        self._search_sahni = self._library.search_sahni

    def solve_exact(self, packed: bytes, sorts_all: bool = False) -> Solution:
        """`sorts_all` is slower, but picks the optimal solution that stored games expect."""
        count = len(packed) // 16
        workspace = acquire_workspace(count)
        effort = FIRST_SLICE_EFFORT if sorts_all else EFFORT_BEFORE_BOUNDS
        status = self._search_exact(workspace.state, packed, count, effort, sorts_all)
        if status < 0:
            with _report_progress(workspace):
                for _ in self._resume_exact(packed, workspace, status):
                    check_time()
        return workspace.release_buffers()

    def solve_sahni(self, packed: bytes, strength: int) -> Solution:
        count = len(packed) // 16
        workspace = acquire_workspace(count)
        if self._search_sahni(workspace.state, packed, count, FIRST_SLICE_EFFORT, strength, 0) >= 0:
            return workspace.release_buffers()
        with _report_progress(workspace):
            solution = self._resume_sahni(packed, strength, workspace)
        workspace.release_buffers()
        return solution

    def compute_sahni_k(self, packed: bytes, optimum: int) -> int:
        if not optimum:
            return 0
        count = len(packed) // 16
        workspace = acquire_workspace(count)
        state, program = workspace.state, _find_sahni_k_by_program(workspace)
        while self._search_sahni(state, packed, count, SLICE_EFFORT, count, optimum) < 0:
            check_time()
            if strength := next(program, None):
                state.strength = strength
                break
        sahni_k: int = state.strength
        workspace.release_buffers()
        return sahni_k

    def compute_upper_bound(self, packed: bytes) -> int:
        count = len(packed) // 16
        workspace = acquire_workspace(count)
        self._search_sahni(workspace.state, packed, count, 0, 0, 0)
        bound = workspace.compute_upper_bound()
        workspace.release_buffers()
        return bound

    def _resume_sahni(self, packed: bytes, strength: int, workspace: Workspace) -> Solution:
        """Alternates the search with two methods that can end it early."""
        state, count = workspace.state, len(packed) // 16
        state.is_optimum_known = False
        from_optimum = self._search_from_optimum(packed, strength, workspace)
        program = _solve_sahni_by_program(workspace, strength)
        while not (solution := next(from_optimum, None)):
            if self._search_sahni(state, packed, count, SLICE_EFFORT, strength, 0) >= 0:
                return workspace.get_solution()
            check_time()
            if state.is_optimum_known and (solution := next(program, None)):
                break
        return solution

    def _resume_exact(self, packed: bytes, workspace: Workspace, status: int) -> Iterator[None]:
        """Runs the search to its end, and yields at each pause but the first."""
        is_first_pause = True
        while status < 0:
            if status == BUFFER_FULL:
                workspace.grow_buffers()
            elif is_first_pause:
                is_first_pause = False
            else:
                yield
            effort = SLICE_EFFORT if status == PAUSED else 0
            status = self._search_exact(workspace.state, packed, len(packed) // 16, effort, 0)

    def _search_from_optimum(
        self, packed: bytes, strength: int, sahni_workspace: Workspace
    ) -> Iterator[Solution | None]:
        """Alternates with a long Sahni search. Yields an optimal solution if `strength` reaches it.

        Knowing the optimum, a search prunes far more and can try the low strengths first.
        """
        count = len(packed) // 16
        workspace = acquire_workspace(count)
        try:
            status = self._search_exact(workspace.state, packed, count, FIRST_SLICE_EFFORT, True)
            yield from self._resume_exact(packed, workspace, status)
        except OutOfMemory:
            return
        sahni_workspace.state.upper_bound = workspace.state.best_profit
        sahni_workspace.state.is_optimum_known = True
        optimum = workspace.state.best_profit + workspace.state.free_profit
        forced_count = _count_forced_items(sahni_workspace, workspace)
        solution = workspace.release_buffers()
        if forced_count > strength:
            workspace = acquire_workspace(count)
            state = workspace.state
            while self._search_sahni(state, packed, count, SLICE_EFFORT, strength, optimum) < 0:
                yield None
            is_reached = state.best_profit == state.upper_bound
            workspace.release_buffers()
            if not is_reached:
                return
        yield solution


def _start_program(workspace: Workspace, strength: int) -> Steps[SahniProgram]:
    yield from itertools.repeat(None, SLICES_BEFORE_PROGRAM)
    state = workspace.state
    weights, profits = (get_row(state, row)[: state.item_count] for row in (WEIGHT, PROFIT))
    program = SahniProgram(weights, profits, state.capacity, strength)
    yield from program.fill_bounds(state.best_profit)
    return program


def _solve_sahni_by_program(workspace: Workspace, strength: int) -> Iterator[Solution | None]:
    """Yields the solution that the search would end with."""
    state = workspace.state
    with suppress(OutOfMemory):
        program = yield from _start_program(workspace, strength)
        profit = yield from program.find_profit(state.best_profit)
        if profit == state.best_profit:
            yield workspace.get_solution()
        else:
            positions = yield from program.find_solution(profit)
            weightless = np.flatnonzero(get_items(state)[0] == 0)
            yield tuple(np.union1d(get_row(state, ORDER)[positions], weightless).tolist())


def _find_sahni_k_by_program(workspace: Workspace) -> Iterator[int | None]:
    with suppress(OutOfMemory):
        program = yield from _start_program(workspace, workspace.state.item_count)
        yield (yield from program.find_min_strength(workspace.state.upper_bound))


def _count_forced_items(sahni_workspace: Workspace, exact_workspace: Workspace) -> int:
    """The fewest items to force for the greedy pass to pack the exact search's solution.

    The pass must skip each item that the solution lacks, so the forced items after it have to use
    up its capacity. Going from the end, the heaviest ones do that with the fewest.
    """
    state = sahni_workspace.state
    weights, profits = get_items(state)
    order = get_row(state, ORDER)[: state.item_count][::-1]
    order = order[profits[order] > 0]
    weights, selected = weights[order], get_row(exact_workspace.state, SELECTED)[order]
    capacity = state.capacity - int(weights @ selected)
    forced_count = 0
    unforced: list[int] = []
    for weight, is_selected in zip(weights.tolist(), selected.tolist(), strict=True):
        if is_selected:
            heapq.heappush_max(unforced, weight)
            capacity += weight
        else:
            while capacity >= weight:
                capacity -= heapq.heappop_max(unforced)
                forced_count += 1
    return forced_count


@contextmanager
def _report_progress(workspace: Workspace) -> Iterator[None]:
    """Attaches the search's best solution and bound to an exception that stops it."""
    try:
        yield
    except Unsolved as error:
        error.items, error.bound = workspace.get_solution(), workspace.compute_upper_bound()
        raise
