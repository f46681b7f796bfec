"""`monotone compare`."""

import signal
import sys
from contextlib import redirect_stdout
from pathlib import Path
from textwrap import indent
from typing import Annotated

import msgspec
from typer import Argument, Exit, Option

from ...analysis.comparison.result import Comparison, SideResult, format_reference
from ...analysis.comparison.run import open_comparison
from ...core.formatting import format_count, format_percent, format_table
from ...core.game_options import DEFAULT_DEADLINE_SECONDS, FileOptions, Options
from ...core.progress import Progress
from ..options import GAME_OPTIONS, Deadline, Jobs, ProblemName, with_game_options
from ..output import EXIT_STATUS, Json, print_json, print_to_stderr
from ..signals import interrupt_on_signal

_SHARED_OPTIONS = "instances", "pool", *FileOptions.__struct_fields__


@with_game_options(*(name for name in GAME_OPTIONS if name not in _SHARED_OPTIONS))
def run_command(
    options: Options,
    file_options: FileOptions,
    a: Annotated[
        str,
        Argument(
            metavar="A",
            help="Any Bob, at his top strength; or BOB:STRENGTH, such as sahni:2 or mine.py:1000.",
        ),
    ],
    b: Annotated[str, Argument(metavar="B", help="The other Bob.")],
    problem_name: ProblemName = None,
    delta: Annotated[
        float, Option(metavar="D", help="The probability of naming a wrong winner.")
    ] = 0.05,
    max_contests: Annotated[
        int | None, Option(metavar="N", help="End with no winner here.  [default: 10,000]")
    ] = None,
    margin: Annotated[
        float | None,
        Option(
            metavar="M",
            help="End with no winner once the win rates are shown to differ by less; "
            "0 disables this stop.  [default: 0.01, or 0 with --max-contests]",
        ),
    ] = None,
    alice: Annotated[
        str | None,
        Option(metavar="SOLVER", help="The reference for gaps: exact (default), any Bob, or none."),
    ] = None,
    seed: Annotated[
        int | None, Option(metavar="N", help="Fixes the instances.  [default: random]")
    ] = None,
    deadline: Deadline = DEFAULT_DEADLINE_SECONDS,
    jobs: Jobs = 1,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw gap against time: .png, .svg or .pdf.")
    ] = None,
    plot_seconds: Annotated[
        float, Option(metavar="SECONDS", help="The time for measuring the plot's strengths.")
    ] = 20,
    json: Json = False,
) -> None:
    """Test which of two Bobs wins more often on the same instances.

    It ends with a winner once the interval for the difference in win rates excludes 0. It ends
    without one at --margin or --max-contests, when each instance of a file was played once, or if
    both Bobs forfeit all of the first 20 contests. The exit status is 0 with a winner and 4
    without. Ctrl-C prints the result so far. Comparisons are not stored.

    If Alice cannot solve an instance, all gaps are to the better Bob's value. By default she has 10
    s for an instance, and stops once her total time is 10 s above the Bobs'. With --alice she has
    60 s for an instance, and no total limit.

    --plot measures each Bob at up to 8 strengths and the compared one, on up to 100 instances. It
    omits the strengths at which a call needs more than --plot-seconds divided by the number of
    points.
    """
    interrupt_on_signal()
    is_interrupted = False
    with (
        redirect_stdout(sys.stderr),  # what a Bob prints is not a result
        open_comparison(
            *(a, b),
            problem=problem_name,
            delta=delta,
            max_contests=max_contests,
            margin=margin,
            alice=alice,
            seed=seed,
            deadline=deadline,
            jobs=jobs,
            plot=plot,
            plot_seconds=plot_seconds,
            **msgspec.to_builtins(options) | msgspec.to_builtins(file_options),
        ) as run,
        Progress(lambda: _format_progress(run.get_result())),
    ):
        try:
            run.play_contests()
            run.write_plot()
        except KeyboardInterrupt:
            is_interrupted = True
    result = run.get_result()
    if json:
        print_json(result)
    else:
        print(_format_comparison(result), flush=True)
    if is_interrupted:
        raise Exit(128 + signal.SIGINT)
    if plot:
        print_to_stderr(f"Wrote {plot}")
    raise Exit(0 if result.winner else EXIT_STATUS["undecided"])


def _format_progress(result: Comparison) -> str:
    if result.end_code:
        return "Measuring strengths for the plot"
    return (
        f"A won {result.wins:,} and B {result.losses:,} of {result.contests:,}; "
        f"difference {result.format_interval()}"
    )


def _format_comparison(result: Comparison) -> str:
    def format_side(letter: str, side: SideResult, win_count: int) -> tuple[str, ...]:
        gap = "" if side.mean_gap is None else f"{side.mean_gap * 100:.3g}%"
        seconds = side.seconds_per_contest
        return (
            *(letter, side.name, f"{side.setting:,}", f"{win_count:,}", f"{side.forfeits:,}"),
            *(gap, "" if seconds is None else _format_seconds(seconds)),
        )

    rows = [
        ("", "Bob", "strength", "wins", "forfeits", "mean gap", "time per contest"),
        format_side("A", result.a, result.wins),
        format_side("B", result.b, result.losses),
    ]
    gaps = f"Gaps are to {format_reference(result.reference)}"
    if result.gap_contests < result.contests:
        gaps += f", over the first {format_count(result.gap_contests, 'contest')}"
    lines = (
        f"{result.problem} on {result.instances}{' as a pool' if result.pool else ''}, "
        f"seed {result.seed}",
        indent(format_table(rows, left=(0, 1)), "  "),
        f"{format_count(result.ties, 'tie')}. {gaps}.",
        f"A's win rate minus B's: {result.format_interval()} "
        f"({format_percent(1 - result.delta)} confidence).",
        str(result),
    )
    return "\n".join(lines)


def _format_seconds(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:,.2f} s"
