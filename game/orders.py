"""Choosing between orders of moves that the pictures explain alike."""

import math
from collections.abc import Callable, Iterator, Mapping
from itertools import islice

import chess

from .history import Step, shared_depth
from .rivals import RIVAL_SPAN, differences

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
        total = 0.0
        for step in line.since(fork)[: until - fork]:
            if step.parent and step.move and step.kind == "move":
                if step.parent.key not in known:
                    known[step.parent.key] = prior(with_history(step.parent))
                total += math.log(known[step.parent.key].get(step.move, 0.0) + 1e-4)
        return PRIOR_WEIGHT * total - margin

    close = sum(margin <= RIVAL_SPAN / 2 for margin, _ in lines)
    lead, best = max(lines, key=lambda pair: merit(*pair)) if close > 1 else lines[0]
    for margin, line in lines:
        for step, other in differences(best, line, fork):
            step.note_rival(max(margin - lead, 0.0), other)
    return best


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
        if step.parent is tip and not step.twins:
            tip = step
        elif step.move is None:
            tip = Step(tip, step.kind, step.board, step.moment).like(step)
        else:
            tip = tip.play(step.move, step.moment, step.kind).like(step)
    return tip
