"""Every board as one audience has it, and the fan-out to that audience's viewers. Only the event loop touches it."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Protocol

from ..game.advice import Advice, Suggestion
from ..game.events import Event
from .archive import DatedRecord
from .messages import (
    MESSAGE_OF_EVENT,
    AdviceMessage,
    BoardState,
    CameraMessage,
    CameraState,
    EventView,
    GameChange,
    Message,
    Snapshot,
    Standing,
    StorageMessage,
    SuggestionsMessage,
    TimeMessage,
    WithheldMessage,
)
from .taps import AdviceShown, CameraShown, EventShown, Happening, Refreshed, StorageShown

MAX_BACKLOG = 256
"""Messages that may wait for one viewer. One more, and a new snapshot takes their place."""
DIGEST_RATINGS, DIGEST_MOVES = (1200, 1600, 2000), 3


class Outlook(Protocol):
    """How things look to an audience."""

    def standing(self, board: int, game: DatedRecord) -> Standing: ...

    def may_advise(self, game: DatedRecord) -> bool: ...

    def camera_view(self, board: int, camera: CameraState) -> CameraState: ...

    def event_view(self) -> EventView: ...


@dataclass
class Shown:
    """One board."""

    number: int
    seq: int
    game: DatedRecord | None
    camera: CameraState
    advice: Advice | None = None
    standing: Standing | None = None
    """Made when first needed, since writing PGN is the dearest part of a move."""


class Viewer:
    """One connection's queue."""

    def __init__(self, hub: "Hub", *, advised: bool) -> None:
        self.advised = advised
        self._hub = hub
        self._backlog: asyncio.Queue[str | None] = asyncio.Queue(MAX_BACKLOG)
        self.start_over()

    async def next(self) -> str:
        if (text := await self._backlog.get()) is not None:
            return text
        self._needs_snapshot = False
        self.offer(TimeMessage(now=time.time()).model_dump_json())
        return self._hub.snapshot(advised=self.advised)

    def offer(self, text: str) -> None:
        if self._backlog.full():
            self.start_over()
        if not self._needs_snapshot:  # The snapshot, taken when its turn comes, will hold this too.
            self._backlog.put_nowait(text)

    def start_over(self) -> None:
        while not self._backlog.empty():
            self._backlog.get_nowait()
        self._backlog.put_nowait(None)
        self._needs_snapshot = True


