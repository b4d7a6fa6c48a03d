"""The usual RTSP session: one video track of H.264 or H.265, interleaved in the TCP connection (RFC 2326).

FFmpeg holds each picture until the next begins, and PyAV's timeout takes the GIL for each of its reads of the socket.
"""

import base64
import hashlib
import re
import secrets
import socket
import time
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote, urlsplit
from urllib.request import parse_http_list, parse_keqv_list

from .address import escape_login
from .rtp import START_CODE, Unusual

PORT = 554
READ_BYTES = 1 << 19
"""Some seconds of video, so that a backlog is seen whole."""
MAX_MESSAGE_BYTES = 1 << 16
KEEP_ALIVE = 25.0
"""Seconds between signs of life, unless the camera asks for more. Its session lasts a minute by default."""
CODECS = {"H264": "h264", "H265": "hevc"}
_DIGESTS = {"MD5": "md5", "SHA-256": "sha256"}


class NoStream(Exception):
    """The camera has nothing at that path."""


class Reply(NamedTuple):
    status: int
    head: str
    body: str

    def headers(self, name: str) -> list[str]:
        return [value.strip() for value in re.findall(rf"^{name}:(.*)$", self.head, re.IGNORECASE | re.MULTILINE)]


class Track(NamedTuple):
    codec: str
    payload_type: int
    parameter_sets: bytes
    control: str


def video_track(sdp: str) -> Track:
    """Raises Unusual."""
    media = re.search(r"^m=video \S+ \S+ (\d{1,3})\b(.*?)(?=^m=|\Z)", sdp, re.MULTILINE | re.DOTALL)
    name = media and re.search(rf"^a=rtpmap:{media[1]} +(\w+)/", media[2], re.MULTILINE)
    if not (media and name and name[1].upper() in CODECS) or re.search(r"sprop-max-don-diff=0*[1-9]", media[2]):
        raise Unusual("its video is of another kind")
    listed = ",".join(re.findall(r"sprop-(?:parameter-sets|[vsp]ps)=([^;\s]*)", media[2]))
    try:
        sets = b"".join(START_CODE + base64.b64decode(f"{one}==") for one in listed.split(",") if one)
    except ValueError:
        raise Unusual("its parameter sets are damaged") from None
    control = re.search(r"^a=control: *(\S+)", media[2], re.MULTILINE)
    return Track(CODECS[name[1].upper()], int(media[1]), sets, control[1] if control else "*")


def authorization(challenges: list[str], login: tuple[str, str], method: str, url: str, count: int) -> str:
    """By digest if the camera offers it (RFC 7616). `count` numbers the requests. Raises Unusual."""
    user, password = login
    for scheme, _, listed in (challenge.partition(" ") for challenge in challenges):
        asked = parse_keqv_list([item for item in parse_http_list(listed) if item.partition("=")[2]])
        if scheme.lower() != "digest" or not (algorithm := _DIGESTS.get(asked.get("algorithm", "MD5").upper())):
            continue

        def digest(*parts: str, algorithm: str = algorithm) -> str:
            return hashlib.new(algorithm, ":".join(parts).encode()).hexdigest()

        realm, nonce = asked.get("realm", ""), asked.get("nonce", "")
        salt = {"nc": f"{count:08x}", "cnonce": secrets.token_hex(8), "qop": "auth"} if "qop" in asked else {}
        response = digest(digest(user, realm, password), nonce, *salt.values(), digest(method, url))
        fields = {"username": user, "realm": realm, "nonce": nonce, "uri": url, "response": response} | salt
        fields |= {name: asked[name] for name in ("opaque", "algorithm") if name in asked}
        bare = ("nc", "qop", "algorithm")
        return "Digest " + ", ".join(f"{k}={v}" if k in bare else f'{k}="{v}"' for k, v in fields.items())
    if {challenge.partition(" ")[0].lower() for challenge in challenges} == {"basic"}:
        return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()
    raise Unusual("it asks for another kind of login")


