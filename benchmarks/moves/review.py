"""How well the review's blunders agree with a deeper Stockfish's, and how long a review takes.

python -m benchmarks review blunders|speed [--engine none]
"""

import argparse
import random
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import chess
import chess.engine
import psutil
from boardcast.game.record import Record
from boardcast.game.review.analysis import mover_of
from boardcast.game.review.judgement import Judgement, judge
from boardcast.models.moves import uci_client
from boardcast.models.moves.analysis.analyzer import Analyzer
from boardcast.models.moves.analysis.game_analysis import GameAnalyzer
from boardcast.models.pgn_records import read_records
from boardcast.services.review.files import review_game

from benchmarks.moves.review_reference import ReferenceGame
from benchmarks.moves.search import stockfish_program
from benchmarks.support.scoring import HUMAN_GAMES, load_games

ANY_LENGTH = range(1, 1000)
TIMED_LENGTH = range(80, 81)
PATIENCE_SECONDS = 3600
ERRORS = ("mistake", "blunder")

Verdicts = Counter[tuple[Judgement | None, Judgement | None]]
"""How many moves got each pair of judgements: the review's, and then the reference's."""


def sample_games(lengths: range, count: int) -> list[str]:
    """Return games as SAN. A smaller count gives the start of a larger one's sample."""
    games = [" ".join(moves) for moves in load_games(HUMAN_GAMES, lengths)]
    random.Random(0).shuffle(games)
    return games[:count]


def review_judgements(record: Record, analyzer: Analyzer) -> list[Judgement | None]:
    evaluations = GameAnalyzer(record, analyzer).evaluate()
    judgements: list[Judgement | None] = []
    for index in range(len(record.plies)):
        before = evaluations[index]
        after = evaluations[index + 1]
        assert before is not None and after is not None
        judgements.append(judge(before, after, mover_of(record, index)))
    return judgements


def agreement(verdicts: Verdicts) -> str:
    def count(ours: Sequence[Judgement | None], theirs: Sequence[Judgement | None]) -> int:
        return sum(number for pair, number in verdicts.items() if pair[0] in ours and pair[1] in theirs)

    anything = (None, "inaccuracy", *ERRORS)
    blunder = ("blunder",)
    both = count(blunder, blunder)
    return (
        f"Of the review's {count(blunder, anything)} blunders, the reference calls {both} blunders, "
        f"{count(blunder, ERRORS)} mistakes or worse, and {count(blunder, [None])} good moves. "
        f"Of its own {count(anything, blunder)}, the review calls {both} blunders, "
        f"{count(ERRORS, blunder)} mistakes or worse, and {count([None], blunder)} good moves."
    )


def measure_blunders(analyzer: Analyzer, count: int, depth: int, cache: Path) -> None:
    """Print the totals after each game, since a long run may be cut short."""
    verdicts: Verdicts = Counter()
    with chess.engine.SimpleEngine.popen_uci(stockfish_program(), timeout=PATIENCE_SECONDS) as engine:
        for number, san in enumerate(sample_games(ANY_LENGTH, count), 1):
            ((record, _),) = read_records(f"1. {san} *", "game")
            ours = review_judgements(record, analyzer)
            reference = ReferenceGame(record.board().move_stack, engine, depth, cache / f"{number}.json")
            theirs = reference.judgements(ply for ply, judgement in enumerate(ours) if judgement == "blunder")
            verdicts.update(zip(ours, theirs, strict=True))
            print(f"{number} games, {verdicts.total()} plies, {cpu_seconds():.0f} s. {agreement(verdicts)}", flush=True)


def measure_speed(analyzer: Analyzer, count: int) -> None:
    seconds: list[float] = []
    for san in sample_games(TIMED_LENGTH, count):
        (game,) = read_records(f"1. {san} *", "game")
        start = cpu_seconds()
        review_game(game, analyzer, elo=None, scale="online").html()
        seconds.append(cpu_seconds() - start)
    print(
        f"{len(seconds)} games of 80 plies: {sum(seconds) / len(seconds):.1f} s of CPU each, {max(seconds):.1f} at most"
    )


def cpu_seconds() -> float:
    """The CPU time of this process and of its engines."""
    process = psutil.Process()
    return sum(each.cpu_times().user + each.cpu_times().system for each in (process, *process.children()))


def main(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("measure", choices=("blunders", "speed"))
    parser.add_argument("--engine", help="the review's engine, or none; Stockfish by default")
    parser.add_argument("--games", type=int, default=100)
    parser.add_argument("--depth", type=int, default=16, help="the reference's depth")
    cache = Path(tempfile.gettempdir()) / "boardcast-review-reference"
    parser.add_argument("--cache", type=Path, default=cache, help="keeps the reference between runs")
    options = parser.parse_args()

    uci_client.SEARCH_SECONDS = PATIENCE_SECONDS  # Or a busy machine would cut the engine's searches short.
    with Analyzer(engine=options.engine) as analyzer:
        if options.measure == "blunders":
            measure_blunders(analyzer, options.games, options.depth, options.cache)
        else:
            measure_speed(analyzer, options.games)
