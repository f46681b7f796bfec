"""Alice: solves each instance before it is dealt."""

import re
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from ...core.errors import InputError
from ...core.formatting import escape_text
from ...core.governor import current_governor
from ...core.problems.base import Instance, InvalidSolutionError, Problem, ProblemError, Solution
from ...core.scoring import Value
from ...core.time_limits import Unsolved, time_limit
from .instance_sampler import InstanceSampler

REFERENCE_NAMES = "exact", "reference"

MAX_LOOK_AHEAD_ITEMS = 40_000
"""Two full batches."""
_LOOK_AHEAD_SECONDS = 0.02

type Solver = Callable[[Instance], Solution]


class SolvedInstance(NamedTuple):
    instance: Instance
    instance_index: int | None
    solution: Solution
    value: Value


def parse_built_in_alice(problem: Problem, spec: str | None) -> tuple[str, Solver]:
    """The name to store and the solver, for `exact`, `reference` or a built-in Bob's `NAME:G`."""
    reference = "exact" if problem.info.reference_is_optimal else "reference"
    text = (spec or reference).strip()
    if text.lower() in REFERENCE_NAMES:
        return reference, problem.solve_reference
    parts = re.fullmatch(r"(.*):([0-9]{1,18})", text)
    for name in problem.info.solvers:
        if parts and parts[1].lower() == name.lower():
            strength = int(parts[2])
            return f"{name}:{strength}", partial(problem.solve_built_in, name, strength=strength)
    choices = ", ".join([reference, *(f"{name}:G" for name in problem.info.solvers)])
    raise InputError(
        f"no built-in solver is called '{escape_text(text, 60)}'; choose from {choices}, where G "
        "is a strength such as 3. Only `serve` and `--local` take a Bob's file as Alice"
    )


class Alice:
    """Generates and solves the instances of upcoming contests.

    `is_blocking` says that she waits for other processes. Interrupting her then costs a restart,
    so look-ahead gives each instance its whole time limit.
    """

    def __init__(
        self,
        problem: Problem,
        solve: Solver,
        sampler: InstanceSampler,
        limit_time: Callable[[], time_limit],
        is_blocking: bool,
    ) -> None:
        self.solved: dict[int, SolvedInstance] = {}
        """By contest, until the referee takes it."""
        self.max_look_ahead_count = 2
        self._problem, self._solve, self._sampler = problem, solve, sampler
        self._limit_time, self._is_blocking = limit_time, is_blocking
        self._pool: dict[int | None, SolvedInstance] = {}
        self._failures: dict[int, Unsolved | ProblemError] = {}
        self._last_solve_seconds = 0.0

    def solve(self, contest: int, strength: int) -> None:
        """Uses her whole time limit. Raises Unsolved or ProblemError."""
        if contest in self._failures:
            raise self._failures[contest]

        def solve_within_limit() -> None:
            with self._limit_time():
                self._solve_contest(contest, strength)

        start_time = time.thread_time()
        try:
            current_governor.get().run_restartable(solve_within_limit)
        except (Unsolved, ProblemError) as error:
            traceback.clear_frames(error.__traceback__)  # they hold the search's memory
            self._failures[contest] = error
            raise
        if not self._is_blocking:
            self._last_solve_seconds = time.thread_time() - start_time

    def solve_all(self, contests: range, strength: int) -> None:
        """Stops at a failure, which is raised when its contest is due."""
        with suppress(Unsolved, ProblemError):
            for contest in contests:
                if contest not in self.solved and self._sampler.has_instance(contest):
                    self.solve(contest, strength)

    def solve_ahead(self, contests: range, strength: int) -> None:
        """Solves as many as a short time allows. A failure is raised when its contest is due.

        An interrupted solve is wasted, so none starts unless the last one's time would fit.
        """
        now = time.monotonic()
        stop_time = now + _LOOK_AHEAD_SECONDS
        solve = self.solve if self._is_blocking else self._solve_contest
        limit = time_limit(float("inf") if self._is_blocking else _LOOK_AHEAD_SECONDS)
        with suppress(Unsolved, ProblemError), limit:
            for contest in contests:
                if contest in self.solved:
                    continue
                if (
                    now + self._last_solve_seconds > stop_time
                    or len(self.solved) >= self.max_look_ahead_count
                    or not self._sampler.has_instance(contest)
                ):
                    return
                try:
                    solve(contest, strength)
                finally:
                    start_time, now = now, time.monotonic()
                    if not self._is_blocking:
                        self._last_solve_seconds = now - start_time

    def discard_stream(self) -> None:
        """Forgets the look-ahead, when a raise selects another stream of instances."""
        self.solved.clear()
        self._failures.clear()

    def _solve_contest(self, contest: int, strength: int) -> None:
        index = self._sampler.get_instance_index(contest, strength)
        solved = self._pool.get(index)
        if solved is None:
            instance = self._sampler.get_instance(contest, strength)
            try:
                solution, value = self._problem.evaluate_solution(instance, self._solve(instance))
            except InvalidSolutionError as error:
                raise ProblemError(f"Alice's solution is invalid: {error}") from None
            size = self._problem.get_size(instance)
            self.max_look_ahead_count = max(2, MAX_LOOK_AHEAD_ITEMS // (size or 1))
            solved = SolvedInstance(instance, index, solution, value)
            if self._sampler.pool:
                self._pool[index] = solved
        self.solved[contest] = solved
