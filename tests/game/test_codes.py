"""Reason and notice codes, on new events and on those that were stored before there were codes."""

import json
from pathlib import Path
from typing import get_args

import pytest
from boardcast.game import codes
from boardcast.game.codes import NoticeCode, ReasonCode
from boardcast.game.editing.apply import amend
from boardcast.game.editing.commands import PlayMoves, TakeBack
from boardcast.game.errors import BoardcastError
from boardcast.game.events import Event, StatusChanged, fold
from boardcast.game.record import Notice, Record
from boardcast.game.sensor.live_pgn import pick_game
from boardcast.game.sensor.sync import SensorSync
from pydantic import TypeAdapter

from tests.support.games import events_of

# One event for each code, as the last release without codes wrote it.
STORED = json.loads((Path(__file__).parent / "events_without_codes.json").read_text())
EVENT = TypeAdapter(Event)


def stored_event(code):
    return EVENT.validate_json(json.dumps(STORED[code]))


def record_after(record, movetext):
    """The record once a restarted server has read a sensor board's file for ten seconds."""
    sync = SensorSync(record)
    game = pick_game(f'[Round "1.1"]\n\n{movetext}\n', 1)
    for second in range(10):
        sync.see(game, float(second))
    return sync.record


@pytest.mark.parametrize("code", [code for code in get_args(ReasonCode) if code in STORED])
def test_a_stored_ending_gets_its_code_in_an_event_and_in_a_journals_record(code):
    (record,) = fold([*events_of("e4"), stored_event(code)])
    assert (record.reason_code, record.reason) == (code, STORED[code]["reason"])
    assert Record.model_validate_json(record.model_dump_json(exclude={"reason_code"})) == record


@pytest.mark.parametrize("code", get_args(NoticeCode))
def test_a_stored_notice_gets_its_code_and_keeps_its_text(code):
    assert stored_event(code).notice.model_dump(exclude_unset=True) == STORED[code]["notice"] | {"code": code}


def test_other_text_gets_no_code():
    assert Notice(ply=0, text="taken back: 1. e4").code is None
    assert StatusChanged(game=1, status="result_needed", reason="the board was cleared").reason_code is None


def test_a_stored_mate_is_reopened_by_a_takeback_but_an_arbiters_result_is_not():
    for code, status in ("checkmate", "playing"), ("arbiter", "finished"):
        log = [*events_of("f3 e5 g4 Qh4#"), stored_event(code)]
        log += amend(fold(log)[0], TakeBack(index=3))
        assert fold(log)[0].status == status


def test_a_stored_refusal_still_keeps_the_sensor_boards_result_out():
    (refused,) = fold([*events_of("e4 e5"), stored_event("sensor_white_win_refused")])
    assert record_after(refused, "1. e4 e5 1-0").result == "*"
    assert record_after(refused, "1. e4 e5 0-1").result == "0-1"


def test_a_result_soon_after_a_stored_withdrawal_is_doubted():
    (record,) = fold([*events_of("e4 e5 Nf3 Nc6"), stored_event("sensor_moves_withdrawn")])
    assert record_after(record, "1. e4 e5 2. Nf3 Nc6 1-0").notices[-1].doubt


def test_rewording_a_reason_changes_no_behaviour(monkeypatch):
    monkeypatch.setitem(codes.REASON_TEXTS, "checkmate", "mate on the board")
    log = events_of("f3 e5 g4")
    log += amend(fold(log)[0], PlayMoves(index=3, moves="Qh4"))
    (mated,) = fold(EVENT.validate_json(event.model_dump_json()) for event in log)
    with pytest.raises(BoardcastError, match="ended by mate on the board"):
        amend(mated, PlayMoves(index=4, moves="a3"))
    assert fold([*log, *amend(mated, TakeBack(index=3))])[0].reason_code is None
