"""Fine-tuning a YOLO network on labelled photos, among rendered scenes that keep it from forgetting other sets."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from ...vision.detect.canvas import CANVAS
from ..loop import Loop
from ..networks.yolo import CornersNetwork, PiecesNetwork, Yolo
from ..trainer import SHIPPED
from .album import Album
from .vary import Sheet, corners_sheet, pieces_sheet

STEM = 3
"""On a CPU, so many layers stay as they are. They hold a hundredth of the weights and cost a fifth of the time."""


def first_network(name: str, start: str) -> Yolo:
    kind, path = CornersNetwork if name == CornersNetwork.name else PiecesNetwork, Path(start)
    return kind.from_state(path) if path.suffix == ".pt" else kind.load(None if start == SHIPPED else path)


def train_yolo(network: Yolo, album: Album, out: Path, device: torch.device) -> Path:
    recipe, finds_boards = album.recipe, isinstance(network, CornersNetwork)
    loop = Loop(network.to(memory_format=torch.channels_last), repr(recipe), out, device)  # pyright: ignore
    for module in loop.network.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.eval()  # A few pictures' statistics would be noise.
    if device.type == "cpu":
        network.yolo.model[:STEM].requires_grad_(False)  # pyright: ignore
    draw, rng = album.drawing(device, loop.step, wide_share=0.7 * finds_boards)
    sheet = partial(corners_sheet, draw, rng) if finds_boards else lambda: pieces_sheet(draw(), rng)

    def next_loss() -> Tensor:
        batch = _batch([sheet() for _ in range(recipe.batch)])
        return network.loss({name: tensor.to(device) for name, tensor in batch.items()})

    return loop.run(next_loss, recipe.steps, recipe.rate)


def _batch(sheets: Sequence[Sheet]) -> dict[str, Tensor]:
    rows = np.concatenate([sheet.boxes for sheet in sheets])
    low, high = rows[:, 1:3] / CANVAS, rows[:, 3:] / CANVAS
    labels = {
        "batch_idx": np.repeat(np.arange(len(sheets)), [len(sheet.boxes) for sheet in sheets]),
        "cls": rows[:, :1],
        "bboxes": np.c_[(low + high) / 2, high - low],
    }
    if boards := [sheet.corners / CANVAS for sheet in sheets if sheet.corners is not None]:
        labels["keypoints"] = np.insert(np.concatenate(boards), 2, 2, axis=2)  # 2 marks a corner as labelled
    images = torch.from_numpy(np.stack([sheet.image[..., ::-1] for sheet in sheets])).permute(0, 3, 1, 2) / 255
    return {"img": images} | {name: torch.from_numpy(array).float() for name, array in labels.items()}
