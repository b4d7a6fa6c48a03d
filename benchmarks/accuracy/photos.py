"""How many labelled photos are read exactly, given no corners or orientation.

    python -m benchmarks photos FOLDER...

Each folder, or one under it, has a labels.jsonl whose lines name an `image` and its `placement`. Labels seldom say
reliably which side is White's, so a photo is scored in the best of four rotations, and orientation is reported apart.
"""

import argparse
import json
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import chess
import numpy as np
from boardcast.game.errors import BoardcastError
from boardcast.game.reading import CLASSES, EMPTY, ORIENTATIONS, Cells, Floats, cells_of
from boardcast.models.vision.photo.read import DOUBT_THRESHOLD, PhotoReader
from boardcast.stream.sources.images import load_image

from benchmarks.support.vision_options import add_vision_options, vision_from_options

UNREAD = len(CLASSES)
"""The class given to every square of a photo that could not be read."""
NO_PIECE = 0
COLOUR_OF_CLASS = np.array([NO_PIECE, *[1] * 6, *[2] * 6, NO_PIECE])
"""For each class and then UNREAD: 1 for White, and 2 for Black."""


class PhotoLabel(NamedTuple):
    """A photo and its true squares. `source` is the folder of its labels.jsonl."""

    source: Path
    photo: Path
    truth: Cells


@dataclass(frozen=True)
class PhotoScore:
    """How one photo was read."""

    source: str
    truth: Cells
    cells: Cells
    """The squares as read, in the rotation that fits the truth best."""
    confidence: Floats
    right_way_round: bool | None
    """None where the labels do not tell."""
    seconds: float

    @property
    def wrong(self) -> int:
        """The number of wrong squares."""
        return int((self.cells != self.truth).sum())


def read_photo_labels(folders: Sequence[Path]) -> Iterator[PhotoLabel]:
    """Read every labels.jsonl under the folders. Raises BoardcastError at a line that is not a label."""
    for folder in folders:
        for path in sorted(folder.rglob("labels.jsonl")):
            for number, line in enumerate(path.read_text("utf-8-sig", "replace").splitlines(), 1):
                if not line.strip():
                    continue
                try:
                    label = json.loads(line)
                    if label.get("placement"):
                        truth = cells_of(chess.BaseBoard(label["placement"].split()[0]))
                        yield PhotoLabel(path.parent, path.parent / label["image"], truth)
                except (ValueError, LookupError, AttributeError, TypeError) as error:
                    raise BoardcastError(f"{path}:{number}: not a label ({error})") from error


def has_true_orientation(source: Path) -> bool:
    """Whether a source's a1 is the real one. Where it is only some dark corner, meta.json says "arbitrary"."""
    meta = source / "meta.json"
    return not (meta.is_file() and b"arbitrary" in meta.read_bytes())


def score_photo(reader: PhotoReader, label: PhotoLabel) -> PhotoScore:
    image = load_image(label.photo)
    start = time.process_time()
    try:
        reading = reader.read(image)
        cells = cells_of(chess.Board(reading.fen))
        confidence = np.array(
            [reading.confidence[chess.square_name(chess.square_mirror(cell))] for cell in chess.SQUARES]
        )
    except BoardcastError as error:
        print(f"{label.photo}: {error}", file=sys.stderr)
        cells = np.full(64, UNREAD)
        confidence = np.zeros(64)
    seconds = time.process_time() - start

    errors_by_rotation = (cells[ORIENTATIONS[:4]] != label.truth).sum(1)
    rotation = int(errors_by_rotation.argmin())
    right_way_round = None
    if has_true_orientation(label.source):
        right_way_round = rotation == 0 and UNREAD not in cells
    order = ORIENTATIONS[rotation]
    return PhotoScore(label.source.name, label.truth, cells[order], confidence[order], right_way_round, seconds)


