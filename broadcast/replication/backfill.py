"""Brings a replica's archive up to date, one game at a time, whenever no live message waits."""

import asyncio
import time
from collections.abc import Callable, Iterable
from contextlib import suppress

from ...game.errors import BoardcastError
from ..live.archive_view import ArchiveView
from ..slices import in_slices
from .protocol import UNKNOWN_EDITION, ArchivedGameUpdate, GameKey, encode
from .replay import ViewHistory

POLL_INTERVAL = 0.02
"""Seconds between two checks for room on the link."""


class Backfill:
    """Sends one replica the past games whose edition differs from the one that it holds."""

    def __init__(self, view: ArchiveView, history: ViewHistory, held: Iterable[tuple[int, int, str]]) -> None:
        """`held` gives the board, number and edition of each game in the replica's archive."""
        self._view = view
        self._history = history
        self._held = {(board, game): edition for board, game, edition in held}
        self._to_send: dict[GameKey, str] = {}
        """Games with their editions. The last goes first."""
        self._fetching: GameKey | None = None
        """The game that is being read. Setting it to None discards that read."""
        self._must_compare = True
        self._work_to_do = asyncio.Event()

    def compare_again(self) -> None:
        """Compare the whole archive again, since any game may now look different."""
        self._must_compare = True
        self._fetching = None
        self._work_to_do.set()

    def mark_sent(self, board: int, game: int) -> None:
        """Note that an event has given the replica a game's new state. It must not get an older one after that."""
        self._held[board, game] = UNKNOWN_EDITION
        self._to_send.pop((board, game), None)
        if self._fetching == (board, game):
            self._fetching = None

    def queue_game(self, board: int, game: int) -> None:
        self._to_send[board, game] = UNKNOWN_EDITION
        self._work_to_do.set()

    async def run(self, send: Callable[[bytes], None], has_room: Callable[[], bool]) -> None:
        """Send games until cancelled. It rests for as long as it has worked, since live games come first."""
        while True:
            self._work_to_do.clear()
            if not has_room():
                await asyncio.sleep(POLL_INTERVAL)
            elif self._must_compare:
                await self._compare()
            elif self._to_send:
                began = time.monotonic()
                key, edition = self._to_send.popitem()
                with suppress(BoardcastError):  # A damaged game is left out.
                    await self._send_game(key, edition, send)
                await asyncio.sleep(time.monotonic() - began)
            else:
                await self._work_to_do.wait()

    async def _compare(self) -> None:
        self._must_compare = False
        editions = await self._history.editions()
        async for key, edition in in_slices(reversed(editions.items())):
            if edition == UNKNOWN_EDITION or self._held.get(key) != edition:
                self._to_send[key] = edition
        async for key in in_slices(list(self._held)):
            if key not in editions:
                self._to_send[key] = UNKNOWN_EDITION

    async def _send_game(self, key: GameKey, edition: str, send: Callable[[bytes], None]) -> None:
        board, number = key
        self._fetching = key
        if self._view.game_on_wall(board, number):
            self._held[key] = UNKNOWN_EDITION  # The replica got it with its board.
            return

        game = await self._view.game(board, number)
        # A replica must not learn even the number of a game that is yet to be shown.
        if self._fetching and (game or key in self._held):
            send(encode(ArchivedGameUpdate(board=board, number=number, game=game, edition=edition)))
            self._held[key] = edition
