"""Routes the broker's messages to game sessions and to the query handler."""

import asyncio
import logging
import re
from collections.abc import Coroutine, Hashable
from functools import partial
from typing import Any

import msgspec

from ..core.errors import InputError
from ..core.formatting import escape_text
from ..core.protocol import messages
from ..core.protocol.messages import (
    Join,
    Notice,
    QueryRequest,
    QueryResponse,
    Refused,
    ToClient,
    build_topic,
)
from ..core.records import EventPage, FeedbackPage, FeedbackQuery, Query, QueryDenied, QueryResult
from ..core.transport.broker_address import BrokerAddress
from ..core.transport.mqtt_connection import MqttConnection
from . import rate_limiter
from .budgets import RESERVED_FILE_COUNT, ServerFullError
from .config import MAX_GAMES, WATCHER, ServerConfig
from .executors import Executors
from .game_session import GameSession
from .outage_monitor import OutageMonitor
from .player_link import PlayerLink
from .query_handler import answer_query
from .storage.database import RecordError
from .storage.reader import GameReader
from .storage.writer import GameWriter, SessionKey
lazy from .tournament.feedback import render_student_feedback

_MAX_PENDING_QUERIES = 200
_MUTE_SECONDS = 2
_TOPIC_PATTERN = re.compile(r"monotone/([\w.-]{1,16})/to-server/([\w.@-]{1,64})/([\w-]{1,64})")
_JOIN_PATTERN = re.compile(rb'"type"\s*:\s*"join"')

log = logging.getLogger("monotone_games.server")


