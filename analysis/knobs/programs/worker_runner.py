"""A program that is started once for each job, and answers one line of JSON for each call."""

import json
import math
import tempfile
import time
from typing import Any

from ....core.errors import MonotoneError
from ....core.line_process import LineProcess, LineTooLongError
from .program import Program, ProgramError, parse_output, read_tail

_EXIT_TIMEOUT_SECONDS = 1.0


class _Worker:
    def __init__(self, argv: list[str]) -> None:
        self.stderr = tempfile.TemporaryFile()  # noqa: SIM115 (the runner closes it)
        self.process = LineProcess(argv, stderr=self.stderr)

    def request_result(self, request: bytes, timeout: float) -> Any:
        process = self.process
        try:
            has_extra_line = process.has_output()  # it would be taken for this call's answer
            process.write_line(request, timeout)
            result = parse_output(process.read_line(timeout).decode(errors="replace").strip())
        except EOFError:
            message = f"the program {process.stop_child(_EXIT_TIMEOUT_SECONDS)} without an answer"
            raise ProgramError(message, read_tail(self.stderr)) from None
        except LineTooLongError as error:
            raise MonotoneError(f"the program {error}") from None
        if has_extra_line or process.has_output():
            raise MonotoneError("the program wrote more than one line for a request")
        return result


class WorkerRunner(Program):
    def __init__(self, argv: list[str], timeout: float | None, timeout_result: Any) -> None:
        super().__init__(argv, timeout, timeout_result)
        self._idle_workers: list[_Worker] = []
        self._busy_workers: set[_Worker] = set()

    def _stop_processes(self) -> None:
        """Idle workers get end of file, and a moment to write their own files."""
        for worker in self._busy_workers:
            worker.process.stop_child()
        for worker in self._idle_workers:
            worker.process.close_input()
        deadline = time.monotonic() + _EXIT_TIMEOUT_SECONDS
        for worker in self._idle_workers:
            worker.process.stop_child(max(0, deadline - time.monotonic()))
            worker.stderr.close()

    def __call__(self, setting: Any, case: Any) -> Any:
        request = json.dumps({"setting": setting, "case": case}).encode()
        with self._lock:
            self._check_open()
            worker = self._idle_workers.pop() if self._idle_workers else _Worker(self._argv)
            self._busy_workers.add(worker)
        is_reusable = False
        try:
            result = worker.request_result(request, self._timeout or math.inf)
            is_reusable = True
        except TimeoutError:
            result = self._record_timeout()
        finally:
            with self._lock:
                self._busy_workers.remove(worker)
                if is_reusable and not self._is_closed:
                    self._idle_workers.append(worker)
                else:
                    worker.process.stop_child()
                    worker.stderr.close()
        return result
