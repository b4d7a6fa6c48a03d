"""How exactly the whole pipeline records labelled real games.

    python -m benchmarks games FOLDER [--thin] [--only NAME...]

Each game is a folder with a video or `frames/`, and a meta.json that has `start_fen` and `moves_uci`. The pipeline is
given no corners or orientation, and the starting position only where it is not the usual one.
"""

import argparse
import sys
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import partial
from pathlib import Path

import chess
from boardcast.models.vision.config import VisionConfig

from benchmarks.support.scoring import has_warning
from benchmarks.support.vision_options import add_vision_options, vision_from_options
from tests.support.labelled_games import LabelledGame, game_folders


@dataclass(frozen=True)
class GameScore:
    """How well one labelled game was recorded. The counts are of plies, except for `readings`."""

    name: str
    exact: bool
    final_position_right: bool
    plies: int
    right: int
    right_but_doubted: int
    wrong: int
    wrong_and_silent: int
    is_silently_wrong: bool
    """Not exact, and nothing in it asks for a look. Unlike the counts of plies, this sees a ply that was left out."""
    readings: int


def right_plies(truth: list[str], recorded: list[str]) -> set[int]:
    """The indices of the recorded moves that are right."""
    if len(truth) == len(recorded):  # An alignment would also blame the ply between two that were swapped.
        return {index for index, uci in enumerate(recorded) if uci == truth[index]}
    blocks = SequenceMatcher(None, truth, recorded, autojunk=False).get_matching_blocks()
    return {start + offset for _, start, size in blocks for offset in range(size)}


def follow(folder: Path, thin: bool, vision: VisionConfig) -> GameScore:
    """Run the pipeline on one game, and score its records."""
    game = LabelledGame(folder)
    records, readings = game.run_pipeline(vision, thin=thin)
    plies = [ply for record in records for ply in record.plies]
    right = right_plies(game.moves, [ply.uci for ply in plies])
    exact = game.is_exact(records)

    final_board = chess.Board(game.meta["start_fen"])
    for uci in game.moves:
        final_board.push_uci(uci)

    return GameScore(
        name=folder.name,
        exact=exact,
        final_position_right=bool(records) and records[-1].fen.split()[0] == final_board.board_fen(),
        plies=max(len(game.moves), len(plies)),
        right=len(right),
        right_but_doubted=sum(bool(plies[index].doubt) for index in right),
        wrong=len(plies) - len(right),
        wrong_and_silent=sum(not ply.doubt for index, ply in enumerate(plies) if index not in right),
        is_silently_wrong=not exact and not any(map(has_warning, records)),
        readings=readings,
    )


def print_score(score: GameScore) -> None:
    verdict = "exact" if score.exact else f"{score.wrong} wrong, {score.wrong_and_silent} of them not doubted"
    print(f"{score.name:20} {score.right:3} of {score.plies:3} plies, {score.right_but_doubted:2} doubted: {verdict}")


def print_totals(scores: Sequence[GameScore]) -> None:
    def total(field: str) -> int:
        return sum(getattr(score, field) for score in scores)

    print(f"\nGames exact             {total('exact')} of {len(scores)}")
    print(f"Final position right    {total('final_position_right')} of {len(scores)}")
    print(f"Plies right             {total('right')} of {total('plies')}")
    print(f"Right plies doubted     {total('right_but_doubted')}")
    print(f"Wrong plies not doubted {total('wrong_and_silent')} of {total('wrong')}")
    print(f"Wrong games not doubted {total('is_silently_wrong')}")


def main(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path)
    parser.add_argument("--thin", action="store_true", help="remove every third still")
    parser.add_argument("--only", nargs="+", help="the names of the games to follow")
    add_vision_options(parser)
    parser.add_argument("--jobs", type=int, default=1, help="how many processes to use")
    options = parser.parse_args()

    folders = game_folders(options.folder, options.only)
    if not folders:
        sys.exit(f"{options.folder}: no such games in it")

    scores = []
    with ProcessPoolExecutor(options.jobs) as pool:
        for score in pool.map(partial(follow, thin=options.thin, vision=vision_from_options(options)), folders):
            print_score(score)
            scores.append(score)
    print_totals(scores)
