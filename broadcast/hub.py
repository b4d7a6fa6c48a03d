"""The present state of every board, and its fan-out to viewers. Once serving, only the event loop touches it."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from ..game.events import Event
from .archive import DatedRecord
from .messages import (
    MESSAGE_OF_EVENT,
    BoardState,
    CameraMessage,
    CameraState,
    GameChange,
    Message,
    Snapshot,
    StorageMessage,
    Suggestion,
    SuggestionsMessage,
)

MAX_BACKLOG = 256
"""Messages that may wait for one viewer. One more, and a new snapshot takes their place."""


@dataclass
class _Game:
    """A game as it stood after one event, with its PGN written at most once."""

    board: int
    dated: DatedRecord

    @cached_property
    def texts(self) -> dict[str, str]:
        record = self.dated.record
        return {
            "fen": record.fen,
            "san": record.plies[-1].san if record.plies else "",
            "pgn": self.dated.pgn(self.board),
        }


@dataclass
class _Board:
    number: int
    seq: int
    game: _Game | None
    camera: CameraState
    suggestions: tuple[Suggestion, ...] = ()
    picture: bytes | None = None

    def state(self) -> BoardState:
        texts = self.game.texts if self.game else {"fen": None, "san": "", "pgn": ""}
        record = self.game and self.game.dated.record
        return BoardState(
            board=self.number, seq=self.seq, record=record, suggestions=self.suggestions, camera=self.camera, **texts
        )


class Viewer:
    """One connection's queue."""

    def __init__(self, hub: "Hub") -> None:
        self._hub = hub
        self._backlog: asyncio.Queue[str | None] = asyncio.Queue(MAX_BACKLOG)
        self._start_over()

    async def next(self) -> str:
        if (text := await self._backlog.get()) is not None:
            return text
        self._needs_snapshot = False
        return self._hub.snapshot()

    def offer(self, text: str) -> None:
        if self._backlog.full():
            self._start_over()
        if not self._needs_snapshot:  # The snapshot, taken when its turn comes, will hold this too.
            self._backlog.put_nowait(text)

    def _start_over(self) -> None:
        while not self._backlog.empty():
            self._backlog.get_nowait()
        self._backlog.put_nowait(None)
        self._needs_snapshot = True


class Hub:
    def __init__(self, banner: str | None = None) -> None:
        self.viewers: set[Viewer] = set()
        self._banner = banner
        self._storing = True
        self._boards: dict[int, _Board] = {}
        self._snapshot: str | None = None

    def __contains__(self, board: int) -> bool:
        return board in self._boards

    def add_board(self, board: int, seq: int, game: DatedRecord | None, camera: CameraState) -> None:
        self._boards[board] = _Board(board, seq, game and _Game(board, game), camera)

    def boards(self) -> tuple[BoardState, ...]:
        return tuple(board.state() for board in self._boards.values())

    def games(self) -> dict[int, DatedRecord]:
        return {number: board.game.dated for number, board in self._boards.items() if board.game}

    def picture(self, board: int) -> bytes | None:
        return self._boards[board].picture

    def snapshot(self) -> str:
        """Kept until something changes, since a whole audience may reconnect at once."""
        if self._snapshot is None:
            self._snapshot = Snapshot(
                banner=self._banner, storing=self._storing, boards=self.boards()
            ).model_dump_json()
        return self._snapshot

    @contextmanager
    def viewer(self) -> Iterator[Viewer]:
        self.viewers.add(viewer := Viewer(self))
        try:
            yield viewer
        finally:
            self.viewers.remove(viewer)

    def show_event(self, number: int, seq: int, event: Event, after: DatedRecord) -> None:
        board, game = self._boards[number], _Game(number, after)
        before = board.game and board.game.dated.record
        board.seq = seq
        if before is None or event.game >= before.game:  # An earlier game may still be given its result.
            board.game = game
            if before is None or (before.game, before.fen) != (event.game, after.record.fen):
                board.suggestions = ()
        kind, fields = MESSAGE_OF_EVENT[type(event)], dict(event, board=number, seq=seq)
        self._send(kind.model_validate(fields | game.texts if issubclass(kind, GameChange) else fields))

    def show_news(self, news: SuggestionsMessage | CameraMessage | StorageMessage) -> None:
        match news:
            case SuggestionsMessage():
                board = self._boards[news.board]
                if board.game is None or board.game.dated.record.fen != news.fen:
                    return  # The game has moved on.
                board.suggestions = news.suggestions
            case CameraMessage():
                if self._boards[news.board].camera == news.camera:
                    return
                self._boards[news.board].camera = news.camera
            case StorageMessage():
                self._storing = news.storing
        self._send(news)

    def show_picture(self, board: int, jpeg: bytes) -> None:
        self._boards[board].picture = jpeg

    def _send(self, message: Message) -> None:
        self._snapshot = None
        text = message.model_dump_json()
        for viewer in self.viewers:
            viewer.offer(text)
