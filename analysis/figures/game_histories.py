"""The 300 games of section 4, which Figures 11, 12 and 13 all show.

Each is Game 1 with real solvers, on its own pool of manufactured instances. The paper describes
the three families in words; the distributions of difficulty are our interpretation.

We read "equally distributed" as solved from a strength that is uniform between 1 and Alice's. In
the two bimodal families, that strength is hers times a Beta(¼, ¼) draw, rounded.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.knapsack.synthetic_instances import manufactured
from ...core.statistics.intervals import Floats, corollary_20
from ..local_game import play_with_history
from ..plot_style import BLUE, GREEN, ORANGE
from .experiment import Row, Run

POOL_SIZE, CONTEST_COUNT, DELTA, MAX_ALICE_STRENGTH = 45, 10, 0.1, 10
_BIMODAL_SHAPE = 0.25  # Beta(¼, ¼) puts most instances at the two ends


class Family(NamedTuple):
    name: str
    start: int
    is_bimodal: bool
    colour: str


FAMILIES = (
    Family("all difficulties, from strength 0", 0, False, BLUE),
    Family("easy or hard ones, from strength 2", 2, True, ORANGE),
    Family("easy or hard ones, from strength 5", 5, True, GREEN),
)


class Histories(NamedTuple):
    """A row for each game, and a column for each m from 0. In virtual games `k` is k_start."""

    k: NDArray[np.intp]
    k_tilde: NDArray[np.intp]
    risk: Floats

    @classmethod
    def from_games(cls, games: list[Floats]) -> Histories:
        k, k_tilde, risk = np.moveaxis(np.array(games), -1, 0)
        return cls(k.astype(int), k_tilde.astype(int), risk)

    def compute_interval(self) -> tuple[Floats, Floats]:
        return corollary_20(np.arange(CONTEST_COUNT + 1), self.k, self.k_tilde, DELTA)

    def is_covered(self) -> NDArray[np.bool_]:
        lower, upper = self.compute_interval()
        return np.asarray((lower <= self.risk) & (self.risk <= upper))

    def list_rows(self, names: list[str], **extra_columns: Floats) -> list[Row]:
        lower, upper = self.compute_interval()
        columns = self._asdict() | {"lower": lower, "upper": upper} | extra_columns
        return [
            {"family": names[game], "game": game + 1, "m": m}
            | {name: column[game, m] for name, column in columns.items()}
            for game, m in np.ndindex(self.k.shape)
        ]


def play_history(
    min_strengths: list[int], alice_strength: int, start: int, seed: int, strategy: str
) -> Floats:
    """k, k̃ and the true risk after each of ten contests."""
    game_history = play_with_history(
        "sahni",
        instances=[manufactured(strength) for strength in min_strengths],
        pool=True,
        alice=f"sahni:{alice_strength}",
        strategy=strategy,
        start_strength=start,
        seed=seed,
        max_contests=CONTEST_COUNT,
        # On these terms no verdict can come within ten contests.
        stop="batch",
        epsilon=0.999,
        delta=1e-12,
    )
    game = game_history.summary
    states = map(game_history.get_state, range(CONTEST_COUNT + 1))
    return np.array(
        [
            (game.terms.count_first_defeats(state), state.k_tilde, game.get_risk(state.strength))
            for state in states
        ]
    )


def _play_family_game(run: Run, strategy: str, task: tuple[Family, int]) -> Floats:
    family, index = task
    rng = run.create_rng(family.start, index)
    alice_strength = int(rng.integers(1, MAX_ALICE_STRENGTH + 1))
    if family.is_bimodal:
        min_strengths = np.round(
            alice_strength * rng.beta(_BIMODAL_SHAPE, _BIMODAL_SHAPE, POOL_SIZE)
        ).astype(int)
    else:
        min_strengths = rng.integers(1, alice_strength + 1, POOL_SIZE)
    return play_history(
        min_strengths.tolist(), alice_strength, family.start, int(rng.integers(1 << 53)), strategy
    )


def play_families(run: Run, strategy: str) -> tuple[list[Family], Histories]:
    """`step` and `virtual` get the same pools and the same draws."""
    tasks = [
        (family, index) for family in FAMILIES for index in range(run.choose_size(100, quick=5))
    ]
    play_game = partial(_play_family_game, run, strategy)
    games = run.compute_once(("families", strategy), lambda: run.map_tasks(play_game, tasks))
    return [family for family, _ in tasks], Histories.from_games(games)
