"""Training the network that names a piece from DINOv2's class token. DINOv2 itself stays as it is."""

import logging
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from ....game.errors import BoardcastError
from ....game.reading import Floats
from ...vision.detect.dino import DINO_HEAD, WIDTHS, cut, shared_backbone
from ...vision.geometry import Image
from ..checkpoints import SECONDS_PER_CHECKPOINT, read_state, write_state
from .album import Album
from .vary import Sheet, pieces_sheet

log = logging.getLogger(__name__)

DROPOUT, RATE, EPOCHS, BATCH, SMOOTHING = 0.1, 2e-3, 30, 256, 0.05
PAWN_WEIGHT, BOX_ERROR = 0.35, 0.03


def train_dino(album: Album, out: Path, device: torch.device) -> Path:
    """The recipe's steps are pictures, and its batch is the crops taken from each."""
    result = out / DINO_HEAD
    checkpoint = result.with_suffix(".checkpoint")
    tokens, kinds = _described(album, checkpoint, device)
    torch.manual_seed(album.recipe.seed)
    with (partial := result.with_suffix(".partial")).open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **fit_head(tokens.float(), kinds))
    partial.replace(result)
    checkpoint.unlink(missing_ok=True)
    return result


def crops_of(sheet: Sheet, most: int, rng: Generator) -> tuple[list[Image], Floats]:
    """And their classes from 0. The boxes are a little off, as a detector's are."""
    weights = np.where(sheet.boxes[:, 0] % 6 == 0, PAWN_WEIGHT, 1)
    rows = sheet.boxes[np.argsort(rng.exponential(1 / weights))[:most]]
    boxes = rows[:, 1:] + rng.normal(0, BOX_ERROR, (len(rows), 4)) * np.tile(rows[:, 3:] - rows[:, 1:3], 2)
    return [cut(sheet.image, box) for box in boxes], rows[:, 0]


def fit_head(tokens: Tensor, kinds: Tensor) -> dict[str, Floats]:
    """As `Head` reads them. The tokens' scaling is folded into the first layer."""
    mean, spread = tokens.mean(0), tokens.std(0, correction=0) + 1e-2
    inputs, layers = (tokens - mean) / spread, [nn.Linear(*widths) for widths in pairwise(WIDTHS)]
    head = nn.Sequential(
        *(part for layer in layers[:-1] for part in (layer, nn.ReLU(), nn.Dropout(DROPOUT))), layers[-1]
    )
    optimiser, steps = torch.optim.AdamW(head.parameters(), weight_decay=0.1), EPOCHS * -(-len(inputs) // BATCH)
    for step in range(steps):
        chosen = torch.randint(len(inputs), (BATCH,))
        optimiser.param_groups[0]["lr"] = RATE * (1 - step / steps)
        optimiser.zero_grad()
        functional.cross_entropy(head(inputs[chosen]), kinds[chosen], label_smoothing=SMOOTHING).backward()
        optimiser.step()
    with torch.no_grad():
        layers[0].bias.sub_(layers[0].weight.div_(spread) @ mean)
    weights = {f"weights{n}": layer.weight.detach().T.half().numpy() for n, layer in enumerate(layers)}
    return weights | {f"biases{n}": layer.bias.detach().numpy() for n, layer in enumerate(layers)}


def _described(album: Album, checkpoint: Path, device: torch.device) -> tuple[Tensor, Tensor]:
    """Each crop's token and class. This is nearly all of the work, so it is what the checkpoint keeps."""
    recipe, backbone, saved = album.recipe, shared_backbone(), time.monotonic()
    state = read_state(checkpoint, repr(recipe), torch.device("cpu")) or {"pictures": []}
    pictures: list[tuple[Tensor, Tensor]] = state["pictures"]
    draw, rng = album.drawing(device, len(pictures))
    try:
        while len(pictures) < recipe.steps:
            crops, kinds = crops_of(pieces_sheet(draw(), rng), recipe.batch, rng)
            pictures.append((torch.from_numpy(backbone.tokens(crops)).half(), torch.from_numpy(kinds).long()))
            if time.monotonic() - saved > SECONDS_PER_CHECKPOINT:
                write_state(checkpoint, repr(recipe), state)
                log.info("Picture %d of %d", len(pictures), recipe.steps)
                saved = time.monotonic()
    except KeyboardInterrupt:
        write_state(checkpoint, repr(recipe), state)
        log.info("Stopped at picture %d. The same command goes on from there.", len(pictures))
        raise
    tokens, kinds = map(torch.cat, zip(*pictures, strict=True))
    if not len(tokens):
        raise BoardcastError("those pictures show no piece: train on more of them")
    return tokens, kinds
