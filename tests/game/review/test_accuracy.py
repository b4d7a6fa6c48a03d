import chess
import pytest
from boardcast.game.advice import Evaluation
from boardcast.game.review.accuracy import game_accuracy, move_accuracy


def accuracies(centipawns):
    evaluations = [Evaluation(score=0.5, centipawns=value, source="test") for value in [15, *centipawns]]
    plies = range(len(centipawns))
    return game_accuracy(evaluations, plies[::2], chess.WHITE), game_accuracy(evaluations, plies[1::2], chess.BLACK)


def test_a_moves_accuracy_falls_with_the_chances_that_it_loses():
    assert [round(move_accuracy(lost)) for lost in (-5, 0, 5, 10, 20, 40, 100)] == [100, 100, 81, 65, 41, 16, 0]


@pytest.mark.parametrize(
    ("centipawns", "white", "black", "tolerance"),
    [
        ([15] * 20, 100, 100, 0.1),
        ([-900, -900], 10, 100, 5),
        ([-900, 0], 10, 10, 5),
        ([15] * 20 + [-900], 50, 100, 5),
        ([15] * 21 + [900], 100, 50, 5),
        ([-50, 15] * 50, 76, 76, 8),
        ([-435, 15] * 50, 20, 20, 8),
    ],
)
def test_a_games_accuracy_is_within_the_bounds_that_lichess_sets_for_its_own(centipawns, white, black, tolerance):
    assert accuracies(centipawns) == pytest.approx((white, black), abs=tolerance)


def test_a_lead_beyond_ten_pawns_costs_nothing_to_lose_and_no_move_gives_no_accuracy():
    assert accuracies([3000, 3000, 1000])[0] == pytest.approx(100)
    assert accuracies([15])[1] is None
