"""Corrects the types of pieces that were read from a picture, by how those pieces have looked and moved since.

Normally a piece's type follows from the starting position. It has to be read in a game joined in progress, after a gap,
in a Chess960 array and at a promotion. The reader often confuses types, but a "bishop" that moves like a knight is one.
"""

from collections.abc import Sequence
from itertools import islice, takewhile
from typing import NamedTuple

import chess
import numpy as np

from ..reading import EMPTY, SIDES, SQUARES, Floats, Mask
from . import costs
from .history import READ_FROM_PICTURE, Node, make_node, replay
from .start_position import EVIDENCE_WEIGHT, PlacementPrior, likeliest_array, read_position

MAX_LOOKBACK_PLIES = 160
"""How many plies back a position that was read from the picture can still be corrected."""
ARRAY_DECIDED_PLIES = 24
"""After this many plies, a Chess960 array that was mistaken for another has shown itself."""
RULED_OUT_SCORE = -200.0
"""Nats for a piece type that could not have made the piece's moves."""
AS_READ_BONUS = 1.0
"""Nats for a piece staying as it was read, when a move forces some other piece to change."""

_ONLY_CLASS = np.eye(13, dtype=bool)
"""Row `c` is the mask that allows only class `c`."""


class CorrectedHistory(NamedTuple):
    """The same moves, made by pieces of other types."""

    tip: Node
    cost: float
    """By how many nats the corrected types fit the pictures worse."""


def is_reidentification_due(tip: Node) -> bool:
    """Whether to reconsider a position read from the picture: at each of the next few plies, then every fourth."""
    if tip.piece_types_known:
        return False
    for plies, node in enumerate(islice(tip.ancestry(), MAX_LOOKBACK_PLIES)):
        if node.move is None:
            return plies < 4 or plies % 4 == 0
    return False


def reidentify_pieces(tip: Node, placer: PlacementPrior | None = None) -> CorrectedHistory | None:
    """Read the last position that came from a picture again, and replay the moves since. None if nothing changes.

    An illegal last move counts as proof of its piece's type, so the corrected history is one in which it is legal.
    """
    origin = last_position_read(tip)
    if origin is None:
        return None
    is_standard_start = origin.kind == "start" and not origin.board.chess960
    if is_standard_start and tip.kind != "illegal":
        return None
    nodes = tip.path_after(origin.depth)
    if any(node.move is None for node in nodes):
        return None

    scores, allowed = _evidence_by_piece(origin, nodes)
    constrained = scores + RULED_OUT_SCORE * ~allowed
    kind = origin.kind
    passed_through = (origin.cells != EMPTY) & (allowed == _ONLY_CLASS[EMPTY]).all(1)
    if is_standard_start and passed_through.sum() == 1 and not origin.kings[passed_through].any():
        kind = "odds"
        board = origin.board.copy()
        board.remove_piece_at(int(passed_through.argmax()) ^ 56)
        board.castling_rights = board.clean_castling_rights()
        variant_cost = costs.MISSING_PIECE
    elif is_standard_start and tip.depth > ARRAY_DECIDED_PLIES:
        return None
    elif origin.kind == "start":
        board, _ = likeliest_array(constrained if is_standard_start else constrained * EVIDENCE_WEIGHT)
        variant_cost = costs.CHESS960 * (int(board.chess960) - int(origin.board.chess960))
    else:
        board = _read_again(origin, nodes, constrained, placer)
        variant_cost = 0.0

    corrected = make_node(origin.parent, kind, board, origin.moment).seen_like(origin)
    is_unchanged = (corrected.cells == origin.cells).all() and board.turn == origin.board.turn
    if is_unchanged or board.was_into_check():
        return None
    new_tip = replay(corrected, nodes)
    if new_tip is None:
        return None
    fit_cost = float((scores[SQUARES, origin.cells] - scores[SQUARES, corrected.cells]).sum())
    return CorrectedHistory(new_tip, fit_cost + variant_cost)


def reidentify_promotion(tip: Node) -> CorrectedHistory | None:
    """If the last move is illegal and its piece was promoted, find a promotion that makes the move legal."""
    promotion = _promotion_of_moved_piece(tip)
    if promotion is None:
        return None
    assert promotion.parent is not None and promotion.move is not None

    for piece_type in (chess.QUEEN, chess.KNIGHT, chess.ROOK):
        move = chess.Move(promotion.move.from_square, promotion.move.to_square, piece_type)
        corrected = promotion.parent.play(move, promotion.moment).seen_like(promotion)
        new_tip = replay(corrected, tip.path_after(promotion.depth))
        if new_tip is not None:
            return CorrectedHistory(new_tip, costs.MOVE)
    return None


def starting_array_margin(tip: Node) -> float:
    """Nats by which a history's starting array beats every other that its moves allow; negative if it does not."""
    nodes = list(takewhile(lambda node: node.move is not None, tip.path_after(0)))
    scores, allowed = _evidence_by_piece(tip.root, nodes)
    board, margin = likeliest_array(EVIDENCE_WEIGHT * scores + RULED_OUT_SCORE * ~allowed)
    return margin if board.board_fen() == tip.root.board.board_fen() else -margin


def last_position_read(tip: Node) -> Node | None:
    for node in islice(tip.ancestry(), MAX_LOOKBACK_PLIES):
        if node.kind in READ_FROM_PICTURE or node.kind == "start":
            return node
    return None


