"""Hosts one game: connects its referee, its remote Bob and the record."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial

from msgspec.structs import replace

from ..core.errors import InputError
from ..core.protocol.messages import GameOver, Join, Notice, Reply, Request, TaskOutcome, Welcome
from ..core.records import Summary
from ..core.result_formatting import format_verdict
from ..core.results import build_result
from .budgets import RecordBudget
from .config import ServerConfig
from .engine.game_factory import create_game, create_referee, make_solver_clock
from .engine.pool_risk import compute_pool_risks
from .engine.referee import BatchLimits, Referee
from .executors import Executors
from .fair_scheduler import Usage
from .player_link import PlayerDisconnectedError, PlayerLink
from .storage.writer import GameWriter, SessionKey
from .task_governor import TaskCancelledError, TaskGovernor

_INITIAL_BATCH_SIZE = 16
_POOL_RISK_WAIT_SECONDS = 2.0
_SEND_SECONDS = 0.001
"""For the event loop to write a request, before Alice's thread competes with it for the GIL."""

log = logging.getLogger("monotone_games.server")


class GameSession:
    def __init__(
        self,
        config: ServerConfig,
        writer: GameWriter,
        executors: Executors,
        key: SessionKey,
        link: PlayerLink,
        usage: Usage,
    ) -> None:
        self._config, self._writer, self._executors = config, writer, executors
        self._key, self.link, self._usage = key, link, usage
        self._run_short_task = partial(executors.engine.submit_task, usage)
        self._record_budget = RecordBudget(config, writer.get_size)
        self._written_bytes = 0
        self._reported_waits: set[str] = set()

    async def run(self, join: Join | None) -> None:
        """Plays to the verdict. Without a `join` it resumes a stored game and waits for its Bob."""
        link = self.link
        link.is_present = link.is_present or join is not None
        with ExitStack() as reservations:
            game, referee = await self._run_short_task(self._open_game, join, reservations)
            link.welcome = Welcome(
                game.game, game.terms, game.instances, game.alice, game.tolerance or None
            )
            link.send_message(link.welcome)
            if referee:
                await self._host_game(game, referee, is_resumed=join is None)
        await self._announce_result(game, referee.pop_outcomes() if referee else [])

    def _open_game(
        self, join: Join | None, reservations: ExitStack
    ) -> tuple[Summary, Referee | None]:
        """Finds this line's game or starts one. The referee is None if the game is over."""
        config, writer, user = self._config, self._writer, self._key[0]
        if stored := writer.find_game(self._key):
            game, max_batch_size = stored
            if game.verdict:
                return game, None
            source = writer.read_source(game, config.get_problem(game.problem))
        elif join is None or join.game is not None:
            raise InputError("this server has no record of the game; was it given another --db?")
        else:
            attempt, max_batch_size = 1, join.batch_size
            if tournament := config.tournament:
                if writer.is_closed(tournament.name):
                    raise InputError("the tournament is closed")
                attempt += writer.count_attempts(tournament.name, user)
                join = replace(join, name=user)  # the broker authenticates the user, not the name
            game, source = create_game(config, join, attempt)
            self._record_budget.validate_join()
        memory = self._executors.game_memory
        batch_size = reservations.enter_context(memory.reserve_game(game, source, max_batch_size))
        if not stored:  # only now, so that a refusal costs no attempt
            game = writer.add_game(game, source, max_batch_size, self._key)
            log.info("Game %d, %s: begins on %s.", game.game, game.bob, game.instances)
        limits = BatchLimits(_INITIAL_BATCH_SIZE, batch_size)
        return game, create_referee(config, game, source, limits)

    async def _host_game(self, game: Summary, referee: Referee, is_resumed: bool) -> None:
        executors, self._game = self._executors, game
        if game.state.m:
            read_instance = partial(self._writer.read_instance, game)
            steps = self._writer.read_steps(game.game)
            governor = self._create_governor(uses_workers=False)
            await executors.run_long_task(governor, referee.restore_steps, steps, read_instance)
        risk_governor, pool_risks = self._create_governor(referee.is_blocking), None
        if game.pool and not game.risks:
            pool_risks = executors.run_long_task(risk_governor, self._store_pool_risks, referee)
            pool_risks.add_done_callback(_check_pool_risks)
        try:
            await self._play_turns(referee, is_resumed)
        except PlayerDisconnectedError as error:
            risk_governor.cancel_task()
            if not referee.is_over:
                referee.end_game("abandoned", error.code, str(error))
        update = referee.flush_updates()
        summary = update.summary
        if game.tournament:  # students can read the record's summaries
            update = update._replace(summary=replace(summary, traceback=""))
        await self._run_short_task(self._writer.write_update, update)
        if pool_risks:
            await asyncio.wait([pool_risks], timeout=_POOL_RISK_WAIT_SECONDS)
            risk_governor.set_background(True)
        details = f"{format_verdict(summary)}\n{summary.traceback}".rstrip()
        log.info("Game %d, %s: %s", game.game, game.bob, details)

    def _store_pool_risks(self, referee: Referee) -> None:
        clock = make_solver_clock(referee.is_blocking)
        if pool_risks := compute_pool_risks(self._game, referee, clock):
            self._writer.write_pool_risks(self._game.game, pool_risks)

    async def _announce_result(self, game: Summary, outcomes: list[TaskOutcome]) -> None:
        # From the record, which knows whether the seed is still a secret.
        summary = await self._run_short_task(self._writer.read_summary, game.game)
        self.link.send_message(GameOver(build_result(summary), outcomes))

    async def _play_turns(self, referee: Referee, is_resumed: bool) -> None:
        reply, wait_seconds = None, None
        while not referee.is_over:
            advance = partial(self._advance_game, referee, reply, wait_seconds)
            if referee.is_blocking:
                request = await self._run_long_task(referee, advance)
            else:
                request = await self._run_short_task(advance)
            reply = None
            if referee.is_over:
                break
            if not self._record_budget.has_space(self._written_bytes):
                await self._wait_for_record_space()
            elif request:
                reply, wait_seconds = await self._request_reply(referee, request)
                if is_resumed:  # he may have solved it before the restart
                    wait_seconds, is_resumed = None, False
            else:
                await self._run_long_task(referee, referee.wait_for_alice)

    async def _request_reply(
        self, referee: Referee, request: Request
    ) -> tuple[Reply, float | None]:
        """Prepares the next batch while Bob works. One user's short tasks run in order."""
        if referee.is_blocking:
            return await self.link.request_reply(request)
        timer = asyncio.get_running_loop().call_later(
            _SEND_SECONDS, self._run_short_task, referee.prepare_next_batch
        )
        try:
            return await self.link.request_reply(request)
        finally:
            timer.cancel()

    def _advance_game(
        self, referee: Referee, reply: Reply | None, wait_seconds: float | None
    ) -> Request | None:
        """Applies and stores a reply. Returns the next request, unless Alice needs more time."""
        if reply:
            referee.apply_reply(reply, wait_seconds)
            if referee.is_over:
                return None
            self._written_bytes += self._writer.write_update(referee.flush_updates())
        is_ready = referee.prepare_request() and not referee.is_over
        return referee.create_request(self._config.deadline) if is_ready else None

    async def _run_long_task[T](self, referee: Referee, task: Callable[[], T]) -> T:
        """Cancels the task if Bob leaves or times out."""
        governor = self._create_governor(referee.is_blocking)
        future = self._executors.run_long_task(governor, task)
        try:
            await self.link.wait_for_future(future, governor.set_background)
        except PlayerDisconnectedError:
            governor.cancel_task()
            with suppress(TaskCancelledError):
                await future  # until then, its thread owns the referee
            raise
        finally:
            future.cancel()  # if the server is stopping, nothing will read its result
        return future.result()

    async def _wait_for_record_space(self) -> None:
        """The record never shrinks, so only Bob's departure or a restart ends this wait."""
        self._report_wait(f"the game waits for space: {self._record_budget.format_shortage()}")
        never = asyncio.get_running_loop().create_future()
        await self.link.wait_for_future(never, lambda is_silent: None)

    def _create_governor(self, uses_workers: bool) -> TaskGovernor:
        reason = "Alice waits for memory that other games use; the game continues when it is free"
        report = partial(asyncio.get_running_loop().call_soon_threadsafe, self._report_wait, reason)
        return self._executors.create_governor(self._usage, uses_workers, report)

    def _report_wait(self, reason: str) -> None:
        if reason not in self._reported_waits:
            self._reported_waits.add(reason)
            log.warning("Game %d, %s: %s.", self._game.game, self._game.bob, reason)
            self.link.send_message(Notice(reason))


def _check_pool_risks(future: asyncio.Future[None]) -> None:
    with suppress(TaskCancelledError, asyncio.CancelledError):
        future.result()
