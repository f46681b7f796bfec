import csv
import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from monotone_games import players
from monotone_games.core.errors import InputError, MonotoneError
from monotone_games.core.transport.broker_address import resolve_address
from monotone_games.core.transport.mqtt_connection import MqttConnection
from monotone_games.core.transport.query_client import QueryDeniedError, connect_query_client
from monotone_games.server.embedded_broker import find_free_port
from monotone_games.server.storage.reader import GameReader

ROOT = Path(__file__).parents[2]


@pytest.fixture
def tournament(monotone, mosquitto, spawn, tmp_path):
    (tmp_path / "roster.csv").write_text("id,name\none,=1+1\ntwo,Student B\nthree,Student C\n")
    port, directory = find_free_port(), tmp_path / "spring term"
    options = "--out", directory, "--port", port, "--attempts", 2, "--epsilon", 0.2
    output = monotone("tournament", "init", "roster.csv", *options).stdout
    mosquitto(port, re.search(r"mosquitto -c '(.*)'", output)[1])
    with (tmp_path / "server.log").open("w") as log:
        process = spawn("monotone", "tournament", "serve", directory, stderr=log)
    assert "Serving" in process.stdout.readline(), (tmp_path / "server.log").read_text()
    process.directory = directory
    process.get_credentials = lambda user: directory / "credentials" / f"{user}.json"
    return process


async def test_a_class_plays_under_locked_terms_and_is_graded(
    tournament, monotone, read_stored_steps, spawn, tmp_path
):
    directory, one, two = (
        tournament.directory,
        tournament.get_credentials("one"),
        tournament.get_credentials("two"),
    )
    with pytest.raises(InputError, match="fixes --epsilon"):
        await players.play("sahni", credentials=one, epsilon=0.5)
    first = await players.play("sahni", credentials=one, strategy="leap")
    rival = monotone("play", "sahni", "--credentials", two, "--json").rows[0]
    await players.play("sahni", credentials=one, strategy="dummy")
    with pytest.raises(InputError, match="attempts"):
        await players.play("sahni", credentials=one)
    assert (first.bob, first.evidence, first.seed, rival["seed"]) == ("one", "fresh", None, None)
    with GameReader(directory / "games.db") as reader:
        assert reader.read_summary(1).terms.get_threshold("fresh") == 2 * 13 / 0.05
    alice_values = [
        [
            step.alice_value
            for step in read_stored_steps(directory / "games.db", game)
            if step.kind == "contest"
        ]
        for game in (1, 2, 3)
    ]
    assert alice_values[0][:20] == alice_values[1][:20]
    assert alice_values[0][:2] != alice_values[2][:2]

    async with connect_query_client(resolve_address(credentials=two)) as client:
        assert [game.seed for game in (await client.fetch_games()).games] == [None] * 3
        assert (await client.fetch_events(2)).events
        for secret in client.fetch_contest(2, 1), client.fetch_events(1):
            with pytest.raises(QueryDeniedError, match="tournament is closed"):
                await secret

    accounts = [
        *directory.glob("credentials/*"),
        directory / "referee.json",
        directory / "watcher.json",
    ]
    secrets = [json.loads(path.read_text())["password"] for path in accounts]
    secrets.append(json.loads((directory / "tournament.json").read_text())["secret"])
    public = [" ".join(child.cmdline()) for child in psutil.Process().children(recursive=True)]
    public += [path.read_text() for path in (*tmp_path.glob("*.log"), directory / "passwords")]
    public += [monotone("export", 1, "--db", directory / "games.db").stdout]
    assert not [secret for secret in secrets if secret in "".join(public)]
    private = [directory, *accounts, directory / "broker.key", directory / "tournament.json"]
    assert {path.stat().st_mode & 0o077 for path in private} == {0}

    rows = list(csv.DictReader(monotone("tournament", "gradebook", directory).stdout.splitlines()))
    assert {row["name"]: (row["verdict"], row["attempts"]) for row in rows} == {
        "'=1+1": ("certified", "2"),
        "Student B": ("certified", "1"),
        "Student C": ("did not play", "0"),
    }
    assert [row["rank"] for row in rows] in (["1", "1", ""], ["1", "2", ""])
    assert float(rows[0]["ms_low"]) <= float(rows[0]["ms_per_contest"]) <= float(rows[0]["ms_high"])
    assert float(rows[0]["ms_per_contest"]) <= float(rows[1]["ms_per_contest"])

    monotone("tournament", "feedback", "--credentials", one)
    page = (tmp_path / "feedback.html").read_text()
    assert "Attempt 2 of 2" in page
    assert "stay secret" in page
    assert "weights" not in page

    assert "another server" in monotone("tournament", "close", directory, status=1).stderr
    tournament.terminate()
    assert tournament.wait() == 0
    assert "tournament serve" in monotone("watch", "--credentials", one, status=1).stderr
    assert "tournament serve" in monotone("tournament", "close", directory).stdout
    with GameReader(directory / "games.db") as reader:
        seeds = [game.seed for game in reader.read_summaries()]
    assert None is not seeds[0] == seeds[1] != seeds[2]

    process = spawn("monotone", "tournament", "serve", directory)
    assert "Serving" in process.stdout.readline()
    monotone("tournament", "feedback", "--credentials", one)
    assert "weights" in (tmp_path / "feedback.html").read_text()
    async with connect_query_client(
        resolve_address(credentials=directory / "watcher.json")
    ) as client:
        assert (await client.fetch_contest(1, 1)).weights
        with pytest.raises(QueryDeniedError, match="student"):
            await client.fetch_feedback()


