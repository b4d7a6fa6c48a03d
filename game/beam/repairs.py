"""Proposes to change the past, when squares that were hidden or misread at the time have come into view."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import chess
import numpy as np

from ..reading import CLASSES, EMPTY, SIDES, SQUARES
from . import costs
from .beam import Beam
from .history import READ_FROM_PICTURE, Node, make_node, replay
from .hypothesis import Hypothesis, Rival
from .piece_identity import classes_that_move, last_position_read

MAX_REPAIR_PLIES = 40
"""How many plies back a move can be changed."""
MAX_REPAIRS = 3
"""How many changes are tried at one reading."""


def propose_repairs(beam: Beam, source: Hypothesis) -> Iterator[Hypothesis]:
    """Propose the same history with one earlier move replaced by a similar one that fits the board as it is now."""
    best_first = sorted(_better_moves(beam, source), key=lambda candidate: -candidate[0])
    for gain, node, move_index in best_first[:MAX_REPAIRS]:
        assert node.parent is not None
        replacement = node.parent.play(node.parent.move_table.moves[move_index], node.moment)
        tip = replay(replacement, source.tip.path_after(node.depth))
        if tip is not None:
            # The pictures of the time spoke for the old move, so it stays as likely as the new one.
            doubted = replace(source, rivals=(*source.rivals, Rival(0.0, replacement, node, has_prior=True)))
            yield from beam.reinterpret(doubted, tip, costs.REPAIR - gain, source.orientation)


def propose_missed_pieces(beam: Beam, source: Hypothesis) -> Iterator[Hypothesis]:
    """Propose that a piece which has come from nowhere stood, unseen, in a position that was read from the picture."""
    tip = source.tip
    origin = last_position_read(tip)
    if origin is None or origin.kind not in READ_FROM_PICTURE or origin.observations is None:
        return
    nodes = tip.path_after(origin.depth)
    always_empty = np.all([node.cells == EMPTY for node in (origin, *nodes)], axis=0)
    scores = source.to_board_order(beam.evidence.accumulated)
    changed = source.to_board_order(beam.evidence.changed_since_move)
    fit_at_origin = origin.observations.scores / np.maximum(origin.observations.counts, 1)[:, None]

    candidates: list[tuple[float, int, int]] = []
    for target in np.flatnonzero(source.to_board_order(beam.mismatches(source)) & changed).tolist():
        for piece in np.argsort(-scores[target])[:2].tolist():
            if piece % 6 != 0 and SIDES[piece] == (1 if tip.board.turn else 2):
                for square in np.flatnonzero(always_empty).tolist():
                    if classes_that_move(square ^ 56, target ^ 56, tip.cells[target] != EMPTY)[piece]:
                        fit = scores[target, piece] + fit_at_origin[square, piece] + 2 * changed[square]
                        candidates.append((float(fit), square, piece))

    for _, square, piece in sorted(candidates, reverse=True)[:MAX_REPAIRS]:
        board = origin.board.copy()
        board.set_piece_at(square ^ 56, chess.Piece.from_symbol(CLASSES[piece]))
        repaired = replay(make_node(origin.parent, origin.kind, board, origin.moment).seen_like(origin), nodes)
        if repaired is not None and board.is_valid():
            misfit = float(scores[square, EMPTY] - scores[square, piece])
            yield from beam.reinterpret(source, repaired, costs.MISSED_PIECE + max(misfit, 0), source.orientation)


def without_move_already_made(tip: Node) -> Node:
    """If a position's own picture already showed the move that follows it, that position with the move made."""
    origin = tip.parent
    if tip.kind != "move" or origin is None or origin.kind not in READ_FROM_PICTURE or origin.observations is None:
        return tip
    scores = origin.observations.scores
    favours_move = scores[SQUARES, tip.cells] > scores[SQUARES, origin.cells]
    if not favours_move[tip.touched].all():
        return tip

    board = tip.board.copy()
    board.ep_square = None
    return make_node(origin.parent, origin.kind, board, origin.moment).seen_like(origin)


def _better_moves(beam: Beam, source: Hypothesis) -> Iterator[tuple[float, Node, int]]:
    """Yield each gain in nats, with the node to replace and the index of its replacement in the parent's move table."""
    evidence = beam.evidence
    scores = source.to_board_order(evidence.accumulated).ravel()
    recently_changed = source.to_board_order(evidence.changed_since_move)
    mismatches = source.to_board_order(evidence.mismatches(beam.seen_now(source)))

    touched_later = np.zeros(64, bool)
    for node in islice(source.tip.ancestry(), MAX_REPAIR_PLIES):
        if node.kind != "move":
            break
        if node is not source.tip and node.parent is not None:
            placements = _placements_after_each_move(node.parent)
            differing = placements != node.cells
            gains = ((scores[SQUARES * 13 + placements] - scores[SQUARES * 13 + node.cells]) * differing).sum(1)

            fixes_a_mismatch = (differing & mismatches).any(1)
            # If all of the differing squares have just changed, they show a move now, and not a mistake then.
            is_old = (differing & ~recently_changed).any(1)
            still_shows = ~(differing & touched_later).any(1)
            shares_a_square = ((placements != node.parent.cells) & node.touched).any(1)
            for index in np.flatnonzero(fixes_a_mismatch & is_old & still_shows & shares_a_square & (gains > 0)):
                yield float(gains[index]), node, int(index)
        touched_later |= node.touched


def _placements_after_each_move(node: Node) -> np.ndarray:
    """One row of 64 cells for each legal move."""
    moves = node.move_table
    placements = np.tile(node.cells, (len(moves.moves), 1))
    # Reversed, so that a move's real entries overwrite its unused ones.
    entries = moves.after[:, ::-1]
    np.put_along_axis(placements, entries // 13, entries % 13, 1)
    return placements
