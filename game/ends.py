"""Telling a game's last moves from what players do once it is over: the result signal, and tidying up."""

import chess

from . import rules
from .detours import CENTRE
from .history import Step, shared_depth
from .reading import Cells
from .witness import HOLD_SECONDS

SETTLING_SECONDS = 5.0
TIDYING_SECONDS = 8.0
"""A move made this shortly before the pieces were set up elsewhere may have been the first of that."""
SLOW_SIGNAL_SECONDS = 20.0
"""The longest that putting both kings in the centre is thought to take."""


def before_signal(signal: Step, written: Step, vouched: int) -> tuple[Step, str | None]:
    """The game's last step before the kings went to the centre, and the doubt about that, if any."""
    last = signal.parent or signal
    while last.parent and (last.kind == "illegal" or _is_king_in_passing(last, signal)):
        last = last.parent
    last = written if shared_depth(last, written) == last.depth else last
    move, waited = last.move, signal.moment.time - last.moment.time
    if not (move and last.parent and last.depth > vouched and _stayed(last, signal, move.to_square)):
        return last, None
    sure = last.moment.timed and waited < SETTLING_SECONDS
    doubt = f"{rules.label(last)} may have been a move, or the first king of the result signal"
    return last.parent if waited < SLOW_SIGNAL_SECONDS else last, None if sure else doubt


def before_tidying(tip: Step, target: Cells | None, disorder: float, vouched: int = 0) -> Step:
    """The history without those last steps that only brought pieces to where they were being set up.

    With no target the pieces were being taken off, which can pass for a run of captures.
    """
    later: Step | None = None
    while tip.parent and tip.depth > vouched and tip.moment.timed and disorder - tip.moment.time < TIDYING_SECONDS:
        homeward = tip.move is not None and target is not None and (tip.cells == target)[tip.touched].all()
        in_a_leap = tip.leap > 1 or (later is not None and later.moment is tip.moment)
        if not homeward and tip.kind != "illegal" and not (in_a_leap and target is None):
            break
        later, tip, disorder = tip, tip.parent, min(disorder, tip.moment.time)
    return tip


def _is_king_in_passing(step: Step, signal: Step) -> bool:
    """A king's move that was only guessed at, while the king was on its way to the centre."""
    guessed = not step.witnessed and signal.moment.time - step.moment.time < HOLD_SECONDS
    return guessed and step.move is not None and bool(step.kings[step.move.to_square ^ 56])


def _stayed(last: Step, signal: Step, square: chess.Square) -> bool:
    return square in CENTRE and last.board.piece_type_at(square) == chess.KING == signal.board.piece_type_at(square)
