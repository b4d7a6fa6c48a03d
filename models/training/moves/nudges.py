"""Teaching the trunk to do without history, while its own weights stay as they are.

It never saw a position with no moves before it. Small vectors, added to the squares' states in that case, learn to
bring its answer close to the one that it gives with the history. That answer teaches far more than the move played.
"""

import random
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...moves.encoding import HISTORY, PACES, encode_history, move_index
from ...moves.heads import ABSENT
from ...moves.trunk import NUDGES, Floats, Trunk, is_bare
from ..networks.human import HumanNetwork
from .descent import descend
from .games import RatedGame
from .sampling import moments

BATCH, RATE = 16, 0.004
MOST_GAMES_PER_STEP = 1000


def learn_nudges(
    network: HumanNetwork, teacher: Trunk, games: Sequence[RatedGame], steps: int, seed: int, checkpoint: Path
) -> Floats:
    device = network.place.device
    layers, _, width = NUDGES
    by_piece = torch.zeros(NUDGES, device=device, requires_grad=True)
    by_layer = torch.zeros(layers, 1, width, device=device, requires_grad=True)

    def loss_at(step: int) -> Tensor:
        rng = random.Random(f"{seed} {step}")
        drawn = moments((rng.choice(games) for _ in range(MOST_GAMES_PER_STEP)), rng)
        batch = list(islice((each for each in drawn if is_bare(each.board.copy(stack=False))), BATCH))
        if not batch:
            return by_layer.sum() * 0
        glances = [teacher.glances(each.board, [each.ratings], each.game.pace)[0] for each in batch]
        illegal = torch.full((len(batch), 64 * 64), ABSENT)
        for row, (_, board, _) in zip(illegal, batch, strict=True):
            row[[move_index(board, move) for move in board.legal_moves]] = 0
        codes = torch.tensor(np.array([encode_history(each.board)[0] for each in batch]), device=device)
        moves, results = network(
            codes[:, None].expand(-1, HISTORY, -1),
            torch.tensor([each.ratings for each in batch], dtype=torch.float32, device=device),
            torch.tensor([PACES.index(each.game.pace) for each in batch], device=device),
            (by_piece + by_layer)[:, codes],
        )
        taught_moves, taught_results = (
            torch.tensor(np.array(part), device=device) for part in zip(*glances, strict=True)
        )
        illegal = illegal.to(device)
        return _divergence(moves + illegal, taught_moves + illegal) + _divergence(results, taught_results)

    network.requires_grad_(False)
    descend([torch.optim.Adam([by_piece, by_layer], RATE)], loss_at, steps, checkpoint)
    return (by_piece + by_layer).detach().cpu().numpy()


def _divergence(logits: Tensor, taught: Tensor) -> Tensor:
    return functional.kl_div(logits.log_softmax(1), taught.softmax(1), reduction="batchmean")
