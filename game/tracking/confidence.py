"""The probability that each ply was played, and why a person should check it if that is too low."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import chess

from ..beam.history import NEVER_SEEN, Node, shared_depth
from ..beam.hypothesis import RIVAL_MARGIN, Hypothesis, Rival
from .notation import node_label, why_illegal

DOUBT_BELOW = 0.975
"""A ply that is less likely than this gets a doubt."""
DOUBT_MARGIN = math.log(DOUBT_BELOW / (1 - DOUBT_BELOW))
"""Nats. A single alternative that is closer than this causes a doubt."""
UNSEARCHED = (0.0005, 0.002, 0.02, 0.1)
"""The chance that a ply is wrong in a way that the search never tried, if 1, 2, 3 or more were worked out at once."""
MISFIT = (0.0, 0.02, 0.3)
"""The same, if 0, 1 or more squares always disagreed with the position that they led to."""
UNSEEN_ARRIVAL = 0.25
"""The same, if the piece was never seen on its new square."""
REWRITTEN = 0.1
"""The same, if the search had gone astray for several plies from here, and so had dropped the likely rivals."""
VANISHED_PIECE = 0.05
UPTURNED_ROOK = 0.1
ARRIVAL_LOOKAHEAD_PLIES = 40
"""How many later plies are searched for proof that a piece stood where it was not seen to arrive."""
NOT_PLAYED = "this move, and any after it, may not be part of the game"
"""This is one question, however many plies follow, so only the first of them gets the doubt."""


class Assessment(NamedTuple):
    confidence: float
    doubt: str | None


def rivals_in_beam(hypothesis: Hypothesis, ranked: Sequence[Hypothesis]) -> list[Rival]:
    """What the other hypotheses that are still close make of this one's game."""
    rivals: list[Rival] = []
    for other in ranked[1:]:
        margin = ranked[0].score - other.score
        same_game = other.previous if other.game > hypothesis.game else other
        if margin < RIVAL_MARGIN and same_game is not None:
            # One that has not begun this game has none of its plies.
            line = same_game.line if same_game.game == hypothesis.game else hypothesis.line.root
            if (same_game.end is None) != (hypothesis.end is None) and not line.extends(hypothesis.line):
                # A takeback or analysis: the two differ as a whole, not move by move.
                line = line.at_depth(max(shared_depth(line, hypothesis.line), 0))
            rivals.append(Rival(margin, hypothesis.line, line))
    return rivals


def assess(
    nodes: Sequence[Node], first: int, merged: Sequence[Rival], in_beam: Sequence[Rival], rewritten: Collection[int]
) -> list[Assessment]:
    """Assess a line's plies from the depth `first` on. `nodes` is the line, root first.

    `rewritten` has the `line_id` of each ply that took the place of several which had been written.
    """
    risks: defaultdict[int, list[tuple[float, str]]] = defaultdict(list)
    for node in nodes[first:]:
        if node.line_id in rewritten:
            risks[node.depth].append((REWRITTEN, "the moves from here were first read otherwise"))
    for rivals in ([rival for rival in merged if rival.own.depth >= first], in_beam):
        _add_rival_risks(risks, rivals)

    assessments: list[Assessment] = []
    previous_reason = None
    for node in nodes[first:]:
        reason = None
        if node.kind == "illegal":
            assessments.append(Assessment(0.5, f"illegal move: {why_illegal(node)}"))
        elif node.move is None:
            assessments.append(Assessment(0.5, "moves were missed here; the game goes on from the position seen next"))
        else:
            own_risks = [*risks[node.depth], *_unsearched_risks(nodes, node, node.move)]
            confidence = math.prod(1 - risk for risk, _ in own_risks)
            reason = max(own_risks)[1] if confidence < DOUBT_BELOW else None
            is_repeat = reason == previous_reason == NOT_PLAYED
            assessments.append(Assessment(round(confidence, 4), None if is_repeat else reason))
        previous_reason = reason
    return assessments


