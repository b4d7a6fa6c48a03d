"""From a shot and the reader's answer to a reading. It keeps no state, so any worker can judge any shot."""

import numpy as np

from ...game.evidence import SAME_SIDE
from ...game.reading import SIDES, Cells, Floats, Reading
from ...game.starts import may_be_mirrored
from . import geometry
from .chequer import far_left_light
from .detect.pieces import PieceReader
from .geometry import BOARD
from .reader import BoardReader, Squares
from .shot import Shot, Verdict

NUDGE = 0.25
"""Drift, in squares, that the reader copes with. Past it the board is read again on a corrected grid, or found anew."""
STEADY = 0.08
"""Drift that is left alone: a grid that stays put keeps one frame comparable with the next."""
SURE = 0.9
LEAST_VISIBLE = 16
HIDDEN = -1


def judge(
    reader: BoardReader, shot: Shot, squares: Squares, pieces: PieceReader | None = None
) -> tuple[Reading | None, Verdict]:
    """`squares` is the reader's answer for the shot's view. It is asked again only if the picture may be mirrored.

    With `pieces`, that says what stands where, and the grid reader only where the grid lies and what is hidden.
    """
    light, hidden, sides = far_left_light(shot.view), float(squares.hidden.mean()), sides_of(squares)
    if not (shot.checked or (is_aligned(squares) and is_in_place(squares, light, shot.chequer, shot.slipped))):
        return None, Verdict(shot.time, shot.viewpoint, shot.chequer, True, False, sides, BOARD)
    chequer = light if hidden < 0.2 else shot.chequer
    probabilities = squares.probabilities
    if may_be_mirrored(probabilities.argmax(1), chequer):
        # The reader expects a queen on her usual side, which is the very thing in question: ask both ways.
        other = reader.read(shot.view[:, ::-1]).probabilities.reshape(8, 8, -1)[:, ::-1].reshape(64, -1)
        probabilities = np.sqrt(probabilities * other) + 1e-9
        probabilities /= probabilities.sum(1, keepdims=True)
    features, local_features = squares.features, squares.local_features
    if pieces:
        probabilities, theirs = pieces.read(shot.portrait.image, shot.portrait.stance, probabilities)
        if theirs is not None:  # Or the tracker would learn the grid reader's answers.
            features, local_features = None, theirs
    reading = Reading(
        shot.time,
        probabilities,
        np.maximum(squares.hidden, shot.moving),
        chequer,
        features,
        local_features,
        geometry.view_patches(shot.view),
        shot.viewpoint,
        shot.portrait.jpeg,
        shot.timed,
    )
    sure = bool(reading.hidden.max() < 1 - SURE and (probabilities @ SAME_SIDE).max(1).min() > SURE)
    grid = _grid(squares) if hidden < 0.1 else BOARD
    return reading, Verdict(shot.time, shot.viewpoint, chequer, False, sure, sides, grid)


def sides_of(squares: Squares) -> Cells:
    return np.where(squares.hidden < 0.5, SIDES[squares.probabilities.argmax(1)], HIDDEN)


def is_in_view(squares: Squares) -> bool:
    return int((squares.hidden < 0.5).sum()) >= LEAST_VISIBLE


def is_aligned(squares: Squares) -> bool:
    """Whether the grid's lines lie on the board's."""
    offsets = np.sort(np.abs(squares.offsets[squares.hidden < 0.5]).max(1))
    return is_in_view(squares) and bool(offsets[len(offsets) * 3 // 4] < NUDGE * 0.7)


def is_in_place(squares: Squares, light: float, chequer: float, slipped: bool) -> bool:
    """A grid off by whole squares has no offsets, but its chequer is the wrong way round or ends too soon."""
    visible = float((squares.hidden < 0.5).mean())
    return light * chequer > 0.3 * visible * chequer**2 and not (slipped and visible > 0.6)


def _grid(squares: Squares) -> Floats:
    if np.abs(squares.offsets).max() < STEADY / 2:
        return BOARD
    better = geometry.corrected(BOARD, squares.offsets)
    return better if STEADY < np.abs(better - BOARD).max() < NUDGE else BOARD
