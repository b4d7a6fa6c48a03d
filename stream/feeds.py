"""One connection to a live camera, of each kind."""

import os
import sys
import time
from collections.abc import Callable, Generator
from functools import partial

import av
import av.error
import av.logging
import cv2
import numpy as np
from numpy.typing import NDArray

from ..game.errors import BoardcastError
from .address import escape_login
from .video import upright_image

Feed = Generator[Callable[[], NDArray[np.uint8]], None, None]
"""For each picture, a function that converts it, to be called at once or never. Ends with BoardcastError."""

NETWORK_TIMEOUT = 5.0
PICTURE_TIMEOUT = 20.0
"""Seconds. A stream gives no picture until a key frame comes, and some cameras send few."""
USB_SIZE = (1280, 720)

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


def rtsp_feed(address: str) -> Feed:
    av.logging.set_level(None)  # FFmpeg's log quotes the address.
    timeouts = (2 * NETWORK_TIMEOUT, NETWORK_TIMEOUT)  # For opening, which takes several exchanges, and for reading.
    try:
        with av.open(escape_login(address), options=_RTSP_OPTIONS, timeout=timeouts) as container:
            if not container.streams.video:
                raise BoardcastError("it sends no video")
            last_picture = time.monotonic()
            for packet in container.demux(container.streams.video[0]):
                if time.monotonic() > last_picture + PICTURE_TIMEOUT:
                    raise BoardcastError("it sends no picture that can be decoded")
                try:
                    frames = packet.decode()
                except av.error.InvalidDataError:
                    continue  # The next key frame mends it.
                for frame in frames:
                    last_picture = time.monotonic()
                    yield partial(upright_image, frame)
        cause = "the stream ended"
    except av.error.FFmpegError as error:
        cause = _explain(error)
    raise BoardcastError(cause)  # Outside the handler, so as not to carry PyAV's error, which quotes the address.


def _explain(error: av.error.FFmpegError) -> str:
    match error:
        case av.error.HTTPUnauthorizedError() | av.error.HTTPForbiddenError():
            return "the user name or password was refused"
        case av.error.HTTPNotFoundError():
            return "it has no stream at that path"
        case av.error.ExitError() | av.error.InvalidDataError() | TimeoutError():
            return "it gives no RTSP answer"
        case _:
            return str(error.strerror).lower()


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
