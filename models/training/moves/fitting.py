"""Fitting one of the small heads to its lessons."""

import logging
import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ...moves.heads import ABSENT, correction
from ...moves.trunk import Floats
from .descent import descend

log = logging.getLogger(__name__)

BATCH, RATE = 256, 0.003
HELD_OUT = 10
"""Of every ten runs of RUN lessons, one is kept back to measure on. A run keeps a game's positions together."""
RUN = 100


class Size(NamedTuple):
    hidden: int
    passes: int
    thrift: float
    """The cost of a weight's size. The trunk leaves few things to correct, and most facts should count for nothing."""


SIZES = {"choice": Size(16, 4, 0.003), "promotion": Size(32, 30, 0.0003)}
LEAST_SPREAD = 0.05


def fit_head(head: str, rows: Floats, logits: Floats, shares: Floats, seed: int) -> dict[str, Floats]:
    """Its weights; none, which means no correction, unless it gains a standard error on lessons not shown."""
    random, size = torch.Generator().manual_seed(seed), SIZES[head]
    inputs, base, wanted = (torch.from_numpy(array) for array in (rows, logits, shares))
    width, spread = rows.shape[-1], inputs[base > ABSENT].float().std(0).clamp(min=LEAST_SPREAD)
    weights = {
        f"{head}.in": torch.randn(width, size.hidden, generator=random) / math.sqrt(width),
        f"{head}.bias": torch.zeros(size.hidden),
        f"{head}.out": torch.zeros(size.hidden),
        f"{head}.direct": torch.zeros(width),
    }
    held = np.arange(len(rows)) // RUN % HELD_OUT == HELD_OUT - 1
    shown, kept_back = (torch.from_numpy(np.flatnonzero(part)) for part in (~held, held))
    if not len(kept_back):
        log.info("%s: too few lessons (%d) to learn from", head, len(rows))
        return {}
    weight = wanted.sum(1).mean()

    def losses_of(index: Tensor) -> Tensor:
        corrected = base[index] + correction(weights, head, inputs[index] / spread)
        return -(wanted[index] * corrected.log_softmax(1)).sum(1) / weight

    before = losses_of(kept_back)
    batches = [
        batch for _ in range(size.passes) for batch in shown[torch.randperm(len(shown), generator=random)].split(BATCH)
    ]
    optimiser = torch.optim.AdamW([each.requires_grad_() for each in weights.values()], RATE, weight_decay=0.1)

    def loss_at(step: int) -> Tensor:
        bulk = weights[f"{head}.out"].abs().sum() + weights[f"{head}.direct"].abs().sum()
        return losses_of(batches[step]).mean() + size.thrift * bulk

    descend([optimiser], loss_at, len(batches))
    after = losses_of(kept_back).detach()
    log.info("%s: %d lessons; loss on those held out %.4f, before %.4f", head, len(rows), after.mean(), before.mean())
    gains = before - after
    if not gains.mean() > gains.std() / math.sqrt(len(gains)):
        return {}
    weights[f"{head}.in"].data /= spread[:, None]
    weights[f"{head}.direct"].data /= spread
    return {name: weight.detach().numpy() for name, weight in weights.items()}
