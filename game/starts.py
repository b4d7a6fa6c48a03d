"""Where a history may begin, and how the board may lie in the picture."""

from collections.abc import Callable
from functools import cache

import chess
import numpy as np

from .fen import grant_castling
from .placement import END_RANKS, likeliest_placement, naturalness
from .reading import ORIENTATIONS, SIDES, SQUARES, Cells, Floats, board_of, cells_of

MIRROR_COST = 6.0
WRONG_COLOURS_COST = 11.0
"""For a board with a dark square at each player's right hand."""
CHESS960_COST = 10.0
LEAST_KINDS_READ = 12
USUAL_ARRAY, MIRRORED_ARRAY = 518, 534
HABIT_WEIGHT, UNMOVED_BONUS, PLACER_BONUS = 0.4, 1.5, 4.0
EVIDENCE_WEIGHT = 2.0
"""Against true odds, such as a placer's, since the evidence about kinds is tempered."""
STANDARD = cells_of(chess.Board())
ARRAYS = np.array([cells_of(chess.BaseBoard.from_chess960_pos(number))[END_RANKS] for number in range(960)])

Placer = Callable[[Floats], Cells]
"""From 64 x 13 scores, a8 first, to the likeliest placement given what games look like."""


def is_mirrored(orientation: int) -> bool:
    return orientation >= 4


def colours_wrong(orientation: int, far_left_light: float) -> float:
    """From 0 to 1: how surely a8 is dark, if the board lies this way."""
    row, column = divmod(int(ORIENTATIONS[orientation][0]), 8)
    return float(np.clip(2 * far_left_light * (1 if (row + column) % 2 else -1), 0, 1))


def mirror_image(orientation: int) -> int:
    """The orientation that swaps the a-file with the h-file."""
    flipped = ORIENTATIONS[orientation].reshape(8, 8)[:, ::-1].ravel()
    return int((flipped == ORIENTATIONS).all(1).argmax())


def orientation_cost(orientation: int, far_left_light: float) -> float:
    return MIRROR_COST * is_mirrored(orientation) + WRONG_COLOURS_COST * colours_wrong(orientation, far_left_light)


def likeliest_array(scores: Floats) -> tuple[chess.Board, float]:
    """The usual or Chess960 start that best fits the scores (a8 first), and its lead over the next."""
    totals = scores[END_RANKS, ARRAYS].sum(1)
    totals[USUAL_ARRAY] += CHESS960_COST
    totals[MIRRORED_ARRAY] = -np.inf  # that is a mirrored picture, or a board set up wrongly
    second, best = np.argsort(totals)[-2:].tolist()
    board = chess.Board() if best == USUAL_ARRAY else chess.Board.from_chess960_pos(best)
    return board, float(totals[best] - totals[second])


def reads_as(scores: Floats, array: chess.Board) -> bool:
    """Whether the back ranks plainly show this array. On a set whose kinds cannot be read, some array always fits."""
    return (scores.argmax(1) == cells_of(array))[END_RANKS].sum() >= LEAST_KINDS_READ


def position_seen(scores: Floats, earlier: chess.Board | None, placer: Placer | None = None) -> chess.Board:
    """The position that the scores (a8 first) show, with White to move.

    Where pieces tend to stand breaks ties between kinds: by a rough table, or by a placer, which is better and
    slower. An earlier position of the same game does so too, and limits the material and the castling.
    """
    scores, most = scores.copy(), None
    if earlier is not None:
        before = cells_of(earlier)
        scores[SQUARES, before] += UNMOVED_BONUS * ((before > 0) & (SIDES[scores.argmax(1)] == SIDES[before]))
        most = np.bincount(before, minlength=13)
    if placer:
        scores[SQUARES, placer(EVIDENCE_WEIGHT * scores)] += PLACER_BONUS
    board = board_of(likeliest_placement(scores + HABIT_WEIGHT * _habits(), most))
    if earlier is not None:
        board.chess960, board.fullmove_number = earlier.chess960, earlier.fullmove_number
    grant_castling(board, chess.BB_CORNERS if earlier is None else earlier.castling_rights)
    return board


@cache
def _habits() -> Floats:
    """64 x 13: how much likelier than others of its side each kind is on each square."""
    alone = np.eye(64, dtype=int)
    odds = np.array([[naturalness(square * kind) for kind in range(13)] for square in alone])
    odds += np.log([1, *[8, 2, 2, 2, 1, 1] * 2]) / 2
    return odds - np.stack([odds[:, side == SIDES].max(1) for side in SIDES], 1)


def is_being_set_up(cells: Cells) -> bool:
    """Whether a good many pieces stand on their side's first two ranks, and hardly any elsewhere."""
    at_home = SIDES[cells] == SIDES[STANDARD]
    return bool(((cells > 0) & at_home).sum() >= 12 and ((cells > 0) & ~at_home).sum() <= 2)


def may_be_mirrored(cells: Cells, far_left_light: float) -> bool:
    """Whether a picture (in its own order) shows an opening with a dark square at each player's right."""
    at_home = ((SIDES[cells[ORIENTATIONS[:4]]] == SIDES[STANDARD]) & (STANDARD > 0)).sum(1)
    return bool(at_home.max() >= 20) and colours_wrong(int(at_home.argmax()), far_left_light) > 0.5


def could_follow(earlier: Cells, later: Cells) -> bool:
    """Whether play might lead from one placement to the other, allowing for a misread piece or two."""
    for side, pawn, forward in ((1, 1, -1), (2, 7, 1)):
        if (SIDES[later] == side).sum() > (SIDES[earlier] == side).sum() + 1:
            return False
        before, after = (np.sort(np.flatnonzero(cells == pawn) // 8 * forward) for cells in (earlier, later))
        shared = min(len(before), len(after))
        if (after[len(after) - shared :] < before[:shared]).sum() + len(after) - shared > 1:
            return False
    return True
