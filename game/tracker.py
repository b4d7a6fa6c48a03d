"""From readings to games: the legal history that best explains every picture so far, revised as more arrive."""

from functools import reduce

import chess

from . import alarms, hindsight, rules
from .beam import Hypothesis
from .chronicle import Chronicle
from .commands import Command, Resume
from .corrections import amend
from .deference import Deference
from .doubts import live_rivals
from .errors import BoardcastError
from .events import Update, apply
from .evidence import Evidence
from .history import Moment, first_step
from .lessons import Lessons
from .notes import MOST_LINES, OPEN_PLIES, Notes, Numbering, about, noted_line, noted_steps
from .orders import Prior, likeliest_order, with_forks
from .reading import Reading, square_names
from .record import Record
from .restarts import Circumstances
from .scribe import Scribe
from .search import Search
from .starts import Placer
from .witness import Witness

OUTAGE_SECONDS = 20.0
"""Out of sight for this long, the board may have moved on by more plies than can be worked out."""
LOST_SECONDS = 10.0
WORTH_READING, IN_FULL_VIEW = 16, 56
"""Visible squares."""
CLEARED_SECONDS = 4.0
LEGIBLE = 0.4
"""A reading whose likeliest classes average less than this is a guess, and counts for nothing."""
OBSERVED = 5
"""How many of the best hypotheses have their moves checked against each picture."""


