"""The console's report on the hall: its rounds, and which boards and games need an arbiter."""

import asyncio
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...game.editing.apply import count_doubts
from ...game.game_assignment import PLIES_TO_PROVE_GAME
from ...game.record import Record
from ...game.rules import draw_counts
from ..live.hub import ShownBoard
from ..live.log_view import LogView
from ..schemas.cameras import Battery
from ..schemas.documents import Pairing, Player, Round, Seat, Table
from ..schemas.messages import Listing
from ..schemas.staff import Console, Entry, Health, PairingReport, RoundReport, Staff
from ..schemas.stored_game import IndexRow
from ..tournament.game_headers import is_hidden, public_name
from ..tournament.ports import BoardControl, CameraControl
from ..tournament.repository import Repository
from ..tournament.rounds import Rounds
from .archive_search import listing_of

MAX_TO_SIGN = 200
NO_SHOW_SECONDS = 15 * 60
"""A round's game with no first move after this long is listed for sign-off."""
ABANDONED_SECONDS = 2 * 3600
"""Any game with no further move for this long is listed for sign-off."""
LOW_BATTERY = 0.5
CRITICAL_BATTERY = 0.2

# The levels of `Health.urgency`.
LOOK_AT = 1
ACT_SOON = 2
ACT_NOW = 3

RowsByGame = dict[tuple[int, int | None], IndexRow]
"""Rows of the archive's index, by board and game number."""


class _Trouble(NamedTuple):
    urgency: int
    text: str


class _LateStart(NamedTuple):
    """A live round that has not begun on a board."""

    round_number: int
    reason: str


