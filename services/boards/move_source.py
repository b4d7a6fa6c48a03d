"""The interface to whatever gives a board its moves: a camera, a video file, a sensor board or a remote worker."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol, TypeVar

from ...broadcast.schemas.messages import CameraState
from ...broadcast.schemas.staff import FeedKind
from ...game.events import Update
from ...game.record import Record
from ..storage.event_store import Bookmark

T = TypeVar("T")


class MoveSource(Protocol):
    """A source of one board's events. Its `BoardSession` calls `start`, then `wait` and `read` in turn, then `finish`.

    All calls are made on the event loop. `wait` and `crop` may overlap with any other; the rest come one at a time.
    A source numbers its games as it likes, in rising order, and the session gives them the log's numbers.
    """

    kind: FeedKind
    name: str
    """The prefix of the source's errors. It may be a path, which viewers are not told."""
    takebacks: bool
    """Whether the players may take moves back. The `BoardManager` sets it at any time: in a round, they may not."""

    async def start(self, last: Record | None) -> bool:
        """Begin, given the board's last game. Returns whether the source goes on with that game, under its number."""
        ...

    async def wait(self) -> bool:
        """Wait until there is something to read. Returns False once the source has ended or been stopped.

        While the board is paused, `read` is not called. Raises BoardcastError if the source ends badly.
        """
        ...

    async def read(self) -> Update:
        """Return the events that follow from what `wait` found."""
        ...

    async def finish(self) -> Update:
        """Return the last events. A source that was stopped settles nothing, since its game is not over."""
        ...

    async def adopt(self, record: Record) -> None:
        """Go on from the source's latest game as a person has changed it. `record` has the source's game number."""
        ...

    async def recover(self, record: Record | None) -> None:
        """After an unexpected error, go on with a new tracker from this game. It has the source's game number."""
        ...

    async def reopen(self) -> Update:
        """The latest game is not over: play goes on from the board as it is."""
        ...

    async def crop(self, *, as_video: bool) -> bytes | None:
        """The board as last seen, as a JPEG. `as_video`, it is larger and skips no frame."""
        ...

    def state(self) -> CameraState: ...

    def bookmark(self) -> Bookmark | None:
        """How far the source has got, with its tracker's checkpoint. This is stored with each update."""
        ...

    def stop(self) -> None:
        """Make `wait` return False soon."""
        ...

    def close(self) -> None:
        """Release the source's threads. Nothing but `state` and `crop` is called after this."""
        ...


class SourceThreads:
    """Runs one source's blocking calls. They may block for long, so they are kept out of asyncio's shared pool."""

    def __init__(self, board: int) -> None:
        # One thread can wait for the source while the other passes on an arbiter's change.
        self._executor = ThreadPoolExecutor(2, f"board {board}")

    async def run(self, function: Callable[..., T], *arguments: object) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._executor, function, *arguments)

    def close(self) -> None:
        """Wait for the calls that are under way, and end the threads."""
        self._executor.shutdown()
