"""The search network: which moves are worth a look, and who stands better?"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...moves.search.planes import PLANES, SIDE_PLANES
from ...moves.search.values import HALFWAY_CENTIPAWNS
from ..networks.network import Network

WIDTH, INNER, BLOCKS, MATCH = 48, 32, 3, 24
PIECE_CENTIPAWNS = (90, 300, 320, 470, 900)
"""Where the weights of material start. They are learnt like the rest."""
COUNT_SCALE = 8
"""A plane's count of squares is divided by this, to be of the size of other inputs."""


class Convolution(nn.Module):
    """It keeps the board's size, and its weights are a matrix, which is what the Muon optimiser takes."""

    def __init__(self, inputs: int, outputs: int, kernel: int = 1, gain: float = 1.4) -> None:
        super().__init__()
        self.kernel, size = kernel, inputs * kernel**2
        self.matrix = nn.Parameter(torch.randn(outputs, size) * gain / size**0.5)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, x: Tensor) -> Tensor:
        weight = self.matrix.view(len(self.bias), self.kernel, self.kernel, -1).permute(0, 3, 1, 2)
        return functional.conv2d(x, weight, self.bias, padding=self.kernel // 2)


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.near = Convolution(WIDTH, INNER, 3)
        self.out = Convolution(INNER, WIDTH, gain=0.3)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.out(self.near(x).relu_())


class SearchNetwork(Network):
    """Planes to the logits of `moves`, and to the `value` for the player to move."""

    name = "search"
    inputs = ("planes",)
    outputs = ("moves", "value")
    batched = True

    def __init__(self) -> None:
        super().__init__()
        self.stem = Convolution(PLANES, WIDTH, gain=2)
        self.place = nn.Parameter(torch.zeros(1, WIDTH, 8, 8))
        self.overview = nn.Sequential(nn.Linear(PLANES, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH))
        self.blocks = nn.Sequential(*(Block() for _ in range(BLOCKS)))
        self.origin, self.target = Convolution(WIDTH, MATCH, gain=0.3), Convolution(WIDTH, MATCH, gain=0.3)
        self.prior = nn.Parameter(torch.zeros(64 * 64))
        self.promotions = nn.Linear(WIDTH, 3)
        nn.init.constant_(self.promotions.bias, -2)
        self.merits = Convolution(WIDTH, INNER)
        self.verdict = nn.Sequential(nn.Linear(INNER + PLANES, 64), nn.ReLU(), nn.Linear(64, 2))
        material = torch.zeros(PLANES)
        material[:5] = torch.tensor(PIECE_CENTIPAWNS) / HALFWAY_CENTIPAWNS
        material[SIDE_PLANES : SIDE_PLANES + 5] = -material[:5]
        self.material = nn.Parameter(material * COUNT_SCALE)

    def example(self) -> tuple[Tensor, ...]:
        return ((torch.rand(2, PLANES, 8, 8) < 0.1).float(),)

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        counts = planes.mean((2, 3)) * (64 / COUNT_SCALE)
        x = self.blocks((self.stem(planes) + self.place + self.overview(counts)[..., None, None]).relu_())
        pairs = self.origin(x).flatten(2).transpose(1, 2) @ self.target(x).flatten(2)
        promotions = self.promotions(x[:, :, 7].transpose(1, 2)).transpose(1, 2)
        moves = torch.cat([pairs.flatten(1) + self.prior, promotions.flatten(1)], 1)
        merits = self.merits(x).relu_().mean((2, 3)) * 4
        lead, stretch = self.verdict(torch.cat([merits, counts], 1)).unbind(1)
        # The same lead is worth nothing in a drawn ending and everything against a bare king.
        return moves, functional.softsign((lead + counts @ self.material) * stretch.clamp(-4, 4).exp())
