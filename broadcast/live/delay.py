"""The broadcast delay: which of a board's events an audience gets, and when. The caller supplies the time.

What the audience has of a game always meets these invariants:

- Its plies are a prefix of the game as the log had it a delay ago.
- A ply or a status is released only if it has stood for the whole delay. It then stays until its correction is due.
- A record that is cut short of a pending correction is a game in play: no result, reason or signature, and no clock
  time or notice of a later ply.
- A delay after a game's last event, the audience has all of the game.
- It depends on the log and the delay alone, so a restart, which replays the log, changes nothing.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

from ...game.events import (
    Assessed,
    Clocked,
    Event,
    GameStarted,
    MovePlayed,
    Noticed,
    Revised,
    Settled,
    StatusChanged,
    apply,
)
from ...game.record import Notice, Record, common_prefix_length
from ..schemas.stored_game import DatedRecord, LogEntry

REDACTED_DOUBT = "the arbiter is to check this"
_STATUS_FIELDS = tuple(name for name in StatusChanged.model_fields if name not in ("type", "game"))
_PUBLIC_FIELDS = tuple(name for name, field in Record.model_fields.items() if not field.exclude)


@dataclass(frozen=True)
class ReleasedEvent:
    """What the audience gets when one logged event is due."""

    seq: int
    shown: tuple[Event, DatedRecord] | None
    """The event as the audience gets it, and its game afterwards. None if it is withheld."""
    replacement: DatedRecord | None = None
    """With a withheld event: its game, if viewers need a snapshot to follow. Either the game has changed by more than
    one event can express, or it has been taken off the board and set aside."""
    archived_game: int | None = None
    """With a withheld event: the number of its game, if that has changed for the audience but is on no board."""


def shared_plies(first: Record, second: Record) -> int:
    """How many plies two records have in common from the start, ignoring clock times and doubts."""
    if first.start_fen != second.start_fen:
        return 0

    shortest = min(len(first.plies), len(second.plies))
    for index in range(common_prefix_length(first.plies, second.plies), shortest):
        ply = first.plies[index]
        other = second.plies[index]
        if (ply.uci, ply.fen) != (other.uci, other.fen):
            return index
    return shortest


def with_redacted_notices(game: DatedRecord) -> DatedRecord:
    """A game as it is seen behind a delay, once all of it has been released."""
    notices = _redact_notices(game.record.notices)
    return replace(game, record=game.record.model_copy(update={"notices": notices}))


def _redact_notices(notices: Iterable[Notice]) -> tuple[Notice, ...]:
    """Keep only the doubts, without their text, since notices quote moves that were taken back."""
    return tuple(Notice(ply=notice.ply, text=REDACTED_DOUBT, doubt=True) for notice in notices if notice.doubt)


class DelayLine:
    """Holds each of one board's events for the delay. What is corrected within the delay is never released."""

    def __init__(self, delay: float, recent: Iterable[LogEntry], last_seq: int, now: float) -> None:
        """`recent` is the whole log of every game that has an event not yet due; `last_seq` may be older than it."""
        self._delay = delay
        self._pending = deque(recent)
        self._pending_by_game: dict[int, deque[LogEntry]] = {}
        for logged in self._pending:
            self._index(logged)
        self._last_seq = max(last_seq, self._pending[-1].seq if self._pending else 0)
        self._partly_shown: dict[int, DatedRecord] = {}
        """The games that still have pending events, as the audience has them, by number."""
        for _ in self.release(now):
            pass

    @property
    def seq(self) -> int:
        """The sequence number of the last event released."""
        return self._pending[0].seq - 1 if self._pending else self._last_seq

    @property
    def next_due(self) -> float | None:
        """When the next event is to be released, or None if none is pending."""
        return self._pending[0].at + self._delay if self._pending else None

    def partly_shown(self, game: int) -> DatedRecord | None:
        """A game that has pending events, as the audience has it. Any other game is as the log had it at `seq`."""
        return self._partly_shown.get(game)

    def add(self, logged: LogEntry) -> None:
        """Queue a stored event. One that was queued before is ignored."""
        if logged.seq > self._last_seq:
            self._last_seq = logged.seq
            self._pending.append(logged)
            self._index(logged)

    def release(self, now: float) -> Iterator[ReleasedEvent]:
        """Take out the events that are due at `now`, in order."""
        while self._pending and (not self._delay or self._pending[0].at + self._delay <= now):
            logged = self._pop()
            record = logged.after.record
            if record.aside:
                self._partly_shown.pop(record.game, None)
                is_withdrawn = logged.before is not None and not logged.before.aside
                yield ReleasedEvent(logged.seq, None, replacement=logged.after if is_withdrawn else None)
                continue

            if self._delay:
                released = self._release_delayed(logged)
            else:
                released = ReleasedEvent(logged.seq, (logged.event, logged.after))
            yield released if record.takes_board else ReleasedEvent(logged.seq, None, archived_game=record.game)

    def _index(self, logged: LogEntry) -> None:
        self._pending_by_game.setdefault(logged.event.game, deque()).append(logged)

    def _pop(self) -> LogEntry:
        logged = self._pending.popleft()
        same_game = self._pending_by_game[logged.event.game]
        same_game.popleft()
        if not same_game:
            del self._pending_by_game[logged.event.game]
        return logged

    def _release_delayed(self, logged: LogEntry) -> ReleasedEvent:
        number = logged.event.game
        game = self._partly_shown.pop(number, None)
        if game is None and logged.before:
            game = with_redacted_notices(DatedRecord(logged.before, logged.after.started, logged.moved_before))

        if game is None or isinstance(logged.event, GameStarted):
            game = logged.after
            released = ReleasedEvent(logged.seq, (logged.event, game))
        else:
            game, released = _advance_game(game, logged, self._later_events(logged))

        if number in self._pending_by_game:
            self._partly_shown[number] = game
        return released

    def _later_events(self, logged: LogEntry) -> list[LogEntry]:
        """The later events of the same game that had been stored by the time that `logged` was due."""
        due = logged.at + self._delay
        return list(takewhile(lambda pending: pending.at <= due, self._pending_by_game.get(logged.event.game, ())))


