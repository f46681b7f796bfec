"""`certify` and `certify_async`."""

import inspect
from typing import Any, Unpack
lazy from concurrent.futures import ThreadPoolExecutor

from ...core.errors import InputError
from .backends import AsyncBackend, Backend, ExecutorBackend, Function
from .certification import Certification, Options, run_without_event_loop, validate_integer
from .result import Result
from .thread_backend import ThreadBackend


def create_backend(function: Function, executor: Any, workers: int | None) -> Backend:
    if inspect.iscoroutinefunction(function):
        raise InputError("the function is a coroutine function; use certify_async")
    workers = None if workers is None else validate_integer("workers", workers, 1)
    if executor is None:
        return Backend()
    if type(executor) is ThreadPoolExecutor:  # a subclass may wrap or serialize each task
        return ThreadBackend(executor, workers, function)
    return ExecutorBackend(executor, workers, function)


def certify(
    passes: Function,
    settings: Any,
    cases: Any,
    epsilon: float = 0.05,
    delta: float = 0.05,
    *,
    executor: Any = None,
    workers: int | None = None,
    **options: Unpack[Options],
) -> Result:
    """Finds a cheap setting that fails at most `epsilon` of cases, with confidence 1 − `delta`.

    Args:
        passes: `passes(setting, case)` returns a bool, or a score in [0, 1] whose mean is to be at
            least 1 − epsilon. With `constraints` it returns a dict of metrics. NumPy's types count
            too, and a value up to 1e-5 outside its range is clipped.
        settings: Any values, cheapest first unless `cost` is given. No monotonicity is assumed.
        cases: An iterable, which is read to its end and shuffled, or a function that draws one
            independent case with the `random.Random` that it is given.
        delta: The probability of a false certificate, at most 0.5.
        constraints: A `Mean` or a `Ratio` for each metric. They replace `epsilon`.
        group_by: A function of a case. The requirements must then hold in every group.
        cost: A function of a setting, or "time" to measure each setting's time for a call. That
            takes six cases, and cannot separate times that differ by less than the noise.
        strategy: "search" (the default) makes few calls, and "fixed-sequence" needs few cases.
            "frugal", "leap" and "step" try the settings in order. A journal keeps its strategy.
        seed: Shuffles or draws the cases.
        allow_duplicates: Declares that repeated cases are independent draws.
        max_calls: Ends the run after this many calls, not counting those that check a journal.
            The default is 100/ε for each setting and group, at least 500/ε for each group, and
            ten times that with a `Ratio`; an ε above 0.05 counts as 0.05. "fixed-sequence" has
            no default.
        batch_size: `passes` takes a list of at most this many cases, and returns a list.
        executor: A `concurrent.futures` executor or a Dask client. The result is the serial one.
            Up to twice as many calls are submitted as there are workers, or up to 64 on a
            thread pool while calls take under 0.1 ms. When the run leaves a setting, those that
            have not started are cancelled (except on Dask), and the others run to their end with
            their exceptions ignored. A call that hangs keeps its worker, and one that breaks a
            process pool stops the run.
        workers: How many calls the executor runs at once, if it does not report that.
        journal: A file that records each finished call, from which the same run resumes.
        trust_journal: Resumes without repeating the journaled calls that the verdict rests on.
            A function with random results needs it.
        progress: Shows the run's state on standard error. True by default: a live line in a
            terminal, and elsewhere a line every 10 seconds.

    Raises:
        CallFailed: A call raised, or returned an unusable result.
        InputError: An argument is unusable, too many cases are repeats, or the journal is stale
            or another run's.
    """
    backend = create_backend(passes, executor, workers)
    certification = Certification(passes, settings, cases, epsilon, delta, backend, **options)
    return run_without_event_loop(certification.run())


async def certify_async(
    passes: Function,
    settings: Any,
    cases: Any,
    epsilon: float = 0.05,
    delta: float = 0.05,
    *,
    concurrency: int = 8,
    **options: Unpack[Options],
) -> Result:
    """`certify` for a coroutine function, with at most `concurrency` calls running at once."""
    backend = AsyncBackend(validate_integer("concurrency", concurrency, 1))
    return await Certification(passes, settings, cases, epsilon, delta, backend, **options).run()
