"""Honest mistakes that must not lead to a false certificate."""

import random
from itertools import count
from types import SimpleNamespace

import pytest

from monotone_games.analysis import play
from monotone_games.core.errors import InputError
from monotone_games.core.game_options import FileOptions, Options
from monotone_games.core.knapsack import Instance, parse_class, sahni
from monotone_games.core.knapsack.problem import KNAPSACK
from monotone_games.core.protocol.messages import Answers, Decision, Join, TaskBatch
from monotone_games.core.records import RULES_VERSION, Step, Summary
from monotone_games.core.strategies import get_strategy
from monotone_games.core.terms import Terms
from monotone_games.server.engine.game_factory import (
    build_server_config,
    create_game,
    create_referee,
)
from monotone_games.server.engine.play_scheduler import PlayScheduler
from monotone_games.server.engine.referee import BatchLimits

DELTA = 0.05


def is_certified_by_replay(is_lost, strategy, top, rules_version=RULES_VERSION):
    """Plays a Bob who declares himself monotone, until he has a verdict or is refuted."""
    terms = Terms(top=top, strategy=strategy, evidence="replay", max_contests=150)
    summary = Summary(
        game=0,
        bob="bob",
        terms=terms,
        state=terms.get_initial_state(),
        instances="",
        rules_version=rules_version,
    )
    scheduler = PlayScheduler(summary)
    game = scheduler.game
    while game.phase != "over" and game.evidence == "replay":
        if game.phase == "decision":
            raises = get_strategy(strategy)(game.get_situation())
            scheduler.apply_step(
                Step("raise" if raises else "stay", game.m, game.strength + raises)
            )
        else:
            play_next = next(scheduler.iterate_plays())
            lost = is_lost(*play_next[1:])
            scheduler.apply_step(Step(*play_next, "defeat" if lost else "tie", int(not lost), 1))
    return game.verdict == "certified"


@pytest.mark.parametrize(
    ("strategy", "top", "risk"), [("leap", 12, 0.056), ("step", 12, 0.056), ("leap", 1, 0.056)]
)
def test_a_wrong_claim_of_monotone_is_held_to_delta(strategy, top, risk):
    """Each (contest, strength) is played once, so this is both a randomised Bob and a deterministic
    one whose failures at different strengths are unrelated. Version 1 is the control."""
    draw = random.Random(0).random

    def measure_false_rate(rules_version):
        games = (
            is_certified_by_replay(lambda *_: draw() < risk, strategy, top, rules_version)
            for _ in range(1500)
        )
        return sum(games) / 1500

    assert measure_false_rate(RULES_VERSION) <= DELTA < measure_false_rate(1)


def test_the_audit_costs_a_truly_monotone_bob_calls_but_no_contests():
    declared = play(SimpleNamespace(solve=sahni, monotone=True), strategy="leap", seed=1)
    built_in = play("sahni", strategy="leap", seed=1)
    assert (declared.verdict, declared.m, declared.evidence) == ("certified", 59, "replay")
    assert (built_in.m, built_in.solver_calls) == (59, 77)
    assert declared.solver_calls == 77 + 3 * 59


def test_a_sample_of_repeats_is_refused_with_the_ways_on():
    distinct = [parse_class("uncorrelated:5").draw(0, index) for index in range(200)]
    reordered = [Instance(i.weights[::-1], i.profits[::-1], i.capacity) for i in distinct]
    for instances, repeat_count in (distinct[:2] * 100, 198), (distinct + reordered[:30], 30):
        with pytest.raises(InputError, match=f"{repeat_count} of the .* --pool .* --allow-dup"):
            play("sahni", instances=instances)
    assert play("sahni", instances=distinct + distinct[:20], seed=1).verdict == "certified"
    assert play("sahni", instances=distinct[:2] * 100, pool=True, seed=1).pool
    assert play("sahni", instances=distinct[:2] * 100, allow_duplicates=True, seed=1).m > 2


def play_with_look_ahead(seed, reuse_stream):
    """A client with a risk of 0.3 at every strength. He raises when he has seen that the contests
    after the next defeat are easy, hoping to start a new strength on them."""
    config = build_server_config([KNAPSACK], Options(), FileOptions())
    options = Options(instances="uncorrelated:2", epsilon=0.25, delta=0.2, seed=seed)
    game, source = create_game(config, Join(name="seer", max_strength=1, options=options))
    referee = create_referee(config, game, source, BatchLimits(128, 128))
    referee.sampler.has_streams, seen = True, {}
    if reuse_stream:
        referee.sampler._stream_seeds[1] = seed
    while referee.prepare_full_request() or not referee.is_over:
        request = referee.create_request(None)
        if isinstance(request, TaskBatch):
            sacks = []
            for task in request.tasks:
                seen[task.contest] = is_hard = task.profits[0] % 10 < 3
                instance = Instance(task.weights, task.profits, task.capacity)
                sacks.append(None if is_hard else sahni(instance, 2))
            referee.apply_reply(Answers(request.turn, sacks))
        else:
            m = request.situation.m
            if m > 100:
                return False
            easy_count = next(n for n in count() if seen.get(m + 1 + n, True))
            referee.apply_reply(Decision(request.turn, easy_count >= 10))
            if referee.get_summary().state.strength == 1:
                referee._game._max_contests = m + 30
    return referee.get_summary().verdict == "certified"


def test_seeing_a_batch_ahead_does_not_help_to_time_a_raise():
    """The control deals one stream for all strengths, and the same client then cheats."""
    assert sum(play_with_look_ahead(seed, reuse_stream=False) for seed in range(100)) <= 20
    assert sum(play_with_look_ahead(seed, reuse_stream=True) for seed in range(100)) > 30


@pytest.mark.parametrize("options", [{"instances": "sample"}, {"monotone": True}])
def test_no_contest_is_dealt_ahead_from_a_stream_that_later_strengths_share(options):
    """A sample has no streams, and neither has a game that began under replay evidence."""
    sample = [parse_class("uncorrelated:5").draw(0, index) for index in range(50)]
    config = build_server_config(
        [KNAPSACK], Options(), FileOptions(), sample if "instances" in options else None
    )
    join = Join(name="bob", monotone="monotone" in options)
    referee = create_referee(config, *create_game(config, join), BatchLimits(16, 512))
    referee.prepare_full_request()
    referee.apply_reply(Answers(referee.create_request(None).turn, [None]))
    referee.apply_reply(Decision(1, False))
    referee.prepare_full_request()
    assert referee.get_summary().state.evidence == "fresh"
    assert len(referee.create_request(None).tasks) == 1
