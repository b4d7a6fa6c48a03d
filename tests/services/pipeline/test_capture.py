"""Capturing a board's images, and what happens when the board moves."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from boardcast.game.tracking.tracker import Tracker
from boardcast.models.vision.finding.multi_board import BoardLayout
from boardcast.models.vision.reading.onnx_reader import OnnxReader
from boardcast.services.pipeline.board_pipeline import BoardPipeline
from boardcast.services.pipeline.capture import BoardCapture
from boardcast.stream.frame import Frame

from tests.support.phones import SIZE, demo_pictures
from tests.support.split_pipeline import split_pipeline_readings


def shifted(ply, right=0, down=0):
    matrix = np.float32([[1, 0, right], [0, 1, down]])
    return cv2.warpAffine(demo_pictures()[ply], matrix, SIZE, borderMode=cv2.BORDER_REPLICATE)


def filmed(*pictures, seconds=1.5):
    shown = [picture for picture in pictures for _ in range(round(seconds * 10))]
    return [Frame(picture, number / 10) for number, picture in enumerate(shown)]


@pytest.mark.parametrize(("right", "down"), [(5, 0), (11, 0), (60, -25)], ids=["nudged", "pushed", "knocked"])
def test_no_move_is_missed_when_the_board_moves_and_feedback_is_late(right, down):
    tracker = Tracker()
    moved = [shifted(ply, right, down) for ply in (2, 3)]
    for reading in split_pipeline_readings(filmed(shifted(0), shifted(1), *moved), late=0.6):
        tracker.see(reading)
    assert [(ply.san, ply.inferred) for ply in tracker.record.plies] == [("e4", False), ("e5", False), ("Nf3", False)]


def half_in_shadow(picture):
    light = np.clip(np.linspace(-1, 2, SIZE[0]), 0.15, 1)[:, None]
    return (picture * light).astype(np.uint8)


# A still board is sampled in every other frame. The first sample after a move is motion, and the next frame is read.
@pytest.mark.parametrize(("moved_at", "read_at"), [(1.4, 1.5), (1.5, 1.7), (1.6, 1.7), (1.7, 1.9)])
def test_a_board_that_stays_put_needs_no_network_and_a_move_is_captured_once_at_rest(monkeypatch, moved_at, read_at):
    board_capture = BoardCapture()
    assert board_capture.capture(Frame(shifted(0), 0.0)).checked
    monkeypatch.setattr(OnnxReader, "read", None)
    monkeypatch.setattr(BoardLayout, "find", None)

    frames = [Frame(shifted(int(number / 10 >= moved_at)), number / 10) for number in range(1, 30)]
    captured = [frame.time for frame in frames if board_capture.capture(frame)]
    assert captured == pytest.approx([0.5, read_at, read_at + 0.5])  # Each reading is checked once more.


def test_in_one_process_a_grid_that_seems_lost_gets_a_second_look_at_the_same_frame():
    pipeline = BoardPipeline()
    pipeline.read(Frame(shifted(0), 0.0))
    reader = OnnxReader()
    pipeline.analyzer.reader = SimpleNamespace(
        read=lambda view: reader.read(np.roll(view, 14, axis=1)), read_many=reader.read_many
    )

    image = pipeline.board_capture.capture(Frame(shifted(1), 1.0))
    assert pipeline.analyzer.read(image)[0] is None
    pipeline.analyze(image)
    assert pipeline.readings == 1


def test_a_shadow_over_half_the_board_sets_off_no_search(monkeypatch):
    pipeline = BoardPipeline()
    assert pipeline.read(Frame(shifted(0), 0.0))
    monkeypatch.setattr(BoardLayout, "find", None)
    assert pipeline.board_capture.capture(Frame(half_in_shadow(shifted(0)), 1.0)).checked


def test_a_board_in_doubt_is_looked_for_only_once_nothing_moves(monkeypatch):
    corner_tracker = BoardCapture().corner_tracker
    still = np.zeros(64, bool)
    assert corner_tracker.capture(shifted(0), 0.0, still)

    searches = []
    monkeypatch.setattr(BoardLayout, "find", lambda _, __, ___, time: searches.append(time))
    monkeypatch.setattr(type(corner_tracker), "_is_same_board", lambda *_: False)
    dimmed = half_in_shadow(shifted(0))
    assert corner_tracker.capture(dimmed, 1.0, ~still) is None
    assert corner_tracker.capture(dimmed, 1.5, still)
    assert searches == [1.5]


def test_feedback_on_a_grid_since_replaced_changes_nothing():
    pipeline = BoardPipeline()
    board_capture = pipeline.board_capture
    pipeline.read(Frame(shifted(0), 0.0))
    image = board_capture.capture(Frame(shifted(0), 1.0))
    _, feedback = pipeline.analyzer.read(image, OnnxReader().read(np.roll(image.view, 14, axis=1)))
    assert feedback.lost

    for time, checked in ((1.1, True), (2.0, False)):
        board_capture.apply_feedback(feedback)
        assert board_capture.capture(Frame(shifted(0), time)).checked == checked
