"""Real WebRTC, on loopback, to a real server."""

import re
import socket
import threading

import numpy as np
import pytest
from aioice import stun
from boardcast.broadcast.api.routes import whip
from boardcast.services.cameras.manager import NOT_RECONNECTED
from boardcast.stream.sources.webrtc import decoder as webrtc_decoder
from boardcast.stream.sources.webrtc import source as webrtc

from tests.support.live import sans
from tests.support.phones import add_phone, cameras_of, demo_pictures, phone
from tests.support.server import eventually, ok

BLANK = np.full((96, 128, 3), 90, np.uint8)
SDP = {"Content-Type": "application/sdp"}


def state(venue):
    return cameras_of(venue)[0]["state"]


def test_two_boards_in_one_picture_are_two_games_and_keep_their_numbers_over_a_restart(venue):
    pictures = demo_pictures()
    key = add_phone(venue, 7, 3)

    def moves_on(board):
        record = venue.board(board)["record"]
        return None if record is None else sans(record)

    def show(sender, left, right, moves):
        sender.track.picture = np.hstack([pictures[left], pictures[right]])
        eventually(lambda: [moves_on(7), moves_on(3)] == moves)

    with phone(venue, key, None) as sender:
        ok(sender.call())
        show(sender, 0, 0, [[], []])
        show(sender, 1, 0, [["e4"], []])
        show(sender, 2, 1, [["e4", "e5"], ["e4"]])
        status = sender.status(battery={"level": 0.2, "charging": False})
        assert [(sight["board"], sight["verdict"]) for sight in status["boards"]] == [(7, "good"), (3, "good")]
        assert not re.search(r"e4|fen|plies", str(status))
        (report,) = cameras_of(venue)
        assert report["troubles"] == ["The battery is down to 20%: plug the phone in now."]
        assert all(28 <= sight["pixels_per_square"] <= 38 for sight in report["boards"])
        sender.track.picture = None
    with venue.down():
        pass
    assert venue.board(7)["camera"] == {"state": "lost", "problem": NOT_RECONNECTED}
    with phone(venue, key, None) as sender:
        ok(sender.call())
        show(sender, 3, 1, [["e4", "e5", "Nf3"], ["e4"]])


def test_h264_is_taken_as_obs_offers_it_and_its_sound_is_not(venue):
    with phone(venue, add_phone(venue, 1), BLANK, like_obs=True) as obs:
        answer = obs.call()
        assert (answer.status_code, answer.headers["Content-Type"]) == (201, "application/sdp")
        audio, video = answer.text.split("m=")[1:]
        assert "a=inactive" in audio and "a=recvonly" in video and "VP8" not in video
        assert set(re.findall(r"a=candidate:(?:\S+ ){4}(\S+)", answer.text)) == {"127.0.0.1"}
        eventually(lambda: cameras_of(venue)[0]["size"] == [128, 96])
        ok(obs.client.delete(obs.location))
        assert cameras_of(venue)[0]["problem"] == webrtc.DISCONNECTED
        assert obs.client.delete(obs.location).status_code == 404


def test_h264_s_high_profile_is_agreed_to(venue):
    with phone(venue, add_phone(venue, 1), None, like_obs=True) as sender:
        offer = re.sub(r"level-id=\w+", "level-id=640c1f", sender.offer)
        answer = ok(sender.client.post("/whip/video", content=offer, headers=SDP)).text
        assert set(re.findall(r"level-id=(\w+)", answer)) == {"640c1f"}


def test_a_sender_is_not_pushed_out_while_it_lives_and_is_replaced_once_it_hangs(venue):
    key = add_phone(venue, 1)
    with phone(venue, key, BLANK) as first, phone(venue, key, BLANK[:64]) as second:
        ok(first.call())
        eventually(lambda: first.status()["sending"])
        assert second.call().status_code == 409
        first.track.picture = None
        eventually(lambda: not first.status()["sending"])
        ok(second.call())
        eventually(lambda: cameras_of(venue)[0]["size"] == [128, 64])
        assert not first.status()["sending"]


