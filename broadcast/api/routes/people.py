"""Routes for players, and for staff tokens."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response

from ....game.errors import BoardcastError
from ....game.record import Frozen
from ...live.archive_view import ArchiveView
from ...pairings.preview import Preview, preview
from ...schemas.documents import MAX_TEXT, Form, Pairing, Player, Round, Seat, Token
from ...schemas.requests import PlayerForm, PlayersForm, RoundForm, TextForm, TokenForm
from ...schemas.staff import Entry, Question, TokenReport
from ...tournament.players.roster import Roster
from ...tournament.repository import Repository
from ...tournament.tokens import StaffTokens
from .auth import AnyStaff, Arbiter, Organiser
from .responses import or_404, qr_response, require_game

MAX_PLAYERS_LISTED = 500


class IdentityForm(Form):
    """An arbiter's decision on whether a player is someone already known."""

    same_as: int | None
    """The player who is the same person, or null if it is none of the hidden players in `may_be`."""


class GamePlayers(Frozen):
    """A game's players under their real names."""

    white: Entry | None
    black: Entry | None


def _without_digests(player: Player) -> Player:
    return player.model_copy(update={"marks": ()})


def people_routes(repository: Repository, staff_view: ArchiveView, roster: Roster, access: StaffTokens) -> APIRouter:
    routes = APIRouter(prefix="/api", tags=["People"])
    game_headers = staff_view.game_headers

    def entry_of(seat: Seat | None) -> Entry | None:
        player = None if seat is None else repository.get(Player, seat.player)
        if seat is None or player is None:
            return None
        return Entry(player=_without_digests(player), **seat.model_dump(exclude={"player"}))

    async def pairing_of(board: int, game: int) -> Pairing | None:
        await require_game(staff_view, board, game)
        return game_headers.pairing(board, game)

    @routes.get("/players")
    async def players(_: Arbiter, search: Annotated[str, Query(max_length=MAX_TEXT)] = "") -> list[Player]:
        """The first 500 players under their real names: those who wait for a decision, then the rest by name."""
        found = await roster.find(search)
        return [_without_digests(player) for player in found[:MAX_PLAYERS_LISTED]]

    @routes.get("/players/{player}")
    async def one_player(_: Arbiter, player: int) -> Player:
        """A player under their real name."""
        return _without_digests(or_404(repository.get(Player, player), "player"))

    @routes.patch("/players/{player}", status_code=204)
    async def edit_player(staff: Arbiter, player: int, form: PlayerForm) -> None:
        """Gives an alias, or corrects a name, in every game and output."""
        await roster.edit(staff.name, or_404(repository.get(Player, player), "player"), form)

    @routes.delete("/players/{player}", status_code=204)
    async def erase_player(staff: Arbiter, player: int) -> None:
        """Erases a player's name, ids, ratings and pictures permanently. The moves stay."""
        await roster.erase(staff.name, or_404(repository.get(Player, player), "player"))

    @routes.post("/players/{player}/identity", status_code=204)
    async def decide_identity(staff: Arbiter, player: int, form: IdentityForm) -> None:
        """Merges a player into another, or shows one who was hidden for being like an aliased or erased player."""
        known = or_404(repository.get(Player, player), "player")
        if form.same_as is None:
            await roster.mark_distinct(staff.name, known)
        else:
            await roster.merge(staff.name, known, or_404(repository.get(Player, form.same_as), "player"))

    @routes.post("/pairings/preview", tags=["Rounds"])
    async def preview_pairings(request: Request, _: Arbiter) -> Preview:
        """Reads pairings from the body, which is a PGN, TRF or CSV file. Nothing is stored."""
        try:
            parsed = await asyncio.to_thread(preview, await request.body())
        except BoardcastError as error:
            raise HTTPException(422, str(error)) from error
        likeliest = parsed.rounds[parsed.likeliest]
        same_number = [
            round_ for round_ in game_headers.rounds(repository.tournament.id) if round_.number == likeliest.number
        ]
        before = [pairing for round_ in same_number for pairing in game_headers.pairings(round_.id)]
        try:
            questions = roster.questions(likeliest.pairings, before)
        except BoardcastError as error:  # The user can correct it in the preview.
            return parsed.model_copy(update={"warnings": (str(error), *parsed.warnings)})
        return parsed.model_copy(update={"questions": tuple(questions)})

    @routes.post("/pairings/preview/players", tags=["Rounds"])
    async def preview_round_players(_: Arbiter, form: RoundForm, replaces: int | None = None) -> list[Question]:
        """The entries of a round that may be known players. `replaces` is a round's id. Nothing is stored."""
        before = [] if replaces is None else game_headers.pairings(or_404(repository.get(Round, replaces), "round").id)
        return roster.questions(form.pairings, before)

    @routes.get("/boards/{board}/games/{game}/players")
    async def game_players(_: Arbiter, board: int, game: int) -> GamePlayers:
        """A game's players under their real names."""
        pairing = await pairing_of(board, game)
        if pairing is None:
            return GamePlayers(white=None, black=None)
        return GamePlayers(white=entry_of(pairing.white), black=entry_of(pairing.black))

    @routes.post("/boards/{board}/games/{game}/players/preview")
    async def preview_game_players(_: Arbiter, board: int, game: int, form: PlayersForm) -> list[Question]:
        """Which of these names for a game may be known players. Nothing is stored."""
        pairing = await pairing_of(board, game)
        if pairing is None:
            return roster.questions([form])
        in_round = [] if pairing.round is None else game_headers.pairings(pairing.round)
        return roster.questions([form], [pairing], [other for other in in_round if other.id != pairing.id])

    @routes.get("/tokens")
    async def tokens(_: Organiser) -> list[TokenReport]:
        """The tokens made for deputies, commentators and screens."""
        return access.tokens()

    @routes.post("/tokens", status_code=201)
    async def issue_token(staff: Organiser, form: TokenForm) -> TokenReport:
        """Makes a token. It appears in this response and nowhere else."""
        return await access.issue(staff.name, form)

    @routes.delete("/tokens/{token}", status_code=204)
    async def revoke_token(staff: Organiser, token: int) -> None:
        """Revokes a token. It stops working at once, on open websockets too."""
        await access.revoke(staff.name, or_404(repository.get(Token, token), "token"))

    @routes.post("/qr", response_class=Response)
    def qr_code(_: AnyStaff, form: TextForm) -> Response:
        """A QR code, for passing a link to a phone. The text goes in the body, since it may hold a token."""
        return qr_response(form.text)

    return routes
