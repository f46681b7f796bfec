"""Queries about games, sent to a server or to its database.

A watcher polls for the changes after its cursor, and the server pushes nothing. So a late or
reconnected watcher misses no change, and a stalled one uses no memory on the server.
"""

import asyncio
import itertools
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

from ..errors import MonotoneError
from ..protocol.messages import QueryRequest, QueryResponse, Refused, ToClient
from ..records import (
    Contest,
    ContestQuery,
    EventPage,
    EventsQuery,
    FeedbackPage,
    FeedbackQuery,
    GamesPage,
    GamesQuery,
    Query,
    QueryDenied,
    QueryResult,
    Summary,
    Urn,
    UrnQuery,
)
from .broker_address import BrokerAddress
from .mqtt_connection import BrokerUnavailableError
from .session_channel import SessionChannel, generate_token

POLL_INTERVAL_SECONDS = 0.1
_DEFAULT_TIMEOUT_SECONDS = 3


class QueryDeniedError(MonotoneError):
    """The requested data does not exist or is secret; the message says which."""


class QueryClient:
    """A query raises `BrokerUnavailableError` while the server is offline, and may be retried."""

    def __init__(self, send_query: Callable[[Query], Awaitable[QueryResult]], origin: str) -> None:
        self._send_query = send_query
        self.origin = origin
        """The broker's URL or the database's path."""

    async def fetch_games(self, since: int = 0) -> GamesPage:
        return await self._fetch_result(GamesQuery(since), GamesPage)

    async def fetch_events(self, game: int, after: int = 0) -> EventPage:
        return await self._fetch_result(EventsQuery(game, after), EventPage)

    async def fetch_contest(self, game: int, contest: int) -> Contest:
        return await self._fetch_result(ContestQuery(game, contest), Contest)

    async def fetch_urn(self, game: int, m: int) -> Urn:
        return await self._fetch_result(UrnQuery(game, m), Urn)

    async def fetch_feedback(self) -> FeedbackPage:
        return await self._fetch_result(FeedbackQuery(), FeedbackPage)

    async def poll_changes(self) -> AsyncIterator[Summary]:
        """Yields every game once, then again after each change. Retries during an outage."""
        database_id, revision = "", 0
        while True:
            with suppress(BrokerUnavailableError):
                page = await self.fetch_games(revision)
                if revision and page.store != database_id:
                    revision = 0
                    continue
                database_id, revision = page.store, page.revision
                for game in page.games:
                    yield game
                if page.more:
                    continue
            await asyncio.sleep(POLL_INTERVAL_SECONDS)

    async def _fetch_result[T: (GamesPage, EventPage, Contest, Urn, FeedbackPage)](
        self, query: Query, result_type: type[T]
    ) -> T:
        result = await self._send_query(query)
        if isinstance(result, QueryDenied):
            raise QueryDeniedError(result.reason)
        assert isinstance(result, result_type)
        return result


@asynccontextmanager
async def connect_query_client(
    address: BrokerAddress, timeout_seconds: float = _DEFAULT_TIMEOUT_SECONDS
) -> AsyncIterator[QueryClient]:
    """Queries the server behind a broker; raises `BrokerUnavailableError` without a broker."""
    pending: dict[int, asyncio.Future[QueryResult]] = {}
    request_ids = itertools.count()

    def fail_pending(error: MonotoneError) -> None:
        for response in pending.values():
            if not response.done():
                response.set_exception(error)

    def handle_message(message: ToClient) -> None:
        if isinstance(message, Refused):
            fail_pending(MonotoneError(message.reason))
        elif (
            isinstance(message, QueryResponse)
            and (response := pending.get(message.id))
            and not response.done()
        ):
            response.set_result(message.finding)

    def handle_connection_change(connected: bool) -> None:
        if not connected:
            fail_pending(BrokerUnavailableError(f"the connection to {address} was lost"))

    async def send_query(query: Query) -> QueryResult:
        if not channel.connected:
            raise BrokerUnavailableError(f"the connection to {address} was lost")
        request_id = next(request_ids)
        pending[request_id] = asyncio.get_running_loop().create_future()
        channel.send_message(QueryRequest(request_id, query))
        try:
            async with asyncio.timeout(timeout_seconds):
                return await pending[request_id]
        except TimeoutError:
            raise BrokerUnavailableError(
                f"a broker runs at {address}, but no server answers there"
            ) from None
        finally:
            del pending[request_id]

    channel = SessionChannel(address, generate_token(), handle_message, handle_connection_change)
    async with channel:
        yield QueryClient(send_query, str(address))
