"""Turns pure noise into a plan: a line and its positions.

Each round fixes the most certain tokens, and leaves the rest as noise.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import chess
import numpy as np
from numpy.typing import NDArray

from ..model import LINE_PLIES
from .tokens import ABSENT, NOISE_SAMPLES, SEQUENCE_LENGTH, STEPS, encode_line, move_token, noise

ROUNDS = 3
_NOISE = noise((ROUNDS, NOISE_SAMPLES), np.random.default_rng(0))
"""The noise is the same in every call, so that equal calls give equal results."""

Tokens = NDArray[np.int64]

Denoiser = Callable[[Tokens, int], tuple[NDArray[np.float32], ...]]
"""A function from NOISE_SAMPLES sequences and their step to each one's log probabilities of moves and changes."""


class TokenDistributions(NamedTuple):
    """The log probabilities of each token's values."""

    moves: NDArray[np.float32]
    changes: NDArray[np.float32]

    def likeliest(self) -> Tokens:
        """Return each token's likeliest value."""
        return np.concatenate([part.argmax(1) for part in self])

    def entropies(self) -> NDArray[np.float32]:
        """Return each token's entropy, in nats."""
        return np.concatenate([-(np.exp(part) * part).sum(1) for part in self])


class DenoisingRound(NamedTuple):
    """What the denoiser predicted in one round, and which tokens were then fixed."""

    distributions: TokenDistributions
    fixed: Tokens
    """ABSENT where a token goes into the next round as noise."""


def denoising_rounds(denoiser: Denoiser, decode: Callable[[TokenDistributions], Tokens]) -> Iterator[DenoisingRound]:
    """Yield each round. `decode` gives every token a value.

    Each round chooses afresh which tokens to fix, so a token that was fixed may become noise again.
    """
    fixed = np.full(SEQUENCE_LENGTH, ABSENT)
    for number in range(ROUNDS):
        step = (STEPS - 1) * (ROUNDS - number) // ROUNDS
        moves, changes = denoiser(np.where(fixed == ABSENT, _NOISE[number], fixed), step)
        distributions = TokenDistributions(_median_of_samples(moves), _median_of_samples(changes))
        tokens = decode(distributions)

        # Tokens that did not get their likeliest value count as the least certain.
        by_certainty = np.lexsort([distributions.entropies(), tokens != distributions.likeliest()])
        ranks = by_certainty.argsort()
        fixed = np.where(ranks < SEQUENCE_LENGTH * (number + 1) // ROUNDS, tokens, ABSENT)
        yield DenoisingRound(distributions, fixed)


def legal_line(board: chess.Board, distributions: TokenDistributions) -> list[chess.Move]:
    """Choose at each ply the likeliest move that is legal after those before it."""
    first_mover = board.turn
    board = board.copy()
    line: list[chess.Move] = []
    while len(line) < LINE_PLIES and not board.is_game_over():
        ply = distributions.moves[len(line)]
        scores = {move: ply[move_token(board, move, first_mover)] for move in board.legal_moves}
        likeliest = max(scores, key=scores.__getitem__)
        line.append(likeliest)
        board.push(likeliest)
    return line


def legal_denoising_rounds(denoiser: Denoiser, board: chess.Board) -> Iterator[DenoisingRound]:
    """Yield rounds that fix only the tokens of a legal line."""
    return denoising_rounds(denoiser, lambda distributions: encode_line(board, legal_line(board, distributions)))


def _median_of_samples(samples: NDArray[np.float32]) -> NDArray[np.float32]:
    """Combine the noise samples' log probabilities.

    Noise sometimes spells a plausible move, which the denoiser then believes. The median ignores that.
    """
    median = np.sort(samples, 0)[len(samples) // 2]
    return median - np.log(np.exp(median).sum(1, keepdims=True))
