"""Training the reader or the finder on rendered scenes, and on real photos where there are any."""

import copy
import logging
import time
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn

from ...game.errors import BoardcastError
from .checkpoints import SECONDS_PER_CHECKPOINT, load_checkpoint, save_checkpoint
from .device import device_named
from .networks.network import Network
from .objectives import Objective, answer
from .photos import Photos
from .render.samples import SceneSampler
from .scenes import joined, rendered
from .spoil import spoil

log = logging.getLogger(__name__)

SHIPPED, IMAGENET = "shipped", "imagenet"
FRESH_RATE, CONTINUED_RATE = 1.5e-3, 5e-4
WARM_UP_STEPS = 200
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
        self._result = out / f"{objective.network.name}.onnx"
        self._checkpoint = self._result.with_suffix(".checkpoint")
        torch.manual_seed(recipe.seed)
        torch.backends.cudnn.benchmark = True
        self._photos = Photos(recipe.photos) if recipe.photos else None
        self._network = self._first_network().to(self._device).train()
        self._average = copy.deepcopy(self._network).eval()
        self._optimiser = torch.optim.AdamW(self._network.parameters(), weight_decay=0.03)
        self._parts = {"network": self._network, "average": self._average, "optimiser": self._optimiser}
        self.step = load_checkpoint(self._checkpoint, repr(recipe), self._parts, self._device)

    def run(self) -> Path:
        """Writes the running average of the weights as ONNX. Ctrl-C leaves a checkpoint instead."""
        seed = (1 + self._recipe.seed) * 2**32 + self.step
        torch.manual_seed(seed)
        sampler, saved, losses = self._sampler(seed), time.monotonic(), list[Tensor]()
        try:
            while self.step < self._recipe.steps:
                losses.append(self._learn_from(sampler))
                if time.monotonic() - saved > SECONDS_PER_CHECKPOINT:
                    self._save_checkpoint()
                    log.info("Step %d of %d: loss %.4f", self.step, self._recipe.steps, torch.stack(losses).mean())
                    saved, losses = time.monotonic(), []
        except KeyboardInterrupt:
            self._save_checkpoint()
            log.info("Stopped at step %d. The same command goes on from there.", self.step)
            raise
        self._average.save(self._result)
        self._checkpoint.unlink(missing_ok=True)
        return self._result

    def error_rate(self, scenes: int) -> float:
        """Of the averaged weights, on rendered scenes that are never trained on."""
        torch.manual_seed(CHECK_SEED)
        sampler, errors = self._sampler(CHECK_SEED), list[Tensor]()
        for first in range(0, scenes, CHECK_BATCH):
            batch = rendered(sampler, min(CHECK_BATCH, scenes - first))
            inputs, answers = self._objective.task(batch._replace(images=spoil(batch.images)))
            with torch.no_grad():
                errors.append(self._objective.errors(answer(self._average, inputs), answers))
        return torch.cat(errors).float().mean().item()

    def _first_network(self) -> Network:
        start, kind = self._recipe.start, self._objective.network
        return kind(imagenet=True) if start == IMAGENET else kind.load(None if start == SHIPPED else Path(start))

    def _sampler(self, seed: int) -> SceneSampler:
        return SceneSampler(seed, self._recipe.meshes, self._objective.wide_share, self._device.type)

    def _learn_from(self, sampler: SceneSampler) -> Tensor:
        recipe, objective = self._recipe, self._objective
        scenes = rendered(sampler, recipe.batch)
        if self._photos:
            count = max(1, round(recipe.batch * PHOTO_SHARE))
            scenes = joined(scenes, self._photos.batch(count, objective.most_zoom, self._device))
        inputs, answers = objective.task(scenes._replace(images=spoil(scenes.images)))
        loss = objective.loss(answer(self._network, inputs), answers)
        peak = recipe.rate or (FRESH_RATE if recipe.start == IMAGENET else CONTINUED_RATE)
        schedule = min((self.step + 1) / WARM_UP_STEPS, 1, (1 - self.step / recipe.steps) * 1.6)
        self._optimiser.param_groups[0]["lr"] = peak * schedule
        self._optimiser.zero_grad()
        loss.backward()
        if not nn.utils.clip_grad_norm_(self._network.parameters(), 1.0).isfinite():
            raise BoardcastError(f"training diverged at step {self.step}: use a lower rate")
        self._optimiser.step()
        self.step += 1
        for average, latest in zip(self._average.weights().values(), self._network.weights().values(), strict=True):
            average.lerp_(latest, max(0.004, 10 / (self.step + 10)))
        return loss.detach()

    def _save_checkpoint(self) -> None:
        save_checkpoint(self._checkpoint, repr(self._recipe), self._parts, self.step)
