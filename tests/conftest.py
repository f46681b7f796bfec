import asyncio
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from hypothesis import settings

from monotone_games.analysis.local_game import play_with_history
from monotone_games.core.transport.broker_address import resolve_address
from monotone_games.core.transport.mqtt_connection import MqttConnection
from monotone_games.core.transport.session_channel import generate_token
from monotone_games.server.embedded_broker import find_free_port
from monotone_games.server.storage.reader import GameReader

ROOT = Path(__file__).parent.parent

# A shell starts background jobs with SIGINT ignored, which the commands under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)
# The tests already use every core, and idle BLAS threads spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def require_resource(found, description):
    """A user's clone may lack it; CI may not."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {description}")
    return found


@pytest.fixture(scope="session")
def public_data():
    """The public benchmark instances, which have no licence to be copied here."""
    directory = ROOT.parent / "shared" / "data" / "knapsack"
    return require_resource(directory.is_dir() and directory, "the public knapsack instances")


@pytest.fixture(scope="session")
def program():
    def find_program(name):
        path = os.pathsep.join([os.environ["PATH"], "/usr/sbin", "/usr/local/sbin"])
        return require_resource(shutil.which(name, path=path), name)

    return find_program


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    """Keeps tests out of the user's own games, and puts this `monotone` first on the path."""
    monkeypatch.setenv("MONOTONE_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture
def monotone(tmp_path):
    """Runs the real command in a temporary directory; `.rows` holds what `--json` printed."""

    def run(*arguments, status=0, **options):
        argv = [str(argument) for argument in arguments]
        options = {"cwd": tmp_path, "timeout": 240} | options
        completed = subprocess.run(["monotone", *argv], capture_output=True, text=True, **options)
        assert status is None or completed.returncode == status, completed.stdout + completed.stderr
        if "--json" in argv:
            completed.rows = [json.loads(line) for line in completed.stdout.splitlines()]
        return completed

    return run


@pytest.fixture
def spawn(tmp_path):
    """Starts a program in the background, and kills it when the test ends."""
    started = []

    def start_process(*argv, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen(list(map(str, argv)), cwd=tmp_path, **pipes | options))
        return started[-1]

    yield start_process
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture
def server(spawn, tmp_path):
    """`server(*options)` starts `monotone serve`, and gives its process with `.url` and `.db`."""

    def start_server(*options, port=0, db="games.db"):
        address_options = () if "--broker" in options else ("--port", port)
        log = (tmp_path / "server.log").open("a")
        with log:
            process = spawn("monotone", "serve", *address_options, "--db", db, *options, stderr=log)
        ready = re.search(r"mqtts?://[\d.]+:(\d+)", process.stdout.readline())
        assert ready, (tmp_path / "server.log").read_text()
        process.url, process.port, process.db = ready[0], int(ready[1]), tmp_path / db
        return process

    return start_server


@pytest.fixture
def wait_until():
    def wait_for_condition(condition):
        deadline = time.monotonic() + 90
        while not (found := condition()):
            assert time.monotonic() < deadline, "the condition was not met within 90 s"
            time.sleep(0.02)
        return found

    return wait_for_condition


@pytest.fixture
def mosquitto(program, spawn, tmp_path, wait_until):
    """Starts a real Mosquitto, open on loopback unless it is given a configuration."""

    def start_broker(port=None, configuration=None):
        port = port or find_free_port()
        if configuration is None:
            configuration = tmp_path / "open.conf"
            configuration.write_text(
                f"listener {port} 127.0.0.1\nallow_anonymous true\nset_tcp_nodelay true\n"
            )
        with (tmp_path / "mosquitto.log").open("a") as log:
            process = spawn(program("mosquitto"), "-c", configuration, stderr=log)

        def is_listening():
            assert process.poll() is None, (tmp_path / "mosquitto.log").read_text()
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        wait_until(is_listening)
        process.port, process.url = port, f"mqtt://127.0.0.1:{port}"
        return process

    return start_broker


@pytest.fixture
def read_stored_steps():
    def get_steps(db, game=1):
        with GameReader(db) as reader:
            return list(reader.read_steps(game))

    return get_steps


@pytest.fixture
def compute_reference_steps():
    def get_steps(bob, **options):
        found = []
        play_with_history(bob, on_step=found.append, **options)
        return found

    return get_steps


class RawClient:
    """A client that knows only JSON and topics."""

    def __init__(self, address, user, version, line):
        self.inbox, self.received = asyncio.Queue(), []
        self.up = f"monotone/{version}/to-server/{user}/{line}"
        self.down = f"monotone/{version}/to-client/{user}/{line}"
        self.link = MqttConnection(address, [self.down], self._store_message)

    def _store_message(self, _topic, payload):
        self.received.append(json.loads(payload))
        self.inbox.put_nowait(self.received[-1])

    def send_message(self, kind, **fields):
        self.link.publish_message(self.up, json.dumps({"type": kind, **fields}).encode())

    async def receive_message(self, *kinds):
        async with asyncio.timeout(60):
            while (message := await self.inbox.get())["type"] not in kinds:
                pass
        return message


@pytest.fixture
def raw_client():
    @asynccontextmanager
    async def connect_client(url=None, credentials=None, version="v1", line=None):
        address = resolve_address(url, credentials)
        opened = RawClient(address, address.user or "guest", version, line or generate_token())
        async with opened.link:
            yield opened

    return connect_client
