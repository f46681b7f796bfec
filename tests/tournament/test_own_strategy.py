import pytest

from monotone_games.analysis import local_game
from monotone_games.core.errors import MonotoneError

SOURCE = "def solve(instance, strength): return []\ndef raises(now): {}"


@pytest.mark.parametrize("deadline", [10, None], ids=["own process", "this process"])
def test_the_strategy_in_a_bobs_file_is_the_default(deadline, tmp_path):
    (path := tmp_path / "bob.py").write_text(SOURCE.format("return now.strength < 2"))
    own = local_game.play(path, deadline=deadline, max_contests=20)
    assert (own.strategy, own.strength) == ("raises()", 2)
    assert local_game.play(path, deadline=deadline, strategy="dummy").strength == 0


@pytest.mark.parametrize(
    ("body", "message"),
    [("import time; time.sleep(60)", "within 1 s"), ("import os; os._exit(3)", "status 3")],
)
def test_a_strategy_that_hangs_or_crashes_is_reported(body, message, tmp_path):
    (path := tmp_path / "bob.py").write_text(SOURCE.format(body))
    with pytest.raises(MonotoneError, match=message):
        local_game.play(path, deadline=1)
