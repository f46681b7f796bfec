"""Rejects repeated cases, which would be counted as independent evidence."""

from collections.abc import Hashable, Sequence
from typing import Any

from ...core.errors import InputError
from .case_keys import KeyBuilder

_MAX_DUPLICATE_FRACTION = 0.1
_MAX_SAMPLED_FRACTION = 0.5
"""Independent draws can coincide. Past this they suggest a few stored cases, not a population."""
_SEQUENCE_ADVICE = (
    "Remove them or, if the cases are independent draws that can coincide, pass "
    "allow_duplicates=True (--allow-duplicates)"
)
_SAMPLER_ADVICE = (
    "Check whether the sampler passed as cases reseeds a generator on each draw, cycles through "
    "stored cases (pass those as a list), or returns an object that is modified later. If it "
    "draws independently from a small population, pass allow_duplicates=True"
)


class DuplicateCasesError(InputError):
    """Too many of the cases are repeats."""


def _make_error(
    duplicate_count: int, case_count: int, description: str, is_sampled: bool, builder: KeyBuilder
) -> DuplicateCasesError:
    advice = _SAMPLER_ADVICE if is_sampled else _SEQUENCE_ADVICE
    if builder.ignored_types:
        names = ", ".join(sorted(builder.ignored_types))
        advice += f". Fields that are opaque or deeply nested were ignored ({names})"
    return DuplicateCasesError(
        f"{duplicate_count:,} of {case_count:,} {description} are repeats, and a repeat is no "
        f"new evidence. {advice}"
    )


def reject_duplicates(cases: Sequence[Any], description: str, *, is_sampled: bool = False) -> None:
    """`description` names the cases in the error message."""
    builder = KeyBuilder()
    duplicate_count = len(cases) - len(set(map(builder.build_key, cases)))
    max_fraction = _MAX_SAMPLED_FRACTION if is_sampled else _MAX_DUPLICATE_FRACTION
    if duplicate_count > max_fraction * len(cases):
        raise _make_error(duplicate_count, len(cases), description, is_sampled, builder)


class DuplicateCounter:
    """Checks a sampler after each draw, so that a faulty one wastes few calls.

    It counts pairs of consecutive draws. A sampler that reseeds or cycles repeats those too, while
    an independent one over N values reaches the limit only after about N²/5 draws.
    """

    def __init__(self) -> None:
        self._builder = KeyBuilder()
        self._pairs: set[tuple[Hashable, Hashable]] = set()
        self._last_key: Hashable = None
        self._count = 0

    def add_case(self, case: Any) -> None:
        key = self._builder.build_key(case)
        self._pairs.add((self._last_key, key))
        self._last_key, self._count = key, self._count + 1
        duplicate_count = self._count - len(self._pairs)
        if duplicate_count > _MAX_DUPLICATE_FRACTION * self._count:
            description = "pairs of consecutive draws"
            raise _make_error(duplicate_count, self._count, description, True, self._builder)
