"""Proposes that a piece has gone from one square to another, although the rules seem to forbid it."""

from collections.abc import Iterator

import chess
import numpy as np

from ..reading import EMPTY, SIDES, SQUARES, Floats
from . import costs
from .beam import Beam
from .going_back import PAUSE_SECONDS
from .history import Node
from .hypothesis import Hypothesis
from .piece_identity import reidentify_pieces, reidentify_promotion


def propose_illegal_moves(beam: Beam, source: Hypothesis) -> Iterator[Hypothesis]:
    """Propose each such move as illegal, and also as legal if some piece may be of another type than was read."""
    tip = source.tip
    has_just_moved = tip.moment is beam.moment and tip.move is not None
    if not tip.move_table.moves or (has_just_moved and (tip.plies_since_seen > 1 or tip.kind == "illegal")):
        return

    evidence = beam.evidence
    recently_changed = source.to_board_order(evidence.changed_since_move & evidence.visible)
    candidates = [
        *_castlings_ignoring_rules(tip.board),
        *_displacements(tip, source.to_board_order(evidence.accumulated)),
    ]
    for move in candidates:
        before = tip
        refund = 0.0
        is_brief = tip.kind == "move" and beam.moment.time - tip.moment.time < PAUSE_SECONDS
        if is_brief and tip.parent and tip.move and tip.move.to_square == move.from_square:
            # The piece only paused on that square, so the two steps are one move.
            before = tip.parent
            refund = costs.MOVE
            move = chess.Move(tip.move.from_square, move.to_square, move.promotion)
        if move in before.move_table.moves or move.from_square == move.to_square:
            continue

        node = before.play(move, beam.moment, "illegal", plies_since_seen=1 + has_just_moved)
        if not node.board.kings & ~chess.BB_CENTER:
            continue  # Both kings in the centre are a result signal.

        cost = _illegal_move_cost(before, move) - refund
        # The two squares may have come into view at different readings, and neither alone suggested the move.
        illegal = beam.branch(source, node, cost, late=bool(recently_changed[node.touched].all()))
        yield illegal

        is_out_of_turn = cost == costs.OUT_OF_TURN and tip.move is not None
        is_clearly_seen = illegal.score + cost >= source.score + 2 * costs.MOVE
        if is_clearly_seen and not is_out_of_turn:
            yield from _propose_as_legal(beam, illegal, cost)


def _propose_as_legal(beam: Beam, illegal: Hypothesis, paid: float) -> Iterator[Hypothesis]:
    """Propose the history in which the last move is legal, because a piece's type was misread. `paid` is refunded."""
    correction = reidentify_promotion(illegal.tip)
    if correction is None:
        correction = reidentify_pieces(illegal.tip)
    if correction is not None:
        cost = costs.MOVE + costs.MISTAKEN_TYPE + costs.MISREAD_TYPES_SHARE * max(correction.cost, 0)
        yield from beam.reinterpret(illegal, correction.tip, cost - paid, illegal.orientation)


def _displacements(tip: Node, scores: Floats) -> Iterator[chess.Move]:
    """Yield moves from the squares that most look vacated to the squares that most look like that piece."""
    gains = scores - scores[SQUARES, tip.cells, None]
    for origin in _best_squares(np.where(tip.cells != EMPTY, gains[:, EMPTY], 0), 4):
        piece = tip.cells[origin]
        may_enter = (SIDES[tip.cells] != SIDES[piece]) & ~tip.kings
        is_king_at_home = tip.kings[origin] and origin ^ 56 in (chess.E1, chess.E8)
        for target in _best_squares(np.where(may_enter, gains[:, piece], 0), 2):
            if is_king_at_home and abs(target - origin) in (2, 3, 4):
                continue  # This is castling, half done.
            promotes = piece % 6 == chess.PAWN and target // 8 in (0, 7)
            yield chess.Move(origin ^ 56, target ^ 56, chess.QUEEN if promotes else None)


def _best_squares(gains: Floats, count: int) -> list[int]:
    return [int(index) for index in np.argsort(-gains)[:count] if gains[index] > 1]


def _illegal_move_cost(before: Node, move: chess.Move) -> float:
    board = before.board
    if board.color_at(move.from_square) != board.turn:
        return costs.OUT_OF_TURN
    if not (board.is_pseudo_legal(move) or board.is_castling(move)):
        return costs.IMPOSSIBLE_MOVE
    if before.parent is not None and before.parent.board.was_into_check():
        return costs.STILL_IGNORED_CHECK
    return costs.IGNORED_CHECK


def _castlings_ignoring_rules(board: chess.Board) -> list[chess.Move]:
    """Castling wherever king and rook stand ready, regardless of castling rights and checks."""
    king = chess.E1 if board.turn == chess.WHITE else chess.E8
    if board.chess960 or board.king(board.turn) != king:
        return []
    rooks = board.pieces(chess.ROOK, board.turn)
    return [
        chess.Move(king, target)
        for rook, target in ((king + 3, king + 2), (king - 4, king - 2))
        if rook in rooks and not chess.between(king, rook) & board.occupied
    ]
