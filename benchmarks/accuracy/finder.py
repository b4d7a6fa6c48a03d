"""How well the finder's network outlines real boards, and how often it outlines what is not one.

    python -m benchmarks finder FOLDER... [--every N] [--weights DIR]

The photos are those with corners in the labels.jsonl files under the folders. Each is tried as it is, and altered in
several ways. The diagrams have Lichess's symbols, which the finder was not trained on. Chromium draws them.
"""

import argparse
import random
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import chess
import chess.svg
import cv2
import numpy as np
from boardcast.game.reading import Floats
from boardcast.models.training.datasets.jsonl import LABELS, read_jsonl
from boardcast.models.vision.config import VisionConfig
from boardcast.models.vision.finding.finder import GridFinder
from boardcast.models.vision.geometry.homography import Image, clockwise, corner_distance, match_corner_order

from tests.support.processes import chromium

MAX_ERROR = 0.5
"""In squares, at the worst corner. An outline that is further off may be fitted to the wrong squares."""
CUT = 0.15
"""The share of a board's extent that is put out of frame."""
BARREL = 0.2
MIN_STRIP = 48
"""In pixels. A narrower strip beside the board is not tried as a picture."""
DIAGRAM_COLOURS = [("#f0d9b5", "#b58863"), ("#ebecd0", "#779556"), ("#ffce9e", "#d18b47"), ("#dee3e6", "#8ca2ad")]
DIAGRAM_COUNT = 12


def draw_diagrams() -> list[Image]:
    """Draw positions from a random game, in several colours."""
    rng = random.Random(0)
    board = chess.Board()
    diagrams = []
    with chromium() as browser:
        page = browser.new_page()
        for number in range(DIAGRAM_COUNT):
            light, dark = DIAGRAM_COLOURS[number % len(DIAGRAM_COLOURS)]
            colours = {"square light": light, "square dark": dark}
            page.set_content(chess.svg.board(board, size=400, colors=colours, coordinates=number % 3 == 0))
            png = page.locator("svg").screenshot()
            diagrams.append(np.asarray(cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR), np.uint8))
            for _ in range(6):
                board.push(rng.choice(list(board.legal_moves)))
    return diagrams


def cut_off(image: Image, corners: Floats, side: int) -> tuple[Image, Floats]:
    """Crop a photo at the left, top, right or bottom, so that part of the board is out of frame."""
    box = np.array([0, 0, *image.shape[1::-1]])
    inset = np.ptp(corners, axis=0) * CUT
    box[side] = np.r_[corners.min(0) + inset, corners.max(0) - inset][side]
    left, top, right, bottom = box.clip(min=0)
    return image[top:bottom, left:right], corners - [left, top]


def bend(image: Image, corners: Floats) -> tuple[Image, Floats]:
    """Give a photo the barrel distortion of a wide lens."""
    height, width = image.shape[:2]
    camera = np.array([[np.hypot(width, height) / 2, 0, width / 2], [0, np.hypot(width, height) / 2, height / 2]])
    camera = np.r_[camera, [[0, 0, 1]]]
    distortion = np.array([BARREL, 0, 0, 0])
    moved = cv2.undistortPoints(corners[:, None], camera, distortion, P=camera)[:, 0]
    return np.asarray(cv2.undistort(image, camera, distortion), np.uint8), np.asarray(moved, np.float32)


def widest_strip(image: Image, corners: Floats) -> Image:
    """The largest part of a photo that lies wholly to one side of the board."""
    left, top = corners.min(0).clip(min=0).astype(int)
    right, bottom = corners.max(0).astype(int)
    return max(image[:, :left], image[:top], image[:, right:], image[bottom:], key=lambda strip: min(strip.shape[:2]))


def beside(image: Image, diagram: Image) -> Image:
    """Put a diagram to the right of a picture, as a stream does."""
    height = len(image)
    side = height * 3 // 4
    panel = np.full((height, height, 3), 35, np.uint8)
    panel[height // 8 :, height // 8 :][:side, :side] = cv2.resize(diagram, (side, side), interpolation=cv2.INTER_AREA)
    return np.hstack([image, panel])


def outlines_board(finder: GridFinder, image: Image, corners: Floats) -> bool:
    """Whether the likeliest outline, after a closer look, lies on the board."""
    outlines = finder.outlines(image)
    refined = finder.refine(image, outlines[0]) if outlines else None
    return refined is not None and corner_distance(corners, match_corner_order(corners, refined)) < MAX_ERROR


def trials(finder: GridFinder, image: Image, corners: Floats, diagram: Image, side: int) -> Iterator[tuple[str, bool]]:
    """Yield the name of each way of trying one photo, and whether the finder was right."""
    yield "Outlined as it is", outlines_board(finder, image, corners)
    yield "Outlined partly out of frame", outlines_board(finder, *cut_off(image, corners, side))
    yield "Outlined through a wide lens", outlines_board(finder, *bend(image, corners))
    yield "Outlined beside a diagram", outlines_board(finder, beside(image, diagram), corners)

    strip = widest_strip(image, corners)
    if min(strip.shape[:2]) >= MIN_STRIP:
        yield "No outline with no board", not finder.outlines(strip)
        table = np.asarray(cv2.resize(strip, (400, 400)), np.uint8)
        yield "No outline with a diagram alone", not finder.outlines(beside(table, diagram))


def main(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="try every Nth photo only")
    parser.add_argument("--weights", type=Path, metavar="DIR")
    options = parser.parse_args()

    label_files = [path for folder in options.folders for path in sorted(folder.rglob(LABELS))]
    photos = [photo for path in label_files for photo in read_jsonl(path, boxes=False)]
    labels = [(photo.image, clockwise(photo.corners)) for photo in photos if photo.corners is not None]
    if not labels:
        sys.exit(f"no {LABELS} with corners in those folders")

    finder = GridFinder(VisionConfig(weights=options.weights).custom_weights.finder)
    diagrams = draw_diagrams()
    tried: Counter[str] = Counter()
    right: Counter[str] = Counter()
    for number, (path, corners) in enumerate(labels[:: max(1, options.every)]):
        image = np.asarray(cv2.imread(str(path)), np.uint8)
        for name, is_right in trials(finder, image, corners, diagrams[number % len(diagrams)], number % 4):
            tried[name] += 1
            right[name] += is_right

    for name, count in tried.items():
        print(f"{name:34}{right[name]:4} of {count:3}{right[name] / count:8.1%}")
