"""Which readings reach the tracker when the picture shows another board."""

from dataclasses import replace

import chess
import numpy as np
from boardcast.game.reading import CLASSES, ORIENTATIONS, Reading, cells_of
from boardcast.models.vision.geometry.checkerboard import PARITY
from boardcast.services.pipeline.cutaways import MAX_CUTAWAY_SECONDS, CutawayFilter

OURS = "e4 e5 Nf3 Nc6 Bb5 a6"
THEIRS = "d4 d5 c4 e6 Nc3 Nf6 Bg5 Be7"
BROWN = (0.2, 0.3, 0.5)
GREEN = (0.3, 0.5, 0.2)


def reading(time, viewpoint, moves, dark=BROWN, *, turns=0, exposure=1.0, from_diagram=False):
    board = chess.Board()
    for san in moves.split():
        board.push_san(san)
    probabilities = np.eye(len(CLASSES))[cells_of(board)[ORIENTATIONS[turns]]]
    patches = np.tile(np.where(PARITY.reshape(64, 1) > 0, 0.8, dark), 16) * exposure
    return Reading(time, probabilities, np.zeros(64), patches=patches, viewpoint=viewpoint, from_diagram=from_diagram)


def passed_times(*readings):
    """For each reading, the times of those that it lets through."""
    cutaways = CutawayFilter()
    return [[passed.time for passed in cutaways.add(each)] for each in readings]


def test_another_board_of_the_same_make_is_dropped_though_play_goes_on_meanwhile():
    back = reading(60, 3, f"{OURS} Ba4 Nf6 O-O Be7")
    assert passed_times(reading(0, 1, OURS), reading(1, 2, THEIRS), reading(59, 2, THEIRS), back) == [[0], [], [], [60]]


def test_a_board_of_another_make_is_held_however_like_its_position_is():
    assert passed_times(reading(0, 1, OURS), reading(1, 2, "e4 e5 Nf3 Nc6 Bc4 Bc5", GREEN)) == [[0], []]


def test_a_board_that_stays_is_passed_on_whole_and_followed():
    end = 1 + MAX_CUTAWAY_SECONDS
    theirs = [reading(time, 2, THEIRS) for time in (1, 50, end, end + 1)]
    assert passed_times(reading(0, 1, OURS), *theirs) == [[0], [], [], [1, 50, end], [end + 1]]


def test_the_same_board_is_not_held_from_another_angle_or_after_an_outage_or_for_a_new_game():
    turned = reading(1, 2, f"{OURS} Ba4 Nf6", turns=1, exposure=0.6)
    later = reading(200, 3, f"{OURS} Ba4 Nf6 O-O Be7 Re1 b5 Bb3 d6 c3 O-O")
    assert passed_times(reading(0, 1, OURS), turned, later, reading(201, 4, "", GREEN)) == [[0], [1], [200], [201]]


def test_a_board_that_looked_like_another_behind_a_passer_by_is_followed_once_it_is_clear():
    obscured = replace(reading(1, 2, OURS + " Ba4 Nf6", GREEN), hidden=np.arange(64) % 8 < 3)
    clear = reading(9, 2, f"{OURS} Ba4 Nf6 O-O")
    assert passed_times(reading(0, 1, OURS), obscured, clear) == [[0], [], [1, 9]]


def test_a_diagram_is_passed_on_only_if_no_real_board_follows_soon():
    drawn = [reading(time, 1, THEIRS, from_diagram=True) for time in (0, 20)]
    assert passed_times(drawn[0], reading(5, 2, OURS)) == [[], [5]]
    assert passed_times(*drawn) == [[], [0, 20]]
