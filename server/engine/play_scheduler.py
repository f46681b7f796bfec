"""Applies a transcript to the rules step by step, and determines the next play.

Live play and resuming from the record both go through `apply_step`, so they cannot differ.
"""

from bisect import bisect_left
from collections import deque
from collections.abc import Iterator
from itertools import count, islice

from ...core.records import EndCode, EventType, GameEvent, PlayKind, Step, Summary
from ...core.rules import Game
from ...core.scoring import Scorer, Value

MAX_CONSECUTIVE_FAILURES = 10
"""Timeouts and crashes. A Bob who fails on everything would otherwise hold his game for hours."""
MAX_LOST_REPLAYS = 4
"""A round allows this many lost replays, and as many again for each one won; the rest is deferred.
Otherwise a Bob who keeps losing would cost a number of calls quadratic in his top strength."""

type ScheduledPlay = tuple[PlayKind, int, int]
"""The kind, contest and strength of a play."""


class PlayScheduler:
    def __init__(self, summary: Summary) -> None:
        self.game = Game(summary.terms)
        self.turn = 0
        """The number of steps so far."""
        self.forfeits = self.solver_calls = self._consecutive_failures = 0
        self.end_code: EndCode | None = None
        self.events: list[GameEvent] = []
        """Those not yet stored."""
        self._scorer = Scorer(summary.direction)
        self._may_defer = summary.rules_version > 1 and summary.terms.stop == "certificate"
        self._audits_other_strengths = summary.rules_version > 1 and summary.solver is None
        self._last_contest = Step("contest", 0, summary.terms.start)
        self._queue: deque[ScheduledPlay] = deque()  # this round of replays, or the audit
        self._deferred: list[ScheduledPlay] = []
        self._lost: dict[int, Value] = {}  # Alice's value in each contest that he still loses
        self._round: set[int] = set()  # the contests of the latest round of replays
        self._replay_allowance = 0
        self._m_at_raises: list[int] = []
        # For the audit: Alice's value in each contest, and Bob's latest with its strength.
        self._alice_values: list[Value] = []
        self._bob_values: list[Value | None] = []
        self._bob_strengths: list[int] = []

    def iterate_plays(self) -> Iterator[ScheduledPlay]:
        """The next play, then those that are likely to follow it."""
        game, start = self.game, self.game.terms.start
        if game.phase == "replays" and self._can_defer():
            replayed_count = len(self._round) - len(self._queue)
            limit = max(self._replay_allowance, replayed_count)
            yield from islice(self._queue, limit)
        elif game.phase in ("replays", "audit"):
            yield from self._queue
        elif game.phase in ("contest", "side"):
            if game.phase == "side":
                yield "side", game.m, start
            has_side_plays = game.terms.policy.plays_start_strength and game.strength > start
            for contest in count(game.m + 1):
                yield "contest", contest, game.strength
                if has_side_plays:
                    yield "side", contest, start

    def is_next_play(self, play: ScheduledPlay) -> bool:
        game = self.game
        if game.phase == "contest":
            return play == ("contest", game.m + 1, game.strength)
        return play == next(self.iterate_plays(), None)

    def get_alice_value(self, kind: PlayKind, contest: int) -> Value:
        """Hers in a contest that is played again."""
        if kind == "side":
            return self._last_contest.alice_value or 0
        return self._lost[contest] if kind == "replay" else self._alice_values[contest - 1]

    def get_first_strength(self, contest: int) -> int:
        return self.game.terms.start + bisect_left(self._m_at_raises, contest)

    def may_play_again(self, contest: int) -> bool:
        """Whether a past contest can still be replayed or audited."""
        return contest in self._lost or self.game.evidence == "replay"

    def apply_step(self, step: Step) -> None:
        game = self.game
        self.turn += 1
        if step.kind == "stay":
            game.keep_strength()
        elif step.kind == "raise":
            self._start_replays()
        else:
            self._count_forfeit(step)
            if step.kind == "contest":
                self._apply_contest(step)
            elif step.kind == "side":
                self._apply_side_play(step)
            else:
                self._apply_repeated_play(step)
        if game.phase != "contest":
            self._finish_empty_queue()
        if self._consecutive_failures == MAX_CONSECUTIVE_FAILURES and game.verdict is None:
            self.end_code = "unresponsive"
            reason = f"Bob failed {MAX_CONSECUTIVE_FAILURES} times in a row (last: {step.forfeit})"
            game.end_game("abandoned", reason)

    def _count_forfeit(self, step: Step) -> None:
        self.solver_calls += 1
        has_failed = step.forfeit_code in ("timeout", "crash")
        self._consecutive_failures = self._consecutive_failures + 1 if has_failed else 0
        if step.forfeit is not None:
            self.forfeits += 1
            self._switch_evidence(f"Bob forfeited a play of contest {step.contest}")
        elif step.member_values and None in step.member_values:
            self._switch_evidence(f"a member forfeited a play of contest {step.contest}")

    def _apply_contest(self, step: Step) -> None:
        game = self.game
        self._last_contest = step
        if game.evidence == "replay" and game.terms.top > game.terms.start:
            self._alice_values.append(step.alice_value or 0)
            self._bob_values.append(step.value)
            self._bob_strengths.append(step.strength)
        if step.outcome == "defeat":
            if game.strength < game.terms.top:
                self._lost[step.contest] = step.alice_value or 0
            game.record_defeat()
            self._add_event("defeat" if step.forfeit is None else "forfeit")
        else:
            game.record_ties()
            if step.outcome == "win":
                self._add_event("win")

    def _apply_side_play(self, step: Step) -> None:
        self._check_monotone(step.contest, step.value, self._last_contest.value)
        self.game.record_side_play(step.outcome == "defeat")
        if step.outcome == "defeat":
            self._add_event("side")

    def _apply_repeated_play(self, step: Step) -> None:
        game, index = self.game, step.contest - 1
        self._queue.popleft()
        if game.evidence == "replay":
            if step.strength >= self._bob_strengths[index]:
                self._check_monotone(step.contest, self._bob_values[index], step.value)
            else:
                self._check_monotone(step.contest, step.value, self._bob_values[index])
            if step.strength <= game.strength:
                self._bob_values[index], self._bob_strengths[index] = step.value, step.strength
        if step.kind == "replay":
            if step.outcome == "defeat":
                self._replay_allowance -= 1
            else:
                del self._lost[step.contest]
                self._replay_allowance += MAX_LOST_REPLAYS
        if game.phase == "replays":
            if self._replay_allowance <= 0 and self._can_defer():
                self._deferred, self._queue = list(self._queue), deque()
            return
        if game.evidence == "fresh" and self._queue and self._queue[0][0] == "audit":
            self._queue.clear()
        if not self._queue:
            self._finish_audit()

    def _can_defer(self) -> bool:
        """Replay evidence counts k̃, so it defers only when Bob loses most contests anyway."""
        game = self.game
        if not self._may_defer or game.strength == game.terms.top:
            return False
        return game.evidence == "fresh" or 2 * len(self._lost) > game.m

    def _start_replays(self) -> None:
        game = self.game
        game.raise_strength()
        self._add_event("raise")
        self._m_at_raises.append(game.m)
        self._queue = deque(("replay", contest, game.strength) for contest in self._lost)
        self._round, self._deferred, self._replay_allowance = set(self._lost), [], MAX_LOST_REPLAYS

    def _finish_empty_queue(self) -> None:
        game = self.game
        if game.phase == "replays" and not self._queue:
            game.record_replays(len(self._lost), deferred=bool(self._deferred))
            self._add_event("replays")
        if game.phase == "audit" and not self._queue:
            self._queue.extend(self._deferred)
            if game.evidence == "replay":
                self._queue.extend(self._list_audit_plays())
            if not self._queue:
                self._finish_audit()

    def _finish_audit(self) -> None:
        had_deferred, self._deferred = bool(self._deferred), []
        self.game.record_audit(len(self._lost) if had_deferred else None)
        if had_deferred:
            self._add_event("replays")

    def _list_audit_plays(self) -> Iterator[ScheduledPlay]:
        """Each contest at this strength and, unless Bob is built in, at three others.

        A false certificate at this strength then needs a lucky sample at the next one too, and
        nested defeats below it. docs/certificate.md has the argument.
        """
        game, terms = self.game, self.game.terms
        earlier_count = self._m_at_raises[-1] if self._m_at_raises else 0
        for contest in range(1, earlier_count + 1):
            if contest not in self._round:
                yield "audit", contest, game.strength
        if self._audits_other_strengths:
            others = {game.strength + 1, game.strength - 1, terms.start} - {game.strength}
            for strength in sorted(others, reverse=True):
                if terms.start <= strength <= terms.top:
                    yield from (("audit", contest, strength) for contest in range(1, game.m + 1))

    def _check_monotone(self, contest: int, weaker: Value | None, stronger: Value | None) -> None:
        if weaker is None or stronger is None:
            return
        if self._scorer.compute_shortfall(stronger, weaker) > 0:
            self._switch_evidence(f"Bob's value in contest {contest} worsened as his strength rose")

    def _switch_evidence(self, reason: str) -> None:
        if self.game.evidence == "replay":
            self.game.switch_to_fresh_evidence(reason)
            self._add_event("doubt")

    def _add_event(self, event_type: EventType) -> None:
        self.events.append(GameEvent(event_type, self.game.get_state()))
