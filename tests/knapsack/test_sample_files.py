"""Each row of an expected.csv: a file, options, and its optimum or what its refusal names."""

import csv
from decimal import Decimal
from pathlib import Path

import pytest

from monotone_games.core.errors import InputError
from monotone_games.core.knapsack import exact, read_instances, solver

DIRECTORIES = [Path(__file__).parent / name for name in ("inputs", "edge_case_files")]
CASES = [
    pytest.param(directory / row["path"], row, id=f"{row['path']} {row['options']}".strip())
    for directory in DIRECTORIES
    for row in csv.DictReader((directory / "expected.csv").read_text().splitlines())
]
BOTH_ORDERS = "no names.*--format profit-weight.*--format weight-profit"
ERROR_PATTERNS = {
    "ampl.dat": "AMPL files are not supported",
    "cp1252.csv": "not UTF-8 text: line 2",
    "cut_short.txt": "5 items announced on line 1, 3 found",
    "headerless_first_row.csv": "line 1 may be an item, or the item count and the capacity",
    "headings.csv": "'peso', 'precio'.*--weight-column and --profit-column",
    "json_quantity.json": "'quantity' gives a quantity of 3",
    "limit_row.tsv": "line 7 is '<=14 kg'",
    "minizinc.dzn": "MiniZinc files are not supported",
    "model.lp": "LP files are not supported",
    "negative_weight.json": "weight of item 1 .* negative",
    "pieces.tsv": r"'piece\(s\)' gives a quantity of 3",
    "profits_past_limit.json": "sum of profits.*limit",
    "second_constraint.json": "'volume_capacity' may state a second constraint",
    "thousands_point.tsv": "line 2 is 1.200, which may mean 1.2 or 1200",
    "two_constraints.txt": "not a single-constraint instance: it has 2 constraints",
    "unequal_lists.json": "3 weights against 2 profits",
    "volume_capacity.csv": "'volume_capacity' may state a second constraint",
    "weight_first_ambiguous.txt": BOTH_ORDERS,
    "weight_first_zero.txt": BOTH_ORDERS,
}


def parse_options(text):
    words = text.replace("--format", "--layout").split()
    pairs = zip(words[::2], words[1::2], strict=True)
    return {name.removeprefix("--").replace("-", "_"): value for name, value in pairs}


@pytest.mark.parametrize(("path", "row"), CASES)
def test_sample_file_gives_its_optimum_or_its_error(path, row):
    options = parse_options(row["options"])
    if not row["optimum"]:
        with pytest.raises(InputError, match=f"{path.name}: .*{ERROR_PATTERNS[path.name]}"):
            read_instances(path, **options)
        return
    instances = read_instances(path, **options)
    optima = [instance.value(exact(instance)) for instance in instances]
    assert optima == [Decimal(value) for value in row["optimum"].split(";")]
    for instance in instances:
        for spec in "exact", "sahni:0", "sahni:2", "sahni:40", "rounding:0", "rounding:2":
            assert instance.weight(solver(spec)(instance)) <= instance.unscaled.capacity
