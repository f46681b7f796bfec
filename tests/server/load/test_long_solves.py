"""The scheduling and cancellation of Alice's long knapsack solves."""

import pytest

from monotone_games import players
from monotone_games.core.game_options import FileOptions, Options
from monotone_games.core.knapsack.problem import KNAPSACK
from monotone_games.server import player_link
from monotone_games.server.config import Tournament
from monotone_games.server.engine.game_factory import build_server_config
from monotone_games.server.lifecycle import run_server

HARD_GAME = {"instances": "circle:10000", "alice": "rounding:9999", "seed": 1}


async def test_a_game_that_needs_alice_ends_beside_hard_games_and_leaving_cancels_them(
    start_server,
    join_game,
    running_tasks,
    tmp_path,
    read_stored_steps,
    compute_reference_steps,
    wait_until_async,
    leave_game,
):
    options = {"instances": "circle:1000", "seed": 1, "max_contests": 2, "max_strength": 0}
    async with start_server(alice_seconds=600) as url:
        bobs = [await join_game(url, **HARD_GAME) for _ in range(4)]
        await wait_until_async(lambda: len(running_tasks) == 4)
        result = await players.play("sahni", url, **options)
        assert len(running_tasks) == 4
        assert [(await leave_game(bob))["verdict"] for bob in bobs] == ["abandoned"] * 4
        assert not running_tasks
    assert read_stored_steps(tmp_path / "games.db", result.game) == compute_reference_steps(
        "sahni", **options
    )


@pytest.mark.parametrize(
    ("tournament", "user_count"), [(None, 2), (Tournament("class", 2, "secret", ("guest",)), 1)]
)
async def test_a_user_is_an_account_in_a_tournament_and_otherwise_a_token(
    join_game, running_tasks, tmp_path, tournament, user_count, wait_until_async
):
    defaults = Options(instances=HARD_GAME["instances"], alice=HARD_GAME["alice"])
    config = build_server_config([KNAPSACK], defaults, FileOptions(), tournament=tournament)
    async with run_server(config, tmp_path / "games.db", 0) as server:
        for _ in range(2):
            await join_game(str(server.address))
        await wait_until_async(lambda: len(running_tasks) == 2)
        assert len({task._request.usage for task in running_tasks}) == user_count


async def test_alice_stops_for_a_bob_who_stays_silent(
    start_server, join_game, running_tasks, monkeypatch
):
    monkeypatch.setattr(player_link, "SILENCE_SECONDS", 0.1)
    async with start_server(alice_seconds=600, idle_timeout_seconds=0.2) as url:
        result = (await (await join_game(url, **HARD_GAME)).receive_message("over"))["result"]
        assert not running_tasks
    assert (result["verdict"], result["m"]) == ("abandoned", 0)
    assert "silent" in result["reason"]
