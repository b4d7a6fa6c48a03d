"""Going on from what a person has set: the camera may object to it, but never quietly undo it."""

import chess
import numpy as np

from . import alarms, rules
from .beam import Hypothesis
from .chronicle import Chronicle
from .evidence import Evidence
from .history import Moment
from .overruling import Overruling
from .reading import Cells, Floats, Mask, Reading, cells_of, square_names
from .record import Record
from .scribe import Scribe
from .search import Search
from .witness import Witness


class Deference:
    def __init__(self, scribe: Scribe, chronicle: Chronicle, evidence: Evidence, witness: Witness) -> None:
        self._scribe, self._chronicle, self._evidence, self._witness = scribe, chronicle, evidence, witness
        self._overruling: Overruling | None = None
        self._disputed_since: float | None = None
        self.is_behind = False
        """The record has been reopened, and has yet to catch up with the board."""
        if scribe.record:
            self._overrule(_stored_view(scribe.record))

    @property
    def disputed(self) -> Mask:
        """The squares on which the board goes against a person."""
        overruling, dissent = self._overruling, self._chronicle.dissent
        squares = overruling.disputed if overruling and not overruling.accepted else np.zeros(64, bool)
        return squares | (dissent.cells != self._scribe.steps[-1].cells) if dissent else squares

    def adopt(self, record: Record, search: Search | None) -> None:
        scribe, chronicle, anchor = self._scribe, self._chronicle, search and search.anchor
        if (old := scribe.record) and (old.start_fen, old.plies) == (record.start_fen, record.plies):
            if not record.is_open:
                scribe.record, self._overruling = record, None
                return chronicle.note_loose_ends()
            went_on = anchor and anchor.tip.kind == "move" and not scribe.steps[-1].beyond(anchor.tip)
            if went_on and not chronicle.awaits_game:  # while the game was taken to be over
                scribe.record, self.is_behind = record, True
                return None if old.is_open else chronicle.start_over()
        # A board that has been set up again is no part of the old game, so nothing on it is overruled.
        shown = _stored_view(record) if not anchor else None if chronicle.awaits_game else anchor.tip.cells
        scribe.adopt(record)
        chronicle.start_over()
        self._overrule(shown)
        if search and anchor:
            self._go_on(search, anchor)

    def reopen(self, search: Search | None, now: Moment) -> None:
        """The arbiter says that the board is right as it is, and that play goes on."""
        anchor, self._overruling = search and search.anchor, None
        self._chronicle.reopen(anchor, now)
        if search and anchor and anchor.tip.kind == "signal":  # or the kings would end the game again at once
            self._overrule(anchor.tip.cells)
            self._go_on(search, anchor)
        elif search:
            search.beam.vouched = self._scribe.vouched_step

    def weighed(self, reading: Reading, probabilities: Floats, orientation: int | None) -> Floats:
        return self._overruling.weighed(reading, probabilities, orientation) if self._overruling else probabilities

    def allows(self, line: Hypothesis) -> bool:
        return not (self._overruling and self._overruling.is_on_the_way_back(line.tip))

    def review(self) -> None:
        """The record has followed the board. Where it did so in spite of a person, say so."""
        overruling, scribe, self.is_behind = self._overruling, self._scribe, False
        if overruling is None or not self._chronicle.is_open or not overruling.concerns(scribe.steps[-1]):
            self._overruling = None
            return
        accepted = overruling.accepted
        if step := overruling.follow(scribe.steps[-1]):
            text = f"{rules.label(step)} goes against the arbiter's correction, but the board bears it out"
            scribe.notice(text, doubt=True, ply=step.depth)
        if overruling.accepted and not accepted and overruling.disputed.any():
            squares = ", ".join(square_names(overruling.disputed))
            scribe.notice(f"play went on though the board did not show the correction at {squares}", doubt=True)

    def objects(self, now: Moment, *, final: bool) -> bool:
        """Whether the board goes against a person. Once it has for long enough, that calls for attention."""
        if not (disputed := self.disputed).any():
            self._disputed_since = None
            return False
        self._disputed_since = since = now.time if self._disputed_since is None else self._disputed_since
        if reason := alarms.dispute(disputed, now, since, final):
            self._scribe.set_status("needs_attention", reason, squares=square_names(disputed), picture=now.picture)
        return True

    def _overrule(self, shown: Cells | None) -> None:
        """`shown` is what the camera takes the position to be."""
        earlier, self._overruling, self._disputed_since = self._overruling, None, None
        if shown is not None and (record := self._scribe.record) and self._chronicle.is_open:
            shown = earlier.belief(shown) if earlier else shown
            self._overruling = Overruling(self._scribe.steps[-1], shown, record.withdrawn)

    def _go_on(self, search: Search, anchor: Hypothesis) -> None:
        tip = self._scribe.steps[-1]
        orientation = self._witness.orientation_of(tip, anchor)
        search.go_on_from(anchor, tip, orientation)
        search.beam.vouched = self._scribe.vouched_step
        if orientation != anchor.orientation:
            self._overruling = None
        elif self._overruling:
            self._evidence.overrule(anchor.in_picture(self._overruling.squares))


def _stored_view(record: Record) -> Cells | None:
    return cells_of(chess.BaseBoard(record.overruled)) if record.overruled else None
