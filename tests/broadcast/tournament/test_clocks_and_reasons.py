"""The arbiter's clocks, claims and reasons for results, through the API."""

import time

import pytest
from boardcast.broadcast.commentary.reasons import result_text, time_troubles
from boardcast.broadcast.schemas.messages import BoardState

from tests.support.server import eventually, ok

GAME = "/api/boards/1/games/1"


def start(venue, **settings):
    venue.set_up(time_control="90+30", **settings)
    venue.round([("White A", "Black A")])
    venue.play(1, "e4 e5")


def change_clocks(venue, **form):
    return ok(venue.staff.patch(f"{GAME}/clocks", json=form))


def shown_times(venue):
    """White's and Black's seconds as a wall draws them now, and whether they stand."""
    tile = ok(venue.staff.get("/api/snapshot?form=wall"))["snapshot"]["boards"][0]["tile"]
    times = dict(tile["clocks"])
    if not times["paused"]:
        times["white" if " w " in tile["fen"] else "black"] -= time.time() - tile["since"]
    return pytest.approx(times["white"], abs=5), pytest.approx(times["black"], abs=5), times["paused"]


def test_clocks_are_set_paused_and_added_to_and_each_change_can_be_undone(venue, later):
    start(venue)
    later(10)
    change_clocks(venue, white=200, black=900)
    later(1)
    assert shown_times(venue) == (140, 900, False)

    change_clocks(venue, paused=True)
    later(30)
    assert shown_times(venue) == (140, 900, True)
    state = BoardState.model_validate(venue.board(1))
    (trouble,) = time_troubles(state, state.since + 10_000)
    assert trouble.text.startswith("White has about 2:")

    entry = change_clocks(venue, add_black=120).headers["Journal-Entry"]
    assert shown_times(venue) == (140, 1020, True)
    assert ok(venue.staff.get("/api/journal"))[0]["text"].endswith("Black 0:17:00, with 0:02:00 more for Black")
    ok(venue.staff.post(f"/api/journal/{entry}/undo"))
    change_clocks(venue, paused=False)
    later(1)
    assert shown_times(venue) == (80, 900, False)


def test_a_pause_outlasts_corrections_and_a_restart_of_the_server_and_ends_with_a_move(venue):
    start(venue)
    change_clocks(venue, white=600, black=900, paused=True)
    venue.command(1, type="takeback", index=1)
    venue.command(1, type="position", fen="4k3/p7/8/8/8/8/P7/4K3 b - - 0 1")
    with venue.down():
        pass
    assert shown_times(venue) == (600, 900, True)
    venue.play(1, "a5")
    assert shown_times(venue) == (600, 930, False)

    pairing = venue.console()["rounds"][0]["pairings"][0]["id"]
    ok(venue.staff.post(f"/api/pairings/{pairing}", json={"action": "restart"}))
    assert venue.board(1)["clocks"]["current"] is None


def test_a_change_of_the_clocks_waits_out_the_delay(venue, later):
    start(venue, delay_minutes=15)
    later(10)
    change_clocks(venue, paused=True)
    later(6)
    eventually(lambda: venue.board(1, venue.public)["san"] == "e5")
    assert venue.board(1, venue.public)["clocks"]["current"] is None
    assert venue.board(1, venue.public)["record"]["clock_settings"] == []
    later(10)
    eventually(lambda: venue.board(1, venue.public)["clocks"]["current"])


def test_a_result_has_a_reason_and_a_claim_changes_nothing(venue):
    start(venue)
    before = venue.board(1)["seq"]
    assert ok(venue.staff.get(f"{GAME}/claim?move=Nf3"))["move"] == "2. Nf3"
    refused = [venue.staff.get(f"{GAME}/claim?move=Nf6"), venue.public.get(f"{GAME}/claim")]
    assert ([answer.status_code for answer in refused], venue.board(1)["seq"]) == ([422, 401], before)

    for result, reason, termination, comment, news in [
        ("1-0", "resignation", "normal", "resignation", "White wins by resignation"),
        ("1-0", "time", "time forfeit", "time ran out", "White wins on time"),
        ("1/2-1/2", "agreement", "normal", "draw agreed", "a draw by agreement"),
        ("1/2-1/2", "claim", "normal", "draw claimed", "a draw on a claim"),
        ("0-1", "forfeit", "rules infraction", "forfeit", "Black wins by forfeit"),
    ]:
        venue.command(1, type="result", result=result, reason=reason)
        pgn = " ".join(ok(venue.public.get(f"{GAME}.pgn")).text.split())
        assert f'[Termination "{termination}"]' in pgn and pgn.endswith(f"{{ {comment} }} {result}")
        assert result_text(BoardState.model_validate(venue.board(1)).record) == f"{news} after 1…e5"

    command = {"type": "result", "result": "1-0", "reason": "agreement"}
    assert venue.staff.post("/api/boards/1/commands", json={"game": 1, "command": command}).status_code == 409
    assert "in play" in venue.staff.patch(f"{GAME}/clocks", json={"paused": True}).json()["detail"]
