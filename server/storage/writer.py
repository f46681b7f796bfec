"""Writes the record of games. A result is announced only after it has been written here."""

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from ...core.errors import MonotoneError
from ...core.game_options import DEFAULT_PROBLEM
from ...core.records import EndCode, Step, Summary
from ..engine.instance_sampler import Collection, Source
from ..engine.pool_risk import PoolRisks
from ..engine.referee import GameUpdate
from .item_bitmap import MIN_BITMAP_ITEMS, encode_bitmap
from .reader import DamagedGameError, GameReader

INTERRUPTED_REASON = "its play was interrupted"

_NEXT_REVISION = "(SELECT coalesce(max(revision), 0) + 1 FROM games)"
_INSERT_STEP = f"INSERT INTO steps VALUES (?, ?{', ?' * len(Step.__struct_fields__)})"
_encode = msgspec.json.Encoder().encode

type SessionKey = tuple[str, str]
"""A user, and the token of one of his lines."""


def _to_json(value: object) -> str | None:
    return None if value is None else _encode(value).decode()


def _encode_summary(summary: Summary) -> str | None:
    """The fields left out have their own columns or tables."""
    return _to_json(replace(summary, seed=None, risks=None, strength_stats=()))


def _encode_items(items: list[int] | None) -> str | bytes | None:
    return encode_bitmap(items) if items and len(items) >= MIN_BITMAP_ITEMS else _to_json(items)


def _encode_sacks(step: Step) -> tuple[object, object]:
    """Most contests are ties, in which one bitmap serves both sides."""
    sack, is_shared = _encode_items(step.solution), step.solution == step.alice_solution
    return sack, sack if is_shared else _encode_items(step.alice_solution)


def _encode_solutions(step: Step) -> tuple[object, object]:
    return _to_json(step.solution), _to_json(step.alice_solution)


def _encode_step(
    game: int, turn: int, step: Step, encode: Callable[[Step], tuple[object, object]]
) -> tuple[object, ...]:
    return (
        game, turn, step.kind, step.contest, step.strength, step.outcome, step.value,
        step.alice_value, *encode(step), step.forfeit,
        step.instance_index, step.forfeit_code, _to_json(step.member_values), step.rendering,
    )  # fmt: skip


class StoredGame(NamedTuple):
    summary: Summary
    """With its seed."""
    max_batch_size: int


