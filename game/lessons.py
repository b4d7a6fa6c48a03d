"""Choosing the pictures that the set is learnt from, so that no mistake of the tracker's is taught as truth."""

from dataclasses import dataclass

import numpy as np

from . import starts
from .beam import Hypothesis
from .evidence import Evidence
from .history import Step
from .learner import SetLearner
from .reading import CLASSES, EMPTY, Cells, Floats, Mask, Reading

ROYALS = [CLASSES.index(symbol) for symbol in "KQkq"]


@dataclass(frozen=True, eq=False)
class Lesson:
    step: Step
    reading: Reading
    cells: Cells
    squares: Mask
    flaws: int


class Lessons:
    """Keeps the clearest picture of the present position, and teaches it once a later move has borne it out."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._learner = SetLearner()
        self._pending: list[Lesson] = []

    def corrected(self, reading: Reading) -> Floats:
        return self._learner.corrected(reading)

    def new_view(self) -> None:
        self._learner.reopen()

    def study(self, reading: Reading, line: Hypothesis) -> None:
        """Take a reading that has confirmed this hypothesis."""
        tip, evidence = line.tip, self._evidence
        cells, clear = line.in_picture(tip.cells), ~evidence.crowded
        if tip.board.castling_rights and starts.orientation_cost(line.orientation, reading.far_left_light):
            clear &= ~np.isin(cells, ROYALS)  # which is which may depend on whether the picture is mirrored
        flaws = int((evidence.disagreeing(cells) & clear).sum() * 8 + (~clear).sum())
        lesson = Lesson(tip, reading, cells, clear, flaws)
        if self._pending and self._pending[-1].step.key == tip.key:
            if flaws <= self._pending[-1].flaws:
                self._pending[-1] = lesson
            return
        recent = {step.key: step.depth for step in tip.since(tip.depth - 8)} | {tip.root.key: 0}
        waiting = [each for each in self._pending if each.step.key in recent]
        # A position is borne out by the next move, if it is the start, and otherwise by the reply to that.
        ripe = [each for each in waiting if tip.depth - recent[each.step.key] >= (2 if each.step.depth else 1)]
        for each in ripe:
            self._learner.learn(each.reading, each.cells, each.squares, kinds=each.step.kinds_known)
        self._pending = [*[each for each in waiting if each not in ripe][-2:], lesson]
        if tip.depth == 0 and tip.kind == "start":
            self._learner.reopen()
            occupied = (reading.probabilities[:, EMPTY] < 0.5) == (cells != EMPTY)
            self._learner.learn(reading, cells, clear & occupied, kinds=False)
