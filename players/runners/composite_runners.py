"""Runners made of other runners: copies of one Bob for `--jobs`, and the members of a team."""

import math
import threading
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from msgspec.structs import replace

from ...core.formatting import escape_text
from ...core.game_state import Situation
from ...core.protocol.messages import Task, is_forfeit
from ...core.source_fingerprint import compute_fingerprint
from ..bob import BobMetadata
from .base import SolverResponse, SolverRunner, solve_batch


class _CompositeRunner:
    def __init__(self, runners: Sequence[SolverRunner]) -> None:
        self._runners = runners
        self._threads = ThreadPoolExecutor(len(runners), "bob")

    @property
    def needs_restart(self) -> bool:
        return any(runner.needs_restart for runner in self._runners)

    def prepare_solver(self) -> None:
        for runner in self._runners:
            runner.prepare_solver()

    def decide_raise(self, situation: Situation, deadline: float | None) -> bool:
        return self._runners[0].decide_raise(situation, deadline)

    def close(self) -> None:
        for runner in self._runners:
            runner.close()
        self._threads.shutdown(wait=False)


class ParallelRunner(_CompositeRunner):
    """Spreads a batch over copies of one Bob."""

    def __init__(self, runners: Sequence[SolverRunner]) -> None:
        super().__init__(runners)
        self.metadata, self.fingerprint = runners[0].metadata, runners[0].fingerprint

    def solve(
        self, tasks: Sequence[Task], deadline: float | None, max_seconds: float = math.inf
    ) -> list[SolverResponse]:
        chunk_size = max(1, len(tasks) // (8 * len(self._runners)))
        starts = iter(range(0, len(tasks), chunk_size))
        stop_time, is_stopping = time.monotonic() + max_seconds, threading.Event()
        responses: dict[int, SolverResponse] = {}

        def solve_chunks(runner: SolverRunner) -> None:
            while not is_stopping.is_set() and (start := next(starts, None)) is not None:
                chunk = tasks[start : start + chunk_size]
                solved = runner.solve(chunk, deadline, stop_time - time.monotonic())
                responses.update(enumerate(solved, start))
                has_failed = runner.needs_restart or is_forfeit(solved[-1].answer)
                if has_failed or len(solved) < len(chunk) or time.monotonic() > stop_time:
                    is_stopping.set()

        list(self._threads.map(solve_chunks, self._runners))
        count = next(index for index in range(len(tasks) + 1) if index not in responses)
        return [responses[index] for index in range(count)]


class TeamRunner(_CompositeRunner):
    """Every member solves each task, all at the same time. The referee picks the best answer."""

    def __init__(self, runners: Sequence[SolverRunner]) -> None:
        super().__init__(runners)
        self.metadata = _merge_metadata([runner.metadata for runner in runners])
        self.fingerprint = compute_fingerprint(runner.fingerprint for runner in runners)

    def solve(
        self, tasks: Sequence[Task], deadline: float | None, max_seconds: float = math.inf
    ) -> list[SolverResponse]:
        return list(solve_batch(partial(self._solve_task, deadline), tasks, max_seconds))

    def _solve_task(self, deadline: float | None, task: Task) -> SolverResponse:
        def solve_member(runner: SolverRunner) -> SolverResponse:
            return runner.solve([task], deadline)[0]

        # Without a deadline they take turns in this thread, where a debugger can reach them.
        responses = list((self._threads.map if deadline else map)(solve_member, self._runners))
        return SolverResponse(
            [response.answer for response in responses],
            [response.seconds for response in responses],  # type: ignore[misc]
            "\n".join(response.traceback for response in responses if response.traceback),
            is_last=self.needs_restart,
        )


def _merge_metadata(members: Sequence[BobMetadata]) -> BobMetadata:
    counts: Counter[str] = Counter()
    names = []
    for member in members:
        counts[member.name] += 1
        count = counts[member.name]
        names.append(member.name if count == 1 else f"{member.name[:60]}#{count}")
    tops = [member.max_strength for member in members if member.max_strength is not None]
    has_common_strengths = len({(member.strengths, member.max_strength) for member in members}) == 1
    return replace(
        members[0],
        name=escape_text("+".join(names), 64),
        monotone=all(member.monotone for member in members),
        max_strength=max(tops) if len(tops) == len(members) else None,
        strengths=members[0].strengths if has_common_strengths else None,
        solver=None,
        has_strategy=False,
        members=tuple(names),
    )
