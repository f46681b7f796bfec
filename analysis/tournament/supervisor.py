"""Runs a submission under its limits, and collects its output."""

import os
import select
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ...core.errors import MonotoneError
from ...core.line_process import LOAD_TIMEOUT_SECONDS, LineProcess
from ...core.processes import describe_exit_status
from ...core.time_limits import check_time
from ...server.tournament.directory import Limits
from .process_tree import read_proportional_bytes, read_tree_usage
from .sandbox import Sandbox
from .submissions import Submission

MAX_OUTPUT_BYTES = 100_000
_MONITOR_INTERVAL_SECONDS = 0.1
_MIN_LOAD_SECONDS = 20

_get_sandbox = cache(Sandbox)


@dataclass(frozen=True)
class Confinement:
    """The restrictions on a Bob's processes. It can be sent to another machine."""

    limits: Limits
    deadline: float
    is_sandboxed: bool = True
    hidden_paths: tuple[str, ...] = ()
    exposed_paths: tuple[str, ...] = ()
    allows_sigchld: bool = True
    """Whether he may set an action for SIGCHLD, which can hide his children's CPU time."""

    def get_sandbox(self) -> Sandbox | None:
        if not self.is_sandboxed:
            return None
        return _get_sandbox(self.limits, self.hidden_paths, self.exposed_paths)


class SupervisedProcess(LineProcess):
    def __init__(self, argv: Sequence[str], is_sandboxed: bool, **popen_options: Any) -> None:
        super().__init__(argv, **popen_options)
        self.pid, self._is_sandboxed = self._process.pid, is_sandboxed
        self._violation = ""

    def enforce_limits(self, limits: Limits) -> None:
        """For the whole tree. The sandbox's own limit on memory is for each process."""
        tree, max_bytes = list(read_tree_usage(self.pid)), limits.memory_mib << 20
        if not self._is_sandboxed and sum(usage.thread_count for usage in tree) > limits.processes:
            self._violation = f"exceeded the limit of {limits.processes:,} processes and threads"
        elif (
            sum(usage.resident_bytes for usage in tree) > max_bytes
            and sum(map(read_proportional_bytes, tree)) > max_bytes
        ):
            self._violation = f"exceeded the memory limit of {limits.memory_mib:,} MiB"
        if self._violation:
            self.stop_child()

    def stop_child(self, grace_seconds: float = 0) -> str:
        description = super().stop_child(grace_seconds)
        if self._is_sandboxed and 128 < (status := self._process.wait()) <= 128 + 64:
            description = describe_exit_status(128 - status)  # bubblewrap reports a signal so
        return self._violation or description


class BobSupervisor:
    """Launches the processes of one Bob, one after another, from a copy of his files."""

    process: SupervisedProcess

    def __init__(self, confinement: Confinement, entry_path: Path) -> None:
        self.entry_path = entry_path
        self.load_timeout_seconds = min(
            LOAD_TIMEOUT_SECONDS, max(_MIN_LOAD_SECONDS, 10 * confinement.deadline)
        )
        self.has_called_built_in_solver = False
        self._limits, self._sandbox = confinement.limits, confinement.get_sandbox()
        self._allows_sigchld = confinement.allows_sigchld
        self._output = bytearray()
        self._read_end, self._write_end = os.pipe()
        self._is_closed = False
        self._monitor = threading.Thread(target=self._monitor_process, daemon=True)
        self._monitor.start()

    def launch_process(self, argv: Sequence[str]) -> LineProcess:
        directory = self.entry_path.parent
        with ExitStack() as stack:
            options: dict[str, Any] = {"cwd": directory}
            if self._sandbox:
                command = self._sandbox.wrap_command(argv, directory, self._allows_sigchld)
                argv, options = stack.enter_context(command)
            is_sandboxed = self._sandbox is not None
            self.process = SupervisedProcess(argv, is_sandboxed, stderr=self._write_end, **options)
        return self.process

    def check_total_time(self, used_seconds: float) -> None:
        check_time()  # raises if the run was cancelled
        if used_seconds > (limit := self._limits.total_seconds):
            raise MonotoneError(f"Bob exceeded the time limit of {limit:g} s")

    def close(self) -> None:
        if not self._is_closed:
            self._is_closed = True
            os.close(self._write_end)
            self._monitor.join(1)  # without a sandbox, a daemon of his may keep the pipe open

    def get_output(self) -> str:
        """Complete only after `close`."""
        text = self._output[:MAX_OUTPUT_BYTES].decode(errors="replace")
        is_truncated = len(self._output) > MAX_OUTPUT_BYTES
        return text + f"\n[truncated at {MAX_OUTPUT_BYTES:,} bytes]\n" * is_truncated

    def remove_directory(self, text: str) -> str:
        """Makes the paths in a message relative, since his directory is a temporary one."""
        return text.replace(f"{self.entry_path.parent}/", "")

    def _monitor_process(self) -> None:
        poller, next_check = select.poll(), time.monotonic() + _MONITOR_INTERVAL_SECONDS
        poller.register(self._read_end, select.POLLIN)
        with os.fdopen(self._read_end, "rb", buffering=0) as pipe:
            while True:
                if poller.poll(_MONITOR_INTERVAL_SECONDS * 1000):
                    if not (data := pipe.read(1 << 16)):
                        return
                    if len(self._output) <= MAX_OUTPUT_BYTES:
                        self._output += data
                if time.monotonic() >= next_check:
                    next_check = time.monotonic() + _MONITOR_INTERVAL_SECONDS
                    if hasattr(self, "process") and not self.process.is_stopped:
                        self.process.enforce_limits(self._limits)


@contextmanager
def create_supervisor(submission: Submission, confinement: Confinement) -> Iterator[BobSupervisor]:
    with TemporaryDirectory(prefix="monotone-", ignore_cleanup_errors=True) as parent:
        entry_path = submission.write_files(Path(parent).resolve() / "submission")
        with closing(BobSupervisor(confinement, entry_path)) as supervisor:
            yield supervisor
