"""The loop that works out what players of each rating would play. No move ever waits for it."""

import asyncio
import logging
from collections.abc import Callable, Mapping

from ..broadcast.messages import LikelyMove, Suggestion, SuggestionsMessage
from ..game.record import Record
from ..models.moves.human import HumanModel
from .bus import Bus
from .topics import NEWS, STORED

RATINGS = (1200, 1600, 2000)
MOVES_PER_RATING = 3

log = logging.getLogger(__name__)


def suggest(model: HumanModel, record: Record) -> tuple[Suggestion, ...]:
    """None for a position in which no move can be played."""
    board = record.board()
    if board.was_into_check() or not any(board.legal_moves):
        return ()
    return tuple(
        Suggestion(
            rating=rating,
            moves=tuple(
                LikelyMove(uci=move.uci(), san=board.san(move), probability=round(probability, 4))
                for move, probability in list(likely.items())[:MOVES_PER_RATING]
            ),
        )
        for rating, likely in zip(RATINGS, model.ladder(board, RATINGS), strict=True)
    )


class Advisor:
    """Keeps only each board's newest position: one that has been left behind is never worked on."""

    def __init__(
        self, advise: Callable[[Record], tuple[Suggestion, ...]], bus: Bus, records: Mapping[int, Record]
    ) -> None:
        self._advise, self._bus = advise, bus
        self._inbox = bus.subscribe(STORED)
        self._latest = dict(records)
        self._waiting = dict(records)
        self._work_to_do = asyncio.Event()

    async def run(self) -> None:
        working = asyncio.create_task(self._work())
        try:
            async for stored in self._inbox:
                record, known = stored.game.record, self._latest.get(stored.board)
                if known is None or (
                    record.game >= known.game and (record.game, record.fen) != (known.game, known.fen)
                ):
                    self._latest[stored.board] = self._waiting[stored.board] = record
                    self._work_to_do.set()
        finally:
            working.cancel()

    async def _work(self) -> None:
        while True:
            while self._waiting:
                board = next(iter(self._waiting))
                record = self._waiting.pop(board)
                try:
                    suggestions = await asyncio.to_thread(self._advise, record)
                except Exception:  # The game matters more than the advice.
                    log.exception("board %d: no suggestions for %s", board, record.fen)
                else:
                    await self._bus.publish(
                        NEWS, SuggestionsMessage(board=board, fen=record.fen, suggestions=suggestions)
                    )
            self._work_to_do.clear()
            await self._work_to_do.wait()
