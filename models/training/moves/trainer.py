"""Training the human model: the trunk if there is time for it, then the nudges, then the heads.

Each stage leaves its work in a folder beside the result, so that an interrupted run goes on where it stopped.
"""

import logging
import math
import pickle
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
from torch import Tensor
from torch.nn import functional

from ....game.errors import BoardcastError
from ...moves.heads import HEADS, HEADS_FILE
from ...moves.trunk import NUDGES, QUICK_FILE, TRUNK_FILE, Floats, Trunk
from ...runtime import WEIGHTS
from ..networks.human import HumanNetwork
from .descent import descend
from .fitting import fit_head
from .games import RatedGame, read_games
from .lessons import Lesson, Promotions, move_lessons
from .nudges import learn_nudges
from .plies import Plies
from .quick import write_quick_graph
from .sampling import Reservoir, balanced

log = logging.getLogger(__name__)

SHIPPED, FRESH = "shipped", "fresh"
FRESH_RATE, CONTINUED_RATE = 2e-3, 5e-4
RESULT_WEIGHT = 0.05
MOST_TRUNK_GAMES = 1_000_000
"""About 6 GB once packed."""
NUDGE_STEPS, LESSON_GAMES, PROMOTION_GAMES = 600, 8000, 3000
"""At an effort of 1."""
GAMES_PER_FILE = 500
PARTS = ("rows", "logits", "shares")


@dataclass(frozen=True)
class Recipe:
    files: tuple[Path, ...]
    games: int
    """How many to read at most."""
    steps: int
    """Of the trunk."""
    batch: int
    start: str = SHIPPED
    """SHIPPED, FRESH or the path of a trunk's ONNX file."""
    rate: float | None = None
    effort: float = 1.0
    seed: int = 0

    def scaled(self, amount: int) -> int:
        return math.ceil(amount * self.effort)

    def read(self) -> Iterable[RatedGame]:
        return islice(read_games(*self.files), self.games)


def train_human(recipe: Recipe, out: Path, device: torch.device) -> None:
    """Writes the model's three files into `out`."""
    if recipe.start == FRESH and not recipe.steps:
        raise BoardcastError("a fresh trunk knows nothing: give --steps")
    torch.manual_seed(recipe.seed)
    start = WEIGHTS / TRUNK_FILE if recipe.start == SHIPPED else Path(recipe.start)
    network = (HumanNetwork() if recipe.start == FRESH else HumanNetwork.load(start)).to(device)
    log.info("Reading the games")
    promotions = Promotions(recipe.scaled(PROMOTION_GAMES), recipe.seed)
    games = balanced(promotions.watch(recipe.read()), recipe.scaled(LESSON_GAMES), recipe.seed)
    if not any(game.moves() for game in games):
        raise BoardcastError("none of the games is legal from start to end")
    work = _work_folder(out, recipe)
    try:
        if recipe.steps:
            train_trunk(network, recipe, work / "trunk.checkpoint")
            network.save(work / TRUNK_FILE)
        else:
            shutil.copyfile(start, work / TRUNK_FILE)
        write_quick_graph(work / TRUNK_FILE, work / QUICK_FILE)
        log.info("Learning to do without history")
        teacher, steps = Trunk(work, np.zeros(NUDGES, np.float32)), recipe.scaled(NUDGE_STEPS)
        nudges = learn_nudges(network, teacher, games, steps, recipe.seed, work / "nudges.checkpoint")
        files = _write_lessons(Trunk(work, nudges), games, promotions, work, recipe.seed)
        weights = {"nudges": nudges}
        for head in HEADS:
            if lessons := lessons_of(head, files):
                weights |= fit_head(head, *lessons, seed=recipe.seed)
    except (pickle.UnpicklingError, BadZipFile, EOFError) as error:
        raise BoardcastError(f"{work}: damaged; delete it to start again") from error
    np.savez(work / HEADS_FILE, allow_pickle=False, **{name: each.astype(np.float16) for name, each in weights.items()})
    for name in (TRUNK_FILE, QUICK_FILE, HEADS_FILE):
        (work / name).replace(out / name)
    shutil.rmtree(work)


