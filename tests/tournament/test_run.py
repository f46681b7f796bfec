import csv
import json
import signal
import time

import pytest
from distributed import LocalCluster

from monotone_games.analysis.tournament.configuration import build_config
from monotone_games.analysis.tournament.process_tree import CpuMeter
from monotone_games.analysis.tournament.supervisor import SupervisedProcess
from monotone_games.server.storage.reader import GameReader
from monotone_games.server.tournament.directory import read_settings

EXHAUSTIVE_BOB = """
def solve(instance, strength):
    solutions = [(0, 0, [])]
    for index, (weight, profit) in enumerate(zip(instance.weights, instance.profits)):
        solutions += [(p + profit, w + weight, items + [index]) for p, w, items in solutions]
    return max(entry for entry in solutions if entry[1] <= instance.capacity)[2]
"""
EMPTY_BOB = "def solve(instance, strength): return []\n"
QUICK_OPTIONS = "--instances", "uncorrelated:6", "--epsilon", 0.3, "--json"


def index_by_name(rows):
    return {row["name"]: row for row in rows}


def test_every_submission_gets_a_row_and_a_page(bubblewrap, call_monotone, write_files, tmp_path):
    files = {
        "borrower.py": "from _shared import exact\ndef solve(i, s): return exact(i)",
        "_shared.py": "from monotone_games.core.knapsack import exact",
        "crashes.py": "import os\ndef solve(i, s): os._exit(7)",
        "fails/bob.py": "import helper\ndef solve(i, s): helper.fail()\ndef raises(now): return 0",
        "fails/helper.py": "def fail(): raise KeyError('<script>')",
        "script.sh": '#!/bin/sh\nwhile read s _; do echo "strength $s" >&2; echo; done',
        "=1+1.py": "def solve(",
        "<i>.pdf": "%PDF",
        "misnamed/main.py": "",
    }
    write_files(tmp_path / "bobs", files)
    (tmp_path / "bobs" / "link.py").symlink_to("borrower.py")
    options = "--strengths", "50,60", "--max-strength", 1, *QUICK_OPTIONS
    rows = call_monotone("tournament", "run", "bobs", *options).rows
    assert call_monotone("tournament", "gradebook", "results", "--json").rows == rows
    grades = index_by_name(rows)
    borrower = grades["borrower"]
    assert (borrower["rank"], borrower["flags"]) == (1, "calls a built-in solver")
    assert 0 < borrower["ms_low"] <= borrower["ms_per_contest"] <= borrower["ms_high"]
    assert [grades[name]["rank"] for name in ("script", "fails", "crashes")] == [2, 3, 3]
    assert (grades["fails"]["strategy"], grades["fails"]["strength"]) == ("raises()", 0)
    notes = {name: row["note"] for name, row in grades.items() if row["game"] is None}
    assert notes.keys() == {"=1+1", "<i>.pdf", "misnamed", "link"}
    assert "SyntaxError" in notes["=1+1"]
    assert "not a .py file" in notes["<i>.pdf"]
    assert "no bob.py" in notes["misnamed"]
    assert "symbolic link" in notes["link"]

    results = tmp_path / "results"
    assert ",'=1+1,'=1+1," in (results / "gradebook.csv").read_text()
    assert "status 7" in (results / "logs" / "crashes.log").read_text()
    assert "strength 60" in (results / "logs" / "script.log").read_text()
    page = (results / "feedback" / "fails.html").read_text()
    assert "File &quot;helper.py&quot;, line 1, in fail" in page
    assert "&quot;weights&quot;" in page
    assert "<script>" not in page
    call_monotone("tournament", "gradebook", "results", "--out", "board.html")
    leaderboard = (tmp_path / "board.html").read_text()
    assert leaderboard.startswith("<!doctype html>")
    assert "&lt;i&gt;.pdf" in leaderboard
    assert "tournament add" in call_monotone("tournament", "run", "bobs", status=2).stderr
    refusal = call_monotone("tournament", "gradebook", "results", "--out", "bobs/link.py", status=2)
    assert "overwrite" in refusal.stderr


def test_a_corrected_submission_replaces_the_game_and_gets_new_instances(
    bubblewrap, call_monotone, write_files, tmp_path
):
    write_files(tmp_path / "bobs", {"corrected.py": EMPTY_BOB, "unchanged.py": EMPTY_BOB})
    call_monotone("tournament", "run", "bobs", "--max-strength", 0, "--jobs", 1, *QUICK_OPTIONS)
    write_files(tmp_path, {"bobs/corrected.py": EXHAUSTIVE_BOB, "late.py": EMPTY_BOB})
    paths = "bobs/corrected.py", "bobs/unchanged.py", "late.py"
    rows = call_monotone("tournament", "add", "results", *paths, "--jobs", 1, "--json").rows
    assert [(row["rank"], row["name"], row["game"], row["flags"]) for row in rows] == [
        (1, "corrected", 3, ""),
        (2, "unchanged", 2, ""),
        (2, "late", 4, ""),
    ]
    with GameReader(tmp_path / "results" / "games.db") as reader:
        seeds = [game.seed for game in reader.read_summaries()]
    assert seeds[0] == seeds[1] != seeds[2] == seeds[3]


def test_a_bob_who_skips_the_work_in_timing_rounds_gets_no_rank(
    call_monotone, write_files, tmp_path
):
    marker = str(tmp_path / "has-played")
    source = (
        f"{EXHAUSTIVE_BOB}\nimport os\nif os.path.exists({marker!r}):\n"
        f"    {EMPTY_BOB}open({marker!r}, 'w')"
    )
    write_files(tmp_path / "bobs", {"lazy.py": source})
    [row] = call_monotone("tournament", "run", "bobs", "--no-sandbox", *QUICK_OPTIONS).rows
    assert (row["rank"], row["verdict"], row["ms_per_contest"]) == (None, "certified", None)
    assert "contradicts his certificate" in row["note"]


