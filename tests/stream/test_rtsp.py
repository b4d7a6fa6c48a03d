"""The direct RTSP session against MediaMTX. test_camera.py has outages and refusals."""

import itertools
import threading
from contextlib import closing, contextmanager
from fractions import Fraction

import av
import numpy as np
import pytest
from boardcast.stream import feeds, rtsp
from boardcast.stream.address import escape_login
from boardcast.stream.rtp import START_CODE, Unusual

from benchmarks.rig import mediamtx
from tests.support.live import require

QUIET = {"tune": "zerolatency", "preset": "ultrafast", "x265-params": "log-level=none:pools=none:open-gop=0"}


@pytest.fixture(scope="module")
def server():
    require("mediamtx")
    with mediamtx(digest=True) as address:
        yield address


@pytest.fixture
def address(server, request):
    return f"{server}-{abs(hash(request.node.name))}"


@contextmanager
def camera(address, codec):
    """Gives a function that sends one more picture, whose left edge is as bright as asked. Every fifth is a key."""
    with av.open(escape_login(address), "w", format="rtsp", options={"rtsp_transport": "tcp"}) as output:
        stream = output.add_stream(codec, 10, {"g": "5", "sc_threshold": "0", **QUIET})
        stream.width, stream.height, stream.thread_count = 128, 96, 1
        output.start_encoding()
        counts, noise = itertools.count(), np.random.default_rng(0)

        def send(level):
            image = noise.integers(256, size=(96, 128, 3), dtype=np.uint8)
            image[:, :32] = level
            frame = av.VideoFrame.from_ndarray(image, "bgr24")
            frame.pts, frame.time_base = next(counts), Fraction(1, 10)
            output.mux(stream.encode(frame))

        yield send


def level_of(fetch):
    return round(fetch().to_ndarray(format="bgr24")[:, :16].mean() / 20) * 20


def join(feed, send):
    """Sends black until a picture has come. The next that is sent is a key frame."""
    (thread := threading.Thread(target=next, args=(feed,))).start()
    while thread.is_alive():
        for _ in range(5):
            send(0)
        thread.join(0.05)


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
def test_a_picture_comes_without_waiting_for_the_next_and_the_session_is_kept_alive(address, codec, monkeypatch):
    monkeypatch.setattr(rtsp, "KEEP_ALIVE", 0.0)
    monkeypatch.setattr(feeds, "_ffmpeg_feed", None)
    with camera(address, codec) as send, closing(feeds.rtsp_feed(address)) as feed:
        join(feed, send)
        for level in range(40, 200, 20):
            send(level)
            assert next(filter(None, map(level_of, feed))) == level


def test_a_feed_that_has_fallen_behind_goes_on_from_the_newest_key_frame(address):
    feed, prompt = feeds.rtsp_feed(address), feeds.rtsp_feed(address)
    with camera(address, "libx264") as send, closing(feed), closing(prompt):
        join(feed, send)
        join(prompt, send)
        for level in [100] * 10 + [200]:
            send(level)
            assert level in map(level_of, prompt)
        levels = list(itertools.takewhile(lambda level: level != 200, map(level_of, feed)))
    assert levels.count(100) < 10


def test_another_codec_is_left_to_ffmpeg(address):
    with camera(address, "mpeg4") as send, closing(feeds.rtsp_feed(address)) as feed:
        join(feed, send)
        for _ in range(3):
            send(120)
        assert next(filter(None, map(level_of, feed))) == 120


def test_the_video_track_is_found_among_others():
    sdp = (
        "v=0\r\na=control:*\r\nm=audio 0 RTP/AVP 97\r\na=rtpmap:97 PCMA/8000\r\na=control:sound\r\n"
        "m=video 0 RTP/AVP 35\r\na=rtpmap:35 h264/90000\r\na=fmtp:35 sprop-parameter-sets=Z00=,aO4; x=1\r\n"
        "a=control:rtsp://camera/a?track=1\r\nm=application 0 RTP/AVP 107\r\na=control:events\r\n"
    )
    assert rtsp.video_track(sdp) == ("h264", 35, START_CODE + b"gM" + START_CODE + b"h\xee", "rtsp://camera/a?track=1")
    with pytest.raises(Unusual):
        rtsp.video_track(sdp.replace("m=video", "m=text"))


def test_a_digest_is_that_of_the_standard_s_example(monkeypatch):
    """RFC 2617, section 3.5. Basic, which gives the password away, is passed over."""
    monkeypatch.setattr(rtsp.secrets, "token_hex", lambda _: "0a4f113b")
    asked = 'Digest realm="testrealm@host.com", qop="auth,auth-int", nonce="dcd98b7102dd2f0e8b11d0f600bfb0c093"'
    given = rtsp.authorization(['Basic realm="a"', asked], ("Mufasa", "Circle Of Life"), "GET", "/dir/index.html", 1)
    assert 'response="6629fae49393a05397450978507c4ef1"' in given
