"""Which requests each role's token may make. The middleware checks this before any route runs."""

import re

from ..schemas.documents import Role

READ_METHODS = ("GET", "HEAD", "OPTIONS")
READ_ONLY_POST_PATHS = ("/api/qr", "/api/pairings/preview", "/api/pairings/preview/players", "/api/results/preview")
"""These paths take a POST, but change nothing."""
DESK_PREFIX = "/api/desk/"
"""The routes under this path direct overlays, and change nothing that is stored."""
WRITE_ROLES: tuple[Role, ...] = ("organiser", "arbiter")

SCREEN_PATHS: dict[Role, re.Pattern[str]] = {
    "hall": re.compile(r"/api/(me|event|snapshot|events/\d+/standings)"),
    "overlay": re.compile(
        r"/api/(me|event|snapshot|featured|events/\d+/standings|boards/\d+/(video|games/\d+/(advice|scores)))"
    ),
}
"""All that a screen's token may read, besides the staff's websocket.

Such a token is kept on a machine that other people can reach.
"""
_SCREEN_REFUSALS: dict[Role, str] = {
    "hall": "a hall screen's token can only show the boards and the standings",
    "overlay": "an overlay's token can only show overlays",
}


def reason_to_refuse(role: Role, method: str, path: str) -> str | None:
    """Return why a role may not make a request, or None if it may. A route can be stricter."""
    if role in SCREEN_PATHS:
        if method in READ_METHODS and SCREEN_PATHS[role].fullmatch(path):
            return None
        return _SCREEN_REFUSALS[role]

    if method in READ_METHODS or role in WRITE_ROLES or path in READ_ONLY_POST_PATHS or path.startswith(DESK_PREFIX):
        return None
    return "a commentator's token can only read, and direct overlays"
