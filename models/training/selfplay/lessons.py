"""The examples of the supervised start: positions from games, and those that games lack, labelled by Stockfish.

People resign before the mate and seldom leave a queen hanging, but a search meets both all the time.
"""

import math
import random
from collections.abc import Iterator

import chess

from ...moves.search.planes import encode
from ...moves.search.values import value_of
from .examples import Example, Examples
from .teacher import best_moves

PLAYED_SHARE, STRAYED_SHARE = 0.24, 0.11
"""Of a game's positions, how many are taken as they are, and how many after a random move or two."""
OPENING_PLIES, OPENING_SHARE = 10, 0.3
"""The first positions recur from game to game, so fewer of them are taken."""
ROUT_SHARE, ROUT_PLIES = 0.18, 30
"""A rout starts from a position that has lost pieces at random, and Stockfish plays it on towards the mate."""
PERSON_WEIGHT, BEST_WEIGHT = 0.35, 0.15
SOFTNESS_CENTIPAWNS, SOFTNESS_GROWTH = 35, 0.03

Sample = tuple[chess.Board, chess.Move | None]
"""A position, and the move that a person chose there, if one did."""


class Lessons:
    def __init__(self, games: Iterator[chess.Board], stockfish: str, seed: int) -> None:
        """A game is its last position, with the moves on the stack."""
        self._stockfish, self._random = stockfish, random.Random(seed)
        self._samples = (sample for game in games for sample in self._sampled(game))
        self._routs = list[chess.Board]()

    def take(self, count: int) -> Examples:
        """Fewer if the games run out."""
        room = int(count * ROUT_SHARE)
        samples = [sample for _, sample in zip(range(count - room), self._samples, strict=False)]
        if not samples:
            return Examples.of([])
        routs = self._routs[:room]
        while len(routs) < min(room, len(samples)):
            if _playable(board := self._thinned(self._random.choice(samples)[0])):
                routs.append(board)
        samples += [(board, None) for board in routs]
        scores = best_moves(self._stockfish, [board for board, _ in samples])
        examples = Examples.of([_example(*sample, best) for sample, best in zip(samples, scores, strict=True)])
        for board, best in zip(routs, scores[len(samples) - len(routs) :], strict=True):
            move, centipawns = next(iter(best.items()))
            board.push(self._any_move(board) if centipawns < 0 and self._random.random() < 0.3 else move)
        self._routs = [board for board in routs if len(board.move_stack) < ROUT_PLIES and _playable(board)]
        return examples

    def _sampled(self, game: chess.Board) -> Iterator[Sample]:
        while game.move_stack:
            move = game.pop()
            lot = self._random.random() / (OPENING_SHARE if game.ply() < OPENING_PLIES else 1)
            if lot < PLAYED_SHARE:
                yield game.copy(stack=False), move
            elif lot < PLAYED_SHARE + STRAYED_SHARE:
                board = game.copy(stack=False)
                for _ in range(self._random.choice((1, 1, 2))):
                    board.push(self._any_move(board))
                    if not any(board.legal_moves):
                        break
                else:
                    yield board, None

    def _any_move(self, board: chess.Board) -> chess.Move:
        """Half the time a capture if there is one, since a search tries those most."""
        captures = list(board.generate_legal_captures()) if self._random.random() < 0.5 else []
        return self._random.choice(captures or list(board.legal_moves))

    def _thinned(self, position: chess.Board) -> chess.Board:
        board = position.copy(stack=False)
        for color in chess.COLORS:
            kept = self._random.choice((0, 0.15, 0.3, 0.6, 0.9))
            for square in chess.scan_forward(board.occupied_co[color] & ~board.kings):
                if self._random.random() >= kept:
                    board.remove_piece_at(square)
        board.castling_rights, board.ep_square = board.clean_castling_rights(), None
        return board


def _playable(board: chess.Board) -> bool:
    return board.is_valid() and not board.is_insufficient_material() and any(board.legal_moves)


def _example(board: chess.Board, played: chess.Move | None, scores: dict[chess.Move, int]) -> Example:
    best, top = next(iter(scores.items()))
    softness = SOFTNESS_CENTIPAWNS + SOFTNESS_GROWTH * abs(top)
    odds = {move: math.exp(min(0, centipawns - top) / softness) for move, centipawns in scores.items()}
    scale = (1 - BEST_WEIGHT - PERSON_WEIGHT * bool(played)) / sum(odds.values())
    shares = {move: share * scale for move, share in odds.items()}
    shares[best] += BEST_WEIGHT
    if played:
        shares[played] = shares.get(played, 0) + PERSON_WEIGHT
    moves = list(board.legal_moves)
    return Example(encode(board, moves), [shares.get(move, 0) for move in moves], value_of(top))
