"""Where a history may begin, and how the board may lie in the picture."""

import chess
import numpy as np

from .fen import grant_castling
from .placement import likeliest_placement
from .reading import ORIENTATIONS, SIDES, SQUARES, Cells, Floats, board_of, cells_of

MIRROR_COST = 7.0
WRONG_COLOURS_COST = 9.0
"""For a board with a dark square at each player's right hand."""
CHESS960_COST = 10.0
LEAST_960_KINDS = 13
"""Of the sixteen pieces on the back ranks, so many must read as a Chess960 array has them."""
STANDARD = cells_of(chess.Board())
BACK_RANKS = np.r_[0:8, 56:64]
ARRAYS = np.array([cells_of(chess.BaseBoard.from_chess960_pos(number))[BACK_RANKS] for number in range(960)])


def is_mirrored(orientation: int) -> bool:
    return orientation >= 4


def colours_wrong(orientation: int, far_left_light: float) -> float:
    """From 0 to 1: how surely a8 is dark, if the board lies this way."""
    row, column = divmod(int(ORIENTATIONS[orientation][0]), 8)
    return float(np.clip(2 * far_left_light * (1 if (row + column) % 2 else -1), 0, 1))


def orientation_cost(orientation: int, far_left_light: float) -> float:
    return MIRROR_COST * is_mirrored(orientation) + WRONG_COLOURS_COST * colours_wrong(orientation, far_left_light)


def chess960_start(scores: Floats) -> chess.Board | None:
    """The Chess960 array that the scores (a8 first) plainly show, unless it is the usual one or its mirror image."""
    number = int(scores[BACK_RANKS, ARRAYS].sum(1).argmax())
    array, usual = ARRAYS[number], STANDARD[BACK_RANKS].reshape(2, 8)
    if any((array == each.ravel()).all() for each in (usual, usual[:, ::-1])):
        return None
    matches = (scores[BACK_RANKS].argmax(1) == array).sum()
    return chess.Board.from_chess960_pos(number) if matches >= LEAST_960_KINDS else None


def positions_seen(scores: Floats, earlier: chess.Board | None) -> list[chess.Board]:
    """The position that the scores (a8 first) show, once for each side that may be to move.

    An earlier position of the same game limits the material and the castling, and breaks ties between kinds.
    """
    if earlier is None:
        board = board_of(likeliest_placement(scores))
        grant_castling(board)
    else:
        before, scores = cells_of(earlier), scores.copy()
        scores[SQUARES, before] += 2.0 * (before > 0)
        board = board_of(likeliest_placement(scores, np.bincount(before, minlength=13)))
        board.chess960, board.fullmove_number = earlier.chess960, earlier.fullmove_number
        grant_castling(board, earlier.castling_rights)
    boards = [board, board.copy()]
    boards[1].turn = chess.BLACK
    return [each for each in boards if not each.was_into_check()] or boards[:1]


def could_follow(earlier: Cells, later: Cells) -> bool:
    """Whether play might lead from one placement to the other, allowing for a misread piece or two."""
    for side, pawn, forward in ((1, 1, -1), (2, 7, 1)):
        if (SIDES[later] == side).sum() > (SIDES[earlier] == side).sum():
            return False
        before, after = (np.sort(np.flatnonzero(cells == pawn) // 8 * forward) for cells in (earlier, later))
        shared = min(len(before), len(after))
        if (after[len(after) - shared :] < before[:shared]).sum() + len(after) - shared > 1:
            return False
    return True
