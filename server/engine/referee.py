"""The referee of one game: deals tasks, and evaluates the answers. It does no network I/O."""

from collections import deque
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from itertools import islice, repeat
from typing import Literal, NamedTuple

from msgspec.structs import replace

from ...core.formatting import escape_text, format_count
from ...core.problems.base import Instance, Problem, ProblemError
from ...core.protocol.messages import (
    Decision,
    DecisionRequest,
    Reply,
    Request,
    Task,
    TaskBatch,
    TaskOutcome,
)
from ...core.records import EndCode, GameEvent, Step, Summary
from ...core.scoring import Scorer
from ...core.time_limits import Unsolved, time_limit
from .alice import Alice, Solver
from .answer_evaluation import evaluate_answer
from .game_statistics import GameStatistics, Seconds
from .instance_sampler import Collection, InstanceSampler
from .play_scheduler import PlayScheduler, ScheduledPlay

_MAX_BATCH_ITEMS = 20_000
_MIN_LOOK_AHEAD = 16


class BatchLimits(NamedTuple):
    """Batches grow from `initial` tasks as a strength lasts, so that a raise wastes few calls."""

    initial: int = 1
    maximum: int = 1


class GameUpdate(NamedTuple):
    """What has changed since the last update."""

    summary: Summary
    first_turn: int
    steps: list[Step]
    events: list[GameEvent]
    instances: dict[int, Instance]
    """Generated instances that the record must store, by `get_instance_number`."""


def get_instance_number(first_play: Step) -> int:
    """The key of a stored instance within its game."""
    index = first_play.instance_index
    return first_play.contest - 1 if index is None else index


