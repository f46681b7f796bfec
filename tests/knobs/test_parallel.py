import asyncio
import itertools
import operator
import random
import signal
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np
import pytest

from monotone_games.analysis.knobs import CallFailed, certify, certify_async

STRATEGIES = ["search", "fixed-sequence", "frugal", "leap", "step"]
RISKS = 0.6, 0.3, 0.15, 0.02, 0


def create_counter():
    """An endless source of 0, 1, 2, …"""
    return partial(next, itertools.count())


@pytest.fixture
def threads():
    with ThreadPoolExecutor(6) as executor:
        yield executor


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("is_endless", [False, True])
def test_calls_out_of_order_give_the_serial_result(
    threads, create_knob, create_cases, strategy, is_endless
):
    cases = random.Random.random if is_endless else create_cases(300)
    run = partial(certify, settings=range(5), cases=cases, epsilon=0.1, strategy=strategy)
    expected, calls = run(knob := create_knob(*RISKS)), []
    serial_calls = set(knob.calls)

    def passes(setting, case):
        calls.append((setting, case))
        if (setting, case) not in serial_calls:
            raise RuntimeError("a serial run never makes this call")
        time.sleep(0.001 if case < RISKS[setting] else 0)  # failures finish last
        return case >= RISKS[setting]

    result = run(passes, executor=threads)
    threads.shutdown()
    assert result == expected
    assert result.calls == len(calls) == len(set(calls))


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("batch_size", [1, 7, 256])
@pytest.mark.parametrize("is_parallel", [False, True])
def test_batches_give_the_serial_result(threads, create_cases, strategy, batch_size, is_parallel):
    run = partial(certify, settings=range(5), cases=create_cases(500), strategy=strategy)
    sizes = []

    def pass_batch(setting, batch):
        sizes.append(len(batch))
        return np.array(batch) >= RISKS[setting]

    result = run(pass_batch, batch_size=batch_size, executor=threads if is_parallel else None)
    threads.shutdown()
    assert result == run(lambda setting, case: case >= RISKS[setting])
    assert result.calls == sum(sizes)
    assert min(batch_size, 32) <= max(sizes) <= batch_size


def test_batches_stay_within_max_calls():
    result = certify(
        lambda _, batch: [0.95] * len(batch), [1], range(999), batch_size=64, max_calls=100
    )
    assert (result.verdict, result.calls) == ("undecided", 100)


@pytest.mark.parametrize(("returned", "message"), [([True], "1 results for 32"), (True, "no list")])
def test_a_batch_needs_a_result_for_each_case(returned, message):
    with pytest.raises(CallFailed, match=f"31 other cases of its batch.*{message}"):
        certify(lambda *_: returned, [1], range(200), batch_size=32)


def test_calls_overlap_but_none_outlasts_a_certificate(threads):
    barrier, calls = threading.Barrier(6, timeout=60), []

    def passes(setting, case):
        calls.append(case)
        if case < 6:
            barrier.wait()
        return True

    result = certify(passes, [1], create_counter(), executor=threads)
    threads.shutdown()
    assert result.trials[0].cases == len(calls)


def test_every_thread_takes_a_slow_call_after_many_fast_ones(threads):
    barrier = threading.Barrier(6, timeout=60)

    def passes(setting, case):
        if 200 <= case < 206:
            barrier.wait()
        return True

    assert certify(passes, [1], create_counter(), epsilon=0.01, executor=threads)


def test_slow_calls_are_submitted_at_most_twice_the_workers_ahead():
    drawn, gaps = [], []

    def draw_case(rng):
        drawn.append(len(drawn))
        return drawn[-1]

    def passes(setting, case):
        time.sleep(0.001)
        gaps.append(len(drawn) - case)
        return True

    with ThreadPoolExecutor(2) as executor:
        assert certify(passes, [1], draw_case, epsilon=0.02, executor=executor)
    assert max(gaps) <= 4


def test_other_tasks_run_on_the_executor_during_a_test():
    other_tasks, was_done = [], []

    def passes(setting, case):
        if not other_tasks:
            other_tasks.append(executor.submit(int))
        was_done.append(other_tasks[0].done())
        time.sleep(0.002)
        return True

    with ThreadPoolExecutor(1) as executor:
        assert certify(passes, [1], range(500), executor=executor, workers=4)
    assert all(was_done[14:])


