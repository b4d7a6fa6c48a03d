"""The first half of the board pipeline: from a camera's frames to rectified images of one board."""

from collections import deque
from copy import copy

import numpy as np

from ...game.reading import Mask
from ...models.vision.config import DEFAULT_VISION, VisionConfig
from ...models.vision.finding.corner_tracker import CornerTracker
from ...models.vision.finding.multi_board import BoardLayout, BoardSlot
from ...models.vision.geometry.board_grid import BoardGrid
from ...models.vision.reading.board_image import BoardImage, GridFeedback
from ...models.vision.reading.postprocess import HIDDEN
from ...stream.cuts import CutDetector
from ...stream.frame import Frame
from ...stream.motion import MotionGate
from ...stream.source import MAX_FPS, FrameRateLimiter
from ...stream.time_lapse import TimeLapseGate
from .steady_sampler import SteadySample, SteadySampler

CROP_INTERVAL = 0.3
"""Seconds of capture time between fresh crops for viewers."""
MAX_PENDING_FEEDBACK = 16
"""Of the feedback that waits for the next frame, the newest is kept."""


class BoardCapture:
    """Chooses the frames that are worth reading, follows the board's corners through them, and rectifies the board.

    Viewpoints are numbered on from `viewpoint`, which must be at least the last that the board's tracker has seen.
    One thread at a time gives it frames. As a source's `Watcher`, it spares the decoding of a still board.
    """

    def __init__(self, vision: VisionConfig = DEFAULT_VISION, *, viewpoint: int = 0) -> None:
        layout = BoardLayout(vision.locator(vision.grid_reader()))
        self.corner_tracker = CornerTracker(layout, viewpoint=viewpoint)
        self._gate = MotionGate()
        self._gate_limiter = FrameRateLimiter(MAX_FPS)
        """The motion gate needs frames far enough apart for a slow hand to show as moving."""
        self._time_lapse = TimeLapseGate()
        self._cuts = CutDetector()
        self._sampler: SteadySampler | None = None
        """None until the board has been found."""
        self._pending_feedback: deque[GridFeedback] = deque(maxlen=MAX_PENDING_FEEDBACK)
        self.last_frame: Frame | None = None
        self._is_captured = False
        """Whether the last frame has given a usable image."""
        self._is_stabilised = False
        """Whether the last frame is known to show the board as before, but for shake or flicker."""
        self.last_seen: tuple[Frame, BoardGrid] | None = None
        """The latest frame that showed the board, and the board's grid in it."""
        self._crop: tuple[float, bytes] | None = None

    @property
    def problem(self) -> str | None:
        """Why the board cannot be read at present."""
        return self.corner_tracker.problem

    @property
    def is_at_rest(self) -> bool:
        is_fast = self.last_frame is not None and self.last_frame.recorded and self._time_lapse.is_fast
        return self.problem is None and self._gate.is_at_rest and not is_fast

    def sees_change(self, frame: Frame) -> bool:
        sampler = copy(self._sampler)  # Sampling moves the sampler's grid with any shake.
        if sampler is None or sampler.grid.size != frame.size:
            return True
        sample = sampler.sample(frame)
        return self._gate.sees_change(sample.patches, is_stabilised=sample.is_stabilised)

    def crop(self) -> bytes | None:
        """The board as last seen, as a JPEG: the same object until there is a newer one. Any thread may call this."""
        if self.last_seen is None:
            return None

        frame, grid = self.last_seen
        if self._crop is None or abs(frame.time - self._crop[0]) >= CROP_INTERVAL:
            self._crop = (frame.time, grid.crop(frame.image).jpeg)
        return self._crop[1]

    def use_slot(self, layout: BoardLayout, slot: BoardSlot) -> None:
        """From now on, follow the board in this slot of the camera's picture."""
        self.corner_tracker = CornerTracker(layout, slot, self.corner_tracker.viewpoint)
        self._gate = MotionGate()
        self._time_lapse = TimeLapseGate()
        self._sampler = None

    def capture(self, frame: Frame) -> BoardImage | None:
        """Return the board's image, if the frame is worth reading and shows the board: `admit`, then `rectify`."""
        moving = self.admit(frame)
        return None if moving is None else self.rectify(frame, moving)

    def admit(self, frame: Frame) -> Mask | None:
        """Put a frame to the motion gate, which is cheap. Call it once for each frame.

        Returns the squares that are in motion, or None if the frame is not worth reading.
        """
        self.last_frame = frame
        self._is_captured = False
        self._is_stabilised = False
        while self._pending_feedback:
            if self._take_feedback(self._pending_feedback.popleft()):
                self._gate.mark_unread()

        moving = self._moving_squares(frame)
        if moving is None:
            self._remember_for_crop(frame)
        return moving

    def rectify(self, frame: Frame, moving: Mask) -> BoardImage | None:
        """Return the board's image, or None if the board is not in view. This blocks while it searches for a board."""
        image = self.corner_tracker.capture(
            frame.image, frame.time, moving, still=frame.still, timed=frame.timed, same_scene=self._is_stabilised
        )
        grid = self.corner_tracker.grid_in(frame.size)
        if grid is not None and not frame.still:
            self._sampler = SteadySampler(frame, grid)
            self._gate.mark_read(frame.time, self._sampler.reference_patches)
            self._time_lapse.mark_read(frame.time, self._sampler.reference_patches)

        self._remember_for_crop(frame)
        self._is_captured = image is not None
        return image

    def capture_last_frame(self) -> BoardImage | None:
        """At the end of a source, capture its last frame whatever the gate said, unless that was captured already."""
        if self.last_frame is None or self._is_captured:
            return None
        return self.rectify(self.last_frame, _no_squares())

    def recapture(self, image: BoardImage, feedback: GridFeedback) -> BoardImage | None:
        """Apply the feedback on the latest image at once. If the board had moved, look for it in the same frame."""
        assert self.last_frame is not None
        self._is_captured = not feedback.lost
        if self._take_feedback(feedback):
            return self.rectify(self.last_frame, image.moving)
        return None

    def apply_feedback(self, feedback: GridFeedback) -> None:
        """Take feedback that comes late, from another process. It applies from the next frame on.

        Any thread may call this, at any time or never.
        """
        self._pending_feedback.append(feedback)

    def _moving_squares(self, frame: Frame) -> Mask | None:
        if frame.still:
            return _no_squares()
        if frame.recorded and self.problem is not None and self._cuts.is_cut(frame):
            self.corner_tracker.allow_search()  # In a time-lapse, a second's wait would lose many moves.
            return _no_squares()
        if self._sampler is None or self._sampler.grid.size != frame.size:
            return _no_squares() if self.corner_tracker.may_search(frame.time) else None

        if not frame.recorded:
            if self._gate.can_skip(frame.time):
                return None
            return self._put_to_gate(frame, self._sample_squares(self._sampler, frame))

        sample = self._sample_squares(self._sampler, frame)
        if self._time_lapse.admit(frame.time, sample.patches):
            self._gate.mark_changed()
            return _no_squares()
        if not self._gate_limiter.admits(frame.time) or self._gate.can_skip(frame.time):
            return None
        return self._put_to_gate(frame, sample)

    def _put_to_gate(self, frame: Frame, sample: SteadySample) -> Mask | None:
        return self._gate.admit(
            frame.time, sample.patches, is_stabilised=sample.is_stabilised, is_unchanged=frame.unchanged
        )

    def _sample_squares(self, sampler: SteadySampler, frame: Frame) -> SteadySample:
        """Return a few pixels of each square, and move the grid with any shake."""
        sample = sampler.sample(frame)
        self._is_stabilised = sample.is_stabilised
        for shake in sample.shakes:
            self.corner_tracker.follow_shake(shake)
        return sample

    def _remember_for_crop(self, frame: Frame) -> None:
        grid = self.corner_tracker.grid_in(frame.size)
        if self.problem is None and grid is not None:
            self.last_seen = (frame, grid)

    def _take_feedback(self, feedback: GridFeedback) -> bool:
        """Pass feedback on to the gate and the corner tracker. Returns whether the board must be found again."""
        if not feedback.lost:
            self._time_lapse.note_hidden(int((feedback.sides == HIDDEN).sum()))
        if feedback.sure:
            self._gate.mark_certain(feedback.time)
        return self.corner_tracker.apply_feedback(feedback)


def _no_squares() -> Mask:
    return np.zeros(64, bool)
