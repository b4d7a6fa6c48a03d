"""Ultralytics' YOLOv8n for the pieces, and YOLOv8n-pose for a board and its corners."""

import pickle
from pathlib import Path
from typing import Self

import torch
from torch import Tensor, nn

from ....game.errors import BoardcastError
from ...vision.detect.canvas import CANVAS
from ...vision.detect.extra import tame_ultralytics
from .network import Network


class Yolo(Network):
    inputs = ("canvas",)
    outputs = ("rows",)

    def __init__(self, model: nn.Module) -> None:
        from ultralytics.cfg import get_cfg

        super().__init__()
        self.yolo = model
        self.yolo.args = get_cfg()  # pyright: ignore  # the weights of the loss's parts

    @classmethod
    def from_state(cls, path: Path) -> Self:
        """From a file that holds the bare state dict of ultralytics' model."""
        network = cls()  # pyright: ignore[reportCallIssue]
        try:
            network.yolo.load_state_dict(torch.load(path, "cpu", weights_only=True))
        except OSError as error:
            raise BoardcastError(f"{path}: {error.strerror or 'damaged'}") from error
        except (RuntimeError, TypeError, EOFError, KeyError, IndexError, pickle.UnpicklingError) as error:
            raise BoardcastError(f"{path}: not the state dict of a {cls.name} network") from error
        return network.eval()

    def example(self) -> tuple[Tensor, ...]:
        return (torch.rand(1, 3, *CANVAS[::-1]),)

    def forward(self, canvas: Tensor) -> Tensor:
        """For each anchor: a box's centre and size, a score for each class, and any corners' x, y and score."""
        return self.yolo(canvas)[0].mT

    def loss(self, batch: dict[str, Tensor]) -> Tensor:
        """`batch` is laid out as ultralytics' own loaders would."""
        return self.yolo(batch)[0].sum() / len(batch["img"])


class PiecesNetwork(Yolo):
    name = "yolo-pieces"

    def __init__(self) -> None:
        tame_ultralytics()
        from ultralytics.nn.tasks import DetectionModel

        super().__init__(DetectionModel("yolov8n.yaml", nc=12, verbose=False))


class CornersNetwork(Yolo):
    """The corners run clockwise from the one nearest the picture's top left."""

    name = "yolo-corners"

    def __init__(self) -> None:
        tame_ultralytics()
        from ultralytics.nn.tasks import PoseModel

        super().__init__(PoseModel("yolov8n-pose.yaml", nc=1, data_kpt_shape=(4, 3), verbose=False))
