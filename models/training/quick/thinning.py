"""Dropping a block's least needed inner channels, and refitting the rest to stand in for them."""

import torch
from torch import Tensor, nn

from ..networks.folded import Block
from .survey import Survey


def thin(block: Block, seen: Survey, width: int) -> Tensor:
    """Leaves `width` channels, and returns which columns of the second convolution's patches those are.

    `seen` is that convolution's survey. The channel whose loss least squares can best make up for goes, and so on.
    """
    first, second = block.first, block.second
    assert first.bias is not None and second.bias is not None
    former = second.weight.flatten(1).double()
    rows = former.clone()
    inverse = torch.cholesky_inverse(torch.linalg.cholesky(seen.covariance.double()))
    columns, kept = torch.arange(rows.shape[1]).view(second.in_channels, -1), list(range(second.in_channels))
    while len(kept) > width:
        groups = columns[kept]
        parts = rows.T[groups]
        costs = (parts * torch.linalg.solve(inverse[groups[:, :, None], groups[:, None]], parts)).sum((1, 2))
        gone = columns[kept.pop(int(costs.argmin()))]
        stand_ins = torch.linalg.solve(inverse[gone][:, gone], inverse[gone])
        rows.addmm_(rows[:, gone], stand_ins, alpha=-1)
        inverse.addmm_(inverse[:, gone], stand_ins, alpha=-1)
    left = columns[kept].flatten()
    bias = second.bias + ((former - rows) @ seen.mean.double()).float()
    _refill(second, rows[:, left].float().view(-1, width, *second.kernel_size), bias)
    _refill(first, first.weight[kept], first.bias[kept])
    return left


def _refill(layer: nn.Conv2d, weight: Tensor, bias: Tensor) -> None:
    layer.weight, layer.bias = nn.Parameter(weight, requires_grad=False), nn.Parameter(bias, requires_grad=False)
    layer.out_channels, layer.in_channels = weight.shape[:2]
