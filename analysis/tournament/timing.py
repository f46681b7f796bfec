"""Measures the CPU time per contest of certified Bobs, in rounds.

In a round every Bob solves the same new instances in a new process, so a favorable memory layout
or hash seed lasts one round. Other load changes a core's speed from moment to moment. A fixed
calibration loop therefore runs on his core between his batches, and his time is taken relative
to it. That cancels a change in clock speed, but only approximately the contention for caches and
memory. The confidence interval covers the variation between rounds, and not that bias.

The sandbox denies an action for SIGCHLD here, since that could hide CPU time. A Bob who fails
without one is allowed it and is charged elapsed time, which on one core bounds his CPU time.
Python's subprocess and os.fork, C's system and Rust's Command need no such action. Without the
sandbox nothing is denied, so a Bob who ignores SIGCHLD hides his children's CPU time.
"""

import dataclasses
import math
import statistics
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from ...core.clock import get_active_time
from ...core.errors import MonotoneError
from ...core.problems.base import Instance, ProblemError
from ...core.protocol.messages import Join, Task, is_forfeit
from ...core.ranking import TIMING_ROUNDS, summarize_rounds
from ...core.records import Summary, Timing
from ...core.scoring import Scorer, Value
from ...core.time_limits import Unsolved, time_limit
from ...players.runners.base import SolverResponse, SolverRunner
from ...server.config import ServerConfig
from ...server.engine.answer_evaluation import evaluate_answer
from ...server.engine.game_factory import MAX_CONTESTS, create_game, create_referee
from ...server.engine.referee import BatchLimits
from . import process_tree
from .games import SupervisedPlayer, summarize_error
from .submissions import Submission
from .supervisor import BobSupervisor, Confinement, create_supervisor

CONTESTS_PER_ROUND = 32
_TIMED_CONTESTS = TIMING_ROUNDS * CONTESTS_PER_ROUND
_WARM_UP_CONTESTS = 2
_BATCH_SIZE = 4
_FALSE_FAILURE_PROBABILITY = 0.001
_MIN_SECONDS = 1e-6
ELAPSED_TIME_NOTE = "Charged elapsed time, since he failed when denied an action for SIGCHLD."


class TimedContest(NamedTuple):
    instance: Instance
    alice_value: Value | None
    """None if she could not solve it. Then any valid answer passes."""


@dataclasses.dataclass
class Measurement:
    """The rounds of one Bob so far. `game` is his certified one."""

    game: Summary
    relative_times: list[float] = dataclasses.field(default_factory=list)
    """In each round, his seconds per contest over those of the calibration loop."""
    calibration_seconds: list[float] = dataclasses.field(default_factory=list)
    defeat_count: int = 0
    failure: str = ""
    has_called_built_in_solver: bool = False
    needs_sigchld: bool = False
    """Whether a round failed while the sandbox denied an action for SIGCHLD."""


def draw_round(config: ServerConfig, round_index: int) -> list[TimedContest]:
    """Instances that no game has dealt. The first few are for the warm-up."""
    assert config.tournament
    problem = config.problems[0]
    top = config.defaults.start_strength
    join = Join(name=config.tournament.players[0], problem=problem.name, max_strength=top)
    referee = create_referee(config, *create_game(config, join), BatchLimits())
    count, contests = _WARM_UP_CONTESTS + CONTESTS_PER_ROUND, []
    for index in range(round_index * count, (round_index + 1) * count):
        with time_limit(config.alice_seconds, get_active_time):
            instance, value = referee.sampler.get_instance(MAX_CONTESTS + 1 + index, 0), None
            with suppress(Unsolved, ProblemError):
                value = evaluate_answer(problem, instance, referee.solve_alice(instance)).value
        contests.append(TimedContest(instance, value))
    return contests


def measure_round(
    config: ServerConfig,
    confinement: Confinement,
    strengths: tuple[Value, ...] | None,
    contests: Sequence[TimedContest],
    submission: Submission,
    measurement: Measurement,
) -> None:
    """Adds a round, or a failure, to `measurement`. The calling thread should keep to one core."""

    def run_round() -> str:
        """Returns the reason if the round fails."""
        restrictions = dataclasses.replace(confinement, allows_sigchld=measurement.needs_sigchld)
        failure = ""
        with create_supervisor(submission, restrictions) as supervisor:
            try:
                with SupervisedPlayer(supervisor, config, strengths) as player:
                    runner = player.runner
                    _Round(config, supervisor, runner, contests, measurement, can_retry()).run()
            except MonotoneError as error:
                reason = summarize_error(supervisor.remove_directory(str(error)))
                failure = f"In the timing rounds: {reason}."
        measurement.has_called_built_in_solver |= supervisor.has_called_built_in_solver
        return failure

    def can_retry() -> bool:
        return confinement.is_sandboxed and not measurement.needs_sigchld

    initial_defeat_count = measurement.defeat_count
    measurement.failure = run_round()
    if measurement.failure and can_retry():
        measurement.needs_sigchld, measurement.defeat_count = True, initial_defeat_count
        measurement.failure = run_round()


