"""The loop that works out what players of each rating would play. No move ever waits for it."""

import asyncio
import logging
import time
import zlib
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

import chess
from cachetools import LRUCache
from fastapi import HTTPException

from ..broadcast.audience import Audience
from ..broadcast.messages import Sheet
from ..broadcast.routes.advice import Busy
from ..game.advice import Advice, Answer, Evaluation, Scale
from ..game.errors import BoardcastError
from ..game.record import Record
from ..models.moves.calls import Call, CounselFailed, Evaluate, Position, Suggest, content_of
from ..models.moves.panel import Panel, Unanswered
from .docket import Case, Docket, Known

MAX_EVALUATIONS = 50_000
"""Kept in memory: the graphs of some 500 games."""
MAX_QUESTIONS, MAX_UNEVALUATED = 16, 2000
QUESTION_SECONDS = 60.0
LIVE_TURNS = 8
"""After so many turns running for live boards a question has one, so that a busy hall cannot starve questions."""
REST_SECONDS = 3.0
"""For a counsel that did not answer, so that its position goes to another."""
ROLL_CALL_SECONDS = 0.5

T = TypeVar("T")
Job = Callable[[str], Awaitable[None]]
"""Given the member of the panel who is to do it."""
log = logging.getLogger(__name__)


class Advisor:
    """Works, in this order, on: suggestions for live boards, their lines and evaluations, questions, and graphs."""

    def __init__(self, panel: Panel | None, audiences: Sequence[Audience]) -> None:
        """With no panel there is no advice."""
        self._panel = panel
        self._evaluations: LRUCache[str, Evaluation | None] = LRUCache(MAX_EVALUATIONS)
        self._questions = OrderedDict[asyncio.Future[str | None], asyncio.Event]()
        self._unevaluated: dict[str, bool] = {}
        """FENs, each with whether it is of Chess960."""
        self._busy, self._silent = set[str](), set[str]()
        self._live_turns = 0
        self._work_to_do = asyncio.Event()
        self._docket = Docket(audiences if panel else (), self._work_to_do.set)
        self._known = self._docket.known

    @property
    def backlog(self) -> int:
        """How many live boards, counted for each audience, wait for some of their advice."""
        return len(self._docket)

    def close(self) -> None:
        if self._panel:
            self._panel.close()

    async def run(self) -> None:
        """For ever."""
        if self._panel is None:
            return await asyncio.Future()
        async with asyncio.TaskGroup() as jobs:
            while True:
                self._work_to_do.clear()
                await self._docket.look_at_changes()
                members = self._panel.members()
                self._silent.intersection_update(members)
                while self._questions and not members:
                    await _give_way(*self._questions.popitem(), None)
                for member in members:
                    if member not in self._busy and (job := self._next_job()):
                        self._busy.add(member)
                        jobs.create_task(self._do(job, member))
                with suppress(TimeoutError):
                    async with asyncio.timeout(ROLL_CALL_SECONDS):
                        await self._work_to_do.wait()

    async def advice(self, record: Record, sheet: Sheet, scale: Scale | None) -> Advice:
        case = Case.of(record, sheet, scale)

        async def in_full(member: str) -> Known:
            while not ((known := self._known.get(case)) and known.is_deep):
                await self._improve(case, member)
            return known

        known = self._known.get(case)
        if (advice := (known if known and known.is_deep else await self._ask(in_full)).advice()) is None:
            raise BoardcastError(f"no suggestions for {record.fen}")
        return advice

    async def suggest(self, board: chess.Board, rating: int, scale: Scale, model: str | None) -> Answer:
        position = Position(origin=board.fen(), chess960=board.chess960)
        call = Suggest(position=position, rating=rating, scale=scale, model=model)
        return Answer.model_validate_json(await self._ask(partial(self._consult, call)))

    def evaluations(self, record: Record) -> list[Evaluation | None]:
        self._require_panel()
        fens = [record.fen_before(index) for index in range(len(record.plies) + 1)]
        for fen in fens:
            if fen not in self._evaluations and len(self._unevaluated) < MAX_UNEVALUATED:
                self._unevaluated[fen] = record.chess960
                self._work_to_do.set()
        return [self._evaluations.get(fen) for fen in fens]

    def _next_job(self) -> Job | None:
        if not (self._questions and self._live_turns >= LIVE_TURNS) and (case := self._docket.take()):
            self._live_turns += 1
            return partial(self._improve_live, case)
        if self._questions:
            self._live_turns = 0
            return partial(_give_way, *self._questions.popitem(last=False))
        return partial(self._evaluate, *self._unevaluated.popitem()) if self._unevaluated else None

    async def _do(self, job: Job, member: str) -> None:
        with suppress(Unanswered):
            await job(member)
        if member in self._silent:
            self._work_to_do.set()
            await asyncio.sleep(REST_SECONDS)
        self._busy.remove(member)
        self._work_to_do.set()

    async def _improve_live(self, case: Case, member: str) -> None:
        try:
            await self._improve(case, member)
        finally:
            self._docket.give_back(case)

    async def _improve(self, case: Case, member: str) -> None:
        """One step: from nothing to suggestions, or from those to all the advice."""
        known = self._known.get(case)
        if known and known.is_deep:
            return
        try:
            text = await self._consult(case.call(known and known.advice()), member)
            advice = Advice.model_validate_json(text)
        except (BoardcastError, CounselFailed, ValueError) as error:  # The game matters more than the advice.
            log.warning("no suggestions after %s %s: %s", case.origin, case.moves, error)
            self._known[case] = Known(known.packed if known else b"", is_deep=True)
        else:
            if known or case not in self._known:  # A question may have got further meanwhile.
                self._known[case] = Known(zlib.compress(text), is_deep=known is not None)
            if advice.evaluation:
                self._keep(advice.fen, advice.evaluation)

    async def _evaluate(self, fen: str, chess960: bool, member: str) -> None:
        if fen not in self._evaluations:
            self._evaluations[fen] = None
            call = Evaluate(position=Position(origin=fen, chess960=chess960))
            try:
                self._keep(fen, Evaluation.model_validate_json(await self._consult(call, member)))
            except (BoardcastError, CounselFailed, ValueError):
                pass  # After an illegal move, a position may have no evaluation.
            except Unanswered:
                self._evaluations.pop(fen, None)
                self._unevaluated[fen] = chess960
                raise

    def _keep(self, fen: str, evaluation: Evaluation) -> None:
        self._evaluations[fen] = evaluation.model_copy(update={"line": ()})

    async def _ask(self, question: Callable[[str], Awaitable[T]]) -> T:
        deadline = time.monotonic() + QUESTION_SECONDS
        while True:
            if not self._require_panel().members():
                raise HTTPException(503, "no advisor is running: start `boardcast advisor`", {"Retry-After": "5"})
            if len(self._questions) >= MAX_QUESTIONS:
                raise Busy
            turn, answered = asyncio.Future[str | None](), asyncio.Event()
            self._questions[turn] = answered
            self._work_to_do.set()
            try:
                async with asyncio.timeout(deadline - time.monotonic()):
                    if member := await turn:
                        return await question(member)
            except TimeoutError:
                raise Busy from None
            except Unanswered:
                pass
            finally:
                self._questions.pop(turn, None)
                answered.set()

    async def _consult(self, call: Call, member: str) -> bytes:
        try:
            reply = await self._require_panel().consult(member, call.model_dump_json().encode())
        except Unanswered as error:
            if member not in self._silent:
                log.warning("advice is held up: %s", error)
            self._silent.add(member)
            raise
        self._silent.discard(member)
        return content_of(reply)

    def _require_panel(self) -> Panel:
        if self._panel is None:
            raise HTTPException(404, "this broadcast has no suggestions or evaluations")
        return self._panel


async def _give_way(turn: asyncio.Future[str | None], answered: asyncio.Event, member: str | None) -> None:
    """Lends a member of the panel to a question. None says that there is nobody left."""
    if not turn.done():
        turn.set_result(member)
        await answered.wait()