async def test_no_student_can_publish_or_subscribe_as_another(tournament, raw_client):
    one = resolve_address(credentials=tournament.get_credentials("one"))
    for address in replace(one, user="two"), replace(one, user=None, password=None):
        with pytest.raises(MonotoneError, match="refused"):
            async with MqttConnection(address, ["#"], print):
                pass
    with pytest.raises(MonotoneError, match="certificate"):
        async with MqttConnection(replace(one, ca=None), ["#"], print):
            pass
    with pytest.raises(InputError, match="roster"):
        await players.play("sahni", credentials=tournament.directory / "watcher.json")

    received_topics = []
    async with (
        MqttConnection(one, ["#"], lambda topic, _: received_topics.append(topic)) as subscriber,
        raw_client(credentials=tournament.get_credentials("one")) as own,
        raw_client(credentials=tournament.get_credentials("two")) as rival,
    ):
        rival.send_message("join", name="two")
        await rival.receive_message("deal")
        subscriber.publish_message(rival.up, b'{"type": "leave"}')
        subscriber.publish_message(rival.down, b'{"type": "refused", "reason": "forged"}')
        subscriber.publish_message(own.up, b'{"type": "join", "name": "two"}')
        assert (await own.receive_message("welcome"))["game"] == 2
        rival.send_message("answers", turn=0, sacks=[[]])
        assert (await rival.receive_message("decide", "over", "refused"))["type"] == "decide"

        for _ in range(1500):
            subscriber.publish_message(own.up, b"noise")
        while "too many" not in (await own.receive_message("notice"))["reason"]:
            pass
        assert (
            await players.play("sahni", credentials=tournament.get_credentials("three"))
        ).forfeits == 0
    assert set(received_topics) == {own.down}
    with GameReader(tournament.directory / "games.db") as reader:
        assert [game.bob for game in reader.read_summaries()] == ["two", "one", "three"]


def test_a_users_problem_is_served_and_feedback_has_the_traceback(
    monotone, mosquitto, spawn, tmp_path
):
    problem_path = Path(shutil.copy(ROOT / "examples" / "vertex_cover.py", tmp_path))
    (tmp_path / "roster.csv").write_text("id,name\none,Student A\n")
    (tmp_path / "mine.py").write_text("def solve(instance, strength): raise KeyError('<b>')")
    port, directory = find_free_port(), tmp_path / "tournament"
    options = "--problem", "vertex_cover.py", "--tolerance", 0.1, "--max-strength", 0
    output = monotone("tournament", "init", "roster.csv", "--port", port, *options).stdout
    assert "--problem vertex_cover " in output
    mosquitto(port, directory / "mosquitto.conf")
    assert "Serving" in spawn("monotone", "tournament", "serve", directory).stdout.readline()
    credentials = "--credentials", directory / "credentials" / "one.json"
    monotone("play", "mine.py", "--problem", "vertex_cover", *credentials, status=3)
    monotone("tournament", "feedback", *credentials)
    page = (tmp_path / "feedback.html").read_text()
    assert "tolerance 10%" in page
    assert "line 1, in solve" in page
    assert "<b>" not in page

    problem_path.write_text(problem_path.read_text().replace("0.3", "0.4"))
    assert "changed after" in monotone("tournament", "serve", directory, status=2).stderr
