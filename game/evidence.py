"""What the readings so far say about each square, in the picture's order. All scores are in nats."""

import numpy as np

from .appearance import Appearance
from .reading import EMPTY, SIDES, SQUARES, Cells, Floats, Mask, Reading

KIND_DOUBT = 0.15
"""The share of a piece's probability lent to the other kinds of its colour: kinds are misread far more than sides."""
FLOOR = 0.01
"""No reading rules anything out."""
FADING = 0.5
"""Each repeat of an unchanged square adds half of what the last did, so any number of them count as two."""
UNSEEN_CHANGE, STIRRED, SEEN_CHANGE = -3.5, 1.5, 3.5
"""The score for claiming that a square changed: this, plus these if its pixels did, and if its content did."""
LATENESS = 0.25
"""A hypothesis that changes a square late forfeits this share of what the earlier readings said for it."""
CONTRADICTION = 2.4
"""A square disagrees with a class that scores this far below its best: more than a wrong kind alone can."""
SAME_SIDE = (SIDES[:, None] == SIDES).astype(float)
_NEIGHBOURS = (abs(SQUARES[:, None] // 8 - SQUARES // 8) <= 1) & (abs(SQUARES[:, None] % 8 - SQUARES % 8) <= 1)


def around(squares: Mask) -> Mask:
    """These squares and their neighbours."""
    return _NEIGHBOURS @ squares


class Evidence:
    """Log-likelihoods, summed for each square over the spell in which it has looked the same."""

    def __init__(self) -> None:
        self.spell = np.zeros((64, 13))
        self.latest = np.zeros((64, 13))
        """From the last reading in which each square was visible."""
        self.visible = np.zeros(64, bool)
        self.crowded = np.zeros(64, bool)
        """Hidden, or next to a hidden square, where fingers and held pieces mislead the reader."""
        self.changed = np.zeros(64, bool)
        self.stirred = np.zeros(64, bool)
        """The squares that have changed since the record last moved on."""
        self.is_news = False
        """Whether the last reading could alter any hypothesis's standing."""
        self._appearance = Appearance()
        self._carried = np.zeros((64, 13))
        self._change_scores = np.zeros((64, 13))
        self._excused = np.zeros(64, bool)
        self._disagreed = np.zeros(64, bool)
        self._excused_as: Cells = np.zeros(64, int)

    def add(self, reading: Reading, probabilities: Floats) -> None:
        self.visible = visible = reading.hidden < 0.5
        self.crowded = around(~visible)
        side = probabilities @ SAME_SIDE
        scores = np.log((1 - KIND_DOUBT) * probabilities + KIND_DOUBT * side + FLOOR)
        scores -= scores.max(1, keepdims=True)
        known = self._appearance.known.copy()
        pixels, change = self._appearance.compare(reading, visible)
        trust = (1 - reading.hidden) * np.where(self.crowded, 0.7, 1.0)
        rows = visible[:, None]
        self._carried = self.spell * (1 - change[:, None]) * rows
        lenient = scores.copy()
        lenient[self._excused, self._excused_as[self._excused]] /= 4
        spell = np.where(rows, FADING * self._carried + lenient * trust[:, None], self.spell)
        claim = UNSEEN_CHANGE + STIRRED * pixels[:, None] + SEEN_CHANGE * change[:, None] * np.minimum(2 * side, 1)
        self._change_scores = claim * (visible & known)[:, None]
        self.changed = visible & (change > 0.5)
        self.stirred |= self.changed & known
        self.is_news = bool(self.changed.any() or np.abs(spell - self.spell).max() > 0.5)
        self.spell, self.latest = spell, np.where(rows, scores, self.latest)

    def forget(self) -> None:
        """The camera sees the board anew: nothing compares with what came before."""
        self.spell, self.latest = np.zeros((64, 13)), np.zeros((64, 13))
        self._appearance, self._excused = Appearance(), np.zeros(64, bool)

    def overrule(self, squares: Mask) -> None:
        """What has been read of these squares so far counts for nothing."""
        self.spell[squares] = self.latest[squares] = 0
        self._excused = self._excused & ~squares

    def drop_changes(self) -> None:
        """Score this reading by itself, for hypotheses that have no past."""
        self._change_scores = np.zeros((64, 13))

    def table(self, seen: Cells) -> Floats:
        """The score of each class on each square now, for a hypothesis that held `seen` at each square's last look."""
        late = np.maximum(self._carried - self._carried[SQUARES, seen, None], 0)
        table = self.spell * self.visible[:, None] + self._change_scores - LATENESS * late
        table[SQUARES, seen] -= self._change_scores[SQUARES, seen]
        return table

    def already_counted(self, seen: Cells) -> float:
        """The part of `table` that such a hypothesis was given at earlier readings."""
        return float(self._carried[SQUARES, seen].sum())

    def arrears(self, seen: Cells) -> float:
        """The most that such a hypothesis could still gain from the readings so far, by changing squares late."""
        owed = (1 - LATENESS) * (self.spell.max(1) - self.spell[SQUARES, seen]) + UNSEEN_CHANGE
        return float(np.maximum(owed, 0).sum())

    def disagreeing(self, seen: Cells) -> Mask:
        return self.latest[SQUARES, seen] < -CONTRADICTION

    def suspects(self, seen: Cells) -> Mask:
        """The squares that disagree, less those that were misread already when the record last fitted."""
        return self.disagreeing(seen) & ~self._excused

    def strays(self, seen: Cells) -> Mask:
        """The suspects that show a piece, rather than lack one."""
        return self.suspects(seen) & (self.latest.argmax(1) != EMPTY)

    def excuse(self, seen: Cells, *, at_once: bool) -> Mask:
        """The record has moved on. Squares that disagreed the last time too count little from now until they agree.

        Returns the squares newly excused.
        """
        disagreeing, before = self.disagreeing(seen), self._excused
        self._excused = disagreeing & (at_once | (self._disagreed & (seen == self._excused_as)))
        self._disagreed, self._excused_as, self.stirred = disagreeing, seen, np.zeros(64, bool)
        return self._excused & ~before
