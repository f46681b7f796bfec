"""Game 2 (section 4): balls in a row, and a cursor that moves when a grey one is drawn.

A ball is a number in [0, 1), with the hardest instance at 0. It is grey while it is less than the
risk, so the risk profile (the risk at each strength) lists the positions of the cursor.
"""

import math
from bisect import bisect
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

from ...core.errors import InputError
from ...core.game_state import GameState
from ...core.rules import Game
from ...core.strategies import DEFAULT_STRATEGY, get_strategy
from ...core.terms import Terms
from ...players.strategy_loader import StrategySpec, load_strategy

_MIN_GREY_PROBABILITY = 1e-100  # replaces 0, at which a run of white balls would be infinite


def validate_risk_profile(risks: Sequence[float], terms: Terms) -> None:
    if len(risks) <= terms.top:
        raise InputError(f"risks has no entry for strength {terms.top}")
    for strength, risk in enumerate(risks):
        if not 0 <= risk <= 1:
            raise InputError(
                "each risk must lie between 0 and 1, as 0.05 does for 5%; "
                f"got {risk:g} at strength {strength}"
            )
    pairs = pairwise(risks[terms.start : terms.top + 1])
    for strength, (previous_risk, risk) in enumerate(pairs, terms.start + 1):
        if risk > previous_risk and terms.evidence == "replay":
            raise InputError(
                f"the risk rises from {previous_risk:g} to {risk:g} at strength {strength}, "
                "and a Bob who is not monotone needs fresh evidence"
            )


def urn_of(white_from: Sequence[int], top: int) -> tuple[list[float], list[float]]:
    """Claim 16: a pool's risks at strengths 0 to `top`, and the ball of each of its instances.

    `white_from` has, for each instance, the lowest strength that does not lose it.
    """
    size = len(white_from)
    balls = [0.0] * size
    for rank, index in enumerate(sorted(range(size), key=white_from.__getitem__, reverse=True)):
        balls[index] = (rank + 0.5) / size
    ascending = sorted(white_from)
    return [(size - bisect(ascending, strength)) / size for strength in range(top + 1)], balls


class UrnGame:
    """Game 2 under the rules of Game 1, on risks that `validate_risk_profile` accepts."""

    def __init__(
        self, risks: Sequence[float], terms: Terms, strategy: StrategySpec | None = None
    ) -> None:
        self.game = Game(terms)
        self.risk = risks[terms.start]
        self.marked_balls: list[float] = []
        """The k̃ balls that were grey when drawn, and still are."""
        self._risks = risks
        self._should_raise = (
            load_strategy(strategy) if strategy else get_strategy(terms.strategy)
        ).should_raise
        self._extra_call_count = 0
        self._unaudited_count = 0

    @property
    def solver_calls(self) -> int:
        """The calls that a real Bob would have had: contests, replays, side plays and the audit.

        Every replay is counted. A real game under fresh evidence defers some, and can make fewer.
        """
        return self.game.m + self._extra_call_count

    def draw_ball(self, ball: float) -> None:
        """Plays one contest, and the raises, replays and audit that follow it."""
        if ball < self.risk:
            self.marked_balls.append(ball)
            self.game.record_defeat()
        else:
            self.game.record_ties(1)
        self._finish_contest(ball)

    def play_to_verdict(self, draw_uniform: Callable[[], float]) -> Game:
        """Samples the length of each run of white balls, so the cost is per grey ball."""
        game, terms, log = self.game, self.game.terms, math.log
        # With side plays, a ball also counts if it is grey at the start strength.
        side_risk = self._risks[terms.start] if terms.policy.plays_start_strength else 0.0
        strength, grey_probability, scale = -1, 0.0, 0.0
        while not game.verdict:
            if strength != game.strength:
                strength = game.strength
                grey_probability = max(self.risk, side_risk, _MIN_GREY_PROBABILITY)
                scale = 1 / math.log1p(-grey_probability) if grey_probability < 1 else 0.0
            white_count = int(log(1 - draw_uniform()) * scale)
            while white_count:
                white_count -= game.record_ties(white_count)
                if game.phase != "contest":
                    self._finish_contest(1.0)
                    if game.verdict:
                        return game
            self.draw_ball(draw_uniform() * grey_probability)
        return game

    def _finish_contest(self, ball: float) -> None:
        game = self.game
        if game.phase == "side":
            self._extra_call_count += 1
            game.record_side_play(ball < self._risks[game.terms.start])
        while game.phase == "decision":
            if self._should_raise(game.get_situation()):
                self._raise_strength()
            else:
                game.keep_strength()
        if game.phase == "audit":
            self._extra_call_count += self._unaudited_count
            game.record_audit()

    def _raise_strength(self) -> None:
        game = self.game
        game.raise_strength()
        self.risk = risk = self._risks[game.strength]
        self._extra_call_count += len(self.marked_balls)
        self._unaudited_count = game.m - len(self.marked_balls)
        self.marked_balls = [ball for ball in self.marked_balls if ball < risk]
        game.record_replays(len(self.marked_balls))


def history(
    risks: Sequence[float],
    balls: Iterable[float],
    strategy: StrategySpec = DEFAULT_STRATEGY,
    start: int = 0,
) -> list[GameState]:
    """The state before the first ball and after each one, in a game with no stop rule.

    The last of `risks` also applies to all higher strengths.
    """
    balls, policy = list(balls), load_strategy(strategy)
    # No verdict is possible: the top strength is never reached, nor is Theorem 14's m.
    top = max(len(risks), start + len(balls) + 1)
    terms = Terms(
        top=top,
        start=start,
        strategy=(DEFAULT_STRATEGY if policy.fixed_strength else policy).name,
        stop="batch",
        evidence="replay",
    )
    padded_risks = [*risks, *[risks[-1]] * (top + 1 - len(risks))]
    validate_risk_profile(padded_risks, terms)
    urn = UrnGame(
        padded_risks, terms, lambda situation: situation.strength + 1 < top and policy(situation)
    )
    states = [urn.game.get_state()]
    for ball in balls:
        urn.draw_ball(ball)
        states.append(urn.game.get_state())
    return states
