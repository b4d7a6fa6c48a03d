"""Applies an arbiter's command to a record."""

from .. import rules
from ..codes import ENDED_BY_RULE
from ..diff import events_between
from ..errors import BoardcastError
from ..events import Event
from ..fen import parse_fen
from ..record import Ply, Record
from .commands import (
    Command,
    CorrectMove,
    FillGap,
    FillOpening,
    InsertMoves,
    PlayMoves,
    Resume,
    SetPosition,
    SetResult,
    Sign,
    TakeBack,
    UseOtherLine,
)
from .fill import fill_gap, fill_opening
from .move_parser import parse_moves
from .other_line import find_other_line, use_other_line
from .splice import splice_plies

MAX_JOURNAL_PLIES = 6
"""A journal line lists up to this many plies. Of more, it gives only the first and the last."""


class ResultContradictsBoard(BoardcastError):
    """A result was given that the final position rules out."""

    code = "result_contradicts_board"


def amend(record: Record, command: Command, now: float | None = None) -> list[Event]:
    """Return the events that carry out a command, if it changes anything. Raises BoardcastError if it does not fit.

    `now` is the time to give typed moves, on the same clock as the record's other plies.
    """
    after = _apply_command(record, command, now)
    return events_between(record, after, by_hand=True, restoring=isinstance(command, UseOtherLine))


def describe_command(record: Record, command: Command) -> str:
    """Describe a command for the journal, given the record before it. Raises BoardcastError as `amend` does."""
    after = _apply_command(record, command, None)
    match command:
        case PlayMoves(index=index):
            return f"Entered {_quote_briefly(after, index, len(after.plies))}"
        case CorrectMove(index=index):
            old = record.label(index)
            new = after.label(index)
            action = f"Confirmed {old}" if old == new else f"Corrected {old} to {new}"
            return action + _describe_dropped(record, len(after.plies))
        case InsertMoves(index=index):
            added = len(_parse_at(record, index, command.moves))
            action = f"Inserted {_quote_briefly(after, index, index + added)}"
            return action + _describe_dropped(record, len(after.plies) - added)
        case TakeBack(index=index):
            return f"Took back {_quote_briefly(record, index, len(record.plies))}"
        case SetPosition():
            what = "position" if record.plies else "starting position"
            return f"Set the {what} to {after.fen}"
        case SetResult(result=result):
            action = f"Set the result to {result}"
            if command.reason is not None:
                action += f", {after.reason}"
            return action if record.result in ("*", result) else f"{action} (it was {record.result})"
        case Resume():
            if record.result == "*":
                return "Resumed the game"
            return f"Resumed the game (its result was {record.result})"
        case FillGap(index=index):
            added = len(after.plies) - len(record.plies) + 1
            return f"Filled a gap with {_quote_briefly(after, index, index + added)}"
        case FillOpening():
            return f"Entered the opening: {_quote_briefly(after, 0, len(after.plies) - len(record.plies))}"
        case UseOtherLine():
            index = find_other_line(record, command.notice).ply
            new, old = (_quote_briefly(game, index, len(game.plies)) or "no move" for game in (after, record))
            return f"Chose {new} instead of {old}"
        case Sign():
            result = "with no result" if record.result == "*" else record.result
            return f"Signed off the game, {result}"


def count_doubts(record: Record) -> int:
    """How many plies and notices a person should still check."""
    if record.signed:
        return 0
    return sum(bool(ply.doubt) for ply in record.plies) + sum(notice.doubt for notice in record.notices)


def _apply_command(record: Record, command: Command, now: float | None) -> Record:
    match command:
        case SetResult():
            return _set_result(record, command)
        case Resume():
            return _resume(record)
        case Sign():
            return _sign(record, command)
        case PlayMoves():
            after = _play_moves(record, command, now)
        case CorrectMove():
            after = _correct_move(record, command)
        case InsertMoves(index=index):
            after = splice_plies(record, index, index, _parse_at(record, index, command.moves), drop=command.drop)
        case TakeBack():
            after = _take_back(record, command)
        case SetPosition():
            after = _set_position(record, command, now)
        case FillGap():
            after = fill_gap(record, command.index, command.moves)
        case FillOpening():
            after = fill_opening(record, command.moves)
        case UseOtherLine():
            after = _use_other_line(record, command)

    after = rules.adjudicated(after)
    if after.is_open and after.sort_key is not None:  # No more moves will come by themselves.
        after = after.with_status("result_needed", "the moves no longer end the game")
    return _doubt_contradicted_result(record, after)


def _set_result(record: Record, command: SetResult) -> Record:
    is_draw = command.result == "1/2-1/2"
    if command.reason in (("resignation", "forfeit") if is_draw else ("agreement", "claim")):
        raise BoardcastError(f"a game does not end {command.result} by {command.reason}")

    is_same_result = record.result == command.result
    if is_same_result and command.reason in (None, record.reason_code):
        return record
    if is_same_result and record.reason_code in ENDED_BY_RULE:
        raise BoardcastError(f"the game has ended by {record.reason}: take back the last move if it was not played")

    contradiction = rules.contradiction(record, command.result)
    if contradiction and not (command.overrule or is_same_result):
        # The console looks for the text after the semicolon, and asks its question with the text before it.
        raise ResultContradictsBoard(f"{contradiction}; send `overrule` to give that result all the same")
    return record.with_all_settled().with_result(command.result, command.reason or "arbiter")


