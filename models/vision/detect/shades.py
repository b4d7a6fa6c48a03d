"""A set has two colours. A detector judges each piece alone, and takes a white one in shadow for black."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ....game.reading import Floats, Mask
from ..geometry import Image
from .boxes import Detections, colourless, within

CORE = np.linspace(0.35, 0.65, 5)
"""The points of a box that are sampled, as shares of its sides."""
CLEAR_SCORE, FEWEST, LEAST_SPREAD = 0.3, 3, 0.12
MOST_SURE, MOST_SAID = 3.0, 4.0
"""In log odds: how sure of a colour the detector may be, and how much a shade may say."""
LIGHT_SQUARES = 80
"""The percentile of the canvas's middle that stands for the light."""


class _Sides(NamedTuple):
    """Where White's pieces and Black's lie along the line between their colours."""

    axis: Floats
    middles: Floats
    spreads: Floats

    def odds_of_white(self, colours: Floats) -> Floats:
        """As logarithms."""
        shades = (colours @ self.axis).clip(self.middles[1], self.middles[0])
        as_white, as_black = ((shades[:, None] - self.middles) / self.spreads).T
        return np.clip((as_black**2 - as_white**2) / 2, -MOST_SAID, MOST_SAID)


class Shades:
    """For one board. An ending has too few pieces to show the two colours, so the last that were shown serve."""

    def __init__(self) -> None:
        self._sides: _Sides | None = None

    def compared(self, canvas: Image, seen: Detections) -> Detections:
        """With each piece's colour weighed against the shades of the other pieces, if they plainly fall in two."""
        if not len(seen.boxes):
            return seen
        white, clear = seen.kinds[:, :6].sum(1), seen.scores > CLEAR_SCORE
        colours, members = _colours(canvas, seen.boxes), [clear & (white > 0.5), clear & (white <= 0.5)]
        if min(side.sum() for side in members) >= FEWEST:
            self._sides = _two_sides(colours, members)
        if self._sides is None:
            return seen
        covered = (within(seen.boxes, seen.boxes) * clear * ~np.eye(len(white), dtype=bool)).max(1)
        said = self._sides.odds_of_white(colours) * np.clip(1 - 2 * covered, 0, 1)
        odds = np.exp(np.clip(np.log((white + 1e-6) / (1 - white + 1e-6)), -MOST_SURE, MOST_SURE) + said)[:, None]
        either = colourless(seen.kinds)
        return replace(seen, kinds=np.c_[either * odds, either] / (1 + odds))


def _two_sides(colours: Floats, members: list[Mask]) -> _Sides | None:
    axis = np.median(colours[members[0]], 0) - np.median(colours[members[1]], 0)
    axis /= max(float(np.abs(axis).sum()), 1e-6)
    shades = [colours[side] @ axis for side in members]
    middles = np.array([np.median(side) for side in shades])
    spreads = np.array([1.5 * np.median(np.abs(side - np.median(side))) + LEAST_SPREAD for side in shades])
    return _Sides(axis, middles, spreads) if middles[0] - middles[1] >= spreads.sum() else None


def _colours(canvas: Image, boxes: Floats) -> Floats:
    """Logarithms against the light squares, so that a change of exposure moves neither side."""
    height, width = canvas.shape[:2]
    points = boxes[:, None, :2] + CORE[:, None] * (boxes[:, None, 2:] - boxes[:, None, :2])
    across, down = np.moveaxis(points.astype(int).clip(0, [width - 1, height - 1]), 2, 0)
    light = np.percentile(canvas[height // 4 : -height // 4 : 4, width // 4 : -width // 4 : 4], LIGHT_SQUARES, (0, 1))
    return np.log((np.median(canvas[down[:, :, None], across[:, None]], (1, 2)) + 16) / (light + 16))
