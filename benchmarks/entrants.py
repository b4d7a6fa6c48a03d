"""The finders and readers that benchmarks/detectors.py compares.

They share most of their work, so each network's answers are remembered, and each entrant is charged their first cost.
"""

import hashlib
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from baselines import Clusters, CornerRegression
from boardcast.game.reading import Floats
from boardcast.models.vision.choice import Vision
from boardcast.models.vision.detect.dino import Dino, Head, shared_backbone
from boardcast.models.vision.detect.outlines import YoloFinder
from boardcast.models.vision.detect.pieces import PieceReader
from boardcast.models.vision.finder import Finder
from boardcast.models.vision.geometry import Image
from boardcast.models.vision.locate import Locator
from boardcast.models.vision.reader import BoardReader

RESNET, KMEANS, UNREFINED = "resnet18", "k-means", ", unrefined"
FILES = {RESNET: "resnet18.pt", KMEANS: "k-means.npz"}

T = TypeVar("T")


class Memory:
    def __init__(self) -> None:
        self._answers: dict[tuple[str, bytes], tuple[Any, float]] = {}
        self._spared = 0.0

    def clock(self) -> float:
        """CPU seconds, as if nothing had been remembered."""
        return time.process_time() + self._spared

    def forget(self) -> None:
        self._answers.clear()

    def remembering(self, name: str, work: Callable[[Image], T]) -> Callable[[Image], T]:
        def answer(image: Image) -> T:
            if (key := (name, _digest(image))) in self._answers:
                self._spared += self._answers[key][1]
            else:
                began = self.clock()
                self._answers[key] = work(image), self.clock() - began
            return self._answers[key][0]

        return answer

    def tokens(self, crops: Sequence[Image]) -> Floats:
        """Stands in for DINO's backbone."""
        keys = [("dino", _digest(crop)) for crop in crops]
        new = {key: crop for key, crop in zip(keys, crops, strict=True) if key not in self._answers}
        self._spared += sum(self._answers[key][1] for key in keys if key not in new)
        began, tokens = time.process_time(), shared_backbone().tokens(list(new.values()))
        each = (time.process_time() - began) / max(len(new), 1)
        self._answers |= {key: (token, each) for key, token in zip(new, tokens, strict=True)}
        return np.array([self._answers[key][0] for key in keys], np.float32).reshape(-1, tokens.shape[1])


memory = Memory()


@dataclass(frozen=True)
class Entrant(Vision):
    """A baseline stands in for `yolo` as the finder, or for `dino` as the reader."""

    baseline: Path | None = None

    @classmethod
    def named(cls, finder: str, reader: str, weights: Path | None, cache_folder: Path) -> "Entrant":
        finder = finder.removesuffix(UNREFINED)
        baseline = next((cache_folder / file for name, file in FILES.items() if name in (finder, reader)), None)
        return cls(finder.replace(RESNET, "yolo"), reader.replace(KMEANS, "dino"), weights, baseline=baseline)

    def grid_reader(self) -> BoardReader:
        reader = super().grid_reader()
        reader.read = memory.remembering(reader.description, reader.read)  # pyright: ignore
        return reader

    def locator(self, reader: BoardReader) -> Locator:
        locator, name = super().locator(reader), RESNET if self._stands_in(RESNET) else self.finder
        locator.find = memory.remembering(f"one by {name}", locator.find)  # pyright: ignore
        locator.find_all = memory.remembering(f"all by {name}", locator.find_all)  # pyright: ignore
        return locator

    def finder_named(self, name: str) -> Finder:
        return YoloFinder(_regression(self.baseline)) if self._stands_in(RESNET) else super().finder_named(name)

    def piece_reader(self) -> PieceReader | None:
        if (reader := super().piece_reader()) is None:
            return None
        if "detect" not in vars(reader.detector):
            reader.detector.detect = memory.remembering("pieces", reader.detector.detect)  # pyright: ignore
        if reader.namer:
            clusters = self.baseline and self._stands_in(KMEANS) and Clusters(self.baseline)
            reader.namer = Dino(clusters or _head(self.own.dino), memory)  # pyright: ignore[reportArgumentType]
        return reader

    def _stands_in(self, baseline: str) -> bool:
        return self.baseline is not None and self.baseline.name == FILES[baseline]


_regression, _head = cache(CornerRegression), cache(Head)


def _digest(image: Image) -> bytes:
    return hashlib.sha1(np.ascontiguousarray(image).data).digest()
