"""The page and its files, all from this server: halls are often offline."""

from pathlib import Path

import chess
import chess.svg
from fastapi import APIRouter, HTTPException, Request, Response

from .responses import fresh

WEB = Path(__file__).parents[1] / "web"

# Spelt out, since Windows' registry often calls a script plain text, and browsers then refuse it.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_POLICY = {"Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; base-uri 'none'"}


def _pieces() -> dict[str, bytes]:
    """python-chess's drawings, named `wK.svg`, `bP.svg` and so on."""
    pieces = (chess.Piece(kind, color) for kind in chess.PIECE_TYPES for color in chess.COLORS)
    return {f"{'bw'[piece.color]}{piece.symbol().upper()}.svg": chess.svg.piece(piece).encode() for piece in pieces}


def page_routes() -> APIRouter:
    routes = APIRouter(include_in_schema=False)
    files = {path.name: path.read_bytes() for path in WEB.iterdir() if path.suffix in _TYPES} | _pieces()

    @routes.api_route("/", methods=["GET", "HEAD"])
    async def page(request: Request) -> Response:
        return fresh(request, files["index.html"], "text/html", _POLICY)

    @routes.get("/static/{name}")
    async def static(request: Request, name: str) -> Response:
        if name not in files:
            raise HTTPException(404)
        return fresh(request, files[name], _TYPES[Path(name).suffix])

    return routes
