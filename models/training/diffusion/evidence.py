"""Weighing noisy tokens against what the denoiser expects. None of it is learnt."""

import torch
from torch import Tensor
from torch.nn import functional

from ...moves.diffusion.sequence import BETWEEN, CHANGES, MOVES, NO_CHANGE, PIECES
from ...moves.model import LINE_PLIES
from .geometry import Geometry

STALE_FLOOR = -9.0
"""A later move's least log-probability under the present policy, for which it may not be legal yet."""


class Evidence:
    """What noisy tokens tell, by Bayes's rule: under uniform noise, a token multiplies the odds of its own value by
    one plus the size of its vocabulary times the odds that it has survived."""

    def __init__(self, tokens: Tensor, odds: Tensor, geometry: Geometry) -> None:
        self._geometry, odds = geometry, odds[:, None, None]
        self._moves = 1 + one_hot(tokens[:, :LINE_PLIES], len(MOVES)) * (odds * len(MOVES))
        changes = one_hot(tokens[:, LINE_PLIES:], NO_CHANGE + 1) * (odds * (NO_CHANGE + 1))
        self._changes = 1 + changes.unflatten(1, (BETWEEN, CHANGES))

    def move(self, ply: int, expected: Tensor) -> Tensor:
        return functional.normalize(expected * self._moves[:, ply], 1, 1)

    def position(self, ply: int, expected: Tensor) -> Tensor:
        """The square left and the square reached have already had their say, by way of the move."""
        rest = functional.normalize(expected[:, 2:] * self._changes[:, ply, 2:], 1, 2)
        return torch.cat([expected[:, :2], rest], 1)

    def from_position(self, ply: int, movers: Tensor) -> Tensor:
        """What the position after a ply does to the odds of each move."""
        if ply == BETWEEN:
            return movers.new_ones(1)
        left, reached = self._changes[:, ply, :2, :NO_CHANGE].unflatten(2, (64, PIECES)).unbind(1)
        return self._geometry.by_move(left[..., :1] * (movers @ reached.transpose(1, 2)))

    def first_look(self, ply: int, policy: Tensor, movers: Tensor) -> Tensor:
        """Rows x 2 x 64: the squares that a move seems to leave and to reach, judged by the present position."""
        expected = policy.clamp(min=STALE_FLOOR).exp() if ply else policy.exp()
        left, arrived = self._geometry.outcome(self.move(ply, expected * self.from_position(ply, movers)), movers)
        return torch.stack([left, arrived.sum(2)], 1)


def changed(board: Tensor, changes: Tensor) -> Tensor:
    """The board that is believed to follow, given the probabilities of a position's tokens."""
    put = changes[..., :NO_CHANGE].sum(1).unflatten(1, (64, PIECES))
    kept = board * (1 - put.sum(2, keepdim=True)).relu()
    return functional.normalize(kept + put, 1, 2)


def one_hot(indices: Tensor, size: int) -> Tensor:
    return (indices[..., None] == torch.arange(size, device=indices.device)).float()