def compute_timings(measurements: Sequence[Measurement]) -> list[Timing | None]:
    """Converts relative times to seconds at the run's median speed. None stands for a failure."""
    samples = [seconds for entry in measurements for seconds in entry.calibration_seconds]
    scale = statistics.median(samples or [0])
    return [
        None
        if entry.failure
        else summarize_rounds([scale * ratio for ratio in entry.relative_times], _TIMED_CONTESTS)
        for entry in measurements
    ]


def compute_max_defeats(risk: float) -> int:
    """A Bob with this risk loses more of the timed contests with _FALSE_FAILURE_PROBABILITY."""
    count, tail = _TIMED_CONTESTS, 0.0
    for defeats in range(count, 0, -1):
        tail += math.comb(count, defeats) * risk**defeats * (1 - risk) ** (count - defeats)
        if tail > _FALSE_FAILURE_PROBABILITY:
            return defeats
    return 0


def _run_calibration_loop() -> float:
    start_time = time.thread_time()
    values = {index: index * index % 1009 for index in range(2000)}
    sum(key * value for key, value in sorted(values.items(), key=lambda item: item[1]))
    return time.thread_time() - start_time


class _Round:
    def __init__(
        self,
        config: ServerConfig,
        supervisor: BobSupervisor,
        runner: SolverRunner,
        contests: Sequence[TimedContest],
        measurement: Measurement,
        can_retry: bool,
    ) -> None:
        self._can_retry = can_retry
        self._config, self._supervisor, self._runner = config, supervisor, runner
        self._contests, self._measurement = contests, measurement
        self._problem, game = config.problems[0], measurement.game
        self._scorer = Scorer(game.direction, game.tolerance)
        # A pool drawn from a class differs between attempts, and so does the risk on it.
        risk = game.terms.epsilon * (2 if game.pool and not game.from_file else 1)
        self._max_defeats = compute_max_defeats(min(risk, 1))
        # He has one core here, and may have used several in his game.
        self._deadline = config.deadline and 4 * config.deadline
        self._start_time = get_active_time()
        self._calibration_seconds: list[float] = []

    def run(self) -> None:
        strength, encode = self._measurement.game.state.strength, self._problem.encode_instance
        template = Task("contest", 0, strength)
        tasks = [
            replace(template, contest=index + 1, **encode(contest.instance))
            for index, contest in enumerate(self._contests)
        ]
        warm_up_tasks, pending = tasks[:_WARM_UP_CONTESTS], tasks[_WARM_UP_CONTESTS:]
        seconds = 0.0
        while pending:
            self._solve_tasks(warm_up_tasks)
            self._runner.prepare_solver()
            seconds += self._measure_process(pending)
        calibration_seconds = statistics.median(self._calibration_seconds)
        self._measurement.calibration_seconds.append(calibration_seconds)
        seconds_per_contest = max(seconds / CONTESTS_PER_ROUND, _MIN_SECONDS)
        self._measurement.relative_times.append(seconds_per_contest / calibration_seconds)

    def _measure_process(self, pending: list[Task]) -> float:
        """Solves and removes tasks until his process ends. Returns the time that it used."""
        meter, seconds = process_tree.CpuMeter(self._supervisor.process.pid), 0.0
        while pending and not self._runner.needs_restart:
            self._supervisor.check_total_time(get_active_time() - self._start_time)
            start_time, start_cpu_time = get_active_time(), time.thread_time()
            responses = self._solve_tasks(pending[:_BATCH_SIZE])
            if self._measurement.needs_sigchld:
                # This thread shares his core, so its CPU time was not available to him.
                seconds += get_active_time() - start_time - (time.thread_time() - start_cpu_time)
            elif self._runner.needs_restart or not process_tree.IS_SUPPORTED:
                seconds += get_active_time() - start_time  # on one core, at least his CPU time
            else:
                seconds = max(seconds, meter.read_seconds())
            self._calibration_seconds.append(_run_calibration_loop())
            for response in responses:
                self._verify_answer(pending.pop(0), response.answer)
        return seconds

    def _solve_tasks(self, tasks: list[Task]) -> list[SolverResponse]:
        """Fails the round early if he seems to need an action for SIGCHLD, as he may hang.

        If his game had forfeits they prove nothing here, and only the total time limit ends a hang.
        """
        responses = self._runner.solve(tasks, self._deadline)
        if self._can_retry and not self._measurement.game.forfeits:
            has_forfeited_all = all(is_forfeit(response.answer) for response in responses)
            if has_forfeited_all or self._runner.needs_restart:
                raise MonotoneError("Bob forfeited a batch, but no play of his game")
        return responses

    def _verify_answer(self, task: Task, answer: object) -> None:
        """Otherwise a Bob who recognizes these rounds could answer them without working."""
        instance, alice_value = self._contests[task.contest - 1]
        with time_limit(self._config.alice_seconds, get_active_time):
            value = evaluate_answer(self._problem, instance, answer).value
        self._measurement.defeat_count += value is None or (
            alice_value is not None and self._scorer.get_outcome(value, alice_value) == "defeat"
        )
        if self._measurement.defeat_count > self._max_defeats:
            raise MonotoneError(
                f"Bob lost more than {self._max_defeats} of {_TIMED_CONTESTS} contests, "
                "which contradicts his certificate"
            )
