"""Has a server's games analysed for their reviews, one position at a time and after all other advice."""

import asyncio
import logging
import threading
from collections import OrderedDict
from collections.abc import Sequence
from contextlib import suppress

import chess
from cachetools import LRUCache, TTLCache
from fastapi import HTTPException
from pydantic import TypeAdapter

from ...broadcast.api.response_cache import ResponseCache
from ...broadcast.api.routes.advice import AdviceBusy
from ...broadcast.schemas.reviews import AnalysisState
from ...game.advice import Evaluation, Scale
from ...game.errors import BoardcastError
from ...game.record import Record
from ...game.review.analysis import GameAnalysis, analysis_key
from ...models.moves.analysis.game_analysis import GameAnalyzer, require_reviewable
from ...models.moves.analysis.protocol import (
    AnalysisFailed,
    AnalysisRequest,
    Effort,
    EngineInfo,
    EngineRequest,
    MoveShares,
    PositionWithHistory,
    SearchRequest,
    SharesRequest,
)
from ..advice.scheduler import AdviceScheduler
from .cache import AnalysisCache, is_outdated

MAX_WAITING = 100
"""Games that may wait. Whoever still wants a review keeps asking, so the one asked for longest ago is dropped."""
ABANDONED_SECONDS = 30.0
"""A game that nobody has asked about for this long loses its place."""
MAX_IN_MEMORY = 200
ENGINE_SECONDS = 60.0
"""For how long the analyzers' engine is assumed to stay the same."""
FAILURE_SECONDS = 60.0
"""For how long a game whose analysis failed is not tried again."""
CLOSE_CHECK_SECONDS = 0.2

_OPTIONAL_EVALUATION: TypeAdapter[Evaluation | None] = TypeAdapter(Evaluation | None)
log = logging.getLogger(__name__)


class ReviewQueue:
    """The server's `AnalysisProvider`. Games are analysed in the order first asked for. Use it on the event loop."""

    def __init__(self, scheduler: AdviceScheduler, cache: AnalysisCache) -> None:
        self._scheduler = scheduler
        self._cache = cache
        self._in_memory: LRUCache[str, GameAnalysis] = LRUCache(MAX_IN_MEMORY)
        self._waiting = OrderedDict[str, tuple[Record, Scale]]()
        self._wanted: TTLCache[str, None] = TTLCache(MAX_WAITING, ABANDONED_SECONDS)
        self._failed: TTLCache[str, None] = TTLCache(MAX_WAITING, FAILURE_SECONDS)
        self._current_key: str | None = None
        self._progress = 0.0
        self._has_work = asyncio.Event()
        self._engine = ResponseCache[bytes](len)

    async def engine(self) -> str | None:
        """Return the name of the analyzers' engine, if they have one. Raises AdviceBusy or HTTPException."""

        async def ask() -> tuple[bytes, float]:
            return await self._scheduler.answer(EngineRequest(), "public"), ENGINE_SECONDS

        return EngineInfo.model_validate_json(await self._engine.get(None, ask)).name

    async def stored(self, record: Record, scale: Scale) -> GameAnalysis | None:
        """Return a game's analysis if it has been computed and is not outdated."""
        key = analysis_key(record, scale)
        analysis = self._in_memory.get(key)
        if analysis is None:
            analysis = await asyncio.to_thread(self._cache.load, key)
        if analysis is None:
            return None

        self._in_memory[key] = analysis
        if analysis.engine is None:
            with suppress(AdviceBusy, HTTPException):  # With no analyzer to ask, this is the best there is.
                if is_outdated(analysis, await self.engine()):
                    return None
        return analysis

    async def request(self, record: Record, scale: Scale) -> AnalysisState:
        """Return a game's analysis, or queue the game and say how far it is. Raises HTTPException."""
        try:
            require_reviewable(record)
        except BoardcastError as error:
            raise HTTPException(404, str(error)) from error
        analysis = await self.stored(record, scale)
        if analysis is not None:
            return AnalysisState(progress=1, analysis=analysis)

        self._scheduler.require_analyzer()
        key = analysis_key(record, scale)
        if key in self._failed:
            raise HTTPException(500, "this game could not be analysed; the server's log says why")
        if key == self._current_key:
            return AnalysisState(progress=round(self._progress, 2))

        self._wanted[key] = None
        self._waiting[key] = record, scale
        self._drop_abandoned()
        self._has_work.set()
        return AnalysisState(progress=0, ahead=list(self._waiting).index(key) + (self._current_key is not None))

    async def run(self) -> None:
        """Analyse the waiting games until cancelled."""
        while True:
            self._drop_abandoned()
            if not self._waiting:
                self._has_work.clear()
                await self._has_work.wait()
                continue

            key, (record, scale) = self._waiting.popitem(last=False)
            self._current_key = key
            self._progress = 0.0
            try:
                if await self.stored(record, scale) is None:
                    self._in_memory[key] = await self._analyze(record, scale)
                    await asyncio.to_thread(self._cache.store, self._in_memory[key])
            except (AdviceBusy, HTTPException):
                pass  # The advisors have gone or are overloaded. The next request queues the game again.
            except Exception as error:  # The games matter more than a review.
                is_expected = isinstance(error, AnalysisFailed | BoardcastError)
                log.error("no review of the game that ends in %s: %s", record.fen, error, exc_info=not is_expected)
                self._failed[key] = None
            self._current_key = None

    def _drop_abandoned(self) -> None:
        for key in [key for key in self._waiting if key not in self._wanted]:
            del self._waiting[key]

    async def _analyze(self, record: Record, scale: Scale) -> GameAnalysis:
        """Run the analysis in a thread, which does little but wait for the analyzers."""

        def on_progress(share: float) -> None:
            self._progress = share

        analyzer = _ScheduledAnalyzer(self._scheduler, await self.engine())
        try:
            return await asyncio.to_thread(lambda: GameAnalyzer(record, analyzer, on_progress).analyze(scale))
        finally:
            analyzer.close()


class _ScheduledAnalyzer:
    """A `PositionAnalyzer` for a thread. Each call waits for an analyzer that has nothing more urgent to do."""

    def __init__(self, scheduler: AdviceScheduler, engine_name: str | None) -> None:
        self.engine_name = engine_name
        self._scheduler = scheduler
        self._loop = asyncio.get_running_loop()
        self._closed = threading.Event()

    def search(self, board: chess.Board, effort: Effort) -> Evaluation | None:
        request = SearchRequest(position=PositionWithHistory.of_board(board), effort=effort)
        return _OPTIONAL_EVALUATION.validate_json(self._ask(request))

    def move_shares(self, board: chess.Board, ratings: Sequence[int], scale: Scale) -> MoveShares:
        request = SharesRequest(position=PositionWithHistory.of_board(board), ratings=tuple(ratings), scale=scale)
        return MoveShares.model_validate_json(self._ask(request))

    def close(self) -> None:
        """Make the thread's present or next call raise AdviceBusy, so that the server can stop."""
        self._closed.set()

    def _ask(self, request: AnalysisRequest) -> bytes:
        while not self._closed.is_set():
            reply = asyncio.run_coroutine_threadsafe(self._scheduler.answer(request, "review"), self._loop)
            while not self._closed.is_set():
                try:
                    return reply.result(CLOSE_CHECK_SECONDS)
                except TimeoutError:
                    continue
                except AdviceBusy:  # Live boards have kept every analyzer busy, so the request must queue again.
                    break
            reply.cancel()
        raise AdviceBusy
