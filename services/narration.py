"""What happens in a game, in lines for a terminal."""

import chess

from ..game.events import Event, GameStarted, MovePlayed, Noticed, Revised, Signed, StatusChanged, apply
from ..game.record import Record


class Narrator:
    """Tells one board's events, in order."""

    def __init__(self) -> None:
        self._record: Record | None = None

    def tell(self, event: Event) -> str | None:
        before, self._record = self._record, apply(self._record, event)
        return describe(event, before, self._record)


def describe(event: Event, before: Record | None, after: Record) -> str | None:
    """None for what is not worth a line."""
    match event:
        case GameStarted():
            return f"game {event.game}" + ("" if event.start_fen == chess.STARTING_FEN else f" from {event.start_fen}")
        case MovePlayed():
            return _plies(after, event.index)
        case Revised():
            old, new = _plies(before, event.index) if before else "", _plies(after, event.index)
            verb = "corrected" if event.by_hand else "revised"
            if before and before.start_fen != after.start_fen:
                return f"{verb}: from {after.start_fen} {new}".rstrip()
            if old and old != new:
                return f"{verb}: {new} (was {old})" if new else f"{verb}: {old} taken back"
            return None if old else new or None
        case StatusChanged():
            return _status(after)
        case Noticed():
            return f"{'doubt' if event.notice.doubt else 'notice'}: {event.notice.text}"
        case Signed():
            return "signed off" if event.signed else "no longer signed off"
        case _:
            return None


def summary(record: Record) -> list[str]:
    """How a game stands at the end, and everything in it that a person should check."""
    count = len(record.plies)
    state = _status(record) if record.status != "playing" else "no result"
    return [
        f"game {record.game}: {count} {'ply' if count == 1 else 'plies'}, {state}",
        *(f"doubt: {record.label(index)}: {ply.doubt}" for index, ply in enumerate(record.plies) if ply.doubt),
        *(f"doubt: {notice.text}" for notice in record.notices if notice.doubt),
    ]


def _plies(record: Record, first: int) -> str:
    return " ".join(
        record.label(index) + {"illegal": " (illegal)", "position": f" {ply.fen}"}.get(ply.kind, "")
        for index, ply in enumerate(record.plies[first:], first)
    )


def _status(record: Record) -> str:
    heading = {
        "playing": "play goes on",
        "needs_attention": "needs attention",
        "result_needed": "result needed",
        "finished": record.result,
    }[record.status]
    squares = f" (see {', '.join(record.squares)})" if record.squares else ""
    return heading + (f": {record.reason}" if record.reason else "") + squares
