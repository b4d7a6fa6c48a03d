"""What a detector is trained on, and the photos that are held apart to measure it."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator

from ....game.errors import BoardcastError
from ...vision.detect.yolo import PieceDetector
from ..datasets.labelled import Labelled
from ..datasets.reading import read_datasets
from ..render.samples import SceneSampler
from ..trainer import SHIPPED
from .examples import Example, Studio, mixture
from .guess import guessed_boxes

log = logging.getLogger(__name__)

PHOTO_SHARE, CPU_USES = 0.55, 4


@dataclass(frozen=True)
class Recipe:
    data: tuple[Path, ...]
    steps: int
    batch: int
    start: str = SHIPPED
    """SHIPPED, or the path of an ONNX file or a state dict."""
    rate: float = 0.0
    seed: int = 0
    meshes: Path | None = None


class Album:
    def __init__(self, recipe: Recipe, wanted: Callable[[Labelled], bool], needs: str) -> None:
        self.recipe, photos = recipe, list(filter(wanted, read_datasets(recipe.data)))
        if not photos:
            raise BoardcastError(f"{recipe.data[0]}: no photo has {needs}")
        learnt = [photo for photo in photos if not photo.held_apart] or photos
        self.photos = [Example.of(photo) for photo in learnt]
        self.held_apart = [Example.of(photo) for photo in photos if photo.held_apart and learnt is not photos]
        log.info("%d photos to learn from, and %d held apart", len(self.photos), len(self.held_apart))

    @classmethod
    def of_boards(cls, recipe: Recipe) -> "Album":
        return cls(recipe, lambda photo: photo.corners is not None, "a board's four corners")

    @classmethod
    def of_pieces(cls, recipe: Recipe) -> "Album":
        needs = "boxes round its pieces, or corners and a position"
        album = cls(recipe, lambda photo: photo.boxes is not None or photo.cells is not None, needs)
        detector = PieceDetector()
        album.photos = [
            photo.with_boxes(guessed_boxes(photo, detector)) if photo.boxes is None else photo for photo in album.photos
        ]
        return album

    def drawing(
        self, device: torch.device, step: int, wide_share: float = 0
    ) -> tuple[Callable[[], Example], Generator]:
        """A run that goes on from a later step draws anew."""
        torch.manual_seed(seed := (1 + self.recipe.seed) * 2**32 + step)
        sampler, rng = SceneSampler(seed, self.recipe.meshes, wide_share, device.type), np.random.default_rng(seed)
        return mixture(self.photos, Studio(sampler, CPU_USES if device.type == "cpu" else 1), PHOTO_SHARE, rng), rng
