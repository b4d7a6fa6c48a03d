"""Splits a record into two games, joins two records into one, and reverses either."""

from collections.abc import Sequence

import chess

from .. import rules
from ..codes import ENDED_BY_RULE
from ..diff import count_shared_plies, events_between, has_same_start, status_fields
from ..errors import BoardcastError
from ..events import Event, GameStarted, apply
from ..record import Notice, Ply, Record
from .splice import splice_plies

SPLIT_REASON = "split from another game"
GAP_AT_JOIN = "moves are missing where two games were joined"

_SHOWN_ON_THE_BOARD = {*ENDED_BY_RULE, "kings_in_centre", "sensor_board"}
_CHANGED_SINCE = "that cannot be undone, because game {} has changed since: undo the later change first"


def removed_game(game: int) -> Record:
    """The record of a game that has been taken out of the archive, or that does not exist yet."""
    return Record(game=game, aside=True)


def split_record(record: Record, index: int, *, first_keeps_result: bool) -> tuple[Record, Record]:
    """Return the game before the ply at `index`, and the game from there on. Both have the record's number.

    A gap at that point belongs to neither. A result that the board showed goes with the second game, and one that a
    person gave goes where `first_keeps_result` says. Raises BoardcastError unless each game gets a move.
    """
    plies = record.plies
    end = min(index, len(plies))
    while end > 0 and not plies[end - 1].uci:
        end -= 1
    start = index
    while start < len(plies) and not plies[start].uci:
        start += 1
    if end == 0 or start >= len(plies):
        raise BoardcastError("each of the two games needs a move: choose a point between two moves")

    first_notices = tuple(
        notice.model_copy(update={"ply": min(notice.ply, end)}) for notice in record.notices if notice.ply < start
    )
    first = record.model_copy(update={"plies": plies[:end], "settled": end, "notices": first_notices, "signed": False})
    second = _from_ply(record, start)
    if first_keeps_result and _has_given_result(record):
        return _ended(first, keeps_result=True), _ended(second, keeps_result=False)
    return _ended(first, keeps_result=False), second


def join_records(first: Record, second: Record) -> Record:
    """Return one game with the moves of both, under the first one's number.

    Unless the second starts where the first ends, a gap stands between them. Raises BoardcastError if they do not fit.
    """
    if not second.plies:
        return first.model_copy(update={"signed": False}) if second.status != "finished" else _with_end(first, second)
    if not first.plies:
        return _with_end(second.model_copy(update={"game": first.game}), first, unless_decided=True)
    if first.chess960 != second.chess960:
        raise BoardcastError("one of those games is Chess960, and the other is not")

    joined = _continued(first, second)
    shift = len(joined.plies) - len(second.plies)
    changes = {"notices": first.notices + _shifted(second.notices, shift), "settled": second.settled + shift}
    joined = _with_end(joined.model_copy(update=changes), second)
    return joined if second.is_open else _with_end(joined, first, unless_decided=True)


def revert_regrouping(before: Sequence[Record], after: Sequence[Record], current: Sequence[Record]) -> list[Record]:
    """Return games as they were before a split, a join or a removal, with any moves that have been played since.

    The three lists have the same games, in the order of play. Raises BoardcastError if more than the end of the last
    one has changed since.
    """
    reverted = list(before)
    last_before = _last_played(before)
    for place, (then, now) in enumerate(zip(after, current, strict=True)):
        if _is_same_game(then, now):
            continue
        if place != _last_played(after) or last_before is None:
            raise BoardcastError(_CHANGED_SINCE.format(now.game))
        reverted[last_before] = _with_later_play(before[last_before], then, now)
    return reverted


def events_replacing(before: Record | None, after: Record) -> list[Event]:
    """The events that turn a game, or none, into any other record, even one that is aside or has a sort key.

    They do not count as made by hand, since that would tell a camera that it has misread the board.
    """
    if before is not None and (before.aside, before.sort_key) == (after.aside, after.sort_key):
        return events_between(before, after, restoring=True)

    start = GameStarted.model_validate(after.model_dump(include=set(GameStarted.model_fields)))
    return [start, *events_between(apply(None, start), after, restoring=True)]


