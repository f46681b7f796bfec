"""Bobs in any language."""

import re
import subprocess
import sys

import pytest

from monotone_games.analysis import play
from monotone_games.core.errors import InputError
from monotone_games.core.problems.loader import load_problem
from monotone_games.players import check_bob

TOOLS = {"python": None, "c++": "g++", "rust": "rustc", "java": "java", "javascript": "node"}
INSTANCES = {"knapsack": "uncorrelated:8", "tsp": "random:7", "max-sat": "random:8"}


@pytest.fixture
def write_script(tmp_path):
    def write_executable(body):
        path = tmp_path / "bob"
        path.write_text(
            f"#!{sys.executable} -E\nimport os, sys\nfor line in sys.stdin:\n    {body}"
        )
        path.chmod(0o755)
        return path

    return write_executable


def list_forfeits(bob, **options):
    steps = []
    play(bob, on_step=steps.append, seed=1, **{"strategy": "dummy"} | options)
    return [step.forfeit for step in steps if step.outcome]


@pytest.mark.parametrize("problem", INSTANCES)
@pytest.mark.parametrize("language", TOOLS)
def test_each_template_builds_and_is_certified(language, problem, monotone, program, tmp_path):
    if TOOLS[language]:
        program(TOOLS[language])
    monotone("bob", "new", "mine", "--language", language, "--problem", problem)
    [source] = tmp_path.glob("mine*")
    bob = source
    if build := re.search(r"^// +((?:g\+\+|rustc) .*)", source.read_text(), re.M):
        subprocess.run(build[1].split(), cwd=tmp_path, check=True)
        bob = tmp_path / "mine"
    problem = load_problem(problem)
    options = {"instances": INSTANCES[problem.name], "epsilon": 0.3, "seed": 1, "deadline": 60}
    result = play(bob, problem=problem, **options)
    assert (result.verdict, result.forfeits) == ("certified", 0)
    edge_cases = problem.list_check_instances(0)[:11]
    report = check_bob(bob, problem=problem, instances=edge_cases, max_strength=0, deadline=60)
    assert report.lapses == {}


def test_the_input_line_has_the_documented_fields(write_script, tmp_path):
    bob = write_script(f"open({str(tmp_path / 'line')!r}, 'w').write(line); print(flush=True)")
    (tmp_path / "one.json").write_text('{"weights": [2, 3], "profits": [5, 7], "capacity": 4}')
    list_forfeits(bob, instances=tmp_path / "one.json", strengths=[2500])
    assert (tmp_path / "line").read_text() == "2500 2 4 2 3 5 7\n"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("print(0)", "flush standard output"),
        ("print(0, end='', flush=True)", "must end with a newline"),
        ("print('thinking', flush=True)", "anything else to standard error"),
        ("os._exit(3)", "exited with status 3"),
    ],
)
def test_a_usual_mistake_is_named(write_script, body, expected):
    assert expected in list_forfeits(write_script(body), deadline=1, max_contests=1)[0]


def test_a_second_output_line_is_not_taken_for_the_next_answer(write_script):
    result = play(write_script(r"os.write(1, b'\n0\n')"))
    assert (result.verdict, result.forfeits, result.solver_calls) == ("abandoned", 10, 10)
    assert "extra line" in result.reason


def test_repeated_crashes_end_the_game(write_script):
    result = play(write_script("os._exit(1)"))
    assert (result.verdict, result.forfeits) == ("abandoned", 10)


def test_a_source_file_is_refused_with_advice(tmp_path):
    (tmp_path / "bob.cpp").write_text("int main() {}")
    with pytest.raises(InputError, match="compiled program"):
        play(tmp_path / "bob.cpp")
