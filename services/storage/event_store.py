"""The append-only event log, with its index of games and its pictures."""

import json
import sqlite3
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from ...broadcast.schemas.documents import UPLOAD_BOARD
from ...broadcast.schemas.stored_game import DatedRecord, GamePlace, IndexQuery, IndexRow, LogEntry, RecordSummary
from ...game.errors import BoardcastError
from ...game.events import Event, Update
from .database import Database
from .log_clock import resume_log_clock
from .paging import IS_LISTED_GAME, page_clauses
from .schema import UNCHECKED, UNSIGNED_UPLOAD

_EVENT_ADAPTER: TypeAdapter[Event] = TypeAdapter(Event)
_NO_LIMIT = 2**62
_LATEST_FIRST = "ORDER BY started DESC, board"
_CACHED_GAMES = 2
"""For each board: its main game, and one that is played aside or is being corrected."""


@dataclass(frozen=True)
class Bookmark:
    """How far a board has got with a source of frames."""

    source_id: str
    """A file's fingerprint, or a name for one run of a live camera."""
    time: float = 0.0
    ended: bool = False
    checkpoint: str | None = None
    """The tracker's checkpoint, as JSON. Only a board's latest is kept, and `EventStore.checkpoint` returns it."""


@dataclass(frozen=True)
class BoardUpdate:
    """One board's new events and pictures, numbered for the log."""

    board: int
    first_seq: int
    """The sequence number of the first event."""
    update: Update
    bookmark: Bookmark | None = None