class Connection:
    """Its calls raise OSError, EOFError, NoStream or Unusual, and wait `timeout` seconds at most for an answer."""

    def __init__(self, address: str, timeout: float) -> None:
        parts = urlsplit(escape_login(address), allow_fragments=False)
        self._url = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        self._login = unquote(parts.username or ""), unquote(parts.password or "")
        if parts.scheme != "rtsp" or not re.fullmatch(r"[!-~]+", self._url) or not self._login[0].isprintable():
            raise Unusual("its address is not plain")
        self._socket = socket.create_connection((parts.hostname, parts.port or PORT), timeout)
        self._timeout, self._scratch, self._unread = timeout, memoryview(bytearray(READ_BYTES)), b""
        self._packets: list[bytes] = []
        self._challenges: list[str] = []
        self._session, self._channel, self._requests = "", 0, 0
        self._sign_of_life, self._interval, self._last_sent = "OPTIONS", KEEP_ALIVE, 0.0

    def play(self) -> Track:
        if "GET_PARAMETER" in "".join(self._ask("OPTIONS", self._url).headers("Public")):
            self._sign_of_life = "GET_PARAMETER"
        described = self._ask("DESCRIBE", self._url, "Accept: application/sdp")
        track = video_track(described.body)
        self._url = next(iter(described.headers("Content-Base")), self._url)
        url = self._url if track.control == "*" else f"{self._url.removesuffix('/')}/{track.control}"
        url = track.control if "://" in track.control else url
        set_up = self._ask("SETUP", url, "Transport: RTP/AVP/TCP;unicast;interleaved=0-1")
        channel = re.search(r"interleaved=(\d{1,3})", "".join(set_up.headers("Transport")))
        session = re.match(r"([^;\s]+)(?:; *timeout=([1-9]\d{0,5}))?", "".join(set_up.headers("Session")))
        if not (channel and session):
            raise Unusual("it does not interleave its video")
        self._channel, self._session = int(channel[1]), session[1]
        self._interval = min(KEEP_ALIVE, int(session[2] or 60) / 2)
        self._ask("PLAY", self._url, "Range: npt=0.000-")
        return track

    def receive(self) -> list[bytes]:
        """All the video's packets that have come. There may be none, if something else came."""
        if time.monotonic() > self._last_sent + self._interval:
            self._send(self._sign_of_life, self._url)
        for reply in [] if self._packets else self._read():
            self._challenges = reply.headers("WWW-Authenticate") or self._challenges  # A nonce may grow stale.
        packets, self._packets = self._packets, []
        return packets

    def close(self) -> None:
        with self._socket, suppress(OSError, Unusual):
            if self._session:
                self._send("TEARDOWN", self._url)

    def _ask(self, method: str, url: str, *headers: str) -> Reply:
        reply = self._exchange(method, url, headers)
        if reply.status == 401 and any(self._login):
            self._challenges = reply.headers("WWW-Authenticate")
            reply = self._exchange(method, url, headers)
        if reply.status == 404 and method == "DESCRIBE":
            raise NoStream
        if reply.status != 200:
            raise Unusual(f"it answers {method} with {reply.status}")
        return reply

    def _exchange(self, method: str, url: str, headers: tuple[str, ...]) -> Reply:
        self._send(method, url, *headers)
        while not (replies := self._read()):
            if time.monotonic() > self._last_sent + self._timeout:
                raise TimeoutError
            self._packets.clear()
        return replies[0]

    def _send(self, method: str, url: str, *headers: str) -> None:
        self._requests, self._last_sent = self._requests + 1, time.monotonic()
        lines = [f"{method} {url} RTSP/1.0", f"CSeq: {self._requests}", "User-Agent: Boardcast", *headers]
        if self._session:
            lines.append(f"Session: {self._session}")
        if self._challenges:
            lines.append(f"Authorization: {authorization(self._challenges, self._login, method, url, self._requests)}")
        self._socket.sendall("\r\n".join([*lines, "", ""]).encode())

    def _read(self) -> list[Reply]:
        """One read of the socket. Packets are put by."""
        if not (size := self._socket.recv_into(self._scratch)):
            raise EOFError
        data, at, replies = self._unread + self._scratch[:size], 0, list[Reply]()
        while len(data) >= at + 4:
            if data[at] == ord("$"):
                if (end := at + 4 + (data[at + 2] << 8 | data[at + 3])) > len(data):
                    break
                if data[at + 1] == self._channel:
                    self._packets.append(data[at + 4 : end])
            elif found := _reply(data[at : at + MAX_MESSAGE_BYTES]):
                end = at + found[1]
                replies.append(found[0])
            else:
                break
            at = end
        self._unread = data[at:]
        return replies


def _reply(data: bytes) -> tuple[Reply, int] | None:
    """The reply with which the data begins, and its length. None if it is not all there yet."""
    head, blank, rest = data.partition(b"\r\n\r\n")
    length = re.search(rb"^content-length: *(\d{1,9})", head, re.IGNORECASE | re.MULTILINE)
    size = int(length[1]) if length else 0
    if (status := re.match(rb"RTSP/1\.0 +(\d{3})", head)) and blank and len(rest) >= size:
        texts = (part.decode(errors="replace") for part in (head, rest[:size]))
        return Reply(int(status[1]), *texts), len(head + blank) + size
    if (blank and not status) or not data.startswith(b"RTSP") or len(data) >= MAX_MESSAGE_BYTES:
        raise Unusual("it sends what is neither a reply nor a packet")
    return None
