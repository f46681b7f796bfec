"""A game's result, as `play`, `demo` and `history` report it."""

from msgspec import Struct

from .game_options import DEFAULT_PROBLEM
from .game_state import Evidence
from .records import MemberStats, Summary
from .result_formatting import format_verdict, list_assumptions
from .scoring import Value
from .terms import Verdict


class StrengthResult(Struct, frozen=True):
    """The contests that were first played at one strength."""

    strength: int
    setting: Value
    contests: int
    defeats: int
    mean_gap: float
    seconds_per_contest: float | None


class Result(Struct, frozen=True, kw_only=True):
    """The verdict is None while the game is in progress."""

    game: int
    bob: str
    problem: str = DEFAULT_PROBLEM
    strategy: str
    verdict: Verdict | None
    sentence: str
    strength: int
    setting: Value | None = None
    m: int
    k: int
    k_tilde: int
    k_start: int | None
    interval: tuple[float, float]
    bound: float
    evidence: Evidence
    epsilon: float
    delta: float
    tolerance: float = 0.0
    tolerance_hint: float | None = None
    mean_gap: float | None = None
    seconds_per_contest: float | None = None
    seed: int | None
    attempt: int
    """In a tournament, which game of `attempts` this is; otherwise 1."""
    attempts: int
    solver_calls: int
    """Answers that were evaluated, replays and audits included."""
    forfeits: int
    instances: str
    pool: bool
    alice: str
    true_risk: float | None
    reason: str
    traceback: str = ""
    doubt: str
    assumptions: list[str]
    by_strength: list[StrengthResult] = []
    members: list[MemberStats] = []

    def __str__(self) -> str:
        return self.sentence


def build_result(game: Summary) -> Result:
    terms, state = game.terms, game.state
    by_strength = [
        StrengthResult(
            *(stats.strength, game.get_setting(stats.strength), stats.contests, stats.defeats),
            *(stats.mean_gap, stats.seconds_per_contest),
        )
        for stats in game.strength_stats
    ]
    final = next((row for row in by_strength[-1:] if row.strength == state.strength), None)
    return Result(
        game=game.game,
        bob=game.bob,
        problem=game.problem,
        strategy=terms.strategy,
        verdict=game.verdict,
        sentence=format_verdict(game),
        strength=state.strength,
        setting=game.get_setting(state.strength),
        m=state.m,
        k=state.k,
        k_tilde=state.k_tilde,
        k_start=state.k_start if terms.policy.plays_start_strength else None,
        interval=terms.compute_interval(state),
        bound=terms.compute_bound(state),
        evidence=state.evidence,
        epsilon=terms.epsilon,
        delta=terms.delta,
        tolerance=game.tolerance,
        tolerance_hint=game.tolerance_hint,
        mean_gap=final.mean_gap if final else None,
        seconds_per_contest=final.seconds_per_contest if final else None,
        seed=game.seed,
        attempt=game.attempt,
        attempts=terms.attempts,
        solver_calls=game.solver_calls,
        forfeits=game.forfeits,
        instances=game.instances,
        pool=game.pool,
        alice=game.alice,
        true_risk=game.get_risk(state.strength),
        reason=game.reason,
        traceback=game.traceback,
        doubt=game.doubt,
        assumptions=list_assumptions(game),
        by_strength=by_strength,
        members=list(game.members),
    )
