"""Contests a second in a long game over MQTT, beside a bare lock-step echo on the same broker.

A game is timed from loading Bob to the verdict. It beats the echo by dealing instances in batches.
"""

import asyncio
import socket
import subprocess
import sys
import time
from contextlib import chdir, nullcontext
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import aiomqtt
import harness

from monotone_games import players
from monotone_games.core.knapsack import warm_up
from monotone_games.core.transport.broker_address import resolve_address

TARGET_RATIO = 5
ROUND_COUNT = 3
FILE_BOB = "from monotone_games.core.knapsack import sahni as solve"
GAMES = {
    "`sahni`, `step`, ε = 0.0002": ("sahni", {"epsilon": 0.0002}),
    "`sahni`, `frugal`, ε = 0.002": ("sahni", {"epsilon": 0.002, "strategy": "frugal"}),
    "`sahni`, 120 items, ε = 0.0005": (
        "sahni",
        {"epsilon": 0.0005, "instances": "uncorrelated:120"},
    ),
    "a file that declares nothing, ε = 0.0002": ("bob.py", {"epsilon": 0.0002}),
}


def create_bare_client(url):
    address = resolve_address(url)
    no_delay = (socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return aiomqtt.Client(address.host, address.port, socket_options=[no_delay])


async def run_echo(url):
    async with create_bare_client(url) as client:
        await client.subscribe("ping", qos=1)
        print("ready", flush=True)
        async for message in client.messages:
            await client.publish("pong", message.payload, qos=1)


async def measure_echo_rate(url, echo_count=2000):
    async with create_bare_client(url) as client:
        await client.subscribe("pong", qos=1)
        start_time = time.perf_counter()
        for _ in range(echo_count):
            await client.publish("ping", b"x" * 200, qos=1)
            await anext(client.messages)
        return echo_count / (time.perf_counter() - start_time)


async def measure_contest_rate(url, seed, bob, options):
    """From loading Bob to the verdict."""
    start_time = time.perf_counter()
    result = await players.play(bob, url, seed=seed, **options)
    assert (result.verdict, result.forfeits) == ("certified", 0), result
    return result.m / (time.perf_counter() - start_time)


def print_broker_rows(broker_name, url):
    with harness.run_process(sys.executable, __file__, url, stdout=subprocess.PIPE) as peer:
        peer.stdout.readline()
        echo_rates, contest_rates = [], {game: [] for game in GAMES}
        for seed in range(100, 100 + ROUND_COUNT):
            echo_rates.append(asyncio.run(measure_echo_rate(url)))
            for game, (bob, options) in GAMES.items():
                rate = asyncio.run(measure_contest_rate(url, seed, bob, options))
                contest_rates[game].append(rate)
    for game, rates in contest_rates.items():
        ratio = median(rates) / median(echo_rates)
        print(
            f"| {broker_name} | {game} | {median(rates):,.0f} | {median(echo_rates):,.0f} "
            f"| {ratio:.1f}× | {harness.format_verdict(ratio >= TARGET_RATIO)} |",
            flush=True,
        )


def main():
    warm_up()
    print(f"| broker | game | contests/s | echoes/s | ratio | {TARGET_RATIO}× |")
    print("| --- | --- | ---: | ---: | ---: | --- |")
    for name in ["embedded", "Mosquitto"] if harness.MOSQUITTO else ["embedded"]:
        with (
            TemporaryDirectory() as directory,
            chdir(directory),
            harness.run_mosquitto(directory) if name == "Mosquitto" else nullcontext() as broker,
            harness.run_server(Path("games.db"), broker) as (_, url),
        ):
            Path("bob.py").write_text(FILE_BOB)
            print_broker_rows(name, url)


if __name__ == "__main__":
    asyncio.run(run_echo(sys.argv[1])) if sys.argv[1:] else main()