class Hub:
    def __init__(self, outlook: Outlook, banner: str | None = None) -> None:
        self.viewers: set[Viewer] = set()
        self.shown: dict[int, Shown] = {}
        self.storing = True
        self.wants_advice: Callable[[], None] = lambda: None
        """Called when some board's position, or who plays it, may have changed."""
        self.taps: list[Callable[[Happening], None]] = []
        """Each is called after every change, and must neither block nor raise."""
        self._outlook, self._banner = outlook, banner
        self._snapshots: dict[bool, str] = {}

    def boards(self, *, advised: bool = True) -> tuple[BoardState, ...]:
        return tuple(self._state(self.shown[number], advised) for number in sorted(self.shown))

    def snapshot(self, *, advised: bool = True) -> str:
        """Kept until something changes, since a whole audience may reconnect at once."""
        if advised not in self._snapshots:
            event, boards = self._outlook.event_view(), self.boards(advised=advised)
            snapshot = Snapshot(banner=self._banner, storing=self.storing, event=event, boards=boards)
            self._snapshots[advised] = snapshot.model_dump_json()
        return self._snapshots[advised]

    @contextmanager
    def viewer(self, *, advised: bool = True) -> Iterator[Viewer]:
        self.viewers.add(viewer := Viewer(self, advised=advised))
        try:
            yield viewer
        finally:
            self.viewers.remove(viewer)

    def refresh(self) -> None:
        """Names, settings or boards have changed. Whatever waits to be sent was written under the old ones."""
        self._snapshots.clear()
        for board in self.shown.values():
            board.standing = None
        for viewer in self.viewers:
            viewer.start_over()
        self.wants_advice()
        self._tell(Refreshed())

    def send_snapshot(self) -> None:
        """After what waits to be sent, not in its place."""
        self._snapshots.clear()
        for viewer in self.viewers:
            viewer.offer(self.snapshot(advised=viewer.advised))
        self._tell(Refreshed())

    def show_event(self, number: int, seq: int, event: Event, after: DatedRecord) -> None:
        board = self.shown[number]
        before, board.seq = board.game, seq
        is_latest = before is None or event.game >= before.record.game  # An earlier game may still be corrected.
        had_advice = self._advice(board)
        if is_latest:
            board.game, board.standing = after, None
            if before is None or (before.record.game, before.record.fen) != (event.game, after.record.fen):
                board.advice = None
                self.wants_advice()
        self._snapshots.clear()
        if self.viewers:
            kind, fields = MESSAGE_OF_EVENT[type(event)], dict(event, board=number, seq=seq)
            if issubclass(kind, GameChange):
                fields |= dict(self._standing(board, after) if is_latest else self._outlook.standing(number, after))
            self.send(kind.model_validate(fields))
        self._tell(EventShown(number, seq, (event, after)))
        if not had_advice:  # It may have been withheld until the game ended.
            self._send_advice(board)

    def withhold_event(self, number: int, seq: int) -> None:
        self.shown[number].seq = seq
        self.send(WithheldMessage(board=number, seq=seq))
        self._tell(EventShown(number, seq, None))

    def show_advice(self, number: int, advice: Advice) -> None:
        board = self.shown.get(number)
        if board and board.game and board.game.record.fen == advice.fen and board.advice != advice:
            digest_was = _digest(board.advice)
            board.advice = advice
            self._send_advice(board, with_digest=_digest(advice) != digest_was)

    def show_camera(self, number: int, camera: CameraState) -> None:
        if (board := self.shown.get(number)) and board.camera != camera:
            before, after = (self._outlook.camera_view(number, each) for each in (board.camera, camera))
            board.camera = camera
            if before != after:
                self.send(CameraMessage(board=number, camera=after))
                self._tell(CameraShown(number))

    def show_storage(self, news: StorageMessage) -> None:
        self.storing = news.storing
        self.send(news)
        self._tell(StorageShown(news.storing))

    def send(self, message: Message) -> None:
        self._snapshots.clear()
        text, is_advice = message.model_dump_json(), isinstance(message, AdviceMessage | SuggestionsMessage)
        for viewer in self.viewers:
            if viewer.advised or not is_advice:
                viewer.offer(text)

    def _send_advice(self, board: Shown, *, with_digest: bool = True) -> None:
        if advice := self._advice(board):
            self.send(AdviceMessage(board=board.number, advice=advice))
            if with_digest:
                self.send(SuggestionsMessage(board=board.number, fen=advice.fen, suggestions=_digest(advice) or ()))
            self._tell(AdviceShown(board.number))

    def _tell(self, happening: Happening) -> None:
        for tap in self.taps:
            tap(happening)

    def _advice(self, board: Shown) -> Advice | None:
        return board.advice if board.game and self._outlook.may_advise(board.game) else None

    def _standing(self, board: Shown, game: DatedRecord) -> Standing:
        board.standing = board.standing or self._outlook.standing(board.number, game)
        return board.standing

    def _state(self, board: Shown, advised: bool) -> BoardState:
        advice = self._advice(board) if advised else None
        return BoardState(
            board=board.number,
            seq=board.seq,
            record=board.game and board.game.record,
            advice=advice,
            suggestions=_digest(advice) or (),
            camera=self._outlook.camera_view(board.number, board.camera),
            **(dict(self._standing(board, board.game)) if board.game else {}),
        )


def _digest(advice: Advice | None) -> tuple[Suggestion, ...] | None:
    if advice is None:
        return None
    rungs = (rung for rung in advice.ladder if rung.rating in DIGEST_RATINGS)
    return tuple(
        Suggestion(
            rating=rung.rating, moves=tuple(m.model_copy(update={"trap": False}) for m in rung.moves[:DIGEST_MOVES])
        )
        for rung in rungs
    )
