"""Figure 8: one history of Game 2, with ten balls of which two start white.

The paper gives no distribution for the cursor's shifts; ours are uniform from 0 to MAX_SHIFT.
"""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..plot_style import INK, K_TILDE, RED
from ..simulation.urn_game import history
from .experiment import ExperimentResult, Finding, Row, Run
from .urn_diagrams import GREY_FILL, draw_ball_row

BALL_COUNT, INITIAL_WHITE_COUNT, DRAW_COUNT = 10, 2, 7
MAX_SHIFT = 3


def run_experiment(run: Run) -> ExperimentResult:
    rng = run.create_rng()
    shifts = rng.integers(0, MAX_SHIFT + 1, DRAW_COUNT)
    cursors = np.minimum(BALL_COUNT, np.cumsum([INITIAL_WHITE_COUNT, *shifts]))  # ρ by strength
    drawn = rng.integers(0, BALL_COUNT, DRAW_COUNT)
    # The paper puts the white balls on the left, and the urn counts from the hardest.
    states = history((1 - cursors / BALL_COUNT).tolist(), 1 - (drawn + 0.5) / BALL_COUNT)

    figure = Figure()
    figure.suptitle("Figure 8. Game 2: a grey ball may move the cursor")
    axes = figure.add_subplot(xlim=(-2, BALL_COUNT + 3.9), ylim=(DRAW_COUNT - 0.4, -1.1))
    axes.set_axis_off()
    columns = -1.4, *(BALL_COUNT + np.array([0.3, 1.4, 2.2, 3.3]))
    for x, title in zip(columns, ("$t$", "Δρ($t$)", "$k$", K_TILDE, "risk"), strict=True):
        axes.text(x, -0.8, title, ha="center", va="center", size=19)
    rows: list[Row] = []
    for t, ball in enumerate(drawn):
        state = states[t + 1]
        cursor, next_cursor = cursors[states[t].strength], cursors[state.strength]
        draw_ball_row(axes, t, BALL_COUNT, cursor, ball_size=1500)
        axes.scatter(drawn[:t], [t] * t, 300, INK, marker="x", linewidths=1.5)
        axes.scatter(ball, t, 450, INK, marker="x", linewidths=6)
        risk = 1 - next_cursor / BALL_COUNT
        row = {"t": t + 1, "shift": next_cursor - cursor, "k": state.k, "k_tilde": state.k_tilde}
        for x, text in zip(columns, (*row.values(), f"{risk:.1f}"), strict=True):
            axes.text(x, t, str(text), ha="center", va="center", size=19)
        rows.append(row | {"risk": risk, "ball": ball + 1, "cursor_before": cursor})
    entries = {
        "drawn now": Line2D([], [], color=INK, marker="x", ms=16, mew=5, linestyle=""),
        "drawn before": Line2D([], [], color=INK, marker="x", ms=14, mew=1.5, linestyle=""),
        "cursor before the draw": Line2D([], [], color=RED, marker="|", ms=22, mew=5, linestyle=""),
        "a defeat": Line2D([], [], color=GREY_FILL, marker="o", ms=22, linestyle=""),
    }
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=4, fontsize=16)
    final_state = states[-1]
    findings = [
        Finding(f"k and k̃ after {DRAW_COUNT} draws", f"{final_state.k} and {final_state.k_tilde}"),
        Finding(
            "risk at first and at the end",
            f"{1 - INITIAL_WHITE_COUNT / BALL_COUNT:.1f} and {risk:.1f}",
        ),
    ]
    return ExperimentResult(figure, rows, findings)
