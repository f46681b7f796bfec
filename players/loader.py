"""Loads a Python Bob: built in, in a file, installed as a plug-in, or passed as an object."""

import inspect
import operator
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any
lazy from importlib.metadata import entry_points

from ..core.errors import InputError
from ..core.formatting import escape_text
from ..core.problems.base import Problem
from ..core.scoring import Value
from ..core.source_fingerprint import list_package_files, list_source_files
from ..core.user_code import get_signature, load_module, run_loader
from .bob import Bob, BobMetadata, parse_strengths
from .strategy_loader import OWN_STRATEGY_NAME, wrap_user_strategy

ENTRY_POINT_GROUP = "monotone_games.bobs"


def is_built_in(spec: object, problem: Problem) -> bool:
    return isinstance(spec, str) and not spec.endswith(".py") and spec in problem.info.solvers


def load_bob(spec: object, problem: Problem, strengths: tuple[Value, ...] | None = None) -> Bob:
    """A Bob from a name, a path, a function, or a class, object or module with `solve`."""
    bob = _load_bob(spec, problem)
    return replace(bob, metadata=bob.metadata.with_strengths(strengths))


def find_plug_in(name: str, problem: Problem) -> Any:
    plug_ins = entry_points(group=ENTRY_POINT_GROUP)
    if name not in plug_ins.names:
        choices = ", ".join([*problem.info.solvers, *sorted(plug_ins.names), "a .py file"])
        hint = (
            "A budget goes in --strengths" if ":" in name else "--problem selects another problem"
        )
        raise InputError(
            f"there is no Bob called {name!r} for {problem.name}; give {choices} or an executable. "
            f"{hint}"
        )
    return plug_ins[name]


def _load_bob(spec: object, problem: Problem) -> Bob:
    if not isinstance(spec, str | Path):
        return _build_bob(spec, getattr(spec, "__name__", type(spec).__name__))
    if is_built_in(spec, problem):
        name, is_proved = str(spec), problem.info.is_built_in
        metadata = BobMetadata(name, monotone=is_proved, solver=name if is_proved else None)
        return Bob(metadata, partial(problem.solve_built_in, name), checks_time_limits=True)
    if (path := Path(spec)).suffix == ".py":
        bob = _build_bob(load_module(path), path.stem)
        return replace(bob, list_source_files=partial(list_source_files, path.resolve()))
    entry = find_plug_in(str(spec), problem)
    target = run_loader(entry.load, f"the plug-in {spec}")
    module = sys.modules[entry.module]
    bob = _build_bob(target, entry.name, module)
    return replace(bob, list_source_files=partial(list_package_files, module))


def _build_bob(target: Any, name: str, module: ModuleType | None = None) -> Bob:
    namespaces = [target, module]
    if isinstance(target, ModuleType) and not hasattr(target, "solve"):
        target = getattr(target, "bob", None) or getattr(target, "Bob", None)
    if inspect.isclass(target):
        target = run_loader(target, f"the class {target.__name__}")
    namespaces.insert(0, target)
    solve = getattr(target, "solve", target)
    if not callable(solve):
        raise InputError(
            f"{name} is no Bob: it needs a function solve(instance, strength), "
            "or a class Bob with such a method"
        )
    _validate_signature(solve, name)

    def get_declared(key: str, default: object = None) -> Any:
        return next((getattr(owner, key) for owner in namespaces if hasattr(owner, key)), default)

    monotone, top = get_declared("monotone", False), get_declared("max_strength")
    if not isinstance(monotone, bool):
        raise InputError(f"{name}: monotone must be True or False, not {monotone!r}")
    if top is not None and not (hasattr(top, "__index__") and top >= 0):
        raise InputError(f"{name}: max_strength must be a non-negative integer; got {top!r}")
    top = top and operator.index(top)
    if (strengths := get_declared("strengths")) is not None:
        strengths = parse_strengths(strengths, f"{name}: strengths")
        top = len(strengths) - 1 if top is None else min(top, len(strengths) - 1)
    raises = get_declared("raises")
    strategy = wrap_user_strategy(OWN_STRATEGY_NAME, raises) if callable(raises) else None
    metadata = BobMetadata(
        escape_text(name, 64), monotone, top, strengths, has_strategy=strategy is not None
    )
    return Bob(metadata, solve, strategy=strategy)


def _validate_signature(solve: Callable[..., Any], name: str) -> None:
    if inspect.iscoroutinefunction(solve):
        raise InputError(f"{name}: solve must be an ordinary function, not an async one")
    try:
        get_signature(solve).bind(None, None)
    except TypeError:
        raise InputError(f"{name}: solve must take two arguments, instance and strength") from None
    except ValueError:
        pass  # a compiled function may have no signature to check
