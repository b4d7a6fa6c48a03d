"""Turns the reader's output for a `BoardImage` into a `Reading`, and into feedback on the grid.

This module keeps no state, so any worker can process any image.
"""

from typing import Protocol

import numpy as np

from ....game.reading import SAME_SIDE, SIDES, Cells, Floats, Reading, may_be_mirrored
from ..geometry.camera_pose import CameraPose
from ..geometry.checkerboard import far_left_light
from ..geometry.homography import BOARD_CORNERS, Image, apply_offsets, view_patches
from .board_image import BoardImage, GridFeedback
from .onnx_reader import BoardReader
from .output import ReaderOutput

MAX_DRIFT = 0.25
"""The grid error, in squares, that the reader tolerates. Past it, the grid is corrected or the board is found again."""
IGNORED_DRIFT = 0.08
"""The grid error that is left alone, because a steady grid keeps one frame comparable with the next."""
SURE_PROBABILITY = 0.9
MIN_VISIBLE_SQUARES = 16
HIDDEN = -1
"""What `square_sides` gives for a square that cannot be seen."""


class CropReader(Protocol):
    """Reads the pieces from the unrectified crop of a board, as the detector-based `PieceReader` does."""

    def read(self, image: Image, pose: CameraPose, grid: Floats) -> tuple[Floats, Floats | None]:
        """Return 64 x 13 probabilities, and features for each square or None to keep the grid reader's.

        `grid` is the grid reader's probabilities.
        """
        ...


def make_reading(
    reader: BoardReader, image: BoardImage, output: ReaderOutput, pieces: CropReader | None = None
) -> tuple[Reading | None, GridFeedback]:
    """Return the reading, or None if the grid has lost the board, and the feedback for the camera side.

    `output` is the reader's output for the image's view. The reader runs again only if the picture
    may be mirrored. If `pieces` is given, it decides what stands where, and the grid reader decides
    only where the grid lies and what is hidden.
    """
    light_now = far_left_light(image.view)
    in_picture = np.ones(64, bool) if image.off_picture is None else ~image.off_picture
    hidden_share = float(output.hidden[in_picture].mean()) if in_picture.any() else 1.0
    sides = square_sides(output)

    on_board = image.checked or (
        is_aligned(output) and is_in_place(output, light_now, image.far_left_light, image.slipped)
    )
    if not on_board:
        return None, GridFeedback(
            image.time, image.viewpoint, image.far_left_light, lost=True, sure=False, sides=sides, grid=BOARD_CORNERS
        )

    light = light_now if hidden_share < 0.2 else image.far_left_light
    probabilities = output.probabilities
    if may_be_mirrored(probabilities.argmax(1), light):
        probabilities = _average_with_mirror(reader, image.view, probabilities)

    features = output.features
    local_features = output.local_features
    if pieces is not None:
        probabilities, detector_features = pieces.read(image.crop.image, image.crop.pose, probabilities)
        if detector_features is not None:  # Otherwise the tracker would learn the grid reader's answers.
            features = None
            local_features = detector_features

    reading = Reading(
        image.time,
        probabilities,
        np.maximum(output.hidden, image.moving | ~in_picture),
        light,
        features,
        local_features,
        view_patches(image.view),
        image.viewpoint,
        image.crop.jpeg,
        image.timed,
        image.off_picture,
        image.from_diagram,
    )
    is_sure = (reading.hidden < 1 - SURE_PROBABILITY) & ((probabilities @ SAME_SIDE).max(1) > SURE_PROBABILITY)
    sure = bool(is_sure[in_picture].all())
    grid = _corrected_grid(output) if hidden_share < 0.1 else BOARD_CORNERS
    return reading, GridFeedback(image.time, image.viewpoint, light, lost=False, sure=sure, sides=sides, grid=grid)


def square_sides(output: ReaderOutput) -> Cells:
    """Return for each square whose piece stands there, as in SIDES, or HIDDEN."""
    return np.where(output.hidden < 0.5, SIDES[output.probabilities.argmax(1)], HIDDEN)


def is_in_view(output: ReaderOutput) -> bool:
    """Return whether enough squares are visible to check the grid."""
    return int((output.hidden < 0.5).sum()) >= MIN_VISIBLE_SQUARES


def is_aligned(output: ReaderOutput) -> bool:
    """Return whether the grid's lines lie on the board's lines."""
    if not is_in_view(output):
        return False
    offsets = np.sort(np.abs(output.offsets[output.hidden < 0.5]).max(1))
    upper_quartile = offsets[len(offsets) * 3 // 4]
    return bool(upper_quartile < MAX_DRIFT * 0.7)


def is_in_place(output: ReaderOutput, light_now: float, light_before: float, slipped: bool) -> bool:
    """Return whether an aligned grid is also on the right squares.

    A grid that is off by whole squares shows no offsets. But either its colours are reversed, so
    that `far_left_light` has changed sign, or the pattern ends too soon, which `slipped` reports.
    """
    visible_share = float((output.hidden < 0.5).mean())
    if slipped and visible_share > 0.6:
        return False
    return light_now * light_before > 0.3 * visible_share * light_before**2


def _average_with_mirror(reader: BoardReader, view: Image, probabilities: Floats) -> Floats:
    """Read the mirrored view too. The reader expects a queen on her usual side, which is now in question."""
    mirrored = reader.read(view[:, ::-1]).probabilities
    mirrored = mirrored.reshape(8, 8, -1)[:, ::-1].reshape(64, -1)
    combined = np.sqrt(probabilities * mirrored) + 1e-9
    combined /= combined.sum(1, keepdims=True)
    return combined


def _corrected_grid(output: ReaderOutput) -> Floats:
    """Return the corners in board coordinates, corrected if the error is neither tiny nor implausibly large."""
    if np.abs(output.offsets).max() < IGNORED_DRIFT / 2:
        return BOARD_CORNERS
    corners = apply_offsets(BOARD_CORNERS, output.offsets)
    error = np.abs(corners - BOARD_CORNERS).max()
    return corners if IGNORED_DRIFT < error < MAX_DRIFT else BOARD_CORNERS
