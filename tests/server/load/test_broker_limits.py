"""The embedded broker's limits on buffers and open files."""

import asyncio
import resource
import socket

import pytest

from monotone_games.core.errors import MonotoneError
from monotone_games.core.transport.mqtt_connection import MqttConnection
from monotone_games.server.broker_process import MAX_BUFFERED_BYTES
from monotone_games.server.embedded_broker import run_embedded_broker

MIB = 1 << 20


@pytest.mark.parametrize("qos", [0, 1])
async def test_the_broker_disconnects_a_stalled_subscriber_and_serves_the_others(qos, capfd):
    connect = b"\x10\x0d\x00\x04MQTT\x04\x02\x00\x00\x00\x01s"
    subscribe = b"\x82\x06\x00\x01\x00\x01#" + bytes([qos])
    received = asyncio.Queue()
    async with (
        run_embedded_broker(0) as address,
        MqttConnection(address, ["data"], lambda _, data: received.put_nowait(len(data))) as client,
    ):
        with socket.create_connection((address.host, address.port), timeout=60) as stalled:
            for packet, reply_length in (connect, 4), (subscribe, 5):
                stalled.sendall(packet)
                assert len(stalled.recv(reply_length)) == reply_length
            for _ in range(MAX_BUFFERED_BYTES // MIB + 16):
                client.publish_message("data", bytes(MIB))
                assert await received.get() == MIB
            with stalled.makefile("rb") as stream:
                assert len(stream.read()) < MAX_BUFFERED_BYTES
    assert "disconnected a client who stopped reading" in capfd.readouterr().err


def start_limited_server(spawn, limit_options):
    command = f"ulimit {limit_options} && exec monotone serve --port 0 --db games.db"
    process = spawn("sh", "-c", command)
    return process, process.stdout.readline().split()[2].rstrip(",")


async def test_a_low_soft_limit_of_open_files_is_raised(spawn, join_game):
    if resource.getrlimit(resource.RLIMIT_NOFILE)[1] in range(256):
        pytest.skip("needs a hard limit of 256 open files")
    _, url = start_limited_server(spawn, "-Sn 40")
    assert {(await join_game(url)).first_reply["type"] for _ in range(45)} == {"welcome"}


async def test_a_low_hard_limit_of_open_files_refuses_with_the_cause(spawn, join_game):
    process, url = start_limited_server(spawn, "-n 70")
    replies = [(await join_game(url)).first_reply for _ in range(7)]
    assert [reply["type"] for reply in replies] == ["welcome"] * 6 + ["refused"]
    assert "limit of 70 open files allows 6 games" in replies[-1]["reason"]

    async def fill_broker():
        for _ in range(70):
            await join_game(url)

    with pytest.raises(MonotoneError, match="unavailable"):
        await fill_broker()
    process.terminate()
    assert "reached its limit of 70 open files" in process.stderr.read()
