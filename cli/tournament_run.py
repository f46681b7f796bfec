"""`monotone tournament run` and `monotone tournament add`."""

import math
import os
import shlex
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from msgspec.structs import replace
from typer import Argument, Option

from ..core.errors import InputError
from ..core.game_options import DEFAULT_DEADLINE_SECONDS, FileOptions, Options
from ..core.progress import Progress
from ..server.storage.writer import GameWriter
from ..server.tournament import directory as layout
from ..server.tournament.directory import Limits, Settings
from .options import Deadline, ProblemName, Strengths, parse_strength_list, with_game_options
from .output import Json, print_json, print_to_stderr
from .signals import interrupt_on_signal
from .tournament_results import TournamentResults
lazy from ..analysis.executors import connect_dask
lazy from ..analysis.tournament.configuration import list_secret_paths, prepare_settings
lazy from ..analysis.tournament.run import TournamentRun, create_confinement
lazy from ..analysis.tournament.submissions import name_submissions
lazy from ..analysis.tournament.supervisor import Confinement
lazy from ..players.bob import parse_strengths

TournamentDirectory = Annotated[
    Path, Argument(metavar="DIRECTORY", help="The tournament's directory.")
]
OutputDirectory = Annotated[
    Path, Option(metavar="DIRECTORY", help="A new directory for the tournament.")
]
Attempts = Annotated[int, Option(min=1, max=1000, metavar="N", help="Games for each Bob.")]
_Jobs = Annotated[
    int | None,
    Option(min=1, max=256, metavar="N", help="Bobs that run at once.  [default: one per core]"),
]
_Scheduler = Annotated[
    str | None,
    Option(
        metavar="ADDRESS",
        help="Play the games on this Dask scheduler's workers. They need bubblewrap, and the files "
        "of the problem and Alice at the same paths. Timing stays on this machine.",
    ),
]
_NoSandbox = Annotated[bool, Option("--no-sandbox", help="Run each Bob with all your rights.")]
_ExposedPaths = Annotated[
    list[Path] | None,
    Option(
        "--expose",
        metavar="PATH",
        exists=True,
        help="Let Bobs read this too, such as an interpreter outside /usr. Repeatable.",
    ),
]
_DEFAULT_LIMITS = Limits()
_MIN_TOTAL_SECONDS = _TOTAL_DEADLINES = 60


@with_game_options("stop", "evidence")
def run_tournament(
    options: Options,
    file_options: FileOptions,
    submissions: Annotated[
        Path, Argument(metavar="DIRECTORY", help="Holds NAME.py, NAME/bob.py or executables.")
    ],
    out: OutputDirectory = Path("results"),
    problem_name: ProblemName = None,
    strengths: Strengths = None,
    attempts: Attempts = 1,
    deadline: Deadline = DEFAULT_DEADLINE_SECONDS,
    memory_limit: Annotated[
        int, Option(min=64, max=1 << 30, metavar="MIB", help="For all processes of one Bob.")
    ] = _DEFAULT_LIMITS.memory_mib,
    process_limit: Annotated[
        int, Option(min=1, max=1 << 20, metavar="N", help="Processes and threads of one Bob.")
    ] = _DEFAULT_LIMITS.processes,
    time_limit: Annotated[
        float | None,
        Option(
            metavar="SECONDS",
            help="For all games of one Bob, and again for each timing round.  "
            "[default: 60 deadlines, ≥ 60]",
        ),
    ] = None,
    jobs: _Jobs = None,
    scheduler: _Scheduler = None,
    no_sandbox: _NoSandbox = False,
    exposed_paths: _ExposedPaths = None,
    json: Json = False,
) -> None:
    """Play and time a directory of Bobs, each in a sandbox, and write the gradebook.

    --strengths applies to executables; a Python Bob declares his own.
    """
    if time_limit is None:
        time_limit = max(_MIN_TOTAL_SECONDS, _TOTAL_DEADLINES * deadline)
    elif not 0 < time_limit < math.inf:
        raise InputError(f"--time-limit must be a positive number of seconds; got {time_limit:g}")
    terms = attempts, options, file_options, deadline, problem_name
    settings = replace(
        prepare_settings(layout.create_settings(out, {"anyone": ""}, *terms)),
        strengths=None if strengths is None else parse_strengths(parse_strength_list(strengths)),
        limits=Limits(memory_limit, process_limit, time_limit),
        submission_paths=(str(submissions.resolve()),),
    )
    if not submissions.is_dir():
        raise InputError(f"{submissions} is not a directory")
    paths = _name_submissions(sorted(submissions.iterdir()), out, settings)
    settings = replace(settings, students={name: name for name in paths})
    if is_resumed := layout.is_local_run(out):
        settings = _merge_settings(out, settings)
    confinement = create_confinement(settings, out, not no_sandbox, exposed_paths or ())
    if not is_resumed:
        layout.create_directory(out, settings)
    _play_class(out, settings, paths, confinement, jobs, scheduler)
    _publish_results(out, json)


