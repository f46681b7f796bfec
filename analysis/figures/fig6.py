"""Figure 6: a frontier found by search, and the sentry points of a learnt circle and pentagon.

The paper only sketches it. The experiment also searches the classes of Example 7 for their detail,
using only the three conditions of section 2.2.3; the paper refers to another article for the formal
definition.

Half-lines and segments have the paper's detail only under a further condition, because the three
admit a sentry point whose only effect is to differ from a larger concept's. Circles and polygons
have it under no reading: if a class gives all labellings to d points, the empty concept's frontier
on them is all d. Circles do so on 3 points, and polygons of k edges on 2k + 1.
"""

from itertools import product
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from ...core.statistics.intervals import Floats
from ..concepts.circles import Circle, Circles
from ..concepts.clauses import MonotoneClauses
from ..concepts.frontiers import compute_detail, tabulate_concepts
from ..concepts.learning import Concept, ConceptClass, learn_concept
from ..concepts.polygons import ConvexPolygons, Polygon
from ..concepts.segments import HalfLines, Segments
from ..plot_style import GREEN, GREY, INK, ORANGE, PURPLE, SKY
from .experiment import ExperimentResult, Finding, Row, Run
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

SAMPLE_SIZE = 400


def create_unit_vectors(count: int) -> Floats:
    """Evenly spaced, starting with (0, 1)."""
    angles = np.pi / 2 + 2 * np.pi * np.arange(count) / count
    return np.column_stack([np.cos(angles), np.sin(angles)])


class DetailCase(NamedTuple):
    name: str
    concept_class: ConceptClass[Any]
    points: ArrayLike
    paper_detail: int


EXAMPLE_7 = (
    DetailCase("half-lines, 8 points", HalfLines(), range(8), 1),
    DetailCase("segments, 5 points", Segments(), range(5), 2),
    DetailCase("circles, a square and its centre", Circles(), [*create_unit_vectors(4), (0, 0)], 2),
    DetailCase("triangles, 6 points on a circle", ConvexPolygons(3), create_unit_vectors(6), 4),
    DetailCase("pentagons, 8 points on a circle", ConvexPolygons(5), create_unit_vectors(8), 7),
    DetailCase("clauses of 3 variables", MonotoneClauses(3), list(product((0, 1), repeat=3)), 1),
)


def compute_details(case: DetailCase) -> dict[str, int]:
    """The detail under each of three readings of its definition."""
    table = tabulate_concepts(case.concept_class, case.points)
    return {
        "as_defined": compute_detail(table).value,
        "with_witnesses": compute_detail(table, require_witnesses=True).value,
        "most_efficient": compute_detail(table, most_efficient=True, include_subsets=False).value,
    }


def run_experiment(run: Run) -> ExperimentResult:
    figure = Figure()
    figure.suptitle("Figure 6. The sentry points of concepts and of hypotheses")
    left, middle, right = figure.subplots(1, 3)
    rows, findings = _draw_frontier(left), []
    points = run.create_rng().random((SAMPLE_SIZE, 2))
    pentagon = Polygon(-create_unit_vectors(5), 0.3 - create_unit_vectors(5).sum(axis=1) / 2)
    panels: list[tuple[str, str, Axes, Concept, ConceptClass[Any], int]] = [
        ("b", "circle", middle, Circle((0.5, 0.5), 0.33), Circles(), 2),
        ("c", "pentagon", right, pentagon, ConvexPolygons(5), 7),
    ]
    for panel, name, axes, concept, concept_class, paper_detail in panels:
        labels = concept.label_points(points)
        hypothesis, sentries, _ = learn_concept(points, labels, concept_class)
        hide_coordinates(axes, f"({panel}) A learnt {name}")
        axes.set_xlabel(f"{len(sentries)} sentry points\n(the paper: at most {paper_detail})")
        _draw_boundary(axes, hypothesis)
        draw_sample(axes, points, labels, size=12)
        draw_sentries(axes, points[sentries], size=190)
        rows += list_point_rows(panel, points, labels, sentries)
        what = f"({panel}) sentry points of the learnt {name}"
        findings.append(Finding(what, str(len(sentries)), f"at most {paper_detail}"))
    draw_legend(figure)

    findings.append(
        Finding("detail by search, in three readings:", "as defined; witnesses; most efficient")
    )
    for case, details in zip(EXAMPLE_7, run.map_tasks(compute_details, EXAMPLE_7), strict=True):
        rows.append({"class": case.name, **details, "paper": case.paper_detail})
        ours = "; ".join(map(str, details.values()))
        findings.append(Finding(f"  {case.name}", ours, str(case.paper_detail)))
    return ExperimentResult(figure, rows, findings)


def _draw_frontier(axes: Axes) -> list[Row]:
    """Eight circles, one for each subset of x₁, x₂ and x₃. None contains x₄."""
    directions = create_unit_vectors(3)
    points = np.vstack([0.5 + 0.33 * directions, [(0.9, 0.92)]])
    circles = [
        Circle((0.5, 0.5), 0.1),
        *(Circle((0.5 + 0.14 * x, 0.5 + 0.14 * y), 0.27) for x, y in directions),
        *(Circle((0.5 - 0.12 * x, 0.5 - 0.12 * y), 0.35) for x, y in directions),
        Circle((0.5, 0.5), 0.5),
    ]
    table = [circle.label_points(points) for circle in circles]
    frontiers = compute_detail(table, include_subsets=False).frontiers
    descriptions = [", ".join(f"$x_{index + 1}$" for index in frontier) for frontier in frontiers]

    hide_coordinates(axes, "(a) Frontiers among 8 circles")
    axes.set_xlabel(
        f"S($c_0$) = {{{descriptions[0]}}}\nS($c_1$) = {{{descriptions[1]}}}, and so on"
    )
    label_positions = [(0.5, 0.5), *(0.5 + 0.31 * create_unit_vectors(12)[1::4])]
    for circle in circles[4:]:
        draw_circle(axes, circle, GREY, linewidth=0.8, linestyle="--")
    for index, colour in enumerate((INK, ORANGE, SKY, PURPLE)):
        draw_circle(axes, circles[index], colour, linewidth=2.5)
        x, y = label_positions[index]
        axes.text(x, y, f"$c_{index}$", color=colour, ha="center", va="center", size=18)
    axes.scatter(points[:, 0], points[:, 1], s=25, color=INK, zorder=3)
    draw_sentries(axes, points[list(frontiers[0])], size=190)
    for number, point in enumerate(points, 1):
        axes.annotate(f"$x_{number}$", point, (9, -5), textcoords="offset points", size=16)
    return [
        build_circle_row("a", f"c{index}", circle)
        | {"frontier": " ".join(f"x{point + 1}" for point in frontiers[index])}
        for index, circle in enumerate(circles)
    ]


def _draw_boundary(axes: Axes, hypothesis: Circle | Polygon) -> None:
    if isinstance(hypothesis, Circle):
        draw_circle(axes, hypothesis, GREEN, label="hypothesis")
    elif len(hypothesis.offsets):
        grid = create_grid(300)
        x, y = np.moveaxis(grid, -1, 0)
        excesses = np.moveaxis(grid @ hypothesis.normals.T - hypothesis.offsets, -1, 0)
        for excess in excesses:  # a sentry point can lie on the extension of an edge
            axes.contour(x, y, excess, [0], colors=GREEN, linewidths=1, linestyles=":")
        axes.contour(x, y, excesses.max(axis=0), [0], colors=GREEN, linewidths=2)
