"""Cameras that connect to Boardcast by WebRTC (WHIP): a phone's browser, or OBS."""

import asyncio
import re
import secrets
import time
from collections.abc import Sequence
from typing import Any, cast

from aiortc import RTCCertificate, RTCConfiguration, RTCIceServer, RTCPeerConnection, RTCSessionDescription
from aiortc.rtcdtlstransport import SRTPProtectionProfile
from aiortc.sdp import SessionDescription
from OpenSSL import SSL

from ....game.errors import BoardcastError
from ...latest_frame import LiveSource
from .decoder import WebRtcDecoder
from .ice import bind_to_addresses, enable_burst_reads

TAKEOVER_TIMEOUT = 2.0
"""Seconds without a picture after which a new session may replace the present one."""
SESSION_TIMEOUT = 20.0
"""Seconds without a picture after which a session is closed."""
MAX_FAILURES = 100
"""Undecodable frames in a row, before the user is told."""
NOT_CONNECTED = "no phone has connected"
DISCONNECTED = "the phone has disconnected"
NO_VIDEO = "the phone connected, but no video came: a firewall may be blocking UDP"
UNDECODABLE = "its video cannot be decoded, or is larger than 4K"

_H264_PROFILE = re.compile(r"^(?P<head>a=fmtp:(?P<payload>\d+) .*profile-level-id=)(?P<profile>\w+)", re.MULTILINE)
_H264_BASELINE = "42e01f"
_DTLS_1_2 = 0xFEFD


class WebRtcSource(LiveSource):
    """A camera that is fed by one WebRTC sender at a time. Call all of its coroutines on one event loop."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.outage = NOT_CONNECTED
        self._session: WebRtcSession | None = None
        self._lock = asyncio.Lock()

    @property
    def sender(self) -> str | None:
        """The name of the session from which pictures are coming, if any."""
        session = self._session
        if session is None or session.decoder is None or session.decoder.pictures == 0:
            return None
        frame_age = self.frame_age
        if frame_age is not None and frame_age >= TAKEOVER_TIMEOUT:
            return None
        return session.name

    async def answer(self, sdp: str, addresses: Sequence[str], stun: str = "") -> tuple[str, str]:
        """Accept an SDP offer in place of any present session. Returns the new session's name and the SDP answer.

        Raises BoardcastError if the offer is unusable.
        """
        async with self._lock:
            session = WebRtcSession(stun)
            try:
                answer = await session.answer(sdp, addresses, self)
                if self.stopped:
                    raise BoardcastError("this camera has been removed")
            except BaseException:
                await session.peer.close()
                raise

            previous = self._session
            self._session = session
            if previous is not None:
                await previous.peer.close()
            return session.name, answer

    async def hang_up(self, name: str | None = None, cause: str = DISCONNECTED) -> bool:
        """End the session of this name, or with no name, any session. Returns whether there was one."""
        session = self._session
        if session is None or name not in (None, session.name):
            return False

        self._session = None
        await session.peer.close()
        if self._session is None:  # A new session may have started meanwhile.
            self.outage = cause
        return True

    async def check(self) -> None:
        """Close the session if it has ended or stopped sending pictures. Call this at intervals."""
        session = self._session
        if session is None or session.decoder is None:
            return

        decoder = session.decoder
        if decoder.failures > MAX_FAILURES:
            self.outage = UNDECODABLE

        silent_for = self.frame_age if decoder.pictures else time.monotonic() - session.started_at
        has_timed_out = silent_for is not None and silent_for > SESSION_TIMEOUT
        if decoder.ended or session.peer.connectionState in ("failed", "closed") or has_timed_out:
            await self.hang_up(session.name, _cause_of_end(decoder))


class WebRtcSession:
    """One sender's peer connection."""

    def __init__(self, stun: str) -> None:
        self.name = secrets.token_urlsafe(12)
        self.started_at = time.monotonic()
        # Without an explicit list, aiortc would use Google's STUN server.
        ice_servers = [RTCIceServer(stun)] if stun else []
        self.peer = RTCPeerConnection(RTCConfiguration(ice_servers))
        cast(Any, self.peer)._RTCPeerConnection__certificates = [_Dtls12Certificate.generateCertificate()]
        self.decoder: WebRtcDecoder | None = None

    async def answer(self, sdp: str, addresses: Sequence[str], source: LiveSource) -> str:
        """Return the SDP answer, and start sending pictures to `source`. Raises BoardcastError for a bad offer."""
        try:
            await self._negotiate(sdp, addresses, source)
        except BoardcastError:
            raise
        except Exception as error:  # aiortc's parser raises whatever a damaged line happens to cause.
            raise BoardcastError("the offer is not SDP that WebRTC can use") from error
        return _with_offered_profiles(self.peer.localDescription.sdp, offer=sdp)

    async def _negotiate(self, sdp: str, addresses: Sequence[str], source: LiveSource) -> None:
        kinds = sorted(media.kind for media in SessionDescription.parse(sdp).media)
        if kinds not in (["video"], ["audio", "video"]):
            raise BoardcastError("an offer must be SDP with one video track, and at most one audio track")

        # aiortc agrees only to H.264's baseline profile, but FFmpeg decodes them all.
        baseline_sdp = _H264_PROFILE.sub(rf"\g<head>{_H264_BASELINE}", sdp)
        await self.peer.setRemoteDescription(RTCSessionDescription(baseline_sdp, "offer"))

        for transceiver in self.peer.getTransceivers():
            if transceiver.kind == "audio":
                # OBS always offers audio, and puts the video on that track's transport.
                transceiver.direction = "inactive"
            elif transceiver.receiver.track:
                self.decoder = WebRtcDecoder(transceiver.receiver, source)
        if self.decoder is None:
            raise BoardcastError("the offer sends no video in VP8 or H.264")

        bind_to_addresses(self.peer, addresses)
        await self.peer.setLocalDescription(await self.peer.createAnswer())
        enable_burst_reads(self.peer)


class _Dtls12Certificate(RTCCertificate):
    """Limits the handshake to DTLS 1.2.

    A ClientHello that offers 1.3 takes two datagrams. Mbed TLS up to 3.6.5, as in OBS on Windows and macOS, refuses it.
    """

    def _create_ssl_context(self, srtp_profiles: list[SRTPProtectionProfile]) -> SSL.Context:
        context = super()._create_ssl_context(srtp_profiles)
        context.set_max_proto_version(_DTLS_1_2)
        return context


def _with_offered_profiles(answer: str, offer: str) -> str:
    """Replace the baseline profile in the answer with the H.264 profiles that the sender offered."""
    offered = {match["payload"]: match["profile"] for match in _H264_PROFILE.finditer(offer)}
    return _H264_PROFILE.sub(lambda match: match["head"] + offered.get(match["payload"], match["profile"]), answer)


def _cause_of_end(decoder: WebRtcDecoder) -> str:
    if decoder.failures:
        return UNDECODABLE
    if decoder.pictures:
        return DISCONNECTED
    return NO_VIDEO
