"""Whole games in process, with real knapsacks."""

import random
from collections import Counter
from statistics import fmean

import pytest

from monotone_games.analysis import play
from monotone_games.analysis.local_game import play_locally, play_with_history
from monotone_games.core.errors import InputError
from monotone_games.core.game_options import FileOptions, Options
from monotone_games.core.knapsack import Instance, exact, parse_class, sahni
from monotone_games.core.knapsack.problem import KNAPSACK
from monotone_games.core.protocol.messages import Answers, Join
from monotone_games.players.player import Player
from monotone_games.server.engine.game_factory import (
    build_server_config,
    create_game,
    create_referee,
)
from monotone_games.server.engine.referee import BatchLimits

STRATEGIES = ["step", "leap", "frugal", "dummy", "virtual"]
ONE_ITEM = [Instance([1], [1], 1)]


def declare_monotone(solve):
    solve.monotone = True
    return solve


def create_config(instances=None, **settings):
    options = Options(pool=True) if instances else Options()
    return build_server_config([KNAPSACK], options, FileOptions(), instances, **settings)


def play_transcript(bob, **options):
    steps = []
    history = play_with_history(bob, on_step=steps.append, **options)
    return steps, history


def play_in_batches(bob, batch_size, **options):
    """The steps and events of a game whose batches all have this size."""
    config, strategy = create_config(), options.pop("strategy", None)
    with Player(bob, KNAPSACK, strategy) as player:
        game = create_game(config, player.create_join(Options(**options)))
        referee = create_referee(config, *game, BatchLimits(batch_size, batch_size))
        while referee.prepare_full_request() or not referee.is_over:
            referee.apply_reply(player.answer_request(referee.create_request(None)))
    return referee.flush_updates()


def test_leap_takes_the_fewest_contests_that_any_rule_can():
    results = [play("sahni", strategy="leap", seed=seed) for seed in range(20)]
    assert {(result.verdict, result.m) for result in results} == {("certified", 59)}


def test_step_needs_a_tenth_of_what_theorem_14_asks():
    results = [play("sahni", seed=seed) for seed in range(150)]
    assert {result.verdict for result in results} == {"certified"}
    assert fmean(result.m for result in results) < 125


@pytest.mark.parametrize("evidence", ["replay", "fresh"])
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_the_batch_size_changes_nothing(strategy, evidence):
    options = {"strategy": strategy, "evidence": evidence, "seed": 3, "start_strength": 1}
    games = [play_in_batches("sahni", size, **options) for size in (1, 7, 512)]
    assert games[0].steps == games[1].steps == games[2].steps
    assert games[0].events == games[2].events


def test_counts_are_those_that_the_instances_give():
    steps, history = play_transcript("sahni", strategy="virtual", alice="sahni:3", seed=8)
    state = history.summary.state
    instances = [parse_class("uncorrelated:12").draw(8, index) for index in range(state.m)]

    def is_lost(instance, strength):
        return instance.value(sahni(instance, strength)) < instance.value(sahni(instance, 3))

    first = [step for step in steps if step.kind == "contest"]
    assert [step.contest for step in first] == list(range(1, state.m + 1))
    assert (
        state.k == sum(map(is_lost, instances, [step.strength for step in first], strict=True)) > 0
    )
    assert state.k_tilde == sum(is_lost(instance, state.strength) for instance in instances)
    assert state.k_start == sum(is_lost(instance, 0) for instance in instances)
    assert history.summary.solver_calls == sum(step.outcome is not None for step in steps)
    assert history.get_state(state.m) == state


def test_the_audit_plays_what_was_not_played_at_the_last_strength_once_each():
    steps, history = play_transcript("sahni", seed=1)
    state = history.summary.state
    last = [step.contest for step in steps if step.outcome and step.strength == state.strength]
    assert sorted(last) == list(range(1, state.m + 1))
    assert any(step.kind == "audit" for step in steps)


def test_a_false_claim_of_monotonicity_is_caught_by_the_audit():
    @declare_monotone
    def solve(instance, strength):
        return exact(instance) if (instance.capacity + strength) % 9 else []

    results = [play(solve, strategy="leap", seed=seed, max_contests=600) for seed in range(10)]
    assert not any(result.verdict == "certified" for result in results)
    assert all(result.evidence == "fresh" and "worsened" in result.doubt for result in results)


@pytest.mark.parametrize("declared", [False, True])
def test_a_randomised_bob_is_not_certified_by_winning_replays(declared):
    """His risk is 10% at every strength, and replays alone would pass him nearly always."""
    rng = random.Random(0)

    def solve(instance, strength):
        return [] if rng.random() < 0.1 else [0]

    solve.monotone = declared
    options = {"instances": ONE_ITEM, "pool": True, "max_strength": 12, "strategy": "leap"}
    verdicts = Counter(play(solve, seed=seed, **options).verdict for seed in range(200))
    assert verdicts["certified"] <= 0.05 * 200
    assert verdicts["unreachable"] > 150


