"""Choosing between orders of moves that the pictures explain alike."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice

import chess

from .history import Step, shared_depth
from .rivals import RIVAL_SPAN, Fork, differences

Prior = Callable[[chess.Board], Mapping[chess.Move, float]]
"""How likely a player is to choose each legal move."""

REACH = 12
"""Plies back from the tip within which an order is still open."""
MOST_ORDERS = 48
PRIOR_WEIGHT = 0.7


def likeliest_order(tip: Step, prior: Prior | None) -> Step:
    """The same position by its likeliest history, with the other histories noted as rivals of its steps.

    A rival's margin comes from the pictures alone: what players tend to do picks an order, but proves none.
    """
    if not any(step.twins for step in islice(tip.back(), REACH)):
        return tip
    paths = sorted(islice(_paths(tip, tip.depth - REACH, 0.0), 8 * MOST_ORDERS), key=lambda path: path[0])[:MOST_ORDERS]
    lines = [(margin, _rebuilt(steps)) for margin, steps in paths]
    first = lines[0][1]
    fork = min(shared_depth(first, line) for _, line in lines)
    until = max((step.depth for _, line in lines for step, _ in differences(line, first, fork)), default=fork)
    known: dict[object, Mapping[chess.Move, float]] = {}

    def merit(margin: float, line: Step) -> float:
        if prior is None or margin > RIVAL_SPAN / 2:
            return -margin if prior is None else -math.inf
        return PRIOR_WEIGHT * log_prior(line.since(fork)[: until - fork], prior, known) - margin

    close = sum(margin <= RIVAL_SPAN / 2 for margin, _ in lines)
    lead, best = max(lines, key=lambda pair: merit(*pair)) if close > 1 else lines[0]
    best = detached(best, fork)
    for margin, line in lines:
        for step, other in differences(best, line, fork):
            step.note_rival(max(margin - lead, 0.0), other)
    return best


def log_prior(steps: Iterable[Step], prior: Prior, known: dict[object, Mapping[chess.Move, float]]) -> float:
    """How likely players are to make these moves. `known` saves asking about a position twice."""
    total = 0.0
    for step in steps:
        if step.parent and step.move and step.kind == "move":
            if step.parent.key not in known:
                known[step.parent.key] = prior(with_history(step.parent))
            total += math.log(known[step.parent.key].get(step.move, 0.0) + 1e-4)
    return total


def with_forks(tip: Step, forks: Iterable[Fork]) -> Step:
    """The same history, with those forks that lie on it noted as rivals of its steps."""
    for margin, winner, loser in forks:
        if tip.depth - winner.depth < REACH and shared_depth(tip, winner) == winner.depth > 0:
            shared = shared_depth(winner, loser)
            tip = detached(tip, min(shared, winner.depth - 1))
            own = next(step for step in tip.back() if step.depth == winner.depth)
            for step, other in differences(own, loser, shared) or [(own, own)]:
                step.note_rival(margin, other)
    return tip


def detached(tip: Step, depth: int) -> Step:
    """A copy of a history from that depth on, to be marked without marking the others that share its steps."""
    steps = tip.since(depth)
    copied = steps[0].parent if steps else tip
    for step in steps:
        copied = _copy(step, copied)
    return copied or tip


def _copy(step: Step, parent: Step | None) -> Step:
    """The step after another parent, which must show the same position as its own."""
    if parent is None or step.move is None:
        return Step(parent, step.kind, step.board, step.moment).like(step)
    return parent.play(step.move, step.moment, step.kind).like(step)


def with_history(step: Step, plies: int = 5) -> chess.Board:
    """The step's board, with its last few legal moves on the stack."""
    moves: list[chess.Move] = []
    while len(moves) < plies and step.kind == "move" and step.parent and step.move:
        moves.append(step.move)
        step = step.parent
    board = step.board.copy()
    for move in reversed(moves):
        board.push(move)
    return board


def _paths(step: Step, floor: int, margin: float) -> Iterator[tuple[float, list[Step]]]:
    if step.parent is None or step.depth <= floor:
        yield margin, [step]
        return
    for gap, last in [(0.0, step), *sorted(step.twins, key=lambda twin: twin[0])]:
        if margin + gap < RIVAL_SPAN and last.parent:
            for total, steps in _paths(last.parent, floor, margin + gap):
                yield total, [*steps, last]


def _rebuilt(steps: list[Step]) -> Step:
    """A path through twins as a plain history. It shares the steps before its first twin."""
    tip = steps[0]
    for step in steps[1:]:
        tip = step if step.parent is tip and not step.twins else _copy(step, tip)
    return tip
