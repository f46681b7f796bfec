"""Owns the memory of one search, and enforces MAX_MEMORY."""

import struct

import numpy as np

from ..governor import current_governor
from .kernels.state import ROW_COUNT, SOLUTION, SearchState
from .limits import MAX_MEMORY, OutOfMemory

type Solution = tuple[int, ...]

INITIAL_STATES_SIZE = 3 * 32768
INITIAL_TRAIL_SIZE = 16384

# Allocating a workspace takes longer than solving a small instance, so those up to this size are
# reused. Only the pages that a search has touched take up memory.
_REUSABLE_ITEM_COUNT = 16384
_idle_workspaces: list[Workspace] = []


class Workspace:
    """The arrays that `state` has the addresses of."""

    __slots__ = ("_is_reusable", "_states", "_table", "_trail", "state")

    def __init__(self, item_count: int) -> None:
        self.state = SearchState()
        self._is_reusable = item_count <= _REUSABLE_ITEM_COUNT
        table = np.empty(ROW_COUNT * (max(item_count, _REUSABLE_ITEM_COUNT) + 1), np.int64)
        self._table, self.state.table_address = table.data, table.ctypes.data
        self._states = np.empty(INITIAL_STATES_SIZE, np.int64)
        self._trail = np.empty(INITIAL_TRAIL_SIZE, np.int64)
        self._publish_buffers()

    def _publish_buffers(self) -> None:
        state = self.state
        state.states_address, state.states_size = self._states.ctypes.data, self._states.size
        state.trail_address, state.trail_size = self._trail.ctypes.data, self._trail.size

    def get_solution(self) -> Solution:
        return struct.unpack(f"{self.state.solution_size}q", self._view_solution())

    def _view_solution(self) -> memoryview:
        start = SOLUTION * (self.state.input_count + 1)
        return self._table[start : start + self.state.solution_size]

    def release_buffers(self) -> Solution:
        """Returns the solution, and lets another search use this workspace."""
        if not self._is_reusable:  # the tuple can be as large as the table, which is freed first
            indices = self._view_solution().tobytes()
            del self._table, self._states, self._trail
            return struct.unpack(f"{self.state.solution_size}q", indices)
        solution = self.get_solution()
        self.state.effort = 0
        _idle_workspaces.append(self)
        return solution

    def compute_upper_bound(self) -> int:
        """The LP bound, or the search's own bound if that is lower."""
        state = self.state
        slack = state.capacity - state.prefix_weight
        bound = state.prefix_profit + slack * state.break_profit // state.break_weight
        return int(state.free_profit + min(bound - bound % state.profit_divisor, state.upper_bound))

    def grow_buffers(self) -> None:
        """Makes space for the exact search's next step, and for a few more if memory allows."""
        self._is_reusable = False
        buffer, required = self._states, 2 * self.state.states_length
        if required <= buffer.size:
            buffer, required = self._trail, self.state.required_trail_size
        max_size = MAX_MEMORY // 8 - self._states.size - self._trail.size + buffer.size
        if required > max_size:
            limit = f"{MAX_MEMORY / 2**30:g} GiB"
            raise OutOfMemory(f"the search would exceed the memory limit of {limit}")
        size = min(required + min(required, 2**20), max_size)
        total_size = self._states.size + self._trail.size - buffer.size + size
        current_governor.get().reserve_memory("exact search", 8 * total_size)
        # In place, so that the old and new buffers never both take up memory.
        buffer.resize(size, refcheck=False)
        self._publish_buffers()


def acquire_workspace(item_count: int) -> Workspace:
    if item_count <= _REUSABLE_ITEM_COUNT:
        try:
            return _idle_workspaces.pop()
        except IndexError:
            pass
    return Workspace(item_count)
