"""Reads a whole position from the evidence: a starting array, or a game in progress. Squares are in board order."""

from collections.abc import Callable
from functools import cache

import chess
import numpy as np

from ..fen import grant_castling
from ..placement import END_RANKS, Counts, likeliest_placement, placement_log_odds
from ..reading import EMPTY, SIDES, SQUARES, STARTING_CELLS, Cells, Floats, Mask, board_of, cells_of, class_of
from . import costs

MIN_MATCHING_PIECES = 12
"""Of the 16 pieces on the end ranks, this many must be read as a Chess960 array has them for it to be proposed."""
USUAL_SQUARE_WEIGHT = 0.4
"""The weight, against the evidence's 1, of the log-odds of where each type of piece usually stands."""
PLACEMENT_PRIOR_BONUS = 4.0
"""Nats for the class that a placement prior picks for a square."""
IMBALANCE_COST = 0.4
"""Nats for each pawn's worth, beyond the first, that a side has gained unseen."""
EVIDENCE_WEIGHT = 2.0
"""Multiplies the evidence before it is weighed against true odds, since the evidence on piece types is smoothed."""

STANDARD_ARRAY = 518
"""The Chess960 number of the standard starting position."""
MIRRORED_ARRAY = 534
"""The Chess960 number of the standard position with king and queen swapped."""
ARRAYS = np.array([cells_of(chess.BaseBoard.from_chess960_pos(number))[END_RANKS] for number in range(960)])
"""960 x 16: the classes on the end ranks in each Chess960 array."""

MATERIAL = np.array([0, 1, 3, 3, 5, 9, 0, -1, -3, -3, -5, -9, 0])
"""What each class adds to White's lead, in pawns."""

PlacementPrior = Callable[[Floats], Cells]
"""Turns 64 x 13 scores into the likeliest placement, given what positions from real games look like."""


def likeliest_array(scores: Floats) -> tuple[chess.Board, float]:
    """The standard or Chess960 starting position that best fits the scores, and its lead in nats over the next."""
    totals = scores[END_RANKS, ARRAYS].sum(1)
    totals[STANDARD_ARRAY] += costs.CHESS960
    totals[MIRRORED_ARRAY] = -np.inf  # That is a mirrored picture, or a board that was set up wrongly.
    second, best = np.argsort(totals)[-2:].tolist()
    board = chess.Board() if best == STANDARD_ARRAY else chess.Board.from_chess960_pos(best)
    return board, float(totals[best] - totals[second])


def clearly_shows_array(scores: Floats, array: chess.Board) -> bool:
    """Whether the end ranks clearly show this array. If piece types cannot be read, some array still fits best."""
    return (scores.argmax(1) == cells_of(array))[END_RANKS].sum() >= MIN_MATCHING_PIECES


def read_position(scores: Floats, earlier: chess.Board | None, placer: PlacementPrior | None = None) -> chess.Board:
    """The position that the scores show, with White to move.

    Ties between piece types are broken by where pieces usually stand: from a rough table, and from `placer`, which is
    better and slower. An earlier position of the same game limits the material, the pawns and the castling.
    """
    scores = scores.copy()
    max_counts = None
    if earlier is not None:
        before = cells_of(earlier)
        for colour in chess.COLORS:
            reachable = _pawn_reach(before, scores.argmax(1), colour).any(0)
            scores[~reachable, class_of(chess.Piece(chess.PAWN, colour))] -= costs.IMPOSSIBLE_CHANGE
        max_counts = np.bincount(before, minlength=13)
    if placer is not None:
        scores[SQUARES, placer(EVIDENCE_WEIGHT * scores)] += PLACEMENT_PRIOR_BONUS

    board = board_of(_balanced_placement(scores + USUAL_SQUARE_WEIGHT * _piece_type_log_odds(), max_counts))
    if earlier is None:
        grant_castling(board)
    else:
        board.chess960 = earlier.chess960
        board.fullmove_number = earlier.fullmove_number
        grant_castling(board, earlier.castling_rights)
    return board


