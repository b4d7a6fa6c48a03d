"""Videos in which a block comes and goes at random, watched by one who looks only at the left half."""

import math
import random
import time
from fractions import Fraction
from itertools import pairwise

import av
import cv2
import numpy as np
import pytest
from boardcast.stream.key_frames import file_decoder, packet_sizes, selector
from boardcast.stream.sources import network
from boardcast.stream.sources.factory import open_source

from tests.support.processes import RtspPublisher, mediamtx

RATE = 10
OPEN_GROUPS = "scenecut=0:bframes=3:b-adapt=0:open-gop=1"
FORMATS = {
    "camera.mp4": ("libx264", {"bf": "0", "sc_threshold": "0"}),
    "open.mkv": ("libx264", {"x264-params": OPEN_GROUPS}),
    "phone.mov": ("libx265", {"x265-params": f"{OPEN_GROUPS}:log-level=none:pools=none", "preset": "ultrafast"}),
    "camcorder.ts": ("mpeg2video", {"bf": "2", "sc_threshold": "1000000000", "strict": "-1"}),
    "old.avi": ("mpeg4", {"sc_threshold": "1000000000"}),
    "web.webm": ("libvpx-vp9", {"deadline": "realtime"}),
    "intra.mkv": ("mjpeg", {"strict": "-1"}),
}


class LeftHalfWatcher:
    """At rest once it has been given the same picture twice."""

    def __init__(self):
        self.is_at_rest = False
        self._seen = None

    def sees_change(self, frame):
        return place_of(frame) != self._seen

    def take(self, frame):
        self.is_at_rest = not self.sees_change(frame)
        self._seen = place_of(frame)
        return frame


def place_of(frame):
    return int(frame.image[8:16, :48].reshape(8, 6, 8, 3).mean((0, 2, 3)).argmax())


def write(path, places, key_interval=RATE, rotation=0, draw=None):
    """Write a frame for each of the block's places."""
    codec, options = FORMATS.get(path.name, FORMATS["camera.mp4"])
    texture = cv2.resize(np.random.default_rng(0).integers(30, 120, (16, 24, 3), np.uint8), (96, 64))
    with av.open(str(path), "w") as output:
        stream = output.add_stream(codec, RATE, {"g": str(key_interval), **options})
        stream.width = 96
        stream.height = 64
        stream.pix_fmt = "yuv420p"
        if rotation:
            stream.set_display_rotation(rotation)
        for number, place in enumerate(places):
            image = texture.copy()
            image[8:16, 8 * place : 8 * place + 8] = 255
            if draw:
                draw(image, number)
            frame = av.VideoFrame.from_ndarray(image, format="bgr24")
            frame.pts = number
            frame.time_base = Fraction(1, RATE)
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    return path


def random_places(seed):
    """Bursts of one to three quick changes between long rests. No burst ends where it began."""
    rng = random.Random(seed)
    places = [0] * 40
    for _ in range(6):
        burst = rng.sample([place for place in range(6) if place != places[-1]], rng.randint(1, 3))
        for place in burst:
            places += [place] * rng.randint(2, 6)
        places += [burst[-1]] * rng.randint(60, 120)
    return [*places, (places[-1] + 1) % 6]


def watched(path, watchers=1):
    source = open_source(path)
    watcher = LeftHalfWatcher()
    source.watchers.add(watcher)
    for _ in range(watchers - 1):
        source.watchers.add(LeftHalfWatcher())
    frames = [watcher.take(frame) for frame in source]
    assert not source.discontinuities
    return frames


def changes(frames):
    return [(after.time, place_of(after)) for before, after in pairwise(frames) if place_of(before) != place_of(after)]


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize(("seed", "key_interval"), [(1, 5), (2, 10), (3, 20)])
def test_every_change_is_given_at_its_own_time_though_most_frames_are_not_decoded(tmp_path, name, seed, key_interval):
    path = write(tmp_path / name, random_places(seed), key_interval)
    every_frame = {frame.time: frame for frame in open_source(path)}
    frames = watched(path)

    assert changes(frames) == changes(every_frame.values())
    assert len(frames) < 0.6 * len(every_frame)
    assert all(0 < after.time - before.time <= selector.MAX_HOLD for before, after in pairwise(frames))
    assert all(np.array_equal(frame.image, every_frame[frame.time].image) for frame in frames)
    assert all(after.unchanged for before, after in pairwise(frames) if after.time - before.time > 0.15)


