"""The threads that solve and write, so that the event loop only passes messages."""

import asyncio
import os
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from typing import Self
from weakref import WeakSet, WeakValueDictionary

from .budgets import GameMemory, SolverMemory
from .config import GIB, MAX_GAMES, ServerConfig
from .fair_scheduler import FairTaskQueue, SlotScheduler, Usage
from .task_governor import TaskGovernor

_MIN_WORKER_BYTES = 32 << 20
_FILES_PER_WORKER = 12  # three pipes, doubled while it starts, for a problem and an external Alice


class Executors:
    """Short tasks share one thread, since more would only contend for the GIL. A task that may
    block or solve for long gets a thread of its own, and a governor that schedules it."""

    def __init__(self, config: ServerConfig, open_file_limit: int) -> None:
        core_count = os.process_cpu_count() or 1
        # One core is left for messages and short tasks.
        self._thread_slots = SlotScheduler(max(1, core_count - 1))
        # With two slots, one game whose problem code spins for ever delays no other.
        self._worker_slots = SlotScheduler(max(2, core_count - 1))
        quarter_bytes = int(config.memory_gib * GIB / 4)
        self._solver_memory = SolverMemory(2 * quarter_bytes, quarter_bytes)
        self.game_memory = GameMemory(quarter_bytes)
        self._worker_bytes = max(
            _MIN_WORKER_BYTES, quarter_bytes * _FILES_PER_WORKER // open_file_limit
        )
        self._usages: WeakValueDictionary[Hashable, Usage] = WeakValueDictionary()
        self._governors: WeakSet[TaskGovernor] = WeakSet()
        self._long_tasks = ThreadPoolExecutor(2 * MAX_GAMES, "alice")
        self._queries = ThreadPoolExecutor(1, "queries")
        self.engine = FairTaskQueue()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for governor in self._governors:
            governor.cancel_task()
        self.engine.close()
        for pool in self._long_tasks, self._queries:
            pool.shutdown(cancel_futures=True)

    def get_usage(self, user: Hashable) -> Usage:
        """The same object for all of a user's games in progress."""
        return self._usages.setdefault(user, Usage())

    def create_governor(
        self, usage: Usage, uses_workers: bool, on_memory_wait: Callable[[], object]
    ) -> TaskGovernor:
        scheduler = self._worker_slots if uses_workers else self._thread_slots
        worker_bytes = self._worker_bytes if uses_workers else 0
        governor = TaskGovernor(scheduler, self._solver_memory, usage, worker_bytes, on_memory_wait)
        self._governors.add(governor)
        return governor

    def run_long_task[T](
        self, governor: TaskGovernor, task: Callable[..., T], *arguments: object
    ) -> asyncio.Future[T]:
        loop = asyncio.get_running_loop()
        return loop.run_in_executor(self._long_tasks, governor.run, task, *arguments)

    def run_query[T](self, task: Callable[..., T], *arguments: object) -> asyncio.Future[T]:
        return asyncio.get_running_loop().run_in_executor(self._queries, task, *arguments)
