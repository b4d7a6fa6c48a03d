"""During a round, the public gets a game's advice only once it has ended, or behind a delay of 15 minutes."""

import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import chess
import pytest
from boardcast.broadcast.live.embargo import PositionsInPlay, public_embargo
from boardcast.broadcast.schemas.documents import Tournament
from boardcast.game.record import Record
from boardcast.services.advice.scheduler import AdviceScheduler

from tests.support.games import plies_of
from tests.support.outputs import ADVICE, FORMS, advice_statuses, boards_with_advice, listening_as, wait_for_advice
from tests.support.server import eventually, ok, running_server

PAIRS = [("White A", "Black A"), ("White B", "Black B")]
SUGGEST = {"url": "/api/suggest", "params": {"fen": chess.STARTING_FEN}}
RELEASED_EVENT = (
    '{"id":1,"name":"Open","site":"","time_control":"","rating_scale":"fide","delay_minutes":0.0,'
    '"withhold_advice":false,"public_pictures":false,"picture_days":30,"opened":0.0}'
)


@pytest.fixture
def advised(tmp_path):
    with running_server(tmp_path) as running:
        yield running


def has_advice_on(client, boards):
    """The public's advice follows the staff's by a moment."""
    eventually(lambda: [each["board"] for each in ok(client.get("/api/boards")) if each["advice"]] == boards)
    return boards_with_advice(client) == boards


@pytest.mark.parametrize(
    ("settings", "minutes", "is_round_on", "expected"),
    [
        ({}, 0, True, "all_games"),
        ({}, 14.9, True, "all_games"),
        ({}, 15, True, "none"),
        ({}, 0, False, "round_games"),
        ({"live_advice": True}, 0, True, "none"),
        ({"withhold_advice": True}, 60, False, "all_games"),
        ({"withhold_advice": True, "live_advice": True}, 0, False, "all_games"),
    ],
)
def test_an_event_stored_by_the_released_version_is_safe_until_changed(settings, minutes, is_round_on, expected):
    event = Tournament.model_validate(json.loads(RELEASED_EVENT) | settings)
    assert public_embargo(event, minutes * 60, is_round_on=is_round_on) == expected


def test_from_arming_to_the_last_result_no_public_output_has_advice_on_a_game_in_play(advised):
    venue, public = advised, advised.public
    venue.play(1, "c4")
    wait_for_advice(venue, 1)
    assert has_advice_on(public, [1])  # A club night's game, which the round makes a warm-up.
    first = venue.round(PAIRS, start=False)
    assert (advice_statuses(public, 1), public.get(**SUGGEST).status_code) == ({200}, 200)

    with ExitStack() as stack:
        viewers = [stack.enter_context(listening_as(venue.url, None, f"form={form}")) for form in FORMS]
        for viewer in viewers:
            viewer.until("snapshot")
        ok(venue.staff.post(f"/api/rounds/{first['id']}/arm"))
        for viewer in viewers:
            viewer.messages = [viewer.until("snapshot")]  # It takes the place of the advice that they hold.
        assert (boards_with_advice(public), advice_statuses(public, 1)) == ([], {403})
        assert public.get(**SUGGEST).status_code == 401

        ok(venue.staff.post(f"/api/rounds/{first['id']}/start"))
        venue.play(1, "e4 e5")
        venue.play(2, "d4")
        venue.play(3, "b3")  # Outside the pairings.
        wait_for_advice(venue, 1, 2, 3)
        assert (boards_with_advice(public), boards_with_advice(venue.staff)) == ([], [1, 2, 3])
        assert advice_statuses(public, 1, 1) | advice_statuses(public, 1, 2) | advice_statuses(public, 3) == {403}
        assert advice_statuses(venue.staff, 2) == {200}

        venue.command(1, type="result", result="1-0")
        for viewer, kind in zip(viewers, ("advice", "advice", "evaluation"), strict=True):
            assert viewer.until(kind)["board"] == 1
            *earlier, ending, _ = viewer.messages
            assert (ending["board"], '"finished"' in json.dumps(ending)) == (1, True)
            assert not ADVICE.search(json.dumps(earlier))
    assert (boards_with_advice(public), advice_statuses(public, 1, 2)) == ([1], {200})

    venue.command(1, type="resume")
    assert (boards_with_advice(public), advice_statuses(public, 1, 2)) == ([], {403})
    ok(venue.staff.post(f"/api/rounds/{first['id']}/close"))
    assert has_advice_on(public, [3])  # The round's games outlive it.
    assert (advice_statuses(public, 2), public.get(**SUGGEST).status_code) == ({403}, 401)
    venue.set_up(live_advice=True)
    assert has_advice_on(public, [1, 2, 3])


