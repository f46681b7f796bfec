"""Figure 7: the nested domains of knapsack instances that Bob does not lose (Definition 12).

The paper only sketches it. Our instances are arranged by the lowest strength at which `sahni` is
optimal. The domains are nested as half-lines are, so Fact 13's detail of 1 needs witnesses too.
"""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..concepts.frontiers import compute_detail
from ..plot_style import INK, RED
from .experiment import ExperimentResult, Finding, Row, Run
from .risk_profiles import ITEM_COUNT
from .urn_diagrams import GREY_FILL, POOL_CLASS, draw_domains, sample_pool

POOL_SIZE, STRENGTH = 60, 1


def run_experiment(run: Run) -> ExperimentResult:
    min_strengths = sample_pool(run, POOL_SIZE)
    strengths = np.arange(max(min_strengths) + 1)
    lost_counts = (np.array(min_strengths) > strengths[:, None]).sum(axis=1)

    figure = Figure()
    figure.suptitle("Figure 7. The domain that Bob does not lose grows with his strength")
    left, right = figure.subplots(1, 2, width_ratios=(1.3, 1))
    draw_domains(left, min_strengths, STRENGTH, ball_size=70)
    left.set_title(f"(a) {POOL_SIZE} instances of {POOL_CLASS}:{ITEM_COUNT}")
    bars = right.bar(strengths, lost_counts / POOL_SIZE, color=GREY_FILL, edgecolor=INK)
    right.bar_label(bars, [f"{count}/{POOL_SIZE}" for count in lost_counts], padding=3)
    right.set(title="(b) The measure of the γ-L domain", xlabel="Bob's strength, γ", ylabel="risk")
    right.set(xticks=strengths, ymargin=0.1)
    entries = {
        f"{outcome} at γ = {STRENGTH}": Line2D([], [], marker="o", ms=11, mfc=fill, c=INK, ls="")
        for outcome, fill in (("a tie", "white"), ("a defeat", GREY_FILL))
    } | {f"boundary of the {STRENGTH}-NL domain": Line2D([], [], color=RED, linewidth=3.5)}
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=3)

    # Instances of one ring are in the same domains, so one column stands for each ring.
    losing_domains = np.unique(min_strengths) > strengths[:, None]
    detail = compute_detail(losing_domains, require_witnesses=True).value
    rows: list[Row] = [
        {"instance": number, "min_strength": strength}
        for number, strength in enumerate(min_strengths, 1)
    ]
    findings = [
        Finding("instances lost, by strength", ", ".join(map(str, lost_counts)), "never increase"),
        Finding("Fact 13: detail of the L domains, with witnesses", str(detail), "1"),
    ]
    return ExperimentResult(figure, rows, findings)
