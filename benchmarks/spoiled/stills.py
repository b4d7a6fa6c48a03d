"""A real game as photos, about one a ply, with the board's corners and the moves that were played."""

import json
import math
import sys
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import chess
import cv2
import numpy as np
from boardcast.game.reading import Floats
from boardcast.models.vision.geometry.homography import BOARD_CORNERS, homography, project
from cv2.typing import MatLike

WIDTH = 800
"""Stills are scaled to this many pixels across."""
TABLE_COLOUR = (95, 110, 125)


@dataclass(frozen=True)
class StillGame:
    stills: list[MatLike]
    plies: list[int]
    """How many plies have been played in each still."""
    moves: list[str]
    start_fen: str
    corners: Floats
    """The pixels of a1, h1, h8 and a8."""

    @property
    def size(self) -> tuple[int, int]:
        return self.stills[0].shape[1], self.stills[0].shape[0]

    @property
    def square_pixels(self) -> float:
        """The mean side of a square."""
        return math.sqrt(cv2.contourArea(self.corners)) / 8

    def pixels(self, *points: tuple[float, float]) -> Floats:
        """The pixels of (file, rank) points, where the board runs from 0 to 8."""
        return project(homography(BOARD_CORNERS, self.corners), np.array(points))

    def outline(self, square: chess.Square) -> Floats:
        rank, file = divmod(square, 8)
        return self.pixels((file, rank), (file + 1, rank), (file + 1, rank + 1), (file, rank + 1))

    def centres(self) -> Floats:
        """The pixels of the squares' centres, from a1 to h8."""
        return self.pixels(*[(square % 8 + 0.5, square // 8 + 0.5) for square in chess.SQUARES])

    def board(self, ply: int) -> chess.Board:
        board = chess.Board(self.start_fen)
        for uci in self.moves[:ply]:
            board.push_uci(uci)
        return board

    def stage(self, base: int, wanted: chess.Board) -> MatLike:
        """A position that was never photographed, patched onto still `base` from real squares. For high cameras."""
        positions = [self.board(ply).piece_map() for ply in self.plies]
        image = self.stills[base].copy()
        for square in chess.SQUARES:
            piece = wanted.piece_at(square)
            if positions[base].get(square) == piece:
                continue

            donors = [
                (*_unlikeness(square, donor), abs(index - base), index, donor)
                for index, position in enumerate(positions)
                for donor in chess.SQUARES
                if position.get(donor) == piece
            ]
            *_, index, donor = min(donors)
            warp = homography(self.outline(donor), self.outline(square))
            mask = np.zeros(image.shape[:2], np.uint8)
            cv2.fillConvexPoly(mask, self.outline(square).round().astype(np.int32), 1)
            cv2.copyTo(cv2.warpPerspective(self.stills[index], warp, self.size), mask, image)
        return image


def _unlikeness(square: chess.Square, other: chess.Square) -> tuple[int, float]:
    """Whether two squares differ in colour, and how far apart they are."""
    return chess.square_manhattan_distance(square, other) % 2, math.dist(divmod(square, 8), divmod(other, 8))


def _read_still(path: Path) -> MatLike:
    still = cv2.imread(str(path))
    if still is None:
        sys.exit(f"{path}: not a picture")
    return still


def read_meta(folder: Path) -> dict:
    return json.loads((folder / "meta.json").read_text(encoding="utf-8"))


def labelled_corners(meta: dict) -> Floats:
    return np.array([meta["corners"][name] for name in ("a1", "h1", "h8", "a8")], np.float32)


@lru_cache(4)
def load_stills(folder: Path, plies: int) -> StillGame:
    """Load a game's first plies from a folder with frames/ and a meta.json that has `frame_ply` and `corners`."""
    meta = read_meta(folder)
    counts = [ply for ply in meta["frame_ply"] if ply <= plies]
    stills = [_read_still(path) for path in sorted((folder / "frames").iterdir())[: len(counts)]]
    corners = labelled_corners(meta)

    height, width = stills[0].shape[:2]
    if width < 640:  # A tight crop gets a table to stand on.
        x = (WIDTH - width) // 2
        y = (600 - height) // 2
        stills = [cv2.copyMakeBorder(still, y, y, x, x, cv2.BORDER_CONSTANT, value=TABLE_COLOUR) for still in stills]
        corners += (x, y)
        height, width = stills[0].shape[:2]

    size = WIDTH, round(height * WIDTH / width / 2) * 2
    stills = [cv2.resize(still, size, interpolation=cv2.INTER_AREA) for still in stills]
    return StillGame(stills, counts, meta["moves_uci"][: counts[-1]], meta["start_fen"], corners * WIDTH / width)
