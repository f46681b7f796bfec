"""The rules of a monotone game, as a state machine that knows only outcomes.

    phase      the caller reports with          then
    contest    record_ties, record_defeat       side, decision, or the check
    side       record_side_play                 decision, or the check
    decision   raise_strength, keep_strength    replays, or the check
    replays    record_replays                   decision, or the check
    audit      record_audit                     over, or the check if the audit refuted Bob

The check for a verdict leads to `over`, `audit` or the next `contest`.
"""

from functools import lru_cache
from typing import Literal

from .formatting import format_count
from .game_state import GameState, Situation
from .statistics import e_process
from .statistics.intervals import corollary_20
from .terms import Terms, Verdict

Phase = Literal["contest", "side", "decision", "replays", "audit", "over"]


class InvalidPhaseError(RuntimeError):
    """The caller, never Bob, broke the order of play."""


@lru_cache(maxsize=1 << 17)
def _compute_interval_upper_end(k: int, k_tilde: int, delta: float) -> float:
    """The upper end of the paper's interval, on which m has no bearing."""
    return corollary_20(max(k, k_tilde), k, k_tilde, delta)[1]


class Game:
    """One game. Its attributes are for reading; `GameState` says what the counts mean."""

    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.phase: Phase = "contest"
        self.verdict: Verdict | None = None
        self.reason = ""
        self.doubt = ""
        """Why the game left replay evidence, if it did."""
        self.evidence = terms.evidence
        self.strength = terms.start
        self.m = self.k = self.k_tilde = self.k_start = 0
        self._plays_start_strength = terms.policy.plays_start_strength
        self._max_contests = terms.max_contests
        if terms.stop == "batch":
            self._max_contests = min(terms.max_contests, terms.batch_size)
        self._after: Literal["defeat", "replays"] = "defeat"
        self._last_contest_lost = self._has_deferred_replays = False
        self._raises_after_defeat = 0
        self._m_at_raise = self._k_at_raise = 0
        self._select_sample_sizes()

    def _select_sample_sizes(self) -> None:
        terms = self.terms
        threshold = terms.get_threshold(self.evidence)
        self._sample_sizes = e_process.get_sample_size_cache(terms.bets, terms.epsilon, threshold)
        self._update_counts()

    def _update_counts(self) -> None:
        """Sets c and d, and the c that would certify. A tie adds to c and changes nothing else."""
        if self.evidence == "replay":
            self.c, self.d = self.m, self.k_tilde
        else:
            self.c, self.d = self.m - self._m_at_raise, self.k - self._k_at_raise
        self._required_contests = self._sample_sizes[self.d]

    def get_state(self) -> GameState:
        return GameState(
            self.strength, self.m, self.k, self.k_tilde, self.k_start, self.evidence, self.c, self.d
        )

    def get_situation(self) -> Situation:
        terms = self.terms
        return Situation(
            self.strength, self.m, self.k, self.k_tilde, self.k_start, self.evidence,
            self.c, self.d, self._after, terms.epsilon, terms.delta, terms.top,
        )  # fmt: skip

    def contests_to_go(self) -> int:
        """How many more contests without a defeat would certify."""
        return max(0, self._required_contests - self.c)

    def record_ties(self, contests: int = 1) -> int:
        """Records a run of ties or wins up to the first that ends the phase; returns how many."""
        if self.phase != "contest":
            raise self._make_phase_error("contest")
        terms = self.terms
        if self._plays_start_strength and self.strength > terms.start:
            self.m, self.c = self.m + 1, self.c + 1
            self._last_contest_lost, self.phase = False, "side"
            return 1
        remaining = self._max_contests - self.m
        if self._required_contests - self.c < remaining and terms.stop == "certificate":
            remaining = max(0, self._required_contests - self.c)
        tie_count = contests if contests < remaining else remaining
        self.m += tie_count
        self.c += tie_count
        if tie_count == remaining:
            self._check_verdict()
        return tie_count

    def record_defeat(self) -> None:
        if self.phase != "contest":
            raise self._make_phase_error("contest")
        self.m += 1
        self.k += 1
        self.k_tilde += 1
        self._update_counts()
        self._last_contest_lost = True
        if not self._plays_start_strength:
            self._request_decision("defeat")
        else:
            self.phase = "side"
            if self.strength == self.terms.start:
                self.record_side_play(lost=True)  # the contest was its own side play

    def record_side_play(self, lost: bool) -> None:
        """The last contest was played at the start strength too."""
        if self.phase != "side":
            raise self._make_phase_error("side")
        self.k_start += lost
        if self._last_contest_lost:
            self._request_decision("defeat")
        else:
            self._check_verdict()

    def raise_strength(self) -> None:
        """Raises the strength by one. Between contests that is as safe as after a defeat."""
        if self.phase not in ("decision", "contest") or self.strength == self.terms.top:
            raise InvalidPhaseError(f"no raise from strength {self.strength} in phase {self.phase}")
        self._raises_after_defeat += self.phase == "decision" and self._after == "defeat"
        self.strength += 1
        self._m_at_raise, self._k_at_raise = self.m, self.k
        self._update_counts()
        self.phase = "replays"

    def keep_strength(self) -> None:
        if self.phase != "decision":
            raise self._make_phase_error("decision")
        self._check_verdict()

    def record_replays(self, still_lost: int, *, deferred: bool = False) -> None:
        """Bob played the k̃ instances again at his new strength.

        If some replays were `deferred`, they count as still lost, and an audit completes them
        before a certificate.
        """
        if self.phase != "replays":
            raise self._make_phase_error("replays")
        self._set_k_tilde(still_lost, deferred)
        self._request_decision("replays")

    def record_audit(self, still_lost: int | None = None) -> None:
        """The audit is complete, or `switch_to_fresh_evidence` cut it short.

        `still_lost` is k̃ if the audit completed the deferred replays.
        """
        if self.phase != "audit":
            raise self._make_phase_error("audit")
        if still_lost is not None:
            self._set_k_tilde(still_lost, deferred=False)
        self._check_verdict(audited=True)

    def _set_k_tilde(self, still_lost: int, deferred: bool) -> None:
        if not 0 <= still_lost <= self.k_tilde:
            raise InvalidPhaseError(f"{still_lost} of {self.k_tilde} replays cannot have been lost")
        self.k_tilde, self._has_deferred_replays = still_lost, deferred
        self._update_counts()

    def switch_to_fresh_evidence(self, doubt: str) -> None:
        """Moves the game to fresh evidence for good. Call it before reporting the play."""
        if self.evidence == "replay":
            self.evidence, self.doubt = "fresh", doubt
            self._select_sample_sizes()

    def end_game(self, verdict: Literal["undecided", "abandoned"], reason: str) -> None:
        """Ends the game for a reason that lies outside the rules."""
        if self.phase == "over":
            raise InvalidPhaseError("the game is over")
        self._set_verdict(verdict, reason)

    def _make_phase_error(self, phase: Phase) -> InvalidPhaseError:
        return InvalidPhaseError(f"expected phase {phase}, but the game is in {self.phase}")

    def _request_decision(self, after: Literal["defeat", "replays"]) -> None:
        if self.strength < self.terms.top:
            self._after, self.phase = after, "decision"
        else:
            self._check_verdict()

    def _set_verdict(self, verdict: Verdict, reason: str) -> None:
        self.phase, self.verdict, self.reason = "over", verdict, reason

    def _check_verdict(self, audited: bool = False) -> None:
        terms = self.terms
        self.phase = "contest"
        if self.c >= self._required_contests and terms.stop == "certificate":
            if self._has_deferred_replays or (self.evidence == "replay" and not audited):
                self.phase = "audit"
            else:
                self._set_verdict("certified", "the evidence reached its threshold")
        elif terms.stop == "paper" and self._compute_interval_upper_end() <= terms.epsilon:
            self._set_verdict("stopped", "the upper end of the paper's interval fell to ε")
        elif self.strength == terms.top and self._is_risk_above_epsilon():
            self._set_verdict("unreachable", "the top strength's risk was shown to exceed ε")
        elif self.m >= self._max_contests:
            if terms.stop == "batch" and self.m >= terms.batch_size:
                self._finish_batch()
            else:
                self._set_verdict(
                    "undecided", f"the limit of {format_count(self.m, 'contest')} was reached"
                )

    def _is_risk_above_epsilon(self) -> bool:
        """A game that has left replay evidence must pass that test too, or it would spend 2δ."""
        terms = self.terms
        return e_process.is_risk_above(terms.epsilon, terms.delta, self.c, self.d) and (
            self.evidence == terms.evidence
            or e_process.is_risk_above(terms.epsilon, terms.delta, self.m, self.k_tilde)
        )

    def _compute_interval_upper_end(self) -> float:
        return _compute_interval_upper_end(
            self.terms.count_first_defeats(self.get_state()), self.k_tilde, self.terms.delta
        )

    def _finish_batch(self) -> None:
        if self.evidence != "replay":
            self._set_verdict("undecided", "Theorem 14 needs a Bob who is known to be monotone")
        elif self._raises_after_defeat < self.k:
            self._set_verdict("undecided", "Theorem 14 needs a raise after every defeat")
        else:
            self._set_verdict(
                "stopped", f"Theorem 14's {format_count(self.m, 'contest')} were played"
            )
