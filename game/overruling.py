"""The squares on which a person has overruled the camera, so that the same picture cannot undo a correction."""

from collections.abc import Collection

import numpy as np

from .evidence import around
from .history import Step
from .reading import ORIENTATIONS, SIDES, SQUARES, Cells, Floats, Mask, Reading

PERSONS_SHARE = 0.55
"""Of an overruled square's probability. The rest stays with what is read there, so that real moves are still seen."""
ACCEPTED_AFTER = 2
"""Plies. Once play has gone on so long, the camera is taken to be wrong, and nobody is called any more."""


class Overruling:
    """Each square stays overruled until it is seen as the record has it, or a move is seen there. In board order."""

    def __init__(self, tip: Step, shown: Cells, withdrawn: Collection[str] = ()) -> None:
        self._withdrawn = withdrawn
        self._tip, self._wanted, self._shown = tip, tip.cells, shown
        self._differed: Mask = shown != tip.cells
        self.squares: Mask = self._differed.copy()
        self._unseen: Mask = self.squares.copy()
        self.disputed: Mask = np.zeros(64, bool)
        """Those that plainly look otherwise than the record has them. A piece's kind alone is never plain."""
        self.accepted = False

    def concerns(self, tip: Step) -> bool:
        """Whether that is a history of the same game."""
        return tip.root.same_as(self._tip.root)

    def is_on_the_way_back(self, step: Step) -> bool:
        """Whether a person took this position back, and the pieces have not been put right since."""
        return bool(self.squares.any()) and step.board.board_fen() in self._withdrawn

    def belief(self, cells: Cells) -> Cells:
        """What the camera would make of a position, had it not been overruled."""
        return np.where(self.squares, self._shown, cells)

    def weighed(self, reading: Reading, probabilities: Floats, orientation: int | None) -> Floats:
        """A reading's probabilities with the person's word counted. With no orientation, the likeliest is taken."""
        if not self.squares.any():
            return probabilities
        order = ORIENTATIONS[self._likeliest_orientation(probabilities) if orientation is None else orientation]
        read, hidden = probabilities.argmax(1)[order], reading.hidden >= 0.5
        clear = ~around(hidden)[order]
        # Where the board never showed what was overruled, as when the camera had lost the game, it speaks freely.
        never_shown = self._unseen & (SIDES[read] != SIDES[self._shown])
        by_side = SIDES[self._shown] != SIDES[self._wanted]
        agrees = np.where(by_side, SIDES[read] == SIDES[self._wanted], read == self._wanted)
        self.squares &= ~(clear & (never_shown | agrees))
        self._unseen &= ~clear
        self.disputed = self.squares & np.where(hidden[order], self.disputed, SIDES[read] != SIDES[self._wanted])
        weighed, overruled = probabilities.copy(), order[self.squares]
        weighed[overruled] *= 1 - PERSONS_SHARE
        weighed[overruled, self._wanted[self.squares]] += PERSONS_SHARE
        return weighed

    def follow(self, tip: Step) -> Step | None:
        """Take the record's new history. Returns a step of it that brings back what was overruled, if one does."""
        if not self.squares.any():
            return None
        steps = tip.since(self._tip.depth)
        undoing = next((step for step in steps if self._is_undone_by(step) or self.is_on_the_way_back(step)), None)
        self.squares &= tip.cells == self._wanted
        self.disputed &= self.squares
        self.accepted |= len(steps) >= ACCEPTED_AFTER
        return undoing

    def _is_undone_by(self, step: Step) -> bool:
        touched = step.touched
        restored = self.squares & touched & (SIDES[step.cells] == SIDES[self._shown])
        return step.move is not None and bool(restored.any() and self._differed[touched].all())

    def _likeliest_orientation(self, probabilities: Floats) -> int:
        turned = probabilities[ORIENTATIONS]
        fits = np.maximum(turned[:, SQUARES, self._wanted], turned[:, SQUARES, self._shown])
        return int(np.log(fits + 0.01).sum(1).argmax())
