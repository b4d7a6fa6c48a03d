"""Works out from the stored log where a board stands for an audience behind some delay."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from ..schemas.stored_game import Archive, DatedRecord
from .delay import DelayLine, with_redacted_notices


@dataclass(frozen=True)
class DelayedArchive:
    """The archive as one audience sees it behind one delay. Its calls block."""

    archive: Archive
    delay: float
    is_staff: bool

    def unreleased_line(self, board: int, now: float) -> DelayLine:
        """A board's delay line, which must yet release what is due at `now` before it is used."""
        last_seq = self.archive.last_seq(board)
        recent = self.archive.recent(board, now - self.delay) if self.delay else ()
        return DelayLine(self.delay, recent, last_seq, -math.inf)

    def game(self, board: int, number: int, seq: int) -> DatedRecord | None:
        """A game that has no pending events, once the board's events up to `seq` have been released."""
        game = self.archive.game(board, number, seq)
        if game is None or (game.record.aside and not self.is_staff):
            return None
        return with_redacted_notices(game) if self.delay else game

    def main_game(self, board: int, seq: int, partly_shown: Callable[[int], DatedRecord | None]) -> DatedRecord | None:
        """The latest game that takes the board. `seq` and `partly_shown` are those of the board's delay line."""
        # Behind a delay, a game that has since been set aside may still be the main one.
        latest = self.archive.last_game(board) if self.delay else self.archive.main_game(board)
        for number in range(latest, 0, -1):
            game = partly_shown(number)
            if game is None:
                game = self.game(board, number, seq)
            if game is not None and game.record.takes_board:
                return game
        return None
