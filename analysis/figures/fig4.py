"""Figure 4: a learnt rectangle's fraction of the sample against its true probability.

Panel (a) learns a rectangle on the first two coordinates, so that both sentry points lie on its
edges. The miss rates of (b) depend on which maximal rectangle is learnt, which the paper does not
say, so they are reported for both orders in which `maximal_rectangle` can grow the axes.
"""

from collections import Counter
from itertools import product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from ...core.statistics.intervals import Floats, lemma_2, lemma_3
from ..concepts.rectangles import maximal_rectangle
from ..plot_style import BLUE, INK, RED
from .experiment import ExperimentResult, Finding, Row, Run
from .plane import draw_sample, draw_sentries

SAMPLE_SIZE, DIMENSION, DELTA = 30, 4, 0.1
POWERS = np.arange(1, DIMENSION + 1)  # coordinate j is u^j
PAPER = {"Lemma 3": ("3.32%", "3.67%"), "Lemma 2": ("16.2%", "0.28%")}


def list_labellings(points: Floats) -> np.typing.NDArray[np.bool_]:
    """The labels from every b-rectangle with its corner on the grid of tenths."""
    corners = np.array(list(product(np.arange(1, 11) / 10, repeat=points.shape[1])))
    return np.asarray((points < corners[:, None, :]).all(axis=-1))


def learn_rectangles(points: Floats) -> Floats:
    """For each labelling: k, then p_h with the axes grown first to last, and last to first."""
    labels = list_labellings(points)
    forward = maximal_rectangle(points, labels).edges
    backward = maximal_rectangle(points[:, ::-1], labels).edges[:, ::-1]
    measures = (np.minimum([forward, backward], 1) ** (1 / POWERS)).prod(axis=-1)
    return np.vstack([labels.sum(axis=-1), measures])


def run_experiment(run: Run) -> ExperimentResult:
    samples = (
        run.create_rng().random((run.choose_size(20, quick=3), SAMPLE_SIZE, DIMENSION)) ** POWERS
    )
    counts, measure, reverse_measure = np.hstack(run.map_tasks(learn_rectangles, list(samples)))
    k, all_k = counts.astype(int), np.arange(SAMPLE_SIZE + 1)
    bands = {
        "Lemma 3": lemma_3(SAMPLE_SIZE, all_k, DIMENSION, DELTA),
        "Lemma 2": lemma_2(SAMPLE_SIZE, all_k, DELTA),
    }
    findings = [
        Finding(f"{side} {name}'s band{note}", f"{outside.mean():.2%}", paper)
        for p, note in ((measure, ""), (reverse_measure, ", axes grown in reverse"))
        for name, (lower, upper) in bands.items()
        for side, outside, paper in zip(
            ("above", "below"), (p > upper[k], p < lower[k]), PAPER[name], strict=True
        )
    ]
    point_counts = sorted(Counter(zip(k.tolist(), measure.tolist(), strict=True)).items())

    figure = Figure()
    figure.suptitle("Figure 4. A learnt rectangle needs a wider interval than a fixed one")
    left, right = figure.subplots(1, 2, width_ratios=(1, 1.2))
    _draw_rectangle(left, samples[0, :, :2])
    right.set(
        title=f"(b) {len(samples)} samples in 4 dimensions, each labelling",
        xlabel=f"φ: fraction of the {SAMPLE_SIZE} points inside h",
        ylabel="probability of h",
    )
    ones, p = np.transpose([point for point, _ in point_counts])
    right.scatter(ones / SAMPLE_SIZE, p, 14, BLUE, alpha=0.3, linewidths=0, rasterized=True)
    for (name, limits), colour, line_style in zip(
        bands.items(), (RED, INK), ("-", "--"), strict=True
    ):
        lines = right.plot(
            all_k / SAMPLE_SIZE, np.transpose(limits), color=colour, linestyle=line_style
        )
        lines[0].set_label(f"{name}: {1 - DELTA:.0%} interval")
    right.legend(loc="lower right")

    rows: list[Row] = [
        {"k": ones, "phi": ones / SAMPLE_SIZE, "p_h": p, "labellings": count}
        | {
            f"{name.lower().replace(' ', '_')}_{side}": limit[ones]
            for name, limits in bands.items()
            for side, limit in zip(("lower", "upper"), limits, strict=True)
        }
        for (ones, p), count in point_counts
    ]
    return ExperimentResult(figure, rows, findings)


def _draw_rectangle(axes: Axes, points: Floats) -> None:
    """Shows a labelling with both sentries and about a third of the points inside."""
    labellings = list_labellings(points)
    edges, sentries = maximal_rectangle(points, labellings)
    penalties = SAMPLE_SIZE * (sentries < 0).sum(axis=1)
    index = np.argmin(abs(labellings.sum(axis=1) - SAMPLE_SIZE / 3) + penalties)
    corner = np.minimum(edges[index], 1)
    axes.set(title="(a) One sample, on its first two axes", xlabel="$w_1$", ylabel="$w_2$")
    axes.add_patch(Rectangle((0, 0), *corner, facecolor=(BLUE, 0.12), edgecolor=BLUE, linewidth=2))
    axes.annotate("h", corner, (-22, -26), textcoords="offset points", color=BLUE, size=20)
    draw_sample(axes, points, labellings[index], size=70)
    draw_sentries(axes, points[sentries[index][sentries[index] >= 0]])
    axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.14))
    axes.legend(loc="upper center", ncols=3, columnspacing=1, handletextpad=0.4)
