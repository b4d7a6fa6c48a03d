"""Trains the human model: the trunk if there is time for it, then the nudges, the heads and the mate term.

Each stage leaves its work in a folder beside the result, so that an interrupted run can resume.
"""

import logging
import math
import random
import shutil
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import torch

from ....game.errors import BoardcastError
from ...moves.human.heads import HEADS, HEADS_FILE, load_heads
from ...moves.human.mate_term import MATE_WEIGHTS
from ...moves.human.model import HumanModel
from ...moves.human.transformer import OFFSETS_SHAPE, QUICK_FILE, TRUNK_FILE, Floats, HumanTrunk
from ...networks.human import HumanNetwork
from ...runtime import WEIGHTS
from ..checkpoints import same_options
from .head_examples import HeadExample, PromotionSampler, choice_examples, mate_examples
from .head_fitting import fit_head, fit_mate_term
from .int8_graph import write_int8_graph
from .no_history_offsets import train_nudges
from .optimisation import TrainingLength
from .rated_games import RatedGame, read_games
from .sampling import balanced_sample, is_held_out
from .trunk import TrunkSchedule, pack_training_games, train_trunk

log = logging.getLogger(__name__)

SHIPPED = "shipped"
FRESH = "fresh"
FRESH_LEARNING_RATE = 2e-3
FINE_TUNING_LEARNING_RATE = 9e-4
FULL_BATCH = 2048
"""The learning rates are for this batch size, and fall in proportion below it."""
MIN_MATE_EXAMPLES = 300
"""With fewer, the shipped mate term is kept."""
# These are scaled by the config's `effort`.
NUDGE_STEPS = 600
HEAD_GAMES = 8000
MATE_GAMES = 5000
PROMOTION_GAMES = 3000
GAMES_PER_FILE = 500
PARTS = ("rows", "logits", "shares")


@dataclass(frozen=True)
class HumanTrainingConfig:
    """The options of `boardcast train human`."""

    files: tuple[Path, ...]
    games: int
    """The most games to read."""
    steps: int
    """The trunk's training steps."""
    batch: int
    start: str = SHIPPED
    """SHIPPED, FRESH or the path of a trunk's ONNX file."""
    seconds: float = math.inf
    """The most time for the trunk's steps."""
    rate: float | None = None
    effort: float = 1.0
    seed: int = 0

    def scaled(self, amount: int) -> int:
        return math.ceil(amount * self.effort)

    def read(self) -> Iterable[RatedGame]:
        return islice(read_games(*self.files), self.games)


def train_human(config: HumanTrainingConfig, out: Path, device: torch.device) -> None:
    """Train the model, and write its three files into `out`."""
    if config.start == FRESH and not config.steps:
        raise BoardcastError("a fresh trunk knows nothing: give --steps")

    torch.manual_seed(config.seed)
    start = WEIGHTS / TRUNK_FILE if config.start == SHIPPED else Path(config.start)
    network = (HumanNetwork() if config.start == FRESH else HumanNetwork.load(start)).to(device)
    log.info("Reading the games")
    promotions = PromotionSampler(config.scaled(PROMOTION_GAMES), config.seed)
    unseen = (game for game in promotions.watch(config.read()) if not config.steps or is_held_out(game))
    games = balanced_sample(unseen, config.scaled(HEAD_GAMES), config.seed)
    if not any(game.moves() for game in config.read()):
        raise BoardcastError("none of the games is legal from start to end")

    work = _work_folder(out, config)
    if config.steps:
        _train_trunk(network, config, work / "trunk.checkpoint")
        network.save(work / TRUNK_FILE)
    else:
        shutil.copyfile(start, work / TRUNK_FILE)
    write_int8_graph(work / TRUNK_FILE, work / QUICK_FILE)

    try:
        log.info("Training the model for positions with no history")
        teacher = HumanTrunk(work, np.zeros(OFFSETS_SHAPE, np.float32))
        steps = config.scaled(NUDGE_STEPS)
        nudges = train_nudges(network, teacher, games, steps, config.seed, work / "nudges.checkpoint")
        weights = {"nudges": nudges} | _train_heads(HumanTrunk(work, nudges), games, promotions, work, config.seed)
        _save_heads(work, weights)
        _save_heads(work, weights | {MATE_WEIGHTS: _train_mate_term(games[: config.scaled(MATE_GAMES)], work)})
    except (BadZipFile, EOFError) as error:
        raise BoardcastError(f"{work}: damaged; delete it to start again") from error

    for name in (TRUNK_FILE, QUICK_FILE, HEADS_FILE):
        (work / name).replace(out / name)
    shutil.rmtree(work)