def _balanced_placement(scores: Floats, max_counts: Counts | None) -> Cells:
    """The likeliest placement, given that neither side has usually gained much material since it had those counts."""
    usual_lead = 0 if max_counts is None else int(max_counts @ MATERIAL)

    def surplus(cells: Cells) -> int:
        return int(MATERIAL[cells].sum()) - usual_lead

    def total(cells: Cells) -> float:
        return float(scores[SQUARES, cells].sum()) - IMBALANCE_COST * max(abs(surplus(cells)) - 1, 0)

    placements = [likeliest_placement(scores, max_counts)]
    if abs(surplus(placements[0])) > 1:
        for share in (0.5, 1.0):
            bias = share * IMBALANCE_COST * np.sign(surplus(placements[0])) * MATERIAL
            placements.append(likeliest_placement(scores - bias, max_counts))
    return max(placements, key=total)


def is_being_set_up(cells: Cells) -> bool:
    """Whether many pieces stand on their side's first two ranks, and hardly any elsewhere."""
    occupied = cells != EMPTY
    at_home = SIDES[cells] == SIDES[STARTING_CELLS]
    return bool((occupied & at_home).sum() >= 12 and (occupied & ~at_home).sum() <= 2)


def count_impossible_changes(earlier: Cells, later: Cells) -> int:
    """How many pieces of the later placement play cannot have brought from the earlier: extra ones, and stray pawns."""
    count = 0
    for colour in chess.COLORS:
        pawn = class_of(chess.Piece(chess.PAWN, colour))
        extra_pieces = int((SIDES[later] == SIDES[pawn]).sum() - (SIDES[earlier] == SIDES[pawn]).sum())
        count += max(extra_pieces, _count_unmatched(_pawn_reach(earlier, later, colour)[:, later == pawn].T))
    return count


def count_pieces_back_home(earlier: Cells, later: Cells) -> int:
    """How many pieces stand on starting squares that were empty in the earlier placement."""
    return int(((later == STARTING_CELLS) & (later != EMPTY) & (earlier == EMPTY)).sum())


def count_shared_development(first: Cells, second: Cells) -> int:
    """On how many squares that start empty both placements have a piece of the same side."""
    return int(((SIDES[first] == SIDES[second]) & (first != EMPTY) & (STARTING_CELLS == EMPTY)).sum())


def _pawn_reach(earlier: Cells, later: Cells, colour: chess.Color) -> Mask:
    """For each of a side's earlier pawns, the squares that it can have reached. It changes files only by capturing."""
    pawn = class_of(chess.Piece(chess.PAWN, colour))
    opponent = 3 - SIDES[pawn]
    captures = max(int((SIDES[earlier] == opponent).sum() - (SIDES[later] == opponent).sum()), 0)
    pawns = np.flatnonzero(earlier == pawn)[:, None]
    advances = (SQUARES // 8 - pawns // 8) * (-1 if colour == chess.WHITE else 1)
    return abs(SQUARES % 8 - pawns % 8) <= np.minimum(advances, captures)


def _count_unmatched(may_match: Mask) -> int:
    """How many rows are left over by a maximum matching of rows to columns."""
    row_of_column: dict[int, int] = {}

    def match(row: int, tried: set[int]) -> bool:
        for column in np.flatnonzero(may_match[row]).tolist():
            if column not in tried:
                tried.add(column)
                if column not in row_of_column or match(row_of_column[column], tried):
                    row_of_column[column] = row
                    return True
        return False

    return sum(not match(row, set()) for row in range(len(may_match)))


@cache
def _piece_type_log_odds() -> Floats:
    """64 x 13: the log-odds of each class on each square, relative to the likeliest class of the same side there."""
    single_squares = np.eye(64, dtype=int)
    odds = np.array([[placement_log_odds(square * piece) for piece in range(13)] for square in single_squares])
    odds += np.log([1, *[8, 2, 2, 2, 1, 1] * 2]) / 2  # A set has more pawns than queens.
    return odds - np.stack([odds[:, side == SIDES].max(1) for side in SIDES], 1)
