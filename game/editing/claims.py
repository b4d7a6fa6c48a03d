"""Tests a claim of a draw by threefold repetition or by the fifty-move rule. It changes no record."""

import chess

from ..errors import BoardcastError
from ..record import Frozen, Record
from .move_parser import parse_moves

REPETITIONS = 3
FIFTY_MOVES = 100
"""In plies."""


class Occurrence(Frozen):
    """A moment at which a position stood."""

    ply: int
    """How many plies had been played."""
    after: str | None
    """The move that led to it, such as `12... Nf6`. Null for the starting position."""


class LookAlike(Occurrence):
    """A moment at which the pieces stood the same, but which the Laws count as another position."""

    difference: str


class ClaimCheck(Frozen):
    """Whether the player to move can claim a draw, and the evidence."""

    claimant: str
    """`white` or `black`."""
    move: str | None
    """The intended move with its number, or null for a claim on the position as it stands."""
    fen: str
    """The position that is tested."""
    is_threefold: bool
    occurrences: tuple[Occurrence, ...]
    """Every time that the position stood, this one included."""
    look_alikes: tuple[LookAlike, ...]
    is_fifty_moves: bool
    quiet_plies: int
    """The plies with no capture or pawn move that lead to the position."""
    counted_from: str | None
    """The last capture or pawn move, or the gap or set position that ends the count. Null if there is none."""
    warnings: tuple[str, ...]
    """What in the record could change the answer, and should be checked against the scoresheets."""


def check_claim(record: Record, intended_move: str = "") -> ClaimCheck:
    """Test a claim on a record's last position, or on the one after a move that the player means to make.

    Raises BoardcastError unless `intended_move` is empty or one legal move.
    """
    board = record.board_before(len(record.plies))
    claimant = chess.COLOR_NAMES[board.turn]
    intended = parse_moves(board, intended_move)
    if len(intended) > 1 or (intended_move.strip() and not intended):
        raise BoardcastError("a claim names one move, such as Nf3, or none")
    record = record.model_copy(update={"plies": (*record.plies, *intended)})
    count = len(record.plies)

    occurrences, look_alikes = _earlier_positions(record)
    first_quiet = _first_quiet_ply(record)
    quiet_plies = count - first_quiet
    if first_quiet == 0 or record.plies[first_quiet - 1].kind == "position":
        quiet_plies += record.board_before(first_quiet).halfmove_clock

    return ClaimCheck(
        claimant=claimant,
        move=record.label(count - 1) if intended else None,
        fen=record.fen,
        is_threefold=len(occurrences) >= REPETITIONS,
        occurrences=tuple(occurrences),
        look_alikes=tuple(look_alikes),
        is_fifty_moves=quiet_plies >= FIFTY_MOVES,
        quiet_plies=quiet_plies,
        counted_from=record.label(first_quiet - 1) if first_quiet else None,
        warnings=tuple(_warnings(record)),
    )


def _earlier_positions(record: Record) -> tuple[list[Occurrence], list[LookAlike]]:
    """Find when the last position stood, and when only its pieces did."""
    last = record.board_before(len(record.plies))
    # An arbiter who sets the position puts the game right, so what stood before may never have counted.
    restarts = [index + 1 for index, ply in enumerate(record.plies) if ply.kind == "position"]
    first_counted = max(restarts, default=0)

    occurrences: list[Occurrence] = []
    look_alikes: list[LookAlike] = []
    for count in range(len(record.plies) + 1):
        if record.fen_before(count).split()[0] != record.fen.split()[0]:
            continue
        after = record.label(count - 1) if count else None
        difference = _difference(record.board_before(count), last)
        if difference is None and count < first_counted:
            difference = "the arbiter has set the position since"
        if difference is None:
            occurrences.append(Occurrence(ply=count, after=after))
        else:
            look_alikes.append(LookAlike(ply=count, after=after, difference=difference))
    return occurrences, look_alikes


def _difference(earlier: chess.Board, last: chess.Board) -> str | None:
    """Say why two positions with the same pieces on the same squares are not the same, by article 9.2.3."""
    if earlier.turn != last.turn:
        return f"{chess.COLOR_NAMES[earlier.turn].capitalize()} was to move"
    if earlier.clean_castling_rights() != last.clean_castling_rights():
        return "the castling rights were different"
    if earlier.has_legal_en_passant() != last.has_legal_en_passant():
        return "the right to capture en passant was different"
    return None


def _first_quiet_ply(record: Record) -> int:
    """The index from which all plies are known to be neither captures nor pawn moves."""
    for index in reversed(range(len(record.plies))):
        ply = record.plies[index]
        if not ply.uci or ply.fen.split()[4] == "0":
            return index + 1
    return 0


def _warnings(record: Record) -> list[str]:
    """What is uncertain since the last capture or pawn move. Nothing earlier can matter to a claim."""
    warnings: list[str] = []
    if record.status == "needs_attention":
        warnings.append("the board and the record disagree at present")

    for index in reversed(range(len(record.plies))):
        ply = record.plies[index]
        if ply.kind == "gap":
            warnings.append(f"moves were missed at {record.label(index)}, so both counts may be too low")
        elif ply.kind == "position":
            warnings.append(f"the position was set at {record.label(index)}, so earlier moves are not counted")
        elif ply.kind == "illegal":
            warnings.append(f"{record.label(index)} was illegal")
        elif ply.doubt and not record.signed:
            warnings.append(f"{record.label(index)} is in doubt")
        if ply.uci and ply.fen.split()[4] == "0":
            return warnings

    if any(notice.code == "joined_in_progress" for notice in record.notices):
        warnings.append("the game was joined in progress, so both counts may be too low")
    return warnings
