"""JSON: an instance, a list of instances, one instance a line, or a list of items.

This includes the files of pykp, and OR-Tools' arguments for one constraint.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from ...errors import InputError
from ...formatting import escape_text
from ..decimal_scaling import validate_number
from ..instance import MAX_ITEMS, pack_integers
from .field_names import (
    LABEL_NAMES,
    FieldClassifier,
    choose_item_fields,
    describe_missing_fields,
    find_fields,
    find_item_fields,
    quote_name,
    split_words,
)
from .json_stream import iterate_records
from .number_parser import NumberParser
from .parsed_instance import LayoutMismatchError, ParsedInstance, ReadOptions

_SIGNATURE = re.compile(r'^\s*(\{|\[\s*[\[\]{"])|\{\s*"\w+"\s*:')
_MAX_KEYS = 200
_COUNT_WORDS = frozenset({"n", "num", "number", "of", "item", "items", "count"})

_Fields = dict[str, Any]


def parse_json(text: str, options: ReadOptions) -> list[ParsedInstance]:
    if not options.layout and not _SIGNATURE.search(text, 0, 1000):
        raise LayoutMismatchError
    objects = map(_require_object, iterate_records(text))
    records = chain.from_iterable(_unwrap_instances(record, options) for record in objects)
    first = next(records, None)
    if first is None:
        raise InputError("the list holds no instances")
    if _find_items_key(first) is None and not any(_find_list_fields(first, options)):
        if not all(find_item_fields(tuple(first), options)):
            raise InputError(describe_missing_fields(list(first), options, "key"))
        return [_build_instance(_collect_columns(chain([first], records)), {}, options, "key")]
    return [parse_record(record, options, "key") for record in chain([first], records)]


def _unwrap_instances(record: _Fields, options: ReadOptions) -> Iterable[_Fields]:
    """Expands {"instances": [...]}. The wrapper's other keys apply to each instance."""
    key = _find_items_key(record) if list in map(type, record.values()) else None
    if key is None or key.strip().lower() == "items":
        return [record]
    first = record[key][0]
    if all(_find_list_fields(record, options)) or not isinstance(first, dict):
        return [record]
    if "items" not in first and not all(_find_list_fields(first, options)):
        return [record]
    shared = {name: value for name, value in record.items() if name not in (key, "name")}
    return (shared | _require_object(instance) for instance in record[key])


def parse_record(record: _Fields, options: ReadOptions, noun: str) -> ParsedInstance:
    """Parses one instance from named values and lists. `noun` is what messages call a name."""
    _check_key_count(record)
    items_key = _find_items_key(record)
    if items_key is None or all(_find_list_fields(record, options)):
        columns = {key: value for key, value in record.items() if isinstance(value, list)}
        scalars = {key: value for key, value in record.items() if key not in columns}
        return _build_instance(columns, scalars, options, noun)
    items = record[items_key]
    scalars = {key: value for key, value in record.items() if key != items_key}
    if isinstance(items, dict):
        items = [{"name": name} | _require_object(item) for name, item in items.items()]
    if items and all(isinstance(item, list) and len(item) == 2 for item in items):
        pairs = {"profit": [item[0] for item in items], "weight": [item[1] for item in items]}
        return _build_instance(pairs, scalars, ReadOptions(), noun)._replace(columns="")
    if not items:
        return _build_instance({"weight": [], "profit": []}, scalars, ReadOptions(), noun)
    return _build_instance(_collect_columns(map(_require_object, items)), scalars, options, noun)


def _require_object(value: Any) -> _Fields:
    if not isinstance(value, dict):
        raise InputError(f"expected a JSON object, got {escape_text(repr(value), 40)}")
    return value


def _check_key_count(fields: _Fields) -> None:
    if len(fields) > _MAX_KEYS:
        raise InputError(f"the JSON keys exceed the limit of {_MAX_KEYS}")


def _find_list_fields(record: _Fields, options: ReadOptions) -> tuple[list[int], list[int]]:
    _check_key_count(record)
    return find_item_fields(tuple(key for key in record if isinstance(record[key], list)), options)


def _find_items_key(record: _Fields) -> str | None:
    """`items`, or else the only key that holds a list of objects or pairs."""
    keys = [key for key in record if key.strip().lower() == "items"]
    keys = [key for key in keys if isinstance(record[key], list | dict)] or [
        key
        for key, value in record.items()
        if isinstance(value, list) and value and isinstance(value[0], dict | list)
    ]
    return keys[0] if len(keys) == 1 else None


