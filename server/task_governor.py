"""Holds one long task of a game to the server's schedule and memory budget."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from weakref import WeakKeyDictionary

import psutil

from ..core.clock import get_active_time
from ..core.governor import Governor, current_governor
from ..core.processes import ProcessGroup
from .budgets import SolverMemory
from .fair_scheduler import SlotRequest, SlotScheduler, Usage

_SAMPLE_SECONDS = 0.04
"""Below the interval at which a LineProcess polls."""
_CHILD_SCAN_SECONDS = 1.0


class TaskCancelledError(Exception):
    """The task's Bob is gone, or the server is stopping."""


class _EvictedError(Exception):
    """Unwinds a restartable call, which frees its memory and stops its worker."""

    def __init__(self, byte_count: int) -> None:
        self.byte_count = byte_count


class _ProcessMonitor:
    """Samples a worker process and its descendants."""

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._processes: list[psutil.Process] = []
        self._sample_time = self._scan_time = -math.inf
        self._cpu_seconds = 0.0
        self.memory_bytes, self.is_idle = 0, False

    def sample_usage(self) -> None:
        now = time.monotonic()
        if now - self._sample_time < _SAMPLE_SECONDS:
            return
        if now - self._scan_time > _CHILD_SCAN_SECONDS:
            with suppress(psutil.Error):
                worker = psutil.Process(self._pid)
                self._processes, self._scan_time = [worker, *worker.children(recursive=True)], now
        cpu_seconds, self.memory_bytes = 0.0, 0
        for process in self._processes:
            with suppress(psutil.Error):
                cpu_seconds += sum(process.cpu_times()[:4])
                memory = process.memory_info()
                self.memory_bytes += memory.rss - getattr(memory, "shared", 0)  # Linux has it
        self.is_idle = cpu_seconds == self._cpu_seconds
        self._sample_time, self._cpu_seconds = now, cpu_seconds


_monitors: WeakKeyDictionary[ProcessGroup, _ProcessMonitor] = WeakKeyDictionary()


class TaskGovernor(Governor):
    """A task holds no slot while it waits for memory, or while its worker process is idle.

    `worker_bytes` is the least that it reserves, which bounds the number of worker processes.
    """

    def __init__(
        self,
        scheduler: SlotScheduler,
        memory: SolverMemory,
        usage: Usage,
        worker_bytes: int,
        on_memory_wait: Callable[[], object],
    ) -> None:
        self._scheduler, self._memory = scheduler, memory
        self._worker_bytes, self._on_memory_wait = worker_bytes, on_memory_wait
        self._request = SlotRequest(usage)
        self._is_scheduled = self._is_cancelled = self._is_restartable = False
        self._used_groups: set[ProcessGroup] = set()
        self._bytes_by_purpose: dict[str, int] = {}
        self._reserved_bytes = 0
        self._monitor_time = math.inf

    def run[T](self, task: Callable[..., T], *arguments: object) -> T:
        try:
            with current_governor.set(self):
                self.yield_cpu()
                self._acquire_memory(self._worker_bytes, None)
                return task(*arguments)
        finally:
            self._release_slot()
            self._memory.release_reservation(self)

    def run_restartable[T](self, call: Callable[[], T]) -> T:
        """A call that outgrows the budget frees its memory for smaller tasks, and is repeated
        when twice as much can be reserved."""
        while True:
            self._is_restartable = True
            try:
                return call()
            except _EvictedError as error:
                byte_count = self._add_margin(error.byte_count, 2)
            finally:
                self._is_restartable = False
            self._memory.release_reservation(self)
            self._reserved_bytes, self._bytes_by_purpose = 0, {}
            self._acquire_memory(byte_count, None)

    def cancel_task(self) -> None:
        """For any thread. The task raises TaskCancelledError from its next hook."""
        self._is_cancelled = True
        self._request.changed.set()
        self._memory.wake_waiters()

    def set_background(self, is_background: bool) -> None:
        self._request.is_background = is_background

    def yield_cpu(self) -> None:
        self._acquire_slot(None)

    def reserve_memory(self, purpose: str, byte_count: int) -> None:
        self._bytes_by_purpose[purpose] = byte_count
        self._acquire_memory(sum(self._bytes_by_purpose.values()), None)

    def monitor_process(self, group: ProcessGroup, pid: int) -> None:
        monitor = _monitors.get(group) or _monitors.setdefault(group, _ProcessMonitor(pid))
        has_waited = time.monotonic() - self._monitor_time > _SAMPLE_SECONDS
        monitor.sample_usage()
        self._bytes_by_purpose["worker"] = monitor.memory_bytes
        byte_count = sum(self._bytes_by_purpose.values())
        if group not in self._used_groups:  # the worker has the size that earlier calls left it
            self._used_groups.add(group)
            self._reserved_bytes = max(self._reserved_bytes, self._add_margin(byte_count, 1.25))
            self._memory.try_reserve(self, self._reserved_bytes, is_allocated=True)
        self._acquire_memory(byte_count, group)
        if has_waited and monitor.is_idle:
            self._release_slot()
            self._check_cancelled()
        else:
            self._acquire_slot(group)
        self._monitor_time = time.monotonic()

    def _check_cancelled(self) -> None:
        if self._is_cancelled:
            raise TaskCancelledError

    def _acquire_slot(self, group: ProcessGroup | None) -> None:
        self._check_cancelled()
        request = self._request
        if self._is_scheduled:
            self._scheduler.update_slots()
        else:
            self._is_scheduled = True
            self._scheduler.add_request(request)
        if not request.is_granted:
            with self._pause_work(group):
                while not (request.is_granted or self._is_cancelled):
                    request.changed.wait()
                    request.changed.clear()
            self._check_cancelled()

    def _release_slot(self) -> None:
        if self._is_scheduled:
            self._is_scheduled = False
            self._scheduler.remove_request(self._request)

    def _acquire_memory(self, byte_count: int, group: ProcessGroup | None) -> None:
        if byte_count <= self._reserved_bytes:
            return
        if not self._memory.try_reserve(self, byte_count):
            if self._is_restartable:
                raise _EvictedError(byte_count)
            self._release_slot()
            self._on_memory_wait()
            with self._pause_work(group):
                self._memory.wait_and_reserve(self, byte_count, self._check_cancelled)
            self._acquire_slot(group)
        self._reserved_bytes = byte_count

    def _add_margin(self, byte_count: int, factor: float) -> int:
        return max(byte_count, min(int(factor * byte_count), self._memory.max_solve_bytes))

    @contextmanager
    def _pause_work(self, group: ProcessGroup | None) -> Iterator[None]:
        start_time = get_active_time()
        if group:
            group.suspend_members()
        try:
            yield
        finally:
            if group:
                group.resume_members()
            self.waited_seconds += get_active_time() - start_time
