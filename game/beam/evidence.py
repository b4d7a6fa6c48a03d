"""Accumulates what the readings say about each square. Arrays are in picture order, and scores are in nats.

A camera shows the same misread square in frame after frame, so readings are not independent evidence. Repeats of an
unchanged square therefore count less and less, and claiming that a square changed costs extra unless its pixels did.

Several methods take `cells`: the class that a hypothesis had on each square when that square was last visible.
"""

import numpy as np

from ..reading import SAME_SIDE, SQUARES, Cells, Floats, Mask, Reading, with_neighbours
from ..square_diff import SquareChangeDetector

PIECE_TYPE_SMOOTHING = 0.15
"""The share of a piece's probability that goes to all types of its colour: types are misread far more than colours."""
CAREFUL_TYPE_SMOOTHING = 0.09
"""The same for a careful reading."""
MIN_PROBABILITY = 0.01
"""Added to every probability, so that no reading rules anything out."""
REPEAT_DECAY = 0.5
"""Each repeat of an unchanged square adds this share of what the last added, so any number of them count as two."""
NEAR_HIDDEN_WEIGHT = 0.7
"""The weight, out of 1, of a square next to a hidden one, where fingers and held pieces mislead the reader."""
CHANGE_BASE_SCORE = -3.5
"""Nats for claiming that a square changed."""
PIXEL_CHANGE_SCORE = 1.5
"""Nats added to that if the square's pixels changed."""
FEATURE_CHANGE_SCORE = 3.5
"""Nats added as well if the reader's features changed too."""
LATE_CHANGE_PENALTY = 0.25
"""A hypothesis that changes a square late loses this share of what the earlier readings said in its favour."""
DISAGREEMENT_MARGIN = 2.4
"""Nats. A square disagrees with a class that scores this far below its best. A wrong piece type alone never does."""

_IS_CHANGE = 1 - np.eye(13)


class Evidence:
    """The log-likelihood of each class on each square, summed over the time that the square has looked the same."""

    def __init__(self) -> None:
        self.scores = np.zeros((64, 13, 13))
        """What a hypothesis scores now, by square, the class that it had there, and the class that it has now."""
        self.accumulated = np.zeros((64, 13))
        """The scores since each square last changed."""
        self.latest = np.zeros((64, 13))
        """The scores from the last reading in which each square was visible. A square's best class scores 0."""
        self.visible = np.zeros(64, bool)
        self.near_hidden = np.zeros(64, bool)
        """The squares that are hidden, or next to a hidden square."""
        self.changed = np.zeros(64, bool)
        """The squares that changed at the last reading."""
        self.changed_since_move = np.zeros(64, bool)
        """The squares that have changed since the confirmed position last changed."""
        self.misread = np.zeros(64, bool)
        """The squares that disagreed with the confirmed position when that last changed."""
        self.is_informative = False
        """Whether the last reading could change the ranking of any hypothesis."""

        self._detector = SquareChangeDetector()
        self._carried = np.zeros((64, 13))
        """The part of `accumulated` that the last reading took over from earlier ones, before it was decayed."""
        self._tolerated = np.zeros(64, bool)
        """The squares that are taken to be misread. See `tolerate`."""
        self._previous_cells: Cells = np.zeros(64, int)

    def add(self, reading: Reading, probabilities: Floats, overruled: Mask) -> None:
        """Count a reading. `probabilities` are the reading's own, after any corrections.

        The `overruled` squares may be called changed at no cost, since it was a person who changed them in the record.
        """
        visible = reading.hidden < 0.5
        visible_rows = visible[:, None]
        self.visible = visible
        self.near_hidden = with_neighbours(~visible)

        side_probabilities = probabilities @ SAME_SIDE
        smoothing = CAREFUL_TYPE_SMOOTHING if reading.careful else PIECE_TYPE_SMOOTHING
        smoothed = (1 - smoothing) * probabilities + smoothing * side_probabilities
        scores = np.log(smoothed + MIN_PROBABILITY)
        scores -= scores.max(1, keepdims=True)

        seen_before = self._detector.has_been_visible.copy()
        pixel_change, change = self._detector.compare(reading, visible)
        change_scores = (
            CHANGE_BASE_SCORE
            + PIXEL_CHANGE_SCORE * pixel_change[:, None]
            + FEATURE_CHANGE_SCORE * change[:, None] * np.minimum(2 * side_probabilities, 1)
        ) * (visible & seen_before & ~overruled)[:, None]
        self.changed = visible & (change > 0.5)
        self.changed_since_move |= self.changed & seen_before

        weights = (1 - reading.hidden) * np.where(self.near_hidden, NEAR_HIDDEN_WEIGHT, 1.0)
        lenient_scores = scores.copy()
        lenient_scores[self._tolerated, self._previous_cells[self._tolerated]] /= 4
        self._carried = self.accumulated * (1 - change[:, None]) * visible_rows
        updated = REPEAT_DECAY * self._carried + lenient_scores * weights[:, None]
        accumulated = np.where(visible_rows, updated, self.accumulated)

        self.is_informative = bool(self.changed.any() or np.abs(accumulated - self.accumulated).max() > 0.5)
        self.accumulated = accumulated
        self.latest = np.where(visible_rows, scores, self.latest)

        earlier_support = np.maximum(self._carried[:, None] - self._carried[:, :, None], 0)
        changes = change_scores[:, None] * _IS_CHANGE - LATE_CHANGE_PENALTY * earlier_support
        self.scores = (accumulated * visible_rows)[:, None] + changes

    def reset(self) -> None:
        """Forget the earlier readings, because the camera now sees the board from somewhere else."""
        self.accumulated = np.zeros((64, 13))
        self.latest = np.zeros((64, 13))
        self._detector = SquareChangeDetector()
        self._tolerated = np.zeros(64, bool)

    def reset_squares(self, squares: Mask) -> None:
        """Forget what has been read on these squares."""
        self.accumulated[squares] = 0
        self.latest[squares] = 0
        self._tolerated = self._tolerated & ~squares

    def already_counted(self, cells: Cells) -> Floats:
        """For each row of `cells`, the part of `scores` that its hypothesis was given at earlier readings."""
        return self._carried[SQUARES, cells].sum(1)

    def disagreeing(self, cells: Cells) -> Mask:
        """The squares whose last reading clearly contradicts the cells."""
        return self.latest[SQUARES, cells] < -DISAGREEMENT_MARGIN

    def mismatches(self, cells: Cells) -> Mask:
        """The squares that disagree and need an explanation: those that are not tolerated as misread."""
        return self.disagreeing(cells) & ~self._tolerated

    def tolerate(self, cells: Cells, *, at_once: bool) -> Mask:
        """Take squares that keep disagreeing during play to be misread, and return those that are new.

        Call this when the confirmed position changes to `cells`. A square is tolerated if it disagreed at the last
        call too, or straight away with `at_once`. It then counts for little, until it agrees again.
        """
        disagreeing = self.disagreeing(cells)
        disagreed_before = self.misread & (cells == self._previous_cells)
        tolerated_before = self._tolerated
        self._tolerated = disagreeing & (at_once | disagreed_before)
        self.misread = disagreeing
        self._previous_cells = cells
        self.changed_since_move = np.zeros(64, bool)
        return self._tolerated & ~tolerated_before
