"""How often eq. 16's interval misses a hypothesis's error, by concept class and distribution.

Each class and distribution has 20 random concepts, with 50 samples for each. The clustered
distribution is a mixture of Gaussians, rounded to bits for clauses.

For half-lines and segments the true rate above the upper limit is exactly δ/2, by order statistics,
so their rates show the sampling error. The paper's detail of 2 (Remark 8) is too small for our
circles, which three points determine.
"""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ...core.statistics.intervals import Floats, lemma_3
from ..concepts.circles import Circle, Circles
from ..concepts.clauses import Clause, MonotoneClauses
from ..concepts.learning import Concept, ConceptClass, Labels, learn_concept
from ..concepts.polygons import ConvexPolygons, Polygon
from ..concepts.rectangles import Rectangle, Rectangles
from ..concepts.segments import HalfLines, Segment, Segments
from ..plot_style import BLUE, INK, ORANGE, RED, SKY
from .experiment import ExperimentResult, Finding, Run

SAMPLE_SIZE, DELTA = 200, 0.1
# Errors are counts in a finite population. At this size the lower limit is almost a whole count
# (10), so that rounding does not bias the miss rate.
POPULATION_SIZE = 39_000
CLUSTER_COUNT = 5
DISTRIBUTIONS = ("uniform", "clustered")


def _sample_pentagon(rng: np.random.Generator) -> Polygon:
    angles = 2 * np.pi * (np.arange(5) / 5 + rng.random()) + rng.uniform(-0.2, 0.2, 5)
    normals = np.column_stack([np.cos(angles), np.sin(angles)])
    return Polygon(normals, normals @ rng.uniform(0.4, 0.6, 2) + rng.uniform(0.2, 0.35, 5))


class CoverageCase(NamedTuple):
    concept_class: ConceptClass[Any]
    paper_detail: int
    sample_concept: Callable[[np.random.Generator], Concept]
    is_boolean: bool = False


CASES = {
    "half-lines": CoverageCase(HalfLines(), 1, lambda rng: Segment(-np.inf, rng.random())),
    "segments": CoverageCase(Segments(), 2, lambda rng: Segment(*np.sort(rng.random(2)))),
    "rectangles, 4 axes": CoverageCase(
        Rectangles(4), 4, lambda rng: Rectangle(rng.uniform(0.5, 0.95, 4), np.full(4, -1))
    ),
    "circles": CoverageCase(
        Circles(), 2, lambda rng: Circle(tuple(rng.uniform(0.4, 0.6, 2)), rng.uniform(0.25, 0.4))
    ),
    "pentagons": CoverageCase(ConvexPolygons(5), 7, _sample_pentagon),
    "clauses, 20 variables": CoverageCase(
        MonotoneClauses(20), 1, lambda rng: Clause(tuple(rng.choice(20, 2, replace=False))), True
    ),
}


def sample_population(
    rng: np.random.Generator, case: CoverageCase, distribution: str
) -> tuple[Floats, Labels]:
    """Points, and their labels under a random concept that contains 20% to 80% of them."""
    shape = POPULATION_SIZE, case.concept_class.dimension
    while True:
        if distribution == "uniform":
            points = rng.random(shape)
        else:
            centres = rng.random((CLUSTER_COUNT, shape[1]))
            points = centres[rng.integers(CLUSTER_COUNT, size=shape[0])]
            points += 0.1 * rng.standard_normal(shape)
        if case.is_boolean:
            points = (points > 0.5).astype(float)
        labels = case.sample_concept(rng).label_points(points)
        if 0.2 <= labels.mean() <= 0.8:
            return np.asfortranarray(points), labels  # `label_points` reads one column at a time


def measure_errors(run: Run, sample_count: int, task: tuple[str, str, int]) -> Floats:
    """For each sample from one population: the error, both limits and the sentry count."""
    name, distribution, population_index = task
    rng = run.create_rng(
        list(CASES).index(name), DISTRIBUTIONS.index(distribution), population_index
    )
    points, labels = sample_population(rng, CASES[name], distribution)
    results = []
    for _ in range(sample_count):
        sample = rng.choice(POPULATION_SIZE, SAMPLE_SIZE, replace=False)
        hypothesis, sentries, interval = learn_concept(
            points[sample], labels[sample], CASES[name].concept_class, DELTA
        )
        error = np.sum(hypothesis.label_points(points) != labels) / (POPULATION_SIZE - SAMPLE_SIZE)
        results.append((error, *interval, len(sentries)))
    return np.array(results)


