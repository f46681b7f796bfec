"""The process in which a problem's module runs. It answers each request line with one line."""

import importlib
import inspect
import math
import numbers
import operator
import random
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any, Literal
lazy from importlib.metadata import entry_points

import msgspec

from ..errors import InputError
from ..formatting import escape_text
from ..json_values import to_json_value
from ..line_process import detach_standard_streams
from ..seeding import seed_global_generators
from ..source_fingerprint import (
    compute_fingerprint,
    hash_files,
    list_package_files,
    list_source_files,
)
from ..user_code import format_user_traceback, load_module, run_loader
from .base import ProblemInfo

BUILT_IN_MODULES = {"max-sat": "max_sat", "tsp": "tsp"}
ENTRY_POINT_GROUP = "monotone_games.problems"

_REQUIRED_FUNCTIONS = "generate_instance", "evaluate_solution", "solve_reference"
_FUNCTIONS = (
    *_REQUIRED_FUNCTIONS,
    *("read_instances", "format_instance", "format_task", "parse_answer", "render_contest"),
)
_MAX_SIZE = 10_000


class ModuleInfo(msgspec.Struct, frozen=True):
    """The attributes of a problem's module."""

    problem: ProblemInfo
    default_size: int = 0
    max_size: int = _MAX_SIZE
    max_strength: int | None = None
    file_suffix: str | None = None
    functions: frozenset[str] = frozenset()
    edge_cases: list[Any] = []


class Response(msgspec.Struct, array_like=True):
    status: Literal["ok", "rejected", "error"]
    """`rejected` is for a ValueError, by which a function says that its input is invalid."""
    value: Any
    """The result, or the message."""
    traceback: str = ""


def _import_problem(spec: str) -> tuple[ModuleType, list[Path]]:
    if spec in BUILT_IN_MODULES:
        return importlib.import_module(f".{BUILT_IN_MODULES[spec]}", __package__), []
    if spec.endswith(".py"):
        return load_module(Path(spec)), list_source_files(Path(spec).resolve())
    entry = entry_points(group=ENTRY_POINT_GROUP)[spec]
    return run_loader(entry.load, f"the plug-in {spec}"), list_package_files(
        sys.modules[entry.module]
    )


def _describe_module(module: ModuleType, name: str, sources: list[Path]) -> ModuleInfo:
    functions = {key for key in _FUNCTIONS if callable(getattr(module, key, None))}
    missing = [f"the function {key}" for key in _REQUIRED_FUNCTIONS if key not in functions]
    missing += [key for key in ("direction", "default_size") if not hasattr(module, key)]
    if missing:
        raise InputError(f"the problem {name} does not define {', '.join(missing)}")

    def get_attribute(key: str, kind: Any, default: object = None) -> Any:
        try:
            return msgspec.convert(to_json_value(getattr(module, key, default)), kind)
        except (ValueError, msgspec.ValidationError) as error:
            raise InputError(f"the problem {name} has an invalid `{key}`: {error}") from None

    def get_functions(key: str) -> dict[str, Callable[..., Any]]:
        table = getattr(module, key, {})
        if not (isinstance(table, dict) and all(map(callable, table.values()))):
            raise InputError(f"`{key}` of the problem {name} must be a dict of functions by name")
        return table

    if module.direction not in ("minimize", "maximize"):
        raise InputError(f'direction must be "minimize" or "maximize"; got {module.direction!r}')
    size = get_attribute("default_size", int)
    problem = ProblemInfo(
        name=name,
        description=escape_text(get_attribute("description", str, _get_first_doc_line(module))),
        direction=module.direction,
        default_instances=f"random:{size}",
        generator_names=("random", *map(str, get_functions("generators"))),
        solvers={str(key): _get_first_doc_line(f) for key, f in get_functions("bobs").items()},
        is_built_in=not sources,
        reference_is_optimal=get_attribute("reference_is_optimal", bool, not sources),
        fingerprint=compute_fingerprint(hash_files(sources).values()) if sources else "",
    )
    return ModuleInfo(
        problem,
        size,
        get_attribute("max_size", int, max(size, _MAX_SIZE)),
        get_attribute("max_strength", int | None),
        get_attribute("file_suffix", str | None),
        frozenset(functions),
        get_attribute("edge_cases", list, []),
    )


def _get_first_doc_line(documented: object) -> str:
    return escape_text((inspect.getdoc(documented) or "").partition("\n")[0])


def _call_function(module: ModuleType, function: str, arguments: list[Any]) -> object:
    match function, arguments:
        case "generate_instance", [name, size, seed]:
            seed_global_generators(int(seed))  # in case the generator does not use `rng` alone
            generate = {"random": module.generate_instance} | getattr(module, "generators", {})
            return generate[name](random.Random(int(seed)), size)
        case "bobs", [name, instance, strength]:
            return module.bobs[name](instance, strength)
        case "read_instances", [path]:
            return list(module.read_instances(Path(path)))
    return getattr(module, function)(*arguments)


def _validate_result(function: str, result: Any) -> object:
    if result is None:
        raise ValueError("None; is a `return` missing?")
    if function != "evaluate_solution":
        return to_json_value(result)
    if isinstance(result, numbers.Real) and not isinstance(result, bool):
        if isinstance(result, numbers.Integral):
            if abs(integer := operator.index(result)) < 2**63:
                return integer
        elif math.isfinite(result):
            return float(result)
    raise ValueError(f"{escape_text(repr(result), 40)}, not a finite float or a 64-bit integer")


def _build_response(module: ModuleType, function: str, arguments: list[Any]) -> Response:
    try:
        result = _call_function(module, function, arguments)
    except (Exception, SystemExit) as error:
        traceback = format_user_traceback(error)
        if isinstance(error, ValueError):
            return Response("rejected", escape_text(str(error)) or "no reason given", traceback)
        return Response("error", escape_text(f"raised {type(error).__name__}: {error}"), traceback)
    try:
        return Response("ok", _validate_result(function, result))
    except ValueError as error:
        return Response("error", f"returned {error}")


def _serve_requests(name: str, spec: str) -> None:
    requests, responses = detach_standard_streams()

    def send_response(response: Response) -> None:
        responses.write(msgspec.json.encode(response) + b"\n")
        responses.flush()

    try:
        module, sources = _import_problem(spec)
        send_response(Response("ok", _describe_module(module, name, sources)))
    except InputError as error:
        send_response(Response("error", str(error)))
        return
    with suppress(BrokenPipeError):
        for line in requests:
            send_response(_build_response(module, *msgspec.json.decode(line)))


if __name__ == "__main__":
    _serve_requests(*sys.argv[1:])