def test_one_forfeit_ends_replay_evidence_whatever_the_batch_size():
    @declare_monotone
    def solve(instance, strength):
        if instance == parse_class("uncorrelated:12").draw(2, 20) and strength < 9:
            raise ValueError("unsupported instance")
        return sahni(instance, strength)

    serial, batched = (play_in_batches(solve, size, seed=2) for size in (1, 64))
    assert serial.steps == batched.steps
    assert serial.summary.state.evidence == "fresh"
    assert serial.summary.doubt == "Bob forfeited a play of contest 21"
    assert serial.summary.state.c >= 118


@pytest.mark.parametrize(
    ("sack", "reason"),
    [
        ([0, 1], "weighs 5, over the capacity of 4"),
        ([0, 0], "packed more than once"),
        ([2], "no item 2"),
        ([-1], "no item -1"),
        ([0.0], "not a list of item indices"),
        ([True], "not a list of item indices"),
        ("0", "not a list of item indices"),
        (None, "not a list of item indices"),
        ({"value": 99}, "not a list of item indices"),
        ({"forfeit": "\x1b[2J" + "x" * 999}, "\\x1b[2Jxx"),
    ],
)
def test_the_referee_accepts_only_a_feasible_list_of_indices(sack, reason):
    config = create_config([Instance([2, 3], [0, 0], 4)])
    referee = create_referee(config, *create_game(config, Join(name="bob")), BatchLimits())
    referee.wait_for_alice()
    referee.apply_reply(Answers(referee.create_request(None).turn, [sack]))
    [step] = referee.flush_updates().steps
    assert (step.outcome, step.value, step.alice_value) == ("defeat", None, 0)
    assert reason in step.forfeit
    assert len(step.forfeit) <= 300


def test_a_sample_deals_each_instance_once_and_then_is_undecided():
    sample = [parse_class("subset-sum:10").draw(0, index) for index in range(40)]
    steps, history = play_transcript("sahni", instances=sample, seed=5)
    indices = [step.instance_index for step in steps if step.kind == "contest"]
    assert sorted(indices) == list(range(40)) != indices
    result = play("sahni", instances=sample, seed=5)
    assert result.verdict == history.summary.verdict == "undecided"
    assert "ran out" in result.sentence
    assert "more contests without a defeat would certify" in result.sentence


def test_a_pool_repeats_instances_and_knows_its_true_risk():
    pool = [parse_class("weakly-correlated:10").draw(0, index) for index in range(30)]
    steps, history = play_transcript("sahni", instances=pool, pool=True, seed=5)
    assert (
        max(Counter(step.instance_index for step in steps if step.kind == "contest").values()) > 1
    )
    for strength in range(11):
        lost = [i.value(sahni(i, strength)) < i.value(exact(i)) for i in pool]
        assert history.summary.get_risk(strength) == pytest.approx(fmean(lost))


def test_an_instance_too_hard_for_alice_ends_the_game_and_is_not_skipped():
    rng = random.Random(0)
    weights = [2 * rng.randrange(10**14) for _ in range(90)]
    hard = Instance(weights, [w + rng.randrange(99) for w in weights], sum(weights) // 2 | 1)
    config = create_config([*ONE_ITEM * 9, hard], alice_seconds=0.05)
    with Player("sahni", KNAPSACK) as player:
        game = play_locally(player, player.create_join(Options(seed=1)), config, None)
    assert game.verdict == "undecided"
    assert f"Alice could not solve contest {game.state.m + 1}" in game.reason


def test_the_papers_rules_stop_but_never_certify():
    assert play("sahni", stop="batch", seed=1).m == 1210
    virtual = play("sahni", stop="paper", strategy="virtual", seed=1)
    assert (virtual.verdict, virtual.interval[1] <= 0.05) == ("stopped", True)
    assert play("sahni", stop="paper", seed=1, max_contests=500).verdict == "undecided"


def test_bob_can_beat_a_weak_alice():
    steps, _ = play_transcript("sahni", alice="sahni:0", start_strength=2, seed=1)
    assert {step.outcome for step in steps} == {"win", "tie"}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (Options(instances="/etc/hostname"), "opens no file"),
        (Options(instances="uncorrelated:10001"), "10,000 items"),
        (Options(max_contests=10**8), "10,000,000"),
        (Options(max_strength=10**9), "10,000"),
        (Options(alice="oracle"), "exact"),
        (Options(evidence="replay"), "monotone = True"),
        (Options(seed=-1), "seed"),
        (Options(tolerance=1.0), "tolerance"),
        (Options(alice="mine.py:3"), "Only `serve`"),
        (Options(strategy="\x1b[2J"), "printable"),
    ],
)
def test_what_a_bob_may_not_ask_for(options, expected):
    with pytest.raises(InputError, match=expected):
        create_game(create_config(), Join(name="bob", options=options))
