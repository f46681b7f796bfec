"""`monotone serve`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from ...analysis.game_setup import create_config
from ...core.data_paths import get_default_database_path
from ...core.errors import InputError
from ...core.game_options import DEFAULT_DEADLINE_SECONDS, DEFAULT_PROBLEM, FileOptions, Options
from ...core.problems.loader import load_served_problems
from ...core.strategies import get_strategy
from ...core.transport.broker_address import DEFAULT_BROKER, BrokerAddress, resolve_address
from ...server.config import ServerConfig
from ...server.lifecycle import run_server
from ..options import (
    CredentialsFile,
    Db,
    Deadline,
    MemoryBudget,
    ProblemName,
    RecordBudget,
    with_game_options,
)
from ..signals import configure_game_logging, run_until_signal


@with_game_options()
def run_command(
    options: Options,
    file_options: FileOptions,
    problem_name: ProblemName = None,
    port: Annotated[
        int | None,
        Option(min=0, max=65535, help="The embedded broker's port, or 0 for any.  [default: 1883]"),
    ] = None,
    broker: Annotated[
        str | None, Option(metavar="URL", help="Use this broker instead of the embedded one.")
    ] = None,
    credentials: CredentialsFile = None,
    db: Db = None,
    deadline: Deadline = DEFAULT_DEADLINE_SECONDS,
    idle_timeout_seconds: Annotated[
        float,
        Option("--patience", metavar="SECONDS", help="How long a game waits for a silent Bob."),
    ] = ServerConfig.idle_timeout_seconds,
    alice_time: Annotated[
        float, Option(metavar="SECONDS", help="The time limit for Alice, and for a problem's code.")
    ] = ServerConfig.alice_seconds,
    memory_gib: MemoryBudget = ServerConfig.memory_gib,
    record_gib: RecordBudget = ServerConfig.record_gib,
    reveal: Annotated[
        bool, Option("--reveal", help="Show watchers the contests of games still in play.")
    ] = False,
) -> None:
    """Draw instances, play Alice and referee for any Bob who connects, and record every game.

    The game options are the defaults for what a Bob leaves unset. --problem names the one problem
    to serve; without it, every built-in problem is served.
    """
    if port is not None and (broker or credentials):
        raise InputError("--port is mutually exclusive with --broker and --credentials")
    if options.strategy:
        get_strategy(options.strategy)
    config = create_config(
        *(load_served_problems(problem_name), options, file_options),
        deadline=deadline,
        idle_timeout_seconds=idle_timeout_seconds,
        alice_seconds=alice_time,
        memory_gib=memory_gib,
        record_gib=record_gib,
        reveal=reveal,
    )
    embedded_port = 1883 if port is None else port
    address = resolve_address(broker, credentials) if broker or credentials else embedded_port
    run_until_stopped(config, db or get_default_database_path(), address)


def run_until_stopped(config: ServerConfig, db: Path, broker: BrokerAddress | int) -> None:
    problem = config.problems[0]
    bob = next(iter(problem.info.solvers), "BOB") if problem.info.is_built_in else "BOB"
    if problem.name != DEFAULT_PROBLEM:
        bob += f" --problem {problem.name}"

    async def serve_until_failure() -> None:
        async with run_server(config, db, broker) as server:
            print(f"Serving at {server.address}, recording in {db}.")
            suffix = "" if str(server.address) == DEFAULT_BROKER else f" --broker {server.address}"
            if server.address.user:
                suffix = " --credentials FILE"
            print(f"Try `monotone play {bob}{suffix}` and `monotone watch{suffix}`.", flush=True)
            await server.failure

    configure_game_logging()
    problem.warm_up()  # here, where Ctrl-C can interrupt a compilation
    run_until_signal(serve_until_failure(), until_stopped=True)
