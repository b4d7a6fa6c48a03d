"""Positions with what the network should say of them, in memory and on disk."""

import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ....game.errors import BoardcastError
from ...moves.search.planes import CASTLING_PLANE, PLANES, SQUARE_PAIRS, Encoded, unpacked

MIRRORED_PAIR, MIRRORED_FILE = 7 * 64 + 7, 7


class Example(NamedTuple):
    position: Encoded
    shares: Sequence[float]
    """Of each legal move. They add up to 1."""
    value: float


class Batch(NamedTuple):
    """Each row of moves is padded to the longest, and `legal` tells a move from padding."""

    planes: NDArray[np.float32]
    moves: NDArray[np.int64]
    legal: NDArray[np.bool_]
    shares: NDArray[np.float32]
    values: NDArray[np.float32]


@dataclass(frozen=True)
class Examples:
    bitboards: NDArray[np.uint64]
    values: NDArray[np.float32]
    ends: NDArray[np.int64]
    """Where each position's part of `moves` and `shares` ends."""
    moves: NDArray[np.int16]
    shares: NDArray[np.float16]

    def __len__(self) -> int:
        return len(self.values)

    @classmethod
    def of(cls, examples: Sequence[Example]) -> Self:
        return cls(
            np.frombuffer(b"".join(each.position.bitboards for each in examples), np.uint64).reshape(-1, PLANES),
            np.array([each.value for each in examples], np.float32),
            np.cumsum([len(each.shares) for each in examples], dtype=np.int64),
            np.array([move for each in examples for move in each.position.moves], np.int16),
            np.array([share for each in examples for share in each.shares], np.float16),
        )

    @classmethod
    def load(cls, paths: Sequence[Path]) -> Self:
        """The examples of one file or more, joined."""
        parts, moves = list[dict[str, NDArray]](), 0
        for path in paths:
            try:
                with np.load(path) as stored:
                    part = {name: stored[name] for name in cls.__dataclass_fields__}
            except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
                raise BoardcastError(f"{path}: missing or damaged; delete it and run the command again") from error
            part["ends"] += moves
            moves += len(part["moves"])
            parts.append(part)
        return cls(**{name: np.concatenate([part[name] for part in parts]) for name in parts[0]})

    def save(self, path: Path) -> None:
        """The file is whole or absent, whenever the program is killed."""
        partial = path.with_suffix(".partial")
        with partial.open("wb") as file:
            np.savez(file, **vars(self))
        partial.replace(path)

    def batch(self, rows: NDArray[np.int64], mirror: NDArray[np.bool_]) -> Batch:
        """Rows marked in `mirror` swap their wings, unless someone may still castle."""
        bitboards = self.bitboards[rows]
        mirror = mirror & (bitboards[:, CASTLING_PLANE] == 0)
        planes = unpacked(bitboards.tobytes())
        planes[mirror] = planes[mirror, :, :, ::-1]
        starts, ends = np.where(rows > 0, self.ends[rows - 1], 0), self.ends[rows]
        places = starts[:, None] + np.arange((ends - starts).max())
        legal = places < ends[:, None]
        places *= legal
        moves = self.moves[places].astype(np.int64)
        moves ^= np.where(moves < SQUARE_PAIRS, MIRRORED_PAIR, MIRRORED_FILE) * mirror[:, None]
        return Batch(planes, moves, legal, self.shares[places].astype(np.float32) * legal, self.values[rows])
