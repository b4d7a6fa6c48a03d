"""Fetches games' analyses from the main server, so that a public broadcaster can show their reviews."""

from fastapi import HTTPException

from ...broadcast.api.request_limit import Overloaded
from ...broadcast.api.response_cache import ResponseCache
from ...broadcast.schemas.reviews import AnalysisState
from ...game.advice import Scale
from ...game.record import Record
from ...game.review.analysis import analysis_key
from .receiver import RelayReceiver

DONE_SECONDS = 3600.0
"""For how long an analysis is kept. A corrected game has another key."""
UNDER_WAY_SECONDS = 1.0
BYTES_PER_POSITION = 4000
"""Roughly what a parsed analysis takes in memory."""


class RelayedAnalyses:
    """Asks the main server for an analysis once, however many viewers want it. Use it on the event loop."""

    def __init__(self, receiver: RelayReceiver) -> None:
        self._receiver = receiver
        self._cache = ResponseCache[AnalysisState | HTTPException](_size)

    async def request(self, board: int, record: Record, scale: Scale) -> AnalysisState:
        """Return a game's analysis, or how far it is. Raises HTTPException if the main server is away or refuses."""
        key = analysis_key(record, scale)

        async def fetch() -> tuple[AnalysisState | HTTPException, float]:
            reply = await self._receiver.fetch(f"/api/boards/{board}/games/{record.game}/analysis")
            if reply is None:
                return HTTPException(502, "reviews come from the hall, which is not connected"), 0
            if reply.status != 200:
                return HTTPException(reply.status, "the server in the hall has no review to give"), UNDER_WAY_SECONDS
            state = AnalysisState.model_validate_json(reply.body)
            is_done = state.analysis is not None and state.analysis.key == key
            return state, DONE_SECONDS if is_done else UNDER_WAY_SECONDS

        try:
            outcome = await self._cache.get(key, fetch)
        except Overloaded as error:
            raise HTTPException(503, str(error), {"Retry-After": "1"}) from None
        if isinstance(outcome, HTTPException):
            raise HTTPException(outcome.status_code, outcome.detail)
        return outcome


def _size(outcome: AnalysisState | HTTPException) -> int:
    if isinstance(outcome, HTTPException) or outcome.analysis is None:
        return 0
    return BYTES_PER_POSITION * len(outcome.analysis.evaluations)
