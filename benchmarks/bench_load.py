"""The server under load. Arguments select scenarios; `--monotone PATH` measures another build.

All scenarios but `waves` speak raw JSON, so that those for knapsack also run on earlier releases.
"""

import argparse
import asyncio
import json
import socket
import statistics
import time
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import harness
import psutil

from monotone_games import players
from monotone_games.analysis import play
from monotone_games.core.errors import MonotoneError
from monotone_games.core.feed import watch
from monotone_games.core.knapsack import Instance, exact, sahni, warm_up
from monotone_games.core.transport.broker_address import resolve_address
from monotone_games.core.transport.mqtt_connection import MqttConnection
from monotone_games.core.transport.session_channel import generate_token
from monotone_games.server.budgets import raise_open_file_limit

BOB_COUNT, WATCHER_COUNT, CONTEST_COUNT = 200, 10, 1_000_000
STRATEGIES = "step", "leap", "frugal", "virtual"
MAX_MEMORY_GROWTH = 1.1  # the last wave's memory over the first's
MAX_SLOWDOWN = 2
HARD_KNAPSACK = {"instances": "circle:10000", "alice": "sahni:30"}
HARD_TSP = {"instances": "random:200", "strategy": "dummy"}
SHORT_GAME = {"strategy": "dummy", "max_contests": 2}
KNAPSACK_GAMES = {"default": {}, "circle:1000": SHORT_GAME | {"instances": "circle:1000"}}
GAME_TIMEOUT_SECONDS = 20


class RawBob:
    """Repeats `join` after each second of silence, as the protocol requires."""

    def __init__(self, url, options, problem="knapsack"):
        self._inbox, token = asyncio.Queue(), generate_token()
        self._topic = f"monotone/v1/to-server/guest/{token}"
        self._join = {"name": "bob", "monotone": True, "hand": 512, "options": options}
        if problem != "knapsack":
            self._join["problem"] = problem
        self.connection = MqttConnection(
            resolve_address(url),
            [f"monotone/v1/to-client/guest/{token}"],
            lambda _, payload: self._inbox.put_nowait(json.loads(payload)),
        )
        self.answer_count = 0

    def send_message(self, kind, **fields):
        self.connection.publish_message(self._topic, json.dumps({"type": kind, **fields}).encode())

    async def receive_message(self):
        while True:
            with suppress(TimeoutError):
                return await asyncio.wait_for(self._inbox.get(), 1)
            self.send_message("join", **self._join)

    async def join_game(self):
        self.send_message("join", **self._join)
        return await self.receive_message()

    async def play(self, solve=sahni):
        message, last_turn = await self.join_game(), -1
        while message["type"] not in ("over", "refused"):
            if (turn := message.get("turn", -1)) > last_turn:
                last_turn = turn
                if message["type"] == "decide":
                    raises = message["situation"]["after"] == "defeat"
                    self.send_message("decision", turn=turn, raises=raises)
                elif "problem" in self._join:  # TSP: visit the cities in order
                    tours = [[*range(len(t["instance"]["distances"]))] for t in message["tasks"]]
                    self.send_message("answers", turn=turn, solutions=tours)
                else:
                    sacks = [
                        solve(Instance(t["weights"], t["profits"], t["capacity"]), t["strength"])
                        for t in message["tasks"]
                    ]
                    self.answer_count += len(sacks)
                    self.send_message("answers", turn=turn, sacks=sacks)
            message = await self.receive_message()
        return message


@asynccontextmanager
async def run_games(url, count, options, solve=sahni, problem="knapsack"):
    """Yields the Bobs and their tasks. They leave at the end of the block."""
    async with AsyncExitStack() as stack:
        bobs = [RawBob(url, {"seed": seed} | options, problem) for seed in range(1, count + 1)]
        for bob in bobs:
            await stack.enter_async_context(bob.connection)
        tasks = [asyncio.create_task(bob.play(solve)) for bob in bobs]
        try:
            yield bobs, tasks
        finally:
            for bob, task in zip(bobs, tasks, strict=True):
                task.cancel()
                bob.send_message("leave")


@contextmanager
def start_server(**options):
    with TemporaryDirectory() as directory:
        database_path = Path(directory, "games.db")
        with harness.run_server(database_path, **options) as (process, url):
            server = psutil.Process(process.pid)
            try:
                yield server, url, database_path
            finally:
                server.kill()  # a release may not stop while Alice works


