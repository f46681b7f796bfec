"""The interface of a runner, and the rule for when a batch ends."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

from msgspec import Struct

from ...core.errors import MonotoneError
from ...core.game_state import Situation
from ...core.line_process import LineProcess
from ...core.protocol.messages import Task, is_forfeit
from ..bob import BobMetadata


class SolverResponse(Struct, array_like=True, tag=0, gc=False):
    answer: Any
    """A solution or a forfeit; for a team, a list of those."""
    seconds: float | list[float] = 0.0
    traceback: str = ""
    """Stays on Bob's side."""
    is_last: bool = False
    """The remaining tasks of the batch are not solved."""


class Supervisor(Protocol):
    """Launches a Bob's processes in a tournament, where he is not trusted."""

    load_timeout_seconds: float
    has_called_built_in_solver: bool
    """Set by the runner."""

    def launch_process(self, argv: Sequence[str]) -> LineProcess: ...


class SolverRunner(Protocol):
    metadata: BobMetadata
    fingerprint: str
    """Of the files that Bob consists of."""

    @property
    def needs_restart(self) -> bool: ...

    def prepare_solver(self) -> None:
        """Does the slow work that no deadline should include: compiling, or a restart."""

    def solve(
        self, tasks: Sequence[Task], deadline: float | None, max_seconds: float = math.inf
    ) -> list[SolverResponse]:
        """Solves the first tasks, at least one, each within `deadline` seconds.

        It starts no task after `max_seconds`, nor after a forfeit.
        """

    def decide_raise(self, situation: Situation, deadline: float | None) -> bool:
        """Calls Bob's own `raises`. Only for a Bob whose metadata has `has_strategy`."""

    def close(self) -> None:
        """Any thread may call it, to interrupt `solve`."""


def make_strategy_timeout(deadline: float) -> MonotoneError:
    return MonotoneError(f"the strategy did not decide within {deadline:g} s")


def solve_batch(
    solve_task: Callable[[Task], SolverResponse], tasks: Sequence[Task], max_seconds: float
) -> Iterator[SolverResponse]:
    stop_time = time.monotonic() + max_seconds
    for task in tasks:
        response = solve_task(task)
        if task is tasks[-1] or is_forfeit(response.answer) or time.monotonic() > stop_time:
            response.is_last = True
        yield response
        if response.is_last:
            return