class GameWriter(GameReader):
    def __init__(self, path: str | Path) -> None:
        super().__init__(path, writing=True)
        [(self._page_size,)] = self._select_rows("PRAGMA page_size")
        self._size_bytes = 0
        self._update_size()
        self._abandon_orphaned_games()

    def get_size(self) -> int:
        """The record's bytes at this writer's last write. It does no I/O."""
        return self._size_bytes

    @contextmanager
    def acquire_server_lock(self) -> Iterator[None]:
        """Excludes other servers, which would resume the same games."""
        path = self._database.path
        # Not a lock on the record itself: closing that would drop SQLite's own locks.
        with Path(f"{path.resolve()}.lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise MonotoneError(f"another server is using {path}; stop it first") from None
            yield

    def add_game(
        self, game: Summary, source: Source, max_batch_size: int, key: SessionKey | None = None
    ) -> Summary:
        """Gives a new game its number. `key` is None for a game played in this process."""
        user, token = key or (str(os.getpid()), None)
        digest = source.digest if isinstance(source, Collection) else None
        with self._database.open_transaction(writing=True) as connection:
            is_stored = self._select_rows("SELECT 1 FROM collections WHERE digest = ?", digest)
            if isinstance(source, Collection) and not is_stored:
                connection.execute(
                    "INSERT INTO collections VALUES (?, ?)", (digest, source.pack_instances())
                )
            [(number,)] = self._select_rows("SELECT coalesce(max(game), 0) + 1 FROM games")
            game = replace(game, game=number)
            columns = game.seed, digest, game.tournament, user, token, max_batch_size
            connection.execute(
                f"INSERT INTO games VALUES (?, {_NEXT_REVISION}, 0, ?, ?, NULL, ?, ?, ?, ?, ?)",
                (number, _encode_summary(game), *columns),
            )
            self._update_size()
        return game

    def write_update(self, update: GameUpdate) -> int:
        """Returns the bytes by which the record grew."""
        summary, game = update.summary, update.summary.game
        encode = _encode_sacks if summary.problem == DEFAULT_PROBLEM else _encode_solutions
        steps = [
            _encode_step(game, turn, step, encode)
            for turn, step in enumerate(update.steps, update.first_turn)
        ]
        strengths = {step.strength for step in update.steps}
        changed_stats = summary.strength_stats[-len(strengths) :] if strengths else ()
        with self._database.open_transaction(writing=True) as connection:
            connection.executemany(_INSERT_STEP, steps)
            connection.executemany(
                "INSERT INTO marks SELECT :game, coalesce(max(number) + 1, 0), :event"
                " FROM marks WHERE game = :game",
                [{"game": game, "event": _to_json(event)} for event in update.events],
            )
            connection.executemany(
                "INSERT OR IGNORE INTO instances VALUES (?, ?, ?)",
                [
                    (game, number, _encode(instance))
                    for number, instance in update.instances.items()
                ],
            )
            connection.executemany(
                "REPLACE INTO strengths VALUES (?, ?, ?)",
                [(game, stats.strength, _to_json(stats)) for stats in changed_stats],
            )
            connection.execute(
                f"UPDATE games SET revision = {_NEXT_REVISION}, over = ?, summary = ?"
                " WHERE game = ?",
                (summary.verdict is not None, _encode_summary(summary), game),
            )
            return self._update_size()

    def write_pool_risks(self, game: int, pool_risks: PoolRisks) -> None:
        with self._database.open_transaction(writing=True) as connection:
            connection.execute(
                "REPLACE INTO urns VALUES (?, ?)",
                (game, _to_json(pool_risks.min_winning_strengths)),
            )
            connection.execute(
                f"UPDATE games SET revision = {_NEXT_REVISION}, risks = ? WHERE game = ?",
                (_to_json(pool_risks.risks), game),
            )

    def find_game(self, key: SessionKey) -> StoredGame | None:
        query = "SELECT game, seed, hand FROM games WHERE user = ? AND line = ?"
        for game, seed, max_batch_size in self._select_rows(query, *key):
            return StoredGame(replace(self.read_summary(game), seed=seed), max_batch_size)
        return None

    def list_unfinished_sessions(self) -> list[SessionKey]:
        return self._select_rows("SELECT user, line FROM games WHERE NOT over AND line IS NOT NULL")

    def count_attempts(self, tournament: str, user: str) -> int:
        query = "SELECT count(*) FROM games WHERE user = ? AND tournament = ?"
        return int(self._select_rows(query, user, tournament)[0][0])

    def is_closed(self, tournament: str) -> bool:
        return bool(
            self._select_rows("SELECT 1 FROM closed_tournaments WHERE name = ?", tournament)
        )

    def close_tournament(self, tournament: str) -> None:
        """Abandons its unfinished games, and lets watchers see every seed and instance."""
        with self._database.open_transaction(writing=True) as connection:
            connection.execute("REPLACE INTO closed_tournaments VALUES (?)", [tournament])
            for (game,) in self._select_rows(
                "SELECT game FROM games WHERE tournament = ?", tournament
            ):
                self._abandon_game(game, "closed", "the tournament was closed")

    def _update_size(self) -> int:
        [(page_count,)] = self._select_rows("PRAGMA page_count")
        old_size, self._size_bytes = self._size_bytes, page_count * self._page_size
        return int(self._size_bytes - old_size)

    def _abandon_orphaned_games(self) -> None:
        # Nothing can resume a local game. One that is alive on another machine overwrites this.
        query = "SELECT game, user FROM games WHERE NOT over AND line IS NULL"
        for game, pid in self._select_rows(query):
            try:
                os.kill(int(pid), 0)
            except ProcessLookupError, PermissionError:
                self._abandon_game(game, "interrupted", INTERRUPTED_REASON)

    def _abandon_game(self, game: int, code: EndCode, reason: str) -> None:
        """A finished game only gets a new revision."""
        with self._database.open_transaction(writing=True), suppress(DamagedGameError):
            summary = self.read_summary(game)
            if summary.verdict is None:
                summary = replace(summary, verdict="abandoned", end_code=code, reason=reason)
            self.write_update(GameUpdate(summary, 0, [], [], {}))
