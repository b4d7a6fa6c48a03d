"""How a detector does on the photos that were held apart."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ....game.reading import EMPTY, Floats, Mask
from ...vision.choice import Vision
from ...vision.detect import canvas
from ...vision.detect.boxes import overlaps
from ...vision.detect.feet import EVEN_SCORE, squares_of
from ...vision.detect.pieces import PieceReader
from ...vision.geometry import BOARD, homography, project
from ...vision.portrait import cut_out
from .examples import LONGEST, Example

FOUND = 0.5


def measured(part: str, name: str, weights: Path | None, photos: Sequence[Example]) -> str:
    """`part` is finder or reader."""
    if part == "reader":
        vision = Vision(reader=name, weights=weights)
        right = np.concatenate([_right(reader, photo) for photo in photos if (reader := vision.piece_reader())])
        return f"{right.sum()} of {len(right)} pieces right"
    finder, errors = Vision(weights=weights).finder_named(name), []
    for photo in photos:
        outlines = finder.outlines(photo.image)
        assert photo.corners is not None
        errors.append(corner_error(photo.corners, outlines[0]) if outlines else np.inf)
    return f"corners {np.median(errors):.2f} of a square off at the median, before refining"


def corner_error(truth: Floats, corners: Floats) -> float:
    """The mean of the four, in squares, however they are named."""
    on_board = project(homography(truth, BOARD), corners)
    return min(float(np.linalg.norm(np.roll(on_board, turns, 0) - BOARD, axis=1).mean()) for turns in range(4))


def _right(reader: PieceReader, photo: Example) -> Mask:
    """For each piece: is it on its square, where the labels give squares, or else in its box?"""
    if (stance := photo.stance) and photo.cells is not None:
        image, inward = cut_out(photo.image, stance, LONGEST)
        read = squares_of(stance := stance.moved(inward), reader.detect(image, stance)).argmax(1)
        return (read == photo.cells)[photo.cells != EMPTY]
    assert photo.boxes is not None
    seen = reader.detect_on(image := photo.image, canvas.fitted(canvas.edges_of(image), size=reader.detector.size))
    alike = (photo.boxes[:, :1] == seen.kinds.argmax(1) + 1) & (seen.scores > EVEN_SCORE)
    return (alike & (overlaps(photo.boxes[:, 1:], seen.boxes) > FOUND)).any(1)
