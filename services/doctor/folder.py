"""The data folder and its disk."""

import os
import shutil
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from ...game.errors import BoardcastError
from ..database import FILE_NAME, is_in_use, reading
from .findings import Finding

LEAST_FREE, ENOUGH_FREE = 50e6, 1e9
"""Bytes."""
SLOW_SYNC = 0.05
"""Seconds. Every move waits for one."""
SYNCS = 5
LARGEST_CHECKED = 500e6
"""Bytes. Reading all of a larger database would take too long, and `backup` does it anyway."""


def check_folder(data: Path) -> Iterator[Finding]:
    if os.path.exists(data / FILE_NAME):
        yield _database(data)
    elif os.path.isdir(data) or not os.path.exists(data):
        yield Finding("data", "ok", f"{data} has no games yet")
    yield _disk(next(folder for folder in (data, *data.absolute().parents) if os.path.exists(folder)))


def _database(data: Path) -> Finding:
    status = (data / FILE_NAME).stat()
    try:
        with reading(data) as database:
            if status.st_size <= LARGEST_CHECKED and database.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise BoardcastError(f"{data / FILE_NAME}: damaged")
            games = database.execute("SELECT COUNT(*) FROM (SELECT DISTINCT board, game FROM events)").fetchone()[0]
    except BoardcastError as error:
        return Finding("data", "fail", str(error), "`boardcast restore` puts a backup in its place.")
    figures: dict[str, object] = {"games": games, "bytes": status.st_size, "in_use": (in_use := is_in_use(data))}
    text = f"{data}: games: {games}, {status.st_size / 1e6:.1f} MB" + ", in use by a server" * in_use
    if os.name == "posix" and status.st_mode & 0o077 and data.stat().st_mode & 0o011:
        return Finding("data", "warn", f"{text}; other users can read it", f"Run chmod 700 {data}", figures)
    return Finding("data", "ok", text, figures=figures)


def _disk(folder: Path) -> Finding:
    try:
        free, seconds = shutil.disk_usage(folder).free, _sync_time(folder)
    except OSError as error:
        return Finding(
            "disk", "fail", f"cannot write in {folder}: {error.strerror}", "Mend that, or choose another --data."
        )
    text = f"{free / 1e9:.2f} GB free, and a write takes {seconds * 1e3:.1f} ms"
    figures: dict[str, object] = {"free_bytes": free, "write_ms": round(seconds * 1e3, 2)}
    if free < ENOUGH_FREE:
        remedy = "Make room: moves are held back while the disk is full."
        return Finding("disk", "fail" if free < LEAST_FREE else "warn", text, remedy, figures)
    if seconds > SLOW_SYNC:
        return Finding("disk", "warn", text, "Every move waits for that: put --data on a faster disk.", figures)
    return Finding("disk", "ok", text, figures=figures)


def _sync_time(folder: Path) -> float:
    times = []
    with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
        for _ in range(SYNCS):
            began = time.perf_counter()
            file.write(bytes(4096))
            os.fsync(file.fileno())
            times.append(time.perf_counter() - began)
    return statistics.median(times)
