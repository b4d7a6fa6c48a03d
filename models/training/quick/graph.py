"""Writing an ONNX graph of whole-number layers, a node at a time. Pictures in it have their channels last."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import onnx
from onnx import helper, numpy_helper
from torch import Tensor, nn

from .whole import Coding, Whole, weight_steps

RUNTIME = "com.microsoft"
"""The domain of ONNX Runtime's own operators."""

Operand = str | Tensor | np.ndarray


@dataclass(frozen=True)
class Bytes:
    name: str
    coding: Coding


class Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def add(self, operator: str, *operands: Operand, name: str = "", domain: str = "", **attributes: object) -> str:
        name = name or f"{operator}{len(self.nodes)}"
        inputs = [operand if isinstance(operand, str) else self._constant(operand) for operand in operands]
        self.nodes.append(helper.make_node(operator, inputs, [name], name, None, domain, None, **attributes))
        return name

    def reshape(self, x: str, *shape: int) -> str:
        return self.add("Reshape", x, np.array(shape, np.int64))

    def convolve(self, x: Bytes, layer: Whole, result: Coding, strides: Sequence[int], pads: Sequence[int]) -> Bytes:
        weights = (layer.weight, layer.steps, np.array(0, np.int8))
        operands = (x.name, *x.coding.operands, *weights, *result.operands, layer.bias)
        name = self.add("QLinearConv", *operands, domain=RUNTIME, channels_last=1, strides=strides, pads=pads)
        return Bytes(name, result)

    def sum(self, one: Bytes, other: Bytes, result: Coding) -> Bytes:
        """All three must have the same units."""
        operands = (one.name, *one.coding.operands, other.name, *other.coding.operands, *result.operands)
        return Bytes(self.add("QLinearAdd", *operands, domain=RUNTIME), result)

    def linear(self, x: str, weight: Tensor, bias: Tensor) -> str:
        """From floats to floats, by way of bytes whose step is chosen at each call."""
        steps = weight_steps(weight)
        whole = (weight / steps[:, None]).round().char()
        return self.add("DynamicQuantizeMatMul", x, whole.T, steps, "", bias, domain=RUNTIME)

    def norm(self, x: str, layer: nn.LayerNorm, name: str = "") -> str:
        return self.add("LayerNormalization", x, layer.weight, layer.bias, name=name, epsilon=layer.eps)

    def _constant(self, value: Tensor | np.ndarray) -> str:
        array = value.detach().numpy() if isinstance(value, Tensor) else value
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return self.constants[-1].name
