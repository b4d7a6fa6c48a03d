"""Labelled pictures held in memory, photographed or rendered."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
import torch
from numpy.random import Generator

from ....game.errors import BoardcastError
from ....game.reading import Cells, Floats
from ...vision.geometry import BOARD, Image, homography, shrunk
from ...vision.stance import Stance
from ..datasets.labelled import Labelled
from ..render.samples import SceneSampler
from ..spoil import spoil

LONGEST = 1024
KEPT_SCENES, SCENES_AT_ONCE = 400, 4


@dataclass(frozen=True, eq=False)
class Example:
    jpeg: bytes
    size: tuple[int, ...]
    source: str
    corners: Floats | None
    """Clockwise."""
    cells: Cells | None
    """Row by row from the first corner."""
    boxes: Floats | None
    """As in Labelled, in pixels."""

    @classmethod
    def of(cls, photo: Labelled) -> "Example":
        if (image := _picture(photo)) is None:
            raise BoardcastError(f"{photo.image}: no such picture, or a damaged one")
        small = shrunk(image, min(1, LONGEST / max(image.shape)), quick=False)
        scale = np.array(small.shape[1::-1]) / (photo.size or image.shape[1::-1])
        corners = None if photo.corners is None else (photo.corners * scale).astype(np.float32)
        cells, boxes = photo.cells, None if photo.boxes is None else photo.boxes * np.r_[1, scale, scale]
        if corners is not None and cv2.contourArea(corners, True) < 0:  # a mirrored photo
            corners, cells = corners[[1, 0, 3, 2]], None if cells is None else cells.reshape(8, 8)[:, ::-1].ravel()
        return cls(_packed(small), small.shape[1::-1], str(photo.source), corners, cells, boxes)

    @property
    def image(self) -> Image:
        return np.asarray(cv2.imdecode(np.frombuffer(self.jpeg, np.uint8), cv2.IMREAD_COLOR), np.uint8)

    @property
    def stance(self) -> Stance | None:
        return None if self.corners is None else Stance.of(homography(BOARD, self.corners), self.size)

    def with_boxes(self, boxes: Floats) -> "Example":
        return replace(self, boxes=boxes)


class Studio:
    """Rendered scenes. On a CPU one costs more than learning from it does, so each is used `uses` times or so."""

    def __init__(self, sampler: SceneSampler, uses: float) -> None:
        self._sampler, self._uses, self._drawn, self._made = sampler, uses, 0, 0
        self._kept = deque[Example](maxlen=KEPT_SCENES)

    def draw(self, rng: Generator) -> Example:
        self._drawn += 1
        if self._made < max(self._drawn / self._uses, min(self._drawn, KEPT_SCENES / 4)):
            self._render()
        return self._kept[rng.integers(len(self._kept))]

    def _render(self) -> None:
        batch = self._sampler.batch(SCENES_AT_ONCE)
        images = (spoil(torch.from_dlpack(batch.images)) * 255).round().byte().flip(1).permute(0, 2, 3, 1).cpu().numpy()
        for image, corners, cells, boxes in zip(images, batch.corners, batch.classes, batch.boxes, strict=True):
            self._kept.append(Example(_packed(image), image.shape[1::-1], "rendered", corners, cells, boxes))
        self._made += SCENES_AT_ONCE


def mixture(photos: Sequence[Example], studio: Studio, photo_share: float, rng: Generator) -> Callable[[], Example]:
    """A large source counts for more than a small one, but not in proportion: it is still one board."""
    _, source, sizes = np.unique([photo.source for photo in photos], return_inverse=True, return_counts=True)
    weights = sizes[source] ** -0.5

    def draw() -> Example:
        if photos and rng.random() < photo_share:
            return photos[rng.choice(len(photos), p=weights / weights.sum())]
        return studio.draw(rng)

    return draw


def _picture(photo: Labelled) -> Image | None:
    try:
        image = cv2.imdecode(np.fromfile(photo.image, np.uint8), cv2.IMREAD_COLOR)
    except (OSError, ValueError, cv2.error):
        return None
    return None if image is None else np.asarray(image, np.uint8)


def _packed(image: Image) -> bytes:
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 95])[1].tobytes()
