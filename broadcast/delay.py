"""The delay: which of a board's events an audience gets, and when. It knows no clock but the one that it is told."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

from ..game.events import Assessed, Clocked, Event, MovePlayed, Noticed, Revised, Settled, StatusChanged, apply
from ..game.record import Notice, Record
from ..game.runs import unchanged
from .archive import DatedRecord, Logged, after_event

VEILED_DOUBT = "the arbiter is to check this"


@dataclass(frozen=True)
class Released:
    seq: int
    shown: tuple[Event, DatedRecord] | None
    """The event as the audience gets it, and its game afterwards. None if it is withheld."""


def shared_plies(one: Record, other: Record) -> int:
    """How many plies two records have in common, whatever is noted about them."""
    if one.start_fen != other.start_fen:
        return 0
    same = unchanged(one.plies, other.plies)
    pairs = enumerate(zip(one.plies[same:], other.plies[same:], strict=False), same)
    return next((i for i, (a, b) in pairs if (a.uci, a.fen) != (b.uci, b.fen)), min(len(one.plies), len(other.plies)))


def veiled(game: DatedRecord) -> DatedRecord:
    """A game as it is seen behind a delay, once all of it has been released."""
    return replace(game, record=game.record.model_copy(update={"notices": _veiled(game.record.notices)}))


def _veiled(notices: Iterable[Notice]) -> tuple[Notice, ...]:
    """Notices quote moves that were taken back."""
    return tuple(notice.model_copy(update={"text": VEILED_DOUBT}) for notice in notices if notice.doubt)


class DelayLine:
    """One board's events, each held for the delay. What the log takes back within the delay never comes out.

    What comes out depends on the log and the delay alone, so a restart, which replays the log, changes nothing.
    """

    def __init__(self, delay: float, recent: Iterable[Logged], last_seq: int, now: float) -> None:
        """`recent` is the whole log of every game that has an event not yet due; `last_seq` may be older than it."""
        self._delay = delay
        self._waiting = deque(recent)
        self._last = max(last_seq, self._waiting[-1].seq if self._waiting else 0)
        self._games: dict[int, DatedRecord] = {}
        """As the audience has them, while more of them waits."""
        for _ in self.release(now):
            pass

    @property
    def seq(self) -> int:
        """That of the last event to have come out."""
        return self._waiting[0].seq - 1 if self._waiting else self._last

    def partly_shown(self, game: int) -> DatedRecord | None:
        """Any other game is for the audience as the log had it at `seq`."""
        return self._games.get(game)

    def add(self, logged: Logged) -> None:
        if logged.seq > self._last:
            self._last = logged.seq
            self._waiting.append(logged)

    def release(self, now: float) -> Iterator[Released]:
        while self._waiting and (not self._delay or self._waiting[0].at + self._delay <= now):
            logged = self._waiting.popleft()
            if logged.after.record.aside:
                yield Released(logged.seq, None)
            elif self._delay:
                yield self._censored(logged)
            else:
                yield Released(logged.seq, (logged.event, logged.after))

    def _censored(self, logged: Logged) -> Released:
        number = logged.event.game
        game = self._games.pop(number, None)
        if game is None and logged.before:
            game = veiled(replace(logged.after, record=logged.before))
        event, due = logged.event, logged.at + self._delay
        if game:
            within_delay = takewhile(lambda each: each.at <= due, self._waiting)
            event = _as_shown(logged, game.record, (each for each in within_delay if each.event.game == number))
        if event:
            game = _sharing(after_event(game, event, logged.at), logged.after.record)
        if game and any(each.event.game == number for each in self._waiting):
            self._games[number] = game
        return Released(logged.seq, (event, game) if event and game else None)


def _sharing(game: DatedRecord, logged: Record) -> DatedRecord:
    """With the log's own plies if they are equal, so that the next comparison need not look into each."""
    if game.record.plies != logged.plies:
        return game
    return replace(game, record=game.record.model_copy(update={"plies": logged.plies}))


def _as_shown(logged: Logged, shown: Record, within_delay: Iterable[Logged]) -> Event | None:
    match event := logged.event:
        case MovePlayed() | Revised():
            return _surviving(logged, event, shown, within_delay)
        case StatusChanged():
            news = event.status, event.result
            statuses = (each.event for each in within_delay if isinstance(each.event, StatusChanged))
            return event if all((each.status, each.result) == news for each in statuses) else None
        case Assessed() | Clocked():
            is_shown = event.index < shared_plies(shown, logged.after.record)
            return event if is_shown else None
        case Settled():
            return event.model_copy(update={"count": min(event.count, len(shown.plies))})
        case Noticed():
            return next((Noticed(game=event.game, notice=notice) for notice in _veiled([event.notice])), None)
        case _:
            return event


def _surviving(
    logged: Logged, event: MovePlayed | Revised, shown: Record, within_delay: Iterable[Logged]
) -> Event | None:
    """The event, cut short of the first ply that a later one revises. What has been shown stays until its time."""
    record = logged.after.record
    revisions = (each.after.record for each in within_delay if isinstance(each.event, Revised))
    standing = min((shared_plies(record, revised) for revised in revisions), default=len(record.plies))
    plies = record.plies[: max(standing, shared_plies(shown, record))]
    if isinstance(event, MovePlayed) and plies == (*shown.plies, event.ply):
        return event
    index = min(event.index, len(plies))
    index = next((i for i in range(index) if shown.plies[i : i + 1] != plies[i : i + 1]), index)
    notices = _veiled(record.notices)
    revision = Revised(
        game=record.game,
        index=index,
        plies=plies[index:],
        start_fen=record.start_fen,
        chess960=record.chess960,
        notices=None if notices == shown.notices else notices,
    )
    return None if apply(shown, revision).model_dump() == shown.model_dump() else revision
