import math
import random
from functools import partial

import numpy as np
import pytest

from monotone_games.analysis import Mean, Ratio, certify
from monotone_games.analysis.knobs import CallFailed
from monotone_games.core.errors import InputError

PRECISION_AND_RECALL = {"precision": Ratio(at_least=0.9), "recall": Ratio(at_least=0.5)}


def draw_scored_case(rng):
    score = rng.random()
    return score, rng.random() < min(1, 1.5 * score)


def evaluate_threshold(threshold, case):
    score, label = case
    found = score >= threshold
    return {"precision": label if found else None, "recall": found if label else None}


@pytest.mark.parametrize("seed", range(3))
def test_the_search_finds_the_interval_in_which_two_ratios_hold(seed):
    thresholds = [percent / 100 for percent in range(100)]
    result = certify(
        evaluate_threshold,
        thresholds,
        draw_scored_case,
        constraints=PRECISION_AND_RECALL,
        seed=seed,
    )
    true_positives = 1 / 3 + 0.75 * (4 / 9 - result.setting**2)
    assert true_positives / (1 - result.setting) >= 0.9
    assert true_positives / (2 / 3) >= 0.5
    assert "has precision ≥ 0.9 and recall ≥ 0.5" in result.sentence
    assert result.bound is None


@pytest.mark.parametrize("strategy", ["search", "fixed-sequence", "frugal"])
def test_cases_outside_the_denominator_are_no_evidence(strategy):
    def run(compute_metrics):
        constraints = {"precision": Ratio(at_least=0.9)}
        return certify(
            compute_metrics, [0, 1], range(6000), constraints=constraints, strategy=strategy
        )

    assert run(lambda _, case: None).verdict == "undecided"
    result = run(lambda _, case: case % 5 > 0 if case < 1500 else None)
    assert result.verdict == "unreachable"
    assert "has precision below 0.9" in result.sentence


def test_a_signed_difference_and_other_bounds():
    def compute_metrics(setting, case):
        drop = 1 if case < (0.1, 0.03, 0.03)[setting] else -1 if case > 0.97 else 0
        return {"drop": drop, "latency": (50, 500, 80)[setting], "unconstrained": "ignored"}

    constraints = {
        "drop": Mean(at_most=0.03, bounds=(-1, 1)),
        "latency": Mean(at_most=150, bounds=(0, 1000)),
    }
    result = certify(compute_metrics, range(3), random.Random.random, constraints=constraints)
    assert result.setting == 2
    assert result.trials[-1].metrics["latency"] == pytest.approx(80)


def test_a_constraint_with_two_limits():
    constraints = {"rate": Mean(at_least=0.4, at_most=0.6)}
    result = certify(
        lambda s, u: u < s / 4, range(5), random.Random.random, constraints=constraints
    )
    assert result.setting == 2


@pytest.mark.parametrize(
    ("returned", "message"),
    [
        ({"a": 1}, "lacks 'b'"),
        ({"a": None, "b": 1}, "a=None"),
        ({"a": 1, "b": math.nan}, "b=nan"),
        ({"a": 2, "b": 1}, r"bounds=\(0, 1\)"),
        (True, "not a dict"),
    ],
)
def test_an_unusable_metric_stops_the_run(returned, message):
    constraints = {"a": Mean(at_least=0.9), "b": Ratio(at_least=0.9)}
    with pytest.raises(CallFailed, match=message):
        certify(lambda *_: returned, [1], range(200), constraints=constraints)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "at_least or at_most"),
        ({"at_least": 95}, "at_least"),
        ({"at_least": 1}, "strictly inside"),
        ({"at_most": math.nan}, "at_most"),
        ({"at_most": 0.5, "bounds": (1, 0)}, "bounds"),
        ({"at_most": 0.5, "bounds": (0, math.inf)}, "bounds"),
        ({"at_most": 0.5, "at_least": 0.6}, "below"),
    ],
)
def test_an_unusable_constraint_is_rejected(options, message):
    with pytest.raises(InputError, match=message):
        Mean(**options)


def get_tenant(case):
    return "small" if case % 25 < 2 else "large"


def passes_for_tenant(setting, case):
    return setting == "high" or get_tenant(case) == "large" or case // 25 % 100 >= 18


@pytest.mark.parametrize("strategy", ["search", "fixed-sequence", "frugal"])
@pytest.mark.parametrize("cases", [range(10_000), lambda rng: rng.randrange(10**9)])
def test_group_by_exposes_a_small_group_that_pooling_hides(strategy, cases):
    arguments = passes_for_tenant, ["low", "high"], cases
    assert certify(*arguments, strategy=strategy).setting == "low"
    result = certify(*arguments, strategy=strategy, group_by=get_tenant)
    assert result.setting == "high"
    assert {group.group: group.passed for group in result.groups} == {"small": True, "large": True}
    assert "in each of 2 groups" in result.sentence


def test_a_group_that_fails_is_named():
    result = certify(passes_for_tenant, ["low"], range(10_000), group_by=get_tenant)
    assert "fails more than 5% of cases in group small" in result.sentence


def test_a_group_with_too_few_cases_is_named_with_its_need():
    result = certify(passes_for_tenant, ["high"], range(500), group_by=get_tenant)
    assert (result.verdict, result.calls, result.more_cases) == ("undecided", 0, 19)
    assert "group small has 40 and needs 19 more" in result.sentence
    result = certify(
        lambda _, case: case % 250 > 0 or case > 500, [1], range(1000), group_by=get_tenant
    )
    assert "more cases in group small would certify" in result.sentence


def test_duplicates_in_a_small_group_are_rejected():
    with pytest.raises(InputError, match="99 of 100 cases in group True"):
        certify(lambda *_: True, [1], [*range(2000), *[-1] * 100], group_by=lambda c: c < 0)


def test_missing_group_keys_form_one_group():
    result = certify(lambda *_: True, [1], range(200), group_by=lambda _: np.float64("nan"))
    assert [group.group for group in result.groups] == [None]


@pytest.mark.parametrize("strategy", ["search", "fixed-sequence", "frugal"])
def test_repeats_within_a_denominator_are_rejected(strategy):
    def compute_metrics(setting, case):
        return {"recall": True if case < 0 else None}

    run = partial(
        certify,
        compute_metrics,
        [1, 2],
        constraints={"recall": Ratio(at_least=0.95)},
        strategy=strategy,
    )
    upsampled = [*range(-15, 0)] * 12 + [*range(2000)]  # under a tenth of all cases are repeats
    with pytest.raises(InputError, match="cases tested for recall are repeats"):
        run(upsampled)
    assert run(upsampled, allow_duplicates=True)
    assert run(range(-180, 2000))


def test_an_empty_denominator_is_named():
    result = certify(lambda *_: None, [1], range(200), constraints={"p": Ratio(at_least=0.9)})
    assert result.reason.endswith("setting 1 has an empty denominator for p after 200 cases")
    assert result.more_cases is None


@pytest.mark.parametrize(("kind", "metric"), [(Mean, None), (Ratio, float("nan"))])
def test_a_missing_metric_gets_advice(kind, metric):
    with pytest.raises(CallFailed, match="use a Ratio and return None"):
        certify(lambda *_: metric, [1], range(200), constraints={"p": kind(at_least=0.9)})
