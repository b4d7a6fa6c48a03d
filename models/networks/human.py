"""The network that predicts which move a player of a given rating makes, and how the game ends."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..moves.encoding import CODES, HISTORY, PACES
from .layers import AttentionLayer
from .onnx_network import OnnxNetwork

LOWEST_RATING = 600
RATING_STEP = 200
RATING_BUCKETS = 12
WIDTH = 256
LAYERS = 8
HEADS = 8
OVERVIEW_WIDTH = 16
OVERVIEW_DROPOUT = 0.1


class HumanNetwork(OnnxNetwork):
    """Maps encoded histories, the mover's and the opponent's ratings, and a pace to logits.

    `moves` has 64 x 64 of them, by origin and target; `result` has the mover's loss, draw and win.
    """

    name = "human"
    inputs = ("boards", "ratings", "pace")
    outputs = ("moves", "result")
    batched = True

    def __init__(self) -> None:
        super().__init__()
        self.pieces = nn.Linear(CODES * HISTORY, WIDTH)
        self.place = nn.Parameter(torch.randn(64, WIDTH) * 0.3)
        self.ratings = nn.Linear(2 * RATING_BUCKETS, WIDTH)
        self.pace = nn.Embedding(len(PACES), WIDTH)
        nn.init.normal_(self.pace.weight, std=0.05)
        # This gives each square a first, coarse view of the whole board.
        self.around = nn.Linear(CODES * 64, 64 * OVERVIEW_WIDTH)
        self.widen = nn.Linear(OVERVIEW_WIDTH, WIDTH)
        self.blocks = nn.Sequential(
            *(AttentionLayer(WIDTH, HEADS, 4 * WIDTH) for _ in range(LAYERS)), nn.LayerNorm(WIDTH)
        )
        self.moves = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.GELU(), nn.Linear(WIDTH, 256))
        self.result = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.GELU(), nn.Linear(WIDTH, 3))
        self.prior = nn.Parameter(torch.zeros(64, 64))

    def example(self) -> tuple[Tensor, ...]:
        return torch.randint(CODES, (2, HISTORY, 64)), torch.rand(2, 2) * 3000, torch.randint(len(PACES), (2,))

    def forward(
        self, boards: Tensor, ratings: Tensor, pace: Tensor, nudges: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        return self.logits(self.features(boards, ratings, pace, nudges))

    def features(self, boards: Tensor, ratings: Tensor, pace: Tensor, nudges: Tensor | None = None) -> Tensor:
        """Return the squares' states after the last layer.

        `nudges` holds, for each layer, offsets to add to the squares' states before it.
        """
        planes = _one_hot(boards, CODES)
        overview = functional.gelu(self.around(planes[:, 0].flatten(1))).view(-1, 64, OVERVIEW_WIDTH)
        if self.training:
            overview = functional.dropout(overview, OVERVIEW_DROPOUT)
        x = self.pieces(planes.transpose(1, 2).flatten(2)) * 2 + self.place + self.widen(overview)
        x = x + (self.ratings(_rating_buckets(ratings)) + self.pace(pace))[:, None]
        x = x.to(overview.dtype)  # In mixed precision, the sums above are wider than the layers need.
        if nudges is None:
            return self.blocks(x)

        for block, offset in zip(self.blocks, [*nudges, 0], strict=True):  # The last block is the final norm.
            x = block(x + offset)
        return x

    def logits(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Return the move and result logits."""
        source, target = self.moves(features).chunk(2, -1)
        return (source @ target.transpose(1, 2) / 8 + self.prior).flatten(1), self.result(features.mean(1))


def _one_hot(indices: Tensor, size: int) -> Tensor:
    """Return one-hot vectors."""
    return (indices[..., None] == torch.arange(size, device=indices.device)).float()


def _rating_buckets(ratings: Tensor) -> Tensor:
    """Share each of a pair of ratings between its two nearest buckets."""
    bucket = ((ratings - LOWEST_RATING) / RATING_STEP).clamp(0, RATING_BUCKETS - 1)
    distances = (bucket[..., None] - torch.arange(RATING_BUCKETS, device=ratings.device)).abs()
    return (1 - distances).clamp(min=0).flatten(1)
