"""Decides how much of the best path the record may show: as much as the board has been seen to reach.

The search always has a best hypothesis, even while a hand is carrying a piece or the set is being put away. So a move
is shown only once its piece has been seen to land. An illegal move, or a position read from the picture, is shown once
play has gone on from it.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..beam.evidence import Evidence
from ..beam.history import Moment, Node, SquareObservations, graft, shared_depth
from ..beam.hypothesis import Hypothesis, rivals_up_to
from ..beam.legal_moves import MAX_UNSEEN_PLIES
from ..beam.unexplained import BoardConditions, is_cleared
from ..reading import EMPTY, SIDES, Mask

MAX_MISMATCHES = 2
"""Squares that may disagree with a hypothesis that is shown."""
MAX_START_MISMATCHES = 5
"""The same for the starting position, whose far corner a low camera may hardly see."""
CLEAR_PLAY_PLIES = 3
"""After this many plies, each seen to land at a different reading, play is going on however many squares disagree."""
FOLLOW_UP_PLIES = 2
MIN_VISIBLE_FOR_NEW_GAME = 48
HOVER_SECONDS = 0.35
"""Near a hand, a piece must stay on a square for this long to have landed. It may be hovering over it."""
HOLD_SECONDS = 2.0
"""How long a position that no legal move led to must stand."""
CLEARED_SECONDS = 4.0


def mark_seen(hypothesis: Hypothesis, evidence: Evidence, now: Moment, *, final: bool) -> Hypothesis:
    """The hypothesis, with what this reading shows of its last nodes: that they landed, and how well the tip fits."""
    tip = hypothesis.tip
    if not hypothesis.follows_tip or (tip.landed and tip.mismatches == 0 and tip.kind != "signal"):
        return hypothesis
    seen_since_change = hypothesis.to_board_order(hypothesis.last_seen) == tip.cells
    # A piece must be seen to arrive. That it has left may go unseen, under a resting hand.
    agrees = np.where(
        seen_since_change, hypothesis.to_board_order(~evidence.disagreeing(hypothesis.last_seen)), tip.cells == EMPTY
    )
    clear = hypothesis.to_board_order(~evidence.near_hidden)

    nodes = tip.path_after(max(tip.depth - MAX_UNSEEN_PLIES, -1))
    marked = list(nodes)
    touched_later = np.zeros(64, bool)
    for index, node in reversed(list(enumerate(nodes))):
        squares = node.touched & ~touched_later
        if not node.landed and (node.parent is None or squares.any()):
            has_stood = final or now.time - node.moment.time >= HOVER_SECONDS
            is_at_rest = has_stood or clear[squares & (node.cells != EMPTY)].all()
            is_seen = node.parent is None or seen_since_change[squares].any()
            if is_at_rest and is_seen and agrees[squares].all():
                marked[index] = replace(node, landed=True)
        touched_later |= node.touched

    mismatches = hypothesis.to_board_order(evidence.mismatches(hypothesis.last_seen))
    if marked[-1].landed and mismatches.sum() < tip.mismatches:
        vanished = mismatches & hypothesis.to_board_order(
            evidence.changed_since_move & (evidence.latest[:, EMPTY] == 0)
        )
        may_hide_move = _could_have_moved(tip.parent or tip, vanished, hypothesis.to_board_order(~evidence.visible))
        marked[-1] = replace(marked[-1], mismatches=int(mismatches.sum()), may_hide_move=may_hide_move)
    first_changed = next((index for index, node in enumerate(marked) if node is not nodes[index]), None)
    if first_changed is not None:
        hypothesis = replace(hypothesis, tip=graft(marked[first_changed], marked[first_changed + 1 :]))

    is_new_signal = tip.kind == "signal" and not any(tip.key == last.key for last in hypothesis.signals[-1:])
    has_stood = final or now.time - tip.moment.time >= HOLD_SECONDS
    if is_new_signal and has_stood and marked[-1].landed and mismatches.sum() <= MAX_MISMATCHES:
        return replace(hypothesis, signals=(*hypothesis.signals, tip))
    return hypothesis


def _could_have_moved(node: Node, sources: Mask, targets: Mask) -> bool:
    """Whether a piece on one of the source squares attacks one of the target squares."""
    attacked = (square for index in np.flatnonzero(sources).tolist() for square in node.board.attacks(index ^ 56))
    return any(targets[square ^ 56] for square in attacked)


def collect_observations(best: Hypothesis, evidence: Evidence) -> Hypothesis:
    """Add this reading's scores to those of the tip, if its pieces may have to be reconsidered later."""
    tip = best.tip
    may_be_reconsidered = tip.kind == "start" or not tip.piece_types_known
    if best.phase != "playing" or not may_be_reconsidered or not evidence.is_informative:
        return best

    usable = ~evidence.near_hidden
    if not evidence.visible.all():
        # While a hand is over the board, a square that disagrees is part of a move in progress.
        usable &= ~evidence.disagreeing(best.last_seen)
    usable = best.to_board_order(usable)

    observations = tip.observations or SquareObservations()
    observations.scores += best.to_board_order(evidence.latest) * usable[:, None]
    observations.counts += usable
    return best if tip.observations else replace(best, tip=replace(tip, observations=observations))


