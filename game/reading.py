"""A reading is what one picture says about the 64 squares. This module also has the arrays that describe a board.

Arrays of 64 squares go row by row. In board order, a8 comes first: python-chess's square `s` has index `s ^ 56`.
In picture order, the square at the far left comes first.
"""

from dataclasses import dataclass

import chess
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Mask = NDArray[np.bool_]
Cells = NDArray[np.integer]
"""A placement: one index into CLASSES for each of the 64 squares."""

CLASSES = ".PNBRQKpnbrqk"
"""What a square can hold: nothing, or a piece in FEN's letters."""
EMPTY = 0
"""The class of an empty square."""
SIDES = np.array([0] + [1] * 6 + [2] * 6)
"""The side of each class: 0 for empty, 1 for White and 2 for Black."""
SAME_SIDE = (SIDES[:, None] == SIDES).astype(float)
"""13 x 13: 1 where two classes have the same side."""
SQUARES = np.arange(64)

ORIENTATIONS: NDArray[np.intp] = np.array(
    [
        np.rot90(grid, turns).ravel()
        for grid in (np.arange(64).reshape(8, 8), np.arange(64).reshape(8, 8)[:, ::-1])
        for turns in range(4)
    ]
)
"""The 8 ways that a board can lie in a picture: 0 to 3 are quarter turns, and 4 to 7 are the same mirrored.

`squares[ORIENTATIONS[i]]` changes picture order to board order.
"""

_NEIGHBOURS = (abs(SQUARES[:, None] // 8 - SQUARES // 8) <= 1) & (abs(SQUARES[:, None] % 8 - SQUARES % 8) <= 1)


@dataclass(frozen=True)
class Reading:
    """What one picture says about each square, in picture order."""

    time: float
    """Capture time in seconds. Only differences matter."""
    probabilities: Floats
    """64 x 13: the probability of each of CLASSES on each square."""
    hidden: Floats
    """64: the probability that a hand, a head or the frame's edge hides the square."""
    far_left_light: float = 0.0
    """From 1 (the far left square is surely a light one) to -1 (surely dark); 0 if unknown."""
    features: Floats | None = None
    """64 x N: the reader's features for each square, for detecting change and for adapting to the chess set."""
    local_features: Floats | None = None
    """64 x N: features from before the reader compares squares, which keep more of the square's own appearance."""
    patches: Floats | None = None
    """64 x N: each square's coarse pixels, for detecting change."""
    viewpoint: int = 0
    """Changes whenever the board had to be found again, so that earlier readings are no longer comparable."""
    picture: bytes | None = None
    """The board's crop as a JPEG."""
    timed: bool = True
    """False if `time` only puts the readings in order."""
    off_picture: Mask | None = None
    """None unless the board runs off the picture. Then the squares, if any, that are `hidden` for that reason."""
    from_diagram: bool = False
    """Whether the board is a drawn one. A diagram is read only while its video has shown no real board."""
    careful: bool = False
    """Whether the board was read from all four sides, which is less often wrong about the pieces' types."""


def class_of(piece: chess.Piece | None) -> int:
    """A piece's index in CLASSES."""
    if piece is None:
        return EMPTY
    return piece.piece_type if piece.color == chess.WHITE else piece.piece_type + 6


def cells_of(board: chess.BaseBoard) -> Cells:
    """A board's placement, in board order."""
    cells = np.zeros(64, np.int8)
    for square, piece in board.piece_map().items():
        cells[square ^ 56] = class_of(piece)
    return cells


STARTING_CELLS = cells_of(chess.Board())
"""The standard starting position, in board order."""


def board_of(cells: Cells) -> chess.Board:
    """A board with this placement (in board order), White to move and no castling rights."""
    board = chess.Board(None)
    for index in np.flatnonzero(cells):
        board.set_piece_at(int(index) ^ 56, chess.Piece.from_symbol(CLASSES[cells[index]]))
    return board


def square_names(squares: Mask) -> tuple[str, ...]:
    """The sorted names of the squares of a mask in board order."""
    return tuple(sorted(chess.square_name(int(index) ^ 56) for index in np.flatnonzero(squares)))


def with_neighbours(squares: Mask) -> Mask:
    """These squares and the squares that touch them."""
    return _NEIGHBOURS @ squares


def wrong_colour_certainty(orientation: int, far_left_light: float) -> float:
    """From 0 to 1: how sure it is that a8 is a dark square, if the board lies in this orientation."""
    row, column = divmod(int(ORIENTATIONS[orientation][0]), 8)
    a8_dark = far_left_light if (row + column) % 2 else -far_left_light
    return float(np.clip(2 * a8_dark, 0, 1))


def may_be_mirrored(cells: Cells, far_left_light: float) -> bool:
    """Whether a placement in picture order shows an opening with a dark square at each player's right."""
    sides_by_turn = SIDES[cells[ORIENTATIONS[:4]]]
    pieces_at_home = ((sides_by_turn == SIDES[STARTING_CELLS]) & (STARTING_CELLS != EMPTY)).sum(1)
    if pieces_at_home.max() < 20:
        return False
    return wrong_colour_certainty(int(pieces_at_home.argmax()), far_left_light) > 0.5
