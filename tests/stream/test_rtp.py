import struct

import pytest
from boardcast.stream.rtp import START_CODE, Assembler, Unusual
from hypothesis import given, settings
from hypothesis import strategies as st

HEADERS = {
    "h264": {"key": b"\x65", "delta": b"\x41", "set": b"\x68"},
    "hevc": {"key": b"\x26\x01", "delta": b"\x02\x01", "set": b"\x44\x01"},
}
codecs = st.sampled_from(list(HEADERS))
films = st.lists(st.lists(st.binary(min_size=1, max_size=60), min_size=1, max_size=3), min_size=2, max_size=8)
quick = settings(max_examples=40, derandomize=True, deadline=None)


def pictures_of(codec, film):
    """Every third is a key frame. Each is a parameter set and its slices."""
    names = HEADERS[codec]
    return [
        [names["set"] + b"p", *(names["delta" if index % 3 else "key"] + body for body in slices)]
        for index, slices in enumerate(film)
    ]


def payloads(codec, unit, most=20):
    size = len(HEADERS[codec]["key"])
    if len(unit) < 8:
        return [(b"\x18" if size == 1 else b"\x60\x01") + len(unit).to_bytes(2) + unit]
    if len(unit) <= most + size:
        return [unit]
    head, kind = (bytes([unit[0] & 0xE0 | 28]), unit[0] & 31) if size == 1 else (b"\x62\x01", unit[0] >> 1)
    starts = range(size, len(unit), most)
    return [head + bytes([kind | (at == size) << 7 | (at == starts[-1]) << 6]) + unit[at : at + most] for at in starts]


def packets(codec, pictures, marks=True, dressed=False):
    made = []
    for time, units in enumerate(pictures):
        parts = [part for unit in units for part in payloads(codec, unit)]
        for index, part in enumerate(parts, 1):
            mark, number = marks and index == len(parts), (65530 + len(made)) % 65536
            header = struct.pack("!BBHII", 0xB1 if dressed else 0x80, mark << 7 | 96, number, time, 7)
            made.append(header + (b"csrc\xbe\xde\x00\x01more" + part + b"\x00\x00\x03" if dressed else part))
    return made


def assembled(codec, sent):
    assembler = Assembler(codec, 96)
    return [coded for packet in sent for coded in assembler.add(packet)]


def joined(pictures):
    return [b"".join(START_CODE + unit for unit in units) for units in pictures]


@quick
@given(codecs, films, st.booleans(), st.booleans())
def test_a_picture_comes_with_its_marked_packet_or_else_with_the_next_picture(codec, film, marks, dressed):
    pictures = pictures_of(codec, film)
    got = assembled(codec, packets(codec, pictures, marks, dressed))
    assert [coded.data for coded in got] == joined(pictures if marks else pictures[:-1])
    assert [coded.key for coded in got] == [index % 3 == 0 for index in range(len(got))]


@quick
@given(codecs, films, st.integers(1, 10**6))
def test_after_a_lost_packet_nothing_comes_until_a_whole_key_frame(codec, film, choice):
    pictures = pictures_of(codec, film)
    sent = packets(codec, pictures)
    lost = sent.pop(at := 1 + choice % (len(sent) - 2))
    first, last = (int.from_bytes(packet[4:8]) for packet in (lost, sent[at]))
    expected = pictures[:first] + pictures[last // 3 * 3 + 3 :]
    assert [coded.data for coded in assembled(codec, sent)] == joined(expected)


def test_a_camera_that_marks_every_slice_is_left_to_ffmpeg():
    sent = packets("h264", pictures_of("h264", [[b"a", b"b"]]))
    with pytest.raises(Unusual):
        assembled("h264", [packet[:1] + b"\xe0" + packet[2:] for packet in sent])


@quick
@given(codecs, st.lists(st.binary(max_size=30), max_size=6), st.integers(0, 255))
def test_damaged_packets_give_pictures_or_a_refusal(codec, bodies, flags):
    sent = [struct.pack("!BBHII", flags, 0xE0, number, number, 7) + body for number, body in enumerate(bodies)]
    try:
        assert all(coded.data.startswith(START_CODE) for coded in assembled(codec, sent))
    except Unusual as refusal:
        assert "packet" in str(refusal)
