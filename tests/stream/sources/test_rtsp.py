"""RTSP cameras with the oddities that real ones have. test_reconnect.py has outages, against MediaMTX."""

import itertools
import time
from contextlib import closing

import pytest
from boardcast.stream import reconnect
from boardcast.stream.sources.factory import open_source
from boardcast.stream.url import with_login

from tests.support.live import boardcast
from tests.support.processes import wait_for
from tests.support.rtsp_camera import FRAMES, KEY_INTERVAL, feed_of, film, frames_from, rtsp_camera

LOGIN = ("admin", "right")


def assert_gives_undamaged_pictures(camera):
    numbers = [camera.film.number_of(frame) for frame in frames_from(camera.address(), FRAMES)]
    assert None not in numbers
    # A busy machine may skip to a key frame.
    assert all(after == before + 1 or after % KEY_INTERVAL == 0 for before, after in itertools.pairwise(numbers))
    assert any(number % KEY_INTERVAL == KEY_INTERVAL - 1 for number in numbers)


@pytest.mark.parametrize("codec", ["h264", "hevc"])
@pytest.mark.parametrize("parameter_sets", ["sdp", "stream", "damaged", "joined"])
def test_parameter_sets_are_found_wherever_a_camera_puts_them(codec, parameter_sets):
    with rtsp_camera(film=film(codec), parameter_sets=parameter_sets) as camera:
        assert_gives_undamaged_pictures(camera)


@pytest.mark.parametrize("codec", ["h264", "hevc"])
def test_b_frames_come_out_in_order(codec):
    with rtsp_camera(film=film(codec, b_frames=2)) as camera:
        assert_gives_undamaged_pictures(camera)


@pytest.mark.parametrize(
    "oddity",
    [
        {"marks": "units"},
        {"marks": "nothing"},
        {"foreign_packets": "use up"},
        {"foreign_packets": "repeat"},
        {"transport": "udp"},
        {"transport": "unnamed"},
        {"sends_requests": True},
        {"title": "摄像机".encode("gbk")},
        {"describe_delay": 6.0},
        pytest.param({"options_status": 404}, marks=pytest.mark.xfail(strict=True, reason="FFmpeg gives up on it")),
    ],
    ids=str,
)
def test_an_odd_camera_gives_undamaged_pictures(oddity):
    with rtsp_camera(**oddity) as camera:
        assert_gives_undamaged_pictures(camera)


def test_a_camera_may_sign_its_own_certificate(self_signed):
    with rtsp_camera(tls=self_signed) as camera:
        assert_gives_undamaged_pictures(camera)


@pytest.mark.parametrize("transport", ["tcp", "udp"])
@pytest.mark.parametrize("lost", [(6, 1), (10, 5)], ids=str)
def test_no_smeared_picture_follows_damage_that_the_decoder_notices(transport, lost):
    with rtsp_camera(transport=transport, lost=lost) as camera:
        numbers = [camera.film.number_of(frame) for frame in frames_from(camera.address(), FRAMES)]
    assert None not in numbers


def test_a_connection_that_has_fallen_behind_goes_on_from_the_newest_key_frame():
    with rtsp_camera(interval=0.01) as camera, closing(feed_of(camera.address())) as connection:
        next(connection)
        wait_for(lambda: camera.pictures_sent > 3 * FRAMES, "a backlog")
        frames = [picture.fetch() for picture in itertools.islice(connection, KEY_INTERVAL + 1)]
    assert frames[-1].time > 2 * FRAMES / 10
    assert None not in map(camera.film.number_of, frames)


def test_the_session_is_kept_alive_and_then_ended():
    with rtsp_camera(session_timeout=2) as camera:
        with closing(feed_of(camera.address())) as connection:
            assert any(camera.methods.count("OPTIONS") > 1 for _ in itertools.islice(connection, 1000))
        wait_for(lambda: "TEARDOWN" in camera.methods, "the session to end")


@pytest.mark.parametrize("challenge", ["basic", "digest", "digest with qop"])
@pytest.mark.parametrize("password", ["p@ss/a=b", "Ab%41@#1", "a+b c:é?"])
def test_an_awkward_password_logs_in_whether_typed_into_the_address_or_apart(challenge, password):
    with rtsp_camera(login=("admin", password), challenge=challenge) as camera:
        for address in (camera.address(f"admin:{password}@"), with_login(camera.address(), "admin", password)):
            assert frames_from(address, 1)
    assert camera.wrong_logins == 0


def test_a_refused_login_is_not_tried_again_for_minutes(monkeypatch, caplog):
    monkeypatch.setattr(reconnect, "RETRY_DELAYS", (0.001,))
    with rtsp_camera(login=LOGIN) as camera:
        source = open_source(camera.address("admin:typo@"))
        source.connect(keep_trying=True)
        assert "lock" in wait_for(lambda: source.outage, "the refusal")
        time.sleep(0.5)
        source.stop()
    assert camera.wrong_logins == 1
    assert "trying again in 2 minutes" in caplog.text


def test_a_refused_login_is_tried_again_in_the_end(monkeypatch):
    monkeypatch.setattr(reconnect, "LOGIN_RETRY_DELAYS", (0.05,))
    with rtsp_camera(login=LOGIN) as camera:
        source = open_source(camera.address("admin:new@"))
        source.connect(keep_trying=True)
        wait_for(lambda: source.outage, "the refusal")
        camera.login = ("admin", "new")
        wait_for(lambda: source.newest, "a picture")
        source.stop()


@pytest.mark.parametrize(
    "command",
    [
        "record {camera}",
        "doctor --only cameras --data {data} --camera {camera}",
        "serve --data {data} --port 0 --model none --engine none --camera {camera}",
    ],
)
def test_a_command_sends_a_wrong_password_once(command, tmp_path):
    with rtsp_camera(login=LOGIN) as camera:
        done = boardcast(
            *(word.format(camera=camera.address("admin:typo@"), data=tmp_path) for word in command.split())
        )
    output = " ".join((done.stdout + done.stderr).split())
    assert (done.returncode, camera.wrong_logins) == (1, 1)
    assert "password was refused" in output and "lock" in output and "typo" not in output
