"""One run from rated games to `diffusion.onnx`: label, encode, train the base, train the adapters."""

import logging
import shutil
import zlib
from dataclasses import dataclass
from pathlib import Path

import torch

from ....game.errors import BoardcastError
from ..moves.games import read_games
from ..moves.sampling import balanced
from . import corpus
from .encoders import encoder_for
from .network import DiffusionNetwork
from .stages import Lessons, Schedule, surprise, train_adapters, train_base

log = logging.getLogger(__name__)

HELD_OUT_SHARE, MOST_HELD_OUT = 0.02, 5000


@dataclass(frozen=True)
class Recipe:
    games: tuple[Path, ...]
    engine: str
    positions: int
    labelled: int
    depth: int
    passes: float
    batch: int
    rate: float
    seed: int


def train(recipe: Recipe, work: Path, device: torch.device) -> DiffusionNetwork:
    """Each file in `work` is named after the options that made it, so a later run reuses just what it can."""
    # Some games are too short to give their share of positions.
    games = balanced(read_games(*recipe.games), recipe.positions // (corpus.POSITIONS_PER_GAME - 1), recipe.seed)
    source = _digest(*games, recipe.seed)
    positions_file, labels_file = work / f"{source}.positions", work / f"{_digest(source, recipe.depth)}.labels"
    _require_room(positions_file, recipe.positions * corpus.RECORD.itemsize)
    labelled = min(recipe.labelled, recipe.positions)
    labels = corpus.label(corpus.examples(games, recipe.seed), labelled, labels_file, recipe.engine, recipe.depth)
    encoder, batch = encoder_for(device)
    positions = corpus.encode(corpus.examples(games, recipe.seed), recipe.positions, positions_file, encoder, batch)

    held = min(1 + int(len(positions) * HELD_OUT_SHARE), MOST_HELD_OUT, len(labels) // 2)
    if not held:
        raise BoardcastError("the games hold too few positions to learn from")
    check = Lessons(positions[:held], positions[:held])
    base = Schedule(1, recipe.batch, recipe.rate, recipe.seed)
    adapters = base._replace(passes=recipe.passes)
    base_file = work / f"{_digest(labels_file.name, len(labels), held, base)}.checkpoint"
    adapters_file = work / f"{_digest(base_file.name, len(positions), adapters)}.checkpoint"

    torch.manual_seed(recipe.seed)
    network = DiffusionNetwork.from_trunk().to(device)
    torch.set_flush_denormal(True)  # vanishing probabilities would cost a CPU a quarter of its speed
    try:
        _report("Untrained", network, check)
        train_base(network, Lessons(positions[held : len(labels)], labels[held:]), base, base_file)
        _report("After the engine's lines", network, check)
        train_adapters(network, Lessons(positions[held:], positions[held:]), adapters, adapters_file)
        _report("After people's lines", network, check)
    finally:
        torch.set_flush_denormal(False)
    return network


def _report(moment: str, network: DiffusionNetwork, check: Lessons) -> None:
    losses = ", ".join(f"{loss:.3f}" for loss in surprise(network, check))
    log.info("%s, the loss on each move of %d held-out lines is %s", moment, len(check.lines), losses)


def _digest(*facts: object) -> str:
    return f"{zlib.crc32(repr(facts).encode()):08x}"


def _require_room(path: Path, size: int) -> None:
    if size > shutil.disk_usage(path.parent).free + (path.stat().st_size if path.exists() else 0):
        raise BoardcastError(f"{path.parent}: the positions need {size / 1e9:.1f} GB, more than is free; ask for fewer")
