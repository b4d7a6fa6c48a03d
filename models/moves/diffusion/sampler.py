"""From pure noise to a line, in rounds that each fix the surest tokens and leave the rest as noise."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import chess
import numpy as np
from numpy.typing import NDArray

from ..model import LINE_PLIES
from .sequence import ABSENT, LENGTH, NOISINGS, STEPS, encode_line, move_token, noise

ROUNDS = 12
_NOISE = noise((ROUNDS, NOISINGS), np.random.default_rng(0))
"""The same in every call, so that equal calls give equal answers."""

Tokens = NDArray[np.int64]


class Beliefs(NamedTuple):
    """Log-probabilities of each token's values."""

    moves: NDArray[np.float32]
    changes: NDArray[np.float32]

    def likeliest(self) -> Tokens:
        return np.concatenate([part.argmax(1) for part in self])

    def entropies(self) -> NDArray[np.float32]:
        """In nats."""
        return np.concatenate([-(np.exp(part) * part).sum(1) for part in self])


Denoiser = Callable[[Tokens, int], tuple[NDArray[np.float32], ...]]
"""From NOISINGS sequences and their step to each one's log-probabilities of moves and of changes."""


class Round(NamedTuple):
    beliefs: Beliefs
    fixed: Tokens
    """ABSENT where a token goes into the next round as noise."""


def rounds(denoiser: Denoiser, draft: Callable[[Beliefs], Tokens]) -> Iterator[Round]:
    """`draft` gives every token a value. Each round chooses anew which to fix, so any of them may be unfrozen."""
    fixed = np.full(LENGTH, ABSENT)
    for number in range(ROUNDS):
        step = (STEPS - 1) * (ROUNDS - number) // ROUNDS
        beliefs = Beliefs(*map(_consensus, denoiser(np.where(fixed == ABSENT, _NOISE[number], fixed), step)))
        tokens = draft(beliefs)
        surest = np.lexsort([beliefs.entropies(), tokens != beliefs.likeliest()])  # overruled tokens come last
        fixed = np.where(surest.argsort() <= LENGTH - ROUNDS + number, tokens, ABSENT)
        yield Round(beliefs, fixed)


def legal_line(board: chess.Board, beliefs: Beliefs) -> list[chess.Move]:
    """At each ply, the likeliest of the moves that are legal after those before it."""
    side, board, line = board.turn, board.copy(), list[chess.Move]()
    while len(line) < LINE_PLIES and not board.is_game_over():
        line.append(max(board.legal_moves, key=lambda move: beliefs.moves[len(line), move_token(board, move, side)]))
        board.push(line[-1])
    return line


def legal_rounds(denoiser: Denoiser, board: chess.Board) -> Iterator[Round]:
    """Rounds that fix only tokens of a legal line."""
    return rounds(denoiser, lambda beliefs: encode_line(board, legal_line(board, beliefs)))


def _consensus(noisings: NDArray[np.float32]) -> NDArray[np.float32]:
    """Now and then noise spells a plausible move, and is believed. The median ignores that."""
    middle = np.sort(noisings, 0)[len(noisings) // 2]
    return middle - np.log(np.exp(middle).sum(1, keepdims=True))