class ConsoleStatus:
    """Builds the console's reports from the staff's view of the boards."""

    def __init__(
        self, repository: Repository, staff_view: LogView, rounds: Rounds, boards: BoardControl, cameras: CameraControl
    ) -> None:
        self._repository = repository
        self._view = staff_view
        self._headers = staff_view.game_headers
        self._rounds = rounds
        self._boards = boards
        self._cameras = cameras

    async def console(self, caller: Staff) -> Console:
        """Report on the whole hall."""
        hub = self._view.hub
        limit = MAX_TO_SIGN + len(hub.shown)  # Each board may have a game in play among the rows.
        unchecked = await asyncio.to_thread(self._view.archive.index, 0, math.inf, unchecked=True, limit=limit)
        uploads = await asyncio.to_thread(self._view.archive.unsigned_uploads, MAX_TO_SIGN)
        rounds = self._headers.rounds(self._repository.tournament.id)
        paired_games = await self._games_of(rounds)
        cameras = await self._cameras.reports()

        batteries = {sight.board: camera.battery for camera in cameras for sight in camera.boards}
        late_starts = self._late_starts(rounds)
        boards = [self._health(shown, batteries.get(board), late_starts[board]) for board, shown in hub.shown.items()]
        boards.sort(key=lambda health: (-health.urgency, health.board))
        return Console(
            you=caller,
            event=self._repository.tournament,
            rounds=tuple(self._round_report(round_, paired_games, caller) for round_ in rounds),
            boards=tuple(boards),
            to_sign=(*self._to_sign(unchecked, paired_games), *(listing_of(self._headers, row) for row in uploads)),
            storing=hub.storing,
            addresses=tuple(await asyncio.to_thread(self._cameras.phone_urls)),
            undecided_players=sum(1 for player in self._repository.all(Player) if player.may_be),
        )

    async def round(self, round_: Round, caller: Staff) -> RoundReport:
        """Report on one round."""
        return self._round_report(round_, await self._games_of([round_]), caller)

    async def _games_of(self, rounds: Sequence[Round]) -> RowsByGame:
        pairings = [pairing for round_ in rounds for pairing in self._headers.pairings(round_.id)]
        games = [(pairing.board, pairing.game) for pairing in pairings if pairing.game]
        rows = await asyncio.to_thread(self._view.archive.indexed, games)
        return {(row.board, row.game): row for row in rows}

    def _to_sign(self, unchecked: list[IndexRow], paired_games: RowsByGame) -> tuple[Listing, ...]:
        never_played = [
            row for row in paired_games.values() if not row.summary.plies and row.summary.status != "finished"
        ]
        rows = [row for row in (*unchecked, *never_played) if not self._is_being_played(row, paired_games)]
        rows.sort(key=lambda row: -row.started)
        return tuple(listing_of(self._headers, row) for row in rows[:MAX_TO_SIGN])

    def _is_being_played(self, row: IndexRow, paired_games: RowsByGame) -> bool:
        """Whether a game will get its result without an arbiter's help. If in doubt, it will not."""
        shown = self._view.hub.shown.get(row.board)
        if shown is None or shown.game is None or shown.game.record.game != row.game:
            return False
        if not shown.game.record.is_open or shown.camera.state == "ended":
            return False

        round_ = self._headers.round_of(self._headers.pairing(row.board, row.game))
        if round_ is not None and round_.state == "closed":
            return False

        idle_seconds = self._repository.now() - shown.game.moved
        if row.summary.plies or round_ is None:
            return idle_seconds < ABANDONED_SECONDS
        return idle_seconds < NO_SHOW_SECONDS and not self._is_played_out(round_, paired_games)

    def _is_played_out(self, round_: Round, paired_games: RowsByGame) -> bool:
        """Whether a round has games with moves, and all of those have ended."""
        rows = [paired_games.get((pairing.board, pairing.game)) for pairing in self._headers.pairings(round_.id)]
        statuses = [row.summary.status for row in rows if row is not None and row.summary.plies]
        return bool(statuses) and all(status in ("finished", "result_needed") for status in statuses)

    def _round_report(self, round_: Round, paired_games: RowsByGame, caller: Staff) -> RoundReport:
        repository = self._repository
        draining = 0
        if round_.closed is not None:
            fully_shown_at = round_.closed + repository.tournament.delay_minutes * 60
            draining = math.ceil(max(fully_shown_at - repository.now(), 0))

        pairings = self._headers.pairings(round_.id)
        return RoundReport(
            id=round_.id,
            number=round_.number,
            state=round_.state,
            started=None if round_.started is None else repository.date_of(round_.started),
            closed=None if round_.closed is None else repository.date_of(round_.closed),
            draining=draining,
            pairings=tuple(self._pairing_report(round_, pairing, paired_games, caller) for pairing in pairings),
        )

    def _pairing_report(
        self, round_: Round, pairing: Pairing, paired_games: RowsByGame, caller: Staff
    ) -> PairingReport:
        row = paired_games.get((pairing.board, pairing.game))
        return PairingReport(
            id=pairing.id,
            board=pairing.board,
            game=pairing.game,
            late=pairing.late and pairing.game is None,
            white=self._entry(pairing.white, caller),
            black=self._entry(pairing.black, caller),
            waiting=self._why_waiting(round_, pairing),
            status=None if row is None else row.summary.status,
            result="*" if row is None else row.summary.result,
        )

    def _entry(self, seat: Seat | None, caller: Staff) -> Entry | None:
        """Return a seat's player. A commentator gets no more of a hidden name than the public does."""
        if seat is None:
            return None
        player = self._repository.get(Player, seat.player)
        if player is None:
            return None

        short = self._repository.tournament.short_names
        if caller.role == "commentator" and (short or is_hidden(player)):
            return Entry(player=Player(id=player.id, name=public_name(player, short=short)), rating=None)

        player = player.model_copy(update={"marks": ()})
        return Entry(player=player, rating=seat.rating, team=seat.team, start_number=seat.start_number)

    def _why_waiting(self, round_: Round, pairing: Pairing) -> str | None:
        """Say why a pairing has no game although its round has started."""
        if pairing.game or not round_.started:
            return None

        occupant = self._rounds.occupant(pairing.board)
        if occupant is not None:
            return f"Round {occupant.number} is still being played on this board."
        if pairing.late:
            return "Marked as late: start it when the players sit down."
        return "It was never started."

    def _late_starts(self, rounds: Sequence[Round]) -> defaultdict[int, list[_LateStart]]:
        """Return, by board, the live rounds that have not begun there."""
        late_starts: defaultdict[int, list[_LateStart]] = defaultdict(list)
        for round_ in rounds:
            if round_.state != "live":
                continue
            for pairing in self._headers.pairings(round_.id):
                reason = self._why_waiting(round_, pairing)
                if reason is not None:
                    late_starts[pairing.board].append(_LateStart(round_.number, reason))
        return late_starts

    def _health(self, shown: ShownBoard, battery: Battery | None, late_starts: list[_LateStart]) -> Health:
        board = shown.number
        table = self._repository.get(Table, board)
        if table is None:
            table = Table(id=board)
        record = None if shown.game is None else shown.game.record
        game = None if record is None else record.game
        pairing = self._headers.pairing(board, game)
        followed = self._boards.followed_game(board)
        aside = followed if followed is not None and followed.aside else None
        repetitions, quiet_plies = (0, 0) if record is None else draw_counts(record)

        troubles = [*_source_troubles(shown, table), *_round_troubles(late_starts, aside)]
        if record is not None:
            troubles += _game_troubles(record, aside, repetitions, quiet_plies)
        troubles += _battery_troubles(battery)
        troubles.sort(key=lambda trouble: -trouble.urgency)

        return Health(
            board=board,
            feed=self._boards.feed_kind(board),
            camera=shown.camera,
            paused=table.paused,
            sensor=table.sensor,
            sensor_game=table.sensor_game,
            urgency=troubles[0].urgency if troubles else 0,
            troubles=tuple(_as_sentence(trouble.text) for trouble in troubles),
            game=game,
            status=None if record is None else record.status,
            result="*" if record is None else record.result,
            pairing=pairing.id if pairing is not None and pairing.round else None,
            white=None if pairing is None else self._headers.person(pairing.white),
            black=None if pairing is None else self._headers.person(pairing.black),
            repetitions=repetitions,
            quiet_plies=quiet_plies,
            aside=aside.game if aside is not None and aside.plies else None,
        )


