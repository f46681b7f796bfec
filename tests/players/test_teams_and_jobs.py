import pytest

from monotone_games.analysis import play
from monotone_games.core.errors import InputError
from monotone_games.core.knapsack import exact, parse_class

SPECIALIST = """
import os
from monotone_games.core.knapsack import exact

def solve(instance, strength):
    if instance.capacity % 2 == {parity}:
        return exact(instance)
    {failure}
"""


@pytest.mark.parametrize("strategy", ["step", "frugal"])
def test_jobs_give_the_serial_transcript(strategy, compute_reference_steps, tmp_path):
    (tmp_path / "bob.py").write_text(
        "import os, pathlib\n"
        "from monotone_games.core.knapsack import sahni\n"
        "def solve(instance, strength):\n"
        "    pathlib.Path(__file__).with_name(f'pid-{os.getpid()}').touch()\n"
        "    assert instance.capacity % 13 or strength > 2\n"
        "    return sahni(instance, strength)\n"
    )
    options = {"strategy": strategy, "seed": 4}
    parallel = compute_reference_steps(tmp_path / "bob.py", jobs=2, **options)
    assert len(list(tmp_path.glob("pid-*"))) == 2
    assert parallel == compute_reference_steps(tmp_path / "bob.py", **options)
    assert any(step.forfeit for step in parallel)


def test_jobs_need_a_bob_that_another_process_can_load():
    with pytest.raises(InputError, match="by name or by path"):
        play(lambda instance, strength: [], jobs=2)


def test_a_remote_team_takes_the_best_answer_and_credits_its_members(server, monotone, tmp_path):
    (tmp_path / "even.py").write_text(SPECIALIST.format(parity=0, failure="return []"))
    (tmp_path / "odd.py").write_text(SPECIALIST.format(parity=1, failure="raise KeyError"))
    (tmp_path / "idle.py").write_text("def solve(instance, strength): return []")
    team = "even.py", "odd.py", "idle.py"
    done = monotone("play", *team, "--broker", server().url, "--seed", 1, "--json")
    [result] = done.rows
    assert (result["verdict"], result["k"], result["forfeits"]) == ("certified", 0, 0)
    instances = [parse_class("uncorrelated:12").draw(1, index) for index in range(result["m"])]
    odd_count = sum(instance.capacity % 2 for instance in instances)
    even_count = result["m"] - odd_count
    assert [(m["name"], m["saved_contests"], m["forfeits"]) for m in result["members"]] == [
        ("even", even_count, 0),
        ("odd", odd_count, even_count),
        ("idle", 0, 0),
    ]
    assert all(member["seconds_per_contest"] > 0 for member in result["members"])
    assert done.stderr.count("Traceback") == 1
    assert "Saved no contest alone: idle." in monotone("history", 1, "--db", "games.db").stdout


def test_a_members_crash_or_timeout_forfeits_only_that_answer(tmp_path):
    (tmp_path / "crash.py").write_text("import os\ndef solve(i, s): os._exit(1)")
    (tmp_path / "hang.py").write_text("import time\ndef solve(i, s): time.sleep(99)")
    team = [tmp_path / "crash.py", tmp_path / "hang.py", lambda instance, _: exact(instance)]
    result = play(team, deadline=0.5, max_contests=2)
    assert (result.m, result.k) == (2, 0)
    assert [member.forfeits for member in result.members] == [2, 2, 0]


def test_a_team_is_monotone_only_if_every_member_is():
    assert play(["sahni", "rounding"], seed=1).evidence == "replay"
    assert play(["sahni", lambda instance, strength: []], seed=1).evidence == "fresh"


def test_a_minimising_team_takes_the_smallest_value():
    def visit_in_order(instance, strength):
        return range(len(instance["distances"]))

    options = {"problem": "tsp", "instances": "random:8", "epsilon": 0.3, "seed": 1}
    result = play([visit_in_order, "two-opt"], **options)
    assert result.verdict == "certified"
    assert result.members[1].saved_contests > result.members[0].saved_contests
