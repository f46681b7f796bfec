"""`certify` and `RiskMonitor` beside MAPIE at the same ε and δ, and `certify`'s own time.

Calls are counted inside the function under test. MAPIE gets its best procedure for each row.

The search was tuned on the first six `curves` only. Their targets are at most 2,000 calls at a mean
risk of 0.02 on the exponential curve, and no more calls than `frugal` on the first four. In `grids`
the search holds back a third of the cases for its test, which costs most when cases are few.
"""

import argparse
import asyncio
import csv
import itertools
import math
import random
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import harness
import numpy as np
from mapie.exchangeability_testing import RiskMonitoring
from mapie.risk_control import BinaryClassificationController
from mapie.risk_control.fwer_control import control_fwer
from scipy.stats import binom, norm

from monotone_games.analysis import Mean, Ratio, RiskMonitor, certify, certify_async

ROOT = Path(__file__).parent.parent
CASCADE_DIRECTORY = ROOT.parent / "shared" / "data" / "cascade"
EPSILON = DELTA = 0.05


def print_header(*headings):
    print(f"\n| {' | '.join(headings)} |\n|{' --- |' * len(headings)}")


def print_row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def run_certify(function, settings, cases, **options):
    """The certified setting or None, and the calls."""
    counter = itertools.count()

    def count_call(setting, case):
        next(counter)
        return function(setting, case)

    return certify(count_call, settings, cases, progress=False, **options).setting, next(counter)


def run_mapie(predict, count, cases, labels, procedure, risk="accuracy", level=1 - EPSILON):
    """The valid setting indices and the calls. `predict(index, cases)` returns bools."""
    call_counts = []

    def count_calls(batch, index):
        call_counts.append(len(batch))
        return predict(int(index), np.asarray(batch)).astype(int)

    order = np.arange(count)[::-1, None]  # a fixed sequence starts at the most expensive
    # The controller offers fixed_sequence only for thresholds, so it is applied to its p-values.
    method = "bonferroni" if procedure == "fixed_sequence" else procedure
    controller = BinaryClassificationController(
        count_calls, risk, level, 1 - DELTA, list_predict_params=order, fwer_method=method
    )
    with warnings.catch_warnings(action="ignore"):
        if procedure == "split_fixed_sequence":
            split = len(cases) // 4
            controller.learn_fixed_sequence_order(cases[:split], labels[:split])
            cases, labels = cases[split:], labels[split:]
        controller.calibrate(cases, labels)
    valid = controller.valid_predict_params
    if procedure == "fixed_sequence":
        valid = order[control_fwer(np.ravel(controller.p_values), DELTA, procedure)]
    return [int(index) for index in np.ravel(valid)], sum(call_counts)


def compute_sample_size(level):
    """The fewest cases with which a binomial test certifies a risk of ε/2 in 95% of runs."""
    sizes = np.arange(1, 5000)
    p_values = binom.cdf(binom.ppf(0.95, sizes, EPSILON / 2), sizes, EPSILON)
    return int(sizes[p_values <= level][0])


def list_curves():
    """Each curve's name and risks. The search was tuned on the first six only."""
    with (ROOT / "tests/reference/ladders.csv").open() as file:
        for row in csv.DictReader(file):
            yield row["name"], [float(risk) for risk in row["risks"].split()]
    yield "exponential", [0.5 * math.exp(-6 * s / 1000) for s in range(1000)]
    yield "power law", [0.9 / (1 + s / 8) ** 1.3 for s in range(256)]
    yield "logistic", [0.004 + 0.6 / (1 + math.exp((s - 300) / 25)) for s in range(500)]
    yield "linear", [0.2 * (1 - s / 100) for s in range(100)]
    yield "cliff", [0.4 if s < 777 else 0.005 for s in range(1000)]
    rng = random.Random(0)
    yield "jagged", [0.4 * math.exp(-s / 16) * rng.lognormvariate(0, 0.7) for s in range(64)]


