"""What each strategy costs, against the contests that section 3 fixes in advance.

Each rule plays Game 2 on the risks that `measure_risk_profiles` gives for four knapsack classes.
"""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ...core.statistics.sample_size import equation_21, fewest, theorem_14
from ..plot_style import COLOURS, INK
from ..simulation import simulate
from ..simulation.summary import Study
from .experiment import ExperimentResult, Finding, Run
from .risk_profiles import CLASSES, ITEM_COUNT, measure_risk_profiles

EPSILON = DELTA = 0.05
STRATEGIES = ("leap", "step", "virtual", "frugal")
PANELS = {"contests": "Contests", "solver_calls": "Solver calls", "strength": "Final strength"}


def _run_study(options: dict[str, Any]) -> Study:
    return simulate(epsilon=EPSILON, delta=DELTA, **options)


def run_experiment(run: Run) -> ExperimentResult:
    risk_profiles, game_count = measure_risk_profiles(run), run.choose_size(5000, quick=50)
    exact_batch_size = equation_21(ITEM_COUNT, EPSILON, DELTA)
    rules: dict[tuple[str, str], dict[str, Any]] = {
        (name, evidence): {"strategy": name}
        for evidence in ("replay", "fresh")
        for name in STRATEGIES
    }
    rules["eq. 21", "replay"] = {"stop": "batch", "max_contests": exact_batch_size}
    rules["Theorem 14", "replay"] = {"stop": "batch"}
    cases = [(rule, evidence, name) for rule, evidence in rules for name in CLASSES]
    tasks = [
        rules[rule, evidence]
        | {
            "risks": risk_profiles[name],
            "evidence": evidence,
            "games": game_count,
            "seed": run.seed,
        }
        for rule, evidence, name in cases
    ]
    rows: list[dict[str, Any]] = []
    for (rule, evidence, name), study in zip(cases, run.map_tasks(_run_study, tasks), strict=True):
        risks = risk_profiles[name]
        sufficient_strength = next(s for s, risk in enumerate(risks) if risk < EPSILON / 2)
        rows.append(
            {
                "rule": rule,
                "evidence": evidence,
                "class": name,
                "contests": study.mean_contests,
                "solver_calls": study.mean_solver_calls,
                "strength": study.mean_strength,
                "lowest_safe_strength": next(s for s, risk in enumerate(risks) if risk <= EPSILON),
                "share_too_strong": sum(
                    n for s, n in study.strengths.items() if s > sufficient_strength
                )
                / game_count,
                "share_false": study.false_certificates / game_count
                if study.stop == "certificate"
                else "",
                "risks": " ".join(f"{risk:g}" for risk in risks),
            }
        )
    return ExperimentResult(
        _draw_costs([row for row in rows if row["evidence"] == "replay"]),
        rows,
        _list_findings(rows),
    )


def _draw_costs(rows: list[dict[str, Any]]) -> Figure:
    figure = Figure()
    figure.suptitle(
        f"Fewer contests or a lower strength (ε = δ = {EPSILON:.0%}, {ITEM_COUNT} items)"
    )
    panels = figure.subplots(1, 3, sharey=True, width_ratios=(1, 1, 0.9))
    rules = list(dict.fromkeys(row["rule"] for row in rows))
    for axes, (column, title) in zip(panels, PANELS.items(), strict=True):
        for class_index, name in enumerate(CLASSES):
            class_rows = [row for row in rows if row["class"] == name]
            positions = np.arange(len(rules)) + 0.2 * (class_index - 1.5)
            values = [row[column] for row in class_rows]
            bars = axes.barh(positions, values, 0.18, color=COLOURS[class_index], label=name)
            axes.bar_label(
                bars, fmt="{:.1f}" if column == "strength" else "{:,.0f}", padding=3, size=11
            )
            if column == "strength":
                safe_strengths = [row["lowest_safe_strength"] for row in class_rows]
                axes.vlines(safe_strengths, positions - 0.09, positions + 0.09, INK, linewidth=3)
        axes.set(title=f"{title} (mean)", yticks=range(len(rules)), yticklabels=rules, xmargin=0.2)
        axes.grid(axis="y", visible=False)
    limit = fewest(EPSILON, DELTA)
    line = panels[0].axvline(limit, color=INK, linestyle=":", linewidth=1.5)
    panels[0].legend([line], [f"lower bound: {limit}"], loc="upper right")
    panels[0].tick_params(axis="y", labelsize=17)
    panels[0].set_ylim(len(rules) - 0.5, -0.5)
    handles, labels = panels[1].get_legend_handles_labels()
    safe_marker = Line2D([], [], color=INK, marker="|", ms=14, mew=3, linestyle="")
    entries = [*handles, safe_marker], [*labels, "lowest safe strength"]
    figure.legend(*entries, loc="outside lower center", ncols=5, columnspacing=1.2, handlelength=1)
    return figure


def _list_findings(rows: list[dict[str, Any]]) -> list[Finding]:
    def format_range(rule: str, evidence: str, column: str, format_spec: str) -> str:
        values = [row[column] for row in rows if (row["rule"], row["evidence"]) == (rule, evidence)]
        return " to ".join(
            dict.fromkeys(format(value, format_spec) for value in (min(values), max(values)))
        )

    return [
        Finding("contests by Theorem 14", f"{theorem_14(ITEM_COUNT, EPSILON, DELTA):,}"),
        Finding(
            "contests by eq. 21, inverted exactly",
            format_range("eq. 21", "replay", "contests", ".0f"),
        ),
        Finding("the fewest for any valid rule", str(fewest(EPSILON, DELTA))),
        *(
            Finding(
                f"{name}, {evidence}: contests; calls; too strong",
                "; ".join(
                    format_range(name, evidence, column, format_spec)
                    for column, format_spec in (
                        ("contests", ",.0f"),
                        ("solver_calls", ",.0f"),
                        ("share_too_strong", ".0%"),
                    )
                ),
            )
            for evidence in ("replay", "fresh")
            for name in STRATEGIES
        ),
    ]
