"""USB cameras. They are read with OpenCV, which numbers them alike on every system and picks a size that they have."""

import os
import sys
import threading
import time
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray

from ...game.errors import BoardcastError
from ..connection import CameraConnection, CameraPicture

WIDTH = 1280
HEIGHT = 720
PROMPT_TIMEOUT = 15.0
"""Seconds that a Mac's user has to allow the camera, before it counts as unavailable."""
PROMPT_POLL_INTERVAL = 0.5
NO_PICTURES = "it sends no pictures: it is unplugged, or in use by another program"
_PRIVACY_SETTINGS = {
    "darwin": "System Settings, Privacy & Security, Camera",
    "win32": "Settings, Privacy & security, Camera",
}

_prompt_deadline: float | None = None
_prompt_requested = threading.Event()


def ask_for_camera_access() -> None:
    """Make macOS show its camera permission prompt, once. Only the main thread can: see `show_requested_prompt`."""
    global _prompt_deadline
    if sys.platform != "darwin" or _prompt_deadline is not None:
        return
    _prompt_deadline = time.monotonic() + PROMPT_TIMEOUT
    _prompt_requested.set()
    if threading.current_thread() is threading.main_thread():
        show_requested_prompt()


def show_requested_prompt() -> None:
    """Show the prompt if another thread has asked for it. A main thread that is only waiting must call this often."""
    if _prompt_requested.is_set():
        _prompt_requested.clear()
        cv2.VideoCapture(0, cv2.CAP_AVFOUNDATION).release()


def usb_connection(device: int | str) -> CameraConnection:
    """Open the camera, and yield its pictures until it stops."""
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    capture = open_usb(device)
    try:
        _set_format(capture)
        while capture.grab():
            if sys.platform == "win32":
                # DirectShow's `grab` returns at once. Only `retrieve` waits for the next frame.
                image = _retrieve(capture)
                yield CameraPicture(lambda image=image: image)
            else:
                yield CameraPicture(partial(_retrieve, capture))
        raise BoardcastError(NO_PICTURES)
    finally:
        capture.release()


def open_usb(device: int | str) -> cv2.VideoCapture:
    """Open a camera by its number or device path. Raises BoardcastError with the likely cause."""
    global _prompt_deadline
    if sys.platform == "linux":
        return _open_on_linux(f"/dev/video{device}" if isinstance(device, int) else device)

    backend = cv2.CAP_DSHOW if sys.platform == "win32" else cv2.CAP_AVFOUNDATION
    while True:
        capture = cv2.VideoCapture(device, backend)
        if capture.isOpened():
            _prompt_deadline = time.monotonic()  # The prompt has been answered.
            return capture
        # OpenCV does not wait for the answer to macOS's prompt.
        if _prompt_deadline is None or time.monotonic() >= _prompt_deadline:
            settings = _PRIVACY_SETTINGS.get(sys.platform, "the system's settings")
            raise BoardcastError(f"it is missing, in use by another program, or not allowed under {settings}")
        time.sleep(PROMPT_POLL_INTERVAL)


def _open_on_linux(node: str) -> cv2.VideoCapture:
    if not os.path.exists(node):
        raise BoardcastError(f"there is no {node}")
    if not os.access(node, os.R_OK | os.W_OK):
        raise BoardcastError(f"no permission to use {node}: join the group `video`")
    capture = cv2.VideoCapture(node, cv2.CAP_V4L2)
    if not capture.isOpened():
        raise BoardcastError("it is in use by another program, or is not a camera")
    return capture


def _set_format(capture: cv2.VideoCapture) -> None:
    """Ask for MJPEG: uncompressed 720p nearly fills a USB 2 bus, which leaves none for a second camera."""
    mjpeg = cv2.VideoWriter.fourcc(*"MJPG")
    capture.set(cv2.CAP_PROP_FOURCC, mjpeg)
    capture.set(cv2.CAP_PROP_FRAME_WIDTH, WIDTH)
    capture.set(cv2.CAP_PROP_FRAME_HEIGHT, HEIGHT)
    if sys.platform == "win32":  # DirectShow forgets the format when the size changes.
        capture.set(cv2.CAP_PROP_FOURCC, mjpeg)


def _retrieve(capture: cv2.VideoCapture) -> NDArray[np.uint8]:
    decoded, image = capture.retrieve()
    if not decoded:
        raise BoardcastError(NO_PICTURES)
    return np.asarray(image, np.uint8)
