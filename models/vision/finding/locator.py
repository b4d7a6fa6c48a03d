"""Locates boards in a picture: a finder outlines them, the reader fits them, and the pattern confirms them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ....game.reading import Floats
from ..geometry.board_grid import BoardGrid
from ..geometry.checkerboard import MIN_AGREEMENT, Checkerboard
from ..geometry.diagram import is_diagram
from ..geometry.grid_fit import MIN_EDGE, SaddleLevel, find_grids, is_plausible_board, lies_on_any, saddle_levels
from ..geometry.homography import (
    BOARD_CORNERS,
    SQUARE_CENTRES,
    Image,
    apply_offsets,
    corner_distance,
    edge_lengths,
    homography,
    playing_area,
    project,
    rectify,
)
from ..geometry.lens import Lens
from ..geometry.lens_fit import fit_lens
from ..geometry.region import board_region
from ..reading.onnx_reader import BoardReader
from ..reading.output import ReaderOutput
from .finder import Finder, GridFinder

MAX_FALSE_OUTLINES = 2
"""After this many of a finder's outlines have proved false, its smaller ones are ignored."""
MAX_FIT_STEPS = 5
CONVERGED = 0.06
"""A grid fits when the reader would move no corner by more than this many squares."""
MAX_UNEVENNESS = 0.025
"""On real boards, wavy ones too, the reader's offsets stray from a flat grid by under half of this."""
CLEAR_MARGIN = 4.0
"""The `Checkerboard.margin` at which a grid is clearly not off by whole squares."""
SHIFT_COST = 1.5
"""How many edges a grid must gain for each whole square that it is shifted while it is fitted."""
MAX_OUTLINE_SHIFT = 2
"""By how many squares a finder's outline may shift a grid."""
NEARLY_BLACK = 8
"""In grey levels. A camera that is starting up shows the middle of a board before its edges."""
MAX_HAND_ERROR = 0.75
"""How far a corner that was set by hand may be corrected, in squares."""
MAX_SQUARES_OUTSIDE = 8
MIN_BOARD_WIDTH = 128
"""In pixels. At this width, 50% more squares are misread than on a large board; a little below it, twice as many."""


@dataclass(frozen=True)
class LocatedBoard:
    """A board that was found, with its rectified view and the reader's output for that view."""

    grid: BoardGrid
    view: Image
    squares: ReaderOutput

    @property
    def corners(self) -> Floats:
        """Far left, far right, near right, near left, in pixels, ordered so that pieces lean up in the view."""
        return self.grid.corners

    @property
    def is_diagram(self) -> bool:
        """Whether the board is a drawing."""
        return is_diagram(self.corners, self.view)

    @property
    def is_only_part(self) -> bool:
        """Whether so much of the board is outside the picture that the camera is probably aimed at another."""
        outside = self.grid.off_picture
        return outside is not None and int(outside.sum()) > MAX_SQUARES_OUTSIDE

    @property
    def width(self) -> float:
        """The mean length of the far and near edges, in pixels."""
        return float(edge_lengths(self.corners)[::2].mean())

    @property
    def too_small(self) -> bool:
        """Whether the board has too few pixels for its pieces to be told apart."""
        return self.width < MIN_BOARD_WIDTH


class _Proposal(NamedTuple):
    corners: Floats
    is_grid: bool
    """True if it comes from `find_grids`, and False if it is a finder's outline."""


