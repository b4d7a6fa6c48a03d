"""The Muon optimiser, with matrices of the same shape stacked.

`torch.optim.Muon` takes one matrix at a time, and its many small kernels would add a fifth to a training step.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

MOMENTUM = 0.95
WEIGHT_DECAY = 0.15
ADAM_UPDATE_SIZE = 0.2
"""Updates are scaled to this root mean square, so that AdamW's learning rate suits them."""
NEWTON_SCHULZ_STEPS = 5
NEWTON_SCHULZ_COEFFICIENTS = (3.4445, -4.775, 2.0315)


class StackedMuon(torch.optim.Optimizer):
    """Steps along the nearest orthogonal matrix to each matrix's Nesterov momentum."""

    def __init__(self, matrices: Sequence[Tensor], rate: float) -> None:
        shapes = sorted({matrix.shape for matrix in matrices})
        groups = [{"params": [matrix for matrix in matrices if matrix.shape == shape]} for shape in shapes]
        super().__init__(groups, {"lr": rate})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # pyright: ignore[reportIncompatibleMethodOverride]
        for group in self.param_groups:
            matrices = group["params"]
            gradient = torch.stack([matrix.grad for matrix in matrices])
            momentum = self.state[matrices[0]].setdefault("momentum", torch.zeros_like(gradient))
            momentum.lerp_(gradient, 1 - MOMENTUM)
            update = _orthogonalise(gradient.lerp(momentum, MOMENTUM)).float()
            step_size = group["lr"] * ADAM_UPDATE_SIZE * max(matrices[0].shape) ** 0.5
            weights = torch.stack(matrices) * (1 - group["lr"] * WEIGHT_DECAY) - step_size * update
            torch._foreach_copy_(matrices, list(weights))  # pyright: ignore[reportPrivateImportUsage]


def _orthogonalise(matrices: Tensor) -> Tensor:
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalise(matrices.mT).mT

    a, b, c = NEWTON_SCHULZ_COEFFICIENTS
    x = (matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)).bfloat16()
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = x @ x.mT
        x = a * x + (b * gram + c * gram @ gram) @ x
    return x
