"""The training loop of the vision networks: AdamW on a schedule, a running average of the weights, and checkpoints."""

import copy
import logging
import math
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn

from ...game.errors import BoardcastError
from ..networks.onnx_network import OnnxNetwork
from .checkpoints import SECONDS_PER_CHECKPOINT, load_checkpoint, save_checkpoint

log = logging.getLogger(__name__)

WARM_UP_STEPS = 200


class TrainingLoop:
    """Trains one network. If `out` holds a checkpoint with the same `config`, it resumes from there."""

    def __init__(self, network: OnnxNetwork, config: str, out: Path, device: torch.device) -> None:
        torch.backends.cudnn.benchmark = True
        self.network = network.to(device).train()
        self._config = config
        self.average = copy.deepcopy(self.network).eval()
        self._onnx_path = out / f"{network.name}.onnx"
        self._checkpoint = self._onnx_path.with_suffix(".checkpoint")
        self._optimiser = torch.optim.AdamW(self.network.parameters(), weight_decay=0.03)
        self._parts = {"network": self.network, "average": self.average, "optimiser": self._optimiser}
        self.step = load_checkpoint(self._checkpoint, config, self._parts, device)

    def run(self, next_loss: Callable[[], Tensor], steps: int, peak_rate: float, seconds: float = math.inf) -> Path:
        """Train up to `steps`, save the averaged weights as ONNX, and return the file.

        If `seconds` run out first, the schedule is shortened to fit them. Ctrl-C leaves a checkpoint instead.
        """
        started = time.monotonic()
        saved_at = started
        losses: list[Tensor] = []
        try:
            while self.step < steps:
                progress = max(self.step / steps, (time.monotonic() - started) / seconds)
                if progress >= 1:
                    log.info("The time is up at step %d of %d", self.step, steps)
                    break
                schedule = min((self.step + 1) / WARM_UP_STEPS, 1, (1 - progress) * 1.6)
                losses.append(self._take_step(next_loss(), peak_rate * schedule))
                if time.monotonic() - saved_at > SECONDS_PER_CHECKPOINT:
                    self._save_checkpoint()
                    log.info("Step %d of %d: loss %.4f", self.step, steps, torch.stack(losses).mean())
                    saved_at = time.monotonic()
                    losses = []
        except KeyboardInterrupt:
            self._save_checkpoint()
            log.info("Stopped at step %d. Run the same command to resume.", self.step)
            raise

        self.average.save(self._onnx_path)
        self._checkpoint.unlink(missing_ok=True)
        return self._onnx_path

    def _take_step(self, loss: Tensor, rate: float) -> Tensor:
        self._optimiser.param_groups[0]["lr"] = rate
        self._optimiser.zero_grad()
        loss.backward()
        if not nn.utils.clip_grad_norm_(self.network.parameters(), 1.0).isfinite():
            raise BoardcastError(f"training diverged at step {self.step}: use a lower rate")

        self._optimiser.step()
        self.step += 1
        for average, latest in zip(self.average.weights().values(), self.network.weights().values(), strict=True):
            average.lerp_(latest, max(0.004, 10 / (self.step + 10)))

        return loss.detach()

    def _save_checkpoint(self) -> None:
        save_checkpoint(self._checkpoint, self._config, self._parts, self.step)
