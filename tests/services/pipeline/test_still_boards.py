"""A still board lets its source leave frames undecoded, and the game comes out the same."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from boardcast.game.events import fold
from boardcast.models.synthetic.film.video import write_video
from boardcast.models.vision.config import DEFAULT_VISION
from boardcast.services.cameras import board_feed
from boardcast.services.cameras.board_feed import BoardFeed
from boardcast.services.offline.recording import Recording
from boardcast.services.pipeline.board_pipeline import BoardPipeline
from boardcast.services.pipeline.capture import BoardCapture
from boardcast.stream.frame import Frame
from boardcast.stream.latest_frame import LiveSource
from boardcast.stream.sources.factory import open_source

from tests.support.phones import demo_pictures

RATE = 5


def test_a_slow_game_is_recorded_alike_from_a_fraction_of_its_frames(tmp_path):
    # The first two moves come between the same two key frames, and the third after the last.
    plies = [0] * 61 + [1] * 4 + [2] * 75 + [3] * 3
    pictures = [(demo_pictures()[ply], number / RATE) for number, ply in enumerate(plies)]
    path = tmp_path / "game.mp4"
    write_video(path, pictures, RATE, {"preset": "ultrafast", "g": str(2 * RATE)})

    pipeline = BoardPipeline()
    events = [event for frame in open_source(path) for event in pipeline.see(frame).events]
    (expected,) = fold(events + pipeline.finish().events)
    recording = Recording(path)
    frames_decoded = len(list(recording))

    (record,) = recording.games
    assert [(ply.san, ply.inferred) for ply in record.plies] == [(ply.san, False) for ply in expected.plies]
    assert [ply.time for ply in record.plies] == pytest.approx([ply.time for ply in expected.plies], abs=0.25)
    assert len(record.plies) == 3
    assert not record.notices
    assert frames_decoded < len(plies) / 2


@pytest.fixture
def feed():
    """A board that has stood in its starting position for a second."""
    feed = BoardFeed(1, LiveSource("camera"), BoardCapture(DEFAULT_VISION))
    for number in range(10):
        feed.board_capture.capture(Frame(demo_pictures()[0], number / 10))
    assert feed.source.watchers.are_at_rest
    return feed


def test_only_a_change_on_the_board_counts(feed):
    frame = Frame(demo_pictures()[0], 3.0)
    with_spectator = frame.image.copy()
    with_spectator[:, :12] = 255
    dimmed = (frame.image * 0.8).astype(np.uint8)

    assert not feed.sees_change(replace(frame, pixels=with_spectator))
    assert not feed.sees_change(replace(frame, pixels=dimmed))
    assert feed.sees_change(replace(frame, pixels=demo_pictures()[1]))
    assert feed.sees_change(replace(frame, pixels=frame.image[::2, ::2]))


def test_an_unchanged_key_frame_is_read_no_more_often_than_a_still_board(feed):
    frames = [Frame(demo_pictures()[0], float(time), unchanged=True) for time in range(2, 13)]
    assert [frame.time for frame in frames if feed.board_capture.capture(frame)] == [3, 7, 11]


def test_every_frame_is_decoded_while_a_hand_moves(feed):
    feed.board_capture.capture(Frame(demo_pictures()[1], 1.1))
    assert not feed.source.watchers.are_at_rest


def test_every_frame_is_decoded_while_the_board_s_video_is_shown(feed):
    assert feed.video_crop()
    assert not feed.source.watchers.are_at_rest


def test_a_camera_s_board_is_searched_for_in_key_frames_alone():
    feed = BoardFeed(1, LiveSource("camera"), BoardCapture(DEFAULT_VISION))
    assert feed.source.watchers.are_at_rest
    assert not feed.sees_change(Frame(demo_pictures()[0], 0.0))


def test_a_board_that_has_fallen_behind_takes_key_frames_until_it_keeps_up(feed, monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(board_feed, "time", SimpleNamespace(monotonic=lambda: clock.now))
    feed.board_capture.capture(Frame(demo_pictures()[1], 1.1))
    frames = feed._newest_frames(feed.source)

    def take_frame():
        feed.source.newest = Frame(demo_pictures()[1], clock.now)
        feed.frame = next(frames)

    take_frame()
    assert not feed.is_at_rest
    clock.now += 3
    assert feed.is_at_rest
    take_frame()
    assert feed.is_at_rest
    clock.now += 0.1
    take_frame()
    assert not feed.is_at_rest


def test_a_board_that_is_stopped_no_longer_watches(feed):
    feed.stop()
    assert len(feed.source.watchers) == 0
