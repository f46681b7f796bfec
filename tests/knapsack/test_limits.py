import itertools
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

from monotone_games.core.errors import InputError, MonotoneError
from monotone_games.core.knapsack import (
    Instance,
    OutOfMemory,
    OutOfTime,
    exact,
    parse_class,
    rounding,
    sahni,
    sahni_k,
    solver,
    time_limit,
    workspace,
)
from monotone_games.core.time_limits import check_time, run_without_time_limit


def create_ticking_clock():
    """A clock that gains a second whenever it is read."""
    return itertools.count().__next__


@pytest.mark.parametrize("spec", ["exact", "sahni:40", "rounding:79"])
def test_a_solver_out_of_time_reports_its_best_solution(spec, intractable_instance, reference):
    with (
        pytest.raises(OutOfTime, match="limit of 5 s") as caught,
        time_limit(5, create_ticking_clock()),
    ):
        solver(spec)(intractable_instance)
    error = pickle.loads(pickle.dumps(caught.value))
    assert isinstance(error, MonotoneError)
    assert (
        0.9 * error.bound
        < reference.compute_value(intractable_instance, error.items)
        < error.bound
        <= intractable_instance.capacity
    )


def test_sahni_k_obeys_the_time_limit(intractable_instance):
    with pytest.raises(OutOfTime), time_limit(5, create_ticking_clock()):
        sahni_k(intractable_instance)


def test_the_bound_is_valid_wherever_a_solve_stops(reference, tiny_slices):
    interruptions = []
    for index, seconds in itertools.product(range(10), range(8)):
        generated = parse_class("circle:60").draw(0, index)
        instance = Instance([0, *generated.weights], [500, *generated.profits], generated.capacity)
        optimum = reference.compute_value(instance, exact(instance))
        for solve in exact, solver("sahni:3"), solver("rounding:3"):
            try:
                with time_limit(seconds, create_ticking_clock()):
                    solve(instance)
            except OutOfTime as error:
                interruptions.append(
                    (reference.compute_value(instance, error.items), optimum, error.bound)
                )
    assert len(interruptions) > 100
    assert all(value <= optimum <= bound for value, optimum, bound in interruptions)


def test_memory_is_limited(intractable_instance, reference, monkeypatch):
    monkeypatch.setattr(workspace, "MAX_MEMORY", 2**22)
    with pytest.raises(OutOfMemory, match="memory limit") as caught:
        exact(intractable_instance)
    assert (
        0 < reference.compute_value(intractable_instance, caught.value.items) < caught.value.bound
    )


def test_sahni_continues_when_its_shortcut_runs_out_of_memory(intractable_instance, monkeypatch):
    expected = intractable_instance.value(sahni(intractable_instance, 4))
    monkeypatch.setattr(workspace, "MAX_MEMORY", 0)
    assert intractable_instance.value(sahni(intractable_instance, 4)) == expected


def test_a_limit_ends_with_its_block_and_stays_in_its_thread():
    instance = parse_class("uncorrelated:12").draw(0, 0)
    with time_limit(0), ThreadPoolExecutor(1) as pool:
        other_thread_solution = pool.submit(rounding, instance, 5).result()
        with pytest.raises(OutOfTime), time_limit(1000):
            rounding(instance, 5)
    assert rounding(instance, 5) == other_thread_solution


def test_loading_counts_against_no_limit():
    now = [0]
    with time_limit(1, lambda: now[0]):
        run_without_time_limit(lambda: now.insert(0, 50))
        check_time()
        now[0] += 1
        with pytest.raises(OutOfTime):
            check_time()


@pytest.mark.parametrize("seconds", [-1, float("nan")])
def test_a_limit_is_not_negative(seconds):
    with pytest.raises(InputError, match="0 seconds or more"):
        time_limit(seconds)
