"""The websocket's forms and channels, on a real hub and store, with lines that can be made to stall."""

import asyncio
import json
import random
from contextlib import closing

import pytest
from boardcast.broadcast.api.context import Audiences
from boardcast.broadcast.live import viewer
from boardcast.broadcast.live.channels import ViewerOptions
from boardcast.broadcast.schemas.compact_messages import schema_of
from boardcast.broadcast.schemas.documents import Tournament
from boardcast.broadcast.tournament.repository import Repository
from boardcast.game.advice import Advice, Evaluation, NamedMove
from boardcast.game.events import Settled, Update
from boardcast.game.pgn import PgnWriter
from boardcast.services.storage.document_store import SqliteDocumentStore
from boardcast.services.storage.event_store import EventStore
from websockets.client import ClientProtocol
from websockets.protocol import State
from websockets.uri import parse_uri

from tests.support.games import events_of
from tests.support.histories import history


class StallingSocket:
    """Its frames are read by the websockets library. It stalls after taking `room` more writes."""

    def __init__(self, hub, room=None, **options):
        self.messages, self.room, self.longest, self._text = [], room, 0, b""
        self._reader = ClientProtocol(parse_uri("ws://test"), state=State.OPEN, max_size=None)
        hub.fanout.admit(self, ViewerOptions(**options))

    def attach(self, connection):
        self.viewer = connection

    def write(self, data):
        assert self.room != 0
        self.longest = max(self.longest, len(data))
        self._reader.receive_data(data)
        assert self._reader.parser_exc is None
        for frame in self._reader.events_received():
            self._text += frame.data
            if frame.fin:
                self.messages.append(json.loads(self._text))
                self._text = b""
        self.room = self.room and self.room - 1
        if self.room == 0:
            self.viewer.pause()

    def go_on(self, room=None):
        self.room = room
        self.viewer.resume()

    def kinds(self):
        return [message["type"] for message in self.messages]

    def seqs(self):
        """Each board's latest, having checked that every event followed on from a snapshot or the one before."""
        for message in self.messages:
            if message["type"] == "snapshot":
                seqs = {state["board"]: state["seq"] for state in message["boards"]}
            elif "seq" in message:
                seqs[message["board"]] += 1
                assert message["seq"] == seqs[message["board"]]
        return seqs


@pytest.fixture
def public(tmp_path, monkeypatch):
    monkeypatch.setattr("boardcast.broadcast.live.channels.FLUSH_PAUSE", 0)
    monkeypatch.setattr("boardcast.broadcast.live.channels.SNAPSHOT_PAUSE", 0)
    with closing(EventStore(tmp_path)) as store:
        store.database._writer.execute("PRAGMA synchronous = OFF")
        repository = Repository(SqliteDocumentStore(store.database))
        asyncio.run(
            repository.save_without_journal([Tournament(id=1, name='An "open","boards":[', time_control="600+5")])
        )
        audience = Audiences(repository, store).public
        for board in (1, 2):
            audience.set_board(board, listed=True)
        yield audience


def play(audience, board, *events):
    for logged in audience.archive.append(board, audience.seq(board) + 1, Update(list(events))):
        audience.take(logged)


async def flushed():
    for _ in range(12):
        await asyncio.sleep(0)


@pytest.mark.parametrize("seed", range(6))
def test_each_form_says_what_a_fresh_look_at_the_log_does(public, seed):
    async def scenario():
        lines = full, lean, wall = [StallingSocket(public.hub, form=form) for form in ("full", "lean", "wall")]
        await flushed()
        left, tile = [], None
        for event, record in history(seed):
            play(public, 1, event)
            late = StallingSocket(public.hub, form="wall", board=1)
            await flushed()
            late.viewer.leave()
            whole, change = full.messages[-1], lean.messages[-1]
            if "pgn" in whole:
                standing = public.standing(1, public.archive.game(1, record.game)).model_dump(mode="json")
                assert {name: whole[name] for name in standing} == standing
                clocks, is_latest = change.pop("clocks"), record.game == public.hub.shown[1].game.record.game
                folded = clocks and left[: clocks.pop("index") * is_latest] + clocks["left"]
                assert (clocks and clocks | {"left": folded}) == whole.pop("clocks")
                left = (folded or []) if is_latest else left
                assert change.pop("sheet") == (whole["sheet"] if event.type == "game" else None)
                del whole["pgn"], whole["sheet"]
            assert change == whole
            tile = wall.messages[-1].get("tile", tile)
            assert [state["tile"] for state in late.messages[0]["boards"]] == [tile]
        for form, line in zip(("full", "lean", "wall"), lines, strict=True):
            assert line.seqs() == {1: public.seq(1), 2: 0}
            assert set(line.kinds()) <= set(schema_of(form)["discriminator"]["mapping"])

    asyncio.run(scenario())


