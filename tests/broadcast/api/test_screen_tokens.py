"""The tokens of overlays and the hall screen show the present, and read nothing else."""

import json
import re

from boardcast.broadcast.schemas.messages import CameraState
from boardcast.game.events import GameStarted

from tests.support.games import events_of
from tests.support.outputs import ADVICE, boards_with_advice, listening_as, make_token, wait_for_advice
from tests.support.server import eventually, ok, running_server

BOTH = {"GET /api/me", "GET /api/event", "GET /api/snapshot", "GET /api/events/1/standings"}
GAME = "GET /api/boards/1/games/1"
ALLOWED = {"hall": BOTH, "overlay": {*BOTH, "GET /api/featured", f"{GAME}/advice", f"{GAME}/scores"}}


def test_they_are_refused_on_every_route_but_the_few_that_their_pages_use(tmp_path):
    with running_server(tmp_path, settings={"delay_minutes": 5}) as venue:
        venue.round([("Hidden Child", "Black A")])
        child = ok(venue.staff.get("/api/players?search=hidden"))[0]["id"]
        ok(venue.staff.patch(f"/api/players/{child}", json={"alias": "Junior"}))
        venue.play(1, "e4")
        wait_for_advice(venue, 1)
        paths = ok(venue.public.get("/openapi.json"))["paths"]
        routes = [(verb.upper(), re.sub(r"{\w+}", "1", path)) for path, verbs in paths.items() for verb in verbs]
        assert len(routes) > 50
        for role, allowed in ALLOWED.items():
            client = venue.client(make_token(venue, role))
            answers = {f"{verb} {path}": client.request(verb, path) for verb, path in routes}
            assert {route for route, answer in answers.items() if answer.is_success} == allowed
            assert {each.status_code for route, each in answers.items() if "/whip" not in route} == {200, 403}
            text = "".join(answer.text for answer in answers.values())
            assert ("e2e4" in text, "Junior" in text, "Hidden" in text) == (True, True, False)
            assert bool(ADVICE.search(text)) == (role == "overlay")
            assert boards_with_advice(client) == ([1] if role == "overlay" else [])

        with listening_as(venue.url, make_token(venue, "hall"), "advice=true") as screen:
            venue.play(1, "e5")
            wait_for_advice(venue, 1)
            venue.command(1, type="result", result="1-0")
            venue.play(2, "d4")
            screen.until("move", board=2)
        assert not ADVICE.search(json.dumps(screen.messages))


def test_they_learn_that_a_camera_is_lost_but_not_its_address_nor_a_warm_up(venue):
    venue.round([("White A", "Black A")])
    venue.inject_events(2, GameStarted(game=1, start_fen=events_of("")[0].start_fen), *events_of("h4")[1:])
    eventually(lambda: venue.board(2)["camera"]["state"] == "live")
    token = make_token(venue, "overlay")
    with listening_as(venue.url, token, "problems=true") as screen, listening_as(venue.url, venue.token) as staff:
        for listener in (screen, staff):
            listener.until("snapshot")
        venue.feed(2).camera = CameraState(state="lost", problem="rtsp://camera.example is down")
        assert "camera.example" in staff.until("camera")["camera"]["problem"]
        assert screen.until("camera")["camera"] == {"state": "lost", "problem": None}
    overlay = venue.client(token)
    assert "camera.example" not in overlay.get("/api/snapshot").text
    assert overlay.get("/api/boards/2/games/1/advice").json() == {"detail": "overlays do not show warm-ups"}
