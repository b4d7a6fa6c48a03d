"""The reader: what stands on each square of a rectified board."""

import logging
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Literal, Protocol, get_args

import numpy as np

from ...game.errors import BoardcastError
from ...game.reading import Floats
from ..runtime import WEIGHTS
from .geometry import Image
from .networks import checksum, shared_network

log = logging.getLogger(__name__)

Device = Literal["auto", "cpu", "torch-cpu", "cuda", "mps"]
Precision = Literal["auto", "full", "half", "int8", "distilled"]
QUICK = ("int8", "distilled")
"""Each is a file beside the full reader's, made from it, that runs on a CPU."""
MADE_FROM = "reader"
"""The key under which such a file notes the full reader's checksum."""
OUTPUTS = ("squares", "features", "local")
GPU_EXTRA = ("torch", "onnx")
GPU_DRIVERS = ("/dev/nvidiactl", "/dev/dxg", "/dev/kfd")
"""NVIDIA's, that of Windows' Linux subsystem, and AMD's."""


@dataclass(frozen=True)
class Squares:
    """The reader's answer for each of 64 squares, the far row first."""

    probabilities: Floats
    hidden: Floats
    offsets: Floats
    """How far each square's true centre lies from the grid's, in squares."""
    features: Floats
    local_features: Floats


def network_input(image: Image) -> Floats:
    return np.ascontiguousarray(image[None, :, :, ::-1].transpose(0, 3, 1, 2), np.float32) / np.float32(255)


class BoardReader(Protocol):
    batch: int
    """The most views worth giving it at once."""
    lanes: int
    """How many calls may usefully run at once."""
    description: str

    def read(self, view: Image) -> Squares: ...

    def read_many(self, views: Sequence[Image]) -> list[Squares]: ...


class Reader:
    """In ONNX Runtime, a core to a call. `weights` is a full reader's file; `auto` is int8 if that has been made."""

    batch = 1

    def __init__(self, weights: Path | None = None, precision: str = "auto") -> None:
        full = weights or WEIGHTS / "reader.onnx"
        if precision == "auto":
            precision = "int8" if _has_quick(full, "int8") else _fall_back(full)
        elif precision != "full" and not _has_quick(full, precision):
            raise BoardcastError(_how_to_make(full, precision))
        self._takes_bytes = precision != "full"
        self._network = shared_network(quick_file(full, precision) if self._takes_bytes else full)
        self.lanes = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self.description = f"{precision if self._takes_bytes else 'full precision'} on the CPU"

    def read(self, view: Image) -> Squares:
        given = np.ascontiguousarray(view) if self._takes_bytes else network_input(view)
        return answers(*map(np.asarray, self._network.run(OUTPUTS, {"view": given})))[0]

    def read_many(self, views: Sequence[Image]) -> list[Squares]:
        return [self.read(view) for view in views]


def open_reader(full: Path | None = None, *, device: str = "auto", precision: str = "auto") -> BoardReader:
    """`full` is a user's reader.onnx. Left to choose, it takes half precision on a GPU, or else int8 on the CPU."""
    for name, value, choices in (("device", device, get_args(Device)), ("precision", precision, get_args(Precision))):
        if value not in choices:
            raise BoardcastError(f"there is no {name} {value!r}: choose from {', '.join(choices)}")
    if precision in QUICK and device not in ("auto", "cpu"):
        raise BoardcastError(f"the {precision} reader does not run on {device}: use --device cpu")
    if precision in QUICK or (precision != "half" and (device == "cpu" or (device == "auto" and not _has_gpu()))):
        return Reader(full, precision)
    if missing := [name for name in GPU_EXTRA if _version(name) is None]:
        raise BoardcastError(
            f"this needs the gpu extra ({missing[0]} is missing): in Boardcast's folder, run pip install '.[gpu]'"
        )
    from .torch_reader import TorchReader

    return TorchReader(full, device.removeprefix("torch-"), precision)


def answers(squares: Floats, features: Floats, local: Floats) -> list[Squares]:
    """From the network's outputs for a batch of views."""
    odds = np.exp(squares[..., :13] - squares[..., :13].max(-1, keepdims=True))
    hidden = (1 + np.tanh(squares[..., 13] / 2)) / 2
    parts = odds / odds.sum(-1, keepdims=True), hidden, squares[..., 14:], features, local
    # Copies, or a reading that is kept would hold on to its whole batch.
    return [Squares(*map(np.array, one)) for one in zip(*parts, strict=True)]


def quick_file(full: Path, precision: str) -> Path:
    return full.with_stem(f"{full.stem}-{precision}")


def _has_quick(full: Path, precision: str) -> bool:
    """One left over from earlier weights does not count: it would silently undo what was learnt since."""
    if not (full.is_file() and (quick := quick_file(full, precision)).is_file()):
        return False
    return shared_network(quick).get_modelmeta().custom_metadata_map.get(MADE_FROM) == checksum(full)


def _how_to_make(full: Path, precision: str) -> str:
    return f"{full} has no {precision} form of its own: run boardcast train {precision} --out {full.parent}"


@cache
def _fall_back(full: Path) -> str:
    """Says so once, however many cameras there are."""
    shared_network(full)
    log.info("Reading in full precision, which is slower. %s", _how_to_make(full, "int8"))
    return "full"


def _has_gpu() -> bool:
    """Importing torch takes seconds and 200 MB, so it is not asked where there can be no GPU."""
    if any((version := _version(name)) is None or version.endswith("+cpu") for name in GPU_EXTRA):
        return False
    if sys.platform == "linux" and not any(map(os.path.exists, GPU_DRIVERS)):
        return False
    from .torch_reader import gpus

    return bool(gpus())


def _version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None