def _from_ply(record: Record, start: int) -> Record:
    """The game from a ply on. If the pieces stand as at the start of a game, it begins at move 1, and may castle."""
    changes = {
        "start_fen": record.fen_before(start),
        "plies": record.plies[start:],
        "settled": max(record.settled - start, 0),
        "notices": _shifted([notice for notice in record.notices if notice.ply >= start], -start),
        "signed": False,
    }
    rest = record.model_copy(update=changes)
    if _position(rest.start_fen) != _position(chess.STARTING_FEN):
        return rest
    return splice_plies(rest.model_copy(update={"start_fen": chess.STARTING_FEN}), 0, 0, [])


def _continued(first: Record, second: Record) -> Record:
    """The first game with the second's plies after its own."""
    count = len(first.plies)
    if _position(first.fen) == _position(second.start_fen):
        try:
            return splice_plies(first.model_copy(update={"plies": first.plies + second.plies}), count, count, [])
        except BoardcastError:
            pass  # The second game castles, say, though the king moved in the first.

    resumed = second.board_before(0)
    resumed.fullmove_number = max(resumed.fullmove_number, first.board_before(count).fullmove_number)
    gap = Ply(kind="gap", fen=resumed.fen(), confidence=0.0, doubt=GAP_AT_JOIN)
    return splice_plies(first.model_copy(update={"plies": (*first.plies, gap, *second.plies)}), count, count, [])


def _with_end(record: Record, source: Record, *, unless_decided: bool = False) -> Record:
    """The record with another's status. `unless_decided` takes only a given result, and only if it has none."""
    if unless_decided and (record.status == "finished" or not _has_given_result(source)):
        return record.model_copy(update={"signed": False})
    return record.model_copy(update={**status_fields(source), "signed": False})


def _ended(record: Record, *, keeps_result: bool) -> Record:
    """A part of a split game in which no more moves will be made."""
    record = record.with_all_settled()
    end = rules.ending(record)
    if end is not None:
        return record.with_result(end.result, end.code)
    return record if keeps_result else record.with_status("result_needed", SPLIT_REASON)


def _with_later_play(target: Record, then: Record, now: Record) -> Record:
    """Make the change from `then` to `now` at the end of `target`, which ends with the same moves as `then`."""
    kept = count_shared_plies(then.plies, now.plies, _move)
    shift = len(target.plies) - len(then.plies)
    join = kept + shift
    has_same_end = join >= 0 and list(map(_move, target.plies[join:])) == list(map(_move, then.plies[kept:]))
    if not (has_same_end and has_same_start(then, now) and then.aside == now.aside):
        raise BoardcastError(_CHANGED_SINCE.format(now.game))

    changes = {
        "plies": target.plies[:join] + now.plies[kept:],
        "settled": max(now.settled + shift, 0),
        "notices": target.notices + _shifted(now.notices[len(then.notices) :], shift),
    }
    played_on = splice_plies(target.model_copy(update=changes), join, join, [])
    return _with_end(played_on, target if status_fields(then) == status_fields(now) else now)


def _shifted(notices: Sequence[Notice], plies: int) -> tuple[Notice, ...]:
    return tuple(notice.model_copy(update={"ply": max(notice.ply + plies, 0)}) for notice in notices)


def _has_given_result(record: Record) -> bool:
    """Whether a game's result came from a person, and so is about its players rather than its last position."""
    return record.status == "finished" and record.reason_code not in _SHOWN_ON_THE_BOARD


def _last_played(records: Sequence[Record]) -> int | None:
    return max((place for place, record in enumerate(records) if record.plies), default=None)


def _is_same_game(first: Record, second: Record) -> bool:
    if (first.aside, first.status, first.result) != (second.aside, second.status, second.result):
        return False
    return has_same_start(first, second) and list(map(_move, first.plies)) == list(map(_move, second.plies))


def _move(ply: Ply) -> tuple[str, str]:
    return ply.kind, ply.uci


def _position(fen: str) -> list[str]:
    """The pieces and the side to move."""
    return fen.split()[:2]
