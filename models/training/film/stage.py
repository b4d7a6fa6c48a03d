"""A small language for what happens at a board. Each call adds to the timeline and to the truth."""

import random
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self, cast

import chess
import numpy as np

from ....game.reading import class_of
from ....game.record import Result
from ..render.bodies import clearance
from . import gestures
from .gestures import Style
from .props import Props, club_props
from .room import Room
from .table import LEAVE, REACH, Table
from .timeline import Light, Shot, Timeline
from .truth import TrueGame, TruePly, only_way

PLAIN, SIDE_VIEW, DAYLIGHT = Style(), Shot(), Light()
HANDFUL = 4
KINGS_FOR = {"1-0": (chess.E4, chess.D5), "0-1": (chess.D4, chess.E5), "1/2-1/2": (chess.E4, chess.E5)}


@dataclass(frozen=True)
class Film:
    timeline: Timeline
    props: Props
    games: tuple[TrueGame, ...]


class Stage(Room):
    """Moves are in SAN, with spaces between. `think` is the time between moves; `pace` scales hands' times.

    An `empty` stage has no pieces on its board until `set_up`.
    """

    def __init__(
        self,
        start: chess.Board | None = None,
        *,
        props: Props | None = None,
        shot: Shot = SIDE_VIEW,
        light: Light = DAYLIGHT,
        think: float = 1.5,
        pace: float = 1.0,
        seed: int = 0,
        empty: bool = False,
    ) -> None:
        super().__init__(Table(random.Random(seed), shot, light, pace))
        self.props, self.think = props or club_props(), think
        self._past: list[TrueGame] = []
        self._begin(chess.Board() if start is None else start)
        if not empty:
            self.table.lay_out(self.board)

    def film(self, linger: float = 3.0) -> Film:
        """Stop filming after a last look."""
        self.table.timeline.end = self.table.now + linger
        games = tuple(game for game in (*self._past, self._game) if game.plies)
        return Film(self.table.timeline, self.props, games)

    def play(self, moves: str, style: Style = PLAIN) -> Self:
        for san in moves.split():
            self.wait(self.think)._move(san, style)
        return self

    def blitz(self, moves: str) -> Self:
        """Each hand comes in before the other has let go."""
        self.wait(self.think)
        for index, san in enumerate(moves.split()):
            if index:
                self.table.now -= (LEAVE + REACH * 0.8) * self.table.pace
            self._move(san, PLAIN)
        return self

    def unseen(self, moves: str) -> Self:
        """Play on while the camera drops out."""
        before = self.board.copy()
        self.wait(self.think).camera_off().play(moves).wait(0.2).camera_on()
        count, plies = len(moves.split()), self._game.plies
        knowable = only_way(before, self.board.move_stack[-count:])
        marked = (ply.model_copy(update={"knowable": knowable}) for ply in plies[-count:])
        return self._note(plies=(*plies[:-count], *marked))

    def outage(self, moves: str, seconds: float = 600, shot: Shot | None = None) -> Self:
        """Play on while the camera is long gone. With a `shot`, another camera takes its place."""
        plies, back = self._game.plies, self.wait(self.think).table.now + seconds
        self.camera_off().play(moves)
        self.table.now = max(self.table.now, back)
        self.camera_on(shot)
        self.board.clear_stack()
        gap = (TruePly(kind="gap", fen=self.board.fen(), clear_at=self.table.now),) if moves else ()
        return self._note(plies=plies + gap).wait(self.think)

    def illegal(self, uci: str, stands: bool = True, noticed_after: float = 6.0) -> Self:
        """Move a piece as the rules forbid. Unless it `stands`, it is put back after a while."""
        move, before = chess.Move.from_uci(uci), self.board.copy()
        if before.is_legal(move):
            raise ValueError(f"{uci} is legal")
        gestures.make(self.wait(self.think)._mover(), before, move, PLAIN)
        clear_at = self._leave()
        if not stands:
            gestures.unmake(self.wait(noticed_after).table, before, move)
            return self._done()
        self.board.push(move)
        self.board.clear_stack()
        ply = TruePly(kind="illegal", uci=uci, fen=self.board.fen(), clear_at=clear_at)
        return self._note(plies=(*self._game.plies, ply))

    def take_back(self, count: int, pause: float = 0.5) -> Self:
        """Each player takes their own moves back, the last first."""
        self.wait(self.think)._rewind(count, pause)
        return self._note(plies=self._game.plies[:-count], status="playing", result="*")

    def hover(self, square: str, seconds: float = 2.0) -> Self:
        self.wait(self.think)._mover().hover(chess.parse_square(square), seconds)
        return self._done()

    def hold(self, square: str, over: str, seconds: float = 2.0) -> Self:
        """Pick a piece up, hold it over another square, and put it back."""
        table = self.wait(self.think)._mover()
        table.take(chess.parse_square(square))
        table.hover(chess.parse_square(over), seconds)
        table.put(chess.parse_square(square))
        return self._done()

    def adjust(self, squares: str) -> Self:
        table = self.wait(self.think)._mover()
        for square in map(chess.parse_square, squares.split()):
            table.take(square)
            table.put(square, lift=0.1)
        return self._done()

    def kings_to_centre(self, result: Result, pause: float = 0.0) -> Self:
        """Signal the result. With a `pause`, the hand goes away between the two kings."""
        table = self.wait(self.think)._mover()
        goals = dict(zip((class_of(chess.Piece.from_symbol(king)) for king in "Kk"), KINGS_FOR[result], strict=True))
        for king in sorted(goals, reverse=self.board.turn == chess.BLACK):
            square = next(square for square, man in table.men.items() if man.cell == king)
            if square != goals[king]:
                table.take(square)
                while table.holding and table.holding.cell in goals:
                    table.put(goals[table.holding.cell])
                if table.holding:
                    table.put_aside()
                if pause:
                    self._done().wait(pause)
        if self._game.status == "playing":
            self._note(status="finished", result=result)
        return self._done()

    def analyse(self, back: int, moves: str, pause: float = 0.0) -> Self:
        """The game is over: go back some plies, and try other moves."""
        game = self.wait(self.think)._abandon()._game
        self._rewind(back, pause)
        self.play(moves)
        self._game = game
        return self

    def clear(self) -> Self:
        table = self.wait(self.think)._abandon().table
        return self._by_handfuls((square, 0) for square in sorted(table.men))

    def set_up(self, start: chess.Board | None = None, swap_colours: bool = False) -> Self:
        """Lay the pieces out for a new game, moving only those that are out of place."""
        table = self.wait(self.think)._abandon().table
        self._past.append(self._game)
        self._begin(chess.Board() if start is None else start)
        if swap_colours:
            table.white_seat = 1 - table.white_seat
            table.men = {square ^ 63: man for square, man in table.men.items()}
        wanted = {square: class_of(piece) for square, piece in self.board.piece_map().items()}
        astray = [square for square, man in table.men.items() if wanted.get(square) != man.cell or man.upturned]
        self._by_handfuls((square, 0) for square in sorted(astray))
        return self._by_handfuls(sorted(item for item in wanted.items() if item[0] not in table.men))

    def _begin(self, start: chess.Board) -> None:
        self.board = start.copy(stack=False)
        self._game = TrueGame(start_fen=start.fen(), chess960=start.chess960)

    def _note(self, **changes: object) -> Self:
        self._game = self._game.model_copy(update=changes)
        return self

    def _abandon(self) -> Self:
        return self._note(status="result_needed") if self._game.status == "playing" else self

    def _mover(self) -> Table:
        self.table.seat = self.table.seat_of(self.board.turn)
        return self.table

    def _move(self, san: str, style: Style) -> None:
        move = self.board.parse_san(san)
        gestures.make(self._mover(), self.board, move, style)
        san = self.board.san_and_push(move)
        ply = TruePly(uci=move.uci(), san=san, fen=self.board.fen(), clear_at=self._leave())
        self._note(plies=(*self._game.plies, ply))
        if outcome := self.board.outcome():
            self._note(status="finished", result=cast(Result, outcome.result()))

    def _rewind(self, count: int, pause: float) -> None:
        for _ in range(count):
            move = self.board.pop()
            gestures.unmake(self._mover(), self.board, move)
            self._done().wait(pause)

    def _by_handfuls(self, changes: Iterable[tuple[chess.Square, int]]) -> Self:
        listed = list(changes)
        for first in range(0, len(listed), HANDFUL):
            squares, cells = zip(*listed[first : first + HANDFUL], strict=True)
            self.table.seat = int(self.table.centre(squares[0])[1] > 4)
            self.table.sweep(squares, cells)
            self._done().wait(0.2)
        return self

    def _done(self) -> Self:
        self.table.leave()
        return self

    def _leave(self) -> float:
        """Take the hand away, and say when it was clear of the board."""
        table, start = self.table, self.table.now
        table.leave()
        eye = table.timeline.shot.last.pinhole((4, 3)).eye
        for time in np.linspace(start, table.now, 10)[3:]:
            hand = table.timeline.hands[table.seat].at(time)
            if hand is None or clearance(eye, self.props.arm(table.seat, hand)).min() > 0:
                return float(time)
        return table.now
