"""Turns all that an audience is shown into replication messages, encoded once for any number of replicas."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass

from ...game.advice import Advice
from ...game.events import GameStarted
from ..live.archive_view import ArchiveView
from ..live.hub import ShownBoard
from ..live.hub_events import AdviceShown, ArchiveChanged, CameraShown, EventShown, HubEvent, Refreshed, StorageShown
from ..schemas.messages import CameraState
from ..schemas.stored_game import DatedRecord
from ..tournament.document_cache import StoredDocument
from .backfill import Backfill
from .protocol import (
    MAX_REPLAY,
    AdviceUpdate,
    BoardListUpdate,
    BoardSnapshot,
    CameraUpdate,
    DocumentsUpdate,
    ReplicaProgress,
    ReplicaState,
    ReplicationMessage,
    StorageUpdate,
    digest_of_documents,
    encode,
    event_update,
    game_fingerprint,
)
from .redaction import DocumentRedactor
from .replay import ViewHistory
from .subscription import Subscription


@dataclass
class _PublishedBoard:
    """A board as every replica that is up to date has it."""

    number: int
    seq: int
    game: DatedRecord | None
    camera: CameraState
    advice: Advice | None = None

    def as_snapshot(self) -> BoardSnapshot:
        return BoardSnapshot(board=self.number, seq=self.seq, game=self.game, camera=self.camera)


class Publisher:
    """Feeds the replicas of one audience's view. Use it on the event loop.

    It learns of games only from the audience's hub, so no replica can get anything early.
    """

    def __init__(self, view: ArchiveView, history: ViewHistory, *, hide_camera_problems: bool = False) -> None:
        """A camera's problem may name its address, so hide problems from replicas outside the venue."""
        self.message_count = 0
        self._view = view
        self._hub = view.hub
        self._history = history
        self._hide_camera_problems = hide_camera_problems
        self._redactor = DocumentRedactor(view, history)
        self._subscriptions: set[Subscription] = set()
        self._boards: dict[int, _PublishedBoard] = {}
        self._delay = view.delay
        self._publish_differences()
        self._hub.subscribe(self._on_hub_event)

    def subscribe(self, replica: ReplicaState, has_messages: asyncio.Event) -> Subscription:
        """Start feeding a replica. `has_messages` is set when there may be more to take. Close the result when done."""
        boards = [board.as_snapshot() for board in self._boards.values()]
        advice = [
            AdviceUpdate(board=number, advice=board.advice) for number, board in self._boards.items() if board.advice
        ]
        catch_up = self._catch_up(replica, self._redactor.texts(), boards, [self._board_list(is_news=False), *advice])
        backfill = None if replica.games is None else Backfill(self._view, self._history, replica.games)

        subscription = Subscription(catch_up, backfill, has_messages, self._subscriptions.discard)
        self._subscriptions.add(subscription)
        return subscription

    async def _catch_up(
        self,
        replica: ReplicaState,
        documents: list[tuple[str, int, str]],
        boards: list[BoardSnapshot],
        last_messages: list[ReplicationMessage],
    ) -> AsyncIterator[bytes]:
        """The messages that lead from what a replica holds to how things stood when it subscribed."""
        if replica.documents != digest_of_documents(documents):
            yield encode(DocumentsUpdate(documents=tuple(documents), whole=True))

        for board in boards:
            missed = await self._missed_events(replica.boards.get(board.board), board)
            if missed is None:
                yield encode(board)
                continue
            for line in missed:
                yield line
            yield encode(CameraUpdate(board=board.board, camera=board.camera))

        for message in last_messages:
            yield encode(message)

    async def _missed_events(self, progress: ReplicaProgress | None, board: BoardSnapshot) -> list[bytes] | None:
        """The events that a replica lacks of a board. None if the board must be sent whole."""
        if progress is None:
            return None
        if progress.seq == board.seq and progress.likeness == game_fingerprint(board.game):
            return []
        if 0 < board.seq - progress.seq <= MAX_REPLAY:
            return await self._history.replay(progress, board)
        return None

    def _on_hub_event(self, event: HubEvent) -> None:
        match event:
            case EventShown():
                self._publish_event(event)
            case AdviceShown(board) | CameraShown(board) if board in self._boards:
                self._publish_camera_and_advice(self._hub.shown[board])
            case StorageShown(storing):
                self._send(StorageUpdate(storing=storing))
            case ArchiveChanged(board, game):
                self._send_documents(self._redactor.reveal_players(board, game))
                for backfill in self._backfills():
                    backfill.queue_game(board, game)
            case Refreshed():
                self._publish_differences()

    def _publish_event(self, change: EventShown) -> None:
        board = self._boards[change.board]
        shown = self._hub.shown[change.board]
        if change.shown:
            event, _ = change.shown
            if isinstance(event, GameStarted):
                self._send_documents(self._redactor.reveal_players(board.number, event.game))
            for backfill in self._backfills():
                backfill.mark_sent(board.number, event.game)
        if self._subscriptions:
            self._send(event_update(board.number, change.seq, board.game, change.shown))

        board.seq = change.seq
        board.game = shown.game
        if shown.advice is None:
            board.advice = None

    def _publish_differences(self) -> None:
        """Compare the whole view with what replicas have, and send what differs."""
        self._send_documents(self._redactor.changes())

        before = self._boards
        self._boards = {}
        for number, shown in self._hub.shown.items():
            board = before.get(number)
            if board is None or board.seq != shown.seq or board.game is not shown.game:
                board = _PublishedBoard(number, shown.seq, shown.game, self._camera(shown))
                self._send(board.as_snapshot())
                self._compare_archives()
            self._boards[number] = board
        self._send(self._board_list(is_news=True))

        for shown in self._hub.shown.values():
            self._publish_camera_and_advice(shown)
        if self._delay != self._view.delay:
            self._delay = self._view.delay
            self._compare_archives()

    def _publish_camera_and_advice(self, shown: ShownBoard) -> None:
        board = self._boards[shown.number]
        camera = self._camera(shown)
        if camera != board.camera:
            self._send(CameraUpdate(board=board.number, camera=camera))
        board.camera = camera

        advice = self._hub.advice(shown)
        if advice is not None and advice is not board.advice:
            self._send(AdviceUpdate(board=board.number, advice=advice))
        board.advice = advice

    def _camera(self, shown: ShownBoard) -> CameraState:
        camera = self._view.camera_view(shown.number, shown.camera)
        return CameraState(state=camera.state) if self._hide_camera_problems and camera.problem else camera

    def _board_list(self, *, is_news: bool) -> BoardListUpdate:
        hub = self._hub
        return BoardListUpdate(boards=tuple(self._boards), banner=hub.banner, storing=hub.storing, is_news=is_news)

    def _backfills(self) -> list[Backfill]:
        return [subscription.backfill for subscription in self._subscriptions if subscription.backfill]

    def _compare_archives(self) -> None:
        for backfill in self._backfills():
            backfill.compare_again()

    def _send_documents(self, documents: Sequence[StoredDocument]) -> None:
        if documents:
            self._send(DocumentsUpdate(documents=tuple(documents)))

    def _send(self, message: ReplicationMessage) -> None:
        self.message_count += 1
        if self._subscriptions:
            line = encode(message)
            for subscription in list(self._subscriptions):  # One that overflows removes itself.
                subscription.put(line)
