"""Routes for what an arbiter does to boards and games, and for the journal of those changes."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, HTTPException, Path, Query, Request, Response

from ....game.editing.claims import ClaimCheck, check_claim
from ....game.editing.commands import MAX_MOVE_LENGTH
from ....game.errors import BoardcastError
from ...live.archive_view import ArchiveView
from ...live.log_view import LogView
from ...queries.archive_search import listing_of
from ...queries.console_status import ConsoleStatus
from ...schemas.documents import MAX_BOARD
from ...schemas.messages import Listing
from ...schemas.requests import ClocksForm, GameTagsForm, JoinForm, Order, PlayersForm, SplitForm, TableForm
from ...schemas.staff import Console, JournalEntry, Neighbours
from ...tournament.admin import Admin
from ...tournament.clocks import ClockEditor
from ...tournament.game_editor import GameEditor
from ...tournament.repository import Repository
from ...tournament.rounds import Rounds
from .auth import AnyStaff, Arbiter
from .responses import etag_response, require_board, require_game, require_ply

ENTRIES_PER_PAGE = 50
MAX_ID = 2**31


def arbiter_routes(
    repository: Repository, staff_view: ArchiveView, rounds: Rounds, admin: Admin, console_status: ConsoleStatus
) -> APIRouter:
    routes = APIRouter(prefix="/api", tags=["Arbiter"])

    @routes.get("/console", response_model=Console)
    async def console(request: Request, staff: AnyStaff) -> Response:
        """The event, its rounds, every board's health and the games to sign off."""
        report = await console_status.console(staff)
        return etag_response(request, report.model_dump_json().encode(), "application/json")

    @routes.put("/boards/{board}", status_code=204)
    async def set_board(staff: Arbiter, board: Annotated[int, Path(ge=1, le=MAX_BOARD)], form: TableForm) -> None:
        """Adds a board, pauses it, or feeds it from a sensor board's live PGN file."""
        await admin.set_table(staff.name, board, form)

    @routes.delete("/boards/{board}", status_code=204)
    async def remove_board(staff: Arbiter, board: int) -> None:
        """Removes a board. Its games stay in the archive."""
        require_board(staff_view, board)
        await admin.remove_table(staff.name, board)

    @routes.post("/boards/{board}/games", status_code=201)
    async def new_game(staff: Arbiter, board: int) -> dict[str, int]:
        """Begins a game outside any round."""
        require_board(staff_view, board)
        return {"game": await rounds.begin_casual_game(staff.name, board)}

    @routes.post("/boards/{board}/commands", status_code=202, response_class=Response)
    async def give_command(staff: Arbiter, board: int, order: Order) -> None:
        """Corrects a game, or types its moves. The resulting events come over the websocket."""
        require_board(staff_view, board)
        await admin.command(staff.name, board, order.game, order.command)

    @routes.put("/boards/{board}/games/{game}/players", status_code=204)
    async def name_players(staff: Arbiter, board: int, game: int, form: PlayersForm) -> None:
        """Sets a game's players, at any time."""
        await require_game(staff_view, board, game)
        await admin.name_players(staff.name, board, game, form)

    @routes.get("/journal")
    async def journal(_: AnyStaff, before: Annotated[int | None, Query(ge=1, le=MAX_ID)] = None) -> list[JournalEntry]:
        """Fifty entries of the journal of changes, the latest first."""
        return await asyncio.to_thread(repository.storage.journal, before, ENTRIES_PER_PAGE)

    @routes.post("/journal/{entry}/undo", status_code=204)
    async def undo(staff: Arbiter, entry: Annotated[int, Path(ge=1, le=MAX_ID)]) -> None:
        """Undoes a change, whose response named its entry in the header `Journal-Entry`. Undoing is a change too."""
        await admin.undo(staff, entry)

    return routes


def game_editor_routes(staff_view: LogView, editor: GameEditor) -> APIRouter:
    routes = APIRouter(prefix="/api/boards/{board}/games/{game}", tags=["Arbiter"])

    async def listings(board: int, games: list[int]) -> tuple[Listing, ...]:
        rows = await asyncio.to_thread(staff_view.archive.indexed, [(board, game) for game in games])
        rows.sort(key=lambda row: games.index(row.game))
        return tuple(listing_of(staff_view.game_headers, row) for row in rows)

    @routes.patch("/tags", status_code=204)
    async def set_tags(staff: Arbiter, board: int, game: int, form: GameTagsForm) -> None:
        """Sets a game's date, its event, or both."""
        await require_game(staff_view, board, game)
        await editor.set_tags(staff.name, board, game, form)

    @routes.post("/split", status_code=201)
    async def split_game(staff: Arbiter, board: int, game: int, form: SplitForm) -> dict[str, int]:
        """Splits a game in two, and gives the number of the new one."""
        await require_game(staff_view, board, game)
        return {"game": await editor.split(staff.name, board, game, form)}

    @routes.get("/neighbours")
    async def neighbours(_: Arbiter, board: int, game: int) -> Neighbours:
        """The games that a game can be joined with."""
        await require_game(staff_view, board, game)
        earlier, later = await editor.neighbours(board, game)
        return Neighbours(earlier=await listings(board, earlier), later=await listings(board, later))

    @routes.post("/join")
    async def join_games(staff: Arbiter, board: int, game: int, form: JoinForm) -> dict[str, int]:
        """Joins a game with the one before or after it, and gives the number of the joined game."""
        await require_game(staff_view, board, game)
        return {"game": await editor.join(staff.name, board, game, form.game)}

    @routes.delete("", status_code=204)
    async def remove_game(staff: Arbiter, board: int, game: int) -> None:
        """Takes an uploaded game out of the archive."""
        await require_game(staff_view, board, game)
        await editor.remove(staff.name, board, game)

    return routes


def claim_and_clock_routes(staff_view: ArchiveView, clock_editor: ClockEditor) -> APIRouter:
    routes = APIRouter(prefix="/api/boards/{board}/games/{game}", tags=["Arbiter"])

    @routes.get("/claim")
    async def claim(
        _: AnyStaff,
        board: int,
        game: int,
        ply: Annotated[int | None, Query(ge=0)] = None,
        move: Annotated[str, Query(max_length=MAX_MOVE_LENGTH)] = "",
    ) -> ClaimCheck:
        """Tests a claim of threefold repetition or fifty moves, after `ply` half-moves and an intended `move`."""
        record = require_ply(await require_game(staff_view, board, game), ply)
        try:
            return check_claim(record, move)
        except BoardcastError as error:
            raise HTTPException(422, str(error)) from error

    @routes.patch("/clocks", status_code=204)
    async def change_clocks(staff: Arbiter, board: int, game: int, form: ClocksForm) -> None:
        """Sets the estimated clocks of a game in play, adds time to them, or pauses them."""
        await clock_editor.change(staff.name, board, await require_game(staff_view, board, game), form)

    return routes
