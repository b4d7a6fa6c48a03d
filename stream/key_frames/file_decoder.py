"""Decodes a file's packets, leaving out those that the `PacketSelector` drops."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

import av
import av.error
from av.video.codeccontext import VideoCodecContext

from ..watchers import Watchers
from .prefetch import KeyFramePrefetcher
from .selector import FILE_POLICY, MAX_HOLD, PacketSelector, Selection, UnchangedKeyFrame


class DecodedFrame(NamedTuple):
    pixels: av.VideoFrame
    unchanged: bool = False


class FileDecoder:
    """Takes several decoders of one stream. `on_damage` is called for each packet that cannot be decoded."""

    def __init__(
        self,
        decoder: VideoCodecContext,
        key_frame_decoders: Sequence[VideoCodecContext],
        watchers: Watchers,
        on_damage: Callable[[], None],
    ) -> None:
        self._decoder = decoder
        self._key_frame_decoders = key_frame_decoders
        self._watchers = watchers
        self._on_damage = on_damage
        self._key_frame_pts: int | None = None
        """The timestamp of the last unchanged key frame, until the main decoder has passed it."""

    def frames(self, packets: Iterable[av.Packet], time_base: float) -> Generator[DecodedFrame, None, None]:
        with closing(KeyFramePrefetcher(self._key_frame_decoders, time_base)) as prefetcher:
            selector = PacketSelector(self._watchers, prefetcher.decode, FILE_POLICY)
            for packet in prefetcher.read_ahead(packets):
                if packet.pts is None or not time_base:  # Its time is known only by counting every frame.
                    yield from self._decode_selection(selector.release())
                    yield from self._decode(packet)
                else:
                    yield from self._decode_selection(selector.add(packet, packet.pts * time_base))

        yield from self._decode_selection(selector.release())
        yield from self._decode(None)

    def _decode_selection(self, selection: Selection) -> Iterator[DecodedFrame]:
        for item in selection:
            if isinstance(item, UnchangedKeyFrame):
                self._key_frame_pts = item.frame.pts
                yield DecodedFrame(item.frame, unchanged=True)
                continue
            if item.follows_gap:
                self._decoder.flush_buffers()
            yield from self._decode(item.packet)

    def _decode(self, packet: av.Packet | None) -> Iterator[DecodedFrame]:
        """None brings out the frames that the decoder still holds."""
        try:
            frames = self._decoder.decode(packet)
        except av.error.FFmpegError:
            # In an open group of pictures, the frames before the key frame refer to ones that were left out.
            if self._key_frame_pts is None:
                self._on_damage()
            return

        for frame in frames:
            if not self._was_given(frame):
                self._key_frame_pts = None
                yield DecodedFrame(frame)

    def _was_given(self, frame: av.VideoFrame) -> bool:
        """Whether this is the last unchanged key frame over again, or a frame just before it."""
        if self._key_frame_pts is None or frame.pts is None or not frame.time_base:
            return False
        return 0 <= (self._key_frame_pts - frame.pts) * frame.time_base <= MAX_HOLD
