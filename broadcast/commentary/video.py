"""Keeps the last seconds of a board's live video for as long as an overlay asks for it."""

import asyncio
import base64
import time
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from ..schemas.commentary import VideoFrame

MAX_PUBLIC_VIDEOS = 4
"""A request with no token starts a board's video only while fewer are running. Each costs a part of a core."""
MAX_VIDEOS = 16
KEPT_FRAMES = 20
IDLE_TIMEOUT = 3.0
"""Seconds after the last request at which a board's video stops."""
MAX_ANSWER_BYTES = 240_000
"""An answer fits one chunk from the store to a broadcaster."""

# Cameras give a frame every 0.1 seconds, so most looks are made when the next is about to come.
PAUSE_AFTER_FRAME = 0.06
PAUSE_FOR_FRAME = 0.015
PAUSE_WHILE_STILL = 0.1
STILL_AFTER = 0.5


class TooManyVideos(Exception):
    """As many boards' videos are running as the caller may start."""


@dataclass
class _RunningVideo:
    asked_at: float
    frames: deque[VideoFrame] = field(default_factory=lambda: deque(maxlen=KEPT_FRAMES))


class BoardVideos:
    """Encodes each frame once, however many watch, and stores none. Use it on the event loop."""

    def __init__(self, latest_jpeg: Callable[[int], Awaitable[bytes | None]]) -> None:
        self._latest_jpeg = latest_jpeg
        self._videos: dict[int, _RunningVideo] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    def frames(self, board: int, after: float | None, *, is_staff: bool) -> list[VideoFrame]:
        """A board's frames that are later than `after`, or else its latest. Raises TooManyVideos."""
        if board not in self._videos:
            if len(self._videos) >= (MAX_VIDEOS if is_staff else MAX_PUBLIC_VIDEOS):
                raise TooManyVideos
            self._videos[board] = _RunningVideo(time.monotonic())
            task = asyncio.create_task(self._collect(board, self._videos[board]))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

        video = self._videos[board]
        video.asked_at = time.monotonic()
        if after is None or after > time.time():  # The system clock may have been set back.
            return list(video.frames)[-1:]

        frames = [frame for frame in video.frames if frame.time > after]
        while len(frames) > 1 and sum(len(frame.jpeg) for frame in frames) > MAX_ANSWER_BYTES:
            frames.pop()
        return frames

    async def _collect(self, board: int, video: _RunningVideo) -> None:
        last_jpeg = None
        changed_at = time.monotonic()
        try:
            while time.monotonic() - video.asked_at < IDLE_TIMEOUT:
                looked_at = time.monotonic()
                jpeg = await self._latest_jpeg(board)
                if jpeg is not None and jpeg != last_jpeg:
                    last_jpeg = jpeg
                    changed_at = looked_at
                    video.frames.append(VideoFrame(time=time.time(), jpeg=base64.b64encode(jpeg).decode()))
                    pause = PAUSE_AFTER_FRAME
                else:
                    pause = PAUSE_WHILE_STILL if looked_at - changed_at > STILL_AFTER else PAUSE_FOR_FRAME
                await asyncio.sleep(looked_at + pause - time.monotonic())
        finally:
            del self._videos[board]
