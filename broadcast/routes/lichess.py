"""Linking rounds to Lichess broadcasts. The Lichess token goes in, and never comes out."""

import asyncio

from fastapi import APIRouter, HTTPException, Response

from ...game.errors import BoardcastError
from ..documents import Round
from ..lichess import Pusher
from ..lichess.links import Ledger, LichessReport, Link, LinkForm, LinkStatus, broadcast_id, checked_token
from ..registry import Registry
from .callers import AnyStaff, Arbiter


def lichess_routes(registry: Registry, pusher: Pusher) -> APIRouter:
    routes = APIRouter(tags=["Lichess"])

    def round_of(round_id: int) -> Round:
        if (found := registry.get(Round, round_id)) is None:
            raise HTTPException(404, "there is no such round")
        return found

    def link_of(round_id: int) -> Link:
        if (found := registry.get(Link, round_id)) is None:
            raise HTTPException(404, "that round is not linked to Lichess")
        return found

    @routes.get("/api/lichess")
    async def lichess_status(_: AnyStaff) -> LichessReport:
        """How the pushes of each linked round are going."""
        links = registry.all(Link)
        return LichessReport(links=tuple(map(pusher.status, links)), has_token=bool(links))

    @routes.put("/api/rounds/{round_id}/lichess")
    async def link_round(staff: Arbiter, round_id: int, form: LinkForm) -> LinkStatus:
        """From now on the round is pushed, behind the delay, to a Lichess broadcast round that has no source URL."""
        ours, broadcast, links = round_of(round_id), broadcast_id(form.broadcast), registry.all(Link)
        for other in links:
            if other.id != round_id and other.broadcast == broadcast and (taken := registry.get(Round, other.id)):
                raise BoardcastError(f"round {taken.number} already goes to that Lichess round; each needs its own")
        earlier = registry.get(Link, round_id) or (links[-1] if links else None)
        token = earlier.token if earlier and not form.token.strip() else checked_token(form.token)
        link = Link(id=round_id, broadcast=broadcast, token=token)
        # What could be undone would keep a copy of the token in the journal.
        await registry.change(staff.name, f"Linked round {ours.number} to Lichess", [link], undoable=False)
        await asyncio.to_thread(registry.files.forget, link.kind, link.id)  # any token that it replaces
        return pusher.status(link)

    @routes.delete("/api/rounds/{round_id}/lichess", status_code=204, response_class=Response)
    async def unlink_round(staff: Arbiter, round_id: int) -> None:
        """Stops the pushes and forgets this round's token. What Lichess has stays there."""
        ours, link = round_of(round_id), link_of(round_id)
        await registry.change(staff.name, f"Unlinked round {ours.number} from Lichess", drop=[link], undoable=False)
        await asyncio.to_thread(registry.files.forget, Link.kind, link.id)

    @routes.post("/api/rounds/{round_id}/lichess/reset", status_code=204, response_class=Response)
    async def reset_round(staff: Arbiter, round_id: int) -> None:
        """Empties the Lichess round and sends it again, which clears the side lines that corrections leave there."""
        ours, link = round_of(round_id), link_of(round_id)
        ledger = Ledger(id=link.id, broadcast=link.broadcast, stale=True)
        await registry.change(staff.name, f"Sent round {ours.number} to Lichess afresh", [ledger], undoable=False)

    return routes
