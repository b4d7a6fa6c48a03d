"""The few histories that best explain the readings so far."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from .evidence import Evidence
from .history import Moment, Step, shared_depth
from .reading import ORIENTATIONS, SQUARES, Cells, Floats
from .rivals import RIVAL_SPAN, Fork, remember

WIDTH = 20
SPAN = 14.0
"""How far behind the best of its family a hypothesis may fall."""
FAMILIES, FAMILY_SPAN = 4, 26.0
PICTURE_ORDER = np.argsort(ORIENTATIONS, axis=1)


@dataclass(slots=True, eq=False)
class Hypothesis:
    score: float
    tip: Step
    orientation: int
    seen: Cells
    """What it held each square to be at that square's last look, in the picture's order."""
    game: int = 0
    """Goes up with each new game that it claims."""
    undone: int = -1
    """The tick at which it last had the players take something back."""
    summit: Step | None = None
    """Where it had the game stand before that bout of taking back."""
    forks: tuple[Fork, ...] = ()
    """Near misses that become doubts if this hypothesis ever leads."""
    table: Floats | None = None
    """This reading's scores, in board order and flat."""

    @property
    def family(self) -> Hashable:
        """Hypotheses that differ in these stay a constant way apart for long, so each family is searched apart."""
        return self.game, self.orientation, self.tip.root.board.chess960

    @property
    def key(self) -> Hashable:
        return self.game, self.orientation, self.tip.key, self.tip.kind == "signal"

    def in_picture(self, by_square: np.ndarray) -> np.ndarray:
        return by_square[PICTURE_ORDER[self.orientation]]

    def on_board(self, by_picture: np.ndarray) -> np.ndarray:
        return by_picture[ORIENTATIONS[self.orientation]]


class Beam:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.moment = Moment(0, 0.0)
        self.vouched: Step | None = None
        """As far as a person has vouched for the history."""
        self._pool: dict[Hashable, Hypothesis] = {}

    @property
    def best(self) -> Hypothesis:
        return max(self._pool.values(), key=lambda hypothesis: hypothesis.score)

    def ranked(self) -> list[Hypothesis]:
        return sorted(self._pool.values(), key=lambda hypothesis: -hypothesis.score)

    def lead(self, family: Hashable) -> float:
        return max(hypothesis.score for hypothesis in self._pool.values() if hypothesis.family == family)

    def current(self, hypothesis: Hypothesis) -> Hypothesis:
        """The hypothesis that now stands for this one's position."""
        return self._pool.get(hypothesis.key, hypothesis)

    def reset(self, hypotheses: Iterable[Hypothesis]) -> None:
        self._pool = {}
        self.admit(hypotheses)

    def rescore(self, moment: Moment) -> None:
        """Give every hypothesis the latest reading."""
        self.moment = moment
        for hypothesis in self._pool.values():
            hypothesis.table = None
            hypothesis.score += self.fit(hypothesis) - self.evidence.already_counted(hypothesis.seen)

    def table(self, hypothesis: Hypothesis) -> Floats:
        if hypothesis.table is None:
            hypothesis.table = hypothesis.on_board(self.evidence.table(hypothesis.seen)).ravel()
        return hypothesis.table

    def seen(self, hypothesis: Hypothesis) -> Cells:
        """The hypothesis's `seen`, with the latest reading counted."""
        return np.where(self.evidence.visible, hypothesis.in_picture(hypothesis.tip.cells), hypothesis.seen)

    def branch(self, source: Hypothesis, tip: Step, cost: float, orientation: int | None = None) -> Hypothesis:
        """A hypothesis that has the source's past, but holds the board to show another position now."""
        other = replace(source, tip=tip)
        if orientation is not None and orientation != source.orientation:
            other.orientation, other.table = orientation, None
        other.score += self.fit(other) - self.fit(source) - cost
        return other

    def leap_to(self, source: Hypothesis, tip: Step, cost: float, orientation: int) -> Hypothesis:
        """Like `branch`, for a position that may have stood for a while before anyone thought of it."""
        other = replace(source, tip=tip, orientation=orientation, table=None, forks=(), summit=None)
        cells, evidence = other.in_picture(tip.cells), self.evidence
        other.seen = np.where(evidence.changed | ~evidence.visible, source.seen, cells)
        other.score += self.fit(other) - self.fit(source) - cost
        return other

    def recast(self, source: Hypothesis, tip: Step, cost: float, orientation: int | None = None) -> Hypothesis:
        """The same hypothesis, had it taken some pieces for others all along. `cost` must weigh how they looked.

        It is hopeless if that changes what a person has vouched for.
        """
        if (vouched := self.vouched) and shared_depth(tip, vouched) < vouched.depth == shared_depth(
            source.tip, vouched
        ):
            cost = math.inf
        other = replace(source, score=source.score - cost, tip=tip, table=None)
        if orientation is not None:
            other.orientation, other.summit, other.forks = orientation, None, ()
        up_to_date = source.seen == source.in_picture(source.tip.cells)
        other.seen = np.where(up_to_date, other.in_picture(tip.cells), source.seen)
        return other

    def supplant(self, old: Hypothesis, new: Hypothesis) -> None:
        del self._pool[old.key]
        self._pool[new.key] = new

    def admit(self, hypotheses: Iterable[Hypothesis]) -> list[Hypothesis]:
        """Add hypotheses, keeping one for each position. Returns those that were kept."""
        return [hypothesis for hypothesis in hypotheses if self._admit(hypothesis)]

    def prune(self, keep: Hypothesis | None) -> None:
        """End the reading: drop the hopeless, though never `keep`, and note what each of the rest has now seen."""
        ranked, leads, kept = self.ranked(), {}, []
        top = ranked[0].score
        for hypothesis in ranked:
            if hypothesis.family not in leads:
                if len(leads) < FAMILIES and hypothesis.score > top - FAMILY_SPAN:
                    leads[hypothesis.family] = hypothesis.score
                    kept.append(hypothesis)
            elif len(kept) < WIDTH and hypothesis.score > leads[hypothesis.family] - SPAN:
                kept.append(hypothesis)
        if keep is not None:
            # Lifted to within reach, but not so far that catching up with old pictures alone could make it lead.
            keep.score = max(keep.score, top - SPAN - self.evidence.arrears(self.seen(keep)))
            kept.append(keep)
        self._pool = {hypothesis.key: hypothesis for hypothesis in kept}
        for hypothesis in self._pool.values():
            hypothesis.seen, hypothesis.table = self.seen(hypothesis), None
            hypothesis.score -= top

    def fit(self, hypothesis: Hypothesis) -> float:
        return float(self.table(hypothesis)[SQUARES * 13 + hypothesis.tip.cells].sum())

    def room(self, hypothesis: Hypothesis) -> float:
        """How much better any position could fit this reading, leaving out the crumbs of doubtful kinds."""
        table = self.table(hypothesis)
        gains = table.reshape(64, 13).max(1) - table[SQUARES * 13 + hypothesis.tip.cells]
        return float(gains[gains > 1].sum())

    def _admit(self, new: Hypothesis) -> bool:
        old = self._pool.get(new.key)
        if old is None:
            self._pool[new.key] = new
            return True
        winner, loser = (new, old) if new.score > old.score + 1e-6 else (old, new)
        self._pool[new.key] = winner
        margin = winner.score - loser.score
        if margin < RIVAL_SPAN and winner.tip is not loser.tip:
            winner.forks = (*winner.forks[-3:], *remember(winner.tip, loser.tip, max(margin, 0.0)))
        return winner is new
