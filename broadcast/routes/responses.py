"""Answers that several routes give."""

import hashlib

from fastapi import HTTPException, Request, Response

from ..hub import Hub

PGN = "text/plain; charset=utf-8"
"""Browsers show this type where they would download a PGN's own, and Lichess needs the charset."""


def fresh(request: Request, content: bytes, media_type: str, headers: dict[str, str] | None = None) -> Response:
    """Content that may change at any time: one who polls is answered 304 until it does."""
    tag = f'"{hashlib.blake2b(content, digest_size=12).hexdigest()}"'
    headers = {"ETag": tag, "Cache-Control": "no-cache", "X-Content-Type-Options": "nosniff", **(headers or {})}
    if tag in request.headers.get("If-None-Match", ""):
        return Response(status_code=304, headers=headers)
    return Response(content, media_type=media_type, headers=headers)


def require_board(hub: Hub, board: int) -> None:
    if board not in hub:
        raise HTTPException(404, f"there is no board {board}")
