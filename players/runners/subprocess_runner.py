"""Runs a Python Bob in a process of his own. A whole batch is sent at once."""

import math
import time
from collections.abc import Iterator, Sequence

import msgspec
from msgspec.structs import replace

from ...core.errors import InputError, MonotoneError
from ...core.game_state import Situation
from ...core.line_process import LOAD_TIMEOUT_SECONDS, LineTooLongError, build_worker_command
from ...core.problems.base import Problem
from ...core.protocol.messages import Task, encode
from ...core.scoring import Value
from ...core.source_fingerprint import FileDigests
from ..bob import log
from . import subprocess_worker
from .base import SolverResponse, Supervisor, make_strategy_timeout
from .process_runner import ProcessRunner
from .subprocess_worker import (
    BuiltInSolverCalled,
    Decided,
    Failed,
    FileWritten,
    Loaded,
    LoadRequest,
    WorkerMessage,
)

_SLOW_LOAD_SECONDS = 5
_decode_message = msgspec.json.Decoder(WorkerMessage).decode


class SubprocessRunner(ProcessRunner):
    def __init__(
        self,
        spec: str,
        problem: Problem,
        strengths: tuple[Value, ...] | None = None,
        supervisor: Supervisor | None = None,
    ) -> None:
        self._load_request = LoadRequest(spec, problem.name, strengths, supervisor is not None)
        super().__init__(supervisor)

    def decide_raise(self, situation: Situation, deadline: float | None) -> bool:
        self.prepare_solver()
        timeout = deadline or math.inf
        try:
            self._process.write_line(encode(situation), timeout)
            message = self._receive_message(timeout)
        except TimeoutError:
            self._process.stop_child()
            raise make_strategy_timeout(timeout) from None
        except EOFError, LineTooLongError:
            raise MonotoneError(
                f"Bob's process {self._process.stop_child(1)} in `raises`"
            ) from None
        if not isinstance(message, Decided):
            raise MonotoneError(message.message if isinstance(message, Failed) else "no decision")
        return message.raises

    def _start_process(self) -> FileDigests:
        spec, supervisor = self._load_request.spec, self._supervisor
        timeout = supervisor.load_timeout_seconds if supervisor else LOAD_TIMEOUT_SECONDS
        self._launch_command(build_worker_command(subprocess_worker.__name__))
        try:
            self._process.write_line(encode(self._load_request))
            try:
                message = self._receive_message(_SLOW_LOAD_SECONDS)
            except TimeoutError:
                if not supervisor:
                    log.warning("%s is still loading; he has %d s.", spec, timeout)
                message = self._receive_message(timeout - _SLOW_LOAD_SECONDS)
            if not isinstance(message, Loaded):
                raise InputError(message.message if isinstance(message, Failed) else "no reply")
        except EOFError, LineTooLongError:
            raise InputError(f"{spec} {self._process.stop_child(1)} while loading") from None
        except TimeoutError:
            self._process.stop_child()
            raise InputError(f"{spec} did not finish loading in {timeout:g} s") from None
        except BaseException:
            self._process.stop_child()
            raise
        self.metadata = replace(message.metadata, members=())  # his code may have written it
        return message.digests

    def _exchange_lines(
        self, tasks: Sequence[Task], deadline: float, max_seconds: float
    ) -> Iterator[SolverResponse]:
        self._process.write_line(encode((tasks, max_seconds)), deadline)  # infinity becomes null
        for _ in tasks:
            message = self._receive_message(deadline)
            if not isinstance(message, SolverResponse):
                raise EOFError
            yield message
            if message.is_last:
                return

    def _receive_message(self, timeout: float) -> WorkerMessage:
        """The next message that is not a notification. Those do not extend `timeout`."""
        end_time = time.monotonic() + timeout
        message = self._receive_line(timeout)
        while isinstance(message, (FileWritten, BuiltInSolverCalled)):
            if isinstance(message, FileWritten):
                self._digests.pop(message.path, None)
            elif self._supervisor:
                self._supervisor.has_called_built_in_solver = True
            message = self._receive_line(end_time - time.monotonic())
        return message

    def _receive_line(self, timeout: float) -> WorkerMessage:
        try:
            message: WorkerMessage = _decode_message(self._process.read_line(timeout))
        except msgspec.DecodeError, RecursionError:  # his code wrote to the worker's pipe
            raise EOFError from None
        return message