def _add_rival_risks(risks: defaultdict[int, list[tuple[float, str]]], rivals: Sequence[Rival]) -> None:
    """For each ply that some rivals lack, add their share of the probability, and what the likeliest has instead."""
    totals: defaultdict[int, float] = defaultdict(lambda: 1.0)
    against: defaultdict[int, list[tuple[float, Node | None]]] = defaultdict(list)
    for rival in rivals:
        weight = math.exp(-rival.margin)
        shared = max(shared_depth(rival.own, rival.other), 0)
        for depth in range(min(shared + 1, rival.own.depth), rival.own.depth + 1):
            totals[depth] += weight
        for node, instead in _lacking(rival, shared):
            against[node.depth].append((weight, instead))

    for depth, alternatives in against.items():
        _, instead = max(alternatives, key=lambda alternative: alternative[0])
        if instead is None or instead.move is None:
            text = NOT_PLAYED
        elif instead.depth > depth:
            text = "moves after this one were read as taken back, but may have been a repetition"
        else:
            text = f"{node_label(instead)} fits the pictures about as well"
        risks[depth].append((sum(weight for weight, _ in alternatives) / totals[depth], text))


def _lacking(rival: Rival, shared: int) -> list[tuple[Node, Node | None]]:
    """The plies that a rival lacks, each with what it has in that place."""
    own = rival.own.path_after(shared)
    other = rival.other.path_after(shared)
    if not own:
        is_repetition = bool(other) and rival.other.key == rival.own.key
        return [(rival.own, rival.other)] if is_repetition else []

    # Lines of different lengths may agree again after their difference.
    while own and other and (own[-1].move, own[-1].moment.tick) == (other[-1].move, other[-1].moment.tick):
        if len(own) == 1 and len(other) > 1:
            return [(own[0], other[0])]  # It has more plies just before this one.
        own.pop()
        other.pop()
    pairs = [(node, other[index] if index < len(other) else None) for index, node in enumerate(own)]
    return [(node, instead) for node, instead in pairs if instead is None or instead.move != node.move]


def _unsearched_risks(nodes: Sequence[Node], node: Node, move: chess.Move) -> list[tuple[float, str]]:
    last = _last_inferred_with(nodes, node)
    # A move that is seen being made inherits the count of a run before it, but is no part of that run.
    is_seen_alone = last.position_seen and last.plies_since_seen == nodes[last.depth - 1].plies_since_seen
    count = 1 if is_seen_alone else last.plies_since_seen
    risks = [
        (UNSEARCHED[min(count, len(UNSEARCHED)) - 1], f"one of {count} half-moves worked out from a later picture")
    ]
    if last.mismatches != NEVER_SEEN:
        risks.append((MISFIT[min(last.mismatches, len(MISFIT) - 1)], "the picture does not quite agree with this move"))

    if node.may_hide_move and not nodes[node.depth - 1].may_hide_move:
        risks.append((VANISHED_PIECE, "a piece is missing from here on, and may have moved where it was hidden"))

    later_nodes = nodes[node.depth + 1 : node.depth + 1 + ARRIVAL_LOOKAHEAD_PLIES]
    if not node.landed and not any(later.landed and later.touched[move.to_square ^ 56] for later in later_nodes):
        risks.append((UNSEEN_ARRIVAL, f"the piece was not seen to arrive on {chess.square_name(move.to_square)}"))
    if move.promotion == chess.ROOK:
        risks.append((UPTURNED_ROOK, "the rook may be an upturned one, standing for a queen"))
    return risks


def _last_inferred_with(nodes: Sequence[Node], node: Node) -> Node:
    """The last of the nodes that were inferred from the same picture as this one."""
    while node.depth + 1 < len(nodes) and not node.position_seen:
        following = nodes[node.depth + 1]
        if following.plies_since_seen <= node.plies_since_seen:
            break
        node = following
    return node
