"""Reads the record of games. A summary has its seed only once the seed is no secret."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import msgspec
from msgspec.structs import replace

from ...core.errors import InputError
from ...core.game_history import GameHistory
from ...core.problems.base import Instance, Problem
from ...core.problems.loader import get_problem_codec
from ...core.records import EventPage, GameEvent, GamesPage, Step, StrengthStats, Summary
from ..engine.instance_sampler import Collection, InstanceSampler, Source
from ..engine.referee import get_instance_number
from .database import Database
from .item_bitmap import decode_bitmap

_GAMES_PER_PAGE = 250
_ROWS_PER_PAGE = 2000
_IS_SECRET = "tournament IS NOT NULL AND tournament NOT IN (SELECT name FROM closed_tournaments)"
_SELECT_SUMMARIES = f"""
    SELECT game, revision, summary, iif(over AND NOT ({_IS_SECRET}), seed, NULL), risks,
        (SELECT group_concat(stats) FROM strengths WHERE strengths.game = games.game)
    FROM games"""
_SELECT_STEPS = f"SELECT {', '.join(Step.__struct_encode_fields__)} FROM steps"
_ENCODED_FIELDS = "solution", "alice_solution", "member_values"


class DamagedGameError(InputError):
    """A stored value of one game cannot be decoded. The other games are unaffected."""


def _raise_error(error: DamagedGameError) -> None:
    raise error


class GameReader:
    def __init__(self, path: str | Path, *, writing: bool = False) -> None:
        self._database = Database(Path(path), writing=writing)
        self._get_collection = lru_cache(maxsize=4)(self._read_collection)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()

    def read_summaries(
        self, on_damaged: Callable[[DamagedGameError], None] = _raise_error
    ) -> Iterator[Summary]:
        """Every game, oldest first."""
        last_game = 0
        query = f"{_SELECT_SUMMARIES} WHERE game > ? ORDER BY game LIMIT {_GAMES_PER_PAGE}"
        while rows := self._select_rows(query, last_game):
            yield from self._decode_summaries(rows, on_damaged)
            last_game = rows[-1][0]

    def read_summary(self, game: int) -> Summary:
        for summary in self._decode_summaries(
            self._select_rows(f"{_SELECT_SUMMARIES} WHERE game = ?", game), _raise_error
        ):
            return summary
        raise InputError(f"there is no game {game}; `monotone history` lists them")

    def read_games_page(self, since: int) -> GamesPage:
        query = f"{_SELECT_SUMMARIES} WHERE revision > ? ORDER BY revision LIMIT {_GAMES_PER_PAGE}"
        rows = self._select_rows(query, since)
        [(record_id,)] = self._select_rows("SELECT id FROM record")
        games = list(self._decode_summaries(rows, on_damaged=lambda error: None))
        return GamesPage(
            record_id, rows[-1][1] if rows else since, games, len(rows) == _GAMES_PER_PAGE
        )

    def read_steps(self, game: int) -> Iterator[Step]:
        """The transcript."""
        turn = 0
        query = f"{_SELECT_STEPS} WHERE game = ? AND turn >= ? ORDER BY turn LIMIT {_ROWS_PER_PAGE}"
        while rows := self._select_rows(query, game, turn):
            yield from (self._decode_step(game, row) for row in rows)
            turn += len(rows)

    def read_plays(self, game: int, contest: int) -> list[Step]:
        condition = "game = ? AND contest = ? AND outcome IS NOT NULL"
        query = f"{_SELECT_STEPS} INDEXED BY plays WHERE {condition} ORDER BY turn"
        return [self._decode_step(game, row) for row in self._select_rows(query, game, contest)]

    def read_event_page(self, game: int, after: int) -> EventPage:
        query = "SELECT mark FROM marks WHERE game = ? AND number >= ? ORDER BY number LIMIT ?"
        with self._database.open_transaction():
            summary = self.read_summary(game)
            rows = self._select_rows(query, game, after, _ROWS_PER_PAGE)
        events = [self._decode_json(game, text, GameEvent) for (text,) in rows]
        return EventPage(summary, events, len(rows) == _ROWS_PER_PAGE)

    def read_history(self, game: int) -> GameHistory:
        history = GameHistory(self.read_summary(game))
        while True:
            history.add_page(page := self.read_event_page(game, len(history.events)))
            if not page.more:
                return history

    def has_secret_instances(self, game: int) -> bool:
        """Whether the game belongs to a tournament that is still open."""
        return bool(self._select_rows(f"SELECT 1 FROM games WHERE game = ? AND {_IS_SECRET}", game))

    def read_instance(self, game: Summary, first_play: Step) -> Instance:
        """Runs no code of a user's problem."""
        problem = get_problem_codec(game.problem)
        if problem.is_isolated and not game.from_file:
            query = "SELECT instance FROM instances WHERE game = ? AND number = ?"
            [(text,)] = self._select_rows(query, game.game, get_instance_number(first_play))
            return self._decode_json(game.game, text, Any)
        [(seed,)] = self._select_rows("SELECT seed FROM games WHERE game = ?", game.game)
        sampler = InstanceSampler(self.read_source(game, problem), replace(game, seed=seed))
        if first_play.instance_index is not None:
            return sampler.get_member(first_play.instance_index)
        return sampler.get_instance(first_play.contest, first_play.strength)

    def read_source(self, game: Summary, problem: Problem) -> Source:
        if not game.from_file:
            return problem.parse_generator(game.instances)
        [(digest,)] = self._select_rows("SELECT collection FROM games WHERE game = ?", game.game)
        return self._get_collection(game.problem, game.instances, digest)

    def read_min_winning_strengths(self, game: int) -> list[int] | None:
        rows = self._select_rows("SELECT white_from FROM urns WHERE game = ?", game)
        return self._decode_json(game, rows[0][0], list[int]) if rows else None

    def count_draws(self, game: int, m: int) -> list[tuple[int, int, int]]:
        """For each instance drawn in the first m contests: its index, count and last contest."""
        return self._select_rows(
            "SELECT place, count(*), max(contest) FROM steps"
            " WHERE game = ? AND contest <= ? AND kind = 'contest' GROUP BY place",
            game,
            m,
        )

    def _select_rows(self, query: str, *parameters: object) -> list[Any]:
        try:
            with self._database.open_transaction() as connection:
                return connection.execute(query, parameters).fetchall()
        except OverflowError:
            return []  # no row has a number beyond 64 bits

    def _decode_json(self, game: int, text: str | bytes, kind: Any) -> Any:
        try:
            return msgspec.json.decode(text, type=kind)
        except (msgspec.DecodeError, TypeError, UnicodeError) as error:
            message = f"game {game} in {self._database.path} is damaged: {error}"
            raise DamagedGameError(message) from None

    def _decode_summaries(
        self, rows: list[Any], on_damaged: Callable[[DamagedGameError], None]
    ) -> Iterator[Summary]:
        for game, _, text, seed, risks, stats in rows:
            try:
                summary = self._decode_json(game, text, Summary)
                risks = self._decode_json(game, risks or "null", tuple[float, ...] | None)
                stats = self._decode_json(game, f"[{stats or ''}]", tuple[StrengthStats, ...])
            except DamagedGameError as error:
                on_damaged(error)
            else:
                yield replace(summary, seed=seed, risks=risks, strength_stats=stats)

    def _decode_step(self, game: int, row: Any) -> Step:
        step = Step(*row)
        values = {
            name: decode_bitmap(data)
            if isinstance(data, bytes)
            else self._decode_json(game, data, Any)
            for name in _ENCODED_FIELDS
            if (data := getattr(step, name)) is not None
        }
        return replace(step, **values)

    def _read_collection(self, problem_name: str, name: str, digest: str) -> Collection:
        [(packed,)] = self._select_rows(
            "SELECT instances FROM collections WHERE digest = ?", digest
        )
        problem = get_problem_codec(problem_name)
        return Collection(problem, name, problem.unpack_instances(packed), allow_duplicates=True)
