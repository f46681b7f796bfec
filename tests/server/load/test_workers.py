"""The preemption and termination of the processes that run a problem's code."""

import sys
from itertools import count

import psutil

from monotone_games.core import resource_pool
from monotone_games.server import player_link

SPINS, SLEEPS = "random:2", "random:3"  # instances of the `problem` fixture


def list_workers(directory):
    return [psutil.Process(int(path.stem)) for path in directory.glob("*.pid")]


def count_stopped(workers):
    return sum(worker.status() == psutil.STATUS_STOPPED for worker in workers)


async def test_spinning_workers_are_preempted_and_leaving_kills_them(
    start_server, join_game, problem, tmp_path, monkeypatch, wait_until_async, leave_game
):
    monkeypatch.setattr(player_link, "SILENCE_SECONDS", 600)
    async with start_server(problem, alice_seconds=600) as url:
        bobs = [await join_game(url, "slow", instances=SPINS) for _ in range(3)]
        await wait_until_async(lambda: len(list_workers(tmp_path)) == 3)
        workers = list_workers(tmp_path)
        for worker in workers:
            await wait_until_async(lambda worker=worker: count_stopped([worker]))
            await wait_until_async(lambda worker=worker: not count_stopped([worker]))
        await (await join_game(url, "slow")).receive_message("deal")
        assert [(await leave_game(bob))["verdict"] for bob in bobs] == ["abandoned"] * 3
        assert not any(worker.is_running() for worker in workers)


def test_a_suspended_worker_dies_with_a_killed_server(spawn, wait_until):
    source = (
        "from monotone_games.core.processes import ProcessGroup; import time\n"
        "group = ProcessGroup(); worker = group.start_process(['sleep', '600'])\n"
        "group.suspend_members()\n"
        "print(worker.pid, flush=True); time.sleep(600)"
    )
    server = spawn(sys.executable, "-c", source)
    worker = psutil.Process(int(server.stdout.readline()))
    wait_until(lambda: count_stopped([worker]))
    server.kill()
    assert server.stdout.read() == ""  # the worker has inherited this pipe, so it has exited


async def test_sleeping_workers_hold_no_slot(
    start_server, join_game, problem, running_tasks, tmp_path, wait_until_async
):
    async with start_server(problem, alice_seconds=600) as url:
        for _ in range(3):
            await join_game(url, "slow", instances=SLEEPS)
        await wait_until_async(lambda: len(list_workers(tmp_path)) == 3)
        await wait_until_async(lambda: not any(task._request.is_granted for task in running_tasks))
        assert len(running_tasks) == 3


async def test_a_pool_closes_its_unused_surplus(monkeypatch, wait_until_async):
    monkeypatch.setattr(resource_pool, "_SURPLUS_SECONDS", 0.01)
    closed = []
    pool = resource_pool.ResourcePool(count().__next__, closed.append)
    for resource_id in range(7):
        pool.release_resource(resource_id)
    await wait_until_async(lambda: len(closed) == 3)
    with pool.acquire_resource() as resource_id:
        assert (sorted(closed), resource_id) == ([0, 1, 2], 6)
