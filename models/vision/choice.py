"""Which finders and readers see a board, and with which weights."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ...game.errors import BoardcastError
from .detect.boxes import Detector
from .detect.dino import Backbone, Dino, Head, shared_backbone
from .detect.outlines import CornerDetector, YoloFinder
from .detect.pieces import PieceReader
from .detect.yolo import PieceDetector
from .finder import Finder, GridFinder
from .locate import Locator
from .own_weights import OwnWeights
from .reader import BoardReader, Reader

FINDERS, READERS = ("grid", "yolo"), ("grid", "yolo", "dino")
GAME_READERS, PHOTO_READERS = ("grid",), ("grid", "yolo")
"""By benchmarks/detectors.py: no second reader gains a game, but YOLO gains a few photos."""


@dataclass(frozen=True)
class Vision:
    """`finder` and `reader` are names, or several joined by +. Left out, they are those that `weights` has weights for.

    Nothing is loaded until it is needed, or `checked`.
    """

    finder: str | None = None
    reader: str | None = None
    weights: Path | None = None
    for_photos: bool = False

    @classmethod
    def checked(
        cls, finder: str | None, reader: str | None, weights: str | Path | None, *, for_photos: bool = False
    ) -> "Vision":
        """Raises BoardcastError now for a name or a file that could not be used later."""
        vision = cls(finder, reader, None if weights is None else Path(weights), for_photos)
        vision.locator(vision.grid_reader())
        vision.piece_reader()
        return vision

    @cached_property
    def own(self) -> OwnWeights:
        return OwnWeights.at(self.weights)

    @cached_property
    def finders(self) -> tuple[str, ...]:
        own = _with_weights(FINDERS, self.own.finder, self.own.corners)
        chosen = (own or ("grid",)) if self.finder is None else named("finder", self.finder, FINDERS)
        if self.own.corners and self.own.is_one_file and "yolo" not in chosen:
            raise BoardcastError(f"{self.weights}: this model finds boards: use it with --finder yolo")
        return chosen

    @cached_property
    def readers(self) -> tuple[str, ...]:
        own = _with_weights(READERS, self.own.reader, self.own.pieces, self.own.dino)
        usual = own or (PHOTO_READERS if self.for_photos else GAME_READERS)
        chosen = usual if self.reader is None else named("reader", self.reader, READERS)
        if self.own.pieces and self.own.is_one_file and chosen == ("grid",):
            raise BoardcastError(f"{self.weights}: this model detects pieces: use it with --reader yolo or dino")
        return chosen

    def with_finder(self, finder: str | None) -> "Vision":
        """Unless it has a finder of its own."""
        return self if finder is None or self.finder or self.own.corners else replace(self, finder=finder)

    def grid_reader(self) -> BoardReader:
        """Every choice needs it, to keep the grid in place and to tell which squares are hidden."""
        return Reader(self.own.reader, "full" if self.for_photos else "auto")

    def locator(self, reader: BoardReader) -> Locator:
        return Locator(reader, [self.finder_named(name) for name in self.finders])

    def finder_named(self, name: str) -> Finder:
        if name == "grid":
            return GridFinder(self.own.finder)
        return YoloFinder(self.own.board_model or CornerDetector(self.own.corners))

    def piece_reader(self) -> PieceReader | None:
        """A new one for each board. None if the grid reader is to read alone."""
        if self.readers == ("grid",):
            return None
        namer = Dino(*self._dino) if "dino" in self.readers else None
        return PieceReader(self._detector, namer, yolo="yolo" in self.readers, grid="grid" in self.readers)

    @cached_property
    def _detector(self) -> Detector:
        return self.own.model or PieceDetector(self.own.pieces)

    @cached_property
    def _dino(self) -> tuple[Head, Backbone]:
        return Head(self.own.dino), shared_backbone()


USUAL = Vision()


def named(part: str, names: str, choices: tuple[str, ...]) -> tuple[str, ...]:
    given = [name.strip() for name in names.lower().replace(",", "+").split("+")]
    if unknown := [name for name in given if name not in choices]:
        raise BoardcastError(
            f"there is no {part} {unknown[0]!r}: choose from {', '.join(choices)}, or join several with +"
        )
    return tuple(name for name in choices if name in given)


def _with_weights(names: tuple[str, ...], *files: Path | None) -> tuple[str, ...]:
    return tuple(name for name, file in zip(names, files, strict=True) if file)
