"""Schedules the computing of advice on a pool of analyzers. No move ever waits for it."""

import asyncio
import logging
import time
import zlib
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Hashable, Sequence
from contextlib import suppress
from functools import partial
from typing import Literal, TypeVar

import chess
from cachetools import LRUCache
from fastapi import HTTPException

from ...broadcast.api.response_cache import ResponseCache
from ...broadcast.api.routes.advice import AdviceBusy
from ...broadcast.live.log_view import LogView
from ...broadcast.schemas.messages import Sheet
from ...game.advice import Advice, Answer, Evaluation, LikelyLine, Scale
from ...game.errors import BoardcastError
from ...game.record import Record
from ...models.moves.analysis.pool import AnalyzerPool, AnalyzerUnavailable
from ...models.moves.analysis.protocol import (
    AnalysisFailed,
    AnalysisRequest,
    EvaluationRequest,
    LineRequest,
    PositionWithHistory,
    SuggestionRequest,
    reply_content,
)
from .queue import AdviceKey, AdviceQueue, CachedAdvice

MAX_EVALUATIONS = 50_000
"""Kept in memory, at 0.4 kB each: the graphs of some 500 games."""
MAX_QUESTIONS = 16
"""API requests of each priority that may wait for an analyzer."""
EXPLORED_SECONDS = 3600.0
"""For how long the advice on a variation, or a likely line, is kept if there is room."""
MAX_UNEVALUATED = 2000
QUESTION_TIMEOUT = 60.0
LIVE_TURNS = 8
"""After so many jobs in a row for live boards, a question gets one, so that busy boards cannot starve questions."""
UNRESPONSIVE_PAUSE = 3.0
"""Seconds for which an analyzer that did not answer gets no job, so that its position goes to another."""
MEMBER_CHECK_INTERVAL = 0.5
"""Seconds between two looks at which analyzers the pool has."""

T = TypeVar("T")
Job = Callable[[str], Awaitable[None]]
"""Takes the name of the pool's member that is to do the work."""
Priority = Literal["staff", "public", "exploring", "review"]
"""Whose question it is, the most urgent first. Viewers who try moves or move the rating slider are `exploring`."""
log = logging.getLogger(__name__)