class Locator:
    """Finds the exact corners of boards. Each finder looks for the boards that those before it missed."""

    def __init__(self, reader: BoardReader, finders: Sequence[Finder] = ()) -> None:
        self.reader = reader
        self._finders = list(finders) or [GridFinder()]

    def find(self, image: Image) -> LocatedBoard | None:
        """Return the board to read: a real one before a diagram, a whole one before a part, and then the largest."""
        others = []
        for board in self._boards(image):
            if not (board.is_diagram or board.is_only_part):
                return board
            others.append(board)
        return min(others, key=lambda board: board.is_diagram, default=None)

    def find_all(self, image: Image) -> list[LocatedBoard]:
        """Return every board in the picture, the largest first, but whole boards before parts."""
        return sorted(self._boards(image), key=lambda board: (board.is_only_part, -cv2.contourArea(board.corners)))

    def at(self, image: Image, given: Floats) -> LocatedBoard | None:
        """Return the board at corners that a person set, or None if there is no trace of one.

        The corners are corrected slightly, but never by a whole square.
        """
        if not is_plausible_board(given):
            return None

        lens = fit_lens(saddle_levels(image), image.shape[1::-1])
        image = lens.straighten(image)
        given = far_side_first(lens.to_straight(given))
        corners = given
        for _ in range(MAX_FIT_STEPS):
            better = apply_offsets(corners, self.reader.read(rectify(image, corners)).offsets)
            if not (is_plausible_board(better) and corner_distance(given, better) < MAX_HAND_ERROR):
                corners = given
                break
            if corner_distance(corners, better) < CONVERGED:
                break
            corners = better

        if Checkerboard(image, corners).agreement < MIN_AGREEMENT / 2:
            return None
        view = rectify(image, corners)
        return _through_lens(LocatedBoard(BoardGrid(corners, image.shape[1::-1]), view, self.reader.read(view)), lens)

    def _boards(self, image: Image) -> Iterator[LocatedBoard]:
        if min(image.shape[:2]) < MIN_EDGE:
            return
        levels = saddle_levels(image)
        lens = fit_lens(levels, image.shape[1::-1])
        if lens.distortion:
            straight = lens.straighten(image)
            boards = [_through_lens(board, lens) for board in self._straight_boards(straight, saddle_levels(straight))]
            if boards:
                yield from boards
                return
        yield from self._straight_boards(image, levels)

    def _straight_boards(self, image: Image, levels: list[SaddleLevel]) -> Iterator[LocatedBoard]:
        known: list[Floats] = []
        for finder in self._finders:
            grids = find_grids(levels) if finder.uses_grid_search else []
            yield from self._new_boards(finder, image, grids, known)

    def _new_boards(
        self, finder: Finder, image: Image, grids: list[Floats], known: list[Floats]
    ) -> Iterator[LocatedBoard]:
        """Yield a finder's boards that are not in `known`, and add their corners to it."""
        false_outlines = 0
        for corners, is_grid in _proposals(finder, image, grids):
            if lies_on_any(corners, known):
                continue
            if is_grid:
                board = self._fit_grid(finder, image, corners)
            elif false_outlines < MAX_FALSE_OUTLINES:
                board = self._fit_outline(finder, image, corners)
            else:
                continue

            if board is not None and not lies_on_any(board.corners, known):
                known.append(board.corners)
                yield board
            elif not is_grid:
                false_outlines += 1

    def _fit_grid(self, finder: Finder, image: Image, grid: Floats) -> LocatedBoard | None:
        outline = None
        if Checkerboard(image, grid).margin < CLEAR_MARGIN:
            outline = finder.refine(image, grid)
        if outline is None:
            return self._fit(image, grid)

        # The grid's lines are certain, but not where they end. The finder sees that better.
        board = self._fit(image, _shift_onto(outline, grid, image.shape[1::-1]))
        return self._fit(image, outline) if board is None else board

    def _fit_outline(self, finder: Finder, image: Image, outline: Floats) -> LocatedBoard | None:
        refined = finder.refine(image, outline)
        if refined is None or Checkerboard(image, refined).agreement < MIN_AGREEMENT / 4:
            return None
        return self._fit(image, refined)

    def _fit(self, image: Image, guess: Floats) -> LocatedBoard | None:
        """Move a grid by the reader's offsets, and by whole squares to match the pattern, until it converges."""
        if not is_plausible_board(guess):
            return None

        region = board_region(image, guess, margin=0.5)
        corners = far_side_first(region.to_region(guess))
        for step in range(1, MAX_FIT_STEPS + 1):
            view = rectify(region.image, corners)
            output = self.reader.read(view)
            better = apply_offsets(corners, output.offsets)
            if not is_plausible_board(better):
                return None

            pattern = Checkerboard(region.image, better)
            better = pattern.best_corners(SHIFT_COST)
            if pattern.agreement < MIN_AGREEMENT * min(1, step / 3) or not is_plausible_board(better):
                return None

            # On a wavy board the reader never quite converges, so each step is more tolerant.
            if corner_distance(corners, better) < CONVERGED * step:
                edges_visible = pattern.margin >= CLEAR_MARGIN or playing_area(view).mean() > NEARLY_BLACK
                if edges_visible and pattern.is_chessboard and _unevenness(output) < MAX_UNEVENNESS:
                    return LocatedBoard(BoardGrid(region.to_picture(corners), image.shape[1::-1]), view, output)
                return None
            corners = far_side_first(better) if step == 1 else better
        return None


