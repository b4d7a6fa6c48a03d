"""Trains the reader or the finder on rendered scenes, and on real photos if any are given."""

import math
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch
from torch import Tensor

from ..networks.onnx_network import OnnxNetwork
from ..synthetic.render.scene_sampler import SceneSampler
from .augmentation import add_camera_faults
from .device import device_named
from .loop import TrainingLoop
from .objectives import VisionObjective, predict
from .photo_sampler import PhotoSampler
from .scene_batch import concatenate_scenes, render_scenes

SHIPPED = "shipped"
IMAGENET = "imagenet"
FRESH_LEARNING_RATE = 1.5e-3
FINE_TUNING_LEARNING_RATE = 5e-4
PHOTO_SHARE = 0.1
VALIDATION_SEED = 0
"""The scenes that measure a network are the same in every run. Training uses other seeds."""
VALIDATION_BATCH = 8


@dataclass(frozen=True)
class VisionTrainingConfig:
    """The options of `boardcast train reader` and `boardcast train finder`."""

    steps: int
    batch: int
    start: str = SHIPPED
    """SHIPPED, IMAGENET or the path of an ONNX file."""
    rate: float | None = None
    seed: int = 0
    meshes: Path | None = None
    photos: tuple[Path, ...] = ()


class VisionTrainer:
    """One training run. If `out` holds its checkpoint, it resumes from there."""

    def __init__(
        self, objective: VisionObjective, config: VisionTrainingConfig, out: Path, device: str = "auto"
    ) -> None:
        self._objective = objective
        self._config = config
        self._device = device_named(device)
        torch.manual_seed(config.seed)
        self._photos = PhotoSampler(config.photos) if config.photos else None
        self._loop = TrainingLoop(self._initial_network(), repr(config), out, self._device)

    @property
    def step(self) -> int:
        return self._loop.step

    def run(self, seconds: float = math.inf) -> Path:
        """Train to the last step, or for `seconds` if that ends sooner, and return the ONNX file."""
        config = self._config
        seed = (1 + config.seed) * 2**32 + self.step
        torch.manual_seed(seed)
        peak_rate = config.rate
        if peak_rate is None:
            peak_rate = FRESH_LEARNING_RATE if config.start == IMAGENET else FINE_TUNING_LEARNING_RATE
        return self._loop.run(partial(self._loss, self._sampler(seed)), config.steps, peak_rate, seconds)

    def error_rate(self, scenes: int) -> float:
        """Return the error rate of the averaged weights, on rendered scenes that are never trained on."""
        torch.manual_seed(VALIDATION_SEED)
        sampler = self._sampler(VALIDATION_SEED)
        errors: list[Tensor] = []
        for first in range(0, scenes, VALIDATION_BATCH):
            batch = render_scenes(sampler, min(VALIDATION_BATCH, scenes - first))
            inputs, targets = self._objective.task(batch._replace(images=add_camera_faults(batch.images)))
            with torch.no_grad():
                errors.append(self._objective.errors(predict(self._loop.average, inputs), targets))

        return torch.cat(errors).float().mean().item()

    def _initial_network(self) -> OnnxNetwork:
        start = self._config.start
        network_class = self._objective.network
        if start == IMAGENET:
            return network_class(imagenet=True)
        return network_class.load(None if start == SHIPPED else Path(start))

    def _sampler(self, seed: int) -> SceneSampler:
        return SceneSampler(seed, self._config.meshes, self._objective.wide_share, self._device.type)

    def _loss(self, sampler: SceneSampler) -> Tensor:
        config = self._config
        objective = self._objective
        scenes = render_scenes(sampler, config.batch)
        if self._photos:
            count = max(1, round(config.batch * PHOTO_SHARE))
            scenes = concatenate_scenes(scenes, self._photos.batch(count, objective.max_zoom, self._device))

        inputs, targets = objective.task(scenes._replace(images=add_camera_faults(scenes.images)))
        return objective.loss(predict(self._loop.network, inputs), targets)
