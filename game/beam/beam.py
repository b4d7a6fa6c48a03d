"""The beam: the few hypotheses that best explain the readings so far, and how they are scored, merged and pruned."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from itertools import takewhile
from typing import TypedDict, Unpack

import numpy as np

from ..reading import ORIENTATIONS, SQUARES, Cells, Floats, Mask
from .evidence import Evidence
from .history import Moment, Node
from .hypothesis import PICTURE_ORDER, Hypothesis, Phase, Rival, merge

BEAM_WIDTH = 20
"""How many hypotheses are kept, not counting the best of each family and those that agree with the record."""
PRUNE_MARGIN = 14.0
"""Nats by which a hypothesis may trail the best of its family."""
MAX_FAMILIES = 6
FAMILY_PRUNE_MARGIN = 26.0
"""Nats by which a family's best hypothesis may trail the best of all."""


class _Changes(TypedDict, total=False):
    """The fields of a `Hypothesis` that a transition may change, beside its position."""

    game: int
    phase: Phase
    orientation: int
    end: Node | None
    rivals: tuple[Rival, ...]
    signals: tuple[Node, ...]
    previous: Hypothesis | None


class Beam:
    """The current hypotheses. For each reading, call `rescore`, then `add` any new hypotheses, then `prune`."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.moment = Moment(0, 0.0)
        """The current reading."""
        self.game = 0
        """The `Hypothesis.game` that the record shows."""
        self.written: Node | None = None
        """The line that the record shows. Its hypotheses are never pruned, so the game can always be found again."""
        self.locked: Node | None = None
        """The last node that a person entered. The line up to it may not be reinterpreted."""
        self.takebacks = True
        """Whether the players may take moves back. If not, no length of line turns analysis into play."""
        self.leading_family: Hashable = None
        """The family of the best hypothesis before the current reading."""
        self._hypotheses: dict[Hashable, Hypothesis] = {}
        self._tables: dict[tuple[bytes, int], Floats] = {}

    @property
    def best(self) -> Hypothesis:
        return max(self._hypotheses.values(), key=lambda hypothesis: hypothesis.score)

    def ranked(self) -> list[Hypothesis]:
        """All hypotheses, the best first."""
        return sorted(self._hypotheses.values(), key=lambda hypothesis: -hypothesis.score)

    def is_written(self, hypothesis: Hypothesis) -> bool:
        """Whether the hypothesis has just the moves of the record."""
        return self.written is not None and (hypothesis.game, hypothesis.line.line_id) == (
            self.game,
            self.written.line_id,
        )

    def keeps_locked(self, line: Node) -> bool:
        return self.locked is None or line.extends(self.locked)

    def reset(self, hypotheses: Iterable[Hypothesis]) -> None:
        """Replace all hypotheses."""
        hypotheses = list(hypotheses)
        self._hypotheses = {}
        self.add(hypotheses)

    def add(self, hypotheses: Iterable[Hypothesis]) -> list[Hypothesis]:
        """Add hypotheses, merging those with the same key, and return those whose key now has a better path."""
        improved: dict[Hashable, None] = {}
        for new in hypotheses:
            key = new.key
            old = self._hypotheses.get(key)
            if old is not None and new.score <= old.score + 1e-6:
                self._hypotheses[key] = merge(old, new, max(old.score - new.score, 0.0))
            else:
                self._hypotheses[key] = new if old is None else merge(new, old, new.score - old.score)
                improved[key] = None
        return [self._hypotheses[key] for key in improved]

    def swap(self, old: Hypothesis, new: Hypothesis) -> None:
        """Put one hypothesis in the place of another, whatever their scores."""
        del self._hypotheses[old.key]
        self._hypotheses[new.key] = new

    def rescore(self, moment: Moment) -> None:
        """Add the latest reading to every hypothesis's score."""
        self.moment = moment
        self.leading_family = self.best.family
        self._tables = {}
        hypotheses = list(self._hypotheses.items())
        last_seen = np.array([hypothesis.last_seen for _, hypothesis in hypotheses])
        cells = np.array([hypothesis.cells for _, hypothesis in hypotheses])
        gains = self.evidence.scores[SQUARES, last_seen, cells].sum(1) - self.evidence.already_counted(last_seen)
        for (key, hypothesis), gain in zip(hypotheses, gains.tolist(), strict=True):
            self._hypotheses[key] = replace(hypothesis, score=hypothesis.score + gain)

    def prune(self) -> None:
        """Finish the reading: drop the hypotheses that trail too far, and make the best score 0."""
        ranked = [hypothesis for hypothesis in self.ranked() if not self._is_outdated(hypothesis)]
        top_score = ranked[0].score
        family_scores: dict[Hashable, float] = {}
        written_phases: set[str] = set()
        self._hypotheses = {}
        for hypothesis in ranked:
            family = hypothesis.family
            if family in family_scores:
                is_kept = len(self._hypotheses) < BEAM_WIDTH and hypothesis.score > family_scores[family] - PRUNE_MARGIN
            else:
                is_kept = len(family_scores) < MAX_FAMILIES and hypothesis.score > top_score - FAMILY_PRUNE_MARGIN
                if is_kept:
                    family_scores[family] = hypothesis.score
            if self.is_written(hypothesis) and hypothesis.phase not in written_phases:
                written_phases.add(hypothesis.phase)
                is_kept = True
            if is_kept:
                score = hypothesis.score - top_score
                self._hypotheses[hypothesis.key] = replace(hypothesis, score=score, last_seen=self.seen_now(hypothesis))

    def _is_outdated(self, hypothesis: Hypothesis) -> bool:
        """Whether it is of an earlier game, or left the recorded game before moves that the whole board confirmed."""
        if hypothesis.game < self.game or self.written is None:
            return hypothesis.game < self.game
        if hypothesis.game == self.game:
            left_at = hypothesis.tip.depth if hypothesis.phase == "unexplained" else self.written.depth
            return any(node.mismatches == 0 for node in self.written.path_after(left_at))

        # A position read from the picture would creep ahead, since it gives misread pieces the types that they seem.
        root = hypothesis.tip.root
        later = takewhile(lambda node: node.moment.tick > root.moment.tick, self.written.ancestry())
        return root.kind == "joined" and sum(node.mismatches == 0 for node in later) >= 2

    def score_table(self, hypothesis: Hypothesis) -> Floats:
        """64 x 13: what the hypothesis would score for having each class on each square, in board order."""
        key = hypothesis.last_seen.tobytes(), hypothesis.orientation
        if key not in self._tables:
            order = ORIENTATIONS[hypothesis.orientation]
            self._tables[key] = self.evidence.scores[order, hypothesis.last_seen[order]]
        return self._tables[key]

    def square_gains(self, hypothesis: Hypothesis) -> Floats:
        """For each square, how much better than the tip's class the best class would score."""
        table = self.score_table(hypothesis)
        return table.max(1) - table[SQUARES, hypothesis.tip.cells]

    def seen_now(self, hypothesis: Hypothesis) -> Cells:
        """The hypothesis's `last_seen`, brought up to date with the current reading."""
        return np.where(self.evidence.visible, hypothesis.cells, hypothesis.last_seen)

    def mismatches(self, hypothesis: Hypothesis) -> Mask:
        """The visible squares that disagree with the tip and need an explanation, in picture order."""
        return self.evidence.mismatches(hypothesis.to_picture_order(hypothesis.tip.cells)) & self.evidence.visible

    def branch(
        self, source: Hypothesis, tip: Node, cost: float, *, late: bool = False, **changes: Unpack[_Changes]
    ) -> Hypothesis:
        """A hypothesis with the source's past, which claims that the board has just changed to the tip's position.

        With `late`, the position may have stood for a while before the search proposed it.
        """
        cells = tip.cells[PICTURE_ORDER[changes.get("orientation", source.orientation)]]
        last_seen = source.last_seen
        if late:
            evidence = self.evidence
            fits_better = evidence.accumulated[SQUARES, cells] >= evidence.accumulated[SQUARES, last_seen]
            last_seen = np.where(evidence.visible & ~evidence.changed & fits_better, cells, last_seen)
        scores = self.evidence.scores
        gain = float(scores[SQUARES, last_seen, cells].sum() - scores[SQUARES, source.last_seen, source.cells].sum())
        return replace(source, score=source.score + gain - cost, tip=tip, cells=cells, last_seen=last_seen, **changes)

    def reinterpret(self, source: Hypothesis, tip: Node, cost: float, orientation: int) -> list[Hypothesis]:
        """The hypothesis that the source has had some pieces wrong all along, unless a person entered them.

        The readings are not scored again, so `cost` must include the difference in fit.
        """
        if source.end is not None or (self.keeps_locked(source.tip) and not self.keeps_locked(tip)):
            return []
        cells = tip.cells[PICTURE_ORDER[orientation]]
        last_seen = np.where(source.last_seen == source.cells, cells, source.last_seen)
        score = source.score - cost
        return [replace(source, score=score, tip=tip, orientation=orientation, cells=cells, last_seen=last_seen)]
