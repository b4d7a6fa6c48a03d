import re

import pytest
from boardcast.game.events import Settled

from tests.support.games import events_of, jpeg, plies_of
from tests.support.live import listening, sans
from tests.support.server import eventually, ok, running_server


def everything_public(venue):
    paths = ["/api/boards", "/live.pgn", "/games.pgn", "/api/events/1.pgn", "/api/rounds/1.pgn", "/api/archive"]
    paths += ["/api/archive.pgn", "/api/archive.csv", "/api/archive?opening=sicilian", "/api/boards/1/games"]
    paths += [f"/api/boards/1/games/1{tail}" for tail in ("", ".pgn", "/view")]
    with listening(venue.url) as viewer:
        text = "\n".join([str(viewer.until("snapshot")), *(venue.public.get(path).text for path in paths)])
    return re.sub(r"\d{4}-\d\d-\d\d", "", text)  # A date such as 2027-01-01 would seem to hold a result.


def test_every_public_output_waits_is_released_by_the_clock_and_survives_a_restart(venue, later):
    venue.set_up(delay_minutes=15, public_pictures=True)
    venue.round([("White A", "Black A")])
    venue.inject_events(1, *events_of("e4 c5")[1:], Settled(game=1, count=2), pictures={"after-c5": jpeg(9)})
    venue.feed(1).picture = jpeg(200)
    venue.command(1, type="result", result="1-0")
    assert (sans(venue.board(1)["record"]), venue.staff.get("/api/boards/1/camera.jpg").content) == (
        ["e4", "c5"],
        jpeg(200),
    )
    for _ in range(2):
        public = everything_public(venue)
        assert not [secret for secret in ("e4", "c5", "1-0", "Sicilian") if secret in public]
        assert '[White "White A"]' in public
        statuses = [
            venue.public.get(f"/api/boards/1/{path}").status_code for path in ("camera.jpg", "pictures/after-c5.jpg")
        ]
        assert statuses == [204, 404]
        assert venue.public.get("/api/boards/1/games/1/advice?ply=0").status_code == 404
        assert ok(venue.public.get("/api/event"))["rounds"][0]["state"] == "armed"
        with venue.down():
            later(7)
    with listening(venue.url) as viewer:
        viewer.until("snapshot")
        later(1.1)
        viewer.until("status", result="1-0")
    assert [each["san"] for each in viewer.messages if each["type"] == "move"] == ["e4", "c5"]
    assert "1. e4 c5 1-0" in venue.public.get("/api/rounds/1.pgn").text
    assert len(ok(venue.public.get("/api/archive?opening=sicilian"))["games"]) == 1
    assert venue.public.get("/api/boards/1/camera.jpg").content == jpeg(9)
    assert ok(venue.public.get("/api/event"))["rounds"][0]["state"] == "live"


def test_a_move_corrected_within_the_delay_is_never_shown(venue, later):
    venue.set_up(delay_minutes=15)
    venue.round([("White A", "Black A")])
    with listening(venue.url) as viewer:
        viewer.until("snapshot")
        venue.play(1, "d4 Nh6")
        later(10)
        venue.command(1, type="correct", index=1, move="Nf6")
        later(6)
        viewer.until("withheld")
        public = everything_public(venue)
        assert "Nh6" not in public
        assert ("d4" in public, "Nf6" in public) == (True, False)
        later(10)
        viewer.until("revision", san="Nf6")
    assert "Nh6" not in str(viewer.messages)
    numbers = [each["seq"] for each in viewer.messages if "seq" in each]
    assert numbers == list(range(1, len(numbers) + 1))


