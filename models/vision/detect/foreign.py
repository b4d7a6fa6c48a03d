"""A user's own ultralytics model, run by ultralytics."""

import threading
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ....game.errors import BoardcastError
from ....game.reading import Floats
from ..geometry import Image
from .boxes import LEAST_SCORE, Detections, merged
from .extra import require_detectors_extra, tame_ultralytics
from .names import NO_PIECE, pieces_named

SUFFIXES = (".pt", ".onnx")
USUAL_SIDE, LONGEST_SIDE = 640, 1280
OTHER_KIND, OTHER_COLOUR = 0.02, 0.002
"""Such a model names one class for a box. These are the odds that are left for each of the others."""
_CONFUSION = np.kron(np.eye(2), np.full((6, 6), OTHER_KIND)) + OTHER_COLOUR + np.eye(12)
_CONFUSION /= _CONFUSION.sum(1, keepdims=True)


class _Foreign:
    def __init__(self, model: Any) -> None:  # noqa: ANN401
        self._model, self._turn = model, threading.Lock()
        model.predict(np.zeros((32, 32, 3), np.uint8), verbose=False, save=False)  # Only now is an export's size known.
        height, width = model.predictor.imgsz or (USUAL_SIDE, USUAL_SIDE)
        self.size = min(int(width), LONGEST_SIDE), min(int(height), LONGEST_SIDE)

    def _predict(self, canvas: Image) -> Any:  # noqa: ANN401
        with self._turn:
            return self._model.predict(canvas, conf=LEAST_SCORE, verbose=False, save=False)[0].cpu().numpy()


class ForeignPieces(_Foreign):
    def __init__(self, model: Any, path: Path) -> None:  # noqa: ANN401
        self._pieces = np.array(pieces_named([str(name) for _, name in sorted(model.names.items())], path))
        if (self._pieces == NO_PIECE).all():
            raise BoardcastError(
                f"{path}: none of its classes is a piece; to find boards, a model needs four keypoints"
            )
        super().__init__(model)

    def detect(self, canvas: Image) -> Detections:
        boxes = self._predict(canvas).boxes
        pieces = self._pieces[boxes.cls.astype(int)]
        kept = pieces != NO_PIECE
        return merged(boxes.xyxy[kept], boxes.conf[kept, None] * _CONFUSION[pieces[kept] - 1])


class ForeignBoards(_Foreign):
    def __init__(self, model: Any, path: Path) -> None:  # noqa: ANN401
        super().__init__(model)
        if (count := model.predictor.model.kpt_shape[0]) != 4:
            raise BoardcastError(f"{path}: it has {count} keypoints, where a board has 4 corners")

    def boards(self, canvas: Image) -> list[tuple[float, Floats]]:
        seen = self._predict(canvas)
        return list(zip(seen.boxes.conf.tolist(), seen.keypoints.data[..., :2], strict=True)) if len(seen) else []


def open_foreign(path: Path) -> ForeignPieces | ForeignBoards:
    """One copy for all boards."""
    if path.suffix.lower() not in SUFFIXES:
        raise BoardcastError(f"{path}: a model's file must end in {' or '.join(SUFFIXES)}")
    require_detectors_extra(str(path))
    return _open_once(path, path.stat().st_mtime_ns)


@lru_cache(2)
def _open_once(path: Path, _written: int) -> ForeignPieces | ForeignBoards:
    tame_ultralytics()
    from ultralytics.models import YOLO

    try:
        model = YOLO(path.absolute())  # Given a bare name that it knows, it would fetch its own file.
        if model.task not in ("detect", "segment", "pose"):
            raise BoardcastError(f"{path}: a model to {model.task}, where one to detect, segment or pose is needed")
        return (ForeignBoards if model.task == "pose" else ForeignPieces)(model, path)
    except BoardcastError:
        raise
    except Exception as error:  # Pickle, torch, ONNX Runtime and ultralytics share no narrower base.
        cause = str(error).replace("ERROR ❌️", "").replace(str(path.absolute()), "it").split(". ")[0]
        raise BoardcastError(
            f"{path}: not a model that ultralytics can run: {' '.join(cause.split())[:200]}"
        ) from error
