import math
import random

import pytest
from msgspec.structs import replace

from monotone_games.analysis.local_game import play_with_history
from monotone_games.analysis.tournament.timing import compute_max_defeats
from monotone_games.core.problems.loader import load_problem
from monotone_games.core.protocol.messages import Answers, Join
from monotone_games.core.ranking import (
    TIMING_ROUNDS,
    rank_games,
    summarize_rounds,
    summarize_samples,
)
from monotone_games.core.records import Step, StrengthStats
from monotone_games.server.config import ServerConfig, Tournament
from monotone_games.server.engine.game_factory import create_game, create_referee
from monotone_games.server.engine.game_statistics import GameStatistics
from monotone_games.server.engine.referee import BatchLimits


@pytest.fixture(scope="module")
def game():
    return replace(play_with_history("sahni", seed=1, epsilon=0.2).summary, tournament="class")


def rank_speeds(game, speeds, rng, noise):
    games = []
    for index, speed in enumerate(speeds):
        rounds = [speed * rng.lognormvariate(0, noise) for _ in range(TIMING_ROUNDS)]
        games.append(replace(game, bob=str(index), timing=summarize_rounds(rounds, 100)))
    ranks = {row.game.bob: row.rank for row in rank_games(games)}
    return [ranks[str(index)] for index in range(len(speeds))]


def test_copies_tie_and_half_the_speed_ranks_lower(game):
    rng = random.Random(0)
    rankings = [rank_speeds(game, [1, 1, 1, 1, 2], rng, noise=0.1) for _ in range(200)]
    assert rankings.count([1, 1, 1, 1, 5]) >= 190


def test_a_chain_of_similar_times_is_split_at_its_largest_step(game):
    speeds = [1, 1.1, 1.27, 1.28, 1.4]
    assert rank_speeds(game, speeds, random.Random(0), noise=0.001) == [1, 1, 3, 3, 3]


def test_intervals_cover_the_true_time():
    rng, covered_counts = random.Random(0), [0, 0]
    for _ in range(1000):
        samples = [rng.lognormvariate(0, 0.5) for _ in range(50)]
        timings = summarize_rounds(samples[:TIMING_ROUNDS], 1), summarize_samples(sorted(samples))
        for index, timing in enumerate(timings):
            covered_counts[index] += timing.low <= 1 <= timing.high
    assert all(930 <= count <= 990 for count in covered_counts)


def test_uncertified_bobs_follow_by_mean_gap(game):
    def create_game(name, verdict, gap, contest_count=20):
        stats = (StrengthStats(0, contest_count, 1, gap, None),)
        state = replace(game.state, m=contest_count)
        return replace(game, bob=name, verdict=verdict, strength_stats=stats, state=state)

    games = [
        create_game("left at once", "abandoned", 0, contest_count=1),
        create_game("far", "unreachable", 0.3),
        create_game("near", "undecided", 0.1),
        create_game("certified", "certified", 0.5),
    ]
    ranking = [(row.rank, row.game.bob) for row in rank_games(games)]
    assert ranking == [(1, "certified"), (2, "near"), (3, "far"), (None, "left at once")]


def test_a_stall_does_not_move_the_median_and_a_restart_keeps_it(game):
    summary = replace(game, state=game.terms.get_initial_state(), strength_stats=())
    statistics, step = GameStatistics(summary), Step("contest", 1, 0, "tie", 5, 5)
    for seconds in [0.001] * 20 + [9.0]:
        statistics.add_step(step, seconds)
    timing = statistics.get_timing()
    assert (timing.low, timing.seconds, timing.high) == (0.001, 0.001, 0.001)
    resumed = GameStatistics(replace(summary, timing=timing))
    resumed.add_step(step, 9.0)
    assert resumed.get_timing() == timing


def test_neither_reported_times_nor_surplus_answers_shorten_the_wait():
    tournament = Tournament("class", 1, "secret", ("bob",))
    config = ServerConfig([load_problem()], tournament=tournament)
    referee = create_referee(config, *create_game(config, Join(name="bob")), BatchLimits())
    referee.prepare_full_request()
    referee.create_request(None)
    referee.apply_reply(Answers(0, [[]] * 100, seconds=[0.0] * 100), wait_seconds=0.5)
    assert referee.get_summary().timing.seconds == 0.5


@pytest.mark.parametrize("risk", [0.001, 0.05, 0.5])
def test_timing_rounds_fail_an_honest_bob_once_in_1000_runs(risk):
    def compute_tail(limit):
        return 1 - sum(math.comb(192, k) * risk**k * (1 - risk) ** (192 - k) for k in range(limit))

    max_defeats = compute_max_defeats(risk)
    assert compute_tail(max_defeats + 1) <= 0.001 < compute_tail(max_defeats)