@pytest.mark.parametrize("restart", [False, True])
def test_a_game_cut_short_of_a_correction_has_no_result_until_it_is_whole(venue, later, restart):
    venue.set_up(delay_minutes=15)
    venue.round([("White A", "Black A")])
    venue.play(1, "e4 e5 Bc4 Nc6 Qh5 Nf6 Qxf7#")
    venue.command(1, type="sign")
    later(11)
    venue.command(1, type="correct", index=3, move="d6")
    later(5)
    if restart:
        with venue.down():
            pass
    eventually(lambda: "1. e4 e5 2. Bc4 *" in venue.public.get("/api/rounds/1.pgn").text)
    public = everything_public(venue)
    assert not [word for word in ("1-0", "1\u20130", "finished", "checkmate", "Nc6", "d6", "Qh5") if word in public]
    assert venue.board(1, venue.public)["record"]["signed"] is False
    with listening(venue.url) as viewer:
        viewer.until("snapshot")
        later(11)
        record = viewer.until("snapshot")["boards"][0]["record"]
    assert (sans(record)[3:], record["result"]) == (["d6", "Qh5", "Nf6", "Qxf7#"], "1-0")
    assert "2. Bc4 d6 3. Qh5 Nf6 4. Qxf7# 1-0" in venue.public.get("/api/rounds/1.pgn").text
    assert venue.board(1, venue.public)["record"] == venue.board(1)["record"]


def test_a_withheld_move_does_not_restart_the_clock(venue, later):
    venue.set_up(delay_minutes=15)
    venue.play(1, "e4")
    later(20)
    since = eventually(lambda: venue.board(1, venue.public)["san"] and venue.board(1, venue.public)["since"])
    venue.play(1, "a5")
    seq = venue.board(1)["seq"]
    later(10)
    venue.command(1, type="correct", index=1, move="c5")
    later(6)
    eventually(lambda: venue.board(1, venue.public)["seq"] == seq)
    assert venue.board(1, venue.public)["since"] == since
    with venue.down():
        pass
    assert venue.board(1, venue.public)["since"] == since


def test_the_last_round_drains_while_the_next_is_played_and_a_longer_delay_hides_at_once(venue, later):
    venue.set_up(delay_minutes=15)
    first = venue.round([("White A", "Black A")])
    later(20)
    venue.play(1, "f3 e5 g4 Qh4#")
    ok(venue.staff.post(f"/api/rounds/{first['id']}/close"))
    later(10)
    venue.round([("White B", "Black B")])
    venue.play(1, "c4")
    assert 0 < venue.console()["rounds"][0]["draining"] <= 300

    def shown():
        board = venue.board(1, venue.public)
        return board["sheet"]["white"]["name"], board["san"]

    assert shown() == ("White A", "")
    later(6)
    eventually(lambda: shown() == ("White A", "Qh4#"))
    later(10)
    eventually(lambda: shown() == ("White B", "c4"))
    venue.set_up(delay_minutes=20)
    assert shown() == ("White A", "Qh4#")


def test_only_settled_moves_are_relayed(venue):
    venue.round([("White A", "Black A")])
    venue.inject_events(1, *events_of("e4 e5 Nf3")[1:], Settled(game=1, count=2))
    assert "1. e4 e5 *" in venue.public.get("/api/rounds/1.pgn").text


def test_advice_comes_with_the_delayed_position_and_never_to_a_hall_screen(tmp_path, later):
    with running_server(tmp_path, settings={"delay_minutes": 15}) as venue:
        venue.play(1, "e4")
        later(10)
        venue.play(1, "e5")
        eventually(lambda: venue.board(1)["advice"])
        with listening(venue.url) as viewer, listening(venue.url, "/ws?advice=false") as screen:
            assert viewer.until("snapshot")["boards"][0]["advice"] is None
            screen.until("snapshot")
            later(6)
            viewer.until("suggestions", fen=plies_of("e4")[-1].fen)
            assert plies_of("e4 e5")[-1].fen not in str(viewer.messages)
            venue.set_up(name="So that a snapshot follows")
            screen.until("snapshot")
            assert venue.board(1, venue.public)["advice"]
        assert "probability" not in str(screen.messages)
