"""A public broadcaster's copy of the main server's public view: in a hub at once, and on disk a moment later."""

import asyncio
import logging
import math

from ...broadcast.live.archive_view import ArchiveView
from ...broadcast.live.hub import ShownBoard
from ...broadcast.replication.protocol import (
    UNKNOWN_EDITION,
    ArchivedGameUpdate,
    BoardListUpdate,
    BoardSnapshot,
    DocumentsUpdate,
    EventUpdate,
    GameKey,
    ReplicaProgress,
    ReplicaState,
    ReplicationMessage,
    game_fingerprint,
)
from ...broadcast.replication.redaction import REPLICATED_KINDS
from ...broadcast.replication.replica import Replica, replica_documents
from ...broadcast.replication.subscription import OutOfSync
from ...broadcast.schemas.messages import CameraState
from ...broadcast.schemas.stored_game import DatedRecord
from ...broadcast.tournament.game_headers import GameHeaders
from ..storage.database import CannotWrite
from .replica_store import PendingWrites, ReplicaStore

WRITE_INTERVAL = 0.25
MAX_UNWRITTEN_GAMES = 500
"""Games kept in memory while the disk is full. Any more are dropped, and sent again once there is room."""

log = logging.getLogger(__name__)


class StoredReplica(ArchiveView):
    """A replica with an archive, which outlasts a restart. Use it on the event loop.

    It is also the `ViewHistory` from which further public broadcasters catch up.
    """

    def __init__(self, store: ReplicaStore) -> None:
        stored_documents = store.documents()
        documents = replica_documents(stored_documents)
        super().__init__(documents, GameHeaders(documents), is_staff=False)
        self.skew = documents.clock_offset(math.inf)  # Until the main server sends its time.
        self.replica = Replica(self)
        self.server_id = store.server_id()
        """The id of the main server whose games these are. None until one has connected."""
        self.storing = True
        self._store = store
        self._archived_boards = {board for board, *_ in store.editions(own=True)}
        self._pending = PendingWrites()
        self._being_written = PendingWrites()
        self._is_dirty = False
        self._has_dropped_games = False
        self._write_lock = asyncio.Lock()

        if not stored_documents:
            self._pending.documents = {(kind, number): text for kind, number, text in documents.texts()}
        for board, seq, game in store.boards():
            self.hub.shown[board] = ShownBoard(board, seq, store.game(board, game), CameraState(state="none"))
        self.hub.refresh()

    @property
    def archive(self) -> ReplicaStore:
        return self._store

    def has_board(self, board: int) -> bool:
        return board in self.hub.shown or board in self._archived_boards

    def seq(self, board: int) -> int:
        return self.hub.shown[board].seq if board in self.hub.shown else 0

    async def game(self, board: int, number: int) -> DatedRecord | None:
        game = self.game_on_wall(board, number)
        if game is not None:
            return game
        for writes in (self._pending, self._being_written):
            if (board, number) in writes.games:
                game, _ = writes.games[board, number]
                return game
        if not self.has_board(board):
            return None
        return await asyncio.to_thread(self._store.game, board, number)

    def has_begun(self, board: int, game: int) -> bool:
        """Always true: the main server sends only games that have begun."""
        return True

    is_past_any_delay = has_begun

    async def replay(self, progress: ReplicaProgress, board: BoardSnapshot) -> list[bytes] | None:
        await self.write()
        events = await asyncio.to_thread(self._store.events, board.board, progress.seq, board.seq)
        if len(events) != board.seq - progress.seq:
            return None
        fingerprint_before, _ = events[0]
        return [line for _, line in events] if fingerprint_before == progress.likeness else None

    async def editions(self) -> dict[GameKey, str]:
        return await self._editions(own=True)

    async def state(self) -> ReplicaState:
        """What this replica holds, archive included, for a new subscription."""
        editions = await self._editions(own=False)
        games = [(board, game, edition) for (board, game), edition in editions.items()]
        return self.replica.state().model_copy(update={"games": games})

    def check_complete(self) -> None:
        """Raise OutOfSync, once, when there is room again for games that were dropped."""
        if self._has_dropped_games and self.storing:
            self._has_dropped_games = False
            raise OutOfSync("games were left out while the disk was full")

    async def apply(self, message: ReplicationMessage, line: bytes) -> None:
        """Apply a message, and queue it for the disk. `line` is its JSON.

        Raises OutOfSync if it is out of order, and ValidationError if a document is unreadable.
        """
        match message:
            case EventUpdate():
                self._apply_event(message, line)
            case DocumentsUpdate():
                self._apply_documents(message)
            case BoardListUpdate():
                self._apply_board_list(message)
            case ArchivedGameUpdate():
                await self._apply_archived_game(message)
            case _:
                self.replica.apply(message)
        await self.replica.yield_periodically()

    async def run(self) -> None:
        """Write to disk at intervals, and once more when cancelled."""
        try:
            while True:
                await asyncio.sleep(WRITE_INTERVAL)
                await self.write()
        finally:
            await self.write()

    async def write(self) -> None:
        """Write what is pending. If the disk is full, it stays pending, and viewers are served all the same."""
        await asyncio.shield(self._write())

    async def _write(self) -> None:
        async with self._write_lock:
            if not (self._is_dirty and self.server_id):
                return

            boards = [
                (number, shown.seq, 0 if shown.game is None else shown.game.record.game)
                for number, shown in self.hub.shown.items()
            ]
            self._being_written = self._pending
            self._pending = PendingWrites()
            self._is_dirty = False
            try:
                await asyncio.to_thread(self._store.write, self.server_id, boards, self._being_written)
            except CannotWrite as error:
                self._being_written.extend(self._pending)
                self._pending = self._being_written
                self._is_dirty = True
                if self.storing:
                    log.error("%s; viewers are served all the same", error)
                self.storing = False
            else:
                if not self.storing:
                    log.info("games are being stored again")
                self.storing = True
            finally:
                self._being_written = PendingWrites()

    async def _editions(self, *, own: bool) -> dict[GameKey, str]:
        await self.write()
        # A game that is unwritten before or after the read may differ from its stored edition.
        unwritten = [*self._being_written.games, *self._pending.games]
        stored = await asyncio.to_thread(self._store.editions, own=own)
        unwritten += [*self._being_written.games, *self._pending.games]
        return {(board, game): edition for board, game, edition in stored} | dict.fromkeys(unwritten, UNKNOWN_EDITION)

    def _apply_event(self, update: EventUpdate, line: bytes) -> None:
        board = update.board
        fingerprint_before = game_fingerprint(self.hub.latest_game(board))
        self.replica.apply(update)
        self._pending.events[board, update.seq] = fingerprint_before, line
        if update.event:
            game = self.hub.latest_game(board) if update.game is None else update.game
            self._queue_game(board, update.event.game, game)
        self._is_dirty = True

    def _apply_documents(self, update: DocumentsUpdate) -> None:
        for kind, _, text in update.documents:  # An unreadable one must not reach the disk.
            if text and kind in REPLICATED_KINDS:
                REPLICATED_KINDS[kind].model_validate_json(text)

        changed = self.replica.apply_documents(update)
        self._pending.documents |= {(kind, number): text for kind, number, text in changed}
        self._clear_pgn_cache()
        self._is_dirty = True

    def _apply_board_list(self, update: BoardListUpdate) -> None:
        before = dict(self.hub.shown)
        self.replica.apply(update)
        for board in before.keys() | self.hub.shown.keys():
            if before.get(board) is self.hub.shown.get(board):
                continue
            self._pending.discard_events(board)
            self._clear_pgn_cache()
            game = self.hub.latest_game(board)
            if game is not None:
                self._queue_game(board, game.record.game, game)
        self._is_dirty = True

    async def _apply_archived_game(self, update: ArchivedGameUpdate) -> None:
        if len(self._pending.games) >= MAX_UNWRITTEN_GAMES and self.storing:
            await self.write()
        if len(self._pending.games) >= MAX_UNWRITTEN_GAMES and not self.storing:
            self._has_dropped_games = True
            return

        self._queue_game(update.board, update.number, update.game, update.edition)
        self._clear_pgn_cache()
        self.hub.note_archive_change(update.board, update.number)

    def _queue_game(self, board: int, number: int, game: DatedRecord | None, edition: str = UNKNOWN_EDITION) -> None:
        self._pending.games[board, number] = game, edition
        self._is_dirty = True
        self._archived_boards.add(board)
