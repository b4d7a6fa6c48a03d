"""Proposes that the players have gone back. A takeback and analysis look the same, so both are proposed."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from ..reading import SQUARES
from ..rules import MAX_TAKEBACK_PLIES, SETTLING_SECONDS
from . import costs
from .beam import Beam
from .game_end import end_cost, ended
from .history import Moment, Node, Takeback, graft, make_node, replay, shared_depth
from .hypothesis import Hypothesis, rivals_up_to
from .legal_moves import SHORT_ANALYSIS_PLIES
from .unexplained import BoardConditions

PAUSE_SECONDS = 3.0
"""The longer a piece has stood beyond this, the less likely it is to be only pausing."""
PASSING_SECONDS = 0.75
"""Not even in blitz do both players move again this soon after a piece has arrived."""
USUAL_HANDSHAKE_SECONDS = 20.0
"""How long a game's last position usually stands before the players analyse."""
MAX_REWIND_PLIES = 200
MAX_SHARED_OPENING = 8
"""Two games on one board may well begin with this many of the same plies."""


def with_takeback_from(hypothesis: Hypothesis, shown: Hypothesis, now: Moment) -> Hypothesis:
    """The hypothesis, marked as a takeback if it lacks a move that was shown and has stood.

    In poor light it may be cheaper to suppose that the move was never made, but it must not vanish without a word.
    """
    tip = hypothesis.tip
    is_same_game = (hypothesis.game, hypothesis.phase, shown.phase) == (shown.game, "playing", "playing")
    if not is_same_game or tip.takeback is not None or tip.depth >= shown.tip.depth or not shown.tip.extends(tip):
        return hypothesis
    undone = shown.tip.at_depth(tip.depth + 1)
    if undone.kind != "move" or undone.mismatches > 0 or now.time - undone.moment.time < SETTLING_SECONDS:
        return hypothesis
    return replace(hypothesis, tip=replace(tip, takeback=Takeback(shown.tip, now)))


def propose_going_back(
    beam: Beam, source: Hypothesis, conditions: BoardConditions, *, far: bool
) -> Iterator[Hypothesis]:
    """Propose the earlier positions that fit better than the tip. Without `far`, only the last few are tried."""
    limit = MAX_REWIND_PLIES if far else MAX_TAKEBACK_PLIES
    earlier = list(islice(source.tip.ancestry(), 1, limit + 1))
    if far and source.end is not None:
        earlier += source.end.path_beyond(source.tip)[-limit:]
    if not earlier:
        return

    table = beam.score_table(source)
    placements = np.array([node.cells for node in earlier])
    gains = table[SQUARES, placements].sum(1) - table[SQUARES, source.tip.cells].sum()
    for index in np.argsort(-gains, kind="stable")[:2]:
        if gains[index] > 1:
            yield from _go_back_to(beam, source, earlier[index], conditions)


def _go_back_to(beam: Beam, source: Hypothesis, node: Node, conditions: BoardConditions) -> Iterator[Hypothesis]:
    tip = source.tip
    further_plies = max(abs(tip.depth - node.depth) - 1, 0)
    rewind_cost = costs.REWIND_PER_PLY * further_plies
    is_new_game = node.kind == "start"  # Another transition proposes that.
    if source.end is not None:
        if not is_new_game:
            yield beam.branch(source, node, costs.REWIND + rewind_cost)
        return

    takeback = Takeback(tip, beam.moment) if tip.takeback is None else tip.takeback
    old_tip, began = takeback
    marked = replace(node, takeback=None if conditions.correcting else takeback)
    is_real = marked.undoes_settled_move
    if old_tip.depth - node.depth <= MAX_TAKEBACK_PLIES:
        cost = costs.TAKEBACK if tip.takeback is None else costs.CONTINUED_TAKEBACK
        cost += costs.FURTHER_TAKEBACK * further_plies
        if is_real and (not beam.takebacks or old_tip.ending is not None):
            cost += costs.FORBIDDEN_TAKEBACK
        yield beam.branch(source, marked, cost, rivals=rivals_up_to(source.rivals, node.depth))

    if is_real and not is_new_game:
        at_end = replace(source, tip=old_tip)
        cost = end_cost(at_end) + costs.ANALYSIS + rewind_cost
        if tip.takeback is not None:  # The steps so far were paid for as a takeback.
            cost += costs.REWIND - costs.TAKEBACK
        if began.timed and old_tip.moment.timed and old_tip.ending is None:
            seconds_stood = max(began.time - old_tip.moment.time, 1)
            cost += costs.HASTY_ANALYSIS * max(math.log(USUAL_HANDSHAKE_SECONDS / seconds_stood), -0.5)
        over = ended(beam, at_end, node.cells, began.time)
        yield beam.branch(source, node, cost, phase="analysing", end=over.end, rivals=over.rivals)


