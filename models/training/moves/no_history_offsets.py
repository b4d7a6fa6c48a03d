"""Trains the nudges, which let the frozen trunk do without a position's history.

The shipped trunk never saw a position with no moves before it. Nudges are small vectors that are added to the squares'
states in that case. They are trained to match the trunk's output with the history, which teaches far more than the move
played.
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
from ...moves.human.heads import EMPTY_LOGIT
from ...moves.human.transformer import OFFSETS_SHAPE, Floats, HumanTrunk, lacks_history
from ...networks.human import HumanNetwork
from .optimisation import TrainingLength, minimise
from .rated_games import RatedGame
from .sampling import sample_positions

BATCH_SIZE = 16
LEARNING_RATE = 0.004
MAX_GAMES_PER_STEP = 1000


def train_nudges(
    network: HumanNetwork, teacher: HumanTrunk, games: Sequence[RatedGame], steps: int, seed: int, checkpoint: Path
) -> Floats:
    """Return the trained nudges. `teacher` is the same trunk, and is given each position with its history."""
    if not games:
        return np.zeros(OFFSETS_SHAPE, np.float32)

    device = network.place.device
    layers, _, width = OFFSETS_SHAPE
    by_piece = torch.zeros(OFFSETS_SHAPE, device=device, requires_grad=True)
    by_layer = torch.zeros(layers, 1, width, device=device, requires_grad=True)

    def loss_at(step: int) -> Tensor:
        rng = random.Random(f"{seed} {step}")
        samples = sample_positions((rng.choice(games) for _ in range(MAX_GAMES_PER_STEP)), rng)
        batch = list(
            islice((sample for sample in samples if lacks_history(sample.board.copy(stack=False))), BATCH_SIZE)
        )
        if not batch:
            return by_layer.sum() * 0  # A loss of 0 that can still be backpropagated.

        targets = [teacher.run_each(sample.board, [sample.ratings], sample.game.pace)[0] for sample in batch]
        illegal = torch.full((len(batch), 64 * 64), EMPTY_LOGIT)
        for row, (_, board, _) in zip(illegal, batch, strict=True):
            row[[move_index(board, move) for move in board.legal_moves]] = 0

        codes = torch.tensor(np.array([encode_history(sample.board)[0] for sample in batch]), device=device)
        moves, results = network(
            codes[:, None].expand(-1, HISTORY, -1),
            torch.tensor([sample.ratings for sample in batch], dtype=torch.float32, device=device),
            torch.tensor([PACES.index(sample.game.pace) for sample in batch], device=device),
            (by_piece + by_layer)[:, codes],
        )
        teacher_moves, teacher_results = (
            torch.tensor(np.array(part), device=device) for part in zip(*targets, strict=True)
        )
        illegal = illegal.to(device)
        return _kl_divergence(moves + illegal, teacher_moves + illegal) + _kl_divergence(results, teacher_results)

    network.requires_grad_(False)
    minimise([torch.optim.Adam([by_piece, by_layer], LEARNING_RATE)], loss_at, TrainingLength(steps), checkpoint)
    return (by_piece + by_layer).detach().cpu().numpy()


def _kl_divergence(logits: Tensor, teacher_logits: Tensor) -> Tensor:
    return functional.kl_div(logits.log_softmax(1), teacher_logits.softmax(1), reduction="batchmean")
