"""The event log and its pictures, in SQLite."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import TypeAdapter

from ..broadcast.archive import DatedRecord
from ..game.errors import BoardcastError
from ..game.events import Event, Update, fold

FILE_NAME = "games.sqlite"
SCHEMA_VERSION = 1
APPLICATION_ID = int.from_bytes(b"BCst")

_SCHEMA = f"""
BEGIN;
CREATE TABLE events (
    board INTEGER NOT NULL, seq INTEGER NOT NULL, game INTEGER NOT NULL, stored_at REAL NOT NULL, body TEXT NOT NULL,
    PRIMARY KEY (board, seq)
);
CREATE INDEX events_of_game ON events (board, game, seq);
CREATE TRIGGER events_stay BEFORE UPDATE ON events BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
CREATE TABLE pictures (board INTEGER NOT NULL, key TEXT NOT NULL, jpeg BLOB NOT NULL, PRIMARY KEY (board, key));
CREATE TABLE bookmarks (
    board INTEGER NOT NULL, footage TEXT NOT NULL, time REAL NOT NULL, ended INTEGER NOT NULL,
    PRIMARY KEY (board, footage)
);
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {SCHEMA_VERSION};
COMMIT;
"""
_EVENT: TypeAdapter[Event] = TypeAdapter(Event)


class CannotWrite(BoardcastError):
    """The disk is full, failing or busy. Nothing was changed, and the same write may succeed later."""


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
        self._path = folder / FILE_NAME
        self._write_turn, self._read_turn = threading.Lock(), threading.Lock()
        with ExitStack() as stack:
            try:
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                stack.enter_context(FileLock(folder / "lock", blocking=False, thread_local=False))
            except Timeout as error:
                raise BoardcastError(f"{folder}: in use by another server; stop it or choose another --data") from error
            except OSError as error:
                cause = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
                raise BoardcastError(f"cannot keep games in {folder}: {cause}") from error
            with self._explained():
                self._writer, self._reader = (
                    stack.enter_context(closing(sqlite3.connect(self._path, check_same_thread=False))) for _ in range(2)
                )
                self._prepare()
            self._resources = stack.pop_all()

    def close(self) -> None:
        with self._write_turn, self._read_turn:
            self._resources.close()

    def append(self, board: int, first: int, update: Update, bookmark: Bookmark | None = None) -> int:
        """Stores events numbered from `first`, with their pictures, all or none. Returns how many were repeats."""
        with self._write_turn, self._explained(), self._writer as db:
            last = db.execute("SELECT COALESCE(MAX(seq), 0) FROM events WHERE board = ?", (board,)).fetchone()[0]
            if first > last + 1:
                raise BoardcastError(f"{self._path}: event {first} of board {board} came before event {last + 1}")
            for seq, event in enumerate(update.events, first):
                body = event.model_dump_json()
                if seq > last:
                    db.execute("INSERT INTO events VALUES (?, ?, ?, ?, ?)", (board, seq, event.game, time.time(), body))
                elif not db.execute(
                    "SELECT 1 FROM events WHERE board = ? AND seq = ? AND body = ?", (board, seq, body)
                ).fetchone():
                    raise BoardcastError(f"{self._path}: board {board} already has a different event {seq}")
            pictures = [(board, key, jpeg) for key, jpeg in update.pictures.items()]
            db.executemany("INSERT OR IGNORE INTO pictures VALUES (?, ?, ?)", pictures)
            if bookmark:
                row = (board, bookmark.footage, bookmark.time, bookmark.ended)
                db.execute("INSERT OR REPLACE INTO bookmarks VALUES (?, ?, ?, ?)", row)
        return min(last + 1 - first, len(update.events))

    def boards(self) -> list[int]:
        return [board for (board,) in self._select("SELECT DISTINCT board FROM events ORDER BY board")]

    def last_seq(self, board: int) -> int:
        return self._select("SELECT MAX(seq) FROM events WHERE board = ?", board)[0][0] or 0

    def last_game(self, board: int) -> int:
        return self._select("SELECT MAX(game) FROM events WHERE board = ?", board)[0][0] or 0

    def game(self, board: int, game: int) -> DatedRecord | None:
        rows = self._select("SELECT stored_at, body FROM events WHERE board = ? AND game = ? ORDER BY seq", board, game)
        if not rows:
            return None
        try:
            (record,) = fold(_EVENT.validate_json(body) for _, body in rows)
        except (ValueError, IndexError) as error:
            raise BoardcastError(f"{self._path}: game {game} of board {board} is damaged") from error
        return DatedRecord(record, started=rows[0][0])

    def start_positions(self, board: int) -> set[str]:
        query = "SELECT json_extract(body, '$.start_fen') FROM events WHERE board = ? AND body LIKE '%start_fen%'"
        return {fen for (fen,) in self._select(query, board)}

    def picture(self, board: int, key: str) -> bytes | None:
        rows = self._select("SELECT jpeg FROM pictures WHERE board = ? AND key = ?", board, key)
        return rows[0][0] if rows else None

    def bookmark(self, board: int, footage: str) -> Bookmark | None:
        rows = self._select("SELECT time, ended FROM bookmarks WHERE board = ? AND footage = ?", board, footage)
        return Bookmark(footage, rows[0][0], bool(rows[0][1])) if rows else None

    def _prepare(self) -> None:
        application, version, tables = self._writer.execute(
            "SELECT *, (SELECT COUNT(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if tables and application != APPLICATION_ID:
            raise BoardcastError(f"{self._path}: another program's database; choose another --data")
        if version > SCHEMA_VERSION:
            raise BoardcastError(f"{self._path}: written by a newer Boardcast (schema {version}); upgrade this one")
        self._writer.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;")
        if not tables:
            self._writer.executescript(_SCHEMA)

    def _select(self, query: str, *values: int | str) -> list[tuple]:
        with self._read_turn, self._explained():
            return self._reader.execute(query, values).fetchall()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            match getattr(error, "sqlite_errorcode", 0) & 0xFF:
                case sqlite3.SQLITE_FULL:
                    raise CannotWrite(f"{self._path}: the disk is full") from error
                case sqlite3.SQLITE_IOERR:
                    raise CannotWrite(f"{self._path}: the disk is full or failing") from error
                case sqlite3.SQLITE_BUSY:
                    raise CannotWrite(f"{self._path}: locked by another program") from error
                case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
                    raise BoardcastError(f"{self._path}: damaged; restore a backup or choose another --data") from error
                case _:
                    raise BoardcastError(f"{self._path}: {error}") from error
