"""A problem defined by a module, whose functions run in worker processes.

A function that hangs or crashes therefore costs one worker, and delays no other game.
"""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import msgspec

from ..errors import InputError
from ..formatting import escape_text
from ..game_options import FileOptions
from ..json_values import to_json_value
from ..line_process import LOAD_TIMEOUT_SECONDS, LineProcess, LineTooLongError, build_worker_command
from ..resource_pool import ResourcePool
from ..scoring import Value
from ..seeding import derive_seed
from ..text_files import read_sheets
from ..time_limits import OutOfTime
from . import worker
from .base import (
    Instance,
    InstanceGenerator,
    InvalidSolutionError,
    Problem,
    ProblemError,
    ProblemInfo,
    Solution,
)
from .worker import ModuleInfo, Response

_JSON_SUFFIX = ".instance.json"
_MAX_FILE_BYTES = 256 << 20
_decode_response = msgspec.json.Decoder(Response).decode


class _RejectedError(ProblemError):
    """A function raised ValueError, which is the problem's fault unless a caller expects it."""

    def __init__(self, subject: str, response: Response) -> None:
        super().__init__(f"{subject} raised ValueError: {response.value}", response.traceback)
        self.message: str = response.value


def _start_worker(name: str, spec: str) -> tuple[LineProcess, ModuleInfo]:
    # A fixed hash seed keeps a generator that iterates over a set of strings reproducible.
    environment = os.environ | {"PYTHONHASHSEED": "0"}
    process = LineProcess(build_worker_command(worker.__name__, name, spec), env=environment)
    try:
        response = _decode_response(process.read_line(LOAD_TIMEOUT_SECONDS))
        if response.status != "ok":
            raise InputError(response.value)
        return process, msgspec.convert(response.value, ModuleInfo)
    except EOFError:
        raise InputError(f"the problem {name} {process.stop_child(1)} while loading") from None
    except TimeoutError:
        process.stop_child()
        raise InputError(f"the problem {name} did not load in {LOAD_TIMEOUT_SECONDS} s") from None
    except BaseException:
        process.stop_child()
        raise


def _restart_worker(name: str, spec: str, fingerprint: str) -> LineProcess:
    try:
        process, module = _start_worker(name, spec)
    except InputError as error:
        raise ProblemError(f"the problem {name} no longer loads", str(error)) from None
    if module.problem.fingerprint != fingerprint:
        process.stop_child()
        raise ProblemError(f"the code of the problem {name} changed after it was loaded")
    return process


@dataclass(frozen=True)
class _Generator:
    problem: ModuleProblem
    name: str
    size: int

    def __str__(self) -> str:
        return f"{self.name}:{self.size}"

    def draw(self, seed: int, index: int) -> Instance:
        instance_seed = str(derive_seed("instance", seed, index))
        return self.problem.call_function("generate_instance", self.name, self.size, instance_seed)


