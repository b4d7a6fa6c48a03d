"""Samples a board's squares as a steady camera in steady light would show them."""

from typing import NamedTuple

from ...game.reading import Floats
from ...game.square_diff import median_over_squares, patch_difference
from ...models.vision.geometry.board_grid import BoardGrid
from ...models.vision.geometry.homography import corner_distance
from ...stream.frame import Frame
from ...stream.square_sampler import MESH, SquareSampler
from ...stream.stabilise import measure_shake, remove_flicker

MIN_UNREST = 0.03
"""When even the median square differs this much, the camera or the light has changed."""
MAX_RESIDUE = 0.1
MAX_RESIDUE_SHARE = 0.7
"""If more of that difference is left once shake and flicker are removed, it has another cause, such as noise."""
MIN_SHAKE = 0.015
"""In squares. A smaller shift is within the error of measuring it."""
ROUGH_SHAKE = 0.2
"""In squares. A larger shift is measured again from where it led."""
MAX_MEASUREMENTS = 3


class SteadySample(NamedTuple):
    patches: Floats
    shakes: list[Floats]
    """The 2 x 3 matrices by which the grid was moved, in order."""
    is_stabilised: bool
    """Whether shake or flicker changed the whole board, and has been removed but for a residue."""


class SteadySampler:
    """Samples the frames that follow a reference frame, on a grid that moves with the camera's shake."""

    def __init__(self, reference: Frame, grid: BoardGrid) -> None:
        self.grid = grid
        self._sampler = SquareSampler(grid.to_picture(MESH))
        self.reference_patches = self._sampler.sample(reference)
        self._reference_luma = self._sampler.luma(reference)

    def sample(self, frame: Frame) -> SteadySample:
        patches = self._sampler.sample(frame)
        unrest = self._unrest(patches)
        if unrest < MIN_UNREST:
            return SteadySample(patches, [], is_stabilised=False)

        shakes = self._follow_shake(frame)
        if shakes:
            patches = self._sampler.sample(frame)
        evenly_lit = remove_flicker(patches, self.reference_patches, self._sampler.picture_rows(frame))
        if self._unrest(evenly_lit) < min(MAX_RESIDUE, MAX_RESIDUE_SHARE * unrest):
            return SteadySample(evenly_lit, shakes, is_stabilised=True)
        return SteadySample(patches, shakes, is_stabilised=False)

    def _follow_shake(self, frame: Frame) -> list[Floats]:
        shakes = []
        for _ in range(MAX_MEASUREMENTS):
            shake = measure_shake(self._reference_luma, self._sampler.luma(frame), self.grid.to_picture)
            if shake is None:
                break
            grid = self.grid.shaken(shake)
            distance = corner_distance(self.grid.corners, grid.corners)
            if distance < MIN_SHAKE:
                break

            shakes.append(shake)
            self.grid = grid
            self._sampler = SquareSampler(grid.to_picture(MESH))
            if distance < ROUGH_SHAKE:
                break
        return shakes

    def _unrest(self, patches: Floats) -> float:
        return float(median_over_squares(patch_difference(patches, self.reference_patches)))
