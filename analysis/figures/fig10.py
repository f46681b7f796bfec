"""Figure 10: the same balls, drawn in another order, leave the cursor at another position.

The paper only sketches it. We draw each sample from left to right and from right to left, and test
both directions of Claim 18 on that pair of games. The direction ⇒ fails when two cursors have no
marked ball between them.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import permutations

import numpy as np
from matplotlib.figure import Figure

from ...core.game_state import GameState
from ..plot_style import INK, K_TILDE
from ..simulation.urn_game import history
from .experiment import ExperimentResult, Finding, Row, Run
from .urn_diagrams import draw_ball_row

BALL_COUNT, DRAW_COUNT = 20, 6
CURSORS = np.array([2, 7, 11, 14, 16, 18, 19])  # ρ by strength
RISKS = (1 - CURSORS / BALL_COUNT).tolist()


def play_balls(order: Sequence[int]) -> GameState:
    # The paper puts the white balls on the left, and the urn counts from the hardest.
    return history(RISKS, [1 - (ball + 0.5) / BALL_COUNT for ball in order])[-1]


def run_experiment(run: Run) -> ExperimentResult:
    rng = run.create_rng()
    samples = [
        sorted(rng.choice(BALL_COUNT, DRAW_COUNT, replace=False).tolist())
        for _ in range(run.choose_size(1000, quick=50))
    ]

    figure = Figure()
    figure.suptitle("Figure 10. The same balls in two orders: the final risk can differ")
    axes = figure.add_subplot(xlim=(-0.8, BALL_COUNT - 0.2), ylim=(4.8, -1.1))
    axes.set_axis_off()
    axes.text(-0.4, -0.7, "Before the first draw", size=18)
    draw_ball_row(axes, 0, BALL_COUNT, CURSORS[0], ball_size=1100)
    rows: list[Row] = []
    for y, name, order, symbol in (
        (2, "left to right", samples[0], "$u_k$"),
        (4, "right to left", samples[0][::-1], "ε"),
    ):
        state = play_balls(order)
        risk = RISKS[state.strength]
        counts = f"$k$ = {state.k}, {K_TILDE} = {state.k_tilde}, final risk {symbol} = {risk:.2f}"
        axes.text(-0.4, y - 0.7, f"Drawn {name}, as numbered: {counts}", size=18)
        draw_ball_row(axes, y, BALL_COUNT, CURSORS[state.strength], ball_size=1100)
        for t, ball in enumerate(order, 1):
            axes.text(ball, y, str(t), c=INK, ha="center", va="center", size=19, weight="bold")
            rows.append(
                {"order": name, "t": t, "ball": ball + 1}
                | {"final_k": state.k, "final_k_tilde": state.k_tilde, "final_risk": risk}
            )

    # For each sample, with either order as the actual one: whether k̃_ε ≥ k̃, and whether u_k ≤ ε.
    sides = Counter(
        (other.k_tilde >= actual.k_tilde, RISKS[actual.strength] <= RISKS[other.strength])
        for sample in samples
        for actual, other in permutations([play_balls(sample), play_balls(sample[::-1])])
    )
    findings = [
        Finding(f"counterexamples to Claim 18's {arrow}", f"{count} of {sides.total():,}", "none")
        for arrow, count in (("⇐", sides[False, True]), ("⇒", sides[True, False]))
    ]
    return ExperimentResult(figure, rows, findings)
