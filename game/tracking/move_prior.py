"""Weighs lines that the pictures can hardly tell apart by which moves people choose."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import islice

import chess
import numpy as np

from ..beam.history import NEVER_SEEN, Node, SquareObservations, make_node, replay, shared_depth
from ..beam.hypothesis import Hypothesis, Rival, rivals_up_to

MovePrior = Callable[[chess.Board], Mapping[chess.Move, float]]
"""Gives the probability that a player chooses each legal move."""

PRIOR_WEIGHT = 0.7
"""The weight of the prior's log-probability, where the readings' score has weight 1."""
MAX_PRIOR_EFFECT = 2.5
"""Nats. What people tend to do can pick one of two lines, but not prove it."""
TYPICAL_SURPRISE = 2.5
"""Nats: minus the log-probability of a typical move. A line is not penalised for having more of those."""
MAX_WEIGHED_MARGIN = 5.0
MAX_WEIGHED_PLIES = 8
HISTORY_PLIES = 5
"""How many earlier moves the prior is shown."""
CACHED_POSITIONS = 256
MIN_PLIES_FOR_GAP = 5
MAX_ODDS_AGAINST = 0.25
"""A run of that many unseen plies is written as a gap, unless the odds against it are lower than this."""
LONGER_WAY_ODDS = 0.4
"""The odds that more moves were played than the search found, if both sides could have lost a move on the way."""
MISFIT_ODDS = 1.0
"""The same, if a square disagrees with the position that the run leads to."""
KNOWN_PIECE_MARGIN = 3.0
"""Nats by which each piece of a position that was worked out is taken to beat the other classes."""


class LineWeigher:
    """Applies a move prior. The prior is slow, so it is asked only about close calls, and its answers are kept."""

    def __init__(self, prior: MovePrior | None) -> None:
        self._prior = prior
        self._answers: dict[Hashable, Mapping[chess.Move, float]] = {}

    def reranked(self, ranked: list[Hypothesis]) -> list[Hypothesis]:
        """The hypotheses, with those that have as many plies as the best, and nearly its score, weighed against it."""
        best = ranked[0]
        weighed = [best]
        for other in ranked[1:]:
            is_close = best.score - other.score < MAX_WEIGHED_MARGIN
            if is_close and best.tip.landed and (other.family, other.tip.depth) == (best.family, best.tip.depth):
                other = replace(other, score=other.score - self._handicap(other.tip, best.tip))
            weighed.append(other)
        return sorted(weighed, key=lambda hypothesis: -hypothesis.score)

    def likeliest_way(self, hypothesis: Hypothesis) -> Hypothesis:
        """The same position by the likeliest of the lines that were merged into the hypothesis, or else by a gap."""
        tip = hypothesis.tip
        if hypothesis.phase != "playing" or not tip.landed:
            return hypothesis
        if all(rival.has_prior for rival in hypothesis.rivals):
            return _gap_if_uncertain(hypothesis)

        settled: list[Rival] = []
        ways = {tip.line_id: (0.0, tip)}
        for rival in hypothesis.rivals:
            line = None
            if not rival.has_prior and rival.own.key == rival.other.key and tip.extends(rival.own):
                line = replay(rival.other, tip.path_after(rival.own.depth))
            if line is None:
                settled.append(rival._replace(has_prior=True))
            elif line.line_id not in ways:
                handicap = self._handicap(line, tip) if rival.margin < MAX_WEIGHED_MARGIN else 0.0
                ways[line.line_id] = rival.margin + handicap, line

        least, best = min(ways.values(), key=lambda way: way[0])
        others = [
            Rival(margin - least, best, line, has_prior=True) for margin, line in ways.values() if line is not best
        ]
        return _gap_if_uncertain(replace(hypothesis, tip=best, rivals=(*settled, *others)))

    def _handicap(self, line: Node, other: Node) -> float:
        """The nats by which people are less likely to play one line than another."""
        shared = shared_depth(line, other)
        is_long = max(line.depth, other.depth) - shared > MAX_WEIGHED_PLIES
        if self._prior is None or shared < 0 or (is_long and line.depth != other.depth):
            return 0.0
        # Lines that differ on a hidden square stay level for long. They keep the verdict on how they began.
        own_nodes = line.path_after(shared)[:MAX_WEIGHED_PLIES]
        other_nodes = other.path_after(shared)[:MAX_WEIGHED_PLIES]
        if own_nodes and other_nodes and _differ_in_promotion(own_nodes[0], other_nodes[0]):
            # The prior knows when a knight is called for, so it takes the place of the usual cost.
            return self._promotion_surprise(own_nodes[0]) - self._promotion_surprise(other_nodes[0])
        surprise = sum(map(self._surprise, own_nodes)) - sum(map(self._surprise, other_nodes))
        return MAX_PRIOR_EFFECT * math.tanh(PRIOR_WEIGHT * surprise / MAX_PRIOR_EFFECT)

    def _promotion_surprise(self, node: Node) -> float:
        assert node.parent is not None and node.move is not None
        moves = node.parent.move_table
        return self._surprise(node) - float(moves.costs[moves.moves.index(node.move)])

    def _surprise(self, node: Node) -> float:
        if self._prior is None or node.parent is None or node.move is None or node.kind != "move":
            return 0.0
        if node.parent.key not in self._answers:
            if len(self._answers) >= CACHED_POSITIONS:
                self._answers = {}
            self._answers[node.parent.key] = self._prior(_board_with_history(node.parent))
        return -math.log(self._answers[node.parent.key].get(node.move, 0.0) + 1e-4) - TYPICAL_SURPRISE


def _differ_in_promotion(first: Node, second: Node) -> bool:
    """Whether two different legal moves from one position go between the same squares."""
    if first.move is None or second.move is None or "illegal" in (first.kind, second.kind):
        return False
    return first.move.uci()[:4] == second.move.uci()[:4]


def observations_of(node: Node) -> SquareObservations:
    """Observations that stand in for the pictures of a position that is already believed."""
    scores = (np.eye(13, dtype=np.float32)[node.cells] - 1) * KNOWN_PIECE_MARGIN
    return SquareObservations(scores, np.ones(64, np.float32))


def _allows_longer_way(nodes: Sequence[Node]) -> bool:
    """Whether each side has a quiet move among these that it could have made in two steps, to the same effect."""
    sides: set[chess.Color] = set()
    for node in nodes:
        if node.move is None or node.parent is None or node.parent.board.is_capture(node.move):
            continue
        piece_type = node.board.piece_type_at(node.move.to_square)
        is_long = chess.square_distance(node.move.from_square, node.move.to_square) > 1
        if piece_type in (chess.KING, chess.QUEEN) or (is_long and piece_type != chess.KNIGHT):
            sides.add(node.board.turn)
    return len(sides) == 2


def _gap_if_uncertain(hypothesis: Hypothesis) -> Hypothesis:
    """The hypothesis with a gap in place of many recent plies that were worked out at once, if they may be wrong."""
    tip = hypothesis.tip
    recent = islice(tip.ancestry(), MAX_WEIGHED_PLIES)
    last = next((node for node in recent if node.plies_since_seen >= MIN_PLIES_FOR_GAP), None)
    if last is None:
        return hypothesis
    before = next(node for node in last.ancestry() if node.plies_since_seen == 1).parent
    if before is None:
        return hypothesis
    odds = sum(math.exp(-rival.margin) for rival in hypothesis.rivals if before.depth < rival.own.depth <= last.depth)
    odds += LONGER_WAY_ODDS * _allows_longer_way(last.path_after(before.depth))
    odds += MISFIT_ODDS * (0 < last.mismatches < NEVER_SEEN)
    if odds < MAX_ODDS_AGAINST:
        return hypothesis

    gap = make_node(before, "gap", last.board, last.moment, cells=last.cells)
    gap = replace(gap, landed=True, mismatches=last.mismatches, observations=observations_of(last))
    line = replay(gap, tip.path_after(last.depth))
    return (
        hypothesis
        if line is None
        else replace(hypothesis, tip=line, rivals=rivals_up_to(hypothesis.rivals, before.depth))
    )


def _board_with_history(node: Node) -> chess.Board:
    """The node's board, with its last few legal moves on the stack."""
    moves: list[chess.Move] = []
    while len(moves) < HISTORY_PLIES and node.kind == "move" and node.parent and node.move:
        moves.append(node.move)
        node = node.parent
    board = node.board.copy()
    for move in reversed(moves):
        board.push(move)
    return board
