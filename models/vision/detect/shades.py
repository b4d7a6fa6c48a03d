"""A set has two colours. A detector judges each piece alone, and takes a white one in shadow for black."""

from dataclasses import replace

import numpy as np

from ....game.reading import Floats
from ..geometry import Image
from .boxes import Detections, colourless, within

CORE = np.linspace(0.35, 0.65, 5)
"""The points of a box that are sampled, as shares of its sides."""
CLEAR_SCORE, FEWEST, LEAST_SPREAD = 0.3, 3, 0.12
MOST_SURE, MOST_SAID = 3.0, 4.0
"""In log odds: how sure of a colour the detector may be, and how much a shade may say."""


def compared(image: Image, seen: Detections) -> Detections:
    """With each piece's colour weighed against the shades of the other pieces, if they plainly fall in two."""
    white, clear = seen.kinds[:, :6].sum(1), seen.scores > CLEAR_SCORE
    sides = [clear & (white > 0.5), clear & (white <= 0.5)]
    if min(side.sum() for side in sides) < FEWEST:
        return seen
    colours = _colours(image, seen.boxes)
    axis = np.median(colours[sides[0]], 0) - np.median(colours[sides[1]], 0)
    shades = colours @ axis / max(float(np.abs(axis).sum()), 1e-6)
    middles = [np.median(shades[side]) for side in sides]
    spreads = [1.5 * np.median(np.abs(shades[s] - m)) + LEAST_SPREAD for s, m in zip(sides, middles, strict=True)]
    if middles[0] - middles[1] < sum(spreads):
        return seen
    as_white, as_black = ((shades.clip(middles[1], middles[0]) - m) / s for m, s in zip(middles, spreads, strict=True))
    covered = (within(seen.boxes, seen.boxes) * clear * ~np.eye(len(white), dtype=bool)).max(1)
    said = np.clip((as_black**2 - as_white**2) / 2, -MOST_SAID, MOST_SAID) * np.clip(1 - 2 * covered, 0, 1)
    odds = np.exp(np.clip(np.log((white + 1e-6) / (1 - white + 1e-6)), -MOST_SURE, MOST_SURE) + said)[:, None]
    either = colourless(seen.kinds)
    return replace(seen, kinds=np.c_[either * odds, either] / (1 + odds))


def _colours(image: Image, boxes: Floats) -> Floats:
    """Logarithms, so that light and shadow shift both colours alike."""
    points = boxes[:, None, :2] + CORE[:, None] * (boxes[:, None, 2:] - boxes[:, None, :2])
    across, down = np.moveaxis(points.astype(int).clip(0, np.array(image.shape[1::-1]) - 1), 2, 0)
    return np.log(np.median(image[down[:, :, None], across[:, None]], (1, 2)) + 16)
