"""The commentator's desk over HTTP: what it tells, what it directs, and what the public must not learn from it."""

import base64
import io
import time

import pytest
from boardcast.broadcast.commentary import desk, video
from boardcast.broadcast.commentary.featured import TAKE_NOTICE
from boardcast.broadcast.schemas.commentary import MAX_VARIATION_PLIES
from boardcast.game.advice import Advice, Evaluation, LikelyMove, NamedMove, Suggestion
from PIL import Image

from tests.support.outputs import make_token
from tests.support.relays import KEY, PublicServer
from tests.support.server import eventually, ok, running_server

PAIRS = [("White A", "Black A"), ({"name": "White B", "rating": 1500}, {"name": "Black B", "rating": 1400})]
ANALYSIS = {"board": 2, "game": 1, "ply": 1, "moves": ["c7c5", "g1f3"], "arrows": ["d7d6", "e4e4"]}
VARIATION = "/api/boards/2/games/1/advice?ply=1&after=c7c5+g1f3"


@pytest.fixture(autouse=True)
def ranked_at_every_request(monkeypatch):
    monkeypatch.setattr(desk, "RANKING_INTERVAL", 0)


@pytest.fixture
def booth(venue):
    """A commentator's client, in a round where 1. e4 e5 has been played on board 2."""
    venue.round(PAIRS)
    venue.play(2, "e4 e5")
    return venue.client(make_token(venue, "commentator"))


def advise(venue, board, score, *, trap=None):
    """Give both audiences made-up advice on a board's position."""
    moves = (LikelyMove(uci="a1a2", san=trap or "a3", probability=0.61, trap=trap is not None),)
    own = Suggestion(rating=1400, moves=moves)
    evaluation = Evaluation(score=score, source="a test", line=(NamedMove(uci="g8f6", san="Nf6"),))
    fen = venue.board(board)["fen"]
    advice = Advice(fen=fen, model="a test", scale="fide", ladder=(own,), own=own, evaluation=evaluation)
    for audience in venue.server._app.audiences.both:
        venue.server._loop.call_soon_threadsafe(audience.hub.show_advice, board, advice)
    eventually(lambda: venue.board(board)["advice"])


def featured(client):
    return ok(client.get("/api/featured"))


def feed(client, view="staff"):
    return [item["text"] for item in ok(client.get(f"/api/desk?view={view}"))["feed"]]


def picture_file(size, file_format="PNG"):
    content = io.BytesIO()
    Image.new("RGB", size, "red").save(content, file_format)
    return content.getvalue()


def test_boards_are_ranked_with_reasons_and_the_feed_forgets_what_is_taken_back(venue, booth):
    venue.play(2, "Qh5")
    advise(venue, 2, 0.5, trap="g6")
    trap = "Board 2: 2…g6 loses, and 61% at Black's rating play it"
    ranked = ok(booth.get("/api/desk"))["boards"]
    assert [(each["reason"], each["kind"]) for each in ranked] == [
        (trap, "trap"),
        ("Board 1: the game has not begun", None),
    ]
    assert featured(booth)["reason"] == trap
    assert featured(venue.public)["reason"] == "Board 2: Black is to move after 2.Qh5"

    venue.play(2, "g6")
    advise(venue, 2, 0.9)
    blunder = "Board 2: 2…g6 is a blunder: Black's chances fall from 50% to 10%, and Nf6 was best"
    assert (featured(booth)["reason"], feed(booth), feed(booth, "public")) == (blunder, [blunder, trap], [])
    venue.command(2, type="result", result="1-0")
    assert feed(booth)[0] == featured(venue.public)["reason"] == "Board 2: White wins after 2…g6"
    venue.command(2, type="resume")
    venue.command(2, type="correct", index=3, move="Nc6")
    assert feed(booth) == [trap]
    assert venue.public.get("/api/desk").status_code == 401


def test_time_trouble_is_told_once_as_a_clock_runs_down(venue, later):
    venue.set_up(time_control="30+0")
    venue.play(1, "e4 e5")
    assert feed(venue.staff) == []
    later(26)
    (told,) = feed(venue.staff)
    assert told.startswith("Board 1: White has about 3:5")
    later(1)
    assert feed(venue.staff) == [told]
    assert featured(venue.public)["reason"].startswith("Board 1: White has about 2:5")


