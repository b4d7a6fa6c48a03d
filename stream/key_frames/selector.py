"""Chooses the packets to decode.

While every watcher is at rest, packets are held, and only a key frame is decoded now and then. If that shows no change,
the packets before it are dropped. Otherwise they are decoded after all, so nothing is lost but what came and went
between two key frames.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import av
import av.error
from av.video.codeccontext import VideoCodecContext

from ..frame import Frame
from ..watchers import Watchers
from .packet_sizes import PacketSizeMonitor

MAX_HOLD = 2.7
"""Seconds. With key frames further apart, every frame is decoded, or the tracker would take the wait for an outage."""


class SkipPolicy(NamedTuple):
    min_interval: float
    """The fewest seconds between the key frames that are compared. At most half of MAX_HOLD."""
    linger: float
    """Every frame is decoded for this many seconds after the last change."""


FILE_POLICY = SkipPolicy(min_interval=1.3, linger=0.2)
LIVE_POLICY = SkipPolicy(min_interval=0.25, linger=4.0)
"""Holding packets can make a move late, so it waits until a quick reply is no longer likely."""
SHORT_LINGER = 0.5
"""Seconds. If packet sizes showed the last change, they should show the next one too, so holding can resume sooner."""


class SelectedPacket(NamedTuple):
    """A packet for the main decoder."""

    packet: av.Packet
    time: float
    follows_gap: bool = False
    """Whether packets before it are missing, so that the decoder must start afresh at a key frame."""
    was_held: bool = True


class UnchangedKeyFrame(NamedTuple):
    """A key frame that shows nothing new. The main decoder may yet get its packet, and give the same frame again."""

    frame: av.VideoFrame
    time: float


Selection = list[SelectedPacket | UnchangedKeyFrame]


class PacketSelector:
    """Call `add` with each of one stream's packets, and `release` at its end. Both return what to decode or show."""

    def __init__(
        self, watchers: Watchers, decode_alone: Callable[[av.Packet], av.VideoFrame | None], policy: SkipPolicy
    ) -> None:
        self._watchers = watchers
        self._decode_alone = decode_alone
        self._policy = policy
        self._sizes = PacketSizeMonitor()
        self._held: list[SelectedPacket] = []
        self._changed_at = -math.inf
        """When a watcher was last busy, or saw a change."""
        self._linger = policy.linger
        self._key_time = -math.inf
        self._key_interval = math.inf
        """The seconds between the last two key frames."""

    def add(self, packet: av.Packet, time: float, *, follows_gap: bool = False) -> Selection:
        """Take the next packet. Only the differences between times matter."""
        if packet.is_keyframe:
            self._key_interval = abs(time - self._key_time)
            self._key_time = time

        shows_motion = self._sizes.shows_motion(packet)
        if not self._watchers.are_at_rest:
            self._note_change(time)

        self._held.append(SelectedPacket(packet, time, follows_gap))
        if not self._may_hold(time):
            return self._release_with_newest()
        if shows_motion:
            self._linger = min(self._policy.linger, SHORT_LINGER)
            return self._release_with_newest()
        if not packet.is_keyframe or time - self._held[0].time < self._min_hold():
            return []

        frame = self._decode_alone(packet)
        if frame is None or self._watchers.see_change(Frame(frame, time)):
            self._linger = self._policy.linger
            self._note_change(time)
            return self._release_with_newest()

        self._sizes.mark_last_group_still()
        self._held = [SelectedPacket(packet, time, follows_gap=True)]
        return [UnchangedKeyFrame(frame, time)]

    def release(self) -> Selection:
        """Return the packets that are held."""
        held: Selection = [*self._held]
        self._held = []
        return held

    def _release_with_newest(self) -> Selection:
        newest = self._held.pop()
        return [*self.release(), newest._replace(was_held=False)]

    def _note_change(self, time: float) -> None:
        self._changed_at = time
        self._sizes.mark_moving()

    def _may_hold(self, time: float) -> bool:
        # The differences are absolute, because a file's timestamps may restart.
        if abs(time - self._changed_at) <= self._linger:
            return False
        waits = (self._key_interval, abs(time - self._key_time), abs(time - self._held[0].time))
        return max(waits) <= MAX_HOLD

    def _min_hold(self) -> float:
        """A key frame is passed over only if the next is likely to come before MAX_HOLD."""
        return self._policy.min_interval if self._key_interval < self._policy.min_interval else 0.0


def decode_key_frame(decoder: VideoCodecContext, packet: av.Packet) -> av.VideoFrame | None:
    """Decode one packet with a decoder that is kept for this. Returns None unless it gives a whole picture alone."""
    try:
        frames = [*decoder.decode(packet), *decoder.decode(None)]
    except av.error.FFmpegError:
        return None
    finally:
        decoder.flush_buffers()

    is_whole = len(frames) == 1 and not frames[0].is_corrupt and not packet.is_corrupt
    return frames[0] if is_whole else None
