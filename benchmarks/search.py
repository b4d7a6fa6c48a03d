"""How well the search model plays and judges: python benchmarks/search.py random|rating|versus|endings|people"""

import argparse
import math
import random
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import chess
import chess.engine
import numpy as np
from boardcast.models.moves.engine import Engine, find_engine
from boardcast.models.moves.search import SearchModel
from boardcast.models.moves.search.searcher import Searcher
from boardcast.models.training.selfplay.arena import Game, SearchPlayer, Tally, match, openings, play
from moves import mean, test_positions

STOCKFISH_NODES = 10_000
REFERENCE_DEPTH = 245
"""Stockfish's deepest, so that what ends its search is the limit that `Engine` puts on nodes."""
ELO_PER_LOGIT = 400 / math.log(10)
ENDINGS = ("Q", "R", "RR", "QN")
"""What White has beside the king, against a bare one."""
CLEAR_LEAD = 0.75


class RandomPlayer:
    def __init__(self, seed: int) -> None:
        self._chance = random.Random(seed)

    def choose(self, games: Sequence[Game]) -> list[chess.Move]:
        return [self._chance.choice(list(game.board.legal_moves)) for game in games]


class EnginePlayer:
    def __init__(self, engine: chess.engine.SimpleEngine) -> None:
        self._engine = engine

    def choose(self, games: Sequence[Game]) -> list[chess.Move]:
        limit = chess.engine.Limit(nodes=STOCKFISH_NODES)
        return [move for game in games if (move := self._engine.play(game.board, limit).move)]


def stockfish_program() -> str:
    if not (program := find_engine(None)):
        raise SystemExit("this benchmark needs Stockfish")
    return program


@contextmanager
def stockfish(level: int | None) -> Iterator[EnginePlayer]:
    with chess.engine.SimpleEngine.popen_uci(stockfish_program(), timeout=120) as engine:
        engine.configure({"UCI_LimitStrength": True, "UCI_Elo": level} if level else {})
        yield EnginePlayer(engine)


def rating(tallies: dict[int, Tally]) -> str:
    """The rating at which the expected points equal those won, with its 95% interval."""
    games = np.array([sum(tally) for tally in tallies.values()])
    points = games @ [tally.score for tally in tallies.values()]
    if not 0 < points < games.sum():
        return "beyond measure"
    margin = 1.96 * math.hypot(*(sum(tally) * tally.error for tally in tallies.values()))
    ratings = np.arange(-2000, 5000)
    expected = 1 / (1 + np.exp((np.array(list(tallies)) - ratings[:, None]) / ELO_PER_LOGIT)) @ games
    totals = points - margin, points, points + margin
    low, middle, high = (np.interp(total, expected, ratings, -math.inf, math.inf) for total in totals)
    return f"{middle:.0f} (95%: {low:.0f} to {high:.0f})"


def ending(pieces: str, chance: random.Random) -> chess.Board:
    while True:
        board, symbols = chess.Board(None), "Kk" + pieces
        for square, symbol in zip(chance.sample(chess.SQUARES, len(symbols)), symbols, strict=True):
            board.set_piece_at(square, chess.Piece.from_symbol(symbol))
        if board.is_valid():
            return board


def people(weights: Path | None, count: int, seed: int) -> None:
    """On positions of people's games: the move that they played, how the game ended, and what Stockfish makes of it."""
    model, engine, rows = SearchModel(weights), Engine(stockfish_program()), list[tuple[float, ...]]()
    for board, played, mover, _, _, result in test_positions(count, seed):
        began = time.process_time()
        ours = model.evaluate(board)
        seconds = time.process_time() - began
        first = next(iter(model.predict(board, [mover])[0].moves))
        if theirs := engine.evaluate(board, REFERENCE_DEPTH):
            agreed = first.uci() == theirs.line[0].uci
            rows.append((first == played, agreed, seconds, ours.score, theirs.score, result))
    engine.close()
    hits, agreements, times, scores, references, results = np.array(rows).T
    print(f"{mean(hits, 100)}% of {len(hits)} moves matched")
    print(f"{1000 * times.mean():.0f} ms of CPU an evaluation, {1000 * times.max():.0f} at most")
    print(f"{agreements.mean():.1%} of best moves are Stockfish's")
    gap, correlation = np.abs(scores - references).mean(), np.corrcoef(scores, references)[0, 1]
    print(f"The bars differ by {gap:.3f} on average, and their correlation is {correlation:.2f}")
    clear = np.abs(references - 0.5) > CLEAR_LEAD - 0.5
    print(
        f"{((scores > 0.5) == (references > 0.5))[clear].mean():.1%} of {clear.sum()} clear leads are on the same side"
    )
    for name, guesses in (("ours", scores), ("Stockfish's", references), ("a level bar", 0.5)):
        print(f"Squared error against the result, {name}: {np.mean((guesses - results) ** 2):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=("random", "rating", "versus", "endings", "people"))
    parser.add_argument("--count", type=int, default=200, help="games (for each level or ending), or positions")
    parser.add_argument("--simulations", type=int, default=100)
    parser.add_argument("--weights", type=Path)
    parser.add_argument("--other", type=Path, help="the opponent's weights in `versus`")
    parser.add_argument("--levels", type=int, nargs="+", default=[1500, 1800, 2000])
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    searcher, chance, pairs = Searcher(options.weights), random.Random(options.seed), (options.count + 1) // 2
    player = SearchPlayer(searcher, options.simulations)
    if options.measure == "random":
        print(match(player, RandomPlayer(options.seed), [chess.Board()] * pairs, call_early=False))
    elif options.measure == "versus":
        other = Searcher(options.other)
        tally = match(player, SearchPlayer(other, options.simulations), openings(other, pairs, chance), call_early=True)
        print(f"{tally}: {tally.score:.1%} ± {tally.error:.1%}, Elo {rating({0: tally})}")
    elif options.measure == "rating":
        tallies = dict[int, Tally]()
        for level in options.levels:
            with stockfish(level) as opponent:
                tallies[level] = match(player, opponent, [chess.Board()] * pairs, call_early=False)
            print(f"UCI_Elo {level}: {tallies[level]}, alone {rating({level: tallies[level]})}", flush=True)
        print(f"Rating {rating(tallies)}")
    elif options.measure == "endings":
        with stockfish(None) as defender:
            for pieces in ENDINGS:
                games = [Game(ending(pieces, chance), player, defender) for _ in range(options.count)]
                play(games, call_early=False)
                print(f"K{pieces} against K: mated in {sum(game.score == 1 for game in games)} of {len(games)}")
    else:
        people(options.weights, options.count, options.seed)


if __name__ == "__main__":
    main()
