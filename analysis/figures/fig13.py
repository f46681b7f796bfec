"""Figure 13: the same games as virtual ones, with k counted at each game's start strength."""

from .experiment import ExperimentResult, Finding, Run
from .game_histories import play_families
from .sails import compute_corner_fraction, compute_mean_width, draw_sails


def run_experiment(run: Run) -> ExperimentResult:
    (_, step_games), (families, games) = play_families(run, "step"), play_families(run, "virtual")
    findings = [
        Finding(
            "mean width of the interval there",
            f"{compute_mean_width(games):.2f}, from {compute_mean_width(step_games):.2f}",
            "narrower",
        ),
        Finding(
            "games with a defeat that end at k ≥ 5, k̃ ≤ 1",
            f"{compute_corner_fraction(games):.0%}, from {compute_corner_fraction(step_games):.0%}",
            "the great part",
        ),
    ]
    title = "Figure 13. Virtual games move toward the narrow corner"
    return draw_sails(title, families, games, findings)