def test_take_and_hold_move_every_audience_and_change_nothing_stored(venue, booth, later):
    journal = ok(booth.get("/api/journal"))
    assert featured(booth)["board"] == featured(venue.public)["board"] == 2
    ok(booth.put("/api/desk/featured", json={"board": 1, "hold": True}))
    for client in (booth, venue.public):
        cut = featured(client)
        assert (cut["previous"], cut["board"], cut["held"]) == (2, 1, True)
        assert cut["since"] <= time.time() + TAKE_NOTICE
    assert ok(booth.get("/api/desk"))["public_board"] == 1
    later(20)
    assert featured(booth)["board"] == 1
    ok(booth.put("/api/desk/featured", json={"board": 1}))
    assert featured(booth)["board"] == 1
    later(1.1)
    assert featured(booth)["board"] == 2

    ok(booth.put("/api/desk/analysis", json=ANALYSIS))
    assert ok(booth.get("/api/journal")) == journal
    assert booth.put("/api/desk/featured", json={"board": 9}).json() == {"detail": "there is no board 9"}
    for client, status in ((venue.public, 401), (venue.client(make_token(venue, "overlay")), 403)):
        assert client.put("/api/desk/featured", json={"board": 1}).status_code == status


def test_analysis_is_public_only_with_advice_and_ends_with_its_position_or_its_commentator(venue, booth, monkeypatch):
    ok(booth.put("/api/desk/analysis", json=ANALYSIS))
    assert [move["san"] for move in featured(booth)["analysis"]["moves"]] == ["c5", "Nf3"]
    assert featured(venue.public)["analysis"] is None
    venue.set_up(live_advice=True)
    assert featured(venue.public)["analysis"]["arrows"] == ["d7d6", "e4e4"]
    with monkeypatch.context() as patch:
        patch.setattr(desk, "ANALYSIS_TIMEOUT", 0)
        assert featured(booth)["analysis"] is None

    ok(booth.put("/api/desk/analysis", json=ANALYSIS))
    venue.command(2, type="correct", index=0, move="e3")
    assert featured(booth)["analysis"] is None
    shuffle = ["g8f6", "g1f3", "f6g8", "f3g1"] * MAX_VARIATION_PLIES
    for wrong in ({"moves": ["e2e4"]}, {"moves": ["0000"]}, {"ply": 3}, {"game": 2}):
        assert booth.put("/api/desk/analysis", json=ANALYSIS | wrong).status_code == 409
    for malformed in ({"arrows": ["<b>"]}, {"moves": shuffle}):
        assert booth.put("/api/desk/analysis", json=ANALYSIS | malformed).status_code == 422


def test_behind_a_delay_the_public_follows_only_a_desk_that_sees_what_it_sees(venue, booth, later):
    later(16)
    venue.set_up(delay_minutes=15)
    before = featured(venue.public)
    venue.play(2, "Qh5")
    advise(venue, 2, 0.5, trap="g6")
    venue.command(1, type="result", result="0-1")
    ok(booth.put("/api/desk/featured", json={"board": 1, "hold": True}))
    ok(booth.put("/api/desk/analysis", json=ANALYSIS))
    assert featured(venue.public) | {"now": 0} == before | {"now": 0}
    assert (len(feed(booth)), feed(booth, "public")) == (2, [])
    assert ok(booth.get("/api/desk"))["public_board"] is None
    scores = [ok(client.get("/api/boards/1/games/1/scores"))["black"] for client in (booth, venue.public)]
    assert scores == [{"points": 1, "games": 1}, {"points": 0, "games": 0}]

    assert booth.put("/api/desk/analysis?view=public", json=ANALYSIS | {"ply": 3, "moves": []}).status_code == 409
    assert venue.public.get(VARIATION).status_code == 403
    ok(booth.put("/api/desk/analysis?view=public", json=ANALYSIS))
    mirrored = featured(venue.public)["analysis"]
    assert ok(venue.public.get(VARIATION))["fen"] == mirrored["moves"][-1]["fen"]
    assert venue.public.get(f"{VARIATION}+d7d6").status_code == 403


