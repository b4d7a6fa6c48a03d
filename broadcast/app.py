"""The web application: the pages, the websockets and the HTTP API."""

import logging
from importlib.metadata import version

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from ..game.errors import BoardcastError
from .guard import READING, Guard
from .lichess import Pusher
from .messages import Refusal
from .routes.advice import Adviser, Busy, advice_routes
from .routes.arbiter import arbiter_routes
from .routes.archive import archive_routes
from .routes.cameras import camera_routes
from .routes.featured import featured_routes
from .routes.games import game_routes
from .routes.lichess import lichess_routes
from .routes.live import live_routes
from .routes.pages import page_routes
from .routes.people import people_routes
from .routes.pictures import picture_routes
from .routes.rounds import round_routes
from .studio import Studio


def create_app(studio: Studio, adviser: Adviser, pusher: Pusher) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from a CDN.
    app = FastAPI(
        title="Boardcast",
        version=version("boardcast"),
        docs_url=None,
        redoc_url=None,
        responses={"4XX": {"model": Refusal, "description": "Refused"}},
    )
    app.add_middleware(Guard, access=studio.access, registry=studio.registry)
    for routes in (
        live_routes(studio),
        game_routes(studio.audiences),
        picture_routes(studio),
        advice_routes(studio, adviser),
        featured_routes(lambda staff: (studio.audiences.staff if staff else studio.audiences.public).hub.boards()),
        archive_routes(studio),
        arbiter_routes(studio),
        camera_routes(studio.registry, studio.room),
        lichess_routes(studio.registry, pusher),
        round_routes(studio),
        people_routes(studio),
        page_routes(),
    ):
        app.include_router(routes)

    @app.exception_handler(BoardcastError)
    async def refused(request: Request, error: BoardcastError) -> JSONResponse:
        if request.method not in READING and request.state.staff:
            return JSONResponse({"detail": str(error)}, 409)
        logging.getLogger(__name__).error("%s", error)  # It names a path, which viewers need not know.
        return JSONResponse({"detail": "the stored games cannot be read"}, 500)

    @app.exception_handler(RequestValidationError)
    async def malformed(_: Request, error: RequestValidationError) -> JSONResponse:
        """FastAPI's own answer quotes the input, which may hold a password."""
        first = error.errors()[0]
        place = "body" if first["type"] == "json_invalid" else ".".join(map(str, first["loc"][1:])) or "body"
        return JSONResponse({"detail": f"{place}: {first['msg']}"}, 422)

    @app.exception_handler(Busy)
    async def busy(_: Request, __: Busy) -> JSONResponse:
        return JSONResponse({"detail": "too many positions are being worked on; ask again"}, 503, {"Retry-After": "1"})

    return app
