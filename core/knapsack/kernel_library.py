"""Loads the compiled kernels from a cache file, and compiles them if there is no valid one.

numba's own cache would crash on a damaged file, miss changes to a function that a kernel calls, and
import all of numba and SciPy's LAPACK to load. This one has a checksum, and needs only llvmlite.
"""

import ctypes
import hashlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import llvmlite
import llvmlite.binding as llvm
lazy import platformdirs

from ..errors import MonotoneError
from ..processes import ProcessGroup, describe_exit_status
from .kernels.exact import search_exact
from .kernels.sahni import search_sahni
from .kernels.state import SearchState

_PACKAGE_DIRECTORY = Path(__file__).parent
ENTRY_POINTS: tuple[Callable[..., int], ...] = search_exact, search_sahni
_CHECKSUM_SIZE = hashlib.sha256().digest_size


class KernelLibrary:
    """The entry points of the kernels, which release the GIL. They take `Instance.packed`."""

    def __init__(self, announce: Callable[[str], None] | None) -> None:
        # Interpreted, the kernels can be debugged, and every array access is checked.
        is_interpreted = os.environ.get("NUMBA_DISABLE_JIT", "0") not in ("", "0")
        self._engine = None if is_interpreted else _create_engine(announce)
        self.search_exact, self.search_sahni = map(self._bind_function, ENTRY_POINTS)

    def _bind_function(self, function: Callable[..., int]) -> Callable[..., int]:
        if self._engine is None:
            return lambda state, packed, *integers: function(
                state, ctypes.cast(packed, ctypes.c_void_p).value, *integers
            )
        integer_types = [ctypes.c_int64] * (function.__code__.co_argcount - 2)
        prototype = ctypes.CFUNCTYPE(
            ctypes.c_int64, ctypes.POINTER(SearchState), ctypes.c_char_p, *integer_types
        )
        return prototype(self._engine.get_function_address(function.__name__))


def create_target_machine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    triple, cpu, features = _describe_host()
    return llvm.Target.from_triple(triple).create_target_machine(cpu, features, jit=True)


def _create_engine(announce: Callable[[str], None] | None) -> Any:
    file_name = _get_cache_file_name()
    object_code = _read_cache(file_name)
    if object_code is None:
        if announce:
            announce("Compiling the knapsack solvers; this takes a few seconds, once.")
        object_code = _run_compiler()
        _write_cache(file_name, object_code)

    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), create_target_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(object_code))
    engine.finalize_object()
    return engine


def _run_compiler() -> bytes:
    """Compiles in a child process, whose numba settings are independent of this process's.

    The compiler optimizes the linked kernels once, in half the time that numba takes for each.
    """
    environment = {k: v for k, v in os.environ.items() if not k.startswith("NUMBA_")}
    environment |= {"NUMBA_OPT": "0", "PYTHONPATH": os.pathsep.join(sys.path)}
    argv = [sys.executable, "-P", "-m", f"{__package__}.kernel_compiler"]
    with ProcessGroup() as group, tempfile.NamedTemporaryFile() as output:
        process = group.start_process(
            [*argv, output.name], env=environment, stdout=subprocess.DEVNULL
        )
        if status := process.wait():
            raise MonotoneError(f"the knapsack kernel compiler {describe_exit_status(status)}")
        return output.read()


def _describe_host() -> tuple[str, str, str]:
    features = llvm.get_host_cpu_features().flatten()
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), features


def _get_cache_file_name() -> str:
    """Installations and processors that share a cache directory each get a file."""
    identity = hashlib.sha256(repr((_PACKAGE_DIRECTORY, _describe_host())).encode())
    return f"knapsack-kernels-{identity.hexdigest()[:16]}.bin"


def _list_cache_directories() -> Iterator[Path]:
    if directory := os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(directory)
    else:
        yield _PACKAGE_DIRECTORY / "__pycache__"
    yield platformdirs.user_cache_path("monotone-games")


def _compute_checksum(object_code: bytes) -> bytes:
    """Covers the sources too, so a stale file fails the same test as a damaged one."""
    checksum = hashlib.sha256(llvmlite.__version__.encode() + object_code)
    for pattern in "kernel_compiler.py", "kernels/*.py":
        for path in sorted(_PACKAGE_DIRECTORY.glob(pattern)):
            checksum.update(path.read_bytes())
    return checksum.digest()


def _read_cache(file_name: str) -> bytes | None:
    for directory in _list_cache_directories():
        with suppress(OSError):
            content = (directory / file_name).read_bytes()
            checksum, object_code = content[:_CHECKSUM_SIZE], content[_CHECKSUM_SIZE:]
            if checksum == _compute_checksum(object_code):
                return object_code
    return None


def _write_cache(file_name: str, object_code: bytes) -> None:
    """Uses the first writable directory, if any. The checksum exposes an incomplete write."""
    for directory in _list_cache_directories():
        with suppress(OSError):
            directory.mkdir(parents=True, exist_ok=True)
            (directory / file_name).write_bytes(_compute_checksum(object_code) + object_code)
            return
