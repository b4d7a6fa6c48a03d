"""The phases in which any square may change, and the ways out of them: a new game, a gap, or the position as it was."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import chess
import numpy as np

from ..placement import placement_log_odds
from ..reading import EMPTY, ORIENTATIONS, SIDES, SQUARES, STARTING_CELLS, Cells, Floats
from . import costs
from .beam import Beam
from .game_end import end_cost, ended
from .history import Node, SquareObservations, make_node
from .hypothesis import PICTURE_ORDER, Hypothesis, rivals_up_to
from .legal_moves import MAX_UNSEEN_PLIES
from .orientation import is_mirrored, orientation_cost
from .start_position import (
    clearly_shows_array,
    count_impossible_changes,
    count_pieces_back_home,
    count_shared_development,
    is_being_set_up,
    likeliest_array,
    read_position,
)

MIN_JUMP_SQUARES = 10
"""A position that is read from the picture costs at least this many squares. Fewer are moves, or misreadings."""
LONG_OUTAGE_SECONDS = 30.0
"""In less time than this, people seldom play more moves than the search can work out."""
UNMOVED_BONUS = 1.5
"""Nats for a piece being of the type that stood on its square before a gap, when the view has changed."""
UNCHANGED_BONUS = 3.0
"""Nats for a square that looks the same as before a gap holding what it did."""
STILL_MISREAD_BONUS = 10.0
"""The same, if it was misread then."""
JUMP_ORIENTATIONS = 3
"""How many of the likeliest orientations such a position is tried in."""
JUMP_MARGIN = 13.0
"""Nats by which such an orientation may be less likely than the likeliest."""


@dataclass(frozen=True)
class BoardConditions:
    """What the tracker knows about the board, beside the squares, that makes some transitions likelier."""

    far_left_light: float
    """As in `Reading`."""
    new_viewpoint: bool
    """The board has had to be found again since the record last fitted it."""
    seconds_unseen: float
    """How long the board has been out of sight since the record last fitted it."""
    mismatch_since: float
    """When the record stopped fitting the board."""
    correcting: bool
    """The board has yet to show what a person entered, so the pieces may go back and forth."""

    @property
    def interrupted(self) -> bool:
        return self.new_viewpoint or self.seconds_unseen > 0


def propose_unexplained(beam: Beam, source: Hypothesis, conditions: BoardConditions) -> Iterator[Hypothesis]:
    """Propose that the board shows whatever the picture does, for no reason, or because the game is over."""
    table = beam.evidence.scores[SQUARES, source.last_seen]
    # A piece's type may not change by itself, or every misread type would count against the true game.
    changes = np.where(SIDES[source.cells, None] == SIDES, -np.inf, table)
    classes = changes.argmax(1)
    gains = changes.max(1) - table[SQUARES, source.cells]

    one_by_one = gains - costs.SQUARE - costs.NEW_PIECE * (classes != EMPTY)
    changed = one_by_one > 0
    gain = one_by_one[changed].sum()
    in_bulk = gains > costs.JUMP_SQUARE
    bulk_gain = gains[in_bulk].sum() - costs.JUMP_SQUARE * max(in_bulk.sum(), MIN_JUMP_SQUARES)
    if bulk_gain > gain:
        changed = in_bulk
        gain = bulk_gain
    cells = np.where(changed, classes, source.cells).astype(np.int8)
    free = replace(source, score=source.score + float(gain), cells=cells)

    if source.phase == "playing":
        free = replace(free, score=free.score - costs.UNEXPLAINED, phase="unexplained")
    elif source.phase == "analysing":
        free = replace(free, score=free.score - costs.UNEXPLAINED_AFTER_GAME, phase="over")
    yield free

    if free.phase == "unexplained" and is_cleared(cells, source.tip):
        over = ended(beam, free, None, conditions.mismatch_since)
        cost = end_cost(free) + costs.UNEXPLAINED_AFTER_GAME - costs.UNEXPLAINED
        yield replace(over, score=free.score - cost, phase="over")


def is_cleared(cells: Cells, before: Node) -> bool:
    """Whether at least half of a position's pieces are gone, and at least three."""
    count = np.count_nonzero(before.cells)
    return bool(count - np.count_nonzero(cells) >= max(count / 2, 3))


def put_back(beam: Beam, source: Hypothesis) -> Iterator[Hypothesis]:
    """Propose that a board on which any square could change is in its last known position again."""
    refund = _refund(source)
    if source.phase == "unexplained":
        yield beam.branch(source, source.tip, costs.PUT_BACK - refund, phase="playing")
    elif source.game == beam.game and source.line.depth > 0:
        yield beam.branch(source, source.tip, costs.PUT_BACK + costs.ANALYSIS - refund, phase="analysing")
        if source.tip.line_id == source.line.line_id and source.tip.ending is None and not source.signals:
            yield beam.branch(
                source, source.tip, costs.PUT_BACK - costs.GAME_END / 2 - refund, phase="playing", end=None
            )


