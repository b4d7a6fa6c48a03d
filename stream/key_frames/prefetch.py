"""Decodes a file's next key frames on other cores, while this one is being looked at."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue

import av
from av.video.codeccontext import VideoCodecContext

from .selector import FILE_POLICY, MAX_HOLD, decode_key_frame

MAX_BYTES_AHEAD = 32_000_000

_Result = Future[av.VideoFrame | None]


class KeyFramePrefetcher:
    """Pass the packets through `read_ahead`, and ask `decode` for key frames among them. Close it at the end.

    It changes only how soon a key frame is ready, so a file gives the same frames under any load.
    """

    def __init__(self, decoders: Sequence[VideoCodecContext], time_base: float) -> None:
        self._time_base = time_base
        self._depth = len(decoders)
        self._idle_decoders = SimpleQueue[VideoCodecContext]()
        for decoder in decoders:
            self._idle_decoders.put(decoder)
        self._pool = ThreadPoolExecutor(len(decoders), "key frames")
        self._ahead: deque[av.Packet] = deque()
        self._started: deque[tuple[av.Packet, _Result]] = deque()

    def read_ahead(self, packets: Iterable[av.Packet]) -> Iterator[av.Packet]:
        bytes_ahead = 0
        for packet in packets:
            self._ahead.append(packet)
            bytes_ahead += packet.size
            while self._ahead and (bytes_ahead > MAX_BYTES_AHEAD or self._is_far_enough_ahead()):
                bytes_ahead -= self._ahead[0].size
                yield self._ahead.popleft()
        while self._ahead:
            yield self._ahead.popleft()

    def decode(self, packet: av.Packet) -> av.VideoFrame | None:
        """Return `decode_key_frame`'s result for the latest packet, and start on the key frames that follow it."""
        was_expected = bool(self._started) and self._started[0][0] is packet
        if not was_expected:
            self._cancel()
            self._start(packet)

        # In a busy game most of this work would be wasted, so it grows only while the key frames are being used.
        _, result = self._started.popleft()
        count = len(self._started)
        for upcoming in self._key_frames_after(packet)[count : count + (2 if was_expected else 1)]:
            self._start(upcoming)
        return result.result()

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def _is_far_enough_ahead(self) -> bool:
        first = self._ahead[0].pts
        last = self._ahead[-1].pts
        return first is None or last is None or abs(last - first) * self._time_base > self._depth * MAX_HOLD

    def _key_frames_after(self, packet: av.Packet) -> list[av.Packet]:
        """The packets that the selector will ask for if nothing changes, at most one for each decoder."""
        chosen = [packet]
        for upcoming in self._ahead:
            if not upcoming.is_keyframe:
                continue
            seconds = ((upcoming.pts or 0) - (chosen[-1].pts or 0)) * self._time_base
            if seconds >= FILE_POLICY.min_interval:
                chosen.append(upcoming)
        return chosen[1 : self._depth + 1]

    def _start(self, packet: av.Packet) -> None:
        self._started.append((packet, self._pool.submit(self._decode, packet)))

    def _cancel(self) -> None:
        for _, result in self._started:
            result.cancel()
        self._started.clear()

    def _decode(self, packet: av.Packet) -> av.VideoFrame | None:
        decoder = self._idle_decoders.get()
        try:
            return decode_key_frame(decoder, packet)
        finally:
            self._idle_decoders.put(decoder)
