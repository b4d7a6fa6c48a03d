"""The interfaces through which the running boards and cameras are controlled. `services` implements them."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Protocol

from ...game.editing.commands import Command
from ...game.events import Event
from ...game.record import Record
from ..schemas.cameras import (
    Camera,
    CameraReport,
    CameraSettings,
    CameraType,
    ConnectionForm,
    Corners,
    Outline,
    PhoneForm,
    PhoneReport,
    SdpOffer,
    UsbDevice,
)
from ..schemas.staff import FeedKind
from .assignment.state import BoardGames
from .document_cache import DocumentCache
from .repository import GameEdit

EventPlanner = Callable[[Record], list[Event]]
"""Given a game as it stands at that moment, returns the events that change it."""


class BoardControl(Protocol):
    """Control of the games on the boards.

    A change returns once it is stored, and raises BoardcastError if it does not apply.
    """

    def frozen(self, boards: Iterable[int]) -> AbstractAsyncContextManager[dict[int, BoardGames]]:
        """Give these boards' latest games, and keep their sources from changing them in the block.

        Only one such block runs at a time.
        """
        ...

    async def record(self, board: int, game: int) -> Record:
        """Return a game's record. Raises BoardcastError if there is no such game."""
        ...

    async def begin(self, board: int, *, unclaimed: bool, sealed: bool) -> int:
        """Open a game, and return its number.

        `unclaimed` says that the game now on the board has no pairing, so it may turn out to be
        the game that is wanted. The board's source adds no moves to a `sealed` game.
        """
        ...

    async def withdraw(self, board: int, game: int) -> None:
        """Take an empty game off its board, which goes back to the game before it."""
        ...

    async def command(self, board: int, game: int, command: Command) -> GameEdit:
        """Carry out an arbiter's command."""
        ...

    async def rewrite(self, board: int, game: int, events: Sequence[Event]) -> GameEdit:
        """Change a game by these events."""
        ...

    async def annotate(self, board: int, plan: EventPlanner) -> None:
        """Add events to the board's main game, if it has one, without telling the board's source.

        The events must change no ply and no status.
        """
        ...

    async def restart(self, board: int, game: int, source: int | None = None) -> GameEdit:
        """Set a game's moves aside, and begin it again, empty or with the moves of the game `source`."""
        ...

    async def replace_games(self, board: int, records: Sequence[Record]) -> list[GameEdit]:
        """Store the games that a split, a join or a removal has made, all or none. They come in the order of play.

        If the board's source followed one of them, it goes on with the last.
        """
        ...

    def main_game(self, board: int) -> Record | None: ...

    def followed_game(self, board: int) -> Record | None:
        """Return the game that the board's source writes to.

        That may be a game aside, or one that a later game has replaced.
        """
        ...

    def feed_kind(self, board: int) -> FeedKind: ...

    async def crop(self, board: int, *, as_video: bool = False) -> bytes | None:
        """Return the latest picture of the board alone, as a JPEG. `as_video`, it is larger and skips no frame."""
        ...

    def checked_sensor(self, path: str) -> str:
        """Return the full path. Raises BoardcastError unless it is allowed as a sensor board's file."""
        ...


class CameraControl(Protocol):
    """Control of the running cameras. Call it on the event loop. Bad input raises BoardcastError."""

    max_cameras: int

    def fixed_boards(self) -> set[int]:
        """Return the boards whose source was given on the command line."""
        ...

    def phone_urls(self) -> Sequence[str]: ...

    async def reports(self) -> list[CameraReport]: ...

    def checked_address(self, kind: CameraType, form: ConnectionForm, stored: str = "") -> str:
        """Return the address, including its login, that is to replace `stored`."""
        ...

    def board_origins(self, camera: Camera, boards: Sequence[int], *, renumber: bool) -> dict[int, int | None]:
        """Map each of these tables to the present table whose board in the picture it would get."""
        ...

    def with_tables(self, camera: Camera, boards: Sequence[int], *, renumber: bool) -> Camera: ...

    def checked_corners(self, board: int, outline: Outline) -> Corners: ...

    def stored_corners(self, board: int) -> list[Corners]: ...

    async def usb_devices(self) -> list[UsbDevice]: ...

    async def frame(self, board: int) -> bytes | None:
        """Return the whole of the latest frame from a board's camera, as a JPEG."""
        ...

    async def answer(self, camera: int, offer: SdpOffer) -> tuple[str, str]:
        """Open a WebRTC session, and return its name and its SDP answer. Raises `CameraInUse`."""
        ...

    async def hang_up(self, camera: int, session: str) -> bool:
        """End a WebRTC session, and return whether it existed."""
        ...

    async def phone_report(self, camera: int, form: PhoneForm) -> PhoneReport:
        """Take a phone's status, and return what its page should show."""
        ...


def camera_settings(documents: DocumentCache) -> CameraSettings:
    """Return the stored camera settings, or the defaults if none have been stored."""
    settings = documents.get(CameraSettings, 1)
    return CameraSettings() if settings is None else settings
