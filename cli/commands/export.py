"""`monotone export`."""

import csv
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any, Literal, TextIO

import msgspec
from typer import Argument, Option

from ...core.data_paths import get_default_database_path
from ...core.errors import InputError
from ...core.formatting import escape_csv_cell, format_count
from ...core.problems.loader import get_problem_codec
from ...core.records import Step, Summary
from ...core.results import StrengthResult, build_result
from ...core.scoring import Scorer
from ...server.engine.referee import get_instance_number
from ...server.storage.reader import GameReader
from ..options import Db
from ..output import open_output, print_to_stderr

_STEP_COLUMNS = (
    *("kind", "contest", "strength", "outcome", "value", "alice_value", "items", "alice_items"),
    *("forfeit", "place", "setting", "gap"),
)
_EXPORT_PREFIXES = "kind,contest,strength,", '{"kind":', "strength,setting,", '{"strength":'


def run_command(
    game: Annotated[int, Argument(metavar="GAME", help="Its number in `monotone history`.")],
    db: Db = None,
    file_format: Annotated[
        Literal["csv", "jsonl"] | None,
        Option("--format", help="[default: by the suffix of --out, else csv]"),
    ] = None,
    out: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Replaces an earlier export, but no other file.  [default: standard output]",
        ),
    ] = None,
    by_strength: Annotated[
        bool, Option("--by-strength", help="A row for each strength, with its gap and time.")
    ] = False,
    lost: Annotated[
        Path | None,
        Option(metavar="DIRECTORY", help="Write each instance that Bob lost as a file there."),
    ] = None,
    json: Annotated[bool, Option("--json", help="The same as --format jsonl.")] = False,
) -> None:
    """Write a game's transcript: a row for each play and for each decision to raise or stay.

    `kind` is contest, replay, audit or side for a play, and raise or stay for a decision. `items`
    is the solution, and `place` is the instance's index in its file or pool. The values of a
    knapsack with decimals are integers, scaled by a power of ten.
    """
    if lost and (out or by_strength or json or file_format):
        raise InputError("--lost is mutually exclusive with the options for a table")
    if out and out.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise InputError(f"export writes CSV or JSON Lines, not {out.suffix}; name the file .csv")
    if not file_format and out and out.suffix in (".jsonl", ".json"):
        file_format = "jsonl"
    with GameReader(db or get_default_database_path()) as reader:
        summary = reader.read_summary(game)
        if lost:
            _write_lost_instances(reader, summary, lost)
            return
        columns: tuple[str, ...] = _STEP_COLUMNS
        rows: Iterable[dict[str, Any]] = _build_step_rows(reader.read_steps(game), summary)
        if by_strength:
            columns = StrengthResult.__struct_fields__
            rows = msgspec.to_builtins(build_result(summary).by_strength)
        with open_output(out, _EXPORT_PREFIXES) if out else nullcontext(sys.stdout) as file:
            if json or file_format == "jsonl":
                file.writelines(msgspec.json.encode(row).decode() + "\n" for row in rows)
            else:
                _write_csv(columns, rows, file)


def _build_step_rows(steps: Iterable[Step], game: Summary) -> Iterator[dict[str, Any]]:
    scorer = Scorer(game.direction)
    for step in steps:
        gap = None if step.alice_value is None else scorer.compute_gap(step.value, step.alice_value)
        yield msgspec.to_builtins(step) | {"setting": game.get_setting(step.strength), "gap": gap}


def _write_csv(columns: tuple[str, ...], rows: Iterable[dict[str, Any]], file: TextIO) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([_format_cell(row[column]) for column in columns] for row in rows)


def _format_cell(value: object) -> object:
    if isinstance(value, list) and all(type(item) is int and item >= 0 for item in value):
        return " ".join(map(str, value))
    if isinstance(value, list | dict):
        return msgspec.json.encode(value).decode()
    return escape_csv_cell(value) if isinstance(value, str) else value


def _write_lost_instances(reader: GameReader, game: Summary, directory: Path) -> None:
    """One file for each instance that was lost in a contest, named after the contest."""
    if reader.has_secret_instances(game.game):
        raise InputError("instances stay secret until the tournament is closed")
    if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        raise InputError(f"{directory} exists already and was left as it is; choose another")
    defeats: dict[int, Step] = {}
    for step in reader.read_steps(game.game):
        if step.kind == "contest" and step.outcome == "defeat":
            defeats.setdefault(get_instance_number(step), step)  # a pool repeats its instances
    problem, width = get_problem_codec(game.problem), len(str(game.state.m))
    directory.mkdir(parents=True, exist_ok=True)
    for step in defeats.values():
        suffix, text = problem.format_instance_file(reader.read_instance(game, step))
        name = f"contest-{step.contest:0{width}}-strength-{game.get_setting(step.strength)}{suffix}"
        (directory / name).write_text(text, encoding="utf-8")
    print_to_stderr(f"Wrote {format_count(len(defeats), 'instance')} to {directory}.")
