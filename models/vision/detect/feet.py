"""From boxes to squares. A piece is taken for a cone on the board, and the cone that fills its box shows its foot."""

import numpy as np

from ....game.reading import EMPTY, Cells, Floats, Mask
from ..geometry import BOARD, CENTRES
from ..stance import Stance
from .boxes import Detections, colourless, within

RADII, HEIGHTS = np.array([[0.28, 0.32, 0.32, 0.32, 0.35, 0.36], [0.85, 1.05, 1.2, 0.95, 1.42, 1.62]])
"""From pawn to king, in squares."""
_STOUT, _TALL = (each.ravel() for each in np.meshgrid(np.geomspace(0.7, 1.4, 5), np.geomspace(0.5, 1.7, 9)))
_ODDNESS = 0.1 * np.log(_STOUT) ** 2 + 0.02 * np.log(_TALL) ** 2
_RING = np.array([[np.cos(angle), np.sin(angle)] for angle in np.arange(8) * np.pi / 4])

REACH, SPREAD = 0.6, 0.15
"""A foot farther than this from a square's centre, in squares, is soon unlikely to belong to it."""
MISSED, MISSED_BEHIND = 0.02, 0.35
"""The chance of a piece on a square with no box, in the open and behind another piece."""
EVEN_SCORE, STEEPNESS = 0.25, 1.5
"""A box of this score holds a piece about half of the time."""
FEWEST_FEET, NESTED, TOUCHING = 5, 0.8, 0.5


def cone_boxes(stance: Stance, feet: Floats, radii: Floats, heights: Floats) -> Floats:
    ring = radii[..., None, None] * _RING
    base, top = (
        stance.pixels(feet[..., None, :] + ring),
        stance.pixels(feet[..., None, :] + ring / 2, heights[..., None]),
    )
    return np.concatenate([np.minimum(base, top).min(-2), np.maximum(base, top).max(-2)], -1)


def usual_boxes(stance: Stance, cells: Cells) -> Floats:
    """Of the pieces of a placement, square by square."""
    kinds = (cells[cells != EMPTY] - 1) % 6
    return cone_boxes(stance, CENTRES[cells != EMPTY], RADII[kinds], HEIGHTS[kinds])


def feet_of(stance: Stance, boxes: Floats, kinds: Floats) -> Floats:
    """Where each box's piece stands, in squares."""
    middles, sizes, rows = (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2], np.arange(len(boxes))
    either = colourless(kinds)
    radii, heights, foot = (either @ RADII)[:, None] * _STOUT, (either @ HEIGHTS)[:, None] * _TALL, middles
    for _ in range(3):
        cones = cone_boxes(stance, np.clip(stance.places(foot), -2, 10)[:, None], radii, heights)
        misfit = np.log(np.maximum(cones[..., 2:] - cones[..., :2], 1e-3) / np.maximum(sizes[:, None], 1e-3)) ** 2
        best = cones[rows, (misfit.sum(-1) + _ODDNESS).argmin(1)]
        foot = foot + middles - (best[:, :2] + best[:, 2:]) / 2
    return stance.places(foot)


def squares_of(stance: Stance, seen: Detections, behind: float = MISSED_BEHIND) -> Floats:
    """64 x 13 probabilities. The surer of two pieces has a square; the other may take the next one."""
    feet = feet_of(stance, seen.boxes, seen.kinds)
    gaps = np.abs(feet[:, None] - CENTRES)
    fits = np.exp(-((np.maximum(gaps - REACH + SPREAD, 0) / SPREAD) ** 2).sum(-1) / 2)
    odds = (seen.scores / np.maximum(1 - seen.scores, 1e-3) * (1 - EVEN_SCORE) / EVEN_SCORE) ** STEEPNESS
    claims = (odds / (1 + odds))[:, None] * fits
    occupied = MISSED + behind * _cover(stance, seen.boxes, claims.max(1))
    pieces = np.repeat(occupied[:, None] / 12, 12, 1)
    order, twins = claims * np.exp(-(gaps**2).sum(-1)), _twins(feet, seen.boxes)
    while order.size and order.max() > 0.01:
        box, square = np.unravel_index(order.argmax(), order.shape)
        pieces[square] = (1 - claims[box, square]) * pieces[square] + claims[box, square] * seen.kinds[box]
        order[twins[box]] = order[:, square] = 0
    return np.c_[np.maximum(1 - pieces.sum(1), 0), pieces].astype(np.float32)


class Lean:
    """In a picture that was cropped or straightened, pieces lean otherwise than the board's perspective says.

    Then all feet seem to lie off their squares' centres the same way, by half of that lean. An ending has too few feet
    to show it, so the last lean holds while the board stays where it was.
    """

    def __init__(self) -> None:
        self._last: tuple[Stance, Floats] | None = None

    def as_shown(self, stance: Stance, seen: Detections) -> Stance:
        feet = feet_of(stance, seen.boxes, seen.kinds)
        heights, clear = colourless(seen.kinds) @ HEIGHTS, seen.scores > 0.5
        leans = ((feet % 1 - 0.5) / heights[:, None])[clear & (np.abs(feet - 4) < 4).all(1)]
        if len(leans) >= FEWEST_FEET:
            self._last = stance, 2 * np.median(leans, 0)
        if self._last is None or np.abs(stance.places(self._last[0].pixels(BOARD)) - BOARD).max() > 1:
            return stance
        return stance.leaning(self._last[1])


def _twins(feet: Floats, boxes: Floats) -> Mask:
    """Which boxes are of one piece: one lies within the other, and two pieces could not stand so close."""
    nested = within(boxes, boxes) > NESTED
    touching = np.linalg.norm(feet[:, None] - feet, axis=2) < TOUCHING
    return ((nested | nested.T) & touching) | np.eye(len(feet), dtype=bool)


def _cover(stance: Stance, boxes: Floats, weights: Floats) -> Floats:
    """For each square, from 0 to 1: how much of a pawn there would lie within these boxes."""
    pawns = usual_boxes(stance, np.ones(64, int))
    return 1 - (1 - within(pawns, boxes) ** 2 * weights).prod(1)
