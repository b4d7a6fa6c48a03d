"""The reader arranged for inference: each batch norm is folded into its convolution, and nothing unused is computed."""

import copy
from typing import cast

from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval

from .resnet import Residual, standardise
from .vision import ReaderNetwork

ROWS, COLUMNS = slice(4, 22), slice(1, 19)
"""The cells of the trunk's map from which the squares are read."""
REACH_ABOVE, REACH_BELOW = 3, 1
"""The rows of zeros that the tall convolution needs for those cells."""


class Block(nn.Module):
    """Two convolutions beside a shortcut. The channels between them are its own, so they can be thinned."""

    def __init__(self, first: nn.Conv2d, second: nn.Conv2d, shortcut: nn.Conv2d | None = None) -> None:
        super().__init__()
        self.first, self.second, self.shortcut = first, second, shortcut

    def inner(self, x: Tensor) -> Tensor:
        return self.first(x).relu_()

    def skipped(self, x: Tensor) -> Tensor:
        return x if self.shortcut is None else self.shortcut(x)

    def forward(self, x: Tensor) -> Tensor:
        return (self.second(self.inner(x)) + self.skipped(x)).relu_()


class Reach(Block):
    def inner(self, x: Tensor) -> Tensor:
        return functional.pad(super().inner(x), (0, 0, REACH_ABOVE, REACH_BELOW))

    def forward(self, x: Tensor) -> Tensor:
        return self.second(self.inner(x)).relu_() + x[:, :, ROWS, COLUMNS]


class FoldedReader(nn.Module):
    """Answers as the network that it was made from, and shares nothing with it."""

    def __init__(self, network: ReaderNetwork) -> None:
        super().__init__()
        network = copy.deepcopy(network).eval()
        blocks = [
            Block(
                _fused(part.conv1, part.bn1),
                _fused(part.conv2, part.bn2),
                _fused(*part.downsample) if isinstance(part.downsample, nn.Sequential) else None,
            )
            for part in network.trunk.modules()
            if isinstance(part, Residual)
        ]
        squeeze, _, tall = (list(part.children()) for part in network.reach)
        self.stem = _fused(*list(network.trunk)[:2])
        self.blocks = nn.Sequential(*blocks, Reach(_fused(*squeeze[:2]), _fused(*tall[:2])))
        self.squares = _fused(*list(network.squares)[:2])
        self.place, self.compare = network.place, network.compare
        self.requires_grad_(False)

    def each_block(self) -> list[Block]:
        return cast(list[Block], list(self.blocks))

    def convolutions(self) -> list[nn.Conv2d]:
        return [layer for layer in self.modules() if isinstance(layer, nn.Conv2d)]

    def glance(self, view: Tensor) -> Tensor:
        """What the first block is given."""
        return functional.max_pool2d(self.stem(standardise(view)), 3, 2, 1).relu_()

    def conclude(self, looks: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The outputs, from the last block's."""
        local = self.squares(looks).relu_().flatten(2).transpose(1, 2)
        features = self.compare[:-1](local + self.place)
        return self.compare[-1](features), features, local

    def forward(self, view: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        return self.conclude(self.blocks(self.glance(view)))


def _fused(*layers: nn.Module) -> nn.Conv2d:
    convolution, norm = layers
    return fuse_conv_bn_eval(cast(nn.Conv2d, convolution), cast(nn.BatchNorm2d, norm))
