import asyncio
from contextlib import asynccontextmanager, closing

import chess
import pytest
from boardcast.broadcast.api.context import Audiences
from boardcast.broadcast.api.routes.advice import AdviceBusy
from boardcast.broadcast.schemas.messages import Sheet
from boardcast.broadcast.schemas.stored_game import DatedRecord
from boardcast.broadcast.tournament.repository import Repository
from boardcast.game.advice import Advice, Evaluation
from boardcast.game.events import GameStarted, MovePlayed
from boardcast.game.record import Record
from boardcast.models.moves.analysis.protocol import ANSWERED, REQUEST_ADAPTER
from boardcast.services.advice import scheduler
from boardcast.services.advice.queue import AdviceKey, AdviceQueue, CachedAdvice
from boardcast.services.advice.scheduler import AdviceScheduler
from boardcast.services.cluster import membership
from boardcast.services.cluster.advisor import ADVISOR, RemoteAnalyzerPool, advise
from boardcast.services.cluster.membership import Members, Membership
from boardcast.services.cluster.redis_rpc import STORE, RedisRpc
from boardcast.services.cluster.role import RoleContext
from boardcast.services.host.tasks import in_background
from boardcast.services.monitoring import Metrics
from boardcast.services.storage.document_store import SqliteDocumentStore
from boardcast.services.storage.event_store import EventStore
from fastapi import HTTPException

from tests.support.games import plies_of
from tests.support.processes import WAIT_TIMEOUT
from tests.support.redis_server import RedisServer


class ScriptedPool:
    """Its members answer once `may_answer` is set, with empty advice that is signed with their name."""

    def __init__(self, *names):
        self.names, self.calls, self.may_answer = names, [], asyncio.Event()

    def members(self):
        return self.names

    async def send_request(self, member, text):
        call = REQUEST_ADAPTER.validate_json(text)
        self.calls.append(call)
        await self.may_answer.wait()
        evaluation = call.quick and Evaluation(score=0.5, source=member)
        advice = Advice(fen=call.position.board().fen(), model=member, scale="fide", ladder=(), evaluation=evaluation)
        return ANSWERED + advice.model_dump_json().encode()

    def asked(self):
        return [(call.position.moves, "deep" if call.quick else "quick") for call in self.calls]


@pytest.fixture
def audiences(tmp_path):
    with closing(EventStore(tmp_path)) as store:
        yield Audiences(Repository(SqliteDocumentStore(store.database)), store)


def show(audience, board, moves):
    record = Record(game=1, plies=tuple(plies_of(moves)))
    audience.set_board(board, listed=True)
    event = GameStarted(game=1, start_fen=record.start_fen)
    if record.plies:
        event = MovePlayed(game=1, index=len(record.plies) - 1, ply=record.plies[-1])
    audience.hub.show_event(board, len(record.plies) + 1, event, DatedRecord(record, 0.0, 0.0))


def is_advised(audience, *boards):
    shown = [audience.hub.shown[board].advice for board in boards]
    return all(advice and advice.evaluation for advice in shown)


async def until(condition):
    async with asyncio.timeout(WAIT_TIMEOUT):
        while not condition():
            await asyncio.sleep(0.01)


def test_boards_take_turns_all_get_suggestions_before_any_gets_more_and_a_position_is_worked_on_once(audiences):
    async def check():
        pool, (staff, public) = ScriptedPool("one"), audiences.both
        async with in_background(AdviceScheduler(pool, audiences.both).run()):
            show(staff, 1, "e4")
            await until(lambda: pool.calls)
            for board, moves in ((2, "d4"), (3, "c4"), (4, "e4"), (2, "d4 d5")):
                show(staff, board, moves)
            pool.may_answer.set()
            await until(lambda: is_advised(staff, 1, 2, 3, 4))
            show(public, 3, "c4")
            await until(lambda: is_advised(public, 3))
        assert pool.asked()[:3] == [("e2e4", "quick"), ("d2d4 d7d5", "quick"), ("c2c4", "quick")]
        assert sorted(pool.asked()[3:]) == [("c2c4", "deep"), ("d2d4 d7d5", "deep"), ("e2e4", "deep")]

    asyncio.run(check())


def test_viewers_variations_wait_for_everyone_else_are_bounded_and_share_no_answer_with_staff(audiences, monkeypatch):
    monkeypatch.setattr(scheduler, "MAX_QUESTIONS", 2)

    async def check():
        pool = ScriptedPool("one")
        advisor = AdviceScheduler(pool, audiences.both)

        def ask(moves, is_staff=False):
            record = Record(game=1, plies=tuple(plies_of(moves)))
            return asyncio.create_task(advisor.variation_advice(record, Sheet(), None, is_staff=is_staff))

        async with in_background(advisor.run()):
            show(audiences.staff, 1, "e4")
            await until(lambda: pool.calls)
            viewers = [ask(moves) for moves in ("e4", "e4", "h4", "a4")]
            with pytest.raises(AdviceBusy):
                await viewers.pop()
            commentator = ask("h4", is_staff=True)
            show(audiences.staff, 2, "d4")
            await asyncio.sleep(0.02)
            pool.may_answer.set()
            await asyncio.gather(commentator, *viewers)
            await ask("e4")
        assert [moves for moves, part in pool.asked() if part == "quick"] == ["e2e4", "d2d4", "h2h4", "e2e4", "h2h4"]

    asyncio.run(check())


