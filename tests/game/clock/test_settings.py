"""Estimates after an arbiter has set the clocks."""

import chess
from boardcast.game.clock.estimate import ClockEstimator, clock_setting, clocks_of, seconds_left
from boardcast.game.editing.apply import amend
from boardcast.game.editing.commands import PlayMoves, TakeBack
from boardcast.game.events import ClocksSet, apply
from boardcast.game.record import Record

CONTROL = "600+5"


def after(record, command, now):
    for event in amend(record, command, now):
        record = apply(record, event)
    return record


def played(record, move, now):
    return after(record, PlayMoves(index=len(record.plies), moves=move), now)


def with_clocks(record, white, black, thinking):
    setting = clock_setting(record, white, black, thinking, paused=False)
    return apply(record, ClocksSet(game=1, clock_settings=(setting,)))


def left(record, thinking):
    return seconds_left(record, clocks_of(record, CONTROL), thinking)


def test_only_the_time_since_the_setting_is_charged_even_after_a_takeback():
    estimator = ClockEstimator()
    record = played(played(Record(game=1), "e4", 1000), "e5", 1020)
    estimator.clocks(record, CONTROL)
    record = with_clocks(record, 100, 200, thinking=60)
    assert (left(record, 60), left(record, 70)) == ((100, 200), (90, 200))

    moved = played(record, "Nf3", 1090)
    assert (clocks_of(moved, CONTROL).left[-1], left(moved, 30)) == (95, (95, 170))
    assert estimator.clocks(moved, CONTROL) == clocks_of(moved, CONTROL)

    taken_back = after(record, TakeBack(index=1), 1080)
    assert left(taken_back, 90) == (100, 190)
    assert left(played(taken_back, "c5", 1090), 0) == (100, 195)


def test_a_game_that_was_joined_in_progress_gets_clocks_once_they_are_set():
    board = chess.Board("4k3/p7/8/8/8/8/P7/4K3 w - - 0 30")
    record = played(Record(game=1, start_fen=board.fen()), "a4", 1000)
    assert clocks_of(record, CONTROL) is None
    assert left(played(with_clocks(record, 50, 60, thinking=10), "a5", 1030), 0) == (50, 45)
