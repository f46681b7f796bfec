"""Plays a game in this process, with the server's own referee and no broker."""

import time
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ..core.clock import get_active_time
from ..core.game_history import GameHistory
from ..core.game_options import DEFAULT_DEADLINE_SECONDS, parse_options
from ..core.problems.loader import ProblemSpec, load_problem
from ..core.protocol.messages import Answers, Join
from ..core.records import EventPage, Step, Summary
from ..core.results import Result, build_result
from ..players.player import Player
from ..players.strategy_loader import StrategySpec
from ..server.config import InstancesSpec, ServerConfig
from ..server.engine.game_factory import create_game, create_referee, make_solver_clock
from ..server.engine.pool_risk import compute_pool_risks
from ..server.engine.referee import BatchLimits, GameUpdate, Referee
from ..server.storage.writer import INTERRUPTED_REASON, GameWriter
from .game_setup import create_local_config

_WRITE_INTERVAL_SECONDS = 0.1


def play(bob: object, **options: Any) -> Result:
    """Plays one game. The options are those of `monotone play`, and of `play_with_history`."""
    return build_result(play_with_history(bob, **options).summary)


def play_with_history(
    bob: object,
    *,
    problem: ProblemSpec = None,
    strategy: StrategySpec | None = None,
    strengths: Iterable[float] | None = None,
    jobs: int = 1,
    instances: InstancesSpec = None,
    deadline: float | None = DEFAULT_DEADLINE_SECONDS,
    db: str | Path | None = None,
    on_step: Callable[[Step], None] = lambda step: None,
    **options: Any,
) -> GameHistory:
    """Plays one game. It is recorded only if `db` names a file.

    With no `deadline`, even a Bob in a file runs in this process, where a debugger can reach him.
    """
    problem = load_problem(problem)
    config, join_options = create_local_config(
        problem, *parse_options(options), instances, deadline
    )
    events = []

    def observe(update: GameUpdate) -> None:
        events.extend(update.events)
        for step in update.steps:
            on_step(step)

    debug = deadline is None
    with (
        Player(bob, problem, strategy, strengths=strengths, jobs=jobs, debug=debug) as player,
        GameWriter(db) if db else nullcontext() as writer,
    ):
        summary = play_locally(player, player.create_join(join_options), config, writer, observe)
    history = GameHistory(summary)
    history.add_page(EventPage(summary, events, more=False))
    return history


def play_locally(
    player: Player,
    join: Join,
    config: ServerConfig,
    writer: GameWriter | None,
    observe: Callable[[GameUpdate], None] = lambda update: None,
    *,
    attempt: int = 1,
    compute_risks: bool = True,
) -> Summary:
    """The sizes of batches depend on the transcript alone, never on timing, so that a Bob with a
    seeded generator of his own gets the same sequence of calls in every run."""
    game, source = create_game(config, join, attempt)
    player.problem.warm_up()
    player.runner.prepare_solver()
    if writer:
        game = writer.add_game(game, source, join.batch_size)
    referee = create_referee(config, game, source, BatchLimits(player.jobs, join.batch_size))

    def publish_update() -> None:
        update = referee.flush_updates()
        if writer:
            writer.write_update(update)
        observe(update)

    try:
        _run_turns(player, referee, config, publish_update)
    except BaseException:
        if not referee.is_over:
            referee.end_game("abandoned", "interrupted", INTERRUPTED_REASON)
        raise
    finally:
        publish_update()
    clock = make_solver_clock(referee.is_blocking)
    pool_risks = compute_pool_risks(game, referee, clock) if compute_risks else None
    if pool_risks and writer:
        writer.write_pool_risks(game.game, pool_risks)
    return replace(referee.get_summary(), risks=pool_risks.risks if pool_risks else None)


def _run_turns(
    player: Player, referee: Referee, config: ServerConfig, publish_update: Callable[[], None]
) -> None:
    last_write_time = time.monotonic()
    referee.prepare_full_request()
    while not referee.is_over:
        request, start_time = referee.create_request(config.deadline), get_active_time()
        reply = player.answer_request(request)
        referee.apply_reply(reply, get_active_time() - start_time)
        if isinstance(reply, Answers) and reply.pause:
            player.runner.prepare_solver()
        if time.monotonic() - last_write_time > _WRITE_INTERVAL_SECONDS:
            publish_update()
            last_write_time = time.monotonic()
        referee.prepare_full_request()
    player.record_outcomes(referee.pop_outcomes())
