"""Figure 2: the ones in a sample and in its population, as the threshold p rises from 0 to 1.

This is the paper's experiment. Its coverage is measured on many more histories than are drawn.
"""

import numpy as np
from matplotlib.figure import Figure

from ...core.statistics.intervals import Floats, lemma_2
from ..plot_style import BLUE, RED
from .experiment import ExperimentResult, Finding, Row, Run

SAMPLE_SIZE, POPULATION_SIZE, DELTA, SHOWN_COUNT = 20, 200, 0.1, 20


def sample_corners(rng: np.random.Generator) -> Floats:
    """For each k, the population's fraction of ones just before k increases (eq. 1)."""
    sample, population = np.sort(rng.random(SAMPLE_SIZE)), np.sort(rng.random(POPULATION_SIZE))
    return np.searchsorted(population, np.append(sample, 1)) / POPULATION_SIZE


def run_experiment(run: Run) -> ExperimentResult:
    rng = run.create_rng()
    trajectories = np.array(
        [sample_corners(rng) for _ in range(run.choose_size(20_000, quick=500))]
    )
    k = np.arange(SAMPLE_SIZE + 1)
    lower, upper = lemma_2(SAMPLE_SIZE, k, DELTA)
    is_covered = (lower <= trajectories) & (trajectories <= upper)

    figure = Figure()
    figure.suptitle("Figure 2. Lemma 2's interval for the population, given the sample")
    axes = figure.add_subplot(
        xlabel=f"φ: fraction of ones in the sample (m = {SAMPLE_SIZE})",
        ylabel=f"ψ: fraction of ones in the population (M = {POPULATION_SIZE})",
    )
    phi = k / SAMPLE_SIZE
    axes.fill_between(phi, lower, upper, color=RED, alpha=0.07, linewidth=0)
    for trajectory in trajectories[:SHOWN_COUNT]:
        (steps,) = axes.step([0, *phi], [0, *trajectory], where="post", c=BLUE, lw=1.2, alpha=0.6)
    limits, _ = axes.plot(phi, lower, phi, upper, color=RED, linewidth=3)
    labels = (
        f"{SHOWN_COUNT} histories, as p rises from 0 to 1",
        f"Lemma 2: {1 - DELTA:.0%} interval",
    )
    axes.legend([steps, limits], labels, loc="upper left")

    rows: list[Row] = [
        {"k": ones, "phi": phi[ones], "lower": lower[ones], "upper": upper[ones]}
        | {"share_inside": is_covered[:, ones].mean()}
        | {f"psi_{number}": psi for number, psi in enumerate(trajectories[:SHOWN_COUNT, ones], 1)}
        for ones in k
    ]
    findings = [
        Finding(
            f"corners inside, of the {SHOWN_COUNT} drawn",
            f"{is_covered[:SHOWN_COUNT].mean():.1%}",
            "almost all",
        ),
        Finding(
            f"corners inside, of {len(trajectories):,} histories",
            f"{is_covered.mean():.1%}",
            "almost 90%",
        ),
    ]
    return ExperimentResult(figure, rows, findings)
