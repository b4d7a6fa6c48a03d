"""Ends a hypothesis's game: separates its last moves from the result signal, the tidying or the rewind that follows."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations

import chess
import numpy as np

from ..reading import EMPTY, SIDES, SQUARES, Cells
from ..record import Result
from ..rules import MAX_SIGNAL_SECONDS
from . import costs
from .beam import Beam
from .history import Node, make_node
from .hypothesis import RIVAL_MARGIN, Hypothesis, Rival, rivals_up_to, with_rivals

CENTRE = (chess.D4, chess.E4, chess.D5, chess.E5)
TIDYING_SECONDS = 8.0
"""A move that looks like the first step of tidying is as likely as not to be one if it stood for this long."""
PAUSE_SLOPE = 2.5
"""Nats by which it is likelier to be one for each e-fold by which it stood for less."""
TIDYING_LOG_ODDS = (-6.0, 3.0)
"""The least and the most that those odds can be."""
SIGNAL_LOG_ODDS = (-2.5, 6.0)
"""The same for a king's step to the centre. Games seldom end with one, however long it stands."""


def end_cost(hypothesis: Hypothesis) -> float:
    """Nats for the game ending where the hypothesis has it now."""
    tip = hypothesis.tip
    if hypothesis.end is not None or tip.depth == 0 or tip.ending is not None:
        return 0.0
    return costs.GAME_END + costs.END_AFTER_TAKEBACK * (tip.takeback is not None)


def ended(beam: Beam, source: Hypothesis, target: Cells | None, began: float, *, is_signal: bool = False) -> Hypothesis:
    """The source with its game over, and its score unchanged.

    Since the time `began`, the pieces are being brought to the `target` placement, or with None taken off the board.
    The first steps of that can pass for moves. The likeliest end is taken, and the others become its rivals.
    """
    if source.end is not None:
        return source

    log_odds = {source.tip: 0.0}
    for node in source.tip.ancestry():
        if node.parent is None or not beam.keeps_locked(node.parent):
            break
        step = _log_odds_of_no_move(node, target, began, is_signal)
        if step is None or log_odds[node] + step < -RIVAL_MARGIN:
            break
        log_odds[node.parent] = log_odds[node] + step
        began = min(began, node.moment.time)

    end = max(log_odds, key=lambda node: log_odds[node])
    others = [Rival(log_odds[end] - odds, end, node, has_prior=True) for node, odds in log_odds.items()]
    return replace(source, end=end, rivals=with_rivals(rivals_up_to(source.rivals, end.depth), others))


def _log_odds_of_no_move(node: Node, target: Cells | None, began: float, is_signal: bool) -> float | None:
    """The log-odds that a last ply was made after the game, or None if it looks like nothing but play."""
    if node.kind == "illegal":
        return RIVAL_MARGIN
    if (node.move is None and node.kind != "gap") or node.ending is not None:
        return None

    leads_to_target = target is not None and _is_step_towards(node, target)
    if is_signal:  # The signal keeps all but the kings where play left them.
        leads_to_target &= bool((node.kings & node.touched).any())
    # Pieces that are put away can look like a run of captures.
    is_guess = node.kind == "gap" or not node.position_seen or (target is None and node.plies_since_seen > 1)
    if not (leads_to_target or is_guess):
        return None
    if not node.moment.timed:
        return -1.0

    is_first_king = is_signal and leads_to_target
    usual_seconds = MAX_SIGNAL_SECONDS if is_first_king else TIDYING_SECONDS
    log_odds = PAUSE_SLOPE * math.log(usual_seconds / max(began - node.moment.time, 0.1))
    return float(np.clip(log_odds, *(SIGNAL_LOG_ODDS if is_first_king else TIDYING_LOG_ODDS)))


def _is_step_towards(node: Node, target: Cells) -> bool:
    """Whether the ply leaves its squares as the target has them, but for a captured piece yet to be put back."""
    assert node.parent is not None
    awaits_captured_piece = (node.cells == EMPTY) & (SIDES[target] != SIDES[node.parent.cells])
    return bool(((node.cells == target) | awaits_captured_piece)[node.touched].all())


def signalled_result(board: chess.Board) -> Result:
    """Kings on the light centre squares mean that White won, on the dark ones Black, and one on each a draw."""
    kings_on_light = chess.popcount(board.kings & chess.BB_LIGHT_SQUARES)
    return ("0-1", "1/2-1/2", "1-0")[kings_on_light]


def propose_result_signals(beam: Beam, source: Hypothesis) -> Iterator[Hypothesis]:
    """Propose both kings on centre squares. They touch each other there, so this is never a position of the game.

    One signal may replace another, since a king that stood in the centre already may be the second to be moved.
    """
    tip = source.tip
    shown = source.to_board_order(beam.evidence.latest).argmax(1)
    kings_outside_centre = tip.kings & ~np.isin(SQUARES ^ 56, CENTRE)
    if (shown[kings_outside_centre] != EMPTY).any():
        return

    if tip.kind == "signal":
        parent = tip.parent
        cost = costs.CHANGED_SIGNAL
        sides = SIDES[shown]
    else:
        parent = tip
        cost = costs.SIGNAL + (costs.GAME_END if source.end is None else 0)
        if tip.kind == "illegal" and (tip.kings & tip.touched).any():  # That was the first king.
            cost -= costs.IMPOSSIBLE_MOVE - costs.MOVE
        sides = np.where(tip.kings, SIDES[tip.cells], SIDES[shown])

    for white, black in permutations(CENTRE, 2):
        if sides[white ^ 56] != 1 or sides[black ^ 56] != 2:
            continue
        board = _with_kings_on(tip.board, white, black, shown)
        if board != tip.board:
            signal = make_node(parent, "signal", board, beam.moment)
            over = ended(beam, source, signal.cells, beam.moment.time, is_signal=True)
            yield beam.branch(over, signal, cost, phase="analysing")


def _with_kings_on(board: chess.Board, white: chess.Square, black: chess.Square, shown: Cells) -> chess.Board:
    board = board.copy()
    for king in chess.SquareSet(board.kings):
        board.remove_piece_at(king)
    for square in CENTRE:  # Players clear the centre to make room.
        if shown[square ^ 56] == EMPTY:
            board.remove_piece_at(square)
    board.set_piece_at(white, chess.Piece(chess.KING, chess.WHITE))
    board.set_piece_at(black, chess.Piece(chess.KING, chess.BLACK))
    board.turn = chess.WHITE  # So that signals merge, whoever moved last.
    return board
