"""The search network's training examples, in memory and on disk."""

import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from ....game.errors import BoardcastError
from ...moves.mcts.planes import CASTLING_PLANE, PLANES, SQUARE_PAIRS, EncodedPosition
from .compiled.planes import NO_MOVE
from .compiled.rules import MAX_MOVES

MIRRORED_PAIR = 7 * 64 + 7
MIRRORED_FILE = 7


class SearchExample(NamedTuple):
    """A position, with the policy and the value that the network should give it."""

    position: EncodedPosition
    shares: Sequence[float]
    """The target probability of each legal move. They add up to 1."""
    value: float


class SearchBatch(NamedTuple):
    """Examples as the network takes them."""

    planes: Tensor
    moves: Tensor
    shares: Tensor
    values: Tensor


def planes_of(bitboards: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
    """Unpack rows of bitboards to positions x PLANES x ranks x files, on their own device, with channels last."""
    ranks = bitboards.view(torch.uint8).view(-1, PLANES, 8).transpose(1, 2).contiguous()
    files = torch.arange(8, dtype=torch.uint8, device=bitboards.device)
    return (ranks[:, :, None] >> files[:, None] & 1).to(dtype).permute(0, 3, 1, 2)


def legal_logits(logits: Tensor, moves: Tensor) -> Tensor:
    """Pick the logits of each row's `moves`. The padding gets one so low that it has no probability."""
    return logits.gather(1, moves.long().clamp(min=0)).float().masked_fill(moves == NO_MOVE, -1e4)


@dataclass(frozen=True)
class SearchExamples:
    """Many examples, a row each. The fields' names are those in the files."""

    bitboards: Tensor
    moves: Tensor
    """The logit index of each legal move, padded to MAX_MOVES with NO_MOVE."""
    shares: Tensor
    values: Tensor

    def __len__(self) -> int:
        return len(self.values)

    @classmethod
    def of(cls, examples: Sequence[SearchExample]) -> Self:
        bitboards = np.empty((len(examples), PLANES), np.int64)
        moves = np.full((len(examples), MAX_MOVES), NO_MOVE, np.int16)
        shares = np.zeros((len(examples), MAX_MOVES), np.float16)
        for row, example in enumerate(examples):
            count = min(len(example.shares), MAX_MOVES)
            bitboards[row] = np.frombuffer(example.position.bitboards, np.int64)
            moves[row, :count] = example.position.moves[:count]
            shares[row, :count] = example.shares[:count]
        values = np.array([example.value for example in examples], np.float32)
        return cls(*map(torch.from_numpy, (bitboards, moves, shares, values)))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(*(torch.cat([getattr(part, name) for part in parts]) for name in cls.__dataclass_fields__))

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with np.load(path) as stored:
                return cls(*(torch.from_numpy(stored[name]) for name in cls.__dataclass_fields__))
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise BoardcastError(f"{path}: missing or damaged; delete it and run the command again") from error

    def save(self, path: Path) -> None:
        """Write the examples atomically, so that a killed run never leaves half a file."""
        partial = path.with_suffix(".partial")
        with partial.open("wb") as file:
            np.savez(file, **{name: tensor.numpy() for name, tensor in vars(self).items()})
        partial.replace(path)

    def to(self, device: torch.device) -> Self:
        return type(self)(*(tensor.to(device) for tensor in vars(self).values()))

    def batch(self, rows: Tensor, mirror: Tensor) -> SearchBatch:
        """Return a batch of these rows. Those in `mirror` are flipped left to right, unless someone may castle."""
        bitboards = self.bitboards[rows]
        mirror = mirror & (bitboards[:, CASTLING_PLANE] == 0)
        planes = planes_of(bitboards)
        planes = torch.where(mirror[:, None, None, None], planes.flip(3), planes)

        moves = self.moves[rows].long()
        mirrored_moves = torch.where(moves < SQUARE_PAIRS, moves ^ MIRRORED_PAIR, moves ^ MIRRORED_FILE)
        moves = torch.where(mirror[:, None] & (moves != NO_MOVE), mirrored_moves, moves)
        planes = planes.contiguous(memory_format=torch.channels_last)
        return SearchBatch(planes, moves, self.shares[rows].float(), self.values[rows])
