import itertools
import os
import random
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

from monotone_games.analysis.knobs import CallFailed, Mean, Ratio, certify
from monotone_games.core.errors import InputError


@pytest.fixture
def journal(tmp_path):
    return tmp_path / "journal.jsonl"


def is_nonnegative(setting, case):
    return setting + np.sum(case) >= 0


def create_counter(start=0):
    return partial(next, itertools.count(start))


@pytest.mark.parametrize("strategy", ["search", "fixed-sequence", "frugal", "leap", "step"])
@pytest.mark.parametrize("is_endless", [False, True])
def test_a_trusted_journal_repeats_no_call(
    create_knob, create_cases, journal, strategy, is_endless
):
    cases = random.Random.random if is_endless else create_cases(400)
    run = partial(certify, settings=range(4), cases=cases, strategy=strategy, trust_journal=True)
    complete, interrupted = create_knob(0.6, 0.3, 0.1, 0), create_knob(0.6, 0.3, 0.1, 0)
    expected = run(complete)
    for interrupted.interrupt_at in 0, 3, 4, 60:
        with pytest.raises(KeyboardInterrupt):
            run(interrupted, journal=journal)
    interrupted.interrupt_at = None
    result = run(interrupted, journal=journal)
    assert (result, result.resumed, interrupted.calls) == (expected, 60, complete.calls)
    assert "has not changed since the journal" in result.assumptions[-1]
    assert "60 of them from an unchecked journal" in result.sentence


def test_resuming_repeats_only_the_certifying_test(create_knob, create_cases, journal):
    run = partial(certify, settings=range(3), cases=create_cases(2000), journal=journal)
    expected, written = run(first := create_knob(0.5, 0.02, 0)), journal.read_bytes()
    result, test_length = run(second := create_knob(0.5, 0.02, 0)), expected.trials[1].cases
    assert (result, result.resumed) == (expected, expected.calls)
    assert set(second.calls[59:]) == set(first.calls[-test_length:]) - set(second.calls[:59])
    assert result.calls == expected.calls + len(set(second.calls))
    assert "journal" not in result.sentence
    assert journal.read_bytes() == written


def test_an_undecided_run_repeats_only_a_sample(create_knob, create_cases, journal):
    run = partial(certify, settings=[0], cases=create_cases(2000), journal=journal, max_calls=300)
    run(create_knob(0.045))
    assert run(knob := create_knob(0.045)).verdict == "undecided"
    assert len(knob.calls) == 59


@pytest.mark.parametrize("strategy", ["search", "fixed-sequence", "frugal"])
@pytest.mark.parametrize("risks", [(0.5, 0.02, 0.02), (0.5, 0.5, 0.1)])
def test_one_changed_result_in_a_deciding_test_is_detected(
    create_knob, create_cases, journal, strategy, risks
):
    run = partial(certify, settings=range(3), cases=create_cases(2000), strategy=strategy)
    expected = run(knob := create_knob(*risks), journal=journal)
    trials = [trial for trial in expected.trials if trial.outcome in ("certified", "exceeds ε")]
    assert len(trials) == (2 if expected and strategy == "fixed-sequence" else 1)
    for trial in trials:
        calls = [call for call in knob.calls if call[0] == trial.setting]
        for changed in calls[-5:]:
            with pytest.raises(InputError, match=f"is stale: setting {trial.setting}"):
                run(
                    lambda *call, c=changed: (call[1] >= risks[call[0]]) != (call == c),
                    journal=journal,
                )


def test_a_change_in_a_counted_denominator_is_detected(journal):
    options = {"constraints": {"a": Ratio(at_least=0.9)}, "strategy": "fixed-sequence"}
    run = partial(certify, settings=[1], journal=journal, **options)
    assert run(lambda *_: True, cases=create_counter()).trials[0].cases < 3000
    with pytest.raises(InputError, match="is stale: setting 1 on draw 3,001"):
        run(lambda _, case: None if case == 3000 else True, cases=create_counter())


@pytest.mark.parametrize("limits", [(990, 10), (10, 990), (990, 890)])
@pytest.mark.parametrize("max_calls", [None, 100])
def test_a_change_that_the_code_does_not_show_is_rejected(journal, limits, max_calls):
    config = SimpleNamespace(limit=limits[0])
    run = partial(certify, lambda _, case: case < config.limit, [1], range(1000), journal=journal)
    run(max_calls=max_calls)
    config.limit, written = limits[1], journal.read_bytes()
    with pytest.raises(InputError, match=r"is stale: setting 1 on cases.*trust_journal"):
        run()
    assert journal.read_bytes() == written


def test_a_change_is_detected_at_the_certified_setting_wherever_the_journal_ends(journal):
    good = {1, 2}
    run = partial(certify, lambda s, _: s in good, range(3), range(500), journal=journal)
    assert run(strategy="fixed-sequence").setting == 1  # the last entries are of setting 0
    good.remove(1)
    with pytest.raises(InputError, match="is stale: setting 1"):
        run()


def test_a_change_is_detected_in_a_small_group_and_in_a_small_denominator(journal):
    broken = set()

    def compute_metrics(setting, case):
        return {
            "a": "a" not in broken or case >= 100,
            "b": None if case % 100 else "b" not in broken,
        }

    constraints = {"a": Mean(at_least=0.9), "b": Ratio(at_least=0.9)}
    for name, group_by in ("a", lambda case: case < 100), ("b", None):
        options = {"constraints": {name: constraints[name]}, "group_by": group_by}
        run = partial(certify, compute_metrics, [1], range(10_000), journal=journal, **options)
        journal.unlink(missing_ok=True)
        assert run() == run()
        broken.add(name)
        with pytest.raises(InputError, match="is stale"):
            run()


