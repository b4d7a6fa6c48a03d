"""How the boards and the event look to one audience, the public or the staff, wherever the games come from."""

import asyncio
import time
from bisect import bisect_right

from ..schemas.documents import EventLogo, ImportedResult, Round, RoundState, Table, Tournament
from ..schemas.messages import CameraState, EventView, GameDetails, RoundView, TimeMessage
from ..schemas.stored_game import DatedRecord
from ..tournament.document_cache import DocumentCache
from ..tournament.game_headers import GameHeaders
from ..tournament.pgn_tags import GameMetadata, game_details
from .embargo import public_embargo
from .hub import Hub
from .lineup import current_round

HEARTBEAT_INTERVAL = 15.0
"""Seconds between two `time` messages to every viewer."""
SKEW_TOLERANCE = 2.0
"""Seconds by which `skew` may be wrong. Correcting it costs every viewer a snapshot."""


class AudienceView:
    """One audience's delay, rounds and hub. Use it on the event loop.

    It has no archive. That is all that a broadcaster over Redis needs, since it asks the store for past games.
    """

    def __init__(
        self, documents: DocumentCache, game_headers: GameHeaders, *, is_staff: bool, banner: str | None = None
    ) -> None:
        self.documents = documents
        self.game_headers = game_headers
        self.is_staff = is_staff
        self.delay = self.configured_delay()
        """Seconds by which this audience is behind the boards."""
        self.skew = 0.0
        """Seconds by which this machine's system clock is ahead of the log's clock."""
        self.hub = Hub(self, banner)

    async def send_heartbeats(self) -> None:
        """Send viewers the server's time at intervals, until cancelled."""
        while True:
            await asyncio.sleep(HEARTBEAT_INTERVAL)
            self.hub.send(TimeMessage(now=time.time()))

    def update_skew(self) -> None:
        """Keep the times that viewers get in line with the system clock, which may have been stepped."""
        skew = time.time() - self.documents.now()
        if abs(skew - self.skew) > SKEW_TOLERANCE:
            self.skew = skew if abs(skew) > SKEW_TOLERANCE else 0.0
            self.hub.refresh()

    def configured_delay(self) -> float:
        """The delay in seconds that the event's settings give this audience."""
        return self.delay_under(self.documents.tournament)

    def delay_under(self, event: Tournament) -> float:
        return 0.0 if self.is_staff else event.delay_minutes * 60

    def round(self, round_id: int) -> Round | None:
        """The round, if this audience may see it. Pairings are public once their round is armed."""
        round_ = self.documents.get(Round, round_id)
        if round_ is None or (round_.state == "draft" and not self.is_staff):
            return None
        return round_

    def round_state(self, round_: Round) -> RoundState:
        """The round's state as this audience sees it: its start and its close wait out the delay."""
        horizon = self.documents.now() - self.delay
        if self.delay and round_.started and round_.started > horizon:
            return "armed"
        if self.delay and round_.closed and round_.closed > horizon:
            return "live" if round_.started else "armed"
        return round_.state

    def imported_results(self) -> list[ImportedResult]:
        """The imported results that this audience may see, the earliest first.

        Like any pairings, those of a round that is not armed are left out, unless the file shows it has been played.
        """
        due = self._due_results()
        rounds = {(round_.tournament, round_.number) for round_ in self.documents.all(Round) if round_.state != "draft"}
        rounds |= {(result.tournament, result.round) for result in due if result.is_played}
        return [result for result in due if (result.tournament, result.round) in rounds]

    def timed_state(self) -> object:
        """A value that changes whenever time alone changes what this audience sees of the documents."""
        return self.event_view(), len(self._due_results())

    def _due_results(self) -> list[ImportedResult]:
        results = self.documents.all(ImportedResult)
        if not self.delay:
            return results
        return results[: bisect_right(results, self.documents.now() - self.delay, key=lambda result: result.imported)]

    def metadata(self, board: int, game: DatedRecord) -> GameMetadata:
        return self.game_headers.metadata(board, game, self.delay + self.skew)

    def standing(self, board: int, game: DatedRecord) -> GameDetails:
        return game_details(board, game, self.metadata(board, game))

    def camera_view(self, board: int, camera: CameraState) -> CameraState:
        """A camera's state as this audience sees it.

        The public gets no problem text behind a delay, since it describes the present. Nor does it get a sensor
        file's, which may quote a move or a path.
        """
        table = self.documents.get(Table, board)
        if not self.is_staff and (self.delay or (table and table.sensor)):
            return CameraState(state=camera.state)
        return camera

    def event_view(self, tournament: Tournament | None = None) -> EventView:
        """An event and its rounds as this audience sees them. The default is the current event."""
        if tournament is None:
            tournament = self.documents.tournament
        rounds = tuple(
            RoundView(id=round_.id, number=round_.number, state=self.round_state(round_))
            for round_ in self.game_headers.rounds(tournament.id)
            if self.round(round_.id)
        )
        current = current_round(rounds)
        is_round_on = current is not None and current.state != "closed"
        embargo = "none" if self.is_staff else public_embargo(tournament, self.delay, is_round_on=is_round_on)
        logo = self.documents.get(EventLogo, tournament.id)
        return EventView(
            **tournament.model_dump(include={"id", "name", "site", "time_control", "rating_scale"}),
            delay_minutes=self.delay / 60,
            withhold_advice=tournament.withhold_advice and not self.is_staff,
            advice_embargo=embargo,
            pictures=tournament.public_pictures or self.is_staff,
            rounds=rounds,
            current_round=None if current is None else current.id,
            logo=None if logo is None else f"/api/events/{tournament.id}/logo.png?v={logo.digest}",
        )
