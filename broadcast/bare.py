"""An application without routes: how every server names itself, and how it answers an error."""

import logging
from importlib.metadata import version

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from ..game.errors import BoardcastError
from .guard import READING, refusal
from .messages import Refusal


def bare_app(*, is_described: bool = True) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from a CDN.
    app = FastAPI(
        title="Boardcast",
        version=version("boardcast"),
        openapi_url="/openapi.json" if is_described else None,
        docs_url=None,
        redoc_url=None,
        responses={"4XX": {"model": Refusal, "description": "Refused"}},
    )

    @app.exception_handler(BoardcastError)
    async def refused(request: Request, error: BoardcastError) -> JSONResponse:
        if request.method not in READING and request.state.staff:
            return refusal(409, str(error))
        logging.getLogger(__name__).error("%s", error)  # It names a path, which viewers need not know.
        return refusal(500, "the stored games cannot be read")

    @app.exception_handler(RequestValidationError)
    async def malformed(_: Request, error: RequestValidationError) -> JSONResponse:
        """FastAPI's own answer quotes the input, which may hold a password."""
        first = error.errors()[0]
        place = "body" if first["type"] == "json_invalid" else ".".join(map(str, first["loc"][1:])) or "body"
        return refusal(422, f"{place}: {first['msg']}")

    return app
