"""How sure each ply is, and why a person should check it if it is not."""

import math
from collections.abc import Sequence

import chess

from . import rules
from .beam import Hypothesis
from .history import Step, shared_depth
from .mirror import mirrored
from .record import Record
from .rivals import differences

DOUBT_MARGIN = 3.5
"""A ply is doubted if a history without it explains the pictures within this many nats."""
WATCHED_MARGIN = 8.0
QUEEN_MARGIN = 1.5
"""The search makes under-promotions cheaper than their rarity warrants, so that one which is seen wins."""
LONG_LEAP = 4
"""So many plies between two sights of the board may have gone in ways that the search never tried."""
RETRACED = 3
"""Placements. Play repeats positions forwards, and hardly ever so many backwards."""

Rival = tuple[float, Step | None]


def live_rivals(best: Hypothesis, ranked: Sequence[Hypothesis]) -> dict[int, Rival]:
    """By depth, the nearest hypothesis still followed that lacks the best one's step there."""
    rivals: dict[int, Rival] = {}
    for other in ranked:
        margin = best.score - other.score
        if other is not best and other.game == best.game and margin < WATCHED_MARGIN:
            for step, instead in differences(best.tip, other.tip, shared_depth(best.tip, other.tip)):
                rivals.setdefault(step.depth, (max(margin, 0.0), instead))
    return rivals


def mark_guesses(record: Record, written: Sequence[Step], tip: Step, *, taken_back: bool) -> None:
    """Before a history is written: doubt what ousts a settled ply, and what went unseen while the game was lost."""
    if not (new := tip.beyond(written[-1])):
        return
    if (first := new[0]).depth <= record.settled and not taken_back:
        old = written[first.depth]
        from_one_position = old.parent and first.parent and old.parent.same_as(first.parent)
        # A piece may have been slid on, but not once both sides have moved since.
        slid = is_same_piece(old, first) and written[-1].depth < old.depth + 2
        if from_one_position and old.move and first.move and not slid and not _is_mirror(old, first):
            first.note_rival(0.0, old)
    if record.status == "needs_attention" and all(step.kind == "move" for step in new):
        for step in new[:-1]:
            step.made_out_late |= not step.witnessed


def is_same_piece(one: Step, other: Step) -> bool:
    return one.move is not None and bool(other.touched[one.move.from_square ^ 56])


def _is_mirror(old: Step, new: Step) -> bool:
    return (image := mirrored(old)) is not None and image.same_as(new)


def assess(steps: Sequence[Step], index: int, live: Rival | None) -> tuple[float, str | None]:
    """The confidence of the step at that index of a history, and the doubt about it, if any."""
    step = steps[index]
    if step.kind == "illegal":
        return 0.5, f"illegal move: {rules.fault(step)}"
    if step.move is None:
        return 0.5, "moves were missed here; the game goes on from the position seen next"
    rivals = [
        (
            margin
            + QUEEN_MARGIN * bool(step.move.promotion == chess.QUEEN and other and other.move and other.move.promotion),
            other,
        )
        for margin, other in filter(None, (step.rival, live))
    ]
    margin, instead = min(rivals, key=lambda rival: rival[0], default=(WATCHED_MARGIN, None))
    confidence = round(min(1 / (1 + math.exp(-margin)), 0.999), 3)
    if margin < DOUBT_MARGIN:
        if instead is None or instead.move is None:
            return confidence, "this move may not have been played"
        if instead.same_as(step):
            return confidence, "moves after this one were read as taken back, but may have been a repetition"
        return confidence, f"{rules.label(instead)} fits the pictures about as well"
    last = _end_of_leap(steps, index)
    if last.unexplained:
        return min(confidence, 0.5), f"worked out from a picture that disagrees at {', '.join(last.unexplained)}"
    if last.leap >= LONG_LEAP:
        return min(confidence, 0.8), f"one of {last.leap} plies worked out from a single later picture"
    if last.leap == LONG_LEAP - 1 and (swapped := _swappable(step, last)):
        return min(confidence, 0.8), f"it may have changed places with {rules.label(swapped)}"
    if not step.landed and not _is_borne_out(steps, index):
        return min(confidence, 0.8), f"the piece was not seen to arrive on {chess.square_name(step.move.to_square)}"
    if step.made_out_late:
        return min(confidence, 0.8), "worked out after the board had stopped fitting the record"
    if _is_retracing(steps, index):
        return min(confidence, 0.8), "the game seems to run backwards here: the players may be analysing"
    if step.move.promotion == chess.ROOK:
        return min(confidence, 0.9), "the rook may be an upturned one, standing for a queen"
    return confidence, None


def _end_of_leap(steps: Sequence[Step], index: int) -> Step:
    """The last of the steps that were worked out together with this one."""
    while index + 1 < len(steps) and not steps[index].witnessed and steps[index + 1].leap > steps[index].leap:
        index += 1
    return steps[index]


def _swappable(step: Step, last: Step) -> Step | None:
    """If this step is the first or last of three that end at `last`, the other one, should either order be legal."""
    first, *_ = three = last.since(last.depth - 3)
    if len(three) < 3 or step not in (first, last) or (other := first.parent) is None:
        return None
    for each in reversed(three):
        if each.move not in other.options.moves or each.move is None:
            return None
        other = other.play(each.move, each.moment)
    return (last if step is first else first) if (other.cells == last.cells).all() else None


def _is_retracing(steps: Sequence[Step], index: int) -> bool:
    """Whether the plies up to this one bring earlier placements back in reverse order, as a rewind does."""
    quiet = min(steps[index].board.halfmove_clock, index, 4 * RETRACED)
    placements = [step.cells.tobytes() for step in steps[index - quiet : index + 1]]
    backwards = placements[: -RETRACED - 1 : -1]
    return any(placements[at : at + RETRACED] == backwards for at in range(len(placements) - 2 * RETRACED + 1))


def _is_borne_out(steps: Sequence[Step], index: int) -> bool:
    """Whether a later move was seen to leave the square that this one went to, or to capture there."""
    move = steps[index].move
    assert move
    return any(later.landed and later.touched[move.to_square ^ 56] for later in steps[index + 1 : index + 41])
