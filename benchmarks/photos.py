"""How many labelled photos are read exactly, given no corners or orientation: python benchmarks/photos.py FOLDER...

Each folder, or one under it, has a labels.jsonl whose lines name an `image` and its `placement`. Labels seldom say
reliably which side is White's, so a photo is scored in the best of four turns, and orientation is reported apart.
"""

import argparse
import json
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import chess
import numpy as np
from boardcast.game.errors import BoardcastError
from boardcast.game.reading import CLASSES, ORIENTATIONS, Cells, Floats, cells_of
from boardcast.models.vision.photo import PhotoReader
from boardcast.stream.stills import load_image
from choosing import add_vision, vision_of

UNREAD = len(CLASSES)
SIDES = np.array([0, *[1] * 6, *[2] * 6, 3])


@dataclass(frozen=True)
class Result:
    source: str
    truth: Cells
    cells: Cells
    """As read, in the turn that suits the truth best."""
    confidence: Floats
    right_way_round: bool | None
    """None where the labels do not tell."""
    seconds: float

    @property
    def wrong(self) -> int:
        return int((self.cells != self.truth).sum())


def labelled(folders: Sequence[Path]) -> Iterator[tuple[Path, Path, Cells]]:
    for folder in folders:
        for path in sorted(folder.rglob("labels.jsonl")):
            for number, line in enumerate(path.read_text("utf-8-sig", "replace").splitlines(), 1):
                try:
                    if line.strip() and (label := json.loads(line)).get("placement"):
                        truth = cells_of(chess.BaseBoard(label["placement"].split()[0]))
                        yield path.parent, path.parent / label["image"], truth
                except (ValueError, LookupError, AttributeError, TypeError) as error:
                    raise BoardcastError(f"{path}:{number}: not a label ({error})") from error


def is_oriented(source: Path) -> bool:
    """Sources whose a1 is only some dark corner say so in their meta.json."""
    meta = source / "meta.json"
    return not (meta.is_file() and b"arbitrary" in meta.read_bytes())


def score(reader: PhotoReader, source: Path, photo: Path, truth: Cells) -> Result:
    image, began = load_image(photo), time.process_time()
    try:
        reading = reader.read(image)
        cells = cells_of(chess.Board(reading.fen))
        confidence = np.array([reading.confidence[chess.SQUARE_NAMES[square ^ 56]] for square in range(64)])
    except BoardcastError as error:
        print(f"{photo}: {error}", file=sys.stderr)
        cells, confidence = np.full(64, UNREAD), np.zeros(64)
    turn = int((cells[ORIENTATIONS[:4]] != truth).sum(1).argmin())
    order, upright = ORIENTATIONS[turn], (turn == 0 and UNREAD not in cells) if is_oriented(source) else None
    return Result(source.name, truth, cells[order], confidence[order], upright, time.process_time() - began)


def summary(results: Sequence[Result]) -> Iterator[str]:
    groups = {name: [one for one in results if one.source == name] for name in sorted({one.source for one in results})}
    groups |= {"1st, 3rd, 5th ...": results[::2], "2nd, 4th, 6th ...": results[1::2], "all": results}
    yield f"{'':20}{'Photos':>7}{'Exact':>7}{'':7}{'Within 1':>10}{'Squares':>9}{'Right way round':>17}"
    for name, group in groups.items():
        if len(wrong := np.array([one.wrong for one in group])):
            known = [one.right_way_round for one in group if one.right_way_round is not None]
            yield (
                f"{name:20}{len(group):7}{(wrong == 0).sum():7}{(wrong == 0).mean():7.1%}{(wrong <= 1).sum():10}"
                f"{1 - wrong.mean() / 64:9.2%}{f'{sum(known)} of {len(known)}' if known else '-':>17}"
            )


def errors(truth: Cells, cells: Cells) -> Iterator[str]:
    yield f"{'Truth':20}{'Squares':>7}{'Wrong':>7}{'Kind':>7}{'Colour':>8}{'Missed':>8}   Most often read as"
    for kind, symbol in enumerate(CLASSES):
        if not len(read := cells[truth == kind]):
            continue
        piece = chess.Piece.from_symbol(symbol) if kind else None
        name = f"{chess.COLOR_NAMES[piece.color]} {chess.piece_name(piece.piece_type)}" if piece else "empty"
        wrong = read[read != kind]
        side = np.bincount(SIDES[wrong], minlength=4)
        causes = f"{side[SIDES[kind]]:7}{side[3 - SIDES[kind]]:8}{side[0] + side[3]:8}" if piece else " " * 23
        usual = (CLASSES + "?")[np.bincount(wrong).argmax()] if len(wrong) else ""
        yield f"{name:20}{len(read):7}{len(wrong) / len(read):7.1%}{causes}   {usual}"


def calibration(right: Cells, confidence: Floats) -> Iterator[str]:
    yield f"{'Confidence':20}{'Squares':>7}{'Right':>7}"
    for low, high in pairwise((0, 0.5, 0.8, 0.95, 0.99, 1.01)):
        if (within := (low <= confidence) & (confidence < high)).any():
            yield f"{f'{low} to {min(high, 1)}':20}{within.sum():7}{right[within].mean():7.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="read every Nth photo only")
    add_vision(parser)
    arguments = parser.parse_args()
    try:
        photos = list(labelled(arguments.folders))[:: max(1, arguments.every)]
        if not photos:
            raise BoardcastError("no labels.jsonl with a placement in those folders")
        reader = PhotoReader(vision_of(arguments))
        results = [score(reader, *photo) for photo in photos]
    except BoardcastError as error:
        sys.exit(str(error))
    truth, cells = np.array([one.truth for one in results]), np.array([one.cells for one in results])
    confidence = np.array([one.confidence for one in results])
    for table in (summary(results), errors(truth, cells), calibration(truth == cells, confidence)):
        print(*table, sep="\n", end="\n\n")
    print(f"CPU for a photo, at the median: {np.median([one.seconds for one in results]):.2f} s")


if __name__ == "__main__":
    main()
