"""A child process that exchanges lines with this one over its standard input and output."""

import math
import os
import select
import subprocess
import sys
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from typing import IO, Any

from .clock import get_active_time
from .governor import current_governor
from .processes import ProcessGroup, describe_exit_status
from .time_limits import raise_if_out_of_time

LOAD_TIMEOUT_SECONDS = 60
"""For a worker to load a user's code."""
MAX_LINE_BYTES = 64 << 20
_POLL_MILLISECONDS = 50


class LineTooLongError(Exception):
    """The child wrote more than MAX_LINE_BYTES without a newline."""


class LineProcess:
    """`write_line` and `read_line` raise TimeoutError after `timeout` seconds, EOFError if the
    child has ended, and OutOfTime if an enclosing `time_limit` passes. Any thread may call
    `stop_child`."""

    def __init__(self, argv: Sequence[str], **popen_options: Any) -> None:
        self._group = ProcessGroup()
        try:
            self._process = self._group.start_process(
                argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, **popen_options
            )
        except BaseException:
            self._group.kill_members()
            raise
        assert self._process.stdin
        assert self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout
        os.set_blocking(self._input.fileno(), False)
        self._writable, self._readable = select.poll(), select.poll()
        self._writable.register(self._input, select.POLLOUT)
        self._readable.register(self._output, select.POLLIN)
        self._lines: deque[bytes] = deque()
        self._partial_line = bytearray()
        self.is_stopped = False

    def write_line(self, line: bytes, timeout: float = math.inf) -> None:
        remaining, deadline = memoryview(line + b"\n"), get_active_time() + timeout
        try:
            while remaining := remaining[self._input.write(remaining) or 0 :]:
                self._wait_for_pipe(self._writable, deadline)
        except BrokenPipeError, ValueError:  # `stop_child` has closed the pipe
            raise EOFError from None

    def read_line(self, timeout: float = math.inf) -> bytes:
        if not self._lines:
            deadline = get_active_time() + timeout
            while not self._lines:
                self._wait_for_pipe(self._readable, deadline)
                self._read_available()
        return self._lines.popleft()

    def has_output(self) -> bool:
        """Whether the child has written something that `read_line` has not returned."""
        events = self._readable.poll(0)
        return bool(self._lines or self._partial_line or (events and events[0][1] & select.POLLIN))

    def close_input(self) -> None:
        self._input.close()

    def stop_child(self, grace_seconds: float = 0) -> str:
        """Kills the child and its descendants, and describes how the child ended."""
        self.is_stopped = True
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(grace_seconds)
        self._group.kill_members()
        self._process.kill()  # in case it has left the group
        status = self._process.wait()
        self._input.close()
        self._output.close()
        return describe_exit_status(status)

    def _wait_for_pipe(self, poller: select.poll, deadline: float) -> None:
        governor = current_governor.get()
        governor.monitor_process(self._group, self._process.pid)
        while not poller.poll(_POLL_MILLISECONDS):
            if self._process.poll() is not None and not poller.poll(0):
                raise EOFError  # a descendant may keep the pipe open
            governor.monitor_process(self._group, self._process.pid)
            raise_if_out_of_time()
            if get_active_time() > deadline:
                raise TimeoutError
        if get_active_time() > deadline:
            raise TimeoutError

    def _read_available(self) -> None:
        try:
            data = self._output.read(1 << 16)
        except ValueError:  # `stop_child` has closed the pipe
            data = b""
        if not data:
            raise EOFError
        *lines, rest = data.split(b"\n")
        if lines:
            lines[0] = bytes(self._partial_line) + lines[0]
            self._partial_line.clear()
            self._lines.extend(lines)
        self._partial_line += rest
        if len(self._partial_line) > MAX_LINE_BYTES:
            raise LineTooLongError(f"wrote a line of more than {MAX_LINE_BYTES:,} bytes")


def build_worker_command(module: str, *arguments: str) -> list[str]:
    """The command that runs one of our modules, without the working directory on its path."""
    return [sys.executable, "-P", "-u", "-m", module, *arguments]


def detach_standard_streams() -> tuple[IO[bytes], IO[bytes]]:
    """For a worker: returns the pipes to its parent, and keeps user code away from them.

    User code then reads an empty standard input, and prints to standard error.
    """
    requests, responses = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    null_input = os.open(os.devnull, os.O_RDONLY)
    os.dup2(null_input, 0)
    os.close(null_input)
    os.dup2(2, 1)
    return requests, responses
