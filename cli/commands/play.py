"""`monotone play`."""

import dataclasses
import sys
from collections.abc import Callable
from contextlib import ExitStack, nullcontext, redirect_stdout
from functools import partial
from typing import Annotated

from msgspec.structs import replace
from typer import Argument, Exit, Option

from ...core.data_paths import get_default_database_path
from ...core.errors import InputError
from ...core.game_options import DEFAULT_DEADLINE_SECONDS, FileOptions, Options
from ...core.problems.loader import load_problem
from ...core.progress import Progress
from ...core.protocol.messages import Join, TaskBatch, ToClient, Welcome, encode
from ...core.results import Result, build_result
from ...core.transport.broker_address import BrokerAddress, resolve_address
from ...players.bob import log
from ...players.forfeit_logger import log_and_store_forfeit
from ...players.player import Player
from ..options import (
    Broker,
    CredentialsFile,
    Db,
    Jobs,
    ProblemName,
    Strengths,
    parse_strength_list,
    with_game_options,
)
from ..output import EXIT_STATUS, Json, print_json, print_to_stderr
from ..result_formatting import format_result
from ..signals import interrupt_on_signal, run_until_signal
lazy from ...analysis.game_setup import create_local_config
lazy from ...analysis.local_game import play_locally
lazy from ...core.transport.mqtt_connection import BrokerUnavailableError
lazy from ...players.mqtt_player import (
    RefusedError,
    ServerLostError,
    play_online,
    refuse_file_options,
)
lazy from ...players.session_token import SessionTokenFile
lazy from ...server.config import ServerConfig
lazy from ...server.engine.referee import GameUpdate
lazy from ...server.storage.writer import GameWriter


class _GameProgress:
    def __init__(self) -> None:
        self._text = "Starting"

    def record_position(self, game: int, m: int, strength: int, join: Join) -> None:
        setting = join.strengths[strength] if join.strengths else strength
        self._text = f"Game {game}: {m:,} contests, strength {setting:,}"

    def get_text(self) -> str:
        return self._text


@with_game_options()
def run_command(
    options: Options,
    file_options: FileOptions,
    bobs: Annotated[
        list[str],
        Argument(
            metavar="BOB...",
            help="A built-in Bob such as sahni, a .py file, an executable or an installed plug-in. "
            "Several are a team.",
        ),
    ],
    problem_name: ProblemName = None,
    broker: Broker = None,
    credentials: CredentialsFile = None,
    local: Annotated[bool, Option("--local", help="Play in this process, with no server.")] = False,
    strengths: Strengths = None,
    jobs: Jobs = 1,
    games: Annotated[int, Option(min=1, metavar="N", help="Games, each with the next seed.")] = 1,
    debug: Annotated[
        bool, Option("--debug", help="With --local: no deadlines, and breakpoint() works.")
    ] = False,
    deadline: Annotated[
        float | None,
        Option(metavar="SECONDS", help="With --local: Bob's time for each answer.  [default: 10]"),
    ] = None,
    alice_time: Annotated[
        float | None,
        Option(
            metavar="SECONDS",
            help="With --local: the time limit for Alice, and for a problem's code.  [default: 60]",
        ),
    ] = None,
    db: Db = None,
    json: Json = False,
) -> None:
    """Play a Bob until his game has a verdict.

    The exit status is 0 for certified or stopped, 3 for unreachable, 4 for undecided and 5 for
    abandoned. With several games it is 0 once each has a verdict.
    """
    if local and (broker or credentials):
        raise InputError("--local is mutually exclusive with --broker and --credentials")
    if not local and (debug or db or deadline is not None or alice_time is not None):
        raise InputError(
            "--debug, --deadline, --alice-time and --db need --local; a server keeps its own"
        )
    if debug and deadline is not None:
        raise InputError("--debug and --deadline are mutually exclusive")
    settings, progress = parse_strength_list(strengths), _GameProgress()
    problem = load_problem(problem_name, allow_remote=not local)
    play_game: Callable[[Player, Join], Result]
    with ExitStack() as stack:
        log_forfeit: Callable[[str], None] = log.warning
        if local:
            if deadline is None and not debug:
                deadline = DEFAULT_DEADLINE_SECONDS
            config, options = create_local_config(problem, options, file_options, None, deadline)
            if alice_time is not None:
                config = dataclasses.replace(config, alice_seconds=alice_time)
            writer = stack.enter_context(GameWriter(db or get_default_database_path()))
            interrupt_on_signal()
            play_game = partial(_play_local_game, config, writer, progress)
        else:
            refuse_file_options(file_options)
            address = resolve_address(broker, credentials)
            play_game = partial(_play_remote_game, address, progress)
            if credentials:
                log_forfeit = partial(log_and_store_forfeit, address)
        for index in range(games):
            seed = None if options.seed is None else options.seed + index
            with (
                redirect_stdout(sys.stderr),  # what Bob or his strategy prints is not a result
                Player(
                    *(bobs, problem, options.strategy),
                    strengths=settings,
                    jobs=jobs,
                    debug=debug,
                    log_forfeit=log_forfeit,
                ) as player,
                nullcontext() if debug else Progress(progress.get_text),
            ):
                result = play_game(player, player.create_join(replace(options, seed=seed)))
            if json:
                print_json(result)
            else:
                text = format_result(result) if games == 1 else f"Game {result.game}: {result}"
                print(text, flush=True)
    if games == 1:
        raise Exit(EXIT_STATUS[result.verdict or "abandoned"])


