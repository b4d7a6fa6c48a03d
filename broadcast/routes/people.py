"""Players and staff."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from ..documents import MAX_TEXT, Player, Token
from ..forms import PlayerForm, TextForm, TokenForm
from ..reports import TokenReport
from ..studio import Studio
from .callers import AnyStaff, Arbiter, Organiser
from .responses import found, qr_drawing

MAX_PLAYERS_LISTED = 500


def people_routes(studio: Studio) -> APIRouter:
    routes, registry = APIRouter(prefix="/api", tags=["People"]), studio.registry

    @routes.get("/players")
    async def players(_: Arbiter, search: Annotated[str, Query(max_length=MAX_TEXT)] = "") -> list[Player]:
        """The first 500 by name, under their real names."""
        return [each.model_copy(update={"marks": ()}) for each in studio.roster.find(search)[:MAX_PLAYERS_LISTED]]

    @routes.patch("/players/{player}", status_code=204)
    async def edit_player(staff: Arbiter, player: int, form: PlayerForm) -> None:
        """Gives an alias, or corrects a name, in every game and output."""
        await studio.roster.edit(staff.name, found(registry.get(Player, player), "player"), form)

    @routes.delete("/players/{player}", status_code=204)
    async def erase_player(staff: Arbiter, player: int) -> None:
        """The moves stay; name, ids, ratings and pictures go for good."""
        await studio.roster.erase(staff.name, found(registry.get(Player, player), "player"))

    @routes.get("/tokens")
    async def tokens(_: Organiser) -> list[TokenReport]:
        """Those made for deputies and commentators."""
        return studio.access.tokens()

    @routes.post("/tokens", status_code=201)
    async def issue_token(staff: Organiser, form: TokenForm) -> TokenReport:
        """The token is in this answer and nowhere else."""
        return await studio.access.issue(staff.name, form)

    @routes.delete("/tokens/{token}", status_code=204)
    async def revoke_token(staff: Organiser, token: int) -> None:
        """It stops working at once, on open websockets too."""
        await studio.access.revoke(staff.name, found(registry.get(Token, token), "token"))

    @routes.post("/qr", response_class=Response)
    def qr_code(_: AnyStaff, form: TextForm) -> Response:
        """For passing a link to a phone. The text goes in the body, since it may hold a token."""
        return qr_drawing(form.text)

    return routes
