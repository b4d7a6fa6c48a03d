"""Fits the human model's small heads and its mate term, which correct the trunk's logits."""

import logging
import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ...moves.human.heads import EMPTY_LOGIT, run_head
from ...moves.human.transformer import Floats
from .optimisation import TrainingLength, minimise

log = logging.getLogger(__name__)

BATCH_SIZE = 256
LEARNING_RATE = 0.003
HOLD_OUT_EVERY = 10
"""One run of examples in this many is held out to measure on."""
RUN_LENGTH = 100
"""Examples are held out in runs, to keep a game's positions together."""


class HeadConfig(NamedTuple):
    """The size of a head, and how it is trained."""

    hidden: int
    passes: int
    l1_penalty: float
    """The trunk leaves few things to correct, so most features should get no weight."""


HEAD_CONFIGS = {"choice": HeadConfig(16, 4, 0.003), "promotion": HeadConfig(32, 30, 0.0003)}
MIN_SPREAD = 0.05
MATE_PRIOR_SPREAD = 0.5
"""The standard deviation of a normal prior on each weight of the mate term."""


def fit_head(head: str, rows: Floats, logits: Floats, target_shares: Floats, seed: int) -> dict[str, Floats]:
    """Return a head's weights by name.

    The result is empty, which means no correction, unless the head gains a standard error on held-out
    examples.
    """
    generator = torch.Generator().manual_seed(seed)
    config = HEAD_CONFIGS[head]
    inputs, base, targets = (torch.from_numpy(array) for array in (rows, logits, target_shares))
    width = rows.shape[-1]
    spread = inputs[base > EMPTY_LOGIT].float().std(0).clamp(min=MIN_SPREAD)
    weights = {
        f"{head}.in": torch.randn(width, config.hidden, generator=generator) / math.sqrt(width),
        f"{head}.bias": torch.zeros(config.hidden),
        f"{head}.out": torch.zeros(config.hidden),
        f"{head}.direct": torch.zeros(width),
    }
    is_held_out = np.arange(len(rows)) // RUN_LENGTH % HOLD_OUT_EVERY == HOLD_OUT_EVERY - 1
    training, held_out = (torch.from_numpy(np.flatnonzero(part)) for part in (~is_held_out, is_held_out))

    if not len(held_out):
        log.info("%s: too few examples (%d) to learn from", head, len(rows))
        return {}

    mean_weight = targets.sum(1).mean()

    def losses_of(index: Tensor) -> Tensor:
        corrected = base[index] + run_head(weights, head, inputs[index] / spread)
        return -(targets[index] * corrected.log_softmax(1)).sum(1) / mean_weight

    before = losses_of(held_out)
    batches = [
        batch
        for _ in range(config.passes)
        for batch in training[torch.randperm(len(training), generator=generator)].split(BATCH_SIZE)
    ]
    optimiser = torch.optim.AdamW(
        [tensor.requires_grad_() for tensor in weights.values()], LEARNING_RATE, weight_decay=0.1
    )

    def loss_at(step: int) -> Tensor:
        l1_norm = weights[f"{head}.out"].abs().sum() + weights[f"{head}.direct"].abs().sum()
        return losses_of(batches[step]).mean() + config.l1_penalty * l1_norm

    minimise([optimiser], loss_at, TrainingLength(len(batches)))
    after = losses_of(held_out).detach()
    log.info("%s: %d examples; loss on those held out %.4f, before %.4f", head, len(rows), after.mean(), before.mean())
    gains = before - after
    if not gains.mean() > gains.std() / math.sqrt(len(gains)):
        return {}

    weights[f"{head}.in"].data /= spread[:, None]
    weights[f"{head}.direct"].data /= spread
    return {name: weight.detach().numpy() for name, weight in weights.items()}


def fit_mate_term(rows: Floats, logits: Floats, target_shares: Floats) -> Floats:
    """Return the likeliest weights of the mate term, which is linear."""
    inputs, base, targets = (torch.from_numpy(array).double() for array in (rows, logits, target_shares))
    weights = torch.zeros(rows.shape[-1], dtype=torch.double, requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        likelihood = (targets * (base + inputs @ weights).log_softmax(1)).sum()
        total = (weights / MATE_PRIOR_SPREAD).square().sum() / 2 - likelihood
        total.backward()
        return total

    optimiser.step(loss)
    return weights.detach().float().numpy()
