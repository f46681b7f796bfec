"""Figure 5: one hypothesis with many possible concepts, and one concept with many hypotheses.

The paper only sketches it. Our hypothesis is the smallest consistent circle. The concepts in (a)
are uniform in centre and radius among the consistent ones.
"""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...core.statistics.intervals import Floats
from ..concepts.circles import Circle, Circles
from ..concepts.learning import Labels, learn_concept
from ..plot_style import GREEN, INK, ORANGE
from .experiment import ExperimentResult, Finding, Run
from .plane import (
    build_circle_row,
    create_grid,
    draw_circle,
    draw_legend,
    draw_sample,
    draw_sentries,
    hide_coordinates,
    list_point_rows,
)

SAMPLE_SIZE, DELTA, SHOWN_COUNT = 30, 0.1, 4
CONCEPT = Circle((0.5, 0.5), 0.32)
_GRID = create_grid(200)


def run_experiment(run: Run) -> ExperimentResult:
    rng = run.create_rng()
    samples = rng.random((run.choose_size(200, quick=10), SAMPLE_SIZE, 2))
    results = [learn_concept(x, CONCEPT.label_points(x), Circles(), DELTA) for x in samples]
    hypotheses = [result.hypothesis for result in results]
    points, labels, result = samples[0], CONCEPT.label_points(samples[0]), results[0]
    concepts = [_sample_consistent_circle(rng, points, labels) for _ in samples]

    figure = Figure()
    figure.suptitle("Figure 5. Two readings of the error between concept and hypothesis")
    left, right = figure.subplots(1, 2)
    hide_coordinates(left, "(a) Algorithmic: one sample, many concepts")
    hide_coordinates(right, "(b) Conventional: one concept, many samples")
    rows, findings = list_point_rows("a", points, labels, result.sentries), []
    lower, upper = result.interval
    for panel, axes, fixed, others, kinds in (
        ("a", left, result.hypothesis, concepts, ("hypothesis", "concept")),
        ("b", right, CONCEPT, hypotheses, ("concept", "hypothesis")),
    ):
        draw_sample(axes, points, labels)
        _draw_circles(axes, fixed, others[:SHOWN_COUNT], kinds)
        errors = np.array([_compute_difference(fixed, other).mean() for other in others])
        rows.append(build_circle_row(panel, kinds[0], fixed))
        rows += [
            build_circle_row(panel, kinds[1], other) | {"error": error}
            for other, error in zip(others, errors, strict=True)
        ]
        what = (
            f"({panel}) errors of {len(errors)} circles inside eq. 16's {lower:.1%} to {upper:.1%}"
        )
        coverage = np.mean((lower <= errors) & (errors <= upper))
        findings.append(Finding(what, f"{coverage:.1%}", f"at least {1 - DELTA:.0%}"))
    draw_sentries(left, points[result.sentries])
    left.fill([], [], color=ORANGE, alpha=0.4, linewidth=0, label="c ÷ h for one pair")
    draw_legend(figure)
    return ExperimentResult(figure, rows, findings)


def _sample_consistent_circle(rng: np.random.Generator, points: Floats, labels: Labels) -> Circle:
    """Rejection sampling, uniform in centre and radius. `CONCEPT` is in the support."""
    while True:
        centres, radii = rng.uniform(0.3, 0.7, (2000, 1, 2)), rng.uniform(0.1, 0.5, (2000, 1))
        is_consistent = ((np.linalg.norm(points - centres, axis=-1) <= radii) == labels).all(axis=1)
        if is_consistent.any():
            x, y = centres[is_consistent][0, 0].tolist()
            return Circle((x, y), float(radii[is_consistent][0, 0]))


def _compute_difference(first: Circle, second: Circle) -> Labels:
    """Whether each cell of the grid is in the symmetric difference."""
    cells = _GRID.reshape(-1, 2)
    return (first.label_points(cells) ^ second.label_points(cells)).reshape(_GRID.shape[:2])


def _draw_circles(
    axes: Axes, fixed: Circle, others: Sequence[Circle], kinds: tuple[str, str]
) -> None:
    colours = {"concept": INK, "hypothesis": GREEN}
    difference = _compute_difference(fixed, others[0]).astype(float)
    axes.contourf(*np.moveaxis(_GRID, -1, 0), difference, [0.5, 1], colors=ORANGE, alpha=0.4)
    for other in others:
        draw_circle(axes, other, colours[kinds[1]], linestyle="--", linewidth=1.3)
    label = f"{kinds[0]} {kinds[0][0]}"
    draw_circle(axes, fixed, colours[kinds[0]], linewidth=3.5, label=label)
