"""MJPEG and HLS cameras on loopback."""

import base64
import io
import itertools
import math
import os
import threading
import time
import traceback
from contextlib import closing, contextmanager, suppress
from fractions import Fraction
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import av
import cv2
import numpy as np
import pytest
from boardcast.game.errors import BoardcastError
from boardcast.stream.sources.factory import open_source
from boardcast.stream.sources.network import NetworkStream
from boardcast.stream.url import with_login
from boardcast.stream.watchers import Watchers

from tests.support.games import write_video
from tests.support.rtsp_camera import feed_of, frames_from

PASSWORD = "p@ss/w0rd=%41"
SEGMENT_FRAMES = 10
MJPEG_PARTS = {
    "IP Webcam": b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %(size)d\r\n\r\n%(jpeg)s\r\n",
    "ESP32-CAM": b"\r\n--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %(size)d\r\n\r\n%(jpeg)s",
    "boundary last": b"Content-Type: image/jpeg\r\nContent-Length: %(size)d\r\n\r\n%(jpeg)s\r\n--frame\r\n",
    "no length": b"--frame\r\nContent-Type: image/jpeg\r\n\r\n%(jpeg)s\r\n",
}


def picture(number):
    image = np.random.default_rng(number).integers(256, size=(96, 128, 3), dtype=np.uint8)
    image[:, :32] = 6 * (number % 40)
    return image


def number_of(image):
    return round(image[:, :16].mean() / 6)


def numbers_from(address, count):
    return [number_of(frame.to_ndarray(format="bgr24")) for frame in frames_from(address, count)]


@cache
def segment(index):
    """A second of video."""
    data = io.BytesIO()
    with av.open(data, "w", format="mpegts") as output:
        stream = output.add_stream("libx264", SEGMENT_FRAMES, {"tune": "zerolatency", "crf": "10"})
        stream.codec_context.width, stream.codec_context.height = 128, 96
        for number in range(index * SEGMENT_FRAMES, (index + 1) * SEGMENT_FRAMES):
            frame = av.VideoFrame.from_ndarray(picture(number), "bgr24")
            frame.pts, frame.time_base = number, Fraction(1, SEGMENT_FRAMES)
            output.mux(stream.encode(frame))
    return data.getvalue()


