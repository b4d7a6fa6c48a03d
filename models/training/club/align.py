"""Which position does each picture show, and which of its squares may be learnt from?"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from ....game.reading import ORIENTATIONS, Cells, Floats, Reading
from ..scenes import UNKNOWN
from .truth import Position

SIDE = np.array([0] + [1] * 6 + [2] * 6)
"""Empty, white or black. On a strange set the reader gets this right far more often than the kind of piece."""
FLOOR = 0.02
KIND_WEIGHT = 0.3
SKIP, LONGEST_SKIP = 1.5, 12
"""The cost, as a log-likelihood, of each position that no picture shows, and how many in a row are charged."""
AMBIGUITY = 3.0
"""A picture may show any position whose best alignment is within this log-likelihood of the best of all."""
UNRELATED = 30.0
"""A fit this far below the usual is as bad as any: set-up and analysis must not pull the alignment about."""
MOST_HIDDEN = 12
MOST_CONTRADICTIONS = 4
"""Squares on which the reader is sure of another side than the position's. More, and it is some other position."""
LEAST_MATCHED = 0.5


@dataclass(frozen=True)
class Match:
    reading: int
    position: int
    cells: Cells
    """In the picture's order; UNKNOWN where the square is hidden or its piece may be on the move."""


def align(readings: Sequence[Reading], positions: Sequence[Position]) -> list[Match]:
    """The pictures that show trusted positions. None at all if the footage seems to be of another game."""
    if not readings or not positions:
        return []
    cells = np.array([position.cells for position in positions])
    orders, fits = _orient(readings, cells)
    merits = _merits(fits)
    clear = [index for index, reading in enumerate(readings) if (reading.hidden > 0.5).sum() <= MOST_HIDDEN]
    matches = [
        match for index in clear if (match := _match(index, readings[index], cells, orders[index], merits[index]))
    ]
    # Footage may run on long after its game, or stop short of the end, but hardly both.
    shown = len({match.position for match in matches})
    if len(matches) < LEAST_MATCHED * len(clear) and shown < LEAST_MATCHED * len(positions):
        return []
    return [match for match in matches if positions[match.position].trusted]


def _sides(probabilities: Floats) -> Floats:
    """For each class, the probability of its side."""
    return probabilities @ (SIDE[:, None] == SIDE).astype(np.float32)


def _evidence(reading: Reading) -> Floats:
    logs = np.log(_sides(reading.probabilities) + FLOOR) + KIND_WEIGHT * np.log(reading.probabilities + FLOOR)
    return (logs - logs.max(1, keepdims=True)) * (1 - reading.hidden[:, None])


def _orient(readings: Sequence[Reading], cells: Cells) -> tuple[NDArray[np.intp], Floats]:
    """Each reading's squares in board order, and its fit to each position. A viewpoint has one orientation."""
    evidence = np.array([_evidence(reading) for reading in readings], np.float32)
    viewpoints = np.array([reading.viewpoint for reading in readings])
    pieces = np.eye(13, dtype=np.float32)[cells].reshape(len(cells), -1)
    orders, fits = np.zeros((len(readings), 64), np.intp), np.zeros((len(readings), len(cells)), np.float32)
    for viewpoint in np.unique(viewpoints):
        part = viewpoints == viewpoint
        tried = ((order, evidence[part][:, order].reshape(part.sum(), -1) @ pieces.T) for order in ORIENTATIONS)
        orders[part], fits[part] = max(tried, key=lambda pair: pair[1].max(1).sum())
        fits[part] = np.maximum(fits[part], np.quantile(fits[part].max(1), 0.75) - UNRELATED)
    return orders, fits


def _merits(fits: Floats) -> Floats:
    """For each picture and position, the score of the best forward-running alignment that pairs them."""
    return _forward(fits) + _forward(fits[::-1, ::-1])[::-1, ::-1] - fits


def _forward(fits: Floats) -> Floats:
    scores, ramp = np.zeros(fits.shape), SKIP * np.arange(fits.shape[1])
    arriving = -np.minimum(ramp, SKIP * LONGEST_SKIP)
    for row, fit in zip(scores, fits, strict=True):
        row[:] = arriving + fit
        advancing = np.maximum(
            np.maximum.accumulate(row + ramp) - ramp, np.maximum.accumulate(row) - SKIP * LONGEST_SKIP
        )
        arriving = np.maximum(row, np.r_[-np.inf, advancing[:-1]])
    return scores


def _match(index: int, reading: Reading, cells: Cells, order: NDArray[np.intp], merits: Floats) -> Match | None:
    position, to_picture = int(merits.argmax()), np.argsort(order)
    shown = cells[position, to_picture]
    hidden = cv2.dilate((reading.hidden > 0.5).astype(np.uint8).reshape(8, 8), np.ones((3, 3))).ravel() > 0
    support = _sides(reading.probabilities)[np.arange(64), shown]
    if ((support < 0.1) & ~hidden).sum() > MOST_CONTRADICTIONS:
        return None
    ambiguous = (cells[merits > merits[position] - AMBIGUITY][:, to_picture] != shown).any(0)
    # Half a move may have been made: on the squares of the last move and the next, the reader must agree.
    moving = (cells[max(position - 1, 0) : position + 2, to_picture] != shown).any(0) & (support < 0.5)
    return Match(index, position, np.where(hidden | ambiguous | moving, UNKNOWN, shown))
