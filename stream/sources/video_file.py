"""Reads video files, and detects those that are truncated or damaged."""

import hashlib
import os
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, suppress
from itertools import takewhile
from pathlib import Path
from typing import Any

import av
import av.error
import av.format
from av.container import InputContainer
from av.stream import Disposition
from av.video.codeccontext import VideoCodecContext
from av.video.stream import VideoStream

from ...game.errors import BoardcastError
from ..frame import Frame
from ..key_frames.file_decoder import FileDecoder
from ..source import MAX_FILE_FPS, Footage, FrameRateLimiter
from .file_dates import creation_time, recording_date

VIDEO_SUFFIXES = {
    *(".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".wmv", ".flv", ".3gp", ".ogv"),
    *(".mpg", ".mpeg", ".ts", ".mts", ".m2ts"),
}
END_TOLERANCE = 0.5
"""Seconds by which a complete file may fall short of the duration that it declares."""
SEEK_MARGIN = 20.0
"""Seconds to seek before the wanted time. In a file with no index, decoding starts only at the next key frame."""
MAX_STREAM_GAP = 10.0
"""Seconds. In a format that can be spliced, such as MPEG-TS, a longer step may be a lost signal or a cut."""
MIN_WRAPPED_STEP = 12 * 3600.0
"""Seconds. MPEG timestamps wrap after 26.5 hours, so FFmpeg reads a restart as a step forward of nearly that."""
DECODING_THREADS = min(os.cpu_count() or 1, 16)
KEY_FRAME_DECODERS = min(os.cpu_count() or 1, 4)
"""More would only wait for the board to be read."""
FINGERPRINT_BYTES = 1 << 20
ASSUMED_FPS = 25
LENIENT_METADATA: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}
"""Without this, PyAV 18, the last for Python 3.11, fails on a tag that is not UTF-8. PyAV 19 has no such argument."""
_TS_PACKET_SIZES = (188, 192, 204)
_TEXT_CODECS = {"ansi", "bintext", "idf", "xbin"}  # FFmpeg would draw a text file as a terminal's screen.


def format_time(seconds: float) -> str:
    """Format a time in a video as minutes and seconds, such as 12:05."""
    return f"{int(seconds // 60)}:{int(seconds % 60):02}"


def is_video(path: Path) -> bool:
    """Judge by the name, as `is_picture` does."""
    return path.suffix.lower() in VIDEO_SUFFIXES and not path.name.startswith(".") and not path.is_dir()


class VideoFile(Footage):
    """A video file in any format that FFmpeg reads. Raises BoardcastError if it cannot be opened."""

    def __init__(self, path: Path) -> None:
        super().__init__(str(path))
        self.path = path
        if path.is_file() and path.stat().st_size == 0:
            raise BoardcastError(f"{path}: the file is empty")
        with self._open() as container:
            self.duration = _declared_duration(container, self._video_stream(container))
            self.created = creation_time(container.metadata)
        self.date = recording_date(path, self.created)

    def fingerprint(self) -> str:
        with self.path.open("rb") as file:
            digest = hashlib.sha256(file.read(FINGERPRINT_BYTES)).hexdigest()
        return f"{digest}:{self.path.stat().st_size}"

    def frames(self, start: float = 0.0) -> Generator[Frame, None, None]:
        with ExitStack() as stack:
            container = stack.enter_context(self._open())
            stream = self._video_stream(container)
            stream.codec_context.thread_type = "AUTO"
            stream.codec_context.thread_count = DECODING_THREADS
            key_frame_decoders = [self._open_decoder(stack) for _ in range(KEY_FRAME_DECODERS)]

            timestamps = _Timestamps(stream, _can_be_spliced(container), self.discontinuities)
            decoder = FileDecoder(stream.codec_context, key_frame_decoders, self.watchers, timestamps.mark_damage)
            demuxer = _Demuxer(container, stream)
            limiter = FrameRateLimiter(MAX_FILE_FPS)

            if start > SEEK_MARGIN and stream.time_base and stream.start_time is not None:
                offset = stream.start_time + int((start - SEEK_MARGIN) / stream.time_base)
                with suppress(av.error.FFmpegError):  # Then the file is decoded from its beginning.
                    container.seek(offset, stream=stream)

            packets = takewhile(lambda _: not self.stopped, demuxer.packets())
            decoded = stack.enter_context(closing(decoder.frames(packets, float(stream.time_base or 0))))
            for pixels, unchanged in decoded:
                if self.stopped:
                    return
                time = timestamps.time_of(pixels)
                if limiter.admits(time) and time >= start:
                    yield Frame(pixels, time, recorded=True, unchanged=unchanged)

            if self.stopped:
                return
            is_truncated = demuxer.ends_abruptly or self._is_truncated(container, stream, demuxer.demuxed_until)
            self._check_whole(timestamps, is_truncated)

    def _open_decoder(self, stack: ExitStack) -> VideoCodecContext:
        """Open the file again, since only a container makes a decoder that knows the stream's rotation."""
        decoder = self._video_stream(stack.enter_context(self._open())).codec_context
        decoder.thread_count = 1
        return decoder

    def _check_whole(self, timestamps: "_Timestamps", is_truncated: bool) -> None:
        """After the last frame, raise BoardcastError if the file was truncated or damaged."""
        if timestamps.latest is None:
            raise BoardcastError(f"{self.name}: the video is truncated or damaged: no frame could be read")
        if is_truncated:
            end = format_time(timestamps.latest)
            if self.duration and self.duration > timestamps.latest + 1:
                end += f" of {format_time(self.duration)}"
            raise BoardcastError(f"{self.name}: the video is truncated: it ends at {end}")
        if timestamps.damaged_at is not None:
            damaged_at = format_time(timestamps.damaged_at)
            raise BoardcastError(f"{self.name}: the video is damaged at {damaged_at}; the rest was read")

    def _is_truncated(self, container: InputContainer, stream: VideoStream, demuxed_until: float) -> bool:
        # MPEG-TS declares no duration, but all of its packets have one size.
        is_transport_stream = container.format.name == "mpegts"
        if is_transport_stream and container.size and all(container.size % size for size in _TS_PACKET_SIZES):
            return True
        if not self.duration:
            return False
        tolerance = max(END_TOLERANCE, 2 * _frame_interval(stream))
        return 0 < demuxed_until < self.duration - tolerance

    def _open(self) -> InputContainer:
        try:
            # Without "file:", FFmpeg would take the start of `12:30.mp4` for a protocol.
            return av.open(f"file:{self.path}", **LENIENT_METADATA)
        except OSError as error:
            raise BoardcastError(f"{self.name}: {error.strerror}") from error
        except av.error.FFmpegError as error:
            raise BoardcastError(f"{self.name}: not a video, or one so truncated that nothing can be read") from error

    def _video_stream(self, container: InputContainer) -> VideoStream:
        for stream in container.streams.video:
            is_decodable = stream.codec_context is not None and stream.codec_context.name not in _TEXT_CODECS
            if is_decodable and Disposition.attached_pic not in stream.disposition:
                return stream
        raise BoardcastError(f"{self.name}: the file holds no video")


