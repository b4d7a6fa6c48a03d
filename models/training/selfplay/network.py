"""The tree search's network, which gives each move's prior and the position's value."""

from collections.abc import Collection
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...moves.mcts.planes import PLANES, SIDE_PLANES
from ...moves.mcts.values import HALFWAY_CENTIPAWNS
from ...networks.onnx_network import OnnxNetwork

WIDTH = 48
INNER = 32
BLOCKS = 3
"""The fewest that a network has. `deepen` adds more."""
MOVE_WIDTH = 24
PIECE_CENTIPAWNS = (90, 300, 320, 470, 900)
"""The initial weights of material. They are trained like the rest."""
COUNT_SCALE = 8
"""A plane's count of squares is divided by this, to be of the size of other inputs."""


class MatrixConvolution(nn.Module):
    """A convolution that keeps the board's size. Its weights are stored as a matrix, which the Muon optimiser needs."""

    def __init__(self, inputs: int, outputs: int, kernel: int = 1, gain: float = 1.4) -> None:
        super().__init__()
        self.kernel = kernel
        size = inputs * kernel**2
        self.matrix = nn.Parameter(torch.randn(outputs, size) * gain / size**0.5)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, x: Tensor) -> Tensor:
        weight = self.matrix.view(len(self.bias), self.kernel, self.kernel, -1).permute(0, 3, 1, 2)
        return functional.conv2d(x, weight, self.bias, padding=self.kernel // 2)


class SearchBlock(nn.Module):
    """A residual block."""

    def __init__(self) -> None:
        super().__init__()
        self.near = MatrixConvolution(WIDTH, INNER, 3)
        self.out = MatrixConvolution(INNER, WIDTH, gain=0.3)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.out(self.near(x).relu_())


class SearchNetwork(OnnxNetwork):
    """Maps planes to the logits of `moves`, and to the `value` for the player to move."""

    name = "search"
    inputs = ("planes",)
    outputs = ("moves", "value")
    batched = True

    def __init__(self) -> None:
        super().__init__()
        self.stem = MatrixConvolution(PLANES, WIDTH, gain=2)
        self.place = nn.Parameter(torch.zeros(1, WIDTH, 8, 8))
        self.overview = nn.Sequential(nn.Linear(PLANES, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH))
        self.blocks = nn.Sequential(*(SearchBlock() for _ in range(BLOCKS)))
        self.origin = MatrixConvolution(WIDTH, MOVE_WIDTH, gain=0.3)
        self.target = MatrixConvolution(WIDTH, MOVE_WIDTH, gain=0.3)
        self.prior = nn.Parameter(torch.zeros(64 * 64))
        self.promotions = nn.Linear(WIDTH, 3)
        nn.init.constant_(self.promotions.bias, -2)
        self.merits = MatrixConvolution(WIDTH, INNER)
        self.verdict = nn.Sequential(nn.Linear(INNER + PLANES, 64), nn.ReLU(), nn.Linear(64, 2))
        material = torch.zeros(PLANES)
        material[:5] = torch.tensor(PIECE_CENTIPAWNS) / HALFWAY_CENTIPAWNS
        material[SIDE_PLANES : SIDE_PLANES + 5] = -material[:5]
        self.material = nn.Parameter(material * COUNT_SCALE)

    @classmethod
    def sized_for(cls, weight_names: Collection[str]) -> Self:
        network = cls()
        network.deepen(sum(name.endswith(".near.matrix") for name in weight_names))
        return network

    def deepen(self, blocks: int) -> None:
        """Add blocks until there are this many. They change no output until they are trained."""
        while len(self.blocks) < blocks:
            block = SearchBlock()
            nn.init.zeros_(block.out.matrix)
            self.blocks.append(block)

    def example(self) -> tuple[Tensor, ...]:
        return ((torch.rand(2, PLANES, 8, 8) < 0.1).float(),)

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        counts = planes.mean((2, 3)) * (64 / COUNT_SCALE)
        x = self.blocks((self.stem(planes) + self.place + self.overview(counts)[..., None, None]).relu_())
        pairs = self.origin(x).flatten(2).transpose(1, 2) @ self.target(x).flatten(2)
        promotions = self.promotions(x[:, :, 7].transpose(1, 2)).transpose(1, 2)
        moves = torch.cat([pairs.flatten(1) + self.prior, promotions.flatten(1)], 1)
        merits = self.merits(x).relu_().mean((2, 3)) * 4
        lead, log_scale = self.verdict(torch.cat([merits, counts], 1)).unbind(1)
        # The same lead is worth nothing in a drawn ending and everything against a bare king.
        return moves, functional.softsign((lead + counts @ self.material) * log_scale.clamp(-4, 4).exp())
