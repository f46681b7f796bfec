"""One side of a comparison: a Bob, the strength at which he is compared, and his other ones."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from typing import Any, NamedTuple

from ...core.errors import InputError
from ...core.problems.base import Instance
from ...core.protocol.messages import Task
from ...core.scoring import Value
from ...players.bob import BobMetadata, log, parse_strengths
from ...players.external_alice import split_bob_spec
from ...players.runners.factory import create_runner
from ..contest_evaluator import ContestEvaluator

_MAX_CURVE_POINTS = 8


class Measurement(NamedTuple):
    value: Value | None
    """None for a forfeit."""
    seconds: float
    is_timeout: bool


class Contestant:
    """`stack` owns his processes. Without `setting`, he is compared at his top strength."""

    def __init__(
        self,
        bob: object,
        setting: Value | None,
        evaluator: ContestEvaluator,
        stack: ExitStack,
        *,
        jobs: int,
        deadline: float | None,
    ) -> None:
        self.deadline, self._evaluator = deadline, evaluator
        self._reported_forfeit_codes: set[str | None] = set()
        bob, setting = _parse_spec(bob, setting)

        def open_runner(strengths: tuple[Value, ...] | None) -> BobMetadata:
            self._runner = create_runner(
                bob, evaluator.problem, strengths=strengths, jobs=jobs, in_process=deadline is None
            )
            stack.enter_context(closing(self._runner))
            return self._runner.metadata

        metadata = open_runner(None)
        self.name = metadata.name
        top = evaluator.game.terms.top if metadata.max_strength is None else metadata.max_strength
        self.setting = metadata.get_setting(top) if setting is None else setting
        if metadata.solver and not (isinstance(self.setting, int) and self.setting >= 0):
            raise InputError(f"{self.name}'s strength must be an integer from 0; got {setting}")
        self.curve_settings = _select_curve_settings(metadata, self.setting)
        """From weakest to strongest, including `setting`."""
        self._settings: Sequence[Any] = (metadata.strengths or range(top + 1))[: top + 1]
        # A task carries an index, so the runner must list each value.
        if not all(value in self._settings for value in self.curve_settings):
            self._runner.close()
            self._settings = tuple(self.curve_settings)
            open_runner(self._settings)
        self._runner.prepare_solver()

    def solve_contests(self, instances: Sequence[Instance], first: int) -> list[Measurement]:
        """Solves the contests from number `first`, and logs the first forfeit of each kind."""
        return self._measure_answers(instances, first, self.setting, self.deadline)

    def solve_at_setting(
        self, instance: Instance, contest: int, setting: Value, deadline: float | None
    ) -> Measurement:
        return self._measure_answers([instance], contest, setting, deadline)[0]

    def _measure_answers(
        self, instances: Sequence[Instance], first: int, setting: Value, deadline: float | None
    ) -> list[Measurement]:
        evaluator, strength = self._evaluator, self._settings.index(setting)
        tasks = [
            Task("contest", contest, strength, **evaluator.problem.encode_instance(instance))
            for contest, instance in enumerate(instances, first)
        ]
        member_count = len(self._runner.metadata.members)
        measurements: list[Measurement] = []
        while len(measurements) < len(tasks):  # a runner ends its batch at a forfeit
            for response in self._runner.solve(tasks[len(measurements) :], deadline):
                index = len(measurements)
                result = evaluator.evaluate_answer(instances[index], response.answer, member_count)
                is_timeout = result.forfeit_code == "timeout"
                is_forfeit = result.value is None and (not is_timeout or deadline == self.deadline)
                if is_forfeit and result.forfeit_code not in self._reported_forfeit_codes:
                    self._reported_forfeit_codes.add(result.forfeit_code)
                    heading = f"Forfeit of {self.name}:{setting} in contest {first + index}"
                    log.warning(f"{heading}: {result.forfeit}\n{response.traceback}".rstrip())
                seconds = response.seconds
                seconds = max(seconds) if isinstance(seconds, list) else seconds
                measurements.append(Measurement(result.value, seconds, is_timeout))
        return measurements


def _parse_spec(bob: object, setting: Value | None) -> tuple[object, Value | None]:
    if isinstance(bob, str):
        bob, suffix = split_bob_spec(spec := bob)
        if suffix is not None:
            if setting is not None:
                raise InputError(f"{spec!r} has a strength, so leave out strength_a or strength_b")
            setting = suffix
    return bob, None if setting is None else parse_strengths([setting], "a Bob's strength")[0]


def _select_curve_settings(metadata: BobMetadata, setting: Value) -> list[Value]:
    """His declared strengths, or else the integers up to `setting`, thinned if they are many."""
    steps, top = _MAX_CURVE_POINTS - 1, metadata.max_strength
    if metadata.strengths:
        declared = metadata.strengths[: None if top is None else top + 1]
        indices = {round((len(declared) - 1) * step / steps) for step in range(steps + 1)}
        if setting in declared:
            return [declared[index] for index in sorted(indices | {declared.index(setting)})]
        settings = [setting, *(declared[index] for index in indices)]
        return sorted(settings, reverse=declared[0] > declared[-1])
    if not isinstance(setting, int) or setting < 0:
        return [setting]
    top = setting if top is None else top
    if top <= steps:
        return sorted({*range(top + 1), setting})
    return sorted({0, top, setting, *(round(top ** (step / steps)) for step in range(steps))})