class EventStore:
    """The event log of a data folder, which it locks until `close`.

    Any thread may call it. Every failure is a BoardcastError.
    """

    def __init__(self, folder: Path) -> None:
        self.database = Database(folder)
        self._select = self.database.select
        self._cache: dict[int, dict[int, DatedRecord]] = {}
        """The games that each board last wrote to, so that storing a move need not read its whole game."""

        with ExitStack() as on_error:
            on_error.callback(self.close)
            self.clock = resume_log_clock(self.database)
            self._fill_missing_digests()
            on_error.pop_all()

    def close(self) -> None:
        self.database.close()

    def append(self, board: int, first_seq: int, update: Update, bookmark: Bookmark | None = None) -> list[LogEntry]:
        """Store one board's update, as `append_all` does."""
        return self.append_all([BoardUpdate(board, first_seq, update, bookmark)])

    def append_all(self, updates: Iterable[BoardUpdate]) -> list[LogEntry]:
        """Store updates in one transaction, all or none. Returns the events that were not stored already."""
        stored: list[LogEntry] = []
        latest: dict[tuple[int, int], LogEntry] = {}
        with self.database.transaction() as db:
            now = self.clock()
            for update in updates:
                board = update.board
                for seq, event in self._new_events(db, update):
                    key = (board, event.game)
                    before = latest[key].after if key in latest else self._current_game(*key)
                    latest[key] = LogEntry.following(before, board, seq, now, event)
                    stored.append(latest[key])
                    row = (board, seq, event.game, now, event.model_dump_json())
                    db.execute("INSERT INTO events VALUES (?, ?, ?, ?, ?)", row)

                pictures = [(board, key, jpeg, now) for key, jpeg in update.update.pictures.items()]
                db.executemany("INSERT OR IGNORE INTO pictures VALUES (?, ?, ?, ?)", pictures)
                if update.bookmark is not None:
                    _write_bookmark(db, board, update.bookmark)

            for key, logged in latest.items():
                record = logged.after.record
                digest = RecordSummary.of(record).model_dump_json()
                row = (*key, logged.seq, logged.after.started, now, record.aside, digest, record.sort_key)
                db.execute("INSERT OR REPLACE INTO games VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)

        for (board, game), logged in latest.items():
            self._cache_game(board, game, logged.after)
        return stored

    def boards(self) -> list[int]:
        return [board for (board,) in self._select("SELECT DISTINCT board FROM games ORDER BY board")]

    def last_seq(self, board: int) -> int:
        return self._select_number("SELECT MAX(seq) FROM events WHERE board = ?", board)

    def last_game(self, board: int) -> int:
        return self._select_number("SELECT MAX(game) FROM games WHERE board = ?", board)

    def main_game(self, board: int) -> int:
        query = "SELECT MAX(game) FROM games WHERE board = ? AND NOT aside AND sort_key IS NULL"
        return self._select_number(query, board)

    def order_of_play(self, board: int) -> list[GamePlace]:
        query = """SELECT game, COALESCE(sort_key, game), aside FROM games
            WHERE board = ? AND (NOT aside OR json_extract(digest, '$.plies')) ORDER BY 2, 1"""
        return [GamePlace(game, sort_key, bool(aside)) for game, sort_key, aside in self._select(query, board)]

    def game_on_the_board(self, board: int) -> int:
        """The number of the main game, or of a later game aside, whichever last had its pieces moved."""
        query = """SELECT game FROM events WHERE board = ?1 AND game >= ?2
            AND game NOT IN (SELECT game FROM games WHERE board = ?1 AND sort_key IS NOT NULL)
            AND json_extract(body, '$.type') IN ('game', 'move', 'revision') ORDER BY seq DESC LIMIT 1"""
        return self._select_number(query, board, self.main_game(board))

    def game(self, board: int, game: int, through: int = _NO_LIMIT) -> DatedRecord | None:
        """A game as it stood after the event numbered `through`. None if there is no such game."""
        if not 0 < game < _NO_LIMIT:
            return None

        events = self._game_events(board, game, through)
        return events[-1].after if events else None

    def recent(self, board: int, since: float) -> list[LogEntry]:
        """All events of the board's games that have changed since a time, in order."""
        through = self.last_seq(board)  # So that all the games are read as of one moment.
        events: list[LogEntry] = []
        for (game,) in self._select("SELECT game FROM games WHERE board = ? AND updated > ?", board, since):
            events += self._game_events(board, game, through)
        return sorted(events, key=lambda logged: logged.seq)

    def index(self, start: float, end: float, *, unchecked: bool = False, limit: int | None = None) -> list[IndexRow]:
        """The main games that started in a span of time, latest first."""
        condition = "started >= ? AND started < ? AND NOT aside"
        if unchecked:
            condition += f" AND board != {UPLOAD_BOARD} AND {UNCHECKED}"
        return self._select_games(f"{condition} {_LATEST_FIRST} LIMIT ?", start, end, -1 if limit is None else limit)

    def unsigned_uploads(self, limit: int) -> list[IndexRow]:
        return self._select_games(f"{UNSIGNED_UPLOAD} ORDER BY started DESC LIMIT ?", limit)

    def page(self, page: IndexQuery) -> list[IndexRow]:
        clauses, values = page_clauses(page)
        return self._select_games(f"NOT aside AND {clauses}", *values)

    def indexed(self, games: Iterable[tuple[int, int]]) -> list[IndexRow]:
        """The index entries of these boards and game numbers, latest first."""
        return self._select_games(f"{IS_LISTED_GAME} {_LATEST_FIRST}", json.dumps(list(games)))

    def start_positions(self, board: int) -> set[str]:
        """Every FEN that a game on the board has started from."""
        query = "SELECT json_extract(body, '$.start_fen') FROM events WHERE board = ? AND body LIKE '%start_fen%'"
        return {fen for (fen,) in self._select(query, board)}

    def bookmark(self, board: int, source_id: str) -> Bookmark | None:
        rows = self._select("SELECT time, ended FROM bookmarks WHERE board = ? AND footage = ?", board, source_id)
        if not rows:
            return None

        time, ended = rows[0]
        return Bookmark(source_id, time, bool(ended))

    def checkpoint(self, board: int) -> tuple[str, str] | None:
        """The id of the source that the board's latest tracker checkpoint was made on, and its JSON."""
        rows = self._select("SELECT footage, body FROM notes WHERE board = ?", board)
        return rows[0] if rows else None

    def picture(self, board: int, key: str) -> bytes | None:
        rows = self._select("SELECT jpeg FROM pictures WHERE board = ? AND key = ?", board, key)
        return rows[0][0] if rows else None

    def games_with_picture(self, board: int, key: str) -> list[int]:
        query = "SELECT DISTINCT game FROM events WHERE board = ? AND instr(body, ?)"
        return [game for (game,) in self._select(query, board, f'"picture":"{key}"')]

    def drop_pictures(self, games: Iterable[tuple[int, int]]) -> None:
        """Erase the pictures of these boards and game numbers from the disk."""
        query = """DELETE FROM pictures WHERE board = ?1 AND key IN (SELECT part.value
            FROM events, json_tree(events.body) AS part WHERE board = ?1 AND game = ?2 AND part.key = 'picture')"""
        with self.database.transaction() as db:
            db.executemany(query, games)
        self.database.scrub()

    def expire_pictures(self, start: float, end: float) -> None:
        """Erase the pictures that were stored in a span of time from the disk."""
        with self.database.transaction() as db:
            deleted = db.execute("DELETE FROM pictures WHERE stored_at >= ? AND stored_at < ?", (start, end)).rowcount
        if deleted:
            self.database.scrub()

    def _select_games(self, clauses: str, *values: float | str) -> list[IndexRow]:
        query = f"SELECT board, game, seq, started, digest FROM games WHERE digest IS NOT NULL AND {clauses}"
        return [
            IndexRow(board, game, seq, started, RecordSummary.model_validate_json(digest))
            for board, game, seq, started, digest in self._select(query, *values)
        ]

    def _select_number(self, query: str, *values: float) -> int:
        """The first value of the first row, or 0 if there is none."""
        rows = self._select(query, *values)
        if not rows or rows[0][0] is None:
            return 0
        return rows[0][0]

    def _new_events(self, db: sqlite3.Connection, update: BoardUpdate) -> list[tuple[int, Event]]:
        """Number the update's events, and leave out repeats. Raises BoardcastError for a gap or a conflict."""
        board = update.board
        path = self.database.path
        (next_seq,) = db.execute("SELECT COALESCE(MAX(seq), 0) + 1 FROM events WHERE board = ?", (board,)).fetchone()
        if update.first_seq > next_seq:
            raise BoardcastError(f"{path}: event {update.first_seq} of board {board} came before event {next_seq}")

        numbered = list(enumerate(update.update.events, update.first_seq))
        repeats = next_seq - update.first_seq
        for seq, event in numbered[:repeats]:
            (body,) = db.execute("SELECT body FROM events WHERE board = ? AND seq = ?", (board, seq)).fetchone()
            if _EVENT_ADAPTER.validate_json(body) != event:
                raise BoardcastError(f"{path}: board {board} already has a different event {seq}")
        return numbered[repeats:]

    def _current_game(self, board: int, game: int) -> DatedRecord | None:
        cached = self._cache.get(board, {}).get(game)
        return self.game(board, game) if cached is None else cached

    def _cache_game(self, board: int, game: int, dated: DatedRecord) -> None:
        games = [(number, other) for number, other in self._cache.get(board, {}).items() if number != game]
        games.append((game, dated))
        self._cache[board] = dict(games[-_CACHED_GAMES:])

    def _game_events(self, board: int, game: int, through: int) -> list[LogEntry]:
        query = "SELECT seq, stored_at, body FROM events WHERE board = ? AND game = ? AND seq <= ? ORDER BY seq"
        events: list[LogEntry] = []
        before = None
        try:
            for seq, stored_at, body in self._select(query, board, game, through):
                logged = LogEntry.following(before, board, seq, stored_at, _EVENT_ADAPTER.validate_json(body))
                events.append(logged)
                before = logged.after
        except (ValueError, IndexError) as error:
            raise BoardcastError(f"{self.database.path}: game {game} of board {board} is damaged") from error
        return events

    def _fill_missing_digests(self) -> None:
        """Make the digests that a migration left empty. A damaged game gets none, and so stays out of lists."""
        with self.database.transaction() as db:
            for board, game in self._select("SELECT board, game FROM games WHERE digest IS NULL"):
                with suppress(BoardcastError):
                    dated = self.game(board, game)
                    if dated is not None:
                        row = (RecordSummary.of(dated.record).model_dump_json(), board, game)
                        db.execute("UPDATE games SET digest = ? WHERE board = ? AND game = ?", row)


def _write_bookmark(db: sqlite3.Connection, board: int, bookmark: Bookmark) -> None:
    row = (board, bookmark.source_id, bookmark.time, bookmark.ended)
    db.execute("INSERT OR REPLACE INTO bookmarks VALUES (?, ?, ?, ?)", row)
    if bookmark.checkpoint:
        db.execute("INSERT OR REPLACE INTO notes VALUES (?, ?, ?)", (board, bookmark.source_id, bookmark.checkpoint))
