"""Keeps each linked Lichess round the same as ours, with one request at a time."""

import asyncio
import hashlib
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from ...game.errors import BoardcastError
from ..live.archive_view import ArchiveView
from ..live.hub_events import ArchiveChanged, EventShown, HubEvent
from ..schemas.documents import Player, Round, Tournament
from ..tournament.game_headers import is_hidden, pairings_by_round, seats_of
from ..tournament.repository import Repository
from .client import LichessClient, TooManyRequests
from .games import MAX_GAMES, LichessGame, adapt_for_lichess
from .links import BoardProblem, LichessLink, LinkStatus, PushHistory

CHECK_SECONDS = 2
"""How often an active round is checked for something to send."""
TIMEOUT_SECONDS = 30
RETRY_SECONDS = 60
"""The longest wait after a failure."""
QUIET_SECONDS = 1800
"""A closed round that has not changed for this long becomes inactive, even with a result missing."""
INACTIVE_CHECK_SECONDS = 60
"""How often an inactive round of the present event is checked for corrections."""
PAST_EVENT_CHECK_SECONDS = 3600
"""How often an inactive round of an earlier event is checked for corrections."""
PAUSE_SECONDS = (61, 120, 300, 600)
"""The pause after each 429 in a row. Lichess asks for a minute, and sometimes wants more."""

NO_ROOM = f"not on Lichess, where a round holds {MAX_GAMES} games"

_log = logging.getLogger(__name__)


@dataclass
class _LinkProgress:
    """How far one linked round has got. Its deadlines are on the monotonic clock."""

    link: LichessLink
    sent: dict[LichessGame, str | None] = field(default_factory=dict)
    """The games that Lichess last answered for, each with its problem there, if it has one."""
    left_out: Sequence[LichessGame] = ()
    """The games that a Lichess round has no room for."""
    last_push: float | None = None
    """When games were last sent, in Unix time."""
    problem: str | None = None
    """Why the last attempt failed as a whole."""
    failures: int = 0
    check_at: float = 0.0
    """When to check the round next."""
    resend_at: float = 0.0
    """When to send refused games again."""
    active_until: float = 0.0
    finished: bool = False
    games_changed: bool = False
    """One of the round's games has changed since they were last read."""


