import os
from pathlib import Path

import numpy as np
import psutil
import pytest

from monotone_games.analysis import play
from monotone_games.analysis.local_game import play_with_history
from monotone_games.core import strategies
from monotone_games.core.errors import InputError, MonotoneError
from monotone_games.core.knapsack import exact
from monotone_games.core.knapsack.problem import KNAPSACK
from monotone_games.players.player import Player

EXAMPLES = Path(__file__).parents[2] / "examples"


def get_first_forfeit(bob, **options):
    steps = []
    play_with_history(bob, strategy="dummy", on_step=steps.append, seed=1, **options)
    return steps[0].forfeit


@pytest.mark.parametrize("convert", [list, set, iter, np.array, lambda s: map(np.uint8, s)])
def test_any_collection_of_integers_is_a_sack(convert):
    result = play(lambda instance, strength: convert(exact(instance)), seed=1)
    assert (result.verdict, result.m, result.evidence) == ("certified", 118, "fresh")


def yield_forever():
    while True:
        yield 0


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (lambda: None, "`return` missing"),
        (lambda: 41, "the int 41"),
        (lambda: np.ones(12, bool), "True or False"),
        (lambda: [1, 0, 1], "not a 0 or 1 for each item"),
        (lambda: (41, [0]), "the list [0] as an item index"),
        (lambda: [10**5000], "no such item"),
        (yield_forever, "more than once"),
        (lambda: exit(3), "SystemExit: 3"),
    ],
)
def test_a_usual_mistake_is_named(answer, expected):
    assert expected in get_first_forfeit(lambda instance, strength: answer())


def test_an_object_keeps_its_state_and_a_class_is_instantiated_per_game(tmp_path):
    class Counting:
        max_strength = np.int64(3)
        calls = 0

        def solve(self, instance, strength):
            self.calls += 1
            return exact(instance)

    bob = Counting()
    assert play(bob, seed=1).solver_calls == bob.calls > 0
    assert play_with_history(Counting, seed=1).summary.terms.top == 3
    assert Counting.calls == 0


def test_a_file_imports_beside_itself_prints_freely_and_gets_its_own_traceback(monotone, tmp_path):
    (tmp_path / "team").mkdir()
    (tmp_path / "team" / "tools.py").write_text("def pack(n):\n    return [1 // (n % 2)]\n")
    (tmp_path / "team" / "random.py").write_text(
        "import os, tools\n"
        "print('loading')\n"
        "class Bob:\n"
        "    def solve(self, instance, strength):\n"
        "        os.write(1, b'thinking\\n')\n"
        "        return tools.pack(strength)\n"
    )
    done = monotone("play", "team/random.py", "--local", "--json", status=3)
    assert done.rows[0]["forfeits"] > 10
    assert "thinking" in done.stderr
    assert done.stderr.count("Traceback") == 1
    files = [line.split('"')[1] for line in done.stderr.splitlines() if line.startswith("  File")]
    assert [Path(file).name for file in files] == ["random.py", "tools.py"]


def test_a_plug_in_is_found_by_its_entry_point(monotone, tmp_path):
    (tmp_path / "lazy-1.0.dist-info").mkdir()
    (tmp_path / "lazy-1.0.dist-info" / "METADATA").write_text("Name: lazy\nVersion: 1.0\n")
    (tmp_path / "lazy-1.0.dist-info" / "entry_points.txt").write_text(
        "[monotone_games.bobs]\nlazy = lazy_bob:solve\n"
    )
    (tmp_path / "lazy_bob.py").write_text("max_strength = 1\ndef solve(i, s): return []")
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    [row] = monotone("play", "lazy", "--local", "--json", env=env, status=3).rows
    assert (row["bob"], row["strength"]) == ("lazy", 1)
    assert "sahni, rounding, lazy" in monotone("play", "lzy", "--local", env=env, status=2).stderr


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("def solve(instance, strength)", "SyntaxError"),
        ("import no_such_module", "line 1"),
        ("def pack(instance, strength): pass", "needs a function solve"),
        ("def solve(instance): pass", "two arguments"),
        ("monotone = 'no'\ndef solve(i, s): pass", "True or False"),
        ("import os; os._exit(4)", "status 4 while loading"),
    ],
)
def test_a_file_that_is_no_bob(source, expected, tmp_path):
    (tmp_path / "bob.py").write_text(source)
    with pytest.raises(InputError, match=expected):
        play(tmp_path / "bob.py")


def test_a_hang_or_a_crash_costs_one_contest_and_leaves_no_process(tmp_path):
    (tmp_path / "bob.py").write_text(
        "import os, pathlib, subprocess\n"
        "def solve(instance, strength):\n"
        "    if strength == 0:\n"
        "        pid = subprocess.Popen(['sleep', '999']).pid\n"
        "        pathlib.Path(__file__).with_name('pid').write_text(str(pid))\n"
        "        while True: pass\n"
        "    if strength == 1: os.kill(os.getpid(), 9)\n"
        "    return []\n"
    )
    steps = []
    play_with_history(
        tmp_path / "bob.py", strategy="leap", deadline=1, on_step=steps.append, seed=1
    )
    reasons = [step.forfeit for step in steps if step.outcome]
    assert "deadline of 1 s" in reasons[0]
    assert "signal 9" in reasons[1]
    assert set(reasons[2:]) == {None}
    pid = int((tmp_path / "pid").read_text())
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


