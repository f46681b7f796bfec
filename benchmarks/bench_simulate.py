"""`monotone simulate` beside a plain contest-by-contest loop, and the time of `reproduce all`.

The risk profiles are those in tests/reference/ladders.csv. All times are wall-clock times, and
those for `frugal` are per game. The plain loop plays contest by contest on one core. `simulate`
skips each run of contests without a defeat, which saves least on the plateau profile. The targets
are for the command, which plays 100,000 games on all cores, start-up included.
"""

import csv
import json
import math
import random
import subprocess
import tempfile
import time
from pathlib import Path

from harness import MONOTONE, format_verdict

from monotone_games.analysis.simulation import simulate

RISK_PROFILES_PATH = Path(__file__).parent.parent / "tests" / "reference" / "ladders.csv"
EPSILON = DELTA = 0.05
GAME_COUNT, LOOP_GAME_COUNT, SEED = 100_000, 5_000, 2010
FRUGAL_BETS = ((0, 0.04), (0.5, 0.92), (0.75, 0.04))


def play_reference_game(risks, draw_uniform):
    """The same game with plain floats: one draw and one evaluation of the evidence per contest."""
    bets = [(theta, weight, (1 - theta * EPSILON) / (1 - EPSILON)) for theta, weight in FRUGAL_BETS]
    tie_log_ratio, top = math.log((1 - EPSILON) / (1 - EPSILON / 2)), len(risks) - 1
    strength, m, lost_balls = 0, 0, []
    while True:
        m += 1
        ball = draw_uniform()
        if ball < risks[strength]:
            lost_balls.append(ball)
            while strength < top and (
                len(lost_balls) * math.log(2) + (m - len(lost_balls)) * tie_log_ratio
                >= math.log(20)
            ):
                strength += 1
                lost_balls = [ball for ball in lost_balls if ball < risks[strength]]
        d, evidence = len(lost_balls), 0.0
        for theta, weight, gain in bets:
            evidence += weight * theta**d * gain ** (m - d)
        if evidence >= 1 / DELTA:
            return m


def time_call(function, *arguments, **options):
    start_time = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - start_time, result


def run_monotone(*arguments):
    command = [MONOTONE, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True).stdout


def run_reference_loop(risks):
    draw_uniform = random.Random(SEED).random
    return (
        sum(play_reference_game(risks, draw_uniform) for _ in range(LOOP_GAME_COUNT))
        / LOOP_GAME_COUNT
    )


def main():
    print(
        f"| ladder | {GAME_COUNT:,} `step` games (target 10 s) | `frugal`: plain loop "
        "| one process | the command, all cores (target 5×) | mean contests: loop, ours |"
    )
    print("| --- | --- | --- | --- | --- | --- |")
    with RISK_PROFILES_PATH.open() as file:
        risk_profiles = {row["name"]: row["risks"].split() for row in csv.DictReader(file)}
    for name, arguments in risk_profiles.items():
        risks = [float(word) for word in arguments]
        command = (
            "simulate",
            "--risks",
            ",".join(arguments),
            "--games",
            GAME_COUNT,
            "--seed",
            SEED,
            "--json",
        )
        step_seconds, _ = time_call(run_monotone, *command)
        frugal_seconds, output = time_call(run_monotone, *command, "--strategy", "frugal")
        loop_seconds, loop_contests = time_call(run_reference_loop, risks)
        single_process_seconds, _ = time_call(
            simulate, risks, strategy="frugal", games=LOOP_GAME_COUNT, seed=SEED
        )
        loop_micros = loop_seconds / LOOP_GAME_COUNT * 1e6
        single_micros = single_process_seconds / LOOP_GAME_COUNT * 1e6
        command_micros = frugal_seconds / GAME_COUNT * 1e6
        ratio = loop_micros / command_micros
        print(
            f"| {name} | {step_seconds:.1f} s, {format_verdict(step_seconds <= 10)} "
            f"| {loop_micros:.0f} µs | {single_micros:.0f} µs, {loop_micros / single_micros:.1f}× "
            f"| {command_micros:.0f} µs, {ratio:.1f}×, {format_verdict(ratio >= 5)} "
            f"| {loop_contests:.0f}, {json.loads(output)['mean_contests']:.0f} |",
            flush=True,
        )
    real_game_seconds, _ = time_call(run_monotone, "simulate", "--games", 1000, "--seed", SEED)
    with tempfile.TemporaryDirectory() as output_directory:
        reproduce_seconds, _ = time_call(
            run_monotone, "reproduce", "all", "--out", output_directory
        )
    print("\n| command | time | target |\n| --- | --- | --- |")
    print(f"| `simulate`, 1,000 real games of `uncorrelated:12` | {real_game_seconds:.1f} s | |")
    print(
        f"| `reproduce all` | {reproduce_seconds:.0f} s "
        f"| 60 s, {format_verdict(reproduce_seconds <= 60)} |"
    )


if __name__ == "__main__":
    main()