class Tracker:
    """Follows one board. It knows no clock but the readings' own, so equal readings give equal events.

    With no `start` it takes the usual position, a Chess960 one, or whatever game it finds in progress.
    `resume` is the board's last record, to go on from. `prior` ranks move orders that the pictures cannot, and
    `placer` helps to read a position whose moves were not seen.

    With the `notes` of the tracker that wrote that record, it goes on as that one would have. It is best shown the
    reading after which they were taken, and then all later ones. Notes on another record are ignored.
    """

    def __init__(
        self,
        start: chess.Board | None = None,
        *,
        resume: Record | None = None,
        notes: Notes | None = None,
        prior: Prior | None = None,
        placer: Placer | None = None,
    ) -> None:
        self._start, self._prior, self._placer = start, prior, placer
        self._evidence = Evidence()
        self._scribe = Scribe(resume)
        self._chronicle = Chronicle(self._scribe)
        self._witness = Witness(self._evidence)
        self._deference = Deference(self._scribe, self._chronicle, self._evidence, self._witness)
        self._lessons = Lessons(self._evidence)
        self._search: Search | None = None
        self._last: Reading | None = None
        self._now = Moment(0, 0.0)
        self._reconsidered = -1
        self._interrupted = self._new_camera = resume is not None
        self._disorder: float | None = None
        """Since when the board has not fitted the anchor."""
        self._viewpoint: int | None = None
        self._catching_up = False
        """The readings until `_now` have been weighed by the tracker that wrote the notes."""
        if resume and notes and notes.about == about(resume):
            self._take_over(resume, notes)

    @property
    def record(self) -> Record | None:
        """The latest game."""
        return self._scribe.record

    @property
    def notes(self) -> Notes | None:
        """For a tracker that may have to take over from here."""
        search, record, written = self._search, self.record, self._scribe.steps
        if not (record and search and search.anchor and self._viewpoint is not None):
            return None
        numbers, root, now = Numbering(written), written[0], self._now
        lines = dict.fromkeys([search.anchor, *search.beam.ranked()[:MOST_LINES]])
        return Notes(
            about=about(record),
            now=(now.tick, now.time, now.timed),
            viewpoint=self._viewpoint,
            interrupted=self._interrupted,
            new_camera=self._new_camera,
            disorder=self._disorder,
            reconsidered=self._reconsidered,
            root=(root.kind, root.moment.time, root.moment.timed),
            written=numbers.of(written[-1]),
            lines=tuple(map(numbers.line, lines)),
            end=self._chronicle.noted(numbers),
            steps=numbers.steps(),
        )

    def see(self, reading: Reading) -> Update:
        visible = reading.hidden < 0.5
        if visible.sum() < WORTH_READING or reading.probabilities[visible].max(1).mean() < LEGIBLE:
            return Update()
        new_camera = self._viewpoint not in (None, reading.viewpoint)
        self._catching_up &= reading.time <= self._now.time and not new_camera
        if self._catching_up:
            self._get_bearings(reading)
            return Update()
        outage = self._viewpoint is not None and reading.time - self._now.time > OUTAGE_SECONDS
        self._now = now = Moment(self._now.tick + 1, reading.time, reading.timed, reading.picture)
        self._last, self._viewpoint = reading, reading.viewpoint
        self._interrupted |= new_camera or outage
        self._new_camera |= new_camera
        if new_camera:
            self._evidence.forget()
            self._lessons.new_view()
        anchor = None if self._new_camera else self._search and self._search.anchor
        corrected = self._lessons.corrected(reading)
        self._evidence.add(reading, self._deference.weighed(reading, corrected, anchor and anchor.orientation))
        self._search = search = self._search or self._first_search(now)
        over = not self._chronicle.is_open
        fresh_start = self._interrupted or self._chronicle.cleared
        search.update(
            now, Circumstances(reading.far_left_light, self._new_camera, self._interrupted, over, fresh_start)
        )
        self._review(search, reading, final=False)
        return self._scribe.take_update()

    def finish(self, time: float | None = None) -> Update:
        """No more readings will come: write what was being held back, and settle it. `time` is the last frame's."""
        if self._search and self._last:
            self._review(self._search, self._last, final=True)
            if time is not None and time - self._last.time >= LOST_SECONDS and self._chronicle.is_open:
                self._scribe.notice(
                    "the board could not be read from here to the end; moves may be missing", doubt=True
                )
        return self._scribe.take_update()

    def command(self, command: Command) -> Update:
        """Raises BoardcastError if there is no game, or the command does not fit it."""
        if self.record is None:
            raise BoardcastError("no game has been seen on this board yet")
        if isinstance(command, Resume):
            self._deference.reopen(self._search, self._now)
            return self._scribe.take_update()
        events = amend(self.record, command, self._now.time if self._last and self._now.timed else None)
        self.adopt(reduce(apply, events, self.record))
        update = self._scribe.take_update()
        return Update(events + update.events, update.pictures)

    def adopt(self, record: Record) -> None:
        """A person changed the latest game, which now stands so. Tracking goes on from there, and never undoes it."""
        self._deference.adopt(record, self._search)
        self._disorder = None
        if self._search is None or self._search.anchor is None:
            self._search, self._interrupted, self._new_camera = None, True, True

    def _take_over(self, record: Record, notes: Notes) -> None:
        steps, self._now = noted_steps(record, notes), Moment(*notes.now)
        self._scribe.take_over(steps[notes.written], OPEN_PLIES)
        self._chronicle.take_over(notes.end, steps)
        self._search = self._first_search(self._now)
        self._search.take_over([noted_line(steps, line) for line in notes.lines], self._now)
        self._viewpoint, self._interrupted, self._new_camera = notes.viewpoint, notes.interrupted, notes.new_camera
        self._disorder, self._reconsidered, self._catching_up = notes.disorder, notes.reconsidered, True

    def _get_bearings(self, reading: Reading) -> None:
        """From a reading that the notes have counted already, learn only how the board looked."""
        anchor = self._search and self._search.anchor
        assert anchor
        self._last = reading
        self._evidence.add(reading, self._deference.weighed(reading, reading.probabilities, anchor.orientation))
        if self._disorder is None and reading.time == self._now.time:  # What disagrees, the other had learnt to read.
            self._evidence.excuse(anchor.seen, at_once=True)

    def _first_search(self, now: Moment) -> Search:
        if self._scribe.steps:
            search = Search(self._evidence, self._scribe.steps[-1], self._prior)
            search.beam.vouched = self._scribe.vouched_step
            return search
        return Search(self._evidence, None if self._start is None else first_step(self._start, now), self._prior)

    def _review(self, search: Search, reading: Reading, *, final: bool) -> None:
        """Let the record follow the best hypothesis as far as the board bears it out."""
        now, witness, best = self._now, self._witness, search.beam.best
        if search.anchor and self.record is None:
            self._chronicle.follow(search.anchor, {}, now, now.time)
        best.tip, best.forks = with_forks(likeliest_order(best.tip, self._prior), best.forks), ()
        for hypothesis in search.beam.ranked()[:OBSERVED]:
            witness.observe(hypothesis, now)
        witness.note_looks(best)
        if final or (best.tip.landed and best.tip.depth != self._reconsidered and hindsight.is_due(best.tip)):
            self._reconsidered = best.tip.depth
            search.reconsider(self._placer)
        ranked, anchor = search.beam.ranked(), search.anchor
        best = ranked[0]
        allows = self._deference.allows
        if allows(best) and witness.confirms(best, anchor, now, interrupted=self._interrupted, final=final):
            moved_on = anchor is None or best.key != anchor.key
            is_news = self._evidence.is_news or self._deference.is_behind
            if moved_on or is_news or final or (anchor and best.tip is not anchor.tip):
                self._follow(search, best, reading, final=final)
            if moved_on:
                self._bear_with(best, first=anchor is None or best.tip.depth == 0)
            if not self._deference.disputed.any():
                self._lessons.study(reading, best)
        elif anchor and (earlier := witness.confirmed_before(ranked, anchor)) and allows(earlier):
            self._follow(search, earlier, reading, final=False)
        if search.anchor:
            self._watch(best, search.anchor, final=final)
        self._chronicle.tick(now, final=final)

    def _follow(self, search: Search, line: Hypothesis, reading: Reading, *, final: bool) -> None:
        ranked, now = search.beam.ranked(), self._now
        disorder = now.time if self._disorder is None else self._disorder
        self._chronicle.follow(line, live_rivals(ranked[0], ranked), now, disorder)
        if search.anchor is None or line.key != search.anchor.key:
            self._disorder = None
        search.anchor = line
        self._deference.review()
        if self._chronicle.is_open and (final or line.tip.depth > 0):
            for notice in alarms.oddities(line, reading.far_left_light, final=final):
                self._scribe.notice(notice.text, doubt=notice.doubt, ply=notice.ply)

    def _bear_with(self, line: Hypothesis, *, first: bool) -> None:
        """Put down to misreading the squares that go on disagreeing while play goes on; but own up to two."""
        excused = line.on_board(self._evidence.excuse(line.seen, at_once=first))
        if not first and excused.sum() > 1 and self._chronicle.is_open:
            squares = ", ".join(square_names(excused))
            self._scribe.notice(f"play went on though the picture disagreed with the record at {squares}", doubt=True)

    def _watch(self, best: Hypothesis, anchor: Hypothesis, *, final: bool) -> None:
        """Call for attention while the board does not fit the record, and notice when it has been cleared."""
        now, scribe, chronicle = self._now, self._scribe, self._chronicle
        suspects = self._witness.suspects(anchor)
        if not suspects.any():
            self._disorder = None
            if self._evidence.visible.sum() >= IN_FULL_VIEW:
                self._interrupted = self._new_camera = False
            if chronicle.is_open and not self._deference.objects(now, final=final):
                scribe.set_status("playing")
            return
        self._disorder = since = now.time if self._disorder is None else self._disorder
        if now.time - since >= CLEARED_SECONDS / (4 if final else 1) and self._witness.sees_cleared(best, anchor):
            chronicle.cleared = True
            if chronicle.is_open and len(scribe.steps) > 1:
                chronicle.close("the board was cleared", now, since)
        if not chronicle.is_open or rules.ending(anchor.tip):
            return
        if reason := alarms.trouble(self._witness, best, anchor, now, since, final):
            scribe.set_status("needs_attention", reason, squares=square_names(suspects), picture=now.picture)
