"""The compilation and caching of the kernels, mostly in new processes, since each loads once."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from monotone_games import core
from monotone_games.core import knapsack
from monotone_games.core.knapsack import kernel_library


def run_python(code, directory=None, **variables):
    environment = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"} | variables
    command = [sys.executable, "-W", "error", "-c", code]
    result = subprocess.run(command, cwd=directory, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture
def cache_file(tmp_path, monkeypatch):
    """A valid cache file in a directory of its own, which NUMBA_CACHE_DIR names."""
    knapsack.warm_up()
    file_name = kernel_library._get_cache_file_name()
    object_code = kernel_library._read_cache(file_name)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "user_cache"))
    monkeypatch.setattr(kernel_library, "_run_compiler", lambda: object_code)
    kernel_library.KernelLibrary(None)
    return tmp_path / "cache" / file_name


def test_only_a_solve_imports_numpy_and_llvm(tmp_path):
    (tmp_path / "ks_1_0").write_text("1 2\n3 0.5\n")
    code = """
import sys
from monotone_games.core.knapsack import *
parse_class("circle:5").draw(1, 2), read_instances("ks_1_0"), solver("sahni:2")
print(sorted({"llvmlite", "numba", "numpy"} & set(sys.modules)))
"""
    assert run_python(code, tmp_path) == "[]\n"


def test_a_read_only_installation_compiles_once_and_announces_it(tmp_path):
    package = tmp_path / "installed"
    shutil.copytree(Path(core.__file__).parent, package, ignore=shutil.ignore_patterns("__py*"))
    for module in package.rglob("__init__.py"):
        (module.parent / "__pycache__").touch()  # stops root as well, which a file mode does not
    paths = sorted(package.rglob("*"))
    code = """
import sys
from installed.knapsack import *
warm_up(print)
warm_up(print)
instance = parse_class("circle:200").draw(1, 2)
print(len(exact(instance)), len(sahni(instance, 3)), len(rounding(instance, 1)))
print("numba" in sys.modules)
"""
    home = {"HOME": str(tmp_path / "user"), "XDG_CACHE_HOME": str(tmp_path / "user" / "cache")}
    cold, warm = (run_python(code, tmp_path, **home).splitlines() for _ in range(2))
    assert cold[0].startswith("Compiling")
    assert warm == cold[1:]
    assert warm[1] == "False"
    assert sorted(package.rglob("*")) == paths


def test_a_command_recompiles_a_truncated_cache(cache_file, tmp_path):
    cache_file.write_bytes(cache_file.read_bytes()[:1000])
    (tmp_path / "ks_2_0").write_text("2 3\n5 2\n7 3\n")
    command = [Path(sys.executable).with_name("monotone"), "solve", tmp_path / "ks_2_0"]
    first, second = (subprocess.run(command, capture_output=True, text=True) for _ in range(2))
    assert "value 7, optimal" in first.stdout
    assert second.stdout == first.stdout
    assert "Compiling" in first.stderr
    assert "Compiling" not in second.stderr


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[:-1],
        lambda content: bytes(len(content)),
        lambda content: content[:500] + bytes([content[500] ^ 1]) + content[501:],
    ],
    ids=["empty", "truncated", "zeroed", "one bit flipped"],
)
def test_a_damaged_cache_is_replaced(cache_file, damage):
    content, messages = cache_file.read_bytes(), []
    cache_file.write_bytes(damage(content))
    for _ in range(2):
        kernel_library.KernelLibrary(messages.append)
    assert (len(messages), cache_file.read_bytes()) == (1, content)


def test_a_change_to_any_kernel_source_invalidates_the_cache(cache_file, tmp_path, monkeypatch):
    package = shutil.copytree(Path(knapsack.__file__).parent, tmp_path / "package")
    monkeypatch.setattr(kernel_library, "_PACKAGE_DIRECTORY", package)
    assert kernel_library._read_cache(cache_file.name)
    with (package / "kernels" / "ordering.py").open("a") as source:
        source.write("\n")
    assert kernel_library._read_cache(cache_file.name) is None


def test_kernels_have_no_out_of_bounds_access_or_overflow():
    """Uncompiled, NumPy checks each index and warns of each overflow."""
    code = """
import random
from monotone_games.core.knapsack import *
from monotone_games.core.knapsack import kernel_runner, workspace
kernel_runner.FIRST_SLICE_EFFORT = kernel_runner.EFFORT_BEFORE_BOUNDS = 0
kernel_runner.SLICE_EFFORT = 1
workspace.INITIAL_STATES_SIZE, workspace.INITIAL_TRAIL_SIZE = 6, 2
rng = random.Random(0)
for index in range(130):
    source = parse_class(f"{CLASSES[index % 13]}:{rng.choice([1, 3, 9, 70])}:30").draw(0, index)
    factors = [rng.choice([1, MAX_SUM // sum(row)]) for row in (source.weights, source.profits)]
    weights = [w * factors[0] for w in source.weights]
    profits = [p * factors[1] for p in source.profits]
    weights[-1] -= 1
    instance = Instance(weights, profits, rng.randint(0, sum(weights)))
    print(exact(instance), sahni(instance, 70), sahni(instance, 2 if len(weights) < 10 else 1))
"""
    knapsack.warm_up()
    assert run_python(code, NUMBA_DISABLE_JIT="1") == run_python(code)
