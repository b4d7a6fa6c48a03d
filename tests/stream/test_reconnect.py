import itertools
import random
import socket
import threading
import time
import traceback

import av.logging
import numpy as np
import pytest
from boardcast.game.errors import BoardcastError
from boardcast.stream import latest_frame, reconnect
from boardcast.stream.connection import CameraPicture
from boardcast.stream.reconnect import ReconnectingSource
from boardcast.stream.sources import protocols
from boardcast.stream.sources.factory import open_source

from tests.support.games import write_video
from tests.support.live import require
from tests.support.processes import RTSP_PASSWORD, RtspPublisher, free_port, mediamtx, wait_for


@pytest.fixture(scope="module")
def address():
    require("mediamtx")
    with mediamtx() as address:
        yield address


@pytest.fixture
def clip(tmp_path):
    return write_video(tmp_path / "clip.mp4", seconds=1)


def error_message(source):
    with pytest.raises(BoardcastError) as error:
        next(iter(open_source(source)))
    assert "w0rd" not in "".join(traceback.format_exception(error.value))
    return str(error.value)


def test_a_slow_consumer_gets_the_newest_frame():
    fetched = []

    def connection(_):
        for number in itertools.count():
            time.sleep(0.01)
            yield CameraPicture(lambda number=number: fetched.append(number) or np.full(1, number))

    source = ReconnectingSource("counter", connection)
    frames = iter(source)
    next(frames)
    wait_for(lambda: len(fetched) >= 6, "more frames")
    assert next(frames).image[0] >= fetched[4]
    source.stop()
    assert list(frames) == []


@pytest.mark.parametrize(("rate", "jitter"), [(10, 0.035), (25, 0.0), (60, 0.005)])
def test_ten_pictures_a_second_are_taken_however_they_fall(monkeypatch, rate, jitter):
    source = latest_frame.LiveSource("paced")
    taken = []
    rng = random.Random(0)
    for number in range(20 * rate):
        now = 1 + number / rate + rng.uniform(-jitter, jitter)
        monkeypatch.setattr(latest_frame, "capture_time", lambda now=now: now)
        source.offer(lambda: taken.append(1) or np.zeros(1))
    assert 200 <= len(taken) <= 201


def test_a_camera_is_retried_whatever_goes_wrong_and_its_loss_is_logged_once(monkeypatch, caplog):
    monkeypatch.setattr(reconnect, "RETRY_DELAYS", (0.001,))
    attempts = itertools.count()

    def connection(_):
        attempt = next(attempts)
        if attempt in (0, 30):
            yield CameraPicture(lambda: np.full(1, attempt))
        while attempt == 30 and not source.stopped:
            time.sleep(0.01)
        raise BoardcastError("unplugged") if attempt % 2 == 0 else OSError("a driver's fault")

    source = ReconnectingSource("flaky", connection)
    assert any(frame.image[0] == 30 for frame in source)
    source.stop()
    assert caplog.messages == ["lost camera flaky: unplugged; trying again until it is back", "camera flaky is back"]


def test_a_camera_whose_driver_hangs_is_shown_as_down_and_tried_again(monkeypatch):
    monkeypatch.setattr(reconnect, "RETRY_DELAYS", (0.001,))
    monkeypatch.setattr(latest_frame, "STALL_TIMEOUT", 0.05)
    attempts = itertools.count()
    released = threading.Event()

    def connection(_):
        attempt = next(attempts)
        while True:
            yield CameraPicture(lambda: np.full(1, attempt))
            released.wait(0.01 if attempt else None)

    source = ReconnectingSource("stuck", connection)
    source.connect_and_wait()
    assert wait_for(lambda: source.trouble, "the silence to be noticed") == "it has stopped sending pictures"
    monkeypatch.setattr(reconnect, "HANG_TIMEOUT", 0.5)
    frames = iter(source)
    assert any(frame.image[0] for frame in frames)
    released.set()
    assert all(frame.image[0] for frame in itertools.islice(frames, 3))
    source.stop()


def test_a_real_stream_is_followed_through_an_outage(address, clip, caplog):
    source = open_source(address)
    frames = iter(source)
    with RtspPublisher(clip, address):
        before = next(frames)
    wait_for(lambda: source.outage, "the loss to be noticed")
    lost = time.time()
    with RtspPublisher(clip, address):
        after = next(frame for frame in frames if frame.time > lost)
        assert source.outage is None
        source.stop()
    assert before.image.shape == after.image.shape == (64, 96, 3)
    assert "lost camera rtsp://***@127.0.0.1" in caplog.text
    assert "w0rd" not in caplog.text


def test_a_wrong_password_is_named_but_not_shown(address, caplog):
    av.logging.set_level(av.logging.DEBUG)
    caplog.set_level(1, "libav")
    assert "/board: the user name or password was refused" in error_message(
        address.replace(RTSP_PASSWORD, "wrong-w0rd")
    )
    assert "w0rd" not in caplog.text


def test_a_wrong_path_is_named(address):
    assert error_message(f"{address}2?password=w0rd").endswith("/board2?***: it has no stream at that path")


def test_a_closed_port_is_named():
    assert error_message(f"rtsp://me:{RTSP_PASSWORD}@127.0.0.1:{free_port()}/a").endswith("/a: connection refused")


def test_a_camera_that_accepts_but_never_answers_is_given_up(monkeypatch):
    monkeypatch.setattr(protocols, "NETWORK_TIMEOUT", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert error_message(f"rtsp://127.0.0.1:{silent.getsockname()[1]}/a").endswith("it does not answer")
