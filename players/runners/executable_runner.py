"""Runs a Bob in any language: a program that answers each line of input with one line."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from ...core.clock import get_active_time
from ...core.errors import InputError
from ...core.formatting import escape_text
from ...core.line_process import LOAD_TIMEOUT_SECONDS, LineTooLongError
from ...core.problems.base import InvalidSolutionError, Problem
from ...core.protocol.messages import Task, make_forfeit
from ...core.scoring import Value
from ...core.source_fingerprint import FileDigests, hash_files
from ...core.time_limits import time_limit
from ..bob import BobMetadata
from .base import SolverResponse, Supervisor, solve_batch
from .process_runner import ProcessRunner

_FLUSH_CHECK_SECONDS = 0.4
_EXTRA_LINE_CHECK_SECONDS = 0.03
"""After the first answer only: a program that writes extra lines nearly always does so at once."""
_STDERR_HINT = "print only answers to standard output, and anything else to standard error"


class ExecutableRunner(ProcessRunner):
    def __init__(
        self,
        path: Path,
        problem: Problem,
        strengths: tuple[Value, ...] | None = None,
        supervisor: Supervisor | None = None,
    ) -> None:
        self._path, self._problem = path.absolute(), problem
        self.metadata = BobMetadata(escape_text(path.stem, 64)).with_strengths(strengths)
        super().__init__(supervisor)

    def _start_process(self) -> FileDigests:
        self._has_answered = False
        try:
            self._launch_command([str(self._path)])
        except OSError as error:
            raise InputError(
                f"cannot run {self._path.name}: {error.strerror}. If it is source code, give the "
                "compiled program. A script needs a #! line and the execute permission (chmod +x)"
            ) from None
        return hash_files([self._path])

    def _exchange_lines(
        self, tasks: Sequence[Task], deadline: float, max_seconds: float
    ) -> Iterator[SolverResponse]:
        return solve_batch(partial(self._solve_task, deadline), tasks, max_seconds)

    def _solve_task(self, deadline: float, task: Task) -> SolverResponse:
        problem, process = self._problem, self._process
        instance = problem.decode_instance(task)
        with time_limit(LOAD_TIMEOUT_SECONDS, get_active_time):
            line = f"{self.metadata.get_setting(task.strength)} {problem.format_task(instance)}"
        if process.has_output():
            return self._reject_output("Bob wrote an extra line")
        start_time = get_active_time()
        process.write_line(line.encode(), deadline)
        reply = process.read_line(deadline - (get_active_time() - start_time))
        seconds = get_active_time() - start_time
        if not self._has_answered:
            self._has_answered = True
            time.sleep(_EXTRA_LINE_CHECK_SECONDS)
            if process.has_output():
                return self._reject_output("Bob wrote an extra line")
        try:
            with time_limit(LOAD_TIMEOUT_SECONDS, get_active_time):
                answer = problem.parse_answer(instance, reply.decode(errors="replace").strip())
        except InvalidSolutionError as error:
            return self._reject_output(str(error))
        return SolverResponse(answer, seconds)

    def _reject_output(self, reason: str) -> SolverResponse:
        """Stops him, since his next line would be taken for the answer to another task."""
        self._process.stop_child()
        return SolverResponse(make_forfeit(f"{reason}; {_STDERR_HINT}", "crash"))

    def _handle_timeout(self, deadline: float) -> dict[str, str]:
        """A program that is waiting for input exits at end of file, which flushes its buffer."""
        hint = "; the answer must end with a newline" if self._process.has_output() else ""
        self._process.close_input()
        with suppress(TimeoutError, EOFError, LineTooLongError):
            self._process.read_line(_FLUSH_CHECK_SECONDS)
            hint = hint or (
                "; it came only when the input was closed, so flush standard output after each "
                "answer, and read one line at a time"
            )
        forfeit = super()._handle_timeout(deadline)
        return forfeit | {"forfeit": forfeit["forfeit"] + hint}
