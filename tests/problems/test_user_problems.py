"""Faults in a user's problem, and the server's choice among problems."""

import asyncio
import os
import time

import pytest

from monotone_games import players
from monotone_games.analysis import play
from monotone_games.analysis.game_setup import create_config
from monotone_games.core.errors import InputError
from monotone_games.core.game_options import FileOptions, Options
from monotone_games.core.problems.loader import load_problem
from monotone_games.players import check_bob
from monotone_games.server.lifecycle import run_server

PROBLEM = """
import os, time
direction = "minimize"
default_size = 3

def generate_instance(rng, size):
    return [rng.randrange(100) for _ in range(size)]

def evaluate_solution(instance, solution):
    if solution not in instance:
        raise ValueError("choose one of the numbers")
    return solution

def solve_reference(instance):
    return min(instance)
"""


def choose_minimum(instance, strength):
    return min(instance)


@pytest.fixture
def write_problem(tmp_path):
    def write_module(extra=""):
        (tmp_path / "smallest.py").write_text(PROBLEM + extra)
        return tmp_path / "smallest.py"

    return write_module


@pytest.mark.parametrize(
    ("extra", "reason", "traceback"),
    [
        ("def generate_instance(rng, size): return 1 / 0", "ZeroDivisionError", "smallest.py"),
        ("def generate_instance(rng, size): return int('x')", "ValueError", "smallest.py"),
        ("def generate_instance(rng, size): return object()", "which is not JSON", ""),
        ("def generate_instance(rng, size): return [float('inf')]", "inf", ""),
        ("def solve_reference(instance): os._exit(7)", "exited with status 7", ""),
        ("def solve_reference(instance): pass", "`return` missing", ""),
        ("def solve_reference(instance): return -1", "Alice's solution is invalid", ""),
        ("def evaluate_solution(instance, solution): return float('nan')", "not a finite", ""),
        ("def evaluate_solution(instance, solution): return '3'", "not a finite", ""),
        ("def render_contest(instance, bob, alice): return {}[0]", "KeyError", "smallest.py"),
    ],
)
def test_a_fault_of_the_problem_leaves_the_game_undecided(write_problem, extra, reason, traceback):
    result = play(choose_minimum, problem=write_problem(extra))
    assert (result.verdict, result.m, result.forfeits) == ("undecided", 0, 0)
    assert reason in result.reason
    assert traceback in result.traceback


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ("direction = 'min'", '"minimize" or "maximize"'),
        ("del solve_reference", "does not define the function solve_reference"),
        ("default_size = 'big'", "invalid `default_size`"),
        ("import no_such_module", "ModuleNotFoundError"),
    ],
)
def test_a_file_that_is_no_problem_is_refused(write_problem, extra, message):
    with pytest.raises(InputError, match=message):
        play(choose_minimum, problem=write_problem(extra))


def test_a_minimising_bob_loses_with_a_larger_value_and_forfeits_with_an_invalid_one(write_problem):
    steps = []
    answers = [lambda numbers: -5, max, min]
    result = play(
        lambda instance, strength: answers[min(strength, 2)](instance),
        problem=write_problem(),
        on_step=steps.append,
        seed=1,
    )
    assert (result.verdict, result.strength, result.alice) == ("certified", 2, "reference")
    assert steps[0].forfeit == "choose one of the numbers"


def test_a_plug_in_offers_a_problem(write_problem, monotone, tmp_path):
    write_problem("bobs = {'minimum': lambda instance, strength: min(instance)}")
    (tmp_path / "extra-1.0.dist-info").mkdir()
    (tmp_path / "extra-1.0.dist-info" / "METADATA").write_text("Name: extra\nVersion: 1.0\n")
    (tmp_path / "extra-1.0.dist-info" / "entry_points.txt").write_text(
        "[monotone_games.problems]\ntiny = smallest\n"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    command = "play", "minimum", "--local", "--json", "--problem"
    [result] = monotone(*command, "tiny", env=environment).rows
    assert (result["problem"], result["evidence"]) == ("tiny", "fresh")
    assert "tsp, tiny or a .py file" in monotone(*command, "tyni", env=environment, status=2).stderr


async def test_a_hanging_problem_delays_no_other_game(write_problem, tmp_path):
    """The second game must finish while the first one's `evaluate_solution` still hangs."""
    problem = load_problem(
        write_problem(
            "def evaluate_solution(instance, solution):\n"
            "    if solution == -1:\n"
            f"        open({str(tmp_path / 'hanging')!r}, 'w').close()\n"
            "        time.sleep(999)\n"
            "    return solution"
        )
    )
    config = create_config([problem], Options(epsilon=0.3), FileOptions(), alice_seconds=4)
    async with run_server(config, tmp_path / "games.db", 0) as server:
        url, deadline = str(server.address), time.monotonic() + 60
        hanging = asyncio.create_task(players.play(lambda i, s: -1, url, problem="smallest"))
        while not (tmp_path / "hanging").exists() and time.monotonic() < deadline:
            await asyncio.sleep(0.02)
        assert (await players.play(choose_minimum, url, problem="smallest")).verdict == "certified"
        assert not hanging.done()
        with pytest.raises(InputError, match="plays smallest, not knapsack; add --problem"):
            await players.play("sahni", url)
        result = await hanging
    assert result.verdict == "undecided"
    assert "time limit of 4 s passed in evaluate_solution" in result.reason


async def test_a_game_does_not_resume_on_an_edited_problem(write_problem, raw_client, tmp_path):
    for extra, expected in ("", "deal"), ("# edited", "refused"), ("", "deal"):
        config = create_config([load_problem(write_problem(extra))], Options(), FileOptions())
        async with (
            run_server(config, tmp_path / "games.db", 0) as server,
            raw_client(str(server.address), line="mine") as client,
        ):
            client.send_message("join", name="bob", problem="smallest")
            message = await client.receive_message("deal", "refused")
        assert message["type"] == expected
        assert "has changed" in message["reason"] if extra else message["game"] == 1


def test_a_failing_generator_is_not_attributed_to_alice(write_problem):
    problem = write_problem("def generate_instance(rng, size): raise KeyError('boom')")
    reason = play(lambda instance, strength: 0, problem=problem).reason
    assert reason.startswith("a failure before contest 1 (generate_instance")


def test_alice_time_limits_a_local_games_problem(write_problem, monotone, tmp_path):
    problem = write_problem("def solve_reference(instance):\n    while True: pass")
    (tmp_path / "bob.py").write_text("def solve(instance, strength): return min(instance)")
    command = "play", "bob.py", "--problem", problem, "--local", "--alice-time"
    assert "time limit of 0.5 s" in monotone(*command, 0.5, status=4).stdout
    assert "--alice-time" in monotone(*command, 0, status=2).stderr


def test_beating_a_reference_that_is_declared_optimal_gives_no_certificate(write_problem):
    wrong = "reference_is_optimal = True\nsolve_reference = max"
    result = play(choose_minimum, problem=write_problem(wrong), tolerance=0.01, seed=1)
    assert result.verdict == "undecided"
    assert "which is declared optimal" in result.reason


def test_bob_check_leaves_out_sizes_that_have_no_solution(write_problem):
    needs_three = "def solve_reference(instance): return instance[2]"
    report = check_bob(lambda instance, _: instance[2], problem=write_problem(needs_three))
    assert report.instances == 15
