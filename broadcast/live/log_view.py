"""The public's or the staff's view of the event log. Every output reads one of the two, so none bypasses the delay."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from ..schemas.documents import UPLOAD_BOARD, EventLogo, ImportedResult, Pairing, Player, Round, Table, Tournament
from ..schemas.messages import CameraState
from ..schemas.stored_game import Archive, DatedRecord, LogEntry
from ..slices import in_slices
from ..tournament.document_cache import ClockStep
from ..tournament.game_headers import GameHeaders, is_hidden
from ..tournament.repository import Repository
from .archive_view import ArchiveView
from .delay import DelayLine
from .delayed_archive import DelayedArchive
from .hub import ShownBoard

TICK = 0.1
"""Seconds between two checks for events that are due."""
STUCK_AFTER = 5.0
"""Seconds by which an event may be overdue, or due later than the delay allows, before its board counts as stuck."""
_SHOWN_KINDS = {kind.kind for kind in (Tournament, EventLogo, Round, Pairing, ImportedResult, Player, Table, ClockStep)}


@dataclass
class _DelayChange:
    """The boards as they will be once a new delay takes effect, as far as they have been prepared."""

    lines: dict[int, DelayLine] = field(default_factory=dict)
    main_games: dict[int, DatedRecord | None] = field(default_factory=dict)
    arrived: list[LogEntry] = field(default_factory=list)
    """The events that were stored meanwhile, which the new lines may lack."""
    replaced: dict[int, DelayLine] = field(default_factory=dict)
    """The old lines, once the new ones have taken their place."""


class LogView(ArchiveView):
    """Passes stored events through a delay line for each board into one audience's hub. Use it on the event loop."""

    def __init__(
        self,
        repository: Repository,
        game_headers: GameHeaders,
        archive: Archive,
        *,
        is_staff: bool,
        banner: str | None = None,
    ) -> None:
        super().__init__(repository, game_headers, is_staff=is_staff, banner=banner)
        self._archive = archive
        self._delay_lines: dict[int, DelayLine] = {}
        self._change: _DelayChange | None = None
        self._last_timed_state = self.timed_state()
        self.update_skew()
        repository.wrap_event_changes(self._changing_delay)
        repository.watch(self._documents_changed)

    @property
    def archive(self) -> Archive:
        return self._archive

    def has_board(self, board: int) -> bool:
        return board in self._delay_lines

    def seq(self, board: int) -> int:
        return self._delay_lines[board].seq if board in self._delay_lines else 0

    def set_board(self, board: int, *, listed: bool) -> None:
        """Add a board, or change whether it is listed. An unlisted board's games stay in the archive."""
        if board not in self._delay_lines:
            self._delay_lines[board] = self._new_delay_line(board)
        if listed == (board in self.hub.shown):
            return

        if listed:
            camera = CameraState(state="none")
            self.hub.shown[board] = ShownBoard(board, self.seq(board), self._main_game(board), camera)
        else:
            del self.hub.shown[board]
        self.hub.refresh()

    def take(self, logged: LogEntry) -> None:
        """Accept an event that has just been stored. Without a delay, viewers get it at once."""
        self._delay_lines[logged.board].add(logged)
        if self._change is not None:
            self._change.arrived.append(logged)
        self._release(logged.board)

    async def run(self) -> None:
        """Release delayed events on a timer, until cancelled. No later event would trigger a game's last move."""
        while True:
            await asyncio.sleep(TICK)
            self.update_skew()
            await self._release_all()
            if not self.delay:
                continue

            timed_state = self.timed_state()
            if timed_state != self._last_timed_state:
                self._last_timed_state = timed_state
                self.hub.refresh()

    def is_stuck(self) -> bool:
        """Whether any board has an event that is overdue, or that will not be released within the delay."""
        if self._change is not None:
            return False
        now = self.documents.now()
        waits = (line.next_due - now for line in self._delay_lines.values() if line.next_due is not None)
        return any(not -STUCK_AFTER <= wait <= self.delay + STUCK_AFTER for wait in waits)

    async def game(self, board: int, number: int) -> DatedRecord | None:
        if board not in self._delay_lines:
            return None
        in_memory = self.game_on_wall(board, number) or self._delay_lines[board].partly_shown(number)
        if in_memory is not None:
            return in_memory

        delay = self.delay
        stored = await asyncio.to_thread(self._behind(delay).game, board, number, self.seq(board))
        if delay != self.delay:  # The delay was changed during the read.
            return await self.game(board, number)
        return stored

    def may_see_pictures(self, board: int, game: DatedRecord | None) -> bool:
        """Whether this audience may see a game's pictures.

        One event's consent does not cover another event's games, nor uploads, nor a player who asked not to be named.
        """
        if self.is_staff:
            return True
        if board == UPLOAD_BOARD:
            return False

        pairing = self.game_headers.pairing(board, None if game is None else game.record.game)
        current = self.documents.tournament
        tournament = current if game is None else self.game_headers.tournament_of(pairing, game.started)
        if not (tournament.public_pictures and current.public_pictures):
            return False
        return not any(is_hidden(player) for player in self.game_headers.players(pairing))

    def may_see_camera(self, board: int, game: DatedRecord | None) -> bool:
        """Like `may_see_pictures`, for a board as it is now: the players of its next game may be seated already."""
        if self.is_staff:
            return True

        rounds = [round_ for round_ in self.event_view().rounds if round_.state != "closed"]
        for round_ in rounds:
            for pairing in self.game_headers.pairings(round_.id):
                if pairing.board == board and any(map(is_hidden, self.game_headers.players(pairing))):
                    return False
        return self.may_see_pictures(board, game)

    @asynccontextmanager
    async def _changing_delay(self, event: Tournament) -> AsyncIterator[None]:
        """Prepare every board for the event's delay, which then takes effect on all at once, inside the block.

        Preparing takes seconds in a large hall, so it gives way to other tasks. Nothing is released meanwhile.
        """
        delay = self.delay_under(event)
        if delay == self.delay:
            yield
            return

        change = _DelayChange()
        self._change = change
        try:
            for board in list(self._delay_lines):
                await self._prepare_board(change, board, self._behind(delay))
            yield
        finally:
            self._change = None

        await self._release_all()
        async for board in in_slices(list(change.replaced)):  # Even freeing their events takes long.
            del change.replaced[board]

    async def _prepare_board(self, change: _DelayChange, board: int, archive: DelayedArchive) -> None:
        now = self.documents.now()
        line = await asyncio.to_thread(archive.unreleased_line, board, now)
        async for _ in in_slices(line.release(now)):
            pass
        change.lines[board] = line

        if board in self.hub.shown:
            game = await asyncio.to_thread(archive.main_game, board, line.seq, line.partly_shown)
            change.main_games[board] = game
            if game is not None:
                self.hub.prepare_game(board, game)

    def _switch_delay(self) -> None:
        """Put the prepared lines in place. A board that was added or listed meanwhile is read now."""
        change = self._change
        assert change is not None, "only the repository may change the delay"
        self.delay = self.configured_delay()
        change.replaced = self._delay_lines
        self._delay_lines = {
            board: change.lines.get(board) or self._new_delay_line(board) for board in self._delay_lines
        }
        for logged in change.arrived:
            self._delay_lines[logged.board].add(logged)

        for board, shown in self.hub.shown.items():
            shown.seq = self.seq(board)
            shown.game = change.main_games[board] if board in change.main_games else self._main_game(board)
            shown.advice = None

    def _documents_changed(self, kinds: set[str]) -> None:
        if self.delay != self.configured_delay():
            self._switch_delay()
        if kinds & _SHOWN_KINDS:
            self._last_timed_state = self.timed_state()
            self._clear_pgn_cache()
            self.hub.refresh()

    def _behind(self, delay: float) -> DelayedArchive:
        return DelayedArchive(self._archive, delay, self.is_staff)

    def _new_delay_line(self, board: int) -> DelayLine:
        now = self.documents.now()
        line = self._behind(self.delay).unreleased_line(board, now)
        for _ in line.release(now):
            pass
        return line

    def _main_game(self, board: int) -> DatedRecord | None:
        line = self._delay_lines[board]
        return self._behind(self.delay).main_game(board, line.seq, line.partly_shown)

    async def _release_all(self) -> None:
        async for board in in_slices(list(self._delay_lines)):
            self._release(board)

    def _release(self, board: int) -> None:
        if self._change is not None:
            return

        for released in self._delay_lines[board].release(self.documents.now()):
            if released.replacement:
                self._replace_game(board, released.seq, released.replacement)
            elif board not in self.hub.shown:
                if released.shown:
                    event, _ = released.shown
                    self.hub.note_archive_change(board, event.game)
            elif released.shown:
                self.hub.show_event(board, released.seq, *released.shown)
            else:
                self.hub.withhold_event(board, released.seq)

            if released.archived_game is not None:
                self.hub.note_archive_change(board, released.archived_game)

    def _replace_game(self, board: int, seq: int, game: DatedRecord) -> None:
        shown = self.hub.shown.get(board)
        if shown is not None:
            self.hub.withhold_event(board, seq)
            if self.game_on_wall(board, game.record.game):
                shown.game = self._main_game(board) if game.record.aside else game
                shown.advice = None
        self.hub.note_archive_change(board, game.record.game)
        self.hub.refresh()
