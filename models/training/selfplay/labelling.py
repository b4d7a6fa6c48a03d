"""Makes the supervised start's examples: positions from games, and kinds that games lack, labelled by Stockfish.

People resign before the mate and seldom leave a queen hanging, but a search meets both all the time.
"""

import math
import random
from collections.abc import Iterator

import chess

from ...moves.mcts.planes import encode
from ...moves.mcts.values import value_of
from .examples import SearchExample, SearchExamples
from .start_positions import is_playable, remove_random_pieces
from .stockfish import best_moves

PLAYED_SHARE = 0.24
"""The share of a game's positions that are taken as they are."""
RANDOMISED_SHARE = 0.11
"""The share that are taken after a random move or two."""
OPENING_PLIES = 10
OPENING_SHARE = 0.3
"""The first positions recur from game to game, so fewer of them are taken."""
LOPSIDED_SHARE = 0.18
"""The share of examples from lopsided games: pieces are removed at random, and Stockfish plays on towards mate."""
LOPSIDED_PLIES = 30
PLAYED_MOVE_WEIGHT = 0.35
BEST_MOVE_WEIGHT = 0.15
TEMPERATURE_CENTIPAWNS = 35
TEMPERATURE_GROWTH = 0.03

PositionAndMove = tuple[chess.Board, chess.Move | None]
"""A position, and the move that a person chose there, if one did."""


class PositionLabeller:
    """Samples positions from games, and labels them with Stockfish."""

    def __init__(self, games: Iterator[chess.Board], stockfish: str, seed: int) -> None:
        """Each of `games` is a last position, with the game's moves on its stack."""
        self._stockfish = stockfish
        self._rng = random.Random(seed)
        self._samples = (sample for game in games for sample in self._sample_game(game))
        self._lopsided: list[chess.Board] = []

    def take(self, count: int) -> SearchExamples:
        """Return the next `count` examples, or fewer if the games run out."""
        lopsided_count = int(count * LOPSIDED_SHARE)
        samples = [sample for _, sample in zip(range(count - lopsided_count), self._samples, strict=False)]
        if not samples:
            return SearchExamples.of([])

        lopsided = self._lopsided[:lopsided_count]
        while len(lopsided) < min(lopsided_count, len(samples)):
            board = remove_random_pieces(self._rng.choice(samples)[0], self._rng)
            if is_playable(board):
                lopsided.append(board)

        samples += [(board, None) for board in lopsided]
        scores = best_moves(self._stockfish, [board for board, _ in samples])
        examples = SearchExamples.of([_example(*sample, best) for sample, best in zip(samples, scores, strict=True)])
        for board, best in zip(lopsided, scores[len(samples) - len(lopsided) :], strict=True):
            move, centipawns = next(iter(best.items()))
            board.push(self._random_move(board) if centipawns < 0 and self._rng.random() < 0.3 else move)

        self._lopsided = [board for board in lopsided if len(board.move_stack) < LOPSIDED_PLIES and is_playable(board)]
        return examples

    def _sample_game(self, game: chess.Board) -> Iterator[PositionAndMove]:
        while game.move_stack:
            move = game.pop()
            draw = self._rng.random() / (OPENING_SHARE if game.ply() < OPENING_PLIES else 1)
            if draw < PLAYED_SHARE:
                yield game.copy(stack=False), move
            elif draw < PLAYED_SHARE + RANDOMISED_SHARE:
                board = game.copy(stack=False)
                for _ in range(self._rng.choice((1, 1, 2))):
                    board.push(self._random_move(board))
                    if not any(board.legal_moves):
                        break
                else:
                    yield board, None

    def _random_move(self, board: chess.Board) -> chess.Move:
        """Return a random move: half the time a capture if there is one, since a search tries those most."""
        captures = list(board.generate_legal_captures()) if self._rng.random() < 0.5 else []
        return self._rng.choice(captures or list(board.legal_moves))


def _example(board: chess.Board, played: chess.Move | None, scores: dict[chess.Move, int]) -> SearchExample:
    """Return an example whose policy blends a softmax of Stockfish's scores, its best move, and the move played."""
    best, top = next(iter(scores.items()))
    temperature = TEMPERATURE_CENTIPAWNS + TEMPERATURE_GROWTH * abs(top)
    odds = {move: math.exp(min(0, centipawns - top) / temperature) for move, centipawns in scores.items()}
    played_weight = PLAYED_MOVE_WEIGHT if played else 0
    scale = (1 - BEST_MOVE_WEIGHT - played_weight) / sum(odds.values())
    shares = {move: share * scale for move, share in odds.items()}
    shares[best] += BEST_MOVE_WEIGHT

    if played:
        shares[played] = shares.get(played, 0) + PLAYED_MOVE_WEIGHT

    moves = list(board.legal_moves)
    return SearchExample(encode(board, moves), [shares.get(move, 0) for move in moves], value_of(top))