def compare_curves(run_count):
    print_header(
        "curve", "settings", "calls", "mean risk", "false", "MAPIE", "calls", "mean risk", "false"
    )
    for name, curve in list_curves():
        risks, count = np.minimum(curve, 1), len(curve)
        is_jagged = name == "jagged"
        procedure = "bonferroni_holm" if is_jagged else "fixed_sequence"
        size = compute_sample_size(DELTA / count if is_jagged else DELTA)
        ours, theirs = [], []
        for seed in range(run_count):
            cases = np.random.default_rng(seed).random(5000)
            ours.append(run_certify(lambda s, u, r=curve: u >= r[s], range(count), cases.tolist()))
            valid, calls = run_mapie(
                lambda s, u, r=risks: u >= r[s], count, cases[:size], np.ones(size), procedure
            )
            theirs.append((min(valid, default=None), calls))
        cells = []
        for runs in ours, theirs:
            chosen = risks[[index for index, _ in runs if index is not None]]
            calls, false_rate = np.mean([c for _, c in runs]), sum(chosen > EPSILON) / run_count
            cells.append((f"{calls:,.0f}", f"{chosen.mean():.3f}", f"{false_rate:.1%}"))
        print_row(name, f"{count:,}", *cells[0], f"{procedure}, {size:,} cases", *cells[1])


def measure_scores(run_count):
    print_header("recall@10", "chose the mean loss 0.04", "and within 1,500 calls", "mean calls")
    mean_losses = np.array([0.4, 0.2, 0.12, 0.07, 0.04, 0.015, 0.005])
    for name, shape in ("equal queries", 1e9), ("exponential difficulty", 1):
        runs = []
        for seed in range(run_count):
            rng = np.random.default_rng(seed)
            difficulty = rng.gamma(shape, 1 / shape, (5000, 1, 1))
            misses = rng.random((5000, 10, 1)) < difficulty * mean_losses
            scores = (1 - misses.mean(axis=1)).tolist()
            runs.append(run_certify(lambda s, i, x=scores: x[i][s], range(7), range(5000)))
        chosen = statistics.mean(index == 4 for index, _ in runs)
        in_budget = statistics.mean(index == 4 and calls <= 1500 for index, calls in runs)
        print_row(
            name, f"{chosen:.0%}", f"{in_budget:.0%}", f"{np.mean([c for _, c in runs]):,.0f}"
        )


def compare_cascades(run_count):
    """Each run resamples the file's 1,000 cases. A case fails if the proxy answers it wrongly."""
    print_header("cascade", "deferred", "calls", "MAPIE deferred", "calls", "at least as cheap")
    for path in sorted(CASCADE_DIRECTORY.glob("*.csv")):
        labels, scores = np.loadtxt(path, delimiter=",", skiprows=1, usecols=(2, 3), unpack=True)
        confidence = np.maximum(scores, 1 - scores)
        thresholds = np.quantile(confidence, np.linspace(0, 1, 200))
        deferred = confidence <= thresholds[:, None]
        passed = deferred | ((scores >= 0.5) == labels)
        rows = []
        for seed in range(run_count):
            cases = np.random.default_rng(seed).choice(len(labels), len(labels))
            options = {"strategy": "fixed-sequence", "allow_duplicates": True}
            index, calls = run_certify(passed.item, range(200), cases.tolist(), **options)
            valid, their_calls = run_mapie(
                lambda s, c, p=passed: p[s, c], 200, cases, np.ones(len(cases)), "fixed_sequence"
            )
            rates = deferred[index].mean(), deferred[min(valid)].mean()
            rows.append((rates[0], calls, rates[1], their_calls, index <= min(valid)))
        formats = ".1%", ",.0f", ".1%", ",.0f", ".0%"
        print_row(path.stem, *map(format, np.mean(rows, axis=0), formats, strict=True))


