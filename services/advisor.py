"""The loop that works out what players of each rating would play. No move ever waits for it."""

import asyncio
import logging
import os
import sys
from collections import deque
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self, TypeVar

import chess
from cachetools import LRUCache

from ..broadcast.audience import Audience
from ..broadcast.messages import Sheet
from ..broadcast.routes.advice import Busy
from ..game.advice import Advice, Answer, Evaluation, Scale
from ..game.errors import BoardcastError
from ..game.record import Record
from ..models.moves.counsel import Counsel
from ..models.moves.encoding import HISTORY

MAX_ADVICE, MAX_EVALUATIONS = 1024, 50_000
"""Kept in memory: enough advice for a hall's moves to wait out a delay, and the graphs of some 500 games."""
MAX_QUESTIONS, MAX_UNEVALUATED = 16, 2000
NICENESS = 10

T = TypeVar("T")
Job = Callable[[], Awaitable[None]]
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Position:
    """What advice depends on."""

    fens: tuple[str, ...]
    white: int | None
    black: int | None
    scale: Scale
    record: Record = field(compare=False)

    @classmethod
    def of(cls, record: Record, sheet: Sheet, scale: Scale | None = None) -> Self:
        count = len(record.plies)
        fens = tuple(record.fen_before(index) for index in range(max(count - HISTORY + 1, 0), count + 1))
        if scale and scale != sheet.rating_scale:  # The players' ratings mean nothing on the other scale.
            return cls(fens, None, None, scale, record)
        white, black = (person and person.rating for person in (sheet.white, sheet.black))
        return cls(fens, white, black, sheet.rating_scale, record)


@dataclass(frozen=True)
class Known:
    advice: Advice | None
    """None if it could not be had."""
    is_deep: bool


def _stand_back() -> None:
    """Reading the boards matters more. Only Linux can lower one thread, and an engine that it starts inherits that."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.nice(NICENESS)


class Advisor:
    """Works, in this order, on: suggestions for live boards, their lines and evaluations, questions, and graphs.

    It asks the audiences each time what they show, so a position that has been left behind is never worked on.
    """

    def __init__(self, make_counsel: Callable[[], Counsel], audiences: Sequence[Audience]) -> None:
        """Blocks while the counsel is made, and raises what that raises."""
        self._audiences = audiences
        self._thread = ThreadPoolExecutor(1, "advisor", _stand_back)
        self._counsel = self._thread.submit(make_counsel).result()
        self._known: LRUCache[Position, Known] = LRUCache(MAX_ADVICE)
        self._evaluations: LRUCache[str, Evaluation | None] = LRUCache(MAX_EVALUATIONS)
        self._questions: deque[Job] = deque()
        self._unevaluated: dict[str, bool] = {}
        """FENs, each with whether it is of Chess960."""
        self._work_to_do = asyncio.Event()
        self._turns: dict[int, int] = {}
        """When each board was last served, so that a busy one cannot starve the others."""
        self._served = 0
        for audience in audiences:
            audience.hub.wants_advice = self._work_to_do.set

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
        self._counsel.close()

    async def run(self) -> None:
        """For ever."""
        while True:
            self._work_to_do.clear()
            if job := self._for_live_boards() or self._for_questions() or self._for_graphs():
                await job()
            else:
                await self._work_to_do.wait()

    async def advice(self, record: Record, sheet: Sheet, scale: Scale | None) -> Advice:
        position = Position.of(record, sheet, scale)

        async def in_full() -> Known:
            while not ((known := self._known.get(position)) and known.is_deep):
                await self._improve(position)
            return known

        known = self._known.get(position)
        if (advice := (known if known and known.is_deep else await self._ask(in_full)).advice) is None:
            raise BoardcastError(f"no suggestions for {record.fen}")
        return advice

    async def suggest(self, board: chess.Board, rating: int, scale: Scale, model: str | None) -> Answer:
        return await self._ask(lambda: self._think(self._counsel.suggest, board, rating, scale=scale, model=model))

    def evaluations(self, record: Record) -> list[Evaluation | None]:
        fens = [record.fen_before(index) for index in range(len(record.plies) + 1)]
        for fen in fens:
            if fen not in self._evaluations and len(self._unevaluated) < MAX_UNEVALUATED:
                self._unevaluated[fen] = record.chess960
                self._work_to_do.set()
        return [self._evaluations.get(fen) for fen in fens]

    def _for_live_boards(self) -> Job | None:
        """Hands out what is known, and picks what is most lacking."""
        lacking: list[tuple[bool, int, int, Position]] = []
        for audience, board, position in self._live():
            if (known := self._known.get(position)) and known.advice:
                audience.hub.show_advice(board, known.advice)
            if not (known and known.is_deep):
                lacking.append((known is not None, self._turns.get(board, 0), board, position))
        if not lacking:
            return None
        *_, board, position = min(lacking, key=lambda each: each[:2])
        self._turns[board] = self._served = self._served + 1
        return partial(self._improve, position)

    def _live(self) -> Iterator[tuple[Audience, int, Position]]:
        for audience in self._audiences:
            for board, shown in audience.hub.shown.items():
                if shown.game:
                    yield audience, board, Position.of(shown.game.record, audience.sheets.sheet_of(board, shown.game))

    def _for_questions(self) -> Job | None:
        return self._questions.popleft() if self._questions else None

    def _for_graphs(self) -> Job | None:
        return partial(self._evaluate, *self._unevaluated.popitem()) if self._unevaluated else None

    async def _improve(self, position: Position) -> None:
        """One step: from nothing to suggestions, or from those to all the advice."""
        known, record, counsel = self._known.get(position), position.record, self._counsel

        def work() -> Advice:
            if known and known.advice:
                return counsel.deepen(record.board(), known.advice, white=position.white, black=position.black)
            scale = position.scale
            return counsel.advise(record.board(), white=position.white, black=position.black, scale=scale, deep=False)

        try:
            advice = await self._think(work)
        except Exception:  # The game matters more than the advice.
            log.exception("no suggestions for %s", record.fen)
            self._known[position] = Known(known and known.advice, is_deep=True)
        else:
            self._known[position] = Known(advice, is_deep=known is not None)
            if advice.evaluation:
                self._keep(advice.fen, advice.evaluation)

    async def _evaluate(self, fen: str, chess960: bool) -> None:
        if fen not in self._evaluations:
            self._evaluations[fen] = None
            try:
                self._keep(fen, await self._think(self._counsel.evaluate, chess.Board(fen, chess960=chess960)))
            except BoardcastError:
                pass  # After an illegal move, a position may have no evaluation.
            except Exception:
                log.exception("no evaluation for %s", fen)

    def _keep(self, fen: str, evaluation: Evaluation) -> None:
        self._evaluations[fen] = evaluation.model_copy(update={"line": ()})

    async def _ask(self, question: Callable[[], Awaitable[T]]) -> T:
        if len(self._questions) >= MAX_QUESTIONS:
            raise Busy
        turn, answered = asyncio.Event(), asyncio.Event()

        async def give_way() -> None:
            turn.set()
            await answered.wait()

        self._questions.append(give_way)
        self._work_to_do.set()
        try:
            await turn.wait()
            return await question()
        finally:
            answered.set()

    async def _think(self, function: Callable[..., T], *arguments: object, **options: Any) -> T:  # noqa: ANN401
        return await asyncio.get_running_loop().run_in_executor(self._thread, partial(function, *arguments, **options))
