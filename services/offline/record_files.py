"""The PGN file and the picture folder that `boardcast record` keeps up to date while a game goes on."""

import codecs
import logging
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path

from filelock import SoftFileLease, Timeout

from ...game.errors import BoardcastError
from ...game.events import Update
from ...game.record import Record

LOCK_SECONDS = 5
"""A lock that its holder has not renewed for this long was left by a crash."""
_UTF16_BY_BOM = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}

log = logging.getLogger(__name__)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    """Turn an OSError in the block into a BoardcastError that names the path."""
    try:
        yield
    except OSError as error:
        raise BoardcastError(f"cannot write {path}: {error.strerror}") from error


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """Take turns with other recordings that write to the same path."""
    # Unlike FileLock, a lease leaves no file behind in the user's folder.
    lease = SoftFileLease(path.with_name(f".{path.name}.lock"), lease_duration=LOCK_SECONDS, timeout=3 * LOCK_SECONDS)
    try:
        with lease:
            yield
    except Timeout as error:
        raise BoardcastError(f"cannot write {path}: another recording keeps it locked") from error


def _check_writable(folder: Path) -> None:
    """Raise OSError if no file can be created in the folder."""
    tempfile.TemporaryFile(dir=folder).close()


def replace_file(path: Path, content: bytes) -> None:
    """Replace a file atomically. Another program, or a power cut, finds the old content or the new, never a part."""
    temporary = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with temporary.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, temporary)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


class PgnFile:
    """Adds a recording's games to a PGN file, and leaves everything else in it as it is.

    Raises BoardcastError at once if the file could not be written, rather than after the game.
    """

    def __init__(self, path: Path, *sources: str) -> None:
        self._name = path
        """The path as the user gave it, for messages."""
        self._written: list[str] = []
        """Each game as it was last written. The entry is empty for a game that the file had at the start."""
        self._initial_text = ""
        """What the file held at the start, so that recording a video again does not add its games twice."""
        with _writing(path):
            if path.is_dir():
                raise BoardcastError(f"cannot write {path}: it is a folder")
            if path.exists() and any(os.path.exists(source) and path.samefile(source) for source in sources):
                raise BoardcastError(f"cannot write {path}: it is the source")
            if path.exists() and not os.access(path, os.W_OK):
                raise BoardcastError(f"cannot write {path}: it is read-only")

            self._is_stream = path.exists() and not path.is_file()  # A pipe or a device can be written only once.
            self._path = path if self._is_stream else path.resolve()
            if not self._is_stream:
                _check_writable(self._path.parent)
                text, _ = self._read()
                self._initial_text = _single_spaced(text)

    def update(self, games: Sequence[str], *, final: bool = False) -> None:
        """Bring this recording's games up to date. `games` has the PGN of each, always in the same order."""
        if self._is_stream:
            if final and games:
                with _writing(self._name):
                    self._path.write_bytes("\n".join(games).encode())
            return

        new = ["" if _single_spaced(game) in self._initial_text else game for game in games]
        if final and "" in new:
            log.info("%s already has %d of these games, so they are not added again", self._name, new.count(""))

        versions = zip_longest(self._written, new, fillvalue="")
        changes = [(before, after) for before, after in versions if before != after]
        if not changes:
            return
        with _writing(self._name), _locked(self._path):
            # Read the file each time, since a person or another recording may have changed it.
            text, encoding = self._read()
            for before, after in changes:
                text = _with_game(text, before, after)
            replace_file(self._path, text.encode(encoding))
        self._written = new

    def _read(self) -> tuple[str, str]:
        """Return the file's text, and an encoding that turns it back into the same bytes."""
        content = self._path.read_bytes() if self._path.exists() else b""
        # Latin-1 carries any other encoding through unchanged, and the games that are added are ASCII.
        encoding = _UTF16_BY_BOM.get(content[:2], "latin-1")
        try:
            text = content.decode(encoding)
        except UnicodeDecodeError as error:
            raise BoardcastError(f"cannot write {self._name}: it is not a text file") from error
        if "\0" in text:
            raise BoardcastError(f"cannot write {self._name}: it is not a text file")
        return text, encoding


def _single_spaced(text: str) -> str:
    return " ".join(text.split())


def _with_game(text: str, before: str, after: str) -> str:
    """Replace a game in a PGN file's text. It is added at the end if it is new, or if someone has edited it."""
    newline = "\r\n" if "\r\n" in text else "\n"
    before = before.replace("\n", newline)
    after = after.replace("\n", newline)
    if before and before in text:
        head, _, tail = text.rpartition(before)
        return head + after + tail
    if not after or not text.strip():
        return text + after

    # A file that was cut off would take the new game for part of its last comment or of its last tags.
    last_line = text.rstrip().rpartition("\n")[2]
    ends_in_tags = last_line.startswith("[") and last_line.endswith("]") and not last_line.startswith("[%")
    ends_in_comment = text.rfind("{") > max(text.rfind("}"), text.rfind('"]'))
    if ends_in_tags:
        text += f"{newline}*"
    elif ends_in_comment:
        text += "} *"
    while not text.endswith(newline * 2):
        text += newline
    return text + after


class PictureFolder:
    """Keeps a JPEG for each ply in the record, such as `game1-007-Qxf7.jpg`, and one whenever a game needs attention.

    Game numbers continue from those already in the folder, whose pictures are left alone.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._game = 0
        self._number: int | None = None
        """The present game's number in the folder, once it has a picture there."""
        self._pictures: dict[str, bytes] = {}
        """The present game's JPEGs, by their keys in the record."""
        self._saved: dict[str, str] = {}
        """The key of the picture in each file that has been written."""
        with _writing(path):
            path.mkdir(parents=True, exist_ok=True)
            _check_writable(path)

    def update(self, update: Update, records: Mapping[int, Record]) -> None:
        """Save the update's pictures, and delete those of plies that are no longer in the record."""
        for game in sorted({event.game for event in update.events}):
            if game != self._game:
                self._game = game
                self._pictures = {}
                self._saved = {}
                self._number = None
            self._pictures |= update.pictures
            with _writing(self._path), _locked(self._path / "pictures"):
                self._save(records[game])

    def _save(self, record: Record) -> None:
        wanted = {_picture_name(number, ply.san or "gap"): ply.picture for number, ply in enumerate(record.plies, 1)}
        for name in self._saved.keys() - wanted.keys():
            if not name.endswith("-attention.jpg"):
                self._file(name).unlink(missing_ok=True)
            del self._saved[name]

        wanted[_picture_name(len(record.plies), "attention")] = record.picture
        for name, key in wanted.items():
            if key and key in self._pictures and self._saved.get(name) != key:
                replace_file(self._file(name), self._pictures[key])
                self._saved[name] = key

    def _file(self, name: str) -> Path:
        if self._number is None:
            self._number = _last_game_number(self._path) + 1
        return self._path / f"game{self._number}-{name}"


def _last_game_number(folder: Path) -> int:
    matches = [re.match(r"game(\d+)-", path.name, re.IGNORECASE) for path in folder.iterdir()]
    numbers = [int(match[1]) for match in matches if match]
    return max(numbers, default=0)


def _picture_name(ply_number: int, label: str) -> str:
    return f"{ply_number:03}-{re.sub(r'[^A-Za-z0-9=-]', '', label)}.jpg"
