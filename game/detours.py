"""Going back, turning the board and signalling a result, each offered to the beam at its price."""

from collections.abc import Iterator
from itertools import islice, permutations

import chess
import numpy as np

from . import starts
from .beam import Beam, Hypothesis
from .history import Step
from .mirror import mirrored
from .orders import PRIOR_WEIGHT, Prior, log_prior
from .reading import EMPTY, ORIENTATIONS, SIDES, SQUARES

TAKEBACK_COST, FURTHER_TAKEBACK_COST = 9.0, 1.5
"""Two plies back cost a little more than two forward, so a repetition seen in one leap is kept, and doubted."""
CONTINUED_TAKEBACK_COST = 3.0
"""Once players are going back, they are likely to go further."""
USUAL_SURPRISE = 5.0
"""In nats, of two plies that were really played."""
DEEPEST_TAKEBACK = 3
REWIND_COST = 14.0
CORRECTION_COST, CASTLING_PAUSE_COST = 8.0, 4.0
"""For a piece that only paused on a square, and for a king or rook that turned out to be castling."""
PAUSE_SECONDS = 3.0
"""A piece that has stood longer is ever less likely to be only pausing."""
REFLECTION_COST = 4.0
SIGNAL_COST, OTHER_SIGNAL_COST = 8.0, 3.0
TURN_COST = 10.0
CENTRE = (chess.D4, chess.E4, chess.D5, chess.E5)


def takebacks(beam: Beam, source: Hypothesis, prior: Prior | None) -> Iterator[Hypothesis]:
    """The last few plies taken back; or the last one finished on another square."""
    tip = source.tip
    if not beam.room(source) or not source.on_board(beam.evidence.visible)[tip.touched].any():
        return
    first_cost = CONTINUED_TAKEBACK_COST if _is_going_back(source) else TAKEBACK_COST
    for count, earlier in enumerate(islice(tip.back(), 1, DEEPEST_TAKEBACK + 1)):
        undone = _undone(beam, source, earlier, first_cost + FURTHER_TAKEBACK_COST * count)
        repetition = beam.current(undone)
        if count == 1 and prior and repetition is beam.best and repetition.tip.depth == tip.depth + 2:
            # The pictures cannot tell the two apart, but players seldom choose a pair of senseless retreats.
            surprise = -log_prior(repetition.tip.since(tip.depth), prior, {})
            undone.score += min(max(PRIOR_WEIGHT * (surprise - USUAL_SURPRISE), 0), 2 * FURTHER_TAKEBACK_COST + 1)
        yield undone
    if tip.parent is None or tip.move is None:
        return
    stood = beam.moment.time - tip.moment.time
    correction = CORRECTION_COST + min(max(stood - PAUSE_SECONDS, 0), 3)
    options, table = tip.parent.options, beam.table(source)
    same_piece = (options.before // 13 == tip.move.from_square ^ 56) & (options.before != options.after)
    gains = np.where(same_piece.any(1), (table[options.after] - table[options.before]).sum(1), -np.inf)
    for index in np.argsort(-gains)[:2]:
        if gains[index] > 0 and (move := options.moves[index]) != tip.move:
            cost = CASTLING_PAUSE_COST if tip.parent.board.is_castling(move) else correction
            corrected = beam.branch(source, tip.parent.play(move, beam.moment), cost + float(options.costs[index]))
            corrected.undone, corrected.summit = beam.moment.tick, tip
            yield corrected


def rewinds(beam: Beam, source: Hypothesis) -> Iterator[Hypothesis]:
    """The earlier positions of the game that best fit the picture."""
    earlier = list(islice(source.tip.back(), DEEPEST_TAKEBACK + 1, None))
    if earlier:
        fits = beam.table(source)[SQUARES * 13 + np.array([step.cells for step in earlier])].sum(1)
        for index in np.argsort(-fits, kind="stable")[:2]:
            yield _undone(beam, source, earlier[index], REWIND_COST)


def _is_going_back(hypothesis: Hypothesis) -> bool:
    return hypothesis.undone > hypothesis.tip.moment.tick


def _undone(beam: Beam, source: Hypothesis, earlier: Step, cost: float) -> Hypothesis:
    hypothesis = beam.branch(source, earlier, cost)
    hypothesis.undone, hypothesis.summit = beam.moment.tick, source.summit if _is_going_back(source) else source.tip
    return hypothesis


def signals(beam: Beam, source: Hypothesis) -> Iterator[Hypothesis]:
    """Both kings on centre squares. They touch there, so this is never a position of the game.

    One such pose may give way to another: a king that stood in the centre already may be the second to move.
    """
    tip = source.tip
    last = tip.parent if tip.kind == "signal" else tip
    shown = source.on_board(beam.evidence.latest).argmax(1)
    sides = np.where(tip.kings & (last is tip), SIDES[tip.cells], SIDES[shown])
    for white, black in permutations(CENTRE, 2):
        if (sides[white ^ 56], sides[black ^ 56]) == (1, 2):
            board = tip.board.copy()
            for king in chess.SquareSet(board.kings):
                board.remove_piece_at(king)
            for square in CENTRE:  # players clear the centre to make room
                if shown[square ^ 56] == EMPTY:
                    board.remove_piece_at(square)
            board.set_piece_at(white, chess.Piece(chess.KING, chess.WHITE))
            board.set_piece_at(black, chess.Piece(chess.KING, chess.BLACK))
            vacated = tip.kings & ~np.isin(SQUARES ^ 56, CENTRE)
            if (shown[vacated] == EMPTY).all() and board != tip.board:
                cost = SIGNAL_COST if last is tip else OTHER_SIGNAL_COST
                yield beam.branch(source, Step(last, "signal", board, beam.moment), cost)


def reflections(beam: Beam, source: Hypothesis, far_left_light: float) -> Iterator[Hypothesis]:
    """The whole game mirrored, had the kings been taken for queens all along."""
    if tip := mirrored(source.tip):
        other = starts.mirror_image(source.orientation)
        dearer = starts.orientation_cost(other, far_left_light) - starts.orientation_cost(
            source.orientation, far_left_light
        )
        yield beam.recast(source, tip, max(dearer, 0) + REFLECTION_COST, other)


def turns(beam: Beam, source: Hypothesis, far_left_light: float, *, new_camera: bool) -> Iterator[Hypothesis]:
    """The same position, lying another way in the picture. Only another camera can mirror it."""
    for orientation in range(len(ORIENTATIONS)):
        flipped = starts.is_mirrored(orientation) != starts.is_mirrored(source.orientation)
        if orientation != source.orientation and (new_camera or not flipped):
            cost = starts.orientation_cost(orientation, far_left_light) / 2 if new_camera else TURN_COST
            yield beam.branch(source, source.tip, cost, orientation)
