import io

import chess
import chess.pgn
import pytest
from boardcast.broadcast import games, live
from boardcast.game.events import Revised, Settled
from websockets.exceptions import ConnectionClosedError

from benchmarks.rig import wait_for
from tests.support.games import events_of, jpeg, plies_of
from tests.support.live import client_of, listening, sans

RESULT = {"game": 1, "command": {"type": "result", "result": "1-0"}}


@pytest.fixture
def client(stage):
    with client_of(stage.url) as client:
        yield client


def test_the_websocket_sends_a_snapshot_and_then_each_change_with_fen_san_and_pgn(stage, client):
    log, line = events_of("e4 e6"), plies_of("e4 e5 Nf3")
    stage.play(*log[:2])
    with listening(stage.url) as viewer:
        first, second = viewer.until("snapshot")["boards"]
        assert [first, second] == client.get("/api/boards").json()
        stage.play(log[2], Settled(game=1, count=1))
        stage.play(Revised(game=1, index=1, plies=tuple(line[1:]), start_fen=chess.STARTING_FEN))
        move, revision = viewer.until("move"), viewer.until("revision")
    assert (first["seq"], first["san"], sans(first["record"]), second["record"]) == (2, "e4", ["e4"], None)
    assert [(message["v"], message["seq"]) for message in viewer.messages[1:]] == [(1, 3), (1, 4), (1, 5)]
    assert (move["san"], move["fen"], move["index"]) == ("e6", log[2].ply.fen, 1)
    assert (revision["san"], revision["fen"], sans(revision)) == ("Nf3", line[2].fen, ["e5", "Nf3"])
    for message in (move, revision):
        assert chess.pgn.read_game(io.StringIO(message["pgn"])).end().board().fen() == message["fen"]


def test_viewers_are_limited_and_one_who_leaves_makes_room(stage, monkeypatch):
    monkeypatch.setattr(live, "MAX_VIEWERS", 1)
    with listening(stage.url) as first:
        first.until("snapshot")
        with listening(stage.url) as second, pytest.raises(ConnectionClosedError, match="too many viewers"):
            second.until("snapshot")
    wait_for(lambda: not stage.hub.viewers, "the viewer to be forgotten")


def test_live_pgn_holds_each_boards_latest_game_and_can_be_polled(stage, client):
    stage.play(*events_of("a3"), *events_of("e4", game=2))
    stage.play(*(log := events_of("d4 d5"))[:2], board=2)
    response = client.get("/live.pgn")
    text = io.StringIO(response.text)
    read = [(game.headers["Round"], game.next().san()) for game in iter(lambda: chess.pgn.read_game(text), None)]
    assert (read, response.headers["Content-Type"]) == ([("2.1", "e4"), ("1.2", "d4")], "text/plain; charset=utf-8")
    unless_same = {"If-None-Match": response.headers["ETag"]}
    assert client.get("/live.pgn", headers=unless_same).status_code == 304
    stage.play(log[2], board=2)
    assert "d5" in client.get("/live.pgn", headers=unless_same).text


def test_earlier_games_and_their_pictures_can_be_fetched(stage, client, monkeypatch):
    monkeypatch.setattr(games, "GAMES_PER_PAGE", 2)
    stage.play(*events_of("a3"), *events_of("e4 e5", game=2), *events_of("", game=3), pictures={"after-a3": jpeg(9)})
    assert [(game["game"], game["plies"]) for game in client.get("/api/boards/1/games").json()] == [(3, 0), (2, 2)]
    assert [game["game"] for game in client.get("/api/boards/1/games?before=2").json()] == [1]
    assert sans(client.get("/api/boards/1/games/2").json()) == ["e4", "e5"]
    assert "1. a3" in client.get("/api/boards/1/games/1.pgn").text
    assert client.get("/games.pgn").text.count("[Event ") == 2
    assert client.get("/api/boards/1/pictures/after-a3.jpg").content == jpeg(9)
    assert client.get("/api/boards/1/camera.jpg").status_code == 204
    assert "/api/boards/{board}/commands" in client.get("/openapi.json").json()["paths"]


def test_what_does_not_exist_is_not_found(stage, client):
    stage.play(*events_of("e4"))
    paths = ["9/games", "9/camera.jpg", "1/games/2", "1/games/0.pgn", f"1/games/{10**30}", "1/pictures/none.jpg"]
    assert [client.get(f"/api/boards/{path}").status_code for path in paths] == [404] * len(paths)
    assert client.get("/static/app.py").status_code == 404


def test_only_a_well_formed_command_with_the_token_from_this_site_is_obeyed(stage, client):
    stage.play(*events_of("e4"))
    bearer = {"Authorization": f"Bearer {stage.token}"}

    def post(headers, order=RESULT, board=1):
        return client.post(f"/api/boards/{board}/commands", headers=headers, json=order).status_code

    assert [post({}), post({"Authorization": "Bearer wrong"}), post({"Authorization": b"Bearer \xe9"})] == [401] * 3
    assert [post(bearer | {"Origin": origin}) for origin in ("http://example.org", "null")] == [403] * 2
    assert [post(bearer, order) for order in ([], {"game": 1, "command": {"type": "erase"}})] == [422] * 2
    assert post(bearer, RESULT | {"padding": "x" * 5000}) == 413
    assert (post(bearer, board=9), post(bearer, RESULT | {"game": 2})) == (404, 409)
    assert stage.commands == []
    assert [post(bearer), post(bearer | {"Origin": stage.url})] == [202] * 2
    assert stage.commands == [(1, 1, RESULT["command"])] * 2
