"""Cameras that cost almost nothing: they send a clip's own packets, by RTSP or by WHIP, each when it is due."""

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
from boardcast.stream.address import escape_login
from boardcast.stream.ice import bind
from footage import KEY_INTERVAL, Clip
from rig import PATIENCE


class Playback:
    """Shows the starting position until `play`, and then the clip, over and over."""

    def __init__(self, clip: Clip, phase: float = 0.0) -> None:
        """Key frames come `phase` seconds after the even seconds of Unix time."""
        self.clip, self._phase = clip, phase
        self.begins = math.inf
        """The Unix time at which the clip's first frame is due."""

    def play(self, not_before: float) -> None:
        self.begins = self._key_frame_after(not_before)

    def packets(self, bitstream: str) -> Iterator[tuple[float, av.Packet]]:
        """Each with the Unix time at which it is due, after FFmpeg's bitstream filter of that name."""
        frames, rate = _frames(self.clip.video, bitstream), self.clip.rate
        zero, group = self._key_frame_after(time.time()), KEY_INTERVAL * rate
        for number in count():
            due = zero + number / rate
            index = round((due - self.begins) * rate) if due > self.begins else number % group
            packet = av.Packet(frames[index % len(frames)])
            packet.pts, packet.dts, packet.time_base = number, number, Fraction(1, rate)
            packet.is_keyframe = number % group == 0
            yield due, packet

    def _key_frame_after(self, moment: float) -> float:
        return moment + (self._phase - moment) % KEY_INTERVAL


@cache
def _frames(video: Path, bitstream: str) -> list[bytes]:
    with av.open(video) as container:
        stream = container.streams.video[0]
        rewriter = BitStreamFilterContext(bitstream, stream)
        return [bytes(out) for packet in container.demux(stream) if packet.size for out in rewriter.filter(packet)]


@contextmanager
def rtsp_sender(playback: Playback, address: str) -> Iterator[None]:
    output = av.open(escape_login(address), "w", format="rtsp", options={"rtsp_transport": "tcp"})
    with av.open(playback.clip.video) as source:
        stream = output.add_stream_from_template(source.streams.video[0])
    output.start_encoding()
    stopping = threading.Event()

    def send() -> None:
        with suppress(av.error.BrokenPipeError, av.error.ConnectionResetError), closing(output):
            for due, packet in playback.packets("null"):
                if stopping.wait(due - time.time()):
                    return
                packet.stream = stream
                output.mux(packet)

    (thread := threading.Thread(target=send, daemon=True)).start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


class _Track(MediaStreamTrack):
    kind = "video"

    def __init__(self, playback: Playback) -> None:
        super().__init__()
        self._packets = playback.packets("h264_mp4toannexb")

    async def recv(self) -> av.Packet:
        due, packet = next(self._packets)
        await asyncio.sleep(due - time.time())
        return packet


@contextmanager
def whip_sender(playback: Playback, url: str, key: str) -> Iterator[None]:
    """It cannot make a key frame on request, and pays no heed to the receiver's estimate of the bit rate."""

    async def call() -> RTCPeerConnection:
        peer = RTCPeerConnection(RTCConfiguration([]))
        codecs = [codec for codec in RTCRtpSender.getCapabilities("video").codecs if codec.name in ("H264", "rtx")]
        peer.addTransceiver(_Track(playback), "sendonly").setCodecPreferences(codecs)
        bind(peer, ["127.0.0.1"])
        await peer.setLocalDescription(await peer.createOffer())
        headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/sdp"}
        async with httpx.AsyncClient(trust_env=False, timeout=PATIENCE, headers=headers) as client:
            reply = await client.post(f"{url}/whip/video", content=peer.localDescription.sdp)
        await peer.setRemoteDescription(RTCSessionDescription(reply.raise_for_status().text, "answer"))
        return peer

    peer = asyncio.run_coroutine_threadsafe(call(), _senders_loop()).result()
    try:
        yield
    finally:
        asyncio.run_coroutine_threadsafe(peer.close(), _senders_loop()).result()


@cache
def _senders_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop
