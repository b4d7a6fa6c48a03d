"""One photo's labels, whatever format they came in."""

import codecs
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from pydantic import ValidationError

from ....game.errors import BoardcastError
from ....game.reading import Cells, Floats

MAX_BYTES = 256 << 20
"""Of one file of labels. ChessReD's has about 22 MB."""


@dataclass(frozen=True, eq=False)
class Labelled:
    image: Path
    source: Path
    """The folder or file of its data set."""
    corners: Floats | None = None
    """Round the board; from a8 by way of h8, if `cells` is given."""
    cells: Cells | None = None
    """a8 first."""
    boxes: Floats | None = None
    """A row for each piece: its index in CLASSES, left, top, right and bottom."""
    size: tuple[float, float] | None = None
    """The picture's width and height in the units of these labels, unless they are its pixels."""
    held_apart: bool | None = None
    """None where the data set has no split of its own."""


def text_of(path: Path) -> str:
    """As editors and shells save it: UTF-8 or UTF-16 by its mark, or else Windows-1252, with any line ends."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise BoardcastError(f"{path}: larger than {MAX_BYTES >> 20} MB")
        data = path.read_bytes()
    except OSError as error:
        raise BoardcastError(f"{path}: {error.strerror}") from error
    try:
        text = data.decode("utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig")
    except UnicodeDecodeError:
        text = data.decode("cp1252", "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def outlines_a_board(corners: Floats, least_side: float) -> bool:
    corners = corners.astype(np.float32) / least_side
    return bool(cv2.isContourConvex(corners)) and cv2.contourArea(corners) >= 1


def first_fault(place: object, error: ValidationError) -> BoardcastError:
    first = error.errors()[0]
    return BoardcastError(": ".join(map(str, [place, *first["loc"], first["msg"]])))