@pytest.mark.parametrize("cancel_futures", [False, True])
def test_an_executor_that_is_shut_down_stops_the_run(cancel_futures):
    def passes(setting, case):
        if case == 10:
            executor.shutdown(wait=False, cancel_futures=cancel_futures)
        return True

    with ThreadPoolExecutor(1) as executor, pytest.raises(CallFailed, match=r"shutdown|Cancelled"):
        certify(passes, [1], create_counter(), executor=executor, workers=4)


def test_a_broken_thread_pool_stops_the_run():
    executor = ThreadPoolExecutor(2, initializer=lambda: 1 / 0)
    with executor, pytest.raises(CallFailed, match="BrokenThreadPool"):
        certify(lambda *_: True, [1], range(500), executor=executor)


def test_the_first_error_in_serial_order_is_reported(threads):
    later_call_failed = threading.Event()

    def passes(setting, case):
        if case == 3:
            later_call_failed.wait(60)
        if case == 5:
            later_call_failed.set()
        return 1 / (case not in (3, 5))

    with pytest.raises(CallFailed) as caught:
        certify(passes, [1], create_counter(), executor=threads)
    assert (caught.value.case, caught.value.result.trials[0].cases) == (3, 3)


def test_a_draw_that_raises_stops_only_a_run_that_reaches_it(threads):
    def generate_cases():
        yield from range(4)
        raise OSError("no more")

    def run(passed):
        return certify(lambda *_: passed, [1], partial(next, generate_cases()), executor=threads)

    assert run(False).verdict == "unreachable"
    with pytest.raises(CallFailed, match="draw 5: OSError: no more"):
        run(True)


def test_processes_give_the_serial_result(create_cases):
    arguments = operator.gt, [0.5, 0.8, 1], create_cases(200)
    with ProcessPoolExecutor(2, get_context("spawn")) as executor:
        assert certify(*arguments, executor=executor) == certify(*arguments)


def test_dask_gives_the_serial_result_and_makes_every_call(create_cases, tmp_path):
    distributed = pytest.importorskip("distributed")
    log = tmp_path / "calls"

    def log_call(setting, case):
        with log.open("a") as file:
            file.write(".")
        return case == (len, "abc")  # which Dask would take for a task

    with distributed.Client(processes=False, threads_per_worker=2, dashboard_address=None) as dask:
        arguments = operator.gt, [0.2, 1], create_cases(100), 0.3
        assert certify(*arguments, executor=dask) == certify(*arguments)
        options = {"allow_duplicates": True, "executor": dask.get_executor()}
        result = certify(log_call, [1], [(len, "abc")] * 50, 0.3, **options)
    assert result.verdict == "certified"
    assert len(log.read_text()) == result.calls


async def test_async_calls_are_bounded_counted_and_give_the_serial_result(create_cases):
    running, peaks, cases = set(), [], create_cases(500)

    async def passes(setting, case):
        running.add((setting, case))
        peaks.append(len(running))
        try:
            for _ in range(5 if case < RISKS[setting] else 1):
                await asyncio.sleep(0)
        finally:
            running.remove((setting, case))
        return case >= RISKS[setting]

    result = await certify_async(passes, range(5), cases, concurrency=4)
    assert result == certify(lambda setting, case: case >= RISKS[setting], range(5), cases)
    assert (max(peaks), len(peaks), running) == (4, result.calls, set())


async def test_async_batches_and_errors():
    async def pass_batch(setting, batch):
        return [1 / setting == 1] * len(batch)

    assert await certify_async(pass_batch, [2, 1], range(500), batch_size=16)
    with pytest.raises(CallFailed, match="ZeroDivisionError"):
        await certify_async(pass_batch, [0], range(500), batch_size=16)


async def test_cancelling_an_async_run_cancels_its_calls():
    started, tasks_before = asyncio.Event(), asyncio.all_tasks()

    async def wait_forever(setting, case):
        started.set()
        await asyncio.Future()

    run = asyncio.create_task(certify_async(wait_forever, [1], range(500)))
    await started.wait()
    run.cancel()
    with pytest.raises(asyncio.CancelledError):
        await run
    assert asyncio.all_tasks() == tasks_before


def test_a_signal_delivered_to_a_worker_thread_interrupts_the_run():
    released, timed_out = threading.Event(), threading.Event()

    def passes(setting, case):
        time.sleep(0.05)  # the main thread is then blocked on this call
        signal.raise_signal(signal.SIGINT)
        if not released.wait(20):
            timed_out.set()

    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with ThreadPoolExecutor(1) as executor:
            with pytest.raises(KeyboardInterrupt):
                certify(passes, [1], range(200), executor=executor)
            released.set()
    finally:
        signal.signal(signal.SIGINT, previous_handler)
    assert not timed_out.is_set()
