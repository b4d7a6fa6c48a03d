"""The squares on which a person has overruled the camera, so that the same picture cannot undo the correction."""

from collections.abc import Collection

import numpy as np

from ..beam.history import Node
from ..reading import ORIENTATIONS, SIDES, SQUARES, Cells, Floats, Mask, Reading, with_neighbours

CORRECTION_WEIGHT = 0.55
"""The share of an overruled square's probability that goes to the correction. Real moves there are still seen."""
ACCEPTED_AFTER_PLIES = 2
"""Once play has gone on for this many plies, the camera is taken to be wrong, and nobody is called any more."""


class OverruledSquares:
    """The squares, in board order, on which the corrected `tip` differs from `shown`, which the camera believed.

    A square stays overruled until it is seen as the record has it, or a move is seen there. `withdrawn` has the
    placements that the person took out of the game.
    """

    def __init__(self, tip: Node, shown: Cells, withdrawn: Collection[str] = ()) -> None:
        self._tip = tip
        self._corrected = tip.cells
        self._shown = shown
        self._withdrawn = withdrawn
        self._all_squares: Mask = shown != tip.cells
        self._not_yet_seen: Mask = self._all_squares.copy()

        self.squares: Mask = self._all_squares.copy()
        """The squares that are still overruled."""
        self.disputed: Mask = np.zeros(64, bool)
        """Those of them that clearly look different from the record. A different piece type alone is not clear."""
        self.accepted = False
        """Play has gone on from the corrected position."""

    def is_same_game(self, tip: Node) -> bool:
        return tip.extends(self._tip.root)

    def is_withdrawn(self, node: Node) -> bool:
        """Whether a person took this position back, and the pieces have not been put right since."""
        return bool(self.squares.any()) and node.board.board_fen() in self._withdrawn

    def without_overruling(self, cells: Cells) -> Cells:
        """What the camera would make of a position if it had not been overruled."""
        return np.where(self.squares, self._shown, cells)

    def weigh(self, reading: Reading, probabilities: Floats, orientation: int | None) -> Floats:
        """Release the squares that this reading clears up, and shift the others' probabilities to the correction.

        If the orientation is not known, the likeliest one is used.
        """
        if not self.squares.any():
            return probabilities
        if orientation is None:
            orientation = self._likeliest_orientation(probabilities)
        board_order = ORIENTATIONS[orientation]
        self._update_squares(probabilities.argmax(1)[board_order], (reading.hidden >= 0.5)[board_order])

        in_picture = board_order[self.squares]
        weighed = probabilities.copy()
        weighed[in_picture] *= 1 - CORRECTION_WEIGHT
        weighed[in_picture, self._corrected[self.squares]] += CORRECTION_WEIGHT
        return weighed

    def follow(self, tip: Node) -> Node | None:
        """Take the record's new history. Return the first of its nodes that brings back what was overruled, if any."""
        if not self.squares.any():
            return None
        nodes = tip.path_after(self._tip.depth)
        undoing = [node for node in nodes if self._is_undone_by(node) or self.is_withdrawn(node)]

        self.squares &= tip.cells == self._corrected
        self.disputed &= self.squares
        if len(nodes) >= ACCEPTED_AFTER_PLIES:
            self.accepted = True
        return undoing[0] if undoing else None

    def _update_squares(self, read: Cells, hidden: Mask) -> None:
        clear = ~with_neighbours(hidden)
        has_corrected_side = SIDES[read] == SIDES[self._corrected]
        # If the correction changed only a piece's type, the type must be read too.
        changed_side = SIDES[self._shown] != SIDES[self._corrected]
        agrees = np.where(changed_side, has_corrected_side, read == self._corrected)
        # Where the board never showed what was overruled, as when the game had been lost, there is nothing to resist.
        never_shown = self._not_yet_seen & (SIDES[read] != SIDES[self._shown])

        self.squares &= ~(clear & (agrees | never_shown))
        self._not_yet_seen &= ~clear
        self.disputed = self.squares & np.where(hidden, self.disputed, ~has_corrected_side)

    def _is_undone_by(self, node: Node) -> bool:
        """Whether a move touches only corrected squares, and puts one of them back as the camera had it."""
        restored = self.squares & node.touched & (SIDES[node.cells] == SIDES[self._shown])
        return node.move is not None and bool(restored.any() and self._all_squares[node.touched].all())

    def _likeliest_orientation(self, probabilities: Floats) -> int:
        by_orientation = probabilities[ORIENTATIONS]
        fits = np.maximum(by_orientation[:, SQUARES, self._corrected], by_orientation[:, SQUARES, self._shown])
        return int(np.log(fits + 0.01).sum(1).argmax())
