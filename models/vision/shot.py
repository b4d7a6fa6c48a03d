"""What passes between the half that holds a camera's pixels and the half that reads them."""

import io
import math
import struct
import zlib
from dataclasses import dataclass

import cv2
import numpy as np
import PIL.Image

from ...game.errors import BoardcastError
from ...game.reading import Cells, Floats, Mask
from .geometry import VIEW_HEIGHT, VIEW_WIDTH, Image
from .portrait import LONGEST, Portrait
from .reader import Squares
from .stance import Stance

QUALITY = 92
MAX_BYTES = 1 << 20
_SHOT, _SHOT_HEAD = b"BCS2", struct.Struct("<dQf???8s48sI")
_VERDICT, _VERDICT_HEAD = b"BCV1", struct.Struct("<dQf??64s32s")
_SEAL = struct.Struct("<4sI")


@dataclass(frozen=True, eq=False)
class Shot:
    """One rectified board that is worth reading. It holds nothing else of the frame."""

    time: float
    view: Image
    viewpoint: int
    chequer: float
    """`far_left_light` as it was last seen clearly."""
    moving: Mask
    """The squares in motion, which are not to be trusted."""
    portrait: Portrait
    timed: bool = True
    slipped: bool = False
    """Whether the chequer fits better a whole square away."""
    checked: bool = False
    """Whether the reader has already borne the grid out, so that it cannot be judged lost."""
    squares: Squares | None = None
    """What the reader said then. It is not sent."""

    def to_bytes(self) -> bytes:
        view = cv2.imencode(".jpg", self.view, [cv2.IMWRITE_JPEG_QUALITY, QUALITY])[1].tobytes()
        flags, moving = (self.timed, self.slipped, self.checked), np.packbits(self.moving).tobytes()
        stance = self.portrait.stance.matrix.astype("<f4").tobytes()
        head = _SHOT_HEAD.pack(self.time, self.viewpoint, self.chequer, *flags, moving, stance, len(view))
        return _sealed(_SHOT, head + view + self.portrait.jpeg)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Shot":
        """Raises BoardcastError for anything that `to_bytes` did not make."""
        body = _unsealed(_SHOT, data, _SHOT_HEAD, "shot")
        time, viewpoint, chequer, timed, slipped, checked, moving, stance, length = _SHOT_HEAD.unpack_from(body)
        view, picture = _decoded(body[_SHOT_HEAD.size :][:length]), body[_SHOT_HEAD.size + length :]
        matrix, fits = np.frombuffer(stance, "<f4").reshape(3, 4).astype(float), max(_size(picture)) <= 2 * LONGEST
        if view is None or not (math.isfinite(time) and abs(chequer) <= 1 and np.isfinite(matrix).all() and fits):
            raise BoardcastError("a shot is malformed")
        moving = np.unpackbits(np.frombuffer(moving, np.uint8)).astype(bool)
        return cls(time, view, viewpoint, chequer, moving, Portrait(picture, Stance(matrix)), timed, slipped, checked)


@dataclass(frozen=True, eq=False)
class Verdict:
    """What the reader made of a shot's grid."""

    time: float
    viewpoint: int
    chequer: float
    lost: bool
    """The view does not show the board squarely: look again, carefully."""
    sure: bool
    """Every square was in plain view and read with confidence."""
    sides: Cells
    """Whose piece stands on each square, by which a board is told from its neighbours."""
    grid: Floats
    """Where the board's corners truly lie, in the shot's squares."""

    def to_bytes(self) -> bytes:
        arrays = self.sides.astype(np.int8).tobytes(), self.grid.astype("<f4").tobytes()
        head = _VERDICT_HEAD.pack(self.time, self.viewpoint, self.chequer, self.lost, self.sure, *arrays)
        return _sealed(_VERDICT, head)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Verdict":
        """Raises BoardcastError for anything that `to_bytes` did not make."""
        body = _unsealed(_VERDICT, data, _VERDICT_HEAD, "verdict")
        time, viewpoint, chequer, lost, sure, sides, grid = _VERDICT_HEAD.unpack_from(body)
        grid = np.frombuffer(grid, "<f4").reshape(4, 2)
        if not (math.isfinite(time) and abs(chequer) <= 1 and np.isfinite(grid).all()):
            raise BoardcastError("a verdict is malformed")
        return cls(time, viewpoint, chequer, lost, sure, np.frombuffer(sides, np.int8), grid)


def _sealed(kind: bytes, body: bytes) -> bytes:
    return _SEAL.pack(kind, zlib.crc32(body)) + body


def _unsealed(kind: bytes, data: bytes, head: struct.Struct, name: str) -> bytes:
    if not (data.startswith(kind) and _SEAL.size + head.size <= len(data) <= MAX_BYTES):
        raise BoardcastError(f"not a {name} of this version of Boardcast")
    if _SEAL.unpack_from(data)[1] != zlib.crc32(body := data[_SEAL.size :]):
        raise BoardcastError(f"a {name} is damaged")
    return body


def _size(jpeg: bytes) -> tuple[float, float]:
    """It is checked before decoding, since a few bytes can claim gigabytes."""
    try:
        return PIL.Image.open(io.BytesIO(jpeg), formats=["JPEG"]).size
    except (OSError, PIL.Image.DecompressionBombError):
        return math.inf, math.inf


def _decoded(jpeg: bytes) -> Image | None:
    if _size(jpeg) != (VIEW_WIDTH, VIEW_HEIGHT):
        return None
    view = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)
    return None if view is None else np.asarray(view, np.uint8)