def _save_heads(folder: Path, weights: dict[str, Floats]) -> None:
    halves = {name: array.astype(np.float16) for name, array in weights.items()}
    np.savez(folder / HEADS_FILE, allow_pickle=False, **halves)


def load_head_examples(head: str, files: Iterable[Path]) -> list[Floats]:
    """Return a head's rows, logits and shares, or an empty list if the games held no example for it."""
    parts: list[list[Floats]] = []
    for file in files:
        with np.load(file) as stored:
            if f"{head}.rows" in stored:
                parts.append([stored[f"{head}.{part}"] for part in PARTS])
    return [np.concatenate(array) for array in zip(*parts, strict=True)]


def _work_folder(out: Path, config: HumanTrainingConfig) -> Path:
    """Return the run's folder. Raises BoardcastError if a run with other options made it."""
    work = out / "human.work"
    config_file = work / "recipe.txt"
    work.mkdir(exist_ok=True)
    if not config_file.exists():
        config_file.write_text(ascii(config))
    elif not same_options(config_file.read_text(), ascii(config)):
        raise BoardcastError(f"{work}: belongs to a run with other options; delete it or change --out")

    return work


def _train_trunk(network: HumanNetwork, config: HumanTrainingConfig, checkpoint: Path) -> None:
    rate = config.rate
    if rate is None:
        base_rate = FRESH_LEARNING_RATE if config.start == FRESH else FINE_TUNING_LEARNING_RATE
        rate = base_rate * min(config.batch / FULL_BATCH, 1)

    schedule = TrunkSchedule(TrainingLength(config.steps, config.seconds), config.batch, rate, config.seed)
    train_trunk(network, pack_training_games(config.read(), schedule, network.place.device), schedule, checkpoint)


def _train_heads(
    trunk: HumanTrunk, games: list[RatedGame], promotions: PromotionSampler, work: Path, seed: int
) -> dict[str, Floats]:
    files = [_write_once(work / "promotions.npz", promotions.examples())]
    for first in range(0, len(games), GAMES_PER_FILE):
        log.info("Making examples from game %d of %d", first + 1, len(games))
        examples = choice_examples(trunk, games[first : first + GAMES_PER_FILE], random.Random(f"{seed} {first}"))
        files.append(_write_once(work / f"lessons-{first}.npz", examples))

    weights: dict[str, Floats] = {}
    for head in HEADS:
        arrays = load_head_examples(head, files)
        if arrays:
            weights |= fit_head(head, *arrays, seed=seed)
    return weights


def _train_mate_term(games: list[RatedGame], work: Path) -> Floats:
    model = HumanModel(work)
    files = []
    for first in range(0, len(games), GAMES_PER_FILE):
        log.info("Searching for mates from game %d of %d", first + 1, len(games))
        examples = mate_examples(model, games[first : first + GAMES_PER_FILE])
        files.append(_write_once(work / f"mates-{first}.npz", examples))

    arrays = load_head_examples(MATE_WEIGHTS, files)
    if not arrays or len(arrays[0]) < MIN_MATE_EXAMPLES:
        log.info("Too few mates to learn from, so the shipped mate term is kept")
        return load_heads(WEIGHTS / HEADS_FILE)[MATE_WEIGHTS]
    return fit_mate_term(*arrays)


def _write_once(path: Path, examples: Iterable[HeadExample]) -> Path:
    """Write examples to a file, unless it exists. They are lazy, so in that case they are never computed."""
    if not path.exists():
        arrays = defaultdict[str, list[np.ndarray]](list)
        for head, rows, logits, shares in examples:
            for part, array in zip(PARTS, (rows.astype(np.float16), logits, shares), strict=True):
                arrays[f"{head}.{part}"].append(array)
        partial = path.with_suffix(".partial.npz")
        np.savez(partial, allow_pickle=False, **{name: np.stack(array) for name, array in arrays.items()})
        partial.replace(path)

    return path
