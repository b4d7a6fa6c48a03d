"""Tracks one board's corners through a camera's frames."""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import cv2
import numpy as np

from ....game.reading import Floats, Mask
from ....game.square_diff import median_over_squares, patch_difference
from ..geometry.board_grid import BoardGrid
from ..geometry.checkerboard import Checkerboard, far_left_light
from ..geometry.crop import BoardCrop
from ..geometry.diagram import is_diagram
from ..geometry.homography import (
    BOARD_CORNERS,
    Image,
    apply_offsets,
    corner_distance,
    match_corner_order,
    rectify,
    view_patches,
)
from ..reading.board_image import BoardImage, GridFeedback
from ..reading.output import ReaderOutput
from ..reading.postprocess import is_aligned, is_in_place, is_in_view, square_sides
from .locator import CLEAR_MARGIN, LocatedBoard
from .multi_board import NO_BOARD, SAME_PLACE, BoardLayout, BoardSlot

SCENE_CHANGE = 0.25
"""When the median square's pixels differ this much between images, the board or the camera has moved."""
SLIP_DIFFERENCE = 0.1
SLIP_SQUARES = 6
"""A slip by a whole square leaves a row bare, so at least this many squares differ by SLIP_DIFFERENCE."""
MAX_HIDDEN_SHARE = 0.15
"""A grid that was fitted with more of it hidden may be wrong."""
GRACE_SECONDS = 3.0
"""For this long after the last good reading, neither motion nor a half-hidden board replaces the old grid."""
SEARCH_INTERVAL = 1.0
"""Seconds between searches for a missing board, while the picture changes."""
IDLE_SEARCH_INTERVAL = 10.0
"""Seconds between searches for a missing board, while the picture stays the same."""
CHANGE_CHECK_INTERVAL = 0.3
"""Seconds between checks of whether the picture has changed."""
DIAGRAM_SEARCH_INTERVAL = 5.0
"""Seconds between searches for a real board, while a diagram is all that has been seen."""
FIRST_REFIT_DELAY = 3.0
"""Seconds until the first search for a better grid than one that may be wrong. The wait doubles each time."""

TOO_SMALL = "the board is too small to read: move the camera closer or raise its resolution"


@dataclass
class _RectifiedBoard:
    """One frame's board, rectified on a grid."""

    grid: BoardGrid
    straight: Image
    """The frame, straightened by the grid's lens."""
    view: Image
    output: ReaderOutput | None = None
    """The reader's output for the view, if the reader has run."""
    patches: Floats = field(init=False)

    def __post_init__(self) -> None:
        self.patches = view_patches(self.view)

    @classmethod
    def of(cls, image: Image, grid: BoardGrid, *, quick: bool = False) -> "_RectifiedBoard":
        straight = grid.lens.straighten(image)
        return cls(grid, straight, rectify(straight, grid.straight_corners, quick=quick))

    @property
    def is_diagram(self) -> bool:
        return is_diagram(self.grid.corners, self.view)

    @property
    def pattern_margin(self) -> float:
        return Checkerboard(self.straight, self.grid.straight_corners).margin


class _FailedSearch(NamedTuple):
    time: float
    thumbnail: Floats


class _GridFit(NamedTuple):
    """When the grid was found in its present place, and how much of it was hidden or off the picture then."""

    time: float
    hidden_share: float


