"""Seeded simulations of each mode on its worst case: settings just beyond the limit.

`benchmarks/bench_certify.py validity` repeats them with more runs. The exact test spends nearly
all of δ on such a plateau, so its measured rate falls on either side of δ.
"""

import itertools
import math
import random
import tempfile
from concurrent.futures import Future
from functools import partial
from pathlib import Path

import pytest
from scipy.stats import binom

from monotone_games.analysis import Mean, Ratio, RiskMonitor, assert_risk, certify
from monotone_games.analysis.knobs.journal import JournalMismatchError
from monotone_games.analysis.knobs.strategies.search import ATTEMPT_SHARES, LAST_SETTING_SHARE

EPSILON, DELTA, BAD_RISK = 0.3, 0.1, 0.3001
run_certify = partial(certify, epsilon=EPSILON, delta=DELTA, progress=False)


def draw_uniform(setting, case):
    """Nearly independent between settings, so that a search has the most chances to err."""
    return case * (1009 + 997 * setting) % 1


def passes_on_plateau(setting, case):
    return draw_uniform(setting, case) >= BAD_RISK


def draw_cases(seed, count):
    rng = random.Random(seed)
    return [rng.random() for _ in range(count)]


def certify_plateau(seed, case_count=200, setting_count=8, passes=passes_on_plateau, **options):
    """No setting is good, so any certificate is false."""
    cases = draw_cases(seed, case_count) if case_count else random.Random.random
    return bool(run_certify(passes, range(setting_count), cases, seed=seed, **options))


def certify_jagged_curve(seed, **options):
    risks = [0.9, BAD_RISK, 0.6, BAD_RISK, BAD_RISK, 0.8, BAD_RISK, 0.1, BAD_RISK]
    cases = draw_cases(seed, 300)
    result = run_certify(lambda s, c: draw_uniform(s, c) >= risks[s], range(9), cases, **options)
    return bool(result) and risks[result.setting] > EPSILON


def certify_below_good_settings(seed, **options):
    """The good settings cost a fixed sequence nothing, so it meets the plateau at the full δ."""
    result = run_certify(
        lambda s, c: s >= 6 or passes_on_plateau(s, c), range(8), draw_cases(seed, 200), **options
    )
    return bool(result) and result.setting < 6


def certify_grid(seed):
    def passes(setting, case):
        return sum(setting) >= 4 or passes_on_plateau(3 * setting[0] + setting[1], case)

    grid = list(itertools.product(range(3), repeat=2))
    result = run_certify(passes, grid, draw_cases(seed, 200), cost=sum)
    return bool(result) and sum(result.setting) < 4


def score_with_rare_zero(setting, case):
    """A small sample shows no variance, and a mean loss well below the true one."""
    return 0.0 if draw_uniform(setting, case) < 0.1251 else 0.8


def score_mostly_binary(setting, case):
    uniform = draw_uniform(setting, case)
    return 0.0 if uniform < 0.2901 else 0.5 if uniform < 0.3101 else 1.0


def evaluate_ratio(setting, case):
    """The mean over all cases would pass if None counted as a pass. The other target is met."""
    is_counted = draw_uniform(setting + 50, case) < 0.5
    return {"precision": passes_on_plateau(setting, case) if is_counted else None, "recall": True}


def evaluate_difference(setting, case):
    uniform = draw_uniform(setting, case)
    return 1 if uniform < 0.2001 else -1 if uniform < 0.3001 else 0


class EagerExecutor:
    """Completes every call that is submitted ahead, without the cost of threads."""

    def submit(self, function):
        (future := Future()).set_result(function())
        return future


def has_low_bound(seed, strategy):
    risks = [0.5, 0.35, BAD_RISK, 0.2, 0.15, 0.15]
    passes = lambda s, c: draw_uniform(s, c) >= risks[s]  # noqa: E731
    result = run_certify(passes, range(6), draw_cases(seed, 400), strategy=strategy)
    return any(trial.bound < risks[trial.setting] for trial in result.trials)


def certify_changed_function(seed):
    """The journal is of a good function, and the change is small enough to escape a sample."""
    with tempfile.TemporaryDirectory() as directory:
        options = {"cases": draw_cases(seed, 600), "journal": Path(directory, "journal.jsonl")}
        run_certify(lambda _, case: case >= 0.2, [0], **options)
        try:
            return bool(run_certify(lambda _, case: case >= BAD_RISK, [0], **options))
        except JournalMismatchError:
            return False


