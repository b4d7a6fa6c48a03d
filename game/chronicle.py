"""What a confirmed history means for the record: a move, a takeback, analysis, the end, or the next game."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from . import rules
from .beam import Hypothesis
from .detours import DEEPEST_TAKEBACK, PAUSE_SECONDS
from .doubts import Rival, is_same_piece, mark_guesses
from .ends import SETTLING_SECONDS, SLOW_SIGNAL_SECONDS, TIDYING_SECONDS, before_signal, before_tidying
from .history import Moment, Step, shared_depth
from .notes import NotedEnd, Numbering, step_at
from .reading import Cells
from .record import Result
from .scribe import Scribe

TAKEBACK_PLIES = 6
"""A takeback may yet prove to be the start of analysis until so many plies have followed it."""
LONGEST_ANALYSIS = 10
"""Plies. More than so many after a game froze may well be the game itself."""
BY_THE_KINGS = "the kings were placed in the centre"


@dataclass
class Takeback:
    tip: Step
    """Where the game stood before it."""
    fork: int
    began: float
    firm: bool
    """It undid more than a piece put down for a moment."""


class Chronicle:
    def __init__(self, scribe: Scribe) -> None:
        self._scribe = scribe
        self._game = 0
        self._awaiting_game = scribe.record is None
        self._takeback: Takeback | None = None
        self._false_start: tuple[Step, float] | None = None
        """Where the game stood, and when, as plies were lost to what then seemed no takeback. A rewind may follow."""
        self._signalled = 0.0
        self._afterwards: Step | None = None
        """The last history confirmed while the game was closed."""
        self.cleared = False
        self.dissent: Step | None = None
        """A history that the board bears out, but that would change what a person has vouched for."""

    @property
    def awaits_game(self) -> bool:
        return self._awaiting_game

    @property
    def is_open(self) -> bool:
        record = self._scribe.record
        return not self._awaiting_game and record is not None and record.is_open

    def noted(self, numbers: Numbering) -> NotedEnd:
        takeback, false_start = self._takeback, self._false_start
        return NotedEnd(
            game=self._game,
            awaits_game=self._awaiting_game,
            cleared=self.cleared,
            signalled=self._signalled,
            takeback=takeback and (numbers.of(takeback.tip), takeback.fork, takeback.began, takeback.firm),
            false_start=false_start and (numbers.of(false_start[0]), false_start[1]),
            afterwards=numbers.maybe(self._afterwards),
            dissent=numbers.maybe(self.dissent),
        )

    def take_over(self, end: NotedEnd, steps: Sequence[Step]) -> None:
        self._game, self._awaiting_game = end.game, end.awaits_game
        self.cleared, self._signalled = end.cleared, end.signalled
        self._takeback = end.takeback and Takeback(steps[end.takeback[0]], *end.takeback[1:])
        self._false_start = end.false_start and (steps[end.false_start[0]], end.false_start[1])
        self._afterwards, self.dissent = step_at(steps, end.afterwards), step_at(steps, end.dissent)

    def follow(self, line: Hypothesis, rivals: Mapping[int, Rival], now: Moment, disorder: float) -> None:
        """Take a confirmed hypothesis. `disorder` is when the board last stopped fitting the record."""
        scribe, tip = self._scribe, line.tip
        set_up_again = tip.depth == 0 and tip.kind == "start" and not self.is_open
        if line.game != self._game or set_up_again:
            self._make_way(tip.root, now, disorder)
            self._game = line.game
        if self._awaiting_game:
            if scribe.record and (tip.depth == 0 or tip.kind == "signal"):
                return  # a later game begins with its first move, so that a tidied board is no game
            scribe.open(tip.root)
            self._awaiting_game = False
        if tip.kind == "signal":
            return self._take_signal(tip, now, rivals)
        if not self.is_open:
            return self._watch_closed(tip, now, rivals)
        pending, self.dissent = self._takeback, None
        if any(step.kind == "rearranged" for step in tip.beyond(scribe.steps[-1])):
            self.close("the pieces were rearranged", now, disorder)
            self._afterwards = tip
        elif self._is_analysis(line, now, disorder):
            reset = tip.depth == 0 and tip.kind == "start"
            self.close("the pieces were set up again" if reset else "the game was rewound", now, disorder, tip.cells)
            self._afterwards, self._awaiting_game = tip, reset
        elif scribe.keeps_vouched(tip):
            self._write(tip, now, rivals)
        else:
            self._takeback, self.dissent = pending, tip

    def tick(self, now: Moment, *, final: bool = False) -> None:
        """Settle what has stood long enough, and end the game if the rules do."""
        scribe = self._scribe
        if not self.is_open:
            return self._note_afterwards() if final else None
        tip = scribe.steps[-1]
        if final:
            self._note_dissent()
        if final and (takeback := self._takeback) and takeback.firm:
            if tip.depth == takeback.fork < takeback.tip.depth - 1:
                return self.close("moves were taken back and no more were played", now, takeback.began)
            self._note_takeback(doubt=tip.depth - takeback.fork < 2)
        stood = final or now.time - tip.moment.time >= SETTLING_SECONDS
        scribe.settle(tip.depth if stood else tip.depth - 1)
        if stood and (end := rules.ending(tip)):
            self.conclude(*end)

    def close(self, reason: str, now: Moment, disorder: float, target: Cells | None = None) -> None:
        """Freeze the game as it stood before the players began to analyse or tidy up, towards `target` if known."""
        scribe, takeback = self._scribe, self._takeback
        tip = scribe.steps[-1]
        self._note_dissent()
        if takeback and takeback.firm:
            self._takeback, analysis = None, tip.since(takeback.fork)
            tip, disorder = takeback.tip, min(disorder, takeback.began)
            first, when = self._false_start or (tip, takeback.began)
            if takeback.began - when < TIDYING_SECONDS and (tip.beyond(first) or first.beyond(tip)):
                analysis, tip = tip.beyond(first) or analysis, first
            scribe.write(tip, now)
            if tip is not takeback.tip:
                text = "the moves were being taken back, so the game may have ended elsewhere"
                scribe.notice(text + f": {rules.quoted(analysis)}" * bool(analysis), doubt=True)
            elif analysis and tip.depth - takeback.fork <= DEEPEST_TAKEBACK:
                scribe.notice(f"taken for analysis, but it may have been play: {rules.quoted(analysis)}", doubt=True)
        if (last := before_tidying(tip, target, disorder, scribe.vouched)) is not tip:
            scribe.write(last, now)
            scribe.notice(
                f"taken for tidying, but it may have been play: {rules.quoted(tip.since(last.depth))}", doubt=True
            )
        self._takeback = None
        scribe.settle(last.depth)
        if end := rules.ending(last):
            return self.conclude(*end)
        scribe.set_status("result_needed", reason, picture=now.picture)

    def conclude(self, result: Result, reason: str) -> None:
        self.note_loose_ends()
        self._scribe.settle(len(self._scribe.steps) - 1)
        self._scribe.set_status("finished", reason, result=result)

    def note_loose_ends(self) -> None:
        """The game is over, so what was still undecided about its last moves is a doubt."""
        self._note_takeback(doubt=True)
        self._note_dissent()

    def start_over(self) -> None:
        """Forget all but the record, which a person has changed."""
        self._awaiting_game = self.cleared = False
        self._takeback = self._false_start = self._afterwards = self.dissent = None

    def reopen(self, line: Hypothesis | None, now: Moment) -> None:
        """The arbiter says that the game goes on from the board as it is."""
        self.start_over()
        self._scribe.set_status("playing")
        if line and line.game == self._game:
            tip = line.tip.parent if line.tip.kind == "signal" and line.tip.parent else line.tip
            old = self._scribe.steps[-1]
            if undone := old.beyond(tip):
                self._scribe.notice(f"taken back: {rules.quoted(undone)}", ply=undone[0].depth - 1)
            self._scribe.write(tip, now)

    def _write(self, tip: Step, now: Moment, rivals: Mapping[int, Rival]) -> None:
        since = min(max(shared_depth(tip, self._scribe.steps[-1]), 0), max(tip.depth - 1, 0))
        last = next((step for step in tip.since(since - 1) if rules.ending(step)), tip)
        old, record = self._scribe.steps[-1], self._scribe.record
        assert record
        mark_guesses(record, self._scribe.steps, last, taken_back=self._takeback is not None)
        if self._takeback is None and old.witnessed and now.time - old.moment.time > PAUSE_SECONDS and old.beyond(last):
            self._waver(old, now.time)
        self._scribe.write(last, now, rivals)
        if last is not tip:
            self.tick(now, final=True)
        elif takeback := self._takeback:
            if shared_depth(tip, takeback.tip) == takeback.tip.depth:
                self._takeback = None  # the same moves were played again
                self._waver(takeback.tip if takeback.firm else None, takeback.began)
            elif tip.depth >= takeback.fork + (TAKEBACK_PLIES if takeback.firm else 2):
                self._note_takeback(doubt=False)

    def _waver(self, tip: Step | None, time: float) -> None:
        if tip and not (self._false_start and time - self._false_start[1] < TIDYING_SECONDS):
            self._false_start = tip, time

    def _is_analysis(self, line: Hypothesis, now: Moment, disorder: float) -> bool:
        """Keep track of plies that the players have taken back, and say whether they are too many."""
        record, old = self._scribe.record, self._scribe.steps[-1]
        fork = shared_depth(line.tip, old)
        if record is None or line.summit is None or not 0 <= fork < (played := shared_depth(line.summit, old)):
            return False
        old = self._scribe.steps[played]  # any later plies were misread, not taken back
        takeback, instead = self._takeback, line.tip.since(fork)[:1]
        if takeback is None and played == fork + 1 and instead and is_same_piece(old, instead[0]):
            return False  # it only paused on the way
        if takeback is None or (not takeback.firm and old.depth > takeback.fork):
            takeback = self._takeback = Takeback(old, fork, disorder, firm=False)
        takeback.fork = min(takeback.fork, fork)
        takeback.firm |= takeback.fork < record.settled or takeback.tip.depth - takeback.fork > 1
        return before_tidying(takeback.tip, line.tip.cells, takeback.began).depth - takeback.fork > DEEPEST_TAKEBACK

    def _note_takeback(self, *, doubt: bool) -> None:
        takeback, self._takeback = self._takeback, None
        if takeback and takeback.firm:
            undone = takeback.tip.since(takeback.fork)
            self._scribe.notice(f"taken back: {rules.quoted(undone)}", doubt=doubt, ply=takeback.fork)

    def _note_dissent(self) -> None:
        dissent, self.dissent = self.dissent, None
        if dissent and (steps := dissent.beyond(self._scribe.steps[-1])):
            text = f"the board went another way than the arbiter's moves: {rules.quoted(steps)}"
            self._scribe.notice(text, doubt=True, ply=steps[0].depth - 1)

    def _take_signal(self, signal: Step, now: Moment, rivals: Mapping[int, Rival]) -> None:
        scribe = self._scribe
        record, result = scribe.record, rules.signalled(signal.board)
        if record is None:
            return
        if record.status == "finished":
            if record.reason == BY_THE_KINGS and record.result != result and not record.signed:
                if signal.moment.time - self._signalled < SLOW_SIGNAL_SECONDS:
                    self.conclude(result, BY_THE_KINGS)
                scribe.notice(f"the kings showed {record.result}, and then {result}", doubt=True)
            return
        self._signalled = signal.moment.time
        if self.is_open:
            last, doubt = before_signal(signal, scribe.steps[-1], scribe.vouched)
            if doubt:
                scribe.notice(doubt, doubt=True, ply=last.depth)
            if scribe.keeps_vouched(last):
                scribe.write(last, now, rivals)
        self.conclude(result, BY_THE_KINGS)

    def _make_way(self, root: Step, now: Moment, disorder: float) -> None:
        """A history of another game has been confirmed."""
        scribe = self._scribe
        if self.is_open and len(scribe.steps) == 1:
            if scribe.steps[0].kind == "given" and scribe.steps[0].key != root.key:
                scribe.notice(f"the board did not show the position given, {scribe.steps[0].board.fen()}", doubt=True)
            return  # nothing was played, so the record only changes its start
        if self.is_open:
            self.close("the pieces were set up again", now, disorder, root.cells)
        self._note_afterwards()
        self._awaiting_game, self.cleared = True, False

    def _watch_closed(self, tip: Step, now: Moment, rivals: Mapping[int, Rival]) -> None:
        scribe = self._scribe
        last = scribe.steps[-1]
        unfinished = scribe.record is not None and scribe.record.status == "result_needed"
        goes_on = tip.depth > last.depth == shared_depth(tip, last)
        if unfinished and self.cleared and goes_on and all(step.kind == "move" for step in tip.since(last.depth)):
            self.cleared = False
            scribe.set_status("playing")
            scribe.notice("the board was cleared and the position set up again", doubt=True)
            self._write(tip, now, rivals)
        else:
            self._afterwards = tip

    def _note_afterwards(self) -> None:
        """Keep what was seen after a game froze, in case it was the game going on."""
        tip, self._afterwards, record = self._afterwards, None, self._scribe.record
        steps = tip.beyond(self._scribe.steps[-1]) if tip else []
        if steps and record and record.status == "result_needed":
            self._scribe.notice(
                f"seen afterwards and taken for analysis: {rules.quoted(steps)}", doubt=len(steps) > LONGEST_ANALYSIS
            )
