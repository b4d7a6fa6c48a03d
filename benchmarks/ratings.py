"""Whether the rating matters: python benchmarks/ratings.py bands|round-robin

`bands` predicts each band of real players at every rating. `round-robin` has the ratings play one another, each as a
`boardcast uci` engine.
"""

import argparse
import sys
from contextlib import ExitStack
from itertools import permutations

import chess
import chess.engine
import numpy as np
from boardcast.models.moves.catalogue import MODELS, open_model
from moves import test_positions

ASKED = (600, 1000, 1400, 1800, 2200, 2600)
BAND_WIDTH = 400
PLAYERS = (800, 1200, 1600, 2000, 2400)
MOST_PLIES = 300
"""A longer game counts as drawn."""


def bands(name: str, count: int, seed: int) -> None:
    model, surprises = open_model(name), {centre: list[list[float]]() for centre in ASKED[1:]}
    for board, played, rating, *_ in test_positions(sys.maxsize, seed):
        centre = min(surprises, key=lambda centre: abs(centre - rating))
        if len(surprises[centre]) < count:
            surprises[centre].append([-np.log(each.moves[played]) for each in model.predict(board, ASKED)])
        if all(len(rows) == count for rows in surprises.values()):
            break
    print("Log loss above that at the band's own rating, in thousandths, when asked at", *ASKED)
    for centre, rows in surprises.items():
        excess = 1000 * (np.array(rows) - np.array(rows)[:, [ASKED.index(centre)]])
        cells = (f"{column.mean():5.0f} ± {column.std() / len(column) ** 0.5:2.0f}" for column in excess.T)
        print(f"{centre - BAND_WIDTH // 2:4} to {centre + BAND_WIDTH // 2} ({len(rows)} moves)", *cells)


def round_robin(name: str, count: int, seed: int) -> None:
    points = np.zeros((len(PLAYERS), len(PLAYERS)))
    with ExitStack() as stack:
        command = [sys.executable, "-c", "from boardcast.services.cli import main; main()", "uci", "--model", name]
        engines = [
            stack.enter_context(
                chess.engine.SimpleEngine.popen_uci([*command, f"--elo={elo}", f"--seed={seed + elo}"], timeout=120)
            )
            for elo in PLAYERS
        ]
        for white, black in list(permutations(range(len(PLAYERS)), 2)) * (count // 2):
            score = _play(engines[white], engines[black])
            points[white, black] += score
            points[black, white] += 1 - score
    games = count // 2 * 2
    print(f"Points from {games} games against", *PLAYERS)
    for elo, row in zip(PLAYERS, points, strict=True):
        print(f"{elo:4}", *(f"{each:5.1f}" for each in row), f"  {row.sum() / games / (len(PLAYERS) - 1):.0%}")


def _play(white: chess.engine.SimpleEngine, black: chess.engine.SimpleEngine) -> float:
    board, game = chess.Board(), object()
    while not (board.is_game_over() or board.is_repetition() or board.is_fifty_moves()) and board.ply() < MOST_PLIES:
        move = (white if board.turn == chess.WHITE else black).play(board, chess.engine.Limit(time=1), game=game).move
        assert move
        board.push(move)
    return float(board.turn == chess.BLACK) if board.is_checkmate() else 0.5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["bands", "round-robin"])
    parser.add_argument("--count", type=int, help="Moves in a band (600), or games between two ratings (20).")
    parser.add_argument("--model", choices=MODELS, default="human")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    measure, usual = (bands, 600) if arguments.measure == "bands" else (round_robin, 20)
    measure(arguments.model, arguments.count or usual, arguments.seed)


if __name__ == "__main__":
    main()