class MessageRouter:
    """`max_connections` is how many Bobs the broker's limit of open files allows, if known."""

    def __init__(
        self,
        config: ServerConfig,
        address: BrokerAddress,
        writer: GameWriter,
        reader: GameReader,
        executors: Executors,
        max_connections: int | None,
    ) -> None:
        self._max_connections = max_connections
        self._config, self._executors = config, executors
        self._writer, self._reader = writer, reader
        users = [*config.tournament.players, WATCHER] if config.tournament else []
        self._has_accounts = bool(users)
        topics = [build_topic("server", user, "+", "+") for user in users or ["+"]]
        self.connection = MqttConnection(
            address, topics, self._receive_message, self._log_connection
        )
        self.failure: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._outage_monitor = OutageMonitor(self.connection)
        self._sessions: dict[SessionKey, GameSession] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._pending_query_count = 0
        self._rate_limiter = rate_limiter.RateLimiter()
        self._was_disconnected = self._is_stopped = False

    def resume_games(self) -> None:
        """Resumes the games that a server left unfinished."""
        self._tasks.add(asyncio.create_task(self._outage_monitor.run()))
        for key in self._writer.list_unfinished_sessions():
            if key not in self._sessions:
                self._start_session(key, None)

    async def stop_games(self) -> None:
        """Leaves unfinished games in the record, for the next start to resume."""
        self._is_stopped = True
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _log_connection(self, is_connected: bool) -> None:
        if not is_connected:
            self._outage_monitor.record_outage()
            log.warning("Lost the broker; games wait for it.")
        elif self._was_disconnected:
            log.warning("The broker is back.")
        self._was_disconnected = not is_connected

    def _send_message(
        self, key: SessionKey, message: ToClient, version: str = messages.VERSION
    ) -> None:
        self.connection.publish_message(
            build_topic("client", *key, version), messages.encode(message)
        )

    def _get_sender(self, key: SessionKey) -> Hashable:
        return key[0] if self._has_accounts else key  # without accounts, only a line is known

    def _receive_message(self, topic: str, payload: bytes) -> None:
        if self._is_stopped or not (match := _TOPIC_PATTERN.fullmatch(topic)):
            return
        version, key = match[1], (match[2], match[3])
        sender = self._get_sender(key)
        if not self._rate_limiter.allows_message(sender):
            if self._rate_limiter.should_notify(sender):
                limit = (
                    f"{rate_limiter.PER_SECOND} a second besides the replies that a game asks for"
                )
                self._send_message(key, Notice(f"too many messages: the limit is {limit}"), version)
                if self._has_accounts:
                    user_topics = build_topic("server", key[0], "+", "+")
                    self.connection.pause_subscription(user_topics, _MUTE_SECONDS)
        elif not self._dispatch_message(version, key, payload):
            self._rate_limiter.charge_messages(sender, 1 + len(payload) // 10_000)

    def _dispatch_message(self, version: str, key: SessionKey, payload: bytes) -> bool:
        """Returns whether a game had requested this message."""
        send = partial(self._send_message, key, version=version)
        if version != messages.VERSION:
            send(Refused(f"this server speaks protocol {messages.VERSION}, not {version}"))
            return False
        if len(payload) > messages.MAX_MESSAGE_BYTES:
            send(Notice(f"a message may have {messages.MAX_MESSAGE_BYTES:,} bytes at most"))
            return False
        try:
            message = messages.decode_to_server(payload)
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            # A join that starts nothing is refused, or its sender would repeat it for ever.
            is_new_join = key not in self._sessions and _JOIN_PATTERN.search(payload)
            reason = f"the message cannot be read: {escape_text(str(error))}"
            send(Refused(reason) if is_new_join else Notice(reason))
            return False
        if isinstance(message, QueryRequest):
            if self._pending_query_count < _MAX_PENDING_QUERIES:  # else the watcher asks again
                self._pending_query_count += 1
                self._start_task(key, self._respond_to_query(key, message))
        elif session := self._sessions.get(key):
            return session.link.handle_message(message)
        elif not isinstance(message, Join):
            send(Notice("no game is in play on this line; `join` starts one or gets its result"))
        elif len(self._sessions) >= MAX_GAMES:
            send(Refused(f"the server is full: it plays {MAX_GAMES:,} games at once", True))
        elif self._max_connections is not None and len(self._sessions) >= self._max_connections:
            reason = (
                f"the server is full: its limit of {self._max_connections + RESERVED_FILE_COUNT} "
                f"open files allows {len(self._sessions)} games at once. Retry later, or raise "
                "the hard limit (`ulimit -Hn`) where the server starts"
            )
            send(Refused(reason, True))
        else:
            self._start_session(key, message)
        return False

    def _start_session(self, key: SessionKey, join: Join | None) -> None:
        config, count_outages = self._config, self._outage_monitor.count_outages
        link = PlayerLink(
            partial(self._send_message, key), count_outages, config.idle_timeout_seconds
        )
        usage = self._executors.get_usage(self._get_sender(key))
        session = self._sessions[key] = GameSession(
            config, self._writer, self._executors, key, link, usage
        )
        task = self._start_task(key, session.run(join))
        task.add_done_callback(lambda _: self._sessions.pop(key))

    async def _respond_to_query(self, key: SessionKey, request: QueryRequest) -> None:
        try:
            result = await self._executors.run_query(self._answer_query, key[0], request.question)
            self._send_message(key, QueryResponse(request.id, result))
        finally:
            self._pending_query_count -= 1

    def _answer_query(self, user: str, query: Query) -> QueryResult:
        players = self._config.tournament.players if self._config.tournament else ()
        if isinstance(query, FeedbackQuery) and user in players:
            return FeedbackPage(render_student_feedback(self._reader, user))
        result = answer_query(self._reader, query, self._config.reveal)
        game = result.summary if isinstance(result, EventPage) else None
        if game and game.seed is None and user in players and game.bob != user:
            # They would tell him which of his own coming contests are hard.
            return QueryDenied("A rival's contests stay secret until the tournament is closed.")
        return result

    def _start_task(self, key: SessionKey, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        def handle_completion(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            error = None if task.cancelled() else task.exception()
            if isinstance(error, RecordError):
                if not self.failure.done():  # continuing would announce what is not stored
                    self.failure.set_exception(error)
            elif isinstance(error, ServerFullError):
                log.warning("Refused a join: %s.", error)
                self._send_message(key, Refused(str(error), True))
            elif isinstance(error, InputError):
                self._send_message(key, Refused(escape_text(str(error), 1000)))
            elif error:  # the token is a secret, so it is not logged
                log.error("Unhandled exception on a connection of %s.", key[0], exc_info=error)
                self._send_message(
                    key, Refused("internal server error; see the server's log", True)
                )

        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(handle_completion)
        return task
