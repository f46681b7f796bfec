"""Options that several commands share."""

import functools
import inspect
import re
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from ..core.errors import InputError
from ..core.formatting import escape_text
lazy from ..core.game_options import parse_options

Broker = Annotated[
    str | None, Option(metavar="URL", help="The MQTT broker.  [default: mqtt://127.0.0.1:1883]")
]
CredentialsFile = Annotated[
    Path | None,
    Option("--credentials", metavar="FILE", help="Your credentials for a tournament's broker."),
]
Db = Annotated[
    Path | None,
    Option(metavar="FILE", help="The record of games.  [default: in your data directory]"),
]
Epsilon = Annotated[float, Option(help="The fraction of contests that may be lost.")]
Delta = Annotated[float, Option(help="The probability that a certificate is wrong.")]
Deadline = Annotated[
    float, Option(metavar="SECONDS", help="Bob's time for each answer; a later one is a forfeit.")
]
MemoryBudget = Annotated[
    float, Option("--memory", metavar="GIB", help="The memory budget for all games.")
]
RecordBudget = Annotated[
    float, Option("--record-size", metavar="GIB", help="The budget for the record's size.")
]
ProblemName = Annotated[
    str | None,
    Option(
        "--problem",
        metavar="NAME|FILE",
        help="knapsack (default), tsp, max-sat, a .py file or an installed plug-in.",
    ),
]
Strengths = Annotated[
    str | None,
    Option(
        "--strengths",
        metavar="V0,V1,…",
        help="The values that Bob's solver receives, such as iteration counts.",
    ),
]
Jobs = Annotated[int, Option(min=1, metavar="N", help="Solve in this many processes.")]


def parse_strength_list(text: str | None) -> list[float] | None:
    if text is None:
        return None
    values: list[float] = []
    for word in re.split(r"\s*[,;]\s*|\s+", text.strip(" [],;")):
        try:
            if re.fullmatch(r"0\d+", word):  # as in 1,000
                raise ValueError
            is_integer = "." not in word and float(word).is_integer()
            values.append(int(Decimal(word)) if is_integer else float(word))
        except ValueError:
            raise InputError(
                f"--strengths has '{escape_text(word, 40)}', which is not a number; write them "
                "without thousands separators, as in --strengths 100,1000,10000"
            ) from None
    return values


def _make_option(kind: Any, metavar: str | None, text: str, *names: str) -> Any:
    return Annotated[kind | None, Option(*names, metavar=metavar, help=text)]


_FILE_OPTIONS = {
    "format": _make_option(
        str,
        "FORMAT",
        "The column order (profit-weight or weight-profit), a layout, or LAYOUT:ORDER.",
        "--format",
    ),
    "capacity": _make_option(
        str, "C", "The capacity. Overrides the one in the file.", "--capacity"
    ),
    "weight_column": _make_option(str, "HEADING", "The heading or JSON key of the weights."),
    "profit_column": _make_option(str, "HEADING", "The heading or JSON key of the profits."),
}
GAME_OPTIONS = {
    "strategy": _make_option(
        str,
        "NAME",
        "When Bob raises: step (default), leap, frugal, dummy or virtual; in play, a .py file too.",
    ),
    "stop": _make_option(
        Literal["certificate", "paper", "batch"], "RULE", "certificate (default), paper or batch."
    ),
    "alice": _make_option(
        str,
        "SOLVER",
        "exact (default), or any Bob with a strength, such as sahni:3 or mine.py:100.",
    ),
    "instances": _make_option(
        str, "SOURCE", "A class, such as uncorrelated:12 or random:20, or a file or directory."
    ),
    "pool": _make_option(
        bool, None, "Draw with replacement from the file, or from 100 of the class.", "--pool"
    ),
    "epsilon": _make_option(
        float, "E", "The fraction of contests that may be lost.  [default: 0.05]"
    ),
    "delta": _make_option(
        float, "D", "The probability that a certificate is wrong.  [default: 0.05]"
    ),
    "tolerance": _make_option(
        float, "T", "Bob loses only if worse than Alice by more than this fraction.  [default: 0]"
    ),
    "seed": _make_option(int, "N", "Fixes the instances.  [default: secret until the end]"),
    "start_strength": _make_option(int, "N", "The index of Bob's first strength.  [default: 0]"),
    "max_strength": _make_option(
        int, "N", "The index of his top.  [default: his own, else the problem's]"
    ),
    "max_contests": _make_option(int, "N", "Give up after this many.  [default: 500/ε]"),
    "evidence": _make_option(
        Literal["fresh", "replay"], "KIND", "fresh makes even a monotone Bob prove each strength."
    ),
    **_FILE_OPTIONS,
    "allow_duplicates": _make_option(
        bool, None, "The repeated instances of a file are independent draws.", "--allow-duplicates"
    ),
}

type _Command = Callable[..., None]


def with_game_options(*excluded: str) -> Callable[[_Command], _Command]:
    """Gives a command the game options, which it receives as `options` and `file_options`."""
    names = [name for name in GAME_OPTIONS if name not in excluded]
    return functools.partial(_add_options, names)


def with_file_options(command: _Command) -> _Command:
    """Gives a command the options for reading a file, which it receives as `file_options`."""
    return _add_options(list(_FILE_OPTIONS), command)


def _add_options(names: list[str], command: _Command) -> _Command:
    parameters = dict(inspect.signature(command).parameters)
    del parameters["file_options"]
    takes_options = parameters.pop("options", None) is not None

    @functools.wraps(command)
    def run_command(**arguments: Any) -> None:
        options, file_options = parse_options({name: arguments.pop(name) for name in names})
        if takes_options:
            arguments["options"] = options
        command(file_options=file_options, **arguments)

    for name in names:
        parameters[name] = inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=GAME_OPTIONS[name]
        )
    setattr(run_command, "__signature__", inspect.Signature([*parameters.values()]))  # noqa: B010
    run_command.__annotations__ = {name: p.annotation for name, p in parameters.items()}
    return run_command
