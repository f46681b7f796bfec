"""How often Corollary 20 is wrong at one fixed m and at any m, beside the certificate.

The virtual games use PLATEAU_RISKS, and STEP_DROP_RISKS for the counterexample at a fixed m. The
`step` games use the risks that `measure_risk_profiles` gives for four knapsack classes.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from scipy.stats import binom

from ...core.statistics.e_process import compute_required_contests
from ...core.statistics.intervals import Floats, corollary_20
from ...core.terms import Terms
from ..plot_style import BLUE, GREEN, INK, RED
from ..simulation import play_urn_games
from ..simulation.urn_game import history
from .experiment import ExperimentResult, Finding, Row, Run
from .risk_profiles import measure_risk_profiles

CONTEST_COUNT, BATCH_SIZE = 1000, 250
PLATEAU_RISKS = (1.0, 0.051)  # one raise leaves the risk just above ε
TERMS = Terms(top=1, evidence="replay", max_contests=CONTEST_COUNT)
GAME_1_CONTEST_COUNT = 100
# Few defeats leave Bob at the high risk and many take him to the low one, so that both limits of
# a virtual game's interval miss more often than at any one strength.
STEP_DROP_RISKS = (1.0, *[0.851] * 6, 0.7, 0.3)


def _count_wrong_games(run: Run, game_count: int, batch_index: int) -> Floats:
    """For each curve and each m, the virtual games of this batch that are wrong."""
    rng, risk = run.create_rng(0, batch_index), PLATEAU_RISKS[-1]
    histories = (
        history(PLATEAU_RISKS, rng.random(CONTEST_COUNT).tolist(), "virtual")[1:]
        for _ in range(game_count)
    )
    k_tilde = np.array([[now.k_tilde for now in states] for states in histories])
    # Every contest is lost at the start strength, so the virtual game's k is m.
    m, counts = np.arange(1, CONTEST_COUNT + 1), np.arange(k_tilde.max() + 1)
    limits = corollary_20(m, m, np.minimum(counts[:, None], m), TERMS.delta)
    lower, upper = (limit[k_tilde, m - 1] for limit in limits)
    misses, passes = (risk < lower) | (risk > upper), upper <= TERMS.epsilon
    # The bound is under the risk exactly when the evidence against that risk has reached L/δ.
    required_contests = [
        compute_required_contests(TERMS.bets, risk, TERMS.get_threshold("fresh"), d) for d in counts
    ]
    is_bound_too_low = m >= np.array(required_contests)[k_tilde]
    accumulate_any = partial(np.logical_or.accumulate, axis=1)
    return np.asarray(
        np.sum(
            [
                misses,
                accumulate_any(misses),
                accumulate_any(is_bound_too_low),
                passes,
                accumulate_any(passes),
            ],
            axis=1,
        )
    )


def compute_miss_rates(
    risks: Sequence[float], balls: Floats, strategy: str = "step", delta: float = TERMS.delta
) -> Floats:
    """For each m, the fraction of games (rows of `balls`) whose interval misses the risk."""
    terms = Terms(top=0, strategy=strategy)
    histories = (history(risks, row, strategy)[1:] for row in balls.tolist())
    counts = [
        [(s.m, terms.count_first_defeats(s), s.k_tilde, s.strength) for s in game]
        for game in histories
    ]
    m, k, k_tilde, strength = np.array(counts).T
    lower, upper = corollary_20(m, k, k_tilde, delta)
    risk = np.take(risks, strength, mode="clip")
    return np.asarray(((risk < lower) | (risk > upper)).mean(axis=1))


def _measure_game_1_misses(run: Run, task: tuple[int, list[float]]) -> Floats:
    index, risks = task
    return compute_miss_rates(
        risks, run.create_rng(1, index).random((run.choose_size(2000, 20), GAME_1_CONTEST_COUNT))
    )


def _compute_max_miss_rate() -> float:
    """Exact, since the largest of a thousand measured rates would be mostly noise."""
    m, k_tilde = np.tril_indices(CONTEST_COUNT + 1)
    is_likely = (probability := binom.pmf(k_tilde, m, PLATEAU_RISKS[-1])) > 1e-15
    lower, upper = corollary_20(m[is_likely], m[is_likely], k_tilde[is_likely], TERMS.delta)
    misses = (PLATEAU_RISKS[-1] < lower) | (PLATEAU_RISKS[-1] > upper)
    return float(np.bincount(m[is_likely], probability[is_likely] * misses).max())


def run_experiment(run: Run) -> ExperimentResult:
    batch_count, game_count = run.choose_size(20, quick=1), run.choose_size(BATCH_SIZE, quick=100)
    error_rates = (
        np.sum(
            run.map_tasks(partial(_count_wrong_games, run, game_count), range(batch_count)), axis=0
        )
        / game_count
        / batch_count
    )
    risk_profiles = list(enumerate(measure_risk_profiles(run).values()))
    game_1 = np.max(run.map_tasks(partial(_measure_game_1_misses, run), risk_profiles), axis=0)
    step_drop_rates = compute_miss_rates(
        STEP_DROP_RISKS,
        run.create_rng(2).random((run.choose_size(30_000, 100), 10)),
        "virtual",
        0.1,
    )

    study_size = run.choose_size(20_000, quick=200)
    outcome_counts = play_urn_games(
        PLATEAU_RISKS, TERMS, "step", study_size, run.seed, run.executor, run.progress
    )
    certified = np.zeros(CONTEST_COUNT)
    for outcome, count in outcome_counts.outcomes.items():
        certified[outcome.m - 1 :] += count * (outcome.verdict == "certified") / study_size

    names = "misses_once", "misses_watched", "bound_too_low", "passes_once", "passes_watched"
    curves = dict(zip(names, error_rates, strict=True)) | {"certified": certified}
    rows: list[Row] = [
        {"m": i + 1}
        | {name: curve[i] for name, curve in curves.items()}
        | ({"step_misses_once": game_1[i]} if i < GAME_1_CONTEST_COUNT else {})
        for i in range(CONTEST_COUNT)
    ]
    guarantee, duration = f"at most {TERMS.delta:.0%}", f"{CONTEST_COUNT:,} contests"
    findings = [
        Finding("Corollary 20 misses at the worst fixed m, step", f"{game_1.max():.1%}", guarantee),
        Finding(
            "the same, virtual, by the binomial law", f"{_compute_max_miss_rate():.2%}", guarantee
        ),
        Finding(
            f"it misses at m = {CONTEST_COUNT:,}, virtual", f"{error_rates[0, -1]:.1%}", guarantee
        ),
        Finding(
            "on a sharp drop in risk, virtual, at m = 10, δ = 10%",
            f"{step_drop_rates[-1]:.1%}",
            "at most 10%",
        ),
        Finding(f"it misses at some time in {duration}", f"{curves['misses_watched'][-1]:.1%}"),
        Finding("the certificate's bound is ever too low", f"{curves['bound_too_low'][-1]:.1%}"),
        Finding("as a stop rule it passes a risk above ε", f"{curves['passes_watched'][-1]:.1%}"),
        Finding("the certificate passes that risk", f"{certified[-1]:.1%}"),
    ]
    return ExperimentResult(_draw_curves(list(curves.values())), rows, findings)


def _draw_curves(curves: list[Floats]) -> Figure:
    figure = Figure()
    figure.suptitle("A fixed-m interval fails under repeated checks; the certificate holds")
    titles = (
        f"(a) The true risk, {PLATEAU_RISKS[-1]:.1%}, falls outside",
        f"(b) That risk is accepted as ε = {TERMS.epsilon:.0%} or less",
    )
    labels = (
        "Corollary 20, checked once at m",
        "Corollary 20, checked after every contest",
        "certificate",
    )
    panels = figure.subplots(1, 2)
    for axes, title, panel_curves in zip(panels, titles, (curves[:3], curves[3:]), strict=True):
        for curve, colour, width in zip(panel_curves, (BLUE, RED, GREEN), (1.5, 3, 3), strict=True):
            axes.plot(range(1, CONTEST_COUNT + 1), curve, color=colour, linewidth=width)
        axes.axhline(TERMS.delta, color=INK, linestyle="--", linewidth=1.5)
        axes.set(title=title, xlabel="contests, m", xlim=(0, CONTEST_COUNT), ylim=(0, None))
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    panels[0].set_ylabel("fraction of games that are wrong")
    legend_labels = [*labels, f"δ = {TERMS.delta:.0%}"]
    figure.legend(panels[0].lines, legend_labels, loc="outside lower center", ncols=4)
    return figure