def test_only_a_delay_of_15_minutes_lets_it_through_and_a_shorter_one_takes_it_away_again(advised, later):
    advised.set_up(delay_minutes=15)
    advised.round(PAIRS[:1])
    advised.play(1, "e4")
    later(16)
    eventually(lambda: advised.board(1, advised.public)["san"] == "e4")
    eventually(lambda: (advised.board(1, advised.public)["advice"] or {}).get("evaluation"))
    assert (boards_with_advice(advised.public), advice_statuses(advised.public, 1)) == ([1], {200})
    advised.set_up(delay_minutes=14)
    advised.command(1, type="result", result="1-0")  # The public has yet to see it end.
    assert (boards_with_advice(advised.public), advice_statuses(advised.public, 1)) == ([], {403})


def test_a_finished_game_gives_no_advice_on_a_position_that_stands_on_another_board(advised):
    venue, public, path = advised, advised.public, "/api/boards/1/games/1"
    venue.round(PAIRS)
    venue.play(1, "e4 e5 Nf3 Nc6")
    venue.command(1, type="result", result="1/2-1/2")
    eventually(lambda: all(ok(public.get(f"{path}/evaluations"))))
    assert public.get(f"{path}/advice?ply=0").status_code == 200  # Though board 2 stands so.

    venue.play(2, "Nf3 e5 e4")
    assert [public.get(f"{path}/advice?ply={ply}").status_code for ply in (2, 3, 4)] == [200, 403, 200]
    assert [each is None for each in ok(public.get(f"{path}/evaluations"))] == [False, False, False, True, False]
    assert venue.staff.get(f"{path}/advice?ply=3").status_code == 200
    wait_for_advice(venue, 1)
    assert has_advice_on(public, [1])
    venue.play(2, "Nc6")
    assert boards_with_advice(public) == []
    venue.play(2, "Bb5")
    assert boards_with_advice(public) == [1]


def test_behind_a_short_delay_the_positions_that_follow_are_barred_too():
    finished, in_play = Record(game=1, plies=tuple(plies_of("e4 e5 Nf3 Nc6"))), PositionsInPlay()
    in_play.place(2, finished.fen_before(2), embargoed=True)
    assert [in_play.barred_plies(finished, delay) for delay in (0, 60, 900)] == [{2}, {2, 3, 4}, {2}]
    in_play.place(2, finished.fen_before(2), embargoed=False)
    assert in_play.barred_plies(finished, 60) == set()


def test_a_question_that_was_waiting_when_the_round_was_armed_is_refused(venue, monkeypatch):
    asked, armed = threading.Semaphore(0), threading.Event()

    async def slowly(*_, **__):
        asked.release()
        await asyncio.to_thread(armed.wait, 60)

    monkeypatch.setattr(AdviceScheduler, "advice", slowly)
    monkeypatch.setattr(AdviceScheduler, "suggest", slowly)
    venue.play(1, "e4")
    first = venue.round(PAIRS, start=False)
    with ThreadPoolExecutor(2) as pool:
        answers = (
            pool.submit(venue.public.get, "/api/boards/1/games/1/advice"),
            pool.submit(venue.public.get, **SUGGEST),
        )
        assert asked.acquire(timeout=60) and asked.acquire(timeout=60)
        ok(venue.staff.post(f"/api/rounds/{first['id']}/arm"))
        armed.set()
    assert [answer.result().status_code for answer in answers] == [403, 401]


def test_each_event_must_itself_agree_to_advice_during_rounds(venue):
    venue.set_up(live_advice=True)
    ok(venue.staff.post("/api/events", json={"name": "Next"}))
    venue.round(PAIRS)
    assert ok(venue.public.get("/api/event"))["advice_embargo"] == "all_games"
