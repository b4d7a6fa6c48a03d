"""The web application: the page, the websocket and the HTTP API."""

import logging
from importlib.metadata import version

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse

from ..game.errors import BoardcastError
from .archive import Archive
from .hub import Hub
from .routes.arbiter import Commander, arbiter_routes
from .routes.games import game_routes
from .routes.live import live_routes
from .routes.pages import page_routes


def create_app(hub: Hub, archive: Archive, command: Commander, token: str) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from a CDN.
    app = FastAPI(title="Boardcast", version=version("boardcast"), docs_url=None, redoc_url=None)
    for routes in (live_routes(hub), game_routes(hub, archive), arbiter_routes(hub, command, token), page_routes()):
        app.include_router(routes)

    @app.exception_handler(BoardcastError)
    async def unreadable_archive(_: Request, error: BoardcastError) -> JSONResponse:
        logging.getLogger(__name__).error("%s", error)  # It names a path, which viewers need not know.
        return JSONResponse({"detail": "the stored games cannot be read"}, 500)

    return app
