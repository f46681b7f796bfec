import itertools
import json
import random

import pytest

from monotone_games.analysis import certify
from monotone_games.core.errors import InputError

SETTINGS = [200, 500, 950, 1000]


@pytest.fixture
def expected(released):
    return json.loads((released / "journal_results.json").read_text())


@pytest.mark.parametrize("line_count", [None, 40])
@pytest.mark.parametrize("strategy", ["frugal", "leap"])
def test_a_journal_resumes_to_the_released_result(released, expected, strategy, line_count):
    journal = released / f"journal_{strategy}.jsonl"
    lines = journal.read_text().splitlines(keepends=True)[:line_count]
    journal.write_text("".join(lines))
    options = {} if strategy == "frugal" else {"strategy": strategy}  # frugal was the default
    result = certify(
        lambda setting, case: case < setting,
        SETTINGS,
        range(1000),
        epsilon=0.2,
        journal=journal,
        progress=False,
        **options,
    )
    assert (result.verdict, result.setting) == ("certified", expected[strategy]["setting"])
    assert result.resumed == len(lines) - 1
    assert result.strategy == strategy


@pytest.mark.parametrize("line_count", [None, 40])
def test_a_journal_of_an_endless_iterator_resumes_through_a_function(
    released, expected, line_count
):
    journal = released / "journal_iterator.jsonl"
    lines = journal.read_text().splitlines(keepends=True)[:line_count]
    journal.write_text("".join(lines))

    def resume_run(cases):
        return certify(lambda setting, case: case < setting, SETTINGS, cases, 0.2, journal=journal)

    with pytest.raises(InputError, match=r"lambda rng: next\(iterator\)"):
        resume_run(range(1000))
    generator = random.Random(1)
    iterator = (generator.randrange(1000) for _ in itertools.count())
    result = resume_run(lambda rng: next(iterator))
    assert (result.setting, result.resumed) == (expected["iterator"]["setting"], len(lines) - 1)
    assert sum(trial.cases for trial in result.trials) == expected["iterator"]["calls"]


def test_a_journal_of_a_changed_function_is_rejected(released):
    with pytest.raises(InputError, match="is stale"):
        certify(
            lambda s, case: case < s / 2,
            SETTINGS,
            range(1000),
            0.2,
            journal=released / "journal_frugal.jsonl",
        )


def test_a_journal_of_the_command_resumes(released, expected, monotone, tmp_path, assert_contains):
    (tmp_path / "cases.txt").write_text("".join(f"{case}\n" for case in range(1, 1001)))
    [result] = monotone(
        *("certify", "--settings", "500,950,1000", "--cases", "cases.txt", "--epsilon", 0.2),
        *("--journal", released / "journal_command.jsonl", "--json"),
        *("--", "test", "{case}", "-le", "{setting}"),
    ).rows
    # The calls that check the journal are counted too.
    assert_contains(result, expected["command"], ["calls", "resumed", "sentence", "assumptions"])
    assert result["resumed"] == expected["command"]["calls"]
