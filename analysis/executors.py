"""Executors for a study's tasks: this process, a process pool, or a Dask cluster."""

import importlib.util
import multiprocessing
import os
import pickle
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, ProcessPoolExecutor
from contextlib import contextmanager

lazy from distributed import Client, KilledWorker
lazy from distributed.comm import get_address_host_port

from ..core.errors import InputError, MonotoneError
from ..core.formatting import escape_text
from ..core.processes import ProcessGroup

type ProgressCallback = Callable[[int, int], None]
"""Receives the completed count and the total count."""


def map_tasks[Task, Result](
    function: Callable[[Task], Result], tasks: Iterable[Task], executor: Executor | None
) -> Iterator[Result]:
    """The results in the order of `tasks`. Without an executor, they run in this process."""
    if isinstance(executor, ProcessPoolExecutor):
        try:
            pickle.dumps(function)  # a failure in the pool's own thread would hang its shutdown
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise InputError(
                f"a process pool needs functions defined at a module's top level: {error}"
            ) from None
    return executor.map(function, tasks) if executor else map(function, tasks)


@contextmanager
def create_process_pool(worker_count: int | None = None) -> Iterator[Executor | None]:
    """One process for each core by default, or None for one worker.

    The workers and their descendants end with this process. A script needs a `__main__` guard.
    """
    if worker_count is None:
        worker_count = os.process_cpu_count() or 1
    if worker_count < 1:
        raise InputError(f"worker_count must be at least 1; got {worker_count}")
    if worker_count == 1:
        yield None
        return
    # Spawned, because forking while the progress thread runs can deadlock.
    context = multiprocessing.get_context("spawn")
    with (
        ProcessGroup() as group,
        ProcessPoolExecutor(worker_count, context, _join_process_group, (group.id,)) as pool,
    ):
        try:
            yield pool
        except BrokenExecutor as error:
            raise MonotoneError("a worker process died, possibly for lack of memory") from error
        except BaseException:
            # Otherwise the pool's shutdown waits for the remaining tasks. A worker that is still
            # starting is not yet in the group, and could wait for a lock that a killed one held.
            pool.kill_workers()
            raise


def _join_process_group(group_id: int) -> None:
    """Exits if the group was killed while this worker was starting."""
    try:
        os.setpgid(0, group_id)
    except OSError:
        os._exit(1)
    # A killed group can still be joined until its last member is reaped.
    parent = multiprocessing.parent_process()
    if parent and not parent.is_alive():
        os._exit(1)


@contextmanager
def connect_dask(address: str, timeout_seconds: float = 10) -> Iterator[Executor]:
    """The workers of a Dask scheduler. Each needs this package installed."""
    if not importlib.util.find_spec("distributed"):
        raise MonotoneError('a cluster needs Dask: pip install ".[dask]"')
    escaped_address = escape_text(address)
    try:
        get_address_host_port(address)  # a Client that fails on this hangs when it is collected
    except ValueError:
        raise InputError(
            f"the scheduler address must have the form tcp://HOST:8786; got '{escaped_address}'"
        ) from None
    try:
        client = Client(address, timeout=timeout_seconds, set_as_default=False)
    except OSError as error:
        raise MonotoneError(f"cannot connect to a Dask scheduler at {escaped_address}") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=timeout_seconds)
        except TimeoutError:
            raise MonotoneError(f"the Dask scheduler at {escaped_address} has no workers") from None
        # A lambda is pickled by value, so it also runs where this package is missing.
        is_installed = client.run(lambda: bool(importlib.util.find_spec("monotone_games")))
        if workers := [worker for worker in is_installed if not is_installed[worker]]:
            raise MonotoneError(f"monotone-games is not installed on {', '.join(workers)}")
        try:
            yield client.get_executor(pure=False)
        except (KilledWorker, CancelledError) as error:
            raise MonotoneError(
                f"a task failed on the cluster at {escaped_address}: {error}"
            ) from error
