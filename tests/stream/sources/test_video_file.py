import time
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from boardcast.game.errors import BoardcastError
from boardcast.stream.sources import video_file
from boardcast.stream.sources.factory import open_source

from tests.support.games import truncate_file, write_video

CONTAINERS = {
    "faststart.mp4": {"options": {"movflags": "faststart"}},
    "clip.mkv": {},
    "clip.avi": {"codec": "mpeg4"},
    "clip.flv": {},
    "clip.ts": {},
}


def times_of(path):
    return [frame.time for frame in open_source(path)]


def read_until_error(path):
    times = []
    with pytest.raises(BoardcastError) as error:
        times.extend(frame.time for frame in open_source(path))
    return times, str(error.value)


@pytest.mark.parametrize(("rate", "count"), [(1, 4), (25, 100), ("30000/1001", 120), (60, 240), (120, 240)])
def test_at_most_sixty_frames_a_second_with_their_own_times(tmp_path, rate, count):
    times = times_of(write_video(tmp_path / "clip.mp4", rate=Fraction(rate)))
    assert times == pytest.approx(np.arange(count) * 4 / count, abs=0.04)


@pytest.mark.parametrize(
    ("rotation", "shape", "patch"),
    [(0, (64, 96), (4, 4)), (90, (96, 64), (-4, 4)), (-90, (96, 64), (4, -4)), (180, (64, 96), (-4, -4))],
)
def test_a_phone_held_any_way_up_gives_upright_frames(tmp_path, rotation, shape, patch):
    frame = next(iter(open_source(write_video(tmp_path / "clip.MOV", seconds=0.2, rotation=rotation))))
    assert frame.image.shape[:2] == shape
    assert frame.image[patch].min() > 200


@pytest.mark.parametrize("name", [*CONTAINERS, "clip.mp4", "clip.h264", "12:30 é.mp4"])
def test_a_whole_file_is_read_to_its_end(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    times = times_of(write_video(name, **CONTAINERS.get(name, {})))
    assert (len(times), times[0], times[-1]) == (100, pytest.approx(0, abs=0.05), pytest.approx(3.96, abs=0.05))


@pytest.mark.parametrize("name", ["clip.mp4", "clip.mkv"])
def test_sound_that_outlasts_the_picture_is_no_truncation(tmp_path, name):
    assert len(times_of(write_video(tmp_path / name, seconds=2, audio_seconds=6))) in (50, 51)


@pytest.mark.parametrize("name", CONTAINERS)
@pytest.mark.parametrize("share", [0.45, 0.6, 0.77])
def test_a_truncated_file_gives_its_frames_and_then_says_so(tmp_path, name, share):
    times, message = read_until_error(truncate_file(write_video(tmp_path / name, **CONTAINERS[name]), share))
    assert 0.1 < times[-1] < 3.5
    assert f"{name}: the video is truncated" in message


def test_damage_in_the_middle_is_passed_over_and_reported(tmp_path):
    path = write_video(tmp_path / "clip.mp4")
    content = bytearray(path.read_bytes())
    start = len(content) // 2
    end = len(content) * 11 // 20
    content[start:end] = bytes(end - start)
    path.write_bytes(content)
    times, message = read_until_error(path)
    assert times[-1] > 3.8
    assert "damaged at 0:0" in message


def test_time_goes_on_where_two_files_were_joined(tmp_path):
    path = tmp_path / "both.ts"
    path.write_bytes(write_video(tmp_path / "one.ts").read_bytes() * 2)
    times = times_of(path)
    assert all(earlier < later for earlier, later in pairwise(times))
    assert times[-1] == pytest.approx(7.9, abs=0.2)


@pytest.mark.parametrize("name", [*CONTAINERS, "clip.h264"])
def test_a_file_can_be_resumed_where_it_was_left(tmp_path, monkeypatch, name):
    monkeypatch.setattr(video_file, "SEEK_MARGIN", 1)
    source = open_source(write_video(tmp_path / name, **CONTAINERS.get(name, {})))
    rest = list(source)[23:]
    resumed = list(source.frames(rest[0].time))
    assert [frame.time for frame in resumed] == pytest.approx([frame.time for frame in rest])
    assert np.array_equal(resumed[0].image, rest[0].image)


def test_played_as_a_camera_no_frame_comes_early_and_none_is_dropped(tmp_path):
    source = open_source(write_video(tmp_path / "clip.mp4", seconds=0.6))
    start = time.monotonic()
    lateness = [time.monotonic() - start - frame.time for frame in source.play()]
    assert len(lateness) == 15
    assert min(lateness) >= 0


def test_stopping_early_is_no_truncation(tmp_path):
    source = open_source(write_video(tmp_path / "clip.mp4"))
    times = []
    for frame in source:
        times.append(frame.time)
        source.stop()
    assert times == [0]


def test_a_fingerprint_follows_the_content_not_the_name(tmp_path):
    original = write_video(tmp_path / "original.mp4", 1)
    copy = tmp_path / "copy.mp4"
    copy.write_bytes(original.read_bytes())  # Encoding the same pictures again need not give the same bytes.
    longer = write_video(tmp_path / "longer.mp4", 2)
    assert open_source(original).fingerprint() == open_source(copy).fingerprint() != open_source(longer).fingerprint()
