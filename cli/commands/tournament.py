"""`monotone tournament`."""

import shlex
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from ...core.errors import InputError
from ...core.formatting import format_count
from ...core.game_options import DEFAULT_DEADLINE_SECONDS, FileOptions, Options
from ...core.transport.broker_address import resolve_address
from ...server.config import WATCHER, ServerConfig
from ...server.storage.writer import GameWriter
from ...server.tournament import directory as layout
from ...server.tournament.feedback import add_log
from ...server.tournament.gradebook import write_csv
from ...server.tournament.roster import REFEREE, read_roster
from .. import tournament_run
from ..options import (
    CredentialsFile,
    Deadline,
    MemoryBudget,
    ProblemName,
    RecordBudget,
    with_game_options,
)
from ..output import Json, print_json
from ..signals import run_until_signal
from ..tournament_results import TournamentResults, write_page
from ..tournament_run import Attempts, OutputDirectory, TournamentDirectory
lazy from ...analysis.tournament.configuration import build_config, prepare_settings
lazy from ...core.transport.mqtt_connection import BrokerUnavailableError
lazy from ...core.transport.query_client import connect_query_client
lazy from ...players.forfeit_logger import get_forfeit_log_path
lazy from .serve import run_until_stopped

app = Typer(help="Set up, run and grade a tournament for a class.")
app.command("run")(tournament_run.run_tournament)
app.command("add")(tournament_run.add_submissions)


@app.command()
@with_game_options("stop", "evidence", "seed")
def init(
    options: Options,
    file_options: FileOptions,
    roster: Annotated[Path, Argument(metavar="ROSTER.csv", help="With a `name` or `id` column.")],
    out: OutputDirectory = Path("tournament"),
    problem_name: ProblemName = None,
    host: Annotated[
        str, Option(metavar="NAME", help="This machine as students reach it.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=1, max=65535, metavar="N")] = 8883,
    attempts: Attempts = 3,
    deadline: Deadline = DEFAULT_DEADLINE_SECONDS,
) -> None:
    """Write a Mosquitto configuration and each student's credentials.

    The roster is a CSV file in UTF-8, which may be compressed as .gz, or an .xlsx workbook. Its
    header names a column `name`, or `first name` and `last name`. User names come from a column
    `username`, `id` or `email` if there is one. Other columns, a title and totals are ignored.
    """
    layout.validate_host(host)
    terms = attempts, options, file_options, deadline, problem_name
    settings = prepare_settings(layout.create_settings(out, read_roster(roster), *terms))
    layout.create_directory(out, settings)
    layout.write_broker_files(out, settings, host, port)
    problem_option = ""
    if problem_name:
        problem_option = f" --problem {shlex.quote(build_config(settings).problems[0].name)}"
    print(
        f"Wrote {out} for {format_count(len(settings.students), 'student')}. "
        f"Start these, each in a terminal of its own:\n\n{_format_start_commands(out)}\n\n"
        f"Give each student their own file from {out / 'credentials'}. They play with\n\n"
        f"    monotone play BOB.py{problem_option} --credentials FILE"
    )
    if host in ("127.0.0.1", "localhost"):
        print("\nOnly this machine can connect. For others, set it up with --host NAME.")


@app.command()
def serve(
    directory: TournamentDirectory,
    memory_gib: MemoryBudget = ServerConfig.memory_gib,
    record_gib: RecordBudget = ServerConfig.record_gib,
) -> None:
    """Referee the tournament, on the Mosquitto that `init` configured."""
    if layout.is_local_run(directory):
        raise InputError(
            f"{directory} is from `tournament run` and has no broker; "
            f"see its games with `{_format_playback_command(directory)}`"
        )
    config = build_config(layout.read_settings(directory))
    config = replace(config, memory_gib=memory_gib, record_gib=record_gib)
    address = resolve_address(credentials=layout.get_credentials_path(directory, REFEREE))
    try:
        run_until_stopped(config, layout.get_database_path(directory), address)
    except BrokerUnavailableError as error:
        command = _format_broker_command(directory)
        raise BrokerUnavailableError(f"{error}. Start it with `{command}`.") from None


@app.command()
def close(directory: TournamentDirectory) -> None:
    """End the tournament, and make its seeds and instances public. Stop its server first."""
    settings = layout.read_settings(directory)
    with GameWriter(layout.get_database_path(directory)) as writer, writer.acquire_server_lock():
        writer.close_tournament(settings.name)
    print(
        f"{settings.name} is closed. Play back its games with\n\n"
        f"    {_format_playback_command(directory)}"
    )
    if not layout.is_local_run(directory):
        print(
            "\nWatching and feedback with credentials need the broker and the server, which now "
            f"accepts no game:\n\n{_format_start_commands(directory)}"
        )


@app.command()
def gradebook(
    directory: TournamentDirectory,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="A CSV file, or an .html page.  [default: standard output]"),
    ] = None,
    json: Json = False,
) -> None:
    """Write a row for each student, in order of rank."""
    results = TournamentResults(directory)
    if out:
        results.write_gradebook(out)
    if json:
        for grade in results.grades:
            print_json(grade._asdict())
    elif not out:
        write_csv(results.grades, sys.stdout)


@app.command()
def feedback(
    directory: Annotated[
        Path | None, Argument(metavar="[DIRECTORY]", help="The tournament's directory.")
    ] = None,
    credentials: CredentialsFile = None,
    out: Annotated[
        Path | None,
        Option(metavar="PATH", help="[default: DIRECTORY/feedback, or feedback.html]"),
    ] = None,
) -> None:
    """Write a feedback page for each student, or with --credentials fetch your own."""
    if bool(directory) == bool(credentials):
        raise InputError("give either a tournament's DIRECTORY or --credentials FILE")
    if directory:
        results, out = TournamentResults(directory), out or directory / "feedback"
        results.write_feedback_pages(out)
        print(f"Wrote {format_count(len(results.grades), 'page')} to {out}.")
        return
    address, out = resolve_address(credentials=credentials), out or Path("feedback.html")

    async def fetch_page() -> str:
        async with connect_query_client(address, timeout_seconds=15) as client:
            return (await client.fetch_feedback()).html

    try:
        page = run_until_signal(fetch_page())
    except BrokerUnavailableError as error:
        raise BrokerUnavailableError(
            f"{error}. The lecturer must run Mosquitto and `monotone tournament serve`."
        ) from None
    log_path = get_forfeit_log_path(address)
    log = log_path.read_text(encoding="utf-8", errors="replace") if log_path.exists() else ""
    write_page(out, add_log(page, log))
    print(f"Wrote {out}.")


def _format_broker_command(directory: Path) -> str:
    return shlex.join(["mosquitto", "-c", str(directory.resolve() / "mosquitto.conf")])


def _format_playback_command(directory: Path) -> str:
    return f"monotone watch --db {shlex.quote(str(layout.get_database_path(directory)))}"


def _format_start_commands(directory: Path) -> str:
    credentials_path = layout.get_credentials_path(directory, WATCHER)
    return (
        f"    {_format_broker_command(directory)}\n"
        f"    monotone tournament serve {shlex.quote(str(directory))}\n"
        f"    monotone watch --credentials {shlex.quote(str(credentials_path))}"
    )
