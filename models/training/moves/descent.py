"""Gradient descent that can be stopped and taken up again."""

import logging
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from ....game.errors import BoardcastError

log = logging.getLogger(__name__)

SECONDS_PER_CHECKPOINT = 60
MOST_WARM_UP_STEPS = 100


def descend(
    optimisers: Sequence[torch.optim.Optimizer],
    loss_at: Callable[[int], Tensor],
    steps: int,
    checkpoint: Path | None = None,
) -> None:
    """Warms each optimiser up to the rate that it was made with, and lets that fall to nothing by the last step.

    The checkpoint is written every minute, on Ctrl-C and at the end, and a run goes on from the one that it finds.
    """
    groups = [group for optimiser in optimisers for group in optimiser.param_groups]
    parameters = [parameter for group in groups for parameter in group["params"]]
    peaks, warm_up, step = [group["lr"] for group in groups], min(MOST_WARM_UP_STEPS, steps / 20), 0
    if checkpoint and checkpoint.exists():
        state = torch.load(checkpoint, "cpu", weights_only=True)
        for parameter, value in zip(parameters, state["parameters"], strict=True):
            parameter.data.copy_(value)
        for optimiser, saved in zip(optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(saved)
        step = state["step"]

    def save(path: Path) -> None:
        states = [optimiser.state_dict() for optimiser in optimisers]
        torch.save({"step": step, "parameters": parameters, "optimisers": states}, path.with_suffix(".partial"))
        path.with_suffix(".partial").replace(path)

    saved_at, losses = time.monotonic(), list[Tensor]()
    try:
        while step < steps:
            loss = loss_at(step)
            loss.backward()
            if not nn.utils.clip_grad_norm_(parameters, 1.0).isfinite():
                raise BoardcastError(f"training diverged at step {step}: use a lower rate")
            share = min((step + 1) / warm_up, 1, (1 - step / steps) * 1.4)
            for group, peak in zip((g for each in optimisers for g in each.param_groups), peaks, strict=True):
                group["lr"] = peak * share
            for optimiser in optimisers:
                optimiser.step()
                optimiser.zero_grad()
            step += 1
            losses.append(loss.detach())
            if checkpoint and time.monotonic() - saved_at > SECONDS_PER_CHECKPOINT:
                save(checkpoint)
                log.info("Step %d of %d: loss %.4f", step, steps, torch.stack(losses).mean())
                saved_at, losses = time.monotonic(), []
    finally:
        if checkpoint:
            save(checkpoint)
