"""Making a quick reader's file beside a full reader's, and measuring one against the other."""

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from onnx import helper
from torch import Tensor

from ...runtime import WEIGHTS
from ...vision.networks import checksum
from ...vision.reader import MADE_FROM, Reader, quick_file
from ..networks.folded import FoldedReader
from ..networks.vision import ReaderNetwork
from .distilling import Course, Student
from .rounding import rounded_reader
from .survey import SURVEYED, survey
from .views import sample_views

log = logging.getLogger(__name__)

HELD_OUT, MOST_HELD_OUT = 0.25, 96


@dataclass(frozen=True)
class Recipe:
    views: int
    seed: int = 0
    photos: tuple[Path, ...] = ()
    meshes: Path | None = None
    course: Course | None = None
    """How to distil it. With none, the full reader is only rounded."""


@dataclass(frozen=True)
class Outcome:
    path: Path
    squares: int
    changed: int
    """Of those squares, in views that were held out, how many it reads otherwise than the full reader."""


def make_quick(recipe: Recipe, folder: Path, device: torch.device) -> Outcome:
    """From the folder's reader.onnx. A folder with none is given a copy of the shipped one."""
    full, precision = folder / "reader.onnx", "distilled" if recipe.course else "int8"
    source = full if full.exists() else WEIGHTS / full.name
    reader = FoldedReader(ReaderNetwork.load(source)).to(device, memory_format=torch.channels_last)  # pyright: ignore
    made_from, path = checksum(source), quick_file(full, precision)
    log.info("Drawing %d views of boards", recipe.views)
    views = sample_views(recipe.views, recipe.seed, recipe.photos, recipe.meshes, device)
    held = min(MOST_HELD_OUT, max(1, int(len(views) * HELD_OUT)))
    lessons, checkpoint = views[:-held], path.with_suffix(".checkpoint")
    if recipe.course:
        log.info("Thinning the reader")
        student = Student(reader, lessons, recipe.course)
        student.study(checkpoint, f"{recipe} from {made_from}")
        reader = student.reader()
    log.info("Rounding it to whole numbers")
    seen = survey(reader, lessons[:SURVEYED], reader.convolutions())
    model = rounded_reader(reader.cpu(), seen)
    helper.set_model_props(model, {MADE_FROM: made_from})
    if source != full:
        _write(full, source.read_bytes())
    _write(path, model.SerializeToString())
    checkpoint.unlink(missing_ok=True)
    exact, quick = (_classes(Reader(full, one), views[-held:]) for one in ("full", precision))
    return Outcome(path, exact.size, int((exact != quick).sum()))


def _write(path: Path, data: bytes) -> None:
    """In one step, so that a program that is opening the file never sees half of it."""
    partial = path.with_name(path.name + ".partial")
    partial.write_bytes(data)
    partial.replace(path)


def _classes(reader: Reader, views: Tensor) -> np.ndarray:
    return np.array([reader.read(view).probabilities.argmax(1) for view in views.permute(0, 2, 3, 1).flip(3).numpy()])
