"""The two messages between the side that captures a board and the side that reads it, and their bytes."""

import io
import math
import struct
import zlib
from dataclasses import dataclass

import cv2
import numpy as np
import PIL.Image

from ....game.errors import BoardcastError
from ....game.reading import Cells, Floats, Mask
from ..geometry.camera_pose import CameraPose
from ..geometry.crop import MAX_CROP_SIDE, BoardCrop
from ..geometry.homography import VIEW_HEIGHT, VIEW_WIDTH, Image
from .output import ReaderOutput

JPEG_QUALITY = 92
MAX_BYTES = 1 << 20

_ENVELOPE = struct.Struct("<4sI")
"""Every message starts with its magic number, and the CRC-32 of the rest."""
_IMAGE_MAGIC = b"BCS3"
_IMAGE_HEADER = struct.Struct("<dQf?????8s8s48sI")
_FEEDBACK_MAGIC = b"BCV1"
_FEEDBACK_HEADER = struct.Struct("<dQf??64s32s")


@dataclass(frozen=True, eq=False)
class BoardImage:
    """One rectified board that is worth reading, with its crop. It holds nothing else of the frame."""

    time: float
    view: Image
    viewpoint: int
    """A number that changes whenever the board is found in a new place."""
    far_left_light: float
    """The result of `far_left_light` when the board was last seen clearly."""
    moving: Mask
    """The squares with motion on them, whose readings are not to be trusted."""
    crop: BoardCrop
    timed: bool = True
    """False if `time` only orders the images."""
    slipped: bool = False
    """Whether the checker pattern fits better a whole square away."""
    checked: bool = False
    """Whether the reader has already confirmed the grid, so that it cannot be reported as lost."""
    squares: ReaderOutput | None = None
    """The reader's output from that check. `to_bytes` leaves it out."""
    off_picture: Mask | None = None
    """As in `Reading`."""
    from_diagram: bool = False

    def to_bytes(self) -> bytes:
        view_jpeg = cv2.imencode(".jpg", self.view, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()
        header = _IMAGE_HEADER.pack(
            self.time,
            self.viewpoint,
            self.far_left_light,
            self.timed,
            self.slipped,
            self.checked,
            self.from_diagram,
            self.off_picture is not None,
            np.packbits(self.moving).tobytes(),
            b"" if self.off_picture is None else np.packbits(self.off_picture).tobytes(),
            self.crop.pose.matrix.astype("<f4").tobytes(),
            len(view_jpeg),
        )
        return _wrap(_IMAGE_MAGIC, header + view_jpeg + self.crop.jpeg)

    @classmethod
    def from_bytes(cls, data: bytes) -> "BoardImage":
        """Decode an image. Raises BoardcastError for anything that `to_bytes` did not make."""
        body = _unwrap(_IMAGE_MAGIC, data, _IMAGE_HEADER, "board image")
        fields = _IMAGE_HEADER.unpack_from(body)
        time, viewpoint, light, timed, slipped, checked, from_diagram, runs_off = fields[:8]
        moving_bits, off_bits, pose_bytes, view_length = fields[8:]

        crop_start = _IMAGE_HEADER.size + view_length
        view = _decode_view(body[_IMAGE_HEADER.size : crop_start])
        crop_jpeg = body[crop_start:]
        matrix = np.frombuffer(pose_bytes, "<f4").reshape(3, 4).astype(float)

        numbers_valid = math.isfinite(time) and abs(light) <= 1 and np.isfinite(matrix).all()
        if view is None or not numbers_valid or max(_jpeg_size(crop_jpeg)) > 2 * MAX_CROP_SIDE:
            raise BoardcastError("a board image is malformed")

        moving = _unpack_squares(moving_bits)
        off_picture = _unpack_squares(off_bits) if runs_off else None
        crop = BoardCrop(crop_jpeg, CameraPose(matrix))
        return cls(time, view, viewpoint, light, moving, crop, timed, slipped, checked, None, off_picture, from_diagram)


@dataclass(frozen=True, eq=False)
class GridFeedback:
    """What the reader found out about the grid of one BoardImage, for the `CornerTracker`."""

    time: float
    viewpoint: int
    far_left_light: float
    lost: bool
    """Whether the grid is off the board, so that the board must be located again."""
    sure: bool
    """Whether every square was visible and was read with confidence."""
    sides: Cells
    """Whose piece stands on each square. This tells a board from its neighbours."""
    grid: Floats
    """Where the board's corners really are, in the image's board coordinates."""

    def to_bytes(self) -> bytes:
        header = _FEEDBACK_HEADER.pack(
            self.time,
            self.viewpoint,
            self.far_left_light,
            self.lost,
            self.sure,
            self.sides.astype(np.int8).tobytes(),
            self.grid.astype("<f4").tobytes(),
        )
        return _wrap(_FEEDBACK_MAGIC, header)

    @classmethod
    def from_bytes(cls, data: bytes) -> "GridFeedback":
        """Decode feedback. Raises BoardcastError for anything that `to_bytes` did not make."""
        body = _unwrap(_FEEDBACK_MAGIC, data, _FEEDBACK_HEADER, "grid feedback message")
        time, viewpoint, light, lost, sure, sides_bytes, grid_bytes = _FEEDBACK_HEADER.unpack_from(body)
        grid = np.frombuffer(grid_bytes, "<f4").reshape(4, 2)
        if not (math.isfinite(time) and abs(light) <= 1 and np.isfinite(grid).all()):
            raise BoardcastError("a grid feedback message is malformed")
        return cls(time, viewpoint, light, lost, sure, np.frombuffer(sides_bytes, np.int8), grid)


def _unpack_squares(bits: bytes) -> Mask:
    return np.unpackbits(np.frombuffer(bits, np.uint8)).astype(bool)


def _wrap(magic: bytes, body: bytes) -> bytes:
    return _ENVELOPE.pack(magic, zlib.crc32(body)) + body


def _unwrap(magic: bytes, data: bytes, header: struct.Struct, name: str) -> bytes:
    """Check a message's magic number, length and checksum, and return its body."""
    if not (data.startswith(magic) and _ENVELOPE.size + header.size <= len(data) <= MAX_BYTES):
        raise BoardcastError(f"not a {name} of this version of Boardcast")

    _, expected_crc = _ENVELOPE.unpack_from(data)
    body = data[_ENVELOPE.size :]
    if zlib.crc32(body) != expected_crc:
        raise BoardcastError(f"a {name} is damaged")
    return body


def _jpeg_size(jpeg: bytes) -> tuple[float, float]:
    """Return the width and height in a JPEG's header, or infinity if it has none.

    The size is checked before decoding, since a few bytes can claim gigabytes.
    """
    try:
        return PIL.Image.open(io.BytesIO(jpeg), formats=["JPEG"]).size
    except (OSError, PIL.Image.DecompressionBombError):
        return math.inf, math.inf


def _decode_view(jpeg: bytes) -> Image | None:
    if _jpeg_size(jpeg) != (VIEW_WIDTH, VIEW_HEIGHT):
        return None
    view = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)
    return None if view is None else np.asarray(view, np.uint8)