class ModuleProblem(Problem):
    """Instances and solutions are JSON values. The module is loaded on first use. An empty `spec`
    stands for a problem that only the server has."""

    def __init__(self, name: str, spec: str) -> None:
        self.name, self.spec = escape_text(name, 64), spec

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore_problem, (self.name, self.spec, self.info.fingerprint)

    @cached_property
    def _module(self) -> ModuleInfo:
        if not self.spec:
            return ModuleInfo(ProblemInfo(name=self.name))
        process, module = _start_worker(self.name, self.spec)
        restart = partial(_restart_worker, self.name, self.spec, module.problem.fingerprint)
        self._workers = ResourcePool(restart, LineProcess.stop_child)
        self._workers.release_resource(process)
        return module

    @property
    def info(self) -> ProblemInfo:
        return self._module.problem

    def warm_up(self) -> None:
        """Replaces a worker that a timeout killed."""
        if "_workers" in vars(self):
            with self._workers.acquire_resource():
                pass

    def call_function(self, function: str, *arguments: object) -> Any:
        subject = f"{function} of the problem {self.info.name}"  # `info` loads the module
        with self._workers.acquire_resource() as process:
            try:
                process.write_line(msgspec.json.encode([function, arguments]))
                response = _decode_response(process.read_line())
            except EOFError:
                raise ProblemError(
                    f"{subject} crashed: its process {process.stop_child(1)}"
                ) from None
            except LineTooLongError as error:
                raise ProblemError(f"{subject} {error}") from None
            except OutOfTime as error:
                raise OutOfTime(f"{error} in {subject}") from None
        if response.status == "rejected":
            raise _RejectedError(subject, response)
        if response.status == "error":
            raise ProblemError(f"{subject} {response.value}", response.traceback)
        return response.value

    def parse_generator(self, spec: str) -> InstanceGenerator:
        parts = re.fullmatch(r"([^:]*):([0-9]{1,9})", spec.strip())
        names = {name.lower(): name for name in self.info.generator_names}
        if not parts or parts[1].lower() not in names:
            raise InputError(
                f"'{escape_text(spec, 60)}' is not an instance class of {self.name}; write "
                f"NAME:SIZE, such as {self.info.default_instances}, "
                f"with a name from {', '.join(names.values())}"
            )
        if not 1 <= (size := int(parts[2])) <= self._module.max_size:
            raise InputError(f"the size must be from 1 to {self._module.max_size:,}; got {size:,}")
        return _Generator(self, names[parts[1].lower()], size)

    def read_instances(self, path: Path, options: FileOptions) -> list[Instance]:
        for name in msgspec.to_builtins(options).keys() - {"allow_duplicates"}:
            raise InputError(f"--{name.replace('_', '-')} applies only to knapsack files")
        files = self.list_instance_files(path)
        return [instance for file in files for instance in self._read_file(file)]

    def list_instance_files(self, path: Path) -> list[Path]:
        if not path.exists():
            raise InputError(f"there is no file or directory {escape_text(str(path))}")
        files = sorted(filter(Path.is_file, path.rglob("[!.]*"))) if path.is_dir() else [path]
        if suffix := self._module.file_suffix:  # a data set often has solutions and notes too
            files = [file for file in files if suffix in file.suffixes] or files
        if not files:
            raise InputError(f"the directory {escape_text(str(path))} holds no files")
        return files

    def _read_file(self, path: Path) -> list[Instance]:
        name = escape_text(str(path))
        try:
            if self._has_function("read_instances") and not path.name.endswith(_JSON_SUFFIX):
                return list(self.call_function("read_instances", str(path.absolute())))
            text = "".join(read_sheets(path, _MAX_FILE_BYTES).values())
            if ".jsonl" in path.suffixes:
                return msgspec.json.Decoder().decode_lines(text)
            return [msgspec.json.decode(text)]
        except _RejectedError as error:
            raise InputError(f"{name}: {error.message}") from None
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(
                f"{name}: {error}. The problem {self.name} defines no read_instances, so a file "
                "holds one instance as JSON, or one on each line if its suffix is .jsonl"
            ) from None

    def format_instance_file(self, instance: Instance) -> tuple[str, str]:
        if self._has_function("format_instance") and self._module.file_suffix:
            return self._module.file_suffix, str(self.call_function("format_instance", instance))
        return _JSON_SUFFIX, msgspec.json.encode(instance).decode() + "\n"

    def get_max_strength(self, source: InstanceGenerator | Sequence[Instance]) -> int:
        if self._module.max_strength is not None:
            return self._module.max_strength
        return source.size if isinstance(source, _Generator) else self._module.default_size

    def get_size(self, instance: Instance) -> int:
        return len(msgspec.json.encode(instance)) // 8

    def get_instance_key(self, instance: Instance) -> object:
        return msgspec.json.encode(instance, order="sorted")

    def encode_instance(self, instance: Instance) -> dict[str, Any]:
        return {"instance": instance}

    def decode_instance(self, message: Any) -> Instance:
        # A copy, since a Bob in this process may modify it.
        return msgspec.json.decode(msgspec.json.encode(message.instance))

    def pack_instances(self, instances: Sequence[Instance]) -> bytes:
        return msgspec.json.encode(instances)

    def unpack_instances(self, packed: bytes) -> list[Instance]:
        return msgspec.json.decode(packed, type=list)

    def evaluate_solution(self, instance: Instance, solution: object) -> tuple[Solution, Value]:
        solution = self.convert_answer(instance, solution)
        try:
            return solution, self.call_function("evaluate_solution", instance, solution)
        except _RejectedError as error:
            raise InvalidSolutionError(error.message) from None

    def solve_reference(self, instance: Instance) -> Solution:
        return self.call_function("solve_reference", instance)

    def solve_built_in(self, name: str, instance: Instance, strength: Any) -> Solution:
        return self.call_function("bobs", name, instance, strength)

    def convert_answer(self, instance: Instance, answer: object) -> Solution:
        if answer is None:
            raise InvalidSolutionError("solve returned None; is a `return` missing?")
        try:
            return to_json_value(answer)
        except ValueError as error:
            raise InvalidSolutionError(f"solve returned {error}") from None

    def render_contest(self, instance: Instance, bob: Solution, alice: Solution) -> str | None:
        if not self._has_function("render_contest"):
            return None
        return str(self.call_function("render_contest", instance, bob, alice))[:20_000]

    def format_task(self, instance: Instance) -> str:
        if self._has_function("format_task"):
            return " ".join(str(self.call_function("format_task", instance)).splitlines())
        return msgspec.json.encode(instance).decode()

    def parse_answer(self, instance: Instance, line: str) -> Solution:
        try:
            if self._has_function("parse_answer"):
                return self.call_function("parse_answer", line)
            return msgspec.json.decode(line)
        except _RejectedError as error:
            raise InvalidSolutionError(error.message) from None
        except (msgspec.DecodeError, RecursionError) as error:
            raise InvalidSolutionError(f"the answer is not a JSON value: {error}") from None

    def list_check_instances(self, seed: int) -> list[Instance]:
        size, instances = self._module.default_size, list(self._module.edge_cases)
        for divisor, count in (4, 5), (2, 10), (1, 15):
            for name in self.info.generator_names:
                generator = _Generator(self, name, -(-size // divisor))
                try:
                    drawn = [generator.draw(seed, index) for index in range(count)]
                    for instance in drawn if divisor > 1 else ():
                        self.evaluate_solution(instance, self.solve_reference(instance))
                    instances += drawn
                except ProblemError, InvalidSolutionError:
                    if divisor == 1:  # only the default size is known to have solutions
                        raise
        return instances

    def _has_function(self, function: str) -> bool:
        return function in self._module.functions


@cache
def _restore_problem(name: str, spec: str, fingerprint: str) -> ModuleProblem:
    """One object for each process of a study, so that its games share the workers."""
    return ModuleProblem(name, spec)
