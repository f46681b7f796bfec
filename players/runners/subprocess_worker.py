"""The process in which a Python Bob runs. It answers each task of a batch with one line."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import CodeType
from typing import Any

import msgspec
from msgspec import Struct

from ...core.errors import InputError, MonotoneError
from ...core.game_state import Situation
from ...core.line_process import detach_standard_streams
from ...core.problems.loader import get_problem_codec
from ...core.protocol.messages import Task
from ...core.scoring import Value
from ...core.source_fingerprint import FileDigests, hash_files
from ..bob import Bob, BobMetadata
from ..loader import load_bob
from .base import SolverResponse, solve_batch
from .solver_call import call_solver

_LIBRARY_DIRECTORIES = sys.prefix, sys.base_prefix, "/dev", "/proc", "/sys"
_CORE_DIRECTORY = f"{Path(__file__).parents[2] / 'core'}/"
_BUILT_IN_SOLVERS = frozenset(
    (
        *("solve_exact", "solve_sahni", "compute_sahni_k"),
        *("find_optimal_tour", "search_tour", "find_optimal_assignment", "search_assignment"),
    )
)


class LoadRequest(Struct):
    spec: str
    problem: str
    strengths: tuple[Value, ...] | None
    reports_solver_calls: bool


class Loaded(Struct, array_like=True, tag=1):
    metadata: BobMetadata
    digests: FileDigests
    """Of his source files, and of the data files that he read while loading."""


class Failed(Struct, array_like=True, tag=2):
    """Loading him, or his strategy."""

    message: str


class FileWritten(Struct, array_like=True, tag=3):
    """He writes to a file among his digests, so it is his own cache or log."""

    path: str


class Decided(Struct, array_like=True, tag=4):
    raises: bool


class BuiltInSolverCalled(Struct, array_like=True, tag=5):
    """Sent at the first call of each of this package's solvers."""


type WorkerMessage = SolverResponse | Loaded | Failed | FileWritten | Decided | BuiltInSolverCalled


class _FileTracker:
    """An audit hook that records which files Bob reads while loading, and which he writes."""

    def __init__(self, send_message: Callable[[WorkerMessage], None]) -> None:
        self.read_paths: set[str] = set()
        self.written_paths: set[str] = set()
        self.is_loading, self._send = True, send_message

    def __call__(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            self._record_access(arguments[0], bool(arguments[2] & (os.O_WRONLY | os.O_RDWR)))
        elif event in ("os.rename", "os.remove"):
            for path in arguments[:2]:
                self._record_access(path, is_write=True)

    def _record_access(self, file: Any, is_write: bool) -> None:
        if isinstance(file, int) or not (is_write or self.is_loading):
            return
        path = os.path.realpath(os.fsdecode(file))
        if not self.is_loading:
            if path in self.read_paths:
                self.read_paths.discard(path)
                self._send(FileWritten(path))
        elif is_write:
            self.written_paths.add(path)
        elif not path.startswith(_LIBRARY_DIRECTORIES) and not (
            "/site-packages/" in path or "/__pycache__/" in path
        ):
            self.read_paths.add(path)


def _report_solver_calls(send_message: Callable[[WorkerMessage], None]) -> None:
    """Each function triggers the callback only once, so this does not slow Bob down."""

    def handle_start(code: CodeType, offset: int) -> object:
        if code.co_name in _BUILT_IN_SOLVERS and code.co_filename.startswith(_CORE_DIRECTORY):
            send_message(BuiltInSolverCalled())
        return sys.monitoring.DISABLE

    tool, event = 4, sys.monitoring.events.PY_START  # a tool id that Python does not reserve
    sys.monitoring.use_tool_id(tool, "monotone")
    sys.monitoring.register_callback(tool, event, handle_start)
    sys.monitoring.set_events(tool, event)


def _decide_raise(bob: Bob, situation: Situation) -> Decided | Failed:
    assert bob.strategy
    try:
        return Decided(bob.strategy(situation))
    except MonotoneError as error:
        return Failed(str(error))


def _refuse_breakpoint(*_: object, **__: object) -> None:
    raise RuntimeError("breakpoint() needs `monotone play --local --debug`")


def _serve_requests() -> None:
    requests, responses = detach_standard_streams()
    encode = msgspec.json.Encoder().encode

    def send_message(message: WorkerMessage) -> None:
        responses.write(encode(message) + b"\n")
        responses.flush()

    request = msgspec.json.decode(requests.readline(), type=LoadRequest)
    problem, tracker = get_problem_codec(request.problem), _FileTracker(send_message)
    sys.breakpointhook = _refuse_breakpoint
    sys.addaudithook(tracker)
    if request.reports_solver_calls:
        _report_solver_calls(send_message)
    try:
        bob = load_bob(request.spec, problem, request.strengths)
    except InputError as error:
        send_message(Failed(str(error)))
        return
    tracker.is_loading = False
    tracker.read_paths -= tracker.written_paths
    sources = bob.list_source_files()
    if not sources or any(b"monotone_games" in path.read_bytes() for path in sources):
        problem.warm_up()  # he may call our solvers, and no deadline should include that
    data_files = [Path(path) for path in tracker.read_paths if not path.endswith(".py")]
    send_message(Loaded(bob.metadata, hash_files([*sources, *data_files])))
    decode_request = msgspec.json.Decoder(tuple[list[Task], float | None] | Situation).decode
    solve_task = partial(call_solver, bob, problem)
    for line in requests:
        if isinstance(message := decode_request(line), Situation):
            send_message(_decide_raise(bob, message))
            continue
        tasks, max_seconds = message
        for response in solve_batch(solve_task, tasks, 1e9 if max_seconds is None else max_seconds):
            send_message(response)


if __name__ == "__main__":
    with suppress(BrokenPipeError):
        _serve_requests()
