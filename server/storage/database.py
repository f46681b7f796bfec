"""The SQLite file: its format, its transactions and its errors."""

import os
import secrets
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.resources import files
from pathlib import Path

from ...core.data_paths import get_default_database_path
from ...core.errors import InputError, MonotoneError
from . import migrations

FORMAT = 2
_APPLICATION_ID = int.from_bytes(b"MnGm")


class RecordError(MonotoneError):
    """The record cannot be read or written. Its contents are intact."""


def _open_connection(uri: str) -> sqlite3.Connection:
    return sqlite3.connect(uri, timeout=30, isolation_level=None, check_same_thread=False, uri=True)


class Database:
    """One connection, which any thread may use."""

    def __init__(self, path: Path, *, writing: bool) -> None:
        self.path = path
        self._lock = threading.RLock()
        if path.is_dir():
            raise InputError(f"{path} is a directory, not a record of games")
        if not path.exists():
            if not writing:
                raise InputError(f"there is no record of games at {path}")
            try:
                if path == get_default_database_path():
                    path.parent.mkdir(parents=True, exist_ok=True)
                path.touch(0o600)  # it holds secret seeds
            except OSError as error:
                raise InputError(f"cannot create {path}: {error.strerror}") from None
        with self._translate_errors():
            self._connection = _open_connection(self._build_uri(writing))
            try:
                self._prepare_format(writing)
            except BaseException:
                self._connection.close()
                raise

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    @contextmanager
    def open_transaction(self, *, writing: bool = False) -> Iterator[sqlite3.Connection]:
        """A nested transaction is part of the outer one."""
        with self._lock, self._translate_errors():
            if self._connection.in_transaction:
                yield self._connection
                return
            self._connection.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
            with self._connection:
                yield self._connection

    def _build_uri(self, writing: bool) -> str:
        path = self.path.resolve()
        # Reading creates files beside the record, unless SQLite is told that it is immutable.
        immutable = not (writing or os.access(path.parent, os.W_OK) or Path(f"{path}-wal").exists())
        return f"{path.as_uri()}?{'immutable=1' if immutable else 'mode=rw'}"

    def _read_format(self, may_be_empty: bool) -> int:
        application_id, version, table_count = self._connection.execute(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        is_empty = (application_id, version, table_count) == (0, 0, 0)
        if application_id != _APPLICATION_ID and not (is_empty and may_be_empty):
            raise InputError(f"{self.path} is not a record of games; it was left as it is")
        if version > FORMAT:
            raise InputError(
                f"{self.path} has format {version}, from a newer monotone-games; "
                f"this one reads format {FORMAT}, so upgrade it"
            )
        return int(version)

    def _prepare_format(self, writing: bool) -> None:
        if self._read_format(writing) < FORMAT:
            if not writing:  # a reader changes no file, so it migrates a temporary copy
                with closing(self._connection) as original:
                    self._connection = _open_connection("")
                    original.backup(self._connection)
            self._run_migrations()
        if writing:
            # A commit survives any crash of ours. Only a power cut can lose the last few.
            self._connection.execute("PRAGMA journal_mode = WAL")
            self._connection.execute("PRAGMA synchronous = NORMAL")

    def _run_migrations(self) -> None:
        with self.open_transaction(writing=True) as connection:
            version = self._read_format(True)  # another process may have migrated it meanwhile
            for target in range(version + 1, FORMAT + 1):
                for statement in (files(migrations) / f"{target}.sql").read_text().split(";"):
                    connection.execute(statement)
            if version == 0:
                connection.execute("INSERT INTO record VALUES (?)", [secrets.token_hex(8)])
            connection.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
            connection.execute(f"PRAGMA user_version = {FORMAT}")

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code == sqlite3.SQLITE_NOTADB:
                message = f"{self.path} is not a record of games; it was left as it is"
                raise InputError(message) from None
            if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
                raise RecordError(
                    f"cannot write {self.path}: the disk is full or failing ({error}). "
                    "Every announced contest is stored; free some space and start again"
                ) from None
            raise RecordError(f"cannot use {self.path}: {error}") from None
