"""Measures a camera's shake and removes a lamp's flicker, so that neither is taken for a change on the board."""

from collections.abc import Callable

import cv2
import numpy as np

from ..game.reading import Floats
from ..game.square_diff import MIN_PIXEL_VALUE
from .square_sampler import LUMA_SAMPLES

FLOW_WINDOW = 13
"""The side of the window in which each crossing is followed, in samples."""
MAX_FLOW_ERROR = 0.05
"""How far a crossing may lie from where the others put it, in squares."""
MIN_CROSSINGS = 20
"""Of the 49, at least this many must have moved together. A hand that passes moves fewer."""
BANDS = 64
"""The board is divided into this many bands of sensor rows, each with its own brightness."""
OVEREXPOSED = 0.96

_CROSSINGS = (np.indices((7, 7), np.float32).reshape(2, -1).T + 1).copy()


def measure_shake(
    reference: cv2.typing.MatLike, luma: cv2.typing.MatLike, to_picture: Callable[[Floats], Floats]
) -> Floats | None:
    """Return the 2 x 3 matrix that moves a grid to where the board now is in the picture, or None if it is not found.

    The images are from `without_shading`, and `to_picture` maps the board coordinates of `luma` to the picture.
    It finds shifts of nearly a square.
    """
    shake = _follow_crossings(reference, luma, to_picture, np.zeros(2, np.float32))
    if shake is None:
        shake = _follow_crossings(reference, luma, to_picture, _rough_shift(reference, luma))
    return shake


def _follow_crossings(
    reference: cv2.typing.MatLike, luma: cv2.typing.MatLike, to_picture: Callable[[Floats], Floats], guess: Floats
) -> Floats | None:
    """Measure the shake by optical flow, starting from a shift of `guess` squares."""
    moved, is_found, _ = cv2.calcOpticalFlowPyrLK(
        reference,
        luma,
        _CROSSINGS * LUMA_SAMPLES,
        (_CROSSINGS + guess) * LUMA_SAMPLES,
        winSize=(FLOW_WINDOW, FLOW_WINDOW),
        maxLevel=1,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.05),
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    found = np.flatnonzero(is_found)
    if len(found) < MIN_CROSSINGS:
        return None

    # From one frame to the next, the perspective hardly changes.
    before, after = to_picture(np.array([_CROSSINGS, moved / LUMA_SAMPLES]))
    steps = np.sort(np.hypot(*(before[1:] - before[:-1]).T))
    square_pixels = float(steps[len(steps) // 2])  # The median, which NumPy takes far longer to find.
    shake, agrees = cv2.estimateAffine2D(
        before[found], after[found], ransacReprojThreshold=MAX_FLOW_ERROR * square_pixels, maxIters=100
    )
    if shake is None or agrees.sum() < MIN_CROSSINGS:
        return None
    return np.asarray(shake, np.float32)


def _rough_shift(reference: cv2.typing.MatLike, luma: cv2.typing.MatLike) -> Floats:
    """Return the shift in squares at which the middle of the reference matches best. It is less than a whole square."""
    step = LUMA_SAMPLES // 5
    middle = reference[::step, ::step][4:-4, 4:-4]
    matches = cv2.matchTemplate(luma[::step, ::step], middle, cv2.TM_CCOEFF_NORMED)
    return (np.array(cv2.minMaxLoc(matches)[3], np.float32) - 4) / 5


def without_shading(luma: cv2.typing.MatLike) -> cv2.typing.MatLike:
    """Even out the light in an image from `SquareSampler.luma`."""
    return cv2.divide(luma, cv2.blur(luma, (2 * LUMA_SAMPLES, 2 * LUMA_SAMPLES)), scale=110)


def remove_flicker(patches: Floats, reference: Floats, rows: Floats) -> Floats:
    """Light the patches as the reference was lit. A flickering lamp lights each row of the sensor differently.

    `rows` is from `SquareSampler.picture_rows`.
    """
    colours = patches.reshape(-1, 3)
    wanted = reference.reshape(-1, 3)
    weights = np.where(np.maximum(colours, wanted) < OVEREXPOSED, np.float32(1), np.float32(0.01))
    channels = np.ones(3, np.float32)
    gains = (weights * (wanted + MIN_PIXEL_VALUE)) @ channels / ((weights * (colours + MIN_PIXEL_VALUE)) @ channels)

    by_row = np.argsort(rows, axis=None)
    bands = by_row.reshape(BANDS, -1)
    middle = bands.shape[1] // 2
    # A turned board's top and bottom corners span many rows with few pixels, so their tips count as bands too.
    band_gains = np.concatenate([gains[by_row[:1]], np.sort(gains[bands])[:, middle], gains[by_row[-1:]]])
    band_rows = rows.ravel()[np.concatenate([by_row[:1], bands[:, middle], by_row[-1:]])]
    smooth_gains = np.interp(rows.ravel(), band_rows, band_gains)
    relit = colours * smooth_gains[:, None].astype(np.float32)

    # An overexposed value is only a lower bound.
    relit = np.where(colours >= OVEREXPOSED, np.maximum(relit, wanted), relit)
    relit = np.where(wanted >= OVEREXPOSED, np.minimum(relit, wanted), relit)
    return relit.reshape(patches.shape)
