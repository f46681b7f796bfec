"""A server in the test process, on the real embedded broker. No test here measures speed."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager

import pytest

from monotone_games.core.game_options import FileOptions, Options
from monotone_games.core.knapsack.problem import KNAPSACK
from monotone_games.core.problems.loader import load_problem
from monotone_games.server import executors
from monotone_games.server.engine.game_factory import build_server_config
from monotone_games.server.lifecycle import run_server
from monotone_games.server.task_governor import TaskGovernor

# The size of an instance selects what Alice does with it.
PROBLEM_SOURCE = """
import os, pathlib, time
direction, default_size = "maximize", 1
DIRECTORY = pathlib.Path(__file__).parent

def generate_instance(rng, size): return size
def evaluate_solution(instance, solution): return 1

def solve_reference(size):
    if size > 1:
        allocation = b"x" * (size << 20)
        (DIRECTORY / f"{os.getpid()}.pid").touch()
        while not (DIRECTORY / "release").exists():
            if size != 2:
                time.sleep(0.01)
    return 0
"""


@pytest.fixture
def start_server(tmp_path, monkeypatch):
    monkeypatch.setattr(executors.os, "process_cpu_count", lambda: 2)

    @asynccontextmanager
    async def run_test_server(problem=KNAPSACK, **settings):
        config = build_server_config([problem], Options(), FileOptions(), **settings)
        async with run_server(config, tmp_path / "games.db", 0) as server:
            yield str(server.address)

    return run_test_server


@pytest.fixture
def problem(tmp_path):
    (tmp_path / "slow.py").write_text(PROBLEM_SOURCE)
    return load_problem(str(tmp_path / "slow.py"))


@pytest.fixture
async def join_game(raw_client):
    async with AsyncExitStack() as stack:

        async def connect_and_join(url, problem="knapsack", **options):
            bob = await stack.enter_async_context(raw_client(url))
            bob.send_message("join", name="bob", problem=problem, options=options)
            bob.first_reply = await bob.receive_message("welcome", "refused")
            return bob

        yield connect_and_join


@pytest.fixture
def leave_game():
    async def leave_and_get_result(bob):
        bob.send_message("leave")
        return (await bob.receive_message("over"))["result"]

    return leave_and_get_result


@pytest.fixture
def running_tasks(monkeypatch):
    """The governors of the long tasks that have started and not returned."""
    governors, run = set(), TaskGovernor.run

    def run_and_track(governor, *arguments):
        governors.add(governor)
        try:
            return run(governor, *arguments)
        finally:
            governors.remove(governor)

    monkeypatch.setattr(TaskGovernor, "run", run_and_track)
    return governors


@pytest.fixture
def wait_until_async():
    async def poll_condition(condition):
        async with asyncio.timeout(90):
            while not (result := condition()):
                await asyncio.sleep(0.01)
        return result

    return poll_condition
