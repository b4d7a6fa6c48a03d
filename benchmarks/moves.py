"""How often the move model's first choice is the move played: python benchmarks/moves.py GAMES.tsv.xz

Each line holds White's rating, Black's, a time control, a result and SAN moves, with tabs between.
"""

import argparse
import lzma
import math
import random
import time
from collections.abc import Iterator
from pathlib import Path

import chess
from boardcast.models.moves.human import HumanModel

FIRST_PLY = 10
"""Earlier moves are mostly memory, and published figures leave them out."""


def sample(path: Path, count: int, seed: int) -> Iterator[tuple[chess.Board, chess.Move, int, int]]:
    """Positions drawn evenly from all games' plies, each with the move played and the mover's and opponent's rating."""
    with lzma.open(path, "rt") as lines:
        games = [line.split("\t") for line in lines]
    plies = [(game, ply) for game in games for ply in range(FIRST_PLY, len(game[4].split()))]
    for (white, black, _, _, moves), ply in random.Random(seed).sample(plies, min(count, len(plies))):
        board = chess.Board()
        for san in moves.split()[: ply + 1]:
            board.push_san(san)
        mover, opponent = (black, white) if ply % 2 else (white, black)
        yield board, board.pop(), int(mover), int(opponent)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", type=Path)
    parser.add_argument("--positions", type=int, default=3000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    model, hits, seconds = HumanModel(), list[bool](), 0.0
    for board, played, rating, opponent in sample(arguments.games, arguments.positions, arguments.seed):
        began = time.process_time()
        hits.append(next(iter(model.probabilities(board, rating, opponent=opponent))) == played)
        seconds += time.process_time() - began
    share = sum(hits) / len(hits)
    error = math.sqrt(share * (1 - share) / len(hits))
    print(f"{share:.1%} ± {error:.1%} of {len(hits)} moves matched; {1000 * seconds / len(hits):.0f} ms of CPU each")


if __name__ == "__main__":
    main()
