"""Confines a Bob with bubblewrap. He sees the system's programs, Python and his own files."""

import os
import shutil
import site
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import platformdirs

from ...core.data_paths import get_data_directory
from ...core.errors import MonotoneError
from ...core.formatting import escape_text
from ...core.processes import ProcessGroup
from ...players.runners import subprocess_worker
from ...server.tournament.directory import Limits
from .syscall_filter import compile_filter

TEMPORARY_BYTES = 256 << 20
_NOBODY = 65534
_SYSTEM_PATTERNS = (
    *("usr", "bin", "sbin", "lib*", "nix/store", "sys/devices/system/cpu"),
    *("etc/ld.so.*", "etc/alternatives", "etc/localtime", "etc/java*"),
)
_INHERITED_VARIABLES = "PATH", "PYTHONPATH", "LD_LIBRARY_PATH", "NUMBA_CACHE_DIR"
_IMPORT_WORKER = f"import sys, {subprocess_worker.__name__}; print(*sys.path, sep='\\0', end='')"
_ADVICE = "or pass --no-sandbox to run each Bob with all your rights"


class Sandbox:
    """Paths in `hidden` stay invisible even under a visible directory. `exposed` adds visible ones.

    Raises MonotoneError if this machine cannot provide the sandbox.
    """

    def __init__(self, limits: Limits, hidden: Iterable[str], exposed: Iterable[str]) -> None:
        if not (program := shutil.which("bwrap")):
            raise MonotoneError(
                "the sandbox needs bubblewrap (bwrap), on Linux. Install it, as with "
                f"`apt install bubblewrap`, {_ADVICE}"
            )
        self._program, self._limits = program, limits
        private_paths = map(str, (Path.home(), get_data_directory(), tempfile.gettempdir()))
        self._hidden = {Path(path).resolve() for path in (*hidden, *private_paths)}
        system_paths = [path for pattern in _SYSTEM_PATTERNS for path in Path("/").glob(pattern)]
        self._visible_paths = [*system_paths, *_list_python_paths(), *map(Path, exposed)]
        self._verify_launch()
        del self._mounts  # the results' directory may not exist yet, and must be hidden then

    @contextmanager
    def wrap_command(
        self, argv: Sequence[str], directory: Path, allows_sigchld: bool = True
    ) -> Iterator[tuple[list[str], dict[str, Any]]]:
        """The command and Popen options that run `argv` in `directory`. Start it in the block."""
        file_system = [*self._mounts, *_build_bind(directory, directory), "--remount-ro", "/"]
        if os.getuid() == 0:
            # Root is exempt from the process limit. So root only builds the file system, and an
            # unprivileged user creates the namespaces, as in the other branch.
            command = [
                *(self._program, "--bind", "/proc", "/proc", *file_system),
                *("--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"),
                *("setpriv", f"--reuid={_NOBODY}", f"--regid={_NOBODY}", "--clear-groups"),
                *("--inh-caps=-all", self._program, "--dev-bind", "/", "/", "--proc", "/proc"),
            ]
        else:
            command = [self._program, "--proc", "/proc", *file_system]
        syscall_filter = compile_filter(allows_sigchld)
        read_end, write_end = os.pipe()
        try:
            with os.fdopen(write_end, "wb") as pipe:
                pipe.write(syscall_filter)
            command += [
                *("--unshare-all", "--unshare-user", "--disable-userns", "--new-session"),
                *("--die-with-parent", "--seccomp", read_end, "--chdir", directory),
                *("prlimit", "--core=0", f"--data={self._limits.memory_mib << 20}"),
                f"--nproc={self._limits.processes + 1}",  # the init process counts too
            ]
            options = {"env": _build_environment() | {"HOME": "/tmp"}, "pass_fds": [read_end]}
            yield [*map(str, command), *argv], options
        finally:
            os.close(read_end)

    @cached_property
    def _mounts(self) -> list[Any]:
        layers: dict[Path, list[Any]] = {}
        masks: dict[Path, list[Any]] = {}
        for path in self._visible_paths:
            if not path.exists() or (source := path.resolve()) in self._hidden:
                continue
            for target in path, source:
                layers[target] = _build_bind(source, target)
                for hidden in filter(Path.exists, self._hidden):
                    if hidden.is_relative_to(source):
                        mask = target / hidden.relative_to(source)
                        option = ["--tmpfs"] if hidden.is_dir() else ["--ro-bind", os.devnull]
                        masks[mask] = [*option, mask]
        mounts: list[Any] = ["--dev", "/dev"]
        for directory in "/tmp", "/dev/shm":
            mounts += ["--perms", "1777", "--size", TEMPORARY_BYTES, "--tmpfs", directory]
        mounted: dict[Path, bool] = {}  # whether each mount point is visible
        for target, options in sorted((layers | masks).items()):  # parents come first
            is_parent_visible = next((mounted[p] for p in target.parents if p in mounted), False)
            if is_parent_visible == (target in masks):
                mounts += options
                mounted[target] = not is_parent_visible
        for link in _list_symbolic_links(Path(sys.executable)):
            if not next((mounted[p] for p in link.parents if p in mounted), False):
                mounts += ["--dir", link.parent, "--symlink", link.resolve(), link]
        cache_directory = platformdirs.user_cache_path("monotone-games")  # has compiled kernels
        mounts += ["--perms", "1777", "--dir", "/tmp/.cache"]
        mounts += ["--ro-bind-try", cache_directory, "/tmp/.cache/monotone-games"]
        for target in Path("/dev"), *(path for path in mounted if not mounted[path]):
            mounts += ["--remount-ro", target]
        return mounts

    def _verify_launch(self) -> None:
        with tempfile.TemporaryDirectory() as directory:
            Path(directory).chmod(0o755)
            argv = sys.executable, "-P", "-c", _IMPORT_WORKER
            with self.wrap_command(argv, Path(directory)) as (command, options):
                try:
                    _capture_output(command, **options)
                except MonotoneError as error:
                    raise MonotoneError(
                        f"the sandbox does not start ({error}). It needs bubblewrap 0.8 or newer, "
                        f"and unprivileged user namespaces. Provide those, {_ADVICE}"
                    ) from None


