"""Starts a whole server: its record, its broker if it is given none, and its games."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from ..core.errors import MonotoneError
from ..core.transport.broker_address import BrokerAddress
from ..core.transport.mqtt_connection import BrokerUnavailableError
from ..core.transport.query_client import connect_query_client
from .budgets import RESERVED_FILE_COUNT, raise_open_file_limit
from .config import ServerConfig
from .embedded_broker import run_embedded_broker
from .executors import Executors
from .message_router import MessageRouter
from .storage.reader import GameReader
from .storage.writer import GameWriter


class Server(NamedTuple):
    address: BrokerAddress
    failure: asyncio.Future[None]
    """Fails if the record does, and otherwise never completes."""


@asynccontextmanager
async def run_server(
    config: ServerConfig, database_path: Path, broker: BrokerAddress | int
) -> AsyncIterator[Server]:
    """`broker` is an address, or a port for the embedded one."""
    open_file_limit = raise_open_file_limit()  # the embedded broker inherits it
    max_connections = open_file_limit - RESERVED_FILE_COUNT if isinstance(broker, int) else None
    async with AsyncExitStack() as stack:
        writer = stack.enter_context(GameWriter(database_path))
        stack.enter_context(writer.acquire_server_lock())
        for problem in config.problems:  # first, so that no Bob waits for a compilation
            await asyncio.to_thread(problem.warm_up)
        if isinstance(broker, int):
            broker = await stack.enter_async_context(run_embedded_broker(broker))
        elif not config.tournament:  # whose record is beside its credentials, and locked
            await _refuse_second_server(broker)
        reader = stack.enter_context(GameReader(database_path))
        executors = stack.enter_context(Executors(config, open_file_limit))
        router = MessageRouter(config, broker, writer, reader, executors, max_connections)
        await stack.enter_async_context(router.connection)
        stack.push_async_callback(router.stop_games)
        router.resume_games()
        yield Server(broker, router.failure)


async def _refuse_second_server(address: BrokerAddress) -> None:
    """Two servers behind one broker would both answer every Bob."""
    async with connect_query_client(address, timeout_seconds=0.5) as client:
        with suppress(BrokerUnavailableError):
            await client.fetch_games()
            raise MonotoneError(f"another server already plays behind {address}")
