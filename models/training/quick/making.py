"""Making a quick reader's file beside a full reader's, and measuring one against the other."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from onnx import helper
from torch import Tensor

from ...vision.networks import checksum
from ...vision.reader import MADE_FROM, Reader, quick_file
from ..networks.folded import FoldedReader
from .rounding import rounded_reader
from .survey import survey

SURVEYED = 192
"""Views by which a reader is rounded."""


@dataclass(frozen=True)
class Agreement:
    squares: int
    changed: int

    def __str__(self) -> str:
        return f"{self.changed} of {self.squares} squares are read otherwise than in full precision"


def write_quick(reader: FoldedReader, views: Tensor, full: Path, precision: str) -> Path:
    """Replaces the file in one step, so that a program that is opening it never sees half of it."""
    seen = survey(reader, views[:SURVEYED], reader.convolutions())
    model = rounded_reader(reader.cpu(), seen)
    helper.set_model_props(model, {MADE_FROM: checksum(full)})
    path = quick_file(full, precision)
    partial = path.with_name(path.name + ".partial")
    partial.write_bytes(model.SerializeToString())
    return partial.replace(path)


def agreement(full: Path, precision: str, views: Tensor) -> Agreement:
    pictures = list(views.permute(0, 2, 3, 1).flip(3).numpy())
    exact, quick = (
        np.array([squares.probabilities.argmax(1) for squares in Reader(full, one).read_many(pictures)])
        for one in ("full", precision)
    )
    return Agreement(exact.size, int((exact != quick).sum()))
