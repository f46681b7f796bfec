"""One knapsack instance, validated once so that no solver has to."""

import operator
import struct
from array import array
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any, NamedTuple, Self

import msgspec

from ..errors import InputError
from ..formatting import escape_text, format_count
from .decimal_scaling import (
    MAX_SUM,
    Number,
    Scale,
    compute_exact_sum,
    scale_profits,
    scale_weights,
    validate_number,
)

__all__ = ["MAX_ITEMS", "MAX_SUM", "Instance", "UnscaledValues"]

MAX_ITEMS = 1_000_000


class UnscaledValues(NamedTuple):
    """The numbers of an instance as given, and the scales that made them integers."""

    weights: Sequence[Number]
    profits: Sequence[Number]
    capacity: Number
    weight_scale: Scale = Scale()
    profit_scale: Scale = Scale()


class Instance:
    """Items with integer weights and profits, and the capacity of the knapsack.

    Immutable. Two instances are equal when their numbers are, whatever their names.
    """

    __slots__ = ("_capacity", "_name", "_packed", "_profits", "_unscaled", "_weights")

    # None until first used in an instance that was built from arrays. The tuples take up to five
    # times the memory of `_packed`, and `exact` does not need them.
    _weights: tuple[int, ...] | None
    _profits: tuple[int, ...] | None

    def __init__(
        self, weights: Iterable[int], profits: Iterable[int], capacity: int, name: str = ""
    ) -> None:
        if type(capacity) is not int or capacity < 0:
            capacity = _validate_integer(capacity, "the capacity")
        self._capacity = capacity
        self._name = name
        self._unscaled: UnscaledValues | None = None
        if type(weights) is type(profits) is array and weights.typecode == profits.typecode == "Q":
            _check_item_count(len(weights), len(profits))
            total_weight = _check_sum(sum(weights), "weight")
            _check_sum(sum(profits), "profit")
            self._weights = self._profits = None
            self._packed = b"".join((weights, profits, array("Q", [min(capacity, total_weight)])))
            return
        try:
            weights, profits = tuple(weights), tuple(profits)
        except TypeError:
            raise InputError("weights and profits must each be a list of numbers") from None
        item_count = len(weights)
        if item_count != len(profits) or item_count > MAX_ITEMS:
            _check_item_count(item_count, len(profits))
        self._weights, total_weight = _sum_integers(weights, "weight")
        self._profits, _ = _sum_integers(profits, "profit")
        try:
            self._packed = struct.pack(
                f"{2 * item_count + 1}Q",
                *self._weights,
                *self._profits,
                min(capacity, total_weight),
            )
        except struct.error:  # packing as unsigned is the cheapest way to find a negative
            _validate_integers(weights, "weight")
            _validate_integers(profits, "profit")
            raise

    @classmethod
    def from_decimals(
        cls, weights: Iterable[Any], profits: Iterable[Any], capacity: Any, name: str = ""
    ) -> Self:
        """Scales floats or Decimals to integers. A float stands for the digits that it prints."""
        weights, profits = _validate_column(weights, "weight"), _validate_column(profits, "profit")
        _check_item_count(len(weights), len(profits))
        capacity = validate_number(capacity, "the capacity")
        if type(weights) is type(profits) is array and type(capacity) is int:
            return cls(weights, profits, capacity, name)
        scaled_weights, scaled_capacity, weight_scale = scale_weights(weights, capacity)
        scaled_profits, profit_scale = scale_profits(profits, (w <= capacity for w in weights))
        instance = cls(scaled_weights, scaled_profits, scaled_capacity, name)
        instance._unscaled = UnscaledValues(
            tuple(weights), tuple(profits), capacity, weight_scale, profit_scale
        )
        return instance

    @property
    def weights(self) -> tuple[int, ...]:
        if self._weights is None:
            self._weights = tuple(self._view_column(0))
        return self._weights

    @property
    def profits(self) -> tuple[int, ...]:
        if self._profits is None:
            self._profits = tuple(self._view_column(1))
        return self._profits

    @property
    def capacity(self) -> int:
        return self._capacity

    @property
    def name(self) -> str:
        return self._name

    @property
    def item_count(self) -> int:
        return len(self._packed) // 16

    @property
    def packed(self) -> bytes:
        """Weights, profits and usable capacity as native 64-bit integers, for the kernels."""
        return self._packed

    @property
    def unscaled(self) -> UnscaledValues:
        return self._unscaled or UnscaledValues(
            self._weights or self._view_column(0),
            self._profits or self._view_column(1),
            self._capacity,
        )

    @property
    def rounded(self) -> bool:
        """Whether digits were dropped to fit the decimals into 63 bits."""
        return self.unscaled.weight_scale.rounded or self.unscaled.profit_scale.rounded

    def value(self, items: Iterable[int]) -> int | Decimal:
        """The total profit of `items`, in unscaled numbers."""
        if self._unscaled:
            return compute_exact_sum(map(self._unscaled.profits.__getitem__, items))
        return sum(map((self._profits or self._view_column(1)).__getitem__, items))

    def weight(self, items: Iterable[int]) -> int | Decimal:
        """The total weight of `items`, in unscaled numbers."""
        if self._unscaled:
            return compute_exact_sum(map(self._unscaled.weights.__getitem__, items))
        return sum(map((self._weights or self._view_column(0)).__getitem__, items))

    def _view_column(self, index: int) -> Sequence[int]:
        count = self.item_count
        return memoryview(self._packed).cast("Q")[index * count : (index + 1) * count]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Instance):
            return NotImplemented
        if self._packed != other._packed:
            return False
        left, right = self.unscaled, other.unscaled
        return (
            left[2:] == right[2:]
            and tuple(left.weights) == tuple(right.weights)
            and tuple(left.profits) == tuple(right.profits)
        )

    def __hash__(self) -> int:
        return hash(self._packed)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.weights, self.profits, self._capacity, self._name), self._unscaled

    def __setstate__(self, unscaled: UnscaledValues) -> None:
        self._unscaled = unscaled

    def __repr__(self) -> str:
        name = f", name={self._name!r}" if self._name else ""
        return (
            f"Instance(weights={self.weights}, profits={self.profits}, "
            f"capacity={self._capacity}{name})"
        )


