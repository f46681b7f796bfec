"""Figure 9: Claim 16 maps each instance to a ball, and each strength to a cursor position.

The paper only sketches it. Our instances are arranged as in Figure 7.
"""

from matplotlib.figure import Figure

from ..simulation.urn_game import urn_of
from .experiment import ExperimentResult, Finding, Row, Run
from .urn_diagrams import draw_ball_row, draw_domains, sample_pool

POOL_SIZE, STRENGTH = 20, 1


def run_experiment(run: Run) -> ExperimentResult:
    min_strengths = sample_pool(run, POOL_SIZE)
    risks, balls = urn_of(min_strengths, max(min_strengths))
    cursors = [sum(ball >= risk for ball in balls) for risk in risks]

    figure = Figure()
    figure.suptitle("Figure 9. Game 1's domains become Game 2's cursor positions")
    left, right = figure.subplots(1, 2, width_ratios=(1, 1.5))
    draw_domains(left, min_strengths, STRENGTH, ball_size=130)
    left.set(title=f"(a) {POOL_SIZE} instances, coloured for γ = {STRENGTH}", anchor="N")
    for strength, cursor in enumerate(cursors):
        draw_ball_row(right, strength, POOL_SIZE, cursor, ball_size=250)
        right.text(-1.2, strength, f"γ = {strength}", ha="right", va="center")
        right.text(POOL_SIZE + 0.2, strength, f"risk {risks[strength]:.2f}", va="center")
    right.set(title="(b) The same instances in a row, from the centre outward")
    right.set(xlim=(-3.8, POOL_SIZE + 4), ylim=(len(cursors) - 0.3, -0.7))
    right.set_axis_off()

    rows: list[Row] = [
        {"instance": number, "min_strength": strength, "ball": balls[number - 1]}
        for number, strength in enumerate(min_strengths, 1)
    ]
    rows += [
        {"strength": strength, "risk": risk, "cursor": cursors[strength]}
        for strength, risk in enumerate(risks)
    ]
    matches = [
        (ball < risk) == (min_strength > strength)
        for strength, risk in enumerate(risks)
        for ball, min_strength in zip(balls, min_strengths, strict=True)
    ]
    findings = [
        Finding("cursor position, by strength", ", ".join(map(str, cursors))),
        Finding("ball colours that match the contest", f"{sum(matches)} of {len(matches)}", "all"),
    ]
    return ExperimentResult(figure, rows, findings)
