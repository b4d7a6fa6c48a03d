"""Network cameras: decodes an RTSP, RTMP, MJPEG or HLS stream with FFmpeg. `protocols.py` opens the stream."""

import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import partial
from typing import cast

import av
import av.error
from av.stream import Discard
from av.video.codeccontext import VideoCodecContext

from ...game.errors import BoardcastError
from ..clock import capture_time
from ..connection import PICTURE_TIMEOUT, STREAM_ENDED, CameraConnection, CameraPicture
from ..key_frames.selector import LIVE_POLICY, PacketSelector, SelectedPacket, UnchangedKeyFrame, decode_key_frame
from ..watchers import Watchers
from .hls import HlsPlayer
from .packet_reader import PacketReader
from .protocols import explain_error, open_stream

NO_PICTURE = "it sends no picture that can be decoded"


class NetworkStream:
    """A network camera's stream, which can be connected to any number of times."""

    def __init__(self, address: str, protocol: str) -> None:
        self._address = address
        self._protocol = protocol
        self._hls = HlsPlayer()

    def connection(self, watchers: Watchers) -> CameraConnection:
        """Connect, and yield the stream's pictures until the connection ends."""
        try:
            yield from self._pictures(watchers)
            cause = STREAM_ENDED
        except av.error.FFmpegError as error:
            cause = explain_error(error, self._protocol)
        # Raised outside the handler, so that it does not carry PyAV's error, which quotes the password.
        raise BoardcastError(cause)

    def _pictures(self, watchers: Watchers) -> CameraConnection:
        with open_stream(self._address, self._protocol) as container:
            if not container.streams.video:
                raise BoardcastError("it sends no video")
            stream = container.streams.best("video") or container.streams.video[0]
            decoder = stream.codec_context
            if not isinstance(decoder, VideoCodecContext):
                raise BoardcastError(NO_PICTURE)
            decoder.thread_count = 1  # More would delay pictures, and each camera has a thread already.

            for other in container.streams:
                if other is not stream:
                    other.discard = Discard.all  # Otherwise HLS would fetch the video in every size.

            with closing(PacketReader(container.demux(stream))) as reader:
                packets = self._hls.packets(reader) if container.format.name == "hls" else _newest_packets(reader)
                selector = PacketSelector(watchers, partial(decode_key_frame, _copy_of(decoder)), LIVE_POLICY)
                yield from _undamaged_pictures(decoder, _selected(selector, packets))


def _newest_packets(reader: PacketReader) -> Iterator[av.Packet | None]:
    """Yield packets, skipping ahead to the newest key frame that is waiting. None stands for the skipped packets."""
    while waiting := reader.take():
        key_frames = [index for index, packet in enumerate(waiting) if packet.is_keyframe]
        start = max(key_frames, default=0)
        if start > 0:
            yield None
        yield from waiting[start:]


def _selected(
    selector: PacketSelector, packets: Iterable[av.Packet | None]
) -> Iterator[SelectedPacket | UnchangedKeyFrame]:
    follows_gap = False
    try:
        for packet in packets:
            if packet is not None:
                yield from selector.add(packet, capture_time(), follows_gap=follows_gap)
            follows_gap = packet is None
    except av.error.FFmpegError:
        yield from selector.release()  # They may show the last move before the connection broke.
        raise
    yield from selector.release()


def _undamaged_pictures(
    decoder: VideoCodecContext, selection: Iterable[SelectedPacket | UnchangedKeyFrame]
) -> CameraConnection:
    """Decode the packets. After a gap or damage, skip to the next key frame, since pictures are smeared until then."""
    deadline = time.monotonic() + PICTURE_TIMEOUT
    needs_key_frame = False
    for item in selection:
        if time.monotonic() > deadline:
            raise BoardcastError(NO_PICTURE)
        if isinstance(item, UnchangedKeyFrame):
            yield CameraPicture(lambda frame=item.frame: frame, unchanged=True)
            deadline = time.monotonic() + PICTURE_TIMEOUT
            continue

        packet = item.packet
        needs_key_frame |= item.follows_gap
        if needs_key_frame and not packet.is_keyframe:
            continue

        if needs_key_frame:
            decoder.flush_buffers()
        try:
            frames = decoder.decode(packet)
            needs_key_frame = packet.is_corrupt or any(frame.is_corrupt for frame in frames)
        except av.error.FFmpegError:
            needs_key_frame = True
            continue

        if frames and not needs_key_frame:
            for frame in frames:
                yield CameraPicture(lambda frame=frame: frame, item.time if item.was_held else None)
            deadline = time.monotonic() + PICTURE_TIMEOUT


def _copy_of(decoder: VideoCodecContext) -> VideoCodecContext:
    copy = cast(VideoCodecContext, av.CodecContext.create(decoder.codec))
    copy.extradata = decoder.extradata
    copy.thread_count = 1
    return copy
