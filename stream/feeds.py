"""One connection to a live camera, of each kind."""

import logging
import os
import sys
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from functools import partial
from typing import cast

import av
import av.error
import av.logging
import cv2
import numpy as np
from av.video.codeccontext import VideoCodecContext
from numpy.typing import NDArray

from ..game.errors import BoardcastError
from .address import escape_login, redact
from .live import Pixels
from .rtp import Assembler, Unusual
from .rtsp import Connection, NoStream

Feed = Generator[Callable[[], Pixels], None, None]
"""For each picture, a function that fetches it, to be called at once or never. Ends with BoardcastError."""

NETWORK_TIMEOUT = 5.0
PICTURE_TIMEOUT = 20.0
"""Seconds. A stream gives no picture until a key frame comes, and some cameras send few."""
FIRST_PICTURE_TIMEOUT = PICTURE_TIMEOUT / 2
"""Seconds after which FFmpeg is given the rest of that time."""
USB_SIZE = (1280, 720)
ENDED = "the stream ended"
NO_PICTURE = "it sends no picture that can be decoded"

log = logging.getLogger(__name__)

_RTSP_OPTIONS = {
    "rtsp_transport": "tcp",
    "allowed_media_types": "video",
    "timeout": str(int(NETWORK_TIMEOUT * 1e6)),
    "flags": "low_delay",
    # Probing holds frames back, and the decoder learns the same from the first key frame.
    "probesize": "32",
    "analyzeduration": "1",
    "fpsprobesize": "0",
}


def live_decoder(codec: str, **options: str) -> VideoCodecContext:
    """With no threads of its own: they would hold pictures back, and each camera has one already."""
    context = cast(VideoCodecContext, av.CodecContext.create(codec, "r"))
    context.options, context.thread_count = options, 1
    return context


def rtsp_feed(address: str) -> Feed:
    av.logging.set_level(None)  # FFmpeg's log quotes the address.
    try:
        try:
            yield from _direct_feed(address)
        except Unusual as oddity:
            log.debug("camera %s is left to FFmpeg: %s", redact(address), oddity)
        yield from _ffmpeg_feed(address)
        cause = ENDED
    except (av.error.FFmpegError, OSError, EOFError, NoStream) as error:
        cause = _explain(error)
    raise BoardcastError(cause)  # Outside the handler, so as not to carry PyAV's error, which quotes the address.


def _direct_feed(address: str) -> Feed:
    """Ends only with an error. Whatever goes wrong between connecting and the first picture, FFmpeg may do better."""
    has_worked = False
    with closing(Connection(address, NETWORK_TIMEOUT)) as connection:
        try:
            for frame in _newest_frames(connection):
                has_worked = True
                yield lambda frame=frame: frame
        except (av.error.FFmpegError, OSError, EOFError) as error:
            if has_worked:
                raise
            raise Unusual(_explain(error)) from None
    raise BoardcastError(NO_PICTURE) if has_worked else Unusual(NO_PICTURE)


def _newest_frames(connection: Connection) -> Iterator[av.VideoFrame]:
    """Until none has come for too long. Having fallen behind, it goes on from the newest key frame."""
    track = connection.play()
    assembler, decoder = Assembler(track.codec, track.payload_type), live_decoder(track.codec, flags="low_delay")
    decoder.extradata = track.parameter_sets or None
    deadline = time.monotonic() + FIRST_PICTURE_TIMEOUT
    while time.monotonic() < deadline:
        waiting = [coded for packet in connection.receive() for coded in assembler.add(packet)]
        newest_key = max((index for index, coded in enumerate(waiting) if coded.key), default=0)
        for coded in waiting[newest_key:]:
            for frame in _decoded(decoder, av.Packet(coded.data)):
                yield frame
                deadline = time.monotonic() + PICTURE_TIMEOUT


def _ffmpeg_feed(address: str) -> Feed:
    timeouts = (2 * NETWORK_TIMEOUT, NETWORK_TIMEOUT)  # For opening, which takes several exchanges, and for reading.
    with av.open(escape_login(address), options=_RTSP_OPTIONS, timeout=timeouts) as container:
        if not container.streams.video:
            raise BoardcastError("it sends no video")
        stream, last_picture = container.streams.video[0], time.monotonic()
        for packet in container.demux(stream):
            if time.monotonic() > last_picture + PICTURE_TIMEOUT or stream.codec_context is None:
                raise BoardcastError(NO_PICTURE)
            for frame in _decoded(stream.codec_context, packet):
                last_picture = time.monotonic()
                yield lambda frame=frame: frame


def _decoded(decoder: VideoCodecContext, packet: av.Packet) -> list[av.VideoFrame]:
    try:
        return decoder.decode(packet)
    except av.error.InvalidDataError:
        return []  # The next key frame mends it.


def _explain(error: Exception) -> str:
    match error:
        case av.error.HTTPUnauthorizedError() | av.error.HTTPForbiddenError():
            return "the user name or password was refused"
        case av.error.HTTPNotFoundError() | NoStream():
            return "it has no stream at that path"
        case av.error.ExitError() | av.error.InvalidDataError() | TimeoutError():
            return "it gives no RTSP answer"
        case av.error.FFmpegError() | OSError():
            return str(error.strerror).lower()
        case _:
            return ENDED


def usb_feed(device: int | str) -> Feed:
    """Through OpenCV, which numbers cameras alike on Linux, macOS and Windows and settles on a size that they have."""
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    capture = open_usb(device)
    try:
        # Uncompressed 720p nearly fills a USB 2 bus, which leaves none for a second camera.
        capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, USB_SIZE[0])
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, USB_SIZE[1])
        while capture.grab():
            yield partial(_retrieve, capture)
        raise BoardcastError("it sends no pictures: it is unplugged, or in use by another program")
    finally:
        capture.release()


def open_usb(device: int | str) -> cv2.VideoCapture:
    if sys.platform == "linux":
        node = f"/dev/video{device}" if isinstance(device, int) else device
        if not os.path.exists(node):
            raise BoardcastError(f"there is no {node}")
        if not os.access(node, os.R_OK | os.W_OK):
            raise BoardcastError(f"no permission to use {node}: join the group `video`")
        capture = cv2.VideoCapture(node, cv2.CAP_V4L2)
    else:
        capture = cv2.VideoCapture(device, cv2.CAP_DSHOW if sys.platform == "win32" else cv2.CAP_AVFOUNDATION)
    if not capture.isOpened():
        raise BoardcastError("it is missing, in use by another program, or barred to this one")
    return capture


def _retrieve(capture: cv2.VideoCapture) -> NDArray[np.uint8]:
    decoded, image = capture.retrieve()
    if not decoded:
        raise BoardcastError("it sent a picture that cannot be decoded")
    return np.asarray(image, np.uint8)