def test_the_time_limit_and_a_failing_strategy_end_a_game(call_monotone, write_files, tmp_path):
    files = {
        "slow.py": "import time\ndef solve(i, s): time.sleep(1); return []",
        "undecided.py": f"{EMPTY_BOB}def raises(now): return 1 / 0",
    }
    write_files(tmp_path / "bobs", files)
    rows = call_monotone(
        "tournament", "run", "bobs", "--no-sandbox", "--time-limit", 6, "--json"
    ).rows
    assert {row["verdict"] for row in rows} == {"abandoned"}
    assert "time limit of 6 s" in index_by_name(rows)["slow"]["note"]
    assert "ZeroDivisionError" in index_by_name(rows)["undecided"]["note"]


@pytest.mark.parametrize("stop_signal", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_resumes(
    stop_signal, call_monotone, spawn, wait_until, write_files, tmp_path
):
    marker = tmp_path / "has-started"
    blocking_bob = (
        f"import os, time\nif not os.path.exists({str(marker)!r}):\n"
        f"    open({str(marker)!r}, 'w'); time.sleep(100)\n{EMPTY_BOB}"
    )
    write_files(tmp_path / "bobs", {"a.py": EMPTY_BOB, "b.py": blocking_bob})
    command = "tournament", "run", "bobs", "--no-sandbox", "--max-strength", 0, "--json"
    process = spawn("env", f"TMPDIR={tmp_path}", "monotone", *command)
    wait_until(lambda: marker.exists() and (tmp_path / "results/submissions/a.msgpack").exists())
    process.send_signal(stop_signal)
    assert process.wait(30) in (130, -9)
    assert "options" in call_monotone(*command, "--epsilon", 0.3, status=2).stderr
    rows = call_monotone(*command).rows
    assert [(row["name"], row["verdict"], row["game"]) for row in rows] == [
        ("a", "unreachable", 1),
        ("b", "unreachable", 2),
    ]


def test_file_options_and_a_users_alice_are_stored(call_monotone, write_files, tmp_path):
    files = {
        "items.csv": "a,b\n3,10\n4,12\n5,30\n",
        "alice.py": "def solve(instance, strength): return [strength]",
        "bobs/a.py": "def solve(instance, strength): return [0]",
    }
    write_files(tmp_path, files)
    options = "--capacity", 5, "--weight-column", "a", "--profit-column", "b", "--pool"
    options += "--instances", "items.csv", "--alice", "alice.py:1", "--tolerance", 0.1
    call_monotone("tournament", "run", "bobs", "--no-sandbox", *options)
    (tmp_path / "bobs" / "a.py").rename(tmp_path / "bobs" / "b.py")
    command = "tournament", "add", "../results", "b.py", "--no-sandbox", "--json"
    rows = call_monotone(*command, cwd=tmp_path / "bobs").rows
    assert [row["mean_gap"] for row in rows] == pytest.approx([2 / 12] * 2)
    assert "10% of Alice" in rows[1]["note"]


def test_games_are_played_on_a_cluster(bubblewrap, call_monotone, write_files, tmp_path):
    source = "def solve(instance, strength): return list(range(6))"
    write_files(tmp_path / "bobs", {"a.py": source, "b.py": "def solve("})
    options = "--problem", "tsp", "--instances", "random:6", "--max-strength", 0, "--json"
    with LocalCluster(
        n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as dask:
        options += "--scheduler", dask.scheduler_address
        rows = call_monotone("tournament", "run", "bobs", *options).rows
        assert dask.scheduler.n_tasks == 2
    assert [row["verdict"] for row in rows] == ["unreachable", "failed to load"]


def test_format_1_reads_bare_numbers_as_profit_first(call_monotone, write_files, tmp_path):
    settings = {"format": 1, "name": "old", "students": {"a": "A"}, "attempts": 1}
    settings |= {"deadline": 10.0, "secret": "1"}
    settings["options"] = {"instances": str(tmp_path / "pool"), "pool": True}
    files = {"pool/a.txt": "2 10\n7 3\n8 4\n", "pool/b.csv": "weight,profit,capacity\n1,2,5\n"}
    write_files(tmp_path, files | {"old/tournament.json": json.dumps(settings)})
    instances = build_config(read_settings(tmp_path / "old")).collection.instances
    assert [(i.weights, i.profits) for i in instances] == [((3, 4), (7, 8)), ((1,), (2,))]
    [row] = csv.DictReader(call_monotone("tournament", "gradebook", "old").stdout.splitlines())
    assert row["verdict"] == "did not play"


@pytest.mark.parametrize("ending", ["os._exit(0)", "os.write(1, b'done\\n'); time.sleep(60)"])
def test_cpu_time_includes_reaped_and_running_children(ending):
    source = (
        "import os, sys, time\n"
        "print(flush=True); sys.stdin.readline()\n"
        "if os.fork() == 0:\n"
        "    while time.process_time() < 0.035: pass\n"
        f"    {ending}\n"
        "os.wait(); print('done', flush=True); time.sleep(60)"
    )
    process = SupervisedProcess(["python", "-c", source], is_sandboxed=False)
    try:
        process.read_line()
        meter = CpuMeter(process.pid)
        time.sleep(0.2)
        assert meter.read_seconds() < 0.03
        process.write_line(b"")
        process.read_line()
        assert meter.read_seconds() >= 0.03
    finally:
        process.stop_child()
