"""An RTSP camera on loopback, with the oddities that real ones have."""

import base64
import hashlib
import itertools
import re
import socket
import socketserver
import ssl
import struct
import threading
import time
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from urllib.request import parse_http_list, parse_keqv_list

import av
import cv2
import numpy as np
from boardcast.stream.sources.network import NetworkStream
from boardcast.stream.sources.protocols import protocol_of
from boardcast.stream.watchers import Watchers

START_CODE = b"\x00\x00\x00\x01"
FRAMES = 20
KEY_INTERVAL = 5
PAYLOAD_BYTES = 300
ENCODERS = {"h264": "libx264", "hevc": "libx265"}


@dataclass(frozen=True)
class EncodedVideo:
    codec: str
    packets: list
    """For each picture in decoding order, its number and its NAL units."""
    pictures: list
    """The pixels that an undamaged stream decodes to, in order."""

    def is_parameter_set(self, unit):
        return unit[0] & 31 in (7, 8) if self.codec == "h264" else unit[0] >> 1 in (32, 33, 34)

    def number_of(self, frame):
        """The number of a decoded frame, or None if it is damaged."""
        pixels = frame.to_ndarray().tobytes()
        return self.pictures.index(pixels) if pixels in self.pictures else None


@cache
def film(codec="h264", b_frames=0):
    """Encode a texture that slides and flickers, so that any loss shows in the following pictures."""
    encoder = av.CodecContext.create(ENCODERS[codec], "w")
    encoder.width = 128
    encoder.height = 96
    encoder.pix_fmt = "yuv420p"
    encoder.time_base = Fraction(1, 10)
    shared = f"keyint={KEY_INTERVAL}:scenecut=0:bframes={b_frames}:b-adapt=0:open-gop=0"
    quiet = f"{shared}:log-level=none:pools=none:info=0"
    encoder.options = {"x264-params": shared} if codec == "h264" else {"x265-params": quiet}
    rng = np.random.default_rng(0)
    texture = cv2.resize(rng.integers(200, size=(24, 64, 3), dtype=np.uint8), (256, 96))
    coded = []
    for number in range(FRAMES):
        flicker = cv2.resize(rng.integers(50, size=(24, 32, 3), dtype=np.uint8), (128, 96))
        frame = av.VideoFrame.from_ndarray(texture[:, 3 * number : 3 * number + 128] + flicker, "bgr24")
        frame.pts = number
        coded += encoder.encode(frame)
    coded += encoder.encode()
    decoder = av.CodecContext.create(codec, "r")
    pictures = [frame.to_ndarray().tobytes() for packet in [*coded, None] for frame in decoder.decode(packet)]
    packets = [(packet.pts, re.split(b"\x00?\x00\x00\x01", bytes(packet))[1:]) for packet in coded]
    return EncodedVideo(codec, packets, pictures)


def payloads(codec, unit):
    """The RTP payloads of a NAL unit: whole, or in fragments (RFC 6184, RFC 7798)."""
    if len(unit) <= PAYLOAD_BYTES:
        return [unit]
    if codec == "h264":
        head = bytes([unit[0] & 0xE0 | 28])
        kind = unit[0] & 31
        body = unit[1:]
    else:
        head = b"\x62\x01"
        kind = unit[0] >> 1
        body = unit[2:]
    starts = range(0, len(body), PAYLOAD_BYTES - 3)
    flags = [(start == 0) << 7 | (start == starts[-1]) << 6 | kind for start in starts]
    return [head + bytes([flag]) + body[at : at + starts.step] for flag, at in zip(flags, starts, strict=True)]


