"""Training the reader or the finder on rendered scenes, and on real photos where there are any."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch
from torch import Tensor

from .device import device_named
from .loop import Loop
from .networks.network import Network
from .objectives import Objective, answer
from .photos import Photos
from .render.samples import SceneSampler
from .scenes import joined, rendered
from .spoil import spoil

SHIPPED, IMAGENET = "shipped", "imagenet"
FRESH_RATE, CONTINUED_RATE = 1.5e-3, 5e-4
PHOTO_SHARE = 0.1
CHECK_SEED, CHECK_BATCH = 0, 8
"""The scenes that measure a network are the same in every run. Training draws from other streams."""


@dataclass(frozen=True)
class Recipe:
    steps: int
    batch: int
    start: str = SHIPPED
    """SHIPPED, IMAGENET or the path of an ONNX file."""
    rate: float | None = None
    seed: int = 0
    meshes: Path | None = None
    photos: tuple[Path, ...] = ()


class Trainer:
    """One run. If `out` holds its checkpoint, it goes on from there."""

    def __init__(self, objective: Objective, recipe: Recipe, out: Path, device: str = "auto") -> None:
        self._objective, self._recipe, self._device = objective, recipe, device_named(device)
        torch.manual_seed(recipe.seed)
        self._photos = Photos(recipe.photos) if recipe.photos else None
        self._loop = Loop(self._first_network(), repr(recipe), out, self._device)

    @property
    def step(self) -> int:
        return self._loop.step

    def run(self) -> Path:
        recipe = self._recipe
        torch.manual_seed(seed := (1 + recipe.seed) * 2**32 + self.step)
        peak = recipe.rate or (FRESH_RATE if recipe.start == IMAGENET else CONTINUED_RATE)
        return self._loop.run(partial(self._loss, self._sampler(seed)), recipe.steps, peak)

    def error_rate(self, scenes: int) -> float:
        """Of the averaged weights, on rendered scenes that are never trained on."""
        torch.manual_seed(CHECK_SEED)
        sampler, errors = self._sampler(CHECK_SEED), list[Tensor]()
        for first in range(0, scenes, CHECK_BATCH):
            batch = rendered(sampler, min(CHECK_BATCH, scenes - first))
            inputs, answers = self._objective.task(batch._replace(images=spoil(batch.images)))
            with torch.no_grad():
                errors.append(self._objective.errors(answer(self._loop.average, inputs), answers))
        return torch.cat(errors).float().mean().item()

    def _first_network(self) -> Network:
        start, kind = self._recipe.start, self._objective.network
        return kind(imagenet=True) if start == IMAGENET else kind.load(None if start == SHIPPED else Path(start))

    def _sampler(self, seed: int) -> SceneSampler:
        return SceneSampler(seed, self._recipe.meshes, self._objective.wide_share, self._device.type)

    def _loss(self, sampler: SceneSampler) -> Tensor:
        recipe, objective = self._recipe, self._objective
        scenes = rendered(sampler, recipe.batch)
        if self._photos:
            count = max(1, round(recipe.batch * PHOTO_SHARE))
            scenes = joined(scenes, self._photos.batch(count, objective.most_zoom, self._device))
        inputs, answers = objective.task(scenes._replace(images=spoil(scenes.images)))
        return objective.loss(answer(self._loop.network, inputs), answers)