def _through_lens(board: LocatedBoard, lens: Lens) -> LocatedBoard:
    """Convert a board from the picture that the lens has straightened to the camera's own."""
    if not lens.distortion:
        return board
    corners = lens.to_picture(board.corners)
    return replace(board, grid=BoardGrid(corners, lens.size, lens.around(corners)))


def _proposals(finder: Finder, image: Image, grids: list[Floats]) -> list[_Proposal]:
    """Return the grids and outlines to try, the largest first."""
    proposals = [_Proposal(grid, is_grid=True) for grid in grids]
    fallbacks = []
    for outline in finder.outlines(image):
        if lies_on_any(outline, grids):  # It is needed only if that grid fails.
            fallbacks.append(_Proposal(outline, is_grid=False))
        else:
            proposals.append(_Proposal(outline, is_grid=False))

    proposals.sort(key=lambda proposal: -cv2.contourArea(proposal.corners))
    return proposals + fallbacks


def _shift_onto(outline: Floats, grid: Floats, size: tuple[int, ...]) -> Floats:
    """Shift a grid by whole squares so that it covers an outline best. The outline ends where the picture does."""
    to_picture = homography(BOARD_CORNERS, grid)
    side = 8 + 2 * MAX_OUTLINE_SHIFT
    centres = project(to_picture, np.indices((side, side)).reshape(2, -1).T + 0.5 - MAX_OUTLINE_SHIFT)
    votes = np.array([cv2.pointPolygonTest(outline, centre, False) for centre in centres.tolist()])
    votes *= ((centres >= 0) & (centres < size)).all(1)

    totals = sliding_window_view(votes.reshape(side, side), (8, 8)).sum((2, 3))
    shifts = np.indices(totals.shape).reshape(2, -1).T - MAX_OUTLINE_SHIFT
    best = (totals.ravel() - 0.1 * np.abs(shifts).sum(1)).argmax()
    return project(to_picture, BOARD_CORNERS + shifts[best])


def _unevenness(output: ReaderOutput) -> float:
    """Return how far the reader's offsets are from any flat grid, in squares. Off a board, they scatter."""
    to_flat_grid = homography(BOARD_CORNERS, apply_offsets(BOARD_CORNERS, output.offsets))
    flat_centres = project(to_flat_grid, SQUARE_CENTRES)
    return float(np.abs(flat_centres - SQUARE_CENTRES - output.offsets).mean())


def far_side_first(corners: Floats) -> Floats:
    """Rotate the order of four corners so that the near edge is the one nearest the camera.

    From straight above no edge is nearer, and the lowest edge in the picture is taken.
    """

    def score(ordered: Floats) -> float:
        depths = np.c_[BOARD_CORNERS, np.ones(4)] @ homography(BOARD_CORNERS, ordered)[2]
        perspective = np.log(depths[:2].sum() / depths[2:].sum())

        far_left, far_right, near_right, near_left = ordered
        across = far_right + near_right - far_left - near_left
        down = near_right + near_left - far_left - far_right
        axes = np.array([across, down])
        uprightness = np.trace(axes / np.linalg.norm(axes, axis=1, keepdims=True))
        longest, shortest = np.linalg.svd(axes, compute_uv=False)
        is_overhead = shortest > 0.85 * longest
        return float(perspective + uprightness * (0.05 if is_overhead else 0.01))

    return max((np.roll(corners, turns, 0) for turns in range(4)), key=score)