@dataclass
class MockCamera:
    film: EncodedVideo = field(default_factory=film)
    interval: float = 0.02
    parameter_sets: str = "both"
    """Or only in the "sdp" or the "stream"; or "damaged" in the SDP; or "joined" to the key frame in one unit."""
    marks: str = "pictures"
    """Or "nothing"; or "units", which includes the parameter sets."""
    foreign_packets: str = ""
    """Packets of another type, which "use up" a sequence number or "repeat" the next."""
    lost: tuple = ()
    """A picture's number, and which of its packets never arrives."""
    transport: str = "tcp"
    """Or only "udp"; or "unnamed", which leaves "TCP" out of its reply."""
    login: tuple = ()
    challenge: str = "digest"
    """Or "digest with qop", or "basic"."""
    options_status: int = 200
    describe_delay: float = 0.0
    sends_requests: bool = False
    title: bytes = b"Camera"
    session_timeout: int = 60
    tls: ssl.SSLContext | None = None
    port: int = 0
    wrong_logins: int = 0
    pictures_sent: int = 0
    methods: list = field(default_factory=list)

    def address(self, login=""):
        return f"{'rtsps' if self.tls else 'rtsp'}://{login}127.0.0.1:{self.port}/live"

    def sdp(self):
        sets = [base64.b64encode(unit).decode() for unit in self.film.packets[0][1] if self.film.is_parameter_set(unit)]
        if self.parameter_sets == "damaged":
            sets = [text[:5] for text in sets]
        if self.film.codec == "h264":
            name = "H264"
            parameters = f"packetization-mode=1;sprop-parameter-sets={','.join(sets)}"
        else:
            name = "H265"
            parameters = "sprop-vps={};sprop-sps={};sprop-pps={}".format(*sets)
        lines = ["c=IN IP4 127.0.0.1", "t=0 0", "m=video 0 RTP/AVP 96", f"a=rtpmap:96 {name}/90000", "a=control:video"]
        if self.parameter_sets not in ("stream", "joined"):
            lines.append(f"a=fmtp:96 {parameters}")
        return b"v=0\r\no=- 0 0 IN IP4 127.0.0.1\r\ns=" + self.title + "\r\n".join(["", *lines, ""]).encode()

    def rtp_pictures(self):
        """Yield each picture's RTP packets, for ever. The sequence numbers soon wrap."""
        sequence = 65500
        for repeat in itertools.count():
            for number, units in self.film.packets:
                timestamp = 9000 * (repeat * FRAMES + number)
                packets = []
                for index, (payload, is_marked) in enumerate(self._payloads(units)):
                    if self.foreign_packets and index == 1:
                        packets.append(struct.pack("!BBHII", 0x80, 50, sequence % 65536, timestamp, 7) + b"events")
                        if self.foreign_packets == "use up":
                            sequence += 1
                    header = struct.pack("!BBHII", 0x80, is_marked << 7 | 96, sequence % 65536, timestamp, 7)
                    sequence += 1
                    if (number, index) != self.lost:
                        packets.append(header + payload)
                yield packets

    def _payloads(self, units):
        if self.parameter_sets == "sdp":
            units = [unit for unit in units if not self.film.is_parameter_set(unit)]
        if self.parameter_sets == "joined":
            units = [START_CODE.join(units)]
        for unit in units:
            parts = payloads(self.film.codec, unit)
            is_marked = self.marks == "units" or (self.marks == "pictures" and unit is units[-1])
            for part in parts:
                yield part, is_marked and part is parts[-1]