class AdviceScheduler:
    """Gives each free analyzer the most urgent job.

    The order is: suggestions for live boards, their lines and evaluations, questions from the API by `Priority`, the
    evaluations for graphs, and then reviews. Exploring viewers get at most half of one analyzer's time.
    """

    def __init__(self, pool: AnalyzerPool | None, audiences: Sequence[LogView]) -> None:
        """With no pool there is no advice."""
        self._pool = pool
        self._evaluations: LRUCache[str, str | None] = LRUCache(MAX_EVALUATIONS)
        """By FEN. As JSON they take half the memory, and the garbage collector need not scan them."""
        self._questions: dict[Priority, OrderedDict[asyncio.Future[str | None], asyncio.Event]] = {
            "staff": OrderedDict(),
            "public": OrderedDict(),
            "exploring": OrderedDict(),
            "review": OrderedDict(),
        }
        """For each waiting question, the future that grants it a member, and the event that it sets when done."""
        self._may_explore = True
        self._explored = ResponseCache[bytes](len)
        """Viewers share no entry with staff or live boards: a quick answer would tell which move has been played."""
        self._unevaluated: dict[str, bool] = {}
        """FENs, each with whether it is of Chess960."""
        self._busy: set[str] = set()
        self._unresponsive: set[str] = set()
        self._live_turns = 0
        self._work_to_do = asyncio.Event()
        self._queue = AdviceQueue(audiences if pool else (), self._work_to_do.set)
        self._cache = self._queue.cache

    @property
    def backlog(self) -> int:
        """How many live boards, counted for each audience, wait for some of their advice."""
        return len(self._queue)

    def close(self) -> None:
        if self._pool:
            self._pool.close()

    async def run(self) -> None:
        """Hand out jobs until cancelled."""
        if self._pool is None:
            return await asyncio.Future()

        async with asyncio.TaskGroup() as jobs:
            while True:
                self._work_to_do.clear()
                await self._queue.process_changes()
                members = self._pool.members()
                self._unresponsive.intersection_update(members)
                for waiting in self._questions.values():
                    while waiting and not members:
                        await _lend_member(*waiting.popitem(), None)

                for member in members:
                    job = None if member in self._busy else self._next_job()
                    if job is not None:
                        self._busy.add(member)
                        jobs.create_task(self._run_job(job, member))

                with suppress(TimeoutError):
                    async with asyncio.timeout(MEMBER_CHECK_INTERVAL):
                        await self._work_to_do.wait()

    async def advice(self, record: Record, sheet: Sheet, scale: Scale | None, *, is_staff: bool = False) -> Advice:
        """The complete advice for a game's last position. Raises AdviceBusy if it cannot be had in time."""
        key = AdviceKey.of(record, sheet, scale)

        async def complete(member: str) -> CachedAdvice:
            cached = self._cache.get(key)
            while cached is None or not cached.is_complete:
                await self._improve(key, member)
                cached = self._cache.get(key)
            return cached

        cached = self._cache.get(key)
        if cached is None or not cached.is_complete:
            cached = await self._ask(complete, "staff" if is_staff else "public")
        advice = cached.advice()
        if advice is None:
            raise BoardcastError(f"no suggestions for {record.fen}")
        return advice

    async def variation_advice(self, record: Record, sheet: Sheet, scale: Scale | None, *, is_staff: bool) -> Advice:
        """Like `advice`, for a record that ends with moves which were not played."""
        key = AdviceKey.of(record, sheet, scale)

        async def complete(member: str) -> bytes:
            quick = Advice.model_validate_json(await self._send(key.request(None), member))
            return await self._send(key.request(quick), member)

        return Advice.model_validate_json(await self._explore(key, complete, is_staff=is_staff))

    async def likely_line(self, record: Record, rating: int, scale: Scale, *, is_staff: bool) -> LikelyLine:
        """How players of a rating might go on from a record's last position. Raises AdviceBusy."""
        request = LineRequest(position=PositionWithHistory.of(record), rating=rating, scale=scale)
        text = await self._explore(request.model_dump_json(), partial(self._send, request), is_staff=is_staff)
        return LikelyLine.model_validate_json(text)

    async def suggest(self, board: chess.Board, rating: int, scale: Scale, model: str | None) -> Answer:
        """What a player of a rating would play in any position. Raises AdviceBusy if it cannot be had in time."""
        position = PositionWithHistory(origin=board.fen(), chess960=board.chess960)
        request = SuggestionRequest(position=position, rating=rating, scale=scale, model=model)
        return Answer.model_validate_json(await self.answer(request, "public"))

    async def answer(self, request: AnalysisRequest, priority: Priority) -> bytes:
        """The JSON of an analyzer's reply. Raises AdviceBusy if it cannot be had in time."""
        return await self._ask(partial(self._send, request), priority)

    def require_analyzer(self) -> None:
        """Raise HTTPException if advice is turned off, or no analyzer is running."""
        if not self._require_pool().members():
            raise HTTPException(503, "no advisor is running: start `boardcast advisor`", {"Retry-After": "5"})

    def evaluations(self, record: Record) -> list[Evaluation | None]:
        """The known evaluation of each position of a game. The missing ones are queued."""
        self._require_pool()
        fens = [record.fen_before(index) for index in range(len(record.plies) + 1)]
        for fen in fens:
            if fen not in self._evaluations and len(self._unevaluated) < MAX_UNEVALUATED:
                self._unevaluated[fen] = record.chess960
                self._work_to_do.set()
        texts = map(self._evaluations.get, fens)
        return [None if text is None else Evaluation.model_validate_json(text) for text in texts]

    def _next_job(self) -> Job | None:
        questions = self._questions["staff"] or self._questions["public"]
        is_question_due = bool(questions) and self._live_turns >= LIVE_TURNS
        key = None if is_question_due else self._queue.take()
        if key is not None:
            self._live_turns += 1
            return partial(self._improve_live, key)
        if questions:
            self._live_turns = 0
            return partial(_lend_member, *questions.popitem(last=False))
        if self._questions["exploring"] and self._may_explore:
            self._may_explore = False
            return partial(self._lend_and_rest, *self._questions["exploring"].popitem(last=False))
        if self._unevaluated:
            return partial(self._evaluate, *self._unevaluated.popitem())
        if self._questions["review"]:
            return partial(_lend_member, *self._questions["review"].popitem(last=False))
        return None

    async def _run_job(self, job: Job, member: str) -> None:
        with suppress(AnalyzerUnavailable):
            await job(member)
        if member in self._unresponsive:
            self._work_to_do.set()
            await asyncio.sleep(UNRESPONSIVE_PAUSE)
        self._busy.remove(member)
        self._work_to_do.set()

    async def _lend_and_rest(self, granted: asyncio.Future[str | None], done: asyncio.Event, member: str) -> None:
        """Lend a member to an exploring viewer, and then keep the next one waiting for as long as that took."""

        def end_rest() -> None:
            self._may_explore = True
            self._work_to_do.set()

        started = time.monotonic()
        await _lend_member(granted, done, member)
        asyncio.get_running_loop().call_later(time.monotonic() - started, end_rest)

    async def _improve_live(self, key: AdviceKey, member: str) -> None:
        try:
            await self._improve(key, member)
        finally:
            self._queue.finish(key)

    async def _improve(self, key: AdviceKey, member: str) -> None:
        """Take a position's advice one step on: from nothing to suggestions, or from those to the complete advice."""
        cached = self._cache.get(key)
        if cached is not None and cached.is_complete:
            return

        try:
            quick = None if cached is None else cached.advice()
            text = await self._send(key.request(quick), member)
            advice = Advice.model_validate_json(text)
        except (BoardcastError, AnalysisFailed, ValueError) as error:  # The game matters more than the advice.
            log.warning("no suggestions after %s %s: %s", key.origin, key.moves, error)
            self._queue.store(key, CachedAdvice(b"" if cached is None else cached.compressed, is_complete=True))
            return

        if cached is not None or key not in self._cache:  # A question may have got further meanwhile.
            self._queue.store(key, CachedAdvice(zlib.compress(text), is_complete=cached is not None))
        if advice.evaluation:
            self._store_evaluation(advice.fen, advice.evaluation)

    async def _evaluate(self, fen: str, chess960: bool, member: str) -> None:
        if fen in self._evaluations:
            return

        self._evaluations[fen] = None
        request = EvaluationRequest(position=PositionWithHistory(origin=fen, chess960=chess960))
        try:
            self._store_evaluation(fen, Evaluation.model_validate_json(await self._send(request, member)))
        except (BoardcastError, AnalysisFailed, ValueError):
            pass  # After an illegal move, a position may have no evaluation.
        except AnalyzerUnavailable:
            self._evaluations.pop(fen, None)
            self._unevaluated[fen] = chess960
            raise

    def _store_evaluation(self, fen: str, evaluation: Evaluation) -> None:
        self._evaluations[fen] = evaluation.model_dump_json(exclude={"line"}, exclude_none=True)

    async def _explore(self, key: Hashable, question: Callable[[str], Awaitable[bytes]], *, is_staff: bool) -> bytes:
        """Ask a question about a variation or a line. Callers who ask the same share one answer."""

        async def fetch() -> tuple[bytes, float]:
            return await self._ask(question, "staff" if is_staff else "exploring"), EXPLORED_SECONDS

        return await self._explored.get((is_staff, key), fetch)

    async def _ask(self, question: Callable[[str], Awaitable[T]], priority: Priority) -> T:
        """Wait for a free member, and run `question` with it. If that member does not answer, queue again."""
        waiting = self._questions[priority]
        deadline = time.monotonic() + QUESTION_TIMEOUT
        while True:
            self.require_analyzer()
            if len(waiting) >= MAX_QUESTIONS:
                raise AdviceBusy

            granted = asyncio.Future[str | None]()
            done = asyncio.Event()
            waiting[granted] = done
            self._work_to_do.set()
            try:
                async with asyncio.timeout(deadline - time.monotonic()):
                    member = await granted
                    if member:
                        return await question(member)
            except TimeoutError:
                raise AdviceBusy from None
            except AnalyzerUnavailable:
                pass
            finally:
                waiting.pop(granted, None)
                done.set()

    async def _send(self, request: AnalysisRequest, member: str) -> bytes:
        try:
            reply = await self._require_pool().send_request(member, request.model_dump_json().encode())
        except AnalyzerUnavailable as error:
            if member not in self._unresponsive:
                log.warning("advice is held up: %s", error)
            self._unresponsive.add(member)
            raise
        self._unresponsive.discard(member)
        return reply_content(reply)

    def _require_pool(self) -> AnalyzerPool:
        if self._pool is None:
            raise HTTPException(404, "this broadcast has no suggestions or evaluations")
        return self._pool


async def _lend_member(granted: asyncio.Future[str | None], done: asyncio.Event, member: str | None) -> None:
    """Lend a member of the pool to a waiting question until it is done. None says that the pool is empty."""
    if not granted.done():
        granted.set_result(member)
        await done.wait()