def compare_grid(run_count, case_count):
    """A detector with two knobs that reduce its noise, and a threshold."""
    grid = list(itertools.product((1, 2, 3, 4, 6, 8, 11, 16), range(2, 10), (0.3, 0.4, 0.5, 0.6)))
    costs = np.array([models * depth**1.5 for models, depth, _ in grid])
    noise = np.array([math.hypot(0.5 / models**0.5, 1.1 / depth) for models, depth, _ in grid])
    thresholds = np.array([threshold for *_, threshold in grid])
    recall, false_positive_rate = norm.sf((thresholds - 1) / noise), norm.sf(thresholds / noise)
    is_valid = (recall >= 0.95) & (recall / (recall + false_positive_rate) >= 0.9)
    constraints = {"recall": Ratio(at_least=0.95), "precision": Ratio(at_least=0.9)}
    indices, runs = {setting: index for index, setting in enumerate(grid)}, {}

    def predict_labels(index, cases):
        return cases[..., 0] + noise[index] * cases[..., 1] > thresholds[index]

    def compute_metrics(setting, case):
        label, found = case[0], predict_labels(indices[setting], case)
        return {"recall": found if label else None, "precision": label if found else None}

    for seed in range(run_count):
        rng = np.random.default_rng(seed)
        cases = np.column_stack([rng.integers(2, size=case_count), rng.normal(size=case_count)])
        setting, calls = run_certify(
            compute_metrics, grid, cases, constraints=constraints, cost=lambda s: costs[indices[s]]
        )
        runs.setdefault("`certify`", []).append((indices.get(setting), calls))
        for procedure in "bonferroni_holm", "split_fixed_sequence":
            valid, calls = run_mapie(
                predict_labels,
                len(grid),
                cases,
                cases[:, 0],
                procedure,
                list(constraints),
                [0.95, 0.9],
            )
            cheapest = min(valid, key=costs.__getitem__, default=None)
            runs.setdefault(f"MAPIE, {procedure}", []).append((cheapest, calls))
    for method, results in runs.items():
        chosen = [index for index, _ in results if index is not None]
        print_row(
            *(f"{case_count:,}", method, f"{np.mean([calls for _, calls in results]):,.0f}"),
            f"{len(chosen) / run_count:.0%}",
            f"{costs[chosen].mean():.1f}" if chosen else "-",
            f"{sum(~is_valid[chosen]) / run_count:.1%}",
        )


def compare_grids(run_count):
    print_header("cases", "method", "calls", "certified", "mean cost", "false")
    for case_count in 2_000, 5_000:
        compare_grid(run_count, case_count)


def compare_monitors(run_count):
    """Both promise a probability of at most δ of ever raising a false alarm."""
    print_header("risk before", "after", "median delay", "MAPIE's", "false alarms", "MAPIE's")
    healthy_count, length = 5_000, 20_000
    for before, after in (0.025, 0.1), (0.025, 0.2), (0.04, 0.075), (0.05, 0.1):
        delays = []
        for seed in range(run_count):
            risks = np.where(np.arange(length) < healthy_count, before, after)
            passed = np.random.default_rng(seed).random(length) >= risks
            ours = RiskMonitor(EPSILON, DELTA)
            ours.add_outcomes(passed.tolist())
            # MAPIE spends half of test_level on a reference set, which a given threshold replaces.
            theirs = RiskMonitoring("accuracy", 2 * DELTA, threshold=EPSILON, warn=False)
            theirs.update(np.ones(length, dtype=int), passed.astype(int))
            alarms = np.flatnonzero(theirs.online_risk_lower_bound_sequence_history > EPSILON)
            delays.append((ours.alarm_count or length, alarms[0] + 1 if len(alarms) else length))
        delays = np.array(delays) - healthy_count
        medians = [f"{delay:,.0f}" for delay in np.median(delays, axis=0)]
        print_row(before, after, *medians, *(f"{rate:.0%}" for rate in (delays <= 0).mean(axis=0)))


def list_modes(scale, directory):
    """Each mode's name, function and options, for risks that scale with ε = 0.05/scale."""
    epsilon = EPSILON / scale
    risks = [10 * epsilon * math.exp(-6 * s / 100) for s in range(100)]
    constraints = {"a": Mean(at_least=1 - epsilon), "b": Ratio(at_most=epsilon)}

    def passes(setting, case):
        return case >= risks[setting]

    def compute_metrics(setting, case):
        return {"a": case >= risks[setting], "b": case > 1 - risks[setting] if case > 0.2 else None}

    async def passes_async(setting, case):
        return case >= risks[setting]

    async def passes_after_suspending(setting, case):
        await asyncio.sleep(0)
        return case >= risks[setting]

    yield "search", passes, {}
    yield "search, endless source", passes, {"cases": random.Random.random}
    yield "search, scores", lambda s, case: 1 - min(1, 2 * case * risks[s]), {}
    yield "search, two constraints", compute_metrics, {"constraints": constraints}
    yield "search, three groups", passes, {"group_by": lambda case: int(case * 1e9) % 3}
    yield "search, journal", passes, {"journal": directory / f"{scale}.jsonl"}
    yield "search, batches", lambda s, batch: [c >= risks[s] for c in batch], {"batch_size": 256}
    yield "search, 4 threads", passes, {"executor": ThreadPoolExecutor(4)}
    yield "`certify_async`", passes_async, {"concurrency": 8}
    yield "`certify_async`, each call suspends", passes_after_suspending, {"concurrency": 8}
    yield "fixed-sequence", passes, {"strategy": "fixed-sequence"}
    yield "frugal", passes, {"strategy": "frugal"}