def train_trunk(network: HumanNetwork, recipe: Recipe, checkpoint: Path) -> None:
    device = network.place.device
    on_gpu = device.type == "cuda"
    wanted = min(recipe.steps * recipe.batch, MOST_TRUNK_GAMES)
    drawn = Reservoir(wanted, recipe.seed)
    for game in recipe.read():
        drawn.offer(game)
    plies = Plies(drawn.kept, device)
    log.info("Training the trunk on %d positions of %d games", len(plies), len(drawn.kept))
    order = torch.randperm(len(plies), generator=torch.Generator().manual_seed(recipe.seed)).to(device)

    def loss_at(step: int) -> Tensor:
        inputs, move, result = plies.batch(order[(step * recipe.batch + torch.arange(recipe.batch)) % len(order)])
        with torch.autocast(device.type, torch.bfloat16, enabled=on_gpu):
            moves, results = network(*inputs)
        surprise = functional.cross_entropy(moves.float(), move)
        return surprise + RESULT_WEIGHT * functional.cross_entropy(results.float(), result)

    rate = recipe.rate or (FRESH_RATE if recipe.start == FRESH else CONTINUED_RATE) * min(recipe.batch / 2048, 1)
    # Muon learns faster from each batch, but on a CPU its own step costs more than a small batch does.
    matrices = {each: None for each in network.blocks.parameters() if each.ndim == 2 and on_gpu}
    others = [each for each in network.parameters() if each not in matrices]
    optimisers: list[torch.optim.Optimizer] = [torch.optim.AdamW(others, rate, (0.9, 0.98))]
    if matrices:
        optimisers.append(torch.optim.Muon(list(matrices), rate, adjust_lr_fn="match_rms_adamw"))
    descend(optimisers, loss_at, recipe.steps, checkpoint)


def lessons_of(head: str, files: Iterable[Path]) -> list[Floats]:
    """Its rows, logits and shares; nothing if the games held no lesson for it."""
    parts = list[list[Floats]]()
    for file in files:
        with np.load(file) as stored:
            if f"{head}.rows" in stored:
                parts.append([stored[f"{head}.{part}"] for part in PARTS])
    return [np.concatenate(each) for each in zip(*parts, strict=True)]


def _work_folder(out: Path, recipe: Recipe) -> Path:
    work = out / "human.work"
    note = work / "recipe.txt"
    work.mkdir(exist_ok=True)
    if not note.exists():
        note.write_text(ascii(recipe))
    elif note.read_text() != ascii(recipe):
        raise BoardcastError(f"{work}: belongs to a run with other options; delete it or change --out")
    return work


def _write_lessons(trunk: Trunk, games: list[RatedGame], promotions: Promotions, work: Path, seed: int) -> list[Path]:
    files = [_stored(work / "promotions.npz", promotions.lessons())]
    for first in range(0, len(games), GAMES_PER_FILE):
        log.info("Studying game %d of %d", first + 1, len(games))
        lessons = move_lessons(trunk, games[first : first + GAMES_PER_FILE], random.Random(f"{seed} {first}"))
        files.append(_stored(work / f"lessons-{first}.npz", lessons))
    return files


def _stored(path: Path, lessons: Iterable[Lesson]) -> Path:
    """The lessons are worked out only if the file is not there yet."""
    if not path.exists():
        arrays = defaultdict[str, list[np.ndarray]](list)
        for head, rows, logits, shares in lessons:
            for part, array in zip(PARTS, (rows.astype(np.float16), logits, shares), strict=True):
                arrays[f"{head}.{part}"].append(array)
        partial = path.with_suffix(".partial.npz")
        np.savez(partial, allow_pickle=False, **{name: np.stack(each) for name, each in arrays.items()})
        partial.replace(path)
    return path
