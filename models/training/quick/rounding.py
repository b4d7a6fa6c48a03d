"""A reader as an ONNX graph that takes a view's bytes as they are, and convolves in whole numbers."""

from dataclasses import replace
from typing import cast

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper
from torch import Tensor, nn

from ...vision.geometry import VIEW_HEIGHT, VIEW_WIDTH
from ..networks.folded import COLUMNS, REACH_ABOVE, REACH_BELOW, ROWS, Block, FoldedReader, Reach
from ..networks.layers import Attention
from ..networks.network import OPSET
from ..networks.resnet import MEAN, SPREAD
from ..networks.vision import ReaderNetwork
from .graph import RUNTIME, Bytes, Graph
from .survey import Surveys
from .whole import LEVELS, Coding, Whole, whole_layer

IR_VERSION = 10
LEAST_UNIT = 0.5
"""As a share of the median channel's. A channel that the sampled views hardly stir may wake on other boards."""


def rounded_reader(reader: FoldedReader, seen: Surveys) -> onnx.ModelProto:
    """`reader` must be on the CPU."""
    graph = _ReaderGraph(reader, seen)
    x = graph.stem()
    for block in reader.each_block():
        x = graph.block(x, block)
    graph.conclude(x)
    view = helper.make_tensor_value_info("view", TensorProto.UINT8, [VIEW_HEIGHT, VIEW_WIDTH, 3])
    outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, 64, None]) for name in ReaderNetwork.outputs]
    return helper.make_model(
        helper.make_graph(graph.nodes, "reader", [view], outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", OPSET), helper.make_opsetid(RUNTIME, 1)],
        ir_version=IR_VERSION,
    )


class _ReaderGraph(Graph):
    def __init__(self, reader: FoldedReader, seen: Surveys) -> None:
        super().__init__()
        self._reader, self._seen = reader, seen
        blocks = reader.each_block()
        takers = [block.first for block in blocks] + [reader.squares]
        # A sum's terms need the same units, so those hold until a shortcut's convolution can change them.
        widths = [taker.in_channels for taker in takers]
        most = [seen[taker].most_input for taker in takers]
        units = {width: _units(torch.stack([one for one in most if len(one) == width]).amax(0)) for width in widths}
        codings = [Coding(units[len(one)]).spanning(0, one) for one in most]
        self._glanced, self._after = codings[0], dict(zip(blocks, codings[1:], strict=True))

    def stem(self) -> Bytes:
        """The quick kernels want channels in fours. So four pixels pass for one of 12 channels, and give two results.

        That is the same bytes in the same order, and takes half the time of a convolution over three channels.
        """
        stem, coding = self._reader.stem, self._glanced
        colours = Coding(torch.full((3,), 1 / SPREAD), zero=round(MEAN * LEVELS))
        weight, steps, bias = whole_layer(stem, self._seen[stem], colours, coding)
        bias = bias + (weight.sum((1, 2, 3)) * (colours.zero - MEAN * LEVELS)).round().int()
        pair = torch.cat([nn.functional.pad(weight.flip(1), (left, 5 - left)) for left in (1, 3)])  # views are BGR
        pair = pair.unflatten(3, (3, 4)).permute(0, 4, 1, 2, 3).flatten(1, 2)
        pixels = Bytes(self.reshape("view", 1, VIEW_HEIGHT, VIEW_WIDTH // 4, 12), colours)
        x = self.convolve(pixels, Whole(pair, steps.repeat(2), bias.repeat(2)), coding, (2, 1), (3, 1, 3, 1))
        halved = self.reshape(x.name, 1, VIEW_HEIGHT // 2, VIEW_WIDTH // 2, -1)
        pooled = self.add("NhwcMaxPool", halved, domain=RUNTIME, kernel_shape=(3, 3), strides=(2, 2), pads=(1,) * 4)
        return Bytes(pooled, coding)

    def block(self, x: Bytes, block: Block) -> Bytes:
        result, second = self._after[block], self._seen[block.second]
        inner = self._layer(x, block.first, Coding(_units(second.most_input)))
        if isinstance(block, Reach):
            coding = result.spanning(0, second.most_output)
            change = self._layer(inner, block.second, coding, (REACH_ABOVE, 0, REACH_BELOW, 0))
            bounds = np.array([[ROWS.start, COLUMNS.start], [ROWS.stop, COLUMNS.stop], [1, 2]], np.int64)
            return self.sum(change, replace(x, name=self.add("Slice", x.name, *bounds)), result)
        most_skipped = self._seen[block.first].most_input
        if block.shortcut is not None:
            shortcut = self._seen[block.shortcut]
            least, most_skipped = shortcut.least_output.maximum(-second.most_output), shortcut.most_output
            x = self._layer(x, block.shortcut, result.spanning(least, most_skipped))
        # Below what the other term can make up, the ReLU gives nought anyway.
        coding = result.spanning(second.least_output.maximum(-most_skipped), second.most_output)
        return self.sum(self._layer(inner, block.second, coding), x, result)

    def conclude(self, looks: Bytes) -> None:
        reader = self._reader
        coded = self._layer(looks, reader.squares, Coding(_units(self._seen[reader.squares].most_output)))
        shares = self.add("DequantizeLinear", self.reshape(coded.name, 1, 64, -1), *coded.coding.operands)
        x = self.add("Add", self.add("Mul", shares, coded.coding.units, name="local"), reader.place)
        *layers, norm, head = reader.compare
        for layer in layers:
            x = self._attention(x, cast(Attention, layer))
        features, head = self.norm(x, cast(nn.LayerNorm, norm), "features"), cast(nn.Linear, head)
        self.add("Add", self.add("MatMul", features, head.weight.T), head.bias, name="squares")

    def _attention(self, x: str, layer: Attention) -> str:
        normed = self.norm(x, layer.norm)
        parts = zip(layer.qkv.weight.chunk(3), layer.qkv.bias.chunk(3), strict=True)
        query, key, value = (self.linear(normed, *part) for part in parts)
        attended = self.add("MultiHeadAttention", query, key, value, domain=RUNTIME, num_heads=layer.heads)
        x = self.add("Add", x, self.linear(attended, layer.out.weight, layer.out.bias))
        norm, widen, _, narrow = cast(tuple[nn.LayerNorm, nn.Linear, nn.GELU, nn.Linear], layer.mlp)
        hidden = self.add("Gelu", self.linear(self.norm(x, norm), widen.weight, widen.bias))
        return self.add("Add", x, self.linear(hidden, narrow.weight, narrow.bias))

    def _layer(self, x: Bytes, layer: nn.Conv2d, result: Coding, pads: tuple[int, ...] = ()) -> Bytes:
        whole = whole_layer(layer, self._seen[layer], x.coding, result)
        return self.convolve(x, whole, result, layer.stride, pads or [*map(int, layer.padding)] * 2)


def _units(most: Tensor) -> Tensor:
    return most.clamp(min=max(1e-3, LEAST_UNIT * float(most.median())))
