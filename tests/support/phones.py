"""Pictures of the demo's game, and a real WHIP sender on loopback that shows whichever it is given."""

import asyncio
import threading
from contextlib import contextmanager
from fractions import Fraction
from functools import cache
from importlib.resources import files

import av
import cv2
from aiortc import (
    AudioStreamTrack,
    MediaStreamTrack,
    RTCConfiguration,
    RTCPeerConnection,
    RTCRtpSender,
    RTCSessionDescription,
)
from boardcast.stream.sources.webrtc.ice import bind_to_addresses

from tests.support.processes import WAIT_TIMEOUT
from tests.support.server import ok

FRAME_AFTER_PLY = {0: 0, 1: 60, 2: 100, 3: 130, 13: 568}
SIZE = (480, 352)
OUTLINE = [(0.15, 0.245), (0.65, 0.135), (0.845, 0.73), (0.215, 0.925)]
"""Roughly where the demo's board lies."""
RATE = 5


@cache
def demo_pictures():
    """Pictures of the demo, by the number of plies played: the start, e4 e5 Nf3, and the mate."""
    plies = {frame: ply for ply, frame in FRAME_AFTER_PLY.items()}
    pictures = {}
    with av.open(str(files("boardcast.services") / "demo.mp4")) as clip:
        for index, frame in enumerate(clip.decode(video=0)):
            if index in plies:
                image = frame.to_ndarray(format="bgr24")
                pictures[plies[index]] = cv2.resize(image, SIZE, interpolation=cv2.INTER_AREA)
    return pictures


def write_stills(folder, *plies):
    folder.mkdir()
    for number, ply in enumerate(plies):
        cv2.imwrite(str(folder / f"{number:02}.jpg"), demo_pictures()[ply])
    return folder


def write_pictures(path, pictures, codec="rawvideo"):
    with av.open(str(path), "w") as output:
        stream = output.add_stream(codec, RATE)
        stream.height, stream.width = pictures[0].shape[:2]
        for picture in pictures:
            output.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="bgr24")))
        output.mux(stream.encode())
    return path


def cameras_of(hall):
    return ok(hall.staff.get("/api/cameras"))["cameras"]


def add_phone(hall, *boards):
    """Add a phone camera over these boards, and return its key."""
    added = ok(hall.staff.post("/api/cameras", json={"type": "phone", "boards": boards}))
    return next(camera["key"] for camera in cameras_of(hall) if camera["id"] == added["id"])


class StillPictureTrack(MediaStreamTrack):
    kind = "video"

    def __init__(self, picture):
        super().__init__()
        self.picture = picture
        self._count = 0

    async def recv(self):
        await asyncio.sleep(1 / RATE)
        while self.picture is None:
            await asyncio.sleep(1 / RATE)
        frame = av.VideoFrame.from_ndarray(self.picture, format="bgr24")
        self._count += 1
        frame.pts = self._count
        frame.time_base = Fraction(1, RATE)
        return frame


class WhipPhone:
    """A WHIP sender that shows `track.picture`, or stalls if that is None. `like_obs` offers sound first, and H.264."""

    def __init__(self, client, picture, run, like_obs):
        self.client = client
        self._run = run
        self.offer = run(self._make_offer(picture, like_obs))

    def call(self, sdp=None):
        response = self.client.post(
            "/whip/video", content=sdp or self.offer, headers={"Content-Type": "application/sdp"}
        )
        if response.status_code == 201:
            self.location = response.headers["Location"]
            self._run(self.peer.setRemoteDescription(RTCSessionDescription(response.text, "answer")))
        return response

    def status(self, **fields):
        return ok(self.client.post("/whip/status", json={"session": self.location.rpartition("/")[2], **fields}))

    async def _make_offer(self, picture, like_obs):
        self.peer = RTCPeerConnection(RTCConfiguration([]))
        self.track = StillPictureTrack(picture)
        if like_obs:
            self.peer.addTransceiver(AudioStreamTrack(), "sendonly")
        video = self.peer.addTransceiver(self.track, "sendonly")
        if like_obs:
            codecs = RTCRtpSender.getCapabilities("video").codecs
            video.setCodecPreferences([codec for codec in codecs if codec.name == "H264"])
        bind_to_addresses(self.peer, ["127.0.0.1"])
        await self.peer.setLocalDescription(await self.peer.createOffer())
        return self.peer.localDescription.sdp


@contextmanager
def phone(hall, key, picture, like_obs=False):
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()

    def run(coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, loop).result(WAIT_TIMEOUT)

    sender = WhipPhone(hall.client(key), picture, run, like_obs)
    try:
        yield sender
    finally:
        sender.track.picture = picture
        run(sender.peer.close())
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