def add_submissions(
    directory: TournamentDirectory,
    submissions: Annotated[
        list[Path], Argument(metavar="BOB...", help="Each is a file or directory of one student.")
    ],
    jobs: _Jobs = None,
    scheduler: _Scheduler = None,
    no_sandbox: _NoSandbox = False,
    exposed_paths: _ExposedPaths = None,
    json: Json = False,
) -> None:
    """Add late or corrected submissions to a run, on its terms, and time all Bobs again."""
    settings = layout.read_settings(directory)
    if not layout.is_local_run(directory):
        raise InputError(f"{directory} is from `tournament init`; only a run takes submissions")
    if not (settings.addition or _is_finished(directory, settings)):
        raise InputError(f"the run in {directory} is unfinished; repeat its command first")
    paths = _name_submissions(submissions, directory, settings)
    new_paths = (str(path.resolve()) for path in submissions if not path.is_symlink())
    settings = replace(
        settings,
        students=settings.students | {name: name for name in paths},
        limits=settings.limits or _DEFAULT_LIMITS,
        submission_paths=tuple(sorted({*settings.submission_paths, *new_paths})),
        addition=settings.addition + 1,
    )
    confinement = create_confinement(settings, directory, not no_sandbox, exposed_paths or ())
    _play_class(directory, settings, paths, confinement, jobs, scheduler)
    _publish_results(directory, json)


def _name_submissions(paths: list[Path], directory: Path, settings: Settings) -> dict[str, Path]:
    return name_submissions(paths, {directory.resolve(), *list_secret_paths(settings)})


def _is_finished(directory: Path, settings: Settings) -> bool:
    with GameWriter(layout.get_database_path(directory)) as writer:
        return writer.is_closed(settings.name)


def _merge_settings(directory: Path, requested: Settings) -> Settings:
    """The settings with which an interrupted run continues."""
    stored = layout.read_settings(directory)
    if _is_finished(directory, stored):
        raise InputError(
            f"{directory} exists already with a finished run. Choose another --out, or add "
            f"submissions with `monotone tournament add {shlex.quote(str(directory))} BOB...`"
        )
    terms = ["attempts", "options", "deadline", "problem"]
    if stored.limits:  # format 1 has none of these
        terms += ["file_options", "fingerprint", "strengths", "limits"]
    if changed := [term for term in terms if getattr(stored, term) != getattr(requested, term)]:
        raise InputError(
            f"{directory} exists already with an unfinished run that differs in its "
            f"{', '.join(changed)}; repeat that run's command, or choose another --out"
        )
    return replace(
        stored,
        students=stored.students | requested.students,
        strengths=requested.strengths,
        limits=requested.limits,
        submission_paths=tuple(sorted({*stored.submission_paths, *requested.submission_paths})),
    )


def _play_class(
    directory: Path,
    settings: Settings,
    paths: dict[str, Path],
    confinement: Confinement,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    interrupt_on_signal()
    with ExitStack() as stack:
        writer = stack.enter_context(GameWriter(layout.get_database_path(directory)))
        stack.enter_context(writer.acquire_server_lock())
        job_count = jobs or os.process_cpu_count() or 1
        run = TournamentRun(directory, settings, writer, confinement, job_count, print_to_stderr)
        layout.write_settings(directory, settings)
        stack.enter_context(Progress(lambda: run.progress_text))
        try:
            with ExitStack() as connection:
                cluster = connection.enter_context(connect_dask(scheduler)) if scheduler else None
                run.play_submissions(paths, cluster)
            run.time_certified_bobs()
        except KeyboardInterrupt:
            print_to_stderr("Interrupted. The same command resumes the run.")
            raise
        writer.close_tournament(settings.name)


def _publish_results(directory: Path, as_json: bool) -> None:
    results = TournamentResults(directory)
    results.write_gradebook(directory / "gradebook.csv")
    results.write_gradebook(directory / "leaderboard.html")
    results.write_feedback_pages(directory / "feedback")
    if as_json:
        for grade in results.grades:
            print_json(grade._asdict())
    else:
        print(results.format_ranking())
    print_to_stderr(f"Wrote gradebook.csv, leaderboard.html, feedback/ and logs/ in {directory}.")
