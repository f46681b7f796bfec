"""Figure 14: three trainings on MIRRORING, up to the iteration at which Rule 1 is applied.

The network is that of `mirroring`, and the thresholds are those of `rule_1`. They were chosen so
that the advice at DECISION_ITERATION matches the paper's; at iteration 1,000, run (b) would be
stopped too.
"""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...core.statistics.intervals import Floats
from ..plot_style import BLUE, GREEN, RED
from ..training import mirroring, rule_1, spread_ratio
from ..training.paper_rules import MODERATE_SPREAD, WINDOW_SIZE
from .experiment import ExperimentResult, Finding, Row, Run

DECISION_ITERATION = 2000
# Hidden nodes, and the largest initial weight.
PANELS = {"a": (3, 50), "b": (3, 0.5), "c": (1, 0.5)}
PAPER = {"a": "high spread: stop", "b": "moderate spread: continue", "c": "low spread: stop"}


def train_networks(run: Run, iterations: int) -> dict[str, Floats]:
    return {
        panel: mirroring(hidden, scale, iterations, seed=run.seed)
        for panel, (hidden, scale) in PANELS.items()
    }


def draw_costs(axes: Axes, panel: str, costs: Floats) -> list[Row]:
    """Draws one panel's curves, and returns the points drawn."""
    hidden, scale = PANELS[panel]
    last_iteration = costs.shape[1] - 1
    # The cost moves fastest at first, so that is where the points are densest.
    shown_iterations = np.unique(np.round(np.linspace(0, 1, 200) ** 2 * last_iteration).astype(int))
    axes.plot(shown_iterations, costs[:, shown_iterations].T, color=BLUE, linewidth=1.2, alpha=0.6)
    nodes = "nodes" if hidden > 1 else "node"
    axes.set_title(f"({panel}) {hidden} hidden {nodes},\ninitial weights in ±{scale}")
    axes.set(xlim=(0, last_iteration), ylim=(0, None), xticks=np.linspace(0, last_iteration, 3))
    axes.locator_params(axis="y", integer=True)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    return [
        {"panel": panel, "iteration": iteration}
        | {f"cost_{number}": cost for number, cost in enumerate(costs[:, iteration], 1)}
        for iteration in shown_iterations
    ]


def run_experiment(run: Run) -> ExperimentResult:
    figure = Figure()
    figure.suptitle("Figure 14. Three plateaus: which training should continue?")
    above, below = figure.subplots(2, 3, sharex=True, height_ratios=(3, 2))
    rows: list[Row] = []
    findings = []
    for (panel, costs), top, bottom in zip(
        train_networks(run, DECISION_ITERATION).items(), above, below, strict=True
    ):
        rows += draw_costs(top, panel, costs)
        iterations = range(2 * WINDOW_SIZE, DECISION_ITERATION + 1, 2 * WINDOW_SIZE)
        ratios = [spread_ratio(costs[:, : iteration + 1]) for iteration in iterations]
        rows += [
            {"panel": panel, "iteration": iteration, "spread_ratio": ratio}
            for iteration, ratio in zip(iterations, ratios, strict=True)
        ]
        continue_count = sum(rule_1(curve, costs).should_continue for curve in costs)
        advice = "continue" if continue_count > len(costs) / 2 else "stop"
        top.text(
            0.97,
            0.04,
            f"Rule 1: {advice}",
            transform=top.transAxes,
            ha="right",
            size=18,
            weight="bold",
        )
        bottom.axhspan(*MODERATE_SPREAD, color=GREEN, alpha=0.15, linewidth=0)
        bottom.plot(iterations, ratios, color=RED)
        bottom.plot(DECISION_ITERATION, ratios[-1], "o", color=RED, markersize=9, clip_on=False)
        ratio = f"{ratios[-1]:.2g}"
        bottom.annotate(
            ratio,
            (DECISION_ITERATION, ratios[-1]),
            (-4, 9),
            textcoords="offset points",
            ha="right",
            c=RED,
        )
        bottom.set(xlabel="ν: iterations", yscale="log", ylim=(0.001, 4))
        bottom.yaxis.set_major_formatter("{x:g}")
        ours = f"{ratio}: continue in {continue_count} of {len(costs)} runs"
        findings.append(Finding(f"({panel}) spread ratio, and Rule 1", ours, PAPER[panel]))
    above[0].set_ylabel(f"σ: cost of {len(costs)} restarts")
    below[0].set_ylabel("spread ÷\ninitial spread")
    figure.align_ylabels()
    below[0].text(
        DECISION_ITERATION / 2, 0.1, "moderate: continue", ha="center", va="center", color=GREEN
    )
    return ExperimentResult(figure, rows, findings)
