"""Runs a Bob in this process: a built-in one, an object, or one under a debugger."""

import math
from collections.abc import Sequence
from functools import partial

from ...core.clock import get_active_time
from ...core.game_state import Situation
from ...core.problems.base import Problem
from ...core.protocol.messages import Task, make_timeout_forfeit
from ...core.time_limits import time_limit
from ..bob import Bob
from .base import SolverResponse, solve_batch
from .solver_call import call_solver, call_strategy
from .watchdog import CallTimeout, Watchdog


class InProcessRunner:
    fingerprint = ""
    needs_restart = False

    def __init__(self, bob: Bob, problem: Problem) -> None:
        self.metadata, self._bob, self._problem = bob.metadata, bob, problem
        self._watchdog = Watchdog()

    def prepare_solver(self) -> None:
        self._problem.warm_up()

    def solve(
        self, tasks: Sequence[Task], deadline: float | None, max_seconds: float = math.inf
    ) -> list[SolverResponse]:
        return list(solve_batch(partial(self._solve_task, deadline), tasks, max_seconds))

    def decide_raise(self, situation: Situation, deadline: float | None) -> bool:
        assert self._bob.strategy
        return call_strategy(self._bob.strategy, situation, deadline, self._watchdog)

    def close(self) -> None:
        self._watchdog.close()

    def _solve_task(self, deadline: float | None, task: Task) -> SolverResponse:
        call = partial(call_solver, self._bob, self._problem, task)
        if deadline is None:
            return call()
        end_time = get_active_time() + deadline
        try:
            with time_limit(deadline, self._watchdog.get_time):
                is_cooperative = self._bob.checks_time_limits
                response = (
                    call() if is_cooperative else self._watchdog.call_with_timeout(call, deadline)
                )
            if get_active_time() < end_time:
                return response
        except CallTimeout:
            pass
        if not self._watchdog.is_closed():
            self.prepare_solver()
        return SolverResponse(make_timeout_forfeit(deadline), deadline)
