"""A program that is started once for each call, and answers with its exit status or its output."""

import json
import re
import subprocess
import tempfile
from typing import IO, Any

from ....core.processes import ProcessGroup, describe_exit_status
from .program import Program, ProgramError, get_field, parse_output, read_tail

PLACEHOLDER = re.compile(r"\{(?:(setting)|case(?:\.([^{}]+))?)\}")
"""`{setting}`, `{case}` or `{case.FIELD}`."""


def _fill_argument(argument: str, setting: Any, case: Any) -> bytes:
    """In one pass, so that a value which contains a placeholder stays as it is."""

    def get_text(match: re.Match[str]) -> str:
        value = setting if match[1] else get_field(case, match[2]) if match[2] else case
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

    return PLACEHOLDER.sub(get_text, argument).encode(errors="surrogateescape")  # in any locale


class CommandRunner(Program):
    def __init__(
        self, argv: list[str], timeout: float | None, timeout_result: Any, reads_output: bool
    ) -> None:
        super().__init__(argv, timeout, timeout_result)
        self._reads_output = reads_output
        self._idle_groups: list[ProcessGroup] = []
        self._busy_groups: set[ProcessGroup] = set()

    def __call__(self, setting: Any, case: Any) -> Any:
        argv = [_fill_argument(argument, setting, case) for argument in self._argv]
        # Files, because a pipe stays open for as long as any child of the program lives.
        with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
            status = self._run_process(argv, stdout, stderr)
            if status is None:
                return self._record_timeout()
            if status == 0:
                return not self._reads_output or parse_output(read_tail(stdout).rpartition("\n")[2])
            error_text = read_tail(stderr)
        if status == 1 and not self._reads_output:
            self.last_stderr = error_text or self.last_stderr
            return False
        raise ProgramError(f"the program {describe_exit_status(status)}", error_text)

    def _run_process(self, argv: list[Any], stdout: IO[bytes], stderr: IO[bytes]) -> int | None:
        """The exit status, or None after a timeout."""
        with self._lock:
            self._check_open()
            group = self._idle_groups.pop() if self._idle_groups else ProcessGroup()
            self._busy_groups.add(group)
            output = stdout if self._reads_output else subprocess.DEVNULL
            process = group.start_process(argv, stdout=output, stderr=stderr)
        try:
            status = process.wait(self._timeout)
        except subprocess.TimeoutExpired:
            status = None
        with self._lock:
            if status is not None and group in self._busy_groups:
                self._idle_groups.append(group)
            else:
                group.kill_members()
                process.kill()  # in case it has left the group
                process.wait()
            self._busy_groups.discard(group)
        return status

    def kill_calls(self) -> None:
        with self._lock:
            while self._busy_groups:
                self._busy_groups.pop().kill_members()

    def _stop_processes(self) -> None:
        for group in *self._idle_groups, *self._busy_groups:
            group.kill_members()
