import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from monotone_games.core.errors import InputError
from monotone_games.core.rules import Game, InvalidPhaseError
from monotone_games.core.statistics import e_process
from monotone_games.core.terms import Terms

any_terms = st.builds(
    Terms,
    start=st.integers(0, 1),
    top=st.integers(1, 5),
    epsilon=st.sampled_from([0.05, 0.2, 0.5]),
    delta=st.sampled_from([0.05, 0.3]),
    strategy=st.sampled_from(["step", "leap", "frugal", "dummy", "virtual"]),
    stop=st.sampled_from(["certificate", "certificate", "paper", "batch"]),
    evidence=st.sampled_from(["replay", "fresh"]),
    max_contests=st.sampled_from([0, 30]),
    attempts=st.integers(1, 2),
)


def plain_evidence(terms, contests, defeats):
    p = terms.epsilon
    return sum(
        math.exp(weight) * theta**defeats * ((1 - theta * p) / (1 - p)) ** (contests - defeats)
        for theta, weight in terms.bets
    )


class AnyPlay(RuleBasedStateMachine):
    """Two games get the same play, but the second takes its ties one at a time."""

    @initialize(terms=any_terms)
    def create_games(self, terms):
        self.terms, self.game, self.stepwise_game = terms, Game(terms), Game(terms)
        self.strength, self.audited, self.strength_counts = terms.start, False, [0, 0]

    def call_on_both_games(self, method, *arguments):
        getattr(self.game, method)(*arguments)
        getattr(self.stepwise_game, method)(*arguments)

    @rule(yes=st.booleans(), number=st.integers(1, 90), doubt=st.integers(0, 15))
    def apply_random_step(self, yes, number, doubt):
        game = self.game
        if game.phase in ("replays", "audit", "side") and doubt == 15:
            self.call_on_both_games("switch_to_fresh_evidence", "a value fell")
        match game.phase:
            case "contest" if yes:
                self.call_on_both_games("record_defeat")
                self.strength_counts = [self.strength_counts[0] + 1, self.strength_counts[1] + 1]
            case "contest":
                taken = game.record_ties(number)
                assert 1 <= taken <= number
                assert taken == number or game.phase != "contest"
                assert [self.stepwise_game.record_ties() for _ in range(taken)] == [1] * taken
                self.strength_counts[0] += taken
            case "side":
                self.call_on_both_games("record_side_play", yes)
            case "decision":
                self.call_on_both_games("raise_strength" if yes else "keep_strength")
                self.strength_counts = [0, 0] if yes else self.strength_counts
            case "replays":
                self.call_on_both_games("record_replays", number % (game.k_tilde + 1))
            case "audit":
                self.call_on_both_games("record_audit")
                self.audited = True

    @invariant()
    def counts_are_consistent(self):
        game, terms = self.game, self.terms
        assert 0 <= game.k_tilde <= game.k <= game.m <= terms.max_contests
        assert self.strength <= game.strength <= terms.top
        self.strength = game.strength
        counted = [game.m, game.k_tilde] if game.evidence == "replay" else self.strength_counts
        assert [game.c, game.d] == counted

    @invariant()
    def a_run_of_ties_is_its_ties(self):
        game, slow = self.game, self.stepwise_game
        assert (game.get_state(), game.phase, game.verdict) == (
            (slow.get_state(), slow.phase, slow.verdict)
        )

    @invariant()
    def certified_exactly_when_the_evidence_is_there(self):
        game, terms = self.game, self.terms
        strengths = 1 if game.evidence == "replay" else terms.top - terms.start + 1
        if game.c > 900:
            return  # past what plain floats hold
        enough = plain_evidence(terms, game.c, game.d) >= terms.attempts * strengths / terms.delta
        if game.verdict == "certified":
            assert enough
            assert terms.stop == "certificate"
            assert self.audited or game.evidence == "fresh"
        elif game.phase == "contest" and terms.stop == "certificate":
            assert not enough


TestAnyPlay = AnyPlay.TestCase


@given(
    st.sampled_from(["step", "leap", "frugal"]),
    st.floats(0.001, 0.9),
    st.floats(0, 1),
)
def test_each_bet_is_fair_at_its_own_risk(strategy, p, loss):
    """The mean factor is 1 for any two losses whose mean is p, which is all that Ville needs."""
    other = 0.0 if loss > p else 1.0
    share = (p - other) / (loss - other)
    bets = Terms(top=0, strategy=strategy).bets
    wealth = [math.exp(e_process.compute_log_evidence(bets, p, [(x, 1)])) for x in (loss, other)]
    assert share * wealth[0] + (1 - share) * wealth[1] == pytest.approx(1)


@given(st.integers(1, 10**7), st.floats(0, 0.999), st.sampled_from([20, 260, 1e14]))
def test_the_bound_is_where_the_evidence_meets_the_threshold(contests, share, threshold):
    bets, losses = (
        Terms(top=0, strategy="step").bets,
        e_process.to_binary_losses(contests, int(share * contests)),
    )
    bound = e_process.compute_upper_bound(bets, losses, threshold)
    assert e_process.compute_log_evidence(bets, bound * (1 - 1e-6), losses) < math.log(threshold)
    if bound < 1 - 1e-6:
        assert e_process.compute_log_evidence(bets, bound * (1 + 1e-7), losses) > math.log(
            threshold
        )


def batch_game(kind, raises):
    game = Game(Terms(top=12, stop="batch", evidence=kind))
    game.record_defeat()
    if raises:
        game.raise_strength()
        game.record_replays(0)
    game.keep_strength()
    game.record_ties(10**6)
    return game.verdict, game.m


def test_a_batch_game_stops_only_where_theorem_14_applies():
    assert batch_game("replay", raises=True) == ("stopped", 1210)
    assert batch_game("replay", raises=False) == ("undecided", 1210)
    assert batch_game("fresh", raises=True) == ("undecided", 1210)


def test_play_out_of_turn_is_our_fault_and_not_a_result():
    game = Game(Terms(top=1))
    with pytest.raises(InvalidPhaseError):
        game.keep_strength()
    game.record_defeat()
    with pytest.raises(InvalidPhaseError):
        game.record_ties()


@pytest.mark.parametrize(
    "wrong", [{"epsilon": 0}, {"epsilon": math.nan}, {"delta": 1}, {"start": 13}, {"stop": "soon"}]
)
def test_bad_terms_are_named(wrong):
    with pytest.raises(InputError, match=next(iter(wrong))):
        Terms(top=12, **wrong)