def summary_table(scores: Sequence[PhotoScore]) -> Iterator[str]:
    groups: dict[str, Sequence[PhotoScore]] = {}
    for source in sorted({score.source for score in scores}):
        groups[source] = [score for score in scores if score.source == source]
    groups |= {"1st, 3rd, 5th ...": scores[::2], "2nd, 4th, 6th ...": scores[1::2], "all": scores}

    yield f"{'':20}{'Photos':>7}{'Exact':>7}{'':7}{'Within 1':>10}{'Squares':>9}{'Right way round':>17}"
    for name, group in groups.items():
        if not group:
            continue
        wrong = np.array([score.wrong for score in group])
        known = [score.right_way_round for score in group if score.right_way_round is not None]
        orientation = f"{sum(known)} of {len(known)}" if known else "-"
        yield (
            f"{name:20}{len(group):7}{(wrong == 0).sum():7}{(wrong == 0).mean():7.1%}{(wrong <= 1).sum():10}"
            f"{1 - wrong.mean() / 64:9.2%}{orientation:>17}"
        )


def error_table(truth: Cells, cells: Cells) -> Iterator[str]:
    """For each true class, how often it was read as another kind of piece, as the other colour, or as nothing."""
    yield f"{'Truth':20}{'Squares':>7}{'Wrong':>7}{'Kind':>7}{'Colour':>8}{'Missed':>8}   Most often read as"
    for kind, symbol in enumerate(CLASSES):
        read = cells[truth == kind]
        if len(read) == 0:
            continue
        wrong = read[read != kind]

        if kind == EMPTY:
            name = "empty"
            causes = ""
        else:
            piece = chess.Piece.from_symbol(symbol)
            name = f"{chess.COLOR_NAMES[piece.color]} {chess.piece_name(piece.piece_type)}"
            same_colour = (COLOUR_OF_CLASS[wrong] == COLOUR_OF_CLASS[kind]).sum()
            missed = (COLOUR_OF_CLASS[wrong] == NO_PIECE).sum()
            causes = f"{same_colour:7}{len(wrong) - same_colour - missed:8}{missed:8}"

        most_common = (CLASSES + "?")[np.bincount(wrong).argmax()] if len(wrong) else ""
        yield f"{name:20}{len(read):7}{len(wrong) / len(read):7.1%}{causes:23}   {most_common}"


def calibration_table(right: Cells, confidence: Floats) -> Iterator[str]:
    yield f"{'Confidence':20}{'Squares':>7}{'Right':>7}"
    for low, high in pairwise((0, 0.5, 0.8, 0.95, 0.99, 1.01)):
        in_bin = (low <= confidence) & (confidence < high)
        if in_bin.any():
            name = f"{low} to {min(high, 1)}"
            yield f"{name:20}{in_bin.sum():7}{right[in_bin].mean():7.1%}"


def doubt_table(right: Cells, confidence: Floats) -> Iterator[str]:
    """How well the list of squares to check covers the wrong ones. Both arrays are photos x 64."""
    listed = confidence < DOUBT_THRESHOLD
    is_covered = (right | listed).sum(1) == 64
    is_exact = right.all(1)
    yield f"{'Squares to check':20}{'Photos':>7}{'List every wrong square':>25}{'List none':>11}{'Mean length':>13}"
    for name, group in (("misread photos", ~is_exact), ("exact photos", is_exact)):
        if group.any():
            lengths = listed[group].sum(1)
            yield f"{name:20}{group.sum():7}{is_covered[group].sum():25}{(lengths == 0).sum():11}{lengths.mean():13.1f}"


def main(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="read every Nth photo only")
    add_vision_options(parser)
    options = parser.parse_args()

    try:
        labels = list(read_photo_labels(options.folders))[:: max(1, options.every)]
        if not labels:
            sys.exit("no labels.jsonl with a placement in those folders")
        reader = PhotoReader(vision_from_options(options))
        scores = [score_photo(reader, label) for label in labels]
    except BoardcastError as error:
        sys.exit(str(error))

    truth = np.array([score.truth for score in scores])
    cells = np.array([score.cells for score in scores])
    confidence = np.array([score.confidence for score in scores])
    right = truth == cells
    tables = (
        summary_table(scores),
        error_table(truth, cells),
        calibration_table(right, confidence),
        doubt_table(right, confidence),
    )
    for table in tables:
        print(*table, sep="\n", end="\n\n")
    print(f"CPU for a photo, at the median: {np.median([score.seconds for score in scores]):.2f} s")