class RtspHandler(socketserver.StreamRequestHandler):
    def setup(self):
        self.camera = self.server.camera
        if self.camera.tls:
            self.request = self.camera.tls.wrap_socket(self.request, server_side=True)
        super().setup()
        self.udp_port = None
        self.nonce_count = 0
        self.ended = threading.Event()

    def handle(self):
        with suppress(OSError):
            while first := self.rfile.read(1):
                if first == b"$":
                    self.rfile.read(int.from_bytes(self.rfile.read(3)[1:]))
                    continue
                method, url, _ = (first + self.rfile.readline()).decode().split(" ", 2)
                lines = iter(lambda: self.rfile.readline().decode().strip(), "")
                headers = dict(line.split(": ", 1) for line in lines)
                self.camera.methods.append(method)
                if not method.startswith("RTSP/"):
                    self.answer(method, url, headers)
        self.ended.set()

    def answer(self, method, url, headers):
        def reply(status, *lines, body=b""):
            head = [f"RTSP/1.0 {status} Status", f"CSeq: {headers['CSeq']}", f"Content-Length: {len(body)}", *lines]
            self.request.sendall("\r\n".join([*head, "", ""]).encode() + body)

        camera = self.camera
        session = f"Session: 1;timeout={camera.session_timeout}"
        if method == "OPTIONS":
            reply(camera.options_status, "Public: OPTIONS, DESCRIBE, SETUP, PLAY, TEARDOWN")
        elif camera.login and not self.is_logged_in(method, headers.get("Authorization")):
            camera.wrong_logins += "Authorization" in headers
            digest = 'Digest realm="cam", nonce="abc"' + (', qop="auth"' if "qop" in camera.challenge else "")
            reply(401, "WWW-Authenticate: " + ('Basic realm="cam"' if camera.challenge == "basic" else digest))
        elif method == "DESCRIBE":
            time.sleep(camera.describe_delay)
            reply(200, "Content-Type: application/sdp", f"Content-Base: {url}/", body=camera.sdp())
        elif method == "SETUP" and "TCP" not in headers["Transport"]:
            self.udp_port = int(re.search(r"client_port=(\d+)", headers["Transport"])[1])
            reply(200, session, f"Transport: {headers['Transport']}")
        elif method == "SETUP" and camera.transport == "udp":
            reply(461)
        elif method == "SETUP":
            profile = "RTP/AVP/TCP" if camera.transport == "tcp" else "RTP/AVP"
            reply(200, session, f"Transport: {profile};unicast;interleaved=0-1")
        else:
            reply(200, session)
            if method == "PLAY":
                threading.Thread(target=self.play, daemon=True).start()

    def is_logged_in(self, method, authorization):
        def md5(*parts):
            return hashlib.md5(":".join(parts).encode()).hexdigest()

        user, password = self.camera.login
        if self.camera.challenge == "basic" or authorization is None:
            return authorization == "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()
        given = parse_keqv_list(parse_http_list(authorization.removeprefix("Digest ")))
        self.nonce_count += 1  # RFC 7616 has it begin at 1 for each nonce.
        salt = [f"{self.nonce_count:08x}", given["cnonce"], "auth"] if "qop" in self.camera.challenge else []
        return given["response"] == md5(md5(user, "cam", password), "abc", *salt, md5(method, given["uri"]))

    def play(self):
        with socket.socket(type=socket.SOCK_DGRAM) as udp, suppress(OSError):
            udp.bind(("127.0.0.1", 0))
            for packets in self.camera.rtp_pictures():
                if self.ended.wait(self.camera.interval):
                    return
                if self.udp_port:
                    for packet in packets:
                        udp.sendto(packet, ("127.0.0.1", self.udp_port))
                else:
                    self.request.sendall(b"".join(b"$\x00" + len(packet).to_bytes(2) + packet for packet in packets))
                if self.camera.sends_requests:
                    self.request.sendall(b"OPTIONS * RTSP/1.0\r\nCSeq: 1\r\n\r\n")
                self.camera.pictures_sent += 1


@contextmanager
def rtsp_camera(**oddities):
    camera = MockCamera(**oddities)
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), RtspHandler) as server:
        server.camera = camera
        server.daemon_threads = True
        camera.port = server.server_address[1]
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield camera
        finally:
            server.shutdown()


def frames_from(address, count):
    """The first so many pictures of one connection."""
    with closing(feed_of(address)) as connection:
        return [picture.fetch() for picture in itertools.islice(connection, count)]


def feed_of(address):
    return NetworkStream(address, protocol_of(address)).connection(Watchers())
