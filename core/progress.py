"""A progress line on standard error, which keeps updating while the main thread is blocked."""

import shutil
import sys
import threading
import time
from collections.abc import Callable
from typing import Self

from .formatting import escape_text

_TERMINAL_INTERVAL_SECONDS = 0.2
_LOG_INTERVAL_SECONDS = 10.0


class Progress:
    """Shows the elapsed time and `describe()`: in place on a terminal, and line by line in a log.

    Use it as a context manager, or call `start_updates` once any process pool has forked.
    """

    def __init__(self, describe: Callable[[], str]) -> None:
        self._describe = describe
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._print_updates, daemon=True)

    def __enter__(self) -> Self:
        self.start_updates()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop_updates()

    def start_updates(self) -> None:
        if self._thread.ident is None and sys.stderr is not None:
            self._thread.start()

    def stop_updates(self) -> None:
        self._stopped.set()
        if self._thread.is_alive():
            self._thread.join()

    def _print_updates(self) -> None:
        stream, start_time, printed = sys.stderr, time.monotonic(), False
        is_terminal = stream.isatty()
        interval = _TERMINAL_INTERVAL_SECONDS if is_terminal else _LOG_INTERVAL_SECONDS
        while not self._stopped.wait(interval):
            minutes, seconds = divmod(int(time.monotonic() - start_time), 60)
            line = f"{minutes}:{seconds:02} {self._describe()}"
            if is_terminal:  # the cursor returns to column 0, so that other output starts there
                line = escape_text(line, shutil.get_terminal_size().columns - 1)
                print(f"\x1b[K{line}\r", end="", file=stream, flush=True)
                printed = True
            else:
                print(line, file=stream, flush=True)
        if printed:
            print("\x1b[K", end="", file=stream, flush=True)
