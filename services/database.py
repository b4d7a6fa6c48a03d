"""The SQLite file of a data folder: one owner, one writer at a time, and errors that say what to do."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ..game.errors import BoardcastError
from .schema import APPLICATION_ID, SCHEMA_VERSION, STEPS

FILE_NAME = "games.sqlite"


class CannotWrite(BoardcastError):
    """The disk is full, failing or busy. Nothing was changed, and the same write may succeed later."""


class Database:
    """Owns a data folder until it is closed. Any thread may call it; every failure is a BoardcastError."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME
        self._write_turn, self._read_turn = threading.Lock(), threading.Lock()
        with ExitStack() as stack:
            try:
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                stack.enter_context(FileLock(folder / "lock", blocking=False, thread_local=False))
                if not self.path.exists():
                    self.path.touch(mode=0o600)  # It will hold names, and cameras' passwords.
            except Timeout as error:
                raise BoardcastError(f"{folder}: in use by another server; stop it or choose another --data") from error
            except OSError as error:
                cause = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
                raise BoardcastError(f"cannot keep games in {folder}: {cause}") from error
            with self._explained():
                self._writer, self._reader = (
                    stack.enter_context(closing(sqlite3.connect(self.path, check_same_thread=False))) for _ in range(2)
                )
                self._prepare()
            self._resources = stack.pop_all()

    def close(self) -> None:
        with self._write_turn, self._read_turn:
            self._resources.close()

    def select(self, query: str, *values: float | str) -> list[tuple]:
        with self._read_turn, self._explained():
            return self._reader.execute(query, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._write_turn, self._explained(), self._writer as connection:
            yield connection

    def scrub(self) -> None:
        """What has been deleted is zeroed in the file, but lingers in the write-ahead log until this."""
        with self._write_turn, self._read_turn, self._explained():
            self._writer.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()

    def _prepare(self) -> None:
        application, version, tables = self._writer.execute(
            "SELECT *, (SELECT COUNT(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if tables and application != APPLICATION_ID:
            raise BoardcastError(f"{self.path}: another program's database; choose another --data")
        if version > SCHEMA_VERSION:
            raise BoardcastError(f"{self.path}: written by a newer Boardcast (schema {version}); upgrade this one")
        self._writer.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;")
        if steps := STEPS[version if tables else 0 :]:
            self._writer.executescript(f"BEGIN; {''.join(steps)} PRAGMA user_version = {SCHEMA_VERSION}; COMMIT;")
            if tables:
                self.path.chmod(0o600)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            match getattr(error, "sqlite_errorcode", 0) & 0xFF:
                case sqlite3.SQLITE_FULL:
                    raise CannotWrite(f"{self.path}: the disk is full") from error
                case sqlite3.SQLITE_IOERR:
                    raise CannotWrite(f"{self.path}: the disk is full or failing") from error
                case sqlite3.SQLITE_BUSY:
                    raise CannotWrite(f"{self.path}: locked by another program") from error
                case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
                    raise BoardcastError(f"{self.path}: damaged; restore a backup or choose another --data") from error
                case _:
                    raise BoardcastError(f"{self.path}: {error}") from error
