"""Request and reply with one remote Bob, over a channel that may drop, repeat or stall."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ..core.protocol.messages import (
    Answers,
    Decision,
    Join,
    Leave,
    Notice,
    Reply,
    Request,
    TaskBatch,
    ToClient,
    Welcome,
    make_timeout_forfeit,
)
from ..core.records import EndCode

LATENCY_ALLOWANCE_SECONDS = 1.0
"""Added to every deadline."""
SILENCE_SECONDS = 3.0
"""A Bob who waits repeats `join` each second, so after this time he is probably gone."""


class PlayerDisconnectedError(Exception):
    """Bob left, or was silent for too long."""

    def __init__(self, code: EndCode, reason: str) -> None:
        super().__init__(reason)
        self.code = code


class PlayerLink:
    """`count_outages` increases whenever the server or its broker is stalled or disconnected. That
    time is not Bob's: a timeout that overlaps an outage starts again."""

    def __init__(
        self,
        send: Callable[[ToClient], None],
        count_outages: Callable[[], int],
        idle_timeout_seconds: float,
    ) -> None:
        self.send_message, self._count_outages = send, count_outages
        self._idle_timeout_seconds = idle_timeout_seconds
        self.welcome: Welcome | None = None
        self.is_present = self.has_left = False
        self._request: Request | None = None  # sent, and its deadline is running
        self._reply: tuple[Reply, float] | None = None
        self._timed_out_turn: int | None = None
        self._message_count = 0
        self._state_changed = asyncio.Event()

    def handle_message(self, message: Join | Answers | Decision | Leave) -> bool:
        """Accepts a message at any time. Returns whether it was the awaited reply."""
        request, self.is_present = self._request, True
        self._message_count += 1
        self._state_changed.set()
        if isinstance(message, Leave):
            self.has_left = True
        elif isinstance(message, Join):
            for repeated in filter(None, (self.welcome, request)):
                self.send_message(repeated)
        elif message.turn == self._timed_out_turn:
            self.send_message(Notice(f"the answers to turn {message.turn} came after the deadline"))
        elif request and message.turn == request.turn:
            if isinstance(message, Answers) == isinstance(request, TaskBatch):
                self._request, self._reply = None, (message, time.monotonic())
                self.is_present = not (isinstance(message, Answers) and message.pause)
                return True
            expected = "answers" if isinstance(request, TaskBatch) else "a decision"
            self.send_message(Notice(f"turn {request.turn} asks for {expected}"))
        elif request and message.turn > request.turn:
            self.send_message(
                Notice(f"turn {message.turn} has not come; this is turn {request.turn}")
            )
        return False  # a duplicate gets no reply, or two of them would echo for ever

    async def request_reply(self, request: Request) -> tuple[Reply, float | None]:
        """Bob's reply, and the seconds that it took unless an outage overlapped them.

        His own disconnection does not stop the deadline, or it would buy him time.
        """
        deadline = request.deadline if isinstance(request, TaskBatch) else None
        timeout = deadline + LATENCY_ALLOWANCE_SECONDS if deadline else self._idle_timeout_seconds
        await self._wait_for_message(lambda: self.is_present)
        first_outage_count, send_time = self._count_outages(), time.monotonic()
        self._request, self._reply = request, None
        while not self._reply:
            outage_count = self._count_outages()
            self.send_message(request)
            if await self._wait_until(lambda: self._reply is not None, timeout):
                break
            self.is_present = False
            if outage_count != self._count_outages():
                # He may reconnect later than the server, so his time restarts at his next message.
                await self._wait_for_message(lambda: self.is_present or self._reply is not None)
            elif deadline is None:
                raise self._make_idle_error()
            else:  # nothing more is dealt to a Bob who may be gone, so he loses only this contest
                self._request, self._timed_out_turn = None, request.turn
                return Answers(request.turn, [make_timeout_forfeit(deadline)]), timeout
        assert self._reply
        reply, reply_time = self._reply
        return (
            reply,
            reply_time - send_time if first_outage_count == self._count_outages() else None,
        )

    async def wait_for_future(
        self, future: asyncio.Future[Any], on_silence: Callable[[bool], object]
    ) -> None:
        """Waits for the server's own work, unless Bob leaves or stays silent.

        `on_silence` gets True when he falls silent, and False when he returns.
        """
        future.add_done_callback(lambda _: self._state_changed.set())

        def has_progress() -> bool:
            return future.done() or self._message_count != message_count

        while not future.done():
            message_count = self._message_count
            if not await self._wait_until(has_progress, SILENCE_SECONDS):
                on_silence(True)
                await self._wait_for_message(has_progress)
                on_silence(False)

    async def _wait_for_message(self, condition: Callable[[], bool]) -> None:
        while not condition():
            outage_count = self._count_outages()
            has_timed_out = not await self._wait_until(condition, self._idle_timeout_seconds)
            if has_timed_out and outage_count == self._count_outages():
                raise self._make_idle_error()

    async def _wait_until(self, condition: Callable[[], bool], seconds: float) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not (condition() or self.has_left):
                    self._state_changed.clear()
                    await self._state_changed.wait()
        if self.has_left and not condition():
            raise PlayerDisconnectedError("left", "Bob left")
        return condition()

    def _make_idle_error(self) -> PlayerDisconnectedError:
        reason = f"Bob was silent for {self._idle_timeout_seconds:g} s"
        return PlayerDisconnectedError("idle", reason)
