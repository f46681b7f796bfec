"""The server as any client meets it, through the real embedded broker."""

import asyncio
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import jsonschema
import pytest

from monotone_games import players
from monotone_games.analysis.local_game import play_with_history
from monotone_games.core.errors import InputError
from monotone_games.core.feed import watch
from monotone_games.core.game_history import GameHistory
from monotone_games.core.game_options import FileOptions, Options
from monotone_games.core.knapsack import Instance, sahni
from monotone_games.core.knapsack.problem import KNAPSACK
from monotone_games.core.protocol import messages
from monotone_games.core.transport.broker_address import resolve_address
from monotone_games.core.transport.query_client import QueryDeniedError, connect_query_client
from monotone_games.server import message_router
from monotone_games.server.engine.game_factory import build_server_config
from monotone_games.server.lifecycle import run_server

ROOT = Path(__file__).parents[2]
DECLARED_MONOTONE = SimpleNamespace(solve=sahni, monotone=True)


@pytest.fixture
async def server_url(tmp_path, request):
    config = build_server_config(
        [KNAPSACK], Options(), FileOptions(), **getattr(request, "param", {})
    )
    async with run_server(config, tmp_path / "games.db", 0) as server:
        yield str(server.address)


def solve_task(task):
    return list(
        sahni(Instance(task["weights"], task["profits"], task["capacity"]), task["strength"])
    )


async def play_raw_game(bob, copies=1):
    while (message := await bob.receive_message("deal", "decide", "over"))["type"] != "over":
        for _ in range(copies):
            if message["type"] == "deal":
                bob.send_message(
                    "answers", turn=message["turn"], sacks=[*map(solve_task, message["tasks"])]
                )
            else:
                after = message["situation"]["after"]
                bob.send_message("decision", turn=message["turn"], raises=after == "defeat")
    return message["result"]


async def test_games_at_once_each_give_the_transcript_of_their_seed(
    server_url, tmp_path, read_stored_steps, compute_reference_steps
):
    games = [
        (bob, {"strategy": strategy, "seed": seed, "evidence": evidence})
        for seed, strategy in enumerate(["step", "leap", "frugal", "dummy", "virtual"])
        for bob, evidence in (("sahni", "replay"), ("rounding", "fresh"))
    ]
    results = await asyncio.gather(
        *(players.play(bob, server_url, **options) for bob, options in games)
    )
    for result, (bob, options) in zip(results, games, strict=True):
        assert read_stored_steps(tmp_path / "games.db", result.game) == compute_reference_steps(
            bob, **options
        )


async def test_duplicates_count_once_and_every_message_fits_the_schema(
    server_url, raw_client, tmp_path, read_stored_steps, compute_reference_steps
):
    async with raw_client(server_url) as bob:
        for _ in range(2):
            bob.send_message("join", name="twice", monotone=True, hand=8, options={"seed": 4})
        result = await play_raw_game(bob, copies=2)
        bob.send_message("join", name="twice")
        assert (await bob.receive_message("over"))["result"] == result
        bob.send_message("ask", id=1, question={"type": "track", "game": 1})
        await bob.receive_message("tell")
    assert read_stored_steps(tmp_path / "games.db") == compute_reference_steps(
        DECLARED_MONOTONE, seed=4
    )
    validator = jsonschema.Draft202012Validator(messages.build_schema())
    for message in {message["type"]: message for message in bob.received}.values():
        validator.validate(message)
    assert not validator.is_valid({"type": "answers", "turn": 0, "sacks": [["first"]]})


def test_the_published_schema_is_that_of_the_types():
    published = json.loads((ROOT / "docs" / "protocol.schema.json").read_text())
    assert published == json.loads(json.dumps(messages.build_schema())), "run `make schema`"


async def test_bob_never_receives_alices_answer_or_a_secret_seed(server_url, raw_client):
    async with (
        raw_client(server_url) as bob,
        connect_query_client(resolve_address(server_url)) as client,
    ):
        bob.send_message("join", name="curious")
        deal = await bob.receive_message("deal")
        bob.send_message("answers", turn=deal["turn"], sacks=[[]])
        decide = await bob.receive_message("decide")
        assert decide["rulings"] == [
            {"kind": "contest", "contest": 1, "strength": 0, "outcome": "defeat"}
        ]
        assert (await client.fetch_games()).games[0].seed is None
        with pytest.raises(QueryDeniedError, match="until the game is over"):
            await client.fetch_contest(1, 1)
        assert "seed" not in json.dumps(bob.received)
        bob.send_message("leave")
        result = (await bob.receive_message("over"))["result"]
        assert result["verdict"] == "abandoned"
        assert (await client.fetch_games()).games[0].seed == result["seed"] is not None
        assert list((await client.fetch_contest(1, 1)).weights) == deal["tasks"][0]["weights"]


async def test_bad_messages_cost_only_their_sender_and_say_why(server_url, raw_client):
    other_game = asyncio.create_task(players.play("sahni", server_url, seed=1, evidence="fresh"))
    async with raw_client(server_url) as bob:
        for payload, reason in [
            (b"\xff\x00", "cannot be read"),
            (b'{"type": "join", "name": "\xff"}', "cannot be read"),
            (b'{"type": "answers", "turn": 0, "sacks": ' + b"[" * 10**5, "cannot be read"),
            (b'{"type": "join"}', "`name`"),
            (b'{"type": "join", "name": "a", "options": {"epsilom": 1}}', "epsilom"),
            (b'{"type": "decision", "turn": 0, "raises": true}', "no game"),
            (b" " * (messages.MAX_MESSAGE_BYTES + 1), "1,048,576 bytes"),
        ]:
            bob.link.publish_message(bob.up, payload)
            assert (
                reason
                in (await bob.receive_message("refused" if b"join" in payload else "notice"))[
                    "reason"
                ]
            )
        bob.send_message("ask", id=1, question={"type": "track", "game": 10**30})
        assert "no game" in (await bob.receive_message("tell"))["finding"]["reason"]
        bob.send_message("join", name="bob")
        await bob.receive_message("deal")
        bob.send_message("decision", turn=0, raises=True)
        assert "asks for answers" in (await bob.receive_message("notice"))["reason"]
        for _ in range(20):
            bob.link.publish_message(bob.up, b" " * 500_000)
        while "too many messages" not in (await bob.receive_message("notice"))["reason"]:
            pass
    result = await other_game
    assert (result.verdict, result.forfeits) == ("certified", 0)


