"""Reads knapsack instances from a file or a directory."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple
lazy import logging

from ...errors import InputError
from ...formatting import escape_text
from ...text_files import read_sheets
from ..decimal_scaling import Number, validate_number
from ..instance import Instance
from .field_names import quote_name
from .layouts import LAYOUTS, ORDERS, parse_text
from .number_parser import NumberParser
from .parsed_instance import LayoutMismatchError, ParsedInstance, ReadOptions
from .split_files_reader import group_parts, is_part_name, parse_parts

__all__ = ["LAYOUTS", "MAX_BYTES", "ORDERS", "Reading", "format_unused", "read", "read_instances"]

MAX_BYTES = 2**27
_MAX_LISTED_UNUSED = 30
_IGNORED_FILE = re.compile(
    r"(readme|licen[cs]e|optima)(\..*)?|.*\.md|thumbs\.db|desktop\.ini", re.I
)


class Reading(NamedTuple):
    """An instance, and how its file was interpreted."""

    instance: Instance
    layout: str
    columns: str
    labels: tuple[str, ...]  # the items' names, if the file has any
    unused: tuple[str, ...] = ()  # the numeric columns and keys, and the rows, that were skipped


def read_instances(
    path: str | os.PathLike[str],
    *,
    layout: str | None = None,
    capacity: float | Decimal | str | None = None,
    weight_column: str | None = None,
    profit_column: str | None = None,
) -> list[Instance]:
    """The instances of a file, or of all files under a directory in the order of their names.

    `layout` is one of LAYOUTS, one of ORDERS, or both joined by a colon. `capacity` overrides the
    file's. `weight_column` and `profit_column` are headings or JSON keys. Data that was not used
    is logged as a warning. In a directory, a file that is neither hidden nor matched by
    _IGNORED_FILE must be readable.
    """
    columns = {"weight_column": weight_column, "profit_column": profit_column}
    readings = read(path, layout=layout, capacity=capacity, **columns)
    if unused := tuple(dict.fromkeys(entry for reading in readings for entry in reading.unused)):
        logger = logging.getLogger(__name__)
        logger.warning("%s: not used: %s", escape_text(str(path)), format_unused(unused))
    return [reading.instance for reading in readings]


def read(
    path: str | os.PathLike[str],
    *,
    layout: str | None = None,
    capacity: float | Decimal | str | None = None,
    weight_column: str | None = None,
    profit_column: str | None = None,
) -> list[Reading]:
    """As `read_instances`, but returns with each instance how its file was interpreted."""
    options = ReadOptions(
        *_parse_format(layout or ""), _parse_capacity(capacity), weight_column, profit_column
    )
    path = Path(path)
    is_directory = os.path.isdir(path)  # noqa: PTH112 (Path.is_dir raises if the name is too long)
    root, files = (path, _list_files(path)) if is_directory else (path.parent, [path])
    siblings = sorted(root.iterdir()) if is_part_name(path) and os.path.isfile(path) else files  # noqa: PTH113
    groups = {} if options.layout else group_parts(siblings)
    group_by_file = {file: key for key, parts in groups.items() for file in parts.values()}
    readings: list[Reading] = []
    consumed: set[Path] = set()
    for file in files:
        if file in consumed:
            continue
        if (key := group_by_file.get(file)) and (reading := _read_parts(key, groups[key], options)):
            readings.append(reading)
            consumed.update(groups[key].values())
        else:
            readings += _read_file(file, file.relative_to(root).as_posix(), options)
    return readings


def format_unused(unused: tuple[str, ...]) -> str:
    omitted_count = len(unused) - _MAX_LISTED_UNUSED
    return ", ".join(unused[:_MAX_LISTED_UNUSED]) + f" and {omitted_count:,} more" * (
        omitted_count > 0
    )


def _parse_format(spec: str) -> tuple[str | None, str | None]:
    """Returns the layout and the column order."""
    words = [word.strip() for word in spec.lower().split(":") if word.strip()]
    layout = next((word for word in words if word in LAYOUTS), None)
    order = next((word for word in words if word in ORDERS), None)
    if bool(layout) + bool(order) != len(words):
        raise InputError(
            f"unknown format '{escape_text(spec, 60)}'; expected ORDER, LAYOUT or LAYOUT:ORDER, "
            f"where ORDER is {' or '.join(ORDERS)} and LAYOUT is one of {', '.join(LAYOUTS)}"
        )
    return layout, order


def _parse_capacity(capacity: object) -> Number | None:
    if isinstance(capacity, str):
        return NumberParser([capacity]).parse_cell(capacity, "the capacity")
    return None if capacity is None else validate_number(capacity, "the capacity")


def _list_files(directory: Path) -> list[Path]:
    files = sorted(
        file
        for file in directory.rglob("*")
        if file.is_file()
        and not _IGNORED_FILE.fullmatch(file.name)
        and not any(p.startswith((".", "__", "~$")) for p in file.relative_to(directory).parts)
    )
    if not files:
        raise InputError(f"{escape_text(str(directory))}: the directory holds no instance files")
    return files


@contextmanager
def _prefix_errors(prefix: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{escape_text(prefix)}: {error}" if prefix else str(error)) from None


def _read_parts(key: Path, parts: dict[str, Path], options: ReadOptions) -> Reading | None:
    """Returns None if the files only have names like those of a split instance."""
    with _prefix_errors(str(key)):
        try:
            parsed = parse_parts(parts, MAX_BYTES)
        except LayoutMismatchError:
            return None
        return _build_reading(parsed, "separate files", key.name, options)


def _read_file(file: Path, name: str, options: ReadOptions) -> list[Reading]:
    """A workbook's sheets that fit no layout are reported as unused, unless none fits."""
    found: list[tuple[str, str, ParsedInstance]] = []
    mismatches: dict[str, InputError] = {}
    with _prefix_errors(str(file)):
        for title, text in read_sheets(file, MAX_BYTES).items():
            sheet = title and f"sheet {quote_name(title)}"
            with _prefix_errors(sheet):
                try:
                    layout, instances = parse_text(text, file.name, options)
                    found += [(title, layout, parsed) for parsed in instances]
                except LayoutMismatchError as error:
                    mismatches[sheet] = error
        if not found:
            sheet, first_error = next(iter(mismatches.items()))
            with _prefix_errors(sheet):
                raise first_error
        readings = []
        for index, (title, layout, parsed) in enumerate(found):
            parsed = parsed._replace(unused=(*parsed.unused, *mismatches))
            instance_name = parsed.name or (f"{name}#{title or index}" if len(found) > 1 else name)
            with _prefix_errors(instance_name if len(found) > 1 else ""):
                readings.append(_build_reading(parsed, layout, instance_name, options))
    return readings


def _build_reading(parsed: ParsedInstance, layout: str, name: str, options: ReadOptions) -> Reading:
    capacity = parsed.capacity if options.capacity is None else options.capacity
    if capacity is None:
        unused = f" (not used: {format_unused(parsed.unused)})" if parsed.unused else ""
        raise InputError(f"no capacity is stated; give one with --capacity{unused}")
    instance = Instance.from_decimals(parsed.weights, parsed.profits, capacity, name)
    return Reading(instance, layout, parsed.columns, parsed.labels, parsed.unused)
