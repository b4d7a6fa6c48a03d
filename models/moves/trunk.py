"""The transformer behind the human model, run in whole numbers."""

import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import chess
import numpy as np
from numpy.typing import NDArray

from ...game.errors import BoardcastError
from ..runtime import open_network
from .encoding import CODES, PACES, Pace, encode_history

TRUNK_FILE, QUICK_FILE = "human.onnx", "human-quick.onnx"
NUDGES = (8, CODES, 256)
"""By layer and by what stands on a square: what is added to the square's state when no earlier move is known."""

Floats = NDArray[np.float32]


class Glance(NamedTuple):
    moves: Floats
    """Logits, by `move_index`."""
    result: Floats
    """Logits of the mover's loss, draw and win."""


def is_bare(board: chess.Board) -> bool:
    """Whether moves led to this position and none of them is known. A legal en passant capture tells the last."""
    return not (board.move_stack or board.has_legal_en_passant() or board.board_fen() == chess.STARTING_BOARD_FEN)


class Trunk:
    def __init__(self, folder: Path, nudges: Floats) -> None:
        trunk = folder / TRUNK_FILE
        if not trunk.is_file():
            raise BoardcastError(f"{trunk}: no such weights file")
        self._network, self._nudges = open_network(folder / QUICK_FILE), nudges
        if self._network.get_modelmeta().custom_metadata_map.get("trunk") != str(zlib.crc32(trunk.read_bytes())):
            raise BoardcastError(f"{folder}: {QUICK_FILE} was made from another {TRUNK_FILE}")
        self._no_nudges = np.zeros((len(nudges), 1, nudges.shape[2]), np.float32)

    def glances(self, board: chess.Board, ratings: Iterable[tuple[float, float]], pace: Pace) -> list[Glance]:
        """One for each pair of ratings, the mover's first. In one batch, each would change the others' rounding."""
        history = encode_history(board)
        inputs = {
            "boards": history[None],
            "pace": np.array([PACES.index(pace)], np.int64),
            "nudges": self._nudges[:, history[0]] if is_bare(board) else self._no_nudges,
        }
        runs = (
            self._network.run(["moves", "result"], inputs | {"ratings": np.array([pair], np.float32)})
            for pair in ratings
        )
        return [Glance(np.asarray(moves)[0], np.asarray(result)[0]) for moves, result in runs]
