"""Assembles the main server's web application: the pages, the websockets and the HTTP API."""

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse

from ..commentary.desk import Desk
from ..lichess import LichessPusher
from ..schemas.commentary import DeskView
from ..standings.importer import ResultImporter
from .base_app import create_base_app
from .context import ApiContext
from .limits import PublicLimits
from .middleware import AuthMiddleware, SerializeChanges, error_response
from .routes.advice import AdviceBusy, AdviceProvider, advice_routes
from .routes.arbiter import arbiter_routes, claim_and_clock_routes, game_editor_routes
from .routes.archive import archive_routes, event_routes
from .routes.cameras import camera_routes
from .routes.desk import desk_routes
from .routes.games import game_routes
from .routes.lichess import lichess_routes
from .routes.live import live_routes
from .routes.pages import page_routes
from .routes.people import people_routes
from .routes.pictures import picture_routes
from .routes.reviews.games import review_routes
from .routes.reviews.site import AnalysisProvider, site_routes
from .routes.rounds import round_routes
from .routes.standings.imports import result_import_routes
from .routes.standings.tables import standings_routes


def create_app(
    context: ApiContext, advice: AdviceProvider, reviews: AnalysisProvider, pusher: LichessPusher
) -> FastAPI:
    """The application with every route and middleware."""
    audiences = context.audiences
    repository = context.repository
    desks: dict[DeskView, Desk] = {"staff": Desk(audiences.staff.hub), "public": Desk(audiences.public.hub)}
    app = create_base_app()

    # A request passes these from the last to the first.
    app.add_middleware(SerializeChanges, repository=repository)
    app.add_middleware(PublicLimits, pacer=audiences.public.pacer)
    app.add_middleware(AuthMiddleware, identify=context.access.identify)

    for routes in (
        live_routes(audiences, context.access),
        game_routes(audiences.of),
        picture_routes(audiences, context.boards),
        advice_routes(audiences, context.rounds, advice, desks["public"]),
        desk_routes(audiences, desks),
        review_routes(audiences.of, lambda _, record, scale: reviews.request(record, scale)),
        site_routes(audiences.public, reviews),
        event_routes(audiences.of),
        archive_routes(audiences.of),
        standings_routes(audiences.of),
        result_import_routes(ResultImporter(repository, audiences.staff, context.roster, context.rounds)),
        arbiter_routes(repository, audiences.staff, context.rounds, context.admin, context.console_status),
        game_editor_routes(audiences.staff, context.game_editor),
        claim_and_clock_routes(audiences.staff, context.clock_editor),
        camera_routes(repository, context.cameras),
        lichess_routes(repository, pusher),
        round_routes(repository, context.rounds, context.admin, context.console_status),
        people_routes(repository, audiences.staff, context.roster, context.access),
        page_routes(),
    ):
        app.include_router(routes)

    @app.exception_handler(AdviceBusy)
    async def advice_busy(_: Request, __: AdviceBusy) -> JSONResponse:
        return error_response(503, "too many positions are being worked on; ask again", {"Retry-After": "1"})

    return app
