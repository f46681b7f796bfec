"""The budgets of --memory and --record-size."""

import asyncio
import sqlite3
import threading
from contextlib import closing
from types import SimpleNamespace

import psutil
import pytest

from monotone_games.core import clock
from monotone_games.core.errors import InputError
from monotone_games.core.game_options import FileOptions, Options
from monotone_games.core.knapsack.problem import KNAPSACK
from monotone_games.core.time_limits import check_time, time_limit
from monotone_games.server.budgets import SolverMemory
from monotone_games.server.engine.game_factory import build_server_config
from monotone_games.server.fair_scheduler import SlotScheduler, Usage
from monotone_games.server.storage.reader import GameReader
from monotone_games.server.task_governor import TaskCancelledError, TaskGovernor

MIB = 1 << 20


async def test_a_worker_waits_for_memory_and_one_that_cannot_fit_ends_only_its_game(
    start_server, join_game, problem, running_tasks, tmp_path, wait_until_async
):
    # A call may take 128 MiB, and the other calls share 64 MiB.
    async with start_server(problem, memory_gib=0.25, alice_seconds=600) as url:
        oversized = await join_game(url, "slow", instances="random:200")
        result = (await oversized.receive_message("over"))["result"]
        assert (result["verdict"], result["m"]) == ("undecided", 0)
        assert "more than 128.0 MiB of memory" in result["reason"]
        bobs = [await join_game(url, "slow", instances="random:60")]
        await wait_until_async(
            lambda: any(task._reserved_bytes > 60 * MIB for task in running_tasks)
        )
        for _ in range(2):
            bobs.append(await join_game(url, "slow", instances="random:60"))
            assert "waits for memory" in (await bobs[-1].receive_message("notice"))["reason"]
        assert sum(psutil.pid_exists(int(path.stem)) for path in tmp_path.glob("*.pid")) <= 1
        # They have given up their workers, so a game with a small one still gets its deal.
        await (await join_game(url, "slow")).receive_message("deal")
        (tmp_path / "release").touch()
        for bob in bobs:
            assert (await bob.receive_message("deal", "over"))["tasks"][0]["contest"] == 1


async def test_knapsack_solves_wait_for_memory_and_end_undecided_past_it(
    start_server, join_game, monkeypatch
):
    reservations, try_reserve = [], SolverMemory.try_reserve

    def reserve_and_track(memory, holder, byte_count):
        with memory._condition:
            is_reserved = try_reserve(memory, holder, byte_count)
            reservations.append((is_reserved, sum(memory._shared.values())))
        return is_reserved

    monkeypatch.setattr(SolverMemory, "try_reserve", reserve_and_track)
    async with start_server(memory_gib=0.25, alice_seconds=600) as url:
        options = {"instances": "subset-sum:50:10000000000", "seed": 1}
        bobs = await asyncio.gather(*(join_game(url, **options) for _ in range(4)))
        results = [(await bob.receive_message("over"))["result"] for bob in bobs]
    assert {(result["verdict"], result["m"]) for result in results} == {("undecided", 0)}
    assert all("half of the server's --memory" in result["reason"] for result in results)
    assert 0 < max(shared_bytes for _, shared_bytes in reservations) < 64 * MIB


def test_time_spent_waiting_counts_against_no_limit_and_a_wait_can_be_cancelled(monkeypatch):
    now, outcomes = SimpleNamespace(seconds=0.0), []
    monkeypatch.setattr(clock._clock, "get_time", lambda: now.seconds)
    memory, is_waiting = SolverMemory(100, 0), threading.Semaphore(0)
    reserve = memory.wait_and_reserve

    def signal_and_reserve(*arguments):
        is_waiting.release()
        reserve(*arguments)

    def reserve_within_limit(governor):
        with time_limit(1, clock.get_active_time):
            governor.reserve_memory("search", 50)
            check_time()
        return "solved"

    def run_task(governor):
        try:
            outcomes.append(governor.run(reserve_within_limit, governor))
        except TaskCancelledError:
            outcomes.append("cancelled")

    memory.wait_and_reserve = signal_and_reserve
    assert memory.try_reserve("holder", 100)
    governors = [TaskGovernor(SlotScheduler(1), memory, Usage(), 0, list) for _ in range(2)]
    threads = [threading.Thread(target=run_task, args=[governor]) for governor in governors]
    for thread in threads:
        thread.start()
        is_waiting.acquire()
    now.seconds = 1000
    governors[0].cancel_task()
    threads[0].join()
    memory.release_reservation("holder")
    threads[1].join()
    assert outcomes == ["cancelled", "solved"]


async def test_a_join_past_the_memory_budget_is_refused_until_a_game_ends(
    start_server, join_game, tmp_path, leave_game
):
    large = {"instances": "uncorrelated:2000", "pool": True}
    async with start_server(memory_gib=0.25) as url:
        first, second = await join_game(url, **large), await join_game(url, **large)
        assert second.first_reply["try_later"]
        assert "larger --memory" in second.first_reply["reason"]
        assert (await join_game(url)).first_reply["game"] == 2
        await leave_game(first)
        assert (await join_game(url, **large)).first_reply["game"] == 3


async def test_a_game_waits_for_record_space_and_resumes_under_a_larger_budget(
    start_server, raw_client, join_game, tmp_path, read_stored_steps, compute_reference_steps
):
    options = {"instances": "uncorrelated:1000", "seed": 2, "max_contests": 300}
    options["strategy"] = "dummy"

    async def play_until_interrupted(url):
        async with raw_client(url, line="line") as bob:
            bob.send_message("join", name="bob", hand=4, options=options)
            while (message := await bob.receive_message("deal", "notice", "over"))[
                "type"
            ] == "deal":
                bob.send_message(
                    "answers", turn=message["turn"], sacks=[*map(solve_task, message["tasks"])]
                )
            return message

    def solve_task(task):
        return list(KNAPSACK.solve_reference(KNAPSACK.decode_instance(SimpleNamespace(**task))))

    async with start_server(record_gib=96 / 2**20) as url:
        assert "larger --record-size" in (await play_until_interrupted(url))["reason"]
    database_path = tmp_path / "games.db"
    with GameReader(database_path) as reader:
        assert reader.read_summary(1).verdict is None
    assert database_path.stat().st_size <= 96 * 1024
    async with start_server(record_gib=64 / 2**20) as url:
        refusal = (await join_game(url)).first_reply
        assert refusal["try_later"]
        assert "larger --record-size" in refusal["reason"]
    async with start_server() as url:
        assert (await play_until_interrupted(url))["result"]["verdict"] == "certified"
    bob = SimpleNamespace(solve=lambda instance, strength: KNAPSACK.solve_reference(instance))
    assert read_stored_steps(database_path) == compute_reference_steps(bob, **options)
    with closing(sqlite3.connect(database_path)) as connection:
        [(length,)] = connection.execute("SELECT max(length(items)) FROM steps")
    assert length <= 1000 // 8


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"memory_gib": 0.1}, "--memory must be at least 0.25 GiB and finite; got 0.1"),
        ({"memory_gib": float("nan")}, "--memory must be"),
        ({"record_gib": 0}, "--record-size must be above 0 GiB; got 0"),
    ],
)
def test_an_invalid_budget_is_refused(setting, message):
    with pytest.raises(InputError, match=message):
        build_server_config([KNAPSACK], Options(), FileOptions(), **setting)
