"""Each Bob here tries the test's own files and ports, as root and as an ordinary user."""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from monotone_games.core.knapsack import warm_up

ROOT = Path(__file__).parents[2]
NOBODY = 65534

PROBING_BOB = """
import json, os, socket, tempfile
from pathlib import Path

def succeeds(action):
    try:
        action()
    except OSError:
        return False
    return True

course, port = Path({course!r}), {port}
actions = dict(
    read_seed=(course / "results/tournament.json").read_text,
    write_results=(course / "results/forged").touch,
    read_rival=(course / "bobs/rival.txt").read_text,
    read_problem=(course / "vertex_cover.py").read_text,
    read_home=(course / "home/diary").read_text,
    read_checkout=Path({readme!r}).read_text,
    write_own_file=lambda: Path(__file__).open("a"),
    connect=lambda: socket.create_connection(("127.0.0.1", port), 5),
    read_library=(course / "library.py").read_text,
    read_own_file=Path("data.txt").read_text,
    write_temporary_file=tempfile.TemporaryFile,
)
results = {{name: succeeds(action) for name, action in actions.items()}}
results["read_environment"] = any(
    succeeds(path.read_bytes) and b"COURSE_SECRET" in path.read_bytes()
    for path in (Path(f"/proc/{{pid}}/environ") for pid in (os.getpid(), os.getppid()))
)
print(json.dumps(results))
def solve(instance, strength): return []
"""

LIMITED_BOBS = {
    "forks.py": (
        "import os, time\n"
        "def solve(instance, strength):\n"
        "    for _ in range(12):\n"
        "        if os.fork() == 0: time.sleep(20); os._exit(0)\n"
        "    time.sleep(20)\n"
    ),
    "allocates.py": "def solve(instance, strength): bytearray(300 << 20)",
    "allocates_in_children.py": (
        "import os, time\n"
        "def solve(instance, strength):\n"
        "    os.fork()\n"
        "    memory = b'x' * (50 << 20)\n"
        "    time.sleep(20)\n"
    ),
}


def build_user_switch(bubblewrap, tmp_path):
    """A command prefix that runs as `nobody`, who can then reach Python and `tmp_path`."""
    command, private_directories = [bubblewrap, "--dev-bind", "/", "/"], set()
    for path in map(Path, (sys.base_prefix, sys.prefix, ROOT, tmp_path)):
        private = [parent for parent in path.parents if not parent.stat().st_mode & 0o001]
        if private and private[-1] not in private_directories:
            private_directories.add(private[-1])
            command += ["--tmpfs", private[-1]]
        if private:
            command += ["--dir", path.parent, "--bind", path.resolve(), path]
    for path in tmp_path, *tmp_path.rglob("*"):
        os.chown(path, NOBODY, NOBODY)
    command += ["--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID", "setpriv", "--inh-caps=-all"]
    return [*command, f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]


@pytest.fixture(params=["root", "user"])
def run_class(request, bubblewrap, tmp_path):
    """Runs `tmp_path`/bobs, with `tmp_path` on Python's path and so visible in the sandbox."""
    if request.param == "root" and os.getuid() != 0:
        pytest.skip("needs root")
    warm_up()
    tmp_path.chmod(0o755)  # so that the sandbox hides its files, and not their permissions

    def run(*options):
        is_switching = request.param == "user" and os.getuid() == 0
        prefix = build_user_switch(bubblewrap, tmp_path) if is_switching else []
        command = *prefix, "monotone", "tournament", "run", "bobs", "--max-strength", 0, *options
        variables = {"PYTHONPATH": tmp_path, "HOME": tmp_path / "home", "COURSE_SECRET": "1"}
        process = subprocess.run(
            list(map(str, command)),
            cwd=tmp_path,
            env=os.environ | variables,
            capture_output=True,
            text=True,
        )
        assert process.returncode == 0, process.stderr
        return {path.stem: path.read_text() for path in tmp_path.glob("results/logs/*.log")}

    return run


def test_a_bob_can_access_only_the_submitted_files(run_class, write_files, tmp_path):
    shutil.copy(ROOT / "examples" / "vertex_cover.py", tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        values = {"course": str(tmp_path), "readme": str(ROOT / "README.md")}
        source = PROBING_BOB.format(port=listener.getsockname()[1], **values)
        files = {"bobs/probe/bob.py": source, "bobs/probe/data.txt": "", "bobs/rival.txt": ""}
        write_files(tmp_path, files | {"home/diary": "", "library.py": ""})

        def list_successes(*options):
            shutil.rmtree(tmp_path / "results", ignore_errors=True)
            log = run_class("--problem", "vertex_cover.py", *options)["probe"]
            results = json.loads(log.splitlines()[-1])
            return {name for name in results if results[name]}, set(results)

        successes, actions = list_successes()
        assert successes == {"read_library", "read_own_file", "write_temporary_file"}
        assert list_successes("--no-sandbox")[0] == actions


def test_memory_and_processes_are_limited(run_class, write_files, tmp_path):
    write_files(tmp_path / "bobs", LIMITED_BOBS)
    logs = run_class("--memory-limit", 100, "--process-limit", 8, "--max-contests", 1)
    assert "BlockingIOError" in logs["forks"]
    assert "MemoryError" in logs["allocates"]
    assert "exceeded the memory limit of 100 MiB" in logs["allocates_in_children"]


def test_limits_hold_without_the_sandbox(monotone, write_files, tmp_path):
    write_files(tmp_path / "bobs", {"forks.py": LIMITED_BOBS["forks.py"]})
    monotone("tournament", "run", "bobs", "--no-sandbox", "--process-limit", 8, "--max-contests", 1)
    assert "limit of 8 processes" in (tmp_path / "results/logs/forks.log").read_text()


def test_a_run_is_refused_without_bubblewrap(monotone, write_files, tmp_path):
    write_files(tmp_path / "bobs", {"a.py": ""})
    environment = os.environ | {"PATH": str(Path(sys.executable).parent)}
    error = monotone("tournament", "run", "bobs", env=environment, status=1).stderr
    assert "bubblewrap" in error
    assert "--no-sandbox" in error
    assert not (tmp_path / "results").exists()