class CornerTracker:
    """Keeps a grid on the board in one slot of a layout, by default the first.

    Call `capture` for each frame worth reading, and `apply_feedback` with what the reader found.
    `viewpoint` rises from the given number each time that the board is found in a new place, or may be another board.
    """

    def __init__(self, layout: BoardLayout, slot: BoardSlot | None = None, viewpoint: int = 0) -> None:
        self.layout = layout
        self.reader = layout.reader
        self.grid: BoardGrid | None = None
        self.problem: str | None = NO_BOARD
        """Why the board cannot be read at present."""
        self.viewpoint = viewpoint

        self._slot = layout.slots[0] if slot is None else slot
        self._is_diagram = False
        self._lost = True
        self._far_left_light = 0.0
        self._last_patches: Floats | None = None
        self._unslipped_patches: Floats | None = None
        """The squares' pixels when the grid was last found not to have slipped."""
        self._failed_search: _FailedSearch | None = None
        self._next_search_time = -math.inf
        self._last_search_time = -math.inf
        self._fit = _GridFit(0.0, 0.0)

        self._last_read_time = 0.0
        self._last_capture_time = -math.inf
        self._last_check_time = -math.inf
        """The time of the latest image whose grid the reader confirmed during `capture`."""
        self._last_correction_time = -math.inf
        """The time of the latest image that was captured before feedback last moved the grid."""

    @property
    def corners(self) -> Floats | None:
        """The board's corners in the picture, if they are known."""
        return None if self.grid is None else self.grid.corners

    def grid_in(self, size: tuple[int, ...]) -> BoardGrid | None:
        """Return the board's grid in a picture of this width and height, if it is known."""
        return self.grid if self.grid is not None and self.grid.size == size else None

    def follow_shake(self, shake: Floats) -> None:
        """Move the grid by this 2 x 3 matrix, as the whole picture has moved."""
        if self.grid is not None:
            self.grid = self.grid.shaken(shake)

    def may_search(self, time: float) -> bool:
        """Return whether it is time to look for a missing board again."""
        return time >= self._next_search_time

    def allow_search(self) -> None:
        """Look for a missing board in the next frame, however lately that has failed."""
        self._next_search_time = -math.inf
        self.layout.forget_search()

    def capture(
        self,
        image: Image,
        time: float,
        moving: Mask,
        *,
        still: bool = False,
        timed: bool = True,
        same_scene: bool = False,
    ) -> BoardImage | None:
        """Rectify the board in a frame. Returns None if it cannot be seen, and `problem` says why.

        The networks run only if the board may have moved, or for a still picture, which has no next
        frame that feedback could correct. `same_scene` says that only shake or flicker has changed the whole picture.
        """
        board = None
        scene_changed = False
        grid = self.grid_in(image.shape[1::-1])
        if grid is not None:
            board = _RectifiedBoard.of(image, grid, quick=not still)
            if self._last_patches is not None and (self._lost or not same_scene):
                scene_changed = bool(
                    median_over_squares(patch_difference(board.patches, self._last_patches)) > SCENE_CHANGE
                )

        is_due_for_search = self._seeks_real_board(time) or (self._is_refit_due(time) and not moving.any())
        if board is None or still or scene_changed or self._lost or is_due_for_search:
            board = self._relocate(image, time, board, scene_changed=scene_changed, in_motion=bool(moving.any()))
        if board is None:
            return None

        self._last_patches = board.patches
        self._last_capture_time = time
        checked = board.output is not None
        return BoardImage(
            time=time,
            view=board.view,
            viewpoint=self.viewpoint,
            far_left_light=self._far_left_light,
            moving=moving,
            crop=BoardCrop.of(board.straight, board.grid.straight_corners),
            timed=timed,
            slipped=not checked and self._has_slipped(board),
            checked=checked,
            squares=board.output,
            off_picture=board.grid.off_picture,
            from_diagram=self._is_diagram,
        )

    def apply_feedback(self, feedback: GridFeedback) -> bool:
        """Correct the grid, and return whether the board must be captured again.

        Feedback about a grid that has since been replaced is ignored.
        """
        is_current = (
            feedback.viewpoint == self.viewpoint and self._last_check_time <= feedback.time <= self._last_capture_time
        )
        if self.grid is None or not is_current or feedback.time < self._last_read_time:
            return False

        if feedback.lost:
            lost_since_check = feedback.time > self._last_check_time
            if lost_since_check:
                self._lost = True
            return lost_since_check

        self._last_read_time = feedback.time
        self._far_left_light = feedback.far_left_light
        self._slot.update(_as_shares(self.grid), feedback.sides, feedback.time)
        if feedback.time > self._last_correction_time and (feedback.grid != BOARD_CORNERS).any():
            self.grid = self.grid.moved_to((BOARD_CORNERS + feedback.grid) / 2)
            self._last_correction_time = self._last_capture_time
        return False

    def _seeks_real_board(self, time: float) -> bool:
        return self._is_diagram and time - self._last_search_time >= DIAGRAM_SEARCH_INTERVAL

    def _is_refit_due(self, time: float) -> bool:
        """A grid that was fitted to part of a board may lie whole squares off, and the reader would never object."""
        if self._fit.hidden_share <= MAX_HIDDEN_SHARE or self._slot.by_hand:
            return False
        return time - self._last_search_time >= max(FIRST_REFIT_DELAY, self._last_search_time - self._fit.time)

    def _has_slipped(self, board: _RectifiedBoard) -> bool:
        """Return whether the checker pattern fits better a whole square away."""
        if self._unslipped_patches is not None:
            changed_squares = (patch_difference(board.patches, self._unslipped_patches) > SLIP_DIFFERENCE).sum()
            if changed_squares < SLIP_SQUARES:
                return False

        slipped = board.pattern_margin < 0
        self._unslipped_patches = None if slipped else board.patches
        return slipped

    def _relocate(
        self, image: Image, time: float, at_last_place: _RectifiedBoard | None, *, scene_changed: bool, in_motion: bool
    ) -> _RectifiedBoard | None:
        """Confirm the grid with the reader, or else search the whole picture.

        A search costs as much as fifty readings, so neither a passing hand nor its shadow may start one.
        """
        viewpoint = self.viewpoint
        board = None if at_last_place is None else self._follow(at_last_place)
        if board is not None and scene_changed and self._is_wrong_kind(board):
            board = None
        if board is None or (scene_changed and not self._is_same_board(board, time)) or self._seeks_real_board(time):
            if in_motion and time - self._last_read_time < GRACE_SECONDS:
                board = None
            else:
                found = self._search(image, time)
                if found is not None:
                    board = found
        elif self._is_refit_due(time) and not in_motion:
            board = self._search(image, time, only_if_clearer=True) or board

        self._lost = board is None
        if board is not None and board.output is not None:
            if scene_changed and self._slot.has_changed(board.output):  # The picture may have cut to another board.
                self.viewpoint = viewpoint + 1
            self.grid = board.grid
            self.problem = None
            self._last_read_time = time
            self._last_check_time = time
            self._slot.update(_as_shares(board.grid), square_sides(board.output), time)
        return board

    def _is_wrong_kind(self, board: _RectifiedBoard) -> bool:
        """Return whether a diagram has taken the real board's place, or a real board the diagram's."""
        return not self._slot.by_hand and board.is_diagram != self._is_diagram

    def _is_same_board(self, board: _RectifiedBoard, time: float) -> bool:
        """Return whether a board has this slot's pieces, and its grid is clearly on the right squares."""
        if board.output is None or self._slot.has_other_pieces(board.output, time):
            return False
        return board.pattern_margin >= CLEAR_MARGIN

    def _follow(self, board: _RectifiedBoard) -> _RectifiedBoard | None:
        """Read the board where it last was, or follow the reader's offsets a short way from there."""
        for _ in range(3):
            output = self.reader.read(board.view)
            if not is_in_view(output):
                return None

            if is_aligned(output):
                slipped = self._has_slipped(board)
                if is_in_place(output, far_left_light(board.view), self._far_left_light, slipped):
                    return replace(board, output=output)
                return None

            better = apply_offsets(BOARD_CORNERS, output.offsets)
            is_nearby = np.abs(better - BOARD_CORNERS).max() < SAME_PLACE
            if not is_nearby:
                return None
            grid = board.grid.moved_to(better)
            board = _RectifiedBoard(grid, board.straight, rectify(board.straight, grid.straight_corners))
        return None

    def _search(self, image: Image, time: float, *, only_if_clearer: bool = False) -> _RectifiedBoard | None:
        """Search the whole picture for the board, unless that has just failed."""
        if not self.may_search(time):
            return None
        thumbnail = cv2.resize(image, (32, 24), interpolation=cv2.INTER_AREA).astype(np.float32)
        if self._would_fail_again(thumbnail, time):
            self._next_search_time = time + CHANGE_CHECK_INTERVAL
            return None

        self._last_search_time = time
        found = self.layout.find(self._slot, image, time)
        if only_if_clearer and not self._is_clearer(found):
            return None
        if found is None or found.too_small:
            self.problem = self._slot.missing_reason if found is None else TOO_SMALL
            self._failed_search = _FailedSearch(time, thumbnail)
            self._next_search_time = time + SEARCH_INTERVAL
            return None
        self._failed_search = None

        covered = found.squares.hidden > 0.5
        if found.grid.off_picture is not None:
            covered &= ~found.grid.off_picture
        if self.grid is not None and covered.mean() > MAX_HIDDEN_SHARE and time - self._last_read_time < GRACE_SECONDS:
            return None

        self._fit = _GridFit(time, _hidden_share(found))
        was_diagram = self._is_diagram
        self._is_diagram = found.is_diagram and not self._slot.by_hand
        known = self.grid_in(image.shape[1::-1])
        if known is not None and self._is_diagram == was_diagram:
            corners = match_corner_order(known.corners, found.corners)
            if corner_distance(known.corners, corners) < SAME_PLACE:
                board = _RectifiedBoard.of(image, replace(found.grid, corners=corners))
                board.output = self.reader.read(board.view)
                return board

        self.viewpoint += 1
        self._far_left_light = far_left_light(found.view)
        return _RectifiedBoard(found.grid, found.grid.lens.straighten(image), found.view, found.squares)

    def _is_clearer(self, found: LocatedBoard | None) -> bool:
        """Return whether a search has found the same board with much less of it hidden."""
        if found is None or found.too_small or self.grid is None:
            return False
        overlap, _ = cv2.intersectConvexConvex(self.grid.corners.astype(np.float32), found.corners.astype(np.float32))
        return overlap > 0 and _hidden_share(found) <= self._fit.hidden_share / 2

    def _would_fail_again(self, thumbnail: Floats, time: float) -> bool:
        """Return whether a search has recently failed on much the same picture."""
        if self._failed_search is None:
            return False
        changed = np.abs(thumbnail - self._failed_search.thumbnail).max() > 0.1 * thumbnail.mean() + 2
        return not changed and time - self._failed_search.time < IDLE_SEARCH_INTERVAL


def _hidden_share(found: LocatedBoard) -> float:
    hidden = found.squares.hidden > 0.5
    if found.grid.off_picture is not None:
        hidden |= found.grid.off_picture
    return float(hidden.mean())


def _as_shares(grid: BoardGrid) -> Floats:
    """Return a grid's corners as shares of the picture's width and height."""
    return grid.corners / np.array(grid.size, np.float32)
