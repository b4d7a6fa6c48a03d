"""Gradient descent that is bounded by steps or by time, and can be interrupted and resumed."""

import logging
import math
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ....game.errors import BoardcastError
from ..checkpoints import SECONDS_PER_CHECKPOINT, read_state, write_state

log = logging.getLogger(__name__)

MAX_WARM_UP_STEPS = 150
DECAY_SHARE = 0.8
"""The last part of a run, over which the learning rate falls to 0."""


class TrainingLength(NamedTuple):
    """How long to train: until the first of two limits."""

    steps: float = math.inf
    seconds: float = math.inf

    def share_done(self, steps: int, seconds: float) -> float:
        return max(steps / self.steps, seconds / self.seconds)


def minimise(
    optimisers: Sequence[torch.optim.Optimizer],
    loss_at: Callable[[int], Tensor],
    length: TrainingLength,
    checkpoint: Path | None = None,
) -> int:
    """Minimise `loss_at(step)`, and return the number of steps taken.

    Each optimiser warms up to the rate it was made with, which then falls to 0. The checkpoint is written every
    minute, on Ctrl-C and at the end. If it exists already, the run resumes from it.
    """
    parameters = [parameter for group in _groups(optimisers) for parameter in group["params"]]
    peak_rates = [group["lr"] for group in _groups(optimisers)]
    warm_up = min(MAX_WARM_UP_STEPS, length.steps / 20)
    step = 0
    began = time.monotonic()

    state = None if checkpoint is None else read_state(checkpoint, "", torch.device("cpu"))
    if state is not None:
        for parameter, value in zip(parameters, state["parameters"], strict=True):
            parameter.data.copy_(value)
        for optimiser, saved in zip(optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(saved)
        step = state["step"]
        began -= state["seconds"]
        log.info("Resuming from step %d", step)

    def save() -> None:
        # Checked only here, because a check in every step would make Python wait for the GPU.
        if not all(parameter.isfinite().all() for parameter in parameters):
            raise BoardcastError(f"training diverged by step {step}: use a lower rate")
        if checkpoint is not None:
            states = [optimiser.state_dict() for optimiser in optimisers]
            progress = {"step": step, "seconds": time.monotonic() - began}
            write_state(checkpoint, "", progress | {"parameters": parameters, "optimisers": states})

    saved_at = time.monotonic()
    losses: list[Tensor] = []
    try:
        while True:
            done = length.share_done(step, time.monotonic() - began)
            if done >= 1:
                return step

            loss = loss_at(step)
            loss.backward()
            nn.utils.clip_grad_norm_(parameters, 1.0)
            share = min((step + 1) / warm_up, 1, (1 - done) / DECAY_SHARE)
            for group, peak_rate in zip(_groups(optimisers), peak_rates, strict=True):
                group["lr"] = peak_rate * share
            for optimiser in optimisers:
                optimiser.step()
                optimiser.zero_grad()
            step += 1
            losses.append(loss.detach())

            if time.monotonic() - saved_at > SECONDS_PER_CHECKPOINT:
                save()
                log.info("Step %d, %.0f%% done: loss %.4f", step, 100 * done, torch.stack(losses).mean())
                saved_at = time.monotonic()
                losses = []
    finally:
        save()


def _groups(optimisers: Iterable[torch.optim.Optimizer]) -> list[dict]:
    return [group for optimiser in optimisers for group in optimiser.param_groups]