def propose_analysis_as_play(beam: Beam, source: Hypothesis) -> Iterator[Hypothesis]:
    """Propose that a long line of analysis is the game going on, or the next game if it left this one in the opening.

    Those paths were proposed when the line began, but may have been pruned since.
    """
    end = source.end
    if end is None or source.game != beam.game or not beam.takebacks:
        return
    shared = shared_depth(source.tip, end)
    line = source.tip.path_after(shared)
    gain = costs.LONG_ANALYSIS * (len(line) - SHORT_ANALYSIS_PLIES) - costs.ANALYSIS_WAS_PLAY
    first_seen = next((node for node in line if node.position_seen), None)
    if gain <= 0 or shared < 0 or first_seen is None or any(node.kind != "move" for node in line):
        return

    playing = replace(source, score=source.score + gain, phase="playing", end=None, rivals=(), signals=())
    if end.depth - shared <= MAX_TAKEBACK_PLIES:
        fork = replace(end.at_depth(shared), takeback=Takeback(end, line[0].moment))
        if end.ending is None and beam.keeps_locked(fork):
            yield replace(playing, tip=graft(fork, line))
    elif shared <= MAX_SHARED_OPENING:
        root = make_node(None, "joined", first_seen.board, first_seen.moment).seen_like(first_seen)
        tip = replay(root, source.tip.path_after(first_seen.depth))
        if tip is not None:
            yield replace(playing, game=beam.game + 1, tip=tip, previous=replace(source, tip=end, previous=None))


def _redirect_cost(first_seen: Moment, now: Moment) -> float:
    seconds = now.time - first_seen.time
    if first_seen.timed and now.timed and seconds <= PASSING_SECONDS:
        return costs.REDIRECT_IN_PASSING
    return costs.REDIRECT + min(max(seconds - PAUSE_SECONDS, 0), 3)


def propose_redirects(beam: Beam, source: Hypothesis) -> Iterator[Hypothesis]:
    """Propose, in place of the last move, the two other moves of the same piece that best fit the picture."""
    tip = source.tip
    if tip.parent is None or tip.move is None or tip.moment is beam.moment:
        return
    moves = tip.parent.move_table
    table = beam.score_table(source).ravel()
    vacates_same_square = ((moves.before // 13 == tip.move.from_square ^ 56) & (moves.before != moves.after)).any(1)
    gains = np.where(vacates_same_square, (table[moves.after] - table[moves.before]).sum(1), -np.inf)
    current_gain = (table[SQUARES * 13 + tip.cells] - table[SQUARES * 13 + tip.parent.cells]).sum()

    for index in np.argsort(-gains)[:2]:
        move = moves.moves[index]
        if gains[index] <= max(current_gain + 1, 0):
            continue
        parent = tip.parent
        if parent.board.is_castling(move):
            cost = costs.SLOW_CASTLING
        else:
            cost = _redirect_cost(tip.moment, beam.moment)
            if move.to_square != tip.move.to_square and parent.takeback is None:
                parent = replace(parent, takeback=Takeback(tip, beam.moment))
        rivals = source.rivals if source.end is not None else rivals_up_to(source.rivals, parent.depth)
        yield beam.branch(source, parent.play(move, beam.moment), cost + float(moves.costs[index]), rivals=rivals)
