"""A line as tokens, and the noise that corrupts them.

The sequence is the line's moves, then the positions between them, each as the squares on which it differs from the
one before. All of it is seen from the side of the player who moves first.
"""

from collections.abc import Sequence
from itertools import product

import chess
import numpy as np
from numpy.typing import NDArray

from ..encoding import move_index
from ..model import LINE_PLIES

PIECES = 13
"""0 is an empty square, 1 to 6 the first mover's pawn to king, and 7 to 12 the opponent's."""
CHANGES = 4
"""Tokens in a position: the square left, the square reached, and two more for castling and en passant."""
NO_CHANGE = 64 * PIECES
"""Any other change is `square * PIECES + what now stands there`."""
BETWEEN = LINE_PLIES - 1
LENGTH = LINE_PLIES + BETWEEN * CHANGES
ABSENT = -1
"""A token past the end of the game."""


def _all_moves() -> list[tuple[int, int, int]]:
    moves = []
    for source, target in product(chess.SQUARES, repeat=2):
        files, ranks = abs(source % 8 - target % 8), abs(source // 8 - target // 8)
        if source != target and (files == ranks or files * ranks in (0, 2)):
            moves.append((source, target, 0))
        if files <= 1 and (source // 8, target // 8) in ((6, 7), (1, 0)):
            moves += [(source, target, piece) for piece in (chess.KNIGHT, chess.BISHOP, chess.ROOK, chess.QUEEN)]
    return moves


MOVES = _all_moves()
"""The 1,968 moves that some piece can make: origin, target, and the promotion or 0."""
_TOKEN_OF_MOVE = {move: token for token, move in enumerate(MOVES)}
PAIRS = np.array([source * 64 + target for source, target, _ in MOVES])
"""Each move's place among 64 x 64 logits."""
VOCABULARY = np.array([len(MOVES)] * LINE_PLIES + [NO_CHANGE + 1] * (BETWEEN * CHANGES))

STEPS = 40
BETAS = np.linspace(0.025, 0.1, STEPS)
SURVIVAL = np.cumprod(1 - BETAS)
"""Alpha-bar: the chance that a token has not been redrawn by each step."""
LOSS_WEIGHTS = BETAS / (1 - SURVIVAL)
NOISINGS = 3
"""How many noisy sequences the shipped denoiser takes at a time."""


def move_token(board: chess.Board, move: chess.Move, side: chess.Color) -> int:
    source, target = divmod(move_index(board, move), 64)
    if board.turn != side:
        source, target = chess.square_mirror(source), chess.square_mirror(target)
    return _TOKEN_OF_MOVE[source, target, move.promotion or 0]


def placement(board: chess.Board, side: chess.Color) -> NDArray[np.int64]:
    """What stands on each square."""
    masks = [board.pieces_mask(kind, colour) for colour in (side, not side) for kind in chess.PIECE_TYPES]
    ranks = np.array(masks, "<u8" if side == chess.WHITE else ">u8").view(np.uint8)
    return np.arange(1, PIECES) @ np.unpackbits(ranks, bitorder="little").reshape(-1, 64)


def encode_line(board: chess.Board, line: Sequence[chess.Move]) -> NDArray[np.int64]:
    side, board = board.turn, board.copy(stack=False)
    tokens, before = np.full(LENGTH, ABSENT), placement(board, side)
    for ply, move in enumerate(line[:LINE_PLIES]):
        tokens[ply] = move_token(board, move, side)
        if ply < BETWEEN:
            board.push(move)
            after = placement(board, side)
            ends = MOVES[tokens[ply]][:2]
            squares = [*ends, *(square for square in np.flatnonzero(before != after) if square not in ends)]
            changes = [square * PIECES + after[square] for square in squares] + [NO_CHANGE] * CHANGES
            first = LINE_PLIES + ply * CHANGES
            tokens[first : first + CHANGES] = changes[:CHANGES]  # a Chess960 castling may not fit
            before = after
    return tokens


def noise(shape: tuple[int, ...], generator: np.random.Generator) -> NDArray[np.int64]:
    """Sequences whose every token is drawn evenly from its vocabulary."""
    return generator.integers(VOCABULARY, size=(*shape, LENGTH))


def corrupt(
    tokens: NDArray[np.int64], steps: NDArray[np.int64], generator: np.random.Generator
) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """The sequences after each one's number of steps, counted from 0, and which tokens were redrawn."""
    redrawn = (generator.random((*steps.shape, LENGTH)) >= SURVIVAL[steps][..., None]) | (tokens == ABSENT)
    return np.where(redrawn, noise(steps.shape, generator), tokens), redrawn
