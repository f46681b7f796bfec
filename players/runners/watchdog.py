"""Interrupts a user's function that runs too long in this process."""

import ctypes
import math
import threading
from collections.abc import Callable

from ...core.clock import get_active_time

_POLL_SECONDS = 0.05


class CallTimeout(BaseException):
    """Not an Exception, so that the function's own `except Exception` does not catch it."""


class Watchdog:
    """It raises between two Python statements, so it cannot interrupt compiled code."""

    def __init__(self) -> None:
        self._closed = threading.Event()
        self._lock = threading.Lock()
        self._active_call: tuple[int, float] | None = None  # its thread and its end time
        self._thread: threading.Thread | None = None

    def get_time(self) -> float:
        """Once closed, every time limit has passed."""
        return math.inf if self._closed.is_set() else get_active_time()

    def is_closed(self) -> bool:
        return self._closed.is_set()

    def close(self) -> None:
        self._closed.set()

    def call_with_timeout[Value](self, function: Callable[[], Value], seconds: float) -> Value:
        if self._thread is None:
            self._thread = threading.Thread(target=self._monitor_calls, daemon=True)
            self._thread.start()
        self._active_call = threading.get_ident(), get_active_time() + seconds
        try:
            return function()
        finally:
            with self._lock:
                self._active_call = None

    def _monitor_calls(self) -> None:
        is_closed = False
        while not is_closed:
            is_closed = self._closed.wait(_POLL_SECONDS)
            with self._lock:
                if self._active_call and self.get_time() > self._active_call[1]:
                    thread, self._active_call = ctypes.c_ulong(self._active_call[0]), None
                    exception = ctypes.py_object(CallTimeout)
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, exception)
