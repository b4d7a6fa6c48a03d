"""The files that `record` keeps up to date while a game goes on."""

import logging
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from ..game.errors import BoardcastError
from ..game.events import Update
from ..game.record import Record

log = logging.getLogger(__name__)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BoardcastError(f"cannot write {path}: {error.strerror}") from error


def replace_file(path: Path, content: bytes) -> None:
    """A reader, or a power cut, finds the old content or the new, never a part."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


class PgnFile:
    """Raises BoardcastError at once if the file could not be written, rather than after the game."""

    def __init__(self, path: Path, source: str) -> None:
        self._name = path
        self._written: str | None = None
        with _writing(path):
            if path.is_dir():
                raise BoardcastError(f"cannot write {path}: it is a folder")
            if path.exists() and os.path.exists(source) and path.samefile(source):
                raise BoardcastError(f"cannot write {path}: it is the source")
            if path.exists() and not os.access(path, os.W_OK):
                raise BoardcastError(f"cannot write {path}: it is read-only")
            self._is_stream = path.exists() and not path.is_file()  # A pipe or a device takes the text once only.
            self._path = path if self._is_stream else path.resolve()
            if not self._is_stream:
                tempfile.TemporaryFile(dir=self._path.parent).close()

    def update(self, pgn: str, *, final: bool = False) -> None:
        if not pgn or pgn == self._written or (self._is_stream and not final):
            return
        with _writing(self._name):
            if self._is_stream:
                self._path.write_bytes(pgn.encode())
            else:
                self._spare_earlier_game()
                replace_file(self._path, pgn.encode())
        self._written = pgn

    def _spare_earlier_game(self) -> None:
        if self._written is None and self._path.exists() and self._path.stat().st_size:
            backup = self._path.with_name(f"{self._path.name}.bak")
            replace_file(backup, self._path.read_bytes())
            self._written = ""
            log.info("what %s held is now in %s", self._name, backup.name)


class PictureFolder:
    """One JPEG for each ply that stands, named like `game1-007-Qxf7.jpg`, and one for each call for attention."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._game = 0
        self._pictures: dict[str, bytes] = {}
        self._saved: dict[str, str] = {}
        with _writing(path):
            path.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=path).close()

    def update(self, update: Update, records: Mapping[int, Record]) -> None:
        for game in sorted({event.game for event in update.events}):
            if game != self._game:
                self._game, self._pictures, self._saved = game, {}, {}
            self._pictures |= update.pictures
            with _writing(self._path):
                self._save(records[game])

    def _save(self, record: Record) -> None:
        wanted = {_name(record, number, ply.san or "gap"): ply.picture for number, ply in enumerate(record.plies, 1)}
        for name in self._saved.keys() - wanted.keys():
            if not name.endswith("-attention.jpg"):
                (self._path / name).unlink(missing_ok=True)
            del self._saved[name]
        wanted[_name(record, len(record.plies), "attention")] = record.picture
        for name, key in wanted.items():
            if key and key in self._pictures and self._saved.get(name) != key:
                replace_file(self._path / name, self._pictures[key])
                self._saved[name] = key


def _name(record: Record, number: int, what: str) -> str:
    return f"game{record.game}-{number:03}-{re.sub(r'[^A-Za-z0-9=-]', '', what)}.jpg"
