import csv
import dataclasses
import io
import itertools
import math
import operator
import random
import sys
import threading
from collections import Counter, deque
from fractions import Fraction
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

from monotone_games.analysis.knobs import CallFailed, certify
from monotone_games.analysis.knobs.case_sources import SequenceSource
from monotone_games.core.errors import InputError


@pytest.mark.parametrize(
    "value",
    [True, np.True_, 1, np.float32(1.0000001), np.array(1.0), np.array([True]), Fraction(99, 100)],
)
def test_passing_results_of_many_types(value):
    assert certify(lambda s, _: value if s else False, [0, 1], range(500)).setting == 1


@pytest.mark.parametrize("value", [np.False_, np.array([False]), 0.0, 1e-16, -1e-7])
def test_failing_results_of_many_types(value):
    assert certify(lambda *_: value, [0], range(200), epsilon=0.3).verdict == "unreachable"


@pytest.mark.parametrize(
    "value",
    [None, math.nan, np.float32("nan"), 1.01, -0.1, 2, "1", [True], np.ones(2), 1j, {"a": 1}],
)
def test_an_unusable_result_stops_the_run_and_keeps_the_earlier_ones(value):
    cases, calls = [f"query {n}" for n in range(200)], []

    def passes(setting, case):
        calls.append(case)
        return value if len(calls) == 20 else setting == "high"

    with pytest.raises(CallFailed, match="not a bool or a score") as caught:
        certify(passes, ["low", "high"], cases)
    failure = caught.value
    assert f"setting high on cases[{cases.index(calls[-1])}] ({calls[-1]})" in str(failure)
    assert (failure.setting, failure.case, failure.result.calls) == ("high", calls[-1], 20)
    assert [trial.outcome for trial in failure.result.trials] == ["given up", "stopped"]


@pytest.mark.parametrize(
    ("raise_error", "message"),
    [
        (lambda: 1 / 0, "ZeroDivisionError"),
        (lambda: next(iter([])), "StopIteration"),
        (lambda: sys.exit(0), r"called exit\(0\)"),
    ],
)
def test_an_exception_is_named(raise_error, message):
    with pytest.raises(CallFailed, match=f"setting 7 on draw 1 .*{message}") as caught:
        certify(lambda *_: raise_error(), [7], random.Random.random)
    assert caught.value.__cause__ is not None


@pytest.mark.parametrize("strategy", ["leap", "step"])
def test_leap_and_step_reject_scores(strategy):
    with pytest.raises(CallFailed, match="needs bools"):
        certify(lambda *_: 0.99, [1], range(200), strategy=strategy)


@pytest.mark.parametrize("name", ["settings", "cases"])
@pytest.mark.parametrize(
    "values",
    ["cases.txt", b"ab", {1, 2}, {1: 2}, io.StringIO(), itertools.cycle([1]), 5, np.array(5), None],
)
def test_misleading_containers_are_rejected(name, values):
    with pytest.raises(InputError, match=name):
        certify(lambda *_: True, **{"settings": [1], "cases": range(200), name: values})


async def passes_async(setting, case):
    return True


@pytest.mark.parametrize(
    "argument",
    [
        {"settings": []},
        {"settings": itertools.count()},
        {"epsilon": 5},
        {"delta": math.nan},
        {"delta": 0.95},
        {"strategy": "dummy"},
        {"seed": None},
        {"max_calls": 0},
        {"batch_size": 0},
        {"executor": 4},
        {"passes": [1]},
        {"constraints": {"recall": 0.95}},
        {"group_by": "tenant"},
        {"group_by": lambda case: case},
        {"group_by": lambda case: case.tenant},
        {"cost": "latency"},
        {"cost": lambda setting: math.nan},
        {"cost": lambda setting: setting.cost},
    ],
)
def test_a_bad_argument_is_named(argument):
    with pytest.raises(InputError, match=next(iter(argument))):
        certify(**{"passes": lambda *_: True, "settings": [1], "cases": range(2000)} | argument)


def test_a_misspelt_option_and_a_coroutine_function_are_rejected():
    with pytest.raises(TypeError, match="groupby"):
        certify(lambda *_: True, [1], range(200), groupby=len)
    with pytest.raises(InputError, match="certify_async"):
        certify(passes_async, [1], range(200))


