"""A monotonic clock that does not advance while this process is suspended.

Deadlines and solver times use it, so that Ctrl-Z, SIGSTOP or a paused virtual machine costs Bob
nothing. A thread reads the clock periodically; a long interval between two readings in which the
process used no CPU time was a suspension.
"""

import os
import threading
import time

from .governor import current_governor

_TICK_SECONDS = 0.05
_SUSPENSION_SECONDS = 0.4


class _ActiveClock:
    def __init__(self) -> None:
        self.reset_state()

    def reset_state(self) -> None:
        self._lock = threading.Lock()
        self._ticker: threading.Thread | None = None
        self._last_reading = self._last_cpu_time = self._suspended_seconds = 0.0

    def get_time(self) -> float:
        with self._lock:
            now = time.monotonic()
            if now - self._last_reading > _SUSPENSION_SECONDS:
                self._subtract_suspension(now - self._last_reading)
            self._last_reading = now
            return now - self._suspended_seconds

    def _subtract_suspension(self, interval: float) -> None:
        cpu_time = time.process_time()
        if self._ticker is None:
            self._ticker = threading.Thread(
                target=self._read_periodically, name="clock", daemon=True
            )
            self._ticker.start()
        else:  # a compiled call that holds the GIL also blocks the ticker, but uses CPU time
            self._suspended_seconds += max(0.0, interval - (cpu_time - self._last_cpu_time))
        self._last_cpu_time = cpu_time

    def _read_periodically(self) -> None:
        while True:
            time.sleep(_TICK_SECONDS)
            self.get_time()
            self._last_cpu_time = time.process_time()


_clock = _ActiveClock()
os.register_at_fork(after_in_child=_clock.reset_state)


def get_active_time() -> float:
    """Also excludes the time for which a governor has blocked the current thread."""
    return _clock.get_time() - current_governor.get().waited_seconds
