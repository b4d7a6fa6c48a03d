import asyncio
import json

from boardcast.broadcast.archive import DatedRecord
from boardcast.broadcast.hub import MAX_BACKLOG, Hub
from boardcast.broadcast.messages import CameraState, Suggestion, SuggestionsMessage
from boardcast.game.events import Settled, StatusChanged, fold

from tests.support.games import events_of


def hub_after(log):
    hub = Hub()
    hub.add_board(1, len(log), DatedRecord(fold(log)[-1], 0), CameraState(state="live"))
    return hub


def test_a_viewer_who_stops_reading_gets_a_new_snapshot_and_the_others_miss_nothing():
    async def scenario():
        hub = hub_after(events_of(""))
        with hub.viewer() as slow, hub.viewer() as quick:
            await slow.next(), await quick.next()
            for seq in range(2, 2 * MAX_BACKLOG):
                hub.show_event(1, seq, Settled(game=1, count=0), hub.games()[1])
                assert json.loads(await quick.next())["seq"] == seq
            assert json.loads(await slow.next())["boards"][0]["seq"] == seq
            hub.show_event(1, seq + 1, Settled(game=1, count=0), hub.games()[1])
            assert json.loads(await slow.next())["seq"] == seq + 1
        assert not hub.viewers

    asyncio.run(scenario())


def test_suggestions_last_only_as_long_as_their_position():
    log = events_of("e4 e5")
    hub = hub_after(log[:2])
    advice = SuggestionsMessage(board=1, fen=fold(log[:2])[0].fen, suggestions=(Suggestion(rating=1200, moves=()),))
    hub.show_news(advice)
    hub.show_event(1, 3, Settled(game=1, count=1), hub.games()[1])
    assert hub.boards()[0].suggestions == advice.suggestions
    hub.show_event(1, 4, log[2], DatedRecord(fold(log)[0], 0))
    hub.show_news(advice)
    assert hub.boards()[0].suggestions == ()


def test_a_result_for_an_earlier_game_leaves_the_latest_on_the_board():
    log = [*events_of("e4"), *events_of("d4", game=2), StatusChanged(game=1, status="finished", result="1-0")]
    hub = hub_after(log[:-1])
    hub.show_event(1, len(log), log[-1], DatedRecord(fold(log)[0], 0))
    assert (hub.boards()[0].san, hub.boards()[0].seq) == ("d4", len(log))
