"""The layouts that consist of unlabeled numbers. Each parser fits or raises LayoutMismatchError."""

import operator
from collections.abc import Callable
from functools import partial
from itertools import count
from typing import NamedTuple

from ...formatting import format_count
from ..decimal_scaling import Number
from .number_rows import NumberRows
from .parsed_instance import LayoutMismatchError, ParsedInstance
from .summary_rows import find_summary_rows

# With two items, two vectors would have the same shape as two item rows.
_MIN_VECTOR_LENGTH = 3


class _Header(NamedTuple):
    item_count: int
    capacity: Number
    count_line: int
    end: int  # the index of the next row


def _parse_header(rows: NumberRows, start: int, layout: str) -> _Header:
    """Parses the item count and the capacity, on one line or two as `layout` allows."""
    widths = rows.get_width(start), rows.get_width(start + 1)
    if widths[0] == 2 and layout != "kplib":
        end = start + 1
    elif widths == (1, 1) and layout != "n-capacity":
        end = start + 2
    else:
        raise LayoutMismatchError
    first, second = rows.get_values(start, end)
    if layout == "capacity-n":
        return _Header(_require_count(second), first, rows.lines[end - 1], end)
    return _Header(_require_count(first), second, rows.lines[start], end)


def _require_count(value: Number) -> int:
    if value != int(value) or value > 10**9:
        raise LayoutMismatchError
    return int(value)


def _require_scalar(rows: NumberRows, row: int) -> Number:
    if rows.get_width(row) != 1:
        raise LayoutMismatchError
    return rows.get_row(row)[0]


def check_item_count(announced: Number, line: int, found: int) -> None:
    if announced != found:
        noun = "item" if announced == 1 else "items"
        raise LayoutMismatchError(f"{announced:,} {noun} announced on line {line}, {found:,} found")


def parse_item_rows(
    rows: NumberRows, start: int, stop: int, capacity: Number | None, width: int | None = None
) -> ParsedInstance:
    """Parses rows of two numbers. In wider rows, an index comes before them."""
    width = width or (3 if rows.get_width(start) == 3 else 2)
    if (row := rows.find_other_width(start, stop, width)) is not None:
        found = format_count(rows.widths[row], "number")
        raise LayoutMismatchError(f"line {rows.lines[row]} has {found} instead of {width}")
    has_index = width > 2 and stop > start
    if has_index:
        indices = sorted(rows.get_column(start, stop, 0))
        if indices[0] not in (0, 1) or any(map(operator.ne, indices, count(int(indices[0])))):
            raise LayoutMismatchError(
                f"line {rows.lines[start]} has {width} numbers, "
                "but the first column is not an index from 0 or 1"
            )
    first, second = (rows.get_column(start, stop, has_index + column) for column in (0, 1))
    return ParsedInstance(second, first, capacity, has_index_column=has_index)


def _parse_counted_rows(rows: NumberRows, layout: str) -> list[ParsedInstance]:
    """A header, the item rows, and optionally a row with a 0/1 solution."""
    header = _parse_header(rows, 0, layout)
    stop, solution = len(rows), None
    if stop - header.end == header.item_count + 1 and rows.widths[-1] == header.item_count:
        last_row = rows.get_row(stop - 1)
        if set(last_row) <= {0, 1}:
            stop, solution = stop - 1, last_row
    if stop - header.end != header.item_count:
        parse_item_rows(rows, header.end, min(stop, header.end + 2), None, 2)
    check_item_count(header.item_count, header.count_line, stop - header.end)
    return [parse_item_rows(rows, header.end, stop, header.capacity)._replace(solution=solution)]


def _parse_capacity_last(rows: NumberRows, width: int) -> list[ParsedInstance]:
    """The item count, the item rows, then the capacity."""
    item_count = _require_count(_require_scalar(rows, 0))
    if rows.get_width(1) != width:
        raise LayoutMismatchError
    last = len(rows) - 1
    if rows.widths[last] != 1:
        raise LayoutMismatchError(f"line {rows.lines[last]} should hold only the capacity")
    check_item_count(item_count, rows.lines[0], last - 1)
    return [parse_item_rows(rows, 1, last, rows.get_row(last)[0], width)]


def _parse_capacity_first(rows: NumberRows) -> list[ParsedInstance]:
    return [parse_item_rows(rows, 1, len(rows), _require_scalar(rows, 0))]


