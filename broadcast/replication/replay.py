"""Rebuilds from the event log what a replica has missed."""

import asyncio
import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Protocol

from ...game.errors import BoardcastError
from ..live.delay import DelayLine, ReleasedEvent
from ..live.log_view import LogView
from ..schemas.documents import MAX_DELAY_MINUTES
from ..schemas.stored_game import DatedRecord, IndexQuery, LogEntry
from .protocol import (
    UNKNOWN_EDITION,
    BoardSnapshot,
    GameKey,
    ReplicaProgress,
    digest,
    encode,
    event_update,
    game_fingerprint,
    later_game,
)

GAMES_PER_STEP = 256


class ViewHistory(Protocol):
    """What an audience has been shown so far."""

    def has_begun(self, board: int, game: int) -> bool:
        """Whether the audience has been shown the game's start."""
        ...

    def is_past_any_delay(self, board: int, game: int) -> bool:
        """Whether `has_begun` is true for good, however the delay is changed."""
        ...

    async def replay(self, progress: ReplicaProgress, board: BoardSnapshot) -> list[bytes] | None:
        """The encoded events that lead from a replica's progress to a board's state. None if no events do."""
        ...

    async def editions(self) -> dict[GameKey, str]:
        """Each archived game's edition, the latest game first. Equal editions mean equal games."""
        ...


class LogHistory:
    """The `ViewHistory` of a `LogView`. What the delay released depends on the log alone, so it can be recomputed."""

    def __init__(self, view: LogView) -> None:
        self._view = view
        self._archive = view.archive
        self._start_times = {(row.board, row.game): row.started for row in self._archive.index(0, math.inf)}

    def has_begun(self, board: int, game: int) -> bool:
        shown = self._view.game_on_wall(board, game)
        if shown is not None:
            self._start_times[board, game] = shown.started
            return True

        if (board, game) not in self._start_times:
            with suppress(BoardcastError):  # A damaged game is shown to nobody.
                stored = self._archive.game(board, game)
                if stored is not None and not stored.record.aside:  # A removed game may be brought back.
                    self._start_times[board, game] = stored.started
        started = self._start_times.get((board, game), math.inf)
        return started + self._view.delay <= self._view.documents.now()

    def is_past_any_delay(self, board: int, game: int) -> bool:
        return self._start_times.get((board, game), math.inf) + 60 * MAX_DELAY_MINUTES <= self._view.documents.now()

    async def replay(self, progress: ReplicaProgress, board: BoardSnapshot) -> list[bytes] | None:
        try:
            return await asyncio.to_thread(self._replay, progress, board, self._view.delay)
        except BoardcastError:
            return None

    async def editions(self) -> dict[GameKey, str]:
        editions: dict[GameKey, str] = {}
        page: IndexQuery | None = IndexQuery(0, math.inf, GAMES_PER_STEP)
        while page is not None:
            page = await self._view.pacer.run(partial(self._read_editions, page, editions), background=True)
        return editions

    async def _read_editions(self, page: IndexQuery, editions: dict[GameKey, str]) -> IndexQuery | None:
        """Add the editions of one page of the index. Returns the next page, if there may be one."""
        rows = await asyncio.to_thread(self._archive.page, page)
        is_delayed = bool(self._view.delay)
        for row in rows:
            if row.seq <= self._view.seq(row.board):
                edition = digest(row.seq, row.started, row.summary.plies, row.summary.result, is_delayed)
            else:  # Some of the game is still behind the delay.
                edition = UNKNOWN_EDITION
            editions[row.board, row.game] = edition
        return replace(page, after=rows[-1]) if len(rows) == page.size else None

    def _replay(self, progress: ReplicaProgress, board: BoardSnapshot, delay: float) -> list[bytes] | None:
        log = self._archive.recent(board.board, math.nextafter(progress.started, -math.inf))
        latest: DatedRecord | None = None
        missed: list[bytes] = []
        for released in _release_all(log, delay):
            if released.seq > board.seq:
                break
            if released.seq == progress.seq + 1 and game_fingerprint(latest) != progress.likeness:
                return None
            if released.seq > progress.seq:
                if released.replacement:
                    return None
                missed.append(encode(event_update(board.board, released.seq, latest, released.shown)))
            latest = later_game(latest, released.shown[1] if released.shown else released.replacement)

        if len(missed) != board.seq - progress.seq or game_fingerprint(latest) != game_fingerprint(board.game):
            return None
        return missed


def _release_all(log: list[LogEntry], delay: float) -> Iterator[ReleasedEvent]:
    line = DelayLine(delay, (), 0, 0.0)
    for logged in log:
        line.add(logged)
    return line.release(math.inf)