def shown_part(
    best: Hypothesis,
    shown: Hypothesis | None,
    evidence: Evidence,
    conditions: BoardConditions,
    now: Moment,
    final: bool,
) -> Hypothesis | None:
    """The part of the best hypothesis that may take the place of the one `shown` so far, if any may."""
    is_same_game = shown is not None and shown.game == best.game
    if best.phase == "unexplained":
        return None
    if best.phase == "over":
        has_lasted = is_cleared(best.cells, best.tip) and now.time - conditions.mismatch_since >= CLEARED_SECONDS
        return best if shown is not None and (has_lasted or final or not is_same_game or shown.end) else None
    if best.tip.kind == "signal":
        return best if best.signals and best.signals[-1].key == best.tip.key else None

    tip = best.tip
    old_tip = shown.tip if shown is not None and is_same_game else None
    new_nodes = tip.path_after(-1 if old_tip is None else shared_depth(tip, old_tip))
    mismatches = int(evidence.mismatches(best.last_seen).sum())
    if shown is not None and not new_nodes:
        if (shown.family, shown.tip.depth) == (best.family, tip.depth):
            return best
        changing = best.cells != best.to_picture_order(shown.tip.cells)
        is_clear = not (changing & (evidence.near_hidden | evidence.disagreeing(best.cells))).any()
        return best if mismatches <= MAX_MISMATCHES and (is_clear or final) else None

    landing_ticks = {node.moment.tick for node in new_nodes[-CLEAR_PLAY_PLIES:] if node.landed and node.kind == "move"}
    if len(landing_ticks) < CLEAR_PLAY_PLIES and mismatches > _allowed_mismatches(new_nodes, final):
        return None

    replaces_gap = old_tip is not None and any(node.move is None for node in old_tip.path_after(new_nodes[0].depth - 1))
    is_expected = final or conditions.interrupted or replaces_gap
    has_stood = final or (mismatches <= 1 and now.time - tip.moment.time >= HOLD_SECONDS)

    def follow_ups_needed(node: Node) -> int:
        if node.kind in ("start", "odds", "given"):
            return int(evidence.visible.sum() < MIN_VISIBLE_FOR_NEW_GAME)
        if node.kind == "joined" and shown is not None and not is_same_game:
            return 1 if final else 2 * FOLLOW_UP_PLIES  # A camera may only have cut to another board for a moment.
        if (node.kind == "gap" and is_expected) or (node.kind == "joined" and final):
            return 0 if node is tip and has_stood else 1
        return 1 if is_expected else FOLLOW_UP_PLIES

    last: Node | None = None
    follow_ups = 0
    for node in reversed(new_nodes):
        if node.kind == "move" or _keeps_ignoring_check(node):
            if not node.landed:
                continue
            follow_ups += 1
        elif follow_ups < follow_ups_needed(node):
            last = None
            follow_ups = 0
            continue
        last = last or node

    if last is tip:
        return best
    if last is None or (old_tip is not None and not last.extends(old_tip)):
        return None
    rivals = best.rivals if best.end else rivals_up_to(best.rivals, last.depth)
    return replace(best, tip=last, cells=best.to_picture_order(last.cells), rivals=rivals)


def _allowed_mismatches(new_nodes: Sequence[Node], final: bool) -> int:
    """How many squares may disagree: fewer, the more easily the new plies could be something else."""
    tip = new_nodes[-1]
    before = new_nodes[0].parent
    if tip.kind == "start" and not tip.board.chess960:
        return MAX_START_MISMATCHES
    # If pieces have only vanished, that may be an exchange, or they may be going into their box.
    if before is not None and not ((SIDES[tip.cells] != SIDES[before.cells]) & (tip.cells != EMPTY)).any():
        return int(final)
    return 1 if tip.plies_since_seen > 2 and not tip.position_seen and not final else MAX_MISMATCHES


def _keeps_ignoring_check(node: Node) -> bool:
    if node.kind != "illegal" or node.parent is None or node.parent.parent is None:
        return False
    return node.parent.parent.board.was_into_check()
