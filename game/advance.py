"""Extending hypotheses by the legal moves that a reading points to."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .beam import FAMILY_SPAN, WIDTH, Beam, Hypothesis
from .history import Step
from .reading import Floats

MOVE_COST = 3.0
LEAP_COST = 2.0
"""Added for each further ply claimed at one reading."""
AFTER_TAKEBACK_COST = 4.0
"""Added for a ply claimed at the same reading as a takeback."""
THERE_AND_BACK_COST = 6.0
"""Added when a piece returns from a square where it was never seen: such a pair of moves would explain anything."""
MOST_PLIES = 6
"""Worked out between two sights of the board."""
REACH = 9.0
"""A move is tried if it may come this near the best of its family."""
WIDE = 120


class Offer(NamedTuple):
    score: float
    parent: Hypothesis
    option: int
    leap: int


def advance(beam: Beam, seeds: Iterable[Hypothesis], *, wide: bool = False) -> None:
    """Add the continuations that fit. A wide search also tries moves that leave no trace of their own."""
    families: defaultdict[Hashable, list[Hypothesis]] = defaultdict(list)
    for seed in seeds:
        families[seed.family].append(seed)
    overall = beam.best.score
    for family, layer in families.items():
        lead = beam.lead(family)
        for _ in range(MOST_PLIES):
            least = max(lead - REACH, overall - FAMILY_SPAN)
            offers = [offer for parent in layer for offer in _offers(beam, parent, least, wide)]
            offers.sort(key=lambda offer: -offer.score)
            layer = beam.admit(_child(beam, offer) for offer in offers[: WIDE if wide else WIDTH])
            if not layer:
                break
            lead = max(lead, layer[0].score)


def _offers(beam: Beam, parent: Hypothesis, least: float, wide: bool) -> Iterator[Offer]:
    """The moves that reach the score `least`, or that further plies could still take there."""
    tip, table = parent.tip, beam.table(parent)
    leaping = tip.moment is beam.moment and tip.move is not None
    cost = MOVE_COST + LEAP_COST * leaping + AFTER_TAKEBACK_COST * (parent.undone == beam.moment.tick)
    # What is left unexplained bounds what any continuation can gain.
    room = beam.room(parent)
    if not room or parent.score + room - cost < least:
        return
    options = tip.options
    gains = table[options.after] - table[options.before]
    scores = parent.score + gains.sum(1) - cost - _costs(tip)
    worthwhile = (scores > least) | (parent.score + room - 2 * cost - LEAP_COST > least + REACH / 3)
    if not wide:
        worthwhile &= gains.max(1, initial=0) > 0.5
    # A move on squares that have not changed only catches up with an earlier picture.
    late = ~parent.on_board(beam.evidence.changed)[options.before // 13].any(1)
    leaps = np.where(tip.witnessed or tip.move is None, 1, tip.leap + (late | leaping))
    for index in np.flatnonzero(worthwhile & (leaps <= MOST_PLIES)).tolist():
        yield Offer(float(scores[index]), parent, index, int(leaps[index]))


def _costs(tip: Step) -> Floats:
    own_last, options = tip.parent, tip.options
    if own_last is None or own_last.move is None or own_last.landed:
        return options.costs
    there, back = own_last.move.from_square ^ 56, own_last.move.to_square ^ 56
    returning = (options.before[:, 0] // 13 == back) & (options.before[:, 1] // 13 == there)
    return options.costs + THERE_AND_BACK_COST * returning


def _child(beam: Beam, offer: Offer) -> Hypothesis:
    tip = offer.parent.tip.play(offer.parent.tip.options.moves[offer.option], beam.moment)
    tip.leap = offer.leap
    return replace(offer.parent, score=offer.score, tip=tip)
