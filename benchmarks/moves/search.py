"""How well the search model plays, and how well it evaluates positions.

python -m benchmarks search random|rating|versus|endings|people
"""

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
from boardcast.models.moves.mcts import SearchModel
from boardcast.models.moves.mcts.batch_search import BatchSearch
from boardcast.models.moves.uci_client import UciEngine, find_engine
from boardcast.models.training.selfplay.matches import MatchGame, MatchScore, SearchPlayer, match, openings, play
from boardcast.models.training.selfplay.start_positions import random_ending

from benchmarks.moves.human import format_mean
from benchmarks.support.scoring import HUMAN_GAMES
from tests.support.human_positions import sample_positions

STOCKFISH_NODES = 10_000
REFERENCE_DEPTH = 245
"""Stockfish's greatest depth, so that its search is ended by the limit that `UciEngine` puts on nodes."""
ELO_PER_LOGIT = 400 / math.log(10)
ENDINGS = ("Q", "R", "RR", "QN")
"""What White has besides the king, against a bare king."""
CLEAR_LEAD = 0.75


class RandomPlayer:
    """Plays a legal move at random."""

    def __init__(self, seed: int) -> None:
        self._rng = random.Random(seed)

    def choose(self, games: Sequence[MatchGame]) -> list[chess.Move]:
        return [self._rng.choice(list(game.board.legal_moves)) for game in games]


class EnginePlayer:
    """Plays a UCI engine's move, after a fixed number of nodes."""

    def __init__(self, engine: chess.engine.SimpleEngine) -> None:
        self._engine = engine

    def choose(self, games: Sequence[MatchGame]) -> list[chess.Move]:
        limit = chess.engine.Limit(nodes=STOCKFISH_NODES)
        moves = [self._engine.play(game.board, limit).move for game in games]
        return [move for move in moves if move]


def stockfish_program() -> str:
    program = find_engine(None)
    if not program:
        raise SystemExit("this benchmark needs Stockfish")
    return program


@contextmanager
def stockfish(elo: int | None) -> Iterator[EnginePlayer]:
    """Run Stockfish at that UCI_Elo, or at full strength."""
    with chess.engine.SimpleEngine.popen_uci(stockfish_program(), timeout=120) as engine:
        if elo:
            engine.configure({"UCI_LimitStrength": True, "UCI_Elo": elo})
        yield EnginePlayer(engine)


def performance_rating(results: dict[int, MatchScore]) -> str:
    """The rating at which the expected points equal those won, with its 95% interval. `results` are by opponent."""
    games = np.array([sum(result) for result in results.values()])
    points = games @ [result.score for result in results.values()]
    if not 0 < points < games.sum():
        return "beyond measure"
    margin = 1.96 * math.hypot(*(sum(result) * result.error for result in results.values()))

    ratings = np.arange(-2000, 5000)
    rating_gaps = np.array(list(results)) - ratings[:, None]
    expected_points = 1 / (1 + np.exp(rating_gaps / ELO_PER_LOGIT)) @ games
    totals = np.array([points - margin, points, points + margin])
    low, middle, high = np.interp(totals, expected_points, ratings, -math.inf, math.inf)
    return f"{middle:.0f} (95%: {low:.0f} to {high:.0f})"


def measure_rating(player: SearchPlayer, levels: Sequence[int], game_pairs: int) -> None:
    results: dict[int, MatchScore] = {}
    for level in levels:
        with stockfish(level) as opponent:
            result = match(player, opponent, [chess.Board()] * game_pairs, adjudicate=False)
        results[level] = result
        print(f"UCI_Elo {level}: {result}, alone {performance_rating({level: result})}", flush=True)
    print(f"Rating {performance_rating(results)}")


def measure_endings(player: SearchPlayer, count: int, rng: random.Random) -> None:
    with stockfish(None) as defender:
        for pieces in ENDINGS:
            games = [MatchGame(random_ending(pieces, rng), player, defender) for _ in range(count)]
            play(games, adjudicate=False)
            print(f"K{pieces} against K: mated in {sum(game.score == 1 for game in games)} of {len(games)}")


def measure_on_human_games(weights: Path | None, count: int, seed: int) -> None:
    """Compare the model with the moves that people played, with how their games ended, and with Stockfish."""
    model = SearchModel(weights)
    engine = UciEngine(stockfish_program())
    rows = []
    for position in sample_positions(count, seed, HUMAN_GAMES):
        start = time.process_time()
        evaluation = model.evaluate(position.board)
        seconds = time.process_time() - start
        (prediction,) = model.predict(position.board, [position.rating])
        best_move = next(iter(prediction.moves))

        reference = engine.evaluate(position.board, REFERENCE_DEPTH)
        if reference is not None:
            was_played = best_move == position.played
            agrees = best_move.uci() == reference.line[0].uci
            rows.append((was_played, agrees, seconds, evaluation.score, reference.score, position.score))
    engine.close()

    matches, agreements, times, scores, references, results = np.array(rows).T
    print(f"{format_mean(matches, 100)}% of {len(matches)} moves matched")
    print(f"{1000 * times.mean():.0f} ms of CPU an evaluation, {1000 * times.max():.0f} at most")
    print(f"{agreements.mean():.1%} of best moves are Stockfish's")

    difference = np.abs(scores - references).mean()
    correlation = np.corrcoef(scores, references)[0, 1]
    print(f"The bars differ by {difference:.3f} on average, and their correlation is {correlation:.2f}")

    is_clear_lead = np.abs(references - 0.5) > CLEAR_LEAD - 0.5
    same_leader = (scores > 0.5) == (references > 0.5)
    print(f"{same_leader[is_clear_lead].mean():.1%} of {is_clear_lead.sum()} clear leads are on the same side")
    for name, predicted in (("ours", scores), ("Stockfish's", references), ("a level bar", 0.5)):
        print(f"Squared error against the result, {name}: {np.mean((predicted - results) ** 2):.3f}")


def main(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("measure", choices=("random", "rating", "versus", "endings", "people"))
    parser.add_argument("--count", type=int, default=200, help="games (for each level or ending), or positions")
    parser.add_argument("--simulations", type=int, default=100)
    parser.add_argument("--weights", type=Path)
    parser.add_argument("--other", type=Path, help="the opponent's weights in `versus`")
    parser.add_argument("--levels", type=int, nargs="+", default=[1500, 1800, 2000])
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    player = SearchPlayer(BatchSearch(options.weights), options.simulations)
    rng = random.Random(options.seed)
    game_pairs = math.ceil(options.count / 2)
    if options.measure == "random":
        print(match(player, RandomPlayer(options.seed), [chess.Board()] * game_pairs, adjudicate=False))
    elif options.measure == "versus":
        other = BatchSearch(options.other)
        opponent = SearchPlayer(other, options.simulations)
        result = match(player, opponent, openings(other, game_pairs, rng), adjudicate=True)
        print(f"{result}: {result.score:.1%} ± {result.error:.1%}, Elo {performance_rating({0: result})}")
    elif options.measure == "rating":
        measure_rating(player, options.levels, game_pairs)
    elif options.measure == "endings":
        measure_endings(player, options.count, rng)
    else:
        measure_on_human_games(options.weights, options.count, options.seed)
