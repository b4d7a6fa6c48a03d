"""Stores an upload's games on the upload board, each exactly once however often that is interrupted.

A game goes to disk in one transaction with a bookmark, whose source is the game's place in the files and whose time
is the game's number. The same bookmark recognises files that are uploaded a second time.
"""

import asyncio
import math
import time
from pathlib import Path

from ...broadcast.api.context import ApiContext
from ...broadcast.schemas.dates import parse_date
from ...broadcast.schemas.documents import UPLOAD_BOARD, Pairing
from ...broadcast.schemas.requests import Entrant, PlayersForm
from ...broadcast.tournament.game_editor import with_event
from ...broadcast.tournament.players.seating import SeatingPlan
from ...game.errors import BoardcastError
from ...game.record import Record
from ..boards.manager import BoardManager
from ..storage.event_store import Bookmark, EventStore
from .schemas import ReadGame, UploadForm

STORED_POLL_INTERVAL = 0.2
INTERVAL_IN_ROUNDS = 5.0
"""Seconds between two games while a round is live, since storing a game's players sends every viewer a snapshot."""
CHECK_COLOURS = "the names were given for a recording of several games: check who had White in this one"


class GameImporter:
    """Use it on the event loop. Its calls raise BoardcastError while the disk is full, and can then be repeated."""

    def __init__(self, api: ApiContext, boards: BoardManager, store: EventStore) -> None:
        self._repository = api.repository
        self._headers = api.audiences.game_headers
        self._roster = api.roster
        self._boards = boards
        self._store = store
        self._rounds = api.rounds
        self._last_stored_at = -math.inf

    async def last_game(self) -> int:
        await self._wait_until_stored()
        return await asyncio.to_thread(self._store.last_game, UPLOAD_BOARD)

    async def store_game(self, source_id: str, game: ReadGame, pictures: Path) -> int:
        """Store a game unless it is in the archive already, and return its number once it is on disk."""
        await self._wait_until_stored()
        number = await asyncio.to_thread(self._number_in_archive, source_id)
        if number is not None:
            return number

        if self._rounds.is_live():
            await asyncio.sleep(max(self._last_stored_at + INTERVAL_IN_ROUNDS - time.monotonic(), 0))
        began = time.monotonic()
        jpegs = await asyncio.to_thread(_pictures_of, game.record, pictures)
        async with self._repository.lock:
            number = self._boards.next_game(UPLOAD_BOARD)
            # The pairing comes first, so that a hidden player's game is never shown without the rules for it.
            pairing = await self._store_pairing(number, game)
            if any(player.erased for player in self._headers.players(pairing)):
                jpegs = {}
            record = game.record.model_copy(update={"game": number, "sort_key": float(number)})
            await self._boards.add_game(UPLOAD_BOARD, record, jpegs, Bookmark(source_id, number, ended=True))

        await self._wait_until_stored()
        self._last_stored_at = time.monotonic()
        await asyncio.sleep(self._last_stored_at - began)  # A large file must leave the server time for live games.
        return number

    async def enter_in_journal(self, who: str, games: int) -> None:
        text = "Uploaded a game" if games == 1 else f"Uploaded {games} games"
        async with self._repository.lock:
            await self._repository.change(who, text, board=UPLOAD_BOARD, undoable=False)

    async def _wait_until_stored(self) -> None:
        while not self._boards.is_stored(UPLOAD_BOARD):
            await asyncio.sleep(STORED_POLL_INTERVAL)

    def _number_in_archive(self, source_id: str) -> int | None:
        bookmark = self._store.bookmark(UPLOAD_BOARD, source_id)
        stored = None if bookmark is None else self._store.game(UPLOAD_BOARD, int(bookmark.time))
        return None if stored is None or stored.record.aside else stored.record.game

    async def _store_pairing(self, number: int, game: ReadGame) -> Pairing:
        interrupted = self._headers.pairing(UPLOAD_BOARD, number)
        seating = self._seating(game.players)
        white, black = seating.seats[0]
        pairing = Pairing(
            id=self._repository.new_id(Pairing) if interrupted is None else interrupted.id,
            board=UPLOAD_BOARD,
            game=number,
            white=white,
            black=black,
            own_tags=with_event(game.tags, game.tags.event or "", self._repository),
        )
        await self._repository.save_without_journal([*seating.unjournaled, *seating.corrected, pairing])
        return pairing

    def _seating(self, players: PlayersForm) -> SeatingPlan:
        try:
            return self._roster.plan([players])
        except BoardcastError:  # Both have one FIDE id, which is then a placeholder.
            without_ids = players.model_dump(exclude_unset=True, exclude={"white": {"fide_id"}, "black": {"fide_id"}})
            return self._roster.plan([PlayersForm.model_validate(without_ids)])


def with_given_details(game: ReadGame, form: UploadForm, *, is_one_of_several: bool) -> ReadGame:
    """Put what the uploader typed in place of what the files say."""
    names = {colour: Entrant(name=name) for colour, name in (("white", form.white), ("black", form.black)) if name}
    tags = {tag: value for tag, value in (("event", form.event), ("date", parse_date(form.date))) if value}
    record = game.record
    if names and is_one_of_several:
        record = record.with_notice(CHECK_COLOURS, doubt=True, ply=0)
    return ReadGame(
        record=record, players=game.players.model_copy(update=names), tags=game.tags.model_copy(update=tags)
    )


def _pictures_of(record: Record, folder: Path) -> dict[str, bytes]:
    keys = {record.picture, *(ply.picture for ply in record.plies)}
    paths = {key: folder / f"{key}.jpg" for key in keys if key}
    return {key: path.read_bytes() for key, path in paths.items() if path.exists()}
