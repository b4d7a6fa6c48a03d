"""Boards in a picture: outlined by the finder, fitted by the reader, and confirmed by their chequer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ...game.reading import Floats
from .chequer import LEAST_AGREEMENT, Chequer
from .closeup import close_up
from .finder import Finder, GridFinder
from .geometry import BOARD, CENTRES, Image, corrected, drift, edge_lengths, homography, playing_area, project, rectify
from .lattice import SHORTEST_EDGE, covered, lattices, plausible
from .reader import BoardReader, Squares

MOST_MISSES = 2
"""So many of the finder's outlines may prove false before its smaller ones are ignored."""
MOST_FITS = 5
SETTLED = 0.06
"""A grid fits when the reader would move no corner by more than this many squares."""
MOST_UNEVEN = 0.025
"""On true boards, wavy ones too, the reader's offsets stray under half of this from a flat grid."""
SURE_LEAD = 4.0
"""A grid that leads those a whole square away by fewer lines is put to the finder."""
INERTIA = 1.5
NEARLY_BLACK = 8
"""In grey levels. A camera that is waking up shows the middle of a board before its edges."""
HAND_ERROR = 0.75
"""In squares: how far a corner that was dragged may be put right."""
LEAST_WIDTH = 128
"""In pixels. Misread squares are half as many again at this width as on a large board, and soon double below it."""


@dataclass(frozen=True)
class Found:
    corners: Floats
    """Far left, far right, near right, near left, in pixels, named so that pieces lean up in the view."""
    view: Image
    squares: Squares

    @property
    def width(self) -> float:
        """In pixels, across the line of sight and half-way back."""
        return float(edge_lengths(self.corners)[::2].mean())

    @property
    def too_small(self) -> bool:
        """Whether the board has too few pixels for its pieces to be told apart."""
        return self.width < LEAST_WIDTH


class Locator:
    def __init__(self, reader: BoardReader, finders: Sequence[Finder] = ()) -> None:
        """Each finder looks for the boards that those before it missed."""
        self._reader, self._finders = reader, list(finders) or [GridFinder()]

    def find(self, image: Image) -> Found | None:
        """The largest board in the picture, if it shows any."""
        return next(self._boards(image), None)

    def find_all(self, image: Image) -> list[Found]:
        """Every board in the picture, the largest first."""
        return sorted(self._boards(image), key=lambda found: -cv2.contourArea(found.corners))

    def at(self, image: Image, given: Floats) -> Found | None:
        """The board where a person says that it is, if there is a trace of one. It is never moved by a whole square."""
        if not plausible(given):
            return None
        corners = given = far_side_first(given)
        for _ in range(MOST_FITS):
            better = corrected(corners, self._reader.read(rectify(image, corners)).offsets)
            if not (plausible(better) and drift(given, better) < HAND_ERROR):
                corners = given
                break
            if drift(corners, better) < SETTLED:
                break
            corners = better
        if Chequer(image, corners).agreement < LEAST_AGREEMENT / 2:
            return None
        view = rectify(image, corners)
        return Found(corners, view, self._reader.read(view))

    def _boards(self, image: Image) -> Iterator[Found]:
        boards: list[Floats] = []
        for finder in self._finders if min(image.shape[:2]) >= SHORTEST_EDGE else ():
            yield from self._found_by(finder, image, boards)

    def _found_by(self, finder: Finder, image: Image, boards: list[Floats]) -> Iterator[Found]:
        """Those that are not among `boards`, to which they are added."""
        grids = lattices(image) if finder.seeks_lattices else []
        outlines = finder.outlines(image)
        guesses = [(grid, True) for grid in grids] + [(one, False) for one in outlines if not covered(one, grids)]
        guesses.sort(key=lambda guess: -cv2.contourArea(guess[0]))
        guesses += [(outline, False) for outline in outlines if covered(outline, grids)]  # should its grid fail
        misses = 0
        for guess, is_grid in guesses:
            if covered(guess, boards) or (not is_grid and misses >= MOST_MISSES):
                continue
            found = self._from_grid(finder, image, guess) if is_grid else self._from_outline(finder, image, guess)
            if found and not covered(found.corners, boards):
                boards.append(found.corners)
                yield found
            elif not is_grid:
                misses += 1

    def _from_grid(self, finder: Finder, image: Image, grid: Floats) -> Found | None:
        if Chequer(image, grid).lead < SURE_LEAD and (outline := finder.closer(image, grid)) is not None:
            # The lines are sure but not where they end, and that is what the finder sees.
            middle = project(homography(BOARD, outline), np.array([[4, 4]]))
            steps = np.clip(project(homography(grid, BOARD), middle).round() - 4, -2, 2)
            grid = project(homography(BOARD, grid), BOARD + steps)
            return self._fit(image, grid) or self._fit(image, outline)
        return self._fit(image, grid)

    def _from_outline(self, finder: Finder, image: Image, outline: Floats) -> Found | None:
        closer = finder.closer(image, outline)
        if closer is None or Chequer(image, closer).agreement < LEAST_AGREEMENT / 4:
            return None
        return self._fit(image, closer)

    def _fit(self, image: Image, guess: Floats) -> Found | None:
        """Move the grid as the reader asks, and by whole squares as the chequer does, until it rests."""
        if not plausible(guess):
            return None
        near = close_up(image, guess, margin=0.5)
        corners = far_side_first(near.inward(guess))
        for attempt in range(1, MOST_FITS + 1):
            view = rectify(near.image, corners)
            squares = self._reader.read(view)
            better = corrected(corners, squares.offsets)
            if not plausible(better):
                return None
            chequer = Chequer(near.image, better)
            better = chequer.slid(INERTIA)
            if chequer.agreement < LEAST_AGREEMENT * min(1, attempt / 3) or not plausible(better):
                return None
            # On a wavy board the reader never quite rests, so each attempt asks less.
            if drift(corners, better) < SETTLED * attempt:
                placed = chequer.lead >= SURE_LEAD or playing_area(view).mean() > NEARLY_BLACK
                confirmed = placed and chequer.is_chessboard and _unevenness(squares) < MOST_UNEVEN
                return Found(near.outward(corners), view, squares) if confirmed else None
            corners = far_side_first(better) if attempt == 1 else better
        return None


def _unevenness(squares: Squares) -> float:
    """How far the reader's offsets are from any one flat grid, in squares. On no board they scatter."""
    flat = project(homography(BOARD, corrected(BOARD, squares.offsets)), CENTRES)
    return float(np.abs(flat - CENTRES - squares.offsets).mean())


def far_side_first(corners: Floats) -> Floats:
    """Of the four ways to name the corners, the one whose near edge is nearest the camera.

    Seen from straight above no edge is nearer, and the one lowest in the picture is taken.
    """

    def merit(named: Floats) -> float:
        depth = np.c_[BOARD, np.ones(4)] @ homography(BOARD, named)[2]
        axes = np.array([named[1] + named[2] - named[0] - named[3], named[2] + named[3] - named[0] - named[1]])
        upright = np.trace(axes / np.linalg.norm(axes, axis=1, keepdims=True))
        longest, shortest = np.linalg.svd(axes, compute_uv=False)
        return float(
            np.log(depth[:2].sum() / depth[2:].sum()) + upright * (0.05 if shortest > 0.85 * longest else 0.01)
        )

    return max((np.roll(corners, turns, 0) for turns in range(4)), key=merit)