def run_experiment(run: Run) -> ExperimentResult:
    population_count, sample_count = run.choose_size(20, quick=1), run.choose_size(50, quick=20)
    tasks = list(product(CASES, DISTRIBUTIONS, range(population_count)))
    results = np.array(run.map_tasks(partial(measure_errors, run, sample_count), tasks))
    groups = results.reshape(-1, population_count * sample_count, 4)
    rows: list[dict[str, Any]] = []
    for (name, distribution), group in zip(product(CASES, DISTRIBUTIONS), groups, strict=True):
        errors, lower, upper, sentry_counts = group.T
        paper_lower, paper_upper = lemma_3(SAMPLE_SIZE, 0, CASES[name].paper_detail, DELTA)
        rows.append(
            {
                "class": name,
                "distribution": distribution,
                "samples": len(errors),
                "mean_error": errors.mean(),
                "mean_sentries": sentry_counts.mean(),
                "detail": CASES[name].concept_class.detail,
                "above": np.mean(errors > upper),
                "below": np.mean(errors < lower),
                "paper_detail": CASES[name].paper_detail,
                "paper_above": np.mean(errors > paper_upper),
                "paper_below": np.mean(errors < paper_lower),
            }
        )
    findings = [
        Finding(
            f"{row['class']}, {row['distribution']}: above; below",
            f"{row['above']:.1%}; {row['below']:.1%} at detail {row['detail']}",
            f"{row['paper_above']:.1%}; {row['paper_below']:.1%} at detail {row['paper_detail']}",
        )
        for row in rows
    ]
    return ExperimentResult(_draw_miss_rates(rows), rows, findings)


def _draw_miss_rates(rows: list[dict[str, Any]]) -> Figure:
    figure = Figure()
    figure.suptitle(f"How often eq. 16's {1 - DELTA:.0%} interval misses (m = {SAMPLE_SIZE})")
    sample_count = rows[0]["samples"]
    standard_error = (DELTA / 2 * (1 - DELTA / 2) / sample_count) ** 0.5
    x_label = f"fraction of {sample_count:,} samples\n(standard error at δ/2: {standard_error:.1%})"
    panels = figure.subplots(1, 2, sharey=True)
    series = list(product((("", "learn_concept"), ("paper_", "the paper")), DISTRIBUTIONS))
    for axes, side, limit in zip(panels, ("above", "below"), ("upper", "lower"), strict=True):
        for index, ((prefix, source), distribution) in enumerate(series):
            rates = [row[prefix + side] for row in rows if row["distribution"] == distribution]
            positions = np.arange(len(CASES)) + 0.21 * (index - 1.5)
            colour, label = (BLUE, SKY, RED, ORANGE)[index], f"{source}, {distribution}"
            bars = axes.barh(positions, rates, 0.19, color=colour, label=label)
            background = {"facecolor": "white", "edgecolor": "none", "pad": 0}
            axes.bar_label(bars, fmt="{:.1%}", padding=4, size=11, bbox=background)
        axes.axvline(
            DELTA / 2, color=INK, ls="--", lw=1.5, label=f"δ/2 = {DELTA / 2:.0%}", zorder=0.9
        )
        axes.set(title=f"Error {side} the {limit} limit", xlabel=x_label)
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.set_xmargin(0.15)
        axes.locator_params(axis="x", nbins=5, steps=[1, 2, 5, 10])
        axes.grid(visible=False)
    labels = [
        f"{name}\ndetail {case.concept_class.detail}; paper {case.paper_detail}"
        for name, case in CASES.items()
    ]
    panels[0].set(yticks=range(len(CASES)), yticklabels=labels, ylim=(len(CASES) - 0.5, -0.5))
    handles, names = panels[0].get_legend_handles_labels()
    figure.legend(
        [*handles[1:], handles[0]], [*names[1:], names[0]], loc="outside lower center", ncols=3
    )
    return figure
