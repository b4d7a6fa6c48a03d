from datetime import date
from fractions import Fraction

import av
import numpy as np
import pytest
from boardcast.game.errors import BoardcastError
from boardcast.game.record import Record
from boardcast.services.offline.recording import without_times_across
from boardcast.stream.sources.factory import open_source

from tests.support.games import jpeg, plies_of


def video(path, width=32, start=0, **metadata):
    """Three seconds at 5 frames a second, told apart by its width."""
    with av.open(str(path), "w", options={"movflags": "use_metadata_tags"} if path.suffix == ".mov" else {}) as output:
        output.metadata.update(metadata)
        stream = output.add_stream("libx264", Fraction(5), {"preset": "ultrafast"})
        stream.width = width
        stream.height = 32
        for index in range(15):
            frame = av.VideoFrame.from_ndarray(np.zeros((32, width, 3), np.uint8), format="bgr24")
            frame.pts = 5 * start + index
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    return path


def widths_of(source):
    return list(dict.fromkeys(frame.size[0] for frame in source))


@pytest.mark.parametrize(
    "names",
    [
        ("GH010042.MP4", "GH020042.MP4", "GH010043.MP4"),
        ("GOPR0042.MP4", "GP010042.MP4", "GOPR0043.MP4"),
        ("part 1.mp4", "part 2.mp4", "Part 10.mp4"),
    ],
)
def test_chapters_are_put_in_order_from_a_list_or_a_folder(tmp_path, names):
    paths = [video(tmp_path / name, width) for name, width in zip(names, (32, 48, 64), strict=True)]
    (tmp_path / "cover.jpg").write_bytes(jpeg(0))
    (tmp_path / "._GH010042.MP4").write_text("left by macOS")
    assert widths_of(open_source([*paths[::-1], paths[0]])) == widths_of(open_source(tmp_path)) == [32, 48, 64]


def test_files_that_say_nothing_of_their_order_stay_as_given(tmp_path):
    source = open_source([video(tmp_path / "start.mp4", 32), video(tmp_path / "end.mp4", 48)])
    assert widths_of(source) == [32, 48]
    assert source.discontinuities == {3.0}


def test_chapters_have_one_time_line_that_can_be_resumed(tmp_path):
    source = open_source([video(tmp_path / "GX010007.MP4"), video(tmp_path / "GX020007.MP4")])
    times = [frame.time for frame in source]
    assert times == pytest.approx([index / 5 for index in range(30)])
    assert (source.duration, source.discontinuities) == (6, set())
    assert [frame.time for frame in source.frames(3.9)] == times[20:]


def test_creation_times_give_the_order_and_the_pause(tmp_path):
    video(tmp_path / "IMG_9999.mp4", 32, creation_time="2024-03-14T12:00:00Z")
    video(tmp_path / "IMG_0001.mp4", 48, creation_time="2024-03-14T12:01:00Z")
    source = open_source(tmp_path)
    assert widths_of(source) == [32, 48]
    assert (source.duration, source.discontinuities) == (63, {60})


@pytest.mark.parametrize(
    ("name", "metadata", "expected"),
    [
        ("a.mp4", {"creation_time": "2024-03-14T11:00:00Z"}, date(2024, 3, 14)),
        ("a.mov", {"com.apple.quicktime.creationdate": "2024-03-14T23:30:00-0800"}, date(2024, 3, 14)),
        ("VID-20240314-WA0007.mp4", {}, date(2024, 3, 14)),
        ("club 2024-03-14 19.30.mp4", {"creation_time": "2000-01-01T00:03:00Z"}, date(2024, 3, 14)),
        ("IMG_20249999.mp4", {}, None),
    ],
)
def test_a_video_is_dated_by_its_metadata_or_its_name_and_never_by_today(tmp_path, name, metadata, expected):
    assert open_source(video(tmp_path / name, **metadata)).date == expected


@pytest.mark.parametrize(("first", "second", "length"), [(500, 0, 6), (20, 0, 6), (0, 600, 603)])
def test_timestamps_that_restart_or_jump_are_a_discontinuity(tmp_path, first, second, length):
    parts = [video(tmp_path / f"{start}.ts", start=start).read_bytes() for start in (first, second)]
    (tmp_path / "spliced.ts").write_bytes(b"".join(parts))
    source = open_source(tmp_path / "spliced.ts")
    assert [frame.time for frame in source][-1] == pytest.approx(length, abs=0.5)
    assert list(source.discontinuities) == pytest.approx([length - 3], abs=0.5)


def test_plies_across_a_discontinuity_get_no_time():
    times = (4, 8, 16, 16, 20)
    plies = [
        ply.model_copy(update={"time": time}) for ply, time in zip(plies_of("e4 e5 Nf3 Nc6 d4"), times, strict=True)
    ]
    record = without_times_across(Record(game=1, plies=plies), {9.0})
    assert [ply.elapsed for ply in record.plies] == [4, 4, None, None, 4]


def test_what_cannot_be_joined_is_named(tmp_path):
    clip = video(tmp_path / "a.mp4")
    (tmp_path / "a.jpg").write_bytes(jpeg(0))
    for other, message in [
        (tmp_path / "b.mp4", r"b\.mp4: no such file"),
        (tmp_path, "only files can be joined"),
        ("rtsp://me:pw@127.0.0.1/a", r"\*\*\*@127.0.0.1/a: only files"),
        (tmp_path / "a.jpg", "either videos or photos"),
    ]:
        with pytest.raises(BoardcastError, match=message):
            open_source([clip, other])
