"""Trains the human model's trunk on the move played, and to a lesser degree on the reply and the game's result."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...moves.encoding import CASTLING_ROOK
from ...networks.human import WIDTH, HumanNetwork
from .board_tensors import MIRROR_FILES, MIRROR_RANKS
from .muon import StackedMuon
from .optimisation import TrainingLength, minimise
from .packed_plies import NO_MOVE, PackedPlies, random_known_plies
from .rated_games import RatedGame
from .sampling import is_held_out, uniform_sample

log = logging.getLogger(__name__)

MAX_GAMES = 1_000_000
"""About 6 GB once packed, and twice that while a pass is shuffled."""
REPLY_WEIGHT = 0.2
RESULT_WEIGHT = 0.04
CUT_HISTORY_SHARE = 0.25
"""The share of positions whose history is cut short, so that the trunk also learns to do with a FEN."""
MIRRORED_SHARE = 0.4
MAX_MIRRORED_PIECES = 22
"""Only endings are mirrored, because in a middlegame people's habits differ between the wings."""


class TrunkSchedule(NamedTuple):
    """The length, batch size, peak learning rate and seed of the trunk's training."""

    length: TrainingLength
    batch: int
    rate: float
    seed: int


def pack_training_games(games: Iterable[RatedGame], schedule: TrunkSchedule, device: torch.device) -> PackedPlies:
    """Pack as many of the games as the schedule can use, except those that are held out."""
    count = int(min(schedule.length.steps * schedule.batch, MAX_GAMES))
    chosen = uniform_sample((game for game in games if not is_held_out(game)), count, schedule.seed)
    plies = PackedPlies(chosen, device)
    log.info("Drawing from %d positions of %d games", len(plies), len(chosen))
    return plies


def train_trunk(network: HumanNetwork, plies: PackedPlies, schedule: TrunkSchedule, checkpoint: Path) -> None:
    """Train the trunk in place."""
    reply_head = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.GELU(), nn.Linear(WIDTH, 128)).to(plies.device)
    batches = enumerate(plies.batches(schedule.batch, schedule.seed))

    def loss_at(step: int) -> Tensor:
        torch.manual_seed(schedule.seed + step)
        index = next(batch for number, batch in batches if number == step)  # A resumed run skips those it has seen.
        with torch.autocast(plies.device.type, torch.bfloat16, enabled=plies.device.type == "cuda"):
            return _loss(network, reply_head, plies, index)

    if plies.device.type == "cuda":
        torch._dynamo.config.suppress_errors = True  # Without a C compiler, the layers run uncompiled.
        *layers, _ = network.blocks
        for layer in layers:
            layer.compile(dynamic=False)  # They share one graph, so it is compiled once.

    network.train()
    steps = minimise(_optimisers(network, reply_head, schedule.rate), loss_at, schedule.length, checkpoint)
    network.eval()
    log.info("Trained on %d positions in %d steps", steps * schedule.batch, steps)


def mirror_endings(boards: Tensor, moves: Tensor) -> tuple[Tensor, Tensor]:
    """Swap the wings of a random share of the endings in which nobody can castle."""
    can_castle = ((boards == CASTLING_ROOK) | (boards == 2 * CASTLING_ROOK)).flatten(1).any(1)
    is_ending = (boards[:, 0] > 0).sum(1) <= MAX_MIRRORED_PIECES
    chosen = is_ending & ~can_castle & (torch.rand(len(boards), device=boards.device) < MIRRORED_SHARE)
    boards = torch.where(chosen[:, None, None], boards.unflatten(2, (8, 8)).flip(3).flatten(2), boards)
    return boards, torch.where(chosen[:, None] & (moves != NO_MOVE), moves ^ MIRROR_FILES, moves)


def _loss(network: HumanNetwork, reply_head: nn.Module, plies: PackedPlies, index: Tensor) -> Tensor:
    boards, ratings, pace = plies.inputs(index, random_known_plies(index, CUT_HISTORY_SHARE))
    boards, moves = mirror_endings(boards, plies.moves(index, 2))
    move, reply = moves.unbind(1)
    features = network.features(boards, ratings, pace)
    move_logits, result_logits = network.logits(features)
    sources, targets = reply_head(features).chunk(2, -1)
    reply_logits = (sources @ targets.mT / 8).flatten(1)
    reply_losses = functional.cross_entropy(reply_logits, reply.clamp(min=0) ^ MIRROR_RANKS, reduction="none")
    return (
        functional.cross_entropy(move_logits, move)
        + REPLY_WEIGHT * (reply_losses * (reply != NO_MOVE)).mean()
        + RESULT_WEIGHT * functional.cross_entropy(result_logits, plies.results(index))
    )


def _optimisers(network: HumanNetwork, reply_head: nn.Module, rate: float) -> list[torch.optim.Optimizer]:
    """Return AdamW, and on a GPU also Muon for the attention layers' matrices.

    Muon learns more from each batch, but on a CPU its own step costs more than a small batch does.
    """
    on_gpu = network.place.is_cuda
    matrices = {parameter: None for parameter in network.blocks.parameters() if parameter.ndim == 2 and on_gpu}
    others = [parameter for parameter in network.parameters() if parameter not in matrices]
    adam = torch.optim.AdamW([*others, *reply_head.parameters()], rate, (0.9, 0.98), weight_decay=0.03, fused=on_gpu)
    return [adam, StackedMuon(list(matrices), rate)] if matrices else [adam]
