"""A piece that has plainly gone from one square to another, though the rules seem to forbid it."""

from collections.abc import Iterator

import chess
import numpy as np

from .advance import MOVE_COST
from .beam import Beam, Hypothesis
from .detours import PAUSE_SECONDS
from .hindsight import reconsidered, repromoted
from .history import Step
from .reading import EMPTY, SIDES, SQUARES, Floats

IGNORED_CHECK_COST, STILL_IGNORED_COST, ILLEGAL_COST, OUT_OF_TURN_COST = 11.0, 5.0, 15.0, 17.0
MISTAKEN_KIND_COST = 2.0


def illegal_moves(beam: Beam, source: Hypothesis) -> Iterator[Hypothesis]:
    """Each such move as an illegal one; and as a legal one, where a piece may be of another kind than was read."""
    tip = source.tip
    leaping = tip.moment is beam.moment and tip.move is not None
    if not tip.options.moves or (leaping and (tip.leap > 1 or tip.kind == "illegal")):
        return
    for move in [*_forbidden_castlings(tip.board), *_displacements(tip, source.on_board(beam.evidence.spell))]:
        before, paid = tip, 0.0
        paused = tip.kind == "move" and beam.moment.time - tip.moment.time < PAUSE_SECONDS
        if paused and tip.parent and tip.move and tip.move.to_square == move.from_square:
            before, paid = tip.parent, MOVE_COST  # the piece was only passing, so both steps are one move
            move = chess.Move(tip.move.from_square, move.to_square, move.promotion)
        if move in before.options.moves or move.from_square == move.to_square:
            continue
        step = before.play(move, beam.moment, "illegal")
        step.leap += leaping
        if not step.board.kings & ~chess.BB_CENTER:
            continue  # both kings in the centre are a signal
        cost = _cost(before, move) - paid
        # Its two squares may have come into view at different readings, and neither alone suggested it.
        recent = source.on_board(beam.evidence.stirred & beam.evidence.visible)[step.touched].all()
        yield (illegal := (beam.leap_to if recent else beam.branch)(source, step, cost, source.orientation))
        if (cost == OUT_OF_TURN_COST and tip.move) or illegal.score + cost < source.score + 2 * MOVE_COST:
            continue
        promoted = repromoted(step)
        if mended := (promoted, MOVE_COST) if promoted else reconsidered(step):
            yield beam.recast(illegal, mended[0], MOVE_COST + MISTAKEN_KIND_COST + max(mended[1], 0) - cost)


def _displacements(tip: Step, scores: Floats) -> Iterator[chess.Move]:
    gains = scores - scores[SQUARES, tip.cells, None]
    for origin in _top(np.where(tip.cells != EMPTY, gains[:, EMPTY], 0), 4):
        piece = tip.cells[origin]
        open_squares = (SIDES[tip.cells] != SIDES[piece]) & ~tip.kings
        for target in _top(np.where(open_squares, gains[:, piece], 0), 2):
            at_home = tip.kings[origin] and origin ^ 56 in (chess.E1, chess.E8)
            if not (at_home and abs(target - origin) in (2, 3, 4)):  # castling, half done
                promotes = piece % 6 == chess.PAWN and target // 8 in (0, 7)
                yield chess.Move(origin ^ 56, target ^ 56, chess.QUEEN if promotes else None)


def _top(gains: Floats, count: int) -> list[int]:
    return [int(index) for index in np.argsort(-gains)[:count] if gains[index] > 1]


def _cost(tip: Step, move: chess.Move) -> float:
    if tip.board.color_at(move.from_square) != tip.board.turn:
        return OUT_OF_TURN_COST
    if not (tip.board.is_pseudo_legal(move) or tip.board.is_castling(move)):
        return ILLEGAL_COST
    return STILL_IGNORED_COST if tip.parent and tip.parent.board.was_into_check() else IGNORED_CHECK_COST


def _forbidden_castlings(board: chess.Board) -> list[chess.Move]:
    """Castling wherever king and rook stand ready, whatever the rights and the checks."""
    home = chess.E1 if board.turn == chess.WHITE else chess.E8
    rooks = board.pieces(chess.ROOK, board.turn)
    if board.chess960 or board.king(board.turn) != home:
        return []
    ready = [(rook, to) for rook, to in ((home + 3, home + 2), (home - 4, home - 2)) if rook in rooks]
    return [chess.Move(home, to) for rook, to in ready if not chess.between(home, rook) & board.occupied]
