"""Undoes an earlier change to a game, and keeps the moves that have been played since."""

from collections.abc import Callable, Hashable

from .. import rules
from ..diff import count_shared_plies, events_between, has_same_start, status_fields
from ..errors import BoardcastError
from ..events import ClocksSet, Event
from ..record import Ply, Record
from .splice import splice_plies

_CHANGED_SINCE = "that cannot be undone, because {} changed since: undo the later change first, or correct the game"


def undo_events(before: Record, after: Record, current: Record) -> list[Event]:
    """The events that reverse the change from `before` to `after`, in a game that now stands as `current`.

    Raises BoardcastError if the plies played since no longer fit, or if what was changed has been changed again.
    """
    if before.clock_settings != after.clock_settings and before.plies == after.plies:
        if current.clock_settings != after.clock_settings:
            raise BoardcastError(_CHANGED_SINCE.format("the clocks have"))
        return [ClocksSet(game=current.game, clock_settings=before.clock_settings)]

    target = before if current.model_dump() == after.model_dump() else _revert(before, after, current)
    events = events_between(current, target, by_hand=True, restoring=True)
    if not events:
        raise BoardcastError("there is nothing left of that change to undo")
    return events


def _revert(before: Record, after: Record, current: Record) -> Record:
    """The current record without the change: a three-way merge."""
    changed_plies = not _has_same_plies(before, after, _move_and_entered)
    target = _revert_plies(before, after, current) if changed_plies else current

    if status_fields(before) != status_fields(after):
        if status_fields(current) == status_fields(after) or (current.is_open and after.is_open):
            target = target.model_copy(update=status_fields(before))
        elif not changed_plies:
            raise BoardcastError(_CHANGED_SINCE.format("the result has"))

    # A signature comes back only for the very game that was signed.
    is_as_before = _has_same_plies(target, before, _move) and status_fields(target) == status_fields(before)
    if changed_plies and not is_as_before:
        target = rules.adjudicated(target)
    return target.model_copy(update={"signed": before.signed and is_as_before})


def _revert_plies(before: Record, after: Record, current: Record) -> Record:
    # The change replaced `removed` with the plies from `first` up to `end`, and kept those before and after.
    first = count_shared_plies(before.plies, after.plies, _move_and_entered) if has_same_start(before, after) else 0
    kept_at_end = count_shared_plies(before.plies[first:][::-1], after.plies[first:][::-1], _move_and_entered)
    removed = before.plies[first : len(before.plies) - kept_at_end]
    end = len(after.plies) - kept_at_end

    if not has_same_start(current, after) or count_shared_plies(current.plies, after.plies, _move) < end:
        raise BoardcastError(_CHANGED_SINCE.format("those moves have"))
    if kept_at_end == 0:  # Plies that were dropped from the end may have been played again.
        end += count_shared_plies(removed[end - first :], current.plies[end:], _move)

    with_old_start = current.model_copy(update={"start_fen": before.start_fen, "chess960": before.chess960})
    try:
        target = splice_plies(with_old_start, first, end, removed)
    except BoardcastError as error:
        raise BoardcastError(f"that cannot be undone: {error}") from error

    if len(current.notices) < len(after.notices):
        return target
    # A change adds its notices at the end. They go with it, and later ones stay.
    return target.model_copy(update={"notices": before.notices + target.notices[len(after.notices) :]})


def _has_same_plies(first: Record, second: Record, key: Callable[[Ply], Hashable]) -> bool:
    return has_same_start(first, second) and list(map(key, first.plies)) == list(map(key, second.plies))


def _move(ply: Ply) -> Hashable:
    """What was played. A gap or a set position has no move, and is known by its position."""
    return ply.kind, ply.uci if ply.uci else ply.fen


def _move_and_entered(ply: Ply) -> Hashable:
    return _move(ply), ply.entered
