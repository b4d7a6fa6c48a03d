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
FLICKER_RESIDUE_SHARE = 0.1
"""If removing flicker alone leaves less, there is no shake to look for."""
MIN_SHAKE = 0.015
"""In squares. A smaller shift is within the error of measuring it."""
ROUGH_SHAKE = 0.4
"""In squares. A larger shift is measured again from where it led."""
MAX_MEASUREMENTS = 3


class SteadySample(NamedTuple):
    patches: Floats
    shakes: list[Floats]
    """The 2 x 3 matrices by which the grid was moved, in order."""
    is_stabilised: bool
    """Whether shake or flicker changed the whole board, and has been removed but for a residue."""


class _RelitPatches(NamedTuple):
    patches: Floats
    relit: Floats
    """The patches with flicker removed."""
    residue: float
    """How much their median square still differs from the reference's."""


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

        best = self._relight(frame, self._sampler, patches)
        kept_shakes = []
        if best.residue >= max(MIN_UNREST, FLICKER_RESIDUE_SHARE * unrest):
            shakes, grid, sampler = self._follow_shake(frame)
            moved = self._relight(frame, sampler, sampler.sample(frame)) if shakes else best
            if moved.residue < best.residue:  # Otherwise rolling bands or a passing shape have passed for a shake.
                best = moved
                kept_shakes = shakes
                self.grid = grid
                self._sampler = sampler

        is_stabilised = best.residue < min(MAX_RESIDUE, MAX_RESIDUE_SHARE * unrest)
        return SteadySample(best.relit if is_stabilised else best.patches, kept_shakes, is_stabilised)

    def _relight(self, frame: Frame, sampler: SquareSampler, patches: Floats) -> _RelitPatches:
        relit = remove_flicker(patches, self.reference_patches, sampler.picture_rows(frame))
        return _RelitPatches(patches, relit, self._unrest(relit))

    def _follow_shake(self, frame: Frame) -> tuple[list[Floats], BoardGrid, SquareSampler]:
        """Return the shakes that were measured, and the grid and the sampler that they lead to."""
        shakes = []
        grid = self.grid
        sampler = self._sampler
        for _ in range(MAX_MEASUREMENTS):
            shake = measure_shake(self._reference_luma, sampler.luma(frame), grid.to_picture)
            if shake is None:
                break
            moved = grid.shaken(shake)
            distance = corner_distance(grid.corners, moved.corners)
            if distance < MIN_SHAKE:
                break

            shakes.append(shake)
            grid = moved
            sampler = SquareSampler(grid.to_picture(MESH))
            if distance < ROUGH_SHAKE:
                break
        return shakes, grid, sampler

    def _unrest(self, patches: Floats) -> float:
        return float(median_over_squares(patch_difference(patches, self.reference_patches)))
