"""The model's state, with the best path that leads to it."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from ..reading import ORIENTATIONS, Cells
from .history import Node, graft, shared_depth

Phase = Literal["playing", "unexplained", "analysing", "over"]
"""What is happening at the board.

- `playing`: the board follows the game.
- `unexplained`: the game is not over, but the board shows something else. Any square may change.
- `analysing`: the game is over, and the board follows another line, or shows the result.
- `over`: no game is on, and any square may change, as when the pieces are put away or set up.
"""

RIVAL_MARGIN = 8.0
"""Nats. A line that loses a merge by more than this is forgotten."""
MAX_RIVALS_PER_PLY = 24
PICTURE_ORDER = np.argsort(ORIENTATIONS, axis=1)
"""The inverse of ORIENTATIONS: `squares[PICTURE_ORDER[i]]` changes board order to picture order."""


class Rival(NamedTuple):
    """Another line that explains the readings nearly as well as the game's own, as far as the node `own`."""

    margin: float
    """By how many nats it is less likely."""
    own: Node
    other: Node
    has_prior: bool = False
    """The margin takes account of which moves people choose."""


@dataclass(frozen=True, slots=True, eq=False)
class Hypothesis:
    """One explanation of all the readings so far."""

    score: float
    """Nats, relative to the best hypothesis at the previous reading."""
    game: int
    phase: Phase
    tip: Node
    """The last position that the board was known to be in."""
    orientation: int
    """An index into ORIENTATIONS."""
    cells: Cells
    """What stands on the board, in picture order. This is the tip's placement, unless any square may change."""
    last_seen: Cells
    """What stood on each square when it was last visible, in picture order."""
    end: Node | None = None
    """The game's last node, once the game is over."""
    rivals: tuple[Rival, ...] = ()
    """The lines that were merged into this one. No later picture can tell them from it."""
    signals: tuple[Node, ...] = ()
    """The result signals that have been seen since the game."""
    previous: "Hypothesis | None" = None
    """How the game before ended."""

    @property
    def line(self) -> Node:
        """The game's own moves."""
        return self.tip if self.end is None else self.end

    @property
    def follows_tip(self) -> bool:
        return self.phase in ("playing", "analysing")

    @property
    def family(self) -> Hashable:
        """Hypotheses that differ in this can stay a constant distance apart for long, so they are pruned separately."""
        return self.game, self.phase, self.orientation, self.tip.board.chess960

    @property
    def key(self) -> Hashable:
        """Equal for hypotheses that no later picture can tell apart. The beam keeps one hypothesis for each key."""
        if self.phase == "over":
            return self.game, self.phase
        return self.game, self.phase, self.orientation, self.tip.key

    def to_picture_order(self, squares: np.ndarray) -> np.ndarray:
        return squares[PICTURE_ORDER[self.orientation]]

    def to_board_order(self, squares: np.ndarray) -> np.ndarray:
        return squares[ORIENTATIONS[self.orientation]]


def merge(winner: Hypothesis, loser: Hypothesis, margin: float) -> Hypothesis:
    """The better of two hypotheses with the same key, with the other's lines among its rivals."""
    if margin >= RIVAL_MARGIN:
        return winner
    if winner.previous is not None and loser.previous is not None and winner.previous is not loser.previous:
        winner = replace(winner, previous=merge(winner.previous, loser.previous, margin))

    line = winner.line
    shared = shared_depth(line, loser.line)
    if shared < 0 or (line.line_id == loser.line.line_id and winner.rivals is loser.rivals):
        return winner

    found = [Rival(margin, line, loser.line)]
    for rival in loser.rivals:
        total = margin + rival.margin
        if total >= RIVAL_MARGIN or rival.own.depth > loser.line.depth:
            continue
        if rival.own.depth <= shared:
            found.append(rival._replace(margin=total))
        elif rival.other.depth == rival.own.depth and rival.other.key == rival.own.key:
            found.append(Rival(total, line, graft(rival.other, loser.line.path_after(rival.own.depth))))
    return replace(winner, rivals=with_rivals(winner.rivals, found))


def with_rivals(rivals: tuple[Rival, ...], found: list[Rival]) -> tuple[Rival, ...]:
    """The rivals, and those found that are new. A line that is found at several readings counts once."""
    known = {(rival.own.line_id, rival.other.line_id) for rival in rivals}
    added: list[Rival] = []
    for rival in sorted(found, key=lambda rival: rival.margin):
        pair = rival.own.line_id, rival.other.line_id
        has_room = sum(old.own.depth == rival.own.depth for old in (*rivals, *added)) < MAX_RIVALS_PER_PLY
        if pair[0] != pair[1] and pair not in known and has_room:
            known.add(pair)
            added.append(rival)
    return (*rivals, *added) if added else rivals


def rivals_up_to(rivals: tuple[Rival, ...], depth: int) -> tuple[Rival, ...]:
    """The rivals that still apply to a line that has been cut to this depth."""
    kept: list[Rival] = []
    for rival in rivals:
        if rival.own.depth <= depth:
            kept.append(rival)
        elif shared_depth(rival.own, rival.other) < depth:
            other = rival.other.at_depth(min(depth, rival.other.depth))
            kept.append(Rival(rival.margin, rival.own.at_depth(depth), other, has_prior=True))
    return tuple(kept)
