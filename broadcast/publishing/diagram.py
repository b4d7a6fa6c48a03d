"""Says where a diagram's pieces and arrows go. A square is one unit wide, and the top left corner is at 0, 0."""

from dataclasses import dataclass
from functools import cache

import chess
import chess.svg

from .templates import data_url


@dataclass(frozen=True)
class Diagram:
    """A position as one side sees it."""

    fen: str
    flipped: bool = False

    def pieces(self) -> list[tuple[str, int, int]]:
        """Return each piece's drawing, by its name in `piece_drawings`, with its column and its row."""
        board = chess.BaseBoard(self.fen.split()[0])
        return [(_drawing_name(piece), *self._cell(square)) for square, piece in board.piece_map().items()]

    def arrow(self, uci: str) -> tuple[float, float, float, float]:
        """Return x and y of the centre of the square that a move leaves, and then of the square that it reaches."""
        move = chess.Move.from_uci(uci)
        from_x, from_y = self._cell(move.from_square)
        to_x, to_y = self._cell(move.to_square)
        return from_x + 0.5, from_y + 0.5, to_x + 0.5, to_y + 0.5

    def _cell(self, square: chess.Square) -> tuple[int, int]:
        file = chess.square_file(square)
        rank = chess.square_rank(square)
        return (7 - file, rank) if self.flipped else (file, 7 - rank)


@cache
def piece_drawings() -> dict[str, str]:
    """Return python-chess's drawings as data addresses, named `wK`, `bP` and so on."""
    pieces = [chess.Piece(kind, colour) for kind in chess.PIECE_TYPES for colour in chess.COLORS]
    return {_drawing_name(piece): data_url(chess.svg.piece(piece), "image/svg+xml") for piece in pieces}


def _drawing_name(piece: chess.Piece) -> str:
    return ("w" if piece.color == chess.WHITE else "b") + piece.symbol().upper()
