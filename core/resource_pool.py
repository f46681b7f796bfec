"""A pool of reusable workers, which grows to the number of concurrent users."""

import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_MAX_IDLE_COUNT = 4
_SURPLUS_SECONDS = 5.0
"""How long further idle resources are kept, so that a varying load does not restart them."""


class ResourcePool[Resource]:
    """Thread-safe. Idle resources are closed when the pool is garbage-collected."""

    def __init__(self, create: Callable[[], Resource], close: Callable[[Resource], object]) -> None:
        self._create, self._close = create, close
        self._idle: list[Resource] = []
        self._trim_timer: threading.Timer | None = None
        self._lock = threading.Lock()
        self._min_idle_count = 0
        weakref.finalize(self, _close_all, self._idle, close)

    @contextmanager
    def acquire_resource(self) -> Iterator[Resource]:
        """A resource whose use raises is closed, as its state is unknown."""
        with self._lock:
            idle = [self._idle.pop()] if self._idle else []
            self._min_idle_count = min(self._min_idle_count, len(self._idle))
        resource = idle[0] if idle else self._create()
        try:
            yield resource
        except BaseException:
            self._close(resource)
            raise
        self.release_resource(resource)

    def release_resource(self, resource: Resource) -> None:
        with self._lock:
            self._idle.append(resource)
            self._schedule_trim()

    def _schedule_trim(self) -> None:
        if len(self._idle) > _MAX_IDLE_COUNT and not self._trim_timer:
            self._min_idle_count = len(self._idle)
            self._trim_timer = threading.Timer(_SURPLUS_SECONDS, self._trim_idle)
            self._trim_timer.daemon = True
            self._trim_timer.start()

    def _trim_idle(self) -> None:
        """Closes the surplus that was not used since the timer started."""
        with self._lock:
            count = max(0, min(self._min_idle_count, len(self._idle) - _MAX_IDLE_COUNT))
            unused, self._idle[:count] = self._idle[:count], []
            self._trim_timer = None
            self._schedule_trim()
        _close_all(unused, self._close)


def _close_all[Resource](resources: list[Resource], close: Callable[[Resource], object]) -> None:
    while resources:
        close(resources.pop())
