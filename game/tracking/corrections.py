"""Continues tracking from what a person has entered. The camera may object to a correction, but never quietly undo it.

After a correction, the camera usually still sees what caused the mistake. `OverruledSquares` stops that picture from
bringing the mistake back. This module sets it up, and restarts the search from the corrected record.
"""

from collections.abc import Iterator
from dataclasses import replace

import chess
import numpy as np

from ..beam.beam import Beam
from ..beam.history import Moment, Node
from ..beam.hypothesis import PICTURE_ORDER, Hypothesis
from ..reading import Cells, Floats, Mask, Reading, cells_of, square_names
from ..record import Notice, Record
from .confirmation import MAX_MISMATCHES
from .notation import node_label
from .notices import line_notice
from .overruled_squares import OverruledSquares
from .record_writer import RecordWriter


class Corrections:
    """Applies an arbiter's changes to the beam and the record, and protects them from the camera.

    `shown` is always the hypothesis that the record is made from. `adopt` and `reopen` return the next such one, or
    None if the search must begin again.
    """

    def __init__(self, beam: Beam, writer: RecordWriter) -> None:
        self._beam = beam
        self._writer = writer
        self._overruled: OverruledSquares | None = None
        self.is_pending = False
        """Until the last reading, the board had yet to show what a person entered."""

    @property
    def disputed(self) -> Mask:
        """The squares on which the board disagrees with what a person entered."""
        if self._overruled is None or self._overruled.accepted:
            return np.zeros(64, bool)
        return self._overruled.disputed

    def tell_beam(self) -> None:
        """Let the beam know which line the record shows, and how much of it a person entered."""
        self._beam.written = self._writer.nodes[-1]
        self._beam.locked = self._writer.locked

    def adopt(self, record: Record, shown: Hypothesis | None) -> Hypothesis | None:
        """Continue from a record that a person has changed."""
        beam = self._beam
        writer = self._writer
        old = writer.record
        has_same_plies = old is not None and (old.start_fen, old.plies) == (record.start_fen, record.plies)
        writer.adopt(record, writer.nodes[-1] if has_same_plies else None)
        self.tell_beam()
        line = writer.nodes[-1]
        if shown is None:
            beam.game += old is None
            beam.reset([])
            self._overrule(cells_of(chess.BaseBoard(record.overruled)) if record.overruled else None)
            return None

        if not record.is_open:
            self._overruled = None
            beam.reset(self._closed(hypothesis) for hypothesis in beam.ranked())
            return self._closed(shown)
        is_on_board = shown.game == beam.game and shown.follows_tip
        if has_same_plies and is_on_board and shown.tip.kind == "move" and shown.tip.extends(line):
            # Play may have gone on while the game was taken to be over.
            return self._restart(line, shown.tip, shown.orientation)

        # A board that has been set up again is no part of the old game.
        self._overrule(shown.tip.cells if shown.game == beam.game else None)
        return self._restart_at_record(shown)

    def reopen(self, shown: Hypothesis | None, now: Moment) -> Hypothesis | None:
        """Continue the game from the board as it is, which the arbiter says is right."""
        writer = self._writer
        assert writer.record is not None
        self._overruled = None
        writer.change_to(writer.record.with_status("playing"))
        if shown is None:
            self._beam.reset([])
            return None

        if shown.game == self._beam.game:
            tip = shown.line if shown.tip.kind == "signal" else shown.tip
            taken_back = writer.nodes[-1].path_beyond(tip)
            if taken_back:
                writer.add_notices([line_notice("taken back", taken_back, doubt=False)])
            writer.write_line(tip, (), (), now)
            writer.adopt(writer.record)
            self.tell_beam()
        if shown.tip.kind == "signal":  # The kings are overruled, or they would end the game again at once.
            self._overrule(shown.tip.cells)
        return self._restart_at_record(shown)

    def weigh(self, reading: Reading, probabilities: Floats, orientation: int | None) -> tuple[Floats, Mask]:
        """A reading's probabilities, shifted towards what a person entered, and the squares on which they were."""
        overruled = self._overruled
        self.is_pending = overruled is not None and not overruled.accepted and bool(overruled.squares.any())
        if overruled is None:
            return probabilities, np.zeros(64, bool)
        weighed = overruled.weigh(reading, probabilities, orientation)
        return weighed, (weighed != probabilities).any(1)

    def allows(self, hypothesis: Hypothesis) -> bool:
        """Whether the record may follow a hypothesis: it must not bring back a position that a person took back."""
        return self._overruled is None or not self._overruled.is_withdrawn(hypothesis.tip)

    def notices(self, written: Hypothesis) -> Iterator[Notice]:
        """After the record has followed the board, yield a doubt if it did so against a person's correction."""
        overruled = self._overruled
        line = self._writer.nodes[-1]
        if overruled is None or written.end is not None or not overruled.is_same_game(line):
            self._overruled = None
            return

        was_accepted = overruled.accepted
        undoing = overruled.follow(line)
        if undoing is not None:
            text = f"{node_label(undoing)} goes against the arbiter's correction, but the board confirms it"
            yield Notice(ply=undoing.depth, text=text, doubt=True)
        if overruled.accepted and not was_accepted and overruled.disputed.any():
            squares = ", ".join(square_names(overruled.disputed))
            text = f"play went on though the board did not show the correction at {squares}"
            yield Notice(ply=line.depth, text=text, doubt=True)

    def _closed(self, hypothesis: Hypothesis) -> Hypothesis:
        """The hypothesis with its game ended where the record ends."""
        if hypothesis.game != self._beam.game:
            previous = hypothesis.previous
            return hypothesis if previous is None else replace(hypothesis, previous=self._closed(previous))
        phase = "analysing" if hypothesis.follows_tip else "over"
        return replace(hypothesis, phase=phase, end=self._writer.nodes[-1], rivals=(), signals=())

    def _overrule(self, shown: Cells | None) -> None:
        """Overrule the squares on which the record differs from `shown`, the position that the camera believes."""
        earlier = self._overruled
        self._overruled = None
        record = self._writer.record
        if shown is None or record is None or not record.is_open:
            return
        if earlier is not None:
            shown = earlier.without_overruling(shown)
        self._overruled = OverruledSquares(self._writer.nodes[-1], shown, record.withdrawn)

    def _restart_at_record(self, shown: Hypothesis) -> Hypothesis:
        """Begin again from the record's position. It lies as before, unless it clearly lies another way."""
        evidence = self._beam.evidence
        line = self._writer.nodes[-1]
        counts = [int(evidence.disagreeing(line.cells[order]).sum()) for order in PICTURE_ORDER]
        orientation = int(np.argmin(counts))
        if counts[orientation] <= MAX_MISMATCHES and counts[shown.orientation] > 3 * MAX_MISMATCHES:
            self._overruled = None
        else:
            orientation = shown.orientation
        if self._overruled is not None:
            evidence.reset_squares(shown.to_picture_order(self._overruled.squares))
        return self._restart(line, line, orientation)

    def _restart(self, shown_tip: Node, tip: Node, orientation: int) -> Hypothesis:
        """Replace every hypothesis with one that is in play at `tip`, and return the same at `shown_tip`."""

        def in_play(node: Node) -> Hypothesis:
            cells = node.cells[PICTURE_ORDER[orientation]]
            return Hypothesis(0.0, self._beam.game, "playing", node, orientation, cells, cells)

        self._beam.reset([in_play(tip)])
        return in_play(shown_tip)
