"""A smaller reader: the full one, thinned, then taught to answer as it did before."""

import copy
import logging
import time
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn import functional

from ....game.errors import BoardcastError
from ..checkpoints import SECONDS_PER_CHECKPOINT, load_checkpoint, save_checkpoint
from ..networks.folded import FoldedReader
from .survey import SURVEYED, survey
from .thinning import thin
from .views import as_input, varied

log = logging.getLogger(__name__)

CHANNELS_AT_ONCE = 16
"""The whole-number kernels are quickest on multiples of this."""
RATE, WARM_UP_STEPS = 0.005, 5
TEMPERATURE = 2.0
"""The tracker weighs unlikely classes too."""


@dataclass(frozen=True)
class Course:
    width: float
    """The share of each block's inner channels to keep."""
    steps: int
    batch: int


class Correction(nn.Module):
    """A change to a convolution, learnt in terms of its whitened inputs and its outputs' spread.

    Every direction is then about as steep as every other, which is what lets a CPU's few hundred steps do any good.
    """

    def __init__(self, layer: nn.Conv2d, mean: Tensor, covariance: Tensor) -> None:
        super().__init__()
        assert layer.bias is not None
        rows, factor = layer.weight.flatten(1).cpu(), torch.linalg.cholesky(covariance)
        self.weight, self.bias, self.mean = nn.Buffer(layer.weight.data), nn.Buffer(layer.bias.data), nn.Buffer(mean)
        self.whitening = nn.Buffer(torch.linalg.solve_triangular(factor, torch.eye(len(mean)), upper=False))
        self.spread = nn.Buffer((rows @ factor).norm(dim=1) / len(mean) ** 0.5)
        self.change, self.shift = nn.Parameter(torch.zeros(rows.shape)), nn.Parameter(torch.zeros(len(rows)))

    def forward(self) -> tuple[Tensor, Tensor]:
        change = self.change @ self.whitening * self.spread[:, None]
        return self.weight + change.view(self.weight.shape), self.bias + self.shift * self.spread - change @ self.mean


class Student:
    """Only the blocks learn: the stem and the layers over the squares stay the teacher's."""

    def __init__(self, teacher: FoldedReader, views: Tensor, course: Course) -> None:
        self._teacher, self._views, self._course = teacher, views, course
        self._device, self._reader = teacher.place.device, copy.deepcopy(teacher).cpu()
        layers = [layer for block in teacher.each_block() for layer in (block.first, block.second)]
        seen, self._corrections = survey(teacher, views[:SURVEYED], layers), dict[str, Correction]()
        for number, (former, block) in enumerate(zip(teacher.each_block(), self._reader.each_block(), strict=True)):
            first, second = seen[former.first], seen[former.second]
            groups = max(1, round(block.first.out_channels * course.width / CHANNELS_AT_ONCE))
            left = thin(block, second, groups * CHANNELS_AT_ONCE)
            covariance = second.covariance[left][:, left]
            self._corrections[f"{number}.first"] = Correction(block.first, first.mean, first.covariance)
            self._corrections[f"{number}.second"] = Correction(block.second, second.mean[left], covariance)
        self._reader.to(self._device, memory_format=torch.channels_last)  # pyright: ignore
        self._learnt = nn.ModuleList(self._corrections.values()).to(self._device)
        self._optimiser = torch.optim.Adam(self._learnt.parameters(), betas=(0.8, 0.98))
        self.step = 0

    def study(self, checkpoint: Path, recipe: str) -> None:
        """Goes on from the checkpoint if there is one, and leaves one on Ctrl-C. `recipe` names all the options."""
        parts = {"corrections": self._learnt, "optimiser": self._optimiser}
        self.step = load_checkpoint(checkpoint, recipe, parts, self._device)
        torch.manual_seed(torch.initial_seed() + self.step)  # or a run that goes on would repeat its first views
        saved, losses = time.monotonic(), list[Tensor]()
        try:
            while self.step < self._course.steps:
                losses.append(self._learn())
                if time.monotonic() - saved > SECONDS_PER_CHECKPOINT:
                    save_checkpoint(checkpoint, recipe, parts, self.step)
                    log.info("Step %d of %d: loss %.4f", self.step, self._course.steps, torch.stack(losses).mean())
                    saved, losses = time.monotonic(), []
        except KeyboardInterrupt:
            save_checkpoint(checkpoint, recipe, parts, self.step)
            log.info("Stopped at step %d. The same command goes on from there.", self.step)
            raise

    @torch.no_grad()
    def reader(self) -> FoldedReader:
        self._reader.blocks.load_state_dict(self._weights(), strict=False)
        return self._reader

    def _weights(self) -> dict[str, Tensor]:
        return {
            f"{name}.{part}": value
            for name, correction in self._corrections.items()
            for part, value in zip(("weight", "bias"), correction(), strict=True)
        }

    def _learn(self) -> Tensor:
        teacher, course = self._teacher, self._course
        views = varied(as_input(self._views[torch.randint(len(self._views), (course.batch,))], self._device))
        with torch.no_grad():
            glance = teacher.glance(views)
            wanted = teacher.blocks(glance)
        looks = functional_call(self._reader.blocks, self._weights(), glance)
        loss = _loss((*teacher.conclude(looks), looks), (*teacher.conclude(wanted), wanted))
        if not loss.isfinite():
            raise BoardcastError(f"distilling diverged at step {self.step}")
        schedule = min((self.step + 1) / WARM_UP_STEPS, 1 - self.step / course.steps)
        self._optimiser.param_groups[0]["lr"] = RATE * schedule
        self._optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self._learnt.parameters(), 1.0)
        self._optimiser.step()
        self.step += 1
        return loss.detach()


def _loss(given: tuple[Tensor, ...], wanted: tuple[Tensor, ...]) -> Tensor:
    """Each is the squares' answers, then both kinds of features, which the tracker learns from, and the blocks' map."""
    (squares, *features), (answers, *wanted_features) = given, wanted
    ours, theirs = ((one[..., :13] / TEMPERATURE).log_softmax(-1).flatten(0, 1) for one in (squares, answers))
    return (
        functional.kl_div(ours, theirs, reduction="batchmean", log_target=True) * TEMPERATURE**2
        + 0.02 * functional.smooth_l1_loss(squares[..., 13], answers[..., 13])
        + functional.smooth_l1_loss(squares[..., 14:], answers[..., 14:], beta=0.03)
        + sum(
            functional.mse_loss(one, other) / other.var() for one, other in zip(features, wanted_features, strict=True)
        )
    )
