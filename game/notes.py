"""What a tracker holds in mind beside the record, so that another can take a board over in the middle of anything."""

from collections.abc import Sequence

import chess
import numpy as np

from .beam import Hypothesis
from .history import Kind, Looks, Moment, Step, steps_of
from .record import Frozen, Record, Status

OPEN_PLIES = 6
"""So many of the record's last plies are noted in full, since later pictures may still alter their doubts."""
MOST_LINES = 8
AS_READ = 3.0
"""In nats: how far the pictures that a position was read from are taken to have favoured each of its pieces."""


class NotedStep(Frozen):
    parent: int | None
    """Steps are numbered from the record's own, and then through the notes."""
    kind: Kind
    uci: str
    fen: str
    chess960: bool
    moment: tuple[int, float, bool]
    leap: int
    landed: bool
    witnessed: bool
    made_out_late: bool
    unexplained: tuple[str, ...]
    rival: tuple[float, int | None] | None


class NotedLine(Frozen):
    score: float
    tip: int
    orientation: int
    seen: tuple[int, ...]
    game: int
    undone: int
    summit: int | None


class NotedEnd(Frozen):
    """As `Chronicle` has it."""

    game: int
    awaits_game: bool
    cleared: bool
    signalled: float
    takeback: tuple[int, int, float, bool] | None
    false_start: tuple[int, float] | None
    afterwards: int | None
    dissent: int | None


class Notes(Frozen):
    """A few kilobytes, however long the game. They hold no picture, and nothing that was learnt of the set."""

    about: tuple[int, int, str, Status]
    now: tuple[int, float, bool]
    viewpoint: int
    interrupted: bool
    new_camera: bool
    disorder: float | None
    reconsidered: int
    root: tuple[Kind, float, bool]
    steps: tuple[NotedStep, ...]
    written: int
    lines: tuple[NotedLine, ...]
    """The anchor first."""
    end: NotedEnd


def about(record: Record) -> tuple[int, int, str, Status]:
    """Notes hold only for a record that still stands so."""
    return record.game, len(record.plies), record.fen, record.status


class Numbering:
    """Gives steps their numbers, noting those that the record does not show in full."""

    def __init__(self, written: Sequence[Step]) -> None:
        self._written = written
        self._numbers: dict[Step, int] = {}

    def of(self, step: Step) -> int:
        new: list[Step] = []
        for each in step.back():
            if each in self._numbers or self._is_old(each):
                break
            new.append(each)
        for each in reversed(new):
            self._numbers[each] = len(self._written) + len(self._numbers)
        return self._numbers.get(step, step.depth)

    def maybe(self, step: Step | None) -> int | None:
        return None if step is None else self.of(step)

    def line(self, line: Hypothesis) -> NotedLine:
        return NotedLine(
            score=line.score,
            tip=self.of(line.tip),
            orientation=line.orientation,
            seen=line.seen.tolist(),
            game=line.game,
            undone=line.undone,
            summit=self.maybe(line.summit),
        )

    def steps(self) -> tuple[NotedStep, ...]:
        """Call it last. The rivals of rivals are left out."""
        rivals = {step: step.rival and (step.rival[0], self.maybe(step.rival[1])) for step in list(self._numbers)}
        return tuple(
            NotedStep(
                parent=self.maybe(step.parent),
                kind=step.kind,
                uci=step.move.uci() if step.move else "",
                fen=step.board.fen(),
                chess960=step.board.chess960,
                moment=(step.moment.tick, step.moment.time, step.moment.timed),
                leap=step.leap,
                landed=step.landed,
                witnessed=step.witnessed,
                made_out_late=step.made_out_late,
                unexplained=step.unexplained,
                rival=rivals.get(step),
            )
            for step in self._numbers
        )

    def _is_old(self, step: Step) -> bool:
        return step.depth < len(self._written) - OPEN_PLIES and self._written[step.depth] is step


def noted_steps(record: Record, notes: Notes) -> list[Step]:
    """All the steps, by their numbers."""
    kind, time, timed = notes.root
    steps = steps_of(record, Step(None, kind, record.board_before(0), Moment(-len(record.plies) - 1, time, timed)))
    moments: dict[tuple[int, float, bool], Moment] = {}
    for noted in notes.steps:
        parent, move = step_at(steps, noted.parent), chess.Move.from_uci(noted.uci) if noted.uci else None
        moment = moments.setdefault(noted.moment, Moment(*noted.moment))
        steps.append(step := Step(parent, noted.kind, chess.Board(noted.fen, chess960=noted.chess960), moment, move))
        step.leap, step.landed, step.witnessed = noted.leap, noted.landed, noted.witnessed
        step.made_out_late, step.unexplained = noted.made_out_late, noted.unexplained
    for step, noted in zip(steps[len(record.plies) + 1 :], notes.steps, strict=True):
        step.rival = noted.rival and (noted.rival[0], step_at(steps, noted.rival[1]))
    for step in steps:
        if step.move is None and not step.kinds_known:
            step.looks = Looks((np.eye(13, dtype=np.float32)[step.cells] - 1) * AS_READ, np.ones(64, np.float32))
    return steps


def step_at(steps: Sequence[Step], number: int | None) -> Step | None:
    return None if number is None else steps[number]


def noted_line(steps: Sequence[Step], line: NotedLine) -> Hypothesis:
    seen, summit = np.array(line.seen, np.int8), step_at(steps, line.summit)
    return Hypothesis(line.score, steps[line.tip], line.orientation, seen, line.game, line.undone, summit)
