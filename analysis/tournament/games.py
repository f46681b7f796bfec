"""Plays the attempts of one submission. It writes no file, so it can run on another machine."""

import math
from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from ...core.clock import get_active_time
from ...core.errors import MonotoneError
from ...core.formatting import escape_text
from ...core.game_options import Options
from ...core.protocol.messages import Answers, Reply, Request
from ...core.records import GameFlag
from ...core.scoring import Value
from ...players.player import Player
from ...server.config import ServerConfig
from ...server.engine.referee import GameUpdate
from ..local_game import play_locally
from .submissions import Submission
from .supervisor import BobSupervisor, Confinement, create_supervisor


class SubmissionResult(NamedTuple):
    games: list[GameUpdate]
    """Each has a whole game."""
    failure: str
    """Why he could not begin an attempt."""
    log: str


class SupervisedPlayer(Player):
    """`strengths` applies to an executable, which cannot declare its own."""

    def __init__(
        self,
        supervisor: BobSupervisor,
        config: ServerConfig,
        strengths: tuple[Value, ...] | None,
        log_forfeit: Callable[[str], None] = lambda text: None,
        used_seconds: float = 0,
    ) -> None:
        path, start_time = supervisor.entry_path, get_active_time()
        super().__init__(
            path,
            config.problems[0],
            strengths=None if path.suffix == ".py" else strengths,
            supervisor=supervisor,
            log_forfeit=log_forfeit,
        )
        self._supervisor = supervisor
        self.used_seconds = used_seconds + get_active_time() - start_time

    def answer_request(self, request: Request, max_seconds: float = math.inf) -> Reply:
        self._supervisor.check_total_time(self.used_seconds)
        start_time = get_active_time()
        reply = super().answer_request(request, max_seconds)
        self.used_seconds += get_active_time() - start_time
        # Without a pause, the next call restarts his process, so that counts as his time.
        return replace(reply, pause=False) if isinstance(reply, Answers) else reply


def play_submission(
    config: ServerConfig,
    confinement: Confinement,
    strengths: tuple[Value, ...] | None,
    submission: Submission,
) -> SubmissionResult:
    """Plays until he is certified, or has no attempt or no time left."""
    assert config.tournament
    config.problems[0].warm_up()  # a sandboxed Bob could not store compiled kernels
    games: list[GameUpdate] = []
    messages: list[str] = []
    failure, used_seconds = "", 0.0
    with create_supervisor(submission, confinement) as supervisor:
        try:
            for attempt in range(1, config.tournament.attempts + 1):
                log = messages.append
                with SupervisedPlayer(supervisor, config, strengths, log, used_seconds) as player:
                    games.append(_play_attempt(player, submission.name, config, attempt, log))
                used_seconds = player.used_seconds
                is_out_of_time = used_seconds > confinement.limits.total_seconds
                if games[-1].summary.verdict == "certified" or is_out_of_time:
                    break
        except MonotoneError as error:
            messages.append(str(error))
            failure = summarize_error(supervisor.remove_directory(str(error)))
    entry = submission.files[submission.entry]
    # An executable has no worker to report his calls, so a mention of this package must do.
    is_suspect = not submission.entry.endswith(".py") and b"monotone_games" in entry
    for index, game in enumerate(games):
        flags: list[GameFlag] = []
        if supervisor.has_called_built_in_solver or is_suspect:
            flags.append("built_in_solver")
        if game.summary.verdict == "certified":
            flags.append("not_timed")
        reason = supervisor.remove_directory(game.summary.reason)
        summary = replace(game.summary, timing=None, flags=tuple(flags), reason=reason)
        games[index] = game._replace(summary=summary)
    if output := supervisor.get_output():
        messages.append(f"Output:\n{output.rstrip()}")
    log_text = supervisor.remove_directory("".join(f"{message}\n" for message in messages))
    return SubmissionResult(games, failure, log_text)


def summarize_error(message: str) -> str:
    return escape_text(message.strip().rpartition("\n")[2])


def _play_attempt(
    player: Player, name: str, config: ServerConfig, attempt: int, log: Callable[[str], None]
) -> GameUpdate:
    join = replace(player.create_join(Options()), name=name, batch_size=1)
    updates: list[GameUpdate] = []
    try:
        summary = play_locally(
            player, join, config, None, updates.append, attempt=attempt, compute_risks=False
        )
    except MonotoneError as error:  # his strategy or a restart failed, or his time ran out
        if not updates:
            raise
        log(str(error))
        summary = replace(updates[-1].summary, end_code="left", reason=summarize_error(str(error)))
    return GameUpdate(
        summary,
        0,
        [step for update in updates for step in update.steps],
        [event for update in updates for event in update.events],
        {number: instance for update in updates for number, instance in update.instances.items()},
    )
