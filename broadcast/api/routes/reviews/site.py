"""Routes for the console: the static site, and whether there is an engine."""

from typing import Annotated, Protocol

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse

from .....game.advice import Scale
from .....game.record import Record
from .....game.review.analysis import GameAnalysis
from .....game.review.engine_advice import ENGINE_ADVICE
from ....live.archive_view import ArchiveView
from ....publishing.site import site_files, site_state, zipped
from ....schemas.documents import MAX_TEXT
from ....schemas.reviews import AnalysisState, EngineState, SiteState
from ..auth import AnyStaff
from ..responses import download_headers

WithUnsigned = Annotated[bool, Query(description="Also take the finished games that have no doubt.")]


class AnalysisProvider(Protocol):
    """Analyses games for their reviews, after all other advice."""

    async def request(self, record: Record, scale: Scale) -> AnalysisState:
        """A game's analysis, or else how far it is. This has it made."""
        ...

    async def stored(self, record: Record, scale: Scale) -> GameAnalysis | None:
        """A game's analysis, if it has been made."""
        ...

    async def engine(self) -> str | None:
        """The name of the engine, if there is one."""
        ...


def site_routes(public: ArchiveView, provider: AnalysisProvider) -> APIRouter:
    routes = APIRouter(tags=["Reviews"])

    @routes.get("/api/engine")
    async def engine(_: AnyStaff) -> EngineState:
        """The engine that evaluates positions, or else how to get one."""
        name = await provider.engine()
        return EngineState(name=name, advice=ENGINE_ADVICE if name is None else None)

    @routes.get("/api/site", response_model=SiteState)
    async def site(_: AnyStaff, unsigned: WithUnsigned = False) -> Response:
        """The games that the static site would hold. Ask for each one's `analysis` to give it a review."""
        state = await site_state(public, with_unsigned=unsigned)
        return Response(state.model_dump_json(), media_type="application/json")

    @routes.get("/api/site.zip", response_class=Response)
    async def site_zip(
        _: AnyStaff, unsigned: WithUnsigned = False, title: Annotated[str, Query(max_length=MAX_TEXT)] = ""
    ) -> Response:
        """The static site of the signed games as the public sees them, with the reviews that have been made."""
        files = site_files(public, provider.stored, title=title, with_unsigned=unsigned)
        return StreamingResponse(zipped(files), media_type="application/zip", headers=download_headers("site.zip"))

    return routes
