"""Works out the events that lead from one state of a game to another."""

from collections.abc import Callable, Hashable, Sequence
from functools import reduce

from .events import Assessed, Event, MovePlayed, Noticed, Revised, Settled, Signed, StatusChanged, apply
from .record import Ply, Record, common_prefix_length

_STATUS_FIELDS = ("status", "result", "reason", "reason_code", "squares", "picture")


def events_between(before: Record, after: Record, *, by_hand: bool = False, restoring: bool = False) -> list[Event]:
    """The fewest events that give `before` the start, plies, settled count, status, signature and notices of `after`.

    The events have the game number of `before`. A notice is removed only along with a revision.

    `by_hand` says that a person made the change. `restoring` says that any added plies were played earlier: they then
    come as a revision, which does not restart a clock.
    """
    game = before.game
    events = _ply_events(before, after, by_hand, restoring)
    record = reduce(apply, events, before)

    if record.settled != after.settled:
        events.append(Settled(game=game, count=after.settled))
    events += [Noticed(game=game, notice=notice) for notice in after.notices if notice not in record.notices]

    is_signed = record.signed
    if status_fields(record) != status_fields(after):
        events.append(StatusChanged.model_validate({"game": game, **status_fields(after)}))
        is_signed = False
    if is_signed != after.signed:
        events.append(Signed(game=game, signed=after.signed))
    return events


def status_fields(record: Record) -> dict[str, object]:
    """The record's fields that a `StatusChanged` event sets."""
    return {name: getattr(record, name) for name in _STATUS_FIELDS}


def has_same_start(first: Record, second: Record) -> bool:
    return first.start_fen == second.start_fen and first.chess960 == second.chess960


def count_shared_plies(first: Sequence[Ply], second: Sequence[Ply], key: Callable[[Ply], Hashable]) -> int:
    """How many leading plies of the two sequences have equal keys."""
    return common_prefix_length(first, second, lambda a, b: a is not b and key(a) != key(b))


def _ply_events(before: Record, after: Record, by_hand: bool, restoring: bool) -> list[Event]:
    game = before.game
    same_start = has_same_start(before, after)
    kept = count_shared_plies(before.plies, after.plies, _without_assessment) if same_start else 0
    events: list[Event] = [
        Assessed(game=game, index=index, confidence=new.confidence, doubt=new.doubt)
        for index, (old, new) in enumerate(zip(before.plies[:kept], after.plies, strict=False))
        if old is not new and (old.confidence, old.doubt) != (new.confidence, new.doubt)
    ]

    new_plies = after.plies[kept:]
    texts_after = {notice.text for notice in after.notices}
    has_moved_notice = any(notice.text in texts_after and notice not in after.notices for notice in before.notices)
    only_appends = same_start and kept == len(before.plies) and not has_moved_notice
    if only_appends and not (restoring and new_plies):
        return events + [MovePlayed(game=game, index=index, ply=ply) for index, ply in enumerate(new_plies, kept)]

    keeps_notices = after.notices[: len(before.notices)] == before.notices
    revision = Revised(
        game=game,
        index=kept,
        plies=new_plies,
        start_fen=after.start_fen,
        chess960=after.chess960,
        notices=None if keeps_notices else after.notices,
        by_hand=by_hand,
    )
    return [*events, revision]


def _without_assessment(ply: Ply) -> Hashable:
    return tuple(value for name, value in ply if name not in ("confidence", "doubt"))
