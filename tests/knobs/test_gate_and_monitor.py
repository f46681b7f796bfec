import random

import pytest

from monotone_games.analysis import Mean, Ratio, RiskMonitor, assert_risk
from monotone_games.core.errors import InputError


@pytest.mark.parametrize(("case_count", "max_calls"), [(299, 299), (400, 299), (10_000, 306)])
def test_a_gate_without_failures_takes_about_the_minimum(case_count, max_calls):
    assert 299 <= assert_risk(lambda _: True, range(case_count), at_most=0.01).calls <= max_calls


def test_a_gate_survives_a_few_failures():
    for seed in range(5):
        assert assert_risk(lambda case: case >= 0.003, random.Random.random, 0.01, seed=seed)


@pytest.mark.parametrize("case_count", [1, 2, 10, 1000])
@pytest.mark.parametrize("at_most", [0.01, 0.3])
def test_a_function_that_always_fails_is_reported_as_failing(case_count, at_most):
    def is_correct(case):
        return False

    with pytest.raises(AssertionError, match=r"is_correct failed (\d+) of \1 cases?\. .* above"):
        assert_risk(is_correct, range(case_count), at_most)


@pytest.mark.parametrize("case_count", [0, 298])
def test_too_few_cases_fail_the_gate(case_count):
    with pytest.raises(AssertionError, match=f"not certified.* add {299 - case_count} or more"):
        assert_risk(lambda _: True, range(case_count), at_most=0.01)


def test_a_gate_names_failed_cases():
    with pytest.raises(AssertionError, match=r"See cases\[7\] \(query 7\)\.$"):
        assert_risk(lambda case: case != "query 7", [f"query {n}" for n in range(300)])


def test_a_gate_names_the_group_that_is_above_the_limit():
    with pytest.raises(AssertionError, match=r"risk in group True, 1\.67%, is above the limit"):
        assert_risk(lambda case: case >= 5, range(3000), group_by=lambda case: case < 300)


def test_a_gate_takes_constraints_and_batches():
    options = {"constraints": {"recall": Mean(at_least=0.9)}, "batch_size": 50}
    assert assert_risk(lambda batch: [{"recall": 0.95}] * len(batch), range(300), **options)
    with pytest.raises(AssertionError, match="recall below"):
        assert_risk(lambda batch: [{"recall": 0.5}] * len(batch), range(300), **options)


@pytest.mark.parametrize("seed", range(5))
def test_a_long_healthy_period_does_not_hide_a_change(seed):
    rng, monitor = random.Random(seed), RiskMonitor(epsilon=0.05)
    assert not monitor.add_outcomes(rng.random() >= 0.025 for _ in range(5000))
    assert monitor.add_outcomes(rng.random() >= 0.15 for _ in range(500))
    alarm_count = monitor.alarm_count
    assert monitor.add_outcomes([True] * 1000)
    assert (monitor.alarm_count, monitor.count) == (alarm_count, 6500)


def test_a_small_rise_of_steady_scores_is_detected():
    monitor = RiskMonitor(epsilon=0.05)
    assert not monitor.add_outcomes([0.95] * 1000)
    assert monitor.add_outcomes([0.94] * 150)


def test_the_monitor_names_the_constraint_that_failed():
    constraints = {"recall": Mean(at_least=0.9), "precision": Ratio(at_least=0.9)}
    monitor = RiskMonitor(constraints=constraints)
    assert not monitor.add_outcomes([{"recall": 1, "precision": None}] * 100)
    assert monitor.add_outcomes([{"recall": 1, "precision": 0}] * 20)
    assert monitor.alarm_metric == "precision"


def test_the_monitor_rejects_unusable_input():
    with pytest.raises(InputError, match="outcome"):
        RiskMonitor().add_outcome(None)
    with pytest.raises(InputError, match="delta"):
        RiskMonitor(delta=0.95)
