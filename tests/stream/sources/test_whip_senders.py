"""WHIP senders other than a browser, on loopback."""

import asyncio
import re
from fractions import Fraction

import av
import numpy as np
import pytest
from aioice import Candidate, Connection
from aiortc import MediaStreamTrack, RTCConfiguration, RTCPeerConnection, RTCRtpSender, RTCSessionDescription
from boardcast.stream.sources.webrtc.ice import bind_to_addresses
from boardcast.stream.sources.webrtc.source import WebRtcSource

from tests.support.mbedtls import WANT_READ, DtlsServer
from tests.support.phones import add_phone, cameras_of
from tests.support.processes import WAIT_TIMEOUT
from tests.support.server import running_server

LOOPBACK = ["127.0.0.1"]


def h264_offer(ice, setup):
    lines = [
        *("v=0", "o=- 0 0 IN IP4 127.0.0.1", "s=-", "t=0 0", "a=group:BUNDLE 0"),
        *("m=video 9 UDP/TLS/RTP/SAVPF 96", "c=IN IP4 127.0.0.1", "a=mid:0", "a=sendonly", "a=rtcp-mux"),
        *("a=rtpmap:96 H264/90000", "a=fmtp:96 profile-level-id=42e01f;packetization-mode=1"),
        *(f"a=ice-ufrag:{ice.local_username}", f"a=ice-pwd:{ice.local_password}"),
        *(f"a=setup:{setup}", "a=fingerprint:sha-256 " + ":".join(["00"] * 32)),
    ]
    return "".join(f"{line}\r\n" for line in lines)


@pytest.mark.parametrize("setup", ["actpass", "passive"])
def test_obs_s_mbed_tls_completes_the_handshake(setup, self_signed_pem, monkeypatch):
    monkeypatch.setattr("aioice.ice.get_host_addresses", lambda **_: LOOPBACK)
    dtls = DtlsServer(self_signed_pem.read_bytes())

    async def call():
        source = WebRtcSource("OBS")
        ice = Connection(ice_controlling=True)
        await ice.gather_candidates()
        _, answer = await source.answer(h264_offer(ice, setup), LOOPBACK)
        try:
            ice.remote_username = re.search(r"ice-ufrag:(\S+)", answer)[1]
            ice.remote_password = re.search(r"ice-pwd:(\S+)", answer)[1]
            await ice.add_remote_candidate(Candidate.from_sdp(re.search(r"a=candidate:(.*)\r", answer)[1]))
            await ice.connect()
            outcome = WANT_READ
            while outcome == WANT_READ:
                dtls.received.append(await ice.recv())
                outcome = dtls.handshake()
                while dtls.to_send:
                    await ice.send(dtls.to_send.popleft())
            return outcome
        finally:
            await source.hang_up()
            await ice.close()

    assert hex(asyncio.run(asyncio.wait_for(call(), WAIT_TIMEOUT))) == "0x0"


class KeyFrames(MediaStreamTrack):
    kind = "video"

    def __init__(self, data):
        super().__init__()
        self._data = data
        self._count = 0

    async def recv(self):
        await asyncio.sleep(0.3)
        self._count += 1
        packet = av.Packet(self._data)
        packet.pts, packet.time_base = self._count, Fraction(1, 3)
        return packet


def test_a_key_frame_of_over_512_packets_comes_whole():
    encoder = av.CodecContext.create("libx264", "w")
    encoder.width, encoder.height, encoder.pix_fmt, encoder.time_base = 960, 720, "yuv420p", Fraction(1, 3)
    encoder.options = {"preset": "ultrafast", "tune": "zerolatency", "qp": "14", "threads": "1"}
    noise = np.random.default_rng(0).integers(256, size=(720, 960, 3), dtype=np.uint8)
    (key_frame,) = encoder.encode(av.VideoFrame.from_ndarray(noise, "bgr24"))
    (expected,) = av.CodecContext.create("h264", "r").decode(key_frame)
    assert key_frame.size > 512 * 1300

    async def call():
        source = WebRtcSource("OBS")
        peer = RTCPeerConnection(RTCConfiguration([]))
        codecs = [codec for codec in RTCRtpSender.getCapabilities("video").codecs if codec.name == "H264"]
        video = peer.addTransceiver(KeyFrames(bytes(key_frame)), "sendonly")
        video.setCodecPreferences(codecs)
        bind_to_addresses(peer, LOOPBACK)
        await peer.setLocalDescription(await peer.createOffer())
        send = video.sender.transport._send_rtp

        async def send_paced(data):
            """The receiver shares this event loop, and must have its turn."""
            await send(data)
            await asyncio.sleep(0)

        video.sender.transport._send_rtp = send_paced
        _, answer = await source.answer(peer.localDescription.sdp, LOOPBACK)
        try:
            await peer.setRemoteDescription(RTCSessionDescription(answer, "answer"))
            while source.newest is None:
                await asyncio.sleep(0.05)
            return source.newest.pixels
        finally:
            await source.hang_up()
            await peer.close()

    frame = asyncio.run(asyncio.wait_for(call(), WAIT_TIMEOUT))
    assert np.array_equal(frame.to_ndarray(), expected.to_ndarray())


@pytest.mark.skipif(av.__version__.startswith("18."), reason="its FFmpeg 8.1 signs on a curve that OpenSSL refuses")
def test_ffmpeg_sends_by_whip(tmp_path, monkeypatch):
    monkeypatch.delenv("http_proxy", raising=False)
    with running_server(tmp_path, model="none") as server:
        options = {"authorization": add_phone(server, 1), "strict": "experimental"}
        with av.open(f"{server.url}/whip/video", "w", format="whip", container_options=options) as output:
            stream = output.add_stream("libx264", 10, {"tune": "zerolatency", "profile": "baseline", "g": "5"})
            stream.codec_context.width, stream.codec_context.height = 128, 96
            for number in range(1000):
                frame = av.VideoFrame.from_ndarray(np.zeros((96, 128, 3), np.uint8), "bgr24")
                frame.pts = number
                output.mux(stream.encode(frame))
                if cameras_of(server)[0]["size"]:
                    break
            assert cameras_of(server)[0]["size"] == [128, 96]
