"""The public, or the staff: every output is read through one of the two, so none can get round the delay."""

import asyncio
import time

from cachetools import LRUCache

from ..game.pgn import to_pgn
from ..game.record import Record
from .archive import Archive, DatedRecord, Logged
from .delay import DelayLine, veiled
from .documents import Pairing, Player, Round, RoundState, Table, Tournament
from .hub import Hub, Shown
from .messages import CameraState, EventView, RoundView, Standing, TimeMessage
from .registry import Registry
from .sheets import Sheets, is_hidden, settled_part

TICK = 0.1
HEARTBEAT = 15.0
MAX_RELAYED = 2000
_SHOWN_KINDS = {kind.kind for kind in (Tournament, Round, Pairing, Player, Table)}


class Audience:
    """Only the event loop touches it."""

    def __init__(
        self, registry: Registry, sheets: Sheets, archive: Archive, *, is_staff: bool, banner: str | None = None
    ) -> None:
        self.is_staff, self.sheets, self.archive = is_staff, sheets, archive
        self.hub = Hub(self, banner)
        self._registry = registry
        self._lines: dict[int, DelayLine] = {}
        self._relayed: LRUCache[Pairing, tuple[int, str]] = LRUCache(MAX_RELAYED)
        self.delay = self._delay_asked()
        """Seconds."""
        self._event = self.event_view()
        registry.watch(self._documents_changed)

    def knows(self, board: int) -> bool:
        return board in self._lines

    def seq(self, board: int) -> int:
        """That of the last event that this audience has had."""
        return self._lines[board].seq if board in self._lines else 0

    def set_board(self, board: int, *, listed: bool) -> None:
        """An unlisted board is off the wall, but its games can be had."""
        if board not in self._lines:
            self._lines[board] = self._new_line(board)
        if listed != (board in self.hub.shown):
            if listed:
                self.hub.shown[board] = Shown(board, self.seq(board), self._main_game(board), CameraState(state="none"))
            else:
                del self.hub.shown[board]
            self.hub.refresh()

    def take(self, logged: Logged) -> None:
        self._lines[logged.board].add(logged)
        self._release(logged.board)

    async def run(self) -> None:
        """Releases by the clock, not when something new comes: a game's last move has none after it."""
        beat = time.monotonic()
        while True:
            await asyncio.sleep(TICK)
            if self.delay:
                for board in self._lines:
                    self._release(board)
                if self._event != (event := self.event_view()):
                    self._event = event
                    self.hub.send_snapshot()
            if time.monotonic() - beat >= HEARTBEAT:
                beat = time.monotonic()
                self.hub.send(TimeMessage(now=time.time()))

    async def game(self, board: int, number: int) -> DatedRecord | None:
        """None if there is no such game, as far as this audience can tell."""
        if board not in self._lines:
            return None
        shown = self.hub.shown.get(board)
        if shown and shown.game and shown.game.record.game == number:
            return shown.game
        if partial := self._lines[board].partly_shown(number):
            return partial
        delay = self.delay
        game = self._as_seen(await asyncio.to_thread(self.archive.game, board, number, self.seq(board)))
        return game if delay == self.delay else await self.game(board, number)

    def round(self, round_id: int) -> Round | None:
        """Pairings are public once their round is armed."""
        its_round = self._registry.get(Round, round_id)
        return its_round if its_round and (self.is_staff or its_round.state != "draft") else None

    async def round_pgns(self, round_id: int) -> list[str]:
        """What other sites relay: one game for each pairing from the first, each with only its settled, legal moves."""
        pairings = self.sheets.pairings(round_id) if self.round(round_id) else ()
        return [await self._relayed_pgn(pairing) for pairing in pairings]

    def standing(self, board: int, game: DatedRecord) -> Standing:
        return self.sheets.standing(board, game, self.delay)

    def may_advise(self, game: DatedRecord) -> bool:
        if self.is_staff or game.record.status == "finished":
            return True
        return not self._registry.tournament.withhold_advice

    def may_see_pictures(self, board: int, game: DatedRecord | None) -> bool:
        """One event's consent does not cover another's games, nor a player who asked not to be named."""
        if self.is_staff:
            return True
        pairing = self.sheets.pairing(board, game and game.record.game)
        tournament = self.sheets.tournament_of(pairing, game.started) if game else self._registry.tournament
        allowed = tournament.public_pictures and self._registry.tournament.public_pictures
        return allowed and not any(map(is_hidden, self.sheets.players(pairing)))

    def camera_view(self, board: int, camera: CameraState) -> CameraState:
        """A problem tells of the present, and a sensor file's may quote a move or a path."""
        table = self._registry.get(Table, board)
        if not self.is_staff and (self.delay or (table and table.sensor)):
            return CameraState(state=camera.state)
        return camera

    def event_view(self, tournament: Tournament | None = None) -> EventView:
        tournament = tournament or self._registry.tournament
        rounds = (each for each in self.sheets.rounds(tournament.id) if self.round(each.id))
        return EventView(
            **tournament.model_dump(include={"id", "name", "site", "time_control", "rating_scale"}),
            delay_minutes=self.delay / 60,
            withhold_advice=tournament.withhold_advice and not self.is_staff,
            pictures=tournament.public_pictures or self.is_staff,
            rounds=tuple(RoundView(id=each.id, number=each.number, state=self._round_state(each)) for each in rounds),
        )

    async def _relayed_pgn(self, pairing: Pairing) -> str:
        """Kept until the board or the documents change, since a round is asked for every two seconds."""
        kept, seq = self._relayed, self.seq(pairing.board)
        if (known := kept.get(pairing)) and known[0] == seq:
            return known[1]
        game = await self.game(pairing.board, pairing.game or 0) or DatedRecord(Record(game=0), 0.0, 0.0)
        settled = DatedRecord(settled_part(game.record), game.started, game.moved)
        tags = self.sheets.tags(pairing.board, settled, pairing)
        text = await asyncio.to_thread(to_pgn, settled.record, tags, first_part=True)
        kept[pairing] = seq, text
        return text

    def _round_state(self, its_round: Round) -> RoundState:
        horizon = time.time() - self.delay
        if self.delay and its_round.started and its_round.started > horizon:
            return "armed"
        if self.delay and its_round.closed and its_round.closed > horizon:
            return "live" if its_round.started else "armed"
        return its_round.state

    def _delay_asked(self) -> float:
        return 0.0 if self.is_staff else self._registry.tournament.delay_minutes * 60

    def _documents_changed(self, kinds: set[str]) -> None:
        if self.delay != self._delay_asked():
            self.delay = self._delay_asked()
            self._lines = {board: self._new_line(board) for board in self._lines}
            for board, shown in self.hub.shown.items():
                shown.seq, shown.game, shown.advice = self.seq(board), self._main_game(board), None
        if kinds & _SHOWN_KINDS:
            self._event, self._relayed = self.event_view(), LRUCache(MAX_RELAYED)
            self.hub.refresh()

    def _new_line(self, board: int) -> DelayLine:
        now, last_seq = time.time(), self.archive.last_seq(board)
        return DelayLine(self.delay, self.archive.recent(board, now - self.delay) if self.delay else (), last_seq, now)

    def _main_game(self, board: int) -> DatedRecord | None:
        for number in range(self.archive.main_game(board), 0, -1):
            line = self._lines[board]
            game = line.partly_shown(number) or self._as_seen(self.archive.game(board, number, line.seq))
            if game and not game.record.aside:
                return game
        return None

    def _as_seen(self, game: DatedRecord | None) -> DatedRecord | None:
        if game is None or (game.record.aside and not self.is_staff):
            return None
        return veiled(game) if self.delay else game

    def _release(self, board: int) -> None:
        for released in self._lines[board].release(time.time()):
            if board not in self.hub.shown:
                continue
            if released.shown:
                self.hub.show_event(board, released.seq, *released.shown)
            else:
                self.hub.withhold_event(board, released.seq)
