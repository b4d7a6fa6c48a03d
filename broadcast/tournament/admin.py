"""The changes that staff make outside rounds: to the event, a table or a game, and undoing any."""

import asyncio
from typing import Any

from ...game.clock.time_control import parse_time_control
from ...game.editing.apply import describe_command
from ...game.editing.commands import Command, Resume
from ...game.errors import BoardcastError
from ..schemas.documents import UPLOAD_BOARD, EventLogo, Pairing, Settings, Table, Tournament
from ..schemas.requests import PlayersForm, SettingsForm, TableForm
from ..schemas.staff import Staff
from .assignment.invariants import player_ids
from .assignment.undo import document_versions
from .game_headers import GameHeaders
from .logo import logo_of_file
from .players.roster import Roster
from .ports import BoardControl
from .repository import GameEdit, Repository, UndoData
from .rounds import Rounds

_SETTING_LABELS = {"delay_minutes": "delay in minutes", "picture_days": "days that pictures are kept"}
_NOT_CARRIED_OVER = {"name", "public_pictures", "live_advice", "round_robin", "tie_breaks"}


class Admin:
    """Carries out staff's changes, and enters each in the journal.

    Callers must hold the repository's lock. A change that does not apply raises BoardcastError.
    """

    def __init__(
        self, repository: Repository, headers: GameHeaders, roster: Roster, rounds: Rounds, boards: BoardControl
    ) -> None:
        self._repository = repository
        self._headers = headers
        self._roster = roster
        self._rounds = rounds
        self._boards = boards

    async def change_settings(self, who: str, form: SettingsForm) -> None:
        """Change the settings of the present event."""
        event = self._repository.tournament
        changes = {name: value for name, value in _given_settings(form).items() if getattr(event, name) != value}
        if not changes:
            return

        description = ", ".join(_describe_setting(name, value) for name, value in changes.items())
        await self._repository.change(who, f"Set {description}", [event.model_copy(update=changes)])

    async def set_logo(self, who: str, content: bytes) -> None:
        """Make a picture file the present event's logo."""
        logo = await asyncio.to_thread(logo_of_file, self._repository.tournament.id, content)
        await self._repository.change(who, "Set the logo", [logo], undoable=False)

    async def remove_logo(self, who: str) -> None:
        logo = self._repository.get(EventLogo, self._repository.tournament.id)
        if logo is not None:
            await self._repository.change(who, "Removed the logo", drop=[logo], undoable=False)

    async def open_event(self, who: str, form: SettingsForm) -> None:
        """Open a new event. Settings carry over, except the name, the system and those that need fresh consent."""
        if self._rounds.is_live():
            raise BoardcastError(
                "a round is still being played or shown; close it, give its games in play a result,"
                " and let its delay run out"
            )

        carried_over = set(Settings.model_fields) - _NOT_CARRIED_OVER
        settings = self._repository.tournament.model_dump(include=carried_over) | _given_settings(form)
        event = Tournament(id=self._repository.new_id(Tournament), opened=self._repository.now(), **settings)
        await self._repository.save_without_journal(self._roster.erased_without_digests())
        await self._repository.change(who, "Opened a new event", [event])

    async def set_table(self, who: str, board: int, form: TableForm) -> None:
        """Add a board, pause it, or set its sensor board's file."""
        changes = form.model_dump(exclude_unset=True)
        if form.sensor:
            changes["sensor"] = self._boards.checked_sensor(form.sensor)
            self._check_no_camera(board)
        elif "sensor" in changes:
            changes["sensor"] = None

        stored = self._repository.get(Table, board)
        old = Table(id=board) if stored is None else stored
        new = old.model_copy(update=changes | {"removed": False})
        if (new.sensor, new.sensor_game) != (old.sensor, old.sensor_game):
            text = "Set the sensor board's file" if new.sensor else "Took the sensor board's file away"
        elif new.paused != old.paused:
            text = "Paused the board" if new.paused else "Let the board go on"
        elif stored is None or old.removed:
            text = "Added the board"
        else:
            return

        if stored is None:
            # An undo returns to this state. It takes the board off the wall only if it was not there.
            await self._repository.save_without_journal(
                [old.model_copy(update={"removed": not self._is_in_use(board)})]
            )
        await self._repository.change(who, text, [new], board=board)

    async def remove_table(self, who: str, board: int) -> None:
        if board == UPLOAD_BOARD:
            raise BoardcastError("that number is for uploaded games, and is no board")
        self._check_no_camera(board)
        self._check_unpaired(board)
        removed = Table(id=board, removed=True)
        await self._repository.change(who, "Removed the board", [removed], board=board)

    async def command(self, who: str, board: int, game: int, command: Command) -> None:
        """Carry out an arbiter's command on a game."""
        if isinstance(command, Resume):
            await self._rounds.resume(who, board, game)
            return

        main = self._boards.main_game(board)
        undo_facts = {
            "had_board": main is not None and main.game == game,
            "players": player_ids(self._headers.pairing(board, game)),
        }
        edit = await self._boards.command(board, game, command)
        text = describe_command(edit.before, command)
        await self._repository.change(who, text, board=board, games=[edit.model_copy(update=undo_facts)])

    async def name_players(self, who: str, board: int, game: int, form: PlayersForm) -> None:
        """Set who played a game.

        No other change may give a result to other players. This one may, since it is about this
        very game. But the two players of a forfeit may not just exchange seats.
        """
        record = await self._boards.record(board, game)
        pairing = self._headers.pairing(board, game)
        if pairing is None:
            pairing = Pairing(id=self._repository.new_id(Pairing), board=board, game=game)
        same_round = self._headers.pairings(pairing.round) if pairing.round else []
        others = [other for other in same_round if other != pairing]

        seating = self._roster.plan([form], [pairing], others)
        white, black = seating.seats[0]
        named = pairing.model_copy(update={"white": white, "black": black})
        if record.reason_code == "forfeit" and _has_exchanged_seats(pairing, named):
            raise BoardcastError(
                "that would give the forfeit's point to the player who did not come;"
                " choose Swap colours instead, or Forfeit if the point is wrong"
            )

        put = [named, *seating.corrected]
        # The record goes into the journal so that an undo can check that the result is the same.
        unchanged = GameEdit(board=board, before=record, after=record)
        await self._repository.save_without_journal(seating.unjournaled)
        await self._repository.change(who, f"Named the players of game {game}", put, board=board, games=[unchanged])

    async def undo(self, staff: Staff, entry_id: int) -> None:
        """Undo an entry of the journal."""
        found = await asyncio.to_thread(self._repository.storage.stored_entry, entry_id)
        if found is None:
            raise BoardcastError("there is no such entry in the journal")
        entry, is_undone = found
        if is_undone:
            raise BoardcastError("that has been undone already")
        if entry.undo is None:
            raise BoardcastError("that cannot be undone")

        self._check_event_undo(staff, entry.undo)
        for restored_table, _ in document_versions(entry.undo, Table):
            if restored_table is not None and restored_table.removed:
                self._check_unpaired(restored_table.id)
        await self._rounds.undo(staff.name, entry_id, entry)

    def _check_no_camera(self, board: int) -> None:
        if self._boards.feed_kind(board) == "camera":
            raise BoardcastError(f"board {board} has a camera; take that away first")

    def _check_unpaired(self, board: int) -> None:
        occupant = self._rounds.occupant(board)
        if occupant is not None:
            raise BoardcastError(f"board {board} is paired in round {occupant.number}")

        for round_ in self._headers.rounds(self._repository.tournament.id):
            paired_boards = {pairing.board for pairing in self._headers.pairings(round_.id)}
            if round_.state != "closed" and board in paired_boards:
                raise BoardcastError(f"board {board} is paired in round {round_.number}")

    def _check_event_undo(self, staff: Staff, undo: UndoData) -> None:
        for edit in undo.edits:
            if edit.kind != Tournament.kind:
                continue
            if staff.role != "organiser":
                raise BoardcastError("only the organiser can change the event's settings")
            if edit.before is None and self._headers.rounds(edit.id):
                raise BoardcastError("that event has rounds; delete them first")

    def _is_in_use(self, board: int) -> bool:
        return self._boards.feed_kind(board) != "typed" or self._boards.main_game(board) is not None


def _given_settings(form: SettingsForm) -> dict[str, Any]:
    """Return the settings that a form sets, with the time control in PGN's form."""
    settings = form.model_dump(exclude_unset=True)
    if "time_control" in settings:
        settings["time_control"] = parse_time_control(form.time_control)
    return settings


def _describe_setting(name: str, value: object) -> str:
    label = _SETTING_LABELS.get(name, name.replace("_", " "))
    if isinstance(value, bool):
        return f"{label}: on" if value else f"{label}: off"
    if isinstance(value, float):
        return f"{label}: {value:g}"
    if isinstance(value, tuple):
        return f"{label}: {' '.join(value) or 'the usual ones'}"
    if value == "":
        return f"{label}: none"
    return f"{label}: {value}"


def _has_exchanged_seats(before: Pairing, after: Pairing) -> bool:
    white, black = player_ids(before)
    return white != black and player_ids(after) == (black, white)
