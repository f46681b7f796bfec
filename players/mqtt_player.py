"""Plays a game over MQTT, through lost messages and restarts of the broker or the server."""

import asyncio
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ..core.clock import get_active_time
from ..core.errors import InputError, MonotoneError
from ..core.formatting import escape_text
from ..core.game_options import FileOptions, parse_options
from ..core.problems.loader import ProblemSpec, load_problem
from ..core.protocol.messages import (
    Answers,
    DecisionRequest,
    GameOver,
    Join,
    Leave,
    Notice,
    Refused,
    Reply,
    Request,
    TaskBatch,
    ToClient,
    Welcome,
)
from ..core.results import Result
from ..core.transport.broker_address import BrokerAddress, resolve_address
from ..core.transport.mqtt_connection import BrokerUnavailableError
from ..core.transport.session_channel import SessionChannel, generate_token
from .bob import log
from .player import Player
from .session_token import SessionTokenFile
from .strategy_loader import StrategySpec

_REJOIN_SECONDS = 1.0
_FIRST_REPLY_TIMEOUT_SECONDS = 4
_OUTAGE_TIMEOUT_SECONDS = 600
_BATCH_SECONDS = 0.1
"""No task is started after this time, since the server's deadline is for the whole reply."""

type Observer = Callable[[ToClient], None]


class ServerLostError(BrokerUnavailableError):
    """The server stopped answering during a game, which it will resume if it returns."""


async def play(
    bob: object,
    broker: str | None = None,
    credentials: str | Path | None = None,
    *,
    problem: ProblemSpec = None,
    strategy: StrategySpec | None = None,
    strengths: Iterable[float] | None = None,
    jobs: int = 1,
    **options: Any,
) -> Result:
    """Plays one game on a server. The options are those of `monotone play`."""
    address = resolve_address(broker, credentials)
    game_options, file_options = parse_options(options)
    refuse_file_options(file_options)

    def create_player() -> Player:
        loaded = load_problem(problem, allow_remote=True)
        return Player(bob, loaded, strategy, strengths=strengths, jobs=jobs)

    with await asyncio.to_thread(create_player) as player:
        return await play_online(player, player.create_join(game_options), address)


def refuse_file_options(options: FileOptions) -> None:
    if options != FileOptions():
        raise InputError("options for reading a file belong to `monotone serve`, or need --local")


async def play_online(
    player: Player,
    join: Join,
    address: BrokerAddress,
    token_file: SessionTokenFile | None = None,
    observe: Observer = lambda message: None,
) -> Result:
    """Cancellation, like any failure on Bob's side, abandons the game."""
    inbox: asyncio.Queue[ToClient | None] = asyncio.Queue()
    thread = ThreadPoolExecutor(1, "bob")  # always the same one, for a Bob with state
    token = token_file.token if token_file else generate_token()

    def handle_connection_change(is_connected: bool) -> None:
        if is_connected:
            inbox.put_nowait(None)

    try:
        async with SessionChannel(
            address, token, inbox.put_nowait, handle_connection_change
        ) as channel:
            try:
                session = _Session(player, join, channel, address, thread, token_file)
                return await session.run(inbox, observe)
            except BrokerUnavailableError, RefusedError:
                raise
            except BaseException:
                channel.send_message(Leave())
                raise
    finally:
        thread.shutdown(wait=False)


class RefusedError(InputError):
    """The line has no game to leave."""


class _Session:
    """After a silence or a reconnection, `join` asks the server for its pending request."""

    def __init__(
        self,
        player: Player,
        join: Join,
        channel: SessionChannel,
        address: BrokerAddress,
        thread: ThreadPoolExecutor,
        token_file: SessionTokenFile | None,
    ) -> None:
        self._player, self._join, self._channel = player, join, channel
        self._address, self._thread, self._token_file = address, thread, token_file
        self._reply: Reply | None = None

    async def run(self, inbox: asyncio.Queue[ToClient | None], observe: Observer) -> Result:
        await self._run_in_thread(self._player.runner.prepare_solver)
        last_message_time, has_warned = get_active_time(), False
        while True:
            try:
                async with asyncio.timeout(_REJOIN_SECONDS):
                    message = await inbox.get()
            except TimeoutError:
                message = None
            if message is None:
                if (
                    silence := get_active_time() - last_message_time
                ) > _FIRST_REPLY_TIMEOUT_SECONDS:
                    self._check_server_timeout(silence, has_warned)
                    has_warned = True
                self._channel.send_message(self._join)
                continue
            observe(message)
            match message:
                case TaskBatch() | DecisionRequest():
                    await self._send_reply(message)
                case Welcome():
                    self._join = replace(self._join, game=message.game)
                case Notice():
                    log.warning("The server says: %s.", escape_text(message.reason))
                case Refused():
                    error_type = MonotoneError if message.try_later else RefusedError
                    raise error_type(f"the server refused: {escape_text(message.reason, 1000)}")
                case GameOver():
                    self._player.record_outcomes(message.outcomes)
                    return message.result
            last_message_time, has_warned = get_active_time(), False

    async def _send_reply(self, request: Request) -> None:
        if self._reply is None or request.turn > self._reply.turn:
            if isinstance(request, DecisionRequest) and self._player.has_built_in_strategy:
                self._reply = self._player.answer_request(request)
            else:
                self._reply = await self._run_in_thread(
                    self._player.answer_request, request, _BATCH_SECONDS
                )
            if self._token_file and isinstance(request, TaskBatch):
                assert isinstance(self._reply, Answers)
                self._token_file.log_answers(request, self._reply)
        if request.turn == self._reply.turn:  # a repeated request gets the same reply
            self._channel.send_message(self._reply)
            if isinstance(self._reply, Answers) and self._reply.pause:
                await self._run_in_thread(self._player.runner.prepare_solver)
                self._channel.send_message(self._join)

    def _check_server_timeout(self, silence_seconds: float, has_warned: bool) -> None:
        address, game = self._address, self._join.game
        if game is None:
            raise BrokerUnavailableError(f"a broker runs at {address}, but no server answers there")
        if silence_seconds > _OUTAGE_TIMEOUT_SECONDS:
            raise ServerLostError(
                f"the server at {address} was silent for {_OUTAGE_TIMEOUT_SECONDS} s"
            )
        if not has_warned:
            log.warning("Lost the server; game %d goes on when it is back.", game)

    async def _run_in_thread[T](self, function: Callable[..., T], *arguments: object) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, function, *arguments)
