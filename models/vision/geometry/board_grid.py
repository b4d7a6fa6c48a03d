"""Where a board lies in a camera's picture, through that camera's lens."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ....game.reading import Floats, Mask
from .crop import MAX_CROP_SIDE, BoardCrop
from .homography import BOARD_CORNERS, SQUARE_CENTRES, Image, homography, project
from .lens import PINHOLE, Lens

MIN_SHARE_IN_PICTURE = 0.35
"""A square with less of its area in the picture does not show what stands on it."""
CUT_SHARE = 0.65
MIN_CUT_SQUARES = 4
"""A board also runs off the picture if this many squares have less than CUT_SHARE of their area in it."""

_POINTS_IN_SQUARES = SQUARE_CENTRES[:, None] + (np.indices((5, 5)).reshape(2, -1).T - 2) / 5


@dataclass(frozen=True, eq=False)
class BoardGrid:
    """Maps board coordinates to the pixels of a picture."""

    corners: Floats
    """Far left, far right, near right, near left, in the picture's pixels."""
    size: tuple[int, ...]
    """The picture's width and height."""
    lens: Lens = PINHOLE

    @cached_property
    def straight_corners(self) -> Floats:
        """The corners in the picture that the lens has straightened."""
        return self.lens.to_straight(self.corners)

    @cached_property
    def off_picture(self) -> Mask | None:
        """None unless the board runs off the picture. Then the squares, if any, that are too far out to be read."""
        pixels = self.to_picture(_POINTS_IN_SQUARES)
        shares = ((pixels >= 0) & (pixels < self.size)).all(2).mean(1)
        is_outside = shares < MIN_SHARE_IN_PICTURE
        runs_off = is_outside.any() or (shares < CUT_SHARE).sum() >= MIN_CUT_SQUARES
        return is_outside if runs_off else None

    def to_picture(self, points: Floats) -> Floats:
        """Convert any array of points from board coordinates to the picture's pixels."""
        straight = project(homography(BOARD_CORNERS, self.straight_corners), points.reshape(-1, 2))
        return self.lens.to_picture(straight).reshape(points.shape)

    def moved_to(self, corners: Floats) -> "BoardGrid":
        """Return the grid with these corners, which are in the present grid's board coordinates."""
        return replace(self, corners=self.to_picture(corners))

    def shaken(self, shake: Floats) -> "BoardGrid":
        """Return the grid in a picture that has moved by this 2 x 3 matrix."""
        return replace(self, corners=self.corners @ shake[:, :2].T + shake[:, 2])

    def crop(self, image: Image, max_side: int = MAX_CROP_SIDE) -> BoardCrop:
        """Crop the board from a picture, straightened."""
        return BoardCrop.of(self.lens.straighten(image), self.straight_corners, max_side)