def _advance_game(shown: DatedRecord, logged: LogEntry, later: list[LogEntry]) -> tuple[DatedRecord, ReleasedEvent]:
    """The audience's game once a logged event is due, and what the audience is told."""
    before = shown.record
    record = _record_to_show(before, logged.after.record, later)
    if _looks_the_same(before, record):
        return shown, ReleasedEvent(logged.seq, None)

    is_cut_short = len(record.plies) < len(logged.after.record.plies)
    moved = shown.moved if is_cut_short and len(record.plies) == len(before.plies) else logged.after.moved
    for event in _candidate_events(logged.event, before, record):
        after = apply(before, event)
        if _looks_the_same(after, record):
            # With the log's own plies, the next comparison finds identical objects, which is quick.
            game = DatedRecord(after.model_copy(update={"plies": record.plies}), shown.started, moved)
            return game, ReleasedEvent(logged.seq, (event, game))

    game = DatedRecord(record, shown.started, moved)
    return game, ReleasedEvent(logged.seq, None, replacement=game)


def _record_to_show(shown: Record, record: Record, later: list[LogEntry]) -> Record:
    """As much of a record from the log as the audience may have, given what it has and what came later."""
    revisions = (logged.after.record for logged in later if isinstance(logged.event, Revised | GameStarted))
    uncorrected = min((shared_plies(record, revised) for revised in revisions), default=len(record.plies))
    count = max(uncorrected, shared_plies(shown, record))
    notices = _redact_notices(record.notices)
    if count < len(record.plies):
        notices = tuple(notice for notice in notices if notice.ply <= count)
        changes = {
            "plies": record.plies[:count],
            "settled": min(record.settled, count),
            "notices": notices,
            "clock_settings": tuple(setting for setting in record.clock_settings if setting.ply <= count),
        }
        return record.model_copy(update=changes).with_status("playing")

    record = record.model_copy(update={"notices": notices})
    in_play = record.with_status("playing")
    if _status_of(record) == _status_of(in_play):
        return record

    later_records = [logged.after.record for logged in later]
    is_shown = _has_same_outcome(record, shown)
    if not (is_shown or all(_has_same_outcome(record, other) for other in later_records)):
        return in_play
    signature_stands = (is_shown and shown.signed) or all(other.signed for other in later_records)
    return record.model_copy(update={"signed": record.signed and signature_stands})


def _candidate_events(logged: Event, shown: Record, wanted: Record) -> Iterator[Event]:
    """Events of the logged one's kind that may lead from the record that is shown to the one that is wanted."""
    match logged:
        case MovePlayed() | Revised():
            if isinstance(logged, MovePlayed) and logged.index == len(shown.plies):
                yield logged
            yield _revision(shown, wanted, logged.index)
        case Assessed() | Clocked():
            if logged.index < len(shown.plies):
                yield logged
        case Settled():
            yield Settled(game=wanted.game, count=wanted.settled)
        case StatusChanged():
            yield logged.model_copy(update=_status_of(wanted))
        case Noticed():
            yield from (Noticed(game=wanted.game, notice=notice) for notice in wanted.notices[-1:])
        case _:
            yield logged


def _revision(shown: Record, wanted: Record, logged_index: int) -> Revised:
    """The event that turns `shown` into `wanted`. It starts at their first difference, or at `logged_index`."""
    limit = min(logged_index, len(wanted.plies), len(shown.plies))
    index = 0
    while index < limit and shown.plies[index] == wanted.plies[index]:
        index += 1

    return Revised(
        game=wanted.game,
        index=index,
        plies=wanted.plies[index:],
        start_fen=wanted.start_fen,
        chess960=wanted.chess960,
        notices=None if wanted.notices == shown.notices else wanted.notices,
    )


def _status_of(record: Record) -> dict[str, object]:
    return {name: getattr(record, name) for name in _STATUS_FIELDS}


def _has_same_outcome(first: Record, second: Record) -> bool:
    """Whether two records have the same status after the same moves."""
    if first.start_fen != second.start_fen or _status_of(first) != _status_of(second):
        return False
    return len(first.plies) == len(second.plies) == shared_plies(first, second)


def _looks_the_same(first: Record, second: Record) -> bool:
    return all(getattr(first, name) == getattr(second, name) for name in _PUBLIC_FIELDS)