def _source_troubles(shown: ShownBoard, table: Table) -> Iterator[_Trouble]:
    camera = shown.camera
    in_play = shown.game is not None and shown.game.record.is_open
    if table.paused:
        yield _Trouble(ACT_SOON if in_play else LOOK_AT, "paused: moves are not being followed")

    is_down = camera.state == "lost" or (camera.state == "ended" and (in_play or bool(camera.problem)))
    if is_down:
        if not camera.problem:
            text = "the camera is down"
        elif table.sensor:
            text = camera.problem
        else:
            text = f"the camera is down: {camera.problem}"
        yield _Trouble(ACT_NOW if in_play else ACT_SOON, text)
    elif camera.problem:
        yield _Trouble(ACT_SOON if in_play else LOOK_AT, camera.problem)


def _round_troubles(late_starts: list[_LateStart], aside: Record | None) -> Iterator[_Trouble]:
    for number, reason in late_starts:
        if _is_real_game(aside):
            yield _Trouble(ACT_SOON, f"round {number} has not begun here, but a game is being played. {reason}")
        else:
            yield _Trouble(LOOK_AT, f"round {number} has not begun here. {reason}")


def _game_troubles(record: Record, aside: Record | None, repetitions: int, quiet_plies: int) -> Iterator[_Trouble]:
    if record.status == "needs_attention":
        yield _Trouble(ACT_NOW, record.reason or "the board does not fit the record")
    if record.status == "result_needed":
        yield _Trouble(ACT_SOON, f"result needed: {record.reason}" if record.reason else "result needed")
    if _is_real_game(aside) and record.status != "finished":
        yield _Trouble(ACT_SOON, "another game is being played on this board, and is not being shown")

    doubts = 0 if record.signed else count_doubts(record)
    if doubts:
        noun = "doubt" if doubts == 1 else "doubts"
        yield _Trouble(LOOK_AT, f"{doubts} {noun} to check")

    if record.is_open and repetitions >= 3:
        yield _Trouble(LOOK_AT, f"this position has occurred {repetitions} times: a draw can be claimed")
    if record.is_open and quiet_plies >= 100:
        yield _Trouble(LOOK_AT, f"{quiet_plies // 2} moves with no capture or pawn move: a draw can be claimed")


def _battery_troubles(battery: Battery | None) -> Iterator[_Trouble]:
    if battery is not None and not battery.charging and battery.level < LOW_BATTERY:
        urgency = ACT_SOON if battery.level < CRITICAL_BATTERY else LOOK_AT
        yield _Trouble(urgency, f"the phone's battery is at {battery.level:.0%}")


def _is_real_game(aside: Record | None) -> bool:
    """Whether a game aside is long enough to be more than a warm-up."""
    return aside is not None and len(aside.plies) >= PLIES_TO_PROVE_GAME


def _as_sentence(text: str) -> str:
    return text[0].upper() + text[1:].rstrip(".") + "."
