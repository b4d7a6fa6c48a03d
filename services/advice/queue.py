"""The queue of live boards that lack advice, and the cache of the advice that has been computed."""

import zlib
from collections import OrderedDict
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, Self

from cachetools import LRUCache

from ...broadcast.live.hub_events import HubEvent, PositionChanged, Refreshed
from ...broadcast.live.log_view import LogView
from ...broadcast.schemas.messages import Sheet
from ...broadcast.slices import in_slices
from ...game.advice import Advice, Scale
from ...game.record import Record
from ...models.moves.analysis.protocol import AdviceRequest, PositionWithHistory

MIN_ADVICE = 1000
MAX_ADVICE = 25_000
"""Positions kept in memory, at 1.4 kB each: enough for 25 moves a second to wait out a delay of 15 minutes."""
GAME_PLIES = 128
"""Positions kept for each board, so that viewers can step back through its game."""
BLITZ_PLY_SECONDS = 4


class AdviceKey(NamedTuple):
    """Everything that a position's advice depends on. `white` and `black` are the players' ratings."""

    origin: str
    moves: str
    chess960: bool
    white: int | None
    black: int | None
    scale: Scale

    @classmethod
    def of(cls, record: Record, sheet: Sheet, scale: Scale | None = None) -> Self:
        """The key of a game's last position. The default scale is the event's."""
        if scale is None:
            scale = sheet.rating_scale
        has_ratings = scale == sheet.rating_scale  # The players' ratings mean nothing on the other scale.
        white = sheet.white.rating if sheet.white and has_ratings else None
        black = sheet.black.rating if sheet.black and has_ratings else None
        position = PositionWithHistory.of(record)
        return cls(position.origin, position.moves, position.chess960, white, black, scale)

    def request(self, quick: Advice | None) -> AdviceRequest:
        """The request for the quick part of the advice or, given that part, for the rest."""
        position = PositionWithHistory(origin=self.origin, moves=self.moves, chess960=self.chess960)
        return AdviceRequest(position=position, white=self.white, black=self.black, scale=self.scale, quick=quick)


class CachedAdvice(NamedTuple):
    """A position's advice as far as it has been computed."""

    compressed: bytes
    """Compressed JSON. Empty if the advice could not be computed."""
    is_complete: bool
    """If false, there are only suggestions so far, with no line or evaluation."""

    def advice(self) -> Advice | None:
        return Advice.model_validate_json(zlib.decompress(self.compressed)) if self.compressed else None


class AudienceBoard(NamedTuple):
    """A board as one audience sees it."""

    audience: LogView
    board: int


class AdviceQueue:
    """Shows cached advice on live boards, and queues the boards that need more. Use it on the event loop.

    Boards queue, not positions. So a position that has been left behind is never worked on, a busy board cannot starve
    the others, and a move costs the same however many boards there are.
    """

    def __init__(self, audiences: Sequence[LogView], wake: Callable[[], None]) -> None:
        """`wake` is called when there is work for `process_changes`."""
        self.cache: LRUCache[AdviceKey, CachedAdvice] = LRUCache(MAX_ADVICE)
        """Add to it with `store`."""
        self._audiences = audiences
        self._wake = wake
        self._changed_boards = OrderedDict[AudienceBoard, None]()
        self._changed_audiences = set(audiences)
        self._without_advice = OrderedDict[AudienceBoard, AdviceKey]()
        self._with_quick_advice = OrderedDict[AudienceBoard, AdviceKey]()
        self._shown: dict[AudienceBoard, CachedAdvice] = {}
        self._in_progress: dict[AdviceKey, set[AudienceBoard]] = {}
        """The positions that are being worked on, each with the boards that wait for it."""
        for audience in audiences:
            audience.hub.subscribe(partial(self._on_hub_event, audience))

    def __len__(self) -> int:
        return len(self._without_advice) + len(self._with_quick_advice)

    def store(self, key: AdviceKey, advice: CachedAdvice) -> None:
        """Cache advice. Only as much is kept as these boards need for their games, and to wait out the delay."""
        self.cache[key] = advice
        needs = (len(view.hub.shown) * (GAME_PLIES + view.delay / BLITZ_PLY_SECONDS) for view in self._audiences)
        capacity = max([MIN_ADVICE, *needs])
        while len(self.cache) > capacity:
            self.cache.popitem()

    def take(self) -> AdviceKey | None:
        """The most urgent position that nobody is working on. Call `finish` with it, whatever the outcome."""
        for queue in (self._without_advice, self._with_quick_advice):
            while queue:
                entry, key = queue.popitem(last=False)
                cached = self.cache.get(key)
                if key in self._in_progress:
                    self._in_progress[key].add(entry)
                elif cached is not None and (cached.is_complete or queue is self._without_advice):
                    self._mark_changed(entry)  # It has been computed for another board meanwhile.
                else:
                    self._in_progress[key] = {entry}
                    return key
        return None

    def finish(self, key: AdviceKey) -> None:
        """End the work on a position, so that the boards that waited for it are checked again."""
        for entry in self._in_progress.pop(key):
            self._mark_changed(entry)

    async def process_changes(self) -> None:
        """Check every board that has changed since the last call."""
        while self._changed_audiences:
            audience = self._changed_audiences.pop()
            for board in audience.hub.shown:
                self._changed_boards[AudienceBoard(audience, board)] = None

        async for _ in in_slices(range(len(self._changed_boards))):
            entry, _ = self._changed_boards.popitem(last=False)
            self._look_at(entry)

    def _on_hub_event(self, audience: LogView, event: HubEvent) -> None:
        if isinstance(event, PositionChanged):
            self._mark_changed(AudienceBoard(audience, event.board))
        elif isinstance(event, Refreshed):
            self._changed_audiences.add(audience)
            self._wake()

    def _mark_changed(self, entry: AudienceBoard) -> None:
        self._changed_boards[entry] = None
        self._wake()

    def _look_at(self, entry: AudienceBoard) -> None:
        """Show a board its cached advice, and queue it for what is missing. A queued board keeps its place."""
        audience, board = entry
        shown = audience.hub.shown.get(board)
        wanted_queue = None
        if shown is not None and shown.game is not None:
            key = AdviceKey.of(shown.game.record, audience.game_headers.sheet_of(board, shown.game))
            cached = self.cache.get(key)
            if cached is not None and (shown.advice is None or self._shown.get(entry) is not cached):
                advice = cached.advice()
                if advice is not None:
                    self._shown[entry] = cached
                    audience.hub.show_advice(board, advice)

            if cached is None or not cached.is_complete:
                wanted_queue = self._without_advice if cached is None else self._with_quick_advice
                wanted_queue[entry] = key

        for queue in (self._without_advice, self._with_quick_advice):
            if queue is not wanted_queue:
                queue.pop(entry, None)
