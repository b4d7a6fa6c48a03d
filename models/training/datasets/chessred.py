"""The annotations.json of ChessReD (Masouris and van Gemert, 2024)."""

import logging
from collections import defaultdict
from pathlib import Path
from typing import Annotated

import chess
import numpy as np
from pydantic import BaseModel, BeforeValidator, Field, FiniteFloat, ValidationError

from ....game.errors import BoardcastError
from ...vision.detect.names import NO_PIECE, pieces_named
from .jsonl import Point
from .labelled import Labelled, first_fault, outlines_a_board, text_of

log = logging.getLogger(__name__)

ANNOTATIONS = "annotations.json"


class _Picture(BaseModel):
    id: int
    path: str
    width: Annotated[int, Field(gt=0)]
    height: Annotated[int, Field(gt=0)]


class _Piece(BaseModel):
    image_id: int
    category_id: int
    chessboard_position: Annotated[str, Field(pattern="^[a-h][1-8]$"), BeforeValidator(lambda name: str(name).lower())]
    bbox: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat] | None = None
    """Left, top, width and height."""


class _Corners(BaseModel):
    """Named as White sees them, wherever they lie in the picture: top left is a8."""

    top_left: Point
    top_right: Point
    bottom_right: Point
    bottom_left: Point


class _Board(BaseModel):
    image_id: int
    corners: _Corners


class _Annotations(BaseModel):
    pieces: list[_Piece]
    corners: list[_Board]


class _Category(BaseModel):
    id: int
    name: str


class _Split(BaseModel):
    image_ids: list[int] = []


class _Splits(BaseModel):
    val: _Split = _Split()
    test: _Split = _Split()


class _AllSplits(_Splits):
    chessred2k: _Splits = _Splits()


class _File(BaseModel):
    images: list[_Picture]
    annotations: _Annotations
    categories: list[_Category]
    splits: _AllSplits = _AllSplits()


def read_chessred(path: Path) -> list[Labelled]:
    """Only the photos that have corners, which are those of ChessReD2K."""
    try:
        file = _File.model_validate_json(text_of(path))
    except ValidationError as error:
        raise first_fault(f"{path}: not ChessReD's annotations", error) from error
    named = pieces_named([category.name for category in file.categories], path)
    classes = {category.id: piece for category, piece in zip(file.categories, named, strict=True)}
    pieces = defaultdict[int, list[_Piece]](list)
    for piece in file.annotations.pieces:
        if piece.category_id not in classes:
            raise BoardcastError(f"{path}: image {piece.image_id}: there is no category {piece.category_id}")
        if classes[piece.category_id] != NO_PIECE:
            pieces[piece.image_id].append(piece)
    boards = {board.image_id: board.corners for board in file.annotations.corners}
    apart = {
        id for splits in (file.splits, file.splits.chessred2k) for id in splits.val.image_ids + splits.test.image_ids
    }
    found = []
    for picture in (picture for picture in file.images if picture.id in boards):
        corners, cells = np.array(list(boards[picture.id].model_dump().values()), np.float32), np.zeros(64, np.int8)
        if not outlines_a_board(corners, 32):
            log.warning("%s: image %d is left out: its corners do not outline a board", path, picture.id)
            continue
        for piece in pieces[picture.id]:
            cells[chess.parse_square(piece.chessboard_position) ^ 56] = classes[piece.category_id]
        rows = [[classes[piece.category_id], *piece.bbox] for piece in pieces[picture.id] if piece.bbox]
        boxes = np.array(rows, np.float32).reshape(-1, 5)
        boxes[:, 3:] += boxes[:, 1:3]
        whole = boxes if len(boxes) == len(pieces[picture.id]) else None
        image, size = path.parent / picture.path.replace("\\", "/"), (picture.width, picture.height)
        found.append(Labelled(image, path, corners, cells, whole, size, picture.id in apart if apart else None))
    return found