def list_read_cases(cases, convert=lambda case: case, settings=(1,)):
    read_cases = []
    certify(lambda _, case: read_cases.append(convert(case)) or True, settings, cases)
    return read_cases


def test_arrays_and_views_are_shuffled_like_lists():
    rows = np.arange(400).reshape(200, 2)
    expected = list_read_cases(range(1, 400, 2))
    assert list_read_cases(rows, lambda row: row[1], settings=np.array([1])) == expected
    assert list_read_cases(csr_array(rows), lambda row: row.toarray().flat[1]) == expected
    assert list_read_cases(dict(rows).values()) == expected


def test_tables_give_their_rows_whatever_their_index():
    table = pd.DataFrame({"id": range(2**60, 2**60 + 200), "x": 0.5}, index=range(200, 0, -1))
    expected = list_read_cases(range(2**60, 2**60 + 200))
    assert list_read_cases(table, lambda row: row["id"]) == list_read_cases(table["id"]) == expected
    result = certify(lambda row, _: row.id > 2**60, table[:3], range(200))
    assert result.certificate()["setting"] == {"id": 2**60 + 1, "x": 0.5}


@pytest.mark.parametrize("dtype", ["float", "Int64"])
def test_missing_group_keys_form_one_group(dtype):
    table = pd.DataFrame({"id": range(200), "tenant": pd.array([1, None] * 100, dtype)})
    result = certify(lambda *_: True, [1], table, group_by=lambda row: row.tenant)
    assert {group.group for group in result.groups} == {1, None}


def test_a_huge_sequence_is_not_copied():
    assert max(list_read_cases(range(10**15))) > 10**14


def test_every_order_is_equally_likely():
    sources = (SequenceSource("abc", 3, seed) for seed in range(3000))
    orders = Counter("".join(map(source.get_case, range(3))) for source in sources)
    assert len(orders) == 6
    assert all(430 < count < 570 for count in orders.values())


@pytest.mark.parametrize(
    "wrap",
    [
        lambda texts: pd.DataFrame({"text": texts}).itertuples(index=False),
        lambda texts: zip(pd.Series(texts), pd.Series(texts), strict=True),
        lambda texts: ([text] for text in texts),
        lambda texts: map(str.split, texts),
        csv.reader,
    ],
)
def test_sorted_data_behind_an_iterator_is_shuffled(wrap):
    cases = wrap([str(number) for number in range(10_000)])
    result = certify(lambda s, case: int(case[0]) < s, [2000, 5000, 9800, 10_000], cases)
    assert (result.setting, result.cases) == (9800, 10_000)


def test_an_endless_iterator_is_rejected_with_the_alternative():
    with pytest.raises(InputError, match="lambda rng"):
        certify(lambda *_: True, [1], itertools.count())


def test_the_seed_fixes_the_draws_of_an_endless_source():
    def draw_first_case(seed):
        cases = []
        certify(lambda _, case: cases.append(case) or True, [1], random.Random.random, seed=seed)
        return cases[0]

    assert draw_first_case(1) == draw_first_case(1) != draw_first_case(2)


@dataclasses.dataclass
class Query:
    terms: list


class PlainQuery:
    def __init__(self, number):
        self.number = number