def test_rounding_noise_is_no_change(journal):
    expected = certify(lambda *_: 0.99, [1], range(200), journal=journal)
    assert certify(lambda *_: np.float32(0.99), [1], range(200), journal=journal) == expected


@pytest.mark.parametrize(("kept_length", "lost_count"), [(-1, 1), (-9, 1), (15, None)])
def test_a_truncated_last_line_is_repeated(create_knob, journal, kept_length, lost_count):
    run = partial(certify, knob := create_knob(0), [0], range(200), journal=journal)
    expected, written = run(), journal.read_bytes()
    journal.write_bytes(written[:kept_length])
    assert run(trust_journal=True) == expected
    assert len(knob.calls) == expected.calls + (lost_count or expected.calls)
    assert journal.read_bytes() == written


@pytest.mark.parametrize(
    ("change", "name"),
    [
        ({"settings": [2, 1]}, "settings"),
        ({"settings": ["1", "2"]}, "settings"),
        ({"cost": lambda setting: -setting}, "settings"),
        ({"cost": "time"}, "cost"),
        ({"cases": range(201)}, "cases"),
        ({"cases": range(1, 201)}, "cases"),
        ({"cases": random.Random.random}, "cases"),
        ({"seed": 1}, "seed"),
        ({"epsilon": 0.1}, "epsilon"),
        ({"delta": 0.1}, "delta"),
        ({"strategy": "leap"}, "strategy"),
        ({"constraints": {"a": Mean(at_least=0.9)}}, "constraints"),
    ],
)
def test_another_run_is_rejected_even_when_trusted(journal, change, name):
    run = partial(certify, is_nonnegative, settings=[1, 2], cases=range(200), journal=journal)
    run()
    written = journal.read_bytes()
    with pytest.raises(InputError, match=f"differs in its {name}"):
        run(**change, trust_journal=True)
    assert journal.read_bytes() == written


def test_a_changed_element_of_a_large_array_is_detected(journal):
    cases = np.arange(260_000.0).reshape(130, 2000)
    certify(is_nonnegative, [1], cases, journal=journal)
    assert certify(is_nonnegative, [1], cases.copy(), journal=journal).resumed
    cases[:, 1000] = -5
    with pytest.raises(InputError, match="cases"):
        certify(is_nonnegative, [1], cases, journal=journal)


def test_other_draws_need_trust(journal):
    run = partial(certify, is_nonnegative, [1], journal=journal)
    run(create_counter(), max_calls=60)
    with pytest.raises(InputError, match="drew other cases"):
        run(create_counter(500))
    result = run(create_counter(500), trust_journal=True)
    assert (result.verdict, result.resumed) == ("certified", 60)


def test_a_higher_call_limit_continues_the_same_run(create_knob, create_cases, journal):
    run = partial(certify, create_knob(0.2, 0.1, 0.02, 0), range(4), create_cases(3000))
    assert run(max_calls=200, journal=journal).verdict == "undecided"
    result = run(journal=journal)
    assert (result, result.resumed) == (run(), 200)


def test_batches_resume(journal):
    def pass_batch(setting, batch):
        return [case < setting for case in batch]

    run = partial(certify, pass_batch, [500, 985], range(1000), batch_size=50)
    run(max_calls=120, journal=journal)
    result = run(journal=journal)
    assert result == run()
    assert result.resumed > 60


def test_measured_times_are_kept_so_that_the_order_is(journal):
    run = partial(certify, lambda *_: True, range(20), range(500), cost="time", journal=journal)
    expected, result = run(), run()
    assert (result, result.cost) == (expected, expected.cost)


@pytest.mark.parametrize("content", [b"my notes", b"my\nnotes", b'{"a": 1}\n', b"\xff\n"])
def test_another_file_is_not_modified(journal, content):
    journal.write_bytes(content)
    with pytest.raises(InputError, match="not a journal"):
        certify(is_nonnegative, [1], range(200), journal=journal)
    assert journal.read_bytes() == content


def test_a_damaged_line_is_named(journal):
    certify(is_nonnegative, [1], range(200), journal=journal)
    journal.write_text(journal.read_text().replace("true]", "7.5]", 1))
    with pytest.raises(InputError, match="line 2 "):
        certify(is_nonnegative, [1], range(200), journal=journal)


def test_calls_that_finish_out_of_order_are_kept(journal):
    calls, later_calls_finished = [], threading.Event()

    def passes(setting, case):
        if case == 0 and not later_calls_finished.is_set():
            later_calls_finished.wait(60)
            raise OSError
        calls.append(case)
        if case == 2:  # the other worker has finished case 1
            later_calls_finished.set()
        return True

    with ThreadPoolExecutor(2) as executor, pytest.raises(CallFailed):
        certify(passes, [1], create_counter(), executor=executor, journal=journal)
    assert certify(passes, [1], create_counter(), journal=journal, trust_journal=True)
    assert calls.count(1) == 1


def test_another_process_resumes_the_same_run(journal):
    script = (
        "from monotone_games.analysis.knobs import certify;"
        "cases = [{str(n), 'a', 'b', 'c'} for n in range(200)];"
        "passes = lambda setting, case: setting('x') in {'x', 'y', 'z'};"
        f"print(certify(passes, [lambda x: x], cases, journal={str(journal)!r}).resumed > 0)"
    )
    for hash_seed, expected in ("1", b"False"), ("2", b"True"):
        environment = os.environ | {"PYTHONHASHSEED": hash_seed}
        output = subprocess.check_output([sys.executable, "-c", script], env=environment)
        assert output.strip() == expected