def measure_run(function, cases, epsilon, options):
    """The calls, and the CPU seconds for each."""
    options = {"cases": cases, "epsilon": epsilon, "progress": False} | options
    start_time = time.process_time()
    if "concurrency" in options:
        result = asyncio.run(certify_async(function, range(100), **options))
    else:
        result = certify(function, range(100), **options)
    seconds = time.process_time() - start_time
    if "journal" in options:
        options["journal"].unlink()
    return result.calls, seconds / result.calls


def measure_overhead(run_count):
    """Median CPU time of whole runs, with the trivial function. The modes are interleaved."""
    print_header("mode", "calls", "µs a call", "calls at ε/10, with 10× the cases", "µs a call")
    cells = {}
    for scale in 1, 10:
        rng, samples = random.Random(0), {}
        cases = [rng.random() for _ in range(5000 * scale)]
        with tempfile.TemporaryDirectory() as directory:
            modes = list(list_modes(scale, Path(directory)))
            for seed, (name, function, options) in itertools.product(range(run_count), modes):
                sample = measure_run(function, cases, EPSILON / scale, options | {"seed": seed})
                samples.setdefault(name, []).append(sample)
        for name, rows in samples.items():
            calls, seconds = np.median(rows, axis=0)
            cells.setdefault(name, []).extend([f"{calls:,.0f}", f"{seconds * 1e6:.1f}"])
    for name, row in cells.items():
        print_row(name, *row)
    with ThreadPoolExecutor(4) as executor:
        start_time = time.process_time()
        for _ in range(2000):
            list(executor.map(abs, range(7)))
        seconds = (time.process_time() - start_time) / 14_000
    print_row("4 threads without `certify`", "14,000", f"{seconds * 1e6:.1f}", "", "")


def measure_validity(run_count):
    print_header("worst case", f"false certificates in {run_count:,} runs, at δ = 10%")
    for name, is_false in runpy.run_path(str(ROOT / "tests/knobs/test_validity.py"))[
        "SCENARIOS"
    ].items():
        print_row(name, f"{statistics.mean(map(is_false, range(run_count))):.1%}")


def measure_worker(_run_count):
    """Wall time of the whole command, with a program that imports NumPy."""
    print_header("`monotone certify`", "result", "seconds")
    once = "import sys, numpy; sys.exit(int(sys.argv[2]) >= int(sys.argv[1]))"
    worker = (
        "import json, sys, numpy\nfor request in map(json.loads, sys.stdin):\n"
        "    print(json.dumps(int(request['case']) < request['setting']), flush=True)"
    )
    command = [harness.MONOTONE, "certify", "--settings", "500,900,985", "--cases", "-"]
    for name, arguments in (
        ("a process for each call", ["--", sys.executable, "-c", once, "{setting}", "{case}"]),
        ("`--worker`", ["--worker", "--", sys.executable, "-c", worker]),
    ):
        start_time, cases = time.perf_counter(), "\n".join(map(str, range(1000)))
        done = subprocess.run([*command, *arguments], input=cases, text=True, capture_output=True)
        print_row(name, done.stdout.splitlines()[0], f"{time.perf_counter() - start_time:.2f}")


SECTIONS = {
    "curves": (compare_curves, 200),
    "scores": (measure_scores, 200),
    "cascades": (compare_cascades, 40),
    "grids": (compare_grids, 20),
    "monitors": (compare_monitors, 10),
    "validity": (measure_validity, 400),
    "overhead": (measure_overhead, 5),
    "worker": (measure_worker, 1),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", choices=SECTIONS, help="all by default")
    parser.add_argument("--runs", type=int, help="seeded runs for each row")
    arguments = parser.parse_args()
    for name in arguments.sections or SECTIONS:
        measure, run_count = SECTIONS[name]
        measure(arguments.runs or run_count)


if __name__ == "__main__":
    main()
