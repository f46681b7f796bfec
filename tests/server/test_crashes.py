"""kill -9 of each real process, in the middle of a game."""

import json
import random
import time
from types import SimpleNamespace

import psutil
import pytest

from monotone_games.core.knapsack import sahni
from monotone_games.server.storage.reader import GameReader

SLOW_BOB = """
import time
from monotone_games.core.knapsack import sahni

monotone = {monotone}

def solve(instance, strength):
    time.sleep(0.004)
    return sahni(instance, strength)
"""
GAME = "--seed", 2, "--strategy", "frugal", "--json"


@pytest.fixture
def wait_for_progress(wait_until):
    rng = random.Random(0)

    def wait_for_solver_calls(db):
        """Returns at a random time after more solver calls, while the game has no verdict."""

        def read_games():
            with GameReader(db) as reader:
                return list(reader.read_summaries())

        def count_solver_calls():
            return sum(game.solver_calls for game in read_games())

        before = count_solver_calls()
        wait_until(lambda: count_solver_calls() > before + 5)
        time.sleep(rng.uniform(0, 0.05))
        assert read_games()[0].verdict is None

    return wait_for_solver_calls


def find_worker(parent):
    """The child that runs Python; the other child leads its process group."""
    [worker] = [child for child in psutil.Process(parent.pid).children() if child.name() != "sh"]
    return worker


def has_exited(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("monotone", [True, False])
def test_server_broker_and_bob_die_in_turn(
    monotone,
    server,
    spawn,
    wait_for_progress,
    wait_until,
    read_stored_steps,
    compute_reference_steps,
    tmp_path,
):
    (tmp_path / "slow.py").write_text(SLOW_BOB.format(monotone=monotone))
    running = server("--deadline", 60)
    command = "monotone", "play", "slow.py", "--broker", running.url, *GAME
    bob = spawn(*command)
    for target in "server", "broker", "bob", "server":
        wait_for_progress(running.db)
        announced = read_stored_steps(running.db)
        if target == "broker":
            find_worker(running).kill()
            continue
        process = running if target == "server" else bob
        child = find_worker(process)
        process.kill()
        process.wait()
        wait_until(lambda child=child: has_exited(child))
        assert read_stored_steps(running.db)[: len(announced)] == announced
        if target == "server":
            running = server("--deadline", 60, "--instances", "subset-sum:5", port=running.port)
        else:
            bob = spawn(*command)
    stdout, stderr = bob.communicate(timeout=120)
    assert (json.loads(stdout)["game"], json.loads(stdout)["verdict"]) == (1, "certified"), stderr
    assert "Returning to game 1" in stderr
    reference = SimpleNamespace(solve=sahni, monotone=monotone)
    expected = compute_reference_steps(reference, seed=2, strategy="frugal")
    assert read_stored_steps(running.db) == expected


def test_an_outage_of_mosquitto_past_the_deadline_is_no_forfeit(
    mosquitto,
    server,
    spawn,
    wait_for_progress,
    read_stored_steps,
    compute_reference_steps,
    monotone,
    tmp_path,
):
    (tmp_path / "slow.py").write_text(SLOW_BOB.format(monotone=True))
    broker = mosquitto()
    running = server("--broker", broker.url, "--deadline", 1.5)
    assert "already plays" in monotone("serve", "--broker", broker.url, status=1).stderr
    bob = spawn("monotone", "play", "slow.py", "--broker", broker.url, *GAME)
    wait_for_progress(running.db)
    broker.kill()
    time.sleep(3)
    mosquitto(broker.port)
    assert json.loads(bob.communicate(timeout=120)[0])["forfeits"] == 0
    assert read_stored_steps(running.db) == compute_reference_steps(
        SimpleNamespace(solve=sahni, monotone=True), seed=2, strategy="frugal"
    )


def test_an_edited_bob_gets_a_new_game_and_sigterm_abandons_it(
    server, spawn, wait_for_progress, wait_until, tmp_path
):
    path = tmp_path / "slow.py"
    path.write_text(SLOW_BOB.format(monotone=False))
    running = server("--deadline", 60)
    for stop in "kill", "terminate":
        bob = spawn("monotone", "play", "slow.py", "--broker", running.url, *GAME)
        wait_for_progress(running.db)
        getattr(bob, stop)()
        bob.wait()
        path.write_text(path.read_text() + "# edited")
    assert (bob.returncode, bob.stderr.read()) == (143, "Left game 2, which abandons it.\n")
    with GameReader(running.db) as reader:
        wait_until(lambda: reader.read_summary(2).verdict)
        assert [game.verdict for game in reader.read_summaries()] == [None, "abandoned"]


@pytest.mark.parametrize("when", ["loading", "solving"])
def test_a_bob_whose_data_changed_gets_a_new_game(when, server, spawn, wait_for_progress, tmp_path):
    read_data = "offset = int(open('offset.txt').read())"
    (tmp_path / "bob.py").write_text(
        "import time\n"
        "from monotone_games.core.knapsack import sahni\n"
        f"{read_data if when == 'loading' else ''}\n"
        "def solve(instance, strength):\n"
        "    time.sleep(0.01)\n"
        f"    {read_data if when == 'solving' else ''}\n"
        "    return sahni(instance, 12) if offset else []\n"
    )
    (tmp_path / "offset.txt").write_text("1")
    running = server("--deadline", 60)
    command = "monotone", "play", "bob.py", "--broker", running.url, "--epsilon", 0.005, "--json"
    bob = spawn(*command)
    wait_for_progress(running.db)
    bob.kill()
    bob.wait()
    (tmp_path / "offset.txt").write_text("0")
    result = json.loads(spawn(*command).communicate(timeout=120)[0])
    assert (result["game"], result["verdict"]) == (2, "unreachable")


def test_a_bob_blocked_in_native_code_does_not_outlive_play(spawn, wait_until, tmp_path):
    (tmp_path / "bob.py").write_text(
        "import ctypes, pathlib, subprocess\n"
        "def solve(instance, strength):\n"
        "    subprocess.Popen(['sleep', '999'])\n"
        "    pathlib.Path('started').touch()\n"
        "    ctypes.PyDLL(None).sleep(999)\n"  # holds the GIL
    )
    command = spawn("monotone", "play", "bob.py", "--local", "--deadline", 999)
    wait_until((tmp_path / "started").exists)
    descendants = psutil.Process(command.pid).children(recursive=True)
    assert len(descendants) == 3
    command.kill()
    wait_until(lambda: all(map(has_exited, descendants)))


def test_a_bob_refused_after_a_restart_resumes_once_the_server_is_restored(
    server, spawn, wait_for_progress, monotone, tmp_path
):
    (tmp_path / "slow.py").write_text(SLOW_BOB.format(monotone=False))
    source = "from monotone_games.core.knapsack import sahni as solve\n"
    (tmp_path / "alice.py").write_text(source)
    running = server("--alice", "alice.py:12")
    command = "play", "slow.py", "--broker", running.url, *GAME
    bob = spawn("monotone", *command)
    wait_for_progress(running.db)
    for suffix in "# edited", "":
        running.terminate()
        running.wait()
        (tmp_path / "alice.py").write_text(source + suffix)
        running = server("--alice", "alice.py:12", port=running.port)
        if suffix:
            errors = bob.communicate(timeout=60)[1]
            assert "has changed since game 1" in errors
            assert "abandons" not in errors
    [result] = monotone(*command, status=None).rows
    assert (result["game"], result["verdict"]) == (1, "certified")
