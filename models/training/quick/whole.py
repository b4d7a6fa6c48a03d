"""Activations as bytes, and a convolution's weights as whole numbers."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from ..moves.quick import LARGEST_WEIGHT
from .survey import Survey

LEVELS = 255
COLUMNS_AT_ONCE = 128


@dataclass(frozen=True)
class Coding:
    """A byte stands for (byte - zero) * step * its channel's unit.

    ONNX has one step for a whole tensor. The units go into the weights on either side, and cost nothing.
    """

    units: Tensor
    step: float = 1 / LEVELS
    zero: int = 0

    def spanning(self, least: Tensor | float, most: Tensor) -> Self:
        """With the same units. What lies beyond is clipped, so a span from nought does the work of a ReLU."""
        low, high = min(0.0, float((least / self.units).min())), max(1e-3, float((most / self.units).max()))
        step = (high - low) / LEVELS
        return replace(self, step=step, zero=round(-low / step))

    @property
    def operands(self) -> tuple[np.ndarray, np.ndarray]:
        return np.array(self.step, np.float32), np.array(self.zero, np.uint8)


class Whole(NamedTuple):
    weight: Tensor
    steps: Tensor
    """What a weight of one stands for, in each output channel."""
    bias: Tensor


def whole_layer(layer: nn.Conv2d, seen: Survey, source: Coding, result: Coding) -> Whole:
    assert layer.bias is not None
    units = source.units.repeat_interleave(layer.weight[0, 0].numel())
    rows, bias = layer.weight.flatten(1) * units / result.units[:, None], layer.bias / result.units
    # A channel with next to no weights must still have room for its bias in 32 bits.
    steps = weight_steps(rows).maximum(bias.abs() / source.step / 2**30)
    rows = rows / steps[:, None]
    whole = _rounded_in_turn(rows, seen.covariance / units.outer(units))
    bias = bias / steps + (rows - whole) @ (seen.mean / units)
    return Whole(whole.char().view(layer.weight.shape), steps, (bias / source.step).round().int())


def weight_steps(rows: Tensor) -> Tensor:
    return (rows.abs().amax(1) / LARGEST_WEIGHT).clamp(min=1e-12)


def _rounded_in_turn(rows: Tensor, covariance: Tensor) -> Tensor:
    """The weights not yet rounded make up for each one's error, as far as their inputs vary with its input.

    This is GPTQ (Frantar and others, 2022). It wins back the bit that the weights go without.
    """
    order = covariance.diagonal().argsort()
    factor = torch.linalg.cholesky(covariance[order][:, order])
    shares = factor / factor.diagonal()
    columns = rows.T[order]
    whole, errors = torch.empty_like(columns), torch.empty_like(columns)
    for end in range(len(columns), 0, -COLUMNS_AT_ONCE):
        start = max(0, end - COLUMNS_AT_ONCE)
        wanted = columns[start:end] + shares[end:, start:end].T @ errors[end:]
        for at in reversed(range(start, end)):
            best = wanted[at - start] + shares[at + 1 : end, at] @ errors[at + 1 : end]
            whole[at] = best.round().clamp(-LARGEST_WEIGHT, LARGEST_WEIGHT)
            errors[at] = columns[at] - whole[at]
    return whole[order.argsort()].T.contiguous()
