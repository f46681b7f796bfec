import contextlib
import json
import signal
import sys
from types import SimpleNamespace

import pytest

from monotone_games.cli.main import main


@pytest.fixture
def call_monotone(capsys, monkeypatch, tmp_path):
    """Like the `monotone` fixture, but in this process, which saves each command's start-up."""

    def call_main(*arguments, status=0, cwd=tmp_path):
        monkeypatch.setattr(sys, "argv", ["monotone", *map(str, arguments)])
        with contextlib.chdir(cwd), pytest.raises(SystemExit) as exit_info:
            main()
        stdout, stderr = capsys.readouterr()
        assert exit_info.value.code == status, stdout + stderr
        rows = list(map(json.loads, stdout.splitlines())) if "--json" in arguments else None
        return SimpleNamespace(stdout=stdout, stderr=stderr, rows=rows)

    handlers = {n: signal.getsignal(n) for n in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)}
    yield call_main
    for number, handler in handlers.items():
        signal.signal(number, handler)


@pytest.fixture
def write_files():
    def write_tree(directory, files):
        for name, text in files.items():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            (directory / name).write_text(text)

    return write_tree


@pytest.fixture
def bubblewrap(program):
    return program("bwrap")
