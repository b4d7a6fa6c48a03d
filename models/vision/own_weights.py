"""What `--weights` names: a folder that training wrote, or one model's file."""

from dataclasses import dataclass
from pathlib import Path

from ...game.errors import BoardcastError
from .detect.dino import DINO_HEAD
from .detect.foreign import ForeignBoards, ForeignPieces, open_foreign
from .detect.yolo import CORNERS, PIECES, kind_of

FOLDER_FILES = ("reader.onnx", "finder.onnx", PIECES, CORNERS, DINO_HEAD)


@dataclass(frozen=True)
class OwnWeights:
    """None for each part that is to be the shipped one."""

    reader: Path | None = None
    finder: Path | None = None
    pieces: Path | None = None
    corners: Path | None = None
    dino: Path | None = None
    is_one_file: bool = False

    @classmethod
    def at(cls, path: Path | None) -> "OwnWeights":
        if path is None:
            return cls()
        if path.is_file():
            finds_boards = kind_of(path) == CORNERS or isinstance(_foreign(path), ForeignBoards)
            return cls(corners=path, is_one_file=True) if finds_boards else cls(pieces=path, is_one_file=True)
        reader, finder, pieces, corners, dino = (_in_folder(path, name) for name in FOLDER_FILES)
        if not (reader or finder or pieces or corners or dino):
            raise BoardcastError(
                f"{path}: not a folder with reader.onnx, finder.onnx or a detector's weights in it, nor a model's file"
            )
        return cls(reader, finder, pieces, corners, dino)

    @property
    def model(self) -> ForeignPieces | None:
        """The detector of pieces, if ultralytics must run it."""
        if isinstance(model := _foreign(self.pieces), ForeignBoards):
            raise BoardcastError(f"{self.pieces}: this model finds boards, not pieces")
        return model

    @property
    def board_model(self) -> ForeignBoards | None:
        if isinstance(model := _foreign(self.corners), ForeignPieces):
            raise BoardcastError(f"{self.corners}: this model detects pieces, not a board's corners")
        return model


def _in_folder(folder: Path, name: str) -> Path | None:
    theirs = [(folder / name).with_suffix(".pt")] if name in (PIECES, CORNERS) else []
    return next(filter(Path.is_file, [folder / name, *theirs]), None)


def _foreign(path: Path | None) -> ForeignPieces | ForeignBoards | None:
    return None if path is None or kind_of(path) else open_foreign(path)
