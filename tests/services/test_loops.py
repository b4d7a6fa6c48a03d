"""The bus, and the keeper on it."""

import asyncio
import threading
from contextlib import closing

import pytest
from boardcast.game.errors import BoardcastError
from boardcast.game.events import Update, fold
from boardcast.services import keeper
from boardcast.services.bus import MemoryBus, Topic
from boardcast.services.database import CannotWrite
from boardcast.services.keeper import Keeper
from boardcast.services.store import Store
from boardcast.services.topics import NEWS, OBSERVED, STORED, Observed

from tests.support.games import events_of

LOG = events_of("e4 e5 Nf3")


def run(scenario):
    return asyncio.run(asyncio.wait_for(scenario, 60))


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(keeper, "RETRY_DELAY", 0.01)
    with closing(Store(tmp_path)) as store:
        yield store


def test_a_full_queue_holds_the_publisher_back_and_drops_nothing():
    async def scenario():
        bus, topic, sent = MemoryBus(), Topic("numbers", limit=2), []
        inbox = bus.subscribe(topic)

        async def count():
            for number in range(9):
                await bus.publish(topic, number)
                sent.append(number)
            await bus.close(topic)

        counting = asyncio.create_task(count())
        await asyncio.sleep(0.01)
        assert sent == [0, 1]
        assert [number async for number in inbox] == list(range(9))
        await counting

    run(scenario())


def test_an_event_is_stored_before_it_is_sent_and_a_repeat_is_not_sent_again(store):
    async def scenario():
        bus = MemoryBus()
        outbox, keeping = bus.subscribe(STORED), asyncio.create_task(Keeper(store, bus, lambda: False).run())
        for first, events in ((1, LOG[:3]), (2, LOG[1:])):
            await bus.publish(OBSERVED, Observed(1, first, Update(events)))
        await bus.close(OBSERVED)
        sent = [(stored, store.last_seq(1) >= stored.seq) async for stored in outbox]
        await keeping
        assert [(stored.seq, stored.event, kept) for stored, kept in sent] == [
            (seq, event, True) for seq, event in enumerate(LOG, 1)
        ]
        assert [sent[-1][0].after.record] == fold(LOG)

    run(scenario())


def test_what_waits_is_stored_at_once_and_a_bad_update_loses_none_before_it(store):
    async def scenario():
        bus, commits = MemoryBus(), []
        outbox, keeping = bus.subscribe(STORED), asyncio.create_task(Keeper(store, bus, lambda: False).run())
        store.database._writer.set_trace_callback(lambda statement: statement == "COMMIT" and commits.append(1))
        for seq, event in enumerate(LOG[:3], 1):
            for board in range(1, 11):
                await bus.publish(OBSERVED, Observed(board, seq, Update([event])))
        stored = [await anext(outbox) for _ in range(30)]
        assert (len(commits), [each.after.record for each in stored[-10:]]) == (1, fold(LOG[:3]) * 10)
        await bus.publish(OBSERVED, Observed(1, 4, Update(LOG[3:])))
        await bus.publish(OBSERVED, Observed(2, 9, Update(LOG[3:])))
        with pytest.raises(BoardcastError, match="event 9 of board 2"):
            await keeping
        assert [store.game(1, 1).record] == fold(LOG)

    run(scenario())


@pytest.mark.parametrize("outcome", ["room is made", "the server stops"])
def test_moves_wait_out_a_full_disk(store, outcome):
    async def scenario():
        bus, stopping = MemoryBus(), threading.Event()
        news, outbox = bus.subscribe(NEWS), bus.subscribe(STORED)
        keeping = asyncio.create_task(Keeper(store, bus, stopping.is_set).run())
        store.database._writer.execute("PRAGMA max_page_count = 1")
        await bus.publish(OBSERVED, Observed(1, 1, Update(LOG, {"large": bytes(100_000)})))
        await bus.close(OBSERVED)
        assert not (await anext(news)).storing
        if outcome == "the server stops":
            stopping.set()
            with pytest.raises(CannotWrite, match="the disk is full; the latest moves were not stored"):
                await keeping
        else:
            with store.database._write_turn:
                store.database._writer.execute("PRAGMA max_page_count = 1000")
            assert [stored.event async for stored in outbox] == LOG
            assert (await anext(news)).storing

    run(scenario())
