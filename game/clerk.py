"""Which game of a board's log each of its feed's games is.

Left to itself, a board writes each game that it sees as its next. While a tournament holds it, the games that count
are begun by the round, and whatever else is played there is kept aside.
"""

from collections.abc import Iterable

import chess

from .changes import events_between
from .events import Event, GameStarted, Noticed, apply
from .record import Notice, Record

EARNEST = 4
"""A game that was on the board before the start is a warm-up, until this many more plies show that it was not."""
FALSE_START = 10
"""A game left with no result before this many plies gives way to one begun again in earnest."""


def is_untouched(record: Record) -> bool:
    return not record.plies and record.status != "finished"


class Clerk:
    """Each method returns the events to log."""

    def __init__(self, last: int = 0, main: Record | None = None) -> None:
        self.held = False
        self.last = last
        """The highest game number in the log."""
        self.main = main
        """The latest game that is not aside: the one that the board shows."""
        self._other: Record | None = None
        """The feed's latest game, where that is not the main one."""
        self._feed_game: int | None = None
        self._proof: int | None = None
        """At how many plies the other game becomes the main one."""
        self._warm_up = 0
        """How many of the main game's plies were played before it was begun."""
        self._trusted = False

    @property
    def followed(self) -> Record | None:
        """The feed's latest game."""
        return None if self._feed_game is None else self._other or self.main

    def known(self, game: int) -> Record | None:
        return next((record for record in (self.main, self._other) if record and record.game == game), None)

    def connect(self, resumed: Record | None, *, trusted: bool = False) -> None:
        """A new feed, or none. A `trusted` one shows no warm-ups: its game in progress is the real one."""
        self._feed_game, self._trusted = resumed and resumed.game, trusted
        self._other = resumed if resumed and not (self.main and self.main.game == resumed.game) else None
        self._proof = len(self._other.plies) + EARNEST if self._other else None

    def take(self, events: Iterable[Event]) -> list[Event]:
        """The feed's events, under its own game numbers."""
        written: list[Event] = []
        for event in events:
            if isinstance(event, GameStarted):
                written += self._place(event)
            elif event.game == self._feed_game and (followed := self.followed):
                written += self.write([event.model_copy(update={"game": followed.game})])
        return written + self._promote()

    def begin(self, *, unclaimed: bool) -> list[Event]:
        """Open a new main game for the feed to fill. If the main game is `unclaimed` by a pairing, it may be that."""
        if unclaimed and self.main and is_untouched(self.main):
            written, followed = [], self._other
        else:
            followed = self.followed
            written = self._open(GameStarted(game=0, start_fen=chess.STARTING_FEN))
            self._other = followed
        self._warm_up = 0
        self._proof = len(followed.plies) + EARNEST if followed and (followed.aside or unclaimed) else None
        return written + self._promote()

    def set_aside(self) -> list[Event]:
        """Empty the main game, and keep what it had as a game aside."""
        assert self.main
        old, was_followed, other = self.main, self.followed is self.main, self._other
        written = self._open(GameStarted(game=0, start_fen=old.start_fen, chess960=old.chess960, aside=True))
        assert self._other
        written += self.write(events_between(self._other, old))
        if not was_followed:
            self._other = other
        self._proof, self._warm_up = None, 0
        return written + self.write(events_between(old, Record(game=old.game)))

    def write(self, events: Iterable[Event]) -> list[Event]:
        """Events that already have the log's game numbers."""
        written = list(events)
        for event in written:
            if self.main and event.game == self.main.game:
                self.main = apply(self.main, event)
            elif self._other and event.game == self._other.game:
                self._other = apply(self._other, event)
        return written

    def hand_over(self, before: Record, after: Record) -> Record | None:
        """After a person's change: the record that the feed is to go on from, under its number, if any."""
        if self.main and after.game == self.main.game and self.followed is not self.main:
            in_play = after.is_open and (not before.is_open or before.fen != after.fen)
            if not in_play or (is_untouched(after) and after.start_fen == before.start_fen):
                return None
            self._other, self._feed_game = None, self._feed_game or 1
        if (followed := self.followed) is None or followed.game != after.game:
            return None
        return after.model_copy(update={"game": self._feed_game})

    def _place(self, start: GameStarted) -> list[Event]:
        self._feed_game, self._proof = start.game, EARNEST
        main = self.main
        if main and is_untouched(main):
            self._other, self._warm_up = None, 0
            fresh = Record(game=main.game, start_fen=start.start_fen, chess960=start.chess960)
            return self.write(events_between(main, fresh))
        return self._open(start.model_copy(update={"aside": self.held}))

    def _open(self, start: GameStarted) -> list[Event]:
        self.last += 1
        record = apply(None, start := start.model_copy(update={"game": self.last}))
        self.main, self._other = (self.main, record) if start.aside else (record, None)
        return [start]

    def _promote(self) -> list[Event]:
        """Make the other game the main one, if it has shown itself to be."""
        main, other = self.main, self._other
        if main is None or other is None or not other.is_open:
            return []
        proven = self._proof is not None and len(other.plies) >= self._proof
        if is_untouched(main):
            fits = proven or not other.plies or (self._trusted and self._proof is not None)
        else:
            short = len(main.plies) - self._warm_up < FALSE_START
            fits = proven and short and other.game > main.game and main.status != "finished"
        if not fits:
            return []
        self._other, self._warm_up = None, max((self._proof or 0) - EARNEST, 0) if other.plies else 0
        events = events_between(main, other)
        if main.plies:
            moves = " ".join(main.label(index) for index in range(len(main.plies)))
            notice = Notice(ply=0, text=f"begun again after {moves}", doubt=len(main.plies) > EARNEST)
            events.append(Noticed(game=main.game, notice=notice))
        return self.write(events)