def test_a_reviews_next_position_waits_for_every_live_board(audiences):
    async def check():
        pool = ScriptedPool("one")
        advisor = AdviceScheduler(pool, audiences.both)
        request = AdviceKey.of(Record(game=1, plies=tuple(plies_of("h4"))), Sheet()).request(None)
        async with in_background(advisor.run()):
            show(audiences.staff, 1, "e4")
            await until(lambda: pool.calls)
            review = asyncio.create_task(advisor.answer(request, "review"))
            for board, move in enumerate(["a3", "b3", "c3", "d3", "e3", "f3"], 2):
                show(audiences.staff, board, move)
            pool.may_answer.set()
            await review
        assert (len(pool.calls), pool.asked()[-1]) == (15, ("h2h4", "quick"))

    asyncio.run(check())


def test_a_move_has_the_advisor_look_at_its_own_board_alone(audiences, monkeypatch):
    async def check():
        pool, staff, looked_at, key_of = ScriptedPool("one", "two"), audiences.staff, [], AdviceKey.of
        pool.may_answer.set()
        async with in_background(AdviceScheduler(pool, audiences.both).run()):
            for board in range(1, 101):
                show(staff, board, "")
            await until(lambda: is_advised(staff, *range(1, 101)))
            monkeypatch.setattr(
                AdviceKey, "of", lambda record, sheet: looked_at.append(record) or key_of(record, sheet)
            )
            show(staff, 7, "e4")
            await until(lambda: is_advised(staff, 7))
        assert [len(record.plies) for record in looked_at] == [1, 1, 1]

    asyncio.run(check())


@pytest.mark.parametrize(("boards", "minutes", "kept"), [(1, 0, 1000), (16, 0, 2048), (16, 15, 5648), (32, 60, 25_000)])
def test_only_as_much_advice_is_kept_as_the_boards_and_the_delay_need(audiences, boards, minutes, kept):
    for board in range(1, boards + 1):
        audiences.public.set_board(board, listed=True)
    audiences.public.delay = 60 * minutes
    queue = AdviceQueue(audiences.both, lambda: None)
    keys = [AdviceKey(str(number), "", False, None, None, "fide") for number in range(kept + 10)]
    for key in keys:
        queue.store(key, CachedAdvice(b"", is_complete=True))
    assert set(queue.cache) == set(keys[10:])


def test_a_hall_that_keeps_the_advisor_busy_does_not_starve_a_question(audiences, monkeypatch):
    async def check():
        pool, staff = ScriptedPool("one"), audiences.staff
        advisor = AdviceScheduler(pool, audiences.both)
        async with in_background(advisor.run()):
            for board, move in enumerate(("a3", "b3", "c3", "d3", "e3"), 1):
                show(staff, board, move)
            game = DatedRecord(Record(game=1), 0.0, 0.0)
            pool.may_answer.set()
            await advisor.advice(game.record, audiences.game_headers.sheet_of(9, game), None)
        assert pool.asked().index(("", "quick")) == 2

    monkeypatch.setattr(scheduler, "LIVE_TURNS", 2)
    asyncio.run(check())


def test_advisors_work_side_by_side_and_a_silent_ones_position_goes_to_another(audiences, monkeypatch):
    @asynccontextmanager
    async def role(url, pool):
        rpc = RedisRpc(url, ADVISOR)
        context = RoleContext(rpc, Membership(rpc), Metrics(ADVISOR))
        async with in_background(rpc.run(), advise(pool, context), context.membership.run()):
            yield rpc

    async def check(url):
        rpc, staff = RedisRpc(url, STORE), audiences.staff
        members = Members(rpc)
        advisor = AdviceScheduler(RemoteAnalyzerPool(rpc, members), audiences.both)
        stuck, sound = ScriptedPool("stuck"), ScriptedPool("sound")
        async with in_background(rpc.run(), members.run(), advisor.run()):
            show(staff, 1, "e4")
            with pytest.raises(HTTPException, match="503: no advisor is running"):
                await advisor.suggest(chess.Board(), 1500, "online", None)
            async with role(url, stuck) as stopped:
                await until(lambda: stuck.calls)
                async with role(url, sound):
                    show(staff, 2, "d4")
                    await until(lambda: sound.calls)
                    asked = rpc.sent
                    await until(lambda: rpc.sent > asked + 6)
                    sound.may_answer.set()
                    await until(lambda: is_advised(staff, 2))
                    stopped.send = lambda *_: None
                    monkeypatch.setattr(membership, "MEMBER_TIMEOUT", 1.5)
                    await until(lambda: is_advised(staff, 1))
        assert (stuck.asked(), staff.hub.shown[1].advice.model) == ([("e2e4", "quick")], "sound")
        assert len(sound.asked()) == 4  # Slow as it was, and however often it was asked, it did each step once.

    monkeypatch.setattr("boardcast.services.cluster.advisor.RESEND_INTERVAL", 0.3)
    with RedisServer() as redis:
        asyncio.run(check(redis.url))
