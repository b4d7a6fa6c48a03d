"""One board's frames from a camera or a file, up to the rectified image. `serve` and the ingest role share this."""

import math
import threading
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Protocol, TypeVar

from ...broadcast.schemas.messages import CameraState
from ...models.vision.finding.multi_board import BoardLayout, BoardSlot
from ...models.vision.reading.board_image import BoardImage
from ...stream.frame import Frame
from ...stream.latest_frame import LiveSource
from ...stream.source import Footage
from ..pipeline.capture import BoardCapture
from .cpu_shares import RecentUse, cpu_scheduler

VIDEO_SIDE = 720
"""The longest side of a frame of a board's video, in pixels."""
MAX_VIDEO_LEAD = 0.5
"""Seconds by which the video may be ahead of the last frame that showed the board. The camera may have been knocked."""
VIDEO_LINGER = 2.0
"""Every frame is decoded for this many seconds after someone has asked for the board's video."""
MAX_BUSY_TIME = 1.0
"""Seconds. A board is behind if one frame takes it longer than this, including the wait for its turn on the CPU."""


class BoardFeed:
    """Gives a source's frames to one board's `BoardCapture`. Subclasses say what becomes of the images.

    The board's own thread takes the frames. The event loop sets `paused` and the slot, and reads the state. The
    decoder's thread uses it as a `Watcher`.
    """

    def __init__(self, board: int, source: LiveSource | Footage, board_capture: BoardCapture) -> None:
        self.board = board
        self.source = source
        self.board_capture = board_capture
        self.paused = False
        self.ended = False
        self.frame: Frame | None = None
        """The latest frame that was taken from the source."""
        self._stopping = threading.Event()
        self._cpu_use = RecentUse()
        self._slot: tuple[BoardLayout, BoardSlot] | None = None
        self._slot_in_use: tuple[BoardLayout, BoardSlot] | None = None
        self._capture_seconds = 0.0
        """How long the latest image took to make."""
        self._video_crop: tuple[float, bytes] | None = None
        self._video_asked_at = -math.inf
        self._busy_since = math.inf
        """When the board took the frame that it is working on."""
        self._was_behind = False
        """Whether the board was behind on the previous frame."""
        source.watchers.add(self)

    @property
    def problem(self) -> str | None:
        """Why the board cannot be read at present."""
        return self.board_capture.problem

    @property
    def is_at_rest(self) -> bool:
        """Whether the source may leave frames undecoded, as far as this board goes."""
        if time.monotonic() - self._video_asked_at < VIDEO_LINGER:
            return False
        return self._slot is self._slot_in_use and (self._needs_only_key_frames or self.board_capture.is_at_rest)

    def sees_change(self, frame: Frame) -> bool:
        return not self._needs_only_key_frames and self.board_capture.sees_change(frame)

    @property
    def _needs_only_key_frames(self) -> bool:
        """Decoding frames that would only be skipped takes the CPU that the boards need to catch up."""
        is_searching = isinstance(self.source, LiveSource) and self.board_capture.corner_tracker.grid is None
        return self.paused or is_searching or self._was_behind or self._is_behind

    @property
    def _is_behind(self) -> bool:
        return time.monotonic() - self._busy_since > MAX_BUSY_TIME

    def set_slot(self, layout: BoardLayout, slot: BoardSlot) -> None:
        """Say which board in the picture is this one. It applies from the next frame on."""
        if self._slot != (layout, slot):
            self._slot = (layout, slot)

    def state(self) -> CameraState:
        if self.ended:
            return CameraState(state="ended")

        outage = self.source.trouble if isinstance(self.source, LiveSource) else None
        if outage:
            return CameraState(state="lost", problem=outage)
        return CameraState(state="live", problem=self.problem)

    def video_crop(self) -> bytes | None:
        """The board in the camera's newest frame, as a JPEG, even if the board was too busy to take that frame.

        Any thread may call this.
        """
        self._video_asked_at = time.monotonic()
        last_seen = self.board_capture.last_seen
        if last_seen is None:
            return None

        frame, grid = last_seen
        newest = self.source.newest if isinstance(self.source, LiveSource) else None
        if newest is not None and newest.size == frame.size and self.problem is None:
            frame = newest if newest.time - frame.time <= MAX_VIDEO_LEAD else frame
        if self._video_crop is None or frame.time > self._video_crop[0]:
            self._video_crop = (frame.time, grid.crop(frame.image, VIDEO_SIDE).jpeg)
        return self._video_crop[1]

    def stop(self) -> None:
        """Take no more frames. A live camera runs on, for its other boards."""
        self._stopping.set()
        self.source.watchers.discard(self)
        if isinstance(self.source, Footage):
            self.source.stop()

    def _newest_frames(self, camera: LiveSource) -> Iterator[Frame]:
        """A camera's frames until `stop`. Those that come while the board is busy, or waits its turn, are skipped."""
        while True:
            self._was_behind = self._is_behind
            self._busy_since = math.inf
            frame = camera.frame_after(self.frame, self._stopping.is_set)
            if frame is None:
                return
            self._busy_since = time.monotonic()
            yield frame

    def _take_frame(self, frame: Frame) -> BoardImage | None:
        """Return the board's image, if the frame is worth reading and shows the board."""
        self.frame = frame
        self._update_capture()
        if self.paused:
            return None
        if frame.unchanged and self._needs_only_key_frames:
            frame = replace(frame, unchanged=False)  # `sees_change` said no without looking at the frame.

        with cpu_scheduler.turn(self._cpu_use):
            moving = self.board_capture.admit(frame)
            if moving is None:
                return None

            started = time.monotonic()
            image = self.board_capture.rectify(frame, moving)
            self._capture_seconds = time.monotonic() - started
        return image

    def _update_capture(self) -> bool:
        """Pass a new slot on to the capture, between two frames. Returns whether there was one."""
        slot = self._slot
        if slot is None or slot is self._slot_in_use:
            return False

        self._slot_in_use = slot
        self.board_capture.use_slot(*slot)
        return True


F = TypeVar("F", bound=BoardFeed)


class FeedHost(Protocol[F]):
    """What the `CameraManager` hands its boards' feeds to: the boards' sessions in `serve`, or an ingest."""

    def create_feed(self, board: int, source: LiveSource | Footage, fen: str | None) -> F:
        """Make a board's feed. This blocks."""
        ...

    async def start_feed(self, feed: F, /) -> None: ...

    async def stop_feed(self, feed: F, /) -> None: ...
