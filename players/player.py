"""Bob's side of a game: answers each request with his solver or his strategy. It does no MQTT."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

from msgspec.structs import replace

from ..core.game_options import DEFAULT_DEADLINE_SECONDS, Options
from ..core.problems.base import Instance, Problem
from ..core.protocol.messages import (
    MAX_BATCH_SIZE,
    MAX_MESSAGE_BYTES,
    Answers,
    Decision,
    DecisionRequest,
    Join,
    Reply,
    Request,
    Task,
    TaskBatch,
    TaskOutcome,
    encode,
    make_forfeit,
)
from ..core.strategies import STRATEGIES, get_strategy
from .bob import log, parse_strengths
from .forfeit_logger import ForfeitLogger
from .runners.base import SolverResponse, Supervisor
from .runners.factory import create_runner
from .runners.solver_call import call_strategy
from .runners.watchdog import Watchdog
from .strategy_loader import OWN_STRATEGY_NAME, StrategySpec, load_strategy

_MAX_ANSWER_BYTES = MAX_MESSAGE_BYTES - 100_000  # the rest of a reply has the solver times


class Player:
    """Plays one game. `pace` is a pause before each answer, for people who are watching.

    Without a `strategy`, he uses his own `raises` if he has one, and else the server's default.
    """

    def __init__(
        self,
        bob: object,
        problem: Problem,
        strategy: StrategySpec | None = None,
        *,
        strengths: Iterable[float] | None = None,
        jobs: int = 1,
        debug: bool = False,
        pace: float = 0,
        supervisor: Supervisor | None = None,
        log_forfeit: Callable[[str], None] = log.warning,
    ) -> None:
        self._strategy = None if strategy is None else load_strategy(strategy)
        self.problem, self.jobs, self._pace = problem, jobs, pace
        settings = None if strengths is None else parse_strengths(strengths)
        self.runner = create_runner(
            bob, problem, strengths=settings, jobs=jobs, in_process=debug, supervisor=supervisor
        )
        self._uses_own_strategy = strategy is None and self.runner.metadata.has_strategy
        self.has_built_in_strategy = (
            self._strategy in (None, *STRATEGIES.values()) and not self._uses_own_strategy
        )
        self._forfeit_logger = ForfeitLogger(log_forfeit, self.runner.metadata)
        self._watchdog = Watchdog()
        self._deadline = None if debug else DEFAULT_DEADLINE_SECONDS  # of the latest deal

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._watchdog.close()
        self.runner.close()

    def create_join(self, options: Options) -> Join:
        metadata = self.runner.metadata
        strategy = self._strategy.name if self._strategy else None
        return Join(
            name=metadata.name,
            problem=self.problem.name,
            monotone=metadata.monotone,
            max_strength=metadata.max_strength,
            strengths=metadata.strengths,
            members=metadata.members,
            solver=metadata.solver,
            batch_size=1 if self._pace else MAX_BATCH_SIZE,
            options=replace(
                options, strategy=OWN_STRATEGY_NAME if self._uses_own_strategy else strategy
            ),
        )

    def answer_request(self, request: Request, max_seconds: float = math.inf) -> Reply:
        """Starts no task of a batch after `max_seconds`."""
        self.record_outcomes(request.outcomes)
        if isinstance(request, TaskBatch):
            return self._solve_batch(request, max_seconds)
        return Decision(request.turn, self._decide_raise(request))

    def solve_instance(
        self, instance: Instance, strength: int, deadline: float | None
    ) -> SolverResponse:
        """One call outside a game."""
        task = Task("contest", 1, strength, **self.problem.encode_instance(instance))
        return self.runner.solve([task], deadline)[0]

    def record_outcomes(self, outcomes: Sequence[TaskOutcome]) -> None:
        self._forfeit_logger.record_outcomes(outcomes)

    def repeats_answers(self, plays: Iterable[tuple[Task, Any]]) -> bool:
        """Whether he gives the same answers to these tasks again."""
        return all(
            encode(self.runner.solve([task], self._deadline)[0].answer) == encode(answer)
            for task, answer in plays
        )

    def _solve_batch(self, batch: TaskBatch, max_seconds: float) -> Answers:
        if self._pace and batch.tasks[0].kind in ("contest", "replay"):  # others show nothing
            time.sleep(self._pace)
        self._deadline = batch.deadline
        responses = self.runner.solve(batch.tasks, batch.deadline, max_seconds)
        for task, response in zip(batch.tasks, responses, strict=False):
            self._forfeit_logger.record_response(task, response)
        answers = _limit_size([response.answer for response in responses])
        seconds = [response.seconds for response in responses[: len(answers)]]
        fields: dict[str, Any] = {self.problem.answer_key: answers}
        return Answers(batch.turn, seconds=seconds, pause=self.runner.needs_restart, **fields)

    def _decide_raise(self, request: DecisionRequest) -> bool:
        if self._uses_own_strategy:
            return self.runner.decide_raise(request.situation, self._deadline)
        strategy = self._strategy or get_strategy(request.strategy)
        deadline = None if self.has_built_in_strategy else self._deadline
        return call_strategy(strategy, request.situation, deadline, self._watchdog)


def _limit_size(answers: list[Any]) -> list[Any]:
    """The first answers that fit in one message."""
    if len(encode(answers)) <= _MAX_ANSWER_BYTES:
        return answers
    size = 0
    for count, answer in enumerate(answers):
        size += len(encode(answer)) + 1
        if size > _MAX_ANSWER_BYTES:
            too_large = make_forfeit(f"the answer exceeds {_MAX_ANSWER_BYTES:,} bytes as JSON")
            return answers[:count] or [too_large]
    return answers
