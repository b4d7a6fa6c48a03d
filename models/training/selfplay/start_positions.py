"""Chooses the positions that self-play games start from."""

import random
from collections.abc import Iterable

import chess
import numpy as np
from numpy.typing import NDArray

from .compiled.rules import bitboards_of

POSITIONS_PER_GAME = 10
KEPT_SHARES = (0, 0.1, 0.2, 0.4, 0.7, 0.9)
"""The chances that a piece stays on the board. One is drawn for each side."""
MATING_PIECES = "QRR"
"""Each game adds a start with one of these against a bare king. The rook's mate takes longer to learn."""


def start_positions(games: Iterable[list[chess.Move]], rng: random.Random) -> NDArray[np.int64]:
    """Return positions from all stages of some games, and each again with pieces removed.

    The second kind give short games, with the endings and mates that people resign before.
    """
    rows = [bitboards_of(chess.Board())]
    for moves in games:
        rows.append(bitboards_of(random_ending(rng.choice(MATING_PIECES), rng)))
        chosen = set(rng.sample(range(len(moves)), min(POSITIONS_PER_GAME, len(moves))))
        board = chess.Board()
        for ply, move in enumerate(moves):
            if ply in chosen:
                boards = (board.copy(stack=False), remove_random_pieces(board, rng))
                rows += [bitboards_of(start) for start in boards if is_playable(start)]
            board.push(move)
    return np.array(rows)


def remove_random_pieces(position: chess.Board, rng: random.Random) -> chess.Board:
    """Return a copy of a position with some pieces removed. It may not be playable."""
    board = position.copy(stack=False)
    for color in chess.COLORS:
        kept = rng.choice(KEPT_SHARES)
        for square in chess.scan_forward(board.occupied_co[color] & ~board.kings):
            if rng.random() >= kept:
                board.remove_piece_at(square)

    board.castling_rights = board.clean_castling_rights()
    board.ep_square = None
    return board


def random_ending(pieces: str, rng: random.Random) -> chess.Board:
    """Return a valid position with both kings and these pieces, given as in a FEN. White is to move."""
    symbols = "Kk" + pieces
    while True:
        board = chess.Board(None)
        for square, symbol in zip(rng.sample(chess.SQUARES, len(symbols)), symbols, strict=True):
            board.set_piece_at(square, chess.Piece.from_symbol(symbol))
        if board.is_valid():
            return board


def is_playable(board: chess.Board) -> bool:
    return board.is_valid() and not board.is_insufficient_material() and any(board.legal_moves)