def test_a_sender_that_hangs_is_shown_as_down_and_then_closed(venue, monkeypatch):
    with phone(venue, add_phone(venue, 1), BLANK) as sender:
        ok(sender.call())
        eventually(lambda: state(venue) == "up")
        assert "aim from above" in sender.status()["boards"][0]["advice"]
        ok(venue.staff.put("/api/boards/1", json={"paused": True}))
        assert "paused" in sender.status()["boards"][0]["advice"]
        sender.track.picture = None
        monkeypatch.setattr(webrtc, "SESSION_TIMEOUT", 0.5)
        eventually(lambda: venue.board(1)["camera"] == {"state": "lost", "problem": webrtc.DISCONNECTED})


def test_a_new_key_cuts_off_the_old_one(venue):
    with phone(venue, add_phone(venue, 1), BLANK) as sender:
        ok(sender.call())
        eventually(lambda: state(venue) == "up")
        ok(venue.staff.patch("/api/cameras/1", json={"new_key": True}))
        assert (state(venue), sender.call().status_code) == ("down", 401)


@pytest.mark.parametrize("like_obs", [False, True])
def test_a_picture_over_the_limit_is_not_decoded(venue, monkeypatch, like_obs):
    monkeypatch.setattr(webrtc_decoder, "MAX_PIXELS", 64 * 64)
    monkeypatch.setattr(webrtc, "MAX_FAILURES", 1)
    with phone(venue, add_phone(venue, 1), BLANK, like_obs) as sender:
        ok(sender.call())
        eventually(lambda: cameras_of(venue)[0]["problem"] == webrtc.UNDECODABLE)


def test_bad_offers_are_refused_and_a_good_one_still_works(venue):
    with phone(venue, add_phone(venue, 1), BLANK) as sender:
        offer = sender.offer
        damaged = [
            "hello",
            offer[: len(offer) // 8],
            re.sub("VP8|H264", "AV1", offer),
            offer.replace("sendonly", "recvonly"),
            offer.replace("m=video", "m=audio"),
            re.sub(r"a=ice-pwd.*\n", "", offer),
            offer + offer[offer.index("m=video") :],
        ]
        assert [sender.call(sdp).status_code for sdp in damaged] == [400] * len(damaged)
        assert sender.call(offer + "a=x\r\n" * 20000).status_code == 413
        assert sender.client.post("/whip/video", content=offer).status_code == 415
        ok(sender.call(re.sub(r"a=candidate.*\n", "", offer)))
        eventually(lambda: state(venue) == "up")


def test_a_stun_server_is_asked_only_if_it_is_set(venue):
    def candidates():
        with phone(venue, key, None) as sender:
            return set(re.findall(r"a=candidate:.* typ (\w+)", sender.call().text))

    def reflect():
        question, caller = server.recvfrom(1500)
        reply = stun.Message(stun.Method.BINDING, stun.Class.RESPONSE, stun.parse_message(question).transaction_id)
        reply.attributes["XOR-MAPPED-ADDRESS"] = ("127.0.0.1", caller[1] ^ 1)
        server.sendto(bytes(reply), caller)

    key = add_phone(venue, 1)
    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        threading.Thread(target=reflect, daemon=True).start()
        assert candidates() == {"host"}
        ok(venue.staff.put("/api/cameras/settings", json={"stun": f"stun:127.0.0.1:{server.getsockname()[1]}"}))
        assert candidates() == {"host", "srflx"}


def test_a_key_only_sends_video_and_a_token_does_not(venue):
    holder = venue.client(add_phone(venue, 1))
    for path in ("/api/cameras", "/api/console", "/api/boards/1/frame.jpg", "/api/cameras/1/qr.svg"):
        assert holder.get(path).status_code == 401
    assert holder.post("/api/boards/1/games").status_code == 401
    assert venue.staff.post("/whip/video", content="v=0", headers=SDP).status_code == 401
    preflight = venue.public.options("/whip/video", headers={"Origin": "https://studio.test"})
    assert (preflight.status_code, preflight.headers["Access-Control-Allow-Origin"]) == (204, "*")


def test_wrong_keys_are_limited_without_shutting_out_a_right_one(venue):
    right, wrong = venue.client(add_phone(venue, 1)), venue.client("stale")
    answers = [wrong.post("/whip/status", json={}).status_code for _ in range(whip.MAX_WRONG_KEYS + 1)]
    assert answers == [401] * whip.MAX_WRONG_KEYS + [429]
    ok(right.post("/whip/status", json={}))
    answers = [right.post("/whip/video", content="", headers=SDP).status_code for _ in range(whip.MAX_OFFERS + 1)]
    assert answers == [400] * whip.MAX_OFFERS + [429]