class LichessPusher:
    """Sends the public's view of each linked round to Lichess whenever it changes."""

    def __init__(
        self,
        repository: Repository,
        round_pgns: Callable[[int], Awaitable[list[str]]],
        base_url: str = "https://lichess.org",
        *,
        second: float = 1.0,
        timeout: float = TIMEOUT_SECONDS,
    ) -> None:
        """`round_pgns` gives a round's games as the public may see them.

        `second` scales every wait except `timeout`, so that tests can run faster.
        """
        if not base_url.startswith(("https://", "http://")):
            raise BoardcastError("the address of Lichess must start with https:// or http://")

        self._repository = repository
        self._round_pgns = round_pgns
        self._base_url = base_url.rstrip("/")
        self._second = second
        self._client = LichessClient(self._base_url, timeout)
        self._progress: dict[int, _LinkProgress] = {}
        self._document_changes = 0
        self._pauses_in_a_row = 0
        self._paused_until = 0.0
        self._pairings_by_round = pairings_by_round(repository)
        repository.watch(self._documents_changed)

    def watch_games(self, public: ArchiveView) -> None:
        """Check a round at once when one of its games changes, so that it does not seem finished."""

        def game_changed(board: int, game: int) -> None:
            round_ = public.game_headers.round_of(public.game_headers.pairing(board, game))
            progress = None if round_ is None else self._progress.get(round_.id)
            if progress is not None and not progress.problem:
                progress.games_changed = True
                progress.check_at = 0.0

        def hub_changed(hub_event: HubEvent) -> None:
            if isinstance(hub_event, EventShown) and hub_event.shown is not None:
                event, _ = hub_event.shown
                game_changed(hub_event.board, event.game)
            elif isinstance(hub_event, ArchiveChanged):
                game_changed(hub_event.board, hub_event.game)

        public.hub.subscribe(hub_changed)

    async def run(self) -> None:
        """Push for ever. Whatever fails is tried again."""
        try:
            while True:
                for round_id in [link.id for link in self._repository.all(LichessLink)]:
                    # The link may have changed while an earlier round was being sent.
                    link = self._repository.get(LichessLink, round_id)
                    if link is not None:
                        await self._check_if_due(self._progress_of(link))
                await asyncio.sleep(CHECK_SECONDS * self._second)
        finally:
            await self._client.close()

    def status(self, link: LichessLink) -> LinkStatus:
        """Report on one linked round, for the console."""
        progress = self._progress_of(link)
        now = time.monotonic()
        problems = {game: game.missing if refusal is None else refusal for game, refusal in progress.sent.items()}
        problems |= dict.fromkeys(progress.left_out, NO_ROOM)
        boards = tuple(BoardProblem(board=game.board, problem=problem) for game, problem in problems.items() if problem)

        retry_at = None
        if now < self._paused_until and not progress.finished:
            state = "waiting"
            retry_at = self._paused_until
        elif progress.problem:
            state = "failing"
            retry_at = progress.check_at
        elif any(progress.sent.values()):
            state = "failing"
            retry_at = progress.resend_at
        elif boards:
            state = "incomplete"
        elif progress.finished:
            state = "finished"
        elif progress.sent:
            state = "live"
        else:
            state = "idle"

        return LinkStatus(
            round=link.id,
            broadcast=link.broadcast,
            url=f"{self._base_url}/broadcast/-/-/{link.broadcast}",
            state=state,
            last_push=progress.last_push,
            games=len(problems) - len(boards),
            problem="Lichess asked for a pause" if state == "waiting" else progress.problem,
            boards=boards,
            retry_in=None if retry_at is None else round(max(0.0, retry_at - now), 1),
        )

    def _documents_changed(self, kinds: set[str]) -> None:
        """Check even inactive rounds at once, since a name that has been hidden must not wait."""
        self._document_changes += 1
        for round_id, progress in list(self._progress.items()):
            if self._repository.get(LichessLink, round_id) is None:
                del self._progress[round_id]
            elif not progress.problem and kinds & {Player.kind, Tournament.kind, PushHistory.kind}:
                progress.check_at = 0.0

    def _progress_of(self, link: LichessLink) -> _LinkProgress:
        if link.id not in self._progress or self._progress[link.id].link != link:
            self._progress[link.id] = _LinkProgress(link, active_until=self._deadline(QUIET_SECONDS))
        return self._progress[link.id]

    async def _check_if_due(self, progress: _LinkProgress) -> None:
        if time.monotonic() < max(progress.check_at, self._paused_until):
            return

        try:
            await self._bring_up_to_date(progress)
        except TooManyRequests:
            pause = PAUSE_SECONDS[min(self._pauses_in_a_row, len(PAUSE_SECONDS) - 1)]
            self._paused_until = self._deadline(pause)
            self._pauses_in_a_row += 1
            progress.finished = False
        except Exception as error:  # One round's trouble must not stop the others, or the server.
            self._record_failure(progress, error)
        else:
            progress.problem = None
            progress.failures = 0

    def _record_failure(self, progress: _LinkProgress, error: Exception) -> None:
        is_expected = isinstance(error, BoardcastError)
        problem = str(error) if is_expected else "the round could not be sent; see the server's log"
        if problem != progress.problem:
            _log.warning("Lichess round %s: %s", progress.link.broadcast, problem, exc_info=not is_expected)

        progress.problem = problem
        progress.failures += 1
        backoff = CHECK_SECONDS * 2 ** min(progress.failures, 8)
        progress.check_at = self._deadline(min(RETRY_SECONDS, backoff))

    async def _bring_up_to_date(self, progress: _LinkProgress) -> None:
        link = progress.link
        changes_at_start = self._document_changes
        round_ = self._repository.get(Round, link.id)
        if round_ is None:
            await self._drop_link(link)
            return

        progress.games_changed = False
        hidden = self._hidden_players(round_)  # Read first, so that the games are at least as new.
        all_games = [adapt_for_lichess(pgn) for pgn in await self._round_pgns(link.id)]
        if not all_games or self._document_changes != changes_at_start:
            return
        games = all_games[:MAX_GAMES]
        progress.left_out = all_games[MAX_GAMES:]

        stored = self._history(link)
        must_reset = _needs_reset(stored, games, hidden)
        if must_reset:
            progress.sent = {}
            progress.finished = False
            await self._client.reset(link)
        elif stored.final == _digest_of_games(games):
            progress.sent = dict.fromkeys(games)

        updated = PushHistory(
            id=link.id,
            broadcast=link.broadcast,
            games=tuple((game.id, game.permanent) for game in games),
            hidden=hidden,
            refused=stored.refused and not must_reset,
        )
        if any(game not in progress.sent for game in games):
            progress.finished = False
            progress.active_until = self._deadline(QUIET_SECONDS)
            # Store before sending, so that no crash leaves Lichess with more than the history lists.
            if not await self._store_history(link, stored, updated):
                return
            stored = updated
        await self._send(progress, games)

        if any(progress.sent.values()):
            await self._store_history(link, stored, updated.model_copy(update={"refused": True}))
            return
        if updated.refused:
            # While a game was refused, Lichess may have written a later board's game over it
            # (RelayUpdatePlan). Now that it accepts them all, start afresh.
            progress.sent = {}
            await self._store_history(link, stored, updated.model_copy(update={"stale": True}))
            return

        is_complete = self._is_fully_public(round_) and all(game in progress.sent for game in games)
        progress.finished = is_complete and all(game.has_result for game in games)
        if progress.finished or (is_complete and time.monotonic() > progress.active_until):
            await self._store_history(link, stored, updated.model_copy(update={"final": _digest_of_games(games)}))
            if progress.games_changed or self._document_changes != changes_at_start:
                progress.check_at = 0.0
            elif round_.tournament == self._repository.tournament.id:
                progress.check_at = self._deadline(INACTIVE_CHECK_SECONDS)
            else:
                progress.check_at = self._deadline(PAST_EVENT_CHECK_SECONDS)

    async def _send(self, progress: _LinkProgress, games: Sequence[LichessGame]) -> None:
        """Push all games, in order, if any needs it. Lichess may mistake a lone game for another."""
        has_new_game = any(game not in progress.sent for game in games)
        has_refused_game = any(progress.sent.get(game) for game in games)
        is_resend_due = has_refused_game and time.monotonic() >= progress.resend_at
        if not has_new_game and not is_resend_due:
            return
        if self._repository.get(LichessLink, progress.link.id) != progress.link:
            return

        problems = await self._client.push(progress.link, games)
        progress.sent = dict(zip(games, problems, strict=True))
        progress.last_push = self._repository.date_of(self._repository.now())
        progress.resend_at = self._deadline(RETRY_SECONDS)
        self._pauses_in_a_row = 0

    def _history(self, link: LichessLink) -> PushHistory:
        history = self._repository.get(PushHistory, link.id)
        if history is None or history.broadcast != link.broadcast:
            return PushHistory(id=link.id, broadcast=link.broadcast)
        return history

    async def _store_history(self, link: LichessLink, before: PushHistory, after: PushHistory) -> bool:
        """Replace a link's history. Returns False, and stores nothing, if an arbiter has changed either."""
        async with self._repository.lock:
            if self._repository.get(LichessLink, link.id) != link or self._history(link) != before:
                return False
            if after != before:
                await self._repository.save_without_journal([after])
            return True

    async def _drop_link(self, link: LichessLink) -> None:
        """Drop the link of a deleted round, since nobody else can, and its token must not stay on disk."""
        async with self._repository.lock:
            await self._repository.save_without_journal(drop=[link])
            await asyncio.to_thread(self._repository.storage.erase_history, link.kind, link.id)

    def _hidden_players(self, round_: Round) -> tuple[int, ...]:
        """Return the ids of the round's players whose full names must not be shown."""
        pairings = self._pairings_by_round.get(round_.id)
        player_ids = sorted({seat.player for seat in seats_of(pairings)})
        tournament = self._repository.get(Tournament, round_.tournament)
        if tournament is not None and tournament.short_names:
            return tuple(player_ids)

        players = [self._repository.get(Player, player_id) for player_id in player_ids]
        return tuple(player.id for player in players if player is not None and is_hidden(player))

    def _is_fully_public(self, round_: Round) -> bool:
        """Whether a round has closed, and the delay has run out since."""
        if round_.closed is None:
            return False
        return self._repository.now() > round_.closed + 60 * self._repository.tournament.delay_minutes

    def _deadline(self, seconds: float) -> float:
        return time.monotonic() + seconds * self._second


def _needs_reset(history: PushHistory, games: Sequence[LichessGame], hidden: Sequence[int]) -> bool:
    """Whether the Lichess round must be emptied before these games are pushed.

    A push adds and changes, but removes no game and no tag, so an alias would stand beside the old
    FIDE id. And games that come in a new order are mistaken for each other while they share an
    opening.
    """
    on_lichess = history.games[:MAX_GAMES]
    if history.stale or len(games) < len(on_lichess):
        return True

    for game, (sent_id, sent_permanent) in zip(games, on_lichess, strict=False):
        if game.id != sent_id or not set(sent_permanent) <= set(game.permanent):
            return True

    newly_hidden = set(hidden) - set(history.hidden)
    return bool(on_lichess) and bool(newly_hidden)


def _digest_of_games(games: Sequence[LichessGame]) -> str:
    return hashlib.sha256("\n".join(game.pgn for game in games).encode()).hexdigest()
