import chess
import pytest
from boardcast.game.advice import Evaluation
from boardcast.game.review.judgement import chances_of_centipawns, judge


def evaluation(value, colour):
    """An evaluation that is `value` for `colour`: centipawns, or a mate such as "#-2"."""
    sign = 1 if colour == chess.WHITE else -1
    if isinstance(value, int):
        return Evaluation(score=chances_of_centipawns(sign * value), centipawns=sign * value, source="test")
    is_mating = "-" not in value
    return Evaluation(score=float(is_mating == colour), mate=sign * int(value[1:]), source="test")


def test_the_curve_is_lichess_s():
    assert [round(chances_of_centipawns(lead), 3) for lead in (-300, 0, 100, 1000)] == [0.249, 0.5, 0.591, 0.975]


@pytest.mark.parametrize("mover", chess.COLORS)
@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (0, -54, None),
        (0, -55, "inaccuracy"),
        (0, -110, "inaccuracy"),
        (0, -111, "mistake"),
        (0, -168, "mistake"),
        (0, -169, "blunder"),
        (0, 400, None),
        (900, 700, None),
        (-700, "#-3", "blunder"),
        (-701, "#-3", "mistake"),
        (-1000, "#-3", "inaccuracy"),
        ("#2", 700, "blunder"),
        ("#2", 701, "mistake"),
        ("#2", 1000, "inaccuracy"),
        ("#2", "#-1", "blunder"),
        ("#2", "#5", None),
        ("#1", "#0", None),
        ("#-5", "#-1", None),
        ("#-5", -900, None),
        (300, "#4", None),
    ],
)
def test_a_move_is_judged_as_on_lichess(before, after, expected, mover):
    assert judge(evaluation(before, mover), evaluation(after, mover), mover) == expected
