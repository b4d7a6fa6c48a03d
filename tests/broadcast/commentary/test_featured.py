"""The choice of board for overlays on `auto`."""

import itertools
import random

from boardcast.broadcast.commentary.featured import (
    CUT_NOTICE,
    LEAST_STAY,
    MARGIN_DECAY,
    RESULT_STAY,
    FeaturedBoardChooser,
    interest,
)
from boardcast.broadcast.schemas.messages import BoardState, CameraState
from boardcast.game.advice import Advice, Evaluation, LikelyMove, Suggestion
from boardcast.game.clock.estimate import Clocks
from boardcast.game.record import Record

from tests.support.games import plies_of

QUIET = tuple(plies_of("d4 d5 Nf3 Nf6 e3 e6"))
SHARP = tuple(plies_of("e4 d5 exd5 Qxd5 Qe2 Qxa2"))


def state(board, plies=QUIET, *, since=0.0, status="playing", camera="live", **more):
    record = Record(game=1, plies=plies, status=status)
    return BoardState(board=board, seq=1, record=record, since=since, camera=CameraState(state=camera), **more)


def advice(score=0.5, *, trap=False):
    rung = Suggestion(rating=600, moves=(LikelyMove(uci="a2a3", san="a3", probability=0.5, trap=trap),))
    evaluation = Evaluation(score=score, source="a test")
    return Advice(fen=QUIET[-1].fen, model="a test", scale="fide", ladder=(rung,), evaluation=evaluation)


def test_what_makes_a_board_interesting():
    plain = interest(state(5), now=0)
    short_of_time = Clocks(start=600, left=(300, 300, 300, 300, 300, 20), estimated=True)
    for better in (state(1), state(5, SHARP), state(5, advice=advice(trap=True)), state(5, clocks=short_of_time)):
        assert interest(better, now=0) > plain
    for worse in (state(5, since=-600), state(1, ()), state(1, camera="lost"), state(1, SHARP, status="finished")):
        assert interest(worse, now=0) < plain


def test_a_swing_of_the_evaluation_draws_the_stream_and_the_cut_is_announced_ahead():
    chooser = FeaturedBoardChooser()
    assert chooser.choose([state(1, advice=advice()), state(2, advice=advice())], 0).board == 1
    assert chooser.choose([state(1, advice=advice()), state(2)], 50).board == 1
    cut = chooser.choose([state(1, advice=advice()), state(2, advice=advice(0.9))], 51)
    assert (cut.previous, cut.board, cut.since) == (1, 2, 51 + CUT_NOTICE)


def test_a_result_stays_on_screen_for_a_while_and_then_a_game_that_is_on_takes_over():
    chooser = FeaturedBoardChooser()
    chooser.choose([state(1), state(2)], 0)
    chooser.choose([state(1), state(2)], 100)
    ended = [state(1, status="finished"), state(2)]
    assert chooser.choose(ended, 100 + RESULT_STAY - 1).board == 1
    assert chooser.choose(ended, 100 + RESULT_STAY).board == 2


def test_a_slightly_better_board_has_to_wait():
    chooser = FeaturedBoardChooser()
    chooser.choose([state(3)], 0)
    assert chooser.choose([state(2), state(3)], 2 * LEAST_STAY).board == 3
    assert chooser.choose([state(2), state(3)], MARGIN_DECAY).board == 2


def test_a_board_that_is_removed_is_left_at_once():
    chooser = FeaturedBoardChooser()
    assert chooser.choose([], 0).board is None
    assert chooser.choose([state(1), state(2)], 1).board == 1
    assert chooser.choose([state(2)], 2).model_dump() == {"board": 2, "previous": 2, "since": 2}


def test_it_never_flits_however_wild_the_games():
    chance, chooser, cuts = random.Random(1), FeaturedBoardChooser(), set()
    for now in range(0, 1200, 2):
        boards = [
            state(board, chance.choice([QUIET, SHARP]), since=now, advice=advice(chance.random() ** 9))
            for board in range(1, 5)
        ]
        cuts.add(chooser.choose(boards, now).since)
    assert len(cuts) > 5
    assert min(later - earlier for earlier, later in itertools.pairwise(sorted(cuts))) >= LEAST_STAY