@pytest.mark.parametrize(
    ("name", "key_interval", "watchers"),
    [("far apart.mp4", 50, 1), ("no timestamps.h264", 10, 1), ("another board is busy.mp4", 10, 2)],
)
def test_every_frame_is_decoded_if_none_can_be_spared(tmp_path, name, key_interval, watchers):
    assert len(watched(write(tmp_path / name, [0] * 200, key_interval), watchers)) == 200


def test_key_frames_are_upright_too(tmp_path):
    frames = watched(write(tmp_path / "upside down.mov", [0] * 100, rotation=180))
    assert any(frame.unchanged for frame in frames)
    assert all(frame.image[-12, -4].min() > 200 for frame in frames)


def test_a_change_that_is_undone_between_key_frames_is_found_by_the_sizes_of_its_packets(tmp_path):
    places = [0] * 125 + [3] * 5 + [0] * 70
    frames = watched(write(tmp_path / "clip.mp4", places, key_interval=20))
    assert changes(frames) == [(12.5, 3), (13.0, 0)]
    assert len(frames) < 100


@pytest.mark.parametrize(("min_ratio", "linger"), [(packet_sizes.MIN_RATIO, 0.5), (math.inf, 4.0)])
def test_a_camera_rests_sooner_after_a_change_that_sizes_warned_of(tmp_path, monkeypatch, min_ratio, linger):
    monkeypatch.setattr(packet_sizes, "MIN_RATIO", min_ratio)
    monkeypatch.setattr(file_decoder, "FILE_POLICY", selector.LIVE_POLICY)
    frames = watched(write(tmp_path / "clip.mp4", [0] * 205 + [3] * 150, key_interval=20))
    assert changes(frames) == [(20.5, 3)]
    last_decoded = max(frame.time for frame in frames if not frame.unchanged and frame.time < 30)
    assert 20.5 + linger <= last_decoded <= 22.2 + linger


def test_constant_motion_beside_the_board_is_soon_ignored(tmp_path):
    rng = np.random.default_rng(0)

    def draw_spectator(image, _):
        image[:, 64:] = rng.integers(0, 255, (64, 32, 3))

    assert len(watched(write(tmp_path / "clip.mp4", [0] * 400, draw=draw_spectator))) < 80


def test_a_camera_s_held_pictures_reach_a_slow_board_in_order(tmp_path, monkeypatch):
    monkeypatch.setattr(network, "LIVE_POLICY", selector.SkipPolicy(min_interval=0.25, linger=0.1))
    monkeypatch.setattr(packet_sizes, "MIN_RATIO", math.inf)  # As at a constant bit rate.
    burst = [1, 1, 2, 2, 3, 3, 4]
    clip = write(tmp_path / "clip.mp4", [0] + (burst + [5] * len(burst)) * 10)
    watcher = LeftHalfWatcher()
    since_key_frame = []
    with mediamtx() as address, RtspPublisher(clip, address, first=0) as camera:
        source = open_source(address)
        source.watchers.add(watcher)
        # On a busy machine a burst may miss its group of pictures, so there are ten.
        ends = iter(range(len(burst), 21 * len(burst), len(burst)))
        for frame in source:
            watcher.take(frame)
            if frame.unchanged:
                since_key_frame = []
                camera.play(until=next(ends))
            since_key_frame.append(frame)
            if [place for _, place in changes(since_key_frame)] == [1, 2, 3, 4]:
                source.stop()
            time.sleep(0.03)  # Far longer than decoding takes.

    assert since_key_frame[0].unchanged
    assert all(before.time < after.time for before, after in pairwise(since_key_frame))
