"""Cameras that cost almost no CPU: they send a clip's own packets, by RTSP or by WHIP, each when it is due."""

import asyncio
import math
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from fractions import Fraction
from functools import cache
from itertools import count
from pathlib import Path

import av
import av.error
import httpx
from aiortc import MediaStreamTrack, RTCConfiguration, RTCPeerConnection, RTCRtpSender, RTCSessionDescription
from av.bitstream import BitStreamFilterContext
from boardcast.stream.sources.webrtc.ice import bind_to_addresses
from boardcast.stream.url import escape_login

from benchmarks.load.footage import KEY_INTERVAL, GameClip
from tests.support.processes import WAIT_TIMEOUT


class ClipPlayback:
    """The packets of a camera that shows the starting position until `play` is called, and then a clip in a loop."""

    def __init__(self, clip: GameClip, phase: float = 0.0) -> None:
        """Key frames come `phase` seconds after the even seconds of Unix time."""
        self.clip = clip
        self.start_time = math.inf
        """The Unix time at which the clip's first frame is due."""
        self._phase = phase

    def play(self, not_before: float) -> None:
        """Start the clip at the first key frame after that Unix time."""
        self.start_time = self._key_frame_after(not_before)

    def packets(self, bitstream_filter: str) -> Iterator[tuple[float, av.Packet]]:
        """Each packet's due Unix time and the packet, passed through FFmpeg's bitstream filter of that name.

        The clip is loaded at once, since a server drops a sender that connects and then stays silent.
        """
        return self._timed_packets(_encoded_frames(self.clip.video, bitstream_filter))

    def _timed_packets(self, frames: list[bytes]) -> Iterator[tuple[float, av.Packet]]:
        rate = self.clip.rate
        group_size = KEY_INTERVAL * rate
        first_due = self._key_frame_after(time.time())
        for number in count():
            due = first_due + number / rate
            is_playing = due > self.start_time
            index = round((due - self.start_time) * rate) if is_playing else number % group_size

            packet = av.Packet(frames[index % len(frames)])
            packet.pts = number
            packet.dts = number
            packet.time_base = Fraction(1, rate)
            packet.is_keyframe = number % group_size == 0
            yield due, packet

    def _key_frame_after(self, moment: float) -> float:
        return moment + (self._phase - moment) % KEY_INTERVAL


@cache
def _encoded_frames(video: Path, bitstream_filter: str) -> list[bytes]:
    frames = []
    with av.open(video) as container:
        stream = container.streams.video[0]
        context = BitStreamFilterContext(bitstream_filter, stream)
        for packet in container.demux(stream):
            if packet.size:
                frames += [bytes(filtered) for filtered in context.filter(packet)]
    return frames


@contextmanager
def rtsp_sender(playback: ClipPlayback, address: str) -> Iterator[None]:
    """Publish the playback to an RTSP server, on a thread."""
    packets = playback.packets("null")
    output = av.open(escape_login(address), "w", format="rtsp", options={"rtsp_transport": "tcp"})
    with av.open(playback.clip.video) as source:
        stream = output.add_stream_from_template(source.streams.video[0])
    output.start_encoding()
    stopping = threading.Event()

    def send() -> None:
        with suppress(av.error.BrokenPipeError, av.error.ConnectionResetError), closing(output):
            for due, packet in packets:
                if stopping.wait(due - time.time()):
                    return
                packet.stream = stream
                output.mux(packet)

    thread = threading.Thread(target=send, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


class _PlaybackTrack(MediaStreamTrack):
    kind = "video"

    def __init__(self, playback: ClipPlayback) -> None:
        super().__init__()
        self._packets = playback.packets("h264_mp4toannexb")

    async def recv(self) -> av.Packet:
        due, packet = next(self._packets)
        await asyncio.sleep(due - time.time())
        return packet


@contextmanager
def whip_sender(playback: ClipPlayback, url: str, key: str) -> Iterator[None]:
    """Send the playback to a server by WHIP.

    The sender cannot make a key frame on request, and ignores the receiver's estimate of the bit rate.
    """

    async def connect() -> RTCPeerConnection:
        peer = RTCPeerConnection(RTCConfiguration([]))
        codecs = [codec for codec in RTCRtpSender.getCapabilities("video").codecs if codec.name in ("H264", "rtx")]
        peer.addTransceiver(_PlaybackTrack(playback), "sendonly").setCodecPreferences(codecs)
        bind_to_addresses(peer, ["127.0.0.1"])
        await peer.setLocalDescription(await peer.createOffer())

        headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/sdp"}
        async with httpx.AsyncClient(trust_env=False, timeout=WAIT_TIMEOUT, headers=headers) as client:
            response = await client.post(f"{url}/whip/video", content=peer.localDescription.sdp)
        response.raise_for_status()
        await peer.setRemoteDescription(RTCSessionDescription(response.text, "answer"))
        return peer

    peer = asyncio.run_coroutine_threadsafe(connect(), _shared_loop()).result()
    try:
        yield
    finally:
        asyncio.run_coroutine_threadsafe(peer.close(), _shared_loop()).result()


@cache
def _shared_loop() -> asyncio.AbstractEventLoop:
    """The one event loop, on a thread, that all WHIP senders use."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop
