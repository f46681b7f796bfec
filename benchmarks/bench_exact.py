"""Times `exact` beside another solver, and on the public instances.

With --peer, the other solver is an executable, and both sides are timed without input and output.
Otherwise it is OR-Tools, and both sides go from Python lists to a list of selected items. OR-Tools
gets its fastest mode for each instance, and is charged only the timeout when no mode finishes.
"""

import argparse
import csv
import multiprocessing
import statistics
import subprocess
import sys
import time
from decimal import Decimal
from functools import partial
from pathlib import Path

from harness import format_verdict
from ortools.algorithms.python import knapsack_solver

from monotone_games.core import knapsack

SIZES = (50, 200, 1000, 10_000)
OR_TOOLS_MODES = {  # each with whether it could finish within a second or so
    "64ITEMS": lambda n, capacity: n <= 64,
    "MULTIDIMENSION_BRANCH_AND_BOUND": lambda n, capacity: True,
    "DIVIDE_AND_CONQUER": lambda n, capacity: n * capacity < 1e10,
    "DYNAMIC_PROGRAMMING": lambda n, capacity: n * capacity < 1e10,
    "MULTIDIMENSION_CBC_MIP": lambda n, capacity: True,
    "MULTIDIMENSION_CP_SAT": lambda n, capacity: True,
    "MULTIDIMENSION_SCIP_MIP": lambda n, capacity: True,
}
WIDE_RANGE = 10_000
PUBLIC_INSTANCE_TIMEOUT = 60


def measure_fastest_run(solve, clock=time.perf_counter):
    """The shortest of up to 20 runs in 10 ms, and the solution."""
    times, solutions = [], []  # the list keeps deallocation out of the timed section
    while len(times) < 20 and sum(times) < 0.01:
        solutions.clear()
        start = clock()
        solutions.append(solve())
        times.append(clock() - start)
    return min(times), solutions[0]


def print_table_header(title):
    print(f"| {title} | {' | '.join(f'{n:,} items' for n in SIZES)} |")
    print("| --- |" + " --- |" * len(SIZES))


def run_peer(executable, instance, timeout):
    """The optimum and the solve time that the executable prints, or None and the timeout."""
    rows = [(instance.item_count, instance.capacity)]
    rows += zip(instance.profits, instance.weights, strict=True)
    text = "".join(f"{first} {second}\n" for first, second in rows)
    try:
        output = subprocess.check_output([executable], input=text, text=True, timeout=timeout)
    except subprocess.TimeoutExpired:
        return None, timeout
    optimum, seconds = output.split()
    return int(optimum), float(seconds)


def check_optimum(instance, solution, peer_optimum, label):
    """A feasible solution above the peer's value shows that the peer is wrong."""
    value = instance.value(solution)
    if instance.weight(solution) > instance.capacity or value < (peer_optimum or 0):
        raise SystemExit(f"our solution is infeasible or below the peer's on {label}")
    if peer_optimum not in (None, value):
        print(f"The peer missed the optimum by {value - peer_optimum} on {label}.", file=sys.stderr)


def compare_with_peer(executable, seed, draw_count, timeout):
    print_table_header("exact, ms: ours / peer")
    ratios = {n: {} for n in SIZES}
    for name in knapsack.CLASSES:
        cells = []
        for n in SIZES:
            source, measurements = knapsack.parse_class(f"{name}:{n}"), []
            for index in range(draw_count):
                instance = source.draw(seed, index)
                solve = partial(knapsack.exact, instance)
                our_time, solution = measure_fastest_run(solve, time.thread_time)
                optimum, peer_time = run_peer(executable, instance, timeout)
                check_optimum(instance, solution, optimum, f"{source}, seed {seed}, index {index}")
                measurements.append((our_time, peer_time, optimum is not None))
            cell, ratios[n][name] = summarize_measurements(measurements)
            cells.append(cell)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    rows = []
    for n, by_class in ratios.items():
        mean, worst = statistics.geometric_mean(by_class.values()), max(by_class, key=by_class.get)
        label = f"| our time over the peer's, {n:,} items"
        rows += [
            f"{label}, geometric mean | {mean:.2f} | at most 0.5 | {format_verdict(mean <= 0.5)} |",
            f"{label}, worst class | {by_class[worst]:.2f}, {worst} | at most 2 "
            f"| {format_verdict(by_class[worst] <= 2)} |",
        ]
    return rows


def summarize_measurements(measurements):
    """A table cell and our time over the peer's, from (our time, its time, it finished) triples."""
    our_times, peer_times, finished = zip(*measurements, strict=True)
    ours, peer = (1e3 * statistics.geometric_mean(times) for times in (our_times, peer_times))
    return f"{ours:.3g} / {'' if all(finished) else '≥ '}{peer:.3g}", ours / peer


def solve_from_lists(weights, profits, capacity):
    return knapsack.exact(knapsack.Instance(weights, profits, capacity))


def solve_with_or_tools(mode, weights, profits, capacity):
    solver_type = getattr(knapsack_solver.SolverType, f"KNAPSACK_{mode}_SOLVER")
    solver = knapsack_solver.KnapsackSolver(solver_type, "")
    solver.init(profits, [weights], [capacity])
    solver.solve()
    return [i for i in range(len(weights)) if solver.best_solution_contains(i)]