class _Demuxer:
    """Reads a video stream's packets, and notes how the file ends."""

    def __init__(self, container: InputContainer, stream: VideoStream) -> None:
        self._container = container
        self._stream = stream
        self.demuxed_until = 0.0
        """The end of the longest stream, which is the duration that a file declares."""
        self.ends_abruptly = False

    def packets(self) -> Iterator[av.Packet]:
        time_bases = [float(stream.time_base or 0) for stream in self._container.streams]  # Fractions are slow.
        try:
            for packet in self._container.demux():
                if packet.size == 0:  # It would flush the decoder, which then takes no more.
                    continue
                self.ends_abruptly = packet.is_corrupt
                self.demuxed_until = max(self.demuxed_until, _end_timestamp(packet) * time_bases[packet.stream_index])
                if packet.stream_index == self._stream.index:
                    yield packet
        except av.error.FFmpegError:
            self.ends_abruptly = True


class _Timestamps:
    """Gives frames times that start at 0 and never decrease, even if timestamps are missing or restart midway.

    The time of each frame that follows a restart or a cut is added to `discontinuities`.
    """

    def __init__(self, stream: VideoStream, can_be_spliced: bool, discontinuities: set[float]) -> None:
        self._can_be_spliced = can_be_spliced
        self._discontinuities = discontinuities
        self._time_base = float(stream.time_base or 0)
        self._interval = _frame_interval(stream)
        self._origin = (stream.start_time or 0) * self._time_base
        self.latest: float | None = None
        self.damaged_at: float | None = None

    def mark_damage(self) -> None:
        """Note that a frame could not be decoded. That is normal before the first key frame, when `latest` is None."""
        if self.damaged_at is None:
            self.damaged_at = self.latest

    def time_of(self, frame: av.VideoFrame) -> float:
        expected = 0.0 if self.latest is None else self.latest + self._interval
        time = expected if frame.pts is None else frame.pts * self._time_base - self._origin
        step = time - expected
        if step < -1 or (self._can_be_spliced and step > MIN_WRAPPED_STEP):
            self._origin += step
            time = expected
            self._discontinuities.add(time)
        elif self._can_be_spliced and step > MAX_STREAM_GAP and self.latest is not None:
            self._discontinuities.add(time)
        self.latest = max(time, self.latest or 0.0)
        return self.latest


def _frame_interval(stream: VideoStream) -> float:
    return 1 / float(stream.average_rate or stream.guessed_rate or ASSUMED_FPS)


def _declared_duration(container: InputContainer, stream: VideoStream) -> float | None:
    if container.format.name == "avi" and stream.frames and stream.time_base:
        return float(stream.frames * stream.time_base)  # FFmpeg scales an AVI's duration down to the bytes it finds.
    if not container.duration:
        return None
    seconds = container.duration / av.time_base
    return None if _can_be_spliced(container) and seconds > MIN_WRAPPED_STEP else seconds


def _can_be_spliced(container: InputContainer) -> bool:
    return bool(container.format.flags & av.format.Flags.ts_discont.value)


def _end_timestamp(packet: av.Packet) -> int:
    """Return the timestamp at which a packet ends, or 0 if it has none."""
    timestamp = packet.dts if packet.pts is None else packet.pts
    return 0 if timestamp is None else timestamp + (packet.duration or 0)