def _collect_columns(items: Iterable[_Fields]) -> _Fields:
    """Transposes item objects into one list for each key, with None where an item lacks it."""
    columns: _Fields = {}
    for index, item in enumerate(items):
        if index == MAX_ITEMS:
            raise InputError(f"the items exceed the limit of {MAX_ITEMS:,}")
        if not item.keys() <= columns.keys():
            _check_key_count(columns | item)
            columns |= {key: [None] * index for key in item if key not in columns}
        for key, column in columns.items():
            column.append(item.get(key))
    return columns


def _flatten_fields(fields: _Fields, prefix: str = "") -> dict[str, list[Any]]:
    """Maps each key to a list of values. A nested object's keys get its own as a prefix."""
    flat: dict[str, list[Any]] = {}
    for key, value in fields.items():
        if isinstance(value, dict) and not prefix and len(value) <= _MAX_KEYS:
            flat |= _flatten_fields(value, f"{key}.")
        else:
            flat[prefix + key] = value if isinstance(value, list) else [value]
    return flat


def _build_instance(
    columns: _Fields, scalars: _Fields, options: ReadOptions, noun: str
) -> ParsedInstance:
    """`columns` has the lists that may hold a value for each item, and `scalars` the rest."""
    keys = list(columns)
    # Beside profits, a key called values holds something else, such as results.
    has_profits = any(key.lower() in ("profit", "profits") for key in keys)
    if has_profits and not (options.weight_column or options.profit_column):
        keys = [key for key in keys if key.lower() not in ("value", "values")]
    weight_key, profit_key = (keys[index] for index in choose_item_fields(keys, options, noun))
    weights, profits = (_unwrap_list(columns[key], key) for key in (weight_key, profit_key))
    others = {key: columns[key] for key in columns if key not in (weight_key, profit_key)}
    label_keys = [key for key in others if len(others[key]) == len(weights)]
    labels: list[Any] = []
    if matches := find_fields(label_keys, LABEL_NAMES):
        labels = others.pop(label_keys[matches[0]])
    name = next((scalars[key] for key in scalars if key.lower() == "name"), None)
    fields = others | {
        "capacity" if key in ("c", "C", "W") and "capacity" not in scalars else key: values
        for key, values in _flatten_fields(scalars).items()
        if key.lower() != "name" and not _is_item_count(key, values, len(weights))
    }
    stated, unused = FieldClassifier(weight_key, others).extract_capacities(fields, noun)
    packed = [pack_integers(column) or column for column in (weights, profits)]
    weights, profits, capacities = _parse_strings(*packed, stated)
    distinct = {validate_number(capacity, "the capacity") for capacity in capacities}
    is_per_item = len(capacities) == len(weights) and not scalars
    if len(distinct) > 1 or (len(capacities) > 1 and not is_per_item and _has_list(fields)):
        raise InputError(
            f"more than one capacity is stated ({min(distinct)} and {max(distinct)}); "
            "only one knapsack with one constraint is supported"
        )
    return ParsedInstance(
        weights,
        profits,
        next(iter(distinct), None),
        columns=f"weight from {quote_name(weight_key)}, profit from {quote_name(profit_key)}",
        name=str(name or ""),
        labels=tuple("" if label is None else str(label) for label in labels),
        unused=tuple(f"{noun} {quote_name(key)}" for key in unused),
    )


def _has_list(fields: _Fields) -> bool:
    """Whether several capacities share a key, as those of equal knapsacks do."""
    return any(len(values) > 1 and "capacit" in key.lower() for key, values in fields.items())


def _is_item_count(key: str, values: list[Any], item_count: int) -> bool:
    return values == [item_count] and _COUNT_WORDS.issuperset(split_words(key))


def _unwrap_list(values: list[Any], key: str) -> Sequence[Any]:
    """OR-Tools nests the weights in a list with one entry for each constraint."""
    if not values or not isinstance(values[0], list):
        return values
    if len(values) > 1:
        raise InputError(
            f"{quote_name(key)} holds {len(values):,} lists; "
            "only one weight and one profit for each item are supported"
        )
    return values[0]


def _parse_strings(*columns: Sequence[Any]) -> Sequence[Sequence[Any]]:
    """Parses the numbers that are quoted, in the weights, the profits and the capacities."""
    lists = [column for column in columns if isinstance(column, list)]
    if {str, type(None)}.isdisjoint(map(type, chain(*lists))):
        return columns
    parser = NumberParser(value for value in chain(*columns) if isinstance(value, str))
    nouns = "the weight of item {} (from 0)", "the profit of item {} (from 0)", "the capacity"
    parsed_columns = []
    for column, noun in zip(columns, nouns, strict=True):
        values = [
            parser.parse_cell(value or "", noun.format(index))
            if isinstance(value, str | None)
            else value
            for index, value in enumerate(column)
        ]
        if str in map(type, column):
            parser.check_column(values, noun.format)
        parsed_columns.append(values)
    return parsed_columns
