"""How often the move model's first choice is the move played: python benchmarks/moves.py GAMES.tsv.xz

Each line holds White's rating, Black's, a time control, a result and SAN moves, with tabs between.
"""

import argparse
import math
import random
import time
from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import chess
from boardcast.models.moves.human import HumanModel
from boardcast.models.training.moves.games import RatedGame, read_games

FIRST_PLY = 10
"""Earlier moves are mostly memory, and published figures leave them out."""
TEST_GAMES = Path(__file__).resolve().parents[2] / "shared" / "data" / "human" / "test.tsv.xz"


class Position(NamedTuple):
    board: chess.Board
    """With its game's earlier moves."""
    played: chess.Move
    rating: int
    opponent: int
    rest: tuple[chess.Move, ...]
    """The game's moves from here on, `played` first."""
    score: float
    """White's, at the end."""


def test_positions(count: int, seed: int = 0, games: Path = TEST_GAMES) -> Iterator[Position]:
    """Drawn evenly from all games' plies. A smaller count gives the start of a larger one's."""
    plies = [(game, ply) for game in read_games(games) for ply in range(FIRST_PLY, len(game.san.split()))]
    random.Random(seed).shuffle(plies)
    moves_of = cache(RatedGame.moves)
    for game, ply in islice(((game, ply) for game, ply in plies if moves_of(game)), count):
        board, moves = chess.Board(), moves_of(game)
        for move in moves[:ply]:
            board.push(move)
        yield Position(board, moves[ply], *game.ratings(board.turn), tuple(moves[ply:]), game.score)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", type=Path)
    parser.add_argument("--positions", type=int, default=3000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    model, hits, seconds = HumanModel(), list[bool](), 0.0
    for board, played, rating, opponent, *_ in test_positions(arguments.positions, arguments.seed, arguments.games):
        began = time.process_time()
        hits.append(next(iter(model.probabilities(board, rating, opponent=opponent))) == played)
        seconds += time.process_time() - began
    share = sum(hits) / len(hits)
    error = math.sqrt(share * (1 - share) / len(hits))
    print(f"{share:.1%} ± {error:.1%} of {len(hits)} moves matched; {1000 * seconds / len(hits):.0f} ms of CPU each")


if __name__ == "__main__":
    main()
