"""A user's Bob at one strength, in the role of Alice."""

from functools import cache, partial
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.formatting import escape_text
from ..core.problems.base import Instance, Problem, ProblemError, Solution
from ..core.protocol.messages import Task, is_forfeit
from ..core.resource_pool import ResourcePool
from ..core.scoring import Value
from .bob import parse_strengths
from .runners.base import SolverRunner
from .runners.factory import create_runner


def split_bob_spec(spec: str) -> tuple[str, Value | None]:
    """Splits `BOB:STRENGTH`, where STRENGTH is the value that his solver receives."""
    bob, _, text = spec.rpartition(":")
    if bob and not Path(spec).exists():
        for number_type in int, float:
            try:
                return bob, number_type(text)
            except ValueError:
                continue
    return spec, None


class ExternalAlice:
    """`spec` is `BOB:STRENGTH`, or `BOB` for the top strength that he declares."""

    def __init__(self, spec: str, problem: Problem) -> None:
        bob, setting = split_bob_spec(spec)
        strengths = None if setting is None else parse_strengths([setting], "Alice's strength")
        create = partial(create_runner, bob, problem, strengths=strengths)
        runner = create()
        self._runners = ResourcePool(create, _close_runner)
        self._runners.release_resource(runner)
        if runner.metadata.max_strength is None:
            raise InputError(f"give Alice a strength, as in --alice {escape_text(bob)}:3")
        self._spec, self._problem, self._strength = spec, problem, runner.metadata.max_strength
        setting = runner.metadata.get_setting(self._strength)
        self.name = f"{escape_text(Path(bob).name, 40)}:{setting}"
        self.fingerprint = runner.fingerprint

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore_alice, (self._spec, self._problem)

    def solve(self, instance: Instance) -> Solution:
        task = Task("contest", 1, self._strength, **self._problem.encode_instance(instance))
        with self._runners.acquire_resource() as runner:
            if runner.fingerprint != self.fingerprint:
                raise ProblemError(f"the files of {self.name} changed after she was loaded")
            [response] = runner.solve([task], None)
            if is_forfeit(response.answer):
                raise ProblemError(f"{self.name}: {response.answer['forfeit']}", response.traceback)
        return response.answer


def _close_runner(runner: SolverRunner) -> None:
    runner.close()


@cache
def _restore_alice(spec: str, problem: Problem) -> ExternalAlice:
    """One object for each process of a study, so that its games share her runners."""
    return ExternalAlice(spec, problem)
