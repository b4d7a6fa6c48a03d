import json
import re

import pytest
from boardcast.broadcast.tournament.tokens import MAX_WRONG_TOKENS
from websockets.exceptions import ConnectionClosedError
from websockets.sync.client import connect

from tests.support.live import WebSocketViewer
from tests.support.server import ok

RESULT = {"game": 1, "command": {"type": "result", "result": "1-0"}}


def issue(venue, role):
    return ok(venue.staff.post("/api/tokens", json={"name": f"A {role}", "role": role}))


def test_only_a_well_formed_command_with_the_token_from_this_site_is_obeyed(venue):
    venue.play(1, "e4")
    bearer = {"Authorization": f"Bearer {venue.token}"}

    def post(headers, order=RESULT, board=1):
        return venue.public.post(f"/api/boards/{board}/commands", headers=headers, json=order).status_code

    assert [post({}), post({"Authorization": "Bearer wrong"}), post({"Authorization": b"Bearer \xe9"})] == [401] * 3
    assert [post(bearer | {"Origin": origin}) for origin in ("http://example.org", "null")] == [403] * 2
    assert [post(bearer, order) for order in ([], {"game": 1, "command": {"type": "erase"}})] == [422] * 2
    assert post(bearer, RESULT | {"padding": "x" * 300_000}) == 413
    assert (post(bearer, board=9), post(bearer, RESULT | {"game": 2})) == (404, 409)
    assert venue.board(1)["record"]["result"] == "*"
    as_curl_sends_it = {"content": json.dumps(RESULT), "headers": {"Content-Type": "application/x-www-form-urlencoded"}}
    assert venue.staff.post("/api/boards/1/commands", **as_curl_sends_it).status_code == 202
    assert (post(bearer | {"Origin": venue.url}), venue.board(1)["record"]["result"]) == (202, "1-0")


def test_every_route_that_changes_something_refuses_strangers_commentators_and_other_sites(venue):
    venue.round([("White A", "Black A")])
    commentator = venue.client(issue(venue, "commentator")["token"])
    before = ok(venue.staff.get("/api/journal"))
    paths = ok(venue.public.get("/openapi.json"))["paths"]
    changes = [
        (method, re.sub(r"{\w+}", "1", path))
        for path, methods in paths.items()
        for method in methods
        if method != "get" and path.startswith("/api/") and not path.startswith(("/api/qr", "/api/desk/"))
    ]
    assert len(changes) > 20
    for method, path in changes:
        answers = [client.request(method, path, json={}) for client in (venue.public, commentator)]
        answers.append(venue.staff.request(method, path, json={}, headers={"Origin": "https://example.org"}))
        assert [answer.status_code for answer in answers] == [401, 403, 403], path
    assert ok(commentator.get("/api/journal")) == before
    for path in ("/api/console", "/api/journal", "/api/players", "/api/tokens"):
        assert venue.public.get(path).status_code == 401
    assert "private" in commentator.get("/api/boards").headers["Cache-Control"]


def test_a_deputy_can_correct_but_not_make_tokens_or_settings_and_a_revoked_token_ends_at_once(venue):
    venue.play(1, "e4")
    made = issue(venue, "arbiter")
    deputy = venue.client(made["token"])
    assert deputy.post("/api/boards/1/commands", json=RESULT).status_code == 202
    assert ok(deputy.get("/api/journal"))[0]["who"] == "A arbiter"
    assert deputy.post("/api/tokens", json={"name": "More", "role": "arbiter"}).status_code == 403
    delay = venue.staff.patch("/api/event", json={"delay_minutes": 15}).headers["Journal-Entry"]
    assert deputy.patch("/api/event", json={"delay_minutes": 0}).status_code == 403
    assert "only the organiser" in deputy.post(f"/api/journal/{delay}/undo").text
    assert made["token"].encode() not in b"".join(path.read_bytes() for path in venue.data.iterdir())
    with connect(f"{venue.url.replace('http', 'ws')}/ws/staff", proxy=None) as socket:
        socket.send(json.dumps({"token": made["token"]}))
        listener = WebSocketViewer(socket)
        listener.until("snapshot")
        ok(venue.staff.delete(f"/api/tokens/{made['id']}"))
        venue.play(2, "d4")
        with pytest.raises(ConnectionClosedError, match="revoked"):
            listener.until("move")
    assert deputy.get("/api/boards").status_code == 401
    revocation = next(entry for entry in ok(venue.staff.get("/api/journal")) if "Revoked" in entry["text"])
    assert venue.staff.post(f"/api/journal/{revocation['id']}/undo").status_code == 409


@pytest.mark.parametrize("first", ['{"token": "wrong"}', "[]", '{"token": 1}', "{", b"\0"])
def test_the_staff_socket_sends_nothing_without_a_token(venue, first):
    with connect(f"{venue.url.replace('http', 'ws')}/ws/staff", proxy=None) as socket:
        socket.send(first)
        with pytest.raises(ConnectionClosedError, match="1008"):
            socket.recv(60)


def test_guessing_is_cut_short_but_does_not_lock_out_those_who_are_signed_in(venue):
    unused = issue(venue, "arbiter")["token"]

    def status(token):
        return venue.public.get("/api/console", headers={"Authorization": f"Bearer {token}"}).status_code

    assert {status("stale") for _ in range(2 * MAX_WRONG_TOKENS)} == {401}
    assert [status(f"guess-{n}") for n in range(MAX_WRONG_TOKENS)] == [401] * (MAX_WRONG_TOKENS - 1) + [429]
    assert (status(unused), status(venue.token)) == (429, 200)


def test_uploads_past_their_limits_are_refused(venue):
    assert venue.staff.post("/api/pairings/preview", content=bytes(2 * 1024**2 + 1)).status_code == 413
    assert venue.staff.patch("/api/event", content=iter([b" " * 33_000] * 2)).status_code == 413
    refusal = venue.staff.patch("/api/event", json={"delay_minutes": 61})
    assert (refusal.status_code, refusal.json()["detail"]) == (
        422,
        "the delay in minutes must be a number from 0 to 60",
    )
    assert venue.staff.patch("/api/event", json={"delay": 15}).status_code == 422