class Referee:
    """Call `prepare_request`, `create_request` and `apply_reply` in turn, until `is_over`.

    If `is_blocking`, any of them may wait for the problem's code or for an external Alice.
    """

    def __init__(
        self,
        summary: Summary,
        problem: Problem,
        sampler: InstanceSampler,
        solve_alice: Solver,
        batch_limits: BatchLimits,
        limit_time: Callable[[], time_limit],
        is_blocking: bool,
    ) -> None:
        self.problem, self.sampler, self.solve_alice = problem, sampler, solve_alice
        self.is_blocking = is_blocking
        self._summary, self._batch_limits = summary, batch_limits
        self._alice = Alice(problem, solve_alice, sampler, limit_time, is_blocking)
        self._limit_problem_time = limit_time if problem.is_isolated else nullcontext
        self._scorer = Scorer(summary.direction, summary.tolerance)
        self._scheduler, self._statistics = PlayScheduler(summary), GameStatistics(summary)
        self._game = self._scheduler.game
        self._dealt: list[tuple[ScheduledPlay, Instance]] = []
        self._answers: deque[tuple[tuple[ScheduledPlay, Instance], object, Seconds]] = deque()
        self._steps: list[Step] = []
        self._stored_turn_count = self._contests_at_strength = 0
        self._outcomes: list[TaskOutcome] = []
        self._traceback = ""
        # A problem's own generator is not trusted to give the same instance twice.
        self._keeps_instances = problem.is_isolated and not isinstance(sampler.source, Collection)
        self._kept_instances: dict[int, Instance] = {}
        self._new_instances: dict[int, Instance] = {}
        self._prefetched: dict[int, Instance] = {}  # by contest, for the audit's next batch

    @property
    def is_over(self) -> bool:
        return self._game.phase == "over"

    def restore_steps(
        self, steps: Iterable[Step], read_instance: Callable[[Step], Instance]
    ) -> None:
        """Applies a stored transcript. `read_instance` takes the first play of a contest."""
        for step in steps:
            self._apply_step(step)
            if step.kind == "contest" and self._keeps_instances:
                self._keep_instance(step.contest, read_instance(step))
            self._scheduler.events.clear()
        self._stored_turn_count = self._scheduler.turn

    def prepare_request(self) -> bool:
        """Gives Alice a short time. If the result is False, call `wait_for_alice`."""
        game = self._game
        if game.phase != "contest":
            return True
        if not self.sampler.has_instance(game.m + 1):
            reason = f"the sample of {format_count(game.m, 'instance')} ran out"
            self.end_game("undecided", "out_of_instances", reason)
            return True
        # The other half is left to `prepare_next_batch`, which runs while Bob works.
        count = min(self._get_batch_size(), self._alice.max_look_ahead_count // 2)
        if game.m + count not in self._alice.solved:
            if not (self.is_blocking or self.sampler.has_streams):
                count = max(count, _MIN_LOOK_AHEAD)
            self._alice.solve_ahead(range(game.m + 1, game.m + 1 + count), game.strength)
        return game.m + 1 in self._alice.solved

    def prepare_full_request(self) -> None:
        """Has Alice solve the whole batch, however long that takes. May end the game."""
        if not self.prepare_request():
            self.wait_for_alice()
        game = self._game
        if game.phase == "contest":
            contests = range(game.m + 1, game.m + 1 + self._get_batch_size())
            self._alice.solve_all(contests, game.strength)

    def prepare_next_batch(self) -> None:
        """Gets the instances that follow those just dealt, while Bob works on these."""
        game, dealt_count = self._game, len(self._dealt)
        if game.phase == "contest" and dealt_count > 1:
            first, count = (
                game.m + dealt_count + 1,
                min(2 * dealt_count, self._batch_limits.maximum),
            )
            self._alice.solve_ahead(range(first, first + count), game.strength)
        elif game.phase == "audit":
            plays = islice(self._scheduler.iterate_plays(), dealt_count, 2 * dealt_count)
            self._prefetched = {c: self._get_played_instance(c) for _, c, _ in plays}

    def wait_for_alice(self) -> None:
        contest = self._game.m + 1
        try:
            self._alice.solve(contest, self._game.strength)
        except (Unsolved, ProblemError) as error:
            # Skipping the contest would leave the hard instances out of the certificate.
            context = "Alice could not solve" if isinstance(error, Unsolved) else "a failure before"
            self._end_on_failure(f"{context} contest {contest}", error)

    def create_request(self, deadline: float | None) -> Request:
        game, turn, number = self._game, self._scheduler.turn, self._summary.game
        if game.phase == "decision":
            situation = game.get_situation()
            return DecisionRequest(
                number, turn, game.terms.strategy, situation, self.pop_outcomes()
            )
        tasks: list[Task] = []
        self._dealt, item_count = [], 0
        for play in islice(self._scheduler.iterate_plays(), self._get_batch_size()):
            kind, contest, _ = play
            if solved := self._alice.solved.get(contest):
                instance = solved.instance
            elif kind == "contest":
                break
            else:
                instance = self._get_played_instance(contest)
            item_count += self.problem.get_size(instance)
            if tasks and item_count > _MAX_BATCH_ITEMS:
                break
            self._dealt.append((play, instance))
            tasks.append(Task(*play, **self.problem.encode_instance(instance)))
        return TaskBatch(number, turn, tasks, deadline, self.pop_outcomes())

    def apply_reply(self, reply: Reply, wait_seconds: float | None = None) -> None:
        """Applies the reply to the last request. `wait_seconds` is the time that it took."""
        game = self._game
        if isinstance(reply, Decision):
            kind: Literal["raise", "stay"] = "raise" if reply.raises else "stay"
            self._steps.append(step := Step(kind, game.m, game.strength + reply.raises))
            self._apply_step(step)
        else:
            answers = reply.sacks or reply.solutions or [None]
            seconds: Iterable[Seconds]
            is_trusted = not self._summary.tournament  # a rank must not rest on Bob's own report
            if is_trusted and reply.seconds and len(reply.seconds) == len(answers):
                seconds = reply.seconds
            else:
                answer_count = min(len(answers), len(self._dealt))  # surplus ones took no time
                seconds = repeat(wait_seconds and wait_seconds / answer_count)
            self._answers = deque(zip(self._dealt, answers, seconds, strict=False))
        try:
            self._apply_answers()
        except (Unsolved, ProblemError) as error:
            self._end_on_failure("the problem failed on an answer", error)

    def end_game(
        self, verdict: Literal["undecided", "abandoned"], code: EndCode, reason: str
    ) -> None:
        self._game.end_game(verdict, reason)
        self._scheduler.end_code = code

    def get_summary(self) -> Summary:
        game, scheduler, statistics = self._game, self._scheduler, self._statistics
        is_unreachable = game.verdict == "unreachable"
        return replace(
            self._summary,
            state=game.get_state(),
            verdict=game.verdict,
            reason=game.reason,
            end_code=scheduler.end_code,
            traceback=self._traceback,
            doubt=game.doubt,
            tolerance_hint=statistics.compute_tolerance_hint() if is_unreachable else None,
            forfeits=scheduler.forfeits,
            solver_calls=scheduler.solver_calls,
            seconds=statistics.get_mean_seconds(),
            strength_stats=statistics.get_strength_stats(game.verdict == "certified"),
            timing=statistics.get_timing(),
            members=statistics.get_member_stats(),
        )

    def flush_updates(self) -> GameUpdate:
        update = GameUpdate(
            self.get_summary(),
            self._stored_turn_count,
            self._steps,
            self._scheduler.events,
            self._new_instances,
        )
        self._stored_turn_count += len(self._steps)
        self._steps, self._scheduler.events, self._new_instances = [], [], {}
        return update

    def pop_outcomes(self) -> list[TaskOutcome]:
        """Those that Bob has not been sent."""
        outcomes, self._outcomes = self._outcomes, []
        return outcomes

    def _get_batch_size(self) -> int:
        game, (initial, maximum) = self._game, self._batch_limits
        if game.phase in ("replays", "audit"):
            return maximum  # he has seen all of these instances
        if game.evidence == "fresh" and not self.sampler.has_streams:
            return 1  # seeing the instances of a later strength would let him time his raises
        size = initial * max(1, self._contests_at_strength // 8)
        if game.terms.stop == "certificate":
            size = min(size, max(initial, game.contests_to_go()))
        return min(size, maximum)

    def _apply_answers(self) -> None:
        # Answers after a defeat stay valid if he does not raise, since the same tasks are due.
        game, answers = self._game, self._answers
        while answers and game.phase != "decision":
            (play, instance), answer, seconds = answers.popleft()
            if not self._scheduler.is_next_play(play):
                answers.clear()
                break
            evidence = game.evidence
            with self._limit_problem_time():
                step = self._evaluate_play(play, instance, answer)
            self._steps.append(step)
            self._apply_step(step, seconds)
            if self._keeps_instances and step.kind == "contest":
                self._keep_instance(step.contest, instance)
                self._new_instances[get_instance_number(step)] = instance
            if game.evidence != evidence:
                answers.clear()

    def _apply_step(self, step: Step, seconds: Seconds = None) -> None:
        self._scheduler.apply_step(step)
        self._statistics.add_step(step, seconds)
        if step.kind == "contest":
            self._contests_at_strength += 1
        elif step.kind == "raise":
            self._contests_at_strength = 0
            if self.sampler.has_streams:
                self._alice.discard_stream()

    def _evaluate_play(self, play: ScheduledPlay, instance: Instance, answer: object) -> Step:
        kind, contest, strength = play
        evaluation = evaluate_answer(self.problem, instance, answer, len(self._summary.members))
        solution, value, forfeit, forfeit_code, member_values = evaluation
        index = alice_solution = rendering = None
        if kind == "contest":
            _, index, alice_solution, alice_value = self._alice.solved.pop(contest)
            rendering = self.problem.render_contest(instance, solution, alice_solution)
        else:
            alice_value = self._scheduler.get_alice_value(kind, contest)
        outcome = "defeat" if value is None else self._scorer.get_outcome(value, alice_value)
        if outcome == "win" and self._summary.alice == "exact":
            raise ProblemError(
                f"Bob's value {value} is better than Alice's {alice_value}, which is declared "
                "optimal; check solve_reference, evaluate_solution and direction"
            )
        self._outcomes.append(TaskOutcome(kind, contest, strength, outcome, forfeit))
        return Step(
            kind, contest, strength, outcome, value, alice_value, solution, alice_solution,
            forfeit, index, forfeit_code, member_values, rendering,
        )  # fmt: skip

    def _keep_instance(self, contest: int, instance: Instance) -> None:
        self._kept_instances[contest] = instance
        if not self._scheduler.may_play_again(contest - 1):  # the latest may have a side play
            self._kept_instances.pop(contest - 1, None)

    def _get_played_instance(self, contest: int) -> Instance:
        if self._keeps_instances:
            return self._kept_instances[contest]
        if contest in self._prefetched:
            return self._prefetched[contest]
        return self.sampler.get_instance(contest, self._scheduler.get_first_strength(contest))

    def _end_on_failure(self, context: str, error: Unsolved | ProblemError) -> None:
        reason = str(error)
        if isinstance(error, ProblemError):
            reason, self._traceback = error.reason, error.traceback[-10_000:]
        self.end_game("undecided", "problem_failed", escape_text(f"{context} ({reason})", 500))
