"""Writes a tournament's gradebook, leaderboard and feedback pages."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from ..core.formatting import format_table
from ..server.storage.reader import GameReader
from ..server.tournament import directory as layout
from ..server.tournament.feedback import render_feedback
from ..server.tournament.gradebook import (
    compute_grades,
    format_gap,
    format_interval,
    format_milliseconds,
    write_csv,
)
from ..server.tournament.pages import PAGE_PREFIX, render_leaderboard
from .output import open_output

_CSV_PREFIX = "rank,user,name,verdict,attempts,ms_per_contest,"


class TournamentResults:
    def __init__(self, directory: Path) -> None:
        self._directory, self._settings = directory, layout.read_settings(directory)
        with self._open_record() as reader:
            self._games = list(reader.read_summaries()) if reader else []
        failures = layout.read_failures(directory)
        self.grades = compute_grades(self._settings.students, self._games, failures)

    def format_ranking(self) -> str:
        header = "rank", "bob", "verdict", "ms per contest", "95% interval", "overall gap", "flags"
        rows = [
            (
                *(grade.rank or "", grade.name, grade.verdict),
                *(format_milliseconds(grade.ms_per_contest), format_interval(grade)),
                *(format_gap(grade.mean_gap), grade.flags),
            )
            for grade in self.grades
        ]
        return format_table([header, *rows], left=(1, 2, 6))

    def write_gradebook(self, path: Path) -> None:
        if path.suffix.lower() in (".html", ".htm"):
            write_page(path, render_leaderboard(self._settings.name, self.grades, self._games))
            return
        # The byte order mark is how a spreadsheet knows that the names are UTF-8.
        with open_output(path, (_CSV_PREFIX,), "utf-8-sig") as file:
            write_csv(self.grades, file)

    def write_feedback_pages(self, output_directory: Path) -> None:
        output_directory.mkdir(parents=True, exist_ok=True)
        with self._open_record() as reader:
            for grade in self.grades:
                log = layout.read_log(self._directory, grade.user)
                page = render_feedback(reader, grade, self._games, log)
                write_page(output_directory / f"{grade.user}.html", page)

    def _open_record(self) -> AbstractContextManager[GameReader | None]:
        path = layout.get_database_path(self._directory)
        return GameReader(path) if path.exists() else nullcontext()


def write_page(path: Path, page: str) -> None:
    # Release 0.1 wrote CSV into a file named .html.
    with open_output(path, (PAGE_PREFIX, _CSV_PREFIX)) as file:
        file.write(page)
