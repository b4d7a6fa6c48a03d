"""All the boards' sessions, kept in line with the tables and cameras that the organisers have set up."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TypeVar

from ...broadcast.schemas.documents import UPLOAD_BOARD, Table
from ...broadcast.schemas.messages import CameraState
from ...broadcast.schemas.staff import FeedKind
from ...broadcast.tournament.assignment.state import BoardGames
from ...broadcast.tournament.game_headers import GameHeaders
from ...broadcast.tournament.ports import EventPlanner
from ...broadcast.tournament.repository import GameEdit, Repository
from ...broadcast.tournament.rounds import rounds_reserve_boards, sealed_games
from ...game.editing.commands import Command
from ...game.errors import BoardcastError
from ...game.events import Event
from ...game.game_assignment import is_in_play
from ...game.record import Record
from ..storage.event_store import Bookmark, EventStore
from ..storage.writer import EventWriter
from .move_source import MoveSource
from .sensor_source import SensorSource, check_sensor_file
from .session import BoardSession

REFRESH_INTERVAL = 0.2

T = TypeVar("T")


class BoardManager:
    """Has one `BoardSession` for each board. Cameras attach their sources here, and the API sends its commands here.

    It implements the `BoardControl` protocol, which documents those commands. Use it only on the event loop.
    `on_board_changed` gets a board's number, whether viewers are to see the board, and the state of its source.
    """

    def __init__(
        self,
        repository: Repository,
        game_headers: GameHeaders,
        store: EventStore,
        writer: EventWriter,
        on_board_changed: Callable[[int, bool, CameraState], None],
    ) -> None:
        self.sessions: dict[int, BoardSession] = {}
        self.camera_boards: Callable[[], set[int]] = set
        """Returns the boards that have a camera."""
        self._repository = repository
        self._game_headers = game_headers
        self._store = store
        self._writer = writer
        self._on_board_changed = on_board_changed

        self._with_camera: set[int] = set()
        self._sensors: dict[int, tuple[tuple[str, int | None], MoveSource]] = {}
        """For each sensor board: its file and its number in the file, and the source that reads it."""
        self._reported: dict[int, tuple[bool, CameraState]] = {}
        """What `on_board_changed` was last told of each board."""
        self._stored_seqs: dict[int, int] = {}
        self._is_writable = True
        self._storage_changed = asyncio.Event()
        self._is_stopping = False

        for board in store.boards():
            self._session(board)

    def open(self, camera_boards: Callable[[], set[int]]) -> None:
        """Start following the documents. Call this once the cameras watch them, so that they hear of a change first."""
        self.camera_boards = camera_boards
        self._repository.watch(lambda _: self.refresh())
        self.refresh()

    def refresh(self) -> None:
        """Apply the documents to the sessions. This follows every change at once, so a request can use a new board."""
        self._with_camera = self.camera_boards()
        boards = {*self._with_camera, *self.sessions, *(table.id for table in self._repository.all(Table))}
        boards.discard(UPLOAD_BOARD)
        main_games = {board: self._session(board).assigner.main for board in boards}
        is_held = rounds_reserve_boards(self._repository, self._game_headers)
        sealed = sealed_games(self._repository, self._game_headers, main_games)

        for board in boards:
            table = self._repository.get(Table, board)
            if table is None:
                table = Table(id=board)

            session = self.sessions[board]
            session.paused = table.paused
            session.assigner.held = is_held
            session.assigner.sealed = sealed.get(board)
            if session.source is not None:
                session.source.takebacks = not self._is_in_round(board)
            self._report(session, is_listed=board in self._with_camera or not table.removed)

    async def run(self) -> None:
        """Keep the sensor boards' sources and the boards' states up to date, until cancelled."""
        while True:
            await self._update_sensors()
            self.refresh()
            await asyncio.sleep(REFRESH_INTERVAL)

    async def stop(self) -> None:
        """Stop every source, and return once all their events are queued for the store."""
        self.stop_sources()
        await asyncio.gather(*(session.stop() for session in self.sessions.values()))

    def stop_sources(self) -> None:
        """Tell every source to stop, without waiting, and take no more commands."""
        self._is_stopping = True
        for session in self.sessions.values():
            if session.source is not None:
                session.source.stop()

    def close(self) -> None:
        for session in self.sessions.values():
            session.close()

    async def attach(self, board: int, source: MoveSource) -> None:
        """Take a board's moves from this source, in place of any other."""
        if self._is_stopping:
            source.stop()
            return

        await self._session(board).set_source(source)
        self.refresh()

    async def detach(self, board: int, source: MoveSource) -> None:
        """Stop a source, unless another has replaced it already."""
        if not self._is_stopping and self.sessions[board].source is source:
            await self.sessions[board].set_source(None)

    def mark_stored(self, board: int, seq: int) -> None:
        """Note that a board's events up to `seq` are on disk, and let the commands that wait for them return."""
        self._stored_seqs[board] = seq
        self._wake_commands()

    def set_writable(self, is_writable: bool) -> None:
        """Note whether the disk takes writes. While it does not, commands are refused."""
        self._is_writable = is_writable
        self._wake_commands()

    def is_stored(self, board: int) -> bool:
        """Whether all the board's events are on disk."""
        return board not in self.sessions or self._stored_seqs[board] >= self.sessions[board].seq

    def next_game(self, board: int) -> int:
        return self.sessions[board].assigner.last + 1 if board in self.sessions else 1

    async def add_game(self, board: int, record: Record, pictures: dict[str, bytes], bookmark: Bookmark) -> None:
        """Store a whole game that does not take the board. Its number must be `next_game`."""
        await self._change(board, lambda session: session.add_game(record, pictures, bookmark))

    def is_in_play(self, board: int) -> bool:
        """Whether the board's source is following a game that has moves and is not over."""
        game = self.followed_game(board)
        return game is not None and is_in_play(game)

    @asynccontextmanager
    async def frozen(self, boards: Iterable[int]) -> AsyncIterator[dict[int, BoardGames]]:
        games = dict.fromkeys(boards, BoardGames())
        sessions = [self.sessions[board] for board in games if board in self.sessions]
        for session in sessions:
            session.freeze()

        try:
            for session in sessions:
                await self._change(session.board, BoardSession.flush)
                games[session.board] = BoardGames(tuple(await session.recent_games()), session.assigner.last)
            yield games
        finally:
            self.refresh()
            for session in sessions:
                session.unfreeze()

    async def record(self, board: int, game: int) -> Record:
        if board not in self.sessions:
            raise BoardcastError(f"board {board} has no game {game}")
        return await self.sessions[board].record(game)

    async def begin(self, board: int, *, unclaimed: bool, sealed: bool) -> int:
        return await self._change(board, lambda session: session.begin(unclaimed=unclaimed, sealed=sealed))

    async def withdraw(self, board: int, game: int) -> None:
        await self._change(board, lambda session: session.withdraw(game))

    async def command(self, board: int, game: int, command: Command) -> GameEdit:
        return await self._change(board, lambda session: session.command(game, command))

    async def rewrite(self, board: int, game: int, events: Sequence[Event]) -> GameEdit:
        return await self._change(board, lambda session: session.rewrite(game, events))

    async def annotate(self, board: int, plan: EventPlanner) -> None:
        await self._change(board, lambda session: session.annotate(plan))

    async def restart(self, board: int, game: int, source: int | None = None) -> GameEdit:
        return await self._change(board, lambda session: session.restart(game, source))

    async def replace_games(self, board: int, records: Sequence[Record]) -> list[GameEdit]:
        return await self._change(board, lambda session: session.replace_games(records))

    def followed_game(self, board: int) -> Record | None:
        return self.sessions[board].assigner.followed if board in self.sessions else None

    def main_game(self, board: int) -> Record | None:
        return self.sessions[board].assigner.main if board in self.sessions else None

    def feed_kind(self, board: int) -> FeedKind:
        if board in self._with_camera:
            return "camera"

        table = self._repository.get(Table, board)
        return "sensor" if table is not None and table.sensor else "typed"

    async def crop(self, board: int, *, as_video: bool = False) -> bytes | None:
        source = self.sessions[board].source
        return None if source is None else await source.crop(as_video=as_video)

    def checked_sensor(self, path: str) -> str:
        return str(check_sensor_file(path))

    def _session(self, board: int) -> BoardSession:
        """The board's session, which is made on first use."""
        if board not in self.sessions:
            session = BoardSession(board, self._store, self._writer)
            self.sessions[board] = session
            self._stored_seqs[board] = session.seq
            self._report(session, is_listed=False)
        return self.sessions[board]

    def _is_in_round(self, board: int) -> bool:
        main = self.main_game(board)
        pairing = None if main is None else self._game_headers.pairing(board, main.game)
        return pairing is not None and pairing.round is not None

    def _report(self, session: BoardSession, *, is_listed: bool) -> None:
        state = session.state()
        if self._reported.get(session.board) != (is_listed, state):
            self._reported[session.board] = (is_listed, state)
            self._on_board_changed(session.board, is_listed, state)

    async def _change(self, board: int, change: Callable[[BoardSession], Awaitable[T]]) -> T:
        """Make a change in a board's session, and return once it is on disk, or the disk has turned out to be full."""
        session = self._session(board)
        if self._is_stopping:
            raise BoardcastError("the server is stopping")
        if not self._is_writable:
            raise BoardcastError("nothing can be stored at present: make room on the server's disk")

        result = await change(session)
        seq = session.seq
        while self._is_writable and self._stored_seqs[board] < seq:
            await self._storage_changed.wait()
        return result

    def _wake_commands(self) -> None:
        self._storage_changed.set()
        self._storage_changed.clear()

    async def _update_sensors(self) -> None:
        wanted = {
            table.id: (table.sensor, table.sensor_game)
            for table in self._repository.all(Table)
            if table.sensor and table.id not in self._with_camera
        }
        for board, (setup, source) in list(self._sensors.items()):
            if wanted.get(board) != setup:
                del self._sensors[board]
                await self.detach(board, source)

        for board, (path, game) in wanted.items():
            if board not in self._sensors:
                source = SensorSource(Path(path), board, game)
                self._sensors[board] = ((path, game), source)
                await self.attach(board, source)