def test_consecutive_timeouts_abandon_the_game():
    def loop_forever(instance, strength):
        while True:
            pass

    result = play(loop_forever, deadline=0.01)
    assert (result.verdict, result.forfeits) == ("abandoned", 10)


def test_breakpoint_works_under_debug_and_says_so_elsewhere(monotone, tmp_path):
    (tmp_path / "bob.py").write_text(
        "def solve(instance, strength):\n    breakpoint()\n    return []"
    )
    game = "play", "bob.py", "--local", "--strategy", "dummy"
    typed = "p len(instance.weights) * 1001\nc\nc\n"
    assert "12012" in monotone(*game, "--debug", input=typed, status=3).stderr
    assert "--debug" in get_first_forfeit(tmp_path / "bob.py")


def test_a_strategy_of_ones_own():
    def dummy(now):
        return now.after == "defeat"

    mine, built_in = (
        play("sahni", strategy=s, seed=1) for s in (dummy, strategies.get_strategy("step"))
    )
    assert (mine.strategy, built_in.strategy) == ("dummy()", "step")
    assert (mine.m, mine.strength) == (built_in.m, built_in.strength)
    with pytest.raises(MonotoneError, match="ZeroDivisionError"):
        play("sahni", strategy=lambda now: 1 / 0, seed=1)


def test_the_example_strategy_ends_lower_than_step():
    strength_sums = [
        sum(play("sahni", strategy=strategy, seed=seed).strength for seed in range(8))
        for strategy in (EXAMPLES / "patient.py", "step")
    ]
    assert strength_sums[0] < strength_sums[1]


@pytest.mark.parametrize("name", ["local_search.py", "or_tools.py"])
def test_the_example_bobs_are_certified(name):
    result = play(EXAMPLES / name, seed=1, epsilon=0.2, strategy="leap")
    assert (result.verdict, result.forfeits, result.doubt) == ("certified", 0, "")


@pytest.mark.parametrize(
    ("body", "expected"), [("pass", "`return` missing"), ("while True: pass", "within 0.2 s")]
)
def test_a_strategy_that_gives_no_answer_ends_the_game(body, expected, tmp_path):
    (tmp_path / "vague.py").write_text(f"def raises(now):\n    {body}")
    with pytest.raises(MonotoneError, match=expected):
        play("sahni", strategy=tmp_path / "vague.py", seed=1, deadline=0.2)


def test_a_bob_is_another_when_any_module_that_he_may_import_changes(tmp_path):
    (tmp_path / "deep").mkdir()
    files = {
        "bob.py": "def solve(i, s):\n    from later import pack\n    return pack(i)\n",
        "later.py": "import deep.down\n",
        "deep/down.py": "",
        "unrelated.py": "",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    fingerprints = []
    for name in files:
        (tmp_path / name).write_text(files[name] + "# edited")
        with Player(tmp_path / "bob.py", KNAPSACK) as player:
            fingerprints.append(player.runner.fingerprint)
    assert len(set(fingerprints[:3])) == 3
    assert fingerprints[3] == fingerprints[2]


def test_built_in_solvers_load_before_the_first_contest_with_any_import_style(tmp_path):
    (tmp_path / "beside.py").write_text("from monotone_games.core.knapsack import exact")
    (tmp_path / "bob.py").write_text(
        "import sys\n"
        "def solve(instance, strength):\n"
        "    assert 'llvmlite' in sys.modules\n"
        "    import beside\n"
        "    return beside.exact(instance)\n"
    )
    assert get_first_forfeit(tmp_path / "bob.py") is None


def test_annotations_may_name_types_imported_for_type_checking_only(tmp_path):
    (tmp_path / "bob.py").write_text(
        "from typing import TYPE_CHECKING\n"
        "if TYPE_CHECKING:\n"
        "    from collections.abc import Sequence\n"
        "def solve(instance, strength: int) -> Sequence[int]: return []\n"
    )
    assert get_first_forfeit(tmp_path / "bob.py") is None


@pytest.mark.parametrize("writer", ["bob", "user"])
def test_a_restart_notices_a_data_file_that_someone_else_changed(writer, tmp_path):
    data = tmp_path / "data.txt"
    data.write_text("old")
    write = f"open({str(data)!r}, 'w').write('new')" if writer == "bob" else "os.system(command)"
    (tmp_path / "bob.py").write_text(
        "import os\n"
        f"text, command = open({str(data)!r}).read(), {f'echo new > {data}'!r}\n"
        "def solve(instance, strength):\n"
        "    if text == 'old':\n"
        f"        {write}\n"
        "        os._exit(1)\n"
        "    return []\n"
    )
    if writer == "bob":
        assert play(tmp_path / "bob.py", max_strength=0).forfeits == 1
    else:
        with pytest.raises(MonotoneError, match=r"data\.txt changed during the game"):
            play(tmp_path / "bob.py", max_strength=0)


def test_a_bob_can_submit_module_functions_to_a_process_pool(tmp_path):
    (tmp_path / "pooled.py").write_text(
        "import multiprocessing\n"
        "def pack_nothing(_): return []\n"
        "def solve(instance, strength):\n"
        "    with multiprocessing.Pool(1) as pool:\n"
        "        return pool.apply(pack_nothing, [0])\n"
    )
    assert get_first_forfeit(tmp_path / "pooled.py", max_contests=1) is None
