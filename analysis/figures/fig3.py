"""Figure 3: a larger domain of a nested sequence has more measure, and no fewer sample points.

The paper only sketches it. Our domains are concentric circles on uniform points.
"""

import numpy as np
from matplotlib.figure import Figure

from ...core.statistics.intervals import lemma_2
from ..concepts.circles import Circle
from ..plot_style import BLUE, INK, RED
from .experiment import ExperimentResult, Finding, Run
from .plane import (
    build_circle_row,
    draw_circle,
    draw_legend,
    draw_sample,
    hide_coordinates,
    list_point_rows,
)

SAMPLE_SIZE, DELTA = 40, 0.1
RADII = np.linspace(0.08, 0.48, 6)
PIVOT_INDEX = 2


def run_experiment(run: Run) -> ExperimentResult:
    points = run.create_rng().random((SAMPLE_SIZE, 2))
    domains = [Circle((0.5, 0.5), radius) for radius in RADII.tolist()]
    labels = domains[PIVOT_INDEX].label_points(points)
    counts = np.array([domain.label_points(points).sum() for domain in domains])
    measures = np.pi * RADII**2
    lower, upper = lemma_2(SAMPLE_SIZE, counts, DELTA)
    names = [f"$B_{number}$" for number in range(1, len(domains) + 1)]

    figure = Figure()
    figure.suptitle("Figure 3. A nested sequence of domains around a hypothesis h")
    left, right = figure.subplots(1, 2)
    hide_coordinates(left, f"(a) {SAMPLE_SIZE} uniform points, labelled by h")
    draw_sample(left, points, labels)
    for index, (name, domain) in enumerate(zip(names, domains, strict=True)):
        if index == PIVOT_INDEX:
            draw_circle(left, domain, BLUE, linewidth=3, label=f"h = {name}")
        else:
            draw_circle(left, domain, INK, linestyle="--", linewidth=1.2)
        background = {"facecolor": "white", "edgecolor": "none", "pad": 1}
        left.text(0.5, 0.5 + domain.radius, name, ha="center", va="center", bbox=background)
    tick_labels = [f"{name}\nk = {count}" for name, count in zip(names, counts, strict=True)]
    interval_label = f"Lemma 2: {1 - DELTA:.0%} interval from k"
    right.vlines(tick_labels, lower, upper, RED, linewidth=10, alpha=0.4, label=interval_label)
    right.plot(tick_labels, measures, "s", color=INK, markersize=9, label="measure")
    right.set(title="(b) The measure and the count k grow together", ylabel="probability")
    right.set_ylim(0, 1)
    draw_legend(figure)

    rows = list_point_rows("a", points, labels) + [
        build_circle_row("b", f"B{index + 1}", domain)
        | {"measure": measures[index], "k": counts[index]}
        | {"lower": lower[index], "upper": upper[index]}
        for index, domain in enumerate(domains)
    ]
    covered_count = np.sum((lower <= measures) & (measures <= upper))
    findings = [
        Finding("sample points in each domain", ", ".join(map(str, counts)), "never decrease"),
        Finding("measures inside their intervals", f"{covered_count} of {len(domains)}"),
    ]
    return ExperimentResult(figure, rows, findings)