def get_megabytes(*processes):
    return sum(process.memory_info().rss for process in processes) / 1e6


async def time_game(url, options, problem):
    """The median of five, or infinity after a timeout."""
    times = []
    for _ in range(5):
        async with run_games(url, 1, options, problem=problem) as (_, tasks):
            start_time = time.perf_counter()
            if not (await asyncio.wait(tasks, timeout=GAME_TIMEOUT_SECONDS))[0]:
                return float("inf")
            times.append(time.perf_counter() - start_time)
            assert tasks[0].result()["type"] == "over"
    return statistics.median(times)


async def measure_fairness(problem, hard_options, games):
    times = {name: [] for name in games}
    for hard_count in 1, 12:
        with start_server() as (server, url, _):
            async with run_games(url, hard_count, hard_options, problem=problem):
                await asyncio.sleep(3 if problem == "knapsack" else 15)  # workers start slowly
                for name, options in games.items():
                    times[name].append(await time_game(url, options, problem))
                megabytes = get_megabytes(server, *server.children())
            await asyncio.sleep(1)
            processes = [server, *server.children()]
            for process in processes:
                process.cpu_percent()
            await asyncio.sleep(2)
            cpu_percent = sum(p.cpu_percent() for p in processes if p.is_running())
    for name, (beside_one, beside_twelve) in times.items():
        ratio = beside_twelve / beside_one
        target = f", {harness.format_verdict(ratio <= MAX_SLOWDOWN)}" * (name == "default")
        print(
            f"Game ({name}): {beside_one:.3f} s beside one hard game, "
            f"{beside_twelve:.3f} s beside 12; {ratio:.2f}×{target}."
        )
    print(f"Server, broker and workers beside 12 hard games: {megabytes:,.0f} MB.")
    print(f"Their CPU use 1 to 3 s after those Bobs left: {cpu_percent:.0f}% of a core.")


async def measure_memory():
    with start_server() as (server, url, _):
        samples = [get_megabytes(server)]
        async with run_games(url, 8, {"instances": "subset-sum:50:10000000000"}) as (_, tasks):
            for _ in range(1000):
                await asyncio.sleep(0.02)
                samples.append(get_megabytes(server))
            ended_count = sum(task.done() for task in tasks)
        await asyncio.sleep(2)
        print(
            f"Eight subset-sum games for 20 s: server {samples[0]:,.0f} MB before, "
            f"{max(samples):,.0f} MB at peak, {get_megabytes(server):,.0f} MB after they left; "
            f"{ended_count} ended."
        )


async def measure_record():
    options = {"instances": "uncorrelated:10000", "pool": True, "epsilon": 0.0001}
    with start_server() as (server, url, database_path):
        async with run_games(url, 4, options, lambda instance, _: exact(instance)) as (bobs, _):
            await asyncio.sleep(24)
            size = sum(path.stat().st_size for path in database_path.parent.iterdir())
            count = sum(bob.answer_count for bob in bobs)
            print(
                f"Four pool games on 10,000 items for 24 s: {count:,} contests, "
                f"{size / 1e6:.1f} MB on disk with the log, {size / count / 1e3:.1f} kB a contest; "
                f"server {get_megabytes(server):,.0f} MB."
            )


async def measure_stalled_subscriber():
    with start_server() as (server, url, _), socket.socket() as stalled:
        stalled.connect(("127.0.0.1", urlsplit(url).port))
        stalled.sendall(b"\x10\x0d\x00\x04MQTT\x04\x02\x00\x00\x00\x01s")  # CONNECT
        stalled.recv(4)
        stalled.sendall(b"\x82\x06\x00\x01\x00\x01#\x00")  # SUBSCRIBE to `#`
        stalled.recv(5)
        received, processes = asyncio.Queue(), server.children()
        samples = [get_megabytes(*processes)]
        async with MqttConnection(
            resolve_address(url), ["data"], lambda _, payload: received.put_nowait(None)
        ) as client:
            for _ in range(3000):
                client.publish_message("data", bytes(100_000))
                await received.get()
                samples.append(get_megabytes(*processes))
    print(
        f"300 MB published past a stalled subscriber: broker {samples[0]:.0f} MB before, "
        f"{max(samples):.0f} MB at peak."
    )


