"""The desk's feed of blunders, traps ahead, time trouble and results."""

import time
from collections.abc import Iterable
from typing import NamedTuple

from ...game.advice import Evaluation
from ...game.record import Record
from ..live.hub import Hub
from ..live.hub_events import AdviceShown, EventShown, HubEvent
from ..schemas.commentary import NewsItem, NewsKind
from ..schemas.messages import BoardState
from .reasons import blunder_text, result_text, time_troubles, trap_ahead

MAX_ITEMS_PER_BOARD = 40
TIME_TROUBLE_PLIES = 20
"""A player's time trouble is told again only after so many half-moves."""


class _StoredItem(NamedTuple):
    """An item, with what must stay true for it to be shown."""

    item: NewsItem
    fen: str
    subject: str
    """Tells items of one kind apart: the result, or the side that is short of time."""


class NewsFeed:
    """Collects news of the games on one audience's boards. An item goes when its move or result is taken back."""

    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._items: dict[int, list[_StoredItem]] = {}
        self._evaluations: dict[int, dict[str, Evaluation]] = {}
        """For each board, those of its last two positions, by FEN."""
        hub.subscribe(self._on_hub_event)

    def update(self, boards: Iterable[BoardState], now: float) -> None:
        """Add the news that no event announces: clocks that have run down, and results from before a restart."""
        for state in boards:
            record = state.record
            if record is None:
                continue
            if record.status == "finished":
                self._add(state.board, record, "result", result_text(record), state.since or now, record.result)
            for trouble in time_troubles(state, now):
                self._add(state.board, record, "time_trouble", trouble.text, now, str(trouble.colour))

    def items(self, board: int) -> list[NewsItem]:
        """The news of a board's game that this audience may have, the oldest first."""
        game = self._hub.latest_game(board)
        if game is None:
            return []

        items = [stored.item for stored in self._items.get(board, ()) if _still_holds(stored, game.record)]
        is_embargoed = bool(items) and self._hub.is_embargoed(board, game)

        def is_withheld(item: NewsItem) -> bool:
            if item.kind not in ("blunder", "trap"):
                return False
            advised_ply = item.ply - 1 if item.kind == "blunder" else item.ply
            return is_embargoed or game.record.fen_before(advised_ply) in self._hub.in_play

        return [item for item in items if not is_withheld(item)]

    def _on_hub_event(self, event: HubEvent) -> None:
        if not isinstance(event, AdviceShown | EventShown):
            return
        shown = self._hub.shown[event.board]
        if shown.game is None:
            return

        record = shown.game.record
        now = time.time()
        if record.status == "finished":
            self._add(event.board, record, "result", result_text(record), now, record.result)

        advice = self._hub.advice(shown) if isinstance(event, AdviceShown) else None
        if advice is None or advice.evaluation is None:
            return
        self._note_evaluation(event.board, record, advice.evaluation, now)
        trap = trap_ahead(advice)
        if trap is not None and record.is_open:
            self._add(event.board, record, "trap", trap.text, now)

    def _note_evaluation(self, board: int, record: Record, evaluation: Evaluation, now: float) -> None:
        earlier = self._evaluations.get(board, {})
        self._evaluations[board] = {record.fen: evaluation}
        if not record.plies:
            return
        fen_before = record.fen_before(len(record.plies) - 1)
        if fen_before not in earlier:
            return

        self._evaluations[board][fen_before] = earlier[fen_before]  # The move may yet be revised.
        text = blunder_text(record, earlier[fen_before], evaluation)
        if text is not None:
            self._add(board, record, "blunder", text, now)

    def _add(self, board: int, record: Record, kind: NewsKind, text: str, now: float, subject: str = "") -> None:
        """Add an item about a game's present position, unless it has been told."""
        ply = len(record.plies)
        kept = [stored for stored in self._items.get(board, ()) if _still_holds(stored, record)]
        span = TIME_TROUBLE_PLIES if kind == "time_trouble" else 1
        for stored in kept:
            if (stored.item.kind, stored.subject) == (kind, subject) and ply - stored.item.ply < span:
                return

        item = NewsItem(time=now, board=board, game=record.game, ply=ply, kind=kind, text=f"Board {board}: {text}")
        self._items[board] = [*kept, _StoredItem(item, record.fen, subject)][-MAX_ITEMS_PER_BOARD:]


def _still_holds(stored: _StoredItem, record: Record) -> bool:
    item = stored.item
    if item.game != record.game or item.ply > len(record.plies) or record.fen_before(item.ply) != stored.fen:
        return False
    if item.kind == "result":
        return record.status == "finished" and record.result == stored.subject and item.ply == len(record.plies)
    return True
