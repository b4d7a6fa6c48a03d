"""The board that overlays on `auto` follow."""

import time
from collections.abc import Callable, Iterable

from fastapi import APIRouter

from ..featured import Director, Featured
from ..messages import BoardState
from .callers import Anyone


def featured_routes(boards: Callable[[bool], Iterable[BoardState]]) -> APIRouter:
    """`boards` gives what staff see, or what the public sees: a cut to a board must not betray its present."""
    routes = APIRouter()
    directors = {False: Director(), True: Director()}

    @routes.get("/api/featured")
    async def featured(staff: Anyone) -> Featured:
        """The most interesting board. A change is announced a few seconds ahead, so ask every second or two."""
        return directors[staff is not None].choose(boards(staff is not None), time.time())

    return routes
