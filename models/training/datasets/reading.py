"""Finding the data sets in what a user names, and holding some photos apart."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ....game.errors import BoardcastError
from .chessred import ANNOTATIONS, read_chessred
from .jsonl import LABELS, read_jsonl
from .labelled import Labelled
from .yolo import names_files, read_yolo

MOST_PHOTOS = 20_000
"""Each takes up to 0.3 MB of memory."""
HELD_APART = 8
"""One photo in so many, of a data set that holds none apart itself."""


def read_datasets(paths: Sequence[Path]) -> list[Labelled]:
    """Every labelled photo once, each marked as held apart or not."""
    photos: dict[Path, Labelled] = {}
    for path in paths:
        if not path.exists():
            raise BoardcastError(f"{path}: no such file or folder")
        count = 0
        for dataset in _datasets(path):
            has_split, count = any(photo.held_apart for photo in dataset), count + len(dataset)
            for photo in dataset:
                apart = bool(photo.held_apart) if has_split else _lot(photo.image) % HELD_APART == 0
                photos.setdefault(photo.image.resolve(), replace(photo, held_apart=apart))
            if len(photos) > MOST_PHOTOS:
                raise BoardcastError(f"{path}: training takes at most {MOST_PHOTOS:,} photos")
        if not count:
            raise BoardcastError(
                f"{path}: no labelled photos: give a YOLO folder with its data.yaml or classes.txt, "
                f"ChessReD's {ANNOTATIONS}, or a folder with a {LABELS}"
            )
    return list(photos.values())


def _datasets(path: Path) -> Iterator[list[Labelled]]:
    if path.is_file():
        yield {".jsonl": read_jsonl, ".json": read_chessred}.get(path.suffix.lower(), read_yolo)(path)
        return
    yield from map(read_jsonl, sorted(path.rglob(LABELS)))
    read: set[Path] = set()
    for names in names_files(path):
        if read.isdisjoint(names.parents) and (dataset := read_yolo(names)):
            read.add(dataset[0].source)
            yield dataset
    if not read:  # Beside a YOLO folder, such a file is likelier another export of the same labels.
        yield from map(read_chessred, sorted(path.rglob(ANNOTATIONS)))


def _lot(image: Path) -> int:
    """Roboflow names a photo's altered copies NAME.rf.HASH, and they must all fall on one side."""
    return zlib.crc32(image.stem.partition(".rf.")[0].encode(errors="replace"))
