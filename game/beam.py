"""The few histories that best explain the readings so far, and the search that extends them by legal moves."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from .evidence import Evidence
from .history import Moment, Step, shared_depth
from .reading import ORIENTATIONS, SQUARES, Cells, Floats

MOVE_COST = 3.0
LEAP_COST = 2.0
"""Added for each further ply claimed at one reading."""
MOST_PLIES = 6
"""At one reading."""
WIDTH, WIDE = 20, 160
SPAN = 14.0
"""How far behind the best of its family a hypothesis may fall."""
FAMILIES, FAMILY_SPAN = 4, 26.0
RIVAL_SPAN = 6.0
"""Merged histories are remembered if they came this close."""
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
        self._pool: dict[Hashable, Hypothesis] = {}

    @property
    def best(self) -> Hypothesis:
        return max(self._pool.values(), key=lambda hypothesis: hypothesis.score)

    def ranked(self) -> list[Hypothesis]:
        return sorted(self._pool.values(), key=lambda hypothesis: -hypothesis.score)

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

    def admit(self, hypotheses: Iterable[Hypothesis]) -> list[Hypothesis]:
        """Add hypotheses, keeping one for each position. Returns those that were kept."""
        return [hypothesis for hypothesis in hypotheses if self._admit(hypothesis)]

    def extend(self, seeds: Iterable[Hypothesis], *, wide: bool = False) -> None:
        """Add the legal continuations that fit. A wide search also tries moves that leave no trace of their own."""
        families: defaultdict[Hashable, list[Hypothesis]] = defaultdict(list)
        for seed in seeds:
            families[seed.family].append(seed)
        overall = self.best.score
        for family, layer in families.items():
            lead = max(other.score for other in self._pool.values() if other.family == family)
            for _ in range(MOST_PLIES):
                layer = self.admit(self._children(layer, max(lead - SPAN, overall - FAMILY_SPAN), wide))
                if not layer:
                    break
                lead = max(lead, layer[0].score)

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
            keep.score = max(keep.score, top - SPAN)
            kept.append(keep)
        self._pool = {hypothesis.key: hypothesis for hypothesis in kept}
        for hypothesis in self._pool.values():
            hypothesis.seen, hypothesis.table = self.seen(hypothesis), None
            hypothesis.score -= top

    def fit(self, hypothesis: Hypothesis) -> float:
        return float(self.table(hypothesis)[SQUARES * 13 + hypothesis.tip.cells].sum())

    def _children(self, layer: list[Hypothesis], least: float, wide: bool) -> list[Hypothesis]:
        """The best hypotheses one ply on that reach `least`, or that further plies could still take there."""
        offers: list[tuple[float, Hypothesis, int, int]] = []
        for parent in layer:
            table = self.table(parent)
            # What is left unexplained bounds what any continuation can gain.
            room = float(table.reshape(64, 13).max(1).sum()) - self.fit(parent)
            leaping = parent.tip.moment is self.moment and parent.tip.move is not None
            cost = MOVE_COST + LEAP_COST * (leaping or parent.undone == self.moment.tick)
            if room < 1 or parent.score + room - cost < least:
                continue
            options = parent.tip.options
            gains = table[options.after] - table[options.before]
            scores = parent.score + gains.sum(1) - cost - options.costs
            hopeful = parent.score + room - 2 * cost - LEAP_COST > least + SPAN / 2
            worthwhile = (scores > least) | hopeful
            if not wide:
                worthwhile &= gains.max(1, initial=0) > 0.5
            # A move on squares that have not changed only catches up with an earlier picture.
            late = ~parent.on_board(self.evidence.changed)[options.before // 13].any(1)
            leaps = 1 + parent.tip.leap * (
                leaping | (late & (parent.tip.move is not None and not parent.tip.witnessed))
            )
            worthwhile &= leaps <= MOST_PLIES
            offers += [(float(scores[i]), parent, int(i), int(leaps[i])) for i in np.flatnonzero(worthwhile)]
        offers.sort(key=lambda offer: -offer[0])
        children: list[Hypothesis] = []
        for score, parent, index, leap in offers[: WIDE if wide else WIDTH]:
            tip = parent.tip.play(parent.tip.options.moves[index], self.moment)
            tip.leap = leap
            children.append(replace(parent, score=score, tip=tip))
        return children

    def _admit(self, new: Hypothesis) -> bool:
        old = self._pool.get(new.key)
        if old is None:
            self._pool[new.key] = new
            return True
        winner, loser = (new, old) if new.score > old.score + 1e-6 else (old, new)
        self._pool[new.key] = winner
        margin = winner.score - loser.score
        if margin < RIVAL_SPAN and winner.tip is not loser.tip:
            _remember(winner.tip, loser.tip, max(margin, 0.0))
        return winner is new


def _remember(winner: Step, loser: Step, margin: float) -> None:
    """Two histories have met in one position, so no later picture can tell them apart."""
    shared = shared_depth(winner, loser)
    if shared == winner.depth == loser.depth:
        for kept, dropped in zip(winner.back(), loser.back(), strict=True):
            if kept is dropped:
                break
            kept.landed, kept.witnessed = kept.landed or dropped.landed, kept.witnessed or dropped.witnessed
            if dropped.rival:
                kept.note_rival(dropped.rival[0] + margin, dropped.rival[1])
            kept.twins += [(gap + margin, twin) for gap, twin in dropped.twins[:2] if len(kept.twins) < 8]
    elif shared >= 0 and winner.depth == loser.depth:
        if len(winner.twins) < 8:
            winner.twins.append((margin, loser))
    elif shared >= 0:
        for step, other in differences(winner, loser, shared):
            step.note_rival(margin, other)


def differences(line: Step, rival: Step, shared: int) -> list[tuple[Step, Step | None]]:
    """The steps of a history that a rival does not have, each with the rival's step at that depth."""
    theirs = {step.depth: step for step in rival.since(max(shared, 0))}
    pairs = [(step, theirs.get(step.depth)) for step in line.since(max(shared, 0))]
    return [(step, other) for step, other in pairs if other is None or other.move != step.move]
