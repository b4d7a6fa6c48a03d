"""The bit rate that a sender is told it may use (REMB), for a phone that leaves frames out while nothing moves."""

from collections import deque
from itertools import pairwise

from aiortc.jitterbuffer import JitterFrame
from aiortc.mediastreams import VIDEO_CLOCK_RATE
from aiortc.rate import AimdRateControl, BandwidthUsage

from ...source import MAX_FPS

MIN_PAUSE = 0.35
"""Seconds between two frames' timestamps, from which on the sender has left frames out."""
BACK_OFF = 0.85
"""On congestion, aiortc allows this share of the throughput."""


class PauseAwareRateControl(AimdRateControl):
    """Counts the throughput of a sender that pauses as though it had sent every frame. Call `note_frame` for each.

    aiortc's own control follows the real throughput. One late packet from a still board would cut the allowance to a
    sixth, and the next moves would be blurred.
    """

    def __init__(self) -> None:
        super().__init__()
        self._timestamps: deque[int] = deque(maxlen=MAX_FPS + 1)
        self._sizes: deque[int] = deque(maxlen=MAX_FPS)

    def note_frame(self, frame: JitterFrame) -> None:
        if frame.data:
            self._timestamps.append(frame.timestamp)
            self._sizes.append(len(frame.data))

    def update(self, bandwidth_usage: BandwidthUsage, estimated_throughput: int | None, now_ms: int) -> int | None:
        if estimated_throughput is not None and self._has_paused():
            at_full_rate = 8 * MAX_FPS * sum(self._sizes) // len(self._sizes)
            if bandwidth_usage == BandwidthUsage.OVERUSING:  # Congestion must never raise the allowance.
                at_full_rate = min(at_full_rate, int(self.current_bitrate / BACK_OFF))
            estimated_throughput = max(estimated_throughput, at_full_rate)
        return super().update(bandwidth_usage, estimated_throughput, now_ms)

    def _has_paused(self) -> bool:
        """Timestamps are the sender's, so a stalled network makes no pause."""
        return any(later - earlier >= MIN_PAUSE * VIDEO_CLOCK_RATE for earlier, later in pairwise(self._timestamps))