def propose_new_games(beam: Beam, source: Hypothesis, conditions: BoardConditions) -> Iterator[Hypothesis]:
    """Propose a starting position in each orientation in which the board looks much like one."""
    sides = SIDES[beam.evidence.accumulated.argmax(1)][ORIENTATIONS]
    pieces_away_from_home = ((sides > 0) & (sides != SIDES[STARTING_CELLS])).sum(1)
    for orientation in np.flatnonzero(pieces_away_from_home <= MAX_UNSEEN_PLIES + 2).tolist():
        scores = beam.evidence.accumulated[ORIENTATIONS[orientation]]
        starts = [(chess.Board(), 0.0)]
        array, _ = likeliest_array(scores)
        if array.chess960 and not is_mirrored(orientation) and clearly_shows_array(scores, array):
            starts.append((array, costs.CHESS960))
        for board, variant_cost in starts:
            cost = costs.NEW_GAME + variant_cost + orientation_cost(orientation, conditions.far_left_light)
            root = make_node(None, "start", board, beam.moment)
            cost += _retyping_gain(beam, source, root, orientation)
            if not source.follows_tip:
                cost -= (1 - costs.MISREAD_TYPES_SHARE) * _retyping_loss(beam, source, root, orientation)
            if (source.phase, source.tip.line_id, source.orientation) != ("playing", root.line_id, orientation):
                yield _begin_game(beam, source, root, cost, orientation, conditions)


def propose_jumps(beam: Beam, source: Hypothesis, conditions: BoardConditions) -> Iterator[Hypothesis]:
    """Propose whatever position the picture shows: after a gap, as another game in progress, and as analysis."""
    tip = source.tip
    shown = beam.evidence.latest.argmax(1)[ORIENTATIONS]  # One placement for each orientation.
    if any(is_being_set_up(cells) for cells in shown):
        return
    has_game = source.game == beam.game and beam.written is not None
    is_long_outage = conditions.new_viewpoint or conditions.seconds_unseen >= LONG_OUTAGE_SECONDS
    is_expected = is_long_outage or source.phase == "over" or not has_game
    surprise = 0.0 if is_expected else costs.IN_PLAIN_SIGHT

    from_tip = (SIDES[shown] != SIDES[tip.cells]).sum(1)
    from_start = (SIDES[shown] != SIDES[STARTING_CELLS]).sum(1)
    # Where any square may change, those that changed at earlier readings are paid for.
    unpaid = 64 if source.follows_tip else int((SIDES[beam.evidence.latest.argmax(1)] != SIDES[source.cells]).sum())
    paid = int((SIDES[source.to_board_order(source.cells)] != SIDES[tip.cells]).sum())
    looks = [
        orientation_cost(orientation, conditions.far_left_light) - placement_log_odds(cells) / 2
        for orientation, cells in enumerate(shown)
    ]

    def squares_cost(*counts: int) -> float:
        return costs.JUMP_SQUARE * max(min(*counts, unpaid), MIN_JUMP_SQUARES - 2 * paid)

    for orientation, extra in _likeliest_orientations(np.array(looks)):
        cost = (costs.JOIN if source.cells.any() else costs.JOIN_AT_FIRST_SIGHT) + surprise + extra
        cost += squares_cost(from_start.min(), from_tip.min() if has_game else 64)
        if has_game:
            cost += costs.SHARED_DEVELOPMENT * count_shared_development(tip.cells, shown[orientation])
        for node in _nodes_from_picture(beam, source, None, orientation, conditions):
            retyping = _retyping_gain(beam, source, node, orientation)
            yield _begin_game(beam, source, node, cost + retyping, orientation, conditions)
    if not has_game or tip.kind == "signal":
        return

    is_turned = (np.arange(len(shown)) != source.orientation) & (not conditions.new_viewpoint)
    impossible = np.array([count_impossible_changes(tip.cells, cells) for cells in shown])
    implausibility = looks + from_tip / 2 + costs.ROTATION * is_turned + costs.IMPOSSIBLE_CHANGE * impossible
    over = ended(beam, source, None, conditions.mismatch_since)
    before = _last_position_seen(beam, tip)
    rivals = rivals_up_to(source.rivals, before.depth)
    for orientation, extra in _likeliest_orientations(implausibility):
        for node in _nodes_from_picture(beam, source, before, orientation, conditions):
            cost = extra + squares_cost(from_tip.min()) + _retyping_gain(beam, source, node, orientation)
            cost -= _refund(source)
            if source.end is None:
                changes = costs.IMPOSSIBLE_CHANGE * count_impossible_changes(before.cells, node.cells)
                changes += costs.PIECE_BACK_HOME * count_pieces_back_home(before.cells, node.cells)
                gap_cost = cost + costs.GAP + surprise + changes
                yield beam.branch(
                    source, node, gap_cost, late=True, phase="playing", orientation=orientation, rivals=rivals
                )
            analysis_cost = cost + costs.REARRANGEMENT + end_cost(source)
            if source.end is None:
                analysis_cost += costs.ANALYSIS + surprise
            yield beam.branch(over, node, analysis_cost, late=True, phase="analysing", orientation=orientation)


