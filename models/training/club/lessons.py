"""Pictures as the reader's frozen trunk sees them, with what the rest of it should make of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ....game.reading import Cells
from ...vision.geometry import Image
from ...vision.reader import network_input
from ..networks.vision import ReaderNetwork
from ..objectives import reader_task
from ..render.samples import SceneSampler
from ..scenes import UNKNOWN, rendered
from ..spoil import GAMMA, expose, spoil, uniform

SCENES_AT_ONCE = 8
WOBBLE = 0.015
"""How far a variant's grid is moved, as a share of half the view."""


@dataclass(frozen=True)
class Example:
    view: Image
    cells: Cells
    """In the picture's order; UNKNOWN where a square may not be learnt from."""


class Lessons(NamedTuple):
    looks: Tensor
    """The trunk's maps, in half precision."""
    former: Tensor
    """n x 64 x 16: what the reader answered before it learnt anything."""
    classes: Tensor


def as_they_are(reader: ReaderNetwork, examples: Sequence[Example]) -> Lessons:
    return _joined([_seen_by(reader, *_tensors(example)) for example in examples])


def with_variants(reader: ReaderNetwork, examples: Sequence[Example], count: int) -> Lessons:
    """`count` lessons: the examples in turn, mirrored every other time, under other light and through other grids."""
    parts = []
    for index in range(count):
        lap, which = divmod(index, len(examples))
        view, classes = _tensors(examples[which])
        if (lap + which) % 2:
            view, classes = view.flip(3), classes.view(1, 8, 8).flip(2).flatten(1)
        grid = functional.affine_grid(torch.eye(2, 3) + torch.randn(1, 2, 3) * WOBBLE / 2, list(view.shape), False)
        view = functional.grid_sample(view, grid, align_corners=False)
        parts.append(_seen_by(reader, view.lerp(expose(view**GAMMA), uniform(view, 0, 0.8)).clamp(0, 1), classes))
    return _joined(parts)


def of_other_sets(reader: ReaderNetwork, count: int, seed: int) -> Lessons:
    """Rendered boards, with hands and with pieces anywhere. Hidden squares are UNKNOWN."""
    sampler, parts = SceneSampler(seed), []
    for first in range(0, count, SCENES_AT_ONCE):
        scenes = rendered(sampler, min(SCENES_AT_ONCE, count - first))
        views, answers = reader_task(scenes._replace(images=spoil(scenes.images)))
        parts.append(_seen_by(reader, views, scenes.classes.masked_fill(answers[..., 1] > 0.5, UNKNOWN)))
    return _joined(parts)


def _tensors(example: Example) -> tuple[Tensor, Tensor]:
    return torch.from_numpy(network_input(example.view)), torch.from_numpy(example.cells.astype(np.int64))[None]


@torch.no_grad()
def _seen_by(reader: ReaderNetwork, views: Tensor, classes: Tensor) -> Lessons:
    looks = reader.look(views.contiguous(memory_format=torch.channels_last)).half()
    return Lessons(looks, reader.interpret(looks.float())[0], classes)


def _joined(parts: list[Lessons]) -> Lessons:
    return Lessons(*map(torch.cat, zip(*parts, strict=True)))
