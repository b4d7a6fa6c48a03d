"""Decides which of a board's pictures are read carefully: from all four sides, at four times the cost."""

from dataclasses import replace

from ...game.reading import EMPTY, ORIENTATIONS, STARTING_CELLS, Reading
from ...models.vision.geometry.homography import Image
from ...models.vision.reading.onnx_reader import BoardReader
from ...models.vision.reading.rotations import read_rotations

MAX_CREDIT = 8
"""How many careful readings a board may have in a row."""
SECONDS_PER_CREDIT = 2.0
"""After those, it earns one in this much capture time. So a file gives the same record under any load."""
MAX_COVERED_SQUARES = 6
MIN_PIECES = 3


class CarefulSchedule:
    """Makes careful readings for one board, at a bounded cost."""

    def __init__(self) -> None:
        self._credit = float(MAX_CREDIT)
        self._time: float | None = None

    def refine(self, reading: Reading, view: Image, reader: BoardReader) -> Reading:
        """Return a careful reading of the same view, or the given one if that is not worth its cost now."""
        self._earn_credit(reading)
        if self._credit < 1 or not _is_worth_reading(reading):
            return reading

        self._credit -= 1
        return replace(reading, probabilities=read_rotations(reader, view, reading.probabilities), careful=True)

    def _earn_credit(self, reading: Reading) -> None:
        if not reading.timed:
            self._credit += 1  # Each still may be the only one of its position.
        elif self._time is not None:
            self._credit += max(0, reading.time - self._time) / SECONDS_PER_CREDIT
        self._credit = min(self._credit, MAX_CREDIT)
        self._time = reading.time


def _is_worth_reading(reading: Reading) -> bool:
    """Whether the board is in clear view, and holds pieces that are not plainly in the starting position."""
    covered = reading.hidden > 0.5
    if reading.off_picture is not None:
        covered &= ~reading.off_picture
    cells = reading.probabilities.argmax(1)
    is_start = (cells[ORIENTATIONS] == STARTING_CELLS).all(1).any()
    return bool(covered.sum() <= MAX_COVERED_SQUARES and (cells != EMPTY).sum() >= MIN_PIECES and not is_start)
