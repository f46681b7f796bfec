"""The server's configuration: its problems, default options and timeouts."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from ..core.errors import InputError
from ..core.formatting import escape_text
from ..core.game_options import DEFAULT_DEADLINE_SECONDS, FileOptions, Options
from ..core.problems.base import Instance, Problem, Solution
from .engine.instance_sampler import Collection

GIB = 1 << 30
MAX_GAMES = 1000
MIN_MEMORY_GIB = 0.25

WATCHER = "watcher"
"""A tournament's account for the projector."""

type InstancesSpec = str | Path | Sequence[Instance] | None


@dataclass(frozen=True)
class Tournament:
    name: str
    attempts: int
    secret: str = field(repr=False)
    players: tuple[str, ...] = ()


class ExternalAlice(Protocol):
    """A user's Bob who plays as Alice. `solve` is thread-safe and honours `time_limit`."""

    name: str
    fingerprint: str

    def solve(self, instance: Instance) -> Solution: ...


@dataclass(frozen=True)
class ServerConfig:
    problems: Sequence[Problem]
    """Those that a Bob may join. The defaults that depend on a problem are for the first."""
    defaults: Options = field(default_factory=Options)
    collection: Collection | None = None
    """The default instances, when they are a file's."""
    external_alice: ExternalAlice | None = None
    """The default Alice, when she is not built in."""
    deadline: float | None = DEFAULT_DEADLINE_SECONDS
    idle_timeout_seconds: float = 120
    """How long a game waits for a Bob who is disconnected."""
    alice_seconds: float = 60
    """The time limit for Alice, and for any other call of a problem's code."""
    reveal: bool = False
    """Whether watchers see the contests of games in progress."""
    tournament: Tournament | None = None
    memory_gib: float = 3
    """The budget for Alice's solves, worker processes and the games in progress.

    Half of it must exceed the knapsack solvers' own limits, for games to end as they do locally.
    It excludes the server's own code (about 120 MB), the broker, a file of instances and idle
    workers. A worker's memory is sampled, so it can briefly exceed its share. A game on a generated
    pool of 10,000-item instances reserves about 100 MiB.
    """
    record_gib: float = 10
    """The budget for the record's size. SQLite's write-ahead log adds a few megabytes."""

    def __post_init__(self) -> None:
        for name, seconds in (
            ("--deadline", self.deadline),
            ("--patience", self.idle_timeout_seconds),
            ("--alice-time", self.alice_seconds),
        ):
            if seconds is not None and not 0 < seconds < math.inf:
                raise InputError(f"{name} must be a positive number of seconds; got {seconds:g}")
        if not MIN_MEMORY_GIB <= self.memory_gib < math.inf:
            raise InputError(
                f"--memory must be at least {MIN_MEMORY_GIB} GiB and finite; "
                f"got {self.memory_gib:g}"
            )
        if not self.record_gib > 0:
            raise InputError(f"--record-size must be above 0 GiB; got {self.record_gib:g}")
        if self.tournament and self.collection and not self.defaults.pool:
            raise InputError(
                "a tournament needs a class of instances or a pool: "
                "a second attempt on a sample would meet instances already seen"
            )

    def get_problem(self, name: str) -> Problem:
        """Never loads a problem: a client chooses only among those that the operator loaded."""
        for problem in self.problems:
            if problem.name == name:
                return problem
        names = [problem.name for problem in self.problems]
        raise InputError(
            f"this server plays {' and '.join(names)}, not {escape_text(name, 64)}; "
            f"add --problem {names[0]}"
        )


def load_collection(
    problem: Problem, instances: InstancesSpec, options: FileOptions
) -> Collection | None:
    """The instances of a file, directory or list, or None if `instances` names a class."""
    if instances is None or _is_class_name(instances, problem):
        if options != FileOptions():
            raise InputError("options for reading a file need --instances FILE")
        return None
    if isinstance(instances, str | Path):
        name = escape_text(Path(instances).resolve().name)
        members = problem.read_instances(Path(instances), options)
    else:
        name, members = "the given instances", list(instances)
    return Collection(problem, name, members, bool(options.allow_duplicates))


def _is_class_name(text: object, problem: Problem) -> bool:
    if not isinstance(text, str) or Path(text).exists():
        return False
    return text in problem.info.generator_names or bool(re.fullmatch(r"[\w -]+:[^/]*", text))