def _resume(record: Record) -> Record:
    if record.sort_key is not None:
        raise BoardcastError("that game is on no board, so it cannot go on: type its remaining moves instead")
    end = rules.ending(record)
    if end is not None:
        raise BoardcastError(f"the game has ended by {end.reason}: take back or correct the last move instead")
    return record.with_status("playing")


def _sign(record: Record, command: Sign) -> Record:
    if record.status != "finished":
        if not command.no_result:
            raise BoardcastError("the game has no result yet: set one before signing it off")
        record = record.with_all_settled().with_result("*", "no_result")
    return record.model_copy(update={"signed": True})


def _play_moves(record: Record, command: PlayMoves, now: float | None) -> Record:
    count = len(record.plies)
    if command.index != count:
        state = f"its last move is now {record.label(count - 1)}" if count else "it now has no moves"
        raise BoardcastError(f"the game changed while you were typing: {state}")
    if record.reason_code in ENDED_BY_RULE:
        raise BoardcastError(f"the game has ended by {record.reason}: no move can follow")

    plies = _parse_at(record, count, command.moves)
    # Moves that are added after the game is over get no time, since nobody knows when they were played.
    if record.is_open and now is not None:
        previous = record.plies[-1].time if count else None
        elapsed = None
        if previous is not None and 0 <= now - previous <= rules.MAX_MOVE_SECONDS:
            elapsed = round((now - previous) / len(plies), 2)
        plies = [ply.model_copy(update={"time": now, "elapsed": elapsed}) for ply in plies]
    return splice_plies(record, count, count, plies)


def _correct_move(record: Record, command: CorrectMove) -> Record:
    index = command.index
    if index >= len(record.plies):
        raise BoardcastError("there is no move there to correct")
    plies = _parse_at(record, index, command.move)
    if len(plies) > 1:
        raise BoardcastError("type one move to correct a move; insert any others")

    kept_fields = record.plies[index].model_dump(include={"time", "elapsed", "clock", "picture"})
    return splice_plies(record, index, index + 1, [plies[0].model_copy(update=kept_fields)], drop=command.drop)


def _take_back(record: Record, command: TakeBack) -> Record:
    if command.index >= len(record.plies):
        raise BoardcastError("there is no move there to take back")
    return splice_plies(record, command.index, len(record.plies), [])


def _set_position(record: Record, command: SetPosition, now: float | None) -> Record:
    board = parse_fen(command.fen)
    count = len(record.plies)
    if count == 0:
        return record.model_copy(update={"start_fen": board.fen(), "chess960": board.chess960, "signed": False})
    if board.chess960 and not record.chess960:
        raise BoardcastError("that position has Chess960 castling rights, and this is not a Chess960 game")

    if board.fullmove_number == 1:  # Board editors leave it at 1.
        board.fullmove_number = record.board_before(count).fullmove_number
    board.chess960 = record.chess960
    ply = Ply(kind="position", fen=board.fen(), time=now if record.is_open else None, entered=True)
    # A position that is set straight after another replaces it.
    first = count - 1 if record.plies[-1].kind == "position" else count
    return splice_plies(record, first, count, [ply])


def _use_other_line(record: Record, command: UseOtherLine) -> Record:
    """A game that is still open ends with it, since the board has gone on with the former line."""
    after = rules.adjudicated(use_other_line(record, command.notice))
    return after.with_status("result_needed", "the arbiter chose another line") if after.is_open else after


def _doubt_contradicted_result(before: Record, after: Record) -> Record:
    """Add a doubt if changed moves now contradict a result that was given earlier."""
    if after.result == "*":
        return after
    contradiction = rules.contradiction(after, after.result)
    if contradiction is None or contradiction == rules.contradiction(before, after.result):
        return after
    return after.with_notice(contradiction, doubt=True)


def _parse_at(record: Record, index: int, moves: str) -> list[Ply]:
    """Parse at least one typed move, from the position before the ply at `index`."""
    if index > len(record.plies):
        raise BoardcastError("the game is not that long any more: look at its moves again")
    plies = parse_moves(record.board_before(index), moves)
    if not plies:
        raise BoardcastError("type a move, such as Nf3 or g1f3")
    return plies


def _quote_briefly(record: Record, first: int, end: int) -> str:
    if end - first > MAX_JOURNAL_PLIES:
        return f"{end - first} half-moves, from {record.label(first)} to {record.label(end - 1)}"
    return record.quote(first, end)


def _describe_dropped(record: Record, kept: int) -> str:
    if kept >= len(record.plies):
        return ""
    return f", and dropped {_quote_briefly(record, kept, len(record.plies))}"
