"""Finders give rough outlines of whatever looks like a board. The finder `grid` sees one in almost anything."""

from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from ...game.reading import Floats
from ..runtime import WEIGHTS
from .closeup import close_up
from .geometry import Image
from .lattice import plausible
from .networks import shared_network
from .reader import network_input

WIDTH, HEIGHT = 384, 312
FILL = 0.92
"""The picture's share of the network's input: a board that fills its frame needs some surround."""
SURROUND = (110, 110, 110)
LEAST_AREA = 100
"""Smaller patches, in the network's pixels, are specks."""


class Finder(Protocol):
    seeks_lattices: bool
    """Whether the crossings of a board's lines are searched for as well."""

    def outlines(self, image: Image) -> list[Floats]:
        """Four clockwise corners, in the image's pixels, for each board; the likeliest first."""
        ...

    def closer(self, image: Image, outline: Floats) -> Floats | None:
        """The outline again, from a closer look."""
        ...


class GridFinder:
    seeks_lattices = True

    def __init__(self, weights: Path | None = None) -> None:
        self._network = shared_network(weights or WEIGHTS / "finder.onnx")

    def outlines(self, image: Image, fill: float = FILL) -> list[Floats]:
        height, width = image.shape[:2]
        scale = min(WIDTH / width, HEIGHT / height) * fill
        size = np.maximum(np.round([width * scale, height * scale]), 1).astype(int)
        left, top = (WIDTH - size[0]) // 2, (HEIGHT - size[1]) // 2
        padded = np.full((HEIGHT, WIDTH, 3), SURROUND, np.uint8)
        padded[top : top + size[1], left : left + size[0]] = cv2.resize(
            image, size.tolist(), interpolation=cv2.INTER_AREA
        )
        maps = np.asarray(self._network.run(["maps"], {"frame": network_input(padded)})[0])
        inside = (cv2.resize(maps[0, 0], (WIDTH, HEIGHT)) > 0).astype(np.uint8)
        patches = cv2.findContours(inside, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
        hulls = [cv2.convexHull(patch) for patch in sorted(patches, key=cv2.contourArea, reverse=True)]
        quads = [_quad(hull) for hull in hulls if len(hull) >= 4 and cv2.contourArea(hull) >= LEAST_AREA]
        return [((quad + 0.5 - [left, top]) * [width, height] / size).astype(np.float32) for quad in quads]

    def closer(self, image: Image, outline: Floats) -> Floats | None:
        near = close_up(image, outline, margin=0.18)
        return next(filter(plausible, map(near.outward, self.outlines(near.image))), None)


def _quad(hull: cv2.typing.MatLike) -> Floats:
    quad = cv2.approxPolyN(hull, 4).reshape(-1, 2).astype(np.float32)
    return quad if cv2.contourArea(quad, True) > 0 else quad[::-1]
