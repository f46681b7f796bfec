import csv
import json
import shutil

import pytest

from monotone_games.core.knapsack import Instance, sahni

# Prose may be reworded. The released `bound` of a replay certificate was too low.
CHANGED_KEYS = "assumptions", "bound"


def read_json_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_finished_games_keep_their_results_and_transcripts(released, monotone, assert_contains):
    record = released / "finished.db"
    expected = read_json_lines(released / "finished_history.jsonl")
    results = monotone("history", "--db", record, "--json").rows
    assert_contains(results, expected, CHANGED_KEYS)
    for result, old_result in zip(results, expected, strict=True):
        if result["evidence"] == "fresh":
            assert result["bound"] == pytest.approx(old_result["bound"])
    exported = csv.DictReader(monotone("export", 3, "--db", record).stdout.splitlines())
    expected_rows = csv.DictReader((released / "finished_game_3.csv").read_text().splitlines())
    assert_contains(list(exported), list(expected_rows))


async def test_unfinished_games_resume_to_the_released_results(
    released, server, raw_client, assert_contains
):
    """The game on the line `late` has a timeout forfeit."""
    running = server(db=released / "unfinished.db")
    for line, expected in json.loads((released / "unfinished_results.json").read_text()).items():
        async with raw_client(running.url, line=line) as client:
            client.send_message("join", name=line, game=expected["game"])
            while (message := await client.receive_message("deal", "decide", "over"))[
                "type"
            ] != "over":
                if message["type"] == "decide":
                    raises = message["situation"]["after"] == "defeat"
                    client.send_message("decision", turn=message["turn"], raises=raises)
                    continue
                sacks = [
                    sahni(Instance(t["weights"], t["profits"], t["capacity"]), t["strength"])
                    for t in message["tasks"]
                ]
                client.send_message("answers", turn=message["turn"], sacks=sacks)
        assert_contains(message["result"], expected, CHANGED_KEYS)


async def test_protocol_v1_exchanges_the_released_messages(
    released, server, raw_client, assert_contains
):
    running = server("--deadline", 2)
    for name in "replay", "fresh":
        async with raw_client(running.url) as client:
            for entry in read_json_lines(released / f"protocol_v1_{name}.jsonl"):
                if "send" in entry:
                    client.send_message(entry["send"].pop("type"), **entry["send"])
                    continue
                expected = entry["receive"]
                message = await client.receive_message(expected["type"])
                if expected["type"] in ("welcome", "deal", "decide"):
                    assert message == expected
                varying = "store", "revision", "started", "seconds"
                assert_contains(message, expected, (*CHANGED_KEYS, *varying))


def test_a_tournament_directory_keeps_its_gradebook(released, monotone, assert_contains):
    directory = released / "tournament"
    saved = shutil.move(directory / "gradebook.csv", released / "expected.csv")
    expected = csv.DictReader(saved.read_text(encoding="utf-8-sig").splitlines())
    gradebook = csv.DictReader(monotone("tournament", "gradebook", directory).stdout.splitlines())
    assert_contains(list(gradebook), list(expected))
