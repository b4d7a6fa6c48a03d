"""Changing the delay while the boards play on."""

import asyncio
import random
from contextlib import closing

import pytest
from boardcast.broadcast import slices
from boardcast.broadcast.api.context import Audiences
from boardcast.broadcast.live.hub_events import EventShown
from boardcast.broadcast.tournament.repository import Repository
from boardcast.game.events import Update
from boardcast.services.storage.database import CannotWrite
from boardcast.services.storage.document_store import SqliteDocumentStore
from boardcast.services.storage.event_store import EventStore

from tests.broadcast.live.test_channels import StallingSocket, flushed
from tests.support.games import events_of
from tests.support.histories import history

BOARDS = (1, 2, 3)


class Hall:
    """A store and its two audiences, on a clock that moves only when told to."""

    def __init__(self, store):
        self.now = 1.8e9
        self.store = store
        self.stored_at = {}
        self.repository = Repository(SqliteDocumentStore(store.database))
        self.repository.clock = store.clock = lambda: self.now
        self.audiences = Audiences(self.repository, store)
        self.public = self.audiences.public
        for board in BOARDS:
            self.add_board(board)

    def add_board(self, board):
        for view in self.audiences.both:
            view.set_board(board, listed=True)

    def play(self, board, *events):
        for logged in self.store.append(board, self.store.last_seq(board) + 1, Update(list(events))):
            self.stored_at[board, logged.seq] = logged.at
            for view in self.audiences.both:
                view.take(logged)

    def set_delay(self, minutes):
        event = self.repository.tournament.model_copy(update={"delay_minutes": minutes})
        return asyncio.create_task(self.repository.change("Organiser", "Set the delay", [event]))

    def after_restart(self):
        repository = Repository(SqliteDocumentStore(self.store.database))
        repository.clock = self.store.clock
        public = Audiences(repository, self.store).public
        for board in self.public.hub.shown:
            public.set_board(board, listed=True)
        return public


@pytest.fixture
def hall(tmp_path, monkeypatch):
    monkeypatch.setattr(slices, "SLICE", 0)
    monkeypatch.setattr("boardcast.broadcast.live.channels.FLUSH_PAUSE", 0)
    monkeypatch.setattr("boardcast.broadcast.live.channels.SNAPSHOT_PAUSE", 0)
    with closing(EventStore(tmp_path)) as store:
        store.database._writer.execute("PRAGMA synchronous = OFF")
        yield Hall(store)


def boards_of(view):
    return {
        number: (shown.seq, shown.game and shown.game.record.model_dump()) for number, shown in view.hub.shown.items()
    }


@pytest.mark.parametrize("seed", range(4))
def test_nothing_comes_early_and_no_event_is_lost_or_reordered_while_the_delay_changes(hall, seed):
    rng = random.Random(seed)
    logs = {board: history(10 * seed + board, 10_000) for board in BOARDS}
    required_delay = 0
    early = []

    def check_time(change):
        if isinstance(change, EventShown) and hall.stored_at[change.board, change.seq] + required_delay > hall.now:
            early.append(change)

    def play_one():
        hall.now += rng.uniform(0, 4)
        board = rng.choice(BOARDS)
        hall.play(board, next(logs[board])[0])

    async def scenario():
        nonlocal required_delay
        hall.public.hub.subscribe(check_time)
        viewer = StallingSocket(hall.public.hub)
        staff = StallingSocket(hall.audiences.staff.hub)
        await flushed()
        played_meanwhile = 0
        for minutes in (1, 0.25, 0, 0.5, 2, 0):
            for _ in range(15):
                play_one()
            change = hall.set_delay(minutes)
            await asyncio.sleep(0)
            required_delay = 60 * minutes  # From the moment that it is asked for.
            for _ in range(25):
                if not change.done():
                    play_one()
                    played_meanwhile += 1
                await asyncio.sleep(rng.choice([0, 0.001]))
            await change
            await hall.public._release_all()
            assert boards_of(hall.public) == boards_of(hall.after_restart())

        await asyncio.sleep(0.05)
        assert (early, played_meanwhile > 30) == ([], True)
        assert viewer.seqs() == staff.seqs() == {board: hall.store.last_seq(board) for board in BOARDS}
        assert sum("seq" in message for message in staff.messages) == len(hall.stored_at)

    asyncio.run(scenario())


def test_a_board_that_is_added_during_a_change_gets_the_new_delay(hall):
    async def scenario():
        change = hall.set_delay(1)
        await asyncio.sleep(0)
        hall.add_board(4)
        hall.play(4, *events_of("e4"))
        await change
        assert hall.public.hub.latest_game(4) is None
        hall.now += 60
        await hall.public._release_all()
        assert hall.public.hub.board_state(4).san == "e4"

    asyncio.run(scenario())


def test_a_change_that_cannot_be_stored_leaves_the_delay_as_it_was_and_loses_nothing(hall, monkeypatch):
    def fail(*_):
        raise CannotWrite("the disk is full")

    async def scenario():
        monkeypatch.setattr(hall.repository.storage, "write", fail)
        running = asyncio.create_task(hall.public.run())
        change = hall.set_delay(1)
        await asyncio.sleep(0)
        hall.play(1, *events_of("e4"))
        with pytest.raises(CannotWrite):
            await change
        async with asyncio.timeout(10):
            while hall.public.hub.board_state(1).san != "e4":
                await asyncio.sleep(0.01)
        assert hall.public.delay == 0
        running.cancel()

    asyncio.run(scenario())
