"""Changing an old move, when squares that it hid or misled about have since come into view."""

from collections.abc import Iterator
from itertools import islice, takewhile

import numpy as np

from .beam import Beam, Hypothesis
from .history import Step, replayed
from .reading import SQUARES

FURTHEST = 40
"""Plies back."""
REPAIR_COST = 11.0
MOST_REPAIRS = 3


def repairs(beam: Beam, source: Hypothesis) -> Iterator[Hypothesis]:
    """The same history with one earlier move exchanged for a like one that fits the board as it is now."""
    tip, evidence = source.tip, beam.evidence
    spell, stirred = source.on_board(evidence.spell).ravel(), source.on_board(evidence.stirred)
    suspects = source.on_board(evidence.suspects(beam.seen(source)))
    touched_since = np.zeros(64, bool)
    found: list[tuple[float, Step, int]] = []
    for step in takewhile(lambda each: each.kind == "move", islice(tip.back(), FURTHEST)):
        if step is not tip and step.parent:
            options = step.parent.options
            others = np.tile(step.parent.cells, (len(options.moves), 1))
            np.put_along_axis(others, options.after[:, ::-1] // 13, options.after[:, ::-1] % 13, 1)
            differing = others != step.cells
            gains = ((spell[SQUARES * 13 + others] - spell[SQUARES * 13 + step.cells]) * differing).sum(1)
            # Squares that have all just changed tell of a move now, not of a mistake then.
            fitting = (differing & suspects).any(1) & (differing & ~stirred).any(1)
            fitting &= ~(differing & touched_since).any(1) & ((others != step.parent.cells) & step.touched).any(1)
            found += [(float(gains[i]), step, int(i)) for i in np.flatnonzero(fitting & (gains > 0))]
        touched_since |= step.touched
    for gain, step, index in sorted(found, key=lambda each: -each[0])[:MOST_REPAIRS]:
        assert step.parent
        instead = step.parent.play(step.parent.options.moves[index], step.moment)
        instead.note_rival(0.0, step)
        if other := replayed(instead, tip.since(step.depth)):
            yield beam.recast(source, other, REPAIR_COST - gain)