@pytest.mark.parametrize(
    "convert",
    [
        list,
        lambda numbers: np.array([numbers, numbers]).T,
        lambda numbers: csr_array(np.array([numbers, numbers]).T),
        lambda numbers: [{"terms": [n], "weight": float("nan")} for n in numbers],
        lambda numbers: [[n] * 100 for n in numbers],
        lambda numbers: [Query([n]) for n in numbers],
        lambda numbers: map(PlainQuery, numbers),
        lambda numbers: [deque([n]) for n in numbers],
        lambda numbers: [io.BytesIO(bytes([n])) for n in numbers],
        lambda numbers: [{"check": partial(pow, n)} for n in numbers],
        lambda numbers: [lambda n=n: n for n in numbers],
        lambda numbers: map(lambda n: lambda: n, numbers),
        lambda numbers: [PlainQuery(n).__init__ for n in numbers],
        lambda numbers: [[n].append for n in numbers],
        lambda numbers: [(n, threading.Lock(), (x for x in ()), len) for n in numbers],
        lambda numbers: pd.DataFrame({"n": numbers, "text": "a"}),
        lambda numbers: pd.DataFrame({"n": numbers}).itertuples(),
        lambda numbers: pd.DataFrame({"n": numbers}).iterrows(),
    ],
)
def test_repeated_cases_are_rejected_with_their_count(convert):
    repeated = list(range(100)) * 3
    with pytest.raises(InputError, match=r"200 of 300 cases are repeats.*allow_duplicates"):
        certify(lambda *_: True, [1], convert(repeated))
    assert certify(lambda *_: True, [1], convert(repeated), allow_duplicates=True)
    assert certify(lambda *_: True, [1], convert([*range(90), *range(10)]))


def test_the_error_names_the_fields_that_cannot_be_compared():
    with pytest.raises(InputError, match=r"99 of 100 .* ignored \(generator\)"):
        certify(lambda *_: True, [1], [{"tokens": (x for x in range(n))} for n in range(100)])


@pytest.mark.parametrize("seed", range(5))
def test_an_independent_sampler_may_repeat_some_draws(seed):
    assert certify(operator.gt, range(1, 3001, 3), lambda rng: rng.randrange(2998), seed=seed)


def draw_after_reseeding(rng):
    rng.seed(0)
    return rng.random()


def draw_after_reseeding_numpy(rng):
    np.random.seed(0)
    return np.random.random(3)


@pytest.mark.parametrize("options", [{}, {"batch_size": 64}, {"group_by": lambda case: 0}])
@pytest.mark.parametrize(
    "sampler",
    [
        draw_after_reseeding,
        draw_after_reseeding_numpy,
        lambda rng: {"x": random.Random(0).random()},
        lambda rng: Query([np.random.default_rng(0).random()]),
        lambda rng: random.Random(0),
        lambda rng: np.random.default_rng(0),
    ],
)
def test_a_sampler_that_reseeds_is_rejected_at_its_third_draw(sampler, options):
    def passes(setting, case):
        return [True] * len(case) if "batch_size" in options else True

    with pytest.raises(InputError, match=r"^1 of 3 pairs .* repeats.*reseeds.*allow_duplicates"):
        certify(passes, [1, 2], sampler, **options)


@pytest.mark.parametrize("strategy", ["search", "fixed-sequence", "frugal", "leap", "step"])
@pytest.mark.parametrize(("period", "counts"), [(3, "1 of 5"), (40, "5 of 46")])
def test_a_sampler_that_cycles_is_rejected(strategy, period, counts):
    cases = itertools.cycle(range(period))
    with pytest.raises(InputError, match=f"^{counts} pairs .* repeats.*cycles"):
        certify(lambda *_: True, [1, 2], lambda rng: next(cases), strategy=strategy)


def test_a_sampler_that_refills_one_buffer_is_rejected():
    buffer = np.zeros(1)

    def refill_buffer(rng):
        buffer[0] = rng.random()
        return {"features": buffer}

    with pytest.raises(InputError, match=r"tested draws are repeats.*modified later"):
        certify(lambda *_: True, [1, 2], refill_buffer, strategy="fixed-sequence")


def test_a_sampler_of_a_small_population_needs_allow_duplicates():
    arguments = lambda s, case: case < s, [25, 50], lambda rng: rng.randrange(50)
    with pytest.raises(InputError, match="small population, pass allow_duplicates=True"):
        certify(*arguments)
    assert certify(*arguments, allow_duplicates=True).setting == 50


@pytest.mark.parametrize(
    "sampler",
    [
        lambda rng: rng.randrange(20_000),
        lambda rng, generator=np.random.default_rng(0): generator.random(3),  # noqa: B008
        lambda rng: np.random.default_rng(rng.getrandbits(64)),
        lambda rng: random.Random(rng.random()),
        lambda rng: object(),
    ],
)
def test_a_sampler_with_few_repeats_is_accepted(sampler):
    assert certify(lambda *_: True, [1], sampler, epsilon=0.01)
