"""The reader: what stands on each square of a rectified board."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...game.reading import Floats
from ..runtime import WEIGHTS
from .geometry import SQUARE, Image, playing_area
from .networks import shared_network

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


class Reader:
    def __init__(self, weights: Path | None = None) -> None:
        self._network = shared_network(weights or WEIGHTS / "reader.onnx")

    def read(self, view: Image) -> Squares:
        outputs = self._network.run(["squares", "features", "local"], {"view": network_input(view)})
        squares, features, local = (np.asarray(output)[0] for output in outputs)
        odds = np.exp(squares[:, :13] - squares[:, :13].max(1, keepdims=True))
        hidden = (1 + np.tanh(squares[:, 13] / 2)) / 2
        return Squares(odds / odds.sum(1, keepdims=True), hidden, squares[:, 14:], features, local)


def far_left_light(view: Image) -> float:
    """From 1 to -1: how regularly neighbouring squares alternate, and whether the far left one is light or dark."""
    squares = playing_area(view).mean(2).reshape(8, SQUARE, 8, SQUARE).swapaxes(1, 2)
    rim = np.r_[3:8, SQUARE - 8 : SQUARE - 3]  # a square's corners, which its piece seldom covers
    shade = np.median(squares[:, :, rim][..., rim].reshape(8, 8, -1), axis=2)
    sign = CHEQUER.reshape(8, 8)
    across, down = (shade[:, :-1] - shade[:, 1:]) * sign[:, :-1], (shade[:-1] - shade[1:]) * sign[:-1]
    return float(np.sign(np.r_[across.ravel(), down.ravel()]).mean())