def _read_again(origin: Node, nodes: Sequence[Node], scores: Floats, placer: PlacementPrior | None) -> chess.Board:
    """The position of a game in progress, with the side that made the first of the moves to move."""
    if placer is None:
        scores[SQUARES, origin.cells] += AS_READ_BONUS
    earlier = origin.parent.board if origin.kind == "gap" and origin.parent is not None else None
    board = read_position(scores, earlier, placer)
    board.fullmove_number = origin.board.fullmove_number
    board.turn = origin.board.turn
    if nodes and nodes[0].move is not None:
        board.turn = bool(origin.board.color_at(nodes[0].move.from_square))
    return board


def _promotion_of_moved_piece(tip: Node) -> Node | None:
    """Follow the piece that made the last move back through the history, to the move that promoted it."""
    if tip.move is None:
        return None
    square = tip.move.to_square
    for node in islice(tip.ancestry(), MAX_LOOKBACK_PLIES):
        if node.move is None:
            break
        if node.move.to_square == square:
            if node.move.promotion is not None and node is not tip:
                return node
            square = node.move.from_square
    return None


def _evidence_by_piece(origin: Node, nodes: Sequence[Node]) -> tuple[Floats, Mask]:
    """Follow each piece from the origin through the moves. Return two 64 x 13 arrays, indexed by its square there.

    The first has the scores from all sights of the piece. The second has the classes that its moves allow.
    """
    # For each square, the origin square of what stands on it; -1 once that is no longer followed.
    origin_squares = SQUARES.copy()
    totals = np.zeros((64, 13))
    allowed = np.ones((64, 13), bool)
    # The sums since each piece last moved.
    pending_scores = np.zeros((64, 13))
    pending_counts = np.zeros(64)

    def add_pending(pieces: np.ndarray) -> None:
        # Many sights of a piece that has not moved are worth little more than one.
        counts = np.maximum(pending_counts[pieces], 1)
        weights = np.minimum(1 + np.log(counts) / 3, 2) / counts
        totals[pieces] += pending_scores[pieces] * weights[:, None]
        pending_scores[pieces] = 0
        pending_counts[pieces] = 0

    for node in (origin, *nodes):
        if node is not origin and node.parent is not None and node.move is not None:
            for square, classes in _constraints(node, must_be_legal=node.kind == "move" or node is nodes[-1]):
                if origin_squares[square] >= 0:
                    allowed[origin_squares[square]] &= classes

            source = node.move.from_square ^ 56
            target = node.move.to_square ^ 56
            moved_piece = origin_squares[source]
            involved = node.touched | (source == SQUARES)
            add_pending(origin_squares[involved & (origin_squares >= 0)])
            origin_squares[involved] = -1
            if node.touched.sum() == 2 and node.cells[target] == node.parent.cells[source]:
                origin_squares[target] = moved_piece

        if node.observations is not None:
            followed = origin_squares >= 0
            pending_scores[origin_squares[followed]] += node.observations.scores[followed]
            pending_counts[origin_squares[followed]] += node.observations.counts[followed]

    add_pending(SQUARES)
    if origin.observations is not None:
        totals += origin.observations.expected
    totals[SQUARES, origin.cells] += 0.1  # With nothing else to go on, keep what was read.
    return totals, allowed


def _constraints(node: Node, *, must_be_legal: bool) -> list[tuple[int, Mask]]:
    """What a move proves about the position before it: squares, each with the classes that it can hold."""
    assert node.parent is not None and node.move is not None
    move = node.move
    before = node.parent.cells
    source = move.from_square ^ 56
    target = move.to_square ^ 56
    touched = [int(square) for square in np.flatnonzero(node.touched)]
    if len(touched) != 2 or move.promotion is not None or before[target] == before[source]:
        # Castling, en passant and promotion leave no doubt about their pieces.
        return [(square, _ONLY_CLASS[before[square]]) for square in touched]

    constraints = [(square, SIDES[before[square]] == SIDES) for square in touched]
    if not must_be_legal:
        return constraints

    constraints.append((source, classes_that_move(move.from_square, move.to_square, before[target] != EMPTY)))
    for square in chess.SquareSet.between(move.from_square, move.to_square):
        constraints.append((square ^ 56, _ONLY_CLASS[EMPTY]))
    if node.kind == "illegal" and node.parent.board.is_pseudo_legal(move):
        # The move seems to leave the king in check, so the pieces that seem to give check must be of other types.
        king = node.board.king(not node.board.turn) or chess.A1
        for attacker in node.board.attackers(node.board.turn, king):
            constraints.append((attacker ^ 56, ~classes_that_move(attacker, king, is_capture=True)))
    return constraints


def classes_that_move(source: chess.Square, target: chess.Square, is_capture: bool) -> Mask:
    """The classes that could go from one square to the other on an empty board."""
    files = abs(chess.square_file(target) - chess.square_file(source))
    ranks = chess.square_rank(target) - chess.square_rank(source)

    def pawn(forward: int, home_rank: int) -> bool:
        if is_capture:
            return files == 1 and ranks == forward
        is_double_step = ranks == 2 * forward and chess.square_rank(source) == home_rank
        return files == 0 and (ranks == forward or is_double_step)

    knight = files * abs(ranks) == 2
    bishop = files == abs(ranks)
    rook = files == 0 or ranks == 0
    king = max(files, abs(ranks)) == 1
    pieces = [knight, bishop, rook, bishop or rook, king]
    return np.array([False, pawn(1, 1), *pieces, pawn(-1, 6), *pieces])
