"""Reading photos from files, for `boardcast read`."""

import json
import logging
import os
from collections.abc import Sequence
from pathlib import Path

import cv2

from ..game.errors import BoardcastError
from ..models.vision.choice import Vision
from ..models.vision.drawing import draw_reading
from ..models.vision.geometry import Image
from ..models.vision.photo import PhotoReader, PhotoReading
from ..stream.address import redact
from ..stream.stills import load_image
from .outputs import replace_file

log = logging.getLogger(__name__)

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")


def read_photos(photos: Sequence[Path], *, as_json: bool, picture: Path | None, vision: Vision) -> bool:
    """Print each photo's position as soon as it is read. A bad photo is named and passed over; False if any was."""
    drawings = _drawing_paths(picture, photos) if picture else [None] * len(photos)
    reader, all_read = PhotoReader(vision), True
    for photo, drawing in zip(photos, drawings, strict=True):
        name, reading = _name(photo), None
        try:
            image = load_image(photo)
            reading = reader.read(image)
            print(_as_json(name, reading) if as_json else _as_text(name, reading, len(photos) > 1), flush=True)
            if not as_json:
                _warn(name, reading)
            if drawing:
                _save(drawing, draw_reading(image, reading))
        except BoardcastError as error:
            cause, all_read = str(error).removeprefix(f"{photo}: "), False
            log.error("boardcast: %s: %s", name, cause)
            if as_json and reading is None:
                print(json.dumps({"photo": name, "fen": None, "error": cause}), flush=True)
    return all_read


def _name(photo: Path) -> str:
    """Fit to print on one line, whatever bytes it holds, and if it is a camera's address typed by mistake."""
    name = os.fsencode(photo).decode(errors="replace")
    return " ".join((redact(name.replace(":/", "://", 1)) if ":/" in name else name).splitlines())


def _as_text(name: str, reading: PhotoReading, several: bool) -> str:
    return f"{reading.fen}\t{name}" if several else reading.fen


def _as_json(name: str, reading: PhotoReading) -> str:
    return json.dumps(
        {
            "photo": name,
            "fen": reading.fen,
            "corners": {corner: [round(x, 1), round(y, 1)] for corner, (x, y) in reading.corners.items()},
            "confidence": {square: round(confidence, 3) for square, confidence in reading.confidence.items()},
            "warnings": reading.warnings,
        }
    )


def _warn(name: str, reading: PhotoReading) -> None:
    for warning in reading.warnings:
        log.warning("%s: %s", name, warning)
    if reading.doubtful:
        log.warning("%s: check %s", name, " ".join(reading.doubtful))


def _drawing_paths(picture: Path, photos: Sequence[Path]) -> list[Path]:
    """Raises BoardcastError before any photo is read if the drawings could not be written, or would replace one."""
    if picture.suffix.lower() not in PICTURE_SUFFIXES:
        raise BoardcastError(f"cannot write {picture}: its name must end in one of {', '.join(PICTURE_SUFFIXES)}")
    if not os.path.isdir(picture.parent):
        raise BoardcastError(f"cannot write {picture}: no such folder")
    numbered = [picture.with_stem(f"{picture.stem}-{number}") for number in range(1, len(photos) + 1)]
    paths, present = numbered if len(photos) > 1 else [picture], list(filter(os.path.exists, photos))
    for path in filter(os.path.exists, paths):
        if any(map(path.samefile, present)):
            raise BoardcastError(f"cannot write {path}: it is one of the photos")
    return paths


def _save(path: Path, drawing: Image) -> None:
    try:
        replace_file(path, cv2.imencode(path.suffix.lower(), drawing)[1].tobytes())
    except OSError as error:
        raise BoardcastError(f"cannot write {path}: {error.strerror}") from error
