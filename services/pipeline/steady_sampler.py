"""Samples a board's squares as a steady camera in steady light would show them."""

from typing import NamedTuple

from ...game.reading import Floats
from ...game.square_diff import median_over_squares, patch_difference
from ...models.vision.geometry.board_grid import BoardGrid
from ...models.vision.geometry.homography import corner_distance
from ...stream.frame import Frame
from ...stream.square_sampler import MESH, SquareSampler
from ...stream.stabilise import measure_shake, remove_flicker, without_shading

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


class _FollowedShake(NamedTuple):
    shakes: list[Floats]
    grid: BoardGrid
    sampler: SquareSampler
    patches: Floats


class SteadySampler:
    """Samples the frames that follow a reference frame, on a grid that moves with the camera's shake."""

    def __init__(self, reference: Frame, grid: BoardGrid) -> None:
        self.grid = grid
        self._sampler = SquareSampler(grid.to_picture(MESH))
        self.reference_patches = self._sampler.sample(reference)
        self._reference_luma = without_shading(self._sampler.luma(reference))
        self._is_shaking = False

    def sample(self, frame: Frame) -> SteadySample:
        patches = self._sampler.sample(frame)
        unrest = self._unrest(patches)
        if unrest < MIN_UNREST:
            return SteadySample(patches, [], is_stabilised=False)

        # A camera that shook a moment ago probably still does. If that explains the change, there is no flicker.
        followed = self._follow_shake(frame, patches) if self._is_shaking else None
        if followed is not None and self._unrest(followed.patches) < min(MIN_UNREST, MAX_RESIDUE_SHARE * unrest):
            self._move_grid(followed)
            return SteadySample(followed.patches, followed.shakes, is_stabilised=True)

        self._is_shaking = False
        best = self._relight(frame, self._sampler, patches)
        kept_shakes = []
        if best.residue >= max(MIN_UNREST, FLICKER_RESIDUE_SHARE * unrest):
            if followed is None:
                followed = self._follow_shake(frame, patches)
            moved = self._relight(frame, followed.sampler, followed.patches) if followed.shakes else best
            if moved.residue < best.residue:  # Otherwise rolling bands or a passing shape have passed for a shake.
                best = moved
                kept_shakes = followed.shakes
                self._move_grid(followed)

        is_stabilised = best.residue < min(MAX_RESIDUE, MAX_RESIDUE_SHARE * unrest)
        return SteadySample(best.relit if is_stabilised else best.patches, kept_shakes, is_stabilised)

    def _move_grid(self, followed: _FollowedShake) -> None:
        self.grid = followed.grid
        self._sampler = followed.sampler
        self._is_shaking = True

    def _relight(self, frame: Frame, sampler: SquareSampler, patches: Floats) -> _RelitPatches:
        relit = remove_flicker(patches, self.reference_patches, sampler.picture_rows(frame))
        return _RelitPatches(patches, relit, self._unrest(relit))

    def _follow_shake(self, frame: Frame, patches: Floats) -> _FollowedShake:
        """Measure the shake, and sample the frame again where it leads. `patches` are those on the present grid."""
        shakes = []
        grid = self.grid
        sampler = self._sampler
        for _ in range(MAX_MEASUREMENTS):
            shake = measure_shake(self._reference_luma, without_shading(sampler.luma(frame)), grid.to_picture)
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
        return _FollowedShake(shakes, grid, sampler, sampler.sample(frame) if shakes else patches)

    def _unrest(self, patches: Floats) -> float:
        return float(median_over_squares(patch_difference(patches, self.reference_patches)))
