"""Labelled real photos, framed like rendered scenes."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from torch.nn import functional

from ...game.errors import BoardcastError
from ...game.reading import Cells, Floats
from ..vision.geometry import Image
from .datasets.jsonl import LABELS, read_jsonl
from .render.samples import HEIGHT, WIDTH
from .scenes import UNKNOWN, Scenes
from .spoil import GAMMA, uniform
from .warps import size_of

MOST_PHOTOS = 10_000
"""Each takes 0.64 MB of memory."""
FILL = 0.78
CORNERS_ONLY_WEIGHT = 0.4
MIRRORED = [1, 0, 3, 2]


class Photos:
    """Every photo with corners in the labels.jsonl files in or under some folders."""

    def __init__(self, folders: Sequence[Path]) -> None:
        sources = {path: _labels(path) for folder in folders for path in _label_files(folder)}
        if not 0 < (count := sum(map(len, sources.values()))) <= MOST_PHOTOS:
            raise BoardcastError(f"{folders[0]}: {count} photos have corners; training takes 1 to {MOST_PHOTOS}")
        framed = [_frame(*label) for labels in sources.values() for label in labels]
        self._images, self._corners, self._classes = (torch.from_numpy(np.stack(x)) for x in zip(*framed, strict=True))
        # A large source counts for more than a small one, but not in proportion: it is still one board.
        sizes = torch.tensor([len(labels) for labels in sources.values() for _ in labels])
        self._weights = sizes**-0.5 * torch.where(self._classes[:, 0] == UNKNOWN, CORNERS_ONLY_WEIGHT, 1)

    def __len__(self) -> int:
        return len(self._images)

    def batch(self, count: int, most_zoom: float, device: torch.device) -> Scenes:
        """In linear light; shrunk, shifted, tilted and perhaps mirrored."""
        chosen = torch.multinomial(self._weights, count, replacement=True)
        images = self._images[chosen].to(device).permute(0, 3, 1, 2) / 255
        corners, classes = self._corners[chosen].to(device), self._classes[chosen].to(device).long()
        size = size_of(images)
        corners = corners / size * 2 - 1
        if torch.rand(()) < 0.5:
            images, classes = images.flip(3), classes.view(-1, 8, 8).flip(2).flatten(1)
            corners = (corners * corners.new_tensor([-1, 1]))[:, MIRRORED]
        zoom = uniform(images, 0.9, most_zoom)[..., 0]
        angle = torch.randn(count, device=device) * 0.08
        turn = torch.stack([angle.cos(), -angle.sin(), angle.sin(), angle.cos()], 1).view(count, 2, 2)
        shift = (torch.rand(count, 1, 2, device=device) - 0.5) * (zoom - 0.8)
        grid = functional.affine_grid(torch.cat([turn * zoom, shift.mT], 2), list(images.shape), align_corners=False)
        images = functional.grid_sample(images, grid, padding_mode="border", align_corners=False)
        corners = ((corners - shift) @ turn / zoom + 1) / 2 * size
        return Scenes(images**GAMMA, corners, classes, torch.zeros_like(classes, dtype=torch.bool))


def _label_files(folder: Path) -> list[Path]:
    if not (paths := sorted(folder.rglob(LABELS))):
        raise BoardcastError(f"{folder}: not a folder with a {LABELS} in or under it")
    return paths


def _labels(path: Path) -> list[tuple[Path, Floats, Cells]]:
    """Each photo's path, corners from a8 round to a1, and 8 x 8 classes."""
    return [
        (one.image, one.corners, (np.full(64, UNKNOWN, np.int8) if one.cells is None else one.cells).reshape(8, 8))
        for one in read_jsonl(path, boxes=False)
        if one.corners is not None
    ]


def _frame(path: Path, corners: Floats, cells: Cells) -> tuple[Image, Floats, Cells]:
    """The photo in RGB at a scene's size, with its labels in the picture's order."""
    image = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB) if path.is_file() else None
    if image is None:
        raise BoardcastError(f"{path}: no such picture, or a damaged one")
    if cv2.contourArea(corners, True) < 0:  # a mirrored photo
        corners, cells = corners[MIRRORED], cells[:, ::-1]
    turns = max(range(4), key=lambda turns: _uprightness(np.roll(corners, -turns, 0)))
    corners, cells = np.roll(corners, -turns, 0), np.rot90(cells, turns)
    extent = np.ptp(corners, axis=0)
    scale = float(min([WIDTH, HEIGHT] / extent)) * FILL
    shift = np.round([WIDTH / 2, HEIGHT * 0.54] - (corners.min(0) + extent / 2) * scale)
    image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    image = cv2.warpAffine(image, np.c_[np.eye(2), shift], (WIDTH, HEIGHT), borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(image, np.uint8), (corners * scale + shift).astype(np.float32), cells.ravel()


def _uprightness(corners: Floats) -> float:
    """Highest for the naming whose near edge is lowest in the picture."""
    across, down = np.array([[-1, 1, 1, -1], [-1, -1, 1, 1]]) @ corners
    return float(across[0] / np.linalg.norm(across) + down[1] / np.linalg.norm(down))