def test_small_forms_stay_small_and_write_no_pgn(public, monkeypatch):
    async def scenario():
        monkeypatch.setattr(PgnWriter, "write", None)
        lines = [StallingSocket(public.hub, form=form) for form in ("lean", "wall")]
        await flushed()
        play(public, 1, *events_of("Nf3 Nf6 Ng1 Ng8 " * 30))
        await flushed()
        for line in lines:
            assert len(json.dumps(line.messages[-1])) < len(json.dumps(line.messages[6])) + 20
        clocks = public.hub.boards(lean=True)[0].clocks
        expected = {"white": clocks.left[-2], "black": clocks.left[-1], "estimated": True, "paused": False}
        tile = lines[1].messages[-1]["tile"]
        assert (tile["clocks"], tile["last"]["label"]) == (expected, "60... Ng8")

    asyncio.run(scenario())


def test_each_viewer_gets_the_board_and_the_advice_that_it_asked_for(public):
    async def scenario():
        choices = [{}, {"form": "lean"}, {"form": "wall"}, {"form": "wall", "advice": False}, {"board": 2}]
        lines = [StallingSocket(public.hub, **options) for options in choices]
        await flushed()
        play(public, 1, *events_of(""))
        quick = Advice(fen=public.hub.shown[1].game.record.fen, model="human", scale="online", ladder=())
        evaluation = Evaluation(score=0.6, source="a test", line=(NamedMove(uci="e2e4", san="e4"),))
        for advice in (quick, quick.model_copy(update={"evaluation": evaluation})):
            public.hub.show_advice(1, advice)
        await flushed()
        assert [" ".join(line.kinds()[2:]) for line in lines] == [
            "game advice suggestions advice",
            "game advice advice",
            "tile evaluation",
            "tile",
            "",
        ]
        assert (lines[2].messages[-1]["evaluation"]["line"], lines[4].seqs()) == ([], {2: 0})
        assert public.hub.traffic.messages == sum(len(line.messages) for line in lines)
        for line in lines:
            line.viewer.leave()
        assert not (public.hub.viewers or public.hub.fanout._channels)

    asyncio.run(scenario())


def test_a_change_of_settings_swallows_no_event_and_many_make_one_snapshot(public):
    async def scenario():
        line, log = StallingSocket(public.hub), events_of("e4 e5 Nf3")
        await flushed()
        for event in log:
            play(public, 1, event)
            public.hub.refresh()
        public.set_board(3, listed=True)
        play(public, 3, *log)
        await flushed()
        assert line.kinds()[2:] == ["game", "move", "move", "move", "snapshot", "time"]
        play(public, 3, Settled(game=1, count=1))
        await flushed()
        assert line.seqs() == {1: 4, 2: 0, 3: 5}

    asyncio.run(scenario())


@pytest.mark.parametrize("seed", range(3))
def test_a_viewer_who_stalls_at_any_point_costs_little_and_resumes_from_a_snapshot(public, monkeypatch, seed):
    monkeypatch.setattr(viewer, "MAX_BACKLOG", 6000)
    monkeypatch.setattr(viewer, "FRAGMENT_BYTES", 200)
    monkeypatch.setattr("boardcast.broadcast.live.channels.SNAPSHOT_WEIGHT", 1500)

    async def scenario():
        chance, slow, quick = random.Random(seed), StallingSocket(public.hub, room=1), StallingSocket(public.hub)
        await flushed()
        for event, _ in history(seed, 100):
            play(public, 1, event)
            if chance.random() < 0.1:
                public.hub.refresh()
            if chance.random() < 0.1:
                slow.go_on(chance.randint(1, 9))
            await flushed()
            assert sum(weight for _, weight in slow.viewer._backlog) <= 6000
        slow.go_on()
        await flushed()
        assert slow.seqs() == quick.seqs() == {1: 100, 2: 0}
        assert (sum("seq" in message for message in quick.messages), public.hub.traffic.resyncs > 0) == (100, True)

    asyncio.run(scenario())
