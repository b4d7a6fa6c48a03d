"""Decodes WebRTC video. It replaces aiortc's decoder, which limits neither its queues nor a picture's size."""

import threading
from collections import deque
from collections.abc import Callable
from typing import Any, cast

import av
import av.error
from aiortc import RTCRtpCodecParameters, RTCRtpReceiver
from aiortc.jitterbuffer import JitterBuffer, JitterFrame
from av.video.codeccontext import VideoCodecContext

from ...latest_frame import LiveSource
from .bandwidth import PauseAwareRateControl

MAX_BACKLOG = 60
"""Frames that may wait to be decoded. Beyond this, all are dropped and a key frame is requested."""
MAX_PIXELS = 4096 * 2176
MAX_FRAME_PACKETS = 2048
"""About 2.4 MB, for the largest key frame. aiortc's own jitter buffer truncates a frame of over 512 packets."""
FFMPEG_CODECS = {"VP8": "vp8", "H264": "h264"}


def live_decoder(codec: str, **options: str) -> VideoCodecContext:
    """Create a single-threaded decoder. More threads would delay pictures, and each camera has a thread already."""
    context = cast(VideoCodecContext, av.CodecContext.create(codec, "r"))
    context.options = options
    context.thread_count = 1
    return context


class WebRtcDecoder:
    """Decodes a receiver's frames, and offers the pictures to a live source.

    It installs itself in place of the receiver's private queue of encoded frames, so aiortc calls `put` and `get`.
    """

    def __init__(self, receiver: RTCRtpReceiver, source: LiveSource) -> None:
        self.failures = 0
        """The number of frames in a row that could not be decoded."""
        self.pictures = 0
        """The number of pictures decoded so far."""
        self._source = source
        self._backlog: deque[tuple[str, bytes]] = deque()
        self._has_dropped_frames = False
        self._ended = False
        self._changed = threading.Condition()
        self._rate_control = PauseAwareRateControl()

        private = cast(Any, receiver)
        self._request_key_frame: Callable[[], None] = private._RTCRtpReceiver__decoder_error.set
        private._RTCRtpReceiver__decoder_queue = self
        private._RTCRtpReceiver__jitter_buffer = JitterBuffer(MAX_FRAME_PACKETS, is_video=True)
        private._RTCRtpReceiver__remote_bitrate_estimator.rate_control = self._rate_control

    @property
    def ended(self) -> bool:
        return self._ended

    def put(self, task: tuple[RTCRtpCodecParameters, JitterFrame] | None) -> None:
        """Queue an encoded frame. aiortc calls this on the event loop, and passes None at the end."""
        with self._changed:
            if task is None:
                self._ended = True
            elif len(self._backlog) >= MAX_BACKLOG:
                self._backlog.clear()
                self._has_dropped_frames = True
            else:
                codec, frame = task
                self._rate_control.note_frame(frame)
                if frame.data:  # An empty packet would flush the decoder, which then takes no more.
                    self._backlog.append((FFMPEG_CODECS[codec.name], frame.data))
            self._changed.notify()

    def get(self) -> None:
        """Decode until the stream ends. aiortc's decoding thread calls this for work, and is kept here."""
        context: VideoCodecContext | None = None
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._backlog or self._ended)
                if self._ended:
                    return
                codec, data = self._backlog.popleft()
                follows_gap = self._has_dropped_frames
                self._has_dropped_frames = False

            # After a gap the old decoder would give smeared pictures. A new one waits for a key frame.
            if context is None or context.name != codec or follows_gap:
                context = live_decoder(codec, max_pixels=str(MAX_PIXELS))
            self._decode(context, data)

    def _decode(self, context: VideoCodecContext, data: bytes) -> None:
        try:
            for frame in context.decode(av.Packet(data)):
                self._source.offer(lambda frame=frame: frame)
                self.failures = 0
                self.pictures += 1
        except av.error.FFmpegError:
            self.failures += 1
            self._request_key_frame()