def passes_gate(seed):
    try:
        assert_risk(lambda case: case >= BAD_RISK, draw_cases(seed, 200), EPSILON, DELTA)
    except AssertionError:
        return False
    return True


def has_false_alarm(seed):
    return RiskMonitor(EPSILON, DELTA).add_outcomes(u >= EPSILON for u in draw_cases(seed, 500))


def is_falsely_unreachable(seed):
    result = run_certify(
        lambda s, c: draw_uniform(s, c) >= 0.2999,
        [0],
        draw_cases(seed, 400),
        group_by=lambda case: case < 0.5,
    )
    return result.verdict == "unreachable"


RATIO = {"precision": Ratio(at_least=0.7), "recall": Mean(at_least=0.7)}
SHARED_SCENARIOS = {
    "plateau": certify_plateau,
    "jagged curve": certify_jagged_curve,
    "plateau below good settings": certify_below_good_settings,
    "scores with a rare zero": partial(certify_plateau, passes=score_with_rare_zero),
    "scores that are mostly bools": partial(certify_plateau, passes=score_mostly_binary),
    "ratio": partial(certify_plateau, setting_count=4, passes=evaluate_ratio, constraints=RATIO),
    "signed difference": partial(
        certify_plateau,
        setting_count=4,
        passes=evaluate_difference,
        constraints={"drop": Mean(at_most=0.1, bounds=(-1, 1))},
    ),
    "one bad group": partial(
        certify_plateau,
        passes=lambda s, c: c >= 0.25 or passes_on_plateau(s, c * 4),
        group_by=lambda case: case < 0.25,
    ),
    "a bound in any row": has_low_bound,
}
SCENARIOS = {
    f"{strategy}: {name}": partial(scenario, strategy=strategy)
    for strategy in ("search", "fixed-sequence")
    for name, scenario in SHARED_SCENARIOS.items()
} | {
    "search: endless source": partial(certify_plateau, case_count=None, max_calls=700),
    "fixed-sequence: endless source": partial(
        certify_plateau, case_count=None, setting_count=1, strategy="fixed-sequence"
    ),
    "search: few cases": partial(certify_plateau, case_count=15),
    "search: one setting": partial(certify_plateau, setting_count=1),
    "search: 64 settings": partial(certify_plateau, case_count=100, setting_count=64),
    "search: grid": certify_grid,
    "search: measured time": partial(certify_plateau, case_count=100, cost="time"),
    "search: batches": partial(
        certify_plateau,
        passes=lambda s, batch: [passes_on_plateau(s, case) for case in batch],
        batch_size=64,
    ),
    "search: parallel calls": partial(
        certify_plateau, case_count=60, setting_count=3, executor=EagerExecutor(), workers=4
    ),
    **{f"{s}: plateau": partial(certify_plateau, strategy=s) for s in ("frugal", "leap", "step")},
    "frugal: a bound in any row": partial(has_low_bound, strategy="frugal"),
    "unreachable, with groups": is_falsely_unreachable,
    "a journal of a changed function": certify_changed_function,
    "assert_risk": passes_gate,
    "RiskMonitor": has_false_alarm,
}


@pytest.mark.parametrize("name", SCENARIOS)
def test_false_claims_stay_within_delta(name):
    # Some modes spend all of δ, so the limit is a quantile. The benchmark makes more runs.
    run_count = 40
    assert sum(map(SCENARIOS[name], range(run_count))) <= binom.ppf(0.995, run_count, DELTA)


def test_the_shares_of_delta_sum_to_one():
    assert math.fsum([*ATTEMPT_SHARES, LAST_SETTING_SHARE]) == pytest.approx(1, abs=1e-12)


@pytest.mark.parametrize("seed", range(10))
def test_a_candidate_is_tested_on_cases_that_no_search_has_read(seed):
    calls = []

    def passes(setting, case):
        calls.append((setting, case))
        return draw_uniform(setting, case) >= 0.5 * 0.7**setting

    result = run_certify(passes, range(30), draw_cases(seed, 2000))
    [trial] = [trial for trial in result.trials if trial.outcome == "certified"]
    test_cases = {case for _, case in calls[-trial.cases :]}
    tested = {t.setting for t in result.trials if t.bound < 1 and t is not trial}
    assert {setting for setting, _ in calls[-trial.cases :]} == {result.setting}
    assert not any(case in test_cases and s not in tested for s, case in calls[: -trial.cases])
