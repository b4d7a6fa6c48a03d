"""Histories of a game, shared between hypotheses by parent pointer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

import chess

from .options import NO_OPTIONS, Options, options_of
from .reading import EMPTY, Cells, Floats, Mask, cells_of
from .record import Record

Kind = Literal["start", "given", "joined", "move", "illegal", "gap", "position", "rearranged", "signal"]
"""A history begins with a `start` array, a `given` FEN, or a position read from the picture and `joined`.

A `gap` leads to a position read from the picture; `rearranged`, to one that play could not have reached.
A `position` was set by a person. A `signal` is the kings put in the centre.
"""
READ_FROM_PICTURE = ("joined", "gap", "rearranged")


@dataclass(frozen=True)
class Moment:
    """One reading, as a history remembers it."""

    tick: int
    time: float
    timed: bool = True
    picture: bytes | None = None


@dataclass
class Looks:
    """What was read of each square (a8 first) while one position stood: summed scores, and how many."""

    scores: Floats
    counts: Floats


class Step:
    """A position, and how it was reached."""

    def __init__(
        self,
        parent: "Step | None",
        kind: Kind,
        board: chess.Board,
        moment: Moment,
        move: chess.Move | None = None,
        cells: Cells | None = None,
    ) -> None:
        self.parent, self.board, self.moment, self.move = parent, board, moment, move
        self.kind: Kind = kind
        self.cells = cells_of(board) if cells is None else cells
        self.depth: int = parent.depth + 1 if parent else 0
        self.root: Step = parent.root if parent else self
        self.key = (self.cells.tobytes(), board.turn, board.castling_rights, board.chess960, _en_passant(board))
        read = kind in READ_FROM_PICTURE or (kind == "start" and board.chess960) or (move and move.promotion)
        self.kinds_known: bool = not read and (parent is None or parent.kinds_known)
        """No piece's kind has had to be read from a picture."""
        self.leap = 1
        """One more than the plies, since the board was last witnessed, that were not seen as they were played."""
        self.landed = False
        """The squares that it changes were seen to agree with it."""
        self.witnessed = False
        """The board was seen in this very position."""
        self.unexplained: tuple[str, ...] = ()
        """The squares that still disagreed once this step had ended a leap."""
        self.made_out_late = False
        """It was worked out only after the board had long disagreed with the record."""
        self.looks: Looks | None = None
        """Kept only where the kinds of the pieces may have to be reconsidered."""
        self.twins: list[tuple[float, Step]] = []
        """Other ways to this position, and how much worse each explained the pictures."""
        self.rival: tuple[float, Step | None] | None = None
        """The nearest history that lacked this step and is no longer followed: its margin, and its step here."""

    def play(self, move: chess.Move, moment: Moment, kind: Kind = "move") -> "Step":
        """The step after a move. An illegal one may be out of turn."""
        board = self.board.copy(stack=False)
        board.turn = bool(board.color_at(move.from_square))
        plain = kind == "move" and not (board.is_castling(move) or board.is_en_passant(move))
        board.push(move)
        board.clear_stack()
        if kind == "illegal":
            board.ep_square = None
        cells = None
        if plain:
            cells, source = self.cells.copy(), move.from_square ^ 56
            cells[move.to_square ^ 56] = cells[source] + (move.promotion or chess.PAWN) - chess.PAWN
            cells[source] = EMPTY
        return Step(self, kind, board, moment, move, cells)

    def like(self, other: "Step") -> Self:
        """Take over what was seen of the step that this one replaces."""
        self.leap, self.landed, self.witnessed, self.rival = other.leap, other.landed, other.witnessed, other.rival
        self.looks, self.unexplained, self.made_out_late = other.looks, other.unexplained, other.made_out_late
        return self

    def note_rival(self, margin: float, other: "Step | None") -> None:
        if self.rival is None or margin < self.rival[0]:
            self.rival = margin, other

    def same_as(self, other: "Step") -> bool:
        """Whether a record would show the two alike, given alike parents."""
        return self.kind == other.kind and self.move == other.move and self.key == other.key

    def back(self) -> Iterator["Step"]:
        """This step, its parent, and so on to the root."""
        step: Step | None = self
        while step:
            yield step
            step = step.parent

    def since(self, depth: int) -> list["Step"]:
        """The steps that lead here from that depth, in order. The root is never one of them."""
        walk = self.back()
        return [next(walk) for _ in range(self.depth - max(depth, 0))][::-1]

    def beyond(self, other: "Step") -> list["Step"]:
        """The steps of this history after it parts from another."""
        return self.since(shared_depth(self, other))

    @property
    def kings(self) -> Mask:
        return (self.cells % 6 == 0) & (self.cells != EMPTY)

    @cached_property
    def touched(self) -> Mask:
        return self.cells != (self.parent or self).cells

    @property
    def options(self) -> Options:
        return NO_OPTIONS if self.kind == "signal" else options_of(self.key, self.board, self.cells)


def _en_passant(board: chess.Board) -> chess.Square | None:
    return board.ep_square if board.ep_square is not None and board.has_legal_en_passant() else None


def first_step(board: chess.Board, moment: Moment) -> Step:
    """The root for a position that is known, not read."""
    usual = board.fen() == chess.STARTING_FEN and not board.chess960
    return Step(None, "start" if usual else "given", board.copy(stack=False), moment)


def steps_of(record: Record, root: Step | None = None) -> list[Step]:
    """A record as a history, its root first."""
    count = len(record.plies)
    steps = [root or first_step(record.board_before(0), Moment(-count - 1, 0.0, timed=False))]
    for index, ply in enumerate(record.plies):
        moment = Moment(index - count, ply.time or 0.0, timed=ply.time is not None)
        move = chess.Move.from_uci(ply.uci) if ply.uci else None
        steps.append(step := Step(steps[-1], ply.kind, record.board_before(index + 1), moment, move))
        step.landed = step.witnessed = True
    return steps


def shared_depth(one: Step, other: Step) -> int:
    """How many plies two histories have in common; -1 if even their starts differ."""
    depth = shared = min(one.depth, other.depth)
    walks = (step for step in one.back() if step.depth <= depth), (step for step in other.back() if step.depth <= depth)
    for a, b in zip(*walks, strict=True):
        if a is b:
            break
        if not a.same_as(b):
            shared = a.depth - 1
    return shared


def replayed(first: Step, steps: Sequence[Step]) -> Step | None:
    """The steps' moves again from another position. Only those that were illegal, the last apart, may be so now."""
    for step in steps:
        if step.move is None or first.board.piece_at(step.move.from_square) is None:
            return None
        move = step.move
        if step.parent and step.parent.board.is_castling(move):  # Chess960 spells it as the king taking its rook
            side = step.parent.board.is_kingside_castling(move)
            castlings = first.board.generate_castling_moves()
            move = next((each for each in castlings if first.board.is_kingside_castling(each) == side), move)
        legal = move in first.options.moves
        if not legal and (step.kind == "move" or step is steps[-1]):
            return None
        first = first.play(move, step.moment, "move" if legal else "illegal").like(step)
        if move != step.move and ((first.cells == EMPTY) != (step.cells == EMPTY)).any():
            return None
    return first