def playlist(names, ended=False):
    lines = ["#EXTM3U", "#EXT-X-TARGETDURATION:1", *(f"#EXTINF:1.0,\n{name}" for name in names)]
    return "\n".join([*lines, "#EXT-X-ENDLIST" if ended else "", ""]).encode()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        login = self.headers["Authorization"]
        if (
            self.server.password
            and login != "Basic " + base64.b64encode(f"me:{self.server.password}".encode()).decode()
        ):
            self.server.wrong_logins += login is not None
            self.send(401, b"", {"WWW-Authenticate": 'Basic realm="camera"'})
        elif self.path.endswith(".ts"):
            self.send(200, segment(int(self.path[1:-3])))
        else:
            with suppress(OSError):
                self.server.answer(self)

    def send(self, status, body, headers=()):
        self.send_response(status)
        for name, value in dict(headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def http_camera(answer, password="", tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.answer, server.password, server.wrong_logins = answer, password, 0
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def mjpeg(style="IP Webcam"):
    def answer(request):
        request.send(200, b"", {"Content-Type": "multipart/x-mixed-replace;boundary=frame"})
        for number in itertools.count():
            jpeg = cv2.imencode(".jpg", picture(number))[1].tobytes()
            request.wfile.write(MJPEG_PARTS[style] % {b"size": len(jpeg), b"jpeg": jpeg})
            time.sleep(0.02)

    return answer


def live_hls():
    """One more segment is listed each second, from the first request on."""
    first_request_time = cache(time.monotonic)

    def answer(request):
        started_at = first_request_time()
        segments = 1 + math.floor(time.monotonic() - started_at)
        request.send(200, playlist(f"{index}.ts" for index in range(segments)))

    return answer


@pytest.fixture(params=["http", "https"])
def tls(request, self_signed):
    return self_signed if request.param == "https" else None


def error_message(address):
    with pytest.raises(BoardcastError) as error:
        frames_from(address, 1)
    assert "w0rd" not in "".join(traceback.format_exception(error.value))
    return str(error.value)


@pytest.mark.parametrize("style", MJPEG_PARTS)
def test_mjpeg_is_read(style):
    with http_camera(mjpeg(style)) as camera:
        assert len(set(numbers_from(f"{camera.url}/video", 5))) == 5


@pytest.mark.parametrize(("answer", "path"), [(mjpeg, "video"), (live_hls, "live.m3u8")])
def test_a_login_and_a_self_signed_certificate_are_taken(answer, path, tls):
    with http_camera(answer(), PASSWORD, tls) as camera:
        assert len(set(numbers_from(with_login(f"{camera.url}/{path}", "me", PASSWORD), 3))) == 3


@pytest.mark.parametrize(("answer", "path"), [(mjpeg, "video"), (live_hls, "live.m3u8")])
def test_the_environment_s_proxy_is_not_used(answer, path, monkeypatch):
    with http_camera(lambda request: request.send(500, b"")) as proxy, http_camera(answer()) as camera:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        address = f"{camera.url}/{path}"
        proxy.password = "never given"
        assert frames_from(address, 1)


@pytest.mark.parametrize("path", ["video", "live.m3u8"])
def test_a_wrong_password_is_sent_once(path, tls):
    with http_camera(mjpeg(), "right", tls) as camera:
        assert "password was refused" in error_message(with_login(f"{camera.url}/{path}", "me", PASSWORD))
    assert camera.wrong_logins == 1


def test_hls_pictures_are_spread_over_their_segment_so_that_they_are_all_looked_at():
    with http_camera(live_hls()) as camera:
        source = open_source(f"{camera.url}/live.m3u8")
        seen = []
        offer = source.offer
        source.offer = lambda fetch, *_, **__: (offer(fetch), seen.append(number_of(source.newest.image)))
        for _ in source:
            if len(seen) >= 25:
                source.stop()
    assert len(set(seen[:25])) >= 22


def test_a_segment_is_not_played_again_after_a_reconnection():
    listed = ["0.ts"]
    with http_camera(lambda request: request.send(200, playlist(listed))) as camera:
        stream = NetworkStream(f"{camera.url}/live.m3u8", "http")

        def connect():
            with closing(stream.connection(Watchers())) as pictures:
                numbers = [number_of(next(pictures).fetch().to_ndarray(format="bgr24")) for _ in range(3)]
                listed.append(f"{len(listed)}.ts")
            return numbers

        assert connect() == [0, 1, 2]
        listed[:] = ["0.ts"]
        threading.Timer(1.0, listed.append, ["1.ts"]).start()
        assert connect() == [10, 11, 12]


def test_hls_ends_when_its_server_goes_away(tls):
    with http_camera(live_hls(), tls=tls) as camera:
        pictures = feed_of(f"{camera.url}/live.m3u8")
        next(pictures)
    with pytest.raises(BoardcastError):
        list(pictures)


@pytest.mark.parametrize("name", ["game.mp4", "game.mpegts", "shot.jpg", "index.html", "recording.m3u8"])
def test_what_is_not_live_video_is_refused(name, tmp_path):
    bodies = {
        "game.mp4": write_video(tmp_path / "game.mp4", seconds=1).read_bytes(),
        "game.mpegts": segment(0),
        "shot.jpg": cv2.imencode(".jpg", picture(0))[1].tobytes(),
        "index.html": b"<html>The camera is busy</html>",
        "recording.m3u8": playlist(["0.ts"], ended=True),
    }
    body = bodies[name]
    with http_camera(lambda request: request.send(200, body, {"Content-Length": len(body)})) as camera:
        assert error_message(f"{camera.url}/{name}") == "it gives no live MJPEG or HLS video at that address"


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs a named pipe")
@pytest.mark.parametrize("spelling", ["file:{}", "file://{}", "crypto+file:{}", "concat:{}"])
@pytest.mark.parametrize("named_by", ["redirect", "segment", "key", "variant", "ffconcat"])
def test_no_answer_can_open_a_local_file(named_by, spelling, tmp_path, tls):
    """The file is a pipe, whose writer can tell that it was opened."""
    pipe = tmp_path / "private.ts"
    os.mkfifo(pipe)
    opened = threading.Event()

    def write():
        with suppress(OSError), pipe.open("wb") as file:
            opened.set()
            file.write(segment(0))

    writer = threading.Thread(target=write, daemon=True)
    writer.start()
    name = spelling.format(pipe)
    bodies = {
        "segment": playlist([name], ended=True),
        "key": playlist(["0.ts"], ended=True).replace(
            b"#EXTINF", f'#EXT-X-KEY:METHOD=AES-128,URI="{name}"\n#EXTINF'.encode()
        ),
        "variant": f"#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=1\n{name}\n".encode(),
        "ffconcat": f"ffconcat version 1.0\nfile '{name}'\n".encode(),
    }
    reply = (302, b"", {"Location": name}) if named_by == "redirect" else (200, bodies[named_by])
    with http_camera(lambda request: request.send(*reply), tls=tls) as camera:
        error_message(f"{camera.url}/live.m3u8")
    assert not opened.is_set()
    assert pipe.read_bytes() == segment(0)
    writer.join()
