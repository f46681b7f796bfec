"""Equal shares of CPU time for users, without a server."""

import asyncio
import threading
from contextlib import closing
from types import SimpleNamespace

import pytest

from monotone_games.server import fair_scheduler
from monotone_games.server.fair_scheduler import FairTaskQueue, SlotRequest, SlotScheduler, Usage


@pytest.fixture
def simulate_slots(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(fair_scheduler, "time", SimpleNamespace(monotonic=lambda: clock.now))

    def advance_clock(scheduler, seconds):
        for _ in range(round(seconds * 1000)):
            clock.now += 0.001
            scheduler.update_slots()

    return advance_clock


@pytest.mark.parametrize("slot_count", [1, 2])
def test_time_is_shared_by_user_and_not_by_game(simulate_slots, slot_count):
    scheduler, heavy_user = SlotScheduler(slot_count), Usage()
    many = [SlotRequest(heavy_user) for _ in range(10)]
    single = [SlotRequest(Usage()) for _ in range(3)]
    for request in many + single:
        scheduler.add_request(request)
    simulate_slots(scheduler, 20)
    share = pytest.approx(20 * slot_count / 4, rel=0.05)
    assert [request.run_seconds for request in single] == [share] * 3
    assert sum(request.run_seconds for request in many) == share
    assert min(request.run_seconds for request in many) > 0.3 * slot_count


def test_a_new_user_runs_at_once_but_cannot_starve_an_old_one(simulate_slots):
    scheduler = SlotScheduler(1)
    old, new, silent = SlotRequest(Usage()), SlotRequest(Usage()), SlotRequest(Usage(), True)
    scheduler.add_request(old)
    scheduler.add_request(silent)
    simulate_slots(scheduler, 10)
    scheduler.add_request(new)
    assert (new.is_granted, old.is_granted) == (True, False)
    simulate_slots(scheduler, 2)
    assert old.run_seconds - 10 > 0.8
    assert silent.run_seconds == 0
    scheduler.remove_request(old)
    scheduler.remove_request(new)
    assert silent.is_granted


async def test_short_tasks_of_a_light_user_pass_those_of_a_heavy_one():
    order, blocker, heavy, light = [], threading.Event(), Usage(queue_time=5), Usage()
    with closing(FairTaskQueue()) as queue:
        futures = [queue.submit_task(Usage(), blocker.wait)]
        futures += [queue.submit_task(heavy, order.append, index) for index in range(3)]
        futures.append(queue.submit_task(light, order.append, "light"))
        blocker.set()
        await asyncio.gather(*futures)
    assert order == ["light", 0, 1, 2]
