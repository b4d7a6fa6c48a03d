"""Remembering the histories that lost narrowly, since they are the reasons for doubt."""

from typing import NamedTuple

from .history import Step, shared_depth

RIVAL_SPAN = 6.0
"""Merged histories are remembered if they came this close."""


class Fork(NamedTuple):
    """A history reached the position of another in more plies or in fewer."""

    margin: float
    winner: Step
    loser: Step


def remember(winner: Step, loser: Step, margin: float) -> tuple[Fork, ...]:
    """Two histories have met in one position, so no later picture can tell them apart."""
    shared = shared_depth(winner, loser)
    if shared == winner.depth == loser.depth:
        for kept, dropped in zip(winner.back(), loser.back(), strict=True):
            if kept is dropped:
                break
            kept.landed, kept.witnessed = kept.landed or dropped.landed, kept.witnessed or dropped.witnessed
            kept.looks = kept.looks or dropped.looks
            if dropped.rival:
                kept.note_rival(dropped.rival[0] + margin, dropped.rival[1])
            kept.twins += [(gap + margin, twin) for gap, twin in dropped.twins[:2] if len(kept.twins) < 8]
    elif shared >= 0 and winner.depth == loser.depth:
        if len(winner.twins) < 8:
            winner.twins.append((margin, loser))
    elif shared >= 0:
        return (Fork(margin, winner, loser),)
    return ()


def differences(line: Step, rival: Step, shared: int) -> list[tuple[Step, Step | None]]:
    """The steps of a history that a rival does not have, each with the rival's step at that depth."""
    theirs = {step.depth: step for step in rival.since(shared)}
    pairs = [(step, theirs.get(step.depth)) for step in line.since(shared)]
    return [(step, other) for step, other in pairs if other is None or other.move != step.move]
