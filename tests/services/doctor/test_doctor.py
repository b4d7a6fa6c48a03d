import json
import shutil
import socket
from contextlib import closing
from types import SimpleNamespace

import pytest
from boardcast.services.cli.main import app
from boardcast.services.doctor import cameras, servers
from boardcast.services.storage.database import FILE_NAME
from boardcast.services.storage.event_store import EventStore
from typer.testing import CliRunner

from tests.support.games import truncate_file, write_video
from tests.support.live import require
from tests.support.mqtt_broker import MQTT_PASSWORD, MqttBroker
from tests.support.processes import RTSP_PASSWORD, WAIT_TIMEOUT, RtspPublisher, mediamtx
from tests.support.redis_server import REDIS_PASSWORD, RedisServer
from tests.support.relays import KEY, PublicServer
from tests.support.server import eventually, ok, running_server


@pytest.fixture
def doctor(tmp_path, monkeypatch):
    """Gives the checks, having made sure that the exit status fits them and that no password shows."""
    monkeypatch.setattr(servers, "SERVER_TIMEOUT", WAIT_TIMEOUT)
    monkeypatch.setattr(cameras, "FIRST_PICTURE_TIMEOUT", WAIT_TIMEOUT)

    def run(only, *options):
        arguments = ["doctor", "--json", "--data", tmp_path / "data", *(f"--only={part}" for part in only.split())]
        done = CliRunner().invoke(app, list(map(str, [*arguments, *options])), catch_exceptions=False)
        report = json.loads(done.stdout)
        failed = [check for check in report["checks"] if check["verdict"] == "fail"]
        assert (done.exit_code, report["ok"]) == (int(bool(failed)), not failed)
        assert all(check["remedy"] for check in failed)
        assert not [
            secret for secret in (RTSP_PASSWORD, MQTT_PASSWORD, REDIS_PASSWORD, KEY, "wr0ng") if secret in done.output
        ]
        return report["checks"]

    return run


def verdicts(checks):
    return [(check["check"], check["verdict"]) for check in checks]


def test_a_new_machine_gets_a_line_for_each_check_and_is_left_as_it_was(tmp_path):
    done = CliRunner().invoke(app, ["doctor", "--data", str(tmp_path / "data")])
    checks = [line.split()[1] for line in done.stdout.splitlines()]
    assert checks == ["data", "disk", "server", "camera", "engine", "device", "reader", "decoder", "boards"]
    assert (done.exit_code, list(tmp_path.iterdir())) == (0, [])


def test_with_no_engine_it_says_how_to_get_one_and_a_wrong_one_fails(doctor):
    (missing,) = doctor("engine", "--engine", "none")
    assert (missing["verdict"], "apt install stockfish" in missing["remedy"]) == ("warn", True)
    assert verdicts(doctor("engine", "--engine", shutil.which("true"))) == [("engine", "fail")]


def test_a_damaged_database_a_full_disk_and_missing_weights_fail(doctor, tmp_path, monkeypatch):
    with closing(EventStore(tmp_path / "data")):
        assert doctor("data")[0]["figures"]["in_use"]
    truncate_file(tmp_path / "data" / FILE_NAME, 0.4)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1e6))
    checks = doctor("data cameras speed", "--weights", tmp_path)
    assert verdicts(checks) == [("data", "fail"), ("disk", "fail"), ("camera", "skip"), ("device", "fail")]


def test_given_and_stored_cameras_are_looked_at(doctor, tmp_path):
    require("mediamtx")
    clip = "services/demo.mp4"
    noise = write_video(tmp_path / "noise.mp4", seconds=1)
    with mediamtx() as address, RtspPublisher(clip, address):
        with running_server(tmp_path, model="none") as server:
            camera = {"type": "rtsp", "boards": [4], "address": address.replace(RTSP_PASSWORD, "wr0ng")}
            ok(server.staff.post("/api/cameras", json=camera))
        good, blank, stored = doctor("cameras", "--camera", address, "--camera", noise)
    assert (good["figures"]["size"], good["figures"]["boards"], good["figures"]["fps"] > 0) == ([800, 576], 1, True)
    assert (blank["verdict"], "no chess board" in blank["text"]) == ("fail", True)
    assert (stored["verdict"], "(board 4): the user name or password" in stored["text"]) == ("fail", True)


def test_servers_are_told_from_ones_that_refuse_or_are_something_else(doctor, tmp_path, monkeypatch):
    require("mosquitto")
    require("redis-server")
    monkeypatch.setattr(servers, "STORE_TIMEOUT", 0.1)
    with (
        MqttBroker(tmp_path) as broker,
        RedisServer() as redis,
        running_server(tmp_path, model="none", mqtt=broker.url) as server,
    ):
        eventually(lambda: doctor("servers", "--mqtt", broker.url)[0]["figures"]["online"])
        urls = f"{server.url}/console#token=wr0ng", server.url.replace("http", "https"), f"127.0.0.1:{broker.port}"
        checks = doctor("servers", "--redis", redis.url, *(f"--url={url}" for url in urls))
        assert [check["verdict"] for check in checks] == ["ok", "fail", "ok", "warn", "fail"]
        assert checks[1]["text"] == "no store answers"
        wrong = redis.url.replace(REDIS_PASSWORD, "wr0ng"), broker.url.replace(MQTT_PASSWORD, "wr0ng")
        checks = doctor("servers", "--redis", wrong[0], "--mqtt", wrong[1])
        assert ["was refused" in check["text"] for check in checks] == [True, True]


def test_a_silent_server_is_given_up_on(doctor, monkeypatch):
    monkeypatch.setattr(servers, "SERVER_TIMEOUT", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        place = f"127.0.0.1:{silent.getsockname()[1]}"
        checks = doctor("servers", "--redis", f"redis://{place}", "--mqtt", f"mqtt://{place}", "--url", place)
    assert verdicts(checks) == [("redis", "fail"), ("mqtt", "fail"), ("server", "fail")]


def test_a_relay_is_asked_whether_it_takes_the_key(doctor, tmp_path, monkeypatch):
    monkeypatch.setenv("BOARDCAST_RELAY_KEY", KEY)
    with PublicServer(tmp_path / "public") as public:
        relays = (public.address.replace("//", f"//{key}@") for key in (KEY, "wr0ng" * 4))
        good, bad = doctor("servers", *(f"--relay={relay}" for relay in relays))
    assert (good["verdict"], bad["verdict"], "the key is wrong" in bad["text"]) == ("ok", "fail", True)
