"""The reader: what stands on each square of a rectified board."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

import numpy as np

from ...game.errors import BoardcastError
from ...game.reading import Floats
from ..runtime import WEIGHTS, own_weights
from .geometry import SQUARE, Image, playing_area
from .networks import shared_network

Device = Literal["auto", "cpu", "torch-cpu", "cuda", "mps"]
Precision = Literal["auto", "full", "half", "int8", "distilled"]
CHEQUER = np.array([1 - 2 * ((row + column) % 2) for row in range(8) for column in range(8)])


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
    batch, description = 1, "full precision on the CPU"

    def __init__(self, weights: Path | None = None) -> None:
        self.lanes = os.cpu_count() or 1
        self._network = shared_network(weights or WEIGHTS / "reader.onnx")

    def read(self, view: Image) -> Squares:
        outputs = self._network.run(["squares", "features", "local"], {"view": network_input(view)})
        squares, features, local = (np.asarray(output)[0] for output in outputs)
        odds = np.exp(squares[:, :13] - squares[:, :13].max(1, keepdims=True))
        hidden = (1 + np.tanh(squares[:, 13] / 2)) / 2
        return Squares(odds / odds.sum(1, keepdims=True), hidden, squares[:, 14:], features, local)

    def read_many(self, views: Sequence[Image]) -> list[Squares]:
        return [self.read(view) for view in views]


def open_reader(weights: Path | None = None, *, device: str = "auto", precision: str = "auto") -> BoardReader:
    """`weights` is a user's folder."""
    if device not in ("auto", "cpu") or precision not in ("auto", "full"):
        raise BoardcastError(f"there is no reader for --device {device} --precision {precision}")
    return Reader(own_weights(weights)[0])


def far_left_light(view: Image) -> float:
    """From 1 to -1: how regularly neighbouring squares alternate, and whether the far left one is light or dark."""
    squares = playing_area(view).mean(2).reshape(8, SQUARE, 8, SQUARE).swapaxes(1, 2)
    rim = np.r_[3:8, SQUARE - 8 : SQUARE - 3]  # a square's corners, which its piece seldom covers
    shade = np.median(squares[:, :, rim][..., rim].reshape(8, 8, -1), axis=2)
    sign = CHEQUER.reshape(8, 8)
    across, down = (shade[:, :-1] - shade[:, 1:]) * sign[:, :-1], (shade[:-1] - shade[1:]) * sign[:-1]
    return float(np.sign(np.r_[across.ravel(), down.ravel()]).mean())