async def test_another_version_gets_a_clear_reply(server_url, raw_client):
    async with raw_client(server_url, version="v9") as bob:
        bob.send_message("hello")
        assert (await bob.receive_message("refused"))[
            "reason"
        ] == "this server speaks protocol v1, not v9"


async def test_refusals_reach_the_python_caller(server_url, raw_client, monkeypatch):
    with pytest.raises(InputError, match="opens no file"):
        await players.play("sahni", server_url, instances="../instances.csv")
    monkeypatch.setattr(message_router, "MAX_GAMES", 1)
    async with raw_client(server_url) as first, raw_client(server_url) as second:
        first.send_message("join", name="first")
        await first.receive_message("deal")
        second.send_message("join", name="second")
        assert "full" in (await second.receive_message("refused"))["reason"]


@pytest.mark.parametrize(
    "server_url", [{"deadline": 0.1, "idle_timeout_seconds": 2}], indirect=True
)
async def test_disconnecting_does_not_stop_the_deadline(
    server_url, raw_client, tmp_path, read_stored_steps
):
    async with raw_client(server_url, line="mine") as bob:
        bob.send_message("join", name="dodger")
        first = await bob.receive_message("deal")
    async with raw_client(server_url, line="mine") as bob:
        bob.send_message("join", name="dodger", options={"epsilon": 0.9})
        assert (await bob.receive_message("welcome"))["terms"]["epsilon"] == 0.05
        again = await bob.receive_message("deal", "decide")
        assert again["type"] == "decide" or again["tasks"] == first["tasks"]
        while not read_stored_steps(tmp_path / "games.db"):
            await asyncio.sleep(0.05)
        bob.send_message("answers", turn=0, sacks=[solve_task(first["tasks"][0])])
        assert "after the deadline" in (await bob.receive_message("notice"))["reason"]
        result = (await bob.receive_message("over"))["result"]
    assert (result["verdict"], result["m"], result["forfeits"]) == ("abandoned", 1, 1)
    assert "deadline of 0.1 s" in read_stored_steps(tmp_path / "games.db")[0].forfeit


async def test_a_late_watcher_sees_the_whole_game_and_is_sent_nothing_unasked(
    server_url, raw_client
):
    async with raw_client(server_url) as stalled:
        stalled.send_message("ask", id=1, question={"type": "games"})
        await stalled.receive_message("tell")
        result = await players.play("sahni", server_url, seed=6, pool=True, strategy="frugal")
        assert len(stalled.received) == 1
    local = play_with_history("sahni", seed=6, pool=True, strategy="frugal")
    async with connect_query_client(resolve_address(server_url)) as client:
        page = await client.fetch_events(result.game)
        history = GameHistory(page.summary)
        history.add_page(page)
        urn = await client.fetch_urn(result.game, result.m)
    assert (history.events, history.summary.risks) == (local.events, local.summary.risks)
    gray = [
        draws
        for draws, white in zip(urn.draws, urn.white_from, strict=True)
        if white > result.strength
    ]
    assert (sum(urn.draws), sum(gray), len(gray) / 100) == (
        result.m,
        result.k_tilde,
        result.true_risk,
    )
    watching = watch(server_url)
    assert await anext(watching) == result
    await watching.aclose()


@pytest.mark.parametrize("server_url", [{"deadline": 0.3}], indirect=True)
async def test_a_bob_who_loops_forever_forfeits_and_the_game_ends(server_url, tmp_path):
    def loop_forever(instance, strength):
        while True:
            pass

    (tmp_path / "sleeps.py").write_text("import time\ndef solve(i, s): time.sleep(999)")
    for bob in loop_forever, tmp_path / "sleeps.py":
        result = await players.play(bob, server_url, strategy="dummy")
        assert (result.verdict, result.forfeits) == ("unreachable", 2)


def test_a_bob_in_javascript_is_certified(program, server, tmp_path, read_stored_steps):
    directory = shutil.copytree(ROOT / "examples" / "javascript", tmp_path / "javascript")
    install = [program("npm"), "install", "--prefer-offline", "--no-audit", "--no-fund"]
    subprocess.run(install, cwd=directory, check=True, capture_output=True)
    running = server()
    command = [program("node"), "bob.mjs", running.url, '{"seed": 1}']
    done = subprocess.run(command, cwd=directory, check=True, capture_output=True, timeout=120)
    result = json.loads(done.stdout)
    assert (result["bob"], result["verdict"], result["forfeits"]) == ("javascript", "certified", 0)
    assert (
        result["strength"]
        == sum(step.kind == "raise" for step in read_stored_steps(running.db))
        > 0
    )


def test_the_manuals_example_of_playing_and_watching(server):
    example = re.search(r"# online.py\n(.*?)```", (ROOT / "docs" / "games.md").read_text(), re.S)
    command = [sys.executable, "-c", example[1], server().url]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (done.stdout.count("loses at most"), done.stderr) == (2, "")
