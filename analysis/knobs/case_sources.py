"""Converts the user's settings and cases, and fixes the order in which cases are read."""

import io
import itertools
import os
import random
from collections.abc import Callable, Iterable, Mapping, MappingView, Set, Sized
from typing import Any

from ...core.errors import InputError
from .duplicates import DuplicateCounter, reject_duplicates

MAX_SETTING_COUNT = 100_000
MAX_ITERATOR_LENGTH = 1_000_000
_MAX_CHECKED_IN_MEMORY = 100_000
_MAX_CHECKED_ON_DEMAND = 2_000  # a data set class may read a file for each case


def _to_indexable(name: str, values: Any) -> Any:
    """Rejects containers whose iteration is misleading. A DataFrame becomes its rows."""
    type_name = type(values).__name__
    if hasattr(values, "iloc"):
        # Without the cast, a row of mixed columns would turn its integers into floats.
        return (values.astype(object) if values.ndim == 2 else values).reset_index(drop=True).iloc
    if isinstance(values, MappingView):
        return list(values)  # type: ignore[call-overload]
    for is_rejected, advice in (
        (isinstance(values, str | bytes | os.PathLike), "pass a list of values"),
        (isinstance(values, io.IOBase), "pass a list of its lines"),
        (isinstance(values, Mapping), "pass its keys(), values() or items()"),
        (isinstance(values, Set), "it has no fixed order, so pass a list"),
        (hasattr(values, "columns"), "pass a list of its rows"),
        (getattr(values, "shape", None) == (), "pass a list of values"),
    ):
        if is_rejected:
            raise InputError(f"{name} cannot be of type {type_name}: {advice}")
    if not isinstance(values, Iterable) and not hasattr(values, "__getitem__"):
        raise InputError(f"{name} must be a sequence or an iterable, not {type_name}")
    return values


def list_settings(settings: Any) -> list[Any]:
    values = list(itertools.islice(_to_indexable("settings", settings), MAX_SETTING_COUNT + 1))
    if not 1 <= len(values) <= MAX_SETTING_COUNT:
        raise InputError(f"settings must have between 1 and {MAX_SETTING_COUNT:,} values")
    return values


class SequenceSource:
    """Stored cases in one random order. A position is an index into that order."""

    def __init__(self, cases: Any, size: int, seed: int) -> None:
        self.cases, self.size = cases, size
        self._rng = random.Random(seed)
        self._order: list[int] = []
        self._swapped: dict[int, int] = {}

    def get_index(self, position: int) -> int:
        # A lazy Fisher-Yates shuffle. Journals depend on this exact order.
        while (length := len(self._order)) <= position:
            index = self._rng.randrange(length, self.size)
            self._order.append(self._swapped.get(index, index))
            self._swapped[index] = self._swapped.get(length, length)
        return self._order[position]

    def get_case(self, position: int) -> Any:
        return self.cases[self.get_index(position)]

    def describe_position(self, position: int) -> str:
        return f"cases[{self.get_index(position)}]"

    def check_duplicates(self) -> None:
        """Checks all cases, or the start of the shuffled order if there are too many to read."""
        cases = self.cases
        if isinstance(cases, range):
            return
        if type(cases).__module__.startswith("pandas"):
            cases = cases[:].to_numpy()  # pandas takes 50 µs to build each row
        in_memory = isinstance(cases, list | tuple) or hasattr(cases, "__array__")
        limit = _MAX_CHECKED_IN_MEMORY if in_memory else _MAX_CHECKED_ON_DEMAND
        if self.size <= limit:
            reject_duplicates([cases[index] for index in range(self.size)], "cases")
        else:
            sample = [cases[self.get_index(position)] for position in range(limit)]
            reject_duplicates(sample, "sampled cases")


class SamplerSource:
    """An endless source. Draws are kept, so that every setting can read the same ones."""

    size = None

    def __init__(
        self, sampler: Callable[[random.Random], Any], seed: int, allow_duplicates: bool
    ) -> None:
        self._sampler, self._rng = sampler, random.Random(seed)
        self._duplicate_counter = None if allow_duplicates else DuplicateCounter()
        self._draws: list[Any] = []
        self._error: Exception | None = None

    def get_case(self, position: int) -> Any:
        while len(self._draws) <= position:
            if self._error:  # drawing again would skip the case that raised
                raise self._error
            try:
                case = self._sampler(self._rng)
                if self._duplicate_counter:
                    self._duplicate_counter.add_case(case)
                self._draws.append(case)
            except Exception as error:
                self._error = error
        return self._draws[position]

    def describe_position(self, position: int) -> str:
        return f"draw {position + 1:,}"


type CaseSource = SequenceSource | SamplerSource


def create_case_source(cases: Any, seed: int, allow_duplicates: bool) -> CaseSource:
    """Every iterable is read to its end and shuffled, since its order may follow difficulty."""
    if callable(cases) and not isinstance(cases, Iterable | Sized):
        return SamplerSource(cases, seed, allow_duplicates)
    source = SequenceSource(*_read_sequence(cases), seed)
    if not allow_duplicates:
        source.check_duplicates()
    return source


def _read_sequence(cases: Any) -> tuple[Any, int]:
    """An indexable container of the cases, and their number."""
    values = _to_indexable("cases", cases)
    if isinstance(cases, Sized) and hasattr(values, "__getitem__"):
        size = cases.shape[0] if hasattr(cases, "shape") else len(cases)  # sparse arrays lack len
        return values, size
    limit = None if isinstance(cases, Sized) else MAX_ITERATOR_LENGTH + 1
    values = list(itertools.islice(values, limit))
    if len(values) == limit:
        raise InputError(
            f"cases is an iterator of more than {MAX_ITERATOR_LENGTH:,} items. Pass stored cases "
            "as a list, and an endless source as a function of a random.Random that returns one "
            "independent case, such as `lambda rng: rng.random()`"
        )
    return values, len(values)
