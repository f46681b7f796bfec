"""Where calls run: in this thread, on an executor, or as asyncio tasks."""

import inspect
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable
lazy import asyncio
lazy import uuid
lazy from concurrent import futures

from ...core.errors import InputError, MonotoneError
from .constraints import Requirements, Value

type Function = Callable[[Any, Any], Any]
type Callback = Callable[[list[Value]], None]

SIGNAL_POLL_SECONDS = 0.1
"""A signal delivered to another thread does not end a wait that has no timeout."""
_KILL_POLL_SECONDS = 0.02


@runtime_checkable
class Killable(Protocol):
    """A function whose running calls can be ended from another thread."""

    def kill_calls(self) -> None: ...


@dataclass(slots=True)
class Invocation:
    """One object, because Dask would look for tasks and keys inside separate arguments."""

    function: Function
    requirements: Requirements
    setting: Any
    cases: list[Any]
    is_batch: bool
    nonce: str = ""
    """Keeps Dask from answering a repeated case from its cache, which would count a call twice."""

    def run(self) -> list[Value]:
        return self._parse_results(self._call_function())

    async def run_async(self) -> list[Value]:
        returned = self._call_function()
        try:
            returned = await returned if inspect.isawaitable(returned) else returned
        except SystemExit as error:
            raise _wrap_exit(error) from error
        return self._parse_results(returned)

    def _call_function(self) -> Any:
        try:
            # A copy, because the function may change a batch in place.
            return self.function(self.setting, self.cases[:] if self.is_batch else self.cases[0])
        except SystemExit as error:
            raise _wrap_exit(error) from error

    def _parse_results(self, returned: Any) -> list[Value]:
        if not self.is_batch:
            return [self.requirements.parse_result(returned)]
        results = returned.tolist() if hasattr(returned, "tolist") else returned
        if not isinstance(results, (list, tuple)) or len(results) != len(self.cases):
            found = f"{len(results):,}" if isinstance(results, list | tuple) else "no list of"
            raise MonotoneError(f"it returned {found} results for {len(self.cases):,} cases")
        return list(map(self.requirements.parse_result, results))


def _wrap_exit(error: SystemExit) -> MonotoneError:
    """The exit status could be mistaken for a verdict."""
    return MonotoneError(f"it called exit({error.code!r})")


class Backend:
    """Runs each invocation in this thread, when its result is needed."""

    window = 1

    def get_window(self, read_count: int) -> int:
        """The most invocations to submit ahead, once a rule has read `read_count` results."""
        return self.window

    def submit_invocation(self, invocation: Invocation, on_success: Callback | None) -> Any:
        """Returns a handle. `on_success` is called when the invocation has finished."""
        return invocation

    def is_done(self, handle: Any) -> bool:
        return False

    async def wait_for_results(self, handle: Any) -> list[Value]:
        return handle.run()  # type: ignore[no-any-return]

    def cancel_if_pending(self, handle: Any) -> bool:
        """Cancels an invocation that has not started, and returns whether it did."""
        return False

    def kill_running(self, handles: list[Any]) -> bool:
        """Ends running invocations if the function allows it, and returns whether it does."""
        return False

    async def close(self) -> None:
        pass


class ExecutorBackend(Backend):
    def __init__(self, executor: Any, workers: int | None, function: Function) -> None:
        if hasattr(executor, "get_executor"):  # a Dask client
            workers = workers or sum(executor.nthreads().values())
            executor = executor.get_executor(pure=False)
        elif not hasattr(executor, "submit"):
            raise InputError(f"executor must be an Executor or a Dask Client; got {executor!r}")
        workers = workers or getattr(executor, "_max_workers", None) or os.cpu_count() or 1
        self.window = 2 * workers - 1  # so that one slow call does not idle the other workers
        self._executor = executor
        self._killable = function if isinstance(function, Killable) else None
        # Dask's futures report a successful cancellation even when the call is running.
        self._is_standard = any(
            base.__module__.startswith("concurrent.futures.") and base is not futures.Executor
            for base in type(executor).__mro__
        )

    def submit_invocation(self, invocation: Invocation, on_success: Callback | None) -> Any:
        if not self._is_standard:
            invocation.nonce = uuid.uuid4().hex
        future = self._executor.submit(invocation.run)
        if on_success:
            future.add_done_callback(
                lambda done: done.cancelled() or done.exception() or on_success(done.result())
            )
        return future

    def is_done(self, handle: Any) -> bool:
        return handle.done()  # type: ignore[no-any-return]

    async def wait_for_results(self, handle: Any) -> list[Value]:
        while isinstance(handle, futures.Future) and not handle.done():
            with suppress(TimeoutError, futures.CancelledError):
                handle.exception(SIGNAL_POLL_SECONDS)
        return handle.result()  # type: ignore[no-any-return]

    def cancel_if_pending(self, handle: Any) -> bool:
        return self._is_standard and handle.cancel()

    def kill_running(self, handles: list[Any]) -> bool:
        # A loop, because a call may start its process just after the kill.
        for handle in handles:
            timeout = 0.0
            while self._killable and not self._wait_until_done(handle, timeout):
                self._killable.kill_calls()
                timeout = _KILL_POLL_SECONDS
        return self._killable is not None

    def _wait_until_done(self, handle: Any, timeout: float) -> bool:
        return bool(futures.wait([handle], timeout).done)


class AsyncBackend(Backend):
    def __init__(self, concurrency: int) -> None:
        self.window = 2 * concurrency - 1
        self._semaphore = asyncio.Semaphore(concurrency)
        self._unread: set[asyncio.Task[list[Value]]] = set()
        self._started: set[object] = set()

    def submit_invocation(self, invocation: Invocation, on_success: Callback | None) -> Any:
        task = asyncio.create_task(self._run_invocation(invocation, on_success))
        self._unread.add(task)
        return task

    async def _run_invocation(
        self, invocation: Invocation, on_success: Callback | None
    ) -> list[Value]:
        async with self._semaphore:
            self._started.add(asyncio.current_task())
            values = await invocation.run_async()
        if on_success:
            on_success(values)
        return values

    def is_done(self, handle: Any) -> bool:
        return handle.done()  # type: ignore[no-any-return]

    async def wait_for_results(self, handle: Any) -> list[Value]:
        values: list[Value] = await handle
        self._unread.remove(handle)
        self._started.remove(handle)
        return values

    def cancel_if_pending(self, handle: Any) -> bool:
        return handle not in self._started and handle.cancel()

    async def close(self) -> None:
        for task in self._unread:
            task.cancel()
        await asyncio.gather(*self._unread, return_exceptions=True)
