"""`monotone reproduce`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from textwrap import indent
from typing import Annotated

from typer import Argument, Option

from ...analysis.figures import (
    FIGURES,
    FILE_FORMATS,
    PREVIEW_NOTICE,
    reproduce,
    validate_figure_name,
)
from ...core.formatting import format_table
from ...core.progress import Progress
from ..output import Json, print_json
lazy from ...analysis.executors import ProgressCallback, create_process_pool
lazy from ...analysis.figures.experiment import Run

Workers = Annotated[
    int | None, Option(metavar="N", min=1, help="Processes to use.  [default: one for each core]")
]


def run_command(
    figures: Annotated[
        list[str], Argument(metavar="FIGURE...", help=f"all, or any of {', '.join(FIGURES)}.")
    ],
    output_directory: Annotated[
        Path, Option("--out", metavar="DIR", help="The output directory.")
    ] = Path("figures"),
    seed: Annotated[int, Option(min=0, help="The same seed gives the same files.")] = 0,
    quick: Annotated[bool, Option("--quick", help="Few repetitions: a rough preview.")] = False,
    workers: Workers = None,
    json: Json = False,
) -> None:
    """Run the paper's experiments, and print our results beside the paper's.

    Each writes a 16:9 slide as PNG and SVG, and its numbers as CSV, replacing files of those names.
    The seed fixes the files for any number of workers, except the CPU times in teams.
    """
    names = dict.fromkeys(
        name
        for argument in map(str.lower, figures)
        for name in (FIGURES if argument == "all" else [argument])
    )
    for name in names:
        validate_figure_name(name)
    with create_process_pool(workers) as executor:
        run = Run(seed, quick, executor)
        for number, name in enumerate(names, 1):
            with show_progress(f"{name} (figure {number} of {len(names)})") as progress:
                findings = reproduce(name, output_directory, replace(run, progress=progress))
            files = [str(output_directory / f"{name}.{suffix}") for suffix in FILE_FORMATS]
            if json:
                print_json(
                    {"figure": name, "seed": seed, "preview": quick, "files": files}
                    | {"findings": [finding._asdict() for finding in findings]}
                )
            else:
                print(f"{name}: {FIGURES[name]}")
                if quick:
                    print(f"  {PREVIEW_NOTICE}")
                print(indent(format_table([("", "ours", "paper"), *findings], left=range(3)), "  "))
                print(f"  wrote {', '.join(files)}\n", flush=True)


@contextmanager
def show_progress(label: str) -> Iterator[ProgressCallback]:
    """Shows the label and the latest counts that the yielded callback received."""
    line = label

    def update_counts(completed_count: int, total_count: int) -> None:
        nonlocal line
        line = f"{label}: {completed_count:,} of {total_count:,}"

    with Progress(lambda: line):
        yield update_counts