def _build_bind(source: Path, target: Path) -> list[Any]:
    # Without --dir, missing parents would be created with mode 0700.
    return ["--dir", target.parent, "--ro-bind", source, target]


def _build_environment() -> dict[str, str]:
    environment = {name: os.environ[name] for name in _INHERITED_VARIABLES if name in os.environ}
    # One BLAS thread, since a thread for each core could exceed the limits by itself.
    defaults = {"LANG": "C.UTF-8", "OMP_NUM_THREADS": "1", "PYTHONUSERBASE": site.getuserbase()}
    return environment | defaults


@cache
def _list_python_paths() -> list[Path]:
    """What the worker imports from. Importing it here also caches its bytecode for the sandbox."""
    argv = sys.executable, "-P", "-c", _IMPORT_WORKER
    search_path = _capture_output(argv, env=_build_environment()).split("\0")
    players = Path(subprocess_worker.__file__).parent.parent
    # Not a whole prefix: `python -m venv .` makes one of any directory.
    installation = [
        Path(prefix, name)
        for prefix in (sys.prefix, sys.base_prefix)
        for name in ("bin", "lib", "lib64", "pyvenv.cfg")
    ]
    paths = [*map(Path, search_path), *installation, players, players.with_name("core")]
    if kernel_cache := os.environ.get("NUMBA_CACHE_DIR"):
        paths.append(Path(kernel_cache).absolute())
    return [*paths, Path(sys.executable).resolve()]


def _list_symbolic_links(path: Path) -> Iterator[Path]:
    while path.is_symlink():
        yield path
        path = Path(os.path.normpath(path.parent / path.readlink()))


def _capture_output(argv: Sequence[str], **options: Any) -> str:
    with ProcessGroup() as group:
        process = group.start_process(
            argv, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options
        )
        output, errors = process.communicate()
    if process.returncode:
        last_line = errors.decode(errors="replace").strip().rpartition("\n")[2]
        raise MonotoneError(escape_text(last_line or f"exit status {process.returncode}"))
    return os.fsdecode(output)
