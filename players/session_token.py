"""Lets a Bob who was killed return to his game when the same command runs again."""

import fcntl
import hashlib
import itertools
import os
from collections.abc import Iterator
from typing import Any, Self

import msgspec

from ..core.data_paths import get_data_directory
from ..core.protocol.messages import Answers, Task, TaskBatch, encode, is_forfeit
from ..core.transport.session_channel import generate_token

_MAX_LOG_BYTES = 256 << 20
_decode_entry = msgspec.json.Decoder(tuple[list[Task], list[Any]]).decode


class SessionTokenFile:
    """A file whose name holds a line's token. It is locked while a Bob plays on that line, so an
    unlocked one was left by a Bob who died, and copies that run at once each get their own.

    It logs his answers at his current strength. Those are his evidence, so a returning Bob who
    repeats them is entitled to it, whatever data or libraries he depends on.
    """

    def __init__(self, identity: bytes) -> None:
        directory = get_data_directory() / "tickets"
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        name = hashlib.sha256(identity).hexdigest()[:24]
        existing = sorted(directory.glob(f"{name}-*"))
        new = (directory / f"{name}-{generate_token()}" for _ in itertools.count())
        for self._path in itertools.chain(existing, new):
            self.is_resumed = self._path in existing
            flags = os.O_RDWR | os.O_APPEND | (0 if self.is_resumed else os.O_CREAT)
            try:
                self._file = os.fdopen(os.open(self._path, flags, 0o600), "r+b")
            except FileNotFoundError:
                continue
            try:
                fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if self._path.exists():  # its owner may have finished just now
                    break
            except BlockingIOError:
                pass
            self._file.close()
        self.token = self._path.name.partition("-")[2]
        self._strength: int | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def delete_files(self) -> None:
        self._path.unlink(missing_ok=True)

    def log_answers(self, batch: TaskBatch, reply: Answers) -> None:
        """Call it before the reply is sent."""
        first_task, answers = batch.tasks[0], reply.sacks or reply.solutions or []
        if first_task.kind in ("contest", "replay"):
            if self._strength is not None and first_task.strength > self._strength:
                self._file.seek(self._file.truncate(0))
            self._strength = first_task.strength
        if self._file.tell() > _MAX_LOG_BYTES:
            self.delete_files()  # he could not prove his identity, so he would start a new game
            return
        self._file.write(b"\n" + encode((batch.tasks[: len(answers)], answers)))
        self._file.flush()

    def read_plays(self) -> Iterator[tuple[Task, Any]]:
        """The logged tasks and answers, except forfeits, which are no evidence in his favour."""
        for line in self._file:
            try:
                tasks, answers = _decode_entry(line)
            except msgspec.DecodeError:
                continue  # truncated by the kill, so the reply was never sent
            yield from (
                play for play in zip(tasks, answers, strict=True) if not is_forfeit(play[1])
            )