def test_a_finished_game_is_no_way_to_get_advice_on_a_players_position(venue, booth):
    venue.command(1, type="result", result="1-0")
    paths = [f"/api/boards/1/games/1/{what}ply=0&after=e2e4+e7e5" for what in ("advice?", "line?rating=900&")]
    assert [venue.public.get(path).status_code for path in paths] == [403, 403]
    venue.set_up(live_advice=True)
    advice, line = (ok(venue.public.get(path)) for path in paths)
    assert advice["fen"] == line["fen"] == venue.board(2)["fen"]
    assert (advice["evaluation"] is not None, line["rating"], len(line["moves"])) == (True, 900, 4)
    refusal = venue.public.get("/api/boards/1/games/1/advice?after=e2e4+e2e4")
    assert refusal.json() == {"detail": "after: half-move 2 of the variation cannot be played"}


def test_video_needs_public_pictures_hides_hidden_players_and_never_passes_the_delay(venue, monkeypatch):
    monkeypatch.setattr(video, "MAX_PUBLIC_VIDEOS", 1)
    overlay = venue.client(make_token(venue, "overlay"))
    camera = venue.feed(1)
    venue.feed(2)

    def statuses(board=1):
        return [client.get(f"/api/boards/{board}/video").status_code for client in (venue.public, overlay)]

    assert statuses() == [403, 403]
    venue.set_up(public_pictures=True)
    camera.picture = b"first"
    (first,) = eventually(lambda: ok(venue.public.get("/api/boards/1/video")))
    camera.picture = b"second"
    (second,) = eventually(lambda: ok(overlay.get("/api/boards/1/video", params={"after": first["time"]})))
    assert [base64.b64decode(frame["jpeg"]) for frame in (first, second)] == [b"first", b"second"]
    assert statuses(2) == [503, 200]

    ok(venue.staff.post(f"/api/rounds/{venue.round(PAIRS, start=False)['id']}/arm"))
    ok(venue.staff.patch("/api/players/3", json={"alias": "Junior"}))
    assert (statuses(1), statuses(2)) == ([200, 200], [403, 403])
    assert venue.public.get("/api/boards/2/camera.jpg").status_code == 403
    venue.set_up(delay_minutes=1)
    assert statuses() == [403, 200]


def test_a_logo_is_shrunk_and_only_a_whole_picture_from_the_organiser_is_taken(venue):
    logo = picture_file((2000, 1000), "JPEG")
    for content in (b"", b"<svg onload='alert(1)'/>", logo[:900]):
        assert "PNG, JPEG" in venue.staff.put("/api/event/logo", content=content).json()["detail"]
    assert venue.client(make_token(venue, "arbiter")).put("/api/event/logo", content=logo).status_code == 403
    ok(venue.staff.put("/api/event/logo", content=logo))
    with venue.down():
        pass
    path = ok(venue.public.get("/api/event"))["logo"]
    assert Image.open(io.BytesIO(venue.public.get(path).content)).size == (320, 160)
    ok(venue.staff.delete("/api/event/logo"))
    assert (ok(venue.public.get("/api/event"))["logo"], venue.public.get(path).status_code) == (None, 404)


def test_a_public_broadcaster_follows_the_desk_and_chooses_by_itself_without_the_hall(tmp_path, monkeypatch, unadvised):
    monkeypatch.setenv("BOARDCAST_RELAY_KEY", KEY)
    with PublicServer(tmp_path / "public") as public:
        with running_server(tmp_path, relays=[public.address], settings={"live_advice": True}) as venue:
            venue.round(PAIRS)
            venue.play(2, "e4 e5")
            ok(venue.staff.put("/api/event/logo", content=picture_file((40, 40))))
            ok(venue.staff.put("/api/desk/featured", json={"board": 1, "hold": True}))
            ok(venue.staff.put("/api/desk/analysis", json=ANALYSIS))
            logo = eventually(lambda: ok(public.client.get("/api/event"))["logo"])
            assert public.client.get(logo).content == venue.public.get(logo).content
            eventually(lambda: public.client.get(VARIATION).is_success)
            on_air = featured(public.client)
            assert (on_air["board"], on_air["held"], on_air["analysis"]["ply"]) == (1, True, 1)
            assert len(ok(public.client.get("/api/boards/2/games/1/line?rating=2000&after=g1f3"))["moves"]) == 4
        eventually(lambda: featured(public.client)["board"] == 2)
