"""The public's or the staff's view of the event log. Every output reads one of the two, so none bypasses the delay."""

import asyncio

from ..schemas.documents import UPLOAD_BOARD, EventLogo, ImportedResult, Pairing, Player, Round, Table, Tournament
from ..schemas.messages import CameraState
from ..schemas.stored_game import Archive, DatedRecord, LogEntry
from ..tournament.document_cache import ClockStep
from ..tournament.game_headers import GameHeaders, is_hidden
from ..tournament.repository import Repository
from .archive_view import ArchiveView
from .delay import DelayLine, with_redacted_notices
from .hub import ShownBoard

TICK = 0.1
"""Seconds between two checks for events that are due."""
STUCK_AFTER = 5.0
"""Seconds by which an event may be overdue, or due later than the delay allows, before its board counts as stuck."""
_SHOWN_KINDS = {kind.kind for kind in (Tournament, EventLogo, Round, Pairing, ImportedResult, Player, Table, ClockStep)}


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
        self._last_timed_state = self.timed_state()
        self.update_skew()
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
        self._release(logged.board)

    async def run(self) -> None:
        """Release delayed events on a timer, until cancelled. No later event would trigger a game's last move."""
        while True:
            await asyncio.sleep(TICK)
            self.update_skew()
            if not self.delay:
                continue

            for board in self._delay_lines:
                self._release(board)
            timed_state = self.timed_state()
            if timed_state != self._last_timed_state:
                self._last_timed_state = timed_state
                self.hub.refresh()

    def is_stuck(self) -> bool:
        """Whether any board has an event that is overdue, or that will not be released within the delay."""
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
        stored = await asyncio.to_thread(self.archive.game, board, number, self.seq(board))
        if delay != self.delay:  # The delay was changed during the read.
            return await self.game(board, number)
        return self._as_seen(stored)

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

    def _documents_changed(self, kinds: set[str]) -> None:
        if self.delay != self.configured_delay():
            self.delay = self.configured_delay()
            self._delay_lines = {board: self._new_delay_line(board) for board in self._delay_lines}
            for board, shown in self.hub.shown.items():
                shown.seq = self.seq(board)
                shown.game = self._main_game(board)
                shown.advice = None

        if kinds & _SHOWN_KINDS:
            self._last_timed_state = self.timed_state()
            self._clear_pgn_cache()
            self.hub.refresh()

    def _new_delay_line(self, board: int) -> DelayLine:
        now = self.documents.now()
        last_seq = self.archive.last_seq(board)
        recent = self.archive.recent(board, now - self.delay) if self.delay else ()
        return DelayLine(self.delay, recent, last_seq, now)

    def _main_game(self, board: int) -> DatedRecord | None:
        """The board's latest game that takes the board, as this audience sees it."""
        # Behind a delay, a game that has since been set aside may still be the main one.
        latest = self.archive.last_game(board) if self.delay else self.archive.main_game(board)
        line = self._delay_lines[board]
        for number in range(latest, 0, -1):
            game = line.partly_shown(number)
            if game is None:
                game = self._as_seen(self.archive.game(board, number, line.seq))
            if game is not None and game.record.takes_board:
                return game
        return None

    def _as_seen(self, game: DatedRecord | None) -> DatedRecord | None:
        if game is None or (game.record.aside and not self.is_staff):
            return None
        return with_redacted_notices(game) if self.delay else game

    def _release(self, board: int) -> None:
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