def measure_or_tools_mode(mode, problem, timeout):
    """Runs in a process that can be killed, since several modes ignore OR-Tools' time limit."""
    context, solve = (
        multiprocessing.get_context("fork"),
        partial(solve_with_or_tools, mode, *problem),
    )
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=lambda: sender.send(measure_fastest_run(solve)))
    child.start()
    result = receiver.recv() if receiver.poll(timeout + 0.03) else None
    child.kill()
    child.join()
    return result


def measure_beside_or_tools(instance, timeout):
    """Our time, the best mode's, and whether any mode finished."""
    problem = list(instance.weights), list(instance.profits), instance.capacity
    our_time, solution = measure_fastest_run(partial(solve_from_lists, *problem))
    best_time = timeout
    for mode, is_applicable in OR_TOOLS_MODES.items():
        # Only the first two modes can initialize in under 20 µs.
        is_too_slow = best_time < 20e-6 and mode not in list(OR_TOOLS_MODES)[:2]
        if is_too_slow or not is_applicable(instance.item_count, instance.capacity):
            continue
        if result := measure_or_tools_mode(mode, problem, best_time):
            is_optimal = instance.value(result[1]) <= instance.value(solution)
            assert is_optimal, f"{mode} found a better solution for {instance}"
            best_time = min(best_time, result[0])
    return our_time, best_time, best_time < timeout


def compare_with_or_tools(seed, draw_count, timeout):
    print_table_header("exact, ms: ours / OR-Tools")
    speedups = []

    def measure_class(spec, count):
        source = knapsack.parse_class(spec)
        results = [measure_beside_or_tools(source.draw(seed, i), timeout) for i in range(count)]
        speedups.extend((peer / ours, source.items, source.name) for ours, peer, _ in results)
        return summarize_measurements(results)[0]

    for name in knapsack.CLASSES:
        cells = [measure_class(f"{name}:{n}", draw_count) for n in SIZES]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    mean = statistics.geometric_mean(speedup for speedup, n, _ in speedups if n >= 200)
    for name in knapsack.CLASSES:  # the times are closest at the smallest size, so it gets more
        measure_class(f"{name}:{SIZES[0]}:{WIDE_RANGE}", 10 * draw_count)
    least, n, name = min(speedups)
    slower_count = sum(speedup < 1 for speedup, _, _ in speedups)
    return [
        f"| exact against OR-Tools, 200 to 10,000 items | {mean:,.0f}× as a geometric mean | 10× "
        f"| {format_verdict(mean >= 10)} |",
        f"| exact against OR-Tools, from 50 items | slower on {slower_count} of {len(speedups)}; "
        f"the least is {least:.2f}×, on {name}:{n} | never slower | "
        f"{format_verdict(not slower_count)} |",
    ]


def solve_public_instances(directory):
    with (directory / "optima.csv").open() as table:
        rows = list(csv.DictReader(table))
    files = {path: knapsack.read_instances(directory / path) for path in {r["path"] for r in rows}}
    measurements, jooken_rows = [], []
    for row in rows:
        instance, optimum = files[row["path"]][int(row["index"])], Decimal(row["optimum"])
        start = time.thread_time()
        try:
            with knapsack.time_limit(PUBLIC_INSTANCE_TIMEOUT, time.thread_time):
                value, error = instance.value(knapsack.exact(instance)), None
        except knapsack.Unsolved as unsolved:
            value, error = instance.value(unsolved.items), unsolved
        seconds, is_proved = time.thread_time() - start, not error and value == optimum
        if row["path"].startswith("jooken"):
            outcome = "proved" if is_proved else f"{error}, {optimum - value} below the optimum,"
            jooken_rows.append(
                f"| exact, {row['path']} | {outcome} in {seconds:.2g} s | proved "
                f"| {format_verdict(is_proved)} |"
            )
        else:
            measurements.append((seconds, is_proved))
    slowest, proved_count = max(measurements)[0], sum(is_proved for _, is_proved in measurements)
    is_met = proved_count == len(measurements) and slowest < 1
    return [
        f"| exact, public instances but jooken | {proved_count} of {len(measurements)} proved, the "
        f"slowest in {1e3 * slowest:.2g} ms | each under 1 s | {format_verdict(is_met)} |",
        *jooken_rows,
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--peer",
        type=Path,
        metavar="EXECUTABLE",
        help="reads `n capacity` and n rows `profit weight` from standard input, and prints the "
        "optimum and its solve time in seconds",
    )
    parser.add_argument("--seed", type=int, default=19990)
    parser.add_argument("--draws", type=int, help="of each class and size: 2, or 10 with --peer")
    parser.add_argument("--limit", type=float, help="seconds for a peer: 0.5, or 30 with --peer")
    default_data = Path(__file__).resolve().parents[2] / "shared" / "data" / "knapsack"
    parser.add_argument("--data", type=Path, default=default_data, help="has an optima.csv")
    options = parser.parse_args()
    knapsack.warm_up()
    if options.peer:
        executable = options.peer.resolve()
        rows = compare_with_peer(executable, options.seed, options.draws or 10, options.limit or 30)
    else:
        rows = compare_with_or_tools(options.seed, options.draws or 2, options.limit or 0.5)
    if (options.data / "optima.csv").is_file():
        rows += solve_public_instances(options.data)
    else:
        rows.append("| exact, public instances | not run: no --data | each under 1 s | |")
    print("\n| work | measured | target | |\n| --- | --- | --- | --- |", *rows, sep="\n")


if __name__ == "__main__":
    main()
