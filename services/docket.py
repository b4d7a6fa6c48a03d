"""Which live boards lack which advice, and the advice that is known."""

import asyncio
import zlib
from collections import OrderedDict
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, Self

from cachetools import LRUCache

from ..broadcast.audience import Audience
from ..broadcast.messages import Sheet
from ..game.advice import Advice, Scale
from ..game.record import Record
from ..models.moves.calls import Advise, Position

MAX_ADVICE = 25_000
"""Kept in memory: enough for 25 moves a second to wait out a delay of 15 minutes."""
BOARDS_AT_ONCE = 20
"""How many are looked at before the event loop may do something else."""


class Case(NamedTuple):
    """What advice depends on."""

    origin: str
    moves: str
    chess960: bool
    white: int | None
    black: int | None
    scale: Scale

    @classmethod
    def of(cls, record: Record, sheet: Sheet, scale: Scale | None = None) -> Self:
        position = Position.of(record)
        white, black = (person and person.rating for person in (sheet.white, sheet.black))
        if scale and scale != sheet.rating_scale:  # The players' ratings mean nothing on the other scale.
            white = black = None
        return cls(position.origin, position.moves, position.chess960, white, black, scale or sheet.rating_scale)

    def call(self, quick: Advice | None) -> Advise:
        position = Position(origin=self.origin, moves=self.moves, chess960=self.chess960)
        return Advise(position=position, white=self.white, black=self.black, scale=self.scale, quick=quick)


class Known(NamedTuple):
    packed: bytes
    """Compressed JSON. Empty if the advice could not be had."""
    is_deep: bool

    def advice(self) -> Advice | None:
        return Advice.model_validate_json(zlib.decompress(self.packed)) if self.packed else None


class Seat(NamedTuple):
    """A board as one audience has it."""

    audience: Audience
    board: int


class Docket:
    """Only the event loop touches it.

    Boards queue, not positions. So a position that has been left behind is never worked on, a busy board cannot starve
    the others, and a move costs the same however many boards there are.
    """

    def __init__(self, audiences: Sequence[Audience], wake: Callable[[], None]) -> None:
        """`wake` is called when there are changes to look at."""
        self.known: LRUCache[Case, Known] = LRUCache(MAX_ADVICE)
        self._wake = wake
        self._changed = OrderedDict[Seat, None]()
        self._all_changed = set(audiences)
        self._lacking = OrderedDict[Seat, Case](), OrderedDict[Seat, Case]()
        """Those with no advice, and those with the quick part."""
        self._shown: dict[Seat, Known] = {}
        self._in_hand: dict[Case, set[Seat]] = {}
        """What is being worked on, and who waits for it."""
        for audience in audiences:
            audience.hub.wants_advice = partial(self._notice, audience)

    def __len__(self) -> int:
        return sum(map(len, self._lacking))

    def take(self) -> Case | None:
        """What is most lacking, and in nobody's hands. Give it back, whatever comes of it."""
        for is_begun, queue in enumerate(self._lacking):
            while queue:
                seat, case = queue.popitem(last=False)
                known = self.known.get(case)
                if case in self._in_hand:
                    self._in_hand[case].add(seat)
                elif known and (known.is_deep or not is_begun):  # It has been worked on for another meanwhile.
                    self._notice(*seat)
                else:
                    self._in_hand[case] = {seat}
                    return case
        return None

    def give_back(self, case: Case) -> None:
        for seat in self._in_hand.pop(case):
            self._notice(*seat)

    def _notice(self, audience: Audience, board: int | None) -> None:
        if board is None:
            self._all_changed.add(audience)
        else:
            self._changed[Seat(audience, board)] = None
        self._wake()

    async def look_at_changes(self) -> None:
        while self._all_changed:
            audience = self._all_changed.pop()
            self._changed.update((Seat(audience, board), None) for board in audience.hub.shown)
        for count in range(1, len(self._changed) + 1):
            self._look_at(self._changed.popitem(last=False)[0])
            if count % BOARDS_AT_ONCE == 0:
                await asyncio.sleep(0)

    def _look_at(self, seat: Seat) -> None:
        """Hands out what is known, and queues the board for what is lacking. One that is queued keeps its place."""
        (audience, board), wanted = seat, None
        if (shown := audience.hub.shown.get(board)) and shown.game:
            case = Case.of(shown.game.record, audience.sheets.sheet_of(board, shown.game))
            known = self.known.get(case)
            if known and (shown.advice is None or self._shown.get(seat) is not known) and (advice := known.advice()):
                self._shown[seat] = known
                audience.hub.show_advice(board, advice)
            if not (known and known.is_deep):
                wanted = self._lacking[known is not None]
                wanted[seat] = case
        for queue in self._lacking:
            if queue is not wanted:
                queue.pop(seat, None)
