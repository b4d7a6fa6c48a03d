"""Decides which game in a board's log each of its source's games is written to.

A source, such as a camera, numbers the games that it sees. On a free board, each of them simply becomes the log's next
game. While a tournament holds the board, the games that count are begun by the round, and anything else that is played
there, such as a warm-up or analysis, is logged as a game aside. The main game is the latest one that takes the board.
"""

from collections.abc import Iterable, Sequence

import chess

from .diff import events_between
from .events import Event, GameStarted, Noticed, apply
from .record import Notice, Record

PLIES_TO_PROVE_GAME = 4
"""A game that was on the board before the round began is a warm-up, until this many more plies have been played."""
FALSE_START_PLIES = 10
"""A game that is left with no result before this many plies gives way to a new one, unless a person typed any."""


def is_untouched(record: Record) -> bool:
    """Whether a game has neither a ply nor a result."""
    return not record.plies and record.status != "finished"


def is_in_play(record: Record) -> bool:
    """Whether a game has begun and is not over."""
    return bool(record.plies) and record.is_open


class GameAssigner:
    """Renumbers a source's events for one board's log. Methods that return events return those to append to the log."""

    def __init__(self, last: int = 0, main: Record | None = None) -> None:
        self.held = False
        """A tournament holds the board."""
        self.sealed: int | None = None
        """The main game's number, if nobody is expected to play it. No game from the source is written to it."""
        self.last = last
        """The highest game number in the log."""
        self.main = main
        """The game that the board shows."""

        self._other: Record | None = None
        """The source's latest game, if that is not the main game."""
        self._source_game: int | None = None
        """The source's own number for its latest game."""
        self._promotion_plies: int | None = None
        """The length at which the other game may become the main game. None if it never may."""
        self._warm_up_plies = 0
        """How many of the main game's plies were played before the round began it."""
        self._is_trusted = False

    @property
    def followed(self) -> Record | None:
        """The source's latest game."""
        if self._source_game is None:
            return None
        return self.main if self._other is None else self._other

    @property
    def source_record(self) -> Record | None:
        """The source's latest game, under the source's own number."""
        followed = self.followed
        return None if followed is None else followed.model_copy(update={"game": self._source_game})

    def known(self, game: int) -> Record | None:
        """The record of a game, if it is the main game or the source's latest."""
        for record in (self.main, self._other):
            if record is not None and record.game == game:
                return record
        return None

    def connect(self, resumed: Record | None, *, trusted: bool = False) -> None:
        """Change to a new source, or to none. `resumed` is the game that the source continues.

        A `trusted` source shows no warm-ups, so its game in progress is the real one.
        """
        self._is_trusted = trusted
        self._source_game = None if resumed is None else resumed.game
        if resumed is None or self._is_main(resumed.game):
            self._other = None
            self._promotion_plies = None
        else:
            self._other = resumed
            self._promotion_plies = len(resumed.plies) + PLIES_TO_PROVE_GAME

    def take(self, events: Iterable[Event]) -> list[Event]:
        """Take the source's events, which have its own game numbers."""
        written = self._promote_other()  # The main game may have been unsealed, or been given its board back.
        for event in events:
            if isinstance(event, GameStarted):
                written += self._assign_new_game(event)
            elif event.game == self._source_game:
                written += self._follow(event)
        return written + self._promote_other()

    def begin(self, *, unclaimed: bool, sealed: bool = False) -> list[Event]:
        """Open a new main game, which the source fills unless it is `sealed`.

        If the main game is empty and `unclaimed` by any pairing, it serves as the new one.
        """
        written: list[Event] = []
        if not (unclaimed and self.main is not None and is_untouched(self.main)):
            followed = self.followed
            written = self._open(GameStarted(game=0, start_fen=chess.STARTING_FEN))
            self._other = followed
        assert self.main is not None
        self.sealed = self.main.game if sealed else None
        self._warm_up_plies = 0

        # A game in progress may turn out to be the new one, unless it belongs to an earlier pairing.
        self._promotion_plies = None
        if self._other is not None and (self._other.aside or unclaimed):
            self._promotion_plies = len(self._other.plies) + PLIES_TO_PROVE_GAME
        return written + self._promote_other()

    def withdraw(self, game: int, previous: Record | None) -> list[Event]:
        """Turn an empty game into a game aside. If it was the main game, `previous` becomes the main game again."""
        was_main = self._is_main(game)
        was_followed = self.followed is self.main
        written = self.write([GameStarted(game=game, start_fen=chess.STARTING_FEN, aside=True)])
        if not was_main:
            return written

        if was_followed:
            self._other = self.main
        self.main = previous
        if self._other is not None and self._is_main(self._other.game):
            self._other = None

        self._warm_up_plies = 0
        self._promotion_plies = None
        if previous is not None and is_untouched(previous) and self._other is not None and self._other.aside:
            self._promotion_plies = len(self._other.plies) + PLIES_TO_PROVE_GAME
        return written

    def set_aside(self) -> list[Event]:
        """Empty the main game, and keep what it had as a new game aside."""
        assert self.main is not None
        old_main = self.main
        old_other = self._other
        was_followed = self.followed is self.main

        start = GameStarted(game=0, start_fen=old_main.start_fen, chess960=old_main.chess960, aside=True)
        written = self._open(start)
        assert self._other is not None
        written += self.write(events_between(self._other, old_main))

        if not was_followed:
            self._other = old_other
        self._promotion_plies = None
        self._warm_up_plies = 0
        return written + self.write(events_between(old_main, Record(game=old_main.game)))

    def replace_games(self, records: Sequence[Record], main: Record | None) -> Record | None:
        """Take the games that a split or a join has made, in the order of play, and the main game that results.

        If the source followed one of them, it goes on with the last: return the record for it to continue from.
        """
        followed = self.followed
        was_replaced = followed is not None and any(record.game == followed.game for record in records)
        if was_replaced:
            followed = next((record for record in reversed(records) if record.plies), main)

        self.last = max(self.last, *(record.game for record in records))
        self.main = main
        self._other = None if followed is None or self._is_main(followed.game) else followed
        if not was_replaced:
            return None

        self._promotion_plies = None
        self._warm_up_plies = 0
        return self.source_record

    def write(self, events: Iterable[Event]) -> list[Event]:
        """Take events that already have the log's game numbers."""
        written = list(events)
        for event in written:
            if self._is_main(event.game):
                self.main = apply(self.main, event)
            elif self._other is not None and event.game == self._other.game:
                self._other = apply(self._other, event)
        return written

    def follow_main(self) -> Record | None:
        """Make the source follow the main game. Return the record for it to continue from, unless it has that."""
        if self.followed is self.main:
            return None
        self._other = None
        if self._source_game is None:
            self._source_game = 1
        return self.source_record

    def hand_over(self, before: Record, after: Record) -> Record | None:
        """After a person's change to a game, return the record for the source to continue from, if there is one.

        A change that puts the main game in play makes the source follow that game.
        """
        if self._is_main(after.game) and self.followed is not self.main:
            is_put_in_play = after.is_open and (not before.is_open or before.fen != after.fen)
            is_only_emptied = is_untouched(after) and after.start_fen == before.start_fen
            if not is_put_in_play or is_only_emptied:
                return None
            self.follow_main()

        followed = self.followed
        if followed is None or followed.game != after.game:
            return None
        return after.model_copy(update={"game": self._source_game})

    def _is_main(self, game: int) -> bool:
        return self.main is not None and self.main.game == game

    def _follow(self, event: Event) -> list[Event]:
        """Write one event of the source's latest game, to a new record if the old one is empty and closed to it."""
        followed = self.followed
        if followed is None:
            return []

        written: list[Event] = []
        game = followed.game
        is_superseded = followed is not self.main and not followed.aside
        if (game == self.sealed or is_superseded) and is_untouched(followed):
            start = GameStarted(game=0, start_fen=followed.start_fen, chess960=followed.chess960, aside=self.held)
            written = self._open(start)
            game = self.last
            self._promotion_plies = PLIES_TO_PROVE_GAME
        return written + self.write([event.model_copy(update={"game": game})])

    def _assign_new_game(self, start: GameStarted) -> list[Event]:
        """Write a game that the source has begun to the main game if that is waiting for it, or else to a new game."""
        self._source_game = start.game
        self._promotion_plies = PLIES_TO_PROVE_GAME
        main = self.main
        if main is None or not is_untouched(main) or main.game == self.sealed:
            return self._open(start.model_copy(update={"aside": self.held}))

        self._other = None
        self._warm_up_plies = 0
        empty = Record(game=main.game, start_fen=start.start_fen, chess960=start.chess960)
        return self.write(events_between(main, empty))

    def _open(self, start: GameStarted) -> list[Event]:
        """Begin the log's next game. The event's own number is ignored."""
        self.last += 1
        start = start.model_copy(update={"game": self.last})
        if start.aside:
            self._other = apply(None, start)
        else:
            self.main = apply(None, start)
            self._other = None
        return [start]

    def _promote_other(self) -> list[Event]:
        """Copy the other game into the main game, if it has proved to be the real one."""
        main = self.main
        other = self._other
        if main is None or other is None or not self._should_replace(main, other):
            return []

        self._other = None
        self._warm_up_plies = 0
        if other.plies and self._promotion_plies is not None:
            self._warm_up_plies = max(self._promotion_plies - PLIES_TO_PROVE_GAME, 0)

        events = events_between(main, other)
        if main.plies:
            text = f"begun again after {main.quote(0, len(main.plies))}"
            notice = Notice(ply=0, text=text, doubt=len(main.plies) > PLIES_TO_PROVE_GAME)
            events.append(Noticed(game=main.game, notice=notice))
        return self.write(events)

    def _should_replace(self, main: Record, other: Record) -> bool:
        if not other.is_open or main.game == self.sealed:
            return False
        is_proved = self._promotion_plies is not None and len(other.plies) >= self._promotion_plies
        if is_untouched(main):
            return is_proved or not other.plies or (self._is_trusted and self._promotion_plies is not None)

        is_short = len(main.plies) - self._warm_up_plies < FALSE_START_PLIES
        is_false_start = is_short and main.status != "finished" and main.locked_plies == 0
        return is_false_start and is_proved and other.game > main.game
