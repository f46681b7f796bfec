"""`monotone bob`."""

import re
import sys
from contextlib import redirect_stdout
from importlib.resources import files
from pathlib import Path
from statistics import fmean
from typing import Annotated, Literal, get_args

from typer import Argument, Exit, Option, Typer

from ... import players
from ...core.errors import InputError
from ...core.formatting import escape_text, format_count, format_table
from ...core.game_options import DEFAULT_DEADLINE_SECONDS, DEFAULT_PROBLEM, FileOptions
from ...core.problems.base import Problem
from ...core.problems.loader import BUILT_IN_PROBLEMS, load_problem
from ...players.validation import BobFailed, CheckReport, CounterExample, Requirement, check_bob
from ..options import Deadline, ProblemName, Strengths, parse_strength_list, with_file_options
from ..output import Json, print_json
lazy from ...analysis.game_setup import draw_instances

app = Typer(help="Start a Bob of your own, or check one.")

_DRAW_COUNT = 100
_Language = Literal["python", "c++", "rust", "java", "javascript"]
# The template's suffix, and that of the written file. Java runs a #! file only without one.
_SUFFIXES = {
    "python": (".py", ".py"),
    "c++": (".cpp", ".cpp"),
    "rust": (".rs", ".rs"),
    "java": (".java", ""),
    "javascript": (".mjs", ".mjs"),
}


@app.command("new")
def write_template(
    name: Annotated[str, Argument(metavar="NAME")],
    language: Annotated[_Language, Option(case_sensitive=False)] = "python",
    problem_name: ProblemName = None,
) -> None:
    """Write NAME.py, or its counterpart in another language: a short Bob to start from.

    For a problem of your own it writes a Python outline, whose `solve` you must fill in.
    """
    template_suffix, suffix = _SUFFIXES[language]
    stem = name.removesuffix(template_suffix)
    if not re.fullmatch(r"\w[\w-]{0,63}", stem):
        raise InputError(f"the name {name!r} must consist of letters, digits, _ and -")
    problem, path = load_problem(problem_name), Path(stem + suffix)
    directory = problem.name if problem.name in BUILT_IN_PROBLEMS else "generic"
    template = files(players) / "templates" / directory / f"bob{template_suffix}.txt"
    if not template.is_file():
        raise InputError(
            f"templates in {language} exist for {', '.join(BUILT_IN_PROBLEMS)}. For "
            f"{problem.name}, an executable reads a line with the strength and the instance as "
            "JSON, and writes a line with the solution as JSON"
        )
    text = template.read_text(encoding="utf-8").replace("NAME", stem)
    text = text.replace(
        "PROBLEM", escape_text(problem_name or "").replace('"', "").replace("\\", "")
    )
    try:
        path.touch(0o777 if text.startswith("#!") else 0o666, exist_ok=False)
        path.write_text(text, encoding="utf-8")
    except FileExistsError:
        raise InputError(f"{path} already exists and was not modified") from None
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    option = "" if problem.name == DEFAULT_PROBLEM else f" --problem {problem_name}"
    if language in ("c++", "rust"):
        print(f"Wrote {path}. Its first lines say how to build, check and play it.")
    else:
        bob = f"{'' if language == 'python' else './'}{path}{option}"
        print(f"Wrote {path}. Try `monotone bob check {bob}` and `monotone play {bob} --local`.")


@app.command("check")
@with_file_options
def check_requirements(
    file_options: FileOptions,
    bob: Annotated[
        str, Argument(metavar="BOB", help="A .py file, an executable, a plug-in or a built-in Bob.")
    ],
    problem_name: ProblemName = None,
    instances: Annotated[
        str | None,
        Option(metavar="SOURCE", help="A class or a file to use instead of the usual instances."),
    ] = None,
    strengths: Strengths = None,
    max_strength: Annotated[
        int | None, Option(min=0, metavar="N", help="[default: his own, else 12]")
    ] = None,
    deadline: Deadline = DEFAULT_DEADLINE_SECONDS,
    seed: Annotated[int, Option(min=0, metavar="N", help="For the generated instances.")] = 0,
    json: Json = False,
) -> None:
    """Test a Bob on generated instances and edge cases, and print his time at each strength.

    The exit status is 1, with the smallest counter-example found, if he forfeits or wrongly
    declares `monotone = True`. No trial starts after 15 seconds.
    """
    problem, cases = load_problem(problem_name), None
    if instances:
        cases = draw_instances(problem, instances, file_options, seed, _DRAW_COUNT)
    try:
        with redirect_stdout(sys.stderr):
            report = check_bob(
                bob,
                problem=problem,
                instances=cases,
                strengths=parse_strength_list(strengths),
                max_strength=max_strength,
                deadline=deadline,
                seed=seed,
            )
    except BobFailed as failure:
        if json:
            print_json({"passed": False, "counter_example": _to_json(failure.example, problem)})
        else:
            print(f"Failed: {failure}")
        raise Exit(1) from None
    if json:
        lapses = [_to_json(example, problem) for example in report.lapses.values()]
        seconds = {str(setting): fmean(times) for setting, times in report.seconds.items()}
        print_json(
            {"passed": True, "instances": report.instances, "lapses": lapses, "seconds": seconds}
        )
    else:
        print(_format_report(report))


def _to_json(example: CounterExample, problem: Problem) -> dict[str, object]:
    return {
        "duty": example.requirement,
        "strength": example.strength,
        "setting": example.setting,
        "reason": example.reason,
        **problem.encode_instance(example.instance),
    }


def _format_report(report: CheckReport) -> str:
    rows = [
        (f"{setting:,}", f"{fmean(seconds) * 1000:.2f}", f"{max(seconds) * 1000:.2f}")
        for setting, seconds in report.seconds.items()
    ]
    lines = [format_table([("strength", "mean ms", "max ms"), *rows], left=[]), ""]
    for requirement in get_args(Requirement):
        status = (
            "no, which is allowed, as he does not claim it"
            if requirement in report.lapses
            else "yes"
        )
        lines.append(f"{requirement:<14} {status}")
    if not report.lapses and not report.declared_monotone:
        lines.append(
            "A Python Bob who is always deterministic and monotone is certified in fewer contests "
            "with `monotone = True`."
        )
    skipped = f"; he was too slow for {report.skipped_count} more" if report.skipped_count else ""
    lines.append(f"{report.name} passed on {format_count(report.instances, 'instance')}{skipped}.")
    return "\n".join(lines)
