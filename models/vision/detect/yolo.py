"""Our YOLO networks, which run in ONNX Runtime."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ....game.appearance import unit_rows
from ....game.errors import BoardcastError
from ....game.reading import Floats
from ...runtime import WEIGHTS
from ..geometry import Image
from ..networks import shared_network
from ..reader import network_input
from .boxes import Detections, from_middles, merged
from .canvas import CANVAS

PIECES, CORNERS = "yolo-pieces.onnx", "yolo-corners.onnx"
COLUMNS = {PIECES: 4 + 12, CORNERS: 4 + 1 + 4 * 3}


def kind_of(path: Path) -> str | None:
    """PIECES or CORNERS, if the file is a network that our training wrote."""
    if path.suffix.lower() != ".onnx":
        return None
    network = shared_network(path)
    ports = [(port.name, *port.shape[-1:]) for port in (*network.get_inputs(), network.get_outputs()[0])]
    return next((kind for kind, width in COLUMNS.items() if ports == [("canvas", CANVAS[0]), ("rows", width)]), None)


class YoloNetwork:
    size: tuple[int, int] = CANVAS

    def __init__(self, kind: str, path: Path | None) -> None:
        self._network = shared_network(path := path or WEIGHTS / kind)
        if kind_of(path) != kind:
            raise BoardcastError(f"{path}: not a network that `boardcast train {Path(kind).stem}` wrote")

    def run(self, canvas: Image) -> list[Floats]:
        return [np.asarray(output)[0] for output in self._network.run(None, {"canvas": network_input(canvas)})]


class PieceDetector(YoloNetwork):
    def __init__(self, path: Path | None = None) -> None:
        super().__init__(PIECES, path)

    def detect(self, canvas: Image) -> Detections:
        rows, *maps = self.run(canvas)
        return replace(merged(from_middles(rows), rows[:, 4:]), describe=partial(_sampled, maps) if maps else None)


def _sampled(maps: list[Floats], pixels: Floats) -> Floats:
    """Each map's channels at these pixels, between its four nearest cells."""
    parts = []
    for features in maps:
        size = np.array(features.shape[:0:-1])
        place = np.clip(pixels / CANVAS * size - 0.5, 0, size - 1.001)
        (x, y), (across, down) = place.astype(int).T, (place % 1).T
        above, below = (features[:, row, x] * (1 - across) + features[:, row, x + 1] * across for row in (y, y + 1))
        parts.append(unit_rows((above * (1 - down) + below * down).T))
    return np.hstack(parts).astype(np.float32)
