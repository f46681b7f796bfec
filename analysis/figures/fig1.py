"""Figure 1: uniform numbers and a threshold explain both a sample and its population.

The paper only sketches it. Panel (a) is eq. 1 at p = THRESHOLD, and (b) compares the simulated
twisting argument on that sample with eq. 5.
"""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy.stats import binom

from ...core.statistics.intervals import Floats, lemma_2
from ..plot_style import BLUE, GREEN, GREY, INK, RED
from ..twisting import simulate_twisting
from .experiment import ExperimentResult, Finding, Row, Run

SAMPLE_SIZE, POPULATION_SIZE, THRESHOLD, DELTA = 20, 40, 0.4, 0.1


def generate_bits(p: Floats | float, uniforms: Floats) -> NDArray[np.bool_]:
    """Eq. 1."""
    return uniforms <= p


def run_experiment(run: Run) -> ExperimentResult:
    uniforms = run.create_rng().random(SAMPLE_SIZE + POPULATION_SIZE)
    bits = generate_bits(THRESHOLD, uniforms)
    k, draw_count = int(bits[:SAMPLE_SIZE].sum()), run.choose_size(20_000, quick=500)
    distribution = simulate_twisting(
        generate_bits, np.sum, bits[:SAMPLE_SIZE], (0, 1), draw_count=draw_count, seed=run.seed
    )
    grid = np.linspace(0, 1, 51)
    simulated = np.array(distribution.compute_cdf_bounds(grid))
    exact = np.array(binom.sf([[k], [k - 1]], SAMPLE_SIZE, grid))

    figure = Figure()
    figure.suptitle("Figure 1. One mechanism explains both sample and population")
    left, right = figure.subplots(1, 2, width_ratios=(1.5, 1))
    _draw_mechanism(left, uniforms, bits)
    right.set(title=f"(b) Twisting argument, k = {k}", xlabel=r"$\tilde{p}$")
    right.set_ylabel(r"bounds on P($P < \tilde{p}$)")
    right.plot(grid, exact.T, color=INK, linewidth=1.5)[0].set_label("eq. 5")
    right.plot(grid, simulated.T, "o", color=GREEN, ms=6)[0].set_label("simulated")
    figure.legend(loc="outside lower center", ncols=5)

    rows: list[Row] = [
        {"index": index + 1, "u": u, "x": int(bits[index])} for index, u in enumerate(uniforms)
    ]
    names = "p", "simulated_lower", "simulated_upper", "exact_lower", "exact_upper"
    rows += [dict(zip(names, row, strict=True)) for row in np.vstack([grid, simulated, exact]).T]
    findings = [
        Finding(
            f"{1 - DELTA:.0%} interval at k = {k}: {draw_count:,} draws, and Lemma 2",
            "{:.3f} to {:.3f}".format(*distribution.compute_interval(DELTA)),
            "{:.3f} to {:.3f}".format(*lemma_2(SAMPLE_SIZE, k, DELTA)),
        ),
        Finding("largest difference from eq. 5", f"{abs(simulated - exact).max():.3f}"),
    ]
    return ExperimentResult(figure, rows, findings)


def _draw_mechanism(axes: Axes, uniforms: Floats, bits: NDArray[np.bool_]) -> None:
    indices, boundary = np.arange(1, len(uniforms) + 1), SAMPLE_SIZE + 0.5
    axes.vlines(indices, 0, uniforms, np.where(bits, BLUE, GREY).tolist(), label="u: uniform")
    axes.plot(indices, bits, "o", color=INK, markersize=6, label="x: 1 if u ≤ p, else 0")
    axes.axhline(THRESHOLD, color=RED, linestyle="--", label=f"p = {THRESHOLD}")
    axes.axvline(boundary, color=INK, linewidth=3)
    axes.text(boundary / 2, 1.07, f"sample, m = {SAMPLE_SIZE}", ha="center")
    axes.text(boundary + POPULATION_SIZE / 2, 1.07, "population", ha="center")
    axes.set(title="(a) Eq. 1", xlabel="index", ylabel="u and x", ylim=(-0.04, 1.15))
    axes.set_xlim(0, len(uniforms) + 1)
    axes.grid(visible=False)
