"""The statistics against tables that were computed without SciPy or this package."""

import csv
from pathlib import Path

import numpy as np
import pytest

from monotone_games.core.errors import InputError
from monotone_games.core.rules import Game
from monotone_games.core.statistics import e_process, sample_size
from monotone_games.core.statistics.intervals import corollary_20
from monotone_games.core.terms import Terms


def read_table(name):
    def parse_cell(text):
        return text if text.isalpha() else int(text) if text.isdigit() else float(text)

    with (Path(__file__).parents[1] / "reference" / f"{name}.csv").open() as file:
        return [
            {key: parse_cell(text) for key, text in row.items()} for row in csv.DictReader(file)
        ]


@pytest.mark.parametrize("row", read_table("corollary_20"))
def test_corollary_20(row):
    actual = corollary_20(row["m"], row["k"], row["k_tilde"], row["delta"])
    assert actual == pytest.approx((row["lower"], row["upper"]), rel=1e-8)


def test_corollary_20_takes_arrays():
    lower, upper = corollary_20(10, np.array([2, 5]), np.array([1, 5]))
    assert list(zip(lower, upper, strict=True)) == [corollary_20(10, 2, 1), corollary_20(10, 5, 5)]


@pytest.mark.parametrize("row", read_table("batch_sizes"))
def test_batch_sizes(row):
    n, epsilon, delta = row["n"], row["epsilon"], row["delta"]
    assert sample_size.theorem_14(n, epsilon, delta) == row["theorem_14"]
    assert sample_size.equation_21(n, epsilon, delta) == row["equation_21"]
    assert sample_size.fewest(epsilon, delta) == row["fewest"]


@pytest.mark.parametrize("evidence", ["replay", "fresh"])
@pytest.mark.parametrize("row", read_table("first_certificate"))
def test_first_certificate(row, evidence):
    terms = {name: row[name] for name in ("strategy", "epsilon", "delta")}
    game = Game(Terms(top=row["strengths"] - 1, evidence=evidence, **terms))
    for _ in range(row["defeats"]):
        game.record_defeat()
        game.keep_strength()
    game.record_ties(10**9)
    if evidence == "replay":
        game.record_audit()
    assert (game.verdict, game.m) == ("certified", row[evidence])


@pytest.mark.parametrize("row", read_table("bound"))
def test_bound(row):
    losses = e_process.to_binary_losses(row["contests"], row["defeats"])
    actual = e_process.compute_upper_bound(
        Terms(top=0, strategy=row["strategy"]).bets, losses, row["threshold"]
    )
    assert actual == pytest.approx(row["bound"], rel=1e-8)


@pytest.mark.parametrize("row", read_table("unreachable"))
def test_fewest_defeats_that_show_the_risk_above_epsilon(row):
    is_shown = [
        e_process.is_risk_above(row["epsilon"], row["delta"], row["contests"], defeats)
        for defeats in range(row["contests"] + 1)
    ]
    assert is_shown.index(True) == row["defeats"]
    assert all(is_shown[row["defeats"] :])


@pytest.mark.parametrize("compute_size", [sample_size.theorem_14, sample_size.equation_21])
def test_batch_sizes_refuse_5_for_5_percent(compute_size):
    with pytest.raises(InputError, match="epsilon"):
        compute_size(12, 5, 0.05)
