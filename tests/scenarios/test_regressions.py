"""Games of the `simulated` and `spoiled` benchmarks that were once recorded wrongly."""

import random

import pytest
from boardcast.models.vision.config import DEFAULT_VISION

from benchmarks.accuracy.simulated import GAME_LENGTHS, track_game
from benchmarks.spoiled.cases import SpoiledCase
from benchmarks.spoiled.verdict import judge
from benchmarks.support.scoring import GAMES_PER_SEED, draw_game, load_games

GAMES = {
    "a piece is seen on its way": (20, 15),
    "an arm is read as empty squares": (20, 246),
    "analysis begins by undoing a capture": (20, 215),
    "the last move brings a piece where the analysis wants its twin": (20, 292),
    "the pieces are set up, and most are misread": (20, 204),
    "in a dim room, analysis begins by undoing the last move": (21, 283),
    "a gap is read with a pawn where it used to be": (20, 270),
}


@pytest.fixture(scope="module")
def real_games(shared_data):
    return load_games(shared_data / "human" / "test.tsv.xz", GAME_LENGTHS)


def track(real_games, seed, number):
    seed = seed * GAMES_PER_SEED + number
    return track_game(number, seed, draw_game(real_games, random.Random(f"moves {seed}")))


@pytest.mark.parametrize(("seed", "number"), GAMES.values(), ids=GAMES)
def test_the_game_is_exact(real_games, seed, number):
    assert track(real_games, seed, number).error is None


def test_moves_that_are_rewritten_when_a_head_leaves_are_doubted(real_games):
    assert track(real_games, 21, 316).warned


def test_a_grid_that_was_fitted_to_half_of_a_smeared_board_is_replaced(shared_data):
    given = SpoiledCase.parse("butler_game4:smeared:32:7").run(shared_data, DEFAULT_VISION)
    assert judge(given.truth, given.records()).error is None


def test_a_repetition_that_was_taken_for_analysis_does_not_lose_the_rest_of_the_game(real_games):
    score = track(real_games, 21, 24)
    assert score.warned
    assert len(score.moves) >= 110  # The game has 118.
