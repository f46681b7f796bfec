"""Each feature as a whole process, at a large size and at ten times that: time and peak memory.

Peak memory is that of the largest process that the command waits for, so over MQTT it is Bob's.
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import harness

MAX_GROWTH = 12  # ten times the job, and an allowance for noise
EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
FILE_BOB = "from monotone_games.core.knapsack import sahni as solve"
EXECUTABLE_BOB = "#!/bin/sh\nwhile read -r line; do echo 0; done\n"

PLAY_GAMES = """
from monotone_games.analysis import play
for seed in range({n}):
    play("sahni", strategy="leap", seed=seed, epsilon=0.5, db="many{n}.db")
"""
FIT_MODEL = """
from sklearn.datasets import make_classification
from sklearn.neural_network import MLPClassifier
from monotone_games.analysis.training import fit
X, y = make_classification({n}, flip_y=0.2, random_state=1)
fit(lambda seed: MLPClassifier(16, random_state=seed), X, y, seed=0, max_epochs=20)
"""


def build_command(arguments):
    return [harness.MONOTONE, *arguments.split()]


def build_script_command(code):
    return [sys.executable, "-c", code]


def write_file(name, text):
    Path(name).write_text(text)
    Path(name).chmod(0o755)
    return name


def build_game_command(arguments, contest_count):
    """A game at one strength, with no defeat and too few contests to certify."""
    terms = "--start-strength 5 --max-strength 5 --epsilon 0.000001 --tolerance 0.99 --seed 1"
    return build_command(f"play {arguments} {terms} --max-contests {contest_count}")


def list_features(url):
    """A name, the smaller size, and the command for a size. Some read what others recorded."""
    remote, bob = f"--broker {url}", write_file("bob.py", FILE_BOB)
    executable = "./" + write_file("first_item", EXECUTABLE_BOB)
    games = {
        "`play --local`": (20_000, "sahni --local --db {n}.db"),
        "the same, a Bob in a file": (20_000, f"{bob} --local"),
        "the same, an executable": (
            5_000,
            f"{executable} --local --instances strongly-correlated:12",
        ),
        "the same, a team of two": (2_000, f"sahni {bob} --local"),
        "the same, TSP": (50, "two-opt --problem tsp --local"),
        "the same, MAX-SAT": (200, "walksat --problem max-sat --local"),
        "the same, a user's problem": (200, f"greedy --problem {EXAMPLES}/vertex_cover.py --local"),
        "`play` over MQTT": (20_000, f"sahni {remote}"),
        "the same, a Bob in a file ": (20_000, f"{bob} {remote}"),
        "the same, TSP ": (50, f"two-opt --problem tsp {remote}"),
    }
    for name, (size, arguments) in games.items():
        yield (
            f"{name.strip()}, contests",
            size,
            lambda n, arguments=arguments: build_game_command(arguments.format(n=n), n),
        )
    yield "`export`, contests", 20_000, lambda n: build_command(f"export 1 --db {n}.db")
    yield "`report`, contests", 20_000, lambda n: build_command(f"report 1 --db {n}.db")
    yield "`play` from Python, games", 300, lambda n: build_script_command(PLAY_GAMES.format(n=n))
    yield "`history`, games", 300, lambda n: build_command(f"history --db many{n}.db")
    yield "`watch --json`, games", 300, lambda n: build_command(f"watch --json --db many{n}.db")
    yield (
        "`simulate`, games",
        50_000,
        lambda n: build_command(f"simulate --risks .4,.1,.01 --games {n}"),
    )
    yield "`fit`, rows", 2_000, lambda n: build_script_command(FIT_MODEL.format(n=n))
    yield "`tournament init`, students", 200, build_tournament_command


def build_tournament_command(student_count):
    roster = write_file("roster.csv", "id\n" + "".join(f"s{n}\n" for n in range(student_count)))
    return build_command(f"tournament init {roster} --out class{student_count}")


def measure_command(command):
    """Wall time in seconds, and peak memory in MiB."""
    start_time = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) in (0, 4), command
    return time.perf_counter() - start_time, usage.ru_maxrss / 1024


def main(url):
    print(f"| feature | size | time | at 10× | peak MiB | at 10× | growth ≤ {MAX_GROWTH}× |")
    print("| --- | ---: | ---: | ---: | ---: | ---: | --- |")
    for name, size, build in list_features(url):
        seconds, memory = measure_command(build(size))
        large_seconds, large_memory = measure_command(build(10 * size))
        is_met = large_seconds <= MAX_GROWTH * seconds and large_memory <= MAX_GROWTH * memory
        print(
            f"| {name} | {size:,} | {seconds:.1f} s | {large_seconds:.1f} s | {memory:.0f} "
            f"| {large_memory:.0f} | {harness.format_verdict(is_met)} |",
            flush=True,
        )


if __name__ == "__main__":
    with TemporaryDirectory() as os.environ["MONOTONE_HOME"]:
        os.chdir(os.environ["MONOTONE_HOME"])
        with harness.run_server("served.db") as (_, broker):
            main(broker)
