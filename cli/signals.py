"""Runs a command's coroutine so that Ctrl-C and SIGTERM both let it clean up."""

import asyncio
import logging
import signal
from collections.abc import Coroutine
from typing import Any


def _list_stop_signals() -> list[signal.Signals]:
    under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    return [signal.SIGINT, signal.SIGTERM] + ([] if under_nohup else [signal.SIGHUP])


def run_until_signal[Value](
    work: Coroutine[Any, Any, Value], *, until_stopped: bool = False
) -> Value:
    """A signal ends it with the shell's usual status, or with 0 if that is how it should end."""
    caught: list[int] = []

    async def main() -> Value:
        task = asyncio.ensure_future(work)

        def handle_signal(number: int) -> None:
            if not caught:  # a second signal must not interrupt the clean-up
                task.cancel()
            caught.append(number)

        for number in _list_stop_signals():
            asyncio.get_running_loop().add_signal_handler(number, handle_signal, number)
        value = await task
        if caught:  # Textual takes a cancellation as a request to quit, and returns
            raise asyncio.CancelledError
        return value

    try:
        return asyncio.run(main())
    except asyncio.CancelledError:
        raise SystemExit(0 if until_stopped else 128 + caught[0]) from None


def interrupt_on_signal() -> None:
    """For commands without an event loop: unwinds as Ctrl-C does."""
    for number in _list_stop_signals():
        signal.signal(number, signal.default_int_handler)


def configure_game_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))
    logger = logging.getLogger("monotone_games.server")
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
