from dataclasses import replace
from itertools import islice
from unittest.mock import patch

import chess
import cv2
import numpy as np
import pytest
from boardcast.game.reading import ORIENTATIONS, Reading, cells_of
from boardcast.models.vision.finding.locator import Locator
from boardcast.models.vision.reading.onnx_reader import OnnxReader
from boardcast.services.pipeline import careful_schedule
from boardcast.services.pipeline.board_pipeline import BoardPipeline
from boardcast.services.pipeline.careful_schedule import MAX_CREDIT, SECONDS_PER_CREDIT, CarefulSchedule

from tests.support.labelled_games import LabelledGame
from tests.support.phones import write_stills

ENDING = "6k1/5ppp/8/8/3B4/8/5PPP/6K1"
LATE_START = 33


def probabilities(placement):
    return np.eye(13)[cells_of(chess.BaseBoard(placement))] * 0.987 + 0.001


def reading(time, placement=ENDING, **changes):
    return replace(Reading(time, probabilities(placement), np.zeros(64)), **changes)


@pytest.fixture
def passes(monkeypatch):
    """Gets an entry for each careful reading, which it makes free of cost."""
    made = []
    monkeypatch.setattr(careful_schedule, "read_rotations", lambda _, view, upright: made.append(view) or upright)
    return made


def refine(readings):
    schedule = CarefulSchedule()
    return [schedule.refine(one, None, None) for one in readings]


def test_the_other_sides_outvote_an_unsure_first_reading(tmp_path):
    (still,) = write_stills(tmp_path / "stills", 3).iterdir()
    found = Locator(OnnxReader()).find(cv2.imread(str(still)))
    unsure = reading(0, probabilities=probabilities(ENDING) * 0.2 + 0.8 / 13)
    refined = CarefulSchedule().refine(unsure, found.view, OnnxReader())
    assert refined.careful
    assert (refined.probabilities.argmax(1) == found.squares.probabilities.argmax(1)).sum() >= 58


def test_a_late_start_is_read_carefully_until_the_game_is_followed(shared_data):
    game = LabelledGame(shared_data / "games" / "bgu_game4")
    stills = islice(game.frames(), LATE_START, LATE_START + 11)
    pipeline = BoardPipeline()
    tracker = pipeline.analyzer._tracker
    with patch.object(tracker, "see", wraps=tracker.see) as see:
        for still in stills:
            pipeline.see(still)

    careful = [call.args[0].careful for call in see.call_args_list]
    assert careful[0] and not careful[-1]
    board = chess.Board()
    for uci in game.moves[: LATE_START + 10]:
        board.push_uci(uci)
    assert tracker.record.board().board_fen() == board.board_fen()


def test_a_video_has_a_bounded_cost(passes):
    refined = refine(reading(step / 5) for step in range(505))
    assert len(passes) == sum(one.careful for one in refined) == MAX_CREDIT + 100 / SECONDS_PER_CREDIT


def test_every_still_may_be_read(passes):
    assert all(one.careful for one in refine(reading(0, timed=False) for _ in range(2 * MAX_CREDIT)))


@pytest.mark.parametrize(
    "needless",
    [
        reading(0, placement="8/8/8/8/8/8/8/8"),
        reading(0, probabilities=probabilities(chess.STARTING_BOARD_FEN)[ORIENTATIONS[1]]),
        reading(0, hidden=np.arange(64) < 12),
    ],
    ids=["empty", "set up", "covered"],
)
def test_no_time_is_spent_where_there_is_nothing_to_learn(passes, needless):
    assert refine([needless])[0] is needless
    assert not passes


def test_squares_outside_the_picture_do_not_count_as_covered(passes):
    outside = np.arange(64) < 12
    assert refine([reading(0, hidden=outside, off_picture=outside)])[0].careful
