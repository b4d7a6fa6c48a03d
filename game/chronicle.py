"""What a confirmed history means for the record: a move, a takeback, analysis, the end, or the next game."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import chess

from . import rules
from .beam import Hypothesis
from .detours import CENTRE, DEEPEST_TAKEBACK
from .doubts import Rival
from .history import Moment, Step, shared_depth
from .reading import Cells
from .record import Result
from .scribe import Scribe
from .witness import HOLD_SECONDS

SETTLING_SECONDS = 5.0
TAKEBACK_PLIES = 6
"""A takeback may yet prove to be the start of analysis until so many plies have followed it."""
TIDYING_SECONDS = 8.0
"""A move made this shortly before the pieces were set up elsewhere may have been the first of that."""
QUICK_SIGNAL_SECONDS, SLOW_SIGNAL_SECONDS = 8.0, 20.0
LONGEST_QUOTE = 200
"""Plies quoted in one notice."""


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
            scribe.write(tip, now)
            if analysis and tip.depth - takeback.fork <= DEEPEST_TAKEBACK:
                scribe.notice(f"taken for analysis, but it may have been play: {_quoted(analysis)}", doubt=True)
        if (last := _before_tidying(tip, target, disorder, scribe.vouched)) is not tip:
            scribe.write(last, now)
            scribe.notice(f"taken for tidying, but it may have been play: {_quoted(tip.since(last.depth))}", doubt=True)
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
        self._takeback = self._afterwards = self.dissent = None

    def reopen(self, line: Hypothesis | None, now: Moment) -> None:
        """The arbiter says that the game goes on from the board as it is."""
        self.start_over()
        self._scribe.set_status("playing")
        if line and line.game == self._game:
            tip = line.tip.parent if line.tip.kind == "signal" and line.tip.parent else line.tip
            old = self._scribe.steps[-1]
            if undone := old.beyond(tip):
                self._scribe.notice(f"taken back: {_quoted(undone)}", ply=undone[0].depth - 1)
            self._scribe.write(tip, now)

    def _write(self, tip: Step, now: Moment, rivals: Mapping[int, Rival]) -> None:
        since = min(max(shared_depth(tip, self._scribe.steps[-1]), 0), max(tip.depth - 1, 0))
        last = next((step for step in tip.since(since - 1) if rules.ending(step)), tip)
        self._scribe.write(last, now, rivals)
        if last is not tip:
            self.tick(now, final=True)
        elif takeback := self._takeback:
            if shared_depth(tip, takeback.tip) == takeback.tip.depth:
                self._takeback = None  # the same moves were played again
            elif tip.depth >= takeback.fork + (TAKEBACK_PLIES if takeback.firm else 2):
                self._note_takeback(doubt=False)

    def _is_analysis(self, line: Hypothesis, now: Moment, disorder: float) -> bool:
        """Keep track of plies that the players have taken back, and say whether they are too many."""
        record, old = self._scribe.record, self._scribe.steps[-1]
        fork = shared_depth(line.tip, old)
        if record is None or line.summit is None or not 0 <= fork < (played := shared_depth(line.summit, old)):
            return False
        old = self._scribe.steps[played]  # any later plies were misread, not taken back
        takeback, instead = self._takeback, line.tip.since(fork)[:1]
        if takeback is None and played == fork + 1 and instead and _same_piece(old, instead[0]):
            return False  # it only paused on the way
        if takeback is None or (not takeback.firm and old.depth > takeback.fork):
            takeback = self._takeback = Takeback(old, fork, disorder, firm=False)
        takeback.fork = min(takeback.fork, fork)
        takeback.firm |= takeback.fork < record.settled or takeback.tip.depth - takeback.fork > 1
        return _before_tidying(takeback.tip, line.tip.cells, takeback.began).depth - takeback.fork > DEEPEST_TAKEBACK

    def _note_takeback(self, *, doubt: bool) -> None:
        takeback, self._takeback = self._takeback, None
        if takeback and takeback.firm:
            undone = takeback.tip.since(takeback.fork)
            self._scribe.notice(f"taken back: {_quoted(undone)}", doubt=doubt, ply=takeback.fork)

    def _note_dissent(self) -> None:
        dissent, self.dissent = self.dissent, None
        if dissent and (steps := dissent.beyond(self._scribe.steps[-1])):
            text = f"the board went another way than the arbiter's moves: {_quoted(steps)}"
            self._scribe.notice(text, doubt=True, ply=steps[0].depth - 1)

    def _take_signal(self, signal: Step, now: Moment, rivals: Mapping[int, Rival]) -> None:
        scribe, last = self._scribe, signal.parent
        if scribe.record is None or scribe.record.status == "finished" or last is None:
            return
        if self.is_open:
            while last.parent and (last.kind == "illegal" or _is_king_in_passing(last, signal)):
                last = last.parent
            written = scribe.steps[-1]
            last = written if shared_depth(last, written) == last.depth else last
            move, waited = last.move, signal.moment.time - last.moment.time
            if (
                move
                and last.parent
                and last.depth > scribe.vouched
                and move.to_square in CENTRE
                and _stayed(last, signal, move.to_square)
            ):
                sure = last.moment.timed and waited < QUICK_SIGNAL_SECONDS
                text = f"{rules.label(last)} may have been a move, or the first king of the result signal"
                last = last.parent if waited < SLOW_SIGNAL_SECONDS else last
                if not sure:
                    scribe.notice(text, doubt=True, ply=last.depth)
            if scribe.keeps_vouched(last):
                scribe.write(last, now, rivals)
        self.conclude(rules.signalled(signal.board), "the kings were placed in the centre")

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
            self._scribe.notice(f"seen afterwards and taken for analysis: {_quoted(steps)}")


def _same_piece(one: Step, other: Step) -> bool:
    return one.move is not None and bool(other.touched[one.move.from_square ^ 56])


def _is_king_in_passing(step: Step, signal: Step) -> bool:
    """A king's move that was only guessed at, while the king was on its way to the centre."""
    guessed = not step.witnessed and signal.moment.time - step.moment.time < HOLD_SECONDS
    return guessed and step.move is not None and bool(step.kings[step.move.to_square ^ 56])


def _stayed(last: Step, signal: Step, square: chess.Square) -> bool:
    return last.board.piece_type_at(square) == chess.KING == signal.board.piece_type_at(square)


def _before_tidying(tip: Step, target: Cells | None, disorder: float, vouched: int = 0) -> Step:
    """The history without those last steps that only brought pieces to where they were being set up.

    With no target the pieces were being taken off, which can pass for a run of captures.
    """
    later: Step | None = None
    while tip.parent and tip.depth > vouched and tip.moment.timed and disorder - tip.moment.time < TIDYING_SECONDS:
        homeward = tip.move is not None and target is not None and (tip.cells == target)[tip.touched].all()
        in_a_leap = tip.leap > 1 or (later is not None and later.moment is tip.moment)
        if not homeward and tip.kind != "illegal" and not (in_a_leap and target is None):
            break
        later, tip, disorder = tip, tip.parent, min(disorder, tip.moment.time)
    return tip


def _quoted(steps: Sequence[Step]) -> str:
    words = [rules.label(step) if step.move else f"(the position {step.board.fen()})" for step in steps]
    return " ".join(words[:LONGEST_QUOTE]) + " ..." * (len(words) > LONGEST_QUOTE)
