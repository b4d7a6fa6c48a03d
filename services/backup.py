"""A data folder as one zip file, made while its server runs, and put back."""

import errno
import os
import shutil
import sqlite3
import tempfile
import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from ..game.errors import BoardcastError
from .database import FILE_NAME, CannotWrite, explained, owning, reading, schema_version

KEPT = ("token", "certificate.pem", FILE_NAME)
"""The staff's links and the phones' trust hang on the first two. The database is put back last."""
SIDE_FILES = (f"{FILE_NAME}-wal", f"{FILE_NAME}-shm")
RESERVE = 20_000_000
"""Bytes that are left free, for a server that writes to the same disk."""


@dataclass(frozen=True)
class Copied:
    path: Path
    games: int
    set_aside: Path | None = None
    """Where the files went that a restored folder had before."""


def back_up(data: Path, target: Path, *, replace: bool = False) -> Copied:
    """`target` is the file, or a folder for a dated one. It appears whole and checked, or not at all."""
    if os.path.isdir(target):
        target /= f"boardcast-{_stamp()}.zip"
    if target.suffix.lower() != ".zip":
        raise BoardcastError(f"{target}: name a file that ends in .zip, or a folder that is there")
    if os.path.lexists(target) and not replace:
        raise _taken(target)
    with _writing(target), reading(data) as live, _scratch(target.parent, 2 * _bytes_in_use(live)) as scratch:
        (scratch / FILE_NAME).touch(mode=0o600)  # Whoever unpacks it by hand gets these permissions too.
        try:
            # One read transaction, so one moment's state; and no free pages, where erased names might linger.
            with explained(data / FILE_NAME):
                live.execute("VACUUM INTO ?", (str((scratch / FILE_NAME).absolute()),))
        except CannotWrite as error:
            raise BoardcastError(f"cannot write {target}: {str(error).rpartition(': ')[2]}") from error
        games, packed = _checked(scratch / FILE_NAME, data / FILE_NAME), scratch / "packed"
        _pack([*(data / name for name in KEPT[:-1] if (data / name).exists()), scratch / FILE_NAME], packed)
        _publish(packed, target, replace)
    return Copied(target, games)


def restore(backup: Path, data: Path, *, replace: bool = False) -> Copied:
    """Nothing in the folder is touched until the backup has been unpacked and checked, and nothing is deleted."""
    with _opened(backup) as archive, owning(data), _writing(data):
        members = {name: each for each in archive.infolist() if (name := PurePosixPath(each.filename).name) in KEPT}
        if FILE_NAME not in members:
            raise BoardcastError(f"{backup}: not a Boardcast backup: it has no {FILE_NAME}")
        if (data / FILE_NAME).exists() and not replace:
            raise BoardcastError(f"{data} has a database already; choose another --data, or add --replace")
        with _scratch(data, sum(member.file_size for member in members.values())) as scratch:
            for name, member in members.items():
                (scratch / name).touch(mode=0o600)
                with archive.open(member) as source, (scratch / name).open("wb") as copy:
                    shutil.copyfileobj(source, copy)
                _sync(scratch / name)
            games, set_aside = _checked(scratch / FILE_NAME, backup), _set_aside(data)
            for name in filter(members.__contains__, KEPT):
                os.replace(scratch / name, data / name)
        _sync(data)
    return Copied(data, games, set_aside)


def _checked(database: Path, origin: Path) -> int:
    """Returns how many games it has. `origin` is what an error names."""
    with explained(origin), closing(sqlite3.connect(database)) as copy:
        if not schema_version(copy, origin):
            raise BoardcastError(f"{origin}: the database is empty")
        gaps = "SELECT board FROM events GROUP BY board HAVING COUNT(*) != MAX(seq)"
        if copy.execute("PRAGMA integrity_check(1)").fetchall() != [("ok",)] or copy.execute(gaps).fetchall():
            raise BoardcastError(f"{origin}: the database is damaged; keep the backups that you have")
        return copy.execute("SELECT COUNT(*) FROM (SELECT DISTINCT board, game FROM events)").fetchone()[0]


def _pack(files: list[Path], packed: Path) -> None:
    packed.touch(mode=0o600)
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
        for path in files:
            archive.write(path, path.name)
    _sync(packed)
    with zipfile.ZipFile(packed) as archive:
        if archive.testzip():
            raise OSError(errno.EIO, "it does not read back as it was written")


def _publish(packed: Path, target: Path, replace: bool) -> None:
    if not replace:
        try:
            target.touch(mode=0o600, exist_ok=False)  # Of two backups to one name, only one gets past this.
        except FileExistsError:
            raise _taken(target) from None
    os.replace(packed, target)
    _sync(target.parent)


def _set_aside(data: Path) -> Path | None:
    """A write-ahead log that stayed behind would be played into the restored database."""
    if not (present := [name for name in (*KEPT, *SIDE_FILES) if (data / name).exists()]):
        return None
    folder = Path(tempfile.mkdtemp(prefix=f"replaced-{_stamp()}-", dir=data))
    for name in present:
        os.replace(data / name, folder / name)
    return folder


@contextmanager
def _opened(backup: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(backup) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise BoardcastError(f"{backup}: damaged, or not a zip file from `boardcast backup`") from error
    except (RuntimeError, NotImplementedError) as error:
        raise BoardcastError(f"{backup}: it has a password or an unusual compression; unpack it by hand") from error
    except OSError as error:
        raise BoardcastError(f"{backup}: {error.strerror}") from error


@contextmanager
def _scratch(parent: Path, needed: int) -> Iterator[Path]:
    """A private folder on the disk that its files are meant for, so that they can be renamed into place."""
    if (free := shutil.disk_usage(parent).free) < needed + RESERVE:
        raise OSError(
            errno.ENOSPC, f"it needs {(needed + RESERVE) / 1e6:.0f} MB, and the disk has {free / 1e6:.0f} free"
        )
    with tempfile.TemporaryDirectory(prefix=".boardcast-", dir=parent) as folder:
        yield Path(folder)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        is_source = error.filename and Path(error.filename).name in KEPT[:-1]
        where = error.filename if is_source else f"cannot write {path}"
        raise BoardcastError(f"{where}: {error.strerror}") from error


def _bytes_in_use(database: sqlite3.Connection) -> int:
    pages = "pragma_page_count, pragma_freelist_count, pragma_page_size"
    return database.execute(f"SELECT (page_count - freelist_count) * page_size FROM {pages}").fetchone()[0]


def _sync(path: Path) -> None:
    if path.is_file() or os.name == "posix":  # Windows cannot open a folder.
        handle = os.open(path, os.O_RDWR if path.is_file() else os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def _taken(target: Path) -> BoardcastError:
    return BoardcastError(f"{target} is there already; choose another name, or add --replace")


def _stamp() -> str:
    return time.strftime("%Y-%m-%d-%H%M%S")
