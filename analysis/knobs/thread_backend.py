"""Runs calls on a `ThreadPoolExecutor` without a future for each, which costs 25 µs."""

import threading
import time
from collections import deque
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from .backends import SIGNAL_POLL_SECONDS, Callback, ExecutorBackend, Function, Invocation
from .constraints import Value

if TYPE_CHECKING:
    from concurrent.futures import Future

_FAST_CALL_SECONDS = 1e-4
_MAX_FAST_WINDOW = 64
_MAX_WASTED_FRACTION = 0.25  # of the calls read, if the rule stops just after a refill
_TASK_SECONDS = 0.01  # a task then returns, so that the executor's other users get a thread


class _QueuedCall:
    __slots__ = ("_invocation", "_lock", "_on_success", "outcome")

    def __init__(self, invocation: Invocation, on_success: Callback | None) -> None:
        self.outcome: list[Value] | BaseException | None = None
        self._invocation, self._on_success = invocation, on_success
        self._lock = threading.Lock()
        self._lock.acquire()

    def run_invocation(self) -> None:
        try:
            values = self._invocation.run()
            if self._on_success:
                self._on_success(values)
            self.outcome = values
        except BaseException as error:
            self.outcome = error
        self._lock.release()

    def wait_until_done(self, timeout: float) -> bool:
        return self.outcome is not None or self._lock.acquire(timeout=timeout)


class ThreadBackend(ExecutorBackend):
    """Calls wait in a queue, and each task on the executor runs several of them.

    While the queue is not empty, one task is kept pending. So every free thread joins in, and no
    call waits behind a slow one.
    """

    def __init__(self, executor: Any, workers: int | None, function: Function) -> None:
        super().__init__(executor, workers, function)
        self._queue: deque[_QueuedCall] = deque()
        self._has_pending_task = self._was_call_fast = False
        self._last_task: Future[None] | None = None

    def get_window(self, read_count: int) -> int:
        """Wider while calls cost less than switching threads, which happens once for a window."""
        if not self._was_call_fast:
            return self.window
        return max(self.window, min(int(read_count * _MAX_WASTED_FRACTION), _MAX_FAST_WINDOW))

    def submit_invocation(self, invocation: Invocation, on_success: Callback | None) -> Any:
        self._queue.append(call := _QueuedCall(invocation, on_success))
        if not self._has_pending_task:
            self._submit_task()
        return call

    def _submit_task(self) -> None:
        self._has_pending_task = True
        try:
            self._last_task = self._executor.submit(self._run_queued_calls)
        except RuntimeError:
            self._has_pending_task = False
            raise

    def _run_queued_calls(self) -> None:
        self._has_pending_task = False  # before reading the queue, so that no call is missed
        end_time = time.perf_counter()
        deadline = end_time + _TASK_SECONDS
        while end_time < deadline:
            try:
                call = self._queue.popleft()
            except IndexError:
                return
            if self._queue and not self._has_pending_task:
                with suppress(RuntimeError):  # `wait_for_results` reports a shutdown
                    self._submit_task()
            start_time = time.perf_counter()
            call.run_invocation()
            end_time = time.perf_counter()
            self._was_call_fast = end_time - start_time < _FAST_CALL_SECONDS

    def is_done(self, handle: Any) -> bool:
        return handle.outcome is not None

    async def wait_for_results(self, handle: Any) -> list[Value]:
        while not handle.wait_until_done(SIGNAL_POLL_SECONDS):
            if self._queue and self._last_task and self._last_task.done():
                self._last_task.result()  # raises if the executor broke or cancelled the task
                self._submit_task()
        if isinstance(handle.outcome, BaseException):
            raise handle.outcome
        return handle.outcome  # type: ignore[no-any-return]

    def cancel_if_pending(self, handle: Any) -> bool:
        try:
            self._queue.remove(handle)
        except ValueError:
            return False
        return True

    def _wait_until_done(self, handle: Any, timeout: float) -> bool:
        return handle.wait_until_done(timeout)  # type: ignore[no-any-return]
