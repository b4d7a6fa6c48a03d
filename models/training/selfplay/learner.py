"""Gradient steps on examples, for the supervised start and for self-play alike."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ....game.errors import BoardcastError
from .examples import Batch, Examples
from .network import SearchNetwork

BATCH = 256
MATRIX_RATE, OTHER_RATE = 1e-2, 4e-3
VALUE_WEIGHT = 12
WARM_UP_STEPS, COOLING_SHARE = 40, 0.7


class Fit(NamedTuple):
    surprise: float
    """The policy's cross-entropy, in nats."""
    value_error: float
    """The mean of the absolute errors."""


class Learner:
    """Muon moves the convolutions and AdamW the rest."""

    def __init__(self, network: SearchNetwork) -> None:
        self.network = network
        named = dict(network.named_parameters())
        matrices = [named.pop(name) for name in list(named) if name.endswith(".matrix")]
        self.optimisers = (
            torch.optim.Muon(matrices, weight_decay=0.03, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(named.values(), betas=(0.9, 0.98), weight_decay=0, fused=True),
        )

    def learn(self, sources: Sequence[Examples], span: range, steps: int, seed: int, boldness: float = 1) -> Fit:
        """The steps in `span`, of a schedule of `steps`. The sources have equal parts in each batch."""
        fits = list[tuple[float, float]]()
        for step in span:
            random = np.random.default_rng([seed, step])
            schedule = boldness * min((step + 1) / WARM_UP_STEPS, 1, (1 - step / steps) / COOLING_SHARE)
            self.network.zero_grad()
            for examples in sources:
                size = BATCH // len(sources)
                batch = examples.batch(random.integers(len(examples), size=size), random.random(size) < 0.5)
                surprise, errors = _misfit(self.network, batch)
                value_loss = nn.functional.huber_loss(errors, torch.zeros_like(errors), delta=0.15) * 2
                ((surprise + VALUE_WEIGHT * value_loss) / len(sources)).backward()
                fits.append((surprise.item(), errors.abs().mean().item()))
            if not nn.utils.clip_grad_norm_(self.network.parameters(), 2.0).isfinite():
                raise BoardcastError(f"training diverged at step {step}")
            for optimiser, rate in zip(self.optimisers, (MATRIX_RATE, OTHER_RATE), strict=True):
                optimiser.param_groups[0]["lr"] = rate * schedule
                optimiser.step()
        return Fit(*np.mean(fits, 0))


@torch.no_grad()
def fit(network: SearchNetwork, examples: Examples) -> Fit:
    parts = np.array_split(np.arange(len(examples)), 1 + len(examples) // BATCH)
    misfits = [_misfit(network, examples.batch(rows, np.zeros(len(rows), bool))) for rows in parts]
    return Fit(*np.mean([(surprise.item(), errors.abs().mean().item()) for surprise, errors in misfits], 0))


def _misfit(network: SearchNetwork, batch: Batch) -> tuple[Tensor, Tensor]:
    planes, moves, legal, shares, values = map(torch.from_numpy, batch)
    logits, guesses = network(planes.contiguous(memory_format=torch.channels_last))
    logits = logits.gather(1, moves).masked_fill(~legal, -1e4)
    return nn.functional.cross_entropy(logits, shares), guesses - values
