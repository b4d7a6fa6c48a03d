"""Routes for the pages and their files. All come from this server, since halls are often offline."""

import re
from collections.abc import Callable
from pathlib import Path

import chess
import chess.svg
from fastapi import APIRouter, HTTPException, Request, Response

from .responses import etag_response

WEB = Path(__file__).parents[2] / "web"

_OVERLAYS = ("board", "names", "eval", "suggestions", "camera", "logo", "standings")
_PAGES = {
    "/": "watch/index.html",
    "/wall": "watch/index.html",
    "/board/{board:int}": "watch/index.html",
    "/board/{board:int}/game/{game:int}": "watch/index.html",
    "/desk": "watch/index.html",
    "/board/{board:int}/game/{game:int}/review": "review/archive.html",
    "/archive": "archive/index.html",
    "/hall": "hall/index.html",
    "/hall/standings": "hall/standings.html",
    "/standings": "standings/index.html",
    "/overlay": "overlay/builder.html",
    **{f"/overlay/{kind}": "overlay/index.html" for kind in _OVERLAYS},
    "/docs": "docs/index.html",
    "/console": "console/index.html",
    "/camera": "camera/index.html",
    "/cards": "camera/cards.html",
}
_STAFF_FOLDERS = ("console/", "camera/")
_STAFF_PATHS = ("/desk",)
"""Staff's pages that share their file with a viewers' page."""

# Spelt out, since Windows' registry often calls a script plain text, and browsers then refuse it.
_MEDIA_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_FILE_NAME = re.compile(rf"(?:[\w-]{{1,40}}/){{0,3}}[\w-]{{1,40}}\.({'|'.join(_MEDIA_TYPES)})", re.ASCII)
_CONTENT_SECURITY_POLICY = (
    "default-src 'self'; img-src 'self' blob: data:; base-uri 'none'; form-action 'self'; object-src 'none'"
)

_PIECES = {
    f"{'bw'[color]}{chess.piece_symbol(kind).upper()}.svg": chess.svg.piece(chess.Piece(kind, color)).encode()
    for kind in chess.PIECE_TYPES
    for color in chess.COLORS
}
"""python-chess's drawings, named `wK.svg`, `bP.svg` and so on."""


def _is_for_staff(path: str, name: str) -> bool:
    return path in _STAFF_PATHS or name.lower().startswith(_STAFF_FOLDERS)


def _file_response(request: Request, name: str) -> Response:
    match = _FILE_NAME.fullmatch(name)
    if not match or not (name in _PIECES or (WEB / name).is_file()):
        raise HTTPException(404, "there is no such file")
    headers = {"X-Content-Type-Options": "nosniff"}
    if match[1] == "html":
        # A club may embed the viewers' pages in its own site, but nobody may frame a page that changes things.
        framing = "; frame-ancestors 'none'" if _is_for_staff(request.url.path, name) else ""
        headers["Content-Security-Policy"] = _CONTENT_SECURITY_POLICY + framing

    content = _PIECES[name] if name in _PIECES else (WEB / name).read_bytes()
    return etag_response(request, content, _MEDIA_TYPES[match[1]], headers)


def _page_handler(name: str) -> Callable[[Request], Response]:
    def page(request: Request) -> Response:
        return _file_response(request, name)

    return page


def page_routes(*, for_staff: bool = True) -> APIRouter:
    """Without `for_staff`, the console, the desk and the camera pages are left out."""
    routes = APIRouter(include_in_schema=False)
    for path, name in _PAGES.items():
        if for_staff or not _is_for_staff(path, name):
            routes.add_api_route(path, _page_handler(name), methods=["GET", "HEAD"])
    routes.add_api_route("/static/{name:path}", _file_response)
    return routes