def _last_position_seen(beam: Beam, tip: Node) -> Node:
    """Where a gap begins. Moves after this, which the board never confirmed as a whole, were only guesses."""
    for node in islice(tip.ancestry(), MAX_UNSEEN_PLIES):
        if node.position_seen or node.move is None or node.parent is None or not beam.keeps_locked(node.parent):
            return node
    return tip


def _retyping_gain(beam: Beam, source: Hypothesis, node: Node, orientation: int) -> float:
    """What a position gains by giving unmoved pieces their misread types, which is no evidence for it."""
    evidence = beam.evidence
    cells = node.cells[PICTURE_ORDER[orientation]]
    is_unmoved = (SIDES[cells] == SIDES[source.cells]) & evidence.visible & ~evidence.changed_since_move
    gains = evidence.accumulated[SQUARES, cells] - evidence.accumulated[SQUARES, source.cells]
    return max(float(gains[is_unmoved].sum()), 0.0)


def _retyping_loss(beam: Beam, source: Hypothesis, node: Node, orientation: int) -> float:
    """What a position loses by its pieces' types against a source that took whatever types were read."""
    scores = beam.evidence.accumulated
    cells = node.cells[PICTURE_ORDER[orientation]]
    losses = scores[SQUARES, source.cells] - scores[SQUARES, cells]
    return max(float(losses[(SIDES[cells] == SIDES[source.cells]) & beam.evidence.visible].sum()), 0.0)


def _refund(source: Hypothesis) -> float:
    """What the source paid for a board that nothing explained."""
    return {"unexplained": costs.UNEXPLAINED, "over": costs.UNEXPLAINED_AFTER_GAME}.get(source.phase, 0.0)


def _likeliest_orientations(orientation_costs: np.ndarray) -> list[tuple[int, float]]:
    """The orientations that are worth trying, each with the nats by which it is less likely than the likeliest."""
    extras = orientation_costs - orientation_costs.min()
    likeliest = np.argsort(extras, kind="stable")[:JUMP_ORIENTATIONS].tolist()
    return [(orientation, float(extras[orientation])) for orientation in likeliest if extras[orientation] < JUMP_MARGIN]


def _begin_game(
    beam: Beam, source: Hypothesis, root: Node, cost: float, orientation: int, conditions: BoardConditions
) -> Hypothesis:
    """The hypothesis that the next game begins at this root. It takes the place of any that is not yet recorded."""
    previous = source.previous
    if source.game == beam.game:
        target = source.to_board_order(root.cells[PICTURE_ORDER[orientation]])
        previous = replace(ended(beam, source, target, conditions.mismatch_since), previous=None)
        cost += end_cost(source)
    return beam.branch(
        source,
        root,
        cost - _refund(source),
        late=True,
        game=beam.game + 1,
        phase="playing",
        orientation=orientation,
        end=None,
        rivals=(),
        signals=(),
        previous=previous,
    )


def _expected(
    beam: Beam, source: Hypothesis, parent: Node | None, orientation: int, conditions: BoardConditions
) -> Floats:
    """64 x 13, in board order: the nats in favour of each square still holding what it did."""
    evidence = beam.evidence
    order = ORIENTATIONS[orientation]
    if not conditions.new_viewpoint:
        before = source.to_picture_order(source.tip.cells)[order]
        bonus = (np.where(evidence.misread, STILL_MISREAD_BONUS, UNCHANGED_BONUS) * ~evidence.changed_since_move)[order]
    else:
        before = source.tip.cells
        bonus = UNMOVED_BONUS * (SIDES[evidence.latest.argmax(1)[order]] == SIDES[before]) * (parent is not None)
    return np.eye(13, dtype=np.float32)[before] * bonus[:, None]


def _nodes_from_picture(
    beam: Beam, source: Hypothesis, parent: Node | None, orientation: int, conditions: BoardConditions
) -> Iterator[Node]:
    """Yield the position that the picture shows, after the parent or as a root, once for each side to move."""
    board_order = ORIENTATIONS[orientation]
    observations = SquareObservations(beam.evidence.latest[board_order].astype(np.float32), np.ones(64, np.float32))
    observations.expected = _expected(beam, source, parent, orientation, conditions)
    scores = beam.evidence.accumulated[board_order] + observations.expected
    white_to_move = read_position(scores, None if parent is None else parent.board)
    black_to_move = white_to_move.copy()
    black_to_move.turn = chess.BLACK
    boards = [board for board in (white_to_move, black_to_move) if not board.was_into_check()]
    if not white_to_move.kings & ~chess.BB_CENTER:  # That is the result signal.
        return

    for board in boards or [white_to_move]:
        node = make_node(parent, "joined" if parent is None else "gap", board, beam.moment)
        yield replace(node, observations=observations)
