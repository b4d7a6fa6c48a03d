"""The event log, its index of games, and its pictures."""

import json
import sqlite3
import time
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from ..broadcast.archive import DatedRecord, Digest, Indexed, Logged, after_event
from ..game.errors import BoardcastError
from ..game.events import Event, Update
from .database import Database

_EVENT: TypeAdapter[Event] = TypeAdapter(Event)
_ALL = 2**62
_UNCHECKED = """AND json_extract(digest, '$.plies') AND NOT json_extract(digest, '$.signed')
    AND (json_extract(digest, '$.doubts') OR json_extract(digest, '$.status') != 'finished')"""


@dataclass(frozen=True)
class Bookmark:
    """How far a board has played a file."""

    footage: str
    """The file's fingerprint."""
    time: float = 0.0
    ended: bool = False


class Store:
    """Owns a data folder until it is closed. Any thread may call it; every failure is a BoardcastError."""

    def __init__(self, folder: Path) -> None:
        self.database = Database(folder)
        self._select = self.database.select
        self._latest: dict[int, DatedRecord] = {}
        """The game that each board last wrote to, so that a move does not cost a reading of its whole game."""
        with ExitStack() as undo:
            undo.callback(self.close)
            self._complete_index()
            undo.pop_all()

    def close(self) -> None:
        self.database.close()

    def append(self, board: int, first: int, update: Update, bookmark: Bookmark | None = None) -> list[Logged]:
        """Stores events numbered from `first`, with their pictures, all or none. Returns those that were no repeats."""
        with self.database.transaction() as db:
            now, logged, games = time.time(), list[Logged](), dict[int, Logged]()
            for seq, event in self._new_events(db, board, first, update.events):
                before = games[event.game].after if event.game in games else self._standing(board, event.game)
                entry = Logged(board, seq, now, event, before and before.record, after_event(before, event, now))
                logged.append(entry)
                games[event.game] = entry
                row = (board, seq, event.game, now, event.model_dump_json())
                db.execute("INSERT INTO events VALUES (?, ?, ?, ?, ?)", row)
            for game, entry in games.items():
                record, started = entry.after.record, entry.after.started
                row = (board, game, entry.seq, started, now, record.aside, Digest.of(record).model_dump_json())
                db.execute("INSERT OR REPLACE INTO games VALUES (?, ?, ?, ?, ?, ?, ?)", row)
            pictures = [(board, key, jpeg, now) for key, jpeg in update.pictures.items()]
            db.executemany("INSERT OR IGNORE INTO pictures VALUES (?, ?, ?, ?)", pictures)
            if bookmark:
                row = (board, bookmark.footage, bookmark.time, bookmark.ended)
                db.execute("INSERT OR REPLACE INTO bookmarks VALUES (?, ?, ?, ?)", row)
        if logged:
            self._latest[board] = logged[-1].after
        return logged

    def boards(self) -> list[int]:
        return [board for (board,) in self._select("SELECT DISTINCT board FROM games ORDER BY board")]

    def last_seq(self, board: int) -> int:
        return self._highest("SELECT MAX(seq) FROM events WHERE board = ?", board)

    def last_game(self, board: int) -> int:
        return self._highest("SELECT MAX(game) FROM games WHERE board = ?", board)

    def main_game(self, board: int) -> int:
        return self._highest("SELECT MAX(game) FROM games WHERE board = ? AND NOT aside", board)

    def game_on_the_board(self, board: int) -> int:
        """The main game, or one aside from it, whichever last had its pieces moved."""
        query = """SELECT game FROM events WHERE board = ? AND game >= ?
            AND json_extract(body, '$.type') IN ('game', 'move', 'revision') ORDER BY seq DESC LIMIT 1"""
        return self._highest(query, board, self.main_game(board))

    def game(self, board: int, game: int, through: int = _ALL) -> DatedRecord | None:
        log = self._log(board, game, through) if 0 < game < _ALL else []
        return log[-1].after if log else None

    def recent(self, board: int, since: float) -> list[Logged]:
        through = self.last_seq(board)  # So that all the games are read as of one moment.
        games = self._select("SELECT game FROM games WHERE board = ? AND updated > ?", board, since)
        return sorted((entry for (game,) in games for entry in self._log(board, game, through)), key=lambda e: e.seq)

    def index(self, start: float, end: float, *, unchecked: bool = False) -> list[Indexed]:
        return self._index(f"started >= ? AND started < ? AND NOT aside {_UNCHECKED * unchecked}", start, end)

    def indexed(self, games: Iterable[tuple[int, int]]) -> list[Indexed]:
        keys = "SELECT json_extract(value, '$[0]'), json_extract(value, '$[1]') FROM json_each(?)"
        return self._index(f"(board, game) IN ({keys})", json.dumps(list(games)))

    def start_positions(self, board: int) -> set[str]:
        query = "SELECT json_extract(body, '$.start_fen') FROM events WHERE board = ? AND body LIKE '%start_fen%'"
        return {fen for (fen,) in self._select(query, board)}

    def bookmark(self, board: int, footage: str) -> Bookmark | None:
        rows = self._select("SELECT time, ended FROM bookmarks WHERE board = ? AND footage = ?", board, footage)
        return Bookmark(footage, rows[0][0], bool(rows[0][1])) if rows else None

    def picture(self, board: int, key: str) -> bytes | None:
        rows = self._select("SELECT jpeg FROM pictures WHERE board = ? AND key = ?", board, key)
        return rows[0][0] if rows else None

    def games_with_picture(self, board: int, key: str) -> list[int]:
        query = "SELECT DISTINCT game FROM events WHERE board = ? AND instr(body, ?)"
        return [game for (game,) in self._select(query, board, f'"picture":"{key}"')]

    def drop_pictures(self, games: Iterable[tuple[int, int]]) -> None:
        query = """DELETE FROM pictures WHERE board = ?1 AND key IN (SELECT part.value
            FROM events, json_tree(events.body) AS part WHERE board = ?1 AND game = ?2 AND part.key = 'picture')"""
        with self.database.transaction() as db:
            db.executemany(query, games)
        self.database.scrub()

    def expire_pictures(self, start: float, end: float) -> None:
        with self.database.transaction() as db:
            gone = db.execute("DELETE FROM pictures WHERE stored_at >= ? AND stored_at < ?", (start, end)).rowcount
        if gone:
            self.database.scrub()

    def _index(self, condition: str, *values: float | str) -> list[Indexed]:
        query = f"""SELECT board, game, seq, started, digest FROM games
            WHERE digest IS NOT NULL AND {condition} ORDER BY started DESC, board"""
        return [
            Indexed(board, game, seq, started, Digest.model_validate_json(digest))
            for board, game, seq, started, digest in self._select(query, *values)
        ]

    def _new_events(
        self, db: sqlite3.Connection, board: int, first: int, events: list[Event]
    ) -> list[tuple[int, Event]]:
        last = db.execute("SELECT COALESCE(MAX(seq), 0) FROM events WHERE board = ?", (board,)).fetchone()[0]
        if first > last + 1:
            raise BoardcastError(f"{self.database.path}: event {first} of board {board} came before event {last + 1}")
        numbered, repeats = list(enumerate(events, first)), last + 1 - first
        for seq, event in numbered[:repeats]:
            (body,) = db.execute("SELECT body FROM events WHERE board = ? AND seq = ?", (board, seq)).fetchone()
            if _EVENT.validate_json(body) != event:
                raise BoardcastError(f"{self.database.path}: board {board} already has a different event {seq}")
        return numbered[repeats:]

    def _standing(self, board: int, game: int) -> DatedRecord | None:
        latest = self._latest.get(board)
        return latest if latest and latest.record.game == game else self.game(board, game)

    def _log(self, board: int, game: int, through: int) -> list[Logged]:
        query = "SELECT seq, stored_at, body FROM events WHERE board = ? AND game = ? AND seq <= ? ORDER BY seq"
        log, before = list[Logged](), None
        try:
            for seq, at, body in self._select(query, board, game, through):
                after = after_event(before, event := _EVENT.validate_json(body), at)
                log.append(Logged(board, seq, at, event, before and before.record, after))
                before = after
        except (ValueError, IndexError) as error:
            raise BoardcastError(f"{self.database.path}: game {game} of board {board} is damaged") from error
        return log

    def _highest(self, query: str, *values: float) -> int:
        rows = self._select(query, *values)
        return (rows[0][0] or 0) if rows else 0

    def _complete_index(self) -> None:
        """A migration leaves digests to be made. A damaged game stays without one, and out of lists."""
        with self.database.transaction() as db:
            for board, game in self._select("SELECT board, game FROM games WHERE digest IS NULL"):
                with suppress(BoardcastError):
                    if dated := self.game(board, game):
                        row = (Digest.of(dated.record).model_dump_json(), board, game)
                        db.execute("UPDATE games SET digest = ? WHERE board = ? AND game = ?", row)
