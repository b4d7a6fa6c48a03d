"""The pages fold events into a record with record.js, and the server with game/events.py. The two must agree."""

from typing import get_args

import chess
from boardcast.game.events import Clocked, ClocksSet, Event, Noticed, Revised, Signed, StatusChanged, apply
from boardcast.game.record import ClockSetting, Notice

from tests.support import pages
from tests.support.games import events_of, plies_of
from tests.support.histories import history

browser, server, tab = pages.browser, pages.server, pages.tab

CHESS960_START = chess.Board.from_chess960_pos(0).fen()
RARE_EVENTS = [
    *events_of("e4 e5 Nf3"),
    Clocked(game=1, index=1, clock=61.5),
    Clocked(game=1, index=1, clock=None),
    ClocksSet(game=1, clock_settings=(ClockSetting(ply=0, white=60, black=90),)),
    Noticed(game=1, notice=Notice(ply=2, text="the board was nudged")),
    Revised(game=1, index=0, plies=tuple(plies_of("d4")), start_fen=chess.STARTING_FEN, notices=(), by_hand=True),
    StatusChanged(game=1, status="needs_attention", reason="a piece is missing", squares=("a1",), picture="key"),
    StatusChanged(game=1, status="finished", result="0-1", reason="forfeit", reason_code="forfeit"),
    Signed(game=1),
    Revised(game=1, index=0, plies=(), start_fen=CHESS960_START, chess960=True),
]
"""What the seeded histories do not have."""

FOLD_IN_PAGE = """async (events) => {
  const { apply } = await import("/static/record.js");
  const games = new Map();
  return events.map((event) => {
    games.set(event.game, apply(games.get(event.game), event));
    return games.get(event.game);
  });
}"""


def test_the_page_and_the_server_have_the_same_record_after_every_event(tab):
    events = RARE_EVENTS + [event for seed in range(4) for event, _ in history(seed)]
    every_kind = get_args(get_args(Event)[0])
    assert {type(event) for event in events} == set(every_kind)

    page_records = tab("/api/event").evaluate(FOLD_IN_PAGE, [event.model_dump(mode="json") for event in events])
    games = {}
    for event, page_record in zip(events, page_records, strict=True):
        games[event.game] = apply(games.get(event.game), event)
        assert page_record == games[event.game].model_dump(mode="json"), event
