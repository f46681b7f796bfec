"""`monotone report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ...core.data_paths import get_default_database_path
from ...core.formatting import escape_text
from ..options import Db
from ..output import Json, open_output, print_json
lazy from ...analysis.report.html_report import render_report
lazy from ...server.storage.reader import GameReader


def run_command(
    game: Annotated[int, Argument(metavar="GAME", help="Its number in `monotone history`.")],
    db: Db = None,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="The file or its directory.  [default: game-GAME.html]"),
    ] = None,
    json: Json = False,
) -> None:
    """Write a stored game as one HTML page: its charts, verdict and assumptions, and the command
    that reproduces it."""
    output_path = out or Path()
    if output_path.is_dir():
        output_path /= f"game-{game}.html"
    with GameReader(db or get_default_database_path()) as reader:
        history = reader.read_history(game)
    html = render_report(history)
    output_path.parent.mkdir(parents=True, exist_ok=True)
    with open_output(output_path, prefixes=(html[: html.index("<title>")],)) as file:
        file.write(html)
    if json:
        print_json({"game": game, "file": str(output_path)})
    else:
        print(f"Wrote {escape_text(str(output_path))}")
