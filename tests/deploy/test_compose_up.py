"""The file's own commands, against the real servers."""

import socket
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor

import pytest
import redis

from benchmarks.broker import Client
from benchmarks.rig import PATIENCE
from tests.support.compose import Project, Stack
from tests.support.hall import eventually

SDP = "v=0\r\no=- 0 0 IN IP4 127.0.0.1\r\ns=-\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\n"


@pytest.fixture
def stack(tmp_path):
    with Stack(Project(tmp_path)) as stack:
        yield stack


def mqtt(stack, user, topics="#"):
    password = stack.passwords[f"MQTT_{user.upper()}_PASSWORD"]
    return Client(f"mqtt://{user}:{password}@127.0.0.1:{stack.host_port(1883)}", topics)


def rtsp_status(stack, method, login=None):
    """ANNOUNCE begins to publish, and DESCRIBE to read."""
    port, body = stack.host_port(8554), SDP * (method == "ANNOUNCE")
    lines = [f"{method} rtsp://127.0.0.1:{port}/table1 RTSP/1.0", "CSeq: 1", "Content-Type: application/sdp"]
    if login:
        lines.append(f"Authorization: Basic {b64encode(login.encode()).decode()}")
    with socket.create_connection(("127.0.0.1", port), PATIENCE) as connection:
        connection.sendall("\r\n".join([*lines, f"Content-Length: {len(body)}", "", body]).encode())
        return int(connection.recv(1024).split()[1])


def test_redis_wants_its_password(stack):
    stack.up("redis")
    with (
        redis.Redis("127.0.0.1", stack.host_port(6379), retry=None) as client,
        pytest.raises(redis.AuthenticationError),
    ):
        client.ping()


def test_a_camera_can_only_publish_and_boardcast_only_read(stack):
    stack.up("mediamtx")
    camera, reader = (f"{user}:{stack.passwords[f'RTSP_{user.upper()}_PASSWORD']}" for user in ("camera", "boardcast"))
    tries = [(method, login) for login in (None, camera, reader) for method in ("DESCRIBE", "ANNOUNCE")]
    with ThreadPoolExecutor(len(tries)) as pool:  # It pauses before it refuses a login.
        assert list(pool.map(lambda each: rtsp_status(stack, *each), tries)) == [401, 401, 401, 200, 404, 401]


def test_a_display_hears_nothing_of_the_present_and_no_device_can_forge_a_move(stack):
    stack.up("mosquitto")
    anonymous = stack.containers["mosquitto-1"].exec("mosquitto_sub", "-h", "127.0.0.1", "-p", "1883", "-t", "#", "-E")
    assert "not authorised" in anonymous.stderr
    topics = [f"boardcast/{topic}" for topic in ("boards/1/move", "clocks/1", "clocks/1/report", "health")]
    with mqtt(stack, "store") as store, mqtt(stack, "display") as display, mqtt(stack, "clock") as clock:
        for name, sender in (("display", display), ("clock", clock), ("store", store)):
            for topic in topics:
                sender.publish(topic, name)
        move, press, report, health = ((topic, b"store") for topic in topics)
        eventually(lambda: health in store.heard and health in display.heard and report in clock.heard)
        assert store.heard == [(topics[1], b"clock"), move, press, report, health]
        assert (display.heard, clock.heard) == ([move, health], [report])
