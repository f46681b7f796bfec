"""Whether a team of `sahni` and `rounding` reaches ε in less CPU time than either member.

A team's answer is the best of its members' answers at the team's strength, and its CPU time is
the sum of theirs. Alice is exact.

Each Bob is timed at his lowest sufficient strength on the same instances. The team is usually
slower than its faster member, because `rounding` makes an exact solve for each unit of strength.
"""

import time
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ...core.knapsack import CLASSES, Instance, InstanceClass, exact, rounding, sahni, sahni_k
from ..plot_style import BLUE, GREEN, ORANGE
from ..simulation.urn_game import urn_of
from .experiment import ExperimentResult, Finding, Run

EPSILON = 0.05
ITEM_COUNTS = (12, 20)
MEMBERS = {"sahni": sahni, "rounding": rounding}
BOBS = {"sahni": ["sahni"], "rounding": ["rounding"], "team": ["sahni", "rounding"]}
TIMING_ROUNDS = 2


def find_min_strengths(instance: Instance) -> dict[str, int]:
    """For each member, the lowest strength at which it is optimal."""
    optimum = instance.value(exact(instance))

    def is_optimal(strength: int) -> bool:
        return instance.value(rounding(instance, strength)) == optimum

    # A call's cost grows with the strength, and most instances need none.
    item_count = len(instance.weights)
    strength = 0 if is_optimal(0) else bisect_left(range(item_count), True, 1, key=is_optimal)
    return {"sahni": sahni_k(instance), "rounding": strength}


def measure_class(run: Run, task: tuple[int, str]) -> list[dict[str, Any]]:
    """A row for each Bob, at the lowest strength whose measured risk is at most ε."""
    item_count, class_name = task
    instance_class = InstanceClass(class_name, item_count)
    instances = [instance_class.draw(run.seed, i) for i in range(run.choose_size(500, quick=10))]
    min_strengths = [find_min_strengths(instance) for instance in instances]
    rows: list[dict[str, Any]] = []
    for bob, members in BOBS.items():
        pool = [min(strengths[member] for member in members) for strengths in min_strengths]
        risks, _ = urn_of(pool, item_count)
        strength = next(strength for strength, risk in enumerate(risks) if risk <= EPSILON)
        rows.append(
            {"items": item_count, "class": class_name, "bob": bob}
            | {"strength": strength, "risk": risks[strength], "seconds": np.inf}
        )
    # Interleaved rounds, of which the fastest counts, reduce the effect of other processes.
    for _, row in product(range(TIMING_ROUNDS), rows):
        seconds = sum(
            _time_solver(MEMBERS[member], instances, row["strength"]) for member in BOBS[row["bob"]]
        )
        row["seconds"] = min(row["seconds"], seconds)
    return rows


def _time_solver(
    solve: Callable[[Instance, int], object], instances: Sequence[Instance], strength: int
) -> float:
    start_time = time.thread_time()
    for instance in instances:
        solve(instance, strength)
    return (time.thread_time() - start_time) / len(instances)


def run_experiment(run: Run) -> ExperimentResult:
    groups = run.map_tasks(partial(measure_class, run), list(product(ITEM_COUNTS, CLASSES)))
    findings = []
    for item_count in ITEM_COUNTS:
        selected = [group for group in groups if group[0]["items"] == item_count]
        seconds, strengths = (
            np.array([[row[column] for row in group] for group in selected])
            for column in ("seconds", "strength")
        )
        ratios = seconds[:, -1] / seconds[:, :-1].min(axis=1)
        conditions = {
            "needs a lower strength than both members": strengths[:, -1]
            < strengths[:, :-1].min(axis=1),
            "is faster than both members": ratios < 1,
            "is faster than the slower member": seconds[:, -1] < seconds[:, :-1].max(axis=1),
        }
        findings += [
            Finding(
                f"{item_count} items: the team {what}", f"{holds.sum()} of {len(holds)} classes"
            )
            for what, holds in conditions.items()
        ]
        ratio_range = f"{ratios.min():.2f} to {ratios.max():.2f}"
        findings.append(Finding(f"{item_count} items: its time ÷ the faster member's", ratio_range))
    rows = [row for group in groups for row in group]
    return ExperimentResult(_draw_times(rows), rows, findings)


def _draw_times(rows: list[dict[str, Any]]) -> Figure:
    figure = Figure()
    figure.suptitle(f"CPU time to reach a risk of {EPSILON:.0%}, alone and as a team")
    panels = figure.subplots(1, len(ITEM_COUNTS), sharey=True)
    for axes, item_count in zip(panels, ITEM_COUNTS, strict=True):
        for index, (bob, colour) in enumerate(zip(BOBS, (BLUE, ORANGE, GREEN), strict=True)):
            selected = [row for row in rows if (row["items"], row["bob"]) == (item_count, bob)]
            positions = np.arange(len(CLASSES)) + 0.29 * (index - 1)
            times = [row["seconds"] * 1e6 for row in selected]
            bars = axes.barh(positions, times, 0.26, color=colour, label=bob)
            axes.bar_label(bars, [f"γ = {row['strength']}" for row in selected], padding=3, size=9)
        axes.set(title=f"{item_count} items", xlabel="µs per contest, at strength γ", xmargin=0.12)
        axes.grid(axis="y", visible=False)
    panels[0].set(yticks=range(len(CLASSES)), yticklabels=CLASSES, ylim=(len(CLASSES) - 0.5, -0.5))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure
