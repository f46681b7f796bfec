"""`monotone certify`: a cheap setting at which a program rarely fails."""

import dataclasses
import random
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal
lazy from concurrent.futures import ThreadPoolExecutor

import typer
from typer import Argument, Option

from ...analysis.knobs.programs.case_files import CaseFormat, get_case_format, read_cases
from ...core.errors import InputError, MonotoneError
from ...core.formatting import escape_text, format_count
from ..options import Delta
from ..output import EXIT_STATUS, Json, print_json, print_to_stderr
lazy from ...analysis.knobs import CallFailed, Mean, Result, certify
lazy from ...analysis.knobs.programs.arguments import parse_constraints, parse_settings
lazy from ...analysis.knobs.programs.command_runner import PLACEHOLDER, CommandRunner
lazy from ...analysis.knobs.programs.program import Program, ProgramError, format_stderr, get_field
lazy from ...analysis.knobs.programs.worker_runner import WorkerRunner
lazy from ...analysis.knobs.strategies import STRATEGIES
lazy from ..signals import interrupt_on_signal

_CRASH_CHECK_CALLS = 20


def run_command(
    argv: Annotated[
        list[str],
        Argument(metavar="COMMAND", help="After --, the program with {setting} and {case}."),
    ],
    settings: Annotated[
        str,
        Option(
            metavar="A,B,…",
            help="The settings, cheapest first. 1..256 is a range. A worker gets numbers as JSON "
            """numbers, and can take a JSON array such as '[{"ef": 16}, {"ef": 32}]'.""",
        ),
    ],
    cases: Annotated[
        Path, Option(metavar="PATH", help="A file of cases, a directory, or - for standard input.")
    ],
    cases_format: Annotated[
        CaseFormat | None, Option(help="How to read the cases, if not by the file's suffix.")
    ] = None,
    worker: Annotated[
        bool,
        Option("--worker", help="Start the program once, and exchange a JSON line for each call."),
    ] = False,
    epsilon: Annotated[float, Option(help="The share of cases that may fail.")] = 0.05,
    delta: Delta = 0.05,
    score: Annotated[
        bool,
        Option("--score", help="Read a score from 0 to 1 in the last line of the output."),
    ] = False,
    constraint: Annotated[
        list[str] | None,
        Option(
            metavar="NAME>=X",
            help="A limit on a metric in the program's JSON object; repeatable. Examples: "
            "'recall>=0.95', 'precision>=0.9,ratio' (null is outside the denominator), "
            "'drop<=0.02,bounds=-1..1'.",
        ),
    ] = None,
    group_by: Annotated[
        str | None, Option(metavar="FIELD", help="Certify each value of this field of the cases.")
    ] = None,
    cost: Annotated[
        Literal["time"] | None, Option(help="Order the settings by their measured time.")
    ] = None,
    strategy: Annotated[
        Literal["search", "fixed-sequence", "frugal", "leap", "step"] | None,
        Option(help="search, the default, makes few calls; fixed-sequence needs few cases."),
    ] = None,
    seed: Annotated[int, Option(help="Shuffles the cases.")] = 0,
    allow_duplicates: Annotated[
        bool, Option("--allow-duplicates", help="Repeated cases are independent draws.")
    ] = False,
    jobs: Annotated[int, Option("--jobs", "-j", min=1, max=1024, help="Calls at once.")] = 1,
    timeout: Annotated[
        float | None,
        Option(
            metavar="SECONDS",
            help="Kill a call that takes longer, and count it as failed: a score of 0, or each "
            "metric's worst value. A worker is restarted; its start-up is part of its first call.",
        ),
    ] = None,
    max_calls: Annotated[
        int | None, Option(metavar="N", help="End the run after this many calls.")
    ] = None,
    journal: Annotated[
        Path | None, Option(metavar="FILE", help="Keep finished calls here, and resume from them.")
    ] = None,
    trust_journal: Annotated[
        bool, Option("--trust-journal", help="Resume without repeating calls to check them.")
    ] = False,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the result as .png, .svg or .pdf.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Find a cheap setting at which a program rarely fails.

    \b
        monotone certify --settings 1..256 --cases FILE -- ./run {setting} {case}
        monotone certify --settings 1..256 --cases FILE --worker -- python worker.py

    The program passes with status 0 and fails with 1; any other status stops the run. A worker
    reads lines {"setting": …, "case": …}, and answers each with true, false, a score or an object
    of metrics. The exit status is 0 if certified, 3 if unreachable and 4 if undecided.

    If the last setting exits with 1 on every case tried and writes to standard error, that is
    reported as a crash, not a verdict. No program outlives this command, even after SIGKILL.
    """
    setting_values = parse_settings(settings, as_json=worker)
    constraints = parse_constraints(constraint or [])
    if score and strategy and not STRATEGIES[strategy].takes_scores:
        raise InputError(f"--score and --strategy {strategy} are mutually exclusive")
    if timeout is not None and not timeout > 0:
        raise InputError(f"--timeout must be above 0; got {timeout:g}")
    if plot and not (plot.suffix.lower() in (".png", ".svg", ".pdf") and plot.parent.is_dir()):
        raise InputError(f"--plot needs a .png, .svg or .pdf in an existing directory; got {plot}")
    timeout_result = _get_worst_result(constraints, score) if timeout else None
    if worker:
        program: Program = WorkerRunner(argv, timeout, timeout_result)
    else:
        program = CommandRunner(argv, timeout, timeout_result, score or bool(constraints))
        _check_placeholders(argv, len(setting_values))
    needs_fields = worker or group_by or any("{case." in argument for argument in argv)
    default_format = get_case_format(cases) if needs_fields else CaseFormat.lines
    case_values = read_cases(cases, cases_format or default_format)
    interrupt_on_signal()
    with ExitStack() as stack:
        executor = stack.enter_context(ThreadPoolExecutor(jobs)) if jobs > 1 else None
        stack.enter_context(program)  # it exits first, so that the executor waits for no call
        try:
            result = certify(
                *(program, setting_values, case_values, epsilon, delta),
                constraints=constraints or None,
                group_by=partial(get_field, name=group_by) if group_by else None,
                cost=cost,
                strategy=strategy,
                seed=seed,
                allow_duplicates=allow_duplicates,
                max_calls=max_calls,
                executor=executor,
                journal=journal,
                trust_journal=trust_journal,
            )
        except CallFailed as failure:
            if any(trial.cases for trial in failure.result.trials):
                print_to_stderr(f"{failure.result.table}\n")
            stderr = failure.__cause__.stderr if isinstance(failure.__cause__, ProgramError) else ""
            raise MonotoneError(f"{failure}{format_stderr(stderr)}") from None
        result = _check_for_crash(program, result, case_values)
    if as_json:
        print_json(result.certificate() | {"command": argv, "timeout": timeout})
    else:
        print(result, flush=True)
    if program.timeout_count:
        timeouts = format_count(program.timeout_count, "call")
        print_to_stderr(f"{timeouts} ran out of time, which counts as failing.")
    if program.last_stderr and not result:
        print_to_stderr(f"A call failed with status 1{format_stderr(program.last_stderr)}")
    if plot:
        result.plot(plot)
    raise typer.Exit(EXIT_STATUS[result.verdict])


def _check_placeholders(argv: list[str], setting_count: int) -> None:
    found = {match[1] or "case" for argument in argv for match in PLACEHOLDER.finditer(argument)}
    for name in ["setting", "case"] if setting_count > 1 else ["case"]:
        if name not in found:
            raise InputError(
                f"the command lacks {{{name}}}, as in `-- ./run {{setting}} {{case}}`; "
                "a program that reads JSON lines needs --worker"
            )


def _get_worst_result(constraints: dict[str, Mean], is_score: bool) -> Any:
    for name, constraint in constraints.items():
        if constraint.at_least is not None and constraint.at_most is not None:
            raise InputError(f"--timeout needs a worst value, but {name} is limited on both sides")
    worst_metrics = {name: c.bounds[c.at_least is None] for name, c in constraints.items()}
    return worst_metrics or (0.0 if is_score else False)


def _check_for_crash(program: Program, result: Result, cases: list[Any]) -> Result:
    """Many programs also crash with status 1, and a verdict can rest on as few as two calls."""
    last = result.trials[-1] if result.trials else None
    if result or not program.last_stderr or not last or last.loss != last.cases:
        return result
    sample = random.Random(result.seed).sample(cases, min(len(cases), _CRASH_CHECK_CALLS))
    program.last_stderr = ""
    for call_count, case in enumerate(sample, 1):
        if program(last.setting, case) or not program.last_stderr:
            return dataclasses.replace(result, calls=result.calls + call_count)
    raise MonotoneError(
        f"at setting {escape_text(last.setting)} the program exited with status 1 on every case "
        f"tried, which suggests a crash{format_stderr(program.last_stderr)}"
    )
