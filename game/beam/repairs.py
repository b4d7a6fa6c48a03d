"""Proposes to change an earlier move, when squares that were hidden or misread at the time have come into view."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from ..reading import SQUARES
from . import costs
from .beam import Beam
from .history import Node, replay
from .hypothesis import Hypothesis, Rival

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
