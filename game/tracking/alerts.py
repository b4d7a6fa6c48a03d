"""Watches how the board disagrees with the record, and says when a person should be called."""

from typing import NamedTuple

import numpy as np

from ..beam.evidence import Evidence
from ..beam.history import Moment
from ..beam.hypothesis import Hypothesis
from ..reading import Cells, Mask, square_names
from .confirmation import HOLD_SECONDS
from .notation import node_label, why_illegal

ALERT_SECONDS = 8.0
"""How long two or more squares may disagree with the record before a person is called."""
ONE_SQUARE_ALERT_SECONDS = 60.0
"""How long a single square may disagree. It is usually misread, or its piece is in a player's hand."""
MAX_SQUARES_NAMED = 8
HIDDEN_MOVE_SECONDS = 2.0
"""A square that has been hidden for this long may have had a move made on it."""


class Alert(NamedTuple):
    reason: str
    squares: tuple[str, ...]


class BoardWatch:
    """Times how long each square has contradicted the record, or been hidden. Squares are in board order."""

    def __init__(self) -> None:
        self.unseen: Mask = np.zeros(64, bool)
        """The squares on which a move could have gone unseen, when the record last fitted the board."""
        self._cells: Cells = np.zeros(64, np.int8)
        self._contradicted_since = np.full(64, np.inf)
        self._hidden_since = np.full(64, np.inf)

    def update(self, shown: Hypothesis, evidence: Evidence, disputed: Mask, now: Moment) -> None:
        """Take a reading. The `disputed` squares contradict the record, however the evidence has been weighed."""
        visible = shown.to_board_order(evidence.visible)
        contradicted = shown.to_board_order(evidence.disagreeing(shown.cells)) & visible | disputed
        is_settled = (visible & ~contradicted) | (shown.tip.cells != self._cells)
        self._cells = shown.tip.cells
        self._contradicted_since[is_settled] = np.inf
        self._contradicted_since[contradicted] = np.minimum(self._contradicted_since[contradicted], now.time)
        self._hidden_since = np.where(visible, np.inf, np.minimum(self._hidden_since, now.time))
        if shown.phase == "playing" and not (evidence.mismatches(shown.cells) & evidence.visible).any():
            self.unseen = now.time - self._hidden_since >= HIDDEN_MOVE_SECONDS

    def alert(
        self, best: Hypothesis, shown: Hypothesis, now: Moment, *, is_disputed: bool, final: bool
    ) -> Alert | None:
        """Why the game needs attention, if it does. `is_disputed` says that a person entered what is contradicted."""
        seconds = now.time - self._contradicted_since
        names = square_names(seconds >= 0)
        if names and best.family == shown.family and best.tip.position_seen:
            for node in best.tip.path_beyond(shown.tip):
                if node.kind == "illegal" and node.landed and (final or now.time - node.moment.time >= HOLD_SECONDS):
                    return Alert(f"illegal move {node_label(node)}: {why_illegal(node)}", names)

        is_due = (seconds >= ALERT_SECONDS).sum() >= 2 or (seconds >= ONE_SQUARE_ALERT_SECONDS).any()
        if not is_due and not (final and names):
            return None
        if is_due and not final:
            names = square_names(seconds >= ALERT_SECONDS)
        complaint = (
            "the board does not show what the arbiter entered" if is_disputed else "no legal moves explain the board"
        )
        more = " and more" if len(names) > MAX_SQUARES_NAMED else ""
        return Alert(f"{complaint}: see {', '.join(names[:MAX_SQUARES_NAMED])}{more}", names)