def _check_item_count(weight_count: int, profit_count: int) -> None:
    if weight_count != profit_count:
        raise InputError(
            f"{format_count(weight_count, 'weight')} against {format_count(profit_count, 'profit')}"
        )
    if weight_count > MAX_ITEMS:
        raise InputError(f"{weight_count:,} items exceed the limit of {MAX_ITEMS:,}")


def _check_sum(total: int, noun: str) -> int:
    if total > MAX_SUM:
        raise InputError(
            f"the sum of {noun}s, {Decimal(total):.3g}, exceeds the limit of {MAX_SUM:.0e}"
        )
    return total


def _sum_integers(values: tuple[Any, ...], noun: str) -> tuple[tuple[int, ...], int]:
    """Returns the values as Python ints, and their sum."""
    try:
        # Only Python ints add up to one; NumPy's could overflow during the sum.
        total = sum(values) if not values or type(values[0]) is int else None
    except TypeError, ArithmeticError:
        total = None
    if type(total) is not int or total > MAX_SUM:
        values = _validate_integers(values, noun)
        total = _check_sum(sum(values), noun)
    return values, total


def _validate_integers(values: tuple[Any, ...], noun: str) -> tuple[int, ...]:
    return tuple(
        _validate_integer(value, f"the {noun} of item {index} (from 0)")
        for index, value in enumerate(values)
    )


def _validate_integer(value: Any, description: str) -> int:
    try:
        integer = int(operator.index(value))
    except TypeError:
        integer = int(validate_number(value, description))
        if integer != value:
            raise InputError(
                f"{description} is {escape_text(str(value), 40)}, not a whole number; "
                "Instance.from_decimals scales decimals"
            ) from None
    return int(validate_number(integer, description))


def pack_integers(values: Sequence[Any]) -> array[int] | None:
    """The values as an array, if each is an unsigned 64-bit integer and none is a bool."""
    try:
        return array("Q", msgspec.convert(values, list[int]))
    except msgspec.ValidationError, OverflowError:
        return None


def _validate_column(values: Iterable[Any], noun: str) -> Sequence[Any]:
    """Returns an array if all values are 64-bit unsigned integers, and otherwise a tuple."""
    if isinstance(values, array) and values.typecode == "Q":
        return values
    values = tuple(values)
    if (integers := pack_integers(values)) is not None:
        return integers
    try:
        return tuple(map(validate_number, values))
    except InputError:  # descriptions are slow to build, so only errors get them
        return tuple(
            validate_number(value, f"the {noun} of item {index} (from 0)")
            for index, value in enumerate(values)
        )
