"""What the broadcast needs from wherever games are kept."""

from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from ..game.pgn import to_pgn
from ..game.record import Record


@dataclass(frozen=True)
class DatedRecord:
    record: Record
    started: float
    """Unix time."""

    def pgn(self, board: int) -> str:
        day = f"{datetime.fromtimestamp(self.started):%Y.%m.%d}"
        return to_pgn(self.record, {"Date": day, "Round": f"{self.record.game}.{board}", "Board": str(board)})


class Archive(Protocol):
    """Its calls block. Boards and their games count from 1."""

    def last_game(self, board: int) -> int: ...

    def game(self, board: int, game: int) -> DatedRecord | None: ...

    def picture(self, board: int, key: str) -> bytes | None: ...
