"""Opens the source that a user names. `SOURCE_KINDS`, at the end of this file, lists every kind.

To add a kind of camera:

- If FFmpeg can read its URLs, add a row to the tables in `protocols.py`. Nothing changes here.
- Otherwise, write a generator that yields its pictures (a `CameraConnection`; `usb.py` is a short example), wrap it
  in a `ReconnectingSource`, and add a row to `SOURCE_KINDS`. Cameras in the console use `CONSOLE_CAMERAS`.

Phones and OBS are not opened here, since they connect to Boardcast: see `webrtc/`.
"""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from natsort import natsorted, ns

from ...game.errors import BoardcastError
from ..reconnect import ReconnectingSource
from ..source import Footage
from ..url import is_well_formed, port_of, redact
from .images import ImageSequence, is_picture
from .joined_videos import JoinedVideos
from .network import NetworkStream
from .protocols import protocol_of
from .usb import ask_for_camera_access, usb_connection
from .video_file import VideoFile, is_video

SourceName = str | Path | int

MIN_PHOTOS_BESIDE_VIDEOS = 3
"""In a folder that has videos, fewer photos than this are taken for covers or thumbnails."""

_USB_DEVICE_PREFIXES = ("/dev/video", "/dev/v4l/")
_MAX_USB_NUMBER_DIGITS = 2
_STRICT_USB_ADDRESS = re.compile(r"[0-9]{1,2}|/dev/video[0-9]{1,3}|/dev/v4l/by-(id|path)/\w[\w.:+,=@-]*")
_NOT_AN_ADDRESS = (
    "that is not a camera's address, which begins with rtsp://, http:// or rtmp://, "
    "such as rtsp://192.168.1.20:554/stream"
)


@dataclass(frozen=True)
class SourceKind:
    """How to recognise one kind of source by its name, and how to open it."""

    matches: Callable[[SourceName], bool]
    open: Callable[[str], Footage | ReconnectingSource]


def open_source(source: SourceName | Sequence[SourceName]) -> Footage | ReconnectingSource:
    """Open a video, a photo, a folder or list of either, a network camera's URL, or a USB camera's number or device.

    Raises BoardcastError if the name is none of these, or if footage cannot be opened. A camera is not contacted
    until its frames are asked for.
    """
    if not isinstance(source, SourceName):
        return open_source(source[0]) if len(source) == 1 else open_files(source)

    text = str(source)
    if not text:
        raise BoardcastError("the source's name is empty")

    try:
        for kind in SOURCE_KINDS:
            if kind.matches(source):
                return kind.open(text)
    except OSError as error:
        raise BoardcastError(f"{redact(text)}: {error.strerror}") from None
    raise BoardcastError(f"{redact(text)}: no such file or folder")


def open_files(names: Sequence[SourceName]) -> Footage:
    """Open videos, or photos, as one recording. Raises BoardcastError if any of the names is something else."""
    if not names:
        raise BoardcastError("the list of files is empty")
    for name in names:
        if not os.path.isfile(str(name)):
            cause = "only files can be joined into one recording" if _is_camera_or_folder(name) else "no such file"
            raise BoardcastError(f"{redact(str(name))}: {cause}")

    paths = list({Path(str(name)).resolve(): Path(str(name)) for name in names}.values())
    label = str(paths[0]) if len(paths) == 1 else f"{paths[0]} and {len(paths) - 1} more"
    if all(map(is_picture, paths)):
        return ImageSequence(Path(label), paths)
    if any(map(is_picture, paths)):
        raise BoardcastError("a recording is either videos or photos, and these files are some of each")
    return JoinedVideos(paths, label)


def network_camera(address: str) -> ReconnectingSource:
    """Open a network camera. This is safe for untrusted input: it opens no file and no other protocol."""
    protocol = protocol_of(address)
    if protocol is None or not address.isprintable() or not is_well_formed(address):
        raise BoardcastError(_NOT_AN_ADDRESS)
    port = port_of(address)
    if port is not None and not 1 <= port <= 65535:
        raise BoardcastError("the port in the address must be from 1 to 65535")
    return ReconnectingSource(redact(address), NetworkStream(address, protocol).connection)


def usb_camera(device: str) -> ReconnectingSource:
    """Open a USB camera. This is safe for untrusted input: it opens no other file."""
    if not _STRICT_USB_ADDRESS.fullmatch(device):
        raise BoardcastError("that is not a USB camera's number or device, such as 0 or /dev/video0")
    return _open_usb(device)


def _is_url(source: SourceName) -> bool:
    return "://" in str(source)


def _is_usb_device(source: SourceName) -> bool:
    return str(source).startswith(_USB_DEVICE_PREFIXES)


def _is_usb_number(source: SourceName) -> bool:
    text = str(source)
    return text.isdecimal() and len(text) <= _MAX_USB_NUMBER_DIGITS


def _is_existing_path(source: SourceName) -> bool:
    return not isinstance(source, int) and Path(source).exists()


def _is_folder(source: SourceName) -> bool:
    return _is_existing_path(source) and Path(str(source)).is_dir()


def _is_photo(source: SourceName) -> bool:
    return _is_existing_path(source) and is_picture(Path(str(source)))


def _is_camera_or_folder(source: SourceName) -> bool:
    return _is_url(source) or _is_usb_device(source) or _is_usb_number(source) or os.path.isdir(str(source))


def _open_folder(name: str) -> Footage:
    """Open a folder's videos, unless it is one of photos. Those may each have a short video, as Live Photos do."""
    entries = natsorted(Path(name).iterdir(), alg=ns.IGNORECASE | ns.PATH)
    videos = list(filter(is_video, entries))
    photos = list(filter(is_picture, entries))
    if videos and len(photos) < max(len(videos), MIN_PHOTOS_BESIDE_VIDEOS):
        return JoinedVideos(videos, name)
    return ImageSequence(Path(name))


def _open_url(address: str) -> ReconnectingSource:
    try:
        return network_camera(address)
    except BoardcastError as error:
        raise BoardcastError(f"{redact(address)}: {error}") from None


def _open_usb(device: str) -> ReconnectingSource:
    ask_for_camera_access()  # The camera's own thread cannot do this.
    number_or_path = int(device) if device.isdecimal() else device
    return ReconnectingSource(device, lambda _: usb_connection(number_or_path))


SOURCE_KINDS = (
    SourceKind(_is_url, _open_url),  # RTSP, RTMP, MJPEG or HLS
    SourceKind(_is_usb_device, _open_usb),  # /dev/video0
    SourceKind(_is_folder, _open_folder),
    SourceKind(_is_photo, lambda path: ImageSequence(Path(path))),
    SourceKind(_is_existing_path, lambda path: VideoFile(Path(path))),
    SourceKind(_is_usb_number, _open_usb),  # 0, unless a file or folder has that name
)
"""Every kind of source that can be named on the command line. The first match wins."""

CONSOLE_CAMERAS: dict[str, Callable[[str], ReconnectingSource]] = {"rtsp": network_camera, "usb": usb_camera}
"""How to open a camera that was added in the console, by its stored type. "rtsp" stands for any network camera."""