def _parse_rows(rows: NumberRows) -> list[ParsedInstance]:
    """Item rows without a capacity, optionally after their count."""
    start = int(rows.widths[0] == 1)
    if rows.get_width(start) not in (2, 3) or (start and rows.get_row(0)[0] != len(rows) - 1):
        raise LayoutMismatchError
    parsed = parse_item_rows(rows, start, len(rows), None)
    if not start:  # refuses a last row that holds the totals
        find_summary_rows(parsed.weights, parsed.profits, rows.lines, {}, has_labels=False)
    return [parsed]


def _parse_vectors(rows: NumberRows) -> list[ParsedInstance]:
    """Two rows with a number for each item, and around them at most the count and the capacity."""
    length = max(rows.widths)
    start = rows.widths.index(length)
    if length < _MIN_VECTOR_LENGTH or rows.get_width(start + 1) != length:
        raise LayoutMismatchError
    if rows.number_count > 2 * length + 2:
        raise LayoutMismatchError
    scalars = [*rows.get_values(0, start), *rows.get_values(start + 2, len(rows))]
    if length in scalars:
        scalars.remove(length)
    if len(scalars) > 1:
        raise LayoutMismatchError(f"neither {scalars[0]} nor {scalars[1]} is the length, {length}")
    capacity = scalars[0] if scalars else None
    return [ParsedInstance(rows.get_row(start + 1), rows.get_row(start), capacity)]


def _parse_cases(rows: NumberRows, layout: str) -> list[ParsedInstance]:
    """The number of instances, then for each a header and either item rows or two vectors."""
    case_count = _require_count(_require_scalar(rows, 0))
    cases = [_parse_case(rows, 1, layout)]
    while (start := cases[-1][1]) < len(rows):
        try:
            cases.append(_parse_case(rows, start, layout))
        except LayoutMismatchError as error:
            cause = str(error) or f"line {rows.lines[start]} does not start an instance"
            raise LayoutMismatchError(cause) from None
    if len(cases) != case_count:
        announced = f"{format_count(case_count, 'instance')} announced on line {rows.lines[0]}"
        raise LayoutMismatchError(f"{announced}, {len(cases):,} found")
    return [parsed for parsed, _ in cases]


def _parse_case(rows: NumberRows, start: int, layout: str) -> tuple[ParsedInstance, int]:
    """Returns the instance and the index of the row after it."""
    item_count, capacity, _, start = _parse_header(rows, start, layout)
    if item_count != 2 and rows.get_width(start) == rows.get_width(start + 1) == item_count:
        return ParsedInstance(rows.get_row(start + 1), rows.get_row(start), capacity), start + 2
    if start + item_count > len(rows):
        raise LayoutMismatchError
    return parse_item_rows(rows, start, start + item_count, capacity), start + item_count


def count_constraints(rows: NumberRows) -> int | None:
    """The m of an OR-Library file: `n m optimum`, n profits, m × n weights and m capacities."""
    start = int(rows.widths[0] == 1)  # the number of instances
    if rows.get_width(start) not in (2, 3):
        return None
    n, m = rows.get_row(start)[:2]
    if not (isinstance(n, int) and isinstance(m, int) and n > 1 and m > 1):
        return None
    instance_count = rows.get_row(0)[0] if start else 1
    expected = start + instance_count * (rows.widths[start] + n + m * n + m)
    return m if rows.number_count == expected else None


# Sources: n-capacity is used by Coursera's course and the large-scale and low-dimensional sets,
# capacity-n by Stanford's course, jooken by Jooken, Leyman and De Causmaecker, and the -cases
# layouts by programming contests.
PARSERS: dict[str, Callable[[NumberRows], list[ParsedInstance]]] = {
    "n-capacity": partial(_parse_counted_rows, layout="n-capacity"),
    "kplib": partial(_parse_counted_rows, layout="kplib"),
    "capacity-n": partial(_parse_counted_rows, layout="capacity-n"),
    "jooken": partial(_parse_capacity_last, width=3),
    "capacity-last": partial(_parse_capacity_last, width=2),
    "capacity-first": _parse_capacity_first,
    "rows": _parse_rows,
    "vectors": _parse_vectors,
    "n-capacity-cases": partial(_parse_cases, layout="n-capacity"),
    "kplib-cases": partial(_parse_cases, layout="kplib"),
    "capacity-n-cases": partial(_parse_cases, layout="capacity-n"),
}
