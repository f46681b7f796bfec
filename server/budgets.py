"""The overall budgets for memory, the record and open files.

One rule keeps large consumers from starving small ones: none may hold more of a budget than then
remains free (the dynamic threshold of Choudhury and Hahne, 1998).
"""

import resource
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from ..core.errors import MonotoneError
from ..core.records import Summary
from ..core.time_limits import Unsolved
from .config import GIB, ServerConfig
from .engine.alice import MAX_LOOK_AHEAD_ITEMS
from .engine.instance_sampler import GENERATED_POOL_SIZE, Collection, Source

_OPEN_FILE_TARGET = 10_240  # the most that macOS grants
RESERVED_FILE_COUNT = 64
"""Descriptors that no game may take: they are for the record, watchers and the process itself."""

_MIN_BATCH_SIZE = 16
_FULL_BATCH_FRACTION = 1 / 128
_RECORD_HEADROOM_FRACTION = 0.05

# Upper estimates for CPython's objects.
_GAME_BYTES = 50_000
_INSTANCE_BYTES = 500
_ITEM_BYTES = 80
_SOLUTION_ITEM_BYTES = 20


class ServerFullError(MonotoneError):
    """A join is refused through no fault of its sender."""


def format_bytes(byte_count: float) -> str:
    return f"{byte_count / GIB:.3g} GiB" if byte_count >= GIB else f"{byte_count / 2**20:,.1f} MiB"


def raise_open_file_limit() -> int:
    """Raises this process's soft limit as far as is useful and permitted, and returns it."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY or soft >= _OPEN_FILE_TARGET:
        return _OPEN_FILE_TARGET
    target = _OPEN_FILE_TARGET if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILE_TARGET)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (target, hard))
    return resource.getrlimit(resource.RLIMIT_NOFILE)[0]


class SolverMemory:
    """The memory of Alice's solves and of worker processes. Thread-safe.

    Solves grow, so they could deadlock in one shared budget. Therefore `max_solve_bytes` are set
    aside for one solve at a time, which can always finish. The others share `shared_bytes`.
    """

    def __init__(self, max_solve_bytes: int, shared_bytes: int) -> None:
        self.max_solve_bytes, self._free_bytes = max_solve_bytes, shared_bytes
        self._condition = threading.Condition()
        self._shared: dict[object, int] = {}
        self._exclusive_holder: object | None = None
        self._waiting: list[object] = []

    def try_reserve(self, holder: object, byte_count: int, is_allocated: bool = False) -> bool:
        """Raises the holder's reservation. Raises Unsolved if no wait could make it fit.

        Memory that `is_allocated` already is always granted, since waiting would free none of it.
        """
        if byte_count > self.max_solve_bytes:
            raise Unsolved(
                f"it needs more than {format_bytes(self.max_solve_bytes)} of memory, "
                "which is half of the server's --memory"
            )
        with self._condition:
            held_bytes = self._shared.get(holder, 0)
            if self._exclusive_holder is holder:
                return True
            if is_allocated or 2 * byte_count <= self._free_bytes + held_bytes:
                self._free_bytes += held_bytes - byte_count
                self._shared[holder] = byte_count
            elif self._exclusive_holder is None and self._waiting[:1] in ([], [holder]):
                self._free_bytes += self._shared.pop(holder, 0)
                self._exclusive_holder = holder
                self._condition.notify_all()
            else:
                return False
            return True

    def wait_and_reserve(
        self, holder: object, byte_count: int, check_cancelled: Callable[[], None]
    ) -> None:
        """Waits for the memory. `check_cancelled` may raise, and runs after each `wake_waiters`."""
        with self._condition:
            self._waiting.append(holder)
            try:
                while not self.try_reserve(holder, byte_count):
                    check_cancelled()
                    self._condition.wait()
            finally:
                self._waiting.remove(holder)
                self._condition.notify_all()

    def release_reservation(self, holder: object) -> None:
        with self._condition:
            self._free_bytes += self._shared.pop(holder, 0)
            if self._exclusive_holder is holder:
                self._exclusive_holder = None
            self._condition.notify_all()

    def wake_waiters(self) -> None:
        with self._condition:
            self._condition.notify_all()


class GameMemory:
    """The instances and solutions that games in progress hold. Thread-safe."""

    def __init__(self, total_bytes: int) -> None:
        self._total_bytes = self._free_bytes = total_bytes
        self._lock = threading.Lock()

    @contextmanager
    def reserve_game(self, game: Summary, source: Source, max_batch_size: int) -> Iterator[int]:
        """Yields the batch size, which shrinks as memory runs low and changes no transcript.

        Raises ServerFullError only for a game that is not yet stored.
        """
        estimate_bytes = partial(_estimate_game_bytes, game, source)
        with self._lock:
            while (
                max_batch_size > _MIN_BATCH_SIZE
                and estimate_bytes(max_batch_size) > _FULL_BATCH_FRACTION * self._free_bytes
            ):
                max_batch_size = max(_MIN_BATCH_SIZE, max_batch_size // 2)
            byte_count = estimate_bytes(max_batch_size)
            if not game.game and 2 * byte_count > self._free_bytes:
                raise ServerFullError(
                    f"the server's memory budget is too low: this game needs "
                    f"{format_bytes(byte_count)}, and a game may take half of the "
                    f"{format_bytes(max(0, self._free_bytes))} that are free of "
                    f"{format_bytes(self._total_bytes)}. Retry when other games have ended, or "
                    "start the server with a larger --memory"
                )
            self._free_bytes -= byte_count
        try:
            yield max_batch_size
        finally:
            with self._lock:
                self._free_bytes += byte_count


def _estimate_game_bytes(game: Summary, source: Source, max_batch_size: int) -> int:
    item_count = max(1, source.max_instance_size if isinstance(source, Collection) else source.size)
    instance_bytes = _INSTANCE_BYTES + (_ITEM_BYTES + _SOLUTION_ITEM_BYTES) * item_count
    look_ahead_count = min(
        max(_MIN_BATCH_SIZE, 2 * max_batch_size), max(2, MAX_LOOK_AHEAD_ITEMS // item_count)
    )
    if not game.pool:
        pool_bytes = 0
    elif isinstance(source, Collection):  # whose instances all games share
        pool_bytes = len(source.instances) * (_INSTANCE_BYTES + _SOLUTION_ITEM_BYTES * item_count)
    else:
        pool_bytes = GENERATED_POOL_SIZE * instance_bytes
    return _GAME_BYTES + look_ahead_count * instance_bytes + pool_bytes


class RecordBudget:
    """The size of the record. A game that waits for space resumes under a larger budget."""

    def __init__(self, config: ServerConfig, get_size: Callable[[], int]) -> None:
        self._max_bytes, self._get_size = config.record_gib * GIB, get_size

    def validate_join(self) -> None:
        """Keeps some space for the games in progress to finish in."""
        if not self.has_space(_RECORD_HEADROOM_FRACTION * self._max_bytes):
            raise ServerFullError(f"{self.format_shortage()}, or with another --db")

    def has_space(self, written_bytes: float) -> bool:
        """Whether a game that has added `written_bytes` to the record may play another turn."""
        return written_bytes < self._max_bytes - self._get_size()

    def format_shortage(self) -> str:
        return (
            f"the server's record takes {format_bytes(self._get_size())} of its budget of "
            f"{format_bytes(self._max_bytes)}; restart the server with a larger --record-size"
        )
