"""The life cycle of a Bob in a child process: a crash or a timeout costs one play and a restart."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...core.errors import MonotoneError
from ...core.game_state import Situation
from ...core.line_process import LineProcess, LineTooLongError
from ...core.protocol.messages import Task, make_forfeit, make_timeout_forfeit
from ...core.source_fingerprint import FileDigests, compute_fingerprint
from ..bob import BobMetadata
from .base import SolverResponse, Supervisor


class ProcessRunner(ABC):
    metadata: BobMetadata

    def __init__(self, supervisor: Supervisor | None) -> None:
        self._supervisor, self._is_closed = supervisor, False
        self._digests: FileDigests = {}  # a message during the start may refer to it
        self._digests = self._start_process()
        self.fingerprint = compute_fingerprint(self._digests.values())

    @property
    def needs_restart(self) -> bool:
        return self._process.is_stopped

    def prepare_solver(self) -> None:
        if not self.needs_restart or self._is_closed:
            return
        digests = self._start_process()
        for path, digest in self._digests.items():
            if digests.get(path) != digest:
                self._process.stop_child()
                raise MonotoneError(
                    f"{Path(path).name} changed during the game, so {self.metadata.name} is "
                    "another Bob"
                )

    def solve(
        self, tasks: Sequence[Task], deadline: float | None, max_seconds: float = math.inf
    ) -> list[SolverResponse]:
        self.prepare_solver()
        responses, timeout = [], deadline or math.inf
        try:
            for response in self._exchange_lines(tasks, timeout, max_seconds):
                responses.append(response)
        except TimeoutError:
            responses.append(SolverResponse(self._handle_timeout(timeout), timeout))
        except EOFError:
            reason = f"Bob's process {self._process.stop_child(grace_seconds=1)}"
            responses.append(SolverResponse(make_forfeit(reason, "crash")))
        except LineTooLongError as error:
            self._process.stop_child()
            responses.append(SolverResponse(make_forfeit(f"Bob's process {error}", "crash")))
        return responses

    def decide_raise(self, situation: Situation, deadline: float | None) -> bool:
        raise MonotoneError(f"{self.metadata.name} has no strategy of his own")

    def close(self) -> None:
        self._is_closed = True
        self._process.stop_child()

    def _launch_command(self, argv: Sequence[str]) -> None:
        self._process = (
            self._supervisor.launch_process(argv) if self._supervisor else LineProcess(argv)
        )

    def _handle_timeout(self, deadline: float) -> dict[str, str]:
        self._process.stop_child()
        return make_timeout_forfeit(deadline)

    @abstractmethod
    def _start_process(self) -> FileDigests:
        """Launches the process and sets `metadata`."""

    @abstractmethod
    def _exchange_lines(
        self, tasks: Sequence[Task], deadline: float, max_seconds: float
    ) -> Iterator[SolverResponse]: ...