def _play_local_game(
    config: ServerConfig, writer: GameWriter, progress: _GameProgress, player: Player, join: Join
) -> Result:
    def observe(update: GameUpdate) -> None:
        summary = update.summary
        progress.record_position(summary.game, summary.state.m, summary.state.strength, join)

    return build_result(play_locally(player, join, config, writer, observe))


def _play_remote_game(
    address: BrokerAddress, progress: _GameProgress, player: Player, join: Join
) -> Result:
    """Returns to the game of a killed run of this command, if Bob is still the same."""
    identity = encode([str(address), address.user, player.runner.fingerprint, join])
    while True:
        with SessionTokenFile(identity) as token_file:
            if token_file.is_resumed and not player.repeats_answers(token_file.read_plays()):
                print_to_stderr(
                    "This command left a game unfinished, but Bob no longer gives the same "
                    "answers. He is another Bob, so a new game begins."
                )
                token_file.delete_files()
                continue
            result, was_dealt = _play_on_line(address, progress, player, join, token_file)
        if was_dealt or not token_file.is_resumed or result.verdict != "abandoned":
            return result
        print_to_stderr(f"Game {result.game} was abandoned meanwhile, so a new one begins.")


def _play_on_line(
    address: BrokerAddress,
    progress: _GameProgress,
    player: Player,
    join: Join,
    token_file: SessionTokenFile,
) -> tuple[Result, bool]:
    """The result, and whether any task was dealt."""
    game_number, was_dealt = 0, False

    def observe(message: ToClient) -> None:
        nonlocal game_number, was_dealt
        if isinstance(message, Welcome):
            if token_file.is_resumed and not game_number:
                print_to_stderr(f"Returning to game {message.game}, which this command left.")
            game_number = message.game
        elif isinstance(message, TaskBatch):
            was_dealt, task = True, message.tasks[0]
            if task.kind == "contest":
                progress.record_position(message.game, task.contest - 1, task.strength, join)

    try:
        result = run_until_signal(play_online(player, join, address, token_file, observe))
    except ServerLostError as error:
        raise ServerLostError(f"{error}; the same command resumes the game") from None
    except BrokerUnavailableError as error:
        if not token_file.is_resumed:
            token_file.delete_files()
        advice = "Start one with `monotone serve`, or play without one by adding --local"
        if address.user:
            advice = "Ask whoever runs the tournament; --local lets you practise"
        raise BrokerUnavailableError(f"{error}. {advice}.") from None
    except BaseException as error:
        if game_number and isinstance(error, RefusedError):
            raise  # the game stays in play, and the token lets the same command resume it
        token_file.delete_files()
        if game_number:
            print_to_stderr(f"Left game {game_number}, which abandons it.")
        raise
    token_file.delete_files()
    return result, was_dealt
