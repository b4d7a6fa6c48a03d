"""From readings to games: the legal history that best explains every picture so far, revised as more arrive."""

import chess
import numpy as np

from . import rules, starts
from .beam import Hypothesis
from .chronicle import Chronicle
from .commands import Command, SetResult
from .doubts import live_rivals
from .errors import BoardcastError
from .events import Update
from .evidence import Evidence
from .history import Moment, Step, shared_depth
from .lessons import Lessons
from .orders import Prior, likeliest_order, with_forks
from .reading import EMPTY, Reading
from .record import Record
from .restarts import Circumstances
from .scribe import Scribe
from .search import Search
from .witness import HOLD_SECONDS, Witness, square_names

OUTAGE_SECONDS = 20.0
"""Out of sight for this long, the board may have moved on by more plies than can be worked out."""
PATIENCE_SECONDS, PATIENCE_FOR_ONE_SQUARE = 8.0, 60.0
"""How long the board may disagree with the record before a person is called."""
CLEARED_SECONDS = 4.0
LEGIBLE = 0.4
"""A reading whose likeliest classes average less than this is a guess, and counts for nothing."""
OBSERVED = 5
"""How many of the best hypotheses have their moves checked against each picture."""


class Tracker:
    """Follows one board. It knows no clock but the readings' own, so equal readings give equal events.

    With no `start` it takes the usual position, a Chess960 one, or whatever game it finds in progress.
    `resume` is the board's last record, to go on from. `prior` ranks move orders that the pictures cannot.
    """

    def __init__(
        self, start: chess.Board | None = None, *, resume: Record | None = None, prior: Prior | None = None
    ) -> None:
        self._start, self._prior = start, prior
        self._evidence = Evidence()
        self._scribe = Scribe(resume)
        self._chronicle = Chronicle(self._scribe)
        self._witness = Witness(self._evidence)
        self._lessons = Lessons(self._evidence)
        self._search: Search | None = None
        self._last: Reading | None = None
        self._now = Moment(0, 0.0)
        self._last_clear: float | None = None
        self._interrupted = self._new_camera = resume is not None
        self._disorder: float | None = None
        """Since when the board has not fitted the anchor."""

    @property
    def record(self) -> Record | None:
        """The latest game."""
        return self._scribe.record

    def see(self, reading: Reading) -> Update:
        visible = reading.hidden < 0.5
        if visible.sum() < 16 or reading.probabilities[visible].max(1).mean() < LEGIBLE:
            return Update()
        self._now = now = Moment(self._now.tick + 1, reading.time, reading.timed, reading.picture)
        new_camera = self._last is not None and reading.viewpoint != self._last.viewpoint
        outage = self._last_clear is not None and reading.time - self._last_clear > OUTAGE_SECONDS
        self._last, self._last_clear = reading, reading.time
        self._interrupted |= new_camera or outage
        self._new_camera |= new_camera
        if new_camera:
            self._evidence.forget()
            self._lessons.new_view()
        self._evidence.add(reading, self._lessons.corrected(reading))
        self._search = search = self._search or self._first_search(now)
        over = not self._chronicle.is_open
        fresh_start = self._interrupted or self._chronicle.cleared
        search.update(
            now, Circumstances(reading.far_left_light, self._new_camera, self._interrupted, over, fresh_start)
        )
        self._review(search, reading, final=False)
        return self._scribe.take_update()

    def finish(self) -> Update:
        """No more readings will come: write what was being held back, and settle it."""
        if self._search and self._last:
            self._review(self._search, self._last, final=True)
        return self._scribe.take_update()

    def command(self, command: Command) -> Update:
        """Raises BoardcastError if there is no game to apply it to."""
        if self.record is None:
            raise BoardcastError("no game has been seen on this board yet")
        if isinstance(command, SetResult):
            self._chronicle.conclude(command.result, "result given by the arbiter")
        else:
            self._chronicle.reopen(self._search and self._search.anchor, self._now)
        return self._scribe.take_update()

    def _first_search(self, now: Moment) -> Search:
        if self._scribe.steps:
            return Search(self._evidence, self._scribe.steps[-1])
        if self._start is None:
            return Search(self._evidence, None)
        usual = self._start.fen() == chess.STARTING_FEN and not self._start.chess960
        return Search(self._evidence, Step(None, "start" if usual else "given", self._start.copy(stack=False), now))

    def _review(self, search: Search, reading: Reading, *, final: bool) -> None:
        now, best, chronicle = self._now, search.beam.best, self._chronicle
        best.tip, best.forks = with_forks(likeliest_order(best.tip, self._prior), best.forks), ()
        for hypothesis in search.beam.ranked()[:OBSERVED]:
            self._witness.observe(hypothesis, now)
        self._witness.note_looks(best)
        if final or (self._evidence.changed.any() and best.tip.landed):
            search.reconsider()
        best, anchor = search.beam.best, search.anchor
        if self._witness.confirms(best, anchor, now, interrupted=self._interrupted, final=final):
            moved = anchor is None or best.key != anchor.key or best.tip is not anchor.tip
            if moved or self._evidence.is_news or final:
                disorder = now.time if self._disorder is None else self._disorder
                chronicle.follow(best, live_rivals(best, search.beam.ranked()), now, disorder)
                self._notice_setup(best, reading, final=final)
            if anchor is None or best.key != anchor.key:
                self._evidence.excuse(best.seen)
            self._lessons.study(reading, best)
            search.anchor = anchor = best
        elif anchor and self.record is None:
            chronicle.follow(anchor, {}, now, now.time)
        if anchor:
            self._watch(best, anchor, final=final)
        chronicle.tick(now, final=final)

    def _watch(self, best: Hypothesis, anchor: Hypothesis, *, final: bool) -> None:
        """Call for attention while the board does not fit the record, and notice when it has been cleared."""
        now, scribe, chronicle = self._now, self._scribe, self._chronicle
        suspects = self._witness.suspects(anchor)
        if not suspects.any():
            self._disorder = None
            if self._evidence.visible.sum() >= 56:
                self._interrupted = self._new_camera = False
            if chronicle.is_open:
                scribe.set_status("playing")
            return
        self._disorder = since = (
            now.time if self._disorder is None or (best is anchor and self._moved_on()) else self._disorder
        )
        waited = np.inf if final else now.time - since
        pieces = anchor.tip.cells != EMPTY
        left = (self._evidence.latest.argmax(1) != EMPTY).sum()
        if (
            now.time - since >= CLEARED_SECONDS / (1 + final)
            and left <= pieces.sum() / 2
            and (suspects & pieces).sum() >= 3
        ):
            chronicle.cleared = True
            if chronicle.is_open and len(scribe.steps) > 1:
                chronicle.close("the board was cleared", now, since)
        if not chronicle.is_open or rules.ending(anchor.tip):
            return
        names = square_names(suspects)
        same_game = best.game == anchor.game
        new = best.tip.since(max(shared_depth(best.tip, anchor.tip), 0)) if same_game else []
        illegal = next((step for step in new if step.kind == "illegal"), None)
        stood = illegal and illegal.landed and (final or now.time - illegal.moment.time >= HOLD_SECONDS)
        if illegal and stood and self._witness.suspects(best).sum() <= 1:
            reason = f"illegal move {rules.label(illegal)}: {rules.fault(illegal)}"
        elif (len(names) > 1 and waited >= PATIENCE_SECONDS) or now.time - since >= PATIENCE_FOR_ONE_SQUARE:
            reason = f"no legal moves explain the board: see {', '.join(names[:8])}{' and more' * (len(names) > 8)}"
        else:
            return
        scribe.set_status("needs_attention", reason, squares=names, picture=now.picture)

    def _moved_on(self) -> bool:
        return self._search is not None and self._search.beam.best.tip.moment is self._now

    def _notice_setup(self, line: Hypothesis, reading: Reading, *, final: bool) -> None:
        """Say what is odd about the way the game began, once a few moves have borne it out."""
        scribe, tip = self._scribe, line.tip
        if not self._chronicle.is_open:
            return
        if tip.root.kind == "joined":
            scribe.notice("joined in progress: the first position was read from the picture", doubt=True, ply=0)
        if tip.depth < 2 and not final:
            return
        wrong_colours = starts.colours_wrong(line.orientation, reading.far_left_light) > 0.5
        if starts.is_mirrored(line.orientation) and wrong_colours:
            scribe.notice("the board was set up wrongly, kings and queens swapped: written as if mirrored", ply=0)
        elif starts.is_mirrored(line.orientation):
            scribe.notice("the picture is mirrored; the moves have been put right", ply=0)
        elif wrong_colours:
            scribe.notice("the board was set up wrongly, with a dark square at each player's right", ply=0)
