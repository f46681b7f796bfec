"""The fixtures are the output of release 0.1.0 (commit dac96aa). They are never regenerated."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest


@pytest.fixture
def released(tmp_path):
    """A writable copy of the fixtures, with each SQL dump restored as a .db file."""
    directory = shutil.copytree(Path(__file__).with_name("fixtures"), tmp_path / "released")
    for dump in directory.rglob("*.sql"):
        with closing(sqlite3.connect(dump.with_suffix(".db"))) as connection:
            connection.executescript(dump.read_text())
    return directory


@pytest.fixture
def assert_contains():
    """Compares JSON values. `actual` may have additional keys, which every reader must ignore."""

    def compare_values(actual, expected, ignored=(), path=""):
        if isinstance(expected, dict):
            for key in expected.keys() - set(ignored):
                compare_values(actual[key], expected[key], ignored, f"{path}.{key}")
        elif isinstance(expected, list):
            assert len(actual) == len(expected), path
            for index, pair in enumerate(zip(actual, expected, strict=True)):
                compare_values(*pair, ignored, f"{path}[{index}]")
        else:
            assert actual == (pytest.approx(expected) if type(expected) is float else expected), (
                path
            )

    return compare_values
