"""Taking a board's moves from the live PGN file of a sensor board's software, such as DGT LiveChess."""

import stat
import threading
from pathlib import Path

from ...broadcast.schemas.messages import CameraState
from ...broadcast.schemas.staff import FeedKind
from ...game.errors import BoardcastError
from ...game.events import Update
from ...game.record import Record
from ...game.sensor.live_pgn import SensorGame, missing_game, pick_game
from ...game.sensor.sync import HOLD_SECONDS, SensorSync
from ...game.text import decode_text
from ...stream.clock import capture_time
from .move_source import SourceThreads

LARGEST_FILE = 8_000_000
"""Bytes."""
POLL_SECONDS = 0.25
REREAD_SECONDS = 5.0
"""Shared folders and memory cards keep coarse times, so a file that seems unchanged is still read this often."""


def check_sensor_file(text: str) -> Path:
    """Return the full path that a person typed or pasted. The file need not exist yet.

    Raises BoardcastError if the path cannot be a sensor board's file.
    """
    try:
        path = Path(text.strip().strip("\"'").strip()).expanduser().absolute()
        if {path.suffix.lower(), path.resolve().suffix.lower()} != {".pgn"}:
            raise BoardcastError("a sensor board's file must end in .pgn, as LiveChess's games.pgn does")
        if not path.parent.is_dir():
            raise BoardcastError(f"there is no folder {path.parent} on the computer that runs Boardcast")
        if path.exists() and not path.is_file():
            raise BoardcastError(f"{path} is not a file")
    except (OSError, ValueError, RuntimeError) as error:
        raise BoardcastError("that is not a path that Boardcast can read") from error
    return path


class SensorSource:
    """A `MoveSource` that polls a PGN file. A file that cannot be read is tried again for ever.

    `game` is the board's number in the file, if that differs from `board`.
    """

    kind: FeedKind = "sensor"
    takebacks = True
    """Not used: the file says which moves count."""

    def __init__(self, path: Path, board: int, game: int | None) -> None:
        self.path = path
        self.name = str(path)
        self._number_in_file = board if game is None else game
        self._accepts_lone_game = game in (None, 1)
        """Whether a file with just one game counts as this board's, whatever its number."""
        self._sync = SensorSync()
        self._threads = SourceThreads(board)
        self._stopping = threading.Event()
        self._game: SensorGame | None = None
        self._file_version: tuple[int, int, int] | None = None
        """The file's inode, size and modification time when it was last read."""
        self._read_at = -REREAD_SECONDS
        self._succeeded_at = -REREAD_SECONDS
        self._problem: str | None = "the sensor board's file has not been read yet"

    async def start(self, last: Record | None) -> bool:
        await self.recover(last)
        return last is not None

    async def wait(self) -> bool:
        return await self._threads.run(self._wait)

    async def read(self) -> Update:
        if self._game is None:
            return Update()
        return Update(await self._threads.run(self._sync.see, self._game, capture_time()))

    async def finish(self) -> Update:
        return Update()

    async def adopt(self, record: Record) -> None:
        await self._threads.run(self._sync.adopt, record, capture_time())

    async def recover(self, record: Record | None) -> None:
        self._sync = await self._threads.run(SensorSync, record)

    async def reopen(self) -> Update:
        return Update(await self._threads.run(self._sync.reopen, capture_time()))

    async def crop(self, *, as_video: bool) -> None:
        return None

    def state(self) -> CameraState:
        problem = self._problem
        return CameraState(state="live") if problem is None else CameraState(state="lost", problem=problem)

    def bookmark(self) -> None:
        return None

    def stop(self) -> None:
        self._stopping.set()

    def close(self) -> None:
        self._threads.close()

    def _wait(self) -> bool:
        while not self._stopping.wait(POLL_SECONDS):
            self._poll()
            if self._game is not None and self._sync.is_waiting(self._game, capture_time()):
                return True
        return False

    def _poll(self) -> None:
        try:
            self._read_if_changed()
        except (OSError, BoardcastError) as error:
            # A file that is being replaced is missing, locked or empty for a moment.
            if self._game is None or capture_time() - self._succeeded_at >= HOLD_SECONDS:
                self._game = None
                self._problem = _describe_error(error)
            return

        if self._game is not None:
            self._succeeded_at = capture_time()

    def _read_if_changed(self) -> None:
        status = self.path.stat()
        version = (status.st_ino, status.st_size, status.st_mtime_ns)
        if version == self._file_version and capture_time() - self._read_at < REREAD_SECONDS:
            return

        # If this read fails, try again at once while the failure may be brief, and later only when the file changes.
        self._file_version = version if self._game is None else None
        self._read_at = capture_time()
        if not stat.S_ISREG(status.st_mode):
            raise BoardcastError("the sensor board's file is not a plain file")

        game = pick_game(self._read_text(status.st_size), self._number_in_file)
        if game.alone and not self._accepts_lone_game:
            raise missing_game(self._number_in_file)
        if not game.alone:
            # From now on, a lone game with another number is the start of a half-written file.
            self._accepts_lone_game = False

        self._game = game
        self._problem = None
        self._file_version = version

    def _read_text(self, size: int) -> str:
        too_large = BoardcastError(f"the sensor board's file is larger than {LARGEST_FILE // 1_000_000} MB")
        if size > LARGEST_FILE:
            raise too_large

        with self.path.open("rb") as file:
            data = file.read(LARGEST_FILE + 1)
        if len(data) > LARGEST_FILE:
            raise too_large
        return decode_text(data)


def _describe_error(error: OSError | BoardcastError) -> str:
    """The text for viewers, which names no path."""
    if isinstance(error, FileNotFoundError):
        return "the sensor board's file is not there"
    if isinstance(error, OSError):
        return f"the sensor board's file cannot be read: {error.strerror}"
    return str(error)