async def measure_open_files():
    for name, flags in ("soft", "-Sn"), ("hard", "-n"):
        wrapper = "sh", "-c", f'ulimit {flags} 256 && exec "$0" "$@"'
        with start_server(wrapper=wrapper) as (_, url, _):
            count, reason = 0, "none was refused"
            async with AsyncExitStack() as stack:
                try:
                    while count < 300:
                        bob = RawBob(url, {})
                        await stack.enter_async_context(bob.connection)
                        if (reply := await bob.join_game())["type"] == "refused":
                            raise MonotoneError(reply["reason"])
                        count += 1
                except MonotoneError as error:
                    reason = f'the next was told "{error}"'
        print(f"With a {name} limit of 256 open files, {count} of 300 Bobs joined; {reason}.")


def get_game_options(seed):
    if seed % 10 == 0:  # as a Bob who declares nothing plays
        return {"seed": seed, "evidence": "fresh", "strategy": "leap"}
    return {"seed": seed, "epsilon": 0.01, "strategy": STRATEGIES[seed % 4]}


def get_outcome(result):
    fields = "verdict", "strength", "m", "k", "k_tilde", "solver_calls", "forfeits", "seed"
    return [getattr(result, field) for field in fields]


async def collect_outcomes(url, outcomes):
    async with aclosing(watch(url)) as results:
        async for result in results:
            outcomes[result.game] = get_outcome(result)


async def measure_waves():
    """Checks each result against the same seed in process, and against what each watcher saw."""
    results, totals, views = [], [], [{} for _ in range(WATCHER_COUNT)]
    print("| games | contests | contests/s | server, MB | broker, MB |")
    print("| ---: | ---: | ---: | ---: | ---: |")
    with start_server() as (server, url, _):
        watchers = [asyncio.create_task(collect_outcomes(url, view)) for view in views]
        while (previous_count := sum(result.m for result in results)) < CONTEST_COUNT:
            start_time, seeds = time.perf_counter(), range(len(results), len(results) + BOB_COUNT)
            results += await asyncio.gather(
                *(players.play("sahni", url, **get_game_options(seed)) for seed in seeds)
            )
            count = sum(result.m for result in results)
            rate = (count - previous_count) / (time.perf_counter() - start_time)
            server_mb, broker_mb = get_megabytes(server), get_megabytes(*server.children())
            totals.append(server_mb + broker_mb)
            print(
                f"| {len(results):,} | {count:,} | {rate:,.0f} "
                f"| {server_mb:.0f} | {broker_mb:.0f} |",
                flush=True,
            )
        await asyncio.sleep(3)
        for watcher in watchers:
            watcher.cancel()
        await asyncio.wait(watchers)
    outcomes = {result.game: get_outcome(result) for result in results}
    equal_count = sum(
        get_outcome(result) == get_outcome(play("sahni", **get_game_options(result.seed)))
        for result in results
    )
    complete_count, growth = views.count(outcomes), totals[-1] / totals[0]
    for subject, is_met in (
        (f"\nGames as in process: {equal_count} of {len(results)}", equal_count == len(results)),
        (f"Watchers who saw every result: {complete_count}", complete_count == WATCHER_COUNT),
        (f"Memory, last wave over first: {growth:.2f}×", growth <= MAX_MEMORY_GROWTH),
    ):
        print(f"{subject}, {harness.format_verdict(is_met)}.")


SCENARIOS = {
    "fairness": partial(measure_fairness, "knapsack", HARD_KNAPSACK, KNAPSACK_GAMES),
    "workers": partial(measure_fairness, "tsp", HARD_TSP, {"TSP": SHORT_GAME}),
    "memory": measure_memory,
    "record": measure_record,
    "subscriber": measure_stalled_subscriber,
    "files": measure_open_files,
    "waves": measure_waves,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", choices=list(SCENARIOS))
    parser.add_argument("--monotone", default=harness.MONOTONE)
    arguments = parser.parse_args()
    harness.MONOTONE = arguments.monotone
    raise_open_file_limit()
    warm_up()
    for name in arguments.scenarios or SCENARIOS:
        asyncio.run(SCENARIOS[name]())


if __name__ == "__main__":
    main()
