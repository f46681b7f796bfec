"""Hashable keys that are equal for cases with equal contents."""

import random
from collections.abc import Hashable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from types import BuiltinMethodType, FunctionType, MethodType, ModuleType
from typing import Any

_MAX_DEPTH = 8
_MIN_LARGE_LENGTH = 32
_MIN_LARGE_BYTES = 4096
_IDENTITY_HASH: object = object.__hash__
_SCALAR_TYPES = frozenset({int, str, bytes, bool, type(None)})


def _starts_with_row_label(value: Sequence[Any]) -> bool:
    """Whether it comes from a DataFrame's `itertuples` or `iterrows`."""
    if len(value) == 2 and hasattr(row := value[1], "iloc"):
        return row.ndim == 1 and row.name is value[0]
    return getattr(value, "_fields", ())[:1] == ("Index",)


def _may_be_large(value: Any) -> bool:
    if isinstance(value, (tuple, list, dict)):
        return len(value) >= _MIN_LARGE_LENGTH
    size = getattr(value, "nbytes", None)
    return not isinstance(size, int) or size >= _MIN_LARGE_BYTES


class KeyBuilder:
    """Builds keys that are equal for values with equal contents, including NaN.

    A field whose contents cannot be read is ignored, since its identity would hide every repeat.
    A whole case of that kind is keyed by `id`, so the caller must keep the cases alive.
    """

    def __init__(self) -> None:
        self.ignored_types: set[str] = set()
        self._large_values: dict[int, tuple[Any, Hashable]] = {}  # cases may share a model

    def build_key(self, value: Any, depth: int = 0) -> Hashable:
        if type(value) in _SCALAR_TYPES:
            return value  # type: ignore[no-any-return]
        if isinstance(value, float):
            return value if value == value else "NaN"
        if depth == _MAX_DEPTH:
            return self._ignore_field(value)
        if _may_be_large(value):
            if id(value) not in self._large_values:
                self._large_values[id(value)] = (
                    value,
                    hash(self._build_compound_key(value, depth + 1)),
                )
            return self._large_values[id(value)][1]
        return self._build_compound_key(value, depth + 1)

    def _build_compound_key(self, value: Any, depth: int) -> Hashable:
        if isinstance(value, (tuple, list)):
            if _starts_with_row_label(value):
                value = value[1:]
            if len(value) >= _MIN_LARGE_LENGTH and set(map(type, value)) <= {int, float}:
                return tuple(value)
            return tuple([self.build_key(item, depth) for item in value])
        if hasattr(value, "numpy"):  # a tensor
            with suppress(Exception):
                value = value.numpy()
        has_pointers = getattr(getattr(value, "dtype", None), "hasobject", False)
        if hasattr(value, "tobytes") and not has_pointers:
            return hash(value.tobytes())
        if isinstance(value, Mapping):
            return frozenset([(key, self.build_key(item, depth)) for key, item in value.items()])
        if isinstance(value, Set):
            return frozenset(value)
        if hasattr(value, "tolist"):
            return self.build_key(value.tolist(), depth)
        if hasattr(value, "tocoo"):
            return self.build_key((value.tocoo().coords, value.tocoo().data), depth)
        if type(value) is random.Random:
            return hash(value.getstate())
        if hasattr(value, "bit_generator"):  # a NumPy generator
            return self.build_key(value.bit_generator.state, depth)
        if isinstance(value, FunctionType):
            captured = [value.__defaults__, value.__kwdefaults__]
            for cell in value.__closure__ or ():
                with suppress(ValueError):  # the variable is unassigned
                    captured.append(cell.cell_contents)
            return value.__code__, self.build_key(captured, depth - 1)
        if isinstance(value, type | ModuleType):
            return id(value)
        is_method = isinstance(value, MethodType | BuiltinMethodType)  # they compare by identity
        if type(value).__hash__ is not _IDENTITY_HASH and not is_method:
            with suppress(TypeError):  # a frozen dataclass can hold an unhashable field
                hash(value)
                return value  # type: ignore[no-any-return]
        if state := _read_state(value):
            return id(type(value)), *[self.build_key(part, depth) for part in state]
        return id(value) if depth == 1 else self._ignore_field(value)

    def _ignore_field(self, value: Any) -> Hashable:
        self.ignored_types.add(type(value).__name__)
        return id(type(value))


def _read_state(value: Any) -> list[Any]:
    """What pickle would store of an object, or else its attributes. Empty if there is neither."""
    try:
        reduced = value.__reduce_ex__(4)
    except Exception:
        return [*filter(None, [getattr(value, "__dict__", None)])]
    if isinstance(reduced, str):  # the name of a global
        return [reduced]
    arguments = [argument for argument in reduced[1] if argument is not type(value)]
    parts = [list(part) if isinstance(part, Iterator) else part for part in reduced[2:]]
    return arguments + [part for part in parts if part is not None]
