"""Our YOLO networks, which run in ONNX Runtime."""

from pathlib import Path

import numpy as np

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
    ports = [(port.name, *port.shape[-1:]) for port in (*network.get_inputs(), *network.get_outputs())]
    return next((kind for kind, width in COLUMNS.items() if ports == [("canvas", CANVAS[0]), ("rows", width)]), None)


class YoloNetwork:
    size = CANVAS

    def __init__(self, kind: str, path: Path | None) -> None:
        self._network = shared_network(path := path or WEIGHTS / kind)
        if kind_of(path) != kind:
            raise BoardcastError(f"{path}: not a network that `boardcast train {Path(kind).stem}` wrote")

    def rows(self, canvas: Image) -> Floats:
        return np.asarray(self._network.run(["rows"], {"canvas": network_input(canvas)})[0])[0]


class PieceDetector(YoloNetwork):
    def __init__(self, path: Path | None = None) -> None:
        super().__init__(PIECES, path)

    def detect(self, canvas: Image) -> Detections:
        rows = self.rows(canvas)
        return merged(from_middles(rows), rows[:, 4:])
