"""Routes for setting up an event and running its rounds."""

from typing import Literal

from fastapi import APIRouter, Request

from ...queries.console_status import ConsoleStatus
from ...schemas.documents import Pairing, Round
from ...schemas.requests import PairingAction, RoundForm, SettingsForm
from ...schemas.staff import RoundReport
from ...tournament.admin import Admin
from ...tournament.repository import Repository
from ...tournament.rounds import Rounds
from .auth import Arbiter, Organiser
from .responses import or_404


def round_routes(repository: Repository, rounds: Rounds, admin: Admin, console_status: ConsoleStatus) -> APIRouter:
    routes = APIRouter(prefix="/api", tags=["Rounds"])

    def round_of(round_id: int) -> Round:
        return or_404(repository.get(Round, round_id), "round")

    @routes.patch("/event", status_code=204)
    async def set_up_event(staff: Organiser, form: SettingsForm) -> None:
        """Changes the current event's name, time control, delay or privacy."""
        await admin.change_settings(staff.name, form)

    @routes.put("/event/logo", status_code=204)
    async def set_logo(staff: Organiser, request: Request) -> None:
        """Sets the current event's logo. The body is a PNG, JPEG, WebP or GIF file."""
        await admin.set_logo(staff.name, await request.body())

    @routes.delete("/event/logo", status_code=204)
    async def remove_logo(staff: Organiser) -> None:
        """Removes the current event's logo."""
        await admin.remove_logo(staff.name)

    @routes.post("/events", status_code=204)
    async def open_event(staff: Organiser, form: SettingsForm) -> None:
        """Ends the current event, and opens another."""
        await admin.open_event(staff.name, form)

    @routes.post("/rounds", status_code=201)
    async def pair_round(staff: Arbiter, form: RoundForm) -> RoundReport:
        """Creates a round from its pairings, and any boards that do not exist yet."""
        return await console_status.round(await rounds.pair(staff.name, form), staff)

    @routes.put("/rounds/{round_id}", status_code=204)
    async def pair_round_again(staff: Arbiter, round_id: int, form: RoundForm) -> None:
        """Replaces a round's pairings.

        A board that stays paired keeps its game. No game loses its pairing, and no result its players.
        """
        await rounds.pair(staff.name, form, round_of(round_id))

    @routes.delete("/rounds/{round_id}", status_code=204)
    async def delete_round(staff: Arbiter, round_id: int) -> None:
        """Deletes a round that has not begun."""
        await rounds.delete(staff.name, round_of(round_id))

    @routes.post("/rounds/{round_id}/{step}", status_code=204)
    async def advance_round(staff: Arbiter, round_id: int, step: Literal["arm", "start", "close"]) -> None:
        """Arms, starts or closes a round.

        Once it is armed, moves are warm-up until it starts. Starting it closes the round before.
        """
        actions = {"arm": rounds.arm, "start": rounds.start, "close": rounds.close}
        await actions[step](staff.name, round_of(round_id))

    @routes.post("/pairings/{pairing:int}", status_code=204)
    async def act_on_pairing(staff: Arbiter, pairing: int, order: PairingAction) -> None:
        """Changes one pairing: a late start, a restart, a forfeit, swapped colours or another board."""
        await rounds.act(staff.name, or_404(repository.get(Pairing, pairing), "pairing"), order)

    return routes
