"""What one look at a board says about its 64 squares."""

from dataclasses import dataclass

import chess
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Mask = NDArray[np.bool_]
Cells = NDArray[np.integer]
"""One index into CLASSES for each of 64 squares, row by row: a8 first, or far left first in a picture."""

CLASSES = ".PNBRQKpnbrqk"
EMPTY = 0
SIDES = np.array([0] + [1] * 6 + [2] * 6)
"""For each class: 0 empty, 1 White, 2 Black."""
SQUARES = np.arange(64)

ORIENTATIONS: NDArray[np.intp] = np.array(
    [
        np.rot90(grid, turns).ravel()
        for grid in (np.arange(64).reshape(8, 8), np.arange(64).reshape(8, 8)[:, ::-1])
        for turns in range(4)
    ]
)
"""`seen[ORIENTATIONS[i]]` puts a picture's squares in board order. 0 to 3 are quarter turns; 4 to 7 are mirrored."""


@dataclass(frozen=True)
class Reading:
    """Evidence about each square, in the picture's order: the far row first, left to right."""

    time: float
    """Capture time in seconds. Only differences matter."""
    probabilities: Floats
    """64 x 13, over CLASSES."""
    hidden: Floats
    """64: the probability that a hand, a head or the frame's edge hides the square."""
    far_left_light: float = 0.0
    """From 1 (the far left square is surely a light one) to -1 (surely dark); 0 if unknown."""
    features: Floats | None = None
    """64 x N: what the reader makes of each square, for telling whether it has changed and for learning the set."""
    local_features: Floats | None = None
    """64 x N: the same before the reader compares squares, which keeps more of how the square itself looks."""
    patches: Floats | None = None
    """64 x N: each square's coarse pixels, for telling whether it has changed."""
    viewpoint: int = 0
    """Changes whenever the board had to be found anew, so that earlier looks no longer compare."""
    picture: bytes | None = None
    """The board's crop as a JPEG."""
    timed: bool = True
    """False if `time` only orders the readings."""


def class_of(piece: chess.Piece | None) -> int:
    return EMPTY if piece is None else piece.piece_type + (0 if piece.color == chess.WHITE else 6)


def cells_of(board: chess.BaseBoard) -> Cells:
    cells = np.zeros(64, np.int8)
    for square, piece in board.piece_map().items():
        cells[square ^ 56] = class_of(piece)
    return cells


def board_of(cells: Cells) -> chess.Board:
    """The pieces alone: White to move, and no castling rights."""
    board = chess.Board(None)
    for index in np.flatnonzero(cells):
        board.set_piece_at(int(index) ^ 56, chess.Piece.from_symbol(CLASSES[cells[index]]))
    return board


def square_names(squares: Mask) -> tuple[str, ...]:
    """The names of a mask's squares, given a8 first."""
    return tuple(sorted(chess.square_name(int(index) ^ 56) for index in np.flatnonzero(squares)))
