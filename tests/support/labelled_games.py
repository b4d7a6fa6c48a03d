"""Runs the whole pipeline on a labelled game.

A labelled game is a folder with a video or `frames/`, and a meta.json that has `start_fen` and `moves_uci`.
"""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import chess
from boardcast.game.events import Event, fold
from boardcast.game.record import Record
from boardcast.models.vision.config import VisionConfig
from boardcast.services.pipeline.board_pipeline import BoardPipeline
from boardcast.stream.frame import Frame
from boardcast.stream.sources.factory import open_source


def game_folders(parent: Path, names: Sequence[str] | None = None) -> list[Path]:
    """Return the labelled games in a folder: all of them, or those with these names."""
    folders = [meta.parent for meta in sorted(parent.glob("*/meta.json"))]
    return [folder for folder in folders if not names or folder.name in names]


class LabelledGame:
    """A real game's pictures, with the moves that were played."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.meta: dict[str, Any] = json.loads((folder / "meta.json").read_text())

    @property
    def moves(self) -> list[str]:
        """The true moves, in UCI."""
        return self.meta["moves_uci"]

    @property
    def unusual_start(self) -> str | None:
        """The starting FEN, or None for the usual starting position."""
        board = chess.Board(self.meta["start_fen"])
        return None if board == chess.Board() else board.fen()

    @property
    def has_stills(self) -> bool:
        return (self.folder / "frames").is_dir()

    def frames(self) -> Iterable[Frame]:
        if self.has_stills:
            return open_source(self.folder / "frames")
        return open_source(next(self.folder.glob("video.*")))

    def is_exact(self, records: Sequence[Record]) -> bool:
        """Whether the records are one game, of exactly the true moves."""
        recorded = [[(ply.kind, ply.uci) for ply in record.plies] for record in records]
        return recorded == [[("move", uci) for uci in self.moves]]

    def run_pipeline(self, vision: VisionConfig, *, thin: bool = False) -> tuple[list[Record], int]:
        """Return the records that the pipeline makes, and how many readings it took.

        With `thin`, every third still is left out, though never the last.
        """
        frames = self.frames()
        if thin and self.has_stills:
            stills = list(frames)
            frames = [still for index, still in enumerate(stills) if index % 3 != 2 or still is stills[-1]]

        pipeline = BoardPipeline(fen=self.unusual_start, vision=vision)
        events: list[Event] = []
        for frame in frames:
            events += pipeline.see(frame).events
        events += pipeline.finish().events
        return fold(events), pipeline.readings
