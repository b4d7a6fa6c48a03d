"""Brings a mirror's archive into line, one game at a time, behind what is live."""

import asyncio
import time
from collections.abc import Callable, Iterable
from contextlib import suppress

from ...game.errors import BoardcastError
from ..gallery import Gallery
from .dispatches import Shelved, encode
from .past import Past

NAP = 0.02
"""Seconds between two looks for room on the link."""
Key = tuple[int, int]


class Backfill:
    def __init__(self, gallery: Gallery, past: Past, held: Iterable[tuple[int, int, str]]) -> None:
        self._gallery, self._past = gallery, past
        self._held = {(board, game): edition for board, game, edition in held}
        self._owed: dict[Key, str] = {}
        """With their editions. The last goes first."""
        self._fetching: Key | None = None
        self._must_compare = True
        self._work_to_do = asyncio.Event()

    def compare_again(self) -> None:
        self._must_compare, self._fetching = True, None
        self._work_to_do.set()

    def was_sent(self, board: int, game: int) -> None:
        """The mirror is told of the game's new state with an event, and must not get an older one after that."""
        self._held[board, game] = ""
        self._owed.pop((board, game), None)
        if self._fetching == (board, game):
            self._fetching = None

    def owe(self, board: int, game: int) -> None:
        self._owed[board, game] = ""
        self._work_to_do.set()

    async def run(self, offer: Callable[[bytes], None], has_room: Callable[[], bool]) -> None:
        """For ever. It rests for as long as it has worked, since the hall has games to follow."""
        while True:
            self._work_to_do.clear()
            if not has_room():
                await asyncio.sleep(NAP)
            elif self._must_compare:
                await self._compare()
            elif self._owed:
                began = time.monotonic()
                with suppress(BoardcastError):  # A damaged game is left out.
                    await self._send(*self._owed.popitem(), offer)
                await asyncio.sleep(time.monotonic() - began)
            else:
                await self._work_to_do.wait()

    async def _compare(self) -> None:
        self._must_compare = False
        editions = await self._past.editions()
        self._owed |= {key: new for key, new in reversed(editions.items()) if not new or self._held.get(key) != new}
        self._owed |= dict.fromkeys(self._held.keys() - editions.keys(), "")

    async def _send(self, key: Key, edition: str, offer: Callable[[bytes], None]) -> None:
        board, number = self._fetching = key
        shown = self._gallery.hub.shown.get(board)
        if shown and shown.game and shown.game.record.game == number:
            self._held[key] = ""  # It came with its board.
            return
        game = await self._gallery.game(board, number)
        if self._fetching and (game or key in self._held):  # Not even the number of a game that is yet to be shown.
            offer(encode(Shelved(board=board, number=number, game=game, edition=edition)))
            self._held[key] = edition
