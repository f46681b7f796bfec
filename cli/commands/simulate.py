"""`monotone simulate`."""

import re
import sys
from contextlib import redirect_stdout
from functools import partial
from textwrap import indent
from typing import Annotated, Any

import msgspec
from typer import Option

from ...analysis.executors import connect_dask, create_process_pool
from ...analysis.simulation import simulate
from ...analysis.simulation.summary import Risk, Study
from ...core.errors import InputError
from ...core.formatting import escape_text, format_count, format_percent, format_table
from ...core.game_options import FileOptions, Options
from ..options import ProblemName, Strengths, parse_strength_list, with_game_options
from ..output import Json, print_json
from .reproduce import Workers, show_progress
lazy from ...analysis.real_games import simulate_real

_BAR_WIDTH = 30
_REAL_GAME_OPTIONS = (
    *("bob", "problem", "strengths", "alice", "instances", "pool", "tolerance"),
    *FileOptions.__struct_fields__,
)


@with_game_options("seed")
def run_command(
    options: Options,
    file_options: FileOptions,
    risks: Annotated[
        str | None,
        Option(metavar="R0,R1,…", help="Bob's risk at each strength from 0, for Game 2."),
    ] = None,
    bob: Annotated[
        str | None,
        Option("--bob", metavar="BOB", help="Who plays real games.  [default: the built-in Bob]"),
    ] = None,
    problem_name: ProblemName = None,
    strengths: Strengths = None,
    games: Annotated[
        int | None,
        Option(metavar="N", help="Games to play.  [default: 10,000 with --risks, else 1,000]"),
    ] = None,
    seed: Annotated[
        int, Option(metavar="N", help="Fixes the study, for any number of workers.")
    ] = 0,
    workers: Workers = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Play on this Dask scheduler's workers.")
    ] = None,
    json: Json = False,
) -> None:
    """Play many games and count how they end, and how many certificates are false.

    With --risks they are the paper's Game 2, which needs no solver. Without, they are real games.

    For real games, the risk at each certified strength is measured on 1,000/ε further instances, or
    on as many as the study played or the file holds if that is fewer. With --pool it is exact for a
    monotone Bob on a file no larger than that, and for a built-in Bob on a class.
    """
    if scheduler is not None and workers:
        raise InputError("--scheduler and --workers are mutually exclusive")
    settings = parse_strength_list(strengths)
    arguments = {"games": games, "bob": bob, "problem": problem_name, "strengths": settings}
    arguments |= msgspec.to_builtins(options) | msgspec.to_builtins(file_options)
    keywords: dict[str, Any] = {key: value for key, value in arguments.items() if value is not None}
    if risks is None:
        run_study = partial(simulate_real)
    elif conflicts := [name for name in _REAL_GAME_OPTIONS if name in keywords]:
        raise InputError(f"--risks and --{conflicts[0].replace('_', '-')} are mutually exclusive")
    else:
        run_study = partial(simulate, _parse_risks(risks))
    with (
        redirect_stdout(sys.stderr),
        create_process_pool(workers) if scheduler is None else connect_dask(scheduler) as executor,
        show_progress("Playing") as progress,
    ):
        study = run_study(seed=seed, executor=executor, progress=progress, **keywords)
    if json:
        print_json(study)
    else:
        print(_format_study(study))


def _parse_risks(text: str) -> list[float]:
    risks = []
    text = re.sub(r"\s+%", "%", text).strip(" []\t\r\n,;")
    for strength, word in enumerate(re.split(r"\s*[,;]\s*|\s+", text)):
        try:
            risks.append(float(word[:-1] + "e-2" if word.endswith("%") else word))
        except ValueError:
            raise InputError(
                f"the risk at strength {strength}, '{escape_text(word, 40)}', is not a number; "
                "write them as in --risks 0.4,0.1,0.02"
            ) from None
    return risks


def _format_study(study: Study) -> str:
    def format_games(count: int) -> str:
        return f"{count:,} ({count / study.games:.2%})"

    lower, upper = study.false_interval
    rows = [(str(verdict), format_games(n)) for verdict, n in study.verdicts.items() if n]
    if study.stop == "certificate":
        interval = f"95% interval {lower:.2%} to {upper:.2%}"
        rows.append(("false certificates", f"{format_games(study.false_certificates)}; {interval}"))
    else:
        rows.append(("false stops", format_games(study.false_stops)))
    if study.borderline:
        rows.append(("too close to ε to tell", format_games(study.borderline)))
    if study.forfeits:
        rows.append(("forfeits", f"{study.forfeits:,}; `monotone play --local` shows why"))
    minimum, low, _, median, _, high, maximum = study.contests.values()
    ranges = f"median {median:,}, 90% in {low:,} to {high:,}, all in {minimum:,} to {maximum:,}"
    rows.append(("contests", f"mean {study.mean_contests:,.1f}, {ranges}"))
    rows.append(("solver calls", f"mean {study.mean_solver_calls:,.1f}"))

    max_count = max(study.strengths.values())
    strength_rows = [
        (
            f"{study.settings[strength] if study.settings else strength:,}",
            *(_format_risk(study.risks.get(strength)), format_games(count)),
            "█" * round(_BAR_WIDTH * count / max_count),
        )
        for strength, count in study.strengths.items()
    ]
    tables = (
        format_table(rows, left=(0, 1)),
        format_table([("strength", "risk", "games", ""), *strength_rows], left=(1, 3)),
    )
    tolerance = f"tolerance {format_percent(study.tolerance)}, " if study.tolerance else ""
    return (
        f"{format_count(study.games, 'game')} of {escape_text(study.strategy)} "
        f"with {study.evidence} evidence, ε = {format_percent(study.epsilon)}, "
        f"δ = {format_percent(study.delta)}, {tolerance}seed {study.seed}\n"
        + indent("\n\n".join(tables), "  ")
    )


def _format_risk(risk: Risk | None) -> str:
    if risk is None:
        return ""
    if risk.interval is None:
        return f"{risk.risk * 100:.4g}%"
    return f"{risk.risk:.2%} ({risk.interval[0]:.2%} to {risk.interval[1]:.2%})"
