"""Whether the board has been seen to bear the best hypothesis out. The record follows only what has."""

from collections.abc import Sequence

import numpy as np

from .beam import PICTURE_ORDER, Hypothesis
from .evidence import Evidence
from .history import READ_FROM_PICTURE, Looks, Moment, Step, shared_depth
from .reading import EMPTY, SIDES, Mask, square_names

MOST_SUSPECTS = 2
MOST_SUSPECTS_IN_PLAY = 10
"""Allowed once play is plainly going on: the set is then being misread, and the learner will catch up."""
PLAINLY_IN_PLAY = 3
"""Plies in a row, each seen to land."""
LONG_SHOT = 3
"""A leap of so many plies must fit more closely, or a gap may be the truth."""
PLAY_GOES_ON = 2
"""Plies that must follow an illegal move or a leap before it counts as part of the game."""
NEAR_HAND_SECONDS = 0.35
HOLD_SECONDS = 2.0
"""How long a position that no move led to must stand."""


class Witness:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence

    def suspects(self, hypothesis: Hypothesis) -> Mask:
        return hypothesis.on_board(self._evidence.suspects(hypothesis.seen))

    def observe(self, best: Hypothesis, now: Moment) -> None:
        """Mark the steps of a hypothesis that this reading shows."""
        evidence, tip = self._evidence, best.tip
        looked_at = best.on_board(best.seen) == tip.cells
        # A piece must be seen to arrive; that it has left may go unseen, under a resting hand.
        agreed = np.where(looked_at, best.on_board(~evidence.disagreeing(best.seen)), tip.cells == EMPTY)
        clear = best.on_board(~evidence.crowded)
        overwritten = np.zeros(64, bool)
        for step in tip.since(tip.depth - 8)[::-1]:
            if not step.landed and (own := step.touched & ~overwritten).any():
                # Near a hand, a piece that seems to stand on a square may be hovering over it.
                calm = clear[own & (step.cells != EMPTY)].all() or now.time - step.moment.time >= NEAR_HAND_SECONDS
                step.landed = bool(calm and agreed[own].all() and looked_at[own].any())
            overwritten |= step.touched
        suspects = self.suspects(best)
        tip.witnessed |= tip.landed and bool(suspects.sum() <= 1)
        if tip.leap > 1 and (tip.moment is now or tip.unexplained) and evidence.visible.all():
            tip.unexplained = square_names(suspects)

    def note_looks(self, best: Hypothesis) -> None:
        """Keep how the pieces look in a position whose kinds may yet be reconsidered."""
        tip, evidence = best.tip, self._evidence
        if (tip.kind == "start" or not tip.kinds_known) and evidence.is_news:
            # While a hand is about, a square that disagrees is a move under way.
            usable = best.on_board(~evidence.crowded & (evidence.visible.all() | ~evidence.disagreeing(best.seen)))
            tip.looks = looks = tip.looks or Looks(np.zeros((64, 13), np.float32), np.zeros(64, np.float32))
            looks.scores += best.on_board(evidence.latest) * usable[:, None]
            looks.counts += usable

    def confirms(
        self, best: Hypothesis, anchor: Hypothesis | None, now: Moment, *, interrupted: bool, final: bool
    ) -> bool:
        """`final` is for the last reading of all, when nothing more is worth waiting for."""
        tip, suspects = best.tip, int(self.suspects(best).sum())
        same_game = anchor is not None and anchor.game == best.game
        shared = shared_depth(tip, anchor.tip) if anchor and same_game else -1
        new = [tip.root] * (shared < 0) + tip.since(shared)
        moves = _trailing_moves(new)
        landings = {step.moment.tick for step in moves[-PLAINLY_IN_PLAY:] if step.landed}
        newly = (self.suspects(best) & best.on_board(self._evidence.stirred)).sum()
        if len(landings) == PLAINLY_IN_PLAY and suspects <= MOST_SUSPECTS_IN_PLAY and newly <= MOST_SUSPECTS + 1:
            return True
        unseen = ((best.on_board(best.seen) != tip.cells) & (tip.cells != EMPTY)).any() and len(
            moves
        ) < 2 * PLAY_GOES_ON
        far = tip.leap >= LONG_SHOT and not tip.witnessed and not final
        if suspects > (1 if far else MOST_SUSPECTS) or (unseen and not final):
            return False
        held = final or now.time - tip.moment.time >= HOLD_SECONDS
        leap = new[-len(moves) - 1] if len(moves) < len(new) else None
        if leap is None or leap.kind in ("start", "given"):
            if not moves:  # the start, a takeback, or a turn of the board
                return suspects <= (MOST_SUSPECTS if anchor is None or leap else 1) and self._is_in_sight(best, anchor)
            # Pieces that only vanish may be an exchange, or may be going into their box.
            before = SIDES[(moves[0].parent or tip).cells]
            arrived = ((SIDES[tip.cells] != before) & (tip.cells != EMPTY)).any() or not suspects
            return (tip.landed and arrived) or (final and suspects <= 1)
        if leap.kind == "signal":
            return held and tip.landed and not (self.suspects(best) & tip.kings).any()
        if leap.kind in READ_FROM_PICTURE and not moves:
            expected = leap.kind == "gap" and (interrupted or final)
            return held and suspects == 0 and (expected or (final and anchor is None))
        return tip.landed and sum(step.landed for step in moves) >= (1 if final or interrupted else PLAY_GOES_ON)

    def confirmed_before(self, ranked: Sequence[Hypothesis], anchor: Hypothesis) -> Hypothesis | None:
        """The best hypothesis less its last move, if only that one is still under the hand."""
        best = ranked[0]
        last = best.tip.parent
        if last is None or best.tip.kind != "move" or last.kind != "move" or not last.landed or not last.parent:
            return None
        if last.parent.key != anchor.tip.key or self.suspects(best).sum() > MOST_SUSPECTS:
            return None
        return next((each for each in ranked if each.family == best.family and each.tip is last), None)

    def orientation_of(self, tip: Step, anchor: Hypothesis) -> int:
        """How a position that a person has set lies in the picture: as before, unless it plainly lies otherwise."""
        misfits = [int(self._evidence.disagreeing(tip.cells[order]).sum()) for order in PICTURE_ORDER]
        best = int(np.argmin(misfits))
        plain = misfits[best] <= MOST_SUSPECTS and misfits[anchor.orientation] > 3 * MOST_SUSPECTS
        return best if plain else anchor.orientation

    def sees_cleared(self, best: Hypothesis, anchor: Hypothesis) -> bool:
        """Whether half of the pieces are gone, and no game explains it."""
        pieces, left = anchor.tip.cells != EMPTY, (self._evidence.latest.argmax(1) != EMPTY).sum()
        gone = left <= pieces.sum() / 2 and (self.suspects(anchor) & pieces).sum() >= 3
        return bool(gone and self.suspects(best).any())

    def _is_in_sight(self, best: Hypothesis, anchor: Hypothesis | None) -> bool:
        if anchor is None or anchor.game != best.game:
            return self._evidence.visible.sum() >= 48
        differing = best.tip.cells != anchor.tip.cells
        return not (best.on_board(self._evidence.disagreeing(best.seen)) & differing).any()


def _trailing_moves(steps: list[Step]) -> list[Step]:
    """The moves at the end, counting those that are illegal only because a check is still being ignored."""
    moves: list[Step] = []
    for step in reversed(steps):
        earlier = step.parent and step.parent.parent
        if step.kind != "move" and not (step.kind == "illegal" and earlier and earlier.board.was_into_check()):
            break
        moves.append(step)
    return moves[::-1]
