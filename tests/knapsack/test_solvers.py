import csv
import hashlib
import itertools
import json
import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from ortools.algorithms.python import knapsack_solver

from monotone_games.core.errors import InputError
from monotone_games.core.knapsack import (
    CLASSES,
    MAX_SUM,
    Instance,
    Unsolved,
    exact,
    parse_class,
    read_instances,
    rounding,
    sahni,
    sahni_k,
    solver,
    time_limit,
    upper_bound,
)
from monotone_games.core.knapsack.kernels.exact import search_exact
from monotone_games.core.knapsack.kernels.state import ORDER, get_row
from monotone_games.core.knapsack.kernels.upper_bounds import ITEM_BOUND, tighten_bounds
from monotone_games.core.knapsack.workspace import Workspace

REFERENCE_PATH = Path(__file__).parent.parent / "reference" / "sahni.jsonl"
shared_fixtures = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@st.composite
def small_instances(draw):
    numbers = draw(
        st.sampled_from([4, 30, MAX_SUM // 9]).map(lambda maximum: st.integers(0, maximum))
    )
    items = draw(st.lists(st.tuples(numbers, numbers), max_size=9))
    weights, profits = [w for w, _ in items], [p for _, p in items]
    return Instance(weights, profits, draw(st.integers(0, sum(weights) + 1)))


def scale_to_limit(numbers, rng):
    """Nearly the same proportions, with a sum just under the limit."""
    factor = MAX_SUM // (sum(numbers) + len(numbers))
    noise = rng.choice([0, 2, factor])
    return [number * factor + rng.randint(0, noise) for number in numbers]


def generate_instances(count, items, ranges, scaled_columns=(), seed=0):
    """Of all classes, at any capacity. Half have their `scaled_columns` near MAX_SUM."""
    rng = random.Random(seed)
    for index in range(count):
        name, n, r = rng.choice(CLASSES), rng.randint(*items), rng.choice(ranges)
        generated = parse_class(f"{name}:{n}:{r}").draw(seed, index)
        columns = {"weights": list(generated.weights), "profits": list(generated.profits)}
        if name == "similar-weights":
            columns["weights"] = [w - 99 * r for w in generated.weights]
        if rng.random() < 0.3:
            rng.choice(list(columns.values()))[rng.randrange(n)] = rng.choice([0, 1, r])
        for column in scaled_columns:
            if rng.random() < 0.5:
                columns[column] = scale_to_limit(columns[column], rng)
        weights = columns["weights"]
        subset_weight = sum(w for w in weights if rng.random() < 0.5)
        yield Instance(
            **columns, capacity=rng.choice([subset_weight, rng.randint(0, sum(weights))])
        )


@shared_fixtures
@given(small_instances())
def test_all_solvers_agree_with_their_reference_versions(reference, slice_sizes, instance):
    n, optimum = len(instance.weights), reference.solve_by_enumeration(instance)
    assert reference.compute_value(instance, exact(instance)) == optimum <= upper_bound(instance)
    values = [
        reference.compute_value(instance, sahni(instance, strength)) for strength in range(n + 1)
    ]
    assert values == reference.compute_sahni_values(instance, n)
    assert sahni_k(instance) == values.index(optimum)
    values = [
        reference.compute_value(instance, rounding(instance, strength)) for strength in range(n + 2)
    ]
    assert values == sorted(values)
    assert values[n] == optimum


def test_sahni_matches_the_reference(reference):
    lines = REFERENCE_PATH.read_text().splitlines()
    for case, instance in zip(map(json.loads, lines), read_instances(REFERENCE_PATH), strict=True):
        for strength, value in enumerate(case["values"]):
            assert reference.compute_value(instance, sahni(instance, strength)) == value
        assert reference.compute_value(instance, exact(instance)) == case["optimum"]


def test_sahni_matches_the_textbook_on_every_class(reference, slice_sizes):
    for instance in generate_instances(
        250, (8, 14), [10, 1000], scaled_columns=["weights", "profits"]
    ):
        values = [
            reference.compute_value(instance, sahni(instance, strength)) for strength in range(5)
        ]
        assert values == reference.compute_sahni_values(instance, 4), instance
        k = sahni_k(instance)
        optimum = reference.compute_value(instance, exact(instance))
        assert [value == optimum for value in values] == [strength >= k for strength in range(5)]


def test_greedy_takes_weightless_items_first_and_equal_ratios_by_index():
    assert sahni(Instance([2, 3, 0, 2], [4, 6, 0, 4], 4), 0) == (0, 2, 3)
    assert sahni(Instance([3, 2, 2], [6, 4, 4], 4), 0) == (0,)


def test_greedy_distinguishes_ratios_that_are_equal_as_floats():
    big = 10**18
    assert sahni(Instance([big + 1, big], [big + 2, big + 1], big + 1), 0) == (1,)


def test_rounding_is_the_best_of_the_rounded_optima(reference):
    correlated = [parse_class("weakly-correlated:9").draw(0, index) for index in range(100)]
    for instance in *generate_instances(60, (6, 8), [1000]), *correlated:
        solutions, n = (
            [solution for solution, _ in reference.list_solutions(instance)],
            len(instance.weights),
        )
        largest = (
            max((instance.profits[i] for solution in solutions for i in solution), default=0) or 1
        )
        least = most = 0  # ties among the rounded optima leave a range
        for strength in range(n):
            rounded = [p // Fraction(largest, n * (strength + 1)) for p in instance.profits]
            scores = [sum(rounded[i] for i in solution) for solution in solutions]
            maximum = max(scores)
            tied = [
                instance.value(s)
                for s, score in zip(solutions, scores, strict=True)
                if score == maximum
            ]
            least, most = max(least, min(tied)), max(most, *tied)
            value = reference.compute_value(instance, rounding(instance, strength))
            assert least <= value <= most
            least = value


def test_exact_matches_bellman(reference, slice_sizes):
    for instance in generate_instances(
        1000, (10, 150), [3, 20, 150], scaled_columns=["profits"], seed=1
    ):
        assert reference.compute_value(instance, exact(instance)) == reference.solve_by_bellman(
            instance
        ), instance


def test_exact_matches_bellman_on_dense_subset_sums(reference, slice_sizes):
    """With few distinct weights the unsorted attempt often fails, and the search starts again."""
    rng = random.Random(0)
    for _ in range(200):
        choices = [rng.randint(0, 150) for _ in range(rng.choice([2, 3, 100]))]
        weights = rng.choices(choices, k=150)
        instance = Instance(weights, weights, rng.randint(0, sum(weights)))
        value = reference.compute_value(instance, exact(instance))
        assert value == reference.solve_by_bellman(instance), instance


def test_exact_matches_brute_force_near_the_limit_of_63_bits(reference, slice_sizes):
    for instance in generate_instances(1000, (2, 10), [5, 10**10], ["weights", "profits"], seed=2):
        assert reference.compute_value(instance, exact(instance)) == reference.solve_by_enumeration(
            instance
        ), instance


def test_partial_and_full_sorting_reach_the_same_optimum(reference, slice_sizes):
    """From a strength of n, `sahni` is the exact search with every item sorted."""
    for instance in generate_instances(200, (60, 1500), [10, 300], seed=8):
        solutions = exact(instance), sahni(instance, instance.item_count)
        assert len({reference.compute_value(instance, items) for items in solutions}) == 1


def test_exact_matches_or_tools(reference):
    solver_type = knapsack_solver.SolverType.KNAPSACK_MULTIDIMENSION_BRANCH_AND_BOUND_SOLVER
    for instance in generate_instances(2000, (5, 18), [100, 10**4, 10**7], seed=3):
        peer = knapsack_solver.KnapsackSolver(solver_type, "")
        peer.init(instance.profits, [instance.weights], [instance.capacity])
        assert reference.compute_value(instance, exact(instance)) == peer.solve(), instance


def test_exact_recovers_its_solution_after_hundreds_of_steps(reference):
    for name in CLASSES:
        instance = parse_class(f"{name}:600:60").draw(4, 0)
        if instance.capacity < 10**5:
            assert reference.compute_value(instance, exact(instance)) == reference.solve_by_bellman(
                instance
            ), name


@pytest.mark.parametrize("sorts_all", [0, 1])
def test_tightened_bounds_hold(reference, sorts_all):
    """Calls the kernels uncompiled, since a search tightens its bounds only once it is long."""
    tighter_count = 0
    for instance in generate_instances(500, (3, 8), [10, 1000], ["weights", "profits"], seed=5):
        workspace, packed = Workspace(instance.item_count), np.frombuffer(instance.packed, np.int64)
        state = workspace.state
        if search_exact(state, packed.ctypes.data, instance.item_count, 0, sorts_all) >= 0:
            continue
        prefix = set(workspace.get_solution())
        candidates = set(get_row(state, ORDER)[: state.item_count].tolist())
        tighten_bounds(state)
        tighter_count += state.upper_bound + state.free_profit < upper_bound(instance)
        for solution, _ in reference.list_solutions(instance):
            changed = list((set(solution) ^ prefix) & candidates) if state.has_item_bounds else []
            bound = min([state.upper_bound, *get_row(state, ITEM_BOUND)[changed].tolist()])
            assert instance.value(solution) <= max(bound, state.best_profit) + state.free_profit, (
                instance
            )
    assert tighter_count > 100


def test_sahni_and_rounding_return_the_released_solutions():
    """The digest is from 0.1.0, so a seed's transcript stays the same on these sizes."""
    solutions = []
    for name, (item_count, draw_count) in itertools.product(CLASSES, [(12, 20), (40, 20), (70, 5)]):
        for index in range(draw_count):
            instance = parse_class(f"{name}:{item_count}").draw(7, index)
            solutions += [sahni(instance, strength) for strength in (0, 1, 2, 3, 5, item_count)]
            solutions.append(rounding(instance, 2))
    for name, index in itertools.product(CLASSES, range(3)):
        solutions.append(sahni(parse_class(f"{name}:1000").draw(7, index), 1000))
    assert hashlib.sha256(repr(solutions).encode()).hexdigest()[:16] == "62ef06d13eebd8bb"


def test_published_optima(public_data, reference):
    with (public_data / "optima.csv").open() as table:
        rows = list(csv.DictReader(table))
    files = {path: read_instances(public_data / path) for path in {row["path"] for row in rows}}
    assert len(read_instances(public_data)) == len(rows) == sum(map(len, files.values()))
    for row in rows:
        instance, optimum = files[row["path"]][int(row["index"])], Decimal(row["optimum"])
        assert len(instance.weights) == int(row["n"])
        assert instance.unscaled.capacity == Decimal(row["capacity"])
        bound = None
        try:
            with time_limit(0.3 if row["path"].startswith("jooken") else 60):
                solution = exact(instance)
        except Unsolved as error:
            solution, bound = error.items, error.bound
        reference.compute_value(instance, solution)
        assert instance.value(solution) <= optimum <= (bound or instance.value(solution)), row
        assert bound is None or row["path"].startswith("jooken")


def test_sahni_rises_to_the_optimum_of_a_real_pool(public_data):
    strengths = []
    for instance in read_instances(public_data / "pisinger_csv" / "knapPI_1_50_1000.csv"):
        values = [instance.value(sahni(instance, strength)) for strength in range(51)]
        assert values == sorted(values)
        strengths.append(sahni_k(instance))
        assert values.index(values[-1]) == strengths[-1]
    assert max(strengths) == 17


def test_threads_get_the_same_solutions():
    instances = list(generate_instances(100, (20, 60), [1000], seed=6))
    jobs = list(itertools.product(map(solver, ["exact", "sahni:3", "rounding:2"]), instances))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda job: job[0](job[1]), jobs)) == [solve(i) for solve, i in jobs]


def test_solvers_by_name():
    instance = Instance([1, 5, 5], [2, 6, 6], 10)
    assert solver("sahni:0")(instance) == (0, 1)
    assert pickle.loads(pickle.dumps(solver(" Sahni:2")))(instance) == (1, 2)
    assert solver("exact")(instance) == solver("rounding:999999999999")(instance) == (1, 2)


@pytest.mark.parametrize("spec", ["", "greedy", "sahni", "sahni:-1", "sahni:1.5", "exact:2"])
def test_an_unknown_solver_error_lists_the_choices(spec):
    with pytest.raises(InputError, match="exact, sahni:G or rounding:G"):
        solver(spec)


@pytest.mark.parametrize("solve", [sahni, rounding])
@pytest.mark.parametrize("strength", [-1, 1.5, "2", None])
def test_a_strength_is_a_nonnegative_integer(solve, strength):
    with pytest.raises(InputError, match="strength must be an integer of at least 0"):
        solve(Instance([1], [1], 1), strength)
