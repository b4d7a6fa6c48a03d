"""Two methods that the published detector pipeline tried and gave up, for benchmarks/detectors.py alone.

Each is fitted on first use, to the pictures that the shipped detectors learn from, and kept in the cache folder.
"""

from pathlib import Path

import cv2
import numpy as np
import torch
from boardcast.game.reading import Floats
from boardcast.models.bfloat16 import has_bfloat16
from boardcast.models.training.detect.album import Album, Recipe
from boardcast.models.training.detect.dino import crops_of
from boardcast.models.training.detect.vary import corners_sheet, pieces_sheet
from boardcast.models.training.networks.resnet import imagenet_weights, standardise
from boardcast.models.vision.detect.canvas import CANVAS
from boardcast.models.vision.geometry import Image
from scipy.cluster.vq import kmeans2
from torch import Tensor, nn
from torchvision.models import resnet18

SIDE, BATCH, RATE = 224, 16, 1e-3
CLUSTERS, CROPS = 12, 12
CPU = torch.device("cpu")


class CornerRegression:
    """An ImageNet ResNet18 whose last layer gives the eight coordinates."""

    size: tuple[int, int] = CANVAS

    def __init__(self, file: Path) -> None:
        self._network = _resnet().eval()
        self._network.load_state_dict(torch.load(file, weights_only=True))

    @staticmethod
    def fit(file: Path, recipe: Recipe) -> None:
        draw, rng = Album.of_boards(recipe).drawing(CPU, 0, wide_share=0.7)
        network = _resnet().to(memory_format=torch.channels_last)  # pyright: ignore[reportCallIssue]
        network.load_state_dict({name: x for name, x in imagenet_weights().items() if "fc." not in name}, strict=False)
        optimiser, steps = torch.optim.AdamW(network.parameters()), -(-recipe.steps // BATCH)
        for step in range(steps):
            images, corners = [], []
            while len(images) < BATCH:
                if (sheet := corners_sheet(draw, rng)).corners is not None and len(sheet.corners) == 1:
                    images.append(sheet.image)
                    corners.append(sheet.corners[0] / CANVAS - 0.5)
            optimiser.param_groups[0]["lr"] = RATE * min((step + 1) / 20, 1 - step / steps)
            optimiser.zero_grad()
            with torch.autocast("cpu", enabled=has_bfloat16(CPU)):
                answers = network(_inputs(images))
            (answers - torch.tensor(np.array(corners)).flatten(1)).abs().mean().backward()
            optimiser.step()
        torch.save(network.state_dict(), file)

    def boards(self, canvas: Image) -> list[tuple[float, Floats]]:
        with torch.inference_mode():
            return [(1.0, (self._network(_inputs([canvas])).numpy().reshape(4, 2) + 0.5) * CANVAS)]


class Clusters:
    """Twelve means of DINO's tokens, found with no labels. Each then stands for the pieces that fell to it."""

    def __init__(self, file: Path) -> None:
        with np.load(file) as stored:
            self._means, self._shares = stored["means"], stored["shares"]

    @staticmethod
    def fit(file: Path, recipe: Recipe) -> None:
        from boardcast.models.vision.detect.dino import shared_backbone

        draw, rng = Album.of_pieces(recipe).drawing(CPU, 0)
        pictures = [crops_of(pieces_sheet(draw(), rng), CROPS, rng) for _ in range(recipe.steps)]
        tokens = shared_backbone().tokens([crop for crops, _ in pictures for crop in crops])
        means, nearest = kmeans2(tokens, CLUSTERS, iter=50, minit="++", rng=rng)
        counts = np.full((CLUSTERS, 12), 0.1)
        np.add.at(counts, (nearest, np.concatenate([kinds for _, kinds in pictures]).astype(int)), 1)
        np.savez(file, means=means, shares=counts / counts.sum(1, keepdims=True))

    def kinds(self, tokens: Floats) -> Floats:
        return self._shares[np.linalg.norm(tokens[:, None] - self._means, axis=2).argmin(1)]


def _resnet() -> nn.Module:
    return resnet18(num_classes=8)


def _inputs(images: list[Image]) -> Tensor:
    small = [cv2.resize(image, (SIDE, SIDE), interpolation=cv2.INTER_AREA)[..., ::-1] for image in images]
    return standardise(torch.from_numpy(np.stack(small)).permute(0, 3, 1, 2) / 255)
