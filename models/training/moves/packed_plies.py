"""Packs every ply of many games into tensors, so that a GPU can draw batches without waiting for Python."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import chess
import torch
from torch import Tensor
from torch.nn import functional

from ....game.errors import BoardcastError
from ...moves.encoding import CASTLING_ROOK, HISTORY, PACES
from .board_tensors import change_sides
from .rated_games import RatedGame
from .replay import replay_games

GAMES_PER_REPLAY = {"cpu": 10_000, "cuda": 500_000}
NO_MOVE = -1
ONLINE_REPEATS = 3
"""How often a pass draws each online position. Such games are the scarcer, and the only ones of weaker players."""
OPENING_PLIES = 8
OPENING_SHARE = 0.3
"""The share of the first OPENING_PLIES that a pass draws, since they repeat from game to game."""


class TrunkInputs(NamedTuple):
    """A batch of the human network's inputs."""

    boards: Tensor
    ratings: Tensor
    pace: Tensor


class PackedPlies:
    """The plies of the legal ones among some games, on a device. Each takes 76 bytes."""

    def __init__(self, games: Sequence[RatedGame], device: torch.device) -> None:
        size = GAMES_PER_REPLAY[device.type]
        texts = [game.san for game in games]
        parts = [replay_games(texts[first : first + size], device) for first in range(0, len(texts), size)]
        if not any(part.legal.any() for part in parts):
            raise BoardcastError("no legal game is left to train the trunk on: give more games")

        self.device = device
        self._boards, self._moves, self._lengths, self._legal = map(torch.cat, zip(*parts, strict=True))
        self._ratings = torch.tensor([(game.white, game.black) for game in games], dtype=torch.float32, device=device)
        self._paces = torch.tensor([PACES.index(game.pace) for game in games], device=device)
        self._white_results = torch.tensor([int(2 * game.score) for game in games], device=device)
        self._game = torch.repeat_interleave(self._lengths)
        self._starts = self._lengths.cumsum(0) - self._lengths

    def __len__(self) -> int:
        return int(self._lengths[self._legal].sum())

    def indices(self, first_ply: int = 0) -> Tensor:
        """Return the index of every position from a ply of its game on."""
        index = self._legal[self._game].nonzero()[:, 0]
        return index[self._ply(index) >= first_ply]

    def batches(self, size: int, seed: int) -> Iterator[Tensor]:
        """Yield batches of indices for ever, in shuffled passes."""
        generator = torch.Generator(self.device).manual_seed(seed)
        index = self.indices()
        online = index[self._paces[self._game[index]] != PACES.index("otb")]
        pool = torch.cat([index, *[online] * (ONLINE_REPEATS - 1)])
        order = pool[:0]
        while True:
            while len(order) < size:
                drawn = pool[torch.randperm(len(pool), generator=generator, device=self.device)]
                lucky = torch.rand(len(pool), generator=generator, device=self.device) < OPENING_SHARE
                order = torch.cat([order, drawn[lucky | (self._ply(drawn) >= OPENING_PLIES)]])
            yield order[:size]
            order = order[size:]

    def inputs(self, index: Tensor, known_plies: Tensor | None = None) -> TrunkInputs:
        """Return the network's inputs. `known_plies` limits each position's history; 0 gives what a FEN tells."""
        ply = self._ply(index)
        ages = torch.arange(HISTORY, device=self.device).minimum(ply[:, None])
        boards = self._boards[index[:, None] - ages]
        boards = torch.where(ages[..., None] % 2 == 1, change_sides(boards), boards)
        if known_plies is not None:
            known_plies = known_plies.maximum(_has_en_passant(boards).long())
            boards = boards.gather(1, ages.minimum(known_plies[:, None])[..., None].expand(-1, -1, 64))

        game = self._game[index]
        ratings = self._ratings[game]
        ratings = torch.where(ply[:, None] % 2 == 1, ratings.flip(1), ratings)
        return TrunkInputs(boards.long(), ratings, self._paces[game])

    def moves(self, index: Tensor, plies: int) -> Tensor:
        """Return the next moves from each position, each as its mover sees it, and NO_MOVE after the game's end."""
        ahead = torch.arange(plies, device=self.device)
        moves = self._moves[self._later(index[:, None], ahead)].long()
        plies_left = self._lengths[self._game[index]] - self._ply(index)
        return torch.where(ahead < plies_left[:, None], moves, NO_MOVE)

    def _later(self, index: Tensor, plies: Tensor) -> Tensor:
        """Return the indices of the positions some plies on, or of their games' last."""
        game = self._game[index]
        return (index + plies).minimum(self._starts[game] + self._lengths[game] - 1)

    def results(self, index: Tensor) -> Tensor:
        """Return 0, 1 or 2 for each mover's loss, draw or win."""
        white = self._white_results[self._game[index]]
        return torch.where(self._ply(index) % 2 == 1, 2 - white, white)

    def _ply(self, index: Tensor) -> Tensor:
        return index - self._starts[self._game[index]]


def random_known_plies(index: Tensor, cut_share: float) -> Tensor:
    """Return `known_plies` that cut a share of the histories short: most to nothing, and some to a few plies."""
    is_cut, length = torch.rand(2, len(index), device=index.device)
    return torch.where(is_cut < cut_share, (length**6 * (HISTORY - 1)).long(), HISTORY)


def _has_en_passant(boards: Tensor) -> Tensor:
    """Return whether the last move of each history was a double step to beside one of the mover's pawns."""
    ranks = boards.unflatten(2, (8, 8))
    their_pawns = ranks == chess.PAWN + CASTLING_ROOK
    arrived = their_pawns[:, 0, 4] & ~their_pawns[:, 1, 4]
    left = their_pawns[:, 1, 6] & ~their_pawns[:, 0, 6]
    our_pawns = functional.pad(ranks[:, 0, 4] == chess.PAWN, (1, 1))
    return (arrived & left & (our_pawns[:, :-2] | our_pawns[:, 2:])).any(1)
