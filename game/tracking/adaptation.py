"""Chooses the pictures that `SetLearner` learns from, so that a mistake by the tracker is not taught as the truth."""

from dataclasses import dataclass

import numpy as np

from ..beam.evidence import Evidence
from ..beam.history import Node
from ..beam.hypothesis import Hypothesis
from ..beam.orientation import orientation_cost
from ..reading import CLASSES, EMPTY, Cells, Floats, Mask, Reading
from .set_learner import SetLearner

KINGS_AND_QUEENS = [CLASSES.index(symbol) for symbol in "KQkq"]
RECENT_PLIES = 8
"""A picture is discarded unless its position is among this many of the last plies, or is the first position."""
DISAGREEMENT_PENALTY = 8
"""In choosing a position's clearest picture, a square that disagrees counts as much as this many unusable ones."""


@dataclass(frozen=True, eq=False)
class _LabelledReading:
    """A reading with the position that it is believed to show, in picture order."""

    node: Node
    reading: Reading
    cells: Cells
    usable: Mask
    penalty: int


class SetAdapter:
    """Keeps the clearest picture of each position, and learns from it once later moves have confirmed the position."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._learner = SetLearner()
        self._pending: list[_LabelledReading] = []

    def correct(self, reading: Reading) -> Floats:
        """The reading's probabilities, corrected by what has been learnt."""
        return self._learner.correct(reading)

    def start_new_view(self) -> None:
        """Get ready to learn quickly, because the camera sees the board from somewhere else."""
        self._learner.reset_covariance()

    def add_confirmed(self, reading: Reading, hypothesis: Hypothesis) -> None:
        """Take a reading that has confirmed this hypothesis."""
        tip = hypothesis.tip
        labelled = self._label(reading, hypothesis)
        if self._pending and self._pending[-1].node.key == tip.key:
            if labelled.penalty <= self._pending[-1].penalty:
                self._pending[-1] = labelled
            return

        self._learn_pending(tip)
        self._pending.append(labelled)
        if tip.depth == 0 and tip.kind == "start":
            # Colours in a starting position are safe to learn at once, where the reader agrees on what is occupied.
            self._learner.reset_covariance()
            occupancy_agrees = (reading.probabilities[:, EMPTY] < 0.5) == (labelled.cells != EMPTY)
            self._learner.learn(reading, labelled.cells, labelled.usable & occupancy_agrees, piece_types=False)

    def _label(self, reading: Reading, hypothesis: Hypothesis) -> _LabelledReading:
        tip = hypothesis.tip
        cells = hypothesis.to_picture_order(tip.cells)
        usable = ~self._evidence.near_hidden
        if tip.board.castling_rights and orientation_cost(hypothesis.orientation, reading.far_left_light) > 0:
            # Which is the king and which the queen may still depend on whether the picture is mirrored.
            usable &= ~np.isin(cells, KINGS_AND_QUEENS)
        penalty = (self._evidence.disagreeing(cells) & usable).sum() * DISAGREEMENT_PENALTY + (~usable).sum()
        return _LabelledReading(tip, reading, cells, usable, int(penalty))

    def _learn_pending(self, tip: Node) -> None:
        """Learn the pictures whose positions this history confirms, and drop those that it has abandoned."""
        depths = {node.key: node.depth for node in tip.path_after(tip.depth - RECENT_PLIES)}
        depths |= {
            labelled.node.key: 0
            for labelled in self._pending
            if labelled.node.depth == 0 and tip.extends(labelled.node)
        }

        waiting: list[_LabelledReading] = []
        for labelled in self._pending:
            node = labelled.node
            if node.key not in depths:
                continue
            # The first position is confirmed by the next move, and any other by the reply to that.
            plies_needed = 1 if node.depth == 0 else 2
            if tip.depth - depths[node.key] >= plies_needed:
                self._learner.learn(
                    labelled.reading, labelled.cells, labelled.usable, piece_types=node.piece_types_known
                )
            else:
                waiting.append(labelled)
        self._pending = waiting[-2:]
